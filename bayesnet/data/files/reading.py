"""From a CSV, Excel or Parquet file to its cells, still as they were typed."""

import csv
import gzip
import warnings
import zlib
from array import array
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from bayesnet._text import counted, listing, printable, quoted, suggestion
from bayesnet.data.distinct import factorize
from bayesnet.data.files.formulas import unguarded
from bayesnet.data.files.layout import HEAD, Record, filled, find_header, find_separator, loose
from bayesnet.errors import BayesNetError, Place, TooLargeError, warn
from bayesnet.model.states import as_number, state_name

_TOTALS = ("total", "totals", "total:", "grandtotal", "sum")
_UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".json")
_LINE_CHARACTERS = 2**25
_NAME_THE_ENCODING = "Give --encoding, such as cp1252 or utf-16, or save the file as UTF-8"


@dataclass(frozen=True)
class Table:
    """`cells` has a categorical of text for each column, and each row's line as its index."""

    source: str
    cells: pd.DataFrame
    separator: str = ""  # none in Excel and Parquet
    declared: Collection[str] = ()  # the columns whose categories the file itself lists
    row_names: pd.Categorical | None = None  # a first column with no name, as R and pandas write

    def place(self, column: str, value: str) -> Place:
        """Where the column first holds the value."""
        return Place(self.source, int((self.cells[column] == value).idxmax()))

    def without(self, columns: Iterable[str]) -> "Table":
        return replace(self, cells=self.cells.drop(columns=list(columns)))


def read_table(
    path: Path, expected: Iterable[str] = (), encoding: str = "utf-8", sheet: str | None = None
) -> Table:
    """The table in the file. The `expected` names help to tell the header from a title."""
    suffix, names = path.suffix.lower(), {loose(name) for name in expected}
    if suffix in _UNREAD_SUFFIXES:
        cause = f"a {suffix} file cannot be read. Save the table as .csv, .xlsx or .parquet"
        raise BayesNetError(cause, place=Place(str(path)))
    if suffix in (".parquet", ".pq"):
        table = _read_parquet(path)
    elif suffix in (".xlsx", ".xlsm"):
        table = _gather(str(path), iter(_sheet_records(path, sheet, names)), names)
    else:
        table = _read_text(path, names, encoding)
    if table.cells.empty:
        raise BayesNetError("there are no rows below the header", place=Place(str(path)))
    first_column = table.cells.iloc[:, 0]
    if loose(last := first_column.iloc[-1]) in _TOTALS and (first_column == last).sum() == 1:
        cause = f"the row {quoted(last)} is read as data. If it sums the others, remove it"
        warn(cause, place=Place(table.source, int(first_column.index[-1])))
    return table


def _read_text(path: Path, expected: Collection[str], encoding: str) -> Table:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as text:
            lines = _lines(text, str(path))
            head = list(islice(lines, HEAD))
            separator = find_separator(head)
            records = _text_records(chain(head, lines), separator, str(path))
            return _gather(str(path), records, expected, separator)
    except UnicodeError:
        cause = f"this is not {printable(encoding)} text. {_NAME_THE_ENCODING}"
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = f"the gzip file is damaged or cut off: {printable(error)}"
    raise BayesNetError(cause, place=Place(str(path)))


def _lines(text: IO[str], source: str) -> Iterator[str]:
    """The lines, without a byte-order mark. One that never ends must not fill the memory."""
    line, number = text.readline(_LINE_CHARACTERS).removeprefix("\ufeff"), 1
    if "\0" in line:
        cause = f"the line holds NUL characters. {_NAME_THE_ENCODING}"
        raise BayesNetError(cause, place=Place(source, 1))
    while line:
        if len(line) >= _LINE_CHARACTERS - 1:
            cause = f"the line reaches the limit of {_LINE_CHARACTERS:,} characters. Is it a table?"
            raise TooLargeError(cause, place=Place(source, number))
        yield line
        line, number = text.readline(_LINE_CHARACTERS), number + 1


def _text_records(lines: Iterable[str], separator: str, source: str) -> Iterator[Record]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Record(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        cause = f"the row cannot be read ({error}). Is a quote left open, or text outside it?"
        raise BayesNetError(cause, place=Place(source, line)) from None


def _sheet_records(path: Path, wanted: str | None, expected: Collection[str]) -> list[Record]:
    """The rows of the named sheet, or else of the first that looks like the table."""
    import openpyxl

    with path.open("rb") as stream, warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
            visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            named = [s for s in book.worksheets if wanted and loose(s.title) == loose(wanted)]
            sheets = [sheet for sheet in (named if wanted else visible) if any(_rows(sheet))]
            sheets.sort(key=lambda sheet: _likeness(sheet, expected), reverse=True)
            records = list(_rows(sheets[0])) if sheets else []
        except Exception as error:  # openpyxl has no error class of its own
            cause = f"this is not a sound .xlsx file ({printable(error)}). Save it again"
            raise BayesNetError(cause, place=Place(str(path))) from None
    if wanted and not named:
        raise BayesNetError(
            f"there is no sheet {quoted(wanted)}.{suggestion(wanted, book.sheetnames)} "
            f"Its sheets: {listing(book.sheetnames)}",
            place=Place(str(path)),
        )
    if len(sheets) > 1:
        others = listing(sheet.title for sheet in sheets[1:])
        cause = f"reading the sheet {quoted(sheets[0].title)}. For another ({others}), give --sheet"
        warn(cause, place=Place(str(path)))
    width = max((len(record.cells) for record in records), default=0)
    return [Record(line, cells + [""] * (width - len(cells))) for line, cells in records]


def _likeness(sheet: Any, expected: Collection[str]) -> tuple[bool, bool]:
    """Whether the sheet has an expected name, and whether it has columns as a cover does not."""
    head = [record.cells for record in islice(_rows(sheet), HEAD)]
    named = any(loose(cell) in expected for cells in head for cell in cells)
    return named, any(filled(cells) > 1 for cells in head)


def _rows(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # some programs record a wrong size
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = ["" if value is None else state_name(value) for value in values]
        while cells and not cells[-1].strip():  # formatting can reach the last column
            cells.pop()
        if cells:
            yield Record(line, cells)


def _read_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = str(path)
    with path.open("rb") as stream:
        try:
            stored = pq.ParquetFile(stream).read()
        except (pa.ArrowException, OSError) as error:
            cause = f"this is not a sound Parquet file: {printable(error)}"
            raise BayesNetError(cause, place=Place(source)) from None
    columns, declared = {}, set()
    for position, name in _names(Record(1, stored.column_names), source).items():
        column = stored.column(position)
        if name.startswith("__index_level_"):
            continue
        if pa.types.is_nested(column.type):
            warn(f"ignoring the column {quoted(name)}: its cells hold lists", place=Place(source))
            continue
        if pa.types.is_dictionary(column.type):
            declared.add(name)
        codes, values = factorize(column.to_pandas(integer_object_nulls=True))
        columns[name] = _categorical(codes, [*map(state_name, values), ""])
    return Table(source, pd.DataFrame(columns, pd.RangeIndex(1, len(stored) + 1)), "", declared)


def _categorical(codes: np.ndarray, texts: list[str]) -> pd.Categorical:
    """The column that holds `texts[code]`. The texts need not be distinct."""
    merged, distinct = pd.factorize(np.array(texts, dtype=object))
    return pd.Categorical.from_codes(merged[codes], pd.Index(distinct, dtype=object))


def _gather(
    source: str, records: Iterator[Record], expected: Collection[str], separator: str = ""
) -> Table:
    """The records below the header, as columns. Each distinct text is stored once."""
    head = list(islice(records, HEAD))
    if not head:
        raise BayesNetError("the file is empty", place=Place(source))
    titles = find_header(head, expected)
    header, width = head[titles], len(head[titles].cells)
    pool: dict[str, int] = defaultdict(count().__next__)
    codes, lines = array("i"), array("q")
    for record in chain(head[titles + 1 :], records):
        cells = record.cells if len(record.cells) == width else _evened(record, header, source)
        codes.extend(map(pool.__getitem__, cells))
        lines.append(record.line)
    texts = [unguarded(text) for text in pool] if separator else list(pool)
    columns = []
    for column in np.asarray(codes).reshape(-1, width).T:
        positions, used = pd.factorize(column)
        columns.append(_categorical(positions, [texts[code] for code in used]))
    if not any(loose(cell) in expected for cell in header.cells):
        _check_is_header(header, columns, titles > 0, source)
    if separator:
        header = Record(header.line, [unguarded(cell) for cell in header.cells])
    names = _names(header, source)
    for position, values in enumerate(columns):
        if position not in names and filled(values.categories):
            cause = f"ignoring column {position + 1}, which has no name"
            warn(cause, place=Place(source, header.line))
    row_names = columns[0] if 0 not in names and filled(columns[0].categories) else None
    named = {name: columns[position] for position, name in names.items()}
    return Table(source, pd.DataFrame(named, np.asarray(lines)), separator, (), row_names)


def _evened(record: Record, header: Record, source: str) -> list[str]:
    """The row at the header's length, if the two differ only by separators at the end."""
    cells, width = record.cells, len(header.cells)
    if filled(cells[width:]) or filled(header.cells[len(cells) :]):
        cure = "Give an empty cell its separator too, and remove notes below the table"
        if len(cells) > width:
            cure = "Put quotes round a cell that holds the separator, such as a decimal comma"
        raise BayesNetError(
            f"the row has {counted(len(cells), 'cell')}, but the header on line {header.line} "
            f"has {width}. {cure}",
            place=Place(source, record.line),
        )
    return cells[:width] + [""] * (width - len(cells))


def _check_is_header(
    header: Record, columns: list[pd.Categorical], below_title: bool, source: str
) -> None:
    """A first row of data, taken for the header, would vanish without a word."""
    like_data = [
        name
        for name, column in zip(header.cells, columns, strict=True)
        if name.strip() and (name in column.categories or as_number(name) is not None)
    ]
    if 2 * len(like_data) + below_title <= filled(header.cells):
        return
    cause = (
        f"the header looks like a row of data ({listing(like_data, 4)}). "
        "The table needs one header, with a name for every column"
    )
    if below_title:
        raise BayesNetError(cause, place=Place(source, header.line))
    warn(cause, place=Place(source, header.line))


def _names(header: Record, source: str) -> dict[int, str]:
    """The name of each column that has one, by position."""
    positions: dict[str, int] = {}
    for position, name in enumerate(map(str.strip, header.cells)):
        if name and (first := positions.setdefault(name, position)) != position:
            raise BayesNetError(
                f"columns {first + 1} and {position + 1} are both named {quoted(name)}. "
                "Rename or remove one",
                place=Place(source, header.line),
            )
    return {position: name for name, position in positions.items()}
