"""The one survey: what each column holds, gathered in one pass over the rows."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import reduce
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.text import quoted
from bayesnet.data.distinct import factorize
from bayesnet.data.partitions import Partitions
from bayesnet.data.weights import Weighted
from bayesnet.errors import EvidenceError, warn
from bayesnet.model.shorthand import ANY
from bayesnet.model.states import as_number, folded, is_missing, state_name, tidied

FEW = 20
"""A column with no more distinct values than this holds categories."""

_FIRST_ROWS = 4096  # if these hold every category, the other rows need not be read
MOST_NUMBERS = 2**14  # of a column's distinct numbers, kept to place its cuts


class Survey(NamedTuple):
    """What some rows hold in one column. The surveys of partitions can be merged."""

    values: Any  # the distinct values, or a categorical's categories
    used: Any  # those of the values that occur
    numbers: np.ndarray | None  # the values in rising order, where the cells are numbers
    declared: bool  # whether the column is a categorical
    filled: float  # the cells that are not null; a row of weight 3 has three
    has_nulls: bool

    def states(self, label: Hashable) -> tuple[str, ...]:
        """A state for each value.

        A long list of unused names is what a larger table left behind, and nobody's declaration.
        """
        values, used = self.values, len(self.used)
        is_left_over = len(values) > FEW and len(values) - used > min(used, FEW)
        if is_left_over and used and isinstance(values[0], str):
            occurring = set(self.used)
            values = [value for value in values if value in occurring]
        return name_states(values, label, declared=self.declared)

    def merged(self, other: "Survey") -> "Survey":
        """The survey of both sets of rows together."""
        filled, has_nulls = self.filled + other.filled, self.has_nulls or other.has_nulls
        if not (len(self.values) and len(other.values)):
            return (self if len(self.values) else other)._replace(has_nulls=has_nulls)
        numbers = None
        if self.numbers is not None and other.numbers is not None:
            numbers = np.union1d(self.numbers, other.numbers)
            if self.numbers.dtype == other.numbers.dtype or len(numbers) > MOST_NUMBERS:
                numbers = thinned(numbers)
                if self.values is self.numbers:
                    return Survey(numbers, numbers, numbers, False, filled, has_nulls)
        values = list(dict.fromkeys([*self.values, *other.values]))
        used = list(dict.fromkeys([*self.used, *other.used]))
        declared = self.declared and other.declared
        if declared and self.values != other.values:  # such categories have no one order
            values.sort(key=lambda value: (isinstance(value, str), value))
        return Survey(values, used, numbers, declared, filled, has_nulls)


def survey(parts: Partitions, groups: Mapping[str, Sequence[Hashable]]) -> dict[str, Survey]:
    """A survey for each group of columns, pooled. A group holds the instances of one variable."""
    found = parts.map(_survey_part, list(groups.values())).reduce(merge_surveys) if groups else []
    return dict(zip(groups, found, strict=True))


def merge_surveys(first: Iterable[Survey], second: Iterable[Survey]) -> list[Survey]:
    """The surveys of the same columns in two partitions, merged."""
    return list(map(Survey.merged, first, second))


def _survey_part(part: Weighted, groups: Sequence[Sequence[Hashable]]) -> list[Survey]:
    return [
        reduce(Survey.merged, (survey_column(part.frame[label], part.weights) for label in labels))
        for labels in groups
    ]


def survey_column(column: pd.Series, weights: np.ndarray | None = None) -> Survey:
    """The survey of one column in memory."""
    declared = isinstance(column.dtype, pd.CategoricalDtype)
    values: Any
    used: Any
    numbers: np.ndarray | None
    if column.dtype.kind in "iuf":
        distinct, is_filled = column.unique(), ~column.array.isna()
        values = np.sort(np.asarray(distinct[pd.notna(distinct)]))
        values = used = numbers = values[~np.isnan(values)]  # Arrow tells NaN from null
    else:
        positions, values = factorize(column)
        is_filled = positions >= 0
        used = _occurring(values, positions) if declared else values
        numbers = None if declared else numbers_among(values)
    cells = int(np.count_nonzero(is_filled))
    filled = float(cells if weights is None else weights.clip(1) @ is_filled)
    return Survey(values, used, numbers, declared, filled, cells < len(column))


def _occurring(categories: list[Any], positions: np.ndarray) -> list[Any]:
    for rows in (positions[:_FIRST_ROWS], positions):
        if (seen := np.bincount(rows[rows >= 0], minlength=len(categories))).all():
            return categories
    return list(compress(categories, seen))


def numbers_among(values: list[Any]) -> np.ndarray | None:
    """Python objects that are numbers, but for any blanks. Text that spells a number is text."""
    filled = (value for value in values if not isinstance(value, str) or value.strip())
    if not all(map(_is_number, filled)):
        return None
    return np.unique(pd.to_numeric(pd.Series(values), errors="coerce").dropna().to_numpy())


def _is_number(value: object) -> bool:
    if isinstance(value, int):
        return not isinstance(value, bool) and value.bit_length() < 1000  # else no float holds it
    return isinstance(value, float | np.integer | np.floating | Decimal)


def thinned(numbers: np.ndarray) -> np.ndarray:
    """Enough of a column's rising numbers to place its cuts, whatever the number of rows."""
    kept = np.linspace(0, len(numbers) - 1, min(len(numbers), MOST_NUMBERS))
    return numbers[kept.round().astype(int)]


def name_states(values: Iterable[Any], label: Hashable, *, declared: bool) -> tuple[str, ...]:
    """The states for a column's distinct values, sorted. Declared ones keep order and spelling."""
    if declared:
        states = _one_spelling_each(map(state_name, values))
    else:
        states = sorted(
            _one_spelling_each(state_name(v).strip() for v in values if not is_missing(v))
        )
        if all(as_number(state) is not None for state in states):
            states.sort(key=float)
        _warn_of_twins(states, label)
    if ANY in states:
        raise EvidenceError(
            f"The column {quoted(label)} holds {quoted(ANY)}, which cannot name a state: "
            "in a table it stands for any state. Rename that value"
        )
    return tuple(states)


def _one_spelling_each(names: Iterable[str]) -> list[str]:
    """The names that are not blank. Those that look the same become one, spelled plainly."""
    spellings: dict[str, str] = {}
    for name in names:
        if (plain := tidied(name)) and spellings.setdefault(plain, name) != name:
            spellings[plain] = plain
    return list(spellings.values())


def _warn_of_twins(states: Sequence[str], label: Hashable) -> None:
    first: dict[str, str] = {}
    for state in states:
        if (twin := first.setdefault(folded(state), state)) != state:
            warn(
                f"The column {quoted(label)} holds both {quoted(twin)} and {quoted(state)}, "
                "which become two states. If they are one, spell them alike"
            )
            return
