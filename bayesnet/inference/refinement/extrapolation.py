"""From answers on ever finer cells to the answer on none, and how far that may be off."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet.engine.limits import current_resources
from bayesnet.errors import TooLargeError
from bayesnet.inference.refinement.answers import Shape
from bayesnet.inference.refinement.grids import Grids, floor_for
from bayesnet.inference.refinement.layout import Layout

_PARTS = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_NANOSECONDS_PER_OPERATION = 0.05  # so by default, no finer cells once they take five seconds


class Readout(NamedTuple):
    """An answer, with a row for each combination of the given states.

    An answer about one number has its `shape`. The `errors` are relative ones, of the
    probabilities, the mean and the standard deviation.
    """

    probabilities: np.ndarray
    shape: Shape | None = None
    log_total: float = 0.0
    errors: np.ndarray = np.zeros(3)


def limits(grids: Grids, read: Callable[[Layout], list[Readout]]) -> Iterator[list[Readout]]:
    """The limits of what is read, from ever finer cells, until the resources are spent."""
    allowed = current_resources().operations * _NANOSECONDS_PER_OPERATION
    found: dict[int, list[Readout]] = {}
    for parts in _PARTS:
        layout = grids.layout(parts)
        if parts > 3 and layout.cost()[1] > allowed:
            return
        try:
            found[parts] = read(layout)
            grids.finest = layout
        except TooLargeError:
            if parts <= 3:
                raise
            return
        if not grids.edges:  # the answer is exact
            yield found[parts]
            return
        if parts >= 3:
            unit, series = min(grids.units.values(), default=0.0), zip(*found.values(), strict=True)
            yield [_limit(list(found), each, unit) for each in series]


def _limit(parts: Sequence[int], readings: Sequence[Readout], unit: float) -> Readout:
    values, off = _positive(parts, [each.probabilities for each in readings])
    log_total, off_total = _extrapolated(parts, [np.array(each.log_total) for each in readings])
    shape, errors = None, np.zeros(3)
    errors[0] = max(_largest(off / (values + floor_for(values.shape[1]))), float(off_total))
    if shapes := [each.shape for each in readings if each.shape]:
        shape = _limit_shape(parts, shapes, unit)
        errors[1:] = shape.errors
    values /= values.sum(axis=1, keepdims=True)
    return Readout(values, shape, float(log_total), errors * (errors > 1e-12))


def _limit_shape(parts: Sequence[int], shapes: Sequence[Shape], unit: float) -> Shape:
    """The mean's error is measured against the mean distance from it, where that is larger."""
    mean, off_mean = _extrapolated(parts, [each.mean for each in shapes])
    variance, off_variance = _positive(parts, [each.variance for each in shapes])
    distance, off_distance = _positive(parts, list(map(_mean_distance, shapes)))
    least = 1e-7 * np.abs(mean) + 1e-14 * unit + 1e-300  # a posterior may be a single point
    of_mean = _largest(off_mean / (np.clip(np.abs(mean), distance / 10, distance) + least))
    if (of_distance := _largest(off_distance / (distance + least))) > 0.02:
        of_mean = max(of_mean, of_distance)  # two heavy tails may cancel
    of_sd = _largest(off_variance / (variance + least**2 + 1e-300)) / 2
    return Shape(shapes[-1].cells, _corrected(parts, shapes), mean, variance, (of_mean, of_sd))


def _largest(errors: np.ndarray) -> float:
    return float(np.nanmax(errors, initial=0))


def _mean_distance(shape: Shape) -> np.ndarray:
    squares = (shape.cells.middles - shape.mean[:, None]) ** 2 + shape.cells.variances
    return (shape.masses * np.sqrt(squares)).sum(axis=1)


def _extrapolated(parts: Sequence[int], values: Any) -> tuple[np.ndarray, np.ndarray]:
    """Richardson's limit, for an error that is a series in the square of the width; and its error.

    That is how far the limit moved with the last division or, at first, with the second term.
    """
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
    logs, off = _extrapolated(parts, np.log(values))
    holds = np.isfinite(logs) & (off < math.log(2))
    limit = np.where(holds, np.exp(logs), values[-1])
    return limit, np.where(holds, limit * off, np.ptp(values[-3:], axis=0) * (limit > 0))


def _corrected(parts: Sequence[int], shapes: Sequence[Shape]) -> np.ndarray:
    """The finest masses, scaled so that those within each of the widest cells add up right."""
    widest, sums = shapes[0].cells, []
    for cells, masses, *_ in shapes:
        homes = widest.find(cells.middles) % widest.size
        sums.append(np.array([np.bincount(homes, row, widest.size) for row in masses]))
    masses = masses * np.nan_to_num(_positive(parts, sums)[0] / sums[-1], nan=1)[:, homes]
    return masses / masses.sum(axis=1, keepdims=True)
