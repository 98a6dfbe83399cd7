"""What a column's values are (numbers, dates, truths, intervals or text), and so its variable."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from bayesnet.data.dates import LOCAL_DATE, readings
from bayesnet.data.encoding import is_gap
from bayesnet.data.survey import Survey, name_states, numbers_among, thinned
from bayesnet.model.bins import Bins
from bayesnet.model.dates import DATE_TYPES, as_days
from bayesnet.model.states import as_number, state_name
from bayesnet.model.variable import Variable

_CODE = re.compile(r"\s*0\d")  # a leading zero marks a code, such as a postcode
INTERVAL = re.compile(r"([(\[])([^,]+),([^,]+)([)\]])")
_PANDAS_DECIMALS = 3  # to which `cut` and `qcut` round the ends of their intervals


class Measure(NamedTuple):
    """A column that can be cut into bins."""

    values: np.ndarray  # distinct, finite and rising; a date as its number of days
    type: str

    @property
    def dated(self) -> bool:
        return self.type in DATE_TYPES


def measure_of(column: Survey, *, named: bool = False) -> Measure | None:
    """The column's numbers or dates, also from text. None if it holds anything else.

    The numbers of a categorical, and those with a leading zero, count only if the user `named` it.
    """
    if column.numbers is not None:
        numbers = column.numbers[np.isfinite(column.numbers)].astype(np.float64)
        return Measure(thinned(numbers), _number_type(column.numbers, column.has_nulls))
    values = [value for value in column.used if not is_gap(value)]
    if values and (as_days(values[0]) is not None or LOCAL_DATE.fullmatch(str(values[0]))):
        iso = found[0] if len(found := readings(column.values)) == 1 else {}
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
    states = survey.states(variable.name)
    if intervals := _as_intervals(states):
        states, bins = intervals
        kind = "datetime" if bins.dated else variable.scale.type
        return variable.changed(states=states, scale=replace(variable.scale, bins=bins, type=kind))
    kind = variable.scale.type or _type_of(survey)
    return variable.changed(states=states, scale=replace(variable.scale, type=kind))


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
        found = INTERVAL.fullmatch(state)
        low, high = (
            map(as_days if dated else as_number, found.group(2, 3)) if found else (None, None)
        )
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
