"""Summing the tables out as far as small tables allow, the last variable to be drawn first.

This is mini-bucket elimination (Dechter and Rish, 2003). A variable's tables are multiplied in
groups of bounded size, and for each group the loopy messages stand in for the rest. Where one group
holds them all the sum is exact, and so a sparse network, or a sparse part of one, is drawn exactly.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet.base.arrays import log, over_scope
from bayesnet.inference.approximation.factor_graph import FactorGraph, Messages
from bayesnet.inference.approximation.factors import Guide

_ENTRIES_IN_ALL = 2**24
_GROUP_ENTRIES = range(2**6, 2**16)
_GROUPS_TRIED = 8
_PER_BIT = 16  # sizes are compared as whole numbers, in these parts of a bit
_LEAST = -1e300  # stands for minus infinity where that would be subtracted from itself
_FLAT = 1e-9  # a table whose logarithms vary less guides nothing


class _Table(NamedTuple):
    scope: tuple[int, ...]  # the variable that is drawn last comes first
    logs: np.ndarray
    replaces: dict[int, np.ndarray]  # by variable, the messages of the factors that went into it


def buckets(graph: FactorGraph, messages: Messages) -> dict[int, tuple[list[Guide], list[Guide]]]:
    """The variables in the order of drawing, each with the tables whose last variable it is.

    The network's own tables come apart from the sums over later variables.
    """
    share = _ENTRIES_IN_ALL // max(1, graph.free)
    most = min(max(share, _GROUP_ENTRIES.start), _GROUP_ENTRIES.stop)
    turns = {node: turn for turn, node in enumerate(_order(graph, most))}
    own: defaultdict[int, list[_Table]] = defaultdict(list)
    summed: defaultdict[int, list[_Table]] = defaultdict(list)
    for table in _own_tables(graph, messages, turns):
        own[table.scope[0]].append(table)
    for node in turns:
        for group in _groups(own[node] + summed[node], graph.sizes, most):
            table = _summed_out(group, messages.beliefs[node], turns)
            if table.scope and not table.logs.min() > -_FLAT:
                summed[table.scope[0]].append(table)
    return {n: (_guides(own[n]), _guides(summed[n])) for n in reversed(turns)}


def _guides(tables: list[_Table]) -> list[Guide]:
    return [Guide(table.logs, table.scope[1:]) for table in tables]


def _own_tables(graph: FactorGraph, messages: Messages, turns: dict[int, int]) -> Iterator[_Table]:
    shared: dict[str, np.ndarray] = {}  # the instances of a plate have views of one table
    for factor in graph.tables:
        if (view := str(factor.table.__array_interface__)) not in shared:
            shared[view] = log(factor.table)
        scope = tuple(sorted(factor.scope, key=turns.__getitem__))
        sent = dict(zip(factor.scope, messages.sent[factor], strict=True))
        yield _Table(scope, over_scope(shared[view], factor.scope, scope), sent)


def _groups(tables: list[_Table], sizes: dict[int, int], most: int) -> list[list[_Table]]:
    """The largest first, each table joins the group that it enlarges least, if one has room."""
    groups: list[tuple[set[int], list[_Table]]] = []

    def entries(scope: set[int]) -> int:
        return math.prod(sizes[node] for node in scope)

    for table in sorted(tables, key=lambda table: -table.logs.size):
        own = set(table.scope)
        fitting = [g for g in groups[-_GROUPS_TRIED:] if own <= g[0] or entries(g[0] | own) <= most]
        if not fitting:
            groups.append((own, [table]))
            continue
        scope, members = min(fitting, key=lambda group: entries(own - group[0]))
        scope |= own
        members.append(table)
    return [members for _, members in groups]


def _summed_out(group: Sequence[_Table], belief: np.ndarray, turns: dict[int, int]) -> _Table:
    """The group's product, with its first variable summed out under the rest of its belief."""
    scope = sorted({node for table in group for node in table.scope}, key=turns.__getitem__)
    replaces = {n: np.sum([t.replaces[n] for t in group if n in t.scope], axis=0) for n in scope}
    total = (belief - replaces.pop(scope[0])).reshape(-1, *[1] * (len(scope) - 1))
    for table in reversed(group):
        total = total + over_scope(table.logs, table.scope, scope)
    top = np.maximum(total.max(axis=0), _LEAST)
    logs = log(np.exp(total - top).sum(axis=0)) + top
    return _Table(tuple(scope[1:]), logs - max(logs.max(), _LEAST), replaces)


def _order(graph: FactorGraph, most: int) -> Iterator[int]:
    """The order of summing: of the variables that may be drawn last, that with the least table."""
    neighbours: dict[int, set[int]] = {node: set() for node in graph.sizes}
    bits = {node: round(_PER_BIT * math.log2(size)) for node, size in graph.sizes.items()}
    costs = dict(bits)

    def join(scope: Sequence[int]) -> None:
        for node in scope:
            fresh = set(scope) - neighbours[node] - {node}
            neighbours[node] |= fresh
            costs[node] += sum(bits[other] for other in fresh)

    for table in graph.tables:
        join(table.scope)
    followers = Counter(earlier for each in graph.follows.values() for earlier in each)
    places = {node: -place for place, node in enumerate(bits)}
    ready = sorted((costs[node], places[node], node) for node in bits if not followers[node])
    while ready:
        cost, _, node = heapq.heappop(ready)
        if node not in neighbours or cost != costs[node]:
            continue
        yield node
        near = neighbours.pop(node)
        for other in near:
            neighbours[other].remove(node)
            costs[other] -= bits[node]
        if cost <= _PER_BIT * math.log2(most):
            join(list(near))
        followers.subtract(graph.follows[node])
        for other in near.union(graph.follows[node]):
            if not followers[other]:
                heapq.heappush(ready, (costs[other], places[other], other))
