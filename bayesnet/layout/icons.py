"""Where an editor such as GeNIe, Hugin or Netica is to show each node."""

from collections.abc import Sequence

import numpy as np

from bayesnet.layout import grid
from bayesnet.layout.given import Point, canvases, shelve
from bayesnet.layout.layers import Layered, layers_of
from bayesnet.model.graphs import Graph
from bayesnet.model.variable import Variable

_MARGIN = 40


def positions(variables: Sequence[Variable], graph: Graph) -> list[Point]:
    """Each node's own position. Those without one are laid out below the others."""
    own = [variable.look.position for variable in variables]
    given = [point for point in own if point is not None]
    if len(given) > 1 and len(set(given)) == 1:  # programs with no canvas write (0, 0) throughout
        return _layered(variables, graph, top=0)
    if len(given) == len(variables):
        return given
    unplaced = {old: new for new, old in enumerate(i for i, p in enumerate(own) if p is None)}
    apart = [[unplaced[parent] for parent in graph[i] if parent in unplaced] for i in unplaced]
    top = max((y + _MARGIN for _, y in given), default=0)
    laid = iter(_layered([variables[i] for i in unplaced], apart, top))
    return [point or next(laid) for point in own]


def on_one_canvas(variables: Sequence[Variable], points: list[Point]) -> list[Point]:
    """The points, with the groups side by side if each had a canvas of its own."""
    blocks = canvases(points, [variable.look.group for variable in variables])
    if len(blocks) == 1:
        return points
    centres = np.array(points, float)
    shelve(centres, np.array([_size(variable) for variable in variables]), blocks)
    return [(x, y) for x, y in centres.round().tolist()]


def _size(variable: Variable) -> tuple[int, int]:
    """The room that an icon needs. Netica's has a bar for each state."""
    title = variable.look.label or variable.name
    return min(max(160, 7 * len(title) + _MARGIN), 320), 80 + 16 * len(variable.states)


def _layered(variables: Sequence[Variable], graph: Graph, top: float) -> list[Point]:
    room = np.array([_size(variable) for variable in variables])
    nodes = Layered(list(variables), [None] * len(graph), graph, layers_of(graph))
    centres = grid.centres(grid.places(nodes), room)
    centres += (_MARGIN / 2 - (centres - room / 2)[:, 0].min(), top)
    return [(round(x), round(y)) for x, y in centres.tolist()]
