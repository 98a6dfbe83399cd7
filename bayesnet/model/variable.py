"""A variable as it was declared: once, however many instances its plates give it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from bayesnet.base.text import listing, printable
from bayesnet.errors import ModelError, Place
from bayesnet.model.parameters import WorkedTable, cells_of
from bayesnet.model.plates import Plate, join_indices
from bayesnet.model.scale import NumericStates, Scale
from bayesnet.model.shorthand import Shorthand
from bayesnet.model.states import StateIndex, as_number

if TYPE_CHECKING:
    from bayesnet.rules import Rule

Members = tuple[str, ...]
"""One member of each of a variable's plates: an instance."""

Slot = Literal["table", "initial"] | Members
"""Which of a variable's tables: the shared one, a chain's first, or one instance's own."""

Kind = Literal["chance", "decision", "utility"]
ANY_NUMBER = ("(-inf, inf)",)  # the one state of a measurement or a count that has no bins
UTILITY_STATES = ("utility",)  # so that a utility's table has the axes of any other


class Index(NamedTuple):
    """One index of a parent: `t`, `t-1`, or a member such as `3`."""

    text: str
    lagged: bool = False
    is_member: bool = False

    def __str__(self) -> str:
        return f"{self.text}-1" if self.lagged else self.text


class Parent(NamedTuple):
    """A reference to a variable by its bare name, with an Index for each of its plates."""

    name: str
    indices: tuple[Index, ...] = ()

    @property
    def lagged(self) -> bool:
        return any(index.lagged for index in self.indices)

    def __str__(self) -> str:
        return join_indices(self.name, [str(index) for index in self.indices], ", ")


class Pinned(int):
    """The position of a state, with the very number within it that an intervention has set."""

    number: float


class Look(NamedTuple):
    """How a variable is shown. The fields are the YAML keys, and are empty where it has none."""

    label: str = ""
    labels: tuple[str, ...] = ()  # one for each state
    position: tuple[float, float] | None = None  # of its centre, with y downward
    color: str = ""  # "#rrggbb"
    group: str = ""


class Unsaid(NamedTuple):
    """A key without which a rule could mean two things. Its variable waits until it is added."""

    key: str
    cause: str  # what is unclear, and what to add
    in_format_1: str  # the value that a file of format 1 meant by leaving it out
    in_rule: bool = True  # whether it is one of the rule's settings, or a key of the variable
    place: Place | None = None


@dataclass(frozen=True, eq=False)
class Variable:
    """A checked declaration. It is never changed, so networks may share it.

    `tables` and `counts` hold read-only arrays by Slot, with an axis for each parent and then one
    for the variable. The first instances of a chain have no axes for their lagged parents. An
    instance without a table of its own uses the shared one. `counts` is empty, or has the same
    slots as `tables`. `fixed` holds the instances that an intervention cut from their parents.

    A decision's states are its options, and its parents are what is known when it is made. It has
    no tables. A utility has one state, and its tables hold its numbers.
    """

    name: str
    plates: tuple[str, ...] = ()
    states: tuple[str, ...] = ()  # empty while they wait for `fit`
    parents: tuple[Parent, ...] = ()
    tables: Mapping[Slot, np.ndarray] = field(default_factory=dict)
    counts: Mapping[Slot, np.ndarray] = field(default_factory=dict)
    rule: "Rule | None" = None
    shared: bool = True
    fixed: Mapping[Members, int] = field(default_factory=dict)
    description: str = ""
    scale: Scale = field(default=Scale())
    estimate: str = "mean"  # what its tables are of the Dirichlets in `counts`: "mean" or "map"
    by_em: bool = False  # whether its counts are expected ones, as EM gives them
    seen: tuple[float, ...] = ()  # the counts without the prior "auto", cell by cell
    complete: float = 0.0  # the share of expected counts that complete rows gave, at the least
    look: Look = field(default=Look())
    # How rows were written. It only guides saving, and only while it still fits the table.
    shorthand: Mapping[Slot, Shorthand] = field(default_factory=dict)
    kind: Kind = "chance"
    intervened: bool = False  # outside the plates, `do` gave it a table of one certain state
    unsaid: Unsaid | None = None  # by its rule, so it counts only while there is one
    hidden: bool = False  # it is never observed
    undecided: tuple[str, ...] = ()  # the parents whose arcs may as well point the other way
    doubt: str = ""  # why `do` left it without a table

    def changed(self, **changes: Any) -> "Variable":
        """A quicker `dataclasses.replace`, which would take most of a small variable's loading."""
        twin, own = object.__new__(Variable), vars(self)
        if len(own) > len(self.__dataclass_fields__):  # the others are cached properties
            own = {name: own[name] for name in self.__dataclass_fields__}
        object.__setattr__(twin, "__dict__", own | changes)
        return twin

    @property
    def label(self) -> str:
        """The name as declared: `Grade[student, course]`."""
        return join_indices(self.name, self.plates, ", ")

    def __str__(self) -> str:
        """How a message names it."""
        return printable(self.label)

    def title(self, members: Members | None = None) -> str:
        """What a reader sees of it, or of one instance: its look's label in place of its name."""
        indices, comma = (self.plates, ", ") if members is None else (members, ",")
        return join_indices(" ".join(self.look.label.split()) or self.name, indices, comma)

    @property
    def state_titles(self) -> tuple[str, ...]:
        """What a reader sees of each state."""
        labels = [" ".join(label.split()) for label in self.look.labels] or self.states
        return tuple(label or state for label, state in zip(labels, self.states, strict=True))

    @property
    def about(self) -> dict[str, Any]:
        """Its look, description and unit, without the keys that are empty."""
        keys = {**self.look._asdict(), "description": self.description, "unit": self.scale.unit}
        return {key: value for key, value in keys.items() if value}

    def written_as(self, other: "Variable") -> "Variable":
        """Itself, but remembering how the variable that it replaces was written or set by `do`."""
        return self.changed(shorthand=other.shorthand, intervened=other.intervened)

    def seen_in(self, slot: Slot, tables: Mapping[Slot, np.ndarray]) -> np.ndarray | None:
        """The part of `seen` that goes with one of these tables, if it still fits them."""
        if slot not in tables or len(self.seen) != sum(table.size for table in tables.values()):
            return None
        start = sum(table.size for other, table in tables.items() if str(other) < str(slot))
        seen = np.reshape(self.seen[start : start + tables[slot].size], tables[slot].shape)
        return seen if (np.isfinite(seen) & (seen >= 0)).all() else None

    def state_set_by_do(self, members: Members) -> int | None:
        """The state in which an intervention holds this instance, unless its table has changed."""
        table = self.table
        if self.intervened and table is not None and table.ndim == 1 and table.max() == 1:
            return int(table.argmax())
        return self.fixed.get(members)

    @property
    def table(self) -> np.ndarray | None:
        """The table that its instances share."""
        return self.tables.get("table")

    @property
    def written_tables(self) -> dict[Slot, np.ndarray]:
        """Its tables with their arithmetic, and without those that only an index gives."""
        if self.rule is not None and self.kind != "utility":
            return {slot: cells_of(t) for slot, t in self.tables.items() if isinstance(slot, str)}
        shared = (self.tables.get("table"), self.tables.get("initial"))
        given = {id(t) for s in shared if isinstance(s, WorkedTable) for t in s.instances.values()}
        return {slot: cells_of(t) for slot, t in self.tables.items() if id(t) not in given}

    @property
    def table_key(self) -> str:
        """The YAML key of the table that its instances share."""
        return "utility" if self.kind == "utility" else "table"

    @property
    def rule_key(self) -> str:
        """The YAML key of its rule, if it has one. A utility's formula stands under `utility`."""
        if self.rule is None:
            return ""
        return "utility" if self.kind == "utility" else self.rule.key

    @property
    def has_numbers(self) -> bool:
        """False for structure that waits for `fit`."""
        return bool(self.tables) or self.rule is not None or self.kind == "decision"

    @property
    def is_unclear(self) -> bool:
        """Whether its rule waits for the key `unsaid`."""
        return self.unsaid is not None and self.rule is not None

    @property
    def waits(self) -> bool:
        """Whether no question that depends on it can be answered yet."""
        return self.is_unclear or not self.has_numbers

    @cached_property
    def is_number(self) -> bool:
        """Whether its formula gives a measurement or a count, which its bins only show."""
        return self.rule is not None and self.rule.gives_number(self)

    @property
    def initial_formula(self) -> "Rule | None":
        return getattr(self.rule, "initial", None)

    def setting(self, value: object) -> int | None:
        """The state that an intervention means by this value, if any. A number keeps its digits."""
        number = None if isinstance(value, bool) else as_number(str(value))
        if not self.is_number or number is None:
            return self.state_index.find(value)
        position = self.state_index.find(number) if self.scale.bins else 0
        if position is None:
            return None
        pinned = Pinned(position)
        pinned.number = number
        return pinned

    @cached_property
    def chain(self) -> str | None:
        """The plate along which it has a parent at the previous step."""
        return next((i.text for p in self.parents for i in p.indices if i.lagged), None)

    @cached_property
    def state_index(self) -> StateIndex:
        return StateIndex(self.states, self.scale.bins, self.look.labels, self.scale.values or ())

    @cached_property
    def numbers(self) -> tuple[float, ...] | None:
        """The number that each state stands for, if all have one."""
        return self.scale.numbers(self.states)

    @cached_property
    def axis(self) -> tuple[str, ...]:
        """Its states for a Distribution. If they are numbers, and not just 0 and 1, they say so."""
        scale = self.scale
        if (numbers := self.numbers) is None or not all(map(math.isfinite, numbers)):
            return self.states
        if set(self.states) == {"0", "1"} and scale.values is None and not scale.unit:
            return self.states
        axis = NumericStates(self.states)
        axis.numbers, axis.scale = numbers, scale
        return axis

    @property
    def as_parent(self) -> Parent:
        """How a child in the same plates and the same step lists it."""
        return Parent(self.name, tuple(map(Index, self.plates)))

    def free_plates(self, parent: Parent) -> list[str]:
        """The parent's plates that this variable is outside: its rule runs over them."""
        return [i.text for i in parent.indices if not i.is_member and i.text not in self.plates]

    @property
    def spans_plates(self) -> bool:
        """Whether a parent stands for all its instances in a plate, which no table can."""
        return any(map(self.free_plates, self.parents))


def instance_count(variable: Variable, plates: Mapping[str, Plate]) -> int:
    return math.prod([plates[plate].size for plate in variable.plates]) if variable.plates else 1


def fan_in(variable: Variable, plates: Mapping[str, Plate]) -> list[int]:
    """How many instances each parent stands for."""
    return [math.prod(plates[p].size for p in variable.free_plates(q)) for q in variable.parents]


def check_ready(variables: Iterable[Variable]) -> None:
    """Raise if one of these variables waits, and say what for."""
    waiting = [variable for variable in dict.fromkeys(variables) if variable.waits]
    unclear = [variable for variable in waiting if variable.is_unclear]
    if unclear and (unsaid := unclear[0].unsaid):
        message = f"{unclear[0]}: {unsaid.cause}"
        if unclear[1:]:
            message += f". Also waiting for a key: {listing(unclear[1:])}"
        if unsaid.place:
            message += ". If bayesnet 0.1 saved the file, bayesnet upgrade adds what it meant"
        raise ModelError(message, place=unsaid.place)
    if doubts := [variable.doubt for variable in waiting if variable.doubt]:
        raise ModelError(doubts[0])
    if waiting:
        cure = "Write one, or fit the network to data"
        raise ModelError(f"there is no table yet for {listing(waiting)}. {cure}")
