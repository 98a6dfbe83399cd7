"""Nodes in layers, so that arcs point down."""

from typing import NamedTuple

from bayesnet.model.cycles import same_step_order
from bayesnet.model.graphs import Graph, arcs_of, children_of, parents_first
from bayesnet.model.model import Model
from bayesnet.model.variable import Members, Variable


class Layered(NamedTuple):
    """What there is to lay out. Each list has an entry for each node."""

    variables: list[Variable]
    members: list[Members | None]  # None for a plate variable as a whole
    graph: Graph
    layers: list[int]

    @property
    def effort(self) -> int:
        """What Graphviz's time goes by: the nodes, plus the layers that the arcs span."""
        drops = (self.layers[child] - self.layers[parent] for parent, child in arcs_of(self.graph))
        return len(self.graph) + sum(abs(drop) or 1 for drop in drops)


def layers_of(graph: Graph) -> list[int]:
    """Each node's layer, 0 at the top: below its parents, and close above its children."""
    order = list(parents_first(range(len(graph)), graph.__getitem__))
    children, layer = children_of(graph), [0] * len(graph)
    for node in order:
        layer[node] = max((layer[parent] + 1 for parent in graph[node]), default=0)
    for node in reversed(order):
        layer[node] = min((layer[child] - 1 for child in children[node]), default=layer[node])
    return layer


def layers_by_name(model: Model) -> dict[str, int]:
    """Each variable's layer, which its instances share.

    An arc from a previous step is left out if its parent comes later, since it may close a loop.
    """
    position = {name: i for i, name in enumerate(same_step_order(model.variables))}
    graph = [
        [position[p.name] for p in model.variables[name].parents if position[p.name] < own]
        for name, own in position.items()
    ]
    return dict(zip(position, layers_of(graph), strict=True))
