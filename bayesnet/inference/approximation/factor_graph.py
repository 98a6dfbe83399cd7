"""The unnormalised posterior as factors over the states that the findings leave, and messages."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from bayesnet.base.arrays import log
from bayesnet.compile.expansion import Expansion
from bayesnet.inference.approximation.factors import (
    CountFactor,
    HighestFactor,
    TableFactor,
    at_most,
    shortest_count,
)
from bayesnet.model.graphs import parents_first, with_ancestors
from bayesnet.rules.rule import Counted, Highest

Factor = TableFactor | HighestFactor | CountFactor

_RULE_ENTRIES, _RULE_AXES = 2**12, 30  # up to which a rule is quicker as a table
_COUNT_ENTRIES = 2**22  # in all the tables of a running count

_MOST_ROUNDS = 4  # more rounds only add confidence in evidence that loops count twice
_UNDAMPED_ROUNDS = 2
_SETTLED = 0.01  # no message has moved by more, in logarithms


class Contradiction(Exception):
    """The findings are impossible."""


class Misleading(Exception):
    """Messages would take this count's parents for independent, and miss the likeliest states."""

    def __init__(self, node: int) -> None:
        self.node = node


class FactorGraph:
    """The targets, the findings and their ancestors. Nothing else can move the answer.

    A node's states are numbered among those `allowed` to it. `local` lists the nodes, each with
    the logarithms of all the factors that are over it alone. A node must be drawn after those that
    it `follows`. The nodes past the expansion's are running counts.
    """

    def __init__(
        self, expansion: Expansion, targets: Sequence[int], findings: Mapping[int, Sequence[float]]
    ) -> None:
        self._expansion = expansion
        self._logs: dict[int, tuple[np.ndarray, np.ndarray]] = {}  # instances share their tables
        self.allowed: dict[int, np.ndarray] = {}
        self.local: dict[int, np.ndarray] = {}
        self.factors: list[Factor] = []
        self.follows: defaultdict[int, list[int]] = defaultdict(list)
        order = list(_drawing_order(expansion.parents, [*targets, *findings]))
        self._informed = with_ancestors(findings, expansion.parents.__getitem__)
        self._places = {node: place for place, node in enumerate(order)}
        for node in order:
            size = len(expansion.variables[node].states)
            weights = np.array(findings[node], float) if node in findings else np.ones(size)
            self.allowed[node] = np.flatnonzero(weights)
            self.local[node] = np.log(weights[self.allowed[node]])
            if not weights.any():
                raise Contradiction
            self._add(node)
        if any(logs.max() == -np.inf for logs in self.local.values()):
            raise Contradiction
        self.sizes = {node: len(states) for node, states in self.allowed.items()}
        self.free = sum(size > 1 for size in self.sizes.values())
        self.tables = [each for each in self.factors if isinstance(each, TableFactor)]
        self.rules = [each for each in self.factors if not isinstance(each, TableFactor)]

    def _add(self, node: int) -> None:
        expansion, rule = self._expansion, self._expansion.variables[node].rule
        family = [*expansion.parents[node], node]
        if rule is None or not expansion.parents[node] or expansion.slot(node) is not None:
            self._add_table(family, np.asarray(expansion.table(node)))
            return
        inputs = expansion.inputs(node)
        combining, shape = inputs.once(rule.combining), [*inputs.sizes, len(inputs.child.states)]
        if isinstance(combining, Highest) and not combining.levels[self.allowed[node]].any():
            self._add_negative_finding(node, combining)
        elif combining is None or (len(shape) <= _RULE_AXES and math.prod(shape) <= _RULE_ENTRIES):
            self._add_table(family, inputs.once(rule.table))
        elif isinstance(combining, Highest):
            self._add_rule(node, combining)
        else:
            count = shortest_count(combining, self.allowed[node])
            may_mislead = len(count.states) > 2 and node in self._informed  # a gate has two counts
            if may_mislead and len(count.fires) * len(count.states) ** 2 <= _COUNT_ENTRIES:
                self._add_running_count(node, count)
            elif may_mislead and self._are_related(expansion.parents[node]):
                raise Misleading(node)
            else:
                self._add_rule(node, count)

    def _are_related(self, nodes: Sequence[int]) -> bool:
        """Whether two of them descend from one node, by way of nodes that no finding settles."""

        def unsettled(among: Sequence[int]) -> list[int]:
            return [node for node in among if len(self.allowed[node]) > 1]

        parents = self._expansion.parents
        leads_to = with_ancestors(unsettled(nodes), lambda node: unsettled(parents[node]))
        return any(leads_to[p] != own for n, own in leads_to.items() for p in unsettled(parents[n]))

    def _add_table(self, family: list[int], table: np.ndarray) -> None:
        if id(table) not in self._logs:
            self._logs[id(table)] = table, log(table)
        node, logs = family[-1], self._logs[id(table)][1]
        for axis, member in enumerate(family):
            if len(self.allowed[member]) < logs.shape[axis]:
                logs = logs.take(self.allowed[member], axis)
        scope = [member for member in family if len(self.allowed[member]) > 1]
        if len(scope) > 1:
            self.factors.append(TableFactor(scope, logs.squeeze()))
            if node in scope:
                self.follows[node] += scope[:-1]
        else:
            self.local[(scope or family)[-1]] += logs.squeeze()

    def _add_negative_finding(self, node: int, rule: Highest) -> None:
        """No cause has had an effect, which is a factor over each cause alone."""
        self.local[node] += at_most(rule.background)[0]
        for cause, effect in zip(self._expansion.parents[node], rule.effects, strict=True):
            self.local[cause] += at_most(effect)[self.allowed[cause], 0]

    def _add_rule(self, node: int, rule: Highest | Counted) -> None:
        """Its parents are drawn in their order here, and then the node."""
        own = rule.effects if isinstance(rule, Highest) else rule.fires
        by_parent = dict(zip(self._expansion.parents[node], own, strict=True))
        parents = sorted(by_parent, key=self._places.__getitem__)
        parts = [np.asarray(by_parent[parent])[self.allowed[parent]] for parent in parents]
        scope, allowed = (*parents, node), self.allowed[node]
        if isinstance(rule, Highest):
            self.factors.append(HighestFactor(scope, parts, rule.background, rule.levels[allowed]))
        else:
            self.factors.append(CountFactor(scope, parts, rule.states, allowed))
        for earlier, later in pairwise(scope):
            self.follows[later].append(earlier)

    def _add_running_count(self, node: int, rule: Counted) -> None:
        """As tables, so that the sums see how its parents go together. Messages cannot."""
        size, total = len(rule.states), self._expansion.size + len(self.local)
        self.allowed[total], self.local[total] = np.arange(1), np.zeros(1)
        causes = zip(self._expansion.parents[node], rule.fires, strict=True)
        for parent, fires in sorted(causes, key=lambda cause: self._places[cause[0]]):
            total, reach = total + 1, min(len(self.allowed[total]) + 1, size)
            self.allowed[total], self.local[total] = np.arange(reach), np.zeros(reach)
            following = np.minimum(np.add.outer(fires, self.allowed[total - 1]), size - 1)
            self._add_table([parent, total - 1, total], np.eye(reach)[following])
        states = range(len(self._expansion.variables[node].states))
        self._add_table([total, node], np.equal.outer(rule.states, states).astype(float))


def _drawing_order(parents: Sequence[Sequence[int]], wanted: Sequence[int]) -> Iterator[int]:
    """The wanted nodes and their ancestors, each after its parents.

    The parents of a wide rule are drawn in this order. So that its messages have little to stand in
    for, a wanted node comes soon after one that it shares an ancestor with, and of a node's parents
    those with the most children come first.
    """
    children: dict[int, list[int]] = {n: [] for n in with_ancestors(wanted, parents.__getitem__)}
    for child in children:
        for parent in parents[child]:
            children[parent].append(child)
    near, rest = deque[int](), deque(wanted)

    def starts() -> Iterator[int]:
        while near or rest:
            yield (near or rest).popleft()

    def by_children(node: int) -> list[int]:
        return sorted(parents[node], key=lambda parent: len(children[parent]))

    for node in parents_first(starts(), by_children):
        near += children[node]
        yield node


class Messages:
    """Loopy belief propagation: exact on a polytree, and elsewhere a guess good enough to guide.

    Messages pass down the network and up again until they settle. That leaves each variable's
    belief, and for each factor what it has `sent` to each of its variables.
    """

    def __init__(self, graph: FactorGraph) -> None:
        self.beliefs = {node: logs.copy() for node, logs in graph.local.items()}
        self.sent = {each: [np.zeros(graph.sizes[n]) for n in each.scope] for each in graph.factors}
        down_and_up = graph.factors + graph.factors[::-1]
        for done in range(_MOST_ROUNDS):
            pace = 1.0 if done < _UNDAMPED_ROUNDS else 0.5
            if max((self._send(factor, pace) for factor in down_and_up), default=0) < _SETTLED:
                break

    def incoming(self, factor: Factor) -> list[np.ndarray]:
        """What a factor hears from each of its variables: their beliefs without its own part."""
        pairs = zip(factor.scope, self.sent[factor], strict=True)
        return [_peaking_at_0(self.beliefs[node] - own) for node, own in pairs]

    def _send(self, factor: Factor, pace: float) -> float:
        """A state that any message rules out is impossible, so it leaves the belief for good."""
        messages, moved = factor.messages(self.incoming(factor)), 0.0
        for node, old, new in zip(factor.scope, self.sent[factor], messages, strict=True):
            possible = (new > -np.inf) & (self.beliefs[node] > -np.inf)
            change = np.where(possible, _peaking_at_0(np.where(possible, new, -np.inf)) - old, 0)
            old += pace * change
            self.beliefs[node] += np.where(possible, pace * change, -np.inf)
            moved = max(moved, np.abs(change).max())
        return moved


def _peaking_at_0(logs: np.ndarray) -> np.ndarray:
    if (top := logs.max()) == -np.inf:
        raise Contradiction
    return logs - top
