"""Where a page's cards lie: as the file has them, or else as Graphviz does, or on a grid."""

import json
from typing import NamedTuple

import numpy as np

from bayesnet.base.text import printable, width
from bayesnet.errors import BayesNetError
from bayesnet.layout import given, grid
from bayesnet.layout.graphviz import Picture, laid_out
from bayesnet.layout.layers import Layered
from bayesnet.model.graphs import arcs_of
from bayesnet.model.variable import Members, Variable

Routes = dict[tuple[int, int], list[list[int]]]
"""By parent and child, the points of an arc's Bézier spline."""

# In pixels, as explorer/web/cards.css has them.
_HEADING, _SECOND_LINE, _ROW, _MOST_FOR_ROWS, _FOOT, _BORDERS = 28, 12, 22, 275, 28, 2
_LETTER, _BROADER, _BOLD, _BESIDE_STATE, _BESIDE_TITLE = 6.8, 3.2, 1.1, 102, 40
_NARROWEST, _NARROWEST_WITH_FIGURES, _WIDEST, _FOR_UTILITY = 150, 200, 270, 40
_GAP = np.array([30, 44])
_MOST_EFFORT = 3_000  # past this, Graphviz takes longer than a page is worth
_WINDOW = 1100, 800
_A_SMEAR, _LEAST_READABLE, _COMFORTABLE = 0.1, 0.35, 0.75  # scales


class _Arrangement(NamedTuple):
    centres: np.ndarray
    routes: dict[tuple[int, int], np.ndarray]

    def scale(self) -> float:
        """About the scale at which it fits a usual window."""
        return float(np.min(_WINDOW / (np.ptp(self.centres, axis=0) + _NARROWEST)))


def lay_out(nodes: Layered) -> tuple[list[list[int]], Routes]:
    """Each card's left, top, width and height, and the routes of the arcs that are not straight."""
    sizes = np.array(list(map(_size, nodes.variables, nodes.members)))
    centres, routes = _arrange(nodes, sizes)
    corners = centres - sizes / 2
    origin = np.vstack([corners, *routes.values()]).min(axis=0)

    def shifted(points: np.ndarray) -> np.ndarray:
        return (points - origin).round().astype(int)

    boxes = np.hstack([shifted(corners), sizes]).tolist()
    return boxes, {arc: shifted(route).tolist() for arc, route in routes.items()}


def is_crowded(variable: Variable, members: Members) -> bool:
    """Whether the card is at its greatest width or height, so that some of it may be cut off."""
    return _size(variable, members)[0] == _WIDEST or _ROW * len(variable.states) > _MOST_FOR_ROWS


def _size(variable: Variable, members: Members | None) -> tuple[int, int]:
    aside = variable.scale.unit if variable.kind == "chance" else variable.kind
    title = _BOLD * _pixels(variable.title(members) + aside)
    longest = max(map(_pixels, variable.state_titles))
    has_figures = variable.scale.bins or variable.kind == "decision"
    narrowest = _NARROWEST_WITH_FIGURES if has_figures else _NARROWEST
    longest += _FOR_UTILITY * (variable.kind == "decision")
    across = min(max(title + _BESIDE_TITLE, longest + _BESIDE_STATE, narrowest), _WIDEST)
    heading = _HEADING + _SECOND_LINE * (title + _BESIDE_TITLE > across)
    has_tail = variable.scale.bins and variable.kind == "chance"  # which scrolling would hide
    rows = min(_ROW * len(variable.states), _MOST_FOR_ROWS * (2 if has_tail else 1))
    foot = _FOOT if variable.scale.bins or variable.numbers else 0
    if variable.kind == "utility":
        rows, foot = 0, _FOOT
    return round(across), heading + rows + foot + _BORDERS


def _pixels(text: str) -> float:
    """About how wide the text is, in any of the page's fonts."""
    broad = sum(letter.isupper() + (letter in "mwMW%@") for letter in text)
    return _LETTER * width(printable(text)) + _BROADER * broad


def _arrange(nodes: Layered, sizes: np.ndarray) -> _Arrangement:
    # A plate variable's one position cannot place its instances.
    looks = [variable.look for variable in nodes.variables]
    positions = [None if m else look.position for look, m in zip(looks, nodes.members, strict=True)]
    on_grid = _on_grid(nodes, sizes)
    if 2 * positions.count(None) < len(positions):
        groups = [look.group for look in looks]
        placed = _Arrangement(given.with_room(positions, groups, sizes + _GAP), {})
        return on_grid if placed.scale() < min(_A_SMEAR, on_grid.scale() / 2) else placed
    has_chain = any(variable.chain for variable in nodes.variables)
    if has_chain or grid.is_strip(nodes) or nodes.effort > _MOST_EFFORT:
        return on_grid
    try:
        layered = _by_graphviz(nodes, sizes, "TB")
        if layered.scale() < _COMFORTABLE:
            sideways = _by_graphviz(nodes, sizes, "LR")
            layered = sideways if sideways.scale() > 1.3 * layered.scale() else layered
    except BayesNetError:  # Graphviz is optional
        return on_grid
    # Graphviz's arcs are clearer, so the grid must be much the easier to read.
    is_strip = layered.scale() < _LEAST_READABLE and on_grid.scale() > 2 * layered.scale()
    return on_grid if is_strip else layered


def _by_graphviz(nodes: Layered, sizes: np.ndarray, direction: str) -> _Arrangement:
    nodesep, ranksep = (f"{gap / 72:.2f}" for gap in _GAP * (0.6, 1))
    picture = Picture(
        graph_attr={"rankdir": direction, "nodesep": nodesep, "ranksep": ranksep, "nslimit": "8"},
        node_attr={"shape": "box", "fixedsize": "true", "label": ""},
        edge_attr={"arrowhead": "none"},
    )
    for node, (across, down) in enumerate(sizes / 72):
        picture.node(str(node), width=f"{across:.3f}", height=f"{down:.3f}")
    picture.edges((str(parent), str(child)) for parent, child in arcs_of(nodes.graph))
    drawn = json.loads(laid_out(picture, "json0"))

    def points(part: dict[str, str]) -> np.ndarray:
        return np.array([point.split(",") for point in part["pos"].split()], float) * (1, -1)

    routes = {(e["tail"], e["head"]): points(e) for e in drawn.get("edges", ()) if "pos" in e}
    return _Arrangement(np.vstack([points(node) for node in drawn["objects"]]), routes)


def _on_grid(nodes: Layered, sizes: np.ndarray) -> _Arrangement:
    places, room = grid.places(nodes), sizes + _GAP
    columns, rows = map(np.array, zip(*places, strict=True))
    centres, across = grid.centres(places, room), room[:, 0].max()

    def to_next_band(parent: int, child: int) -> np.ndarray:
        """Out to the right, back between two rows, and in from the left."""
        (x, y), (next_x, next_y) = centres[parent], centres[child]
        between = next_y - room[rows == rows[child], 1].max() / 2
        right, left = x + (sizes[parent, 0] + _GAP[0]) / 2, next_x - 0.6 * across
        xs = [x + sizes[parent, 0] / 2, right, right, left, left, next_x - sizes[child, 0] / 2]
        ys = [y, y, between, between, next_y, next_y]
        thirds = np.arange(3 * len(xs) - 2) / 3  # as a spline, each straight piece has two more
        return np.column_stack([np.interp(thirds, range(len(xs)), each) for each in (xs, ys)])

    return _Arrangement(
        centres,
        {
            (parent, child): to_next_band(parent, child)
            for parent, child in arcs_of(nodes.graph)
            if nodes.variables[child].chain
            and nodes.members[parent]
            and columns[parent] > 0 > columns[child] == columns[rows == rows[child]].min()
            and rows[parent] < rows[child]
        },
    )
