"""What a fit settles before it counts: every variable's states, and which tables it is to fill."""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import byte_size, listing, printable, quoted
from bayesnet.compile.expansion import Expansion
from bayesnet.compile.steps import assembled, why_members_differ
from bayesnet.data.cutting import Cutting, Cuttings, own_cuts
from bayesnet.data.dataset import Dataset, Reading
from bayesnet.data.encoding import check_unknown
from bayesnet.data.frames import as_frame
from bayesnet.data.matching import match_columns
from bayesnet.data.reader import read
from bayesnet.engine import Engine, Goal, Request, plan
from bayesnet.engine.plan import ContractionPlan
from bayesnet.errors import EvidenceError, ModelError, TooLargeError
from bayesnet.inference.rows.readers import long_columns
from bayesnet.language.slots import instances, slot_axes, slot_label
from bayesnet.learning.columns import in_large_tables, warn_of_many_states
from bayesnet.model.arguments import items
from bayesnet.model.model import Model
from bayesnet.model.plates import make_plate
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import Slot, Variable

MOST_OPERATIONS = 3e7  # in the plan for all marginals, where bins or arcs can give way
_LARGE_FACTOR = MOST_OPERATIONS / 300
_STEPS_PLANNED = 12


def kept_names(model: Model, keep: Any) -> frozenset[str]:
    """The bare names of the variables in the argument `keep`, or whose rule uses an index."""
    names = {v.name for v in model.variables.values() if v.rule and v.rule.uses() & {*v.plates}}
    for name in items(keep):
        variable, members = model.find(name)
        if members:
            raise ModelError(
                f"keep: {printable(name)} is one instance. Keep {printable(variable.name)} whole"
            )
        if not variable.has_numbers:
            raise ModelError(f"keep: {printable(name)} has no table to keep. Write one first")
        names.add(variable.name)
    return frozenset(names)


def read_for(
    model: Model, frame: Any, reading: Reading, bins: Any = None, kept: Collection[str] = ()
) -> tuple[Model, Dataset]:
    """The model with the states that the frame gives it, and the frame's rows.

    A variable whose column is left out is removed. If it gains states, its tables no longer fit.
    """
    check_unknown(reading.unknown, fitting=True)
    frame = as_frame(frame)
    model.check_resolved()
    columns = _columns(model, frame, reading)
    cuttings = Cuttings.read(bins, model.variables)
    for name, cutting in cuttings.named.items():
        _check_not_settled(model.variables[name], cutting)
    present = {variable.name for variable in columns.values()}
    if absent := [n for n, v in model.variables.items() if not v.states and n not in present]:
        raise ModelError(
            f"The data has no column to give the states of {listing(absent)}. "
            f"Its columns: {listing(frame.columns)}. For a hidden variable, declare its states"
        )
    data = read(frame, columns, reading, cuttings, _needed(model), partial(crowded, model))
    changed = [v for v in dict.fromkeys(data.variables) if v is not model.variables[v.name]]
    warn_of_many_states((v for v in changed if not model.variables[v.name].states), cuttings)
    for variable in changed:
        if had := len(model.variables[variable.name].states):
            _check_can_grow(model.variables[variable.name], variable.states[had:], model, kept)
    model = model.updated(changed)
    for name in data.left_out:
        model.remove(name)
    return model, data


def _check_not_settled(variable: Variable, cutting: Cutting) -> None:
    """Refuse bins that the variable's states contradict. Those of an earlier fit do not."""
    bins, dated = variable.scale.bins, variable.scale.dated
    if isinstance(cutting, tuple) and bins:
        agrees = own_cuts(cutting, variable.name, dated=dated) == tuple(bins.cuts)
    elif isinstance(cutting, int) and bins:
        agrees = len(variable.states) <= cutting
    else:
        agrees = (cutting is None) == (bins is None)
    if variable.states and not agrees:
        raise ModelError(
            f"bins: {printable(variable.label)} has other states already "
            f"({listing(variable.states)}). To cut it anew, fit a network of the arcs alone"
        )


def crowded(model: Model, variables: Mapping[str, Variable]) -> set[str]:
    """Given these states: the variables in a large table or else in a costly plan's large steps."""
    stateless = [name for name, v in (model.variables | dict(variables)).items() if not v.states]
    model = model.updated(variables.values())
    for name in stateless:
        model.remove(name)
    tabled = (v for v in model.variables.values() if v.rule is None and v.kind == "chance")
    families = [[v.name, *(parent.name for parent in v.parents)] for v in tabled]
    if large := in_large_tables(families, model.variables):
        return large
    engine, chosen = plan_for_marginals(model)
    if chosen.operations <= MOST_OPERATIONS:
        return set()
    steps = [step for step in chosen.steps() if step.entries > _LARGE_FACTOR]
    nodes = {node for step in steps for node in step.scope if node < engine.flat.visible}
    return {engine.expansion.variables[node].name for node in nodes} or set(variables)


def plan_for_marginals(model: Model) -> tuple[Engine, ContractionPlan]:
    """Whatever tables the model has. A long plate counts for its first few members."""
    lagging = {v.chain for v in model.variables.values() if v.chain}
    short = {n: make_plate(n, min(model.plates[n].size, _STEPS_PLANNED)) for n in lagging}
    plates = model.plates | {n: p for n, p in short.items() if not why_members_differ(model, n)}
    engine = Engine(Expansion(with_blank_tables(assembled(plates, model.variables.values()))))
    request = Request(Goal.MARGINALS, dict.fromkeys(engine.decisions, 0), wanted=None)
    return engine, plan(engine, request)


def _columns(model: Model, frame: Any, reading: Reading) -> dict[Hashable, Variable]:
    names: Iterable[str] = model.variables
    if (long := reading.long_format(frame)) is None:
        declared = Expansion(model)
        matched = match_columns(frame, declared, ignored=[reading.settings_label(frame)])
        columns = {label: declared.variables[node] for node, label in matched.items()}
        names = () if columns else declared.names
    else:
        labels = long_columns(model, frame, long)
        columns = {label: model.variables[name] for name, label in labels.items()}
    if not columns:
        raise EvidenceError(
            f"The data has nothing to learn from: none of its columns "
            f"({listing(frame.columns) or 'it has none'}) names a variable. "
            f"The variables: {listing(names) or 'none'}"
        )
    return columns


def _needed(model: Model) -> Collection[str]:
    """The variables that the network cannot do without: those at an arc, or its only one."""
    if len(model.variables) == 1:
        return model.variables
    children = [v for v in (*model.variables.values(), *model.utilities.values()) if v.parents]
    return {v.name for v in children} | {parent.name for v in children for parent in v.parents}


def _check_can_grow(
    variable: Variable, added: tuple[str, ...], model: Model, kept: Collection[str]
) -> None:
    family = (variable, *model.children(variable))
    fixed = [v.label for v in family if v.rule or v.name in kept or v.kind == "utility"]
    if fixed or variable.scale.values is not None:
        why = f"the table of {listing(fixed)} is not fitted" if fixed else "it would have no value"
        raise EvidenceError(
            f"{printable(variable.label)} cannot gain the state {quoted(added[0])}, since {why}. "
            "Add the state to the network first, or correct the data"
        )


def with_blank_tables(model: Model, kept: Collection[str] = ()) -> Model:
    """The model with a table of zeros in each slot that a fit fills, if they are within limits."""
    shapes = {
        variable: {slot: _shape(variable, slot, model) for slot in _slots(variable, model)}
        for variable in model.variables.values()
        if variable.name not in kept
    }
    sizes = {variable: sum(map(math.prod, each.values())) for variable, each in shapes.items()}
    if (needed := 8 * sum(sizes.values())) > limits.QUERY_BYTES:
        largest = max(sizes, key=sizes.__getitem__)
        raise TooLargeError(
            f"The tables need {byte_size(needed)}, above all for {printable(largest.label)}; "
            f"the limit is {byte_size(limits.QUERY_BYTES)}. Use fewer parents or fewer states"
        )
    return model.updated(
        variable.changed(tables={slot: np.zeros(shape) for slot, shape in each.items()}, counts={})
        for variable, each in shapes.items()
    )


def _slots(variable: Variable, model: Model) -> list[Slot]:
    if variable.rule is not None or variable.kind == "decision":
        return list(variable.tables)  # none, or the initial table of a chain
    shared: list[Slot] = ["table", "initial"] if variable.chain else ["table"]
    members = () if variable.shared else instances(variable, model.plates)
    return [each for each in members if each not in variable.fixed] or shared


def _shape(variable: Variable, slot: Slot, model: Model) -> tuple[int, ...]:
    axes = slot_axes(variable, slot, model.variables, model.plates)
    return checked_shape(slot_label(variable, slot), [len(axis.states) for axis in axes])
