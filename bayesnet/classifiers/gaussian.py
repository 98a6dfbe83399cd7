"""A normal distribution for each numeric column in each class."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.text import quoted
from bayesnet.data.encoding import as_numbers
from bayesnet.data.frames import row_name
from bayesnet.data.kinds import Measure
from bayesnet.errors import EvidenceError

_LEAST_VARIANCE = 1e-9  # as a share of the column's variance over all the classes
_LARGEST = 1e100  # squares must stay finite


class Gaussian(NamedTuple):
    """A column, measured from an origin among its numbers so that their squares keep the digits."""

    name: str
    dated: bool
    origin: float | None  # None while the column is empty

    @classmethod
    def of(cls, name: str, measure: Measure) -> "Gaussian":
        values = measure.values.clip(-_LARGEST, _LARGEST)
        return cls(name, measure.dated, float(values.mean()) if len(values) else None)

    def numbers(self, frame: pd.DataFrame, unseen: list[Any] | None = None) -> np.ndarray:
        numbers = as_numbers(frame[self.name], unseen, dated=self.dated)
        if len(rows := np.flatnonzero(np.abs(numbers) > _LARGEST)):
            raise EvidenceError(
                f"Column {quoted(self.name)}, {row_name(frame, rows[0])}: {numbers[rows[0]]:g} is "
                'too large for a normal density. Leave the cell empty, or use numeric="bins"'
            )
        return numbers - (self.origin or 0)


def power_sums(numbers: np.ndarray, y: np.ndarray, classes: int, weights: np.ndarray) -> np.ndarray:
    """By class: the rows that have a number, the sum of those numbers, and of their squares."""
    weights, numbers = ~np.isnan(numbers) * weights, np.nan_to_num(numbers)
    return np.transpose([np.bincount(y, weights * numbers**k, classes) for k in range(3)])


def log_density(sums: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """By row and class, up to a constant in each row, given the column's `power_sums`.

    It is 0 for an empty cell and in a constant column, since those tell nothing of the class.
    A class with too few rows borrows the mean or the variance of the whole column.
    """
    whole_mean, whole_variance = _mean_and_variance(sums.sum(axis=0))
    if not whole_variance > 0:
        return np.zeros((len(numbers), len(sums)))
    rows, (mean, variance) = sums[:, 0], _mean_and_variance(sums.T)
    mean = np.where(rows > 0, mean, whole_mean)
    variance = np.where((rows > 1) | (variance > 0), variance, whole_variance)
    variance = variance.clip(_LEAST_VARIANCE * whole_variance)
    density = -0.5 * ((numbers[:, None] - mean) ** 2 / variance + np.log(variance))
    # A term that is huge in every class would swallow the other features' digits.
    density -= density.max(axis=1, keepdims=True)
    return np.where(np.isnan(numbers)[:, None], 0, density)


def _mean_and_variance(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows, total, squares = sums
    with np.errstate(invalid="ignore"):
        mean = total / rows
        spread = squares - total * mean
        spread *= spread > 1e-13 * squares  # less is rounding
        return mean, spread / np.where(rows > 1, rows - 1, rows)
