"""Reading a table as people write one: an array, or rows named by their parents' states."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.errors import ModelError, Place
from bayesnet.model import tables
from bayesnet.model.distribution import Distribution
from bayesnet.model.located import place_of
from bayesnet.model.parameters import Worked, cells_of, worked_table
from bayesnet.model.shorthand import ANY, ANY_STATE, IN_FULL, Form, RowKey, Shorthand, owners
from bayesnet.model.states import StateIndex
from bayesnet.model.tables import QUIET, Axis, Locate, checked_shape, row_label
from bayesnet.model.variable import UTILITY_STATES
from bayesnet.reading.declaration import NumberReader, is_number, read_number
from bayesnet.reading.one_row import RowReader, is_scalar


class PlacedArray(NamedTuple):
    """A table that a reader has put in order, and a way to find the place of each row."""

    values: np.ndarray
    place_of_row: Callable[[int], Place | None]


class UnreadTable(NamedTuple):
    """A table of another program's file, which is read once its axes are known and checked."""

    read: Callable[[Sequence[Axis]], PlacedArray]


class Row(NamedTuple):
    key: RowKey
    numbers: Any
    place: Place | None


@dataclass
class TableReader:
    """Reads one table. Its `axes` are the parents, then the variable itself."""

    label: str
    axes: Sequence[Axis]
    place: Place | None
    number: NumberReader
    probabilities: bool = True  # or else counts, which are neither normalised nor written short

    def read(self, written: Any, rest: np.ndarray | None = None) -> tuple[np.ndarray, Shorthand]:
        """A checked, read-only array, and how its rows were written if any was short.

        Rows that are not named are an error, unless the table `rest` is there to supply them.
        """
        self.place, self.parents = place_of(written, self.place), self.axes[:-1]
        self.shape = checked_shape(self.label, [len(a.states) for a in self.axes], self.place)
        if isinstance(written, UnreadTable):
            written = written.read(self.axes)
        rows = self._rows(written)
        if rows is None:
            table, shorthand = self._from_array(written), Shorthand()
        else:
            table, shorthand = self._from_rows(rows, rest)
        table.flags.writeable = False
        return table, shorthand

    @cached_property
    def _indexes(self) -> list[StateIndex]:
        return [StateIndex(axis.states) for axis in self.parents]

    @cached_property
    def _row_reader(self) -> RowReader:
        own = self.axes[-1]
        return RowReader(own.name, StateIndex(own.states), self.probabilities, self.number)

    def _error(self, cause: str) -> ModelError:
        return ModelError(f"{printable(self.label)}: {cause}", place=self.place)

    def _rows(self, written: Any) -> list[Row] | None:
        """The rows, each with its parents' states. None if it is written as an array."""
        if isinstance(written, Distribution):
            written = self._by_name(written)
        elif hasattr(written, "to_dict"):
            written = self._by_label(written)
        elif isinstance(written, str | int | np.bool_):  # a state, for every row
            written = {ANY: written}
        if self.parents:
            is_named = isinstance(written, Mapping)
            return list(self._walk(self._gathered(written), ())) if is_named else None
        if isinstance(written, Mapping) and len(written) == 1 and written.get(ANY) is not None:
            return [Row((), written[ANY], self.place)]
        is_row = isinstance(written, list | Mapping) or type(written) is tuple
        return [Row((), written, self.place)] if is_row else None

    def _by_name(self, table: Distribution) -> Mapping[Any, Any]:
        """The entries of a Distribution, keyed in the order of this table's parents."""
        if len(table.variables) != 1:
            raise self._error("a table is over one variable, not a joint")
        names, given = [parent.name for parent in self.parents], table.given
        if not given or sorted(names) != sorted(given):
            return table.to_dict()
        order = [*map(given.index, names), -1]
        return {tuple(key[i] for i in order): number for key, number in table.items()}

    def _by_label(self, table: Any) -> Mapping[Any, Any]:
        """The rows of a pandas table, by its labels and the names of its axes in any order."""
        names = [parent.name for parent in self.parents]
        if table.ndim == 2 and names and set(table.columns.names) == set(names):
            table = table.T
        if len(names) > 1 and set(table.index.names) == set(names):
            table = table.reorder_levels(names)
        for labels in table.axes:
            if labels.has_duplicates:
                twice = labels[labels.duplicated()].tolist()[0]
                raise self._error(f"the table has the label {quoted(twice)} twice")
        return dict(table.to_dict("index") if table.ndim == 2 else table.to_dict())

    def _gathered(self, written: Mapping[Any, Any]) -> Mapping[Any, Any]:
        """Entries whose keys end in the variable's own state, as `to_dict` has them, as rows."""
        rows: dict[tuple[Any, ...], dict[Any, Any]] = {}
        for key, number in written.items():
            if not (isinstance(key, tuple) and len(key) == len(self.axes) and is_scalar(number)):
                return written
            rows.setdefault(key[:-1], {})[key[-1]] = number
        return rows

    def _from_array(self, written: Any) -> np.ndarray:
        if not isinstance(written, PlacedArray):
            written = PlacedArray(written, lambda _: self.place)
        cells = cells_of(written.values)
        if not (isinstance(cells, np.ndarray) and cells.dtype.kind in "fiub"):
            try:
                cells = np.array(cells, dtype=object)
            except ValueError:
                cause = f"the parts of the table differ in shape. Make it {self.shape}"
                raise self._error(cause) from None
        table = self._shaped(_as_floats(cells))
        if table.dtype == object:
            rows = [self._row_of(table, key) for key in np.ndindex(self.shape[:-1])]
            return self._from_rows(rows, None)[0]
        self._check(
            table.reshape(-1, self.shape[-1]),
            lambda row: (row_label(self.label, self.parents, row), written.place_of_row(row)),
        )
        return table

    def _shaped(self, cells: np.ndarray) -> np.ndarray:
        if cells.shape != self.shape:
            cure = ". Or name each row by its parents' states" if self.parents else ""
            raise self._error(
                f"the table has the shape {cells.shape}, not {self.shape}: "
                f"its axes are {listing(axis.name for axis in self.axes)}{cure}"
            )
        return cells

    def _row_of(self, cells: np.ndarray, key: RowKey) -> Row:
        texts = [getattr(cell, "text", cell) for cell in cells[key]]
        return Row(key, cells[key].tolist(), place_of(*texts, self.place))

    def _from_rows(self, rows: list[Row], rest: np.ndarray | None) -> tuple[np.ndarray, Shorthand]:
        if rest is not None and not rows:
            return rest, ()
        read = [self._numbers(row) for row in rows]
        numbers = np.array([cells for cells, _ in read])
        owner = self._owners(rows, numbers, rest is None) if self.parents else np.array(0)
        worked = [i for i, (cells, _) in enumerate(read) if Worked in map(type, cells)]
        for i in worked:
            if self.probabilities and abs(numbers[i].sum() - 1) > QUIET:  # no rounding did that
                cause = f"the probabilities add up to {numbers[i].sum():.6g}, not 1"
                message = f"{self._name(rows[i].key)}: {cause}. Write {ANY} for the rest"
                raise ModelError(message, place=rows[i].place)
        self._check(numbers, lambda i: (self._name(rows[i].key), rows[i].place))

        table = numbers[owner]
        if rest is not None:
            table = np.where(owner[..., None] < 0, rest, table)
        if worked or cells_of(rest) is not rest:  # the table keeps its arithmetic
            typed = [[ANY if i == f.rest else x for i, x in enumerate(row)] for row, f in read]
            cells = np.where(owner[..., None] < 0, cells_of(rest), np.array(typed, object)[owner])
            table = worked_table(table, cells)
        shorthand = tuple((row.key, form) for row, (_, form) in zip(rows, read, strict=True))
        is_short = any(form != IN_FULL or ANY_STATE in key for key, form in shorthand)
        return table, shorthand if is_short or rest is not None else ()

    def _check(self, rows: np.ndarray, locate: Locate) -> None:
        tables.check_rows(rows, locate, normalise=self.probabilities)

    def _name(self, key: RowKey) -> str:
        names = [ANY if i < 0 else p.states[i] for p, i in zip(self.parents, key, strict=False)]
        return printable(self.label) + (f", row {quoted(', '.join(names))}" if names else "")

    def _walk(self, written: Mapping[Any, Any], prefix: RowKey) -> Iterator[Row]:
        for name, value in written.items():
            place = place_of(name, value, self.place)
            key = prefix + self._key(name, len(prefix), place)
            if len(key) == len(self.parents):
                yield Row(key, value, place)
            elif isinstance(value, Mapping) and self._holds_rows(value, key[-1]):
                yield from self._walk(value, key)
            elif key[len(prefix) :] == (ANY_STATE,):
                yield Row(key + (ANY_STATE,) * (len(self.parents) - len(key)), value, place)
            else:
                raise self._wrong_length(self._name(key), len(key), place)

    def _holds_rows(self, value: Mapping[Any, Any], last: int) -> bool:
        """Whether a mapping is rows by the next parent's states. After `_` it may be one row."""
        if not all(map(is_scalar, value.values())):
            return True
        states = [self._row_reader.state_named(each) for each in value.values()]
        if not states or (last == ANY_STATE and self._row_reader.is_by_state(value)):
            return False
        return None not in states or not any(map(is_number, value.values()))

    def _wrong_length(self, row: str, given: int, place: Place | None) -> ModelError:
        return ModelError(
            f"{row}: the key names {counted(given, 'state')} for "
            f"{counted(len(self.parents), 'parent')} ({listing(p.name for p in self.parents)})",
            place=place,
        )

    def _split(self, name: str, depth: int) -> tuple[str, ...]:
        """The states between the commas. An interval, such as `(0, 5]`, keeps its own."""
        parts = [part.strip() for part in name.split(",")]
        for position, index in enumerate(self._indexes[depth:]):
            first, *second = parts[position : position + 2] or [ANY]
            whole = ", ".join([first, *second])
            if first != ANY and index.find(first) is None and whole in index.exact:
                parts[position : position + 2] = [whole]
        return tuple(parts)

    def _key(self, name: Any, depth: int, place: Place | None) -> RowKey:
        parts, index = name if isinstance(name, tuple) else (name,), self._indexes[depth]
        if isinstance(name, str) and name not in index.exact:
            parts = self._split(name, depth)
        elif len(parts) == 2 and (interval := "[{}, {}]".format(*parts)) in index.exact:
            is_pair = depth + 2 <= len(self.parents) and index.find(parts[0]) is not None
            parts = parts if is_pair else (interval,)  # YAML reads such a state's name as a list
        if not parts or depth + len(parts) > len(self.parents):
            row = f"{printable(self.label)}, row {quoted(name)}"
            raise self._wrong_length(row, depth + len(parts), place)
        key = []
        for axis, part in enumerate(parts, depth):
            position = ANY_STATE if part == ANY else self._indexes[axis].find(part)
            if position is None:
                cause = self._indexes[axis].unknown(part, self.parents[axis].name)
                row = f"{printable(self.label)}, row {quoted(name)}"
                raise ModelError(f"{row}: {cause}", place=place)
            key.append(position)
        return tuple(key)

    def _numbers(self, row: Row) -> tuple[list[float], Form]:
        try:
            return self._row_reader.read(row.numbers)
        except ModelError:  # naming every row would take longer than reading it
            named = self._row_reader._replace(label=self._name(row.key), place=row.place)
            return named.read(row.numbers)

    def _owners(self, rows: list[Row], numbers: np.ndarray, complete: bool) -> np.ndarray:
        owner, rivals = owners([row.key for row in rows], self.shape[:-1], numbers)
        if rivals:
            other, row = (rows[position] for position in rivals)
            if other.key == row.key:
                raise ModelError(f"{self._name(row.key)} is given twice", place=row.place)
            raise ModelError(
                f"{self._name(tuple(map(max, row.key, other.key)))} is claimed equally by two rows "
                f"({self._name(other.key)} and {self._name(row.key)}) that do not agree. "
                "Give it a row of its own",
                place=row.place,
            )
        if complete and owner.min() < 0:
            others = np.count_nonzero(owner < 0) - 1
            raise ModelError(
                f"{row_label(self.label, self.parents, int(owner.argmin()))} is missing"
                f"{f', with {others:,} more' if others else ''}. "
                f"Add it, or a row named {ANY} for all the rest",
                place=self.place,
            )
        return owner


class UtilityReader(TableReader):
    """Each row is one number, of either sign, so the axis of the one state may be left out."""

    def _rows(self, written: Any) -> list[Row] | None:
        is_named = isinstance(written, Mapping) or hasattr(written, "to_dict")
        if not is_named or (isinstance(written, Distribution) and not written.given):
            return None
        if not self.parents:
            raise self._error("rows need parents. List them")
        return super()._rows(written)

    def _by_label(self, table: Any) -> Mapping[Any, Any]:
        if table.ndim == 2 and table.index.nlevels < len(self.parents):
            table = table.stack(list(range(table.columns.nlevels)))
        elif table.ndim == 2 and (table := table.squeeze(1)).ndim == 2:
            names = listing(parent.name for parent in self.parents)
            raise self._error(f"give one number for each row of {names}")
        return super()._by_label(table)

    def _shaped(self, cells: np.ndarray) -> np.ndarray:
        if not cells.ndim:  # one number holds for every row
            return np.broadcast_to(cells, self.shape).copy()
        if cells.shape not in (self.shape, self.shape[:-1]):
            raise self._error(
                f"the utilities have the shape {cells.shape}, not {self.shape[:-1]}: give one for "
                f"each row of its parents ({listing(p.name for p in self.parents) or 'none'})"
            )
        return cells.reshape(self.shape)

    def _holds_rows(self, value: Mapping[Any, Any], last: int) -> bool:
        return True

    def _numbers(self, row: Row) -> tuple[list[float], Form]:
        number = row.numbers
        if isinstance(number, Mapping) and tuple(number) == UTILITY_STATES:  # as from `to_dict`
            number = list(number.values())
        if isinstance(number, list | tuple) and len(number) == 1:
            number = number[0]
        return [self.number(number, self._name(row.key), row.place)], IN_FULL

    def _check(self, rows: np.ndarray, locate: Locate) -> None:
        tables.check_utilities(rows, locate)


def _as_floats(cells: np.ndarray) -> np.ndarray:
    """A new array of numbers; or the cells themselves, if they must be read row by row."""
    if cells.dtype != object:
        return np.array(cells, np.float64, order="C")
    if Worked not in map(type, cells.flat):
        with suppress(ModelError):
            return np.reshape([read_number(cell, "") for cell in cells.flat], cells.shape)
    return cells
