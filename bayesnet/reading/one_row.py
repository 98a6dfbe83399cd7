"""Reading one row of a table: a list, a mapping by state, or a state."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import counted, listing, quoted, suggestion
from bayesnet.errors import ModelError, Place
from bayesnet.model.located import place_of
from bayesnet.model.shorthand import ANY, IN_FULL, ONE_STATE, Form, rest_of
from bayesnet.model.states import StateIndex, as_number
from bayesnet.reading.declaration import NumberReader, is_number

_DECIMAL_COMMA = ". If a number has a decimal comma, write a point, as in 0.5"
_EXACTLY = 1e-9


class RowReader(NamedTuple):
    """Reads rows of the variable `name`. Only probabilities may be written short, not counts."""

    name: str
    own: StateIndex
    probabilities: bool
    number: NumberReader
    label: str = ""  # of the row, for an error
    place: Place | None = None

    def error(self, cause: str, at: object = None) -> ModelError:
        return ModelError(f"{self.label}: {cause}", place=place_of(at, self.place))

    def state_named(self, written: Any) -> int | None:
        """The position of the state that stands for a whole row, if this is one."""
        return self.own.find(written) if self.probabilities and is_scalar(written) else None

    def is_by_state(self, written: Mapping[Any, Any]) -> bool:
        """Whether the mapping goes from this variable's states to numbers."""
        if any(not is_number(each) and each in self.own.exact for each in written.values()):
            return False  # a state such as 10-20 is no subtraction
        try:
            self._numbers(list(self._in_order(written).values()))
        except ModelError:
            return False
        return True

    def read(self, written: Any) -> tuple[list[float], Form]:
        if hasattr(written, "to_dict"):
            written = written.to_dict()
        if isinstance(written, np.ndarray):
            written = written.tolist()
        if isinstance(written, list | tuple):
            return self._from_list(written)
        if isinstance(written, Mapping):
            return self._from_mapping(written)
        states = self.own.states
        if (position := self.state_named(written)) is not None:
            return [float(i == position) for i in range(len(states))], ONE_STATE
        cause = "a row is a list such as [0.2, 0.8], or a mapping from state to number"
        if not self.probabilities:
            raise self.error(f"{cause}, not {quoted(written)}")
        cause += f", or a state ({listing(states)}), not {quoted(written)}"
        hint = suggestion(written, states) if as_number(str(written)) is None else ""
        raise self.error(f"{cause}.{hint}" if hint else cause)

    def _from_list(self, cells: Sequence[Any]) -> tuple[list[float], Form]:
        states = self.own.states
        if len(cells) != len(states):
            raise self.error(wrong_length(cells, states))
        numbers, rests = self._numbers(cells)
        if not rests:
            return numbers, IN_FULL
        if len(rests) > 1:
            raise self.error(f"only one number can be {ANY}, the rest")
        rest = rest_of(numbers, rests[0])
        if -math.inf < rest < 0:
            cause = f"the numbers beside {ANY} add up to {1 - rest:.12g}, which leaves it nothing"
            raise self.error(cause)
        numbers[rests[0]] = rest if math.isfinite(rest) else 0.0  # the check will name the cause
        return numbers, Form("list", rests[0])

    def _numbers(self, cells: Sequence[Any]) -> tuple[list[float], list[int]]:
        """The numbers, and the positions of those that are written as the rest."""
        rests = [i for i, cell in enumerate(cells) if isinstance(cell, str) and cell == ANY]
        if rests and self.probabilities:
            cells = [0.0 if isinstance(cell, str) and cell == ANY else cell for cell in cells]
        return [self.number(cell, self.label, self.place) for cell in cells], rests

    def _from_mapping(self, written: Mapping[Any, Any]) -> tuple[list[float], Form]:
        found, states = self._in_order(written), self.own.states
        numbers, form = self._from_list([found.get(i, 0.0) for i in range(len(states))])
        if len(found) == len(states):
            return numbers, form
        if not (self.probabilities and abs(sum(numbers) - 1) <= _EXACTLY):
            absent = listing(state for i, state in enumerate(states) if i not in found)
            why = f", and the others add up to {sum(numbers):.12g}, not 1. Write {ANY} for the rest"
            raise self.error(f"there is no number for {absent}{why if self.probabilities else ''}")
        return numbers, Form("some states", form.rest)

    def _in_order(self, written: Mapping[Any, Any]) -> dict[int, Any]:
        found: dict[int, Any] = {}
        for state, number in written.items():
            position = self.own.find(state)
            if position is None:
                cause = self.own.unknown(state, self.name)
                if str(state).isdigit() and number in ("", None):
                    cause += _DECIMAL_COMMA
                raise self.error(cause, state)
            if position in found:
                raise self.error(f"the state {quoted(state)} is given twice", state)
            found[position] = number
        return found


def wrong_length(cells: Sequence[Any], states: Sequence[str]) -> str:
    cause = f"{counted(len(cells), 'number')} for {counted(len(states), 'state')}"
    return f"{cause} ({listing(states)}){comma_hint(cells, len(states))}"


def comma_hint(numbers: Sequence[Any], states: int) -> str:
    """Where commas separate numbers, `0,2` reads as the two numbers 0 and 2."""
    if any(isinstance(each, str) and each.count("(") > each.count(")") for each in numbers):
        return ". Inside [...], arithmetic with a comma needs quotes"
    whole = all(isinstance(number, str) and "." not in number for number in numbers)
    return _DECIMAL_COMMA if (whole or "0" in numbers) and len(numbers) > states else ""


def is_scalar(value: object) -> bool:
    return isinstance(value, str) or np.isscalar(value)  # NumPy knows no subclass of str
