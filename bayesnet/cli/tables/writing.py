"""Writing a frame as CSV, TSV, Excel or Parquet, whole or not at all."""

import csv
import gzip
import io
import math
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from bayesnet.base.files import replacing
from bayesnet.base.progress import progress
from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.cli.tables.table import guarded
from bayesnet.errors import BayesNetError, Place, TooLargeError
from bayesnet.formats.losses import overwriting
from bayesnet.model.states import as_number, state_name

_SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".xlsx")
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_CHARACTERS = 1_048_575, 16_384, 32_767
_CELLS_AT_ONCE = 100_000
# Text that the csv module leaves bare, though a reader could trim it or split it.
_FRAGILE = re.compile(r"^\s|[;,|\t\r]")
_FORMULA = re.compile(rb"<(?:\w{1,8}:)?f[ >]")
_NOT_XML = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]")


def check_suffix(path: Path | None) -> None:
    """Refuse a name that `write_table` would, before the work is done."""
    if path is not None and not path.name.lower().endswith(_SUFFIXES):
        cause = f"the suffix names no table format. End the name with one of {listing(_SUFFIXES)}"
        raise BayesNetError(cause, place=Place(str(path)))
    is_workbook = path and path.suffix.lower() == ".xlsx" and zipfile.is_zipfile(path)
    if path and is_workbook and (lost := _beyond_values(path)):
        raise overwriting(str(path), lost)


def _beyond_values(workbook: Path) -> str:
    """What it holds beside one sheet of plain values, in words; empty if nothing."""
    with suppress(zipfile.BadZipFile, zlib.error), zipfile.ZipFile(workbook) as archive:
        parts = archive.namelist()
        sheets = [part for part in parts if re.fullmatch(r"xl/\w+sheets/[^/]+", part)]
        if len(sheets) > 1:
            return "its other sheets"
        if any(re.match("xl/(drawings|comments|pivotTables)", part) for part in parts):
            return "its charts, pictures or comments"
        for sheet in sheets:
            with archive.open(sheet) as stream:
                chunks = iter(partial(stream.read, 2**20), b"")
                if any(_FORMULA.search(a[-16:] + b) for a, b in pairwise(chain([b""], chunks))):
                    return "its formulas"
    return ""


def write_table(frame: pd.DataFrame, path: Path | None) -> None:
    """Write the format that the suffix names; with no path, CSV on standard output."""
    check_suffix(path)
    if path is None:
        _write_text(frame, sys.stdout, ",", printable if sys.stdout.isatty() else str)
        return
    name = path.name.lower()
    with replacing(path) as scratch, scratch.open("wb") as stream:
        if name.endswith(".parquet"):
            frame.to_parquet(stream, index=False)
        elif name.endswith(".xlsx"):
            _write_sheet(frame, stream)
        else:
            packed: Any = gzip.GzipFile("", "wb", 6, stream, 0) if name.endswith(".gz") else stream
            with io.TextIOWrapper(packed, "utf-8", newline="") as text:
                _write_text(frame, text, "\t" if name.endswith((".tsv", ".tsv.gz")) else ",", str)


def _distinct(frame: pd.DataFrame) -> list[tuple[np.ndarray, list[Any]]]:
    """Each column as codes and its distinct values. The code -1, a gap, finds None."""
    pairs = (column.factorize() for _, column in frame.items())
    return [(codes, [*_plain(values), None]) for codes, values in pairs]


def _plain(values: pd.Index) -> list[Any]:
    """The values as Python's. Moments that are all midnights are written as dates."""
    days = isinstance(values, pd.DatetimeIndex) and values.is_normalized
    return (values.date if days else values).tolist()


def _rows(
    columns: list[tuple[np.ndarray, list[Any]]], spell: Callable[[str], Any]
) -> Iterator[list[Any]]:
    """The rows, with each distinct text converted once."""
    total = len(columns[0][0]) if columns else 0
    step = max(1, _CELLS_AT_ONCE // max(1, len(columns)))
    spelled = [
        (codes, np.array([spell(v) if isinstance(v, str) else v for v in values], dtype=object))
        for codes, values in columns
    ]
    with progress("Writing", total) as advance:
        for start in range(0, total, step):
            block = [values[codes[start : start + step]] for codes, values in spelled]
            yield from np.array(block).T.tolist()
            advance(step)


def _write_text(
    frame: pd.DataFrame, stream: IO[str], separator: str, shown: Callable[[str], str]
) -> None:
    columns = _distinct(frame)
    texts = [*frame.columns, *(v for _, values in columns for v in values if isinstance(v, str))]
    fragile = any(_FRAGILE.search(text.replace(separator, "x")) for text in texts)
    quoting: Any = csv.QUOTE_NONNUMERIC if fragile else csv.QUOTE_MINIMAL
    writer = csv.writer(stream, delimiter=separator, lineterminator="\n", quoting=quoting)
    writer.writerow(shown(guarded(name)) for name in frame.columns)
    writer.writerows(_rows(columns, lambda text: shown(guarded(text))))


def _write_sheet(frame: pd.DataFrame, stream: IO[bytes]) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    if len(frame) > _SHEET_ROWS or frame.shape[1] > _SHEET_COLUMNS:
        raise TooLargeError(
            f"the table has {counted(len(frame), 'row')} and {counted(frame.shape[1], 'column')}; "
            f"a sheet holds {_SHEET_ROWS:,} and {_SHEET_COLUMNS:,}. Write .csv or .parquet"
        )
    book = Workbook(write_only=True)
    sheet = book.create_sheet("data")

    def cell(value: Any) -> Any:
        if not isinstance(value, str) or not value.startswith(("=", "#")):
            return value
        text = WriteOnlyCell(sheet, value)
        text.data_type = "s"  # else openpyxl stores a formula, or an error code
        return text

    columns = _distinct(frame)
    for text in (*frame.columns, *(v for _, values in columns for v in values)):
        if isinstance(text, str) and (_NOT_XML.search(text) or len(text) > _CELL_CHARACTERS):
            raise BayesNetError(f"a sheet cannot hold {quoted(text)}. Write .csv or .parquet")
    sheet.append([cell(name) for name in frame.columns])
    try:
        for row in _rows(columns, _number_or_text):
            sheet.append([cell(value) for value in row])
    except KeyboardInterrupt:
        # Left open, the sheet's XML writer prints tracebacks as Python exits.
        with suppress(Exception):
            sheet.close()
        raise
    book.save(stream)


def _number_or_text(text: str) -> float | str | None:
    """A number where a spreadsheet would show it just as it is spelled: 2.5, but not 01."""
    number = as_number(text) if len(text) <= 15 else None
    exact = number is not None and math.isfinite(number) and state_name(number) == text
    return number if exact else text or None
