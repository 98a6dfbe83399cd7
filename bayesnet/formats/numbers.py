"""The numbers that a file has for a table, and their places in it."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayesnet.base.text import counted, printable, quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.scanner import place_in
from bayesnet.model.states import StateIndex, as_number
from bayesnet.model.tables import Axis
from bayesnet.reading.one_row import comma_hint
from bayesnet.reading.written_table import PlacedArray

_ROUNDING = 1e-6
_COORDINATE = re.compile(r'[^\s,()"]+')


Repair = tuple[str, str, Place | None]
"""A variable whose table is not taken as it was written, how, and where. One warning covers all."""


class Family:
    """The axes of a table: the parents, then the variable."""

    def __init__(self, axes: Sequence[Axis], repairs: list[Repair]) -> None:
        self.axes, self.parents, self.states = axes, axes[:-1], axes[-1].states
        self.label = printable(axes[-1].name)
        self.shape = tuple([len(axis.states) for axis in axes])
        self.rows = math.prod(self.shape[:-1])
        self._repairs = repairs

    def error(self, cause: str, place: Place) -> ModelError:
        return ModelError(f"{self.label}: {cause}", place=place)

    def repair(self, message: str, place: Place | None) -> None:
        self._repairs.append((self.label, message, place))


ReadTable = Callable[[Family], PlacedArray]


class Numbers(NamedTuple):
    """Numbers between spaces, as a file has them from `place` on."""

    text: str
    place: Place

    def place_of(self, index: int) -> Place:
        """The place of one of the numbers. It takes a search, so it is for messages only."""
        word = next(islice(re.finditer(r"\S+", self.text), index, None))
        return place_in(self.text, word.start(), self.place)

    def in_row_order(self, family: Family) -> PlacedArray:
        """The table, if the last parent changes fastest and a row runs over the variable."""
        return self.shaped(family.label, family.shape)

    def shaped(self, label: str, shape: tuple[int, ...]) -> PlacedArray:
        """The numbers as an array whose last axis is a row."""
        words = self.text.split()
        values = read_floats(words, label, self.place_of)
        if len(values) != math.prod(shape):
            raise ModelError(
                f"{label}: the table has {counted(len(values), 'number')}, not "
                f"{math.prod(shape):,} ({counted(math.prod(shape[:-1]), 'row')} of {shape[-1]:,})"
                f"{comma_hint(words, math.prod(shape))}",
                place=self.place,
            )
        return PlacedArray(values.reshape(shape), lambda row: self.place_of(row * shape[-1]))


def read_floats(words: Sequence[str], label: str, place_of: Callable[[int], Place]) -> np.ndarray:
    """The words as an array. `place_of` finds a word by its index."""
    try:
        if "_" not in "".join(words):  # float() would read 0_5 as 5
            return np.array(words, dtype=np.float64)
    except ValueError:
        pass
    index = next(i for i, word in enumerate(words) if as_number(word) is None)
    cure = ". Write a decimal point, as in 0.5" if re.search(r"\d,\d", words[index]) else ""
    cause = f"{label}: {quoted(words[index])} is not a number{cure}"
    raise ModelError(cause, place=place_of(index))


def rows(table: np.ndarray, separator: str = " ") -> Iterator[str]:
    """Each row as text, with all its digits, the last parent fastest."""
    for row in table.reshape(-1, table.shape[-1]):
        yield separator.join(map(str, row.tolist()))


def read_point(text: str, size: int = 2) -> list[float] | None:
    """The numbers of `(120, 40)`, or None: no file is refused for how it looks."""
    numbers = [as_number(word) for word in _COORDINATE.findall(text[:200])]
    point = [number for number in numbers if number is not None and abs(number) < 1e9]
    return point if len(point) == len(numbers) == size else None


def deterministic(results: Sequence[str], place: Place, family: Family) -> PlacedArray:
    """The table in which each row, in row order, is certain of one state."""
    if len(results) != family.rows:
        cause = f"{counted(len(results), 'resulting state')} for {counted(family.rows, 'row')}"
        raise family.error(cause, place)
    states = StateIndex(family.states)
    table = np.zeros((family.rows, family.shape[-1]))
    for row, result in enumerate(results):
        if (position := states.find(result)) is None:
            raise ModelError(states.unknown(result, family.label), place=place)
        table[row, position] = 1
    return PlacedArray(table.reshape(family.shape), lambda _: place)


def without_rounding_errors(table: PlacedArray) -> PlacedArray:
    """Programs that compute in single precision leave a probability of 0 just below it."""
    values = table.values
    if not values.min() < 0:
        return table
    return table._replace(values=np.where((values < 0) & (values > -_ROUNDING), 0.0, values))
