"""Reading an XDSL file: its nodes, and how the `<genie>` extension shows them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from bayesnet.base.text import printable
from bayesnet.formats.draft import Draft, unsupported
from bayesnet.formats.levels import distinct
from bayesnet.formats.losses import Losses
from bayesnet.formats.numbers import Family, ReadTable, read_point
from bayesnet.formats.xdsl.dynamic import Steps
from bayesnet.formats.xdsl.tables import (
    MAUS,
    REVERSED,
    TABLES,
    Utilities,
    id_of,
    noisy_max,
    parents_of,
    table,
)
from bayesnet.formats.xml import Element, parse
from bayesnet.model.model import Model
from bayesnet.model.tables import Axis
from bayesnet.model.variable import UTILITY_STATES, Kind
from bayesnet.reading.written_table import PlacedArray

APP = "bayesnet"
NO_COLOR = "#ffffff"  # GeNIe needs a color for every node; in our files this one means none
WITHIN = " / "  # in a group's name, between a submodel and one inside it
_LONGEST_NAME = 200  # of a submodel, whose name is repeated in the group of each one inside it
_ANNOTATIONS = {"textbox": "text boxes", "arccomment": "comments on arcs"}
_KINDS: dict[str, Kind] = {"decision": "decision", **dict.fromkeys(("utility", *MAUS), "utility")}
_READ = {"state", "parents", "probabilities", "resultingstates", "strengths", "parameters"}
_READ |= {"utilities", "expression"}
_LAST_AGRUM_KNOWN = (3, 3, 1)


def read(content: str | bytes, source: str, plates: Mapping[str, Any] | None = None) -> Model:
    """`plates` may give a dynamic network another number of steps."""
    root, draft = parse(content, source, "smile"), Draft(source)
    draft.name = root.attributes.get("id", "")
    nodes, shown = root.one("nodes", "the file").children, {}
    for genie in (each for section in root.all("extensions") for each in section.all("genie")):
        draft.name = genie.attributes.get("name", draft.name)
        draft.description = genie.text_of("comment")
        shown = dict(_read_canvas(genie, "", draft.annotations))
        if genie.attributes.get("app") == APP:
            for look in shown.values():
                look["color"] = "" if look["color"] == NO_COLOR else look["color"]
        _undo_agrums_order(genie, nodes)
    for section in root.children:
        if section.tag not in ("nodes", "dynamic", "extensions"):
            draft.annotations.add(f"<{printable(section.tag)}> section")
    steps = Steps(root, plates or {}, draft.dropped)
    reader = _NodeReader(draft, nodes, steps)
    for node in nodes:
        reader.declare(node, shown)
    return draft.model(steps.plates)


def _undo_agrums_order(genie: Element, nodes: list[Element]) -> None:
    """aGrUM has the first parent fastest. Rows add up to 1 either way, so only its name tells."""
    app = genie.attributes.get("app", "")
    lists = [each for node in nodes for each in node.all("parents") if each.text.split()[1:]]
    if not (lists and app.startswith("aGrUM")):
        return
    if tuple(map(int, re.findall("[0-9]{1,9}", app)[:3])) > _LAST_AGRUM_KNOWN:
        cause = f"{printable(app)} may not order a table's rows as GeNIe does"
        raise genie.error(f"{cause}. Save the network from aGrUM as BIF")
    for parents in lists:
        parents.text = " ".join(reversed(parents.text.split()))


class _NodeReader:
    """`states` has each node's, as the file lists them. Those of the `turned` are reversed."""

    def __init__(self, draft: Draft, nodes: list[Element], steps: Steps) -> None:
        self.draft, self.steps, self.utilities = draft, steps, Utilities(nodes)
        self.states = {id_of(node): tuple(map(id_of, node.all("state"))) for node in nodes}
        self.states |= dict.fromkeys(self.utilities.nodes, UTILITY_STATES)
        self.turned = {id_of(n) for n in nodes if any(map(_says_reversed, n.all("property")))}

    def declare(self, node: Element, looks: dict[str, dict[str, Any]]) -> None:
        draft, name = self.draft, id_of(node)
        if node.tag not in (*TABLES, *_KINDS):
            raise unsupported(name, f"{node.tag} nodes", node.place)
        if node.tag in MAUS:
            draft.annotations.add("MAU nodes (now folded into the utilities)", name)
        if name in self.utilities.nodes and name not in self.utilities.weights:
            return
        states = self.states[name][:: -1 if name in self.turned else 1]
        kind, look = _KINDS.get(node.tag, "chance"), looks.get(name, {})
        draft.add_variable(name, states, node.place, kind, **look)
        if self.steps.plates:
            draft.variables[name] = draft.variables[name]._replace(name=self.steps.indexed(name))
        self._define(node, name)
        if node.tag == "deterministic":
            draft.deterministic.add(name)
        for child in node.children:
            if child.tag not in _READ and not _says_reversed(child):
                draft.annotations.add(f"<{printable(child.tag)}> elements", name)
            elif child.tag == "state" and child.attributes.keys() & {"label", "fault", "default"}:
                draft.annotations.add("labels and roles of states in diagnosis", name)
        if node.attributes.keys() & {"diagtype", "target"}:
            draft.annotations.add("targets and roles in diagnosis", name)

    def _define(self, node: Element, name: str) -> None:
        own, later = self.utilities.scopes.get(name) or parents_of(node), self.steps.later.get(name)
        parents = self.steps.parents(node, own) if self.steps.plates else own
        read, scope, keys = None, [*own, name], dict[str, Any]()
        if name in self.utilities.nodes:
            read = self._in_order(partial(self.utilities.table, name), node, scope)
        elif later:
            first = self._in_order(partial(table, node), node, scope)
            keys["initial"], anchors = self.draft.probabilities(first), self.steps.anchors(own)
            scope = [*(parent for parent in own if parent not in anchors), *parents_of(later), name]
            read = self._in_order(partial(table, later), later, scope, [*map(own.index, anchors)])
        elif node.tag == "noisymax" and own and all(map(self.states.get, scope)):
            turned = name in self.turned
            keys["noisy_max"] = noisy_max(node, self._family(scope), parents, turned=turned)
        elif node.tag != "decision":
            read = self._in_order(partial(table, node), node, scope)
        self.draft.add_table(name, parents, read, node.place, **keys)

    def _family(self, scope: list[str]) -> Family:
        return Family([Axis(name, self.states[name]) for name in scope], [])

    def _in_order(
        self, read: ReadTable, node: Element, scope: list[str], lacking: Sequence[int] = ()
    ) -> ReadTable:
        """The file's table, with states turned back, and repeated along the axes that it lacks."""
        turned = tuple(axis for axis, name in enumerate(scope) if name in self.turned)

        def reordered(family: Family) -> PlacedArray:
            written = read(self._family(scope))
            if not (turned or lacking):
                return written
            values = np.expand_dims(np.flip(written.values, turned), lacking)
            return PlacedArray(np.broadcast_to(values, family.shape), lambda _: node.place)

        return reordered if turned or self.steps.plates else read


def _says_reversed(element: Element) -> bool:
    return (element.attributes.get("id"), element.text) == REVERSED


def _read_canvas(canvas: Element, group: str, lost: Losses) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each node's id, and the keys for its description and look. A submodel is a group."""
    for child in canvas.children:
        if child.tag == "node":
            name = child.attributes.get("id", "")
            yield name, {**_read_look(child), "group": group}
            if any(state.children for state in child.all("state")):
                lost.add("comments on states", name)
        elif child.tag in _ANNOTATIONS:
            lost.add(_ANNOTATIONS[child.tag])
    submodels = canvas.all("submodel")
    names = [_first(each, "name").strip() or each.attributes.get("id", "?") for each in submodels]
    for name, submodel in zip(distinct([n[:_LONGEST_NAME] for n in names]), submodels, strict=True):
        if _first(submodel, "comment"):
            lost.add("comments on submodels")
        yield from _read_canvas(submodel, f"{group}{WITHIN}{name}" if group else name, lost)


def _read_look(node: Element) -> dict[str, Any]:
    box = read_point(_first(node, "position"), 4)
    color = next((each.attributes.get("color", "") for each in node.all("interior")), "")
    return {
        "description": node.text_of("comment"),
        "label": _first(node, "name"),
        "position": box and [(box[0] + box[2]) / 2, (box[1] + box[3]) / 2],
        "color": re.fullmatch("[0-9a-fA-F]{6}", color) and f"#{color}",
    }


def _first(element: Element, child: str) -> str:
    return next((each.text for each in element.all(child)), "")
