"""The Model: a network's plates and variables, valid at all times."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from copy import copy, deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from bayesnet import _limits
from bayesnet._text import listing, printable, quoted, suggestion
from bayesnet.errors import EvidenceError, ModelError, Place, Remedy, TooLargeError
from bayesnet.model.cycles import find_cycle
from bayesnet.model.declaration import Declaration, fan_in, read_description
from bayesnet.model.located import place_of
from bayesnet.model.nodes import certain
from bayesnet.model.outline import TABLE_KEYS, check_parent, read_outline
from bayesnet.model.plates import Plate, make_plate, split_indices
from bayesnet.model.ruled import awaiting_states, with_rule_states
from bayesnet.model.slots import entries_written, instance_count, read_slot, with_tables
from bayesnet.model.states import variable_name, with_label
from bayesnet.model.tables import check_total
from bayesnet.model.variable import Members, Slot, Variable


class Model:
    """Plates and variables by bare name, in declared order. A failed change changes nothing.

    The decisions are among the variables. The utilities are not, since nothing depends on them.
    """

    def __init__(self, name: str = "", description: str = "") -> None:
        self.name = name
        self.description = description
        self.plates: dict[str, Plate] = {}
        self.variables: dict[str, Variable] = {}
        self.decisions: dict[str, Variable] = {}
        self.utilities: dict[str, Variable] = {}
        self.history: tuple[float, ...] = ()  # EM's objective in the last fit
        self.annotations_lost = ""  # what its file had beside the network, for a save to warn of
        # Variables whose tables cannot be read until a parent at [t-1] is added.
        self._waiting: dict[str, Declaration] = {}
        self._instances = self._arcs = 0
        self._child_counts: dict[str, int] = {}

    @classmethod
    def build(
        cls,
        declarations: Iterable[Declaration],
        *,
        name: str = "",
        description: str = "",
        plates: Mapping[Any, Any] | None = None,
    ) -> "Model":
        """A model from declarations in any order. `plates` gives each a size or its members."""
        model = cls(str(name), read_description(description, None))
        for plate, members in (plates or {}).items():
            model.add_plate(plate, members)
        declared = list(declarations)
        known = {written.name for written in declared}
        if model.plates:
            known |= {split_indices(name)[0] for name in known if isinstance(name, str)}
        by_name: dict[str, Declaration] = {}
        for written in declared:
            outline = model._outline(written, known)
            model._store(outline)
            by_name[outline.name] = written
        for bare, written in by_name.items():
            model._check_parents(model.declared(bare), written, model.variables)
        _check_acyclic(model.variables, by_name)
        for bare in awaiting_states(model.variables, by_name):
            outline, written = model.declared(bare), by_name[bare]
            model._store(with_rule_states(outline, written, model.variables, model.plates))
        entries = 0
        for bare, written in by_name.items():
            entries += entries_written(model.declared(bare), written, model.variables, model.plates)
            check_total(entries, written.place)
        for bare, written in by_name.items():
            outline = model.declared(bare)
            model._store(with_tables(outline, written, model.variables, model.plates))
        return model

    @classmethod
    def from_arcs(cls, arcs: Iterable[tuple[str, str]], variables: Iterable[str] = ()) -> "Model":
        """Structure alone. `variables` come first, then the others as the arcs mention them."""
        listed = [variables] if isinstance(variables, str) else variables
        parents: dict[str, dict[str, None]] = {variable_name(name): {} for name in listed}
        for arc in arcs:
            if isinstance(arc, str) or not isinstance(arc, Sized) or len(arc) != 2:
                raise ModelError(f"an arc is a pair (parent, child), not {quoted(arc)}")
            parent, child = map(variable_name, arc)
            parents.setdefault(parent, {})
            parents.setdefault(child, {})[parent] = None
        return cls.build(Declaration(name, {"parents": list(of)}) for name, of in parents.items())

    def copy(self) -> "Model":
        """An independent model. Variables never change, so the two share them."""
        twin = copy(self)
        twin.plates, twin.variables = dict(self.plates), dict(self.variables)
        twin.decisions, twin.utilities = dict(self.decisions), dict(self.utilities)
        twin._waiting, twin._child_counts = dict(self._waiting), dict(self._child_counts)
        return twin

    def with_utilities(self) -> "Model":
        """A view, not to be changed, in which the utilities follow the other variables."""
        view = copy(self)
        view.variables, view.utilities = self.variables | self.utilities, {}
        return view

    def declared(self, bare: str) -> Variable:
        """The variable or the utility with this bare name."""
        return self.variables.get(bare) or self.utilities[bare]

    def children(self, variable: Variable) -> list[Variable]:
        """The other variables and the utilities that have it as a parent."""
        if not self._child_counts.get(variable.name):
            return []
        return [
            child
            for child in (*self.variables.values(), *self.utilities.values())
            if child is not variable and any(p.name == variable.name for p in child.parents)
        ]

    def updated(self, variables: Iterable[Variable]) -> "Model":
        """A copy in which these replace the variables of the same names. Nothing is checked."""
        twin = self.copy()
        for variable in variables:
            twin._store(variable)
        return twin

    def add_plate(self, name: object, members: object) -> None:
        plate, place = make_plate(name, members), place_of(name)
        if plate.name in self.plates:
            raise ModelError(f"the plate {printable(plate.name)} is declared twice", place=place)
        for other in () if self.plates else (*self.variables, *self.utilities):
            if "[" in other or "]" in other:
                raise ModelError(
                    f"{printable(other)} has brackets, which a plate would turn into indices. "
                    "Add plates before their variables"
                )
        self.plates[plate.name] = plate

    def add(self, written: Declaration) -> None:
        """Add one variable. Its parents exist already, but for any at `[t-1]`."""
        outline = self._outline(written, self.variables)
        if outline.kind == "utility" or (outline.chain is None and not self._waiting):
            if any(parent.name == outline.name for parent in outline.parents):
                _check_acyclic({outline.name: outline}, {outline.name: written})
            self._check_parents(outline, written, self.variables)
            self._store(with_tables(outline, written, self.variables, self.plates))
            return
        twin = self.updated([outline])
        twin._waiting[outline.name] = _snapshot(written)
        twin._complete_waiting()
        vars(self).update(vars(twin))

    def redeclare(self, written: Declaration) -> None:
        """Replace a variable where it stands. Only for a draft: a failure leaves it half changed.

        The caller sees to the children, if their tables no longer fit.
        """
        outline = read_outline(written, self.plates, self.variables)
        before = self.declared(outline.name)
        outline = outline.written_as(before)
        if (before.kind == "utility") != (outline.kind == "utility"):
            self.remove(outline.name)
        self._store(outline)
        _check_limit(written, "arcs", self._arcs, _limits.ARCS)
        self._check_parents(outline, written, self.variables)
        if not set(outline.parents) <= set(before.parents):
            _check_acyclic(self.variables, {outline.name: written})
        self._store(with_tables(outline, written, self.variables, self.plates))

    def renamed(self, old: str, new: str) -> "Model":
        """A copy that files a variable under a new name. The caller then updates its family."""
        twin = self.copy()
        twin.variables, twin.decisions, twin.utilities = (
            {new if name == old else name: each for name, each in holder.items()}
            for holder in (self.variables, self.decisions, self.utilities)
        )
        return twin

    def remove(self, name: str) -> None:
        variable, members = self.find(name, utilities=True)
        if members is not None and variable.plates:
            raise ModelError(
                f"{printable(name)} is one instance: remove {printable(variable.name)} as a whole"
            )
        if children := self.children(variable):
            names = listing(child.label for child in children)
            cure = "remove them first, or pass sum_out=True"
            raise ModelError(f"{printable(name)} has children ({names}): {cure}")
        self._account(variable, -1)
        for holder in (self.variables, self.decisions, self.utilities, self._waiting):
            holder.pop(variable.name, None)

    def set_table(self, name: str, table: Any, initial: Any = None) -> None:
        """Replace a variable's shared table, or give one instance its own. Counts are dropped."""
        self.check_resolved()
        variable, members = self.find(name, utilities=True)
        if members:
            self._store(self._with_own_table(variable, members, table, initial))
            return
        keys = {
            "table": table,
            "initial": variable.tables.get("initial") if initial is None else initial,
        }
        written = Declaration(variable.label, {k: v for k, v in keys.items() if v is not None})
        if table is None:
            raise written.error("set_table needs a table")
        kind = "chance" if variable.kind == "decision" else variable.kind
        outline = replace(variable, rule=None, kind=kind)
        self._check_parents(outline, written, self.variables)
        filled = with_tables(outline, written, self.variables, self.plates)
        self._store(replace(filled, fixed=variable.fixed))

    def intervened(self, settings: Iterable[tuple[Variable, Members, int]]) -> "Model":
        """The model in which each of these instances is cut from its parents and set to a state."""
        changed: dict[str, Variable] = {}
        fixed: dict[str, dict[Members, int]] = {}
        for variable, members, state in settings:
            if members:
                fixed.setdefault(variable.name, dict(variable.fixed))[members] = state
                continue
            table = certain(len(variable.states), state)
            changed[variable.name] = replace(
                variable,
                parents=(),
                tables={"table": table},
                counts={},
                rule=None,
                kind="chance",
                intervened=True,
            )
        changed |= {name: replace(self.variables[name], fixed=f) for name, f in fixed.items()}
        return self.updated(changed.values())

    def find(self, name: object, *, utilities: bool = False) -> tuple[Variable, Members | None]:
        """The variable so named, and which instance: None for a plate variable as a whole."""
        if not isinstance(name, str) and str(variable_name(name)) in self.variables:
            name = variable_name(name)
        if not isinstance(name, str):
            raise EvidenceError(f"a variable is named by text, not by {quoted(repr(name))}")
        bare, indices = split_indices(name) if self.plates else (name, ())
        variable = self.variables.get(bare) or self.utilities.get(bare) or self._labelled(bare)
        if bare in self.utilities and not utilities:
            raise EvidenceError(
                f"{printable(name)} is a utility, which has no states",
                remedy=Remedy("For the expected utility, call decide()", "Run bayesnet decide"),
            )
        if variable is None:
            raise EvidenceError(
                f"The network has no variable {quoted(name)}.{suggestion(bare, self.variables)} "
                f"Its variables: {listing(v.label for v in self.variables.values()) or 'none'}"
            )
        if variable.plates and indices in ((), variable.plates):
            return variable, None
        if len(indices) != len(variable.plates):
            raise EvidenceError(f"{quoted(name)} does not match {printable(variable.label)}")
        for plate, member in zip(variable.plates, indices, strict=True):
            if self.plates[plate].find(member) is None:
                raise EvidenceError(f"{printable(name)}: {self.plates[plate].unknown(member)}")
        return variable, indices

    def _labelled(self, label: str) -> Variable | None:
        """The one variable with this label, if any has it."""
        declared = list(self.variables.values())
        found = [declared[i] for i in with_label(label, (each.look.label for each in declared))]
        if len(found) > 1:
            names = listing(each.label for each in found)
            raise EvidenceError(f"{quoted(label)} is the label of {names}. Use one of those names")
        return found[0] if found else None

    def check_resolved(self) -> None:
        """Raise if a parent at `[t-1]` has yet to be added."""
        for name, written in self._waiting.items():
            self._check_parents(self.variables[name], written, self.variables)

    def check_numbers(self) -> None:
        """Raise unless every variable has its table."""
        self.check_resolved()
        bare = [
            variable.label
            for variable in self.variables.values()
            if not variable.has_numbers and instance_count(variable, self.plates)
        ]
        if bare:
            raise ModelError(
                f"there is no table yet for {listing(bare)}. Write one, or fit the network to data"
            )

    def _outline(self, written: Declaration, known: Any) -> Variable:
        outline = read_outline(written, self.plates, known)
        if outline.name in self.variables or outline.name in self.utilities:
            raise written.error("the variable is declared twice")
        instances, arcs = self._sizes(outline)
        _check_limit(written, "variables", self._instances + instances, _limits.VARIABLES)
        _check_limit(written, "arcs", self._arcs + arcs, _limits.ARCS)
        return outline

    def _sizes(self, variable: Variable) -> tuple[int, int]:
        if not self.plates:
            return 1, len(variable.parents)
        instances = instance_count(variable, self.plates)
        return instances, instances * sum(fan_in(variable, self.plates))

    def _account(self, variable: Variable, sign: int) -> None:
        instances, arcs = self._sizes(variable)
        self._instances += sign * instances
        self._arcs += sign * arcs
        for parent in variable.parents:
            if parent.name != variable.name:
                self._child_counts[parent.name] = self._child_counts.get(parent.name, 0) + sign

    def _store(self, variable: Variable) -> None:
        holder = self.utilities if variable.kind == "utility" else self.variables
        before = holder.get(variable.name)
        if before is None or before.parents is not variable.parents:
            if before is not None:
                self._account(before, -1)
            self._account(variable, 1)
        holder[variable.name] = variable
        if variable.kind == "decision":
            self.decisions[variable.name] = variable
        else:
            self.decisions.pop(variable.name, None)

    def _check_parents(
        self, variable: Variable, written: Declaration, variables: Mapping[str, Variable]
    ) -> None:
        for parent in variable.parents:
            if parent.name in self.utilities:
                cause = f"its parent {quoted(parent)} is a utility. Utilities add up by themselves"
                raise written.error(f"{cause}, and have no children", "parents")
            check_parent(variable, parent, variables, self.plates, written)
        if self.plates:
            _check_distinct(variable, written)

    def _complete_waiting(self) -> None:
        for name, written in list(self._waiting.items()):
            outline = self.variables[name]
            present = [p for p in outline.parents if p.name in self.variables or not p.lagged]
            self._check_parents(replace(outline, parents=tuple(present)), written, self.variables)
            _check_acyclic(self.variables, {name: written})
            if len(present) == len(outline.parents):
                self._store(with_tables(outline, written, self.variables, self.plates))
                del self._waiting[name]

    def _with_own_table(
        self, variable: Variable, members: Members, table: Any, initial: Any
    ) -> Variable:
        written = Declaration(variable.label, {})
        if variable.rule is not None or not variable.tables or initial is not None:
            raise written.error(
                "one instance takes only a table, and only where the others have theirs. "
                f"Set the table of {printable(variable.name)} as a whole"
            )
        own, _ = read_slot(variable, members, table, written, self.variables, self.plates)
        tables: dict[Slot, np.ndarray] = {**variable.tables, members: own}
        fixed = {other: state for other, state in variable.fixed.items() if other != members}
        return replace(variable, tables=tables, counts={}, shared=False, fixed=fixed)


def _snapshot(written: Declaration) -> Declaration:
    """A declaration that later changes to the caller's tables cannot reach."""
    keys = {k: deepcopy(v) if k in TABLE_KEYS else v for k, v in written.keys.items()}
    return written._replace(keys=keys)


def _check_distinct(variable: Variable, written: Declaration) -> None:
    """`A[t]` beside `A[3]` would make one instance a parent twice."""
    general = [p for p in variable.parents if not all(i.is_member for i in p.indices)]
    uses = Counter(p.name for p in variable.parents)
    for one in (p for p in general if uses[p.name] > 1):
        for other in variable.parents:
            if (
                other is not one
                and other.name == one.name
                and all(
                    a == b or a.is_member != b.is_member
                    for a, b in zip(one.indices, other.indices, strict=True)
                )
            ):
                cause = f"the parents {quoted(one)} and {quoted(other)} can be the same instance"
                raise written.error(cause, "parents")


def _check_acyclic(variables: Mapping[str, Variable], written: Mapping[str, Declaration]) -> None:
    cycle = find_cycle(variables)
    if cycle is not None:
        places = [written[name].at("parents") for name in cycle if name in written]
        path = " -> ".join(printable(name) for name in cycle)
        place: Place | None = place_of(*places)
        raise ModelError(f"the arcs form a cycle: {path}. Remove one of them", place=place)


def _check_limit(written: Declaration, things: str, needed: int, limit: int) -> None:
    if needed > limit:
        raise TooLargeError(
            f"{printable(written.name)}: the network would expand to {needed:,} {things}; "
            f"the limit is {limit:,}. Use smaller plates",
            place=written.place,
        )
