"""Places on a grid, for a picture that Graphviz's layers would draw out into a strip.

A long plate is folded as text is: its members run from left to right, and then on to the next
band. Any other wide layer is wrapped into rows.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from bayesnet.drawing.figures import Figure, Node

Row = list[tuple[int, float]]
"""Nodes, by their positions in the figure, each with its distance from the middle in cells."""

_WIDEST = 16  # nodes side by side; more than that are folded
_FLATTEST = 4  # unless the picture has a layer for every so many of them


def is_strip(figure: Figure, layers: list[int]) -> bool:
    """Whether one variable's instances, or one node's children or parents, make too wide a row."""
    rows = Counter[object](node.variable.name for node in figure.nodes)
    for arc in figure.arcs:
        rows["children", arc.parent, layers[arc.child]] += 1
        rows["parents", arc.child, layers[arc.parent]] += 1
    return max(rows.values(), default=0) > max(_WIDEST, _FLATTEST * len(set(layers)))


def places(figure: Figure, layers: list[int]) -> list[tuple[float, int]]:
    """Each node's column and row. Rows count downward."""
    width = max(math.ceil(1.1 * math.sqrt(len(figure.nodes))), _WIDEST // 2)
    plate = _longest_plate(figure.nodes)
    inside = [i for i, node in enumerate(figure.nodes) if _member(node, plate) is not None]
    outside = sorted(set(range(len(layers))).difference(inside))
    first = min((layers[i] for i in inside), default=math.inf)
    rows = [
        *_wrapped((i for i in outside if layers[i] <= first), figure, layers, width),
        *_bands(inside, plate, figure, layers, width),
        *_wrapped((i for i in outside if layers[i] > first), figure, layers, width),
    ]
    found = {node: (x, y) for y, row in enumerate(rows) for node, x in row}
    return [found[node] for node in range(len(layers))]


def _longest_plate(nodes: list[Node]) -> str | None:
    """The plate that a chain runs along, or else the one with the most members."""
    plates = dict.fromkeys(plate for node in nodes for plate in node.variable.plates)
    chains = {node.variable.chain for node in nodes}
    sizes = {plate: len({_member(node, plate) for node in nodes} - {None}) for plate in plates}
    return max(plates, key=lambda plate: (plate in chains, sizes[plate]), default=None)


def _member(node: Node, plate: str | None) -> str | None:
    return dict(zip(node.variable.plates, node.members or (), strict=False)).get(plate or "")


def _centred(nodes: list[int], middle: float = 0) -> Row:
    return [(node, middle + i - (len(nodes) - 1) / 2) for i, node in enumerate(nodes)]


def _wrapped(nodes: Iterable[int], figure: Figure, layers: list[int], width: int) -> list[Row]:
    """A layer at a time, each node as near below its parents as the others allow."""
    by_layer, parents = defaultdict(list), defaultdict(list)
    for node in nodes:
        by_layer[layers[node]].append(node)
    for arc in figure.arcs:
        parents[arc.child].append(arc.parent)
    rows: list[Row] = []
    placed: dict[int, float] = {}
    for _, layer in sorted(by_layer.items()):
        layer.sort(key=lambda node: fmean([placed.get(p, 0) for p in parents[node]] or [0]))
        depth = math.ceil(len(layer) / width)
        for start in range(depth):  # down and then across, which keeps neighbours together
            rows.append(_centred(layer[start::depth]))
            placed.update(rows[-1])
    return rows


def _bands(
    nodes: list[int], plate: str | None, figure: Figure, layers: list[int], width: int
) -> list[Row]:
    """A column for each member of the plate, and a band of rows for every so many columns."""
    is_time = any(node.variable.chain == plate for node in figure.nodes)
    columns: dict[str | None, int] = {}
    lanes: dict[tuple[str, ...], int] = {}  # chains inside another plate lie one below another
    cells = defaultdict(list)
    for i in nodes:
        variable, members = figure.nodes[i].variable, figure.nodes[i].members or ()
        column = columns.setdefault(_member(figure.nodes[i], plate), len(columns))
        others = [m for p, m in zip(variable.plates, members, strict=True) if p != plate]
        lane = lanes.setdefault(tuple(others) if is_time else (), len(lanes))
        cells[(lane, layers[i], variable.name if variable.chain else ""), column].append(i)
    if not cells:
        return []
    span = max(map(len, cells.values()))
    bands = math.ceil(len(columns) / max(width // span, 1))
    across = math.ceil(len(columns) / bands)
    rows: dict[tuple[int, int, int, str], Row] = defaultdict(list)
    for (row, column), cell in cells.items():
        band, here = divmod(column, across)
        rows[band, *row] += _centred(cell, (here - (across - 1) / 2) * span)
    return [row for _, row in sorted(rows.items())]
