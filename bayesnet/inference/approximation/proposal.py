"""Drawing rows near the posterior, and the weights that make up the difference."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from bayesnet.base.arrays import combination, log, pick
from bayesnet.inference.approximation.factor_graph import FactorGraph, Messages
from bayesnet.inference.approximation.factors import Guide, States
from bayesnet.inference.approximation.mini_buckets import buckets

# Loopy messages can be far too sure, so a share of each variable's draws ignores them and goes
# evenly to its possible states. The shares of all the variables add up to no more than this:
_STRAY_DRAWS = 0.3
_MOST_STRAY = 0.02


class Proposal:
    """Draws the variables parents first, each under the guides of its bucket and its rules."""

    def __init__(self, graph: FactorGraph) -> None:
        messages = Messages(graph)
        self._graph, self._buckets = graph, buckets(graph, messages)
        self._incoming = [messages.incoming(rule) for rule in graph.rules]
        self._stray = min(_MOST_STRAY, _STRAY_DRAWS / max(graph.free, 1))
        # About what drawing holds at once: the states, the rules under way, one node's odds.
        self.bytes_per_row = graph.free + 32 * len(graph.rules) + 64 * max(graph.sizes.values())

    def draw(self, rows: int, random: "np.random.Generator") -> tuple[States, np.ndarray]:
        """So many rows, and the logarithm of each one's weight."""
        states, walks = dict[int, np.ndarray](), defaultdict(list)
        for rule, incoming in zip(self._graph.rules, self._incoming, strict=True):
            walk = rule.guides(incoming, states)
            for node in rule.scope:
                walks[node].append((walk, node == rule.scope[-1]))
        weights, only_state = np.zeros(rows), np.zeros(rows, np.int8)
        for node, (tables, sums) in self._buckets.items():
            local = self._graph.local[node]
            if len(local) == 1:
                states[node] = only_state
                if node not in walks:  # its weight is the same in every row
                    continue
            exact, ahead = [Guide(local, ()), *tables], [*sums]
            for walk, is_last in walks.pop(node, ()):
                (exact if is_last else ahead).append(next(walk))
            (own, guessed), cases = _by_case([exact, ahead], states, rows)
            if len(local) == 1:
                weights += own[0].take(cases)
                continue
            chances = self._chances(own + guessed)
            bounds = chances.cumsum(axis=0)
            bounds /= bounds[-1]
            drawn = pick(bounds, cases, random.random(rows))
            states[node] = drawn.astype(np.min_scalar_type(-len(local)), copy=False)
            with np.errstate(invalid="ignore"):  # a state of no chance is never looked up
                gains = own - log(chances)
            weights += gains.take(drawn.astype(np.intp) * gains.shape[1] + cases)
        return states, weights

    def _chances(self, logs: np.ndarray) -> np.ndarray:
        """A distribution for each case. A case with no possible state ends with weight 0."""
        logs[:, logs.max(axis=0) == -np.inf] = 0
        odds, possible = np.exp(logs - logs.max(axis=0)), logs > -np.inf
        odds *= (1 - self._stray) / odds.sum(axis=0)
        return odds + possible * (self._stray / possible.sum(axis=0))


def _by_case(
    groups: Sequence[Sequence[Guide]], states: States, rows: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's sum by state and by case, and the case of each row.

    The cases are the combinations of the variables given, if those are fewer than the rows.
    Otherwise each row is a case.
    """
    guides = [guide for group in groups for guide in group]
    sizes = {
        node: size
        for guide in guides
        for node, size in zip(guide.given or (), guide.logs.shape[1:], strict=False)
    }
    if any(guide.given is None for guide in guides) or math.prod(sizes.values()) > rows:
        count, cases = rows, np.arange(rows)
    else:
        count, cases = math.prod(sizes.values()), combination(sizes, sizes, states)
        every = np.indices(list(sizes.values())).reshape(len(sizes), count)
        states = dict(zip(sizes, every, strict=True))
    sums = np.zeros((len(groups), len(guides[0].logs), count))
    for total, group in zip(sums, groups, strict=True):
        for logs, given in group:
            columns = logs.reshape(len(logs), -1)
            if given:
                columns = columns.take(combination(given, sizes, states), axis=1)
            total += columns
    return sums, cases
