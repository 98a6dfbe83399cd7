"""From declarations to a checked Model: a whole one, or one more variable."""

from collections.abc import Collection, Iterable, Mapping, Sized
from copy import deepcopy
from graphlib import CycleError, TopologicalSorter
from typing import Any, cast

from bayesnet.base import limits
from bayesnet.base.text import printable, quoted
from bayesnet.errors import ModelError, TooLargeError
from bayesnet.language import shapes
from bayesnet.language.keys import KEYS
from bayesnet.language.outline import check_parents, read_outline
from bayesnet.language.parameters import store_parameters
from bayesnet.language.tables import entries_written, with_rule_states, with_tables
from bayesnet.model.cycles import find_cycle
from bayesnet.model.located import place_of
from bayesnet.model.model import Model
from bayesnet.model.parameters import shared_name
from bayesnet.model.plates import split_indices
from bayesnet.model.states import variable_name
from bayesnet.model.tables import check_total
from bayesnet.model.variable import Variable, check_ready
from bayesnet.reading.declaration import Declaration, read_description


def build(declarations: Iterable[Declaration], **keys: Any) -> Model:
    """A model from declarations in any order. `keys` are among the NETWORK_KEYS."""
    model, declared = _without_variables(keys), list(declarations)
    known = {written.name for written in declared}
    if model.plates:
        known |= {split_indices(name)[0] for name in known if isinstance(name, str)}
    by_name: dict[str, Declaration] = {}
    for written in declared:
        outline = _outline(model, written, known)
        model.store(outline)
        by_name[outline.name] = written
    for bare, written in by_name.items():
        check_parents(model.declared(bare), written, model)
    _check_acyclic(model.variables, by_name)
    for bare in _ruled(model, by_name):
        model.store(with_rule_states(model.declared(bare), by_name[bare], model))
    entries = 0
    for bare, written in by_name.items():
        entries += entries_written(model.declared(bare), written, model)
        check_total(entries, written.place)
    for bare, written in by_name.items():
        model.store(with_tables(model.declared(bare), written, model))
    return model


def _without_variables(keys: Mapping[str, Any]) -> Model:
    name, checks = keys.get("name", ""), keys.get("checks", ())
    if not isinstance(name, str):
        raise ModelError("the network's name is text; put it in quotes", place=place_of(name))
    model = Model(str(name), read_description(keys.get("description", ""), None))
    for plate, members in (keys.get("plates") or {}).items():
        model.add_plate(plate, members)
    store_parameters(model, keys.get("parameters"))
    if not (isinstance(checks, list | tuple) and all(isinstance(each, str) for each in checks)):
        cause = "checks is a list of comparisons, each on a line such as - P(Pump=failed) < 0.1"
        raise ModelError(cause, place=place_of(checks))
    model.checks = tuple(checks)
    return model


def from_arcs(arcs: Iterable[tuple[str, str]], variables: Iterable[str] = ()) -> Model:
    """Structure alone. `variables` come first, then the others as the arcs mention them."""
    listed = [variables] if isinstance(variables, str) else variables
    if hasattr(graph := cast(Any, arcs), "is_directed"):
        if not graph.is_directed():
            raise ModelError("the graph has no directions: give a networkx.DiGraph")
        listed, arcs = [*listed, *graph.nodes], graph.edges()
    parents: dict[str, dict[str, None]] = {variable_name(name): {} for name in listed}
    for arc in arcs:
        if isinstance(arc, str) or not isinstance(arc, Sized) or len(arc) != 2:
            raise ModelError(f"an arc is a pair (parent, child), not {quoted(arc)}")
        parent, child = map(variable_name, arc)
        parents.setdefault(parent, {})
        parents.setdefault(child, {})[parent] = None
    return build(Declaration(name, {"parents": list(of)}) for name, of in parents.items())


def add(model: Model, written: Declaration) -> None:
    """Add one variable. Its parents exist already, but for any at `[t-1]`."""
    outline = _outline(model, written)
    if outline.kind == "utility" or (outline.chain is None and not model.postponed):
        if any(parent.name == outline.name for parent in outline.parents):
            _check_acyclic({outline.name: outline}, {outline.name: written})
        check_parents(outline, written, model)
        model.store(_clear(with_tables(outline, written, model)))
        return
    # Its tables may be read later, and by then the caller may have changed them.
    keys = {k: deepcopy(v) if KEYS[k].shape is shapes.TABLE else v for k, v in written.keys.items()}
    twin = model.updated([outline])
    twin.postponed[outline.name] = written._replace(keys=keys)
    _complete_postponed(twin)
    vars(model).update(vars(twin))


def _complete_postponed(model: Model) -> None:
    for name, written in list(model.postponed.items()):
        outline = model.variables[name]
        present = [p for p in outline.parents if p.name in model.variables or not p.lagged]
        check_parents(outline.changed(parents=tuple(present)), written, model)
        _check_acyclic(model.variables, {name: written})
        if len(present) == len(outline.parents):
            model.store(_clear(with_tables(outline, written, model)))
            del model.postponed[name]


def redeclare(model: Model, variable: Variable, keys: Mapping[str, Any]) -> None:
    """Read a variable anew from these keys, where it stands. A failure puts the old one back.

    The caller sees to the children, if their tables no longer fit.
    """
    written, before = Declaration(variable.label, keys), model.declared(variable.name)
    outline = read_outline(written, model).written_as(variable)
    if (before.kind == "utility") != (outline.kind == "utility"):
        model.remove(before.name)
    model.store(outline)
    try:
        _check_size(written, model.instance_total, model.arc_total)
        check_parents(outline, written, model)
        if not set(outline.parents) <= set(before.parents):
            _check_acyclic(model.ancestors([outline.name]), {outline.name: written})
        filled = with_tables(outline, written, model)
        model.store(filled if before.is_unclear else _clear(filled))
    except BaseException:
        model.store(before)
        raise


def _clear(variable: Variable) -> Variable:
    """A call is refused at once for a key that a file's variable would wait for."""
    if variable.is_unclear:
        check_ready([variable])
    return variable


def _outline(model: Model, written: Declaration, known: Collection[str] = ()) -> Variable:
    outline = read_outline(written, model, known)
    if outline.name in model.parameters:
        raise shared_name(outline.name, "variable", written.place)
    if outline.name in model.variables or outline.name in model.utilities:
        raise written.error("the variable is declared twice")
    instances, arcs = model.sizes(outline)
    _check_size(written, model.instance_total + instances, model.arc_total + arcs)
    return outline


def _ruled(model: Model, written: Mapping[str, Declaration]) -> list[str]:
    """The variables that have rules, each after the parents whose states follow from a rule."""
    ruled = {name: variable for name, variable in model.variables.items() if variable.rule}
    waiting = {name for name, variable in ruled.items() if not variable.states}
    needs = {name: [p.name for p in v.parents if p.name in waiting] for name, v in ruled.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as cycle:
        cause = "its states would follow from its own at the step before. List them"
        raise written[cycle.args[1][0]].error(cause) from None


def _check_acyclic(variables: Mapping[str, Variable], written: Mapping[str, Declaration]) -> None:
    cycle = find_cycle(variables)
    if cycle is not None:
        place = place_of(*(written[name].at("parents") for name in cycle if name in written))
        path = " -> ".join(printable(name) for name in cycle)
        raise ModelError(f"the arcs form a cycle: {path}. Remove one of them", place=place)


def _check_size(written: Declaration, variables: int, arcs: int) -> None:
    sizes = ("variables", variables, limits.VARIABLES), ("arcs", arcs, limits.ARCS)
    for things, needed, limit in sizes:
        if needed > limit:
            cause = f"the network would expand to {needed:,} {things}; the limit is {limit:,}"
            message = f"{printable(written.name)}: {cause}. Use smaller plates"
            raise TooLargeError(message, place=written.place)
