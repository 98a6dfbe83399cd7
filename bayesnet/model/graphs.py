"""Directed acyclic graphs whose nodes are numbers."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from itertools import chain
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


def parents_first(
    nodes: Iterable[int], parents_of: Callable[[int], Iterable[int]]
) -> Iterator[int]:
    """The nodes and their ancestors, each after its parents. The last parent is visited first."""
    seen = set()
    for start in nodes:
        stack = [start]
        while stack:
            node = stack.pop()
            if node < 0:  # ~node waits on the stack until the node's parents are done
                yield ~node
            elif node not in seen:
                seen.add(node)
                stack += [~node, *parents_of(node)]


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


def tied_to(
    starts: Iterable[int], families: Iterable[list[int]], walls: Container[int]
) -> set[int]:
    """Where paths lead in the moral graph of these families. They end at a wall."""
    families_of = defaultdict(list)
    for family in families:
        members = iter(family)  # it is used up, so the family is crossed only once
        for node in family:
            if node not in walls:
                families_of[node].append(members)
    return set(with_ancestors(starts, lambda node: chain.from_iterable(families_of[node])))


def undecided_arcs(
    graph: Graph, is_pinned: Callable[[int, int], bool] | None = None
) -> set[tuple[int, int]]:
    """The arcs (parent, child) that some equivalent graph turns round. It may turn no pinned arc.

    Graphs are equivalent if they state the same independences, and so score alike.
    Arcs that collide are directed, and so is what follows from them by Meek's four rules.
    """
    parents = [set(each) for each in graph]
    fixed: list[set[int]] = [set() for _ in graph]

    def joined(one: int, other: int) -> bool:
        return one in parents[other] or other in parents[one]

    def apart(variables: Iterable[int], other: int) -> bool:
        return any(each != other and not joined(each, other) for each in variables)

    def directed(parent: int, child: int) -> bool:
        return (
            (is_pinned is not None and is_pinned(parent, child))
            or apart(parents[child], parent)  # it collides with another arc
            or apart(fixed[parent], child)  # turned round, it would collide
            or any(
                parent in fixed[other]  # turned round, it would close a cycle
                or apart(fixed[child] - parents[parent], other)  # or force a cycle or a collision
                or apart((each for each in fixed[other] if joined(each, parent)), child)
                for other in fixed[child]
            )
        )

    # In this order a direction passes down a whole chain in one round.
    order = parents_first(range(len(graph)), graph.__getitem__)
    undecided = [(parent, child) for child in order for parent in graph[child]]
    while True:
        for parent, child in undecided:
            if directed(parent, child):
                fixed[child].add(parent)
        left = [(parent, child) for parent, child in undecided if parent not in fixed[child]]
        if len(left) == len(undecided):
            return set(left)
        undecided = left


def directed(
    fixed: set[tuple[str, str]], loose: set[tuple[str, str]]
) -> set[tuple[str, str]] | None:
    """The arcs, directed with no cycle or new collision if they can be (Dor and Tarsi, 1992)."""
    near: dict[str, set[str]] = {}
    for one, other in fixed | loose:
        near.setdefault(one, set()).add(other)
        near.setdefault(other, set()).add(one)

    def can_be_last(node: str) -> bool:
        return not any((node, other) in fixed for other in near[node]) and all(
            near[node] - {other} <= near[other]
            for other in near[node]
            if (other, node) not in fixed
        )

    arcs = set()
    while near:
        # Of those that can, one whose arcs need not turn goes first.
        free = sorted(near, key=lambda node: (sum((node, n) in loose for n in near[node]), node))
        if (last := next(filter(can_be_last, free), None)) is None:
            return None
        for other in near.pop(last):
            near[other].remove(last)
            arcs.add((other, last))
    return arcs
