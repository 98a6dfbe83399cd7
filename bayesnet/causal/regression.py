"""The mean of a column given others, for each row from the other rows alone."""

from collections.abc import Callable, Collection
from itertools import chain, combinations, product

import numpy as np
from scipy.special import expit, ndtri
from threadpoolctl import ThreadpoolController

from bayesnet.causal.columns import Columns

_ROWS_TO_A_STRATUM = 30
_MOST_PRODUCTS = 200
_MOST_STEPS, _LONGEST_STEP = 100, 10  # the latter in log odds
_LEAST_PENALTY, _MOST_PENALTY = 1e-2, 1e9
_UPDATES = 20  # of the penalties in each step, as they cost nothing by the row
_KNOTS = (0.05, 0.275, 0.5, 0.725, 0.95)  # Harrell's quantiles
# On a busy machine, threads make a small inverse a hundred times slower.
_inverted = ThreadpoolController().wrap(limits=1)(np.linalg.inv)

_Regression = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From values, and which rows to learn from, to two predictions of every row: the one to estimate
by, and one made without the row's help, to judge the error by. Booleans give chances."""


def regression(rows: Columns, given: Collection[int], groups: np.ndarray) -> _Regression:
    """By strata where those are well filled or hold all the `groups`, and otherwise by splines."""
    if rows.numbers.keys().isdisjoint(given):
        strata = rows.strata(given)
        count, filled = strata.max() + 1, np.unique(strata * (groups.max() + 1) + groups)
        is_full = len(filled) == count * len(np.unique(groups))
        if is_full or count * _ROWS_TO_A_STRATUM <= rows.weights.sum():
            return lambda values, among: _by_strata(strata, values, rows, among)
    bases = {node: basis(rows, node).T for node in sorted(given)}
    plain = [own[:1] if node in rows.numbers else own for node, own in bases.items()]
    curves = [curve for node in bases if node in rows.numbers for curve in bases[node][1:]]
    pairs = [pair for one, other in combinations(plain, 2) for pair in product(one, other)]
    products = [a * b for a, b in pairs] if len(pairs) <= _MOST_PRODUCTS else []
    terms = [[np.ones(len(groups))], [*chain(*plain)], curves, products]
    design, kinds = np.column_stack([*chain(*terms)]), np.repeat(range(4), [*map(len, terms)])
    return lambda values, among: _by_splines(design, kinds, values, rows, among)


def basis(rows: Columns, node: int) -> np.ndarray:
    """Indicators of all states but one, or a number, its natural cubic splines and its rank.

    The rank, as a normal score, tells apart the many small values of a skewed column.
    """
    if node not in rows.numbers:
        columns = (rows.codes[node][:, None] == np.unique(rows.codes[node])[1:]).astype(float)
        return 2 * (columns - columns.mean(axis=0))
    numbers = rows.numbers[node]
    _, which, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    scores = ndtri((counts.cumsum() - counts / 2) / len(numbers))[which]
    knots = np.unique(np.quantile(numbers, _KNOTS))
    cubes = np.maximum(numbers[:, None] - knots, 0) ** 3
    bends = (cubes[:, :-1] - cubes[:, -1:]) / (knots[-1] - knots[:-1])
    terms = np.column_stack([numbers, bends[:, :-1] - bends[:, -1:], scores])
    return (terms - terms.mean(axis=0)) / np.where(np.ptp(terms, axis=0), terms.std(axis=0), 1)


def _by_strata(
    strata: np.ndarray, values: np.ndarray, rows: Columns, among: np.ndarray
) -> np.ndarray:
    """A stratum without a row has the mean of all."""
    weights, own = rows.weights * among, rows.squares / rows.weights * among
    values = np.where(among, values, 0)
    sums, totals = (np.bincount(strata, each)[strata] for each in (weights * values, weights))
    overall = np.full(len(values), np.average(values, weights=weights))
    whole = np.divide(sums, totals, out=overall.copy(), where=totals > 0)
    apart = np.divide(sums - own * values, totals - own, out=overall, where=totals > own)
    return np.array([whole, apart])


def _by_splines(
    design: np.ndarray, kinds: np.ndarray, values: np.ndarray, rows: Columns, among: np.ndarray
) -> np.ndarray:
    """One more Newton step takes each row out of the fit (Rahnama Rad and Maleki, 2020)."""
    predicted = np.full(len(values), float(values[among][0]))
    if (values[among] != predicted[0]).any():
        known, weights, seen = design[among], rows.weights[among], values[among]
        coefficients, inverse = _penalised(known, kinds, seen, weights)
        scores = design @ coefficients
        fitted, slopes = _link(scores[among], seen)
        reach = rows.squares[among] / weights * np.einsum("ij,ij->i", known @ inverse, known)
        scores[among] -= reach * (seen - fitted) / np.maximum(1 - reach * slopes, 1e-9)
        predicted, _ = _link(scores, seen)
    return np.array([predicted, predicted])


def _link(scores: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means that the scores stand for, and their slopes."""
    if values.dtype != bool:
        return scores, np.ones(len(scores))
    return expit(scores), expit(scores) * expit(-scores)


def _penalised(
    design: np.ndarray, kinds: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Ridge or logistic regression by Newton's steps: its coefficients and inverse curvature.

    Each kind of term has the penalty that makes the rows likeliest (MacKay, 1992), but kind 0, the
    intercept, is free. scikit-learn has neither these penalties nor the curvature, and importing it
    takes twice as long as a whole effect.
    """
    is_chance, same_kind = values.dtype == bool, kinds[:, None] == kinds
    coefficients, ridge = np.zeros(len(kinds)), np.where(kinds, 1.0, 1e-9)
    coefficients[0] = 0 if is_chance else np.average(values, weights=weights)
    least_move = 1e-4 * (1 if is_chance else values.std())
    for _ in range(_MOST_STEPS):
        fitted, slopes = _link(design @ coefficients, values)
        scaled, misses = design * np.sqrt(weights * slopes)[:, None], values - fitted
        curvature, gradient = scaled.T @ scaled, design.T @ (weights * misses)
        squares = weights @ misses**2
        for _ in range(_UPDATES):
            inverse = _inverted(curvature + np.diag(ridge))
            step = inverse @ (gradient - ridge * coefficients)
            degrees = 1 - ridge * inverse.diagonal()
            left = squares - step @ (2 * gradient - curvature @ step)
            noise = 1 if is_chance else left / max(weights.sum() - degrees.sum(), 1e-9)
            best = noise * (same_kind @ degrees) / (same_kind @ (coefficients + step) ** 2 + 1e-100)
            ridge = np.where(kinds, best.clip(_LEAST_PENALTY, _MOST_PENALTY), ridge)
        move = np.abs(design @ step).max()
        coefficients += step / max(1, move / _LONGEST_STEP) if is_chance else step
        if move <= least_move:
            break
    return coefficients, inverse
