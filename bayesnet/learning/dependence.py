"""The G-test of whether two columns are independent, given others."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import chdtrc

from bayesnet.base.arrays import representatives, x_log_x
from bayesnet.base.text import listing, quoted
from bayesnet.data.cutting import Cuttings
from bayesnet.data.dataset import Reading
from bayesnet.data.distinct import combined
from bayesnet.data.encoding import check_unknown
from bayesnet.data.frames import column_label
from bayesnet.data.reader import read
from bayesnet.data.survey import FEW
from bayesnet.data.typed import data_type
from bayesnet.errors import EvidenceError
from bayesnet.learning.chains import TwoSteps
from bayesnet.learning.columns import in_memory
from bayesnet.model.variable import Variable

_GROUPS = 5  # into which a tested measurement is cut
_MOST_BIAS = 0.05  # of G's standard deviation, for the chi-squared distribution to serve
_SHUFFLES, _FEWEST_SHUFFLES, _ROWS_SHUFFLED = 999, 99, 2 * 10**7
_MOST_COPIES = 10**6  # of the rows that counts stand for


class NothingToTestError(EvidenceError):
    """The rows could not have shown a dependence, whatever it was."""


@dataclass(frozen=True)
class IndependenceTest:
    """G, its degrees of freedom, and the chance of so large a G if the two are independent."""

    statistic: float
    df: int
    p_value: float


class _Tables:
    """The two columns' table in each stratum, for any order of the first column's cells."""

    def __init__(self, strata: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
        self.strata = strata
        self.rows, self.columns = combined([strata, first]), combined([strata, second])
        self._row_strata = strata[representatives(self.rows)]
        self._column_strata = strata[representatives(self.columns)]
        heights, widths = np.bincount(self._row_strata), np.bincount(self._column_strata)
        self.degrees = (heights - 1) * (widths - 1)
        # A cell's number is where its column starts, plus its row's place within the stratum.
        lengths = heights[self._column_strata]
        starts = np.cumsum(lengths) - lengths - (np.cumsum(heights) - heights)[self._column_strata]
        self._starts, self._is_sparse = starts[self.columns], lengths.sum() > 8 * len(strata)

    def g(self, counts: np.ndarray, order: np.ndarray | slice = slice(None)) -> float:
        rows = self.rows[order]
        cells = self._starts + rows
        groups = combined([cells]) if self._is_sparse else cells, self.strata, rows, self.columns
        joint, totals, *margins = (x_log_x(np.bincount(each, counts)).sum() for each in groups)
        return max(0.0, 2 * float(joint + totals - sum(margins)))

    def bias(self, counts: np.ndarray) -> float:
        """By how much G's mean exceeds the degrees of freedom, to first order (Williams, 1976)."""
        totals = np.bincount(self.strata, counts)
        by_row = np.bincount(self._row_strata, 1 / np.bincount(self.rows, counts))
        by_column = np.bincount(self._column_strata, 1 / np.bincount(self.columns, counts))
        return float(((totals * by_row - 1) * (totals * by_column - 1) / (6 * totals)).sum())


def g_test(frame: Any, columns: Sequence[Hashable], reading: Reading) -> IndependenceTest:
    """The test of the first two columns given the rest, on the rows that show them all."""
    check_unknown(reading.unknown, fitting=True)
    variables, codes, counts = _coded(in_memory(frame), list(map(str, columns)), reading)
    names = [variable.name for variable in variables]
    if twice := [name for place, name in enumerate(names) if name in names[:place]]:
        raise EvidenceError(f"The column {quoted(twice[0])} is named twice: name it once")
    known = (codes.min(axis=0) >= 0) & (counts > 0)
    if not known.any():
        raise EvidenceError(f"No row has a value in each of {listing(names)}")
    codes, counts = codes[:, known], counts[known]
    first, second = (_grouped(variables[line], codes[line], counts) for line in (0, 1))
    strata = combined([np.zeros(len(counts), np.intp), *codes[2:]])
    return within_strata(strata, first, second, counts, names)


def within_strata(
    strata: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    counts: np.ndarray,
    names: Sequence[str],
    enough: int = _SHUFFLES,
) -> IndependenceTest:
    """The test of two lines of codes without gaps. `names` are theirs, and then the strata's.

    Shuffling stops once `enough` shuffles have reached G (Besag and Clifford, 1991).
    """
    telling = np.flatnonzero(_Tables(strata, first, second).degrees[strata])
    if not len(telling):
        raise _nothing_to_test(names)
    lines = np.array([combined([strata[telling]]), first[telling], second[telling]])
    tables, counts = _Tables(*lines), counts[telling]
    statistic, df, bias = tables.g(counts), int(tables.degrees.sum()), tables.bias(counts)
    if bias < _MOST_BIAS * np.sqrt(2 * df):
        return IndependenceTest(statistic, df, float(chdtrc(df, statistic)))
    if not (counts % 1).any():
        if counts.sum() > max(_MOST_COPIES, len(counts)):
            return IndependenceTest(statistic, df, float(chdtrc(df, statistic / (1 + bias / df))))
        lines = lines.repeat(counts.astype(np.intp), axis=1)
        counts = np.ones(lines.shape[1])
    tie = 1e-11 * float(counts.sum())  # how far apart rounding can put two equal values of G
    drawn, reached = [], 0
    for g in _shuffled(lines, counts):
        drawn.append(g)
        if (reached := reached + (g > statistic + tie)) == enough:
            break
    null = np.array(drawn)
    if np.allclose(null, statistic, rtol=0, atol=tie):
        raise _nothing_to_test(names)
    return IndependenceTest(statistic, df, _tail(null, statistic - tie))


def _grouped(variable: Variable, codes: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The codes or, for a measurement, whose states rise, those of a few groups of like size."""
    if len(variable.states) <= FEW or data_type(variable) == "text":
        return codes
    shares = np.bincount(codes, counts) / counts.sum()
    return ((shares.cumsum() - shares / 2) * _GROUPS).astype(np.intp)[codes]


def _shuffled(lines: np.ndarray, counts: np.ndarray) -> Iterator[float]:
    """G under independence: with the first column shuffled within each stratum, many times."""
    order = np.lexsort([counts, *lines[::-1]])  # so that the rows' own order does not matter
    tables, counts, random = _Tables(*lines[:, order]), counts[order], np.random.default_rng(0)
    times = min(_SHUFFLES, max(_FEWEST_SHUFFLES, _ROWS_SHUFFLED // len(counts)))
    orders = (np.argsort(tables.strata + random.random(len(counts))) for _ in range(times))
    return (tables.g(counts, each) for each in orders)


def _tail(null: np.ndarray, statistic: float) -> float:
    """The share of shuffles that reach it. Past them all, a fitted chi-squared tail goes on."""
    reached = int((null >= statistic).sum())
    share = (1 + reached) / (1 + len(null))
    if reached or not null.var():
        return share
    scale = null.var() / (2 * null.mean())
    return min(share, float(chdtrc(null.mean() / scale, statistic / scale)))


def _nothing_to_test(names: Sequence[str]) -> NothingToTestError:
    pair = f"{quoted(names[0])} and {quoted(names[1])}"
    if len(names) == 2:
        return NothingToTestError(
            f"There is nothing to test: of {pair}, one never varies or never repeats a value"
        )
    return NothingToTestError(
        f"There is nothing to test: too few rows agree in {listing(names[2:])} and differ in "
        f"{pair}. Give fewer columns, or cut numbers with pandas.qcut"
    )


def _coded(
    frame: pd.DataFrame, names: list[str], reading: Reading
) -> tuple[list[Variable], np.ndarray, np.ndarray]:
    """The variables so named, and their codes and weights: by row, by run or by pair of steps."""
    bare, keys = names, []
    if (long := reading.long_format(frame)) is not None:
        plate, keys = next(iter(long.index)), long.keys
        names = [name.removesuffix(f"[{plate}]") for name in names]
        bare = [name.removesuffix(f"[{plate}-1]") for name in names]
    labels = [column_label(frame, name) for name in bare]
    columns = {label: Variable(str(label)) for label in labels if label not in keys}
    levels = [read(frame, columns, reading, Cuttings(None, dict.fromkeys(bare)))]
    if long is not None:
        steps = TwoSteps.of(levels[0])
        levels = [steps.outer, steps.rows, steps.pairs]
    for data in levels:
        if not (absent := [name for name in names if name not in data.names]):
            lines = [data.names.index(name) for name in names]
            codes, weights, *_ = data.rows
            counts = np.ones(codes.shape[1]) if weights is None else weights
            return [data.variables[line] for line in lines], codes[lines], counts
    raise EvidenceError(
        f"{quoted(absent[0])} cannot be tested: its column is in index or by, or never changes "
        "within a run"
    )
