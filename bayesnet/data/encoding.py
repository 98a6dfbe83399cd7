"""The one encoder: from a frame's columns to numbers, dates and the positions of states."""

import re
from collections.abc import Hashable, Iterable
from contextlib import suppress
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.text import quoted
from bayesnet.data.distinct import factorize, factorize_loosely
from bayesnet.data.frames import row_name
from bayesnet.errors import EvidenceError, Remedy
from bayesnet.model.bins import Bins
from bayesnet.model.dates import MICROSECONDS_A_DAY, as_days
from bayesnet.model.states import StateIndex, as_number, folded, is_missing

EMPTY = -1
_UNKNOWN = -2
# The one list of what people and programs write in a cell that has no value.
_MARKERS = frozenset(["", "?", "na", "n/a", "#n/a", "nan"])
_SKIP_UNKNOWN = Remedy(
    'To take such cells as empty, pass unknown="skip"',
    "To take such cells as empty, give --skip-unknown",
)
LOCAL_DATE = re.compile(
    r"\s*(\d{4}[./]\d\d?[./]\d\d?|(\w{1,9}[-./, ]{1,2}){2}\d{4})( [\d:]+( [AP]M)?)?\s*"
)
_ORDERS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


def is_gap(value: object) -> bool:
    """Whether the value is null, blank, or a marker in any letter case.

    Ask only once the value has been found to be no state: `NA` may be a region.
    """
    if not isinstance(value, str):
        return is_missing(value)
    return folded(value) in _MARKERS and value.strip() != "Na"  # sodium


def check_unknown(unknown: object, *, fitting: bool = False) -> None:
    """Raise unless this says what to do with a value that means no state."""
    allowed = ("error", "skip", "add") if fitting else ("error", "skip")
    if not (isinstance(unknown, str) and unknown in allowed):
        raise EvidenceError(
            f'unknown cannot be {quoted(unknown)}. It is "error", "skip" (take the cell as empty) '
            'or, in fit and partial_fit, "add" (make a new state)'
        )


def code_type(states: int) -> np.dtype:
    """The smallest type that holds the codes of so many states."""
    return np.min_scalar_type(-max(states, 2))


def encode(column: pd.Series, index: StateIndex, *, unseen: list[Any] | None = None) -> np.ndarray:
    """The position of each cell's state, or EMPTY, in the type that `code_type` gives.

    A value that means no state is an EvidenceError. Given a list `unseen`, such a value is
    appended to it, once, and its cells count as empty.
    """
    dtype = code_type(len(index.states))
    bins = index.bins
    if bins is not None and column.dtype.kind in ("M" if bins.dated else "iuf"):
        numbers = _numbers_for(column, bins)
        codes = bins.find(numbers).astype(dtype)
        rows = np.flatnonzero((codes < 0) & ~np.isnan(numbers))
    else:
        positions, values = factorize_loosely(column)
        if bins is not None and bins.dated:
            values = with_iso_dates(values, column.name)
        found = [_code(value, index) for value in values]
        if found == list(range(len(found))):
            return positions.astype(dtype)
        codes = np.array([*found, EMPTY], dtype).take(positions)
        if _UNKNOWN not in found:
            return codes
        rows = np.flatnonzero(codes == _UNKNOWN)
    if len(rows):
        if unseen is None:
            cause = index.unknown(column.iloc[rows[0]], str(column.name))
            raise EvidenceError(
                f"Column {quoted(column.name)}, {row_name(column, rows[0])}: {cause}",
                remedy=_SKIP_UNKNOWN,
            )
        unseen += column.iloc[rows].drop_duplicates().tolist()
        codes[rows] = EMPTY
    return codes


def _code(value: object, index: StateIndex) -> int:
    position = None if is_missing(value) else index.find(value)
    if position is not None:
        return position
    return EMPTY if is_gap(value) else _UNKNOWN


def _numbers_for(column: pd.Series, bins: Bins) -> np.ndarray:
    """The column as floats. A narrow float that stands for a cut, as 0.1 does, becomes that cut."""
    numbers = as_numbers(column, dated=bins.dated)
    stored = getattr(column.dtype, "numpy_dtype", getattr(column.dtype, "subtype", column.dtype))
    if stored not in (np.float32, np.float16):
        return numbers
    with np.errstate(over="ignore"):
        narrow = bins.edges.astype(stored)
    edges = bins.edges[narrow.astype(str).astype(np.float64) == bins.edges]
    if not len(edges):
        return numbers
    rounded = edges.astype(stored).astype(np.float64)
    nearest = np.searchsorted(rounded[:-1], numbers)
    return np.where(rounded[nearest] == numbers, edges[nearest], numbers)


def as_numbers(
    column: pd.Series, unseen: list[Any] | None = None, *, dated: bool = False
) -> np.ndarray:
    """A numeric column as floats, NaN where it is empty. `unseen` is as in `encode`.

    With `dated` the column holds dates, and the numbers are their days.
    """
    if dated and column.dtype.kind == "M":
        moments = pd.to_datetime(column, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
        return np.where(np.isnat(moments), np.nan, moments.view(np.int64) / MICROSECONDS_A_DAY)
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64, na_value=np.nan)
    positions, values = factorize(column)
    if dated:
        numbers = list(map(as_days, with_iso_dates(values, column.name)))
    else:
        numbers = [as_number(str(value)) for value in values]
    strays = [
        values[position]
        for position in pd.unique(positions[positions >= 0])
        if numbers[position] is None and not is_gap(values[position])
    ]
    if unseen is not None:
        unseen += strays
    elif strays:
        raise EvidenceError(
            f"The column {quoted(column.name)} is numeric, but holds {quoted(strays[0])}. "
            "Make that cell a number, or leave it empty"
        )
    return np.array([*numbers, None], np.float64)[positions]


def date_readings(values: Iterable[Any]) -> list[dict[str, str]]:
    """Each way to respell all the dates like `31/01/2024` or `31 Jan 2024` as `2024-01-31`."""
    texts = [value for value in values if isinstance(value, str) and LOCAL_DATE.fullmatch(value)]
    if not texts:
        return []
    plain, found = [re.sub("[-./, ]+", " ", text.strip()) for text in texts], set()
    for order, time in product(_ORDERS, _TIMES):
        with suppress(ValueError):
            found.add(tuple(pd.to_datetime(plain, format=order + time).astype(str)))
    return [dict(zip(texts, spellings, strict=True)) for spellings in sorted(found)]


def with_iso_dates(values: list[Any], label: Hashable) -> list[Any]:
    """A column's distinct values, with such dates respelled. A doubt is an error."""
    first, *others = date_readings(values) or [{}]
    if others:
        text = next(text for text in first if first[text] != others[0][text])
        raise EvidenceError(
            f"In the column {quoted(label)}, {quoted(text)} may be {first[text]} or "
            f"{others[0][text]}, and no other row tells which. Write the dates as 2024-03-01"
        )
    return [first.get(value, value) if isinstance(value, str) else value for value in values]
