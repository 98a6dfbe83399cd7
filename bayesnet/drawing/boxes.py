"""Plates as boxes. Graphviz nests boxes but cannot overlap them.

So where plates cross, the one with fewer variables is drawn in pieces of one colour, inside the
other and outside it. Every variable still lies in one box for each of its plates.
"""

from collections import Counter
from collections.abc import Mapping
from itertools import count, cycle

import graphviz

from bayesnet.drawing import labels
from bayesnet.drawing.figures import Arc, Figure, Node
from bayesnet.model.plates import Plate

# Outline and fill, from a palette that colour-blind readers can tell apart.
_PLAIN = ("#666666", "white")
_PIECES = [
    ("#0072b2", "#eaf3fa"),
    ("#b85000", "#fdf1e7"),
    ("#007a59", "#e8f6f1"),
    ("#a8548a", "#faeff5"),
]
_STYLE = {"style": "rounded,filled", "labeljust": "r", "margin": "12"}

Box = tuple[str, ...]
"""The plates of the boxes that it lies in, outermost first, and then its own."""


def add_plates(
    picture: graphviz.Digraph, figure: Figure, plates: Mapping[str, Plate], ids: list[str]
) -> None:
    homes, numbers, palette = _homes(figure.nodes), count(1), cycle(_PIECES)
    boxes = dict.fromkeys(home[: depth + 1] for home in homes for depth in range(len(home)))
    pieces = Counter(box[-1] for box in boxes)
    colours = {plate: next(palette) if pieces[plate] > 1 else _PLAIN for plate in pieces}

    def add_within(graph: graphviz.Digraph, outer: Box) -> None:
        for box in (box for box in boxes if box[:-1] == outer):
            outline, fill = colours[box[-1]]
            is_within = [home[: len(box)] == box for home in homes]
            outflow = sum(is_within[arc.parent] - is_within[arc.child] for arc in figure.arcs)
            style = _STYLE | {"color": outline, "fillcolor": fill}
            style["label"] = labels.plate_label(plates[box[-1]], outline)
            style["labelloc"] = "t" if outflow > 0 else "b"  # clear of most arcs
            with graph.subgraph(name=f"cluster_{next(numbers)}", graph_attr=style) as cluster:
                for each in (each for each, home in zip(ids, homes, strict=True) if home == box):
                    cluster.node(each)
                add_within(cluster, box)

    add_within(picture, ())


def _homes(nodes: list[Node]) -> list[Box]:
    """Each node's innermost box. An outer plate has at least as many variables."""
    uses = Counter(plate for node in nodes for plate in node.variable.plates)
    depth = {plate: rank for rank, (plate, _) in enumerate(uses.most_common())}
    return [tuple(sorted(node.variable.plates, key=depth.__getitem__)) for node in nodes]


def bridge(figure: Figure, layers: list[int]) -> Arc | None:
    """The arc to draw level, so that two pieces of a plate lie side by side as if they were one.

    There is none if it might have to leap over another arc between pieces, or another variable.
    """
    homes = _homes(figure.nodes)

    def joins_pieces(arc: Arc) -> bool:
        start, end = homes[arc.parent], homes[arc.child]
        return bool(start) and start[-1] in end and end[: len(start)] != start

    match list(filter(joins_pieces, figure.arcs)):
        case [arc] if not arc.label and layers.count(layers[arc.child]) == 1:
            return arc
    return None
