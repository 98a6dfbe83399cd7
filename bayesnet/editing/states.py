"""Renaming, merging, reordering and adding the states of a variable."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet.base.text import listing, printable, quoted
from bayesnet.editing import drafts
from bayesnet.editing.averaging import alike, merged_rows, shares
from bayesnet.editing.checks import with_checks
from bayesnet.errors import ModelError, warn
from bayesnet.language.outline import read_states
from bayesnet.language.slots import slot_parents
from bayesnet.model.bins import Bins
from bayesnet.model.model import Model
from bayesnet.model.states import as_number
from bayesnet.model.tables import checked_shape, summed
from bayesnet.model.variable import Parent, Pinned, Slot, Variable
from bayesnet.reading.declaration import Declaration
from bayesnet.rules import Inputs

if TYPE_CHECKING:
    from bayesnet.rules.formula.tree import Term

Sources = dict[str, list[int]]
"""The new states in order, each with the positions of the old ones that it stands for."""

_ROWS_COMPARED = 2**20


def set_states(model: Model, name: str, states: Any) -> Model:
    variable = drafts.whole(model, name)
    if variable.kind == "utility":
        raise ModelError(f"{variable} is a utility, which has no states")
    by_mapping = hasattr(states, "items")
    sources = _mapped(variable, states) if by_mapping else _listed(variable, states)
    names = {variable.states[i]: new for new, old in sources.items() for i in old}
    only_names = list(sources.values()) == [[i] for i in range(len(variable.states))]
    if not only_names:
        refusal = "its states can be renamed, but not merged, moved or added to"
        drafts.require_table(variable, refusal)
    changed = {each.name: each for each in (variable, *model.children(variable))}
    for user in changed.values():
        if not only_names:
            changed[user.name] = _regrouped(model, user, variable, sources)
        elif user.rule is not None:  # tables go by position, so only a rule has names to change
            inputs = Inputs(user, model.variables, model.plates)
            rule = user.rule.with_states_renamed(inputs, variable.name, names)
            changed[user.name] = user.changed(rule=rule)
    changed[variable.name] = _with_states(model, changed[variable.name], sources)
    draft = model.updated(changed.values())
    for each in changed.values():
        if each.rule is not None or drafts.has_arithmetic(each):
            drafts.store(draft, each)
        if each.rule is not None and not _means_the_same(model, draft, each, variable, sources):
            raise ModelError(
                f"the rule of {each} ({each.rule.key}) goes by the order or the numbers of the "
                f"states of {printable(variable.name)}, so its rows would change. If you mean "
                f"that, give the states with edit({quoted(variable.name)}, …)"
            )
    _warn_of_new_rows(variable, list(changed.values()), sources)
    return with_checks(draft, model, variable.name, variable.name, names)


def _mapped(variable: Variable, mapping: Any) -> Sources:
    names = list(variable.states)
    for old, new in mapping.items():
        position = variable.state_index.find(old)
        if position is None:
            raise ModelError(variable.state_index.unknown(old, variable.label))
        [names[position]] = _read(variable, [new])
    sources: Sources = {}
    for position, name in enumerate(names):
        sources.setdefault(name, []).append(position)
    return sources


def _listed(variable: Variable, listed: Any) -> Sources:
    states, positions = _read(variable, listed), variable.state_index.exact
    if lost := [state for state in variable.states if state not in states]:
        raise ModelError(
            f"{variable}: the list leaves out {listing(lost)}. To rename a state "
            f'or merge it with another, give a mapping, as in {{{quoted(lost[0])}: "other"}}'
        )
    return {state: [positions[state]] if state in positions else [] for state in states}


def _read(variable: Variable, states: Any) -> tuple[str, ...]:
    return read_states(Declaration(variable.label, {"states": states}), "states")


def _regrouped(model: Model, user: Variable, variable: Variable, sources: Sources) -> Variable:
    """The variable itself or a child, with its tables' axes for the variable rearranged."""
    groups = list(sources.values())
    arcs = [parent for parent in user.parents if parent.name == variable.name]
    merging = bool(arcs) and any(len(group) > 1 for group in groups)
    tables = user.written_tables
    if merging or (user is variable and max(map(len, groups)) > 1):
        drafts.require_numbers(user, f"it has no rows to merge with the states of {variable}")
        tables = dict(user.tables)
    if merging:
        tables = merged_rows(model, user, dict.fromkeys(arcs, groups))

    def rearranged(slot: Slot, array: np.ndarray, blank: float = 0) -> np.ndarray:
        parents = slot_parents(user, slot, model.plates)
        axes = [] if merging else [axis for axis, p in enumerate(parents) if p in arcs]
        own = [len(parents)] if user is variable else []
        sizes = [len(groups) if i in (*axes, *own) else n for i, n in enumerate(array.shape)]
        checked_shape(user.label, sizes)
        array = summed(array, dict.fromkeys((*own, *axes), groups))
        for axis in axes:
            np.moveaxis(array, axis, 0)[[not group for group in groups]] = blank
        return array

    uniform = 1 / (len(groups) if user is variable else len(user.states) or 1)
    blank = 0 if user.kind == "utility" else uniform
    tables = {slot: rearranged(slot, table, blank) for slot, table in tables.items()}
    return drafts.with_new_tables(user, tables, None if merging else rearranged)


def _with_states(model: Model, variable: Variable, sources: Sources) -> Variable:
    """The variable with its new states, and with all else that it has for each state."""
    from bayesnet.data.kinds import type_that_still_fits

    bins, values = _bins(variable, sources), _values(model, variable, sources)
    scale = variable.scale
    if scale.bins is None or not scale.bins.cuts:
        scale = replace(scale, type=type_that_still_fits(scale.type, [*sources]))
    position = {old: new for new, group in enumerate(sources.values()) for old in group}
    labels = variable.look.labels and tuple(
        variable.look.labels[old[0]] if len(old) == 1 else state for state, old in sources.items()
    )
    spreads = None
    if scale.spreads and all(len(old) == 1 for old in sources.values()):
        spreads = tuple(scale.spreads[old] for [old] in sources.values())
    fixed = {m: s if isinstance(s, Pinned) else position[s] for m, s in variable.fixed.items()}
    return variable.changed(
        states=tuple(sources),
        fixed=fixed,
        scale=replace(scale, bins=bins, values=values, spreads=spreads),
        look=variable.look._replace(labels=labels),
    )


def _bins(variable: Variable, sources: Sources) -> Bins | None:
    bins = variable.scale.bins
    if bins is None:
        return None
    groups = list(sources.values())
    if not all(groups) or [i for g in groups for i in g] != list(range(len(variable.states))):
        raise ModelError(
            f"{variable} has bins, so its states keep their order, and only "
            "neighbours can merge. Give other bins, or bins=None, with edit()"
        )
    merged = replace(bins, cuts=tuple(bins.cuts[group[-1]] for group in groups[:-1]))
    if not np.isin(merged.tops, bins.tops).all():
        raise ModelError(
            f"{variable}: the cut that is left would put a state of one number "
            "on its other side. Merge it with its other neighbour, or give the bins with edit()"
        )
    return merged


def _values(model: Model, variable: Variable, sources: Sources) -> tuple[float, ...] | None:
    """Merged states take their mean, weighted by how probable they are."""
    if variable.scale.values is None:
        return None
    values, chances = np.array(variable.scale.values), np.ones(len(variable.scale.values))
    if variable.tables and any(len(group) > 1 for group in sources.values()):
        chances = shares(model, model.variables[variable.name])

    def value(state: str, group: list[int]) -> float:
        if len(group) > 1:
            weights = chances[group] if chances[group].any() else None
            return float(np.average(values[group], weights=weights))
        number = float(values[group[0]]) if group else as_number(state)
        if number is None:
            raise ModelError(
                f"{variable} has values, and the new state {quoted(state)} has "
                "none. Remove them with edit(…, values=None), add the state, and give them anew"
            )
        return number

    return tuple(value(state, group) for state, group in sources.items())


def _means_the_same(
    before: Model, after: Model, user: Variable, variable: Variable, sources: Sources
) -> bool:
    """A rule that goes by the order of states, or by their names as numbers, would change."""
    moved = np.argsort([group[0] if group else math.inf for group in sources.values()])
    for first in {False, bool(user.chain) and "initial" not in user.tables}:
        old, new = (
            Inputs(model.declared(user.name), model.variables, model.plates, first=first)
            for model in (before, after)
        )
        if not all(old.sizes):
            return True
        was = _results(old, variable, np.arange(len(variable.states)))
        now = _results(new, variable, moved[: len(variable.states)])
        if not was and old.child.numbers and new.child.numbers not in (None, old.child.numbers):
            return False  # the number that it works out would fall on another state
        if len(was) != len(now) or not all(map(alike, was, now)):
            return False
    return True


def _results(inputs: Inputs, variable: Variable, positions: np.ndarray) -> list[np.ndarray]:
    """A rule's rows, for these states of the variable and for any of its other parents.

    A formula that reads numbers has no rows. Those of its parts that read none stand in for them.
    """

    def codes(parents: list[Parent]) -> list[np.ndarray]:
        options = [
            positions if p.name == variable.name else np.arange(len(inputs.known[p.name].states))
            for p in parents
        ]
        if math.prod(map(len, options)) <= _ROWS_COMPARED and len(options) < 32:
            return list(np.ix_(*options))
        random = np.random.default_rng(0)
        return [random.choice(each, 100) for each in options]

    rule: Any = inputs.child.rule
    if not rule.has_table(inputs):
        from bayesnet.rules.formula.evaluation import Grid, evaluate

        parents = list((step := rule.whole(inputs)).states)
        grid = Grid(dict(zip(parents, codes(parents), strict=True)), faults=[])
        with np.errstate(all="ignore"):
            return [evaluate(part, grid) for part in _parts_about(step.tree, variable)]
    if inputs.child.kind == "utility":
        return [inputs.child.tables["table"][tuple(codes(inputs.parents))]]
    return [rule.rows(inputs, codes(inputs.parents))]


def _parts_about(term: "Term", variable: Variable) -> list["Term"]:
    """The largest parts that look up the variable's state, and neither draw nor read a number."""
    if term.draws or any(each.op == "read" for each in term.walk()):
        return [found for part in term.parts for found in _parts_about(part, variable)]
    looked_up = {each.name.name for each in term.walk() if each.op == "lookup"}
    return [term] if variable.name in looked_up else []


def _warn_of_new_rows(variable: Variable, family: list[Variable], sources: Sources) -> None:
    new = [state for state, group in sources.items() if not group]
    guessed = [
        f"{each.label} ({'0' if each.kind == 'utility' else 'uniform'})"
        for each in family
        if each.tables and each.rule is None and any(p.name == variable.name for p in each.parents)
    ]
    said = ["has probability 0"] if variable.tables else []
    said += [f"has placeholder rows in {listing(guessed)}"] if guessed else []
    if new and said:
        warn(
            f"{variable}: each new state ({listing(new)}) {', and '.join(said)}. "
            "Give the numbers with set_rows"
        )
