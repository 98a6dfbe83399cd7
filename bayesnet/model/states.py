"""Naming states, and finding the state that a value means."""

import math
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import datetime
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.errors import EvidenceError
from bayesnet.model.bins import NO_BIN, Bins
from bayesnet.model.dates import as_days

_TRUTH = {True: ("true", "yes", "on", "1"), False: ("false", "no", "off", "0")}
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))
_NUMBER = re.compile(r"[+-]?(?:(?:\d++\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf)", re.ASCII | re.IGNORECASE)


def state_name(value: object) -> str:
    """The name of the state that a Python value stands for: 1.0 is named `1`."""
    if type(value) is str:
        return value
    if isinstance(value, float | np.floating) and value.is_integer() and abs(float(value)) < 1e16:
        return str(int(value))
    if isinstance(value, np.datetime64):
        value = value.astype("M8[us]").item()
    if isinstance(value, datetime):  # spreadsheets and pandas hold a date as its midnight
        return str(value).removesuffix(" 00:00:00")
    return str(value)


def variable_name(name: Any) -> Any:
    """An integer as its digits, since pandas may label a column with one. Else `name` itself."""
    return str(name) if isinstance(name, int | np.integer) and not isinstance(name, bool) else name


def is_missing(value: object) -> bool:
    """Whether the value means unobserved: None, NaN, or one of pandas' own."""
    if value is None or (isinstance(value, float | np.floating) and math.isnan(value)):
        return True
    if isinstance(value, np.datetime64 | np.timedelta64):
        return bool(np.isnat(value))
    pandas = sys.modules.get("pandas")
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def folded(text: str) -> str:
    """The text, tidied and without its letter case."""
    return tidied(text.casefold())


def tidied(text: str) -> str:
    """The text as it looks: one plain space between words, and nothing that is invisible."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_INVISIBLE))
    return " ".join(text.split())


def as_number(text: str) -> float | None:
    """The number that the text spells, if it spells one."""
    return float(text) if _NUMBER.fullmatch(text.strip()) else None


def as_float(number: Any) -> float:
    """As `float`, but a whole number that is too large for one is infinite, as its text is."""
    if isinstance(number, np.float32 | np.float16):  # widened, 0.1 would be a little more
        return float(str(number))
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def _exact_number(text: str) -> int | float | None:
    """As `as_number`, but long whole numbers, such as identifiers, keep every digit."""
    return int(text) if re.fullmatch(r"\s*[+-]?[0-9]{1,300}\s*", text) else as_number(text)


def with_label(label: str, labels: Iterable[str]) -> list[int]:
    """The positions of the labels that read so, whatever their line breaks and spaces."""
    words = label.split()
    return [position for position, each in enumerate(labels) if each and each.split() == words]


class StateIndex:
    """Finds states by name, or else by a label or value that only one has. Never by position."""

    def __init__(
        self,
        states: Sequence[str],
        bins: Bins | None = None,
        labels: Sequence[str] = (),
        values: Sequence[float] = (),
    ) -> None:
        self.states, self.bins, self.labels, self.values = states, bins, labels, values
        self.exact = {state: position for position, state in enumerate(states)}

    def find(self, value: object) -> int | None:
        """The position of the one state that the value means, or None."""
        if self.bins is not None and self.bins.dated:
            days = as_days(value)  # a bare number, such as a year, would be misread as days
            return self.exact.get(str(value).strip()) if days is None else self._find_number(days)
        if isinstance(value, str):
            position = self.exact.get(value)
            if position is None:
                position = self._find_text(value)
            if position is None and len(labelled := with_label(value, self.labels)) == 1:
                return labelled[0]
            return position
        if isinstance(value, bool | np.bool_):
            return self._find_truth(bool(value))
        if isinstance(value, Real | Decimal):
            return self._find_number(value)
        return self.exact.get(str(value), self.find(state_name(value)))

    def position(self, value: object, variable: str) -> int:
        """As `find`, but an unknown value is an EvidenceError."""
        position = self.find(value)
        if position is None:
            raise EvidenceError(self.unknown(value, variable))
        return position

    def unknown(self, value: object, variable: str) -> str:
        """The message for a value that means no state."""
        name, states = printable(variable), f"Its states: {listing(self.states)}"
        dated = self.bins is not None and self.bins.dated
        number = as_days(value) if dated else as_number(str(value))
        if dated and number is None:
            return f"{name} is a date, such as 2024-03-01, and {quoted(value)} is none. {states}"
        if self.bins and self.bins.range and number is not None:
            low, high = map(self.bins.spell, sorted(self.bins.range))
            return f"{name} cannot be {quoted(value)}: its range is {low} to {high}"
        return f"{name} has no state {quoted(value)}.{suggestion(value, self.states)} {states}"

    @cached_property
    def _loose(self) -> dict[object, list[int]]:
        """Positions by folded spelling, and by value for states that are numbers."""
        positions: dict[object, list[int]] = {}
        for position, state in enumerate(self.states):
            positions.setdefault(folded(state), []).append(position)
            if (number := _exact_number(state)) is not None:
                positions.setdefault(number, []).append(position)
        return positions

    def _only(self, *keys: object) -> int | None:
        found = [position for key in keys for position in self._loose.get(key, ())]
        return found[0] if len(found) == 1 else None

    def _find_truth(self, value: bool) -> int | None:
        return self.exact.get(str(value), self._only(*_TRUTH[value]))

    def _find_text(self, text: str) -> int | None:
        for spelling in text.strip(), tidied(text):
            if spelling in self.exact:
                return self.exact[spelling]
        loose = folded(text)
        if loose in self._loose:
            return self._only(loose)
        if loose in ("true", "false"):
            return self._find_truth(loose == "true")
        number = _exact_number(loose)
        # Without bins, a leading zero marks a code: 01 is not the state 1.
        if number is None or (self.bins is None and re.match(r"0\d", loose)):
            return None
        return self._find_number(number)

    def _find_number(self, number: Real | Decimal | float) -> int | None:
        if number != number:
            return None
        if self.bins is not None:
            position = int(self.bins.find(as_float(number)))
            return None if position == NO_BIN else position
        name = state_name(number)
        named = self.exact.get(name, self._only(_exact_number(name)))
        if named is None and self.values.count(value := as_float(number)) == 1:
            return self.values.index(value)
        return named
