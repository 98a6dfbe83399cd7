"""Conjugate priors. Each is immutable, and `update` returns the posterior.

SciPy is imported by `interval` alone, so that updating needs only NumPy.
"""

import math
import reprlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from statistics import NormalDist
from typing import Any

import numpy as np

from bayesnet.base.arrays import sum_of_others
from bayesnet.base.text import counted
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.model.arguments import check_share

Numbers = float | Iterable[float]


@dataclass(frozen=True)
class Beta:
    """A belief about a probability, as if after `a` successes and `b` failures."""

    a: float
    b: float

    def __post_init__(self) -> None:
        vars(self).update(a=positive(self.a, "Beta: a"), b=positive(self.b, "Beta: b"))

    @property
    def mean(self) -> float:
        return float(self._pair.mean[0])

    @property
    def variance(self) -> float:
        return float(self._pair.variance[0])

    @property
    def mode(self) -> float:
        """The peak, which may be 0 or 1. A density that is flat or U-shaped raises."""
        return float(_peak(self, np.array([self.a, self.b]))[0])

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """The central credible interval."""
        lower, upper = self._pair.interval(level)
        return float(lower[0]), float(upper[0])

    def update(self, xs: Numbers) -> "Beta":
        """The posterior after outcomes that are 1 or True for a success, else 0 or False."""
        seen = _vector(xs, "Beta.update")
        cure = "an outcome is 0 or 1. For totals, use Beta(a + successes, b + failures)"
        _require((seen == 0) | (seen == 1), seen, "Beta.update", cure)
        successes = int(seen.sum())
        return Beta(self.a + successes, self.b + (len(seen) - successes))

    @property
    def _pair(self) -> "Dirichlet":
        return Dirichlet((self.a, self.b))


@dataclass(frozen=True, init=False)
class Dirichlet:
    """A belief about the probabilities of several categories, as if after these counts.

    `mean`, `variance`, `mode` and the ends of `interval` are arrays in the order of `counts`.
    """

    counts: tuple[float, ...]

    def __init__(self, counts: Iterable[float]) -> None:
        numbers = _vector(counts, "Dirichlet", ModelError)
        if len(numbers) < 2:
            raise ModelError("Dirichlet: give a count for each of two or more categories")
        _require(numbers > 0, numbers, "Dirichlet", "give counts above 0", ModelError)
        vars(self).update(counts=tuple(numbers.tolist()))

    @property
    def mean(self) -> np.ndarray:
        return np.array(self.counts) / sum(self.counts)

    @property
    def variance(self) -> np.ndarray:
        total = sum(self.counts)
        return self.mean * (sum_of_others(np.array(self.counts)) / total) / (total + 1)

    @property
    def mode(self) -> np.ndarray:
        """The peak, where a count below 1 has probability 0. With no one peak, it raises."""
        return _peak(self, np.array(self.counts))

    def interval(self, level: float = 0.9) -> tuple[np.ndarray, np.ndarray]:
        """The lower and the upper ends of each category's own central credible interval."""
        from scipy.special import betainccinv, betaincinv

        marginals = self.counts, sum_of_others(np.array(self.counts)), _tail(level)
        return betaincinv(*marginals), betainccinv(*marginals)

    def update(self, counts: Iterable[float]) -> "Dirichlet":
        """The posterior after seeing each category so many times, in the prior's order."""
        seen = _vector(counts, "Dirichlet.update")
        if len(seen) != len(self.counts):
            raise EvidenceError(
                f"Dirichlet.update: {counted(len(seen), 'count')} for {len(self.counts)} "
                "categories. Give one for each, with 0 for those not seen"
            )
        _require(seen >= 0, seen, "Dirichlet.update", "a count is 0 or more")
        return Dirichlet(seen + self.counts)


def _peak(distribution: Beta | Dirichlet, counts: np.ndarray) -> np.ndarray:
    excess = np.maximum(counts - 1, 0)
    if excess.any():
        return excess / excess.sum()
    if np.count_nonzero(counts == 1) == 1:  # the others, all below 1, pull towards 0
        return (counts == 1).astype(np.float64)
    raise ModelError(
        f"{distribution} has no single mode: its density is flat, or has several peaks. "
        "Use its mean"
    )


@dataclass(frozen=True)
class Normal:
    """A belief about the mean of a normal whose variance is known."""

    mean: float
    variance: float

    def __post_init__(self) -> None:
        vars(self).update(
            mean=_finite(self.mean, "Normal: the mean"),
            variance=positive(self.variance, "Normal: the variance"),
        )

    @property
    def mode(self) -> float:
        return self.mean

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """The central credible interval."""
        reach = -NormalDist().inv_cdf(_tail(level)) * math.sqrt(self.variance)
        return self.mean - reach, self.mean + reach

    def update(self, xs: Numbers, noise_variance: float = 1) -> "Normal":
        """The posterior after measurements of the mean, each with this variance."""
        noise = positive(noise_variance, "Normal.update: noise_variance")
        seen = _vector(xs, "Normal.update")
        if not len(seen):
            return self
        noise /= len(seen)
        to_data, to_prior = self.variance / (self.variance + noise), noise / (self.variance + noise)
        return Normal(to_prior * self.mean + to_data * float(seen.mean()), to_data * noise)


@dataclass(frozen=True)
class Gamma:
    """A belief about the precision of a normal whose mean is known: shape `a`, rate `b`."""

    a: float
    b: float

    def __post_init__(self) -> None:
        vars(self).update(a=positive(self.a, "Gamma: a"), b=positive(self.b, "Gamma: b"))

    @property
    def mean(self) -> float:
        return self.a / self.b

    @property
    def variance(self) -> float:
        return self.mean / self.b

    @property
    def mode(self) -> float:
        """The peak, which is 0 where `a` is at most 1."""
        return max(self.a - 1, 0) / self.b

    def interval(self, level: float = 0.9) -> tuple[float, float]:
        """The central credible interval."""
        from scipy.special import gammainccinv, gammaincinv

        lower, upper = gammaincinv(self.a, _tail(level)), gammainccinv(self.a, _tail(level))
        return float(lower) / self.b, float(upper) / self.b

    def update(self, xs: Numbers, mean: float = 0) -> "Gamma":
        """The posterior after draws from a normal with this mean."""
        deviations = _vector(xs, "Gamma.update") - _finite(mean, "Gamma.update: the mean")
        return Gamma(self.a + len(deviations) / 2, self.b + float(deviations @ deviations) / 2)


def _finite(value: object, label: str) -> float:
    if not isinstance(value, Real | Decimal) or not math.isfinite(value):
        raise ModelError(f"{label} is {reprlib.repr(value)}: give a finite number")
    return float(value)


def positive(value: object, label: str) -> float:
    if (number := _finite(value, label)) <= 0:
        raise ModelError(f"{label} is {number:g}: give a number above 0")
    return number


def _tail(level: float) -> float:
    """The probability on each side of a central interval."""
    check_share("level", level, 0.9)
    return (1 - level) / 2


def _vector(values: Any, label: str, error: type[Exception] = EvidenceError) -> np.ndarray:
    """One finite number, or a flat sequence of them, as an array."""
    wrong = f"{label}: give a number or a flat list of numbers, not {reprlib.repr(values)}"
    if isinstance(values, str | bytes | Mapping | set | frozenset):
        raise error(wrong)
    if not hasattr(values, "__array__"):
        values = list(values) if isinstance(values, Iterable) else [values]
    try:
        numbers = np.array(values, dtype=np.float64, ndmin=1)
    except (TypeError, ValueError):
        raise error(wrong) from None
    if numbers.ndim != 1:
        raise error(f"{label}: give a flat list of numbers, not the shape {numbers.shape}")
    _require(np.isfinite(numbers), numbers, label, "give finite numbers, with no gaps", error)
    return numbers


def _require(
    valid: np.ndarray,
    numbers: np.ndarray,
    label: str,
    cure: str,
    error: type[Exception] = EvidenceError,
) -> None:
    """Raise for the first of the numbers that is not valid."""
    if not valid.all():
        at = int(valid.argmin())
        raise error(f"{label}: the value at position {at} is {numbers[at]:g}: {cure}")
