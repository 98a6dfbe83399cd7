"""Reading GeNIe's dynamic networks, whose temporal plate becomes the plate `t`.

A node's own table is the first step's. `<dynamic>` has the later steps' for each node with a
parent in the step before. An anchor is a parent of the first step only, and a terminal node is a
child of the last.
"""

import re
from collections.abc import Mapping
from typing import Any

from bayesnet.base.text import printable, quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.draft import unsupported
from bayesnet.formats.losses import Losses
from bayesnet.formats.xdsl.tables import TABLES, id_of, parents_of
from bayesnet.formats.xml import Element
from bayesnet.model.plates import check_overrides, make_plate

PLATE = "t"
_ROLES = {"": "", "plate": "plate", "init": "anchor", "anchor": "anchor"}
_ROLES |= {"contemporal": "", "term": "terminal", "terminal": "terminal"}


class Steps:
    """Each node's part in time. There are no `plates`, and none has a part, in a static network."""

    def __init__(self, root: Element, resized: Mapping[str, Any], dropped: Losses) -> None:
        self._roles = {id_of(node): _role(node) for node in root.one("nodes").children}
        self.later: dict[str, Element] = {}  # the elements in <dynamic>, by their nodes
        self.plates: dict[str, Any] = {}
        section, has_plate = root.optional("dynamic"), "plate" in self._roles.values()
        check_overrides(resized, [PLATE] if section and has_plate else [], Place(root.source))
        if section:
            for node in section.children:
                self._add_later(node)
            plate = make_plate(PLATE, resized.get(PLATE, _slices(section)))
            self._last = plate.member(plate.size - 1) if plate.size else "1"
            self.plates = {PLATE: plate.names or plate.size} if has_plate else {}
        elif has_plate:
            dropped.add("temporal plate, for which the file has no <dynamic> section")
            self._roles = {}

    def _add_later(self, node: Element) -> None:
        name, order = id_of(node), node.attributes.get("order", "1")
        if node.tag not in TABLES:
            raise unsupported(name, f"temporal {node.tag} nodes", node.place)
        if order != "1":
            cause = f"a temporal arc of order {printable(order)} is not supported"
            cure = "Copy the value through a second node, or unroll the network in GeNIe"
            raise node.error(f"{cause}, as a chain reaches one step back. {cure}")
        if not parents_of(node):
            raise node.error("its table in <dynamic> lists no <parents> in the step before")
        if self.later.setdefault(name, node) is not node:
            raise ModelError(f"{printable(name)} is given twice in <dynamic>", place=node.place)
        for each in (name, *parents_of(node)):
            if self._roles.get(each) != "plate":
                cause = f"{printable(each)} has a temporal arc, but is no node of the plate"
                raise ModelError(cause, place=node.place)

    def indexed(self, name: str, step: str = PLATE) -> str:
        return f"{name}[{step}]" if self._roles.get(name) == "plate" else name

    def anchors(self, parents: list[str]) -> list[str]:
        return [parent for parent in parents if self._roles.get(parent) == "anchor"]

    def parents(self, node: Element, own: list[str]) -> list[str]:
        """Its `own` parents with their indices, and then those in the step before."""
        role, later = self._roles.get(id_of(node)), self.later.get(id_of(node))
        inside = [parent for parent in own if self._roles.get(parent) == "plate"]
        if inside and role not in ("plate", "terminal"):
            cause = f"its parent {printable(inside[0])} is in the plate"
            raise node.error(f"{cause}, so it must be there or terminal")
        if role == "plate" and not later and (anchors := self.anchors(own)):
            cause = f"{printable(anchors[0])} is its parent in the first step only"
            raise node.error(f"{cause}, and the file has no table for the later steps")
        step = self._last if inside and role == "terminal" else PLATE
        before = [f"{parent}[{PLATE}-1]" for parent in parents_of(later)] if later else []
        return [self.indexed(parent, step) for parent in own] + before


def _slices(section: Element) -> int:
    steps = section.attributes.get("numslices", "")
    if not re.fullmatch("0*[1-9][0-9]{0,17}", steps):
        cause = "dynamic networks need numslices, their number of steps"
        raise section.error(f"{cause}, not {quoted(steps)}")
    return int(steps)


def _role(node: Element) -> str:
    written = node.attributes.get("dynamic", "")
    if written not in _ROLES:
        raise node.error(f"dynamic={quoted(written)} is not plate, init or terminal")
    return _ROLES[written]
