"""The one rule for what a column is: categories, a measurement, or nothing to learn from."""

import re
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import NamedTuple

from bayesnet.base.text import quoted
from bayesnet.data.cutting import Cuttings
from bayesnet.data.encoding import is_gap
from bayesnet.data.measures import INTERVAL, Measure, measure_of
from bayesnet.data.survey import FEW, Survey
from bayesnet.errors import EvidenceError
from bayesnet.model.dates import as_days
from bayesnet.model.states import as_number

MANY = 1000
NO_VALUES = "every cell is empty"

_MOST = 0.75  # the share of a column's values that decides what the column looks like
_FEW_ROWS = 5  # to a value
# Three numbers, or a day and a month's name either way round before a year.
_LOCAL_DATE = re.compile(
    r"\s*(\d{1,4}([-/.])\d\d?\2\d{1,4}|"
    r"(\d\d?\W+[^\W\d]{3,9}|[^\W\d]{3,9}\W+\d\d?)\W+\d{4})\b(?![.-])"
)
_AMOUNT = r"[-+−]?\d[\d.,'’\s]*"
_WITH_UNIT = re.compile(rf"[-(]?[$€£¥₹]\s?{_AMOUNT}\)?|{_AMOUNT}([$€£¥₹%]|\s[^\W\d_]{{1,3}})")
_ADDRESS = re.compile(r"\S@[^\s@.]+\.\w|[0-9a-f]{8}(-[0-9a-f]{4}){3}-", re.IGNORECASE)  # or a UUID
_DIGIT = re.compile(r"\d")


class Kinds(NamedTuple):
    """Columns by name. Each is in one of the first three fields."""

    categories: list[str]  # each value is a state
    measures: dict[str, Measure]  # to be cut into bins
    left_out: dict[str, str]  # with the reason
    unreadable: dict[str, str]  # the categories that are meant as measures, and why they are none

    @classmethod
    def of(
        cls, surveys: Mapping[str, Survey], cuttings: Cuttings, needed: Collection[str] = ()
    ) -> "Kinds":
        """The `cuttings` decide for the columns that they name. A `needed` one stays if it can."""
        kinds = cls([], {}, {}, {})
        has_others = any(len(c.used) <= FEW or not _numbers_the_rows(c) for c in surveys.values())
        for name, column in surveys.items():
            if not any(str(value).strip() for value in column.values):
                kinds.left_out[name] = NO_VALUES
            elif cuttings.named.get(name) is not None:
                kinds.measures[name] = _named_measure(name, column)
            elif name in cuttings.named or len(column.used) <= FEW:
                kinds.categories.append(name)
            elif measure := measure_of(column):
                # Rows are often sorted by the outcome, which their numbers would give away.
                may_number_rows = name in needed or not has_others
                kinds._add_numbers(name, column, measure, may_number_rows)
            else:
                kinds._add_text(name, column, name in needed)
        return kinds

    def _add_numbers(
        self, name: str, column: Survey, measure: Measure, may_number_rows: bool
    ) -> None:
        if len(measure.values) <= FEW:
            self.categories.append(name)
        elif may_number_rows or not _numbers_the_rows(column):
            self.measures[name] = measure
        else:
            self.left_out[name] = "it numbers the rows, like an identifier"

    def _add_text(self, name: str, column: Survey, is_needed: bool) -> None:
        texts = [value.strip() for value in column.used if isinstance(value, str)]
        distinct = len({str(value).strip() for value in column.used} - {""})
        rows_each, why = column.filled / distinct, _why_unreadable(column, texts)
        is_identifier = rows_each < (10 if distinct > MANY else 2) or _mostly(_ADDRESS, texts)
        if rows_each < _FEW_ROWS and texts and not why and not _mostly(INTERVAL, texts):
            # So few rows teach little. Plain words may be real categories all the same.
            is_identifier = is_identifier or not is_needed or _mostly(_DIGIT, texts)
        if is_identifier and distinct > FEW:
            many = f"with {len(column.used):,} distinct values, it looks like an identifier"
            self.left_out[name] = why or many
            return
        self.categories.append(name)
        if why:
            self.unreadable[name] = why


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
    if sum(bool(_LOCAL_DATE.match(text)) for text in texts) > most:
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
