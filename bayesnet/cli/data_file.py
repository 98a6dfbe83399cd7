"""The options that say how a table is read, and the frame that they give."""

import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from bayesnet import BayesianNetwork, BayesNetError
from bayesnet.base.text import listing, printable, quoted
from bayesnet.cli import options as given
from bayesnet.cli.options import Texts, argument, encoding_of, option, repeated
from bayesnet.model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

    from bayesnet.cli.tables.table import Table
    from bayesnet.data.cutting import Cutting, Cuttings

BY = "With --index: the column of the runs."
Variables = Mapping[str, Variable]


@dataclass
class Data:
    """A file of rows."""

    path: Path = argument("A CSV, TSV, .xlsx or Parquet table.", metavar="DATA")
    encoding: str = encoding_of("--encoding", "a CSV or TSV file", "utf-8")
    sheet: str | None = option("--sheet NAME", "The sheet of an .xlsx file.")
    decimal: Literal["point", "comma"] | None = option(
        "--decimal", "The decimal mark, to settle 1,234."
    )
    na: Literal["value", "empty"] | None = option("--na", "What NA is.")
    last_row: Literal["total", "data"] | None = option("--last-row", "What the last row is.")

    def read(self, variables: Variables, ignored: Texts = None) -> "Table":
        """The cells as typed. The names of the `variables` help to find the header."""
        from bayesnet.cli.tables.margins import without_margins
        from bayesnet.cli.tables.reading import read_table

        table = read_table(self.path, [*variables, *(ignored or ())], self.encoding, self.sheet)
        unwanted = map(table.column, ignored or ())
        return without_margins(table, variables, self.last_row).without(unwanted)

    def tidy(self, table: "Table", variables: Variables, **options: Any) -> "pd.DataFrame":
        from bayesnet.cli.tables.columns import tidy

        return tidy(table, variables, decimal=self.decimal, na=self.na, **options)


def columns_of(network: BayesianNetwork) -> dict[str, Variable]:
    """The names that a wide table's columns may have, and the variable that each stands for."""
    expansion = network._expansion()
    return dict(zip(expansion.names, expansion.variables, strict=True))


def read_index(options: Texts, is_column: Callable[[str], bool]) -> dict[str, str | None]:
    """Each plate's column, from `--index`. A plate alone stands for the column of its name."""
    members: dict[str, str | None] = {}
    for text in options or ():
        plate, equals, column = (part.strip() for part in text.partition("="))
        if not plate or plate in members:
            raise BayesNetError(f"--index {quoted(text)}: name each plate once, as in t=visit")
        members[plate] = plate if not equals and is_column(plate) else column or None
    return members


@dataclass
class Rows(Data):
    """A file of rows that may be in long format."""

    index: Texts = repeated(
        "--index PLATE=COLUMN",
        "Long format: the column of each row's member; t= for rows in order.",
    )
    by: Texts = repeated("--by COLUMN", BY)

    def variables(self, network: BayesianNetwork) -> dict[str, Variable]:
        """The names that the columns may have, and the variable that each stands for."""
        return network._model.variables if self.index or self.by else columns_of(network)

    def frame(
        self, table: "Table", variables: Variables, **options: Any
    ) -> tuple["pd.DataFrame", dict[str, Any]]:
        """The frame, and the library's keywords for reading it."""
        named = read_index(self.index, table.has)
        members = {plate: column and table.column(column) for plate, column in named.items()}
        runs = [table.column(name) for name in self.by or ()]
        frame = self.tidy(table, variables, keys=[*runs, *members.values()], **options)
        return frame, {"index": members or None, "by": runs or None}


@dataclass
class TrainingRows(Rows):
    """A file of rows to learn from."""

    keep_case: bool | None = given.KEEP_CASE
    weights: str | None = given.WEIGHTS
    weighting: Literal["counts", "survey"] | None = option(
        "--weighting", "What the weights are; else whole numbers are counts, others survey."
    )
    intervened: str | None = option("--intervened COLUMN", "Names the variables set in each row.")
    bins: Texts = repeated(
        "--bins [COLUMN=]HOW",
        "Cut numbers and dates into bins: auto or a count for all columns of over 20 values; for "
        "one column also its cuts (Age=18,65) or none.",
    )

    def frame(
        self, table: "Table", variables: Variables, **options: Any
    ) -> tuple["pd.DataFrame", dict[str, Any]]:
        weights = table.weights(self.weights)
        options.update(numeric=[weights], keep_case=self.keep_case)
        frame, keywords = super().frame(table, variables, **options)
        if self.intervened:
            keywords["intervened"] = column = table.column(self.intervened)
            frame[column] = table.cells[column]  # names, even where they look like numbers
        weighting = self.weighting or ("counts" if weights and not self.weights else None)
        return frame, {**keywords, "weights": weights, "weighting": weighting}

    def cuttings(self, spelled: Callable[[str], str]) -> "Cuttings":
        """The library's argument `bins`. `spelled` gives a column's name as the data has it."""
        from bayesnet.data.cutting import Cuttings

        found: dict[str | None, Cutting] = {}
        for text in self.bins or ():
            column, equals, how = text.rpartition("=")
            name, cutting = spelled(column) if equals else None, _cutting(how.strip())
            if name is None and not (cutting == "auto" or isinstance(cutting, int)):
                cure = "give auto or a count, or name a column, as in Age=18,65"
                raise BayesNetError(f"--bins {quoted(text)}: {cure}")
            if found.setdefault(name, cutting) != cutting:
                raise BayesNetError(f"--bins {quoted(text)} contradicts an earlier one. Keep one")
        named = {name: how for name, how in found.items() if name is not None}
        return Cuttings(found.get(None), named)


def report_absent(names: Collection[str], table: "Table", target: str | None = None) -> None:
    """Say which variables were taken as unobserved. A table may be on standard output."""
    present = {*table.matched(names), target}
    if absent := [name for name in names if name not in present]:
        print(printable(f"note: no column for {listing(absent)}"), file=sys.stderr)


def _cutting(text: str) -> "Cutting":
    """A whole number is a count. To cut at that one number, write `50,` or `[50]`."""
    if text.casefold() in ("auto", "none"):
        return "auto" if text.casefold() == "auto" else None
    if text.isdecimal() and len(text) < 100:
        return int(text)
    return tuple(cut.strip() for cut in text.strip("[]").split(",") if cut.strip())
