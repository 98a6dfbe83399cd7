"""Working on a frame by partition, never collecting its rows. A pandas frame is one partition."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.data.frames import is_dask
from bayesnet.data.weights import checked_weights
from bayesnet.errors import EvidenceError

_FAN_IN = 8
_WEIGHTS = "\0weight"  # a label that no user's column has


class Weighted(NamedTuple):
    """Rows in memory, and their weights if they have any."""

    frame: pd.DataFrame
    weights: np.ndarray | None


class Partitions:
    """The parts of a frame, or what a function made of each. Dask's stay with its workers."""

    def __init__(self, parts: list[Any], lazy: bool) -> None:
        self._parts, self._lazy = parts, lazy
        self.threads = 1 if lazy else None  # for one part: Dask spreads them over the cores itself

    @classmethod
    def of(cls, frame: Any) -> "Partitions":
        return cls(frame.to_delayed(), True) if is_dask(frame) else cls([frame], False)

    def map(self, function: Callable[..., Any], *arguments: Any) -> "Partitions":
        """`function(part, *arguments)` for each part. The function and arguments must pickle."""
        if not self._lazy:
            return Partitions([function(part, *arguments) for part in self._parts], False)
        from dask import delayed

        call = delayed(_Call(function, arguments), pure=False)
        return Partitions([call(part) for part in self._parts], True)

    def persist(self) -> "Partitions":
        """The same parts, computed now and kept where they were computed."""
        if not self._lazy:
            return self
        from dask import persist

        return Partitions(list(persist(*self._parts)), True)

    def reduce(self, merge: Callable[[Any, Any], Any]) -> Any:
        """The parts merged two at a time, in order. Only the result leaves the workers."""
        if not self._lazy:
            return reduce(merge, self._parts)
        from dask import delayed

        parts, fold = self._parts, delayed(reduce)
        while len(parts) > 1:
            parts = [fold(merge, parts[i : i + _FAN_IN]) for i in range(0, len(parts), _FAN_IN)]
        return parts[0].compute()

    def sum(self, statistic: Callable[..., Any], *arguments: Any) -> Any:
        """The sum of `statistic(part, *arguments)`: numbers or arrays, also in tuples and lists."""
        return self.map(statistic, *arguments).reduce(_add)


class _Call:
    """A function with its arguments, which Dask would otherwise search through and rebuild."""

    def __init__(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> None:
        self.function, self.arguments = function, arguments

    def __call__(self, part: Any) -> Any:
        return self.function(part, *self.arguments)


def _add(first: Any, second: Any) -> Any:
    if isinstance(first, tuple | list):
        sums = map(_add, first, second)
        return getattr(first, "_make", type(first))(sums)
    return first + second


def summed(frame: Any, statistic: Callable[..., Any], *arguments: Any) -> Any:
    """The sum of `statistic(partition, *arguments)` over a pandas or a Dask frame."""
    return Partitions.of(frame).sum(statistic, *arguments)


def weighted(frame: Any, weights: Any) -> Partitions:
    """The frame as Weighted rows, partition by partition."""
    if is_dask(frame) and is_dask(weights):
        frame, weights = frame.assign(**{_WEIGHTS: weights}), _WEIGHTS
    elif is_dask(frame) and not isinstance(weights, str | int | None):
        raise EvidenceError("weights: for a Dask frame, give a column's name or a Dask Series")
    return Partitions.of(frame).map(_with_weights, weights)


def _with_weights(part: pd.DataFrame, weights: Any) -> Weighted:
    return Weighted(part, checked_weights(part, weights))
