"""One branch of a formula that gives a number, worked out for some values of its parents."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bayesnet.rules.formula.distributions import Law, Tails, special


class Piece(NamedTuple):
    """With the chance `weight`, the number is drawn from `law`, or else is the one argument.

    A law is cut off at the ends of `within`, if there is one, and scaled up to 1.
    """

    weight: np.ndarray
    law: Law | None
    arguments: list[np.ndarray]
    within: tuple[float, float] | None = None

    def changed(self, change: Callable[[np.ndarray], np.ndarray]) -> "Piece":
        return Piece(change(self.weight), self.law, list(map(change, self.arguments)), self.within)

    def at(self, where: Any) -> "Piece":
        return self.changed(lambda array: array[where])

    @property
    def is_point(self) -> np.ndarray:
        """Where the number is its first argument."""
        if self.law is None or self.law.point is None:
            return np.array(self.law is None)
        return np.asarray(self.law.point(*self.arguments))

    def support(self) -> tuple[Any, Any]:
        first = self.arguments[0]
        if self.law is None:
            return first, first
        by_name = dict(zip(self.law.parameters, self.arguments, strict=True))
        low, high = (by_name.get(end, end) for end in self.law.support)
        if self.within is not None:
            low, high = np.maximum(low, self.within[0]), np.minimum(high, self.within[1])
        if (is_point := self.is_point).any():
            return np.where(is_point, first, low), np.where(is_point, first, high)
        return low, high

    def _tails(self, x: np.ndarray) -> Tails:
        assert self.law is not None
        x = np.clip(x, -1e300, 1e300)
        return self.law.tails(np.floor(x) if self.law.discrete else x, *self.arguments)

    def _ends(self) -> tuple[float, float]:
        """The range, as the numbers above the first and up to the second."""
        assert self.within is not None
        return math.nextafter(self.within[0], -math.inf), self.within[1]

    def kept(self) -> np.ndarray:
        """The share of the law that is within the range."""
        if self.within is None or self.law is None:
            return np.array(1.0)
        (a, above_a), (b, above_b) = (self._tails(np.array(end)) for end in self._ends())
        return np.where(self.is_point, 1.0, np.where(b <= 0.5, b - a, above_a - above_b))

    def masses(self, bounds: np.ndarray) -> np.ndarray:
        """The law's mass above each bound and up to the next, on a new last axis."""
        if self.within is not None:
            bounds = np.clip(bounds, *self._ends())
        # The bounds are few, so they go first in memory, where they leave NumPy's loops long.
        shape = np.broadcast_shapes(*(argument.shape for argument in self.arguments))
        column = bounds.reshape(-1, *[1] * len(shape))
        below, above = np.empty((2, len(bounds), *shape))
        finite = np.s_[int(np.isinf(bounds[0])) : len(bounds) - int(np.isinf(bounds[-1]))]
        below[0], above[0], below[-1], above[-1] = 0, 1, 1, 0
        below[finite], above[finite] = self._tails(column[finite])
        # Rounding may spoil a difference of numbers near 1, but not one of their complements.
        masses = np.where(below[1:] <= 0.5, below[1:] - below[:-1], above[:-1] - above[1:])
        masses = np.moveaxis(np.maximum(masses, 0, out=masses), 0, -1)
        return masses if self.within is None else masses / self.kept()[..., None]

    def quantile(self, score: np.ndarray) -> np.ndarray:
        """The number that has as much below it as a normal distribution has below `score`."""
        if self.law is None:
            return self.arguments[0] + 0 * score
        if self.within is not None:
            (low, _), (_, high) = (self._tails(np.array(end)) for end in self._ends())
            kept = self.kept()
            below, above = low + kept * special.ndtr(score), high + kept * special.ndtr(-score)
            score = np.where(below < 0.5, special.ndtri(below), -special.ndtri(above))
        numbers, (low, high) = self.law.quantile(score, *self.arguments), self.support()
        numbers = numbers if np.isfinite(numbers).all() else np.nan_to_num(numbers)
        return np.minimum(np.maximum(numbers, low), high)

    def log_density(self, x: np.ndarray | float) -> np.ndarray:
        """Of the law and the weight together. Minus infinity where the number is a point."""
        assert self.law is not None
        logs = self.law.log_density(x, *self.arguments) + np.log(self.weight / self.kept())
        low, high = self.support()
        holds = (x >= low) & (x <= high) & ~np.isnan(logs) & ~self.is_point
        if self.law.discrete:
            holds = holds & (x == np.round(x))
        return np.where(holds, np.minimum(logs, 700), -np.inf)  # a density may be unbounded
