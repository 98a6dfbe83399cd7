"""Drawing rows near the posterior, and the weights that make up the difference.

The tables are first summed out, the last variable to be drawn first, by mini-bucket elimination
(Dechter and Rish, 2003). A variable's tables are multiplied in groups of bounded size, and for each
group the loopy messages stand in for the rest. Where one group holds them all the sum is exact, and
so a sparse network, or a sparse part of one, is drawn exactly.
"""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet.base.arrays import combination, log, over_scope, pick
from bayesnet.inference.approximation.factor_graph import FactorGraph, Messages
from bayesnet.inference.approximation.factors import LEAST, Scope, States, log_sum

_ENTRIES_IN_ALL, _GROUP_ENTRIES, _GROUPS_TRIED = 2**24, range(2**6, 2**16), 8
_PER_BIT = 16  # sizes are compared as whole numbers, in these parts of a bit
_FLAT = 1e-9  # a table whose logarithms vary less guides nothing
# Loopy messages can be far too sure, so a share of each variable's draws ignores them and goes
# evenly to its possible states. The shares of all the variables add up to no more than this:
_STRAY_DRAWS = 0.3
_MOST_STRAY = 0.02


class _Table(NamedTuple):
    scope: Scope  # the variable that is drawn last comes first
    logs: np.ndarray
    replaces: dict[int, np.ndarray]  # by variable, the messages of the factors that went into it


class Proposal:
    """Draws the variables parents first, each under its rules and the tables of its bucket.

    In a bucket, the network's own tables are kept apart from the sums over later variables.
    """

    def __init__(self, graph: FactorGraph) -> None:
        messages, free = Messages(graph), max(graph.free, 1)
        most = min(max(_ENTRIES_IN_ALL // free, _GROUP_ENTRIES.start), _GROUP_ENTRIES.stop)
        turns = {node: turn for turn, node in enumerate(_order(graph, most))}
        self._own: dict[int, list[_Table]] = {node: [] for node in reversed(turns)}
        self._sums: dict[int, list[_Table]] = {node: [] for node in turns}
        for factor in graph.tables:
            scope = tuple(sorted(factor.scope, key=turns.__getitem__))
            sent = dict(zip(factor.scope, messages.sent[factor], strict=True))
            logs = over_scope(factor.logs, factor.scope, scope)
            self._own[scope[0]].append(_Table(scope, logs, sent))
        for node in turns:
            for group in _groups(self._own[node] + self._sums[node], graph.sizes, most):
                table = _summed_out(group, messages.beliefs[node], turns)
                if table.scope and not table.logs.min() > -_FLAT:
                    self._sums[table.scope[0]].append(table)
        self._graph, self._stray = graph, min(_MOST_STRAY, _STRAY_DRAWS / free)
        self._incoming = {rule: messages.incoming(rule) for rule in graph.rules}
        # About what drawing holds at once: the states, the rules under way, one node's odds.
        self.bytes_per_row = graph.free + 32 * len(graph.rules) + 64 * max(graph.sizes.values())

    def draw(self, rows: int, random: "np.random.Generator") -> tuple[States, np.ndarray]:
        """So many rows, and the logarithm of each one's weight."""
        states, walks = dict[int, np.ndarray](), defaultdict(list)
        for rule, incoming in self._incoming.items():
            walk = rule.guides(incoming, states)
            for node in rule.scope:
                walks[node].append((walk, node == rule.scope[-1]))
        weights, only_state = np.zeros(rows), np.zeros(rows, np.int8)
        for node in self._own:
            states[node], size = only_state, self._graph.sizes[node]
            if size == 1 and node not in walks:  # its weight is the same in every row
                continue
            exact, guessed, cases = self._by_case(node, states, rows, by_row=node in walks)
            for walk, is_last in walks.pop(node, ()):
                total = exact if is_last else guessed
                total += next(walk)
            if size == 1:
                weights += exact[0]
                continue
            chances = self._chances(exact + guessed)
            bounds = chances.cumsum(axis=0)
            drawn = pick(bounds / bounds[-1], cases, random.random(rows))
            states[node] = drawn.astype(np.min_scalar_type(-size), copy=False)
            with np.errstate(invalid="ignore"):  # a state of no chance is never looked up
                gains = exact - log(chances)
            weights += gains.take(drawn.astype(np.intp) * gains.shape[1] + cases)
        return states, weights

    def _by_case(
        self, node: int, states: States, rows: int, *, by_row: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The products of its own tables and of its sums, by state and case, and each row's case.

        The cases are the combinations of the tables' other variables, if those are fewer than the
        rows. Otherwise each row is a case.
        """
        sizes, own, sums = self._graph.sizes, self._own[node], self._sums[node]
        given = {other: sizes[other] for table in own + sums for other in table.scope[1:]}
        if by_row or (count := math.prod(given.values())) > rows:
            count, cases = rows, np.arange(rows)
        else:
            cases = combination(given, sizes, states)
            every = np.indices(list(given.values())).reshape(len(given), count)
            states = dict(zip(given, every, strict=True))
        exact, guessed = np.zeros((2, sizes[node], count))
        exact += self._graph.local[node][:, None]
        for total, tables in (exact, own), (guessed, sums):
            for scope, logs, _ in tables:
                total += logs.reshape(len(logs), -1).take(combination(scope[1:], sizes, states), 1)
        return exact, guessed, cases

    def _chances(self, logs: np.ndarray) -> np.ndarray:
        """A distribution for each case. A case with no possible state ends with weight 0."""
        logs[:, logs.max(axis=0) == -np.inf] = 0
        odds, possible = np.exp(logs - logs.max(axis=0)), logs > -np.inf
        odds *= (1 - self._stray) / odds.sum(axis=0)
        return odds + possible * (self._stray / possible.sum(axis=0))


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
    total = over_scope(belief - replaces.pop(scope[0]), scope[:1], scope)
    for table in reversed(group):
        total = total + over_scope(table.logs, table.scope, scope)
    logs = log_sum(total)
    return _Table(tuple(scope[1:]), logs - max(logs.max(), LEAST), replaces)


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
