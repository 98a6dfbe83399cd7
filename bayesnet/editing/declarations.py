"""Edits of what a declaration says: its name, its keys, its rows and its plates."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from bayesnet.base.text import printable
from bayesnet.editing.arcs import sum_out
from bayesnet.editing.checks import with_checks
from bayesnet.editing.drafts import follow, still_undecided, whole, with_new_tables
from bayesnet.editing.states import set_states
from bayesnet.errors import ModelError
from bayesnet.language import building, shapes
from bayesnet.language.keys import KEYS, keys_of, network_keys_of
from bayesnet.language.outline import read_outline
from bayesnet.language.slots import check_not_outrun, slot_parents, uses
from bayesnet.model.model import Model
from bayesnet.model.parameters import shared_name
from bayesnet.model.plates import check_overrides, join_indices, make_plate, split_indices
from bayesnet.model.variable import Slot, Variable
from bayesnet.reading.declaration import Declaration
from bayesnet.rules import RULES

_DEFINITIONS = {name for name, key in KEYS.items() if key.defines}
_TABLES = [name for name, key in KEYS.items() if key.shape is shapes.TABLE]


def remove(model: Model, name: str, summed: bool) -> Model:
    if summed:
        return with_checks(sum_out(model, name), model)
    draft = model.copy() if model.checks else model
    draft.remove(name)
    return with_checks(draft, model)


def rename(model: Model, name: str, new: str) -> Model:
    variable = whole(model, name)
    indexed = isinstance(new, str) and model.plates and split_indices(new)[1]
    label = new if indexed or not isinstance(new, str) else join_indices(new, variable.plates)
    outline = read_outline(Declaration(label, {}), model)
    if outline.plates != variable.plates:
        raise ModelError(f"{variable} keeps its plates: give just the new name")
    old, new = variable.name, outline.name
    if new != old and (new in model.variables or new in model.utilities):
        raise ModelError(f"{printable(old)} cannot be renamed: the network has a {printable(new)}")
    if new in model.parameters:
        raise shared_name(new, "variable")
    if new in model.plates and any(new in uses(child) for child in model.children(variable)):
        cause = f"{printable(old)} cannot be renamed: its children take {printable(new)}"
        raise ModelError(f"{cause} for the index of that plate. Choose another name")

    def renamed(each: Variable) -> Variable:
        return each.changed(
            name=new if each is variable else each.name,
            parents=tuple(p._replace(name=new) if p.name == old else p for p in each.parents),
            undecided=tuple(new if name == old else name for name in each.undecided),
            rule=each.rule and each.rule.with_parent_renamed(old, new),
        )

    draft = model.copy() if model.checks else model
    draft.rename(old, new, [renamed(each) for each in (variable, *model.children(variable))])
    return with_checks(draft, model, old, new)


def edit(model: Model, name: str, changes: Mapping[str, Any]) -> Model:
    variable = whole(model, name)
    changes = {key: list(v) if isinstance(v, Iterator) else v for key, v in changes.items()}
    if variable.rule is None and variable.kind != "utility":
        outline = read_outline(_edited(model, variable, changes), model)
        model = _following_states(model, variable, outline.states)
        variable = model.declared(variable.name)
    draft, written = model.copy(), _edited(model, variable, changes)
    building.redeclare(draft, variable, _with_tables_turned(model, variable, written, changes))
    follow(draft, model, variable.name)
    return with_checks(draft, model)


def _following_states(model: Model, variable: Variable, states: tuple[str, ...]) -> Model:
    """Where the new states are the old ones in another order or by other names, the rows follow."""
    old = variable.states
    if len(states) != len(old) or states == old:
        return model
    if set(states) == set(old):
        change: Any = states
    elif all(new == was or new not in old for was, new in zip(old, states, strict=True)):
        change = dict(zip(old, states, strict=True))
    else:
        return model
    try:
        return set_states(model, variable.name, change)
    except ModelError:  # a rule below takes a new meaning, which `follow` works out
        return model


def _edited(model: Model, variable: Variable, changes: Mapping[str, Any]) -> Declaration:
    """States and parents that followed from a key that has gone stay, unless others follow now."""
    displaced = _displaced(changes)
    kept = {key: value for key, value in keys_of(variable, model).items() if key not in displaced}
    keys = {key: value for key, value in {**kept, **changes}.items() if value is not None}
    if variable.states and variable.kind != "utility" and "states" not in changes:
        rule = variable.rule
        if keys.keys().isdisjoint({"bins", "decision", "utility", *([rule.key] if rule else [])}):
            keys["states"] = variable.states
    undecided = None if "undecided" in changes else keys.pop("undecided", None)
    written = Declaration(variable.label, keys)
    if "parents" not in changes and variable.parents and not read_outline(written, model).parents:
        keys["parents"] = list(map(str, variable.parents))
    if undecided:
        keys["undecided"] = still_undecided(variable, read_outline(written, model).parents)
    return written


def _displaced(changes: Mapping[str, Any]) -> set[str]:
    """A new table, rule or kind takes the place of the old one, and of the counts behind it."""
    given = {key for key, value in changes.items() if value is not None}
    removed = changes.keys() - given
    displaced = {name for name, key in KEYS.items() if key.goes_with in removed}
    if changes.keys() & {*_TABLES, *_DEFINITIONS}:
        displaced |= {name for name, key in KEYS.items() if key.fitted}
    if changes.keys() & {"bins", "values"}:
        displaced |= {"spreads", "extent"}
    if given & _DEFINITIONS:
        displaced |= _DEFINITIONS
    if given & {"counts", *RULES}:
        displaced.add("tables")
    if "tables" in given:
        displaced |= {"shared", *RULES}
    for kind in given & {"decision", "utility"}:
        displaced |= {name for name, key in KEYS.items() if kind not in key.kinds}
    return displaced


def _with_tables_turned(
    model: Model, variable: Variable, written: Declaration, changes: Mapping[str, Any]
) -> Mapping[str, Any]:
    """Tables that stay must keep their meaning, so their axes follow the parents by name."""
    kept = written.keys.keys() - changes.keys()
    stale = [key for key in _TABLES if key in kept and not isinstance(written.keys[key], str)]
    if not stale:
        return written.keys
    outline = read_outline(written, model)
    if outline.states and outline.states != variable.states:
        first = variable.table_key if variable.table_key in stale else stale[0]
        raise written.error(f"with these states it needs a new {first} too. Or use set_states")
    if outline.parents == variable.parents:
        return written.keys

    def turned(slot: Slot, array: np.ndarray) -> np.ndarray:
        old, new = (slot_parents(each, slot, model.plates) for each in (variable, outline))
        if set(old) != set(new):
            cure = "Or use add_arc and remove_arc"
            raise written.error(f"with these parents it needs a new {key_of(slot)} too. {cure}")
        return array.transpose([*map(old.index, new), len(old)])

    def key_of(slot: Slot) -> str:
        if isinstance(slot, tuple):
            return "tables"
        return variable.table_key if slot == "table" else slot

    tables = {s: turned(s, t) for s, t in variable.written_tables.items() if key_of(s) in stale}
    keys = keys_of(with_new_tables(variable, tables, turned), model)
    moved = {key: keys[key] for key in (*stale, "seen") if key in kept and key in keys}
    return {**written.keys, **moved}


def resized(model: Model, plates: Mapping[str, Any]) -> Model:
    """What belonged to members that are gone goes with them."""
    model.check_resolved()
    check_overrides(plates, model.plates)
    new = model.plates | {name: make_plate(name, members) for name, members in plates.items()}

    def declaration(variable: Variable) -> Declaration:
        def remaining(by_slot: Mapping[Any, Any]) -> dict[Any, Any]:
            return {
                slot: value
                for slot, value in by_slot.items()
                if isinstance(slot, str)
                or None not in (new[p].find(m) for p, m in zip(variable.plates, slot, strict=True))
            }

        tables = remaining(variable.written_tables)
        if variable.tables and not tables and variable.rule is None:
            raise ModelError(f"{variable} has no table for the new members")
        kept = with_new_tables(variable, tables, lambda _, counts: counts)
        keys = keys_of(kept.changed(fixed=remaining(variable.fixed)), model)
        return Declaration(variable.label, keys)

    sizes = {name: plate.names or plate.size for name, plate in new.items()}
    declarations = map(declaration, model.with_utilities().variables.values())
    built = building.build(declarations, **network_keys_of(model) | {"plates": sizes})
    built.source = model.source
    check_not_outrun(built, model.plates)
    declared = built.with_utilities().variables.values()
    built = built.updated(each.written_as(model.declared(each.name)) for each in declared)
    return with_checks(built, model)
