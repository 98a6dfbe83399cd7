"""Aggregates: rules that see only which parents fire."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, Self

import numpy as np

from bayesnet.base.text import listing
from bayesnet.model.states import folded
from bayesnet.model.variable import Parent
from bayesnet.rules.rule import PARENTS_SHOWN, YES_NO, Inputs, Oriented, Rule, renamed_state
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names

States = tuple[str, ...]
When = States | dict[Parent, States]
"""The states in which a parent fires: the same for all, or by parent."""

_YES = ("yes", "true", "present")


@dataclass(frozen=True)
class Aggregate(Rule):
    """A parent fires when it is in one of the states `when`."""

    fixes_size = True
    when: When

    def states_of(self, parent: Parent) -> States:
        return self.when[parent] if isinstance(self.when, dict) else self.when

    def fires(self, inputs: Inputs) -> list[tuple[bool, ...]]:
        """For each parent of an instance, whether each of its states fires."""
        marks, each = {}, []
        for parent in inputs.parents:
            states, when = alike = inputs.sources[parent].states, self.states_of(parent)
            if alike not in marks:
                firing = {inputs.position(parent, state, self.key) for state in when}
                marks[alike] = tuple(i in firing for i in range(len(states)))
            each.append(marks[alike])
        return each

    def conditions(self, inputs: Inputs, names: Names) -> list[str]:
        """For each parent of an instance, what makes it fire: `Wear[2] = medium or high`."""
        titles = (inputs.sources[parent].state_titles for parent in inputs.parents)
        firing = map(" or ".join, map(compress, titles, inputs.once(self.fires)))
        return [f"{name} = {states}" for name, states in zip(names.parents, firing, strict=True)]

    def check(self, inputs: Inputs) -> None:
        for parent, source in inputs.sources.items():
            if source.states:  # else they wait for fit
                for state in self.states_of(parent):
                    inputs.position(parent, state, self.key)

    def written(self) -> dict[str, Any]:
        def plain(states: States) -> str | list[str]:
            return str(states[0]) if len(states) == 1 else list(map(str, states))

        if isinstance(self.when, dict):
            return {"when": {str(parent): plain(states) for parent, states in self.when.items()}}
        return {"when": plain(self.when)}

    def summary(self, parents: Sequence[Parent]) -> list[str]:
        return self._headed(self.key)

    def _headed(self, title: str) -> list[str]:
        by_parent = self.when if isinstance(self.when, dict) else {}
        distinct = dict.fromkeys(by_parent.values() if isinstance(self.when, dict) else [self.when])
        if len(distinct) > 1 and len(by_parent) <= PARENTS_SHOWN:
            return [f"{title}:", *(f"{p} = {' or '.join(s)}" for p, s in by_parent.items())]
        states = dict.fromkeys(state for states in distinct for state in states)
        return [f"{title}: {listing(states, 4)}"]

    def with_states_renamed(self, inputs: Inputs, name: str, new: Mapping[str, str]) -> Self:
        when = {
            parent: tuple(
                renamed_state(source, state, new) if parent.name == name else state
                for state in self.states_of(parent)
            )
            for parent, source in inputs.sources.items()
        }
        is_by_parent = isinstance(self.when, dict) or len(set(when.values())) > 1
        return replace(self, when=when if is_by_parent else next(iter(when.values()), self.when))


@dataclass(frozen=True)
class Gate(Oriented, Aggregate):
    """An aggregate of two states. When it fires it takes the state `then`, or else its first."""

    setting = "then"
    occasion = "when it fires"
    then: str | None

    def usual_states(self, parents: int) -> States:
        return YES_NO

    def first_is_meant(self, states: Sequence[str]) -> bool:
        groups = self.when.values() if isinstance(self.when, dict) else [self.when]
        firing = {folded(state) for group in groups for state in group}
        first, second = map(folded, states)
        return first in _YES or (first in firing and second not in firing)

    def oriented(self, inputs: Inputs, rows: np.ndarray) -> np.ndarray:
        """Rows of (fires, stays silent), in the order of the variable's states."""
        return rows[..., ::-1] if self.is_reversed(inputs) else rows

    def outcomes(self, inputs: Inputs) -> list[str]:
        """What a reader calls its state when it fires, and when it stays silent."""
        return [inputs.child.state_titles[i] for i in self.oriented(inputs, np.arange(2))]

    def written(self) -> dict[str, Any]:
        return super().written() | ({} if self.then is None else {"then": self.then})

    def _headed(self, title: str) -> list[str]:
        return super()._headed(title) + ([] if self.then is None else [f"then {self.then}"])


def read_when(reading: RuleReading) -> When:
    def states(value: Any) -> States:
        if isinstance(value, set | frozenset):
            value = sorted(value, key=str)
        listed = value if isinstance(value, list | tuple) else [value]
        if not listed:
            raise reading.error("when lists no states", value)
        return tuple(reading.state("when", state) for state in listed)

    when = reading.value["when"]
    if not hasattr(when, "items"):
        return states(when)
    return {p: states(v) for p, v in reading.by_parent("when", when, complete=True).items()}


def read_then(reading: RuleReading) -> str | None:
    """The state that a gate takes when it fires, if the declaration says."""
    if "then" not in reading.value:
        return None
    variable = replace(reading.outline, states=reading.outline.states or YES_NO)
    return reading.own_state("then", reading.value["then"], variable)
