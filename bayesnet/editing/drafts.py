"""What the edits share: finding what they name, and changing a draft copy of the model."""

from collections.abc import Callable, Iterable, Mapping
from operator import attrgetter

import numpy as np

from bayesnet.base.text import listing, printable, quoted
from bayesnet.errors import ModelError
from bayesnet.language import building
from bayesnet.language.keys import keys_of
from bayesnet.language.slots import uses
from bayesnet.model.model import Model
from bayesnet.model.variable import Parent, Slot, Variable

Tables = Mapping[Slot, np.ndarray]
Move = Callable[[Slot, np.ndarray], np.ndarray]

_READ_BY_RULES = attrgetter("states", "numbers", "scale.bins", "is_number")


def whole(model: Model, name: str) -> Variable:
    """The variable or utility so named, which must be more than one of a plate's instances."""
    model.check_resolved()
    variable, members = model.find(name, utilities=True)
    if members:
        cure = f"change {printable(variable.name)} as a whole"
        raise ModelError(f"{printable(name)} is one instance: {cure}")
    return variable


def require_table(variable: Variable, change: str) -> None:
    """A rule says how its parents act, so no edit can guess what it should say of others."""
    if variable.rule is not None:
        name = quoted(variable.name)
        cure = f"Rewrite it with edit({name}, {variable.rule_key}=…)"
        if not variable.spans_plates:
            cure += f", or first turn it into a table with set_table({name}, net.table({name}))"
        raise ModelError(f"{variable} follows a rule ({variable.rule.key}), so {change}. {cure}")


def has_arithmetic(variable: Variable) -> bool:
    return any(table.dtype == object for table in variable.written_tables.values())


def require_numbers(variable: Variable, change: str) -> None:
    """As `require_table`. New numbers worked out from a table could not follow its parameters."""
    require_table(variable, change)
    if names := sorted(uses(variable)):
        name = quoted(variable.name)
        raise ModelError(
            f"the table of {variable} is arithmetic on {listing(names)}, which "
            f"this would lose. Rewrite it with edit({name}, …), or first make it plain numbers "
            f"with set_table({name}, net.table({name}))"
        )


def with_new_tables(variable: Variable, tables: Tables, move: Move | None = None) -> Variable:
    """The variable with other numbers. Its counts go, unless `move` gives their new places."""
    counts, seen = {}, variable.seen if variable.rule else ()
    if move is not None:
        counts = {slot: move(slot, old) for slot, old in variable.counts.items() if slot in tables}
        for slot in sorted(counts, key=str):
            if (raw := variable.seen_in(slot, variable.counts)) is not None:
                seen += tuple(move(slot, raw).ravel().tolist())
    for array in (*tables.values(), *counts.values()):
        array.flags.writeable = False
    shared = variable.shared and not any(isinstance(slot, tuple) for slot in tables)
    return variable.changed(tables=tables, counts=counts, seen=seen, shared=shared)


def still_undecided(variable: Variable, parents: Iterable[Parent]) -> tuple[str, ...]:
    """Those of its undecided parents that are among these."""
    peers = (p.name for p in parents if p.indices == variable.as_parent.indices)
    return tuple(name for name in peers if name in variable.undecided)


def store(model: Model, variable: Variable) -> None:
    """Put the variable in its namesake's place, with all the checks of a new one."""
    variable = variable.changed(undecided=still_undecided(variable, variable.parents))
    keys = keys_of(variable, model) | {"parents": list(map(str, variable.parents))}
    building.redeclare(model, variable, keys)


def follow(draft: Model, before: Model, name: str) -> None:
    """Work out again the rules below a variable whose states or numbers may have changed."""
    old, new = before.declared(name), draft.declared(name)
    if _READ_BY_RULES(old) == _READ_BY_RULES(new):
        return
    for child in draft.children(new):
        if old.states != new.states and child.rule is None and child.tables:
            raise ModelError(
                f"the states of {new} would change, and the table of "
                f"{child} has rows for them. Change them with set_states"
            )
        if child.rule is not None:
            building.redeclare(draft, child, keys_of(before.declared(child.name), before))
            follow(draft, before, child.name)
