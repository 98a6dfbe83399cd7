"""From a CSV, Excel or Parquet file to its cells as typed, without a title, units or a total."""

import csv
import gzip
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count, islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.cli.tables.columns import SHEET_ERRORS, is_number
from bayesnet.cli.tables.table import HEAD, Header, Record, Table, categorical, unguarded
from bayesnet.data.encoding import LOCAL_DATE, is_gap
from bayesnet.data.frames import loose
from bayesnet.errors import BayesNetError, Place, TooLargeError, warn
from bayesnet.model.dates import as_days
from bayesnet.model.variable import Variable

_UNREAD_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".zip", ".bz2", ".xz", ".json")
_LINE_CHARACTERS = 2**25
_NAME_THE_ENCODING = "Give --encoding, such as cp1252 or utf-16, or save the file as UTF-8"
_FEWEST_MEASURED = 5  # cells below the units; fewer may be the levels of none, 1, 2, 3
_MOST_NOTES = 10
_TOTALS = ("total", "totals", "total:", "grandtotal", "sum")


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


def without_total(table: Table, last_row: str | None) -> Table:
    """The table less its last row, if that is a "total". If it may be no data, ask."""
    if last_row is not None:
        return table.part(slice(-1)) if last_row == "total" else table
    cells, place = table.cells, Place(table.source, int(table.cells.index[-1]))
    name, last = next(((n, c) for n, c in cells.iloc[-1].items() if c.strip()), ("", ""))
    if not last or (cells[name] == last).sum() > 1:
        return table
    if loose(last) in _TOTALS:
        cause = f"the row {quoted(last)} may sum up the others"
        cure = "To leave it out, give --last-row total; to keep it, --last-row data"
        raise BayesNetError(f"{cause}. {cure}", place=place)
    if _ends_in_notes(cells) and not _is_measurement(last):
        cause = f"{quoted(last)} may be a note below the table"
        raise BayesNetError(f"{cause}. Remove the notes, or give --last-row data", place=place)
    return table


def _ends_in_notes(cells: pd.DataFrame) -> bool:
    """Whether the last lines are set apart by an empty one, and each fills one cell of several."""
    tail = cells.tail(_MOST_NOTES + 1)
    breaks = np.flatnonzero(np.diff(tail.index) > 1)
    filled = np.count_nonzero(tail.to_numpy() != "", axis=1)
    return len(breaks) > 0 and filled[breaks[-1] + 1 :].max() == 1 < filled.max()


def without_units(table: Table, variables: Mapping[str, Variable]) -> Table:
    """The table less its first row, if that has words above numbers, and nothing like data."""
    cells = table.cells
    matched = {column: variables[name] for name, column in table.matched(variables).items()}
    first = {name: text for name, text in cells.iloc[0].items() if not is_gap(text)}
    if any(_is_like_data(cells[name], matched.get(name)) for name in first):
        return table
    measured = {name: count for name in first if (count := _measurements_below(cells[name]))}
    words = [name for name in first if name not in measured and re.search(r"\w", first[name])]
    if sum(measured.values()) < _FEWEST_MEASURED or len(words) > len(measured):
        return table
    units = listing(quoted(first[name]) for name in measured)
    warn(
        f"leaving out this row, which seems to hold units ({units}). If it is data, leave those "
        "cells empty",
        place=Place(table.source, int(cells.index[0])),
    )
    return table.part(slice(1, None))


def _is_measurement(text: str) -> bool:
    return is_number(text) or as_days(text) is not None or bool(LOCAL_DATE.fullmatch(text))


def _is_like_data(column: pd.Series, variable: Variable | None) -> bool:
    """Whether the first cell is a state, a number or a date, or but for its digits like another."""
    text = column.iloc[0]
    if variable is not None and variable.state_index.find(text) is not None:
        return True
    if _is_measurement(text) or text in SHEET_ERRORS or text.strip().isdecimal():
        return True
    shape = re.compile(r"\d+".join(map(re.escape, re.split(r"\d+", text))))
    return any(map(shape.fullmatch, column.iloc[1:].unique()))


def _measurements_below(column: pd.Series) -> int:
    """How many cells below the first are numbers or dates, if none is anything else."""
    below = column.iloc[1:]
    texts = [text for text in below.unique() if not (is_gap(text) or text in SHEET_ERRORS)]
    return int(below.isin(texts).sum()) if all(map(_is_measurement, texts)) else 0
