"""Directed acyclic graphs whose nodes are numbers."""

from collections.abc import Callable, Collection, Iterable, Sequence
from graphlib import TopologicalSorter
from typing import TypeVar

_Key = TypeVar("_Key")  # a node's number, or a variable's name

Graph = Sequence[Collection[int]]
"""The parents of each node."""


def arcs_of(graph: Graph) -> list[tuple[int, int]]:
    return [(parent, child) for child, parents in enumerate(graph) for parent in parents]


def children_of(graph: Graph) -> list[list[int]]:
    """The children of each node, in rising order."""
    children: list[list[int]] = [[] for _ in graph]
    for child, parents in enumerate(graph):
        for parent in parents:
            children[parent].append(child)
    return children


def parents_first(graph: Graph) -> list[int]:
    return list(TopologicalSorter(dict(enumerate(graph))).static_order())


def layers_of(graph: Graph) -> list[int]:
    """Each node's layer in a picture: below its parents, and as close above its children as can be.

    The top layer is 0.
    """
    order, children, layer = parents_first(graph), children_of(graph), [0] * len(graph)
    for node in order:
        layer[node] = max((layer[parent] + 1 for parent in graph[node]), default=0)
    for node in reversed(order):
        layer[node] = min((layer[child] - 1 for child in children[node]), default=layer[node])
    return layer


def with_ancestors(
    nodes: Iterable[_Key], parents_of: Callable[[_Key], Iterable[_Key]]
) -> dict[_Key, _Key]:
    """The nodes and their ancestors, each mapped to one of the given nodes that it leads to."""
    leads_to = {node: node for node in nodes}
    pending = list(leads_to)
    while pending:
        child = pending.pop()
        for parent in parents_of(child):
            if parent not in leads_to:
                leads_to[parent] = leads_to[child]
                pending.append(parent)
    return leads_to
