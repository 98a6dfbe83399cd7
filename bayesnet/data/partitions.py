"""Working on a frame by partition, never collecting its rows. A pandas frame is one partition."""

import sys
from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import Any

import pandas as pd

from bayesnet.data.distinct import factorize
from bayesnet.data.encoding import name_states
from bayesnet.errors import EvidenceError

_FAN_IN = 8
_Values = dict[tuple[Any, ...], bool]
"""The distinct values that partitions found in a column, and whether they are categories."""


def is_dask(frame: object) -> bool:
    """Whether this is a Dask DataFrame or Series. Dask is never imported to find out."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(frame, module.DataFrame | module.Series)


def check_frame(frame: object) -> None:
    """Raise unless this is a pandas or a Dask DataFrame."""
    if not (isinstance(frame, pd.DataFrame) or (is_dask(frame) and hasattr(frame, "columns"))):
        raise EvidenceError(
            f"The data must be a DataFrame with a column per variable, not {type(frame).__name__}. "
            "Convert it with pandas.DataFrame(…), or read a file with pandas.read_csv(…)"
        )


class Partitions:
    """The parts of a frame, or what a function made of each. Dask's stay with its workers."""

    def __init__(self, parts: list[Any], lazy: bool) -> None:
        self._parts, self._lazy = parts, lazy
        self.threads = 1 if lazy else None  # for one part: Dask spreads them over the cores itself

    @classmethod
    def of(cls, frame: Any) -> "Partitions":
        check_frame(frame)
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


def frame_states(frame: Any, groups: Sequence[Sequence[Hashable]]) -> list[tuple[str, ...]]:
    """The states of each group of columns, as `infer_states` would find them in all their cells."""
    found = Partitions.of(frame).map(_distinct, groups).reduce(_unite)
    states = []
    for labels, kinds in zip(groups, found, strict=True):
        declared = all(kinds.values())
        values = [value for each in kinds for value in each]
        if declared and len(kinds) > 1:  # categories that differ between parts have no one order
            values.sort(key=lambda value: (isinstance(value, str), value))
        states.append(name_states(values, labels[0], declared=declared))
    return states


def _distinct(part: pd.DataFrame, groups: Sequence[Sequence[Hashable]]) -> list[_Values]:
    return [
        {
            tuple(values): isinstance(column.dtype, pd.CategoricalDtype)
            for column in (part[label] for label in labels)
            if (values := factorize(column)[1])
        }
        for labels in groups
    ]


def _unite(first: list[_Values], second: list[_Values]) -> list[_Values]:
    return [one | other for one, other in zip(first, second, strict=True)]
