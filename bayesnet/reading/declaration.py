"""A variable as written, and the reading of one key's value or one number."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from bayesnet.base.text import counted, listing, printable, quoted, suggestion
from bayesnet.errors import ModelError, Place
from bayesnet.model.dates import as_days
from bayesnet.model.located import place_of
from bayesnet.model.states import StateIndex, as_float, as_number, is_missing, state_name
from bayesnet.model.variable import Variable

NumberReader = Callable[[Any, str, Place | None], float]
"""As `read_number`. Tables are given one that takes arithmetic too."""

_FLAGS = StateIndex(("true", "yes", "false", "no"))


class Declaration(NamedTuple):
    """A variable's name, with any indices, and its keys as the YAML format has them. Unchecked."""

    name: str
    keys: Mapping[str, Any]
    place: Place | None = None
    values: Mapping[str, float] = {}  # of the names that its arithmetic may use

    def at(self, key: str) -> Place | None:
        """The place of a key, or else of the variable."""
        if self.place is None:
            return None
        for name in self.keys:
            if name == key:
                return place_of(name, self.keys[name], self.place)
        return self.place

    def error(self, cause: str, key: str = "", value: object = None) -> ModelError:
        """An error about this variable, placed at the value, or else at the key."""
        return ModelError(f"{printable(self.name)}: {cause}", place=place_of(value, self.at(key)))

    def listed(self, key: str, example: str) -> list[Any]:
        """The items of a key whose value is a list; none if it is absent."""
        values = self.keys.get(key, ())
        if isinstance(values, (list, tuple)):
            return list(values)
        if isinstance(values, str | Mapping | set | frozenset) or not isinstance(values, Iterable):
            raise self.error(f"{key} is a list, such as {example}, not {quoted(values)}", key)
        return list(values)

    def by_state(self, key: str, variable: Variable, example: str) -> list[Any]:
        """An item for each state, from a list in their order or a mapping by name."""
        states, written = variable.states, self.keys[key]
        if not states:
            raise self.error(f"{key} needs the states: list them too", key)
        if hasattr(written, "items"):
            index, found = StateIndex(states), {}
            for state, item in written.items():
                if (position := index.find(state)) is None:
                    raise self.error(f"{key}: {index.unknown(state, variable.name)}", key, state)
                if position in found:
                    raise self.error(f"{key}: the state {quoted(state)} is given twice", key, state)
                found[position] = item
            if absent := [state for i, state in enumerate(states) if i not in found]:
                raise self.error(f"{key} has nothing for {listing(absent)}", key)
            return [found[position] for position in range(len(states))]
        items = self.listed(key, example)
        if len(items) != len(states):
            cause = f"{key} has {counted(len(items), 'item')} for {counted(len(states), 'state')}"
            raise self.error(f"{cause}: give one for each", key)
        return items

    def numbers(self, key: str, example: str, *, dated: bool = False) -> tuple[float, ...]:
        return self.as_numbers(self.listed(key, example), key, dated=dated)

    def as_numbers(self, items: list[Any], key: str, *, dated: bool = False) -> tuple[float, ...]:
        """If `dated`, a date counts as its days."""
        label, place = f"{printable(self.name)}, {key}", self.at(key)
        if dated:
            items = [item if (days := as_days(item)) is None else days for item in items]
        return tuple(read_number(item, label, place) for item in items)

    def flag(self, key: str) -> bool:
        position = _FLAGS.find(str(self.keys.get(key, False)))
        if position is None:
            raise self.error(f"{key} is true or false", key)
        return position < 2

    def text(self, key: str) -> str:
        """The text of a key; empty if it is absent."""
        return self.as_text(self.keys[key], key) if key in self.keys else ""

    def as_text(self, value: object, key: str) -> str:
        if not isinstance(value, str) and (isinstance(value, Collection) or is_missing(value)):
            raise self.error(f"{key} takes text, not {quoted(value)}. Put it in quotes", key, value)
        return state_name(value)

    def choice(self, key: str, options: Sequence[str]) -> str:
        """Which of the options a key names; empty if it is absent."""
        if key not in self.keys:
            return ""
        text = self.text(key)
        position = options.index(text) if text in options else StateIndex(options).find(text)
        if position is None:
            *most, last = options
            cause = f"{key} is {', '.join(most)} or {last}, not {quoted(self.keys[key])}"
            raise self.error(cause, key)
        return options[position]


def unknown_key(key: object, keys: Collection[str]) -> str:
    return f"unknown key {quoted(key)}.{suggestion(key, keys)} The keys: {', '.join(keys)}"


def read_description(value: object, place: Place | None) -> str:
    """Free text."""
    if not isinstance(value, str):
        raise ModelError("a description is text; put it in quotes", place=place_of(value, place))
    return str(value)


def read_number(value: object, label: str, place: Place | None = None) -> float:
    """A float from a number, or from text such as `0.25`, `1e-3` or `1/3`."""
    if isinstance(value, (float, int, Real, Decimal)):
        return as_float(value)
    cure = ""
    if isinstance(value, str):
        top, slash, bottom = value.partition("/")
        numerator, denominator = as_number(top), as_number(bottom) if slash else 1.0
        if numerator is not None and denominator:
            return numerator / denominator
        if re.search(r"\d,\d", value):
            cure = ". It has a decimal comma: write a point, as in 0.5"
        elif value.strip().endswith("%"):
            cure = ". Write a percentage as a fraction of 1, as in 0.5"
    message = f"{label}: {quoted(value)} is not a number{cure}"
    raise ModelError(message, place=place_of(value, place))


def is_number(value: object) -> bool:
    """Whether a scalar would be taken for a number or a fraction."""
    return not isinstance(value, str) or as_number(value.partition("/")[0]) is not None
