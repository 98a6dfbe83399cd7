"""The rows at a table's ends that are no data: units above it, and a total or notes below."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from bayesnet.base.text import listing, quoted
from bayesnet.cli.tables.columns import SHEET_ERRORS, is_number
from bayesnet.cli.tables.table import Table
from bayesnet.data.encoding import LOCAL_DATE, is_gap
from bayesnet.data.frames import loose
from bayesnet.errors import BayesNetError, Place, warn
from bayesnet.model.dates import as_days
from bayesnet.model.variable import Variable

_FEWEST_MEASURED = 5  # cells below the units; fewer may be the levels of none, 1, 2, 3
_MOST_NOTES = 10
_TOTALS = ("total", "totals", "total:", "grandtotal", "sum")
# What people write in place of a number: a limit, an amount, a dash, or that there is none.
_NO_UNIT = re.compile(
    r"[-+<>≤≥~\d].*|[^\w%°$€£¥]+|inf|none|null|nil|unknown|missing|absent|refused|n\.?[ad]\.?|not.*"
)


def without_margins(table: Table, variables: Mapping[str, Variable], last_row: str | None) -> Table:
    """The table less a row of units, and less its `last_row` if that is a "total"."""
    matched = table.by_column(variables)
    if last_row is None:
        _check_last_row(table, matched)
    return _without_units(table.part(slice(-1)) if last_row == "total" else table, matched)


def _check_last_row(table: Table, matched: Mapping[str, Variable]) -> None:
    cells, place = table.cells, Place(table.source, int(table.cells.index[-1]))
    name, last = next(((n, c) for n, c in cells.iloc[-1].items() if c.strip()), ("", ""))
    if not last or (cells[name] == last).sum() > 1:
        return
    if loose(last) in _TOTALS:
        cause = f"the row {quoted(last)} may sum up the others"
        cure = "To leave it out, give --last-row total; to keep it, --last-row data"
        raise BayesNetError(f"{cause}. {cure}", place=place)
    is_note = _ends_apart(cells) and not is_gap(last)
    if is_note and not _is_like_data(last, cells[name].iloc[:-1], matched.get(name)):
        cause = f"{quoted(last)} may be a note below the table"
        raise BayesNetError(f"{cause}. Remove the notes, or give --last-row data", place=place)


def _ends_apart(cells: pd.DataFrame) -> bool:
    """Whether the last rows fill one cell of several, and lie further off than rows usually do."""
    tail = cells.tail(_MOST_NOTES + 2)
    texts = tail.to_numpy()
    empty_lines = np.diff(tail.index) - [1 + "".join(row).count("\n") for row in texts[:-1]]
    usual = max(empty_lines.min(), 0) if len(empty_lines) > 1 else 0
    breaks, filled = np.flatnonzero(empty_lines > usual), np.count_nonzero(texts != "", axis=1)
    return len(breaks) > 0 and filled[breaks[-1] + 1 :].max() == 1 < filled.max()


def _without_units(table: Table, matched: Mapping[str, Variable]) -> Table:
    """The table less its first row, if that has more units than words, and nothing like data."""
    first = {name: text for name, text in table.cells.iloc[0].items() if not is_gap(text)}
    below = table.cells.iloc[1:]
    if any(_is_like_data(text, below[name], matched.get(name)) for name, text in first.items()):
        return table
    measured = {name: count for name in first if (count := _measurements(below[name]))}
    units = {name: first[name] for name in measured if not _NO_UNIT.fullmatch(loose(first[name]))}
    others = (loose(text) for name, text in first.items() if name not in measured)
    words = [text for text in others if re.search(r"\w", text) and "unit" not in text]
    if sum(measured[name] for name in units) < _FEWEST_MEASURED or len(words) >= len(units):
        return table
    warn(
        f"leaving out this row, which seems to hold units ({listing(map(quoted, units.values()))})"
        ". If it is data, leave those cells empty",
        place=Place(table.source, int(table.cells.index[0])),
    )
    return table.part(slice(1, None))


def _is_measurement(text: str) -> bool:
    return is_number(text) or as_days(text) is not None or bool(LOCAL_DATE.fullmatch(text))


def _is_like_data(text: str, others: pd.Series, variable: Variable | None) -> bool:
    """Whether the cell is a state, a number or a date, or but for its digits like another."""
    if variable is not None and variable.state_index.find(text) is not None:
        return True
    if _is_measurement(text) or text in SHEET_ERRORS or text.strip().isdecimal():
        return True
    shape = re.compile(r"\d+".join(map(re.escape, re.split(r"\d+", text))))
    return any(map(shape.fullmatch, others.unique()))


def _measurements(column: pd.Series) -> int:
    """How many cells are numbers or dates, if none is anything else."""
    texts = [text for text in column.unique() if not (is_gap(text) or text in SHEET_ERRORS)]
    return int(column.isin(texts).sum()) if all(map(_is_measurement, texts)) else 0
