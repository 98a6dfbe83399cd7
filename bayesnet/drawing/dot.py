"""A figure as a graphviz.Digraph: its arcs, and the boxes and rows that place its nodes."""

import re
from collections import Counter, defaultdict
from itertools import count, cycle

import graphviz

from bayesnet.drawing import labels
from bayesnet.drawing.figures import Arc, Figure
from bayesnet.drawing.strengths import arc_styles
from bayesnet.layout import grid
from bayesnet.layout.graphviz import Picture

_FONT = "Arial,Helvetica,sans-serif"
# With newrank, layers are assigned across boxes, not box by box.
_GRAPH = {"fontname": _FONT, "nodesep": "0.35", "pad": "0.1", "newrank": "true"}
_NODE = {
    "fontname": _FONT,
    "fontsize": "12",
    "style": "filled",
    "fillcolor": "white",
    "color": labels.INK,
    "margin": "0.08,0.05",
}
_EDGE = {"fontname": _FONT, "color": labels.INK, "arrowsize": "0.7"}
_BOX = {"style": "rounded,filled", "margin": "12"}
# Outline and fill, from a palette that colour-blind readers can tell apart.
_PLAIN = ("#666666", "white")
_PIECES = [
    ("#0072b2", "#eaf3fa"),
    ("#b85000", "#fdf1e7"),
    ("#007a59", "#e8f6f1"),
    ("#a8548a", "#faeff5"),
]
# Tidying a large picture takes minutes, so it gets straight arcs and fewer rounds.
_HASTE = {"splines": "line", "nslimit": "1", "mclimit": "0.3", "ranksep": "1"}
# The layout "nop" takes the nodes' places on a grid, which it stretches until they have room.
_FOLDED = {
    "layout": "nop",
    "overlap": "scalexy",
    "sep": "+14,18",
    "esep": "+4",
    "outputorder": "edgesfirst",
}
_CELL_POINTS = 60
_MOST_ROUTED = 130  # among more nodes than this, arcs run straight and pass behind them
_HARMLESS = re.compile(r"\w[\w \[\],.-]{0,79}")


def to_graphviz(figure: Figure, *, tables: bool = False, arcs: object = None) -> Picture:
    model, expand, layered = figure.model, figure.is_expanded, figure.layered()
    level = None if expand else _bridge(figure, layered.layers)

    name = _identifier(model.name, "network")
    picture = Picture(name, graph_attr=_GRAPH, node_attr=_NODE, edge_attr=_EDGE)
    picture.effort = layered.effort
    picture.graph_attr["ranksep"] = _inches_between_layers(figure)
    if picture.is_large:
        picture.graph_attr.update(_HASTE)

    ids = [_identifier(node.name, f"#{i}") for i, node in enumerate(figure.nodes)]
    boxed = any(node.belief is not None or (tables and node.slots) for node in figure.nodes)
    for each, node in zip(ids, figure.nodes, strict=True):
        picture.node(each, **labels.appearance(node, model, boxed=boxed, tables=tables))
    if (expand or not model.plates) and grid.is_strip(layered):
        picture.graph_attr.update(_FOLDED, splines="true" if len(ids) <= _MOST_ROUTED else "line")
        for each, (column, row) in zip(ids, grid.places(layered), strict=True):
            picture.node(each, pos=f"{_CELL_POINTS * column:g},{-_CELL_POINTS * row}")
    elif not expand:
        descending = [arc for arc in figure.arcs if arc != level]
        _add_plates(picture, figure._replace(arcs=descending), ids)
    elif time := next((node.variable.chain for node in figure.nodes if node.variable.chain), None):
        _arrange_steps(picture, figure, time, ids)
    elif not picture.is_large:
        _order_members(picture, figure, ids)
    styles, legend = arc_styles(arcs, figure)
    for arc, style in zip(figure.arcs, styles, strict=True):
        drop = layered.layers[arc.child] - layered.layers[arc.parent]
        attributes = _arc_attributes(arc, drop, figure) | ({"minlen": "0"} if arc == level else {})
        picture.edge(ids[arc.parent], ids[arc.child], **attributes | style)
    if legend:  # last, or the boxes would inherit it
        picture.attr(label=legend)
    return picture


def _inches_between_layers(figure: Figure) -> str:
    """A wide fan of arcs needs height, or they run flat and their heads pile up."""
    fans = Counter(end for arc in figure.arcs for end in (("from", arc.parent), ("to", arc.child)))
    return f"{min(max(0.15 * max(fans.values(), default=0), 0.5), 1.5):.2f}"


def _identifier(name: str, otherwise: str) -> str:
    """The name itself, so that users can restyle the node, unless DOT might read it as syntax."""
    return name if _HARMLESS.fullmatch(name) else otherwise


def _add_plates(picture: Picture, figure: Figure, ids: list[str]) -> None:
    """Graphviz nests boxes but cannot overlap them. So where plates cross, the one with fewer
    variables is drawn in pieces of one colour, inside the other and outside it."""
    homes, numbers, palette = _homes(figure), count(1), cycle(_PIECES)
    boxes = dict.fromkeys(home[: depth + 1] for home in homes for depth in range(len(home)))
    pieces = Counter(box[-1] for box in boxes)
    colours = {plate: next(palette) if pieces[plate] > 1 else _PLAIN for plate in pieces}

    def add_within(graph: graphviz.Digraph, outer: tuple[str, ...]) -> None:
        for box in (box for box in boxes if box[:-1] == outer):
            outline, fill = colours[box[-1]]
            is_within = [home[: len(box)] == box for home in homes]
            outflow = sum(is_within[arc.parent] - is_within[arc.child] for arc in figure.arcs)
            style = _BOX | {"labeljust": "r", "color": outline, "fillcolor": fill}
            style["label"] = labels.plate_label(figure.model.plates[box[-1]], outline)
            style["labelloc"] = "t" if outflow > 0 else "b"  # clear of most arcs
            with graph.subgraph(name=f"cluster_{next(numbers)}", graph_attr=style) as cluster:
                for each in (each for each, home in zip(ids, homes, strict=True) if home == box):
                    cluster.node(each)
                add_within(cluster, box)

    add_within(picture, ())


def _homes(figure: Figure) -> list[tuple[str, ...]]:
    """The plates of each node's boxes, outermost first. An outer one has at least as many nodes."""
    uses = Counter(plate for node in figure.nodes for plate in node.variable.plates)
    depth = {plate: rank for rank, (plate, _) in enumerate(uses.most_common())}
    return [tuple(sorted(node.variable.plates, key=depth.__getitem__)) for node in figure.nodes]


def _bridge(figure: Figure, layers: list[int]) -> Arc | None:
    """The arc to draw level, so that two pieces of a plate lie side by side as if they were one.

    There is none if it might have to leap over another arc between pieces, or another variable.
    """
    homes = _homes(figure)

    def joins_pieces(arc: Arc) -> bool:
        start, end = homes[arc.parent], homes[arc.child]
        return bool(start) and start[-1] in end and end[: len(start)] != start

    match list(filter(joins_pieces, figure.arcs)):
        case [arc] if not arc.label and layers.count(layers[arc.child]) == 1:
            return arc
    return None


def _group(picture: Picture, name: str | None, ids: list[str], **attributes: str) -> None:
    with picture.subgraph(name=name, graph_attr=attributes) as graph:
        for each in ids:
            graph.node(each)


def _arrange_steps(picture: Picture, figure: Figure, time: str, ids: list[str]) -> None:
    """Time runs from left to right: a row for each variable, and a column for each step."""
    rows, columns, chains = defaultdict(list), defaultdict(list), Counter[object]()
    for each, node in zip(ids, figure.nodes, strict=True):
        if time in node.variable.plates and node.members:
            # Chains inside another plate stand side by side, each with steps of its own.
            step = frozenset(zip(node.variable.plates, node.members, strict=True))
            rows[node.variable.name].append(each)
            columns[step].append(each)
            chains[step] += node.variable.chain == time
    for row in rows.values():
        _group(picture, None, row, rank="same")
    # One chain keeps its steps in order. Of several, dot would shuffle them to save crossings.
    if max(chains.values()) > 1 and not picture.is_large:
        for number, column in enumerate(columns.values(), 1):
            _group(picture, f"cluster_{number}", column, color="#f1f5fa", **_BOX)


def _order_members(picture: Picture, figure: Figure, ids: list[str]) -> None:
    """Below a parent outside the plates, its children's instances read from left to right."""
    for parent in sorted({arc.parent for arc in figure.arcs if figure.nodes[arc.child].members}):
        if not figure.nodes[parent].members:
            picture.node(ids[parent], ordering="out")


def _arc_attributes(arc: Arc, drop: int, figure: Figure) -> dict[str, str]:
    parent, child = figure.nodes[arc.parent], figure.nodes[arc.child]
    attributes = {}
    if arc.label:
        attributes["label"] = f"<{labels.text(f'  {arc.label}  ', 10)}>"
    if arc.lagged or child.variable.kind == "decision":
        attributes["style"] = "dashed"
    is_peer = not arc.lagged and parent.members == child.members
    if is_peer and parent.variable.name in child.variable.undecided:
        attributes["arrowhead"] = "none"
    if drop < 0 and not arc.lagged:  # expanded, from a lower row to the next step
        attributes["constraint"] = "false"
    if drop == 1 and parent.variable.chain and is_peer:
        attributes["weight"] = "400"  # upright, against the sideways pull of the chain
    return attributes
