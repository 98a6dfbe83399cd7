"""Adding, removing and reversing an arc, and summing a variable out by reversing its arcs.

The last two are Shachter's (1986), and keep the joint distribution. They work on variables as
declared, so plates stay plates.
"""

from collections.abc import Iterator

import numpy as np

from bayesnet.base.arrays import over_scope
from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.compile.expansion import Expansion
from bayesnet.editing.averaging import alike, merged_rows
from bayesnet.editing.drafts import require_numbers, require_table, store, whole, with_new_tables
from bayesnet.errors import ModelError
from bayesnet.language.outline import read_parent
from bayesnet.language.slots import served_by, slot_of, slot_parents, uses
from bayesnet.model.cycles import same_step_order
from bayesnet.model.graphs import directed, undecided_arcs
from bayesnet.model.model import Model
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import Parent, Slot, Variable
from bayesnet.reading.declaration import Declaration


def _as_parent(model: Model, name: str, child: Variable) -> Parent:
    """How the child would list that variable. A bare name takes the indices that it declares."""
    if isinstance(name, str) and model.plates and "[" in name:
        parent = read_parent(Declaration(child.label, {}), model.plates, name)
        return parent._replace(name=model.find(parent.name, utilities=True)[0].name)
    return model.find(name, utilities=True)[0].as_parent


def _existing_parent(model: Model, name: str, child: Variable) -> Parent:
    """The child's parent so named. A bare name will do for its only parent of that name."""
    parent = _as_parent(model, name, child)
    if parent in child.parents:
        return parent
    namesakes = [each for each in child.parents if each.name == name]
    if len(namesakes) == 1:
        return namesakes[0]
    names = list(map(str, child.parents))
    raise ModelError(
        f"{quoted(name)} is not a parent of {child}.{suggestion(name, names)} "
        f"Its parents: {listing(names) or 'none'}"
    )


def add_arc(model: Model, parent_name: str, child_name: str) -> Model:
    """The new parent comes last, and the child's rows repeat for each of its states."""
    child = whole(model, child_name)
    parent = _as_parent(model, parent_name, child)
    is_open = parent.name in child.undecided or child.name in model.declared(parent.name).undecided
    if is_open and parent.indices == child.as_parent.indices:
        return _settled(model, (parent.name, child.name))
    if parent in child.parents:
        raise ModelError(f"{printable(parent)} is a parent of {child} already")
    require_table(child, "it has no rows to repeat for a new parent")
    size, tables = len(model.declared(parent.name).states), child.written_tables
    if tables and not size:
        cause = f"the table of {child} needs the states of {printable(parent)}"
        raise ModelError(f"{cause}. Give them first, with set_states")
    grown = child.changed(parents=(*child.parents, parent))
    if grown.chain and not child.chain and child.table is not None:
        tables["initial"] = tables["table"]
    for slot, table in tables.items():
        if parent in slot_parents(grown, slot, model.plates):
            shape = checked_shape(child.label, [*table.shape[:-1], size, table.shape[-1]])
            tables[slot] = np.broadcast_to(table[..., None, :], shape)
    store(model, with_new_tables(grown, tables))
    return model


def remove_arc(model: Model, parent_name: str, child_name: str) -> Model:
    """The child's table becomes P(child | its other parents); a utility's, its expectation."""
    child = whole(model, child_name)
    parent = _existing_parent(model, parent_name, child)
    require_numbers(child, "it has no rows to average over a parent")
    all_as_one = [range(len(model.variables[parent.name].states))]
    tables = merged_rows(model, child, {parent: all_as_one})
    for slot, table in tables.items():
        if parent in (parents := slot_parents(child, slot, model.plates)):
            tables[slot] = table.squeeze(parents.index(parent))
    shrunk = child.changed(parents=tuple(each for each in child.parents if each != parent))
    if "initial" in tables and not shrunk.chain:  # the first steps keep it as their own
        initial = tables.pop("initial")
        if "table" not in tables or not alike(initial, tables["table"]):
            tables = dict.fromkeys(served_by(child, "initial", model.plates), initial) | tables
    store(model, with_new_tables(shrunk, tables))
    return model


def reverse_arc(model: Model, parent_name: str, child_name: str) -> Model:
    child = whole(model, child_name)
    arc = _existing_parent(model, parent_name, child)
    parent = model.variables[arc.name]
    for end in (parent, child):
        if end.kind != "chance":
            raise ModelError(f"{end} is a {end.kind}: its arcs cannot be reversed")
        require_numbers(end, "it has no table to turn round")
    _require_pairs(parent, arc, child, "the arc cannot be reversed")
    if parent.name in child.undecided:
        return _settled(model, (child.name, parent.name))
    draft = model.copy()
    _reverse(draft, parent, child)
    return draft


def _settled(model: Model, arc: tuple[str, str]) -> Model:
    """The equivalent model that has this arc. To get there, other undecided arcs may turn too.

    An arc whose ends have the same other parents turns without adding any, and while two equivalent
    graphs differ, they differ in such an arc (Chickering, 1995).
    """
    draft, variables = model.copy(), model.variables
    names = {variable.as_parent: name for name, variable in variables.items()}
    arcs = {(names[p], name) for name, v in variables.items() for p in v.parents if p in names}
    loose = {(p, name) for name, v in variables.items() for p in v.undecided} - {arc, arc[::-1]}
    wanted = directed(arcs - loose - {arc[::-1]} | {arc}, loose) or arcs - {arc[::-1]} | {arc}

    def is_covered(arc: tuple[str, str]) -> bool:
        parent, child = (draft.variables[end] for end in arc)
        return set(child.parents) == {*parent.parents, parent.as_parent}

    to_turn = arcs - wanted
    while to_turn:
        to_turn.remove(turn := max(sorted(to_turn), key=is_covered))
        _reverse(draft, *(draft.variables[end] for end in turn))

    # A parent in another step or plate is a root of its own.
    names |= {p: str(p) for v in variables.values() for p in v.parents if p not in names}
    number, listed = {parent: n for n, parent in enumerate(names)}, list(names.values())
    graph = [[number[p] for p in v.parents] for v in draft.variables.values()]
    graph += [[]] * (len(names) - len(graph))
    links = set(map(frozenset, loose))
    left = undecided_arcs(graph, lambda a, b: {listed[a], listed[b]} not in links)
    return draft.updated(
        variable.changed(undecided=tuple(listed[p] for p in graph[n] if (p, n) in left))
        for n, variable in enumerate(draft.variables.values())
    )


def sum_out(model: Model, name: str) -> Model:
    """Reverse its arcs to its children, in their order, until nothing depends on it."""
    variable, draft = whole(model, name), model.copy()
    children = model.children(variable)
    if children:
        _check_summable(variable, children)
    if len(children) > 1:
        order = {each: i for i, each in enumerate(same_step_order(model.variables))}
        children.sort(key=lambda child: order.get(child.name, len(order)))  # utilities come last
    if children and variable.rule:
        expansion, tables = Expansion(model), dict(variable.tables)
        tables["table"] = variable.rule.table(expansion.inputs_of(variable, first=False))
        if variable.chain and "initial" not in tables:
            tables["initial"] = variable.rule.table(expansion.inputs_of(variable, first=True))
        store(draft, with_new_tables(variable.changed(rule=None), tables))
    for child in children:
        if child.kind == "utility" or child is children[-1]:
            store(draft, _summed_over(draft, draft.variables[variable.name], child))
        else:
            _reverse(draft, draft.variables[variable.name], child)
    draft.remove(variable.name)
    return draft


def _check_summable(variable: Variable, children: list[Variable]) -> None:
    if variable.kind == "decision":
        raise ModelError(f"{variable} is a decision, so it has no probabilities to sum over")
    if knowing := [child for child in children if child.kind == "decision"]:
        cause = f"{variable} is known to a decision ({listing(knowing)})"
        raise ModelError(f"{cause}, and summing it out would lose that. Remove those arcs first")
    if uses(variable):
        require_numbers(variable, "summing it out would lose its parameters")
    refusal = f"{variable} cannot be summed out"
    for child in (variable, *children):
        for arc in (parent for parent in child.parents if parent.name == variable.name):
            require_numbers(child, f"it has no table to take {variable} into")
            _require_pairs(variable, arc, child, refusal)
    if variable.spans_plates:
        raise ModelError(f"{refusal}: its rule spans a plate, which a table cannot")


def _require_pairs(parent: Variable, arc: Parent, child: Variable, refusal: str) -> None:
    """In plates, each instance of the parent must go with one of the child, and in its step."""
    if parent.plates != child.plates or arc != parent.as_parent:
        raise ModelError(
            f"{refusal}: {printable(arc)} -> {child} joins different steps or "
            "plates, so the new tables would tie their instances together. Save the network as "
            ".bif and load that, to have each instance as a variable of its own"
        )
    for end in (parent, child):
        if end.fixed:
            raise ModelError(f"{refusal}: do() has fixed instances of {end}")
        if not end.has_numbers and (parent.has_numbers or child.has_numbers):
            raise ModelError(f"{refusal}: {end} has no table yet. Write one, or fit the network")


def _reverse(draft: Model, parent: Variable, child: Variable) -> None:
    """P(x | a) P(y | x, b) = P(y | a, b) P(x | y, a, b)."""
    above = _summed_over(draft, parent, child)
    given, tables = tuple(dict.fromkeys([*parent.parents, *above.parents])), {}
    for slot, prior, joint in _joints(draft, parent, child, given):
        totals, fallback = joint.sum(axis=-1, keepdims=True), np.broadcast_to(prior, joint.shape)
        tables[slot] = np.divide(joint, totals, out=fallback.copy(), where=totals > 0)
    below = parent.changed(parents=(*given, child.as_parent))
    if parent.name in child.undecided:
        below = below.changed(undecided=(*parent.undecided, *above.undecided, child.name))
    store(draft, above)
    store(draft, with_new_tables(below, tables))


def _summed_over(model: Model, parent: Variable, child: Variable) -> Variable:
    """The child with the parent's parents in its place: Σₓ P(x | a) P(y | x, b)."""
    others = [each for each in child.parents if each != parent.as_parent]
    gained = [each for each in parent.parents if each not in others]
    loose = [p.name for p in gained if p.name in parent.undecided or parent.name in child.undecided]
    summed = child.changed(parents=(*others, *gained), undecided=(*child.undecided, *loose))
    joints = _joints(model, parent, child, summed.parents)
    return with_new_tables(summed, {slot: joint.sum(axis=-1) for slot, _, joint in joints})


def _joints(
    model: Model, parent: Variable, child: Variable, given: tuple[Parent, ...]
) -> Iterator[tuple[Slot, np.ndarray, np.ndarray]]:
    """For each slot that both can serve: P(x | a) and P(x, y | a, b), by `given`, y and x."""
    plates, joined = model.plates, child.changed(parents=given)

    def factor(end: Variable, slot: Slot, axes: list[Parent]) -> np.ndarray:
        own = [*slot_parents(end, slot, plates), end.as_parent]
        return over_scope(end.tables[slot_of(end, slot, plates)], own, axes)

    for slot in {**parent.tables, **child.tables}:
        if all(slot_of(end, slot, plates) in end.tables for end in (parent, child)):
            axes = [*slot_parents(joined, slot, plates), child.as_parent, parent.as_parent]
            checked_shape(child.label, [len(model.declared(axis.name).states) for axis in axes])
            prior = factor(parent, slot, axes)
            yield slot, prior, prior * factor(child, slot, axes)
