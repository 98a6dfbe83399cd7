"""A Distribution that knows its number and its error, and the states in which it is shown."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import printable
from bayesnet.engine.limits import current_resources
from bayesnet.errors import BayesNetError, Remedy, TooLargeError, warn
from bayesnet.inference.refinement.cells import Cells, quantiles
from bayesnet.model.bins import Bins, spelled
from bayesnet.model.distribution import Distribution, Values, checked_level
from bayesnet.model.scale import spelled_moments

_REFUSED = 0.05
SAMPLE_INSTEAD = Remedy(
    "Allow more with bayesnet.resources(operations=…) or max_memory, or estimate it with "
    "approximate()",
    "Raise --max-operations or --max-memory, or estimate it with query --approximate",
)
_MOST_POINTS = 20


class Shape(NamedTuple):
    """A number's posterior, with a row for each combination of the given states.

    `errors` are relative ones, of its mean and of its standard deviation. `tails` work out, for
    each row, a quantile that lies too far out for these cells.
    """

    cells: Cells
    masses: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    errors: tuple[float, float] = (0, 0)
    unit: str = ""
    tails: Sequence[Callable[[float], float]] = ()

    @classmethod
    def of(cls, cells: Cells, masses: np.ndarray) -> "Shape":
        mean = masses @ cells.middles
        squares = (cells.middles - mean[:, None]) ** 2 + cells.variances
        return cls(cells, masses, mean, (masses * squares).sum(axis=1))

    def __reduce__(self) -> Any:
        return Shape, self[:-1]  # the tails hold formulas, which cannot be pickled

    def is_coarse(self, row: int, level: float, quantile: float) -> bool:
        """Whether the quantile's interval holds over half as much as the tail beyond it."""
        at = int(self.cells.find(np.array([quantile]))[0])
        is_interval = 0 <= at < self.cells.intervals and not self.cells.whole
        return is_interval and 0 < min(level, 1 - level) < 2 * self.masses[row, at]

    def quantile(self, row: int, level: float) -> float:
        """Within a cell, the log density rises as it does from the one neighbour to the other."""
        cells, masses = self.cells, self.masses[row]
        short, even = quantiles(cells, masses, [level * (1 - 1e-9), level]).tolist()
        if short in cells.atoms:  # or rounding may carry it past a point that just reaches it
            return float(short)
        at = int(cells.find(np.array([even]))[0])
        if cells.whole or not 0 < at < cells.intervals - 1 or not masses[at - 1 : at + 2].all():
            return float(round(even)) if cells.whole else even
        near, (low, high) = np.s_[at - 1 : at + 2], cells.edges[at : at + 2]
        logs = np.log(masses[near] / np.diff(cells.edges)[near])
        slopes = np.diff(logs) / np.diff(cells.middles[near]) * (high - low)
        if abs(rise := slopes.mean()) < 1e-9 or abs(slopes[1] - slopes[0]) > 0.5:  # or it jumps
            return even
        share, rise = (even - low) / (high - low), min(rise, 30)
        return float(low + (high - low) * math.log1p(share * math.expm1(rise)) / rise)


class Refined(Distribution):
    """An answer that was not summed exactly. Where it is of one number, it has its `_shape`."""

    __slots__ = ("_shape", "error")

    def _with_error(self, error: float, shape: Shape | None) -> "Refined":
        self.error, self._shape = error, shape
        return self

    def _part(self, where: tuple[int, ...]) -> Distribution:
        shape, plain = self._shape, super()._part(where)
        if shape is not None:
            rows = np.arange(len(shape.mean)).reshape(self.values.shape[:-1])[where].ravel()
            tails = [shape.tails[row] for row in rows if shape.tails]
            own = shape.masses[rows], shape.mean[rows], shape.variance[rows]
            shape = Shape(shape.cells, *own, shape.errors, shape.unit, tails)
        part = Refined(plain._names, plain._states, plain.values, plain._given)
        part._intervened = self._intervened
        return part._with_error(self.error, shape)

    def _by_row(self, numbers: Any) -> Any:
        return np.reshape(numbers, self.values.shape[:-1]) if self._given else float(numbers[0])

    def _settled(self, moment: str, numbers: np.ndarray, error: float) -> Any:
        if error > _REFUSED:
            raise BayesNetError(
                f"the {moment} of {printable(self._names[-1])} does not settle on the finest cells "
                "that the limits allow. It may be infinite, if a tail is heavy or a divisor may be "
                "0. Ask for a quantile or a probability, or bound the number"
            )
        return self._by_row(numbers)

    def expectation(self, values: Values = None) -> Any:
        if values is not None or self._shape is None:
            return super().expectation(values)
        return self._settled("mean", self._shape.mean, self._shape.errors[0])

    def variance(self, values: Values = None) -> Any:
        if values is not None or self._shape is None:
            return super().variance(values)
        return self._settled("variance", self._shape.variance, max(self._shape.errors))

    def quantile(self, q: float) -> Any:
        if (shape := self._shape) is None:
            return super().quantile(q)
        rows, q = enumerate(np.isnan(shape.mean)), checked_level(q)
        is_far = (0 < q < 0.01 or 0.999 < q < 1) and shape.cells.intervals
        if is_far and not shape.tails:
            raise BayesNetError("a copy of an answer has quantiles from 1% to 99.9%. Ask again")

        def find(row: int) -> float:
            if is_far:
                return shape.tails[row](q)
            found = shape.quantile(row, q)
            return shape.tails[row](q) if shape.tails and shape.is_coarse(row, q, found) else found

        with np.errstate(all="ignore"):
            return self._by_row([np.nan if void else find(row) for row, void in rows])

    def _row_moments(self, row: int) -> tuple[str, str] | None:
        if (shape := self._shape) is None:
            return super()._row_moments(row)
        spread = math.sqrt(shape.variance[row])
        mean, sd = spelled_moments(shape.mean[row], spread, shape.unit, self._digits)
        lacking = np.maximum.accumulate(shape.errors) > _REFUSED
        return "undefined" if lacking[0] else mean, "undefined" if lacking[1] else sd


def overall(errors: np.ndarray) -> float:
    """The worst. A moment that does not settle is refused when it is asked for, and not here."""
    return float(max([errors[0], *errors[errors <= _REFUSED]]))


def check_errors(*found: np.ndarray) -> None:
    """Refuse probabilities that are too far off, and warn if anything misses the tolerance."""
    error, worst = max(errors[0] for errors in found), max(map(overall, found))
    if error > _REFUSED:
        amount = f"{error:.0%}" if error < 1 else "more than itself"
        cause = f"on the finest cells that the limits allow, the answer may be off by {amount}"
        raise TooLargeError(cause, remedy=SAMPLE_INSTEAD)
    if worst > (tolerance := current_resources().tolerance):
        cause = f"the answer's relative error is about {worst:.2g}"
        warn(f"{cause}, where {tolerance:g} was aimed at", remedy=SAMPLE_INSTEAD)


def round_bins(cells: Cells, masses: np.ndarray) -> Bins:
    """Some ten round intervals over the posterior, and a state for each point that stands out."""
    atoms = np.arange(cells.intervals, cells.size)
    atoms = atoms[masses[atoms] > 0]
    if cells.intervals or len(atoms) > _MOST_POINTS:
        atoms = atoms[masses[atoms] > (1 if cells.whole else 0.05)]
    rest, points = masses.copy(), cells.middles[atoms].tolist()
    rest[atoms] = 0
    cuts = _round_numbers(cells, rest) if rest.any() else []
    return Bins(tuple(sorted([*{*cuts, *points}, *points])))


def interval_names(bins: Bins, whole: bool) -> tuple[str, ...]:
    if not whole:
        return bins.names
    ends = zip(*(map(spelled, each.tolist()) for each in bins.whole_ends), strict=True)
    names = (a if a == b else f"[{a}, {b}]" for a, b in ends)
    return tuple(name.replace("[-inf", "(-inf").replace("inf]", "inf)") for name in names)


def _round_numbers(cells: Cells, masses: np.ndarray) -> list[float]:
    (low, middle, high), whole = quantiles(cells, masses, [0.01, 0.5, 0.99]).tolist(), cells.whole
    if whole and high - low < _MOST_POINTS:
        return np.arange(round(low) - 1.0, round(high) + 1).tolist()
    if high - low <= 1e-7 * abs(middle):  # it is all but a point, which no cut may split
        digits = 3 - math.floor(math.log10(abs(middle) or 1))
        return [round(middle + side * 10.0**-digits, digits) for side in (-1, 1)]
    if low > 0 and high > 30 * middle:  # a long tail shows in steps that grow
        first, last = math.floor(math.log10(max(low, middle / 100))), math.floor(math.log10(high))
        powers = range(first, last + 1, 1 + (last - first) // 12)
        found = [float(f"{d}e{p}") for p in powers for d in ((1, 3) if last - first < 7 else (1,))]
    else:
        power = math.floor(math.log10((high - low) / 10))
        steps = np.array([1, 2, 5, 10]) * 10.0**power
        step = steps[np.abs(np.log((high - low) / 10 / steps)).argmin()]
        multiples = range(math.ceil(low / step), math.floor(high / step) + 1)
        found = [float(f"{i * step:.12g}") for i in multiples]
    return [cut for cut in found if low < cut < high and not (whole and cut % 1)]
