"""A variable's tables: which ones it needs, for which instances, and over which axes."""

from collections.abc import Iterator, Mapping
from itertools import product

from bayesnet.base.text import listing
from bayesnet.errors import ModelError
from bayesnet.model.model import Model
from bayesnet.model.parameters import WorkedTable, names_in
from bayesnet.model.plates import Plate, join_indices
from bayesnet.model.tables import Axis
from bayesnet.model.variable import Members, Parent, Slot, Variable

Plates = Mapping[str, Plate]
Variables = Mapping[str, Variable]


def instances(variable: Variable, plates: Plates) -> Iterator[Members]:
    """Every instance, the last plate fastest."""
    return product(*(plates[plate].members for plate in variable.plates))


def is_first(variable: Variable, slot: Slot, plates: Plates) -> bool:
    """Whether the slot is at the start of a chain, where the lagged parents do not exist."""
    if isinstance(slot, str) or variable.chain not in variable.plates:
        return slot == "initial" and variable.chain is not None
    return plates[variable.chain].find(slot[variable.plates.index(variable.chain)]) == 0


def slot_of(variable: Variable, wanted: Slot, plates: Plates) -> Slot:
    """The slot whose table serves an instance, or another variable's slot."""
    if wanted and wanted in variable.tables:
        return wanted
    return "initial" if is_first(variable, wanted, plates) else "table"


def served_by(variable: Variable, slot: Slot, plates: Plates) -> list[Members]:
    """The instances that use the slot's table."""
    candidates = [slot] if isinstance(slot, tuple) else instances(variable, plates)
    return [members for members in candidates if slot_of(variable, members, plates) == slot]


def slot_parents(variable: Variable, slot: Slot, plates: Plates) -> tuple[Parent, ...]:
    """The parents that have an axis in the slot's table."""
    if is_first(variable, slot, plates):
        return tuple(parent for parent in variable.parents if not parent.lagged)
    return variable.parents


def slot_axes(variable: Variable, slot: Slot, variables: Variables, plates: Plates) -> list[Axis]:
    """The axes of the slot's table: the parents, then the variable."""
    parents = slot_parents(variable, slot, plates)
    axes = [Axis(str(p) if p.indices else p.name, variables[p.name].states) for p in parents]
    return [*axes, Axis(variable.label, variable.states)]


def slot_label(variable: Variable, slot: Slot) -> str:
    """The slot as a message names it."""
    if isinstance(slot, tuple):
        return join_indices(variable.name, slot)
    return variable.label if slot == "table" else f"{variable.label}, initial"


def slot_indices(variable: Variable, slot: Slot, plates: Plates) -> dict[str, float]:
    """The indices, from 1, of the first instance that the slot serves."""
    if isinstance(slot, tuple):
        members = zip(variable.plates, slot, strict=True)
        return {plate: 1.0 + (plates[plate].find(member) or 0) for plate, member in members}
    later = variable.chain if slot == "table" else None
    return {plate: 1.0 + (plate == later) for plate in variable.plates}


def uses(variable: Variable) -> frozenset[str]:
    """The parameters and the indices in its tables and its rule."""
    names = [names_in(table) for table in variable.tables.values() if type(table) is WorkedTable]
    return frozenset().union(*names, variable.rule.uses() if variable.rule else ())


def check_not_outrun(model: Model, before: Plates) -> None:
    """Where each instance had its own table, the shared one was not meant for new members."""
    for variable in model.with_utilities().variables.values():
        typed = variable.changed(tables=variable.written_tables)
        if not any(isinstance(slot, tuple) for slot in typed.tables):
            continue
        old, new = (served_by(typed, "table", plates) for plates in (before, model.plates))
        if new and not old:
            raise ModelError(
                f"each instance of {variable} has a table of its own, and "
                f"there is none for {listing(join_indices(variable.name, m) for m in new)}. "
                "Add them under tables, or write one table with arithmetic on the index"
            )
