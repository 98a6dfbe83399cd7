"""A variable's table or rule as a factor.

Everything here is in logarithms, and minus infinity always means impossible, not merely tiny.

A factor is given an `incoming` message from each variable in its scope. Its `messages` are, for
each variable, the factor with the others summed out under theirs.

A rule has too many variables for a table, and they are drawn in the order of its scope. Its
`guides` are, for each in turn, the factor by its state and by row, with the later ones summed out.
A variable is in `states` before the next guide is asked for. The last guide is exact.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from bayesnet.base.arrays import log
from bayesnet.rules.rule import Counted

LEAST = -1e300  # stands for minus infinity where that would be subtracted from itself
_FEW_TERMS, _MOST_COUNTS_AHEAD = 1000, 2**24

Scope = tuple[int, ...]
States = Mapping[int, np.ndarray]
"""The state of each variable drawn so far, in every row."""


class TableFactor:
    """A table with an axis for each variable."""

    def __init__(self, scope: Sequence[int], logs: np.ndarray) -> None:
        self.scope, self.logs = tuple(scope), logs

    def messages(self, incoming: Sequence[np.ndarray]) -> list[np.ndarray]:
        prefixes = [self.logs]  # over all the variables, over all but the last, and so on
        for logs in incoming[:0:-1]:
            prefixes.append(log_sum((prefixes[-1] + logs).T).T)
        found, earlier = [], np.zeros((1, 1))
        for table, logs in zip(reversed(prefixes), incoming, strict=True):
            found.append(log_sum(table.reshape(len(earlier), -1) + earlier))
            earlier = (earlier + logs).reshape(-1, 1)
        return found


def log_sum(logs: np.ndarray) -> np.ndarray:
    """The first axis summed out."""
    if logs.size < _FEW_TERMS:
        return np.logaddexp.reduce(logs)
    top = np.maximum(logs.max(axis=0), LEAST)
    return log(np.exp(logs - top).sum(axis=0)) + top


class HighestFactor:
    """Each cause brings about a level, and the child takes the highest: noisy-OR and noisy-MAX.

    P(level ≤ l) is then a product over the causes. `effects` gives each cause's distribution over
    the levels by its state, `leak` that with no cause, and `levels` the level of each of the
    child's states.
    """

    def __init__(
        self, scope: Scope, effects: Sequence[np.ndarray], leak: np.ndarray, levels: np.ndarray
    ) -> None:
        self.scope, self._effects, self._start, self._levels = scope, effects, at_most(leak), levels
        self._at_most = [at_most(effect).T for effect in effects]  # by level, then by state

    def _expected(self, incoming: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Under the messages, ln P(level ≤ l) from the causes before each, and from those after."""
        pairs = zip(self._effects, incoming, strict=False)
        each = at_most(np.array([_mixed(effect, logs) for effect, logs in pairs]))
        before = np.cumsum([self._start, *each], axis=0)
        after = np.cumsum([np.zeros_like(self._start), *each[:0:-1]], axis=0)[::-1]
        return before, after

    def _of_child(self, below: np.ndarray) -> np.ndarray:
        """ln P(child's state), from ln P(level ≤ l) along the first axis."""
        found = below[self._levels]
        for line, level in zip(found, self._levels, strict=True):
            if level:
                with np.errstate(invalid="ignore"):  # fmax drops the NaN of an impossible level
                    line += log(np.fmax(-np.expm1(below[level - 1] - line), 0))
        return found

    def _towards(self, below: np.ndarray, from_child: np.ndarray) -> np.ndarray:
        return np.logaddexp.reduce(self._of_child(below).T + from_child, axis=-1).T

    def messages(self, incoming: Sequence[np.ndarray]) -> list[np.ndarray]:
        before, after = self._expected(incoming)
        to_causes = [
            self._towards(own + others[:, None], incoming[-1])
            for own, others in zip(self._at_most, before[:-1] + after, strict=True)
        ]
        return [*to_causes, self._of_child(before[-1][:, None])[:, 0]]

    def guides(self, incoming: Sequence[np.ndarray], states: States) -> Iterator[np.ndarray]:
        drawn, after = self._start[:, None], self._expected(incoming)[1]
        for cause, own, later in zip(self.scope, self._at_most, after, strict=False):
            below = (own + later[:, None])[:, :, None] + drawn[:, None, :]
            yield self._towards(below, incoming[-1])
            drawn = drawn + own.take(states[cause], axis=1)
        yield self._of_child(drawn)


def _mixed(effect: np.ndarray, logs: np.ndarray) -> np.ndarray:
    """A cause's distribution over the levels under its message, with no 0 made by underflow."""
    odds, possible = np.exp(logs), (logs > -np.inf) @ (effect > 0)
    return np.maximum(odds @ effect / odds.sum(), 1e-300 * possible)


def at_most(distributions: np.ndarray) -> np.ndarray:
    """ln P(level ≤ l) along the last axis, keeping the digits of a tiny chance of more."""
    above = np.zeros_like(distributions)
    above[..., :-1] = distributions[..., :0:-1].cumsum(axis=-1)[..., ::-1]
    near_one = np.log1p(-np.minimum(above, 0.5))
    return np.where(above < 0.5, near_one, log(distributions.cumsum(axis=-1)))


def shortest_count(rule: Counted, allowed: np.ndarray) -> Counted:
    """The same rule where the child is in an allowed state, and with the state -1 elsewhere.

    Counting stops once the outcome is settled, which may be sooner for silent parents.
    """
    states = np.where(np.isin(rule.states, allowed), rule.states, -1)
    marks = states != states[-1], states[::-1] != states[0]
    firing, silent = (np.flatnonzero(each).max(initial=-1) + 2 for each in marks)
    if silent < firing:
        return Counted([[not x for x in each] for each in rule.fires], states[::-1][:silent])
    return Counted(rule.fires, states[:firing])


class CountFactor:
    """The child's state follows from a count of its parents: gates, k out of n, and the count.

    `fires` says of each parent's states which count, and `states` gives the child's by the count.
    """

    def __init__(
        self, scope: Scope, fires: Sequence[np.ndarray], states: np.ndarray, allowed: np.ndarray
    ) -> None:
        self._steps = [each.astype(np.intp) for each in fires]
        # By the count, the child's state among those allowed, or -1.
        self._outcomes = np.where(states >= 0, np.searchsorted(allowed, states), -1)
        self.scope, self._size = scope, len(allowed)
        self._looks_ahead = len(fires) * len(states) <= _MOST_COUNTS_AHEAD

    def _following(self, step: np.ndarray) -> np.ndarray:
        """The next count, by the parent's state and the count so far."""
        return np.minimum(np.add.outer(step, range(len(self._outcomes))), len(self._outcomes) - 1)

    def _after(self, incoming: Sequence[np.ndarray]) -> list[np.ndarray]:
        """For each parent, the factor by the count that includes it, the later ones summed out."""
        found = [np.append(incoming[-1], -np.inf)[self._outcomes]]
        for step, logs in zip(self._steps[:0:-1], incoming[-2:0:-1], strict=True):
            found.append(np.logaddexp.reduce(found[-1][self._following(step)] + logs[:, None]))
        return found[::-1]

    def messages(self, incoming: Sequence[np.ndarray]) -> list[np.ndarray]:
        if not self._looks_ahead:
            return [np.zeros_like(logs) for logs in incoming]
        found, before = [], np.where(np.arange(len(self._outcomes)), -np.inf, 0.0)
        for step, logs, later in zip(self._steps, incoming, self._after(incoming), strict=False):
            following = self._following(step)
            found.append(np.logaddexp.reduce(later[following] + before, axis=1))
            before = _gathered(following, before + logs[:, None], len(before))
        return [*found, _gathered(self._outcomes, before, self._size + 1)[:-1]]

    def guides(self, incoming: Sequence[np.ndarray], states: States) -> Iterator[np.ndarray]:
        count, top = np.zeros(1, np.intp), len(self._outcomes) - 1
        after = self._after(incoming) if self._looks_ahead else None
        for place, (parent, step) in enumerate(zip(self.scope, self._steps, strict=False)):
            if after is None:
                yield np.zeros((len(step), 1))
            else:
                yield after[place][self._following(step)].take(count, axis=1)
            count = np.minimum(count + step.take(states[parent]), top)
        agrees = np.arange(self._size)[:, None] == self._outcomes.take(count)
        yield np.where(agrees, 0.0, -np.inf)


def _gathered(places: np.ndarray, logs: np.ndarray, size: int) -> np.ndarray:
    """The sum of the terms that go to each place."""
    sums = np.full(size, -np.inf)
    np.logaddexp.at(sums, places, logs)
    return sums
