"""A variable's scale: what ties its states to numbers, and to a column of data."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayesnet.base.text import printable
from bayesnet.model.bins import Bins
from bayesnet.model.dates import DATE_TYPES, spelled_date
from bayesnet.model.states import as_number

TYPES = ("integer", "number", "boolean", "text", *DATE_TYPES)


@dataclass(frozen=True)
class Scale:
    """The key `bins` (with `range`, `closed` and `falling`), and those named as its fields are."""

    bins: Bins | None = None
    values: tuple[float, ...] | None = None  # one for each state, as declared
    unit: str = ""
    type: str = ""  # what a column of data holds for it: one of TYPES
    spreads: tuple[float, ...] | None = None  # the standard deviation within each bin
    extent: tuple[float, ...] | None = None  # how low and how high its column of data went
    outside: str = ""  # what becomes of a distribution beyond the states: "drop" or "ends"

    def __post_init__(self) -> None:
        if self.bins is not None and self.bins.dated != self.dated:
            object.__setattr__(self, "bins", replace(self.bins, dated=self.dated))

    @property
    def dated(self) -> bool:
        """Whether its numbers are those of dates, as `as_days` gives them."""
        return self.type in DATE_TYPES

    @property
    def is_whole(self) -> bool:
        return self.type in ("integer", "date")

    @property
    def is_spread(self) -> bool:
        """Whether, in arithmetic, the variable is spread evenly over its bin."""
        if self.bins is None or self.values is not None:
            return False
        return bool(np.isfinite(self.bins.edges).all())

    def numbers(self, states: Sequence[str]) -> tuple[float, ...] | None:
        """Each state's number: its value, its name or its bin's middle, if all have one."""
        if self.values is not None:
            return self.values
        if states and None not in map(as_number, states):
            return tuple(float(state.strip()) for state in states)
        if self.bins is None or np.isnan(self.bins.middles).any():
            return None
        return tuple(self.bins.middles.tolist())

    @property
    def points(self) -> np.ndarray:
        """A number within each bin: its value, or else its middle; NaN if it has neither.

        For integers and dates it is the nearest whole number, if the bin holds one.
        """
        assert self.bins is not None
        numbers = self.bins.middles
        if self.values is not None:
            values = np.array(self.values)
            numbers = np.where(self.bins.find(values) == np.arange(len(values)), values, numbers)
        if self.is_whole:
            first, last = self.bins.whole_ends
            numbers = np.where(first <= last, numbers.round().clip(first, last), numbers)
        return numbers

    def extremes(self, *, counts: bool) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest number that each bin can hold.

        A measurement is never exactly on a cut, so `< 65` and `<= 65` agree. A count can be.
        """
        assert self.bins is not None
        if counts or self.is_whole:
            first, last = self.bins.whole_ends
            return np.minimum(first, last), last
        lows, highs = self.bins.ends
        lowest, highest = np.nextafter(lows, highs), np.nextafter(highs, lows)
        if self.values is None:
            return lowest, highest
        values = np.clip(self.values, lows, highs)
        return np.minimum(lowest, values), np.maximum(highest, values)


class NumericStates(tuple[str, ...]):
    """States that bring their numbers and their scale along, into every Distribution over them."""

    numbers: Sequence[float]
    scale: Scale

    def moments(self, probabilities: np.ndarray) -> tuple[str, str]:
        """The mean and the standard deviation, as text with their unit."""
        numbers, within = np.array(self.numbers), np.square(self.scale.spreads or 0)
        with np.errstate(over="ignore", invalid="ignore"):
            mean = float(probabilities @ numbers)
            sd = math.sqrt(probabilities @ ((numbers - mean) ** 2 + within))
        if self.scale.bins and self.scale.dated and math.isfinite(mean):
            return spelled_date(round(mean) if sd > 1 else mean), f"{_rounded(sd, 0, 3)} days"
        return spelled_moments(mean, sd, self.scale.unit)


def spelled_moments(mean: float, sd: float, unit: str, digits: int = 11) -> tuple[str, str]:
    unit = f" {printable(unit)}" if unit else ""
    shown = 0.0 if abs(mean) < 10.0 ** -(digits + 1) * sd else mean
    return _rounded(shown, sd, min(digits, 4)) + unit, _rounded(sd, 0, min(digits, 3)) + unit


def _rounded(number: float, spread: float, digits: int) -> str:
    """So many digits, or more where the spread is finer. Everyday sizes get no exponent."""
    size = abs(number)
    if 0 < spread < size < math.inf:
        digits = max(digits, min(12, math.floor(math.log10(size) - math.log10(spread)) + 2))
    if 1 <= size < 1e12:
        digits = max(digits, math.floor(math.log10(size + 0.5)) + 1)
    return f"{number:.{digits}g}"
