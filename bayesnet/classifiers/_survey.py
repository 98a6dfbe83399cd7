"""The distinct values in each column of the training rows, gathered in one pass."""

from collections.abc import Collection, Hashable, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet._text import quoted
from bayesnet.classifiers._inputs import Batch
from bayesnet.classifiers._schema import as_numbers
from bayesnet.data.encoding import factorize
from bayesnet.data.partitions import Partitions
from bayesnet.errors import EvidenceError

_MOST_NUMBERS = 2**14


class _CellError(EvidenceError, TypeError):
    """A cell that holds a collection, for which scikit-learn's users expect a TypeError."""


class Column(NamedTuple):
    """What some rows hold in one column. Numbers lie in `values` as a rising array."""

    values: Any
    used: Any  # those of a categorical's values that occur
    declared: bool
    filled: float  # cells that are not empty

    @property
    def holds_numbers(self) -> bool:
        return isinstance(self.values, np.ndarray)


class Survey(NamedTuple):
    """The distinct values in the training rows."""

    columns: dict[Hashable, Column]
    classes: np.ndarray
    rows: int


def survey(parts: Partitions, labels: Sequence[Hashable], numeric: Collection[Hashable]) -> Survey:
    """One pass over the rows. The columns in `numeric` must hold numbers."""
    found = parts.map(_survey_batch, labels, numeric).reduce(_merge)
    if not found.rows:
        raise EvidenceError(
            "There is nothing to learn from: X has no rows, or every weight is zero"
        )
    return found


def _survey_batch(
    batch: Batch, labels: Sequence[Hashable], numeric: Collection[Hashable]
) -> Survey:
    columns = {
        label: _survey_column(batch.frame[label], batch.weights, label in numeric)
        for label in labels
    }
    y = batch.classes
    classes = y.cat.categories if isinstance(y.dtype, pd.CategoricalDtype) else y.drop_duplicates()
    return Survey(columns, classes.to_numpy(), len(y))


def _survey_column(column: pd.Series, weights: np.ndarray | None, numeric: bool) -> Column:
    declared = isinstance(column.dtype, pd.CategoricalDtype) and not numeric
    if column.dtype.kind == "c":
        raise EvidenceError(f"The column {quoted(column.name)}: Complex data not supported")
    if numeric:
        column = pd.Series(as_numbers(column))
    positions, values = _distinct(column)
    is_filled = positions >= 0
    filled = float(is_filled.sum() if weights is None else weights.clip(1) @ is_filled)
    if declared:
        return Column(values, [values[i] for i in pd.unique(positions) if i >= 0], True, filled)
    if column.dtype.kind not in "iuf" and _are_numbers(values):
        values = pd.to_numeric(pd.Series(values), errors="coerce").dropna().to_numpy()
    if isinstance(values, np.ndarray):
        values = np.unique(values)
    return Column(values, values, False, filled)


def _distinct(column: pd.Series) -> tuple[np.ndarray, Any]:
    """As `factorize`, but the values of a column of numbers stay in an array."""
    if column.dtype.kind in "iuf":
        positions, values = column.factorize()
        return positions, values.to_numpy()
    try:
        return factorize(column)
    except EvidenceError as error:
        raise _CellError(f"{error}: the argument must be a string or a number there") from None


def _are_numbers(values: list[Any]) -> bool:
    """Whether Python objects are numbers, but for any blanks. Text that spells one is text."""
    filled = (value for value in values if not isinstance(value, str) or value.strip())
    return all(isinstance(v, Real | Decimal) and not isinstance(v, bool) for v in filled)


def _merge(first: Survey, second: Survey) -> Survey:
    columns = {
        label: _merge_columns(column, second.columns[label])
        for label, column in first.columns.items()
    }
    classes = pd.unique(np.concatenate([first.classes, second.classes]))
    return Survey(columns, classes, first.rows + second.rows)


def _merge_columns(first: Column, second: Column) -> Column:
    if not (len(first.values) and len(second.values)):
        return first if len(first.values) else second
    filled = first.filled + second.filled
    if first.holds_numbers and second.holds_numbers:
        numbers = thinned(np.union1d(first.values, second.values))
        return Column(numbers, numbers, False, filled)
    values = list(dict.fromkeys([*first.values, *second.values]))
    used = list(dict.fromkeys([*first.used, *second.used]))
    # Categories that differ between partitions have no one order.
    declared = first.declared and second.declared and first.values == second.values
    return Column(values, used, declared, filled)


def thinned(numbers: np.ndarray) -> np.ndarray:
    """Enough of a column's rising numbers to place its cuts, whatever the number of rows."""
    kept = np.linspace(0, len(numbers) - 1, min(len(numbers), _MOST_NUMBERS))
    return numbers[kept.round().astype(int)]
