"""The prior "auto" of a table with bins or several parents: a regression on those parents.

A binned variable enters by its bins' normal scores. A binned child's logits are a parabola in its
own scores, as a normal distribution's are, so the parents move its mean and change its spread.
"""

import math
from collections.abc import Sequence
from itertools import combinations, product
from statistics import NormalDist

import numpy as np
from _bayesnet_native import log_rising, regressed_shares

_BY_STATE, _MEAN, _SPREAD = range(3)  # what a term bears on: a power of the child's score
_FREE, _LOOSE, _TIGHT = 0.003, 0.3, 3.0  # the precisions of the coefficients' normal priors
_EVEN = np.array([0.02, 0.08, 0.3, 1])  # imaginary rows in every cell, beside the regression's
_EVEN_FOR_BINS = np.array([0.003, 0.03])
_THIN, _FEW = 4, 20  # data in a row of a table, and in all, that say little
_LEANING = 0.75  # nats for each factor of e, toward the more cautious of those


def normal_scores(rows: np.ndarray) -> np.ndarray:
    """The mean of each bin, were the bins to cut a standard normal into these shares."""
    shares, normal = (rows + 1e-9 * rows.sum()) / rows.sum() / (1 + 1e-9 * len(rows)), NormalDist()
    heights = [0, *(normal.pdf(normal.inv_cdf(below)) for below in shares.cumsum()[:-1]), 0]
    return -np.diff(heights) / shares


def is_regressed(binned: Sequence[bool]) -> bool:
    """Whether a table is, given for each of its axes whether it has bins."""
    return len(binned) > 2 or any(binned)


def imaginary_rows(counts: np.ndarray, binned: Sequence[bool]) -> np.ndarray:
    """The pseudo-counts for a table, from its counts alone."""
    if not is_regressed(binned) or not counts.any():
        return np.ones(counts.shape)
    [shares] = regressed([counts], binned)
    parents = zip(counts.shape[:-1], binned, strict=False)
    coefficients = 1 + sum(2 if has_bins else size - 1 for size, has_bins in parents)
    strength, even = _likeliest(counts, shares, coefficients, binned[-1])
    return strength * shares + even * (1 if binned[-1] else _tilt(counts))


def regressed(tables: Sequence[np.ndarray], binned: Sequence[bool]) -> list[np.ndarray]:
    """The regression's shares for each table of counts. The first gives the bins' scores."""
    counts = tables[0]
    scores = np.ones((counts.ndim + 1, max(counts.shape)))
    for axis in np.flatnonzero(binned):
        margin = np.moveaxis(counts, axis, 0).reshape(counts.shape[axis], -1).sum(axis=1)
        scores[axis, : len(margin)] = normal_scores(margin + 0.5)
    terms, ridges = zip(*_terms(binned), strict=True)
    return [regressed_shares(each, scores, terms, ridges) for each in tables]


def _tilt(counts: np.ndarray) -> np.ndarray:
    """By state, about 1. In a table of thin rows, even counts would pull every answer to even."""
    rows = counts.reshape(-1, counts.shape[-1])
    totals, margin = rows.sum(axis=1), rows.sum(axis=0) + 1
    thin = totals[totals <= _THIN].sum() / (totals.sum() + _FEW)
    return 1 + thin**2 * (margin / margin.mean() - 1)


def _likeliest(
    counts: np.ndarray, shares: np.ndarray, coefficients: int, has_bins: bool
) -> tuple[float, float]:
    """The imaginary rows for the regression and for each cell, by their marginal likelihood."""
    states, totals, filled = counts.shape[-1], counts.sum(axis=-1), counts > 0
    # The regression knows a row no better than the data to each of its coefficients allow, and
    # the row's own share of those is counted already.
    most = max(1, totals.sum() * (1 / coefficients - 1 / totals.size))
    evens = _EVEN_FOR_BINS if has_bins else _EVEN
    strengths = [most / 3**k for k in range(int(math.log(most, 3)) + 2)]
    strength, even = np.array(list(product(strengths + [0] * (not has_bins), evens))).T
    whole, totals = strength + states * even, totals[totals > 0]
    logs = log_rising(strength[:, None] * shares[filled] + even[:, None], counts[filled])
    logs -= log_rising(whole[:, None].repeat(len(totals), axis=1), totals)
    if not has_bins:  # the regression has seen these counts, so it pays for its coefficients (AIC)
        logs -= strength / (whole + states) * min(coefficients, len(totals)) * (states - 1)
        logs += _LEANING * np.log(even)
    best = (logs > logs.max() - 1e-3).argmax()
    return strength[best], even[best]


def _terms(binned: Sequence[bool]) -> list[tuple[tuple[int, int, int, int], float]]:
    """Each term's group, two scores and power, as `regressed_shares` takes them, and its ridge."""
    none, parents = len(binned), range(len(binned) - 1)
    lines, groups = ([p for p in parents if binned[p] == kind] for kind in (True, False))
    main, firm = (_MEAN, _FREE) if binned[-1] else (_BY_STATE, _LOOSE)
    terms = [((none, none, none, _BY_STATE), _FREE)]
    terms += [((group, none, none, main), firm) for group in groups]
    for line in lines:
        terms += [((none, line, none, main), firm), ((none, line, line, main), _LOOSE)]
        terms += [((line, none, none, main), _TIGHT)]
    if binned[-1]:
        terms += [((none, none, none, _MEAN), _FREE), ((none, none, none, _SPREAD), _FREE)]
        terms += [((p, none, none, _SPREAD), _TIGHT if binned[p] else _LOOSE) for p in parents]
        terms += [((group, none, none, _BY_STATE), _TIGHT) for group in groups]
        terms += [((group, line, none, _MEAN), _LOOSE) for group in groups for line in lines]
        terms += [((none, *pair, _MEAN), _TIGHT) for pair in combinations(lines, 2)]
    return terms
