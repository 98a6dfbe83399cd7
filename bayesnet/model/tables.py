"""The one place that checks a table."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, NoReturn

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import counted, printable, quoted
from bayesnet.errors import ModelError, Place, TooLargeError, warn

_EXACT, QUIET, TOLERATED = 1e-12, 0.001 + 1e-12, 0.011 + 1e-12
_LARGEST_UTILITY = 1e100  # so that any sum of them is finite

Locate = Callable[[int], tuple[str, Place | None]]
"""Gives a row's label and place. It is called only for a message."""


class Axis(NamedTuple):
    """One axis of a table: a variable's name and its states."""

    name: str
    states: tuple[str, ...]


def checked_shape(label: str, sizes: Sequence[int], place: Place | None = None) -> tuple[int, ...]:
    """The sizes of a table's axes, if such a table is within the limits. Call before allocating."""
    many_parents = len(sizes) - 1 > limits.TABLE_PARENTS
    if many_parents or math.prod(sizes) > limits.TABLE_ENTRIES:
        digits = sum(math.log10(size) for size in sizes if size)
        entries = f"{math.prod(sizes):,}" if digits < 15 else f"about 10^{digits:.0f}"
        raise TooLargeError(
            f"{printable(label)}: a table over {counted(len(sizes) - 1, 'parent')} needs {entries} "
            f"entries; the limit is {limits.TABLE_ENTRIES:,} (2^27) entries and "
            f"{limits.TABLE_PARENTS} parents. Use fewer parents, or keep to an aggregate such as "
            "noisy_or",
            place=place,
        )
    return tuple(sizes)


def check_total(entries: int, place: Place | None) -> None:
    """Refuse a file whose tables are too large together. Call before allocating any."""
    if entries > limits.ALL_ENTRIES:
        raise TooLargeError(
            f"the tables need at least {entries:,} entries together; the limit is "
            f"{limits.ALL_ENTRIES:,}. Use fewer parents, or aggregates such as noisy_or in YAML",
            place=place,
        )


def row_label(label: str, parents: Sequence[Axis], row: int) -> str:
    """`GrassWet, row "off, yes"`, for a row counted with the last parent fastest."""
    if not parents:
        return printable(label)
    where = np.unravel_index(row, [len(parent.states) for parent in parents])
    key = ", ".join(parent.states[i] for parent, i in zip(parents, where, strict=True))
    return f"{printable(label)}, row {quoted(key)}"


def check_rows(rows: np.ndarray, locate: Locate, *, normalise: bool = True) -> None:
    """Check a matrix of probabilities (or counts) and normalise it in place."""
    if not rows.min() >= 0 or (not normalise and rows.max() == math.inf):
        row, column = np.argwhere(~(np.isfinite(rows) & (rows >= 0)))[0]
        value = rows[row, column]
        label, place = locate(int(row))
        fault = "is negative" if value < 0 else "is not a finite number"
        raise ModelError(f"{label}: {value:g} {fault}", place=place)
    if not normalise:
        return
    sums = np.einsum("ij->i", rows)
    error = np.abs(sums - 1)
    worst = error.max()
    if worst <= _EXACT:
        return
    if worst > QUIET:
        off = np.flatnonzero(error > (TOLERATED if worst > TOLERATED else QUIET))
        label, place = locate(int(off[0]))
        message = f"{label}: the probabilities add up to {sums[off[0]]:.6g}, not 1"
        if worst > TOLERATED:
            raise ModelError(message, place=place)
        others = f", as were {counted(len(off) - 1, 'other row')}" if len(off) > 1 else ""
        warn(f"{message}; the row was normalised{others}", place=place)
    sums[error <= _EXACT] = 1
    rows /= sums[:, None]


def check_utilities(rows: np.ndarray, locate: Locate) -> None:
    if not (fits := np.abs(rows) <= _LARGEST_UTILITY).all():
        label, place = locate(row := int(fits.argmin()))
        cause = f"a utility lies between {-_LARGEST_UTILITY:g} and {_LARGEST_UTILITY:g}"
        cure = "To rule an option out, give it a large negative number"
        raise ModelError(f"{label}: {cause}, and {rows[row, 0]:g} does not. {cure}", place=place)


def give_up(row: int) -> NoReturn:
    """A `Locate` for a shortcut, which leaves every error and warning to the full reader."""
    raise ModelError(f"row {row} must be read in full")


def summed(array: np.ndarray, axes: Mapping[int, Sequence[Sequence[int]]]) -> np.ndarray:
    """The array with each group's entries added up, along each of these axes."""
    for axis, groups in axes.items():
        parts = (array.take(np.array(group, np.intp), axis) for group in groups)
        array = np.concatenate([part.sum(axis, keepdims=True) for part in parts], axis)
    return array


def with_entry(row: np.ndarray, column: int, value: float) -> np.ndarray:
    """The row with another number. The rest make up for it in proportion, or else equally."""
    others = np.arange(len(row)) != column
    shares = row * others if row[others].any() else others
    return np.where(others, shares * (1 - value) / (shares.sum() or 1), value)


def certain(size: int, state: int) -> np.ndarray:
    """The table of a node that has no parents and is always in this state."""
    return (np.arange(size) == state).astype(np.float64)
