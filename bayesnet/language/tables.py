"""A variable's tables, counts and interventions, read from its declaration."""

import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from bayesnet.base.text import listing, printable, quoted
from bayesnet.language import slots
from bayesnet.language.keys import KEYS
from bayesnet.model.model import Model
from bayesnet.model.plates import join_indices
from bayesnet.model.states import state_name
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import ANY_NUMBER, Members, Slot, Unsaid, Variable
from bayesnet.reading.declaration import Declaration, read_number
from bayesnet.reading.written_table import TableReader, UtilityReader
from bayesnet.rules import Inputs
from bayesnet.rules.settings import read_arithmetic


def slot_reader(
    variable: Variable, slot: Slot, written: Declaration, model: Model, key: str = "table"
) -> TableReader:
    """What reads one of its tables, or the counts for one."""
    axes = slots.slot_axes(variable, slot, model.variables, model.plates)
    for axis in axes:
        if not axis.states:
            raise written.error(f"its table needs the states of {printable(axis.name)}", key)
    label, place, values = slots.slot_label(variable, slot), written.at(key), model.values
    if KEYS[key].fitted:
        return TableReader(f"{label}, counts", axes, place, read_number, probabilities=False)
    if variable.plates:
        values = {**values, **slots.slot_indices(variable, slot, model.plates)}
    number = partial(read_arithmetic, values)
    if variable.kind == "utility":
        return UtilityReader(label, axes, place, number, probabilities=False)
    return TableReader(label, axes, place, number)


def with_tables(variable: Variable, written: Declaration, model: Model) -> Variable:
    """The outline completed with the tables, counts and interventions that its keys give."""
    variable = with_rule_states(variable, written, model)
    rule: Any = variable.rule
    if variable.kind != "decision" and not (rule and rule.key == "formula"):
        for source in (model.variables[parent.name] for parent in variable.parents):
            if source.states == ANY_NUMBER and source.is_number:
                cause = "is a number without bins, which only a formula can read. Give it bins"
                raise written.error(f"{printable(source.name)} {cause}", "parents")
    if rule and variable.kind == "utility":
        if not rule.has_table(inputs := inputs_of(variable, written, model)):
            return variable
        written = written._replace(keys={**written.keys, "utility": rule.numbers(inputs)})
    elif rule:
        variable = variable.changed(unsaid=_checked_rule(variable, written, model))
    variable = _with_written_tables(variable, written, model)
    if not variable.plates:
        return variable
    if variable.tables and (not rule or variable.kind == "utility"):
        _check_complete(variable, written, model.plates)
    if variable.is_number or slots.uses(variable).isdisjoint(variable.plates):
        return variable
    from bayesnet.language.indices import with_instance_tables

    has_table = not rule or rule.has_table(inputs_of(variable, written, model))
    return with_instance_tables(variable, written, model) if has_table else variable


def _with_written_tables(variable: Variable, written: Declaration, model: Model) -> Variable:
    keys, shorthand = written.keys, dict(variable.shorthand)
    if "initial" in keys and variable.chain is None:
        raise written.error("initial is for a chain: a variable with a parent at [t-1]", "initial")
    tables: dict[Slot, np.ndarray] = {}
    counts: dict[Slot, np.ndarray] = {}
    for key, slot, table in _written_slots(variable, written, model.plates):
        into = counts if KEYS[key].fitted else tables
        into[slot], short = slot_reader(variable, slot, written, model, key).read(table)
        if short and into is tables:
            shorthand[slot] = short
    if counts:
        tables = tables or {slot: estimated(counts[slot], variable.estimate) for slot in counts}
        if counts.keys() != tables.keys():
            raise written.error("give counts for each of its tables, or for none", "counts")
        if "estimate" not in keys and any(_is_mode(tables[slot], counts[slot]) for slot in counts):
            variable = variable.changed(estimate="map")  # the first release did not save that key
        counts = {slot: _agreeing(counts[slot], tables[slot], variable.estimate) for slot in counts}
    fixed = _fixed(variable, written, model.plates) if "fixed" in keys else {}
    return variable.changed(tables=tables, counts=counts, fixed=fixed, shorthand=shorthand)


def entries_written(variable: Variable, written: Declaration, model: Model) -> int:
    """How many entries `with_tables` would allocate. A table past its own limit is refused."""
    entries = 0
    if variable.rule is not None and variable.kind != "utility":
        entries = variable.rule.stored_entries(inputs_of(variable, written, model))
    for key, slot, _ in _written_slots(variable, written, model.plates):
        parents = slots.slot_parents(variable, slot, model.plates)
        sizes = [len(model.variables[parent.name].states) for parent in parents]
        sizes.append(len(variable.states))
        entries += math.prod(
            checked_shape(slots.slot_label(variable, slot), sizes, written.at(key))
        )
    return entries


def inputs_of(
    variable: Variable, written: Declaration, model: Model, slot: Slot = "table"
) -> Inputs:
    """What its rule sees in a slot, with the place of the rule's key for errors."""
    first, place = slots.is_first(variable, slot, model.plates), written.at(variable.rule_key)
    return Inputs(variable, model.variables, model.plates, first=first, place=place)


def with_rule_states(variable: Variable, written: Declaration, model: Model) -> Variable:
    """The variable with the states that its rule gives it, if it has none of its own."""
    if variable.rule and variable.rule.key == "formula" and (variable.plates or model.values):
        from bayesnet.language.indices import with_indices_settled

        variable = with_indices_settled(variable, written, model)
    if variable.rule is None or variable.states:
        return variable
    states = variable.rule.derived_states(inputs_of(variable, written, model))
    return variable.changed(states=states)


def _checked_rule(variable: Variable, written: Declaration, model: Model) -> Unsaid | None:
    """Check that the rule suits the parents, at a chain's first step too. Gives what it lacks."""
    assert variable.rule is not None
    steps = [inputs_of(variable, written, model)]
    if "initial" in written.keys and not variable.initial_formula:
        if spanned := [p for p in variable.parents if not p.lagged and variable.free_plates(p)]:
            cure = "Without it, the first step applies the rule to the parents that it has"
            cause = f"initial cannot span all of {quoted(spanned[0])}. {cure}"
            raise written.error(cause, "initial")
    elif variable.chain is not None:
        steps.append(inputs_of(variable, written, model, "initial"))
    for inputs in steps:
        variable.rule.check(inputs)
    unsaid = next(filter(None, map(variable.rule.unsaid, steps)), None)
    return unsaid and unsaid._replace(place=steps[0].place)


def _written_slots(
    variable: Variable, written: Declaration, plates: slots.Plates
) -> Iterator[tuple[str, Slot, Any]]:
    """For each table written: its key, its slot and itself. Instances' own come last."""
    keys = written.keys
    by_member = ("tables", "counts") if "tables" in keys else ()
    for key in ("utility", "table", "counts", "initial", "initial_counts"):
        is_formula = key == "initial" and variable.initial_formula
        if key in keys and key not in by_member and not is_formula:
            yield key, KEYS[key].slot, keys[key]
    for key in filter(keys.__contains__, by_member):
        for members, table in _by_member(variable, written, key, plates).items():
            yield key, members, table


def _is_mode(table: np.ndarray, counts: np.ndarray) -> bool:
    from_mode, from_mean = (np.abs(table - estimated(counts, e)).max() for e in ("map", "mean"))
    return bool(from_mode < 1e-12 <= from_mean)


def estimated(counts: np.ndarray, estimate: str) -> np.ndarray:
    if estimate == "map":
        counts = np.maximum(counts - 1, 0)
    filled = np.where(counts.any(axis=-1, keepdims=True), counts, 1.0)
    starts = np.arange(0, filled.size, filled.shape[-1])  # summed as `fit` does, to the last digit
    table = filled / np.add.reduceat(filled.ravel(), starts).reshape(*filled.shape[:-1], 1)
    table.flags.writeable = False
    return table


def _agreeing(counts: np.ndarray, table: np.ndarray, estimate: str) -> np.ndarray:
    """A row that was typed over its counts wins. It is worth as many cases, and at least one."""
    typed = ~np.isclose(table, estimated(counts, estimate), 1e-9, 0).all(axis=-1, keepdims=True)
    if not typed.any():
        return counts
    floor = float(estimate == "map")
    cases = np.maximum(counts - floor, 0).sum(axis=-1, keepdims=True)
    rescaled = np.where(typed, floor + table * np.where(cases > 0, cases, 1), counts)
    rescaled.flags.writeable = False
    return rescaled


def _by_member(
    variable: Variable, written: Declaration, key: str, plates: slots.Plates
) -> dict[Members, Any]:
    """The values of a mapping whose keys are members: nested, or separated by commas."""
    found: dict[Members, Any] = {}

    def walk(mapping: Any, prefix: Members) -> None:
        if not isinstance(mapping, Mapping):
            cause = f"{key} is a mapping whose keys are members of {listing(variable.plates)}"
            raise written.error(cause, key, mapping)
        for name, value in mapping.items():
            parts = name if isinstance(name, tuple) else state_name(name).split(",")
            members = prefix + tuple(state_name(part).strip() for part in parts)
            if len(members) > len(variable.plates):
                raise written.error(f"{key}: {quoted(name)} names too many members", key, name)
            for plate, member in zip(variable.plates, members, strict=False):
                if plates[plate].find(member) is None:
                    raise written.error(f"{key}: {plates[plate].unknown(member)}", key, name)
            if members in found:
                raise written.error(f"{key}: {quoted(name)} is given twice", key, name)
            if len(members) < len(variable.plates):
                walk(value, members)
            else:
                found[members] = value

    walk(written.keys[key], ())
    return found


def _fixed(variable: Variable, written: Declaration, plates: slots.Plates) -> dict[Members, int]:
    fixed = {}
    for members, state in _by_member(variable, written, "fixed", plates).items():
        position = variable.setting(state)
        if position is None:
            raise written.error(variable.state_index.unknown(state, variable.name), "fixed", state)
        fixed[members] = position
    return fixed


def _check_complete(variable: Variable, written: Declaration, plates: slots.Plates) -> None:
    """Every instance must have a table, if one has."""

    def lacking(slot: Slot) -> list[str]:
        served = () if slot in variable.tables else slots.served_by(variable, slot, plates)
        return [join_indices(variable.name, m) for m in served if m not in variable.fixed]

    by_member = "tables" in written.keys
    if by_member and (names := lacking("table")):
        cause = f"tables has none for {listing(names)}. Add them, or a table for the rest"
        raise written.error(cause, "tables")
    if not by_member and "table" not in variable.tables:
        raise written.error("it has initial but no table for the later steps", "initial")
    if variable.chain and (lacking("initial") if by_member else "initial" not in variable.tables):
        lagged = next(parent for parent in variable.parents if parent.lagged)
        cause = f"the first step has no {printable(lagged)}, so it needs a table of its own"
        raise written.error(f"{cause}: add initial, over the other parents", "parents")
