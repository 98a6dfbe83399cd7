"""From answers on ever finer cells to the answer on none, and how far that may be off."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet.engine.limits import current_resources
from bayesnet.errors import TooLargeError
from bayesnet.inference.refinement.cells import Cells
from bayesnet.inference.refinement.grids import Grids, floor_for
from bayesnet.inference.refinement.layout import Layout

_PARTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_NANOSECONDS_PER_OPERATION = 0.05  # so by default, no finer cells once they take five seconds


class Readout(NamedTuple):
    """An answer on some cells, with a row for each combination of the given states.

    `masses` are over the `cells` of the number whose mean is wanted, if one is.
    """

    probabilities: np.ndarray
    cells: Cells | None = None
    masses: np.ndarray = np.empty(0)
    log_total: float = 0.0

    def moments(self) -> np.ndarray:
        """The mean, the mean distance from it, and the variance."""
        assert self.cells is not None
        mean = self.masses @ self.cells.middles
        away = self.cells.middles - mean[:, None]
        squares = away**2 + self.cells.variances
        return np.array(
            [mean, *((self.masses * x).sum(axis=1) for x in (np.sqrt(squares), squares))]
        )


class Limit(NamedTuple):
    """The answer on cells of no width. Its `errors` are of the probabilities, mean and sd."""

    reading: Readout
    mean: np.ndarray
    variance: np.ndarray
    errors: np.ndarray


def limits(
    grids: Grids, read: Callable[[Layout], list[Readout]], settles: Callable[[list[Limit]], bool]
) -> list[Limit]:
    """Divide the cells until the limits of the readings settle, or the resources are spent."""
    found: dict[int, list[Readout]] = {}
    best: list[Limit] = []
    for parts, readings in _ever_finer(grids, read):
        found[parts] = readings
        if parts >= 3 or not grids.edges:
            unit = min(grids.units.values(), default=0.0)
            best = [_limit(list(found), each, unit) for each in zip(*found.values(), strict=True)]
            if not grids.edges or settles(best):
                break
    return best


def _ever_finer(grids: Grids, read: Callable[[Layout], Any]) -> Iterator[tuple[int, Any]]:
    allowed = current_resources().operations * _NANOSECONDS_PER_OPERATION
    for parts in _PARTS:
        layout = grids.layout(parts)
        if parts > 3 and layout.cost()[1] > allowed:
            return
        try:
            readings = read(layout)
            grids.has_faults |= layout.has_faults
            grids.finest = layout
        except TooLargeError:
            if parts <= 3:
                raise
            return
        yield parts, readings


def _limit(parts: Sequence[int], readings: Sequence[Readout], unit: float) -> Limit:
    last, errors = readings[-1], np.zeros(3)
    values, off = _positive(parts, [each.probabilities for each in readings])
    errors[0] = np.nanmax(off / (values + floor_for(values.shape[1])), initial=0)
    log_total, off = _extrapolated(parts, [np.array(each.log_total) for each in readings])
    errors[0] = max(errors[0], off)
    last = last._replace(
        probabilities=values / values.sum(axis=1, keepdims=True), log_total=float(log_total)
    )
    if last.cells is None:
        return Limit(last, np.empty(0), np.empty(0), errors * (errors > 1e-12))
    means, distances, variances = np.array([each.moments() for each in readings]).swapaxes(0, 1)
    (mean, off), (distance, off_distance) = _extrapolated(parts, means), _positive(parts, distances)
    least = 1e-7 * np.abs(mean) + 1e-14 * unit + 1e-300  # a posterior may be a single point
    errors[1] = np.nanmax(off / (np.clip(np.abs(mean), distance / 10, distance) + least), initial=0)
    if np.nanmax(off_distance / (distance + least), initial=0) > 0.02:  # it hides in the symmetry
        errors[1] = max(errors[1], np.nanmax(off_distance / (distance + least)))
    variance, off = _positive(parts, variances)
    errors[2] = np.nanmax(off / (variance + least**2 + 1e-300), initial=0) / 2
    masses = _corrected(parts, readings)
    return Limit(last._replace(masses=masses), mean, variance, errors * (errors > 1e-12))


def _extrapolated(parts: Sequence[int], values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Richardson's limit, for an error that is a series in the square of the width; and its error.

    That is how far the limit moved with the last division or, at first, with the second term.
    """
    if len(parts) == 1:
        return values[0], np.zeros_like(values[0])
    used = [len(parts) - 1]
    for _ in range(2):  # widths that are too alike would magnify each one's small quirks
        used.insert(0, max(i for i, k in enumerate(parts) if 1.5 * k <= parts[used[0]]))
    (a, b, c), (x, y, z) = (parts[i] ** 2 for i in used), (values[i] for i in used)
    coarse, fine = y + (y - x) * a / (b - a), z + (z - y) * b / (c - b)
    limit, off = fine + (fine - coarse) * a / (c - a), np.abs(fine - coarse)
    if len(parts) > 3:
        off = np.maximum(np.abs(limit - _extrapolated(parts[:-1], values[:-1])[0]), off / 50)
    return limit, off


def _positive(parts: Sequence[int], values: Any) -> tuple[np.ndarray, np.ndarray]:
    """The same, by logarithms. What is 0 on any cells is left as it is on the finest."""
    if len(parts) == 1:
        return values[0], np.zeros_like(values[0])
    logs, off = _extrapolated(parts, np.log(values))
    holds = np.isfinite(logs) & (off < math.log(2))
    limit = np.where(holds, np.exp(logs), values[-1])
    return limit, np.where(holds, limit * off, np.ptp(values[-3:], axis=0) * (limit > 0))


def _corrected(parts: Sequence[int], readings: Sequence[Readout]) -> np.ndarray:
    """The finest masses, scaled so that those within each of the widest cells add up right."""
    first, last = readings[0].cells, readings[-1]
    assert first is not None and last.cells is not None
    if len(parts) == 1:
        return last.masses

    def gathered(each: Readout) -> np.ndarray:
        assert each.cells is not None
        homes = first.find(each.cells.middles) % first.size
        return np.array([np.bincount(homes, row, first.size) for row in each.masses])

    sums = list(map(gathered, readings))
    scale = np.nan_to_num(_positive(parts, sums)[0] / sums[-1], nan=1)
    masses = last.masses * scale[:, first.find(last.cells.middles)]
    return masses / masses.sum(axis=1, keepdims=True)
