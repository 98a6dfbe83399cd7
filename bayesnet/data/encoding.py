"""The one encoder: from a frame's columns to states, and to their positions (codes)."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesnet import _limits
from bayesnet._text import counted, listing, nearest, printable, quoted
from bayesnet.data.distinct import factorize, factorize_loosely
from bayesnet.data.frames import find_label
from bayesnet.data.gaps import is_gap
from bayesnet.errors import EvidenceError, Remedy, warn
from bayesnet.model.dates import MICROSECONDS_A_DAY, as_days
from bayesnet.model.expansion import Expansion
from bayesnet.model.plates import split_indices
from bayesnet.model.states import StateIndex, as_number, folded, is_missing

EMPTY = -1
_UNKNOWN = -2
_SKIP_UNKNOWN = Remedy(
    'To take such cells as empty, pass unknown="skip"',
    "To take such cells as empty, give --skip-unknown",
)
_STRAYS_COMPARED = 100  # comparing spellings is slow, and a few examples make the point


def check_unknown(unknown: object, *, fitting: bool = False) -> None:
    """Raise unless this says what to do with a value that means no state."""
    if not (isinstance(unknown, str) and unknown in ("error", "skip", "add")[: 2 + fitting]):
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
    bins = index.binning
    if bins is not None and column.dtype.kind in ("M" if bins.dated else "iuf"):
        numbers = as_numbers(column, dated=bins.dated)
        codes = bins.find(numbers).astype(dtype)
        rows = np.flatnonzero((codes < 0) & ~np.isnan(numbers))
    else:
        positions, values = factorize_loosely(column)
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


def encode_columns(
    frame: pd.DataFrame,
    labels: Sequence[Hashable],
    indexes: Sequence[StateIndex],
    *,
    unseen: dict[Hashable, list[Any]] | None = None,
) -> np.ndarray:
    """The codes of these columns as a matrix: a line for each column, along the frame's rows.

    Given a dict `unseen`, values that mean no state count as empty, and are listed there by column.
    """
    widest = max((len(index.states) for index in indexes), default=0)
    codes = np.empty((len(labels), len(frame)), code_type(widest))
    for line, label, index in zip(codes, labels, indexes, strict=True):
        strays = None if unseen is None else unseen.setdefault(label, [])
        line[:] = encode(frame[label], index, unseen=strays)
    return codes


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
    numbers = [as_days(value) if dated else as_number(str(value)) for value in values]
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


def row_name(rows: pd.DataFrame | pd.Series | pd.Index, position: int | np.integer) -> str:
    """`row 7`: a row as a message names it, by its label in the index."""
    (label,) = getattr(rows, "index", rows)[position : position + 1].tolist()
    return f"row {quoted(label) if isinstance(label, str) else printable(label)}"


def match_columns(
    labels: Iterable[Hashable], expansion: Expansion, *, required: bool = False
) -> dict[int, Hashable]:
    """The label of each node's column, by ascending node. Other columns are left alone.

    If a match is `required`, a table that can only be in long format is an error.
    """
    matched: dict[int, Hashable] = {}
    strays = []
    for label in labels:
        try:
            node = expansion.node(str(label))
        except EvidenceError:
            strays.append(str(label))
            continue
        if node in matched:
            name = printable(expansion.name(node))
            raise EvidenceError(f"The data has two columns for {name}. Drop or rename one")
        matched[node] = label
    variables = expansion.model.variables
    bare = [variables[label] for label in strays if label in variables]
    if bare and required and not matched:
        raise EvidenceError(
            f"The data has nothing to learn from: its column {quoted(bare[0].name)} is no instance "
            f"of {printable(bare[0].label)}",
            remedy=long_format_remedy(bare[0].plates),
        )
    if strays:
        remedy = long_format_remedy(bare[0].plates) if bare else None
        _warn_of_near_misses(strays, matched, expansion, remedy)
    return dict(sorted(matched.items()))


def long_format_remedy(plates: Sequence[str]) -> Remedy:
    start, end = "If each row is one member of the plate,", "or name the column of the members"
    index = ", ".join(f"{quoted(plate)}: None" for plate in plates)
    options = " ".join(f"--index {printable(plate)}=" for plate in plates)
    return Remedy(
        f"{start} pass index={{{index}}}, {end} in place of None",
        f"{start} give {options}, {end} after the =",
    )


def _warn_of_near_misses(
    strays: list[str], matched: Iterable[int], expansion: Expansion, remedy: Remedy | None
) -> None:
    taken = {expansion.variables[node].name for node in matched}
    free = {folded(name): name for name in expansion.model.variables if name not in taken}
    misses = []
    for rank, label in enumerate(strays):
        bare = split_indices(label)[0] if expansion.model.plates else label
        if (variable := expansion.model.variables.get(bare)) is not None:
            misses.append(f"{quoted(label)} is no instance of {variable.label}")
            continue
        close = free.get(folded(bare))
        if close is None and rank < _STRAYS_COMPARED:
            close = nearest(bare.strip(), free.values(), cutoff=0.75)
        if close is not None:
            misses.append(f"{quoted(label)} resembles {quoted(close)}")
    if misses:
        warn(
            f"Ignoring {counted(len(misses), 'column')} with no variable of that name: "
            f"{listing(misses, 5)}. Rename a column to use it",
            remedy=remedy,
        )


def checked_weights(frame: pd.DataFrame, weights: Any) -> np.ndarray | None:
    """A weight for each row, from a column's label, a Series (matched by index) or a sequence."""
    if weights is None:
        return None
    if np.isscalar(weights) and (label := find_label(frame, weights)) is not None:
        weights = frame[label]
    elif isinstance(weights, str):
        raise EvidenceError(
            f"weights: the data has no column {quoted(weights)}. "
            f"Its columns: {listing(frame.columns)}"
        )
    if isinstance(weights, pd.Series) and not weights.index.equals(frame.index):
        if not (weights.index.is_unique and frame.index.isin(weights.index).all()):
            raise EvidenceError(
                "weights: the Series has another index than the frame. "
                "To match them by position, pass weights.to_numpy()"
            )
        weights = weights.reindex(frame.index)
    try:
        numbers = np.asarray(weights, np.float64)
    except (TypeError, ValueError):
        raise EvidenceError("weights: give a number for each row, or a column's name") from None
    if numbers.shape != (len(frame),):
        given = counted(len(numbers), "weight") if numbers.ndim == 1 else f"shape {numbers.shape}"
        raise EvidenceError(f"weights: {given} for {counted(len(frame), 'row')}. Give one each")
    if len(bad := np.flatnonzero(~((numbers >= 0) & (numbers <= _limits.ROWS)))):
        raise EvidenceError(
            f"weights: {row_name(frame, bad[0])} has the weight {numbers[bad[0]]:g}. "
            f"A weight is a finite number up to {_limits.ROWS:g}, and not negative"
        )
    return numbers
