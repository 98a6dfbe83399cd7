"""A plate taken one member at a time, so that no chain has to be expanded to its full length."""

from collections.abc import Collection, Iterable, Mapping

import numpy as np

from bayesnet.base.text import printable
from bayesnet.compile.expansion import Expansion
from bayesnet.model.graphs import with_ancestors
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate
from bayesnet.model.variable import Parent, Slot, Variable
from bayesnet.reading.declaration import Declaration
from bayesnet.rules import Inputs


class Step(Expansion):
    """One step of a plate, as a network without that plate: `Rain[t]` is `Rain` here.

    In a later step, each variable that is `carried` over has a root that stands for it at the step
    before. These roots come last, so the other nodes have the same numbers in every step.
    """

    def __init__(self, model: Model, whole: Expansion, plate: str, *, first: bool) -> None:
        super().__init__(model)
        self.whole, self.plate, self.first = whole, plate, first

    @classmethod
    def of(cls, model: Model, plate: str, *, first: bool, carried: Collection[str] = ()) -> "Step":
        """The first or a later step. No variable outside the plate may depend on one inside."""
        variables = {v.name: _in_step(v, plate, first) for v in model.variables.values()}
        roots = [uniform(variables[name], _before(name, plate)) for name in carried]
        plates = {name: each for name, each in model.plates.items() if name != plate}
        step = assembled(plates, [*variables.values(), *roots])
        return cls(step, Expansion(model), plate, first=first)

    def with_variable(self, variable: Variable) -> "Step":
        return Step(self.model.updated([variable]), self.whole, self.plate, first=self.first)

    def before(self, name: str) -> range:
        """The nodes that stand for a carried variable at the step before."""
        return self.nodes(self.model.variables[_before(name, self.plate)])

    def declared_slot(self, name: str, slot: Slot) -> Slot | None:
        """The slot in the whole network. Tables outside the plate go with the first step."""
        declared = self.whole.model.variables.get(name)
        if declared is None or not (self.first or self.plate in declared.plates):
            return None
        return "initial" if self.first and declared.chain == self.plate else slot

    def inputs_of(self, variable: Variable, *, first: bool) -> Inputs:
        # A rule knows its parents by the names that they were declared with.
        declared = self.whole.model.variables[variable.name]
        first = self.first if declared.chain == self.plate else first
        return self.whole.inputs_of(declared, first=first)


def _before(name: str, plate: str) -> str:
    return f"{name} at {plate}-1"


def _in_step(variable: Variable, plate: str, first: bool) -> Variable:
    if plate not in variable.plates:
        return variable
    parents, tables, rule = variable.parents, variable.tables, variable.rule
    at = variable.plates.index(plate)
    own: dict[Slot, np.ndarray] = {
        s[:at] + s[at + 1 :] or "table": t for s, t in tables.items() if isinstance(s, tuple)
    }
    if variable.chain == plate:
        slot: Slot = "initial" if first else "table"
        tables = {"table": tables[slot]} if slot in tables else {}
        rule = None if tables else rule
        parents = tuple(
            parent._replace(name=_before(parent.name, plate)) if parent.lagged else parent
            for parent in parents
            if not (first and parent.lagged)
        )

    def without_index(parent: Parent) -> Parent:
        kept = (index for index in parent.indices if index.is_member or index.text != plate)
        return Parent(parent.name, tuple(kept))

    return variable.changed(
        plates=tuple(each for each in variable.plates if each != plate),
        parents=tuple(map(without_index, parents)),
        tables={slot: table for slot, table in tables.items() if isinstance(slot, str)} | own,
        counts={},
        rule=None if "table" in own else rule,
    )


def uniform(like: Variable, name: str) -> Variable:
    """A root with the same plates and states, all equally likely."""
    table = np.full(len(like.states), 1 / len(like.states))
    return Variable(name, like.plates, like.states, tables={"table": table})


def assembled(
    plates: Mapping[str, Plate], variables: Iterable[Variable], values: Mapping[str, float] = {}
) -> Model:
    """The model of these plates, variables and parameters' values. The caller vouches for them."""
    model = Model()
    model.values = values
    model.plates.update(plates)
    return model.updated(variables)


def ancestral(model: Model, names: Iterable[str]) -> Model:
    """The model of these variables and their ancestors, which is all that bears on them."""
    reached = model.ancestors(names)
    kept = (variable for variable in model.variables.values() if variable.name in reached)
    return assembled(model.plates, kept, model.values)


def indexed(model: Model) -> list[Variable]:
    """The variables whose instances have tables from arithmetic on an index."""
    return [v for v in model.variables.values() if len(v.written_tables) < len(v.tables)]


def reindexed(model: Model, plates: Mapping[str, Plate], only: Mapping[str, str] = {}) -> Model:
    """The model in these plates, with the tables that indices give: all, or `only` a member's."""
    draft = assembled({**model.plates, **plates}, model.variables.values(), model.values)
    for variable in indexed(model):
        from bayesnet.language.indices import with_instance_tables

        bare = variable.changed(tables={s: variable.tables[s] for s in variable.written_tables})
        written = Declaration(variable.label, {}, values=model.values)
        draft.store(with_instance_tables(bare, written, draft, only))
    return draft


def carried_over(model: Model, plate: str) -> list[str]:
    """The variables that are parents from one step of the plate to the next."""
    chains = (variable for variable in model.variables.values() if variable.chain == plate)
    return list(dict.fromkeys(p.name for v in chains for p in v.parents if p.lagged))


def outer_parents(model: Model, plate: str) -> list[str]:
    """The variables outside the plate that are parents of one inside."""
    inside = {name for name, variable in model.variables.items() if plate in variable.plates}
    parents = {parent.name for name in inside for parent in model.variables[name].parents}
    return [name for name in model.variables if name in parents and name not in inside]


def summaries(model: Model, plate: str) -> set[str]:
    """The variables outside the plate that depend on one inside, as an aggregate over it does."""
    inside = {name for name, variable in model.variables.items() if plate in variable.plates}
    below = with_ancestors(inside, lambda n: (c.name for c in model.children(model.declared(n))))
    return (below.keys() & model.variables.keys()) - inside


def why_members_differ(model: Model, plate: str, *, but_indices: bool = False) -> str | None:
    """What tells the plate's members apart, besides their order along a chain, if anything."""
    for variable in model.variables.values():
        label = printable(variable.label)
        if plate in variable.plates:
            slots = variable.written_tables if but_indices else variable.tables
            if not variable.shared or any(isinstance(slot, tuple) for slot in slots):
                return f"the instances of {label} have tables of their own"
            if variable.fixed:
                return f"an intervention sets an instance of {label}"
        for parent in variable.parents:
            pairs = zip(model.variables[parent.name].plates, parent.indices, strict=True)
            if any(own == plate and index.is_member for own, index in pairs):
                return f"{label} has the one instance {printable(parent)} as a parent"
    return None
