"""What every rule can do, and what it is told of the variables that it joins."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from bayesnet.base.text import printable
from bayesnet.errors import ModelError, Place
from bayesnet.model.located import place_of
from bayesnet.model.model import Model
from bayesnet.model.parameters import names_in
from bayesnet.model.plates import Plate, join_indices
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import Parent, Unsaid, Variable, fan_in
from bayesnet.rules.nodes import Nodes
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names

Codes = Sequence[np.ndarray] | np.ndarray
"""For each parent of an instance, the positions of its states. The arrays broadcast together."""

T = TypeVar("T")

YES_NO = ("yes", "no")
PARENTS_SHOWN = 6
_SMALL_TABLE = 32  # a rule with no more rows than this is cheapest as a table


class Inputs:
    """A variable and its parents, as its rule sees them. Its instances all see the same.

    `sources` has the variable behind each declared parent. At the `first` step of a chain, the
    lagged parents are absent.
    """

    def __init__(
        self,
        child: Variable,
        variables: Mapping[str, Variable],
        plates: Mapping[str, Plate],
        *,
        first: bool = False,
        place: Place | None = None,
    ) -> None:
        self.child, self.plates, self.first, self.place = child, plates, first, place
        self.sources = {parent: variables[parent.name] for parent in child.parents}
        self.known = variables  # all the network's variables, by name
        self._kept: dict[Any, Any] = {}

    @cached_property
    def spans(self) -> list[int]:
        """How many instances each declared parent stands for."""
        return fan_in(self.child, self.plates)

    def spanned(self, parent: Parent) -> list[str]:
        """The names of those instances, with the child's own indices left as they are."""
        free = self.child.free_plates(parent)
        choices = (
            self.plates[i.text].members if i.text in free else [str(i)] for i in parent.indices
        )
        return [join_indices(parent.name, indices) for indices in product(*choices)]

    @cached_property
    def parents(self) -> list[Parent]:
        """An instance's parents in order, each as it was declared."""
        if not self.plates:
            return list(self.child.parents)
        return [
            parent
            for parent, span in zip(self.child.parents, self.spans, strict=True)
            if not (self.first and parent.lagged)
            for _ in range(span)
        ]

    @cached_property
    def sizes(self) -> list[int]:
        """How many states each of `parents` has."""
        return [len(self.sources[parent].states) for parent in self.parents]

    @cached_property
    def is_small(self) -> bool:
        count = len(self.parents)
        return count < 2 or (count < 6 and math.prod(self.sizes) <= _SMALL_TABLE)

    def once(self, work: Callable[["Inputs"], T]) -> T:
        """The result of `work(self)`, which is kept for the variable's other instances."""
        if work not in self._kept:
            self._kept[work] = work(self)
        return self._kept[work]

    def error(self, cause: str, at: object = None) -> ModelError:
        """An error about the variable, placed at the text `at` if that comes from a file."""
        place = self.place and place_of(at, self.place)
        return ModelError(f"{printable(self.child.label)}: {cause}", place=place)

    def position(self, parent: Parent, state: str, key: str) -> int:
        """Where a parent has the state that the rule `key` names."""
        index = self.sources[parent].state_index
        position = index.find(state)
        if position is None:
            raise self.error(f"{key}: {index.unknown(state, parent.name)}", state)
        return position

    def require_states(self, key: str) -> None:
        for source in self.sources.values():
            if not source.states:
                raise self.error(f"{key} needs the states of {printable(source.name)}")


class Highest(NamedTuple):
    """Each parent brings about a level, from 0 up, and the variable takes the highest."""

    effects: Sequence[np.ndarray]  # for each parent, by its state, a distribution over the levels
    background: np.ndarray  # the distribution with no parent
    levels: np.ndarray  # of each of the variable's states


class Counted(NamedTuple):
    """The variable's state follows from how many parents fire."""

    fires: Sequence[Sequence[bool]]  # for each parent, by its state
    states: np.ndarray  # by the count


class Rule(ABC):
    """A rule as it was written, by the names of parents and states. It never changes.

    Its fields are its settings, and one that is a dictionary is by parent. What depends on the
    parents is worked out from `Inputs`, so a rule follows them when they are fitted, edited or
    resized.
    """

    key: ClassVar[str]  # in YAML
    fixes_size: ClassVar[bool] = False  # whether `states` may only rename its usual states
    has_parameters: ClassVar[bool] = False  # whether `expose` differs from `lay_out`

    @classmethod
    @abstractmethod
    def read(cls, reading: RuleReading) -> Self:
        """The rule that a declaration gives, checked as far as can be without its parents."""

    @abstractmethod
    def check(self, inputs: Inputs) -> None:
        """Raise unless the rule suits these parents and states."""

    @abstractmethod
    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        """P(state | the parents are in these states), with the states on a new last axis."""

    @abstractmethod
    def written(self) -> Any:
        """The value of its key, as plain text, numbers, lists and dictionaries."""

    @abstractmethod
    def summary(self, parents: Sequence[Parent]) -> list[str]:
        """A few short lines for a picture."""

    @abstractmethod
    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        """What it means for one instance, in plain words: a sentence, then any items of a list."""

    def unsaid(self, inputs: Inputs) -> Unsaid | None:
        """The key that it needs, if without one it could mean two things. Asked after `check`."""
        return None

    def uses(self) -> frozenset[str]:
        """The parameters and the indices in its settings."""
        return names_in(self.written())

    def with_parent_renamed(self, old: str, new: str) -> Self:
        """The rule once the variable `old` is called `new`."""
        return type(self)(**{name: _rekeyed(value, old, new) for name, value in vars(self).items()})

    def with_states_renamed(self, inputs: Inputs, name: str, new: Mapping[str, str]) -> Self:
        """The rule once some states of `name`, a parent or the child, have new, distinct names.

        `inputs` are from before the change.
        """
        return self

    @property
    def gives_counts(self) -> bool:
        """Whether the variable is a whole number, so that it may lie exactly on a cut."""
        return False

    def gives_number(self, variable: Variable) -> bool:
        """Whether the variable is a measurement or a count, which its bins only show."""
        return False

    def has_table(self, inputs: Inputs) -> bool:
        """False if it reads its parents' very numbers, and so is worked out for each question."""
        return True

    def usual_states(self, parents: int) -> tuple[str, ...]:
        """The states of a variable that declares none, if they need no look at its parents."""
        return ()

    def derived_states(self, inputs: Inputs) -> tuple[str, ...]:
        """The states of a variable that declares none and has no usual ones."""
        raise inputs.error(f"{self.key} needs the variable's states: list them")

    def implies_states(self, inputs: Inputs) -> bool:
        """Whether a file should leave the states unsaid, so that they follow the parents."""
        return False

    def named_parents(self, known: Collection[str]) -> tuple[Parent, ...] | None:
        """The parents that the rule implies, among the `known` variables, without `parents`."""
        first_setting, *_ = vars(self).values()
        return tuple(first_setting) if isinstance(first_setting, dict) else ()

    def stored_entries(self, inputs: Inputs) -> int:
        """The size of the table that is built as soon as the rule is checked, if one is."""
        return 0

    def table(self, inputs: Inputs) -> np.ndarray:
        """The full table: an axis for each parent of an instance, then one for the variable."""
        shape = table_shape(inputs)
        return np.broadcast_to(self.rows(inputs, np.indices(shape[:-1], sparse=True)), shape)

    def combining(self, inputs: Inputs) -> Highest | Counted | None:
        """How it takes in one parent at a time, if it can do without its full table."""
        return None

    def lay_out(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        """Give an instance its table, or auxiliary nodes with small tables that amount to it."""
        nodes.offsets[node] = nodes.derive(self.table, inputs)

    def expose(self, nodes: Nodes, node: int, inputs: Inputs) -> None:
        """As `lay_out`, but the rule's probabilities, if it has any, become `nodes.rule_rows`."""
        self.lay_out(nodes, node, inputs)


class Oriented(Rule):
    """A rule that singles out its variable's first or last state, by a setting that may be unsaid.

    Unsaid, it is the first, but only if `first_is_meant` is clear from the states' names.
    """

    setting: ClassVar[str]
    occasion: ClassVar[str]  # on which the variable takes that state

    @abstractmethod
    def first_is_meant(self, states: Sequence[str]) -> bool: ...

    def is_reversed(self, inputs: Inputs) -> bool:
        return getattr(self, self.setting) not in (None, inputs.child.states[0])

    def unsaid(self, inputs: Inputs) -> Unsaid | None:
        states, setting = inputs.child.states, self.setting
        if getattr(self, setting) is not None or self.first_is_meant(states):
            return None
        cause = (
            f"its states do not say which of them it takes {self.occasion}. Under {self.key}, add "
            f"{setting}: {printable(states[0])} or {setting}: {printable(states[-1])}"
        )
        return Unsaid(setting, cause, states[0])

    def with_states_renamed(self, inputs: Inputs, name: str, new: Mapping[str, str]) -> Self:
        """The state is spelled out if the new names would no longer tell it."""
        rule = super().with_states_renamed(inputs, name, new)
        own = new if name == inputs.child.name else {}
        states, meant = [own.get(s, s) for s in inputs.child.states], getattr(self, self.setting)
        if meant is None and not (inputs.child.is_unclear or rule.first_is_meant(states)):
            meant = inputs.child.states[0]
        return type(self)(**vars(rule) | {self.setting: own.get(meant, meant)})


def has_numbers(model: Model) -> bool:
    """Whether any formula gives a measurement or a count, or reads one."""
    variables = model.variables
    return any(
        v.is_number or not v.rule.has_table(Inputs(v, variables, model.plates))
        for v in (*variables.values(), *model.utilities.values())
        if v.rule and v.rule.key == "formula" and not (v.waits or v.name in model.postponed)
        if all(variables[parent.name].states for parent in v.parents)
    )


def table_shape(inputs: Inputs) -> tuple[int, ...]:
    """The shape of the full table, if that is within the limits."""
    sizes = [*inputs.sizes, len(inputs.child.states)]
    return checked_shape(inputs.child.label, sizes, inputs.place)


def _rekeyed(setting: Any, old: str, new: str) -> Any:
    if not isinstance(setting, dict):
        return setting
    return {p._replace(name=new) if p.name == old else p: v for p, v in setting.items()}


def renamed_state(variable: Variable, state: str, new: Mapping[str, str]) -> str:
    """What to write for a state of the variable, once some have new names."""
    position = variable.state_index.find(state)
    return state if position is None else new.get(variable.states[position], state)
