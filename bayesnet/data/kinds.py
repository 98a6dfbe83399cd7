"""The one rule for what a column is, and for the variable that it becomes."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayesnet.base.text import quoted
from bayesnet.data.encoding import LOCAL_DATE, date_readings, is_gap
from bayesnet.data.survey import FEW, Survey, name_states, numbers_among, thinned
from bayesnet.errors import EvidenceError, warn
from bayesnet.model.bins import Bins
from bayesnet.model.dates import DATE_TYPES, as_days
from bayesnet.model.states import as_number, state_name
from bayesnet.model.variable import Variable

MANY = 1000
NO_VALUES = "every cell is empty"

_MOST = 0.75  # the share of a column's values that decides what the column looks like
_FEW_ROWS = 5  # to a value
# Three numbers, or a day and a month's name either way round before a year.
_LIKE_DATE = re.compile(
    r"\s*(\d{1,4}([-/.])\d\d?\2\d{1,4}|"
    r"(\d\d?\W+[^\W\d]{3,9}|[^\W\d]{3,9}\W+\d\d?)(\W+\d{4}|-\d\d))\b(?![.-])"
)
_AMOUNT = r"[-+−]?\d[\d.,'’\s]*"
_WITH_UNIT = re.compile(rf"[-(]?[$€£¥₹]\s?{_AMOUNT}\)?|{_AMOUNT}([$€£¥₹%]|\s[^\W\d_]{{1,3}})")
_ADDRESS = re.compile(r"\S@[^\s@.]+\.\w|[0-9a-f]{8}(-[0-9a-f]{4}){3}-", re.IGNORECASE)  # or a UUID
_DIGIT = re.compile(r"\d")
_CODE = re.compile(r"\s*0\d")  # a leading zero marks a code, such as a postcode
_INTERVAL = re.compile(r"[(\[]([^,]+),([^,]+)[)\]]")
_PANDAS_DECIMALS = 3  # to which `cut` and `qcut` round the ends of their intervals


class Measure(NamedTuple):
    """A column that can be cut into bins."""

    values: np.ndarray  # distinct, finite and rising; a date as its number of days
    type: str

    @property
    def dated(self) -> bool:
        return self.type in DATE_TYPES


class Kinds(NamedTuple):
    """Columns by name. Each is in one of the fields."""

    categories: list[str]  # each value is a state
    measures: dict[str, Measure]  # to be cut into bins
    left_out: dict[str, str]  # with the reason

    @classmethod
    def of(
        cls,
        surveys: Mapping[str, Survey],
        cuttings: Mapping[str, object] = {},
        needed: Collection[str] = (),
    ) -> "Kinds":
        """The `cuttings` decide for the columns that they name. A `needed` one stays if it can."""
        kinds = cls([], {}, {})
        has_others = any(len(c.used) <= FEW or not _numbers_the_rows(c) for c in surveys.values())
        for name, column in surveys.items():
            if not any(str(value).strip() for value in column.values):
                kinds.left_out[name] = NO_VALUES
            elif cuttings.get(name) is not None:
                kinds.measures[name] = _named_measure(name, column)
            elif name in cuttings or len(column.used) <= FEW:
                kinds.categories.append(name)
            elif (measure := measure_of(column)) is None:
                kinds._add_text(name, column, name in needed)
            elif len(measure.values) <= FEW:
                kinds.categories.append(name)
            elif _numbers_the_rows(column) and has_others and name not in needed:
                # Rows are often sorted by the outcome, which their numbers would give away.
                kinds.left_out[name] = "it numbers the rows, like an identifier"
            else:
                kinds.measures[name] = measure
        return kinds

    def _add_text(self, name: str, column: Survey, is_needed: bool) -> None:
        texts = [value.strip() for value in column.used if isinstance(value, str)]
        distinct = len({str(value).strip() for value in column.used} - {""})
        rows_each, why = column.filled / distinct, _why_unreadable(column, texts)
        is_identifier = rows_each < (10 if distinct > MANY else 2) or _mostly(_ADDRESS, texts)
        if rows_each < _FEW_ROWS and texts and not why and not _mostly(_INTERVAL, texts):
            # So few rows teach little. Plain words may be real categories all the same.
            is_identifier = is_identifier or not is_needed or _mostly(_DIGIT, texts)
        if is_identifier and distinct > FEW:
            many = f"with {len(column.used):,} distinct values, it looks like an identifier"
            self.left_out[name] = why or many
            return
        self.categories.append(name)
        if why:
            warn(f"The column {quoted(name)} is not cut into bins: {why}")


def _mostly(pattern: re.Pattern[str], texts: list[str]) -> bool:
    return sum(bool(pattern.search(text)) for text in texts[:MANY]) > _MOST * len(texts[:MANY])


def _numbers_the_rows(column: Survey) -> bool:
    """Whole numbers, all distinct and nearly consecutive."""
    numbers = column.numbers
    if numbers is None or numbers.dtype.kind == "f" or len(numbers) < column.filled:
        return False
    return int(numbers[-1]) - int(numbers[0]) < 2 * len(numbers)


def _why_unreadable(column: Survey, texts: list[str]) -> str | None:
    """Why values such as `01/03/2024` or `$1127` are not read as a measurement."""
    most = _MOST * len(column.used)
    if isinstance(column.used[0], timedelta):
        return 'its durations must be numbers first, as with column / pandas.Timedelta("1h")'
    if sum(bool(_LIKE_DATE.match(text)) for text in texts) > most:
        return "its dates have no one clear reading, as they have when written as 2024-03-01"
    if len(amounts := list(filter(_WITH_UNIT.fullmatch, texts))) > most:
        return f"its numbers have a symbol or unit, as in {quoted(amounts[0])}, which must go first"
    words = [text for text in texts if as_number(text) is None and not is_gap(text)]
    if words and len(texts) - len(words) > most:
        return f"it holds {quoted(words[0])} among its numbers"
    return None


def _named_measure(name: str, column: Survey) -> Measure:
    measure = measure_of(column, named=True)
    if measure is not None and len(measure.values):
        return measure
    values = [value for value in column.used if not is_gap(value)]
    word = next((v for v in values if as_number(str(v)) is None and as_days(v) is None), None)
    cause = "neither numbers alone nor dates alone" if word is None else quoted(word)
    raise EvidenceError(
        f"bins: the column {quoted(name)} holds {cause if values else 'no values'}. "
        "Only numbers, and dates such as 2024-03-01, can be cut"
    )


def measure_of(column: Survey, *, named: bool = False) -> Measure | None:
    """The column's numbers or dates, also from text. None if it holds anything else.

    The numbers of a categorical, and those with a leading zero, count only if the user `named` it.
    """
    if column.numbers is not None:
        numbers = column.numbers[np.isfinite(column.numbers)].astype(np.float64)
        return Measure(thinned(numbers), _number_type(column.numbers, column.has_nulls))
    values = [value for value in column.used if not is_gap(value)]
    if values and (as_days(values[0]) is not None or LOCAL_DATE.fullmatch(str(values[0]))):
        iso = found[0] if len(found := date_readings(column.values)) == 1 else {}
        days = np.unique(np.array([as_days(iso.get(value, value)) for value in values], float))
        return None if np.isnan(days).any() else Measure(thinned(days), _date_type(days))
    if not named and (column.declared or any(_CODE.match(str(value)) for value in values)):
        return None
    numbers = np.unique(np.array([as_number(str(value)) for value in values], np.float64))
    if np.isnan(numbers).any():
        return None
    return Measure(thinned(numbers[np.isfinite(numbers)]), _number_type(numbers, has_nulls=True))


def with_states(variable: Variable, survey: Survey) -> Variable:
    """The variable with a state for each value. Intervals that meet become its bins."""
    states, scale = survey.states(variable.name), variable.scale
    if intervals := _as_intervals(states):
        states, bins = intervals
        scale = replace(scale, bins=bins, type="datetime" if bins.dated else scale.type)
    else:
        scale = replace(scale, type=scale.type or _type_of(survey))
    return variable.changed(states=states, scale=scale)


def with_new_states(variable: Variable, survey: Survey) -> Variable:
    """The variable with a further state for each value that means none so far."""
    find, look = variable.state_index.find, variable.look
    unseen = [value for value in survey.used if not is_gap(value) and find(value) is None]
    if not (added := name_states(unseen, variable.name, declared=survey.declared)):
        return variable
    states, labels = (*variable.states, *added), look.labels and (*look.labels, *added)
    scale = replace(variable.scale, type=type_that_still_fits(variable.scale.type, states))
    return variable.changed(states=states, scale=scale, look=look._replace(labels=labels))


def with_bins(
    variable: Variable, measure: Measure, cuts: tuple[float, ...], means: tuple[float, ...] | None
) -> Variable:
    """The variable with these cuts, and as its values the mean of each bin."""
    bins = Bins(cuts, dated=measure.dated)
    scale = replace(variable.scale, bins=bins, values=means, type=measure.type)
    return variable.changed(states=bins.names, scale=scale)


def _type_of(column: Survey) -> str:
    """The YAML key `type` for a column whose values each become a state; empty for plain text."""
    values = column.values
    numbers = numbers_among(values) if column.declared else column.numbers
    if numbers is not None:
        return _number_type(numbers, column.has_nulls and not column.declared)
    if all(isinstance(value, bool | np.bool_) for value in values):
        return "boolean"
    if all(isinstance(value, date) and not getattr(value, "tzinfo", None) for value in values):
        return _date_type(np.array(list(map(as_days, values))))
    return "text" if apparent_type(list(map(state_name, values))) in ("integer", "number") else ""


def apparent_type(states: Sequence[str]) -> str:
    """The type of states that are spelled just as a column of that type would name them."""
    if set(states) <= {"False", "True"}:
        return "boolean"
    numbers = [as_number(state) for state in states]
    if any(n is None or state_name(n) != state for n, state in zip(numbers, states, strict=True)):
        return "text"
    return "integer" if all(state.lstrip("-").isdigit() for state in states) else "number"


def type_that_still_fits(kind: str, states: Sequence[str]) -> str:
    """The type of a variable once it has these states, which may no longer spell its old one."""
    if kind not in ("integer", "number", "boolean") or apparent_type(states) == kind:
        return kind
    return "number" if apparent_type(states) in ("integer", "number") else ""


def _number_type(numbers: np.ndarray, has_nulls: bool) -> str:
    if numbers.dtype.kind != "f":
        return "integer"
    # pandas turns a column of integers into floats once it has an empty cell.
    whole = has_nulls and np.all((numbers == numbers.round()) & (np.abs(numbers) < 2**53))
    return "integer" if whole else "number"


def _date_type(days: np.ndarray) -> str:
    return "date" if np.all(days == days.round()) else "datetime"


def _as_intervals(states: Sequence[str]) -> tuple[tuple[str, ...], Bins] | None:
    """States such as `(0, 5]` in rising order, with their bins, if each meets the next."""
    ends, dated = {}, bool(states) and as_days(states[0][1:].partition(",")[0]) is not None
    for state in states:
        if not (found := _INTERVAL.fullmatch(state)):
            return None
        low, high = map(as_days if dated else as_number, found.groups())
        if low is None or high is None or low >= high:
            return None
        ends[state] = low, high
    rising = tuple(sorted(ends, key=ends.__getitem__))
    joints = {below[-1] + above[0] for below, above in pairwise(rising)}
    if joints not in ({"]("}, {")["}) or any(ends[a][1] != ends[b][0] for a, b in pairwise(rising)):
        return None
    cuts = tuple(ends[state][1] for state in rising[:-1])
    low, high = ends[rising[0]][0], ends[rising[-1]][1]
    if not dated and any(round(end, _PANDAS_DECIMALS - 1) != end for end in (low, *cuts, high)):
        # Rounded ends may lie inside the very numbers that were cut.
        margin = 10**-_PANDAS_DECIMALS
        low, high = (round(end, 12) for end in (low - margin, high + margin))
    outer = None if np.isinf([low, high]).all() else (low, high)
    return rising, Bins(cuts, outer, "right" if joints == {"]("} else "left", dated)
