"""What a reader has found in a file, and the step from there to a checked Model."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from bayesnet.base.limits import NESTING
from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.compile.decision_order import needed_memory
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import ModelError, Place, TooLargeError, warn
from bayesnet.formats.losses import Losses
from bayesnet.formats.numbers import Family, ReadTable, Repair, without_rounding_errors
from bayesnet.language import building
from bayesnet.model.located import Items
from bayesnet.model.model import Model
from bayesnet.model.shorthand import ONE_STATE
from bayesnet.model.states import as_number
from bayesnet.model.tables import Axis
from bayesnet.model.variable import Kind, Slot, Variable
from bayesnet.reading.declaration import Declaration
from bayesnet.reading.written_table import PlacedArray, UnreadTable


class UnsupportedError(ModelError):
    """The file is sound, but has a node that no discrete network can hold."""


def fault(name: str, cause: str, place: Place | None) -> ModelError:
    return ModelError(f"{printable(name)}: {cause}", place=place)


def too_deep(place: Place) -> TooLargeError:
    return TooLargeError(f"the file is nested over {NESTING} levels deep, the limit", place=place)


def unsupported(name: str, kind: str, place: Place) -> ModelError:
    cause = f"{printable(name)}: {printable(kind)} are not supported"
    cure = "Remove it, or make it a discrete chance node with a table"
    return UnsupportedError(f"{cause}. {cure}", place=place)


class Draft:
    """Variables and their definitions, in whichever order a file gives them.

    What the network cannot hold goes on one of two lists. `dropped` is part of the model, such as
    an equation, and the load warns of it. `annotations` bear on no answer, such as a text box.
    No save may overwrite a file that has either.
    """

    def __init__(self, source: str) -> None:
        self.name = self.description = ""
        self.dropped, self.annotations = Losses(), Losses()
        self.repairs: list[Repair] = []
        self.variables: dict[str, Declaration] = {}
        self.kinds: dict[str, Kind] = {}
        self.deterministic: set[str] = set()
        self.experience: dict[str, list[str]] = {}  # the cases behind each row, or one for all
        self._source = source
        self._definitions: dict[str, dict[str, Any]] = {}

    def add_variable(
        self, name: str, states: Sequence[str], place: Place, kind: Kind = "chance", **keys: Any
    ) -> None:
        """`keys` are those of YAML. Empty ones say nothing, nor does the name as a label."""
        if name in self.variables:
            raise fault(name, "the variable is declared twice", place)
        if len(set(filter(str.strip, states))) < len(states):  # raise before a table is blamed
            building.build([Declaration(name, {"states": states}, place)])
        keys = {key: value for key, value in keys.items() if value or key == "bins"}
        if keys.get("label", name).strip() in (name, ""):
            keys.pop("label", None)
        if kind != "utility":
            keys["states" if kind == "chance" else "decision"] = states
        self.variables[name], self.kinds[name] = Declaration(name, keys, place), kind

    def add_table(
        self, name: str, parents: Sequence[str], read: ReadTable | None, place: Place, **keys: Any
    ) -> None:
        """`read` is called once all the states are known. Without it, only the arcs are added."""
        if name in self._definitions:
            first = self._definitions[name]["parents"].place.line
            cause = f"{printable(name)} has a second table; the first is on line {first}"
            raise ModelError(cause, place=place)
        keys["parents"] = Items(parents)
        keys["parents"].place = place
        if self.kinds.get(name) == "utility":
            if read is None:
                raise self.variables[name].error("the file gives the utility no numbers")
            keys["utility"] = UnreadTable(lambda axes: read(Family(axes, self.repairs)))
        elif read:
            keys["table"] = self.probabilities(read)
        self._definitions[name] = keys

    def probabilities(self, read: ReadTable) -> UnreadTable:
        def table(axes: Sequence[Axis]) -> PlacedArray:
            return without_rounding_errors(read(Family(axes, self.repairs)))

        return UnreadTable(table)

    def undefined(self) -> list[Any]:
        """The declarations for which the file has given no parents and no table so far."""
        return [each for name, each in self.variables.items() if name not in self._definitions]

    def model(self, plates: dict[str, Any] | None = None, *, forgets: bool = False) -> Model:
        """`forgets` says that in this file a decision knows only its parents."""
        about = {"name": self.name, "description": self.description, "plates": plates}
        model = building.build(self._declarations(), **about)
        for variable in list(model.variables.values()):
            if variable.name in self.deterministic:
                model.store(_with_states_as_rows(variable))
            elif self.experience.get(variable.name) and variable.table is not None:
                model.store(self._with_counts(variable, variable.table))
        if forgets and len(model.decisions) > 1:
            _check_memory(model, Place(self._source))
        model.left_out = "; ".join(str(each) for each in (self.dropped, self.annotations) if each)
        if self.repairs:
            (name, message, place), *others = self.repairs
            if more := listing((other for other, _, _ in others), 6):
                message += f". The tables of {more} were mended too"
            warn(f"{printable(name)}: {message}", place=place)
        if self.dropped:
            warn(f"the network is loaded without {model.left_out}", place=Place(self._source))
        return model

    def _declarations(self) -> Iterator[Declaration]:
        if not self.variables:
            raise ModelError("the file has no variables", place=Place(self._source, 1))
        for name, keys in self._definitions.items():
            if name not in self.variables:
                cause = f"a table for the unknown variable {quoted(name)}."
                cure = suggestion(name, self.variables)
                raise ModelError(cause + cure, place=keys["parents"].place)
        for name, written in self.variables.items():
            if name not in self._definitions:
                raise written.error("the file has no table for it. Is the file cut off?")
            yield written._replace(keys={**written.keys, **self._definitions[name]})

    def _with_counts(self, variable: Variable, table: np.ndarray) -> Variable:
        """Each row's experience is shared out as its probabilities are."""
        cases = np.maximum([as_number(word) or 0.0 for word in self.experience[variable.name]], 0)
        rows = table.reshape(-1, table.shape[-1])
        if not cases.any():
            return variable
        if len(cases) not in (1, len(rows)) or np.isinf(cases).any():
            self.dropped.add("experience counts", variable.name)
            return variable
        # Counts of 0 say that a row is uniform. Any other is worth one case, as a written row is.
        cases = np.where((cases == 0) & (np.ptp(rows, axis=1) > 0), 1, cases)
        counts = (rows * cases[:, None]).reshape(table.shape)
        counts.flags.writeable = False
        return variable.changed(counts={"table": counts})


def _with_states_as_rows(variable: Variable) -> Variable:
    """The variable as if YAML had given a state for each row, which is how it is then saved."""
    slot: Slot = "initial" if variable.chain else "table"
    keys = np.ndindex(variable.tables[slot].shape[:-1])
    return variable.changed(shorthand={slot: tuple((key, ONE_STATE) for key in keys)})


def _check_memory(model: Model, place: Place) -> None:
    """Refuse a diagram in which a decision would gain by knowing more than its parents."""
    expansion = Expansion(model.with_utilities())
    memory = needed_memory(expansion)
    for decision, needed in memory.items():
        known = set(expansion.parents[decision])
        for other in reversed(memory):  # a choice can be worked out from what it went by
            if known.issuperset(expansion.parents[other]):
                known.add(other)
        if forgotten := [expansion.name(node) for node in needed if node not in known]:
            name = printable(expansion.name(decision))
            raise UnsupportedError(
                f"in this file a decision knows only its parents, so {name} forgets "
                f"{listing(forgotten)}, and here nothing is forgotten. If {name} does know that, "
                "add the arcs. Diagrams with limited memory are not supported",
                place=place,
            )
