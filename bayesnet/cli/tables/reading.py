"""From a CSV, Excel or Parquet file to its cells as typed, without a title."""

import csv
import gzip
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from bayesnet.base.text import counted, printable
from bayesnet.cli.tables.table import HEAD, Header, Record, Table, categorical, unguarded
from bayesnet.data.frames import loose
from bayesnet.errors import BayesNetError, Place, TooLargeError

_UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".json")
_LINE_CHARACTERS = 2**25
_NAME_THE_ENCODING = "Give --encoding, such as cp1252 or utf-16, or save the file as UTF-8"


def read_table(
    path: Path, expected: Iterable[str] = (), encoding: str = "utf-8", sheet: str | None = None
) -> Table:
    """The table in the file. The `expected` names help to tell the header from a title."""
    suffix, names = path.suffix.lower(), {loose(name) for name in expected}
    if suffix in _UNREAD_SUFFIXES:
        cause = f"a {suffix} file cannot be read. Save the table as .csv, .xlsx or .parquet"
        raise BayesNetError(cause, place=Place(str(path)))
    if suffix in (".parquet", ".pq") or path.is_dir():
        from bayesnet.cli.tables.parquet import read_parquet

        table = read_parquet(path, encoding)
    elif suffix in (".xlsx", ".xlsm"):
        from bayesnet.cli.tables.sheets import read_sheet

        table = read_sheet(path, sheet, names)
    else:
        table = _read_text(path, names, encoding)
    return table.checked()


def _read_text(path: Path, expected: Collection[str], encoding: str) -> Table:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding, newline="") as text:
            lines = _lines(text, str(path))
            head = list(islice(lines, HEAD))
            is_cases = ".cas" in map(str.lower, path.suffixes) or "[CASE-1]" in "".join(head[:3])
            if is_cases:
                head, lines = list(map(_case_line, head)), map(_case_line, lines)
            separator = _find_separator(head, path, expected, is_cases)
            records = _text_records(chain(head, lines), separator, str(path))
            table = _gather(str(path), records, expected)
            return replace(table, separator=separator, is_cases=is_cases)
    except UnicodeError:
        cause = f"this is not {printable(encoding)} text. {_NAME_THE_ENCODING}"
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        cause = f"the gzip file is damaged or cut off: {printable(error)}"
    raise BayesNetError(cause, place=Place(str(path)))


def _case_line(line: str) -> str:
    """A line of a Netica case file, which has comments, tabs for spaces, and `*` for a gap."""
    line = line.partition("//")[0].replace("\t", " ").strip()
    return re.sub(r"(?<![^\s,])\*(?![^\s,])", "?", line) + "\n"


def _find_separator(head: list[str], path: Path, expected: Collection[str], is_cases: bool) -> str:
    """The separator that splits the most lines alike. Commas lose a tie: text is full of them."""

    def agreement(separator: str) -> int:
        rows = csv.reader(head, delimiter=separator, skipinitialspace=True)
        try:
            return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
        except csv.Error:  # reading the rows will say what is wrong, and where
            return 0

    lines = [line.strip() for line in head if line.strip()]
    best = max("\t;,|" if lines and "|" in lines[0] else "\t;,", key=agreement)
    if best != "," and agreement(best):
        return best
    if not lines or "," in lines[0] or loose(lines[0]) in expected:
        return ","
    # Spaces part the columns only if all the lines have as many words, and the suffix allows.
    widths = {len(re.findall(r'"[^"]*"|\S+', line)) for line in lines}
    named = {".csv", ".tsv"}.intersection(map(str.lower, path.suffixes))
    return " " if is_cases or (len(widths) == 1 and widths != {1} and not named) else ","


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


def _gather(source: str, records: Iterator[Record], expected: Collection[str]) -> Table:
    """The records below the header, as columns."""
    head = list(islice(records, HEAD))
    header = Header.find(head, expected, source)
    width = len(header.cells)
    pool = defaultdict[str, int](count().__next__)  # each text's code, so that it is stored once
    codes, lines = array("i"), array("q")
    for record in chain(head[header.titles + 1 :], records):
        cells = record.cells if len(record.cells) == width else _evened(record, header)
        codes.extend(map(pool.__getitem__, cells))
        lines.append(record.line)
    texts = np.array([unguarded(text) for text in pool], object)
    pairs = enumerate(map(pd.factorize, np.asarray(codes).reshape(-1, width).T))
    columns = {position: categorical(own, texts[used]) for position, (own, used) in pairs}
    header = header._replace(cells=[unguarded(cell) for cell in header.cells])
    used = [p for p, column in columns.items() if any(map(str.strip, column.categories))]
    return header.over(columns, np.asarray(lines), used)


def _evened(record: Record, header: Header) -> list[str]:
    """The row at the header's length, if the two differ only by separators at the end."""
    cells, width = record.cells, len(header.cells)
    if any(map(str.strip, cells[width:] or header.cells[len(cells) :])):
        cure = "Give an empty cell its separator too, and remove notes below the table"
        if len(cells) > width:
            cure = "Put quotes round a cell that holds the separator, such as a decimal comma"
        raise BayesNetError(
            f"the row has {counted(len(cells), 'cell')}, but the header on line "
            f"{header.place.line} has {width}. {cure}",
            place=Place(header.place.file, record.line),
        )
    return cells[:width] + [""] * (width - len(cells))
