"""The Model: a network's plates and variables, valid at all times."""

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, NamedTuple, cast

from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.errors import EvidenceError, ModelError, Remedy
from bayesnet.model.arguments import check_declared
from bayesnet.model.graphs import with_ancestors
from bayesnet.model.located import place_of
from bayesnet.model.parameters import Parameter, shared_name
from bayesnet.model.plates import Plate, make_plate, split_indices
from bayesnet.model.renaming import rekeyed
from bayesnet.model.states import variable_name, with_label
from bayesnet.model.tables import certain
from bayesnet.model.variable import (
    Members,
    Parent,
    Pinned,
    Variable,
    check_ready,
    fan_in,
    instance_count,
)


class Source(NamedTuple):
    """The YAML that a model was loaded from. A save keeps its text wherever nothing has changed."""

    text: str
    format: int
    loaded: "Model"
    resized: tuple[str, ...]  # the plates that the load gave other members than the text does
    former: Mapping[str, str]  # the typed name of each variable that has been renamed

    def typed_name(self, name: str) -> str:
        return self.former.get(name, name)

    def renamed(self, old: str, new: str) -> "Source":
        return self._replace(former={**self.former, old: "", new: self.typed_name(old)})


class Model:
    """Plates and variables by bare name, in declared order. A failed change changes nothing.

    The decisions are among the variables. The utilities are not, since nothing depends on them.
    """

    def __init__(self, name: str = "", description: str = "") -> None:
        self.name = name
        self.description = description
        self.plates: dict[str, Plate] = {}
        self.parameters: Mapping[str, Parameter] = {}
        self.values: Mapping[str, float] = {}  # of the parameters
        self.variables: dict[str, Variable] = {}
        self.decisions: dict[str, Variable] = {}
        self.utilities: dict[str, Variable] = {}
        self.checks: tuple[str, ...] = ()
        self.history: tuple[float, ...] = ()  # EM's objective in the last fit
        self.source: Source | None = None
        self.left_out = ""  # what its file, of another format, holds beside the network
        self.postponed: dict[str, Any] = {}  # declarations, until a parent at `[t-1]` is added
        self.instance_total = self.arc_total = 0
        self._children: dict[str, dict[str, None]] = {}
        self._unshared: set[str] = set()  # copies share `_children`, but for these entries

    def copy(self) -> "Model":
        """An independent model. Variables never change, so the two share them."""
        twin = copy(self)
        twin.plates, twin.variables = dict(self.plates), dict(self.variables)
        twin.decisions, twin.utilities = dict(self.decisions), dict(self.utilities)
        twin.postponed = dict(self.postponed)
        twin._unshared, self._unshared = set(), set()
        return twin

    def ancestors(self, names: Iterable[str]) -> dict[str, Variable]:
        """These variables or utilities and their ancestors, in no order."""
        found = with_ancestors(names, lambda name: (p.name for p in self.declared(name).parents))
        return {name: self.declared(name) for name in found}

    def restricted(self, kept: Mapping[str, Variable]) -> "Model":
        """The model of some `ancestors` alone. It answers questions about them as this one does."""
        part = Model()
        part.plates, part.parameters, part.values = dict(self.plates), self.parameters, self.values
        for variable in reversed(list(kept.values())):
            part.store(variable)
        return part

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
        return list(map(self.declared, self._children.get(variable.name, ())))

    def updated(self, variables: Iterable[Variable]) -> "Model":
        """A copy in which these replace the variables of the same names. Nothing is checked."""
        twin = self.copy()
        for variable in variables:
            twin.store(variable)
        return twin

    def add_plate(self, name: object, members: object) -> None:
        plate, place = make_plate(name, members), place_of(name)
        if plate.name in self.plates:
            raise ModelError(f"the plate {printable(plate.name)} is declared twice", place=place)
        if plate.name in self.parameters:
            raise shared_name(plate.name, "plate", place)
        for other in (*self.variables, *self.utilities):
            if "[" in other or "]" in other:
                cause = f"{printable(other)} has brackets, which a plate would turn into indices"
                raise ModelError(f"{cause}. Add plates before their variables")
        self.plates[plate.name] = plate

    def rename(self, old: str, new: str, family: Iterable[Variable]) -> None:
        """File a variable under a new name. `family` replaces it and its children."""
        self.source = self.source and self.source.renamed(old, new)
        self.variables, self.decisions, self.utilities = (
            rekeyed(each, old, new) for each in (self.variables, self.decisions, self.utilities)
        )
        for variable in family:
            self.store(variable)

    def remove(self, name: str) -> None:
        variable, members = self.find(name, utilities=True)
        if members:
            cure = f"remove {printable(variable.name)} as a whole"
            raise ModelError(f"{printable(name)} is one instance: {cure}")
        if children := self.children(variable):
            cause = f"{printable(name)} has children ({listing(children)})"
            raise ModelError(f"{cause}: remove them first, or pass sum_out=True")
        self._account(variable, -1)
        for holder in (self.variables, self.decisions, self.utilities, self.postponed):
            holder.pop(variable.name, None)

    def intervened(self, settings: Iterable[tuple[Variable, Members, int]]) -> "Model":
        """The model in which each of these instances is cut from its parents and set to a state."""
        changed: dict[str, Variable] = {}
        fixed: dict[str, dict[Members, int]] = {}
        for variable, members, state in settings:
            if members:
                fixed.setdefault(variable.name, dict(variable.fixed))[members] = state
            elif isinstance(state, Pinned):
                rule = cast(Any, variable.rule).constant(state.number)
                changed[variable.name] = variable.changed(parents=(), rule=rule, unsaid=None)
            else:
                tables = {"table": certain(len(variable.states), state)}
                root = variable.changed(parents=(), undecided=(), rule=None, kind="chance")
                changed[variable.name] = root.changed(tables=tables, counts={}, intervened=True)
        changed |= {name: self.variables[name].changed(fixed=f) for name, f in fixed.items()}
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
            cure = Remedy("For the expected utility, call decide()", "Run bayesnet decide")
            raise EvidenceError(f"{printable(name)} is a utility, which has no states", remedy=cure)
        if variable is None:
            raise EvidenceError(
                f"The network has no variable {quoted(name)}.{suggestion(bare, self.variables)} "
                f"Its variables: {listing(self.variables.values()) or 'none'}"
            )
        if variable.plates and indices in ((), variable.plates):
            return variable, None
        if len(indices) != len(variable.plates):
            raise EvidenceError(f"{quoted(name)} does not match {variable}")
        for plate, member in zip(variable.plates, indices, strict=True):
            if self.plates[plate].find(member) is None:
                raise EvidenceError(f"{printable(name)}: {self.plates[plate].unknown(member)}")
        return variable, indices

    def knows(self, name: str) -> bool:
        """Whether `find` finds a variable."""
        try:
            self.find(name)
        except EvidenceError:
            return False
        return True

    def _labelled(self, label: str) -> Variable | None:
        """The one variable with this label, if any has it."""
        declared = list(self.variables.values())
        found = [declared[i] for i in with_label(label, (each.look.label for each in declared))]
        if len(found) > 1:
            cause = f"{quoted(label)} is the label of {listing(found)}"
            raise EvidenceError(f"{cause}. Use one of those names")
        return found[0] if found else None

    def check_parameter(self, name: str) -> None:
        check_declared("parameter", name, self.parameters)

    def check_resolved(self) -> None:
        """Raise if a parent at `[t-1]` has yet to be added."""
        for name, written in self.postponed.items():
            for parent in self.variables[name].parents:
                if parent.name not in self.variables:
                    raise written.error(self.unknown_parent(parent, in_file=False))

    def unknown_parent(self, parent: Parent, *, in_file: bool) -> str:
        cause = f"unknown parent {quoted(parent)}.{suggestion(parent.name, self.variables)}"
        if not in_file:
            cause += " Add a parent before its children"
        if "[" in parent.name:
            cause += " Brackets are indices only where plates are declared"
        return cause

    def check_numbers(self) -> None:
        """Raise if any variable waits."""
        self.check_resolved()
        check_ready(v for v in self.variables.values() if instance_count(v, self.plates))

    def sizes(self, variable: Variable) -> tuple[int, int]:
        if not self.plates:
            return 1, len(variable.parents)
        instances = instance_count(variable, self.plates)
        return instances, instances * sum(fan_in(variable, self.plates))

    def _account(self, variable: Variable, sign: int) -> None:
        instances, arcs = self.sizes(variable)
        self.instance_total += sign * instances
        self.arc_total += sign * arcs
        for parent in variable.parents:
            if parent.name not in self._unshared:
                if not self._unshared:
                    self._children = self._children.copy()
                self._children[parent.name] = dict(self._children.get(parent.name, {}))
                self._unshared.add(parent.name)
            if sign > 0 and parent.name != variable.name:
                self._children[parent.name][variable.name] = None
            else:
                self._children[parent.name].pop(variable.name, None)

    def store(self, variable: Variable) -> None:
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
