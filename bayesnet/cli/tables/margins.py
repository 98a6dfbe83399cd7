"""Rows at the edge of a table that are no data."""

from bayesnet.base.text import quoted
from bayesnet.cli.tables.table import Table
from bayesnet.data.frames import loose
from bayesnet.errors import BayesNetError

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
