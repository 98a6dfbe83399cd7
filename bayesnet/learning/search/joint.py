"""Scores of sets of variables, each counted once. A family scores as itself less its parents."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csc_array

from bayesnet.data.counting import cell_numbers, count
from bayesnet.learning.scores import Criterion
from bayesnet.learning.search.sets import members

LANE = np.dtype(np.uint16)  # narrow counts let the processor add many at once
_BLOCK = np.iinfo(LANE).max  # rows, so that no count overflows
_SCORES_KEPT = 2**25


class JointScores:
    """The criterion's terms for the joint tables of complete rows.

    One pass over the rows counts a set together with each other variable in turn. It multiplies
    a sparse matrix (the set's cells × rows) by a matrix of marks (rows × states). The first column
    of marks is all ones; then comes one for each state but a variable's first, whose count is
    what the others leave.
    """

    def __init__(self, codes: np.ndarray, sizes: Sequence[int], criterion: Criterion) -> None:
        self.sizes, self.rows, self._criterion = list(sizes), codes.shape[1], criterion
        self._codes, self._weights, cuts = _distinct_rows(codes, sizes)
        self._widths = np.array(sizes)
        spans = np.maximum(self._widths - 1, 1)  # a constant gets one mark, which no row has
        self._owners = np.repeat(np.arange(len(sizes)), spans)
        self._starts = spans.cumsum() - spans
        states = np.arange(len(self._owners)) - self._starts[self._owners] + 1
        self._blocks = [
            _Block(slice(*bounds), self._codes, self._weights, self._owners, states)
            for bounds in pairwise(cuts)
        ]
        self._alone = {0: criterion.of_table(np.array(float(self.rows)))}
        self._extended: dict[int, np.ndarray] = {}

    def of(self, variables: int) -> float:
        """The score of the set."""
        if variables not in self._alone:
            self._alone[variables] = self._look_up_or_count(variables)
        return self._alone[variables]

    def extended(self, variables: int) -> np.ndarray:
        """The score of the set with each variable added. Those of its own members mean nothing."""
        if variables not in self._extended:
            if len(self._extended) * len(self.sizes) > _SCORES_KEPT:
                self._extended.clear()
            self._extended[variables] = self._extend(members(variables))
        return self._extended[variables]

    def _look_up_or_count(self, variables: int) -> float:
        lines = members(variables)
        for line in lines:
            if (scores := self._extended.get(variables ^ 1 << line)) is not None:
                return float(scores[line])
        table = count(self._codes[lines], [self.sizes[line] for line in lines], self._weights)
        return self._criterion.of_table(table)

    def _extend(self, lines: list[int]) -> np.ndarray:
        shape = [self.sizes[line] for line in lines]
        size = math.prod(shape)
        cells = cell_numbers(self._codes[lines], shape) if lines else np.zeros_like(self._codes[0])
        sums = np.zeros((size, 1 + len(self._owners)), np.uint32)
        for block in self._blocks:
            sums += block.sum_marks(cells, size)
        counts = sums.compress(sums[:, 0], axis=0).astype(np.float64)
        others = counts[:, 1:]
        firsts = counts[:, :1] - np.add.reduceat(others, self._starts, axis=1)
        entries, terms = size * self._widths, self._criterion.of_cells
        return (
            terms(firsts, entries).sum(axis=0)
            + np.add.reduceat(terms(others, entries[self._owners]).sum(axis=0), self._starts)
            - self._criterion.penalty * entries
        )


class _Block:
    """A run of distinct rows, with a mark for each pair of an owner and a state that a row has."""

    def __init__(
        self,
        rows: slice,
        codes: np.ndarray,
        weights: np.ndarray,
        owners: np.ndarray,
        states: np.ndarray,
    ) -> None:
        self._rows, self._weights = rows, weights[rows].copy()
        self._marks = np.ones((len(self._weights), 1 + len(states)), LANE)
        self._marks[:, 1:] = (codes[owners, rows] == states.astype(codes.dtype)[:, None]).T
        self._cells = np.zeros(len(self._weights), np.int32)
        self._steps = np.arange(len(self._weights) + 1, dtype=np.int32)
        # Making a sparse matrix takes longer than a short pass, so they are kept, by height.
        self._matrices: dict[int, csc_array] = {}

    def sum_marks(self, cells: np.ndarray, size: int) -> np.ndarray:
        """The weighted sums of the marks in each of `size` cells, given every row's cell."""
        self._cells[:] = cells[self._rows]
        if size not in self._matrices:
            parts = self._weights, self._cells, self._steps
            self._matrices[size] = csc_array(parts, shape=(size, len(self._cells)))
        matrix = self._matrices[size]
        matrix.indices = self._cells
        return matrix @ self._marks


def _distinct_rows(
    codes: np.ndarray, sizes: Sequence[int]
) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """Equal rows merged, their weights, and cuts into blocks that weigh at most `_BLOCK`."""
    rows = codes.shape[1]
    keys, span = np.zeros(rows, np.int64), 1
    for line, size in zip(codes, sizes, strict=True):
        if span * size >= 2**63:
            keys, span = pd.factorize(keys)[0], rows
        keys *= size
        keys += line
        span *= size
    order = np.argsort(keys)
    fresh = np.diff(keys[order], prepend=-1) != 0
    fresh[::_BLOCK] = True
    starts = np.flatnonzero(fresh)
    cuts = [*np.searchsorted(starts, range(0, rows, _BLOCK)).tolist(), len(starts)]
    return codes.take(order[starts], axis=1), np.diff(starts, append=rows).astype(LANE), cuts
