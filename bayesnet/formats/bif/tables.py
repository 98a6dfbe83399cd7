"""The inside of BIF's `probability` block: named rows, a `default` row, or one `table`."""

import re
from collections.abc import Sequence
from itertools import islice

import numpy as np

from bayesnet.base.text import counted, listing, quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.numbers import Family, Numbers, read_floats
from bayesnet.formats.scanner import STRING, Piece, place_in, unquote
from bayesnet.model.states import StateIndex
from bayesnet.model.tables import row_label
from bayesnet.reading.one_row import comma_hint
from bayesnet.reading.written_table import PlacedArray

BARE = r'[^\s,;|(){}"]++'
LIST = rf'((?:[^()"]++|{STRING})*+)'
_NAME = re.compile(rf"{STRING}|{BARE}", re.DOTALL)
# The groups: a row's key, or a keyword; the numbers; the semicolon. Any text matches, so that
# none is passed over, and a key stops at a semicolon, so that none is scanned twice.
_KEY = rf'(?:[^)";]++|{STRING}|\)(?=[^)";\n]*+\)))*+'  # a state may be an interval, as in [0_5)
_ENTRY = re.compile(
    rf'(?=[^\s;])(?:\(({_KEY})\)|([a-zA-Z]*+))((?:[^";]++|{STRING})*+)(;?)', re.DOTALL
)
_DEFAULT = -1


def names_in(text: str, expected: int | None = None) -> list[str]:
    """The names of a list. Commas and the | are optional.

    Where commas alone give the expected number of names, a space is part of a name.
    """
    if '"' in text:
        return [unquote(name) for name in _NAME.findall(text)]
    names = text.replace(",", " ").replace("|", " ").split()
    if text.count(",") + 1 == expected and len(names) > expected:
        return [name.strip() for name in text.split(",")]
    return names


class TableBlock:
    """An entry is known by its number in the block. Its line is looked up only for a message."""

    def __init__(self, body: Piece, family: Family) -> None:
        self.body, self.family, self.parents = body, family, family.parents
        self.indexes = [StateIndex(parent.states) for parent in self.parents]

    def read(self) -> PlacedArray:
        """The table that the block's text gives."""
        size = self.family.shape[-1]
        entry_of: dict[int, int] = {}  # by row, in the file's order
        words: list[str] = []
        entries = _ENTRY.findall(self.body.text)
        for entry, (key, keyword, text, end) in enumerate(entries):
            keyword = keyword.lower()
            if not end:
                raise self._error(entry, "a ; is missing at the end of the row")
            if keyword == "property":
                continue
            if keyword == "table":
                return self._whole_table(entry, entries)
            row = self._row(entry, key) if key else self._keyless_row(entry, keyword + text)
            numbers = text.replace(",", " ").split()
            if row in entry_of:
                raise ModelError(f"{self._label(row)} is given twice", place=self._place(entry))
            if len(numbers) != size:
                raise self._wrong_length(entry, row, numbers)
            entry_of[row] = entry
            words += numbers
        return self._in_order(entry_of, words)

    def _in_order(self, entry_of: dict[int, int], words: list[str]) -> PlacedArray:
        family, size, entries = self.family, self.family.shape[-1], list(entry_of.values())
        values = read_floats(words, family.label, lambda word: self._place(entries[word // size]))
        written = {row: position for position, row in enumerate(entry_of)}
        if _DEFAULT not in written and len(written) < family.rows:
            missing = next(row for row in range(family.rows) if row not in written)
            raise ModelError(f"{self._label(missing)} is missing", place=self.body.place)
        order = np.full(family.rows, written.pop(_DEFAULT, 0))
        order[list(written)] = list(written.values())
        table = values.reshape(-1, size).take(order, axis=0).reshape(family.shape)
        return PlacedArray(table, lambda row: self._place(entries[order[row]]))

    def _whole_table(self, entry: int, entries: Sequence[tuple[str, ...]]) -> PlacedArray:
        """BIF's `table` lists the child's state slowest, where other formats list it fastest."""
        if sum(keyword.lower() != "property" for _, keyword, *_ in entries) > 1:
            raise self._error(entry, "table gives every row, so no other row can stand beside it")
        place = self._place(entry) if entry else self.body.place
        numbers = Numbers(entries[entry][2].replace(",", " "), place)
        values, shape = numbers.in_row_order(self.family).values, self.family.shape
        return PlacedArray(values.reshape(shape[-1], -1).T.reshape(shape), numbers.place_of)

    def _row(self, entry: int, key: str) -> int:
        """The number of the row that a key names, the last parent fastest."""
        states = names_in(key, expected=len(self.parents))
        if len(states) != len(self.parents):
            parents = listing(parent.name for parent in self.parents) or "it has none"
            cause = f"the row {quoted(key)} must name a state for each parent ({parents})"
            raise self._error(entry, cause)
        row = 0
        for state, index, parent in zip(states, self.indexes, self.parents, strict=True):
            if (position := index.find(state)) is None:
                raise self._error(entry, index.unknown(state, parent.name))
            row = row * len(parent.states) + position
        return row

    def _keyless_row(self, entry: int, text: str) -> int:
        if re.match(r"default[^a-zA-Z]", text):
            return _DEFAULT
        if not self.parents and not text[:1].isalpha():
            return 0
        found = quoted(" ".join(text[:200].split()))
        raise self._error(entry, f"expected (STATES), default or table before {found}")

    def _wrong_length(self, entry: int, row: int, numbers: list[str]) -> ModelError:
        states = self.family.states
        cause = f"{counted(len(numbers), 'number')} for {counted(len(states), 'state')}"
        cause += f" ({listing(states)}){comma_hint(numbers, len(states))}"
        return ModelError(f"{self._label(row)}: {cause}", place=self._place(entry))

    def _label(self, row: int) -> str:
        if row == _DEFAULT:
            return f"{self.family.label}, the default row"
        if not self.parents:
            return f"the table of {self.family.label}"
        return row_label(self.family.label, self.parents, row)

    def _error(self, entry: int, cause: str) -> ModelError:
        return self.family.error(cause, self._place(entry))

    def _place(self, entry: int) -> Place:
        found = next(islice(_ENTRY.finditer(self.body.text), entry, None))
        return place_in(self.body.text, found.start(), self.body.place)
