"""The unnormalised posterior as factors, over the states that the findings leave."""

from collections import deque
from collections.abc import Mapping, Sequence

import numpy as np

from bayesnet.inference.approximation.factors import (
    CountFactor,
    Factor,
    HighestFactor,
    TableFactor,
    at_most,
    log,
)
from bayesnet.model.expansion import Expansion
from bayesnet.model.rules.combining import Counted, Highest


class Contradiction(Exception):
    """The findings are impossible."""


class Posterior:
    """The targets, the findings and their ancestors. Nothing else can move the answer.

    A node's states are numbered among those `allowed` to it. `local` lists the nodes in the order
    of drawing, each with the logarithms of all the factors that are over it alone.
    """

    def __init__(
        self, expansion: Expansion, targets: Sequence[int], findings: Mapping[int, np.ndarray]
    ) -> None:
        self._expansion = expansion
        self.allowed: dict[int, np.ndarray] = {}
        self.local: dict[int, np.ndarray] = {}
        self.factors: list[Factor] = []
        order = _drawing_order(expansion.parents, [*targets, *findings])
        self._places = {node: place for place, node in enumerate(order)}
        for node in order:
            weights = findings.get(node, np.ones(len(expansion.variables[node].states)))
            self.allowed[node] = np.flatnonzero(weights)
            self.local[node] = np.log(weights[self.allowed[node]])
            if not weights.any():
                raise Contradiction
            self._add(node)
        if any(logs.max() == -np.inf for logs in self.local.values()):
            raise Contradiction

    @property
    def bytes_per_row(self) -> int:
        """About what drawing holds at once: the states, the rules under way, one node's odds."""
        rules = sum(not isinstance(factor, TableFactor) for factor in self.factors)
        return len(self.local) + 32 * rules + 64 * max(map(len, self.local.values()))

    def _add(self, node: int) -> None:
        expansion, rule = self._expansion, self._expansion.variables[node].rule
        parents, combining = expansion.parents[node], None
        if (
            rule
            and parents
            and expansion.slot(node) is None
            and not expansion.inputs(node).is_small
        ):
            combining = expansion.inputs(node).once(rule.combining)
        if isinstance(combining, Highest):
            self._add_highest(node, *combining)
        elif isinstance(combining, Counted):
            self._add_count(node, *combining)
        else:
            self._add_table([*parents, node], np.asarray(expansion.table(node)))

    def _in_order(self, nodes: Sequence[int]) -> list[int]:
        return sorted(nodes, key=self._places.__getitem__)

    def _add_table(self, family: list[int], table: np.ndarray) -> None:
        for axis, node in enumerate(family):
            if len(self.allowed[node]) < table.shape[axis]:
                table = table.take(self.allowed[node], axis)
        free = [node for node in family if len(self.allowed[node]) > 1]
        scope = self._in_order(free)
        table = table.squeeze().transpose([free.index(node) for node in scope])
        if len(scope) > 1:
            self.factors.append(TableFactor(scope, table))
        else:
            self.local[(scope or family)[-1]] += log(table)

    def _add_highest(
        self, node: int, effects: Sequence[np.ndarray], leak: np.ndarray, levels: np.ndarray
    ) -> None:
        levels, causes = levels[self.allowed[node]], self._expansion.parents[node]
        if not levels.any():  # a negative finding: each cause has had no effect
            self.local[node] += at_most(leak)[0]
            for cause, effect in zip(causes, effects, strict=True):
                self.local[cause] += at_most(effect)[self.allowed[cause], 0]
            return
        effect_of, scope = dict(zip(causes, effects, strict=True)), self._in_order(causes)
        ordered = [effect_of[cause][self.allowed[cause]] for cause in scope]
        self.factors.append(HighestFactor([*scope, node], ordered, at_most(leak), levels))

    def _add_count(self, node: int, fires: Sequence[Sequence[bool]], states: np.ndarray) -> None:
        """`states` gives the node's state by how many of its parents fire."""
        marks = np.array(states != states[-1]), np.array(states[::-1] != states[0])
        firing, silent = (np.flatnonzero(each).max(initial=-1) + 2 for each in marks)
        # Counting can stop once the outcome is settled, which may be sooner for silent parents.
        states = states[::-1][:silent] if silent < firing else states[:firing]
        parents, allowed = self._expansion.parents[node], self.allowed[node]
        counts = {p: np.not_equal(f, silent < firing) for p, f in zip(parents, fires, strict=True)}
        scope = self._in_order(parents)
        ordered = [counts[parent][self.allowed[parent]].astype(np.intp) for parent in scope]
        outcomes = np.where(np.isin(states, allowed), np.searchsorted(allowed, states), -1)
        self.factors.append(CountFactor([*scope, node], ordered, outcomes, len(allowed)))


def _drawing_order(parents: Sequence[Sequence[int]], wanted: Sequence[int]) -> list[int]:
    """The wanted nodes and their ancestors, each after its parents.

    A wanted node comes soon after one that it shares an ancestor with. A variable is then drawn
    beside those that it depends on, and the messages have less to stand in for. Of a node's
    parents, those with the most children come first: given them, the others' messages are exact.
    """
    children: dict[int, list[int]] = {node: [] for node in wanted}
    waiting = list(children)
    while waiting:
        for parent in parents[child := waiting.pop()]:
            if parent not in children:
                waiting.append(parent)
            children.setdefault(parent, []).append(child)
    order, seen, queue = [], set(), deque(wanted)
    near: deque[int] = deque()
    while near or queue:
        stack = [(near or queue).popleft()]
        while stack:
            node = stack.pop()
            if node < 0:
                order.append(~node)
                near += children[~node]
            elif node not in seen:
                seen.add(node)
                stack += [~node, *sorted(parents[node], key=lambda each: len(children[each]))]
    return order
