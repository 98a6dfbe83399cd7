"""Testing the independences that the arcs imply."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bayesnet.base.text import listing
from bayesnet.causal.adjustment import separators
from bayesnet.causal.columns import Columns
from bayesnet.causal.regression import basis, regression
from bayesnet.errors import EvidenceError
from bayesnet.learning.dependence import NothingToTestError, within_strata

_LEVEL = 0.05
_ENOUGH = 10  # shuffles that beat the rows, to show that a p-value is not small


def check(columns: Columns) -> pd.DataFrame:
    """A test for each pair of columns that some of the others separate, the worst first."""
    graph, visible = columns.graph, set(columns.labels)
    if len(visible) < 2:
        raise EvidenceError(
            f"A check needs columns for two variables or more. The data has "
            f"{listing(columns.frame.columns)}, and the network {listing(graph.names)}"
        )
    every, tests = columns.read(sorted(visible)), []
    for one, other in combinations(sorted(visible), 2):
        if (given := next(separators(graph, one, other, visible), None)) is not None:
            p_value = _p_value(every.complete([one, other, *given]), one, other, given)
            tests.append((graph.names[one], graph.names[other], graph.named(given), p_value))
    table = pd.DataFrame(tests, columns=["first", "second", "given", "p_value"])
    table = table.astype({"p_value": float}).sort_values(
        "p_value", kind="stable", ignore_index=True
    )
    left = table.p_value.count() - np.arange(len(table))
    return table.assign(rejected=(table.p_value * left <= _LEVEL).cummin())  # Holm's steps


def _p_value(rows: Columns, one: int, other: int, given: set[int]) -> float:
    """NaN where the rows hold nothing to test."""
    if not len(rows.weights):
        return np.nan
    if not rows.numbers.keys().isdisjoint([one, other, *given]):
        return _by_residuals(rows, one, other, given)
    try:
        codes, names = (rows.codes[one], rows.codes[other]), rows.graph.named([one, other, *given])
        return within_strata(rows.strata(given), *codes, rows.weights, names, _ENOUGH).p_value
    except NothingToTestError:
        return np.nan


def _by_residuals(rows: Columns, one: int, other: int, given: set[int]) -> float:
    """Whether what `given` leaves unexplained of the two is uncorrelated.

    This is the generalised covariance measure (Shah and Peters, 2020), with a term for each pair
    of states. It needs no bins, which would leave some dependence in what is given.
    """
    count = len(rows.weights)
    regress, everyone = regression(rows, given, np.zeros(count, int)), np.ones(count, bool)
    first, second = (
        [term - regress(term, everyone)[0] for term in _terms(rows, node)] for node in (one, other)
    )
    products = np.array([a * b for a in first for b in second]).reshape(-1, count)
    total, spread = products @ rows.weights, (products * rows.squares) @ products.T
    if not (degrees := np.linalg.matrix_rank(spread, tol=1e-9) if spread.size else 0):
        return np.nan
    # Where two rare states never meet, the products' own spread is far too small.
    apart = np.kron(*(np.cov(each, aweights=rows.weights) for each in (first, second)))
    spreads = spread, np.atleast_2d(apart) * rows.squares.sum()
    return float(chdtrc(degrees, min(total @ np.linalg.pinv(s, 1e-10) @ total for s in spreads)))


def _terms(rows: Columns, node: int) -> np.ndarray:
    """The indicators of the states, or a number's rank and its square, which no outlier sways."""
    terms = basis(rows, node).T
    return terms[-1] ** [[1], [2]] if node in rows.numbers else terms
