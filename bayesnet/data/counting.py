"""The one counter: how often each combination of states occurs."""

import math
from collections.abc import Sequence

import numpy as np

_CHUNK = 2**16  # rows at a time, so that the scratch arrays stay in the processor's cache
_Lines = Sequence[np.ndarray] | np.ndarray


def count(columns: _Lines, sizes: Sequence[int], weights: np.ndarray | None = None) -> np.ndarray:
    """The (weighted) number of rows in each cell of a table with an axis for each column of codes.

    A row with an empty cell is left out. The caller keeps the table within the limits.
    """
    entries = int(math.prod(sizes))
    counts = np.zeros(entries)
    step = max(_CHUNK, 4 * entries)
    for start in range(0, len(columns[0]), step):
        chunk = [column[start : start + step] for column in columns]
        cells = _cell_numbers(chunk, sizes)
        for gap in (codes < 0 for codes in chunk if codes.min() < 0):
            cells += gap * (entries - cells)  # to one cell past the table's end
        part = None if weights is None else weights[start : start + step]
        counts += np.bincount(cells, part, entries)[:entries]
    return counts.reshape(sizes)


def _cell_numbers(columns: _Lines, sizes: Sequence[int]) -> np.ndarray:
    """Each row's cell in a table in C order, in the smallest type that holds the table's size."""
    cells = columns[0].astype(np.min_scalar_type(-math.prod(sizes) - 1))
    for codes, size in zip(columns[1:], sizes[1:], strict=True):
        cells *= int(size)
        cells += codes
    return cells
