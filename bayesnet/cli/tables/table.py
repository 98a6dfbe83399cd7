"""A table as a file holds it, and how every format finds and checks its header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.text import counted, listing, quoted
from bayesnet.data.frames import Names, loose, no_column
from bayesnet.errors import BayesNetError, EvidenceError, Place, TooLargeError, warn
from bayesnet.model.states import as_number
from bayesnet.model.variable import Variable

_MOST_ROWS = 100_000_000
MOST_CELLS = 500_000_000
# Text that already has apostrophes gets one more, so that `unguarded` can always undo it.
_RISKY = re.compile(r"'*(?:\s*[-+=@]|[\t\r])")
HEAD = 100  # the lines in which the separator and the header are looked for


class Record(NamedTuple):
    """A row of text that is not wholly empty, and the line where it starts."""

    line: int
    cells: list[str]


@dataclass(frozen=True)
class Table:
    """`cells` has a categorical of text for each column, and each row's line as its index."""

    source: str
    cells: pd.DataFrame
    separator: str = ""  # none in Excel and Parquet
    declared: Collection[str] = ()  # the columns whose categories the file itself lists
    row_names: pd.Categorical | None = None  # a first column with no name, as R and pandas write
    is_whole: bool = True  # false if the file has a title, or columns without a name, besides
    is_cases: bool = False  # a case file of Netica's, in which two columns are no variables
    # By column, its first cell with no value to read: an error only if the column is used.
    faults: Mapping[str, BayesNetError] = field(default_factory=dict)

    def has(self, wanted: str) -> bool:
        return Names(self.cells).find(wanted) is not None

    def column(self, wanted: str) -> str:
        """The column that an option names."""
        if (found := Names(self.cells).find(wanted)) is None:
            cause = f"there is {no_column(wanted, self.cells)}"
            raise EvidenceError(cause, place=Place(self.source))
        return found

    def matched(self, variables: Collection[str]) -> dict[str, str]:
        """The column of each variable that has one."""
        names, columns = Names(variables), dict[str, str]()
        for column in self.cells:
            if (name := names.find(column)) and columns.setdefault(name, column) != column:
                raise EvidenceError(
                    f"the columns {quoted(columns[name])} and {quoted(column)} both stand for "
                    f"{quoted(name)}. Rename or remove one",
                    place=Place(self.source),
                )
        return columns

    def by_column(self, variables: Mapping[str, Variable]) -> dict[str, Variable]:
        """The variable of each column that stands for one."""
        return {column: variables[name] for name, column in self.matched(variables).items()}

    def weights(self, named: str | None) -> str | None:
        """The column of the rows' weights: the one that an option names, or a case file's own."""
        own = Names(self.cells).find("NumCases") if self.is_cases else None
        return self.column(named) if named else own

    def place(self, column: str, value: str) -> Place:
        """Where the column first holds the value."""
        return Place(self.source, int((self.cells[column] == value).idxmax()))

    def checked(self) -> "Table":
        if self.cells.empty:
            raise BayesNetError("there are no rows below the header", place=Place(self.source))
        return self

    def part(self, rows: slice) -> "Table":
        cells = self.cells.iloc[rows].copy()
        for name in cells.columns.difference(list(self.declared)):
            cells[name] = cells[name].cat.remove_unused_categories()
        row_names = None if self.row_names is None else self.row_names[rows]
        return replace(self, cells=cells, row_names=row_names, is_whole=False).checked()

    def without(self, columns: Iterable[str]) -> "Table":
        return replace(self, cells=self.cells.drop(columns=list(columns)))


def guarded(text: str) -> str:
    """The CSV cell, kept by an apostrophe from running as a formula. A signed number is none."""
    is_number = as_number(text) is not None and not text[-1].isalpha()
    return f"'{text}" if _RISKY.match(text) and not is_number else text


def unguarded(text: str) -> str:
    """The reverse of `guarded`."""
    return text[1:] if text.startswith("'") and _RISKY.match(text) else text


def check_size(rows: int, columns: int, source: str) -> None:
    """Refuse a table that a small packed file describes, before it is built."""
    if rows > _MOST_ROWS or rows * columns > MOST_CELLS:
        raise TooLargeError(
            f"the table has {counted(rows, 'row')} and {counted(columns, 'column')}; the limit is "
            f"{_MOST_ROWS:,} rows and {MOST_CELLS:,} cells. Save fewer rows or columns",
            place=Place(source),
        )


def categorical(codes: np.ndarray, texts: Collection[str]) -> pd.Categorical:
    """The column that holds `texts[code]`. The texts need not be distinct."""
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    narrow = merged.astype(np.min_scalar_type(-len(texts)))
    return pd.Categorical.from_codes(narrow[codes], pd.Index(distinct, dtype=object))


class Header(NamedTuple):
    """The row that names the columns."""

    place: Place
    cells: list[str]
    titles: int = 0  # the records above it
    expected: Collection[str] = ()  # the names that it may have, each of them `loose`

    @classmethod
    def find(cls, head: Sequence[Record], expected: Collection[str], source: str) -> "Header":
        """The first record to name the columns that the others use.

        If that one has none of the `expected` names, then one that has them wins.
        """
        if not head:
            raise BayesNetError("the file is empty", place=Place(source))
        positions = [{i for i, cell in enumerate(record.cells) if cell.strip()} for record in head]
        uses = Counter(chain.from_iterable(positions))
        # The first column is left out: a title sits in it, and row numbers there have no name.
        used = {i for i, records in uses.items() if i and records > len(head) / 4}
        first = next((n for n, own in enumerate(positions) if len(used - own) <= len(used) / 5), 0)
        matches = [len({name for name in map(loose, r.cells) if name in expected}) for r in head]
        best = first if matches[first] or not any(matches) else matches.index(max(matches))
        return cls(Place(source, head[best].line), head[best].cells, best, expected)

    def names(self) -> dict[int, str]:
        """The name of each column that has one, by position."""
        positions: dict[str, int] = {}
        for position, name in enumerate(map(str.strip, self.cells)):
            if name and (first := positions.setdefault(name, position)) != position:
                raise BayesNetError(
                    f"columns {first + 1} and {position + 1} are both named {quoted(name)}. "
                    "Rename or remove one",
                    place=self.place,
                )
        return {position: name for name, position in positions.items()}

    def over(self, columns: dict[int, pd.Categorical], lines: Any, used: Iterable[int]) -> Table:
        """The table of the `columns` that have a name. The positions `used` hold something."""
        if not any(loose(cell) in self.expected for cell in self.cells):
            self._check_is_no_data(columns)
        names = self.names()
        nameless = [position + 1 for position in used if position not in names]
        if len(nameless) == 1:
            warn(f"ignoring column {nameless[0]}, which has no name", place=self.place)
        elif nameless:
            warn(f"ignoring columns {listing(nameless)}, which have no names", place=self.place)
        frame = pd.DataFrame({name: columns[position] for position, name in names.items()}, lines)
        row_names = columns[0] if 1 in nameless else None
        is_whole = not self.titles and set(nameless) <= {1}
        return Table(self.place.file, frame, row_names=row_names, is_whole=is_whole)

    def _check_is_no_data(self, columns: Mapping[int, pd.Categorical]) -> None:
        """A first row of data, taken for the header, would vanish without a word."""
        names = {position: name for position, name in enumerate(self.cells) if name.strip()}
        like_data = [
            name
            for position, name in names.items()
            if name in columns[position].categories or as_number(name) is not None
        ]
        half = len(names) / 2
        if len(like_data) < half or (len(like_data) == half and not self.titles):
            return
        cause = (
            f"the header looks like a row of data ({listing(like_data, 4)}). "
            "The table needs one header, with a name for every column"
        )
        if self.titles:
            raise BayesNetError(cause, place=self.place)
        warn(cause, place=self.place)
