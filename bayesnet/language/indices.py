"""Arithmetic on a plate's index, which gives each instance a table of its own."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from bayesnet.base.text import printable, quoted
from bayesnet.errors import ModelError
from bayesnet.language.outline import read_parent
from bayesnet.language.slots import instances, is_first, slot_indices, slot_of
from bayesnet.language.tables import inputs_of, slot_reader
from bayesnet.model.model import Model
from bayesnet.model.parameters import Values, cells_of, names_in, worked_table
from bayesnet.model.plates import join_indices
from bayesnet.model.states import as_number
from bayesnet.model.tables import check_total
from bayesnet.model.variable import ANY_NUMBER, Members, Slot, Variable
from bayesnet.reading.declaration import Declaration
from bayesnet.rules import Rule
from bayesnet.rules.formula import Formula
from bayesnet.rules.formula.tree import COMPARISONS
from bayesnet.rules.settings import RuleReading, with_first_indices
from bayesnet.rules.stacks import follows_rule, stacked


def with_indices_settled(variable: Variable, written: Declaration, model: Model) -> Variable:
    """The variable whose formula takes its plates' names for indices, unless they are states.

    If it has no states yet and uses an index, it gets every state that any instance can take.
    """
    rule = variable.rule
    assert isinstance(rule, Formula)
    source, states = rule.source, set(_states_named(variable, rule, model))
    for name in (w.name for w in source.words if w.op == "parameter" and w.start in states):
        if name in model.values:
            cause = f"{printable(name)} is both a parameter and a state. Rename the parameter"
            raise written.error(f"{cause}, or write the state as {quoted(name)}", variable.rule_key)
    first = with_first_indices(Declaration("", written.keys), variable)
    indices = {plate: index for plate, index in first.items() if plate not in rule.variables}
    initial = rule.initial and rule.initial.with_values(indices)
    settled = replace(rule, source=source.with_values(indices, but=states), initial=initial)
    if settled.uses() != rule.uses():
        variable = variable.changed(rule=settled)
    if variable.states or settled.uses().isdisjoint(variable.plates):
        return variable
    return variable.changed(states=_states_of_instances(variable, written, model))


def _states_named(variable: Variable, rule: Formula, model: Model) -> Iterator[int]:
    """Where a word is a result and one of its own states, or is compared and one of a parent's."""
    tree = rule.source.tree
    theirs = {state for parent in variable.parents for state in model.variables[parent.name].states}
    sides = [side for term in tree.walk() if term.op in COMPARISONS for side in term.parts]
    results = tree.leaves()
    names = [word.name for word in results if word.op == "name" and word.name not in rule.variables]
    own = variable.states or (names if len(names) == len(results) > 1 else ())
    for terms, states in ((sides, theirs), (results, own if variable.kind == "chance" else ())):
        yield from (term.start for term in terms if term.name in states)


def rule_at(variable: Variable, members: Members, model: Model) -> Rule:
    """The variable's rule, with the indices of one instance."""
    rule, values = variable.rule, {**model.values, **slot_indices(variable, members, model.plates)}
    assert rule is not None
    if isinstance(rule, Formula):
        return rule.with_values({name: values[name] for name in rule.uses()})
    keys = {"parents": variable.parents, rule.key: rule.written()}
    written = Declaration(join_indices(variable.name, members), keys, values=values)
    as_parent = partial(read_parent, written, model.plates)
    return rule.read(RuleReading(written, rule.key, variable, model.variables, as_parent))


def _states_of_instances(variable: Variable, written: Declaration, model: Model) -> tuple[str, ...]:
    states: dict[str, None] = {}
    for members in instances(variable, model.plates):
        if not ("initial" in written.keys and is_first(variable, members, model.plates)):
            rule = rule_at(variable, members, model)
            inputs = inputs_of(variable.changed(rule=rule), written, model, members)
            states |= dict.fromkeys(rule.derived_states(inputs))
    if ANY_NUMBER[0] in states:
        return ANY_NUMBER
    are_numbers = None not in map(as_number, states)
    return tuple(sorted(states, key=float) if are_numbers else states)


def with_instance_tables(
    variable: Variable, written: Declaration, model: Model, only: Mapping[str, str] = {}
) -> Variable:
    """The variable with a table for each instance whose shared table or rule uses an index."""
    served: dict[Slot, list[Members]] = {}
    plates = ([only[p]] if p in only else model.plates[p].members for p in variable.plates)
    for members in product(*plates):
        served.setdefault(slot_of(variable, members, model.plates), []).append(members)
    tables = dict(variable.tables)
    for slot in served.keys() & {"table", "initial"}:
        shared = variable.tables.get(slot)
        rule = variable.rule if follows_rule(variable, slot) else None
        if (rule.uses() if rule else names_in(shared)).isdisjoint(variable.plates):
            continue
        if variable.counts:
            cause = "a table that uses an index differs by instance: drop counts"
            raise written.error(cause, "counts")
        own = _tables(variable, slot, served[slot], written, model)
        tables |= own
        if shared is not None:
            tables[slot] = worked_table(np.asarray(shared), None if rule else cells_of(shared), own)
    return variable.changed(tables=tables)


def indices_of(variable: Variable, slots: list[Slot], model: Model) -> Values:
    """Each index, as an array with an item for each of these slots."""
    rows = [slot_indices(variable, slot, model.plates) for slot in slots]
    return {plate: np.array([row[plate] for row in rows]) for plate in variable.plates}


def _tables(
    variable: Variable, slot: Slot, served: list[Members], written: Declaration, model: Model
) -> dict[Slot, np.ndarray]:
    """All at once if that can be done. One at a time, a fault names its instance."""

    def table(members: Members) -> np.ndarray:
        if not follows_rule(variable, slot):
            cells = cells_of(variable.tables[slot])
            return np.asarray(slot_reader(variable, members, written, model).read(cells)[0])
        rule = rule_at(variable, members, model)
        inputs = inputs_of(variable.changed(rule=rule), written, model, members)
        try:
            if isinstance(rule, Formula) and variable.kind == "utility":
                return slot_reader(variable, members, written, model).read(rule.numbers(inputs))[0]
            rule.check(inputs)
            return np.array(rule.table(inputs))
        except ModelError as error:
            where = printable(join_indices(variable.name, members))
            raise ModelError(f"for {where}: {error.cause}", place=inputs.place) from None

    check_total(table(served[-1]).size * len(served), written.place)
    values = {**model.values, **indices_of(variable, list(served), model)}
    stack = stacked(variable, slot, values, model)
    return dict(zip(served, map(table, served) if stack is None else stack, strict=True))
