"""Adding, removing and reversing an arc, and summing a variable out by reversing its arcs.

The last two are Shachter's (1986), and keep the joint distribution. They work on variables as
declared, so plates stay plates.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from bayesnet.base.arrays import over_scope
from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.compile.expansion import Expansion
from bayesnet.editing.averaging import Averager, alike
from bayesnet.editing.directions import settled
from bayesnet.editing.drafts import (
    changing,
    require_numbers,
    require_table,
    store,
    whole,
    with_new_tables,
)
from bayesnet.errors import ModelError
from bayesnet.language.outline import read_parent
from bayesnet.language.slots import instances, is_first, slot_of, slot_parents, uses
from bayesnet.model.cycles import same_step_order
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
        f"{quoted(name)} is not a parent of {printable(child.label)}.{suggestion(name, names)} "
        f"Its parents: {listing(names) or 'none'}"
    )


def add_arc(model: Model, parent_name: str, child_name: str) -> Model:
    """The new parent comes last, and the child's rows repeat for each of its states."""
    child = whole(model, child_name)
    parent = _as_parent(model, parent_name, child)
    is_open = parent.name in child.undecided or child.name in model.declared(parent.name).undecided
    if is_open and parent.indices == child.as_parent.indices:
        return settled(model, (parent.name, child.name), _reverse)
    if parent in child.parents:
        raise ModelError(f"{printable(parent)} is a parent of {printable(child.label)} already")
    require_table(child, "it has no rows to repeat for a new parent")
    with changing(model, child):
        grown = child.changed(parents=(*child.parents, parent))
        store(model, with_new_tables(grown, {}))  # the arc is checked before any table is made
        store(model, with_new_tables(grown, _repeated(model, child, grown)))
    return model


def _repeated(model: Model, child: Variable, grown: Variable) -> dict[Slot, np.ndarray]:
    parent = grown.parents[-1]
    size = len(model.variables[parent.name].states)
    if child.tables and not size:
        raise ModelError(
            f"the table of {printable(child.label)} needs the states of {printable(parent)}. "
            "Give them first, with set_states"
        )
    tables = child.written_tables
    if grown.chain and not child.chain and child.table is not None:
        tables["initial"] = tables["table"]
    for slot, table in tables.items():
        if parent in slot_parents(grown, slot, model.plates):
            shape = checked_shape(child.label, [*table.shape[:-1], size, table.shape[-1]])
            tables[slot] = np.broadcast_to(table[..., None, :], shape)
    return tables


def remove_arc(model: Model, parent_name: str, child_name: str) -> Model:
    """The child's table becomes P(child | its other parents); a utility's, its expectation."""
    child = whole(model, child_name)
    parent = _existing_parent(model, parent_name, child)
    require_numbers(child, "it has no rows to average over a parent")
    all_as_one = [range(len(model.variables[parent.name].states))]
    tables = Averager(model, child).merged({parent: all_as_one})
    for slot, table in tables.items():
        if parent in (parents := slot_parents(child, slot, model.plates)):
            tables[slot] = table.squeeze(parents.index(parent))
    shrunk = child.changed(parents=tuple(each for each in child.parents if each != parent))
    if child.chain and not shrunk.chain:
        tables = _without_initial(child, tables, model)
    with changing(model, child):
        store(model, with_new_tables(shrunk, tables))
    return model


def _without_initial(
    chain: Variable, tables: dict[Slot, np.ndarray], model: Model
) -> dict[Slot, np.ndarray]:
    """What is no longer a chain has no `initial`, so its first steps keep that as their own."""
    initial = tables.pop("initial", None)
    if initial is None or ("table" in tables and alike(initial, tables["table"])):
        return tables
    firsts = (m for m in instances(chain, model.plates) if is_first(chain, m, model.plates))
    return tables | {members: initial for members in firsts if members not in tables}


def reverse_arc(model: Model, parent_name: str, child_name: str) -> Model:
    child = whole(model, child_name)
    arc = _existing_parent(model, parent_name, child)
    parent = model.variables[arc.name]
    for end in (parent, child):
        if end.kind != "chance":
            raise ModelError(f"{printable(end.label)} is a {end.kind}: its arcs cannot be reversed")
        require_numbers(end, "it has no table to turn round")
    _require_pairs(parent, arc, child, "the arc cannot be reversed")
    if parent.name in child.undecided:
        return settled(model, (child.name, parent.name), _reverse)
    draft = model.copy()
    _reverse(draft, parent, child)
    return draft


def sum_out(model: Model, name: str) -> Model:
    """Reverse its arcs to its children, in their order, until nothing depends on it."""
    variable, draft = whole(model, name), model.copy()
    children = model.children(variable)
    if children:
        _check_summable(variable, children)
        if len(children) > 1:
            order = same_step_order(model.with_utilities().variables)
            position = {each: i for i, each in enumerate(order)}
            children.sort(key=lambda child: (child.kind == "utility", position[child.name]))
        store(draft, _as_table(model, variable))
    for child in children:
        variable = draft.variables[variable.name]
        if child.kind == "utility" or child is children[-1]:
            store(draft, _summed_over(draft, variable, child))
        else:
            _reverse(draft, variable, child)
    draft.remove(variable.name)
    return draft


def _check_summable(variable: Variable, children: list[Variable]) -> None:
    name = printable(variable.label)
    if variable.kind == "decision":
        raise ModelError(f"{name} is a decision, so it has no probabilities to sum over")
    if knowing := [child.label for child in children if child.kind == "decision"]:
        raise ModelError(
            f"{name} is known to a decision ({listing(knowing)}), and summing it out would lose "
            "that. Remove those arcs first"
        )
    if uses(variable):
        require_numbers(variable, "summing it out would lose its parameters")
    for child in (variable, *children):
        for arc in (parent for parent in child.parents if parent.name == variable.name):
            require_numbers(child, f"it has no table to take {name} into")
            _require_pairs(variable, arc, child, f"{name} cannot be summed out")


def _require_pairs(parent: Variable, arc: Parent, child: Variable, refusal: str) -> None:
    """In plates, each instance of the parent must go with one of the child, and in its step."""
    if parent.plates != child.plates or arc != parent.as_parent:
        raise ModelError(
            f"{refusal}: {printable(arc)} -> {printable(child.label)} joins different steps or "
            "plates, so the new tables would tie their instances together. Save the network as "
            ".bif and load that, to have each instance as a variable of its own"
        )
    for end in (parent, child):
        if end.fixed:
            raise ModelError(f"{refusal}: do() has fixed instances of {printable(end.label)}")
    if parent.has_numbers != child.has_numbers:
        waiting = child if parent.has_numbers else parent
        raise ModelError(
            f"{refusal}: {printable(waiting.label)} has no table yet. Write one, or fit the network"
        )


def _as_table(model: Model, variable: Variable) -> Variable:
    if variable.rule is None:
        return variable
    if any(map(variable.free_plates, variable.parents)):
        raise ModelError(
            f"{printable(variable.label)} cannot be summed out: its rule spans a plate, "
            "which a table cannot"
        )
    expansion, tables = Expansion(model), dict(variable.tables)
    tables["table"] = variable.rule.table(expansion.inputs_of(variable, first=False))
    if variable.chain and "initial" not in tables:
        tables["initial"] = variable.rule.table(expansion.inputs_of(variable, first=True))
    return with_new_tables(variable.changed(rule=None), tables)


def _reverse(draft: Model, parent: Variable, child: Variable) -> None:
    """P(x | a) P(y | x, b) = P(y | a, b) P(x | y, a, b)."""
    above = _without(child, parent)
    below = parent.changed(parents=(*_union(parent.parents, above.parents), child.as_parent))
    if parent.name in child.undecided:
        below = below.changed(undecided=(*parent.undecided, *above.undecided, child.name))
    store(draft, with_new_tables(above, {}))
    store(draft, with_new_tables(below, {}))  # a cycle is found here, before any table is made
    tables: dict[Slot, np.ndarray] = {}
    for slot in _slots(parent, child, above):
        axes = [*slot_parents(below, slot, draft.plates), parent.as_parent]
        joint = _product(draft, parent, child, slot, axes)
        totals = joint.sum(axis=-1, keepdims=True)
        prior = np.broadcast_to(_spread(draft, parent, slot, axes), joint.shape)
        tables[slot] = np.divide(joint, totals, out=prior.copy(), where=totals > 0)
    store(draft, _summed_over(draft, parent, child))
    store(draft, with_new_tables(below, tables))


def _summed_over(model: Model, parent: Variable, child: Variable) -> Variable:
    """The child with the parent's parents in its place: Σₓ P(x | a) P(y | x, b)."""
    summed, tables = _without(child, parent), {}
    for slot in _slots(parent, child, summed):
        axes = [*slot_parents(summed, slot, model.plates), child.as_parent, parent.as_parent]
        tables[slot] = _product(model, parent, child, slot, axes).sum(axis=-1)
    return with_new_tables(summed, tables)


def _without(child: Variable, parent: Variable) -> Variable:
    others = [each for each in child.parents if each != parent.as_parent]
    gained = [each.name for each in parent.parents if each not in others]
    loose = [name for name in gained if name in parent.undecided or parent.name in child.undecided]
    parents = _union(others, parent.parents)
    return child.changed(parents=parents, undecided=(*child.undecided, *loose))


def _union(first: Sequence[Parent], second: Sequence[Parent]) -> tuple[Parent, ...]:
    return tuple(dict.fromkeys([*first, *second]))


def _slots(parent: Variable, child: Variable, joined: Variable) -> Iterator[Slot]:
    """The slots that a table over both needs."""
    ends = (parent, child)
    if all("table" in end.tables for end in ends):
        yield "table"
    if joined.chain and all(("initial" if e.chain else "table") in e.tables for e in ends):
        yield "initial"
    yield from dict.fromkeys(s for end in ends for s in end.tables if isinstance(s, tuple))


def _product(
    model: Model, parent: Variable, child: Variable, slot: Slot, axes: list[Parent]
) -> np.ndarray:
    checked_shape(child.label, [len(model.declared(axis.name).states) for axis in axes])
    return _spread(model, parent, slot, axes) * _spread(model, child, slot, axes)


def _spread(model: Model, variable: Variable, slot: Slot, axes: list[Parent]) -> np.ndarray:
    """The variable's table for that slot, with these axes."""
    if isinstance(slot, tuple):
        slot = slot_of(variable, slot, model.plates)
    elif not (variable.chain and is_first(variable, slot, model.plates)):
        slot = "table"
    own = [*slot_parents(variable, slot, model.plates), variable.as_parent]
    return over_scope(variable.tables[slot], own, axes)
