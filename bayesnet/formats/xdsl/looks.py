"""The `<genie>` extension: how the nodes look, and the submodels that they lie in.

A variable's group is the name of its submodel, after those of the submodels around it.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from bayesnet.base.limits import NESTING
from bayesnet.formats.export import Node
from bayesnet.formats.levels import distinct
from bayesnet.formats.losses import Losses
from bayesnet.formats.numbers import read_point
from bayesnet.formats.spelling import identifier, legal_names
from bayesnet.formats.xml import Element
from bayesnet.layout.given import Point

APP = "bayesnet"
_WITHIN = " / "
_LONGEST_NAME = 200  # of a submodel, whose name is repeated in the group of each one inside it
_NO_COLOR = "#ffffff"  # GeNIe needs a color for every node; this one means none
_ANNOTATIONS = {"textbox": "text boxes", "arccomment": "comments on arcs"}


def read(genie: Element, lost: Losses) -> dict[str, dict[str, Any]]:
    """The keys for each node's description and look, by its id."""
    looks = dict(_read_canvas(genie, "", lost))
    if genie.attributes.get("app") == APP:
        for look in looks.values():
            look["color"] = "" if look["color"] == _NO_COLOR else look["color"]
    return looks


def _read_canvas(canvas: Element, group: str, lost: Losses) -> Iterator[tuple[str, dict[str, Any]]]:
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
        yield from _read_canvas(submodel, f"{group}{_WITHIN}{name}" if group else name, lost)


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


def write(genie: Element, nodes: Sequence[Node], points: Sequence[Point]) -> None:
    """Add the icons of these nodes, each in the submodel of its group."""
    groups = [node.original.look.group for node in nodes]
    paths = [group.split(_WITHIN, NESTING // 2) if group else [] for group in groups]
    submodels = list(_fill(genie, list(zip(nodes, points, paths, strict=True))))
    # Ids must be distinct. A submodel's ends in a space, so in a clash it gets the number.
    wanted = [f"{identifier(each.text_of('name'), ascii=False)} " for each in submodels]
    ids = legal_names([*(node.name for node in nodes), *wanted], str.rstrip)
    for submodel, id in zip(submodels, ids[len(nodes) :], strict=True):
        submodel.attributes["id"] = id


def _fill(canvas: Element, icons: list[tuple[Node, Point, list[str]]]) -> Iterator[Element]:
    """Add nodes to a window, or to the submodels that their paths lead to. Gives those."""
    inside: dict[str, list[tuple[Node, Point, list[str]]]] = {}
    for node, point, path in icons:
        if path:
            inside.setdefault(path[0], []).append((node, point, path[1:]))
            continue
        icon = _icon(canvas.add("node", id=node.name), node.title, node.original.look.color, point)
        if node.original.description:
            icon.add("comment", node.original.description)
    below = max((y for _, (_, y), path in icons if not path), default=-40) + 100
    for number, name in enumerate(inside):
        point = 100 + 160 * (number % 6), below + 80 * (number // 6)
        submodel = _icon(canvas.add("submodel"), name, "", point)
        yield submodel
        yield from _fill(submodel, inside[name])


def _icon(icon: Element, title: str, color: str, centre: Point) -> Element:
    """The element, as an icon that is large enough for its title. Its corners are whole numbers."""
    length = 6 * len(title)
    width, height = min(max(length + 24, 48), 120), 20 + 12 * min(math.ceil(length / 96), 5)
    left, top = round(centre[0] - width / 2), round(centre[1] - height / 2)
    right, bottom = round(2 * centre[0] - left), round(2 * centre[1] - top)
    icon.add("name", title)
    icon.add("interior", color=(color or _NO_COLOR)[1:])
    icon.add("outline", color="000000")
    icon.add("font", color="000000", name="Arial", size="8")
    icon.add("position", f"{left} {top} {right} {bottom}")
    return icon
