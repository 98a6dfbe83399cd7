"""From codes back to values: of the type that the training columns had, or like a given column."""

import math
from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from bayesnet.base.text import listing, printable, quoted
from bayesnet.data.distinct import factorize
from bayesnet.data.encoding import is_gap
from bayesnet.data.kinds import apparent_type
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.model.dates import DATE_TYPES, MICROSECONDS_A_DAY, as_days
from bayesnet.model.scale import Scale
from bayesnet.model.states import StateIndex, as_number, state_name
from bayesnet.model.variable import Variable

_MOST_SPREAD = 0.5  # of the variance that a bin can hold; more would pile the draws on its ends
_NULLABLE = {"b": "boolean", "i": "Int64", "u": "UInt64"}


def check_as_data(as_data: object) -> None:
    if not (as_data is None or isinstance(as_data, bool | np.bool_)):
        raise EvidenceError(f"as_data is True or False, not {quoted(as_data)}")


def data_type(variable: Variable) -> str:
    """The variable's `type`, or else what its bins or the spelling of its states suggest."""
    if variable.scale.type:
        return variable.scale.type
    return "number" if variable.scale.bins is not None else apparent_type(variable.states)


def gives_values(variable: Variable, as_data: bool | None) -> bool:
    """Whether to give values, not the states' names: by default, if it has a type that it fits."""
    if data_type(variable) == "text" or not (variable.scale.type if as_data is None else as_data):
        return False
    try:
        return bool(as_data) or len(typed(np.arange(len(variable.states)), variable)) > 0
    except ModelError:
        return False


def typed(
    codes: np.ndarray, variable: Variable, random: np.random.Generator | None = None
) -> ExtensionArray:
    """The states as values of the variable's `data_type`, which is not text; null for no state.

    A bin gives its value or, with `random`, a draw from within it.
    """
    kind = data_type(variable)
    if variable.scale.bins is None:
        return _state_values(variable, kind).take(codes, allow_fill=True)
    centres = variable.scale.points
    if lacking := [s for s in np.flatnonzero(np.isnan(centres)) if s in codes]:
        state = quoted(variable.states[lacking[0]])
        raise ModelError(
            f"{printable(variable.label)}: no number stands for {state}, which is open at one end. "
            "Give the variable a range or values, or leave out as_data"
        )
    return of_type(_bin_numbers(codes, variable.scale, random), kind)


def given_number(value: object, variable: Variable) -> float | None:
    """The number that a finding gives to a variable with bins, unless it names a state."""
    if variable.scale.bins is None or isinstance(value, bool):
        return None
    if isinstance(value, str) and value in variable.state_index.exact:
        return None
    return as_days(value) if variable.scale.dated else as_number(str(value))


def _state_values(variable: Variable, kind: str) -> ExtensionArray:
    states = variable.states
    if kind == "boolean":
        true = variable.state_index.find(True)
        if true is not None or variable.state_index.find(False) is not None:
            return pd.array([state == true for state in range(len(states))], "boolean")
    elif kind in DATE_TYPES:
        if None not in (days := list(map(as_days, states))):
            return of_type(np.array(days), kind)
    elif kind == "integer" and all(state.removeprefix("-").isdecimal() for state in states):
        return pd.array([int(state) for state in states])  # a float would lose a long one's digits
    elif None not in (numbers := list(variable.scale.values or map(as_number, states))):
        return of_type(np.array(numbers), kind)
    raise ModelError(
        f"{printable(variable.label)} has the type {kind}, which its states ({listing(states)}) "
        "do not spell. Change its type, or leave out as_data"
    )


def of_type(numbers: np.ndarray, kind: str) -> ExtensionArray:
    if kind in DATE_TYPES:
        return pd.array((numbers * MICROSECONDS_A_DAY).round().astype("M8[us]"))
    known = numbers[~np.isnan(numbers)]
    if kind == "integer" and np.all((known == known.round()) & (np.abs(known) < 2**63)):
        return pd.array(numbers, "Int64")
    return pd.array(numbers, np.dtype(np.float64))


def as_column(values: ExtensionArray) -> ExtensionArray | np.ndarray:
    """Plain NumPy integers and booleans where none is null, as a column usually has them."""
    plain = getattr(values.dtype, "numpy_dtype", None)
    return values if plain is None or values.isna().any() else values.to_numpy(plain)


def _bin_numbers(codes: np.ndarray, scale: Scale, random: np.random.Generator | None) -> np.ndarray:
    """Each bin's value or, with `random`, a draw from a beta distribution with that as its mean.

    It has the bin's spread. If none is known, it is uniform where the value is the middle.
    """
    if random is None:
        return np.append(scale.points, np.nan)[codes]
    assert scale.bins is not None
    whole = scale.is_whole and bool(np.all(np.less_equal(*scale.bins.whole_ends)))
    centres = replace(scale, type="datetime" if scale.dated else "number").points
    first, last = _ends(scale, centres, whole)
    centres, width = centres.clip(first, last), last - first
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.nan_to_num((centres - first) / width).clip(1e-12, 1 - 1e-12)
        strength = 1 / np.maximum(mean, 1 - mean)
        if scale.spreads is not None:
            share = (np.array(scale.spreads) / width) ** 2 / (mean * (1 - mean))
            if whole:  # the binomial draw below adds a variance of its own
                share = (share * width - 1) / (width - 1)
            strength = 1 / np.nan_to_num(share).clip(1e-9, _MOST_SPREAD) - 1
    offsets = random.beta((mean * strength)[codes], ((1 - mean) * strength)[codes])
    if whole:
        trials = np.nan_to_num(width).clip(max=2**62).astype(np.int64)
        offsets = random.binomial(trials[codes], offsets)
    else:
        offsets *= width[codes]
    return (first[codes] + offsets).clip(first[codes], last[codes])


def _ends(scale: Scale, centres: np.ndarray, whole: bool) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest number to draw in each bin. One with no spread has only its value.

    An open bin ends where its column did, or else as far past its value as it starts before it.
    That end stops at zero rather than cross it, so that amounts stay positive.
    """
    bins = scale.bins
    assert bins is not None
    first = bins.by_state(np.append(bins.edges[0], np.nextafter(bins.tops, math.inf)))
    last = bins.by_state(np.append(bins.tops, bins.edges[-1]))
    if whole:
        first, last = bins.whole_ends
    with np.errstate(invalid="ignore"):
        below, above = 2 * centres - last, 2 * centres - first
    below = np.where(centres >= 0, below.clip(min=0), below)
    above = np.where(centres < 0, above.clip(max=0), above)
    if scale.extent is not None:
        below = np.minimum(min(scale.extent), centres)
        above = np.maximum(max(scale.extent), centres)
    if whole:
        below, above = below.round(), above.round()
    ends = np.where(np.isinf([first, last]), [below, above], [first, last])
    is_point = ~np.isfinite(ends) | (scale.spreads is not None and np.equal(scale.spreads, 0))
    first, last = np.where(is_point, scale.points, ends)
    return first, last


def decode(codes: np.ndarray, index: StateIndex, like: pd.Series | None) -> ExtensionArray:
    """The states, null for an empty code, in the type of the column `like` if it can hold them."""
    if like is None:
        return pd.Series(index.states).array.take(codes, allow_fill=True)
    present = np.bincount(codes.astype(np.intp) + 1, minlength=len(index.states) + 1) > 0
    used = np.flatnonzero(present[1:])
    spellings = _spellings(like, index, used.tolist())
    values = _in_dtype(spellings, like.dtype, index, nullable=present[0])
    place = np.full(len(present), -1)
    place[used] = np.arange(len(used))
    return values.take(place.take(codes), allow_fill=True)


def holds_numbers(column: pd.Series, variable: Variable) -> bool:
    """Whether the variable has bins, and its column holds measurements and not bins' names."""
    if variable.scale.bins is None or isinstance(column.dtype, pd.CategoricalDtype):
        return False
    if column.dtype.kind in "iufM":
        return True
    return not any(str(cell).strip() in variable.state_index.exact for cell in factorize(column)[1])


def state_cells(
    codes: np.ndarray, variable: Variable, column: pd.Series, random: np.random.Generator | None
) -> ExtensionArray:
    """The states as the column would hold them. A bin gives its value, or with `random` a draw."""
    if not holds_numbers(column, variable) or np.isnan(variable.scale.points[codes]).any():
        return decode(codes, variable.state_index, column)
    scale = variable.scale
    if column.dtype.kind in "iu" and not scale.dated:
        scale = replace(scale, type="integer")
    elif column.dtype.kind == "f" and not scale.dated and random is None:
        scale = replace(scale, type="number")
    return _number_cells(_bin_numbers(codes, scale, random), variable, column)


def mean_cells(beliefs: np.ndarray, variable: Variable, column: pd.Series) -> ExtensionArray:
    """Each posterior's mean, rounded where the column can hold only whole numbers or days."""
    scale = variable.scale
    points = replace(scale, type="datetime" if scale.dated else "number").points
    means = (beliefs @ points).clip(points.min(), points.max())
    whole = column.dtype.kind in "iu" or scale.type == "date"
    whole = whole or (scale.is_whole and column.dtype.kind != "f")
    return _number_cells(means.round() if whole else means, variable, column)


def filled(column: pd.Series, rows: np.ndarray, values: ExtensionArray) -> Iterator[pd.Series]:
    """Copies of the column, each with the next values at these rows. Its type stays if it can."""
    dtype = pd.Series(values[:0]).dtype
    if dtype != column.dtype:
        extended = isinstance(dtype, pd.CategoricalDtype) or column.isna().all()
        dtype = dtype if extended else np.dtype(object)
    is_sparse = isinstance(dtype, pd.SparseDtype)  # and so takes no assignment
    dense = dtype.subtype if is_sparse else dtype
    cells, values = column.astype(dense).array, pd.Series(values, dtype=dtype).astype(dense).array
    for start in range(0, len(values), len(rows)):
        copy = cells.copy()
        copy[rows] = values[start : start + len(rows)]
        yield pd.Series(copy, column.index, dtype, copy=False)


def _number_cells(numbers: np.ndarray, variable: Variable, column: pd.Series) -> ExtensionArray:
    values, dated = pd.Series(of_type(numbers, data_type(variable))), variable.scale.dated
    if column.dtype.kind not in "iufM":
        cells = [value for value in factorize(column)[1] if not is_gap(value)]
        if any(isinstance(value, str) for value in cells):
            values = values.map(state_name)
        elif dated and cells and type(cells[0]) is date:
            values = values.dt.date
        return values.astype(column.dtype).array if cells else values.array
    if dated != (column.dtype.kind == "M"):  # an empty column has any type
        return values.array
    if zone := getattr(column.dtype, "tz", None):
        values = values.dt.tz_localize("UTC").dt.tz_convert(zone)
    elif column.dtype.kind in "iu" and (numbers % 1).any():
        return values.array
    return values.astype(column.dtype).array


def _spellings(like: pd.Series, index: StateIndex, states: list[int]) -> list[Any]:
    """Each state as the column spells it, or else as a value of the column's kind, or its name."""
    values = factorize(like)[1]
    if index.bins is not None:  # a number in the column does not stand for its whole bin
        intervals = {str(value): value for value in values if isinstance(value, pd.Interval)}
        return [intervals.get(index.states[state], index.states[state]) for state in states]
    kind = pd.api.types.infer_dtype(values or like)
    if kind == "boolean":
        values += [False, True]
    elif kind in ("integer", "floating", "mixed-integer-float"):
        values += [_number(index.states[state]) for state in states]
    spelled = {index.find(value): value for value in reversed(values) if value is not None}
    return [spelled.get(state, index.states[state]) for state in states]


def _number(name: str) -> float | None:
    number = as_number(name)
    return int(name) if number is not None and name.lstrip("+-").isdigit() else number


def _in_dtype(
    values: list[Any], dtype: Any, index: StateIndex, *, nullable: bool
) -> ExtensionArray:
    if isinstance(dtype, pd.CategoricalDtype):
        lacking = [value for value in values if value not in dtype.categories]
        return pd.Categorical(
            values, [*dtype.categories, *lacking] if lacking else dtype.categories, dtype.ordered
        )
    if nullable and isinstance(dtype, np.dtype):
        dtype = _NULLABLE.get(dtype.kind, dtype)
    try:
        typed = pd.Series(values, dtype=dtype)
    except (TypeError, ValueError, OverflowError, NotImplementedError):
        return pd.Series(values).array
    if index.bins is not None:  # as a number, a bin's name could fall into another bin
        fits = list(typed) == values
    else:
        fits = list(map(index.find, factorize(typed)[1])) == list(map(index.find, values))
    return typed.array if fits else pd.Series(values).array
