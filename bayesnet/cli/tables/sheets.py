"""Reading a table from an .xlsx file, at the cost of the cells that hold something."""

import sys
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import openpyxl
from openpyxl.utils import get_column_letter

# openpyxl's public readers pad each row to its last cell, and hide merged ranges and formulas.
from openpyxl.worksheet._reader import FORMULA_TAG, VALUE_TAG, WorkSheetParser

from bayesnet.base.text import byte_size, listing, printable, quoted, suggestion
from bayesnet.cli.tables.table import HEAD, Header, Record, Table, categorical, check_size
from bayesnet.data.encoding import is_gap
from bayesnet.data.frames import loose
from bayesnet.errors import BayesNetError, BayesNetWarning, Place, TooLargeError, warn
from bayesnet.model.states import state_name

_UNPACKED_BYTES = 2**30
_PACKING = 200  # even a sheet of equal rows unpacks to only some 20 times its size
_ANY_PACKING_BYTES = 2**24
_MERGED_CELLS = 20_000_000
_Cells = defaultdict[int, dict[int, str]]  # the texts, by position and line


def read_sheet(path: Path, wanted: str | None, expected: Collection[str]) -> Table:
    """The table on the named sheet, or else on the first that looks like it."""
    with path.open("rb") as stream, warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")
        try:
            _check_archive(stream, path)
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
            sheet, head = _chosen(book, wanted, expected, Place(str(path)))
            # The header is found first: spread over its merged cells, a title would look like one.
            return _table(sheet, Header.find(head, expected, str(path)))
        except (BayesNetError, BayesNetWarning, MemoryError):
            raise
        except Exception as error:  # openpyxl has no error class of its own
            cause = f"this is not a sound .xlsx file ({printable(error)}). Save it again"
            raise BayesNetError(cause, place=Place(str(path))) from None


def _check_archive(stream: IO[bytes], path: Path) -> None:
    """Refuse, from the archive's directory, a workbook that would unpack to too much."""
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
        unpacked = sum(part.file_size for part in parts)
        allowed = max(_PACKING * path.stat().st_size, _ANY_PACKING_BYTES)
        if unpacked > min(allowed, _UNPACKED_BYTES):
            raise TooLargeError(
                f"the workbook unpacks to {byte_size(unpacked)}; the limit is "
                f"{byte_size(_UNPACKED_BYTES)}, and {_PACKING} times the file's own size. "
                "Save the table as .csv",
                place=Place(str(path)),
            )
        if any(p.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for p in parts):
            raise zipfile.BadZipFile("it is packed in a way that spreadsheets do not use")
        if damaged := archive.testzip():  # this finds a part that is larger than it says
            raise zipfile.BadZipFile(f"its part {damaged} is damaged")


def _chosen(
    book: Any, wanted: str | None, expected: Collection[str], place: Place
) -> tuple[Any, list[Record]]:
    """The sheet to read, and its first rows."""
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    if wanted and not (sheets := [s for s in book.worksheets if loose(s.title) == loose(wanted)]):
        raise BayesNetError(
            f"there is no sheet {quoted(wanted)}.{suggestion(wanted, book.sheetnames)} "
            f"Its sheets: {listing(book.sheetnames)}",
            place=place,
        )
    heads = {sheet: _head(sheet) for sheet in sheets}
    best = max(sheets, key=lambda sheet: _likeness(heads[sheet], expected), default=None)
    if best and (others := listing(s.title for s in sheets if heads[s] and s is not best)):
        cause = f"reading the sheet {quoted(best.title)}. For another ({others}), give --sheet"
        warn(cause, place=place)
    return best, heads.get(best, [])


def _head(sheet: Any) -> list[Record]:
    return [
        Record(line, [texts.get(position, "") for position in range(max(texts) + 1)])
        for line, texts in islice(_Parser(sheet).rows(), HEAD)
    ]


def _likeness(head: list[Record], expected: Collection[str]) -> tuple[bool, ...]:
    """Whether a sheet has an expected name; columns, as a cover does not; anything at all."""
    named = any(loose(cell) in expected for record in head for cell in record.cells if cell)
    return named, any(sum(map(bool, record.cells)) > 1 for record in head), bool(head)


class _Parser(WorkSheetParser):
    """Reads one sheet's rows, and notes each column's first cell from `start` on with no value."""

    def __init__(self, sheet: Any, start: int = 1) -> None:
        book = sheet.parent
        super().__init__(
            sheet._get_source(),
            sheet._shared_strings,
            data_only=True,
            epoch=book.epoch,
            date_formats=book._date_formats,
            timedelta_formats=book._timedelta_formats,
        )
        self.start, self.faulty = start, dict[int, tuple[int, str]]()

    def parse_cell(self, element: Any) -> tuple[int, str]:
        """The cell's position in its row, and its text."""
        cell = super().parse_cell(element)
        position, value, kind = cell["column"] - 1, cell["value"], cell["data_type"]
        if value is None:
            formula = element.find(FORMULA_TAG)
            saved_as_blank = kind == "str" and element.find(VALUE_TAG) is not None
            if formula is None or saved_as_blank:
                return position, ""
            value, kind = f"={formula.text or ''}", "e"
        if kind == "e" and not is_gap(value) and self.row_counter >= self.start:
            self.faulty.setdefault(position, (self.row_counter, value))
        return position, state_name(value)

    def rows(self) -> Iterator[tuple[int, dict[int, str]]]:
        """The line of each row that holds something, and its texts by position."""
        with self.source:
            for line, cells in self.parse():
                self.row_dimensions.clear()  # the heights of a million rows are of no use
                if texts := {position: text for position, text in cells if text.strip()}:
                    yield line, texts


def _table(sheet: Any, header: Header) -> Table:
    source, start = header.place.file, header.place.line or 1
    parser, cells = _Parser(sheet, start), _Cells(dict)
    for line, row in parser.rows():
        for position, text in row.items():
            cells[position][line] = sys.intern(text)
    if parser.merged_cells:
        _unmerge(cells, parser.merged_cells.mergeCell, start, source)
    names = [cells[position].get(start, "") for position in range(max(cells) + 1)]
    faults = {}
    for position, (line, text) in parser.faulty.items():
        if name := names[position].strip():
            faults[name] = _fault(source, position, line, text)
            if line == start:
                raise faults[name]
    lines = sorted(line for line in set().union(*cells.values()) if line > start)
    positions = [position for position, name in enumerate(names) if name or position == 0]
    check_size(len(lines), len(positions), source)
    rows = np.arange(len(lines))
    columns = {p: categorical(rows, [cells[p].get(line, "") for line in lines]) for p in positions}
    used = [position for position in sorted(cells) if max(cells[position], default=0) > start]
    return replace(header._replace(cells=names).over(columns, lines, used), faults=faults)


def _unmerge(cells: _Cells, ranges: list[Any], start: int, source: str) -> None:
    """A merged value stands in each of its cells. A name may reach the header from above."""
    room = _MERGED_CELLS
    for block in ranges:
        first, lines = block.min_col - 1, range(block.min_row, block.max_row + 1)
        text = cells[first].get(block.min_row)
        if text and start in lines:
            cells[first][start] = text
        elif text and block.min_row > start:
            if (room := room - len(lines) * block.size["columns"]) < 0:
                cause = f"the merged ranges pass the limit of {_MERGED_CELLS:,} cells. Unmerge them"
                raise TooLargeError(cause, place=Place(source))
            for position in range(first, block.max_col):
                cells[position] |= dict.fromkeys(lines, text)


def _fault(source: str, position: int, line: int, text: str) -> BayesNetError:
    cause = f"the error {printable(text)}. Correct it, or leave it empty"
    if text.startswith("="):
        cause = "a formula with no saved value. Save the file from a spreadsheet"
    name = f"{get_column_letter(position + 1)}{line}"
    return BayesNetError(f"cell {name} holds {cause}", place=Place(source, line))
