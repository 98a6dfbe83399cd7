"""The one binner: where to cut a column of numbers.

Each method takes the column's distinct numbers in rising order, and the rows at each of them.
"""

import math

import numpy as np
from scipy.special import xlogy

from bayesnet.data.counting import count
from bayesnet.data.encoding import EMPTY


def count_by_value(
    numbers: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray | None,
    classes: np.ndarray,
    class_count: int,
) -> np.ndarray:
    """counts[value, class]: the rows at each of the rising `values`, or just below it."""
    shape = max(len(values), 1), class_count
    above = np.searchsorted(values, numbers).clip(max=shape[0] - 1)
    codes = np.where(np.isnan(numbers), EMPTY, above)
    return count([codes, classes], shape, weights, skip_empty=True)


def supervised_cuts(values: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    """Fayyad and Irani's cuts: split for as long as a cut pays for its own description (MDL)."""
    cuts = []
    waiting = [(0, len(values))]
    while waiting:
        start, stop = waiting.pop()
        if (below := _best_split(counts[start:stop])) is not None:
            split = start + below
            cuts.append(_between(float(values[split - 1]), float(values[split])))
            waiting += [(start, split), (split, stop)]
    return tuple(sorted(cuts))


def _best_split(counts: np.ndarray) -> int | None:
    """How many values fall below the best cut, or None if no cut pays for its own description."""
    running = counts.cumsum(axis=0)
    if len(counts) < 2 or (rows := running[-1].sum()) <= 1:
        return None
    whole, lower = running[-1], running[:-1]
    upper = whole - lower
    remaining = _nats(lower) + _nats(upper)
    best = int(remaining.argmin())
    classes = int(np.count_nonzero(whole))
    cost = math.log(rows - 1) + math.log(3**classes - 2)
    cost += _code_book(lower[best]) + _code_book(upper[best]) - _code_book(whole)
    return best + 1 if classes > 1 and _nats(whole) - remaining[best] > cost else None


def _nats(counts: np.ndarray) -> np.ndarray:
    """The entropy of the classes, times the number of rows."""
    rows = counts.sum(axis=-1)
    return xlogy(rows, rows) - xlogy(counts, counts).sum(axis=-1)


def _code_book(counts: np.ndarray) -> float:
    """The number of classes present, times their entropy."""
    return float(np.count_nonzero(counts) * _nats(counts) / counts.sum()) if counts.any() else 0.0


def _between(low: float, high: float) -> float:
    """The midpoint, without the digits that nobody wants in a state's name."""
    middle = low / 2 + high / 2
    for digits in range(6, 18):
        cut = float(f"{middle:.{digits}g}")
        if abs(cut - middle) <= (high - low) / 100 and low <= cut < high:
            return cut
    return low
