"""What a reader has found in a file, and the step from there to a checked Model."""

import math
import re
from collections.abc import Callable, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from bayesnet._limits import NESTING
from bayesnet._text import counted, printable, quoted, suggestion
from bayesnet.errors import ModelError, Place, TooLargeError
from bayesnet.formats._scanner import place_in
from bayesnet.model.declaration import Declaration
from bayesnet.model.located import Items
from bayesnet.model.model import Model
from bayesnet.model.outline import read_outline
from bayesnet.model.rows import PlacedArray, comma_hint
from bayesnet.model.states import StateIndex, as_number
from bayesnet.model.tables import Axis, check_total, checked_shape


class Family(NamedTuple):
    """The axes of a table that is within the limits: the parents, then the variable."""

    axes: list[Axis]
    shape: tuple[int, ...]

    @property
    def name(self) -> str:
        """The variable, as a message names it."""
        return printable(self.axes[-1].name)

    @property
    def rows(self) -> int:
        return math.prod(self.shape[:-1])


TableReader = Callable[[Family], PlacedArray]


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
        return self.shaped(family.name, family.shape)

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


def deterministic(results: Sequence[str], place: Place, family: Family) -> PlacedArray:
    """The table in which each row, in row order, is certain of one state."""
    if len(results) != family.rows:
        cause = f"{counted(len(results), 'resulting state')} for {counted(family.rows, 'row')}"
        raise ModelError(f"{family.name}: {cause}", place=place)
    states = StateIndex(family.axes[-1].states)
    table = np.zeros((family.rows, family.shape[-1]))
    for row, result in enumerate(results):
        if (position := states.find(result)) is None:
            raise ModelError(states.unknown(result, family.name), place=place)
        table[row, position] = 1
    return PlacedArray(table.reshape(family.shape), lambda _: place)


def too_deep(place: Place) -> TooLargeError:
    """The error for a file that is nested past the limit."""
    return TooLargeError(f"the file is nested over {NESTING} levels deep, the limit", place=place)


def unsupported(name: str, kind: str, place: Place) -> ModelError:
    """The error for a node that has no place in a discrete Bayesian network."""
    return ModelError(
        f"{printable(name)}: {printable(kind)} are not supported. "
        "Remove it, or make it a discrete chance node with a table",
        place=place,
    )


class _Table(NamedTuple):
    parents: Sequence[str]
    read: TableReader
    place: Place


class Draft:
    """Variables and tables, in whichever order a file gives them."""

    def __init__(self, source: str) -> None:
        self.name = self.description = ""
        self._source = source
        self._variables: dict[str, Declaration] = {}
        self._axes: dict[str, Axis] = {}
        self._tables: dict[str, _Table] = {}

    def add_variable(
        self, name: str, states: Sequence[str], place: Place, description: str = ""
    ) -> None:
        written = Declaration(name, {"states": states, "description": description}, place)
        if name in self._variables:
            raise written.error("the variable is declared twice")
        if not states or len(set(states)) < len(states):
            read_outline(written, {}, ())  # raises now, before a table is blamed for it
        self._variables[name] = written
        self._axes[name] = Axis(name, tuple(states))

    def add_table(self, name: str, parents: Sequence[str], read: TableReader, place: Place) -> None:
        """`read` is called once the states of the variable and its parents are known."""
        if name in self._tables:
            first = self._tables[name].place.line
            cause = f"{printable(name)} has a second table; the first is on line {first}"
            raise ModelError(cause, place=place)
        self._tables[name] = _Table(parents, read, place)

    def model(self) -> Model:
        """The network, if it is whole. A missing table is an error: the file may be cut off."""
        if not self._variables:
            raise ModelError("the file has no variables", place=Place(self._source, 1))
        families = {name: self._family(name, table) for name, table in self._tables.items()}
        check_total(sum(math.prod(each.shape) for each in families.values()), Place(self._source))
        declarations = []
        for name, written in self._variables.items():
            if name not in families:
                raise written.error("the file has no table for it. Is the file cut off?")
            table = self._tables[name]
            parents = Items(table.parents)
            parents.place = table.place
            keys = {**written.keys, "parents": parents, "table": table.read(families[name])}
            declarations.append(Declaration(name, keys, written.place))
        return Model.build(declarations, name=self.name, description=self.description)

    def _family(self, name: str, table: _Table) -> Family:
        try:
            axes = [self._axes[each] for each in (*table.parents, name)]
        except KeyError as error:
            [absent] = error.args
            role = "a table for the unknown variable"
            if absent != name:
                role = f"{printable(name)}: unknown parent"
            cause = f"{role} {quoted(absent)}.{suggestion(absent, self._axes)}"
            raise ModelError(cause, place=table.place) from None
        return Family(axes, checked_shape(name, [len(axis.states) for axis in axes], table.place))
