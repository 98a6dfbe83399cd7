"""What users pass as X, y, sample_weight and class_prior, checked and brought to one form."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like
from sklearn.utils.validation import check_array, column_or_1d

from bayesnet.base.text import counted, listing, quoted
from bayesnet.data import frames
from bayesnet.data.distinct import factorize
from bayesnet.data.frames import is_dask, no_column, row_name
from bayesnet.data.partitions import Partitions
from bayesnet.data.weights import Totals, Weighted, checked_weights, totals
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.model.states import as_float
from bayesnet.model.tables import check_rows
from bayesnet.model.variable import Variable

CLASS, _WEIGHT = "\0class", "\0weight"  # labels that no user's column has

ClassPrior: TypeAlias = str | Mapping[Any, float] | pd.Series | None
"""How common the classes will be where the classifier is used."""


def feature_frame(X: Any) -> Any:
    """X as a pandas or a Dask frame. The columns of a bare array are named x0, x1, …"""
    if isinstance(X, pd.DataFrame) or frames.is_table(X):
        X = frames.as_frame(X)
    elif not is_dask(X):
        X = X.to_pandas() if hasattr(X, "to_pandas") and hasattr(X, "columns") else _from_array(X)
    if X.ndim != 2 or not len(X.columns):
        raise EvidenceError("X has no columns. Give a DataFrame with a column for each feature")
    for label, dtype in X.dtypes.items():
        if dtype.kind == "c":
            raise EvidenceError(f"The column {quoted(label)}: Complex data not supported")
    return X


def has_names(X: Any) -> bool:
    """Whether X names its columns. Asking a lazy Polars frame for them would bring a warning."""
    return frames.is_table(X) or hasattr(X, "columns")


def _from_array(X: Any) -> pd.DataFrame:
    # Left to itself, NumPy would turn the numbers in a list of mixed rows into text.
    cells = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
    try:
        cells = check_array(cells, dtype=None, ensure_all_finite=False, input_name="X")
    except ValueError as error:
        raise EvidenceError(str(error)) from None
    return pd.DataFrame(cells, columns=[f"x{i}" for i in range(cells.shape[1])]).infer_objects()


def with_names(frame: Any, labels: Iterable[Hashable]) -> Any:
    """The frame with these labels, as text, on its columns. Each must name its own variable."""
    names = pd.Index([str(label) for label in labels], dtype=object)
    if blank := [position for position, name in enumerate(names) if not name.strip()]:
        raise EvidenceError(f"The column of X at position {blank[0]} has no name. Drop or name it")
    if names.has_duplicates:
        twice = quoted(names[names.duplicated()][0])
        raise EvidenceError(f"X has two columns named {twice}. Drop or rename one")
    twin = frame.copy(deep=False)
    twin.columns = names
    return twin


def find_columns(wanted: Any, labels: Sequence[Hashable], parameter: str) -> list[str]:
    """The names of the columns that a parameter gives, each by name or else by position."""
    names = [str(label) for label in labels]

    def find(column: object) -> str:
        if str(column) in names:
            return str(column)
        if isinstance(column, int | np.integer) and 0 <= column < len(names):
            return names[int(column)]
        raise ModelError(f"{parameter}: X has {no_column(column, names)}")

    if wanted is None:
        return []
    return [find(column) for column in (wanted if is_list_like(wanted) else [wanted])]


def training_rows(frame: Any, y: Any, sample_weight: Any) -> tuple[Partitions, Totals]:
    """The rows of positive weight as Weighted partitions, with y as the column CLASS."""
    if y is None:
        raise EvidenceError("A classifier requires y to be passed, but the target y is None")
    if isinstance(y, str):
        name = quoted(y)
        raise EvidenceError(
            f"y is the classes, not their column's name: fit(X.drop(columns={name}), X[{name}])"
        )
    given = {CLASS: y} if sample_weight is None else {CLASS: y, _WEIGHT: sample_weight}
    if any(is_dask(column) != is_dask(frame) for column in given.values()):
        raise EvidenceError("X, y and sample_weight must all be Dask collections, or none of them")
    if is_dask(frame):
        parts = Partitions.of(frame.assign(**given))
        parts = parts.map(lambda p: _joined(p.drop(columns=CLASS), p[CLASS], p.get(_WEIGHT)))
    else:
        parts = Partitions([_joined(frame, y, sample_weight)], lazy=False)
    if sample_weight is not None:
        return parts, totals(parts)
    rows = len(frame)  # Dask need not read the cells for this
    return parts, Totals(rows, math.sqrt(rows), whole=True)


def _joined(frame: pd.DataFrame, y: Any, sample_weight: Any) -> Weighted:
    # As everywhere in scikit-learn, rows are matched by position.
    frame = pd.concat([frame, _classes(y, frame.index).rename(CLASS)], axis=1)
    weights = checked_weights(frame, None if sample_weight is None else np.asarray(sample_weight))
    if weights is None or weights.all():
        return Weighted(frame, weights)
    return Weighted(frame.loc[weights > 0], weights[weights > 0])


def _classes(y: Any, index: pd.Index) -> pd.Series:
    if isinstance(y, pd.DataFrame) and y.shape[1] == 1:
        y = y.iloc[:, 0]
    if isinstance(y, list | tuple) and pd.isna(np.array(y, dtype=object)).any():
        y = pd.Series(y)  # NumPy would spell a NaN among text as "nan"
    if not isinstance(y, pd.Series | pd.Categorical):
        try:
            y = column_or_1d(y, warn=True)
        except ValueError as error:
            raise EvidenceError(str(error)) from None
    if len(y) != len(index):
        raise EvidenceError(
            f"X has {counted(len(index), 'row')} but y has {len(y):,}. Give a class for each row"
        )
    classes = pd.Series(y).set_axis(index)
    positions, values = factorize(classes)
    blank = [i for i, value in enumerate(values) if isinstance(value, str) and not value.strip()]
    if len(gaps := np.flatnonzero(np.isin(positions, [-1, *blank]))):
        raise EvidenceError(
            f"The target y is empty (NaN) in {counted(len(gaps), 'row')}, first in "
            f"{row_name(classes, gaps[0])}. Drop those rows, or give them a class"
        )
    if classes.dtype.kind == "f" and not all(float(value).is_integer() for value in values):
        raise EvidenceError(
            "Unknown label type: the target y is continuous. "
            "Cut it into classes first, as pandas.cut(y, 3, labels=False) does"
        )
    return classes


def given_prior(class_prior: object, target: Variable) -> np.ndarray | None:
    """The probability of each class, or None if the training rows are to say."""
    classes, index, found = target.states, target.state_index, {}
    if class_prior is None:
        return None
    if isinstance(class_prior, str) and class_prior == "uniform":
        return np.full(len(classes), 1 / len(classes))
    if not isinstance(class_prior, Mapping | pd.Series):
        raise ModelError(
            'class_prior is "uniform" or a mapping from each class to its probability, '
            f"not {quoted(class_prior)}"
        )
    for key, probability in class_prior.items():
        if (position := index.find(key)) is None:
            raise ModelError(f"class_prior: {index.unknown(key, 'y')}")
        if position in found:
            raise ModelError(f"class_prior gives the class {quoted(classes[position])} twice")
        if not isinstance(probability, Real):
            raise ModelError(f"class_prior, {quoted(key)}: {quoted(probability)} is not a number")
        found[position] = as_float(probability)
    if absent := [name for position, name in enumerate(classes) if position not in found]:
        raise ModelError(f"class_prior lacks {listing(absent)}. Give each class its probability")
    prior = np.array([[found[position] for position in range(len(classes))]])
    check_rows(prior, lambda _: ("class_prior", None))
    return prior[0]
