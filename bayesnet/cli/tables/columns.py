"""From cells as typed to what they mean: states, numbers and gaps."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from bayesnet.base.text import counted, listing, quoted
from bayesnet.cli.tables.table import Table, categorical
from bayesnet.data.dates import with_iso_dates
from bayesnet.data.encoding import is_gap
from bayesnet.data.frames import Names
from bayesnet.errors import BayesNetError, EvidenceError, Place, Remedy, warn
from bayesnet.model.states import StateIndex, folded, state_name
from bayesnet.model.variable import Variable

_FEW_LEVELS = 10
_SHEET_ERRORS = frozenset(["#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"])
# Numbers as a spreadsheet saves them: with a decimal point or comma, and perhaps in groups.
# A leading zero, or more digits than a float holds, marks a code: 01 is not the number 1.
_SHAPE = (
    r"[-+−]?(?:(?:0|[1-9]\d{{0,14}}|[1-9]\d{{0,2}}(?:[{group}'’ \xa0\u202f]\d{{3}}){{1,4}})"
    r"(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?"
)
# Where case may carry the meaning: a genotype, an allele or a unit, as in Aa, b and mW.
_CASED = re.compile(r"(?i:([a-z])\1/?)+|(?i:([a-z])/\2|[^\W\dynmft])|[a-z][A-Z][a-z]?")
_CODE = re.compile(r"(?!NO|OK|ON|UP)[A-Z]{2}")
_OTHER = {".": ",", ",": "."}
_NUMBER = {m: re.compile(_SHAPE.format(mark=m, group=g), re.ASCII) for m, g in _OTHER.items()}
_PLAIN = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(f"{group}'’ \xa0\u202f", ""))
    for mark, group in _OTHER.items()
}


def _is_number(text: str) -> bool:
    return any(pattern.fullmatch(text.strip()) for pattern in _NUMBER.values())


def _marks(texts: Collection[str]) -> list[str]:
    """The decimal marks with which every text is a number."""
    return [m for m, pattern in _NUMBER.items() if all(pattern.fullmatch(t.strip()) for t in texts)]


class _Numbers:
    """Reads a table's numbers. `1,234` takes its meaning from `decimal`, or from the others."""

    def __init__(self, table: Table, decimal: str | None) -> None:
        self.table, self.decimal = table, decimal

    def read(self, column: str, texts: Collection[str]) -> dict[str, float]:
        """The value of each of these texts, all of which pass `_is_number`."""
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
            return self.decimal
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
        found = [_marks([*filter(_is_number, cells[name].cat.categories)]) for name in cells]
        return [mark for mark in _NUMBER if [mark] in found]


def matched(table: Table, variables: Collection[str], remedy: Remedy | None = None) -> Table:
    """The table with its columns spelled as the variables are. The `remedy` is for when none is."""
    names = Names(variables)
    header: dict[str, str] = {}
    for column in table.cells:
        name = names.respelled(column)
        if name in header:
            raise EvidenceError(
                f"the columns {quoted(header[name])} and {quoted(column)} both stand for "
                f"{quoted(name)}. Rename or remove one",
                place=Place(table.source),
            )
        header[name] = column
    if header.keys().isdisjoint(variables):
        raise EvidenceError(
            f"no column is named after a variable. The columns: {listing(header)}. "
            f"The variables: {listing(variables)}",
            place=Place(table.source),
            remedy=remedy,
        )
    return replace(
        table,
        cells=table.cells.set_axis(list(header), axis=1),
        declared={name for name, old in header.items() if old in table.declared},
        faults={name: table.faults[old] for name, old in header.items() if old in table.faults},
    )


def tidy(
    table: Table,
    variables: Mapping[str, Variable] | None = None,
    *,
    numeric: Collection[str] = (),
    keys: Collection[str] = (),
    decimal: str | None = None,
    keep_case: bool | None = None,
    na: str | None = None,
    skip_unknown: bool = False,
    add_unknown: bool = False,
) -> pd.DataFrame:
    """A frame of categoricals and numbers, indexed by line.

    Given a network's `variables`, a column holds its variable's states, and one that names no
    variable is left as it is, unless it is listed in `numeric`. With `add_unknown`, a value that is
    no state becomes a further category. `keys` place the rows in runs, and stay text.
    """
    numbers = _Numbers(table, decimal)
    columns = {}
    if table.is_cases and table.has("IDnum") and table.column("IDnum") not in keys:
        table = table.without([table.column("IDnum")])
    for name in table.cells:
        cells = table.cells[name].array
        variable = variables.get(name) if variables else None
        used = variables is None or variable is not None or name in (*numeric, *keys)
        has_states = variable is not None and variable.states
        if used and name in table.faults and not (skip_unknown and has_states):
            raise table.faults[name]
        if (
            variable
            and variable.is_number
            and all(map(_is_number, {*variable.states} & {*cells.categories}))
        ):
            columns[name] = _as_numbers(table, name, numbers)
        elif variable is not None and has_states:
            index = variable.state_index
            if add_unknown and index.bins is None:
                index = _widened(table, name, index, numbers)
            columns[name] = _as_states(table, name, index, numbers, skip_unknown)
        elif name in numeric:
            columns[name] = _as_numbers(table, name, numbers)
        elif name in keys and name not in table.declared:
            columns[name] = categorical(cells.codes, [text.strip() for text in cells.categories])
        elif not used:
            columns[name] = cells
        elif name in table.declared:
            columns[name] = cells.set_categories(list(filter(str.strip, cells.categories)))
        elif _is_numeric(table, name):
            columns[name] = _as_numbers(table, name, numbers)
        else:
            columns[name] = _as_words(table, name, keep_case, na)
    return pd.DataFrame(columns, table.cells.index)


def _values(column: pd.Series) -> list[str]:
    return [text for text in column.cat.categories if not is_gap(text)]


def _recoded(column: pd.Series, codes: Mapping[str, int], states: Iterable[str]) -> pd.Categorical:
    lookup = np.array([codes.get(text, -1) for text in column.cat.categories])
    return pd.Categorical.from_codes(lookup[column.array.codes], list(states))


def _widened(table: Table, name: str, index: StateIndex, numbers: _Numbers) -> StateIndex:
    """The states, and after them the column's values that mean none, each spelled once."""
    texts = [text for text in _values(table.cells[name]) if index.find(text) is None]
    values = numbers.read(name, [text for text in texts if _is_number(text)])
    names = (state_name(values.get(text, text)).strip() for text in texts)
    added = {folded(state): state for state in names if index.find(state) is None}
    return StateIndex([*index.states, *sorted(added.values())])


def _as_states(
    table: Table, name: str, index: StateIndex, numbers: _Numbers, skip_unknown: bool
) -> pd.Categorical:
    column = table.cells[name]
    texts = column.array.remove_unused_categories().categories
    unnamed = [text for text in texts if index.exact.keys().isdisjoint([text, text.strip()])]
    values: dict[str, object] = {**numbers.read(name, list(filter(_is_number, unnamed)))}
    if index.bins is not None and index.bins.dated:
        values = dict(zip(unnamed, with_iso_dates(unnamed, name), strict=True))
    found = {text: index.find(values.get(text, text)) for text in texts}
    unknown = [text for text, code in found.items() if code is None and not is_gap(text)]
    if unknown:
        cause, place = index.unknown(unknown[0], name), table.place(name, unknown[0])
        if not skip_unknown:
            cure = "To take such cells as empty, give --skip-unknown"
            raise EvidenceError(f"{cause}. {cure}", place=place)
        skipped = counted(int(column.isin(unknown).sum()), "such cell")
        warn(f"{cause}. Taking {skipped} as empty", place=place)
    return _recoded(
        column, {t: code for t, code in found.items() if code is not None}, index.states
    )


def _is_numeric(table: Table, name: str) -> bool:
    """Whether every value is a number. A stray word among measurements gets a warning."""
    values = _values(table.cells[name])
    words = [text for text in values if not _is_number(text) and text not in _SHEET_ERRORS]
    # Codes such as 01 are no strays, and nor is the last of 1, 2, 3, more.
    stray = next((word for word in words if not re.fullmatch(r"\s*[0-9]+\s*", word)), None)
    if stray is not None and 3 * len(words) < len(values):
        numbers = set(values).difference(words)
        if len(numbers) > _FEW_LEVELS or any("." in text or "," in text for text in numbers):
            warn(
                f"the column {quoted(name)} is read as text, because {quoted(stray)} is not a "
                "plain number. Rewrite that cell, or leave it empty",
                place=table.place(name, stray),
            )
    return not words and not _SHEET_ERRORS.issuperset(values)


def _as_numbers(table: Table, name: str, numbers: _Numbers) -> np.ndarray:
    """Integers where every cell holds one, else floats."""
    column = table.cells[name]
    texts = _values(column)
    if errors := [text for text in texts if text in _SHEET_ERRORS]:
        warn(
            f"the column {quoted(name)} holds the spreadsheet error {errors[0]}. "
            f"Taking {counted(int(column.isin(errors).sum()), 'such cell')} as empty",
            place=table.place(name, errors[0]),
        )
        texts = [text for text in texts if text not in errors]
    for text in texts:
        if not _is_number(text):
            cause = f"the column {quoted(name)} holds {quoted(text)}, which is not a number"
            raise EvidenceError(cause, place=table.place(name, text))
    values = numbers.read(name, texts)
    floats = np.array([values.get(t, np.nan) for t in column.cat.categories])[column.array.codes]
    whole = np.all((np.abs(floats) < 2**53) & (floats == np.round(floats)))
    return floats.astype(np.int64) if whole else floats


def _as_words(table: Table, name: str, keep_case: bool | None, na: str | None) -> pd.Categorical:
    """Spellings that differ by case or outer spaces are one value, named by the commonest."""
    column = table.cells[name]
    texts = _values(column)
    if spelled := [text for text in column.cat.categories if text.strip() == "NA"]:
        words = [text.strip() for text in texts]
        if not na and all(map(str.isupper, words)) and any(map(_CODE.fullmatch, words)):
            raise BayesNetError(
                f"in the column {quoted(name)}, NA may be a code like {listing(words, 3)}, or an "
                "empty cell. Give --na value or --na empty",
                place=table.place(name, spelled[0]),
            )
        texts += spelled if na == "value" else []
    rows: dict[str, int] = {}
    for text, cells in column.value_counts(sort=False)[texts].items():
        rows[text.strip()] = rows.get(text.strip(), 0) + cells
    usual: dict[str, str] = {}
    spelling = {
        word: usual.setdefault(word if keep_case else folded(word), word)
        for word in sorted(rows, key=lambda word: -rows[word])
    }
    twins = [(word, taken) for word, taken in spelling.items() if taken != word]
    if twins and keep_case is None:
        doubtful = [pair for pair in twins if any(map(_CASED.fullmatch, pair))]
        twin, other = map(quoted, (doubtful or twins)[0])
        where, place = f"in the column {quoted(name)}, {twin}", Place(table.source)
        if doubtful:
            cause = f"{where} and {other} may be two values or one"
            raise BayesNetError(f"{cause}. Give --keep-case or --ignore-case", place=place)
        warn(f"{where} is taken for {other}. To keep them apart, give --keep-case", place=place)
    states = {state: code for code, state in enumerate(sorted(usual.values()))}
    return _recoded(column, {t: states[spelling[t.strip()]] for t in texts}, states)
