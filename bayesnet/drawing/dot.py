"""A figure as a graphviz.Digraph."""

import re
from collections import Counter, defaultdict

from bayesnet.compile.expansion import Expansion
from bayesnet.drawing import boxes, figures, labels
from bayesnet.drawing.figures import Answers, Arc, Figure, Part
from bayesnet.drawing.strengths import arc_styles
from bayesnet.layout import grid
from bayesnet.layout.graphviz import Picture
from bayesnet.layout.layers import Layered

_FONT = "Arial,Helvetica,sans-serif"
_GRAPH = {
    "fontname": _FONT,
    "nodesep": "0.35",
    "pad": "0.1",
    "newrank": "true",  # layers are assigned across boxes, not box by box
}
_NODE = {
    "fontname": _FONT,
    "fontsize": "12",
    "style": "filled",
    "fillcolor": "white",
    "color": labels.INK,
    "margin": "0.08,0.05",
}
_EDGE = {"fontname": _FONT, "color": labels.INK, "arrowsize": "0.7"}
_STEP = {"style": "rounded,filled", "color": "#f1f5fa", "margin": "12"}
# Tidying a large picture takes minutes, so it gets straight arcs and fewer rounds.
_HASTE = {"splines": "line", "nslimit": "1", "mclimit": "0.3", "ranksep": "1"}
# The layout "nop" takes the nodes' places as given, and only routes the arcs.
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


def to_graphviz(
    expansion: Expansion,
    answers: Answers | None = None,
    *,
    expand: bool = False,
    tables: bool = False,
    part: Part | None = None,
    arcs: object = None,
) -> Picture:
    """The model in plate notation or, with `expand`, instance by instance."""
    expansion = expansion.with_utilities
    model = expansion.model
    model.check_resolved()
    figure = (figures.expanded if expand else figures.plate_notation)(expansion, part)
    if answers:
        figures.add_answers(figure, model, answers)
    if tables:
        figures.add_tables(figure, model)
    layered = figure.layered(model)
    level = None if expand else boxes.bridge(figure, layered.layers)

    name = _identifier(model.name, "network")
    picture = Picture(name, graph_attr=_GRAPH, node_attr=_NODE, edge_attr=_EDGE)
    picture.effort = layered.effort
    picture.graph_attr["ranksep"] = _inches_between_layers(figure)
    if picture.is_large:
        picture.graph_attr.update(_HASTE)

    ids = [_identifier(node.name, f"#{i}") for i, node in enumerate(figure.nodes)]
    boxed = any(node.belief is not None or node.tables for node in figure.nodes)
    for each, node in zip(ids, figure.nodes, strict=True):
        picture.node(each, **labels.appearance(node, boxed))
    if (expand or not model.plates) and grid.is_strip(layered):
        _fold(picture, layered, ids)
    elif not expand:
        descending = [arc for arc in figure.arcs if arc != level]
        boxes.add_plates(picture, figure._replace(arcs=descending), model.plates, ids)
    elif time := next((node.variable.chain for node in figure.nodes if node.variable.chain), None):
        _arrange_steps(picture, figure, time, ids)
    elif not picture.is_large:
        _order_members(picture, figure, ids)
    styles, legend = (
        ([{}] * len(figure.arcs), "") if arcs is None else arc_styles(arcs, model, figure)
    )
    for arc, style in zip(figure.arcs, styles, strict=True):
        drop = layered.layers[arc.child] - layered.layers[arc.parent]
        attributes = _arc_attributes(arc, drop, figure) | ({"minlen": "0"} if arc == level else {})
        picture.edge(ids[arc.parent], ids[arc.child], **attributes | style)
    if legend:  # last, or the boxes would inherit it
        picture.attr(label=legend)
    return picture


def _fold(picture: Picture, layered: Layered, ids: list[str]) -> None:
    """Set the nodes on a grid, which Graphviz stretches until they have room."""
    picture.graph_attr.update(_FOLDED, splines="true" if len(ids) <= _MOST_ROUTED else "line")
    for each, (column, row) in zip(ids, grid.places(layered), strict=True):
        picture.node(each, pos=f"{_CELL_POINTS * column:g},{-_CELL_POINTS * row}")


def _inches_between_layers(figure: Figure) -> str:
    """A wide fan of arcs needs height, or they run flat and their heads pile up."""
    fans = Counter(end for arc in figure.arcs for end in (("from", arc.parent), ("to", arc.child)))
    return f"{min(max(0.15 * max(fans.values(), default=0), 0.5), 1.5):.2f}"


def _identifier(name: str, otherwise: str) -> str:
    """The name itself, so that users can restyle the node, unless DOT might read it as syntax."""
    return name if _HARMLESS.fullmatch(name) else otherwise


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
            _group(picture, f"cluster_{number}", column, **_STEP)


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
