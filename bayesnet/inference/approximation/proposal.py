"""Drawing rows near the posterior, and the weights that make up the difference."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet.inference.approximation.factors import Guide, States, log
from bayesnet.inference.approximation.posterior import Posterior
from bayesnet.inference.approximation.propagation import Messages
from bayesnet.inference.sampling import pick

# Loopy messages can be far too sure, so a share of each variable's draws ignores them and goes
# evenly to its possible states. The shares of all the variables add up to no more than this:
_STRAY_DRAWS = 0.3
_MOST_STRAY = 0.02

_UNBIASED = 0.1  # the share of draws that ignore a bias, which may be wrong for their case
_MOST_TRIALS = 5
_TRIAL_ROWS = range(200, 8192)
_TRIAL_ENTRIES = 2**24
_GOOD_ENOUGH = 0.6  # the effective sample, as a share of the rows
_LONGEST_STEP = 8  # of a bias, in logarithms


class _Offer(NamedTuple):
    """The distribution that a variable's guides gave, by state and by case, and each row's case."""

    chances: np.ndarray
    cases: np.ndarray


class Proposal:
    """Draws the variables parents first, each under the guides of all the factors that it is in."""

    def __init__(self, posterior: Posterior, messages: Messages) -> None:
        self._posterior, self._messages = posterior, messages
        self._factors_of: defaultdict[int, list[int]] = defaultdict(list)
        for which, factor in enumerate(posterior.factors):
            for node in factor.scope:
                self._factors_of[node].append(which)
        free = sum(len(logs) > 1 for logs in posterior.local.values())
        self._stray = min(_MOST_STRAY, _STRAY_DRAWS / max(free, 1))
        self._biases = {node: np.zeros((len(logs), 1)) for node, logs in posterior.local.items()}

    def adapt(self, samples: int, random: "np.random.Generator") -> None:
        """Learn from a few trial runs which states the messages favour too much or too little.

        This is the cross-entropy method, for a bias on each state. The trials' rows are not kept.
        """
        entries = sum(len(bias) + 1 for bias in self._biases.values())
        rows = min(samples // 16, _TRIAL_ROWS.stop, _TRIAL_ENTRIES // entries)
        for _ in range(_MOST_TRIALS if rows >= _TRIAL_ROWS.start else 0):
            offers: dict[int, _Offer] = {}
            states, logs = self.draw(rows, random, offers)
            if logs.max() == -np.inf:
                return
            weights = np.exp(logs - logs.max())
            weights *= weights.sum() / (weights @ weights)  # they add up to the effective sample
            if weights.sum() > _GOOD_ENOUGH * rows:
                return
            for node, offer in offers.items():
                self._biases[node] += _correction(offer, states[node], weights)[:, None]

    def draw(
        self, rows: int, random: "np.random.Generator", offers: dict[int, _Offer] | None = None
    ) -> tuple[States, np.ndarray]:
        """So many rows, and the logarithm of each one's weight. `offers` is filled in, if given."""
        factors, states = self._posterior.factors, dict[int, np.ndarray]()
        walks: dict[int, Iterator[Guide]] = {}
        weights = np.zeros(rows)
        for node, local in self._posterior.local.items():
            exact, ahead = [Guide(local, ())], []
            for which in self._factors_of[node]:
                if which not in walks:
                    walks[which] = factors[which].guides(self._messages[which], states)
                if node == factors[which].scope[-1]:
                    exact.append(next(walks.pop(which)))
                else:
                    ahead.append(next(walks[which]))
            (own, guessed), cases = _by_case([exact, ahead], states, rows)
            if len(local) == 1:
                states[node] = np.broadcast_to(np.int8(0), rows)
                weights += own[0].take(cases)
                continue
            guessed += own
            guessed[:, guessed.max(axis=0) == -np.inf] = 0  # such a row ends with weight 0
            chances, possible = _normalised(guessed), guessed > -np.inf
            if (bias := self._biases[node]).any():
                chances = _UNBIASED * chances + (1 - _UNBIASED) * _normalised(guessed + bias)
            if offers is not None:
                offers[node] = _Offer(chances, cases)
            chances = (1 - self._stray) * chances + possible * (self._stray / possible.sum(axis=0))
            bounds = chances.cumsum(axis=0)
            bounds /= bounds[-1]
            drawn = pick(bounds, cases, random.random(rows))
            states[node] = drawn.astype(np.min_scalar_type(-len(local)), copy=False)
            with np.errstate(invalid="ignore"):  # a state of no chance is never looked up
                gains = own - log(chances)
            weights += gains.take(drawn.astype(np.intp) * gains.shape[1] + cases)
        return states, weights


def _normalised(logs: np.ndarray) -> np.ndarray:
    odds = np.exp(logs - logs.max(axis=0))
    return odds / odds.sum(axis=0)


def _correction(offer: _Offer, drawn: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each state, the log ratio of its weight to what it was offered, beyond chance."""
    size, count = offer.chances.shape
    cases = np.broadcast_to(offer.cases, len(drawn))
    offered = offer.chances @ np.bincount(cases, weights, count)
    squares, own = weights**2, offer.chances[drawn, cases]
    variance = offer.chances**2 @ np.bincount(cases, squares, count)
    variance += np.bincount(drawn, squares * (1 - 2 * own), size)
    miss = np.bincount(drawn, weights, size) - offered
    beyond = np.sign(miss) * np.maximum(np.abs(miss) - np.sqrt(variance.clip(0)), 0)
    # Only a state that was offered often can be shown to deserve less.
    base = offered + np.where(beyond < 0, 1, 1e-100)
    return np.minimum(np.log1p(beyond / base), _LONGEST_STEP)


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
        count, cases = math.prod(sizes.values()), _combination(sizes, states)
        every = np.indices(list(sizes.values())).reshape(len(sizes), count)
        states = dict(zip(sizes, every, strict=True))
    sums = np.zeros((len(groups), len(guides[0].logs), count))
    for total, group in zip(sums, groups, strict=True):
        for logs, given in group:
            columns = logs.reshape(len(logs), -1)
            if given:
                at = _combination({node: sizes[node] for node in given}, states)
                columns = columns.take(at, axis=1)
            total += columns
    return sums, cases


def _combination(sizes: dict[int, int], states: States) -> np.ndarray:
    """Each row's place among the combinations of these variables' states."""
    place = np.zeros(1, np.intp)
    for node, size in sizes.items():
        place = place * size + states[node]
    return place
