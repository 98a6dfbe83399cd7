"""How far a table's thin rows may be wrong together, as they all borrow from one regression."""

from functools import partial
from itertools import combinations

import numpy as np
from scipy.special import chdtrc

from bayesnet.learning.regression import regressed

_RESAMPLES = 32
_FOR_EACH_STATE = 2  # imaginary rows, without which a state that was never seen would have no error
_RAKED = 2**17  # about so many entries are raked by chance, as that takes time
_MOST_TRIPLED = 2**12  # entries of a table in which three parents are tried together
_MARGIN = 1.4  # on the errors, so that intervals cover as they claim in simulations


def doubts(
    seen: np.ndarray, binned: list[bool], random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """Rival counts, and errors of the counts' logarithms. None if no row is thin.

    The rival has the interactions that the regression missed, and no pull toward even shares.
    The errors are those of a Bayesian bootstrap of the rows that were `seen`.
    """
    totals, width = seen.sum(axis=-1, keepdims=True), seen.shape[-1]
    borrowed = width / (totals + width)  # a row's own draw shows the error of the rest
    if borrowed.max() < 0.02 or not seen.any():
        return None
    padded = seen + _FOR_EACH_STATE * totals / totals.sum()
    samples = np.array([seen, *random.standard_gamma(padded, (_RESAMPLES, *seen.shape))])
    shares = _with_interactions(np.array(regressed(list(samples), binned)), samples)
    logs = np.log(shares[1:] + 0.5 / totals.sum())
    return seen + width * shares[0], _MARGIN * (logs - logs.mean(axis=0)) * np.sqrt(borrowed)


def _with_interactions(shares: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Each sample's shares, raked to the margins of two or three parents that the first's miss."""
    parents, totals = range(1 - shares.ndim, -1), samples.sum(axis=-1, keepdims=True)
    triples = combinations(parents, 3) if samples[0].size <= _MOST_TRIPLED else ()
    margins = [*combinations(parents, 2), *triples]
    # An interaction that goes unnoticed biases every draw, so even a slight misfit counts.
    level = np.clip(_RAKED / (1 + len(margins) * samples[0].size), 0.05, 0.25)
    for together in margins:
        margin = partial(np.sum, axis=tuple({*parents} - {*together}), keepdims=True)
        observed, expected = margin(samples[0]), margin(totals[0] * shares[0])
        *sizes, states = expected.shape  # each parent's own effect is fitted already
        freedom = (np.prod(sizes) - 1 - sum(sizes) + len(sizes)) * (states - 1)
        if chdtrc(freedom, ((observed - expected) ** 2 / (expected + 0.5)).sum()) < level:
            wanted = margin(samples) + 0.1
            for _ in range(3):
                shares = shares * (wanted / (margin(totals * shares) + 0.1))
                shares /= shares.sum(axis=-1, keepdims=True)
    return shares
