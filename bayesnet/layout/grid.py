"""Places on a grid, for a picture that Graphviz's layers would draw out into a strip.

A long plate is folded as text is: its members run from left to right, and then on to the next
band. Any other wide layer is wrapped into rows.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import accumulate, groupby

import numpy as np

from bayesnet.layout.layers import Layered
from bayesnet.model.graphs import Graph, arcs_of, children_of

_Row = dict[int, float]
"""Nodes that lie side by side, each with its distance from the middle."""

_SWEEPS = 4
_WIDEST = 16  # nodes side by side; more than that are folded
_FLATTEST = 4  # unless the picture has a layer for every so many of them


def is_strip(nodes: Layered) -> bool:
    """Whether one variable's instances, or one node's children or parents, make too wide a row."""
    rows = Counter[object](variable.name for variable in nodes.variables)
    for parent, child in arcs_of(nodes.graph):
        rows["children", parent, nodes.layers[child]] += 1
        rows["parents", child, nodes.layers[parent]] += 1
    return max(rows.values(), default=0) > max(_WIDEST, _FLATTEST * len(set(nodes.layers)))


def places(nodes: Layered) -> list[tuple[float, int]]:
    """Each node's column and row. Rows count downward."""
    graph, layers = nodes.graph, nodes.layers
    width = max(math.ceil(1.1 * math.sqrt(len(graph))), _WIDEST // 2)
    plate = _longest_plate(nodes)
    inside = _members(nodes, plate)
    outside = [i for i in range(len(graph)) if i not in inside]
    first = min((layers[i] for i in inside), default=math.inf)
    rows = [
        *_wrapped((i for i in outside if layers[i] <= first), nodes, width),
        *_bands(nodes, plate, width),
        *_wrapped((i for i in outside if layers[i] > first), nodes, width),
    ]
    found = {node: (x, y) for y, row in enumerate(rows) for node, x in row.items()}
    return [found[node] for node in range(len(graph))]


def centres(places: list[tuple[float, int]], room: np.ndarray) -> np.ndarray:
    """With columns as wide as the widest node's room, and each row as tall as its tallest."""
    columns, rows = map(np.array, zip(*places, strict=True))
    heights = np.zeros(rows.max() + 1)
    np.maximum.at(heights, rows, room[:, 1])
    return np.c_[columns * room[:, 0].max(), (heights.cumsum() - heights / 2)[rows]]


def _longest_plate(nodes: Layered) -> str | None:
    """The plate that a chain runs along, or else the one with the most members."""
    plates = dict.fromkeys(plate for variable in nodes.variables for plate in variable.plates)
    chains = {variable.chain for variable in nodes.variables}
    sizes = {plate: len(set(_members(nodes, plate).values())) for plate in plates}
    return max(plates, key=lambda plate: (plate in chains, sizes[plate]), default=None)


def _members(nodes: Layered, plate: str | None) -> dict[int, str]:
    """Which member each instance in the plate belongs to."""
    return {
        i: members[variable.plates.index(plate)]
        for i, (variable, members) in enumerate(zip(nodes.variables, nodes.members, strict=True))
        if members and plate in variable.plates
    }


def _centred(nodes: list[int], middle: float = 0) -> _Row:
    return {node: middle + i - (len(nodes) - 1) / 2 for i, node in enumerate(nodes)}


def _wrapped(chosen: Iterable[int], nodes: Layered, width: int) -> list[_Row]:
    """A wide layer is dealt into rows down and then across, which keeps neighbours together."""
    neighbours = [[*a, *b] for a, b in zip(nodes.graph, children_of(nodes.graph), strict=True)]
    ordered = sorted(chosen, key=nodes.layers.__getitem__)
    layers = [list(layer) for _, layer in groupby(ordered, nodes.layers.__getitem__)]
    placed, rows = _drawn_together(layers, neighbours), []
    for layer in map(list, placed):
        depth = math.ceil(len(layer) / width)
        rows += [layer[start::depth] for start in range(depth)]
    return _drawn_together(rows, neighbours) if len(rows) > len(placed) else placed


def _drawn_together(rows: list[list[int]], neighbours: Graph) -> list[_Row]:
    """The barycentre method: row by row, down and up, each node moves towards its neighbours."""
    xs = {node: x for row in rows for node, x in _centred(row).items()}

    def pull(node: int) -> float:
        near = [xs[other] for other in neighbours[node] if other in xs]
        return sum(near) / len(near) if near else xs[node]

    for row in [*rows[1:], *rows[-2::-1]] * _SWEEPS:
        wanted = {node: pull(node) for node in row}
        row.sort(key=wanted.__getitem__)
        # Less the room taken on its left, no place may fall below the one before. So each lies
        # midway between where those on its left would push it, and where those on its right would.
        slack = [wanted[node] - taken for taken, node in enumerate(row)]
        pushed = zip(accumulate(slack, max), [*accumulate(slack[::-1], min)][::-1], strict=True)
        for taken, (right, left) in enumerate(pushed):
            xs[row[taken]] = taken + (right + left) / 2
    return [{node: xs[node] for node in row} for row in rows]


def _bands(nodes: Layered, plate: str | None, width: int) -> list[_Row]:
    """A column for each member of the plate, and a band of rows for every so many columns."""
    is_time = any(variable.chain == plate for variable in nodes.variables)
    columns: dict[str, int] = {}
    lanes: dict[tuple[str, ...], int] = {}  # chains inside another plate lie one below another
    cells = defaultdict(list)
    for i, member in _members(nodes, plate).items():
        variable, members = nodes.variables[i], nodes.members[i] or ()
        column = columns.setdefault(member, len(columns))
        others = [m for p, m in zip(variable.plates, members, strict=True) if p != plate]
        lane = lanes.setdefault(tuple(others) if is_time else (), len(lanes))
        cells[(lane, nodes.layers[i], variable.name if variable.chain else ""), column].append(i)
    if not cells:
        return []
    span = max(map(len, cells.values()))
    bands = math.ceil(len(columns) / max(width // span, 1))
    across = math.ceil(len(columns) / bands)
    rows: dict[tuple[int, int, int, str], _Row] = defaultdict(dict)
    for (row, column), cell in cells.items():
        band, here = divmod(column, across)
        rows[band, *row] |= _centred(cell, (here - (across - 1) / 2) * span)
    return [row for _, row in sorted(rows.items())]
