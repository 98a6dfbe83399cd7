"""Numbers as a spreadsheet saves them: with a decimal point or comma, and perhaps in groups."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property

from bayesnet.base.text import quoted
from bayesnet.cli.tables.table import Table
from bayesnet.errors import BayesNetError

SHEET_ERRORS = frozenset(["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"])
# A leading zero, or more digits than a float holds, marks a code: 01 is not the number 1.
_SHAPE = (
    r"[-+−]?(?:(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f]\d{{3}}){{1,4}})"
    r"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?"
)
_OTHER = {".": ",", ",": "."}
_NUMBER = {m: re.compile(_SHAPE.format(mark=m, group=g), re.ASCII) for m, g in _OTHER.items()}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(f"{group}'’ \xa0\u202f", ""))
    for mark, group in _OTHER.items()
}


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text.strip()) for pattern in _NUMBER.values())


def _marks(texts: Collection[str]) -> list[str]:
    """The decimal marks with which every text is a number."""
    return [m for m, pattern in _NUMBER.items() if all(pattern.fullmatch(t.strip()) for t in texts)]


class Numbers:
    """Reads a table's numbers. `1,234` takes its meaning from `decimal`, or from the others."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table, self.decimal = table, decimal

    def read(self, column: str, cells: Iterable[str]) -> dict[str, float]:
        """The value of each of these cells that is a number."""
        texts = list(filter(is_number, cells))
        marks = _marks(texts)
        if not marks:
            point, comma = (next(t for t in texts if _marks([t]) == [mark]) for mark in ".,")
            raise BayesNetError(
                f"the column {quoted(column)} has both a decimal point ({quoted(point)}) and a "
                f"decimal comma ({quoted(comma)}). Use one of them throughout",
                place=self.table.place(column, comma),
            )
        doubtful = next((text for text in texts if "." in text or "," in text), None)
        mark = self._settle(column, doubtful) if doubtful and len(marks) > 1 else marks[0]
        return {text: float(text.translate(_PLAIN[mark])) for text in texts}

    def _settle(self, column: str, text: str) -> str:
        separator = self.table.separator
        if "." in text and not separator:  # the file stored a number, and we spelled it
            return "."
        if self.decimal:
            return "," if self.decimal == "comma" else "."
        if "." in text and separator == ",":
            return "."
        if len(self._marks_in_use) == 1:
            return self._marks_in_use[0]
        if "." in text and separator != ";" and not self._marks_in_use:
            return "."
        raise BayesNetError(
            f"in the column {quoted(column)}, {quoted(text)} may have a decimal mark or a "
            "thousands separator. Give --decimal point or --decimal comma",
            place=self.table.place(column, text),
        )

    @cached_property
    def _marks_in_use(self) -> list[str]:
        """The decimal marks that some column of numbers leaves in no doubt."""
        cells = self.table.cells
        found = [_marks([*filter(is_number, cells[name].cat.categories)]) for name in cells]
        return [mark for mark in _NUMBER if [mark] in found]
