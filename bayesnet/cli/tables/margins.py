"""Rows at the edge of a table that are no data: units under the header, and a total at the end."""

import re
from collections.abc import Mapping

import pandas as pd

from bayesnet.base.text import listing, quoted
from bayesnet.cli.tables.numbers import SHEET_ERRORS, is_number
from bayesnet.cli.tables.table import Table
from bayesnet.data.encoding import LOCAL_DATE, is_gap
from bayesnet.data.frames import loose
from bayesnet.errors import BayesNetError, Place, warn
from bayesnet.model.dates import as_days
from bayesnet.model.variable import Variable

_FEWEST_MEASURED = 5  # cells below the units; fewer may be the levels of none, 1, 2, 3
_TOTALS = ("total", "totals", "total:", "grandtotal", "sum")


def without_total(table: Table, last_row: str | None) -> Table:
    """The table less its last row, if that is a "total". If it only looks like one, ask."""
    if last_row is not None:
        return table.part(slice(-1)) if last_row == "total" else table
    name, last = next(((n, c) for n, c in table.cells.iloc[-1].items() if c.strip()), ("", ""))
    if loose(last) in _TOTALS and (table.cells[name] == last).sum() == 1:
        raise BayesNetError(
            f"the row {quoted(last)} may sum up the others. To leave it out, give --last-row "
            "total; to keep it, --last-row data",
            place=table.place(name, last),
        )
    return table


def without_units(table: Table, variables: Mapping[str, Variable]) -> Table:
    """The table less its first row, if that has words above numbers, and nothing like data."""
    cells, matched = table.cells, table.matched(variables)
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
