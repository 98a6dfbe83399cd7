"""`noisy_max`: each cause brings about some degree of the effect, and the highest prevails."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from bayesnet.base.text import counted, printable, quoted
from bayesnet.model.parameters import cells_of
from bayesnet.model.states import folded
from bayesnet.model.tables import Axis, check_total, checked_shape
from bayesnet.model.variable import Parent
from bayesnet.reading.written_table import TableReader
from bayesnet.rules.effects import LEAST_LOG, Effect, Noisy, WrittenEffect, higher
from bayesnet.rules.rule import Codes, Inputs, Oriented, renamed_state
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names, chance, itemised

_NAMES_FOR_ABSENT = ("none", "no", "false", "absent", "normal", "ok", "low", "0")


@dataclass(frozen=True, eq=False)
class NoisyMax(Noisy, Oriented):
    """`causes` has, for each listed state of a parent, the distribution that it alone brings about.

    `absent` is the lowest state, which is the first or the last.
    """

    key = "noisy_max"
    setting = "absent"
    occasion = "where no cause acts"
    causes: dict[Parent, dict[str, np.ndarray]]
    leak: np.ndarray | None
    absent: str | None

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        settings = reading.settings(["causes"], ["leak", "absent"])
        if not reading.outline.states:
            raise reading.error("list the variable's states, from the lowest degree to the highest")
        listed = reading.by_parent("causes", settings["causes"], complete=False)
        causes = {parent: _read_cause(reading, parent, rows) for parent, rows in listed.items()}
        leak = _read_row(reading, "leak", settings["leak"]) if "leak" in settings else None
        return cls(causes, leak, _read_absent(reading))

    def check(self, inputs: Inputs) -> None:
        size, entries = len(inputs.child.states), 0
        for parent, source in inputs.sources.items():
            if source.states:  # else they wait for fit
                checked_shape(inputs.child.label, [size, len(source.states), size], inputs.place)
                check_total(entries := entries + size * len(source.states) * size, inputs.place)
                self._choice(inputs, parent)

    def first_is_meant(self, states: Sequence[str]) -> bool:
        first, last = (folded(state) in _NAMES_FOR_ABSENT for state in (states[0], states[-1]))
        by_leak = self.leak is not None and self.leak[0] > 0.5
        return len(states) == 1 or (first and not last) or bool(by_leak)

    def _choice(self, inputs: Inputs, parent: Parent) -> list[int]:
        """For each of a parent's states, the position of its row among those listed, or -1."""
        states = inputs.sources[parent].states
        choice = [-1] * len(states)
        for row, state in enumerate(self.causes.get(parent, ())):
            position = inputs.position(parent, state, self.key)
            if choice[position] >= 0:
                twice = f"{printable(parent)} has the state {quoted(states[position])} twice"
                raise inputs.error(f"{self.key}: {twice}", state)
            choice[position] = row
        return choice

    def effects(self, inputs: Inputs, parent: Parent) -> np.ndarray:
        """What a parent alone brings about: a row for each of its states."""
        rows = [*self.causes.get(parent, {}).values(), inputs.once(self.nothing)]
        return np.array([rows[row] for row in self._choice(inputs, parent)])

    def underflows(self, inputs: Inputs) -> bool:
        factors: list[Any] = [[self.background(inputs)], *inputs.once(self.all_effects)]
        least = (min(filter(None, chain(*rows))) for rows in factors)
        return len(factors) > 1 and sum(map(math.log, least)) < LEAST_LOG

    def falls(self, inputs: Inputs) -> bool:
        return self.is_reversed(inputs)

    def background(self, inputs: Inputs) -> np.ndarray:
        return self.nothing(inputs) if self.leak is None else self.leak

    def all_effects(self, inputs: Inputs) -> list[Effect]:
        effects = {p: tuple(map(tuple, self.effects(inputs, p).tolist())) for p in inputs.sources}
        return [effects[parent] for parent in inputs.parents]

    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        so_far, falling = self.background(inputs), self.falls(inputs)
        for effect, code in zip(inputs.once(self.all_effects), codes, strict=True):
            so_far = higher(so_far, np.array(effect)[code], falling=falling)
        return so_far

    def written_effects(self, inputs: Inputs) -> list[WrittenEffect]:
        effects = {}
        for parent, source in inputs.sources.items():
            rows, choice = list(self.causes.get(parent, {}).values()), self._choice(inputs, parent)
            given = (f"{parent}={source.states[choice.index(row)]}" for row in range(len(rows)))
            effects[parent] = WrittenEffect(tuple(given), rows, tuple(choice))
        return [effects[parent] for parent in inputs.parents]

    def written(self) -> dict[str, Any]:
        causes = {
            str(parent): {str(state): cells_of(row).tolist() for state, row in rows.items()}
            for parent, rows in self.causes.items()
        }
        leak = None if self.leak is None else cells_of(self.leak).tolist()
        settings = {"absent": self.absent, "causes": causes, "leak": leak}
        return {key: value for key, value in settings.items() if value is not None}

    def summary(self, parents: Sequence[Parent]) -> list[str]:
        leak = "" if self.leak is None else " and a leak"
        return ["noisy-MAX", f"{counted(len(self.causes), 'cause')}{leak}"]

    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        highest = inputs.once(self.combining)
        lowest, *degrees = (inputs.child.state_titles[state] for state in highest.levels)

        def brings(row: np.ndarray) -> str:
            return ", ".join(f"{d} {chance(p)}" for d, p in zip(degrees, row[1:], strict=True) if p)

        items, causes = [], zip(names.parents, inputs.parents, highest.effects, strict=True)
        for name, parent, rows in causes:
            each = zip(inputs.sources[parent].state_titles, rows, strict=True)
            items += [f"{name} = {state}: {brings(row)}" for state, row in each if row[1:].any()]
        return itemised(
            f"{names.own} = {lowest} unless a cause takes it further. Each cause, on its own, "
            "has these chances to do so, and the strongest effect prevails.",
            items,
            f"Anything else: {leak}" if (leak := brings(highest.background)) else "",
        )

    def with_states_renamed(self, inputs: Inputs, name: str, new: Mapping[str, str]) -> Self:
        causes = {
            parent: {renamed_state(inputs.sources[parent], s, new): row for s, row in rows.items()}
            for parent, rows in self.causes.items()
            if parent.name == name
        }
        return replace(super().with_states_renamed(inputs, name, new), causes=self.causes | causes)


def _read_cause(reading: RuleReading, parent: Parent, rows: Any) -> dict[str, np.ndarray]:
    if not isinstance(rows, Mapping):
        cause = f"{printable(parent)} takes a mapping from its states to what each brings about"
        raise reading.error(f"{cause}, as in {{yes: [0.2, 0.8]}}, not {quoted(rows)}", rows)
    return {
        reading.state("causes", state): _read_row(reading, f"{parent} = {state}", row)
        for state, row in rows.items()
    }


def _read_row(reading: RuleReading, name: str, row: Any) -> np.ndarray:
    own = Axis(reading.outline.name, reading.outline.states)
    label = f"{reading.label}, {name}"
    return TableReader(label, [own], reading.place, reading.read_number).read(row)[0]


def _read_absent(reading: RuleReading) -> str | None:
    if "absent" not in reading.value:
        return None
    first, last = reading.outline.states[0], reading.outline.states[-1]
    absent = reading.own_state("absent", reading.value["absent"], reading.outline)
    if absent not in (first, last):
        cause = f"absent is the lowest state, so it is {quoted(first)} or {quoted(last)}"
        raise reading.error(cause, reading.value["absent"])
    return absent
