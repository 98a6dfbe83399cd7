"""From cells as typed to what they mean: states, numbers and gaps."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, partial
from unicodedata import normalize

import numpy as np
import pandas as pd

from bayesnet.base.text import counted, listing, quoted
from bayesnet.cli.tables.table import Table, categorical
from bayesnet.data.encoding import is_gap, with_iso_dates
from bayesnet.errors import BayesNetError, EvidenceError, Place, warn
from bayesnet.model.dates import as_days
from bayesnet.model.states import StateIndex, folded, state_name
from bayesnet.model.variable import Variable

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
_Marks = Callable[[], list[str]]  # worked out only where a number is in doubt
_FEW_LEVELS = 10
# Where case may carry the meaning: a genotype, an allele or a unit, as in Aa, b and mW.
_CASED = re.compile(r"(?i:([a-z])\1/?)+|(?i:([a-z])/\2|[^\W\dynmft])|[a-z][A-Z][a-z]?")
_CODE = re.compile(r"(?!NO|OK|ON|UP)[A-Z]{2}")


def tidy(
    table: Table,
    variables: Mapping[str, Variable],
    *,
    numeric: Collection[str | None] = (),
    keys: Collection[str | None] = (),
    decimal: str | None = None,
    keep_case: bool | None = None,
    na: str | None = None,
    unknown: str = "error",
) -> pd.DataFrame:
    """A frame of categoricals and numbers, indexed by line.

    Given a network's `variables`, a column holds its variable's states, and one that names no
    variable is left as it is, unless it is listed in `numeric`. `keys` place the rows in runs,
    and stay text. `unknown` is as in `fit`.
    """
    if table.is_cases and table.has("IDnum") and table.column("IDnum") not in keys:
        table = table.without([table.column("IDnum")])
    marks_in_use = cache(partial(_marks_in_use, table))
    matched = table.by_column(variables)

    def meaning(name: str) -> pd.Categorical | np.ndarray:
        column, variable = _Column(table, name, decimal, marks_in_use), matched.get(name)
        if variables and variable is None and name not in (*numeric, *keys):
            return column.cells
        if name in table.faults and not (variable and variable.states and unknown == "skip"):
            raise table.faults[name]
        if variable and variable.is_number and all(map(is_number, column.among(variable.states))):
            return column.as_numbers()
        if variable and variable.states:
            return column.as_states(variable.state_index, unknown)
        if name in numeric:
            return column.as_numbers()
        if name in table.declared:
            return column.cells.set_categories(list(filter(str.strip, column.texts)))
        if name in keys:
            return categorical(column.cells.codes, [text.strip() for text in column.texts])
        return column.as_numbers() if column.is_numeric() else column.as_words(keep_case, na)

    return pd.DataFrame({name: meaning(name) for name in table.cells}, table.cells.index)


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(text.strip()) for pattern in _NUMBER.values())


def _marks(texts: Collection[str]) -> list[str]:
    """The decimal marks with which every text is a number."""
    return [m for m, pattern in _NUMBER.items() if all(pattern.fullmatch(t.strip()) for t in texts)]


def _marks_in_use(table: Table) -> list[str]:
    """The decimal marks that some column of numbers leaves in no doubt."""
    found = [_marks([*filter(is_number, each.cat.categories)]) for _, each in table.cells.items()]
    return [mark for mark in _NUMBER if [mark] in found]


class _Column:
    """The readings of one column. Each looks only at its distinct `texts`."""

    def __init__(self, table: Table, name: str, decimal: str | None, in_use: _Marks) -> None:
        self.table, self.name, self.decimal, self.marks_in_use = table, name, decimal, in_use
        self.cells: pd.Categorical = table.cells[name].array
        self.texts: list[str] = self.cells.categories.tolist()

    def as_states(self, index: StateIndex, unknown: str) -> pd.Categorical:
        texts = self.cells.remove_unused_categories().categories
        unnamed = [text for text in texts if index.exact.keys().isdisjoint([text, text.strip()])]
        values: Mapping[str, object] = self._numbers(unnamed)
        if index.bins.dated if index.bins else as_days(index.states[0]) is not None:
            values = dict(zip(unnamed, with_iso_dates(unnamed, self.name), strict=True))
        codes = {text: index.find(values.get(text, text)) for text in texts}
        strays = [text for text, code in codes.items() if code is None and not is_gap(text)]
        if strays and unknown == "add" and index.bins is None:
            names = (state_name(values.get(text, text)).strip() for text in strays)
            added = sorted({folded(name): name for name in names}.values())
            index = StateIndex([*index.states, *added])
            codes |= {text: index.find(values.get(text, text)) for text in strays}
        elif strays and unknown == "skip":
            self._warn_of_emptied(index.unknown(strays[0], self.name), strays)
        elif strays:
            cause = index.unknown(strays[0], self.name)
            cure = "To take such cells as empty, give --skip-unknown"
            raise EvidenceError(f"{cause}. {cure}", place=self._place(strays[0]))
        return self._recoded(codes, index.states)

    def is_numeric(self) -> bool:
        """Whether every value is a number. A stray word among measurements gets a warning."""
        values = self._values()
        words = [text for text in values if not is_number(text) and text not in SHEET_ERRORS]
        # Codes such as 01 are no strays, and nor is the last of 1, 2, 3, more.
        stray = next((word for word in words if not re.fullmatch(r"\s*[0-9]+\s*", word)), None)
        if stray is not None and 3 * len(words) < len(values):
            numbers = set(values).difference(words)
            if len(numbers) > _FEW_LEVELS or any("." in text or "," in text for text in numbers):
                warn(
                    f"the column {quoted(self.name)} is read as text, because {quoted(stray)} is "
                    "not a plain number. Rewrite that cell, or leave it empty",
                    place=self._place(stray),
                )
        return not words and not SHEET_ERRORS.issuperset(values)

    def as_numbers(self) -> np.ndarray:
        """Integers where every cell holds one, else floats."""
        holds = f"the column {quoted(self.name)} holds"
        if errors := self.among(SHEET_ERRORS):
            self._warn_of_emptied(f"{holds} the spreadsheet error {errors[0]}", errors)
        values = self._numbers(self.texts)
        for text in self.texts:
            if not (text in values or text in errors or is_gap(text)):
                cause = f"{holds} {quoted(text)}, which is not a number"
                raise EvidenceError(cause, place=self._place(text))
        floats = np.array([values.get(text, np.nan) for text in self.texts])[self.cells.codes]
        whole = np.all((np.abs(floats) < 2**53) & (floats == np.round(floats)))
        return floats.astype(np.int64) if whole else floats

    def as_words(self, keep_case: bool | None, na: str | None) -> pd.Categorical:
        """Spellings that differ by case or outer spaces are one value, named by the commonest."""
        texts, where = self._values(), f"in the column {quoted(self.name)}"
        if spelled := [text for text in self.texts if text.strip() == "NA"]:
            others = [text.strip() for text in texts]
            if not na and all(map(str.isupper, others)) and any(map(_CODE.fullmatch, others)):
                raise BayesNetError(
                    f"{where}, NA may be a code like {listing(others, 3)}, or an empty cell. "
                    "Give --na value or --na empty",
                    place=self._place(spelled[0]),
                )
            texts += spelled if na == "value" else []
        words, rows = {text: normalize("NFC", text.strip()) for text in texts}, Counter[str]()
        for text, cells in self.cells.value_counts()[texts].items():
            rows[words[text]] += cells
        usual: dict[str, str] = {}
        spelling = {
            word: usual.setdefault(word if keep_case else folded(word), word)
            for word, _ in rows.most_common()
        }
        twins = [(word, taken) for word, taken in spelling.items() if taken != word]
        if twins and keep_case is None:
            doubtful = [pair for pair in twins if any(map(_CASED.fullmatch, pair))]
            (twin, other), place = map(quoted, (doubtful or twins)[0]), Place(self.table.source)
            if doubtful:
                cause = f"{where}, {twin} and {other} may be two values or one"
                raise BayesNetError(f"{cause}. Give --keep-case or --ignore-case", place=place)
            cause = f"{where}, {twin} is taken for {other}"
            warn(f"{cause}. To keep them apart, give --keep-case", place=place)
        states = {state: code for code, state in enumerate(sorted(usual.values()))}
        return self._recoded({text: states[spelling[words[text]]] for text in texts}, states)

    def among(self, wanted: Iterable[str]) -> list[str]:
        return list(filter(set(wanted).__contains__, self.texts))

    def _numbers(self, cells: Iterable[str]) -> dict[str, float]:
        """The value of each of these cells that is a number."""
        texts = list(filter(is_number, cells))
        if not (marks := _marks(texts)):
            point, comma = (next(t for t in texts if _marks([t]) == [mark]) for mark in ".,")
            raise BayesNetError(
                f"the column {quoted(self.name)} has both a decimal point ({quoted(point)}) and a "
                f"decimal comma ({quoted(comma)}). Use one of them throughout",
                place=self._place(comma),
            )
        doubtful = next((text for text in texts if "." in text or "," in text), None)
        mark = self._decimal_mark(doubtful) if doubtful and len(marks) > 1 else marks[0]
        return {text: float(text.translate(_PLAIN[mark])) for text in texts}

    def _decimal_mark(self, text: str) -> str:
        """`1,234` takes its meaning from the option, the separator, or the other columns."""
        separator, has_point = self.table.separator, "." in text
        if has_point and not separator:  # the file stored a number, and we spelled it
            return "."
        if self.decimal:
            return "," if self.decimal == "comma" else "."
        if has_point and (separator == "," or (separator != ";" and not self.marks_in_use())):
            return "."
        if len(self.marks_in_use()) == 1:
            return self.marks_in_use()[0]
        raise BayesNetError(
            f"in the column {quoted(self.name)}, {quoted(text)} may have a decimal mark or a "
            "thousands separator. Give --decimal point or --decimal comma",
            place=self._place(text),
        )

    def _values(self) -> list[str]:
        return [text for text in self.texts if not is_gap(text)]

    def _place(self, text: str) -> Place:
        return self.table.place(self.name, text)

    def _warn_of_emptied(self, cause: str, texts: list[str]) -> None:
        cells = counted(int(self.cells.isin(texts).sum()), "such cell")
        warn(f"{cause}. Taking {cells} as empty", place=self._place(texts[0]))

    def _recoded(self, codes: Mapping[str, int | None], states: Iterable[str]) -> pd.Categorical:
        lookup = np.array([-1 if code is None else code for code in map(codes.get, self.texts)])
        return pd.Categorical.from_codes(lookup[self.cells.codes], list(states))
