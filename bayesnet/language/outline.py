"""A variable's outline: all of its declaration but the tables, checked."""

import math
import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any

from bayesnet.base.text import counted, listing, printable, quoted, suggestion
from bayesnet.errors import ModelError
from bayesnet.language.keys import SIDES, check_keys, with_plain_keys
from bayesnet.language.slots import Plates
from bayesnet.model.bins import Bins
from bayesnet.model.model import Model
from bayesnet.model.plates import split_commas, split_indices
from bayesnet.model.scale import TYPES, Scale
from bayesnet.model.shorthand import ANY
from bayesnet.model.states import as_number, is_missing, state_name, variable_name
from bayesnet.model.variable import UTILITY_STATES, Index, Kind, Parent, Variable, fan_in
from bayesnet.reading.declaration import Declaration
from bayesnet.rules import RULES, rule_class
from bayesnet.rules.settings import RuleReading

_LAG = re.compile(r"(.*?\S)\s*([-+−])\s*(\d+)")


def read_outline(written: Declaration, model: Model, known: Collection[str] = ()) -> Variable:
    """The variable without its tables. `known` are the names that the model is going to have."""
    keys, plates, known = written.keys, model.plates, known or model.variables
    kind: Kind = "decision" if "decision" in keys else "utility" if "utility" in keys else "chance"
    name, own_plates = _name(written, plates)
    check_keys(written, kind, in_plate=bool(own_plates))
    listed_under = "decision" if kind == "decision" else "states"
    states = UTILITY_STATES if kind == "utility" else read_states(written, listed_under)
    parents = _parents(written, plates, known)
    variable = Variable(name, own_plates, states, parents, shared="tables" not in keys, kind=kind)
    if "type" in keys:  # which says how to read its numbers
        variable = variable.changed(scale=Scale(type=written.choice("type", TYPES)))
    if "bins" in keys:
        variable = _with_bins(variable, written)
    has_formula = isinstance(utility := keys.get("utility"), str) and as_number(utility) is None
    if has_formula or not keys.keys().isdisjoint(RULES):
        variable = _with_rule(variable, written._replace(values=model.values), plates, known)
    variable = with_plain_keys(variable, written)
    if variable.shared and "tables" in keys:
        raise written.error("with tables, each instance has its own: drop shared", "shared")
    if plates:
        _check_chain(variable, written)
    return variable


def _name(written: Declaration, plates: Plates) -> tuple[str, tuple[str, ...]]:
    if not isinstance(variable_name(written.name), str) or not str(written.name).strip():
        cause = f"a variable's name is text that is not blank, not {written.name!r}"
        raise ModelError(cause, place=written.place)
    if not plates:
        return str(written.name), ()
    name, indices = split_indices(str(written.name))
    if "[" in name or "]" in name:
        raise written.error("in a network with plates, brackets hold indices, as in Grade[student]")
    for index in indices:
        if index not in plates:
            raise written.error(_unknown_plate(index, plates))
    if len(set(indices)) < len(indices):
        raise written.error("a plate is listed twice. Declare a second plate of the same members")
    return name, indices


def _unknown_plate(name: str, plates: Collection[str]) -> str:
    return f"unknown plate {quoted(name)}.{suggestion(name, plates)} The plates: {listing(plates)}"


def read_states(written: Declaration, key: str) -> tuple[str, ...]:
    states: dict[str, None] = {}
    for value in written.listed(key, "[yes, no]"):
        if not isinstance(value, str) and (isinstance(value, Collection) or is_missing(value)):
            cause = f"{quoted(value)} cannot be a state. If it is a name, put it in quotes"
            raise written.error(cause, key, value)
        state = state_name(value)
        if state in states:
            raise written.error(f"the state {quoted(state)} is listed twice", key, value)
        if state == ANY or not state.strip():
            why = "it stands for any state" if state == ANY else "it is blank"
            raise written.error(f"no state can be named {quoted(state)}: {why}", key, value)
        states[state] = None
    if key in written.keys and not states:
        raise written.error("the list of states is empty", key)
    return tuple(states)


def _with_bins(variable: Variable, written: Declaration) -> Variable:
    """The variable with its bins, which name its states if nothing else does."""
    dated = variable.scale.dated
    cuts = written.numbers("bins", "[2.5, 7]", dated=dated)
    if variable.states and len(cuts) != len(variable.states) - 1:
        cause = f"bins has {counted(len(cuts), 'cut')} for {counted(len(variable.states), 'state')}"
        raise written.error(f"{cause}: give one fewer than the states", "bins")
    falls = written.flag("falling")
    rising = cuts[::-1] if falls else cuts
    if not all(map(math.isfinite, cuts)) or any(a > b for a, b in pairwise(rising)):
        order = "fall, as falling says" if falls else "rise, unless falling is true"
        raise written.error(f"the cuts in bins must be finite and must {order}", "bins")
    closed: Any = written.choice("closed", SIDES) or "right"
    ends = _range(written, cuts, dated=dated) if "range" in written.keys else None
    if falls:
        ends = (ends[1], ends[0]) if ends else (math.inf, -math.inf)
    bins = Bins(cuts, ends, closed, dated)
    if (thrice := bins.edges[2:][bins.edges[2:] == bins.edges[:-2]]).size:
        raise written.error(f"two states would both be the one number {thrice[0]:g}", "bins")
    scale = replace(variable.scale, bins=bins)
    return variable.changed(states=variable.states or bins.names, scale=scale)


def _range(written: Declaration, cuts: tuple[float, ...], *, dated: bool) -> tuple[float, float]:
    listed = written.listed("range", "[0, 100]")
    # YAML's own spelling of infinity is `.inf`.
    ends = [end.lower().replace(".inf", "inf") if isinstance(end, str) else end for end in listed]
    numbers = written.as_numbers(ends, "range", dated=dated)
    if len(numbers) != 2 or not numbers[0] < numbers[1]:
        cause = f"range is the lowest number and the highest, as in [0, 100], not {quoted(listed)}"
        raise written.error(cause, "range")
    low, high = numbers
    for cut in cuts:
        if not low <= cut <= high:
            cause = f"the cut {cut:g} lies outside the range, {low:g} to {high:g}"
            raise written.error(cause, "bins")
    return low, high


def _parents(written: Declaration, plates: Plates, known: Collection[str]) -> tuple[Parent, ...]:
    names = written.keys.get("parents", ())
    if isinstance(names, str):
        names = [names] if names in known else split_commas(names)
    else:
        names = written.listed("parents", "[Rain, Sprinkler]")
    parents: dict[Parent, None] = {}
    for name in map(variable_name, names):
        if not isinstance(name, str):
            raise written.error(f"a parent is a name, not {quoted(name)}", "parents", name)
        parent = read_parent(written, plates, name)
        if parent in parents:
            raise written.error(f"the parent {quoted(parent)} is listed twice", "parents", name)
        parents[parent] = None
    return tuple(parents)


def read_parent(written: Declaration, plates: Plates, text: str) -> Parent:
    """A parent with its indices. Brackets are indices only in a network that has plates."""
    if not plates:
        return Parent(str(text))
    name, words = split_indices(str(text))
    indices = []
    for word in words:
        lag = _LAG.fullmatch(word[:1000])
        if word in plates or lag is None or lag[1] not in plates:
            indices.append(Index(word, is_member=word not in plates))
        elif lag[2] != "+" and lag[3] == "1":
            indices.append(Index(lag[1], lagged=True))
        else:
            cause = f"the parent {quoted(text)}: a chain reaches one step back, as in [{lag[1]}-1]"
            cure = "To reach further, copy the value through a second variable"
            raise written.error(f"{cause}. {cure}", "parents", text)
    return Parent(name, tuple(indices))


def _check_chain(variable: Variable, written: Declaration) -> None:
    chains = {i.text for parent in variable.parents for i in parent.indices if i.lagged}
    if len(chains) > 1:
        cause = f"a chain runs along one plate, not {listing(sorted(chains))}"
        raise written.error(cause, "parents")
    if variable.chain is not None and variable.chain not in variable.plates:
        cause = f"it is outside the plate {printable(variable.chain)}, so it has no previous step"
        raise written.error(cause, "parents")


def check_parents(variable: Variable, written: Declaration, model: Model) -> None:
    """Check that the parents exist, and that their indices suit both them and their child."""
    for parent in variable.parents:
        if parent.name in model.utilities:
            cause = f"its parent {quoted(parent)} is a utility. Utilities add up by themselves"
            raise written.error(f"{cause}, and have no children", "parents")
        if parent.name not in model.variables:
            cause = model.unknown_parent(parent, in_file=bool(written.place))
            raise written.error(cause, "parents")
        if parent.indices or model.variables[parent.name].plates:
            _check_indices(variable, parent, written, model)
    if model.plates:
        _check_distinct(variable, written)


def _check_indices(variable: Variable, parent: Parent, written: Declaration, model: Model) -> None:
    target, plates = model.variables[parent.name], model.plates
    about = f"the parent {quoted(parent)}"
    mismatch = f"{about} is declared as {target}: give it those indices, in order"
    if len(parent.indices) != len(target.plates):
        raise written.error(mismatch, "parents")
    for index, plate in zip(parent.indices, target.plates, strict=True):
        if index.is_member and plates[plate].find(index.text) is None:
            cause = f"{about}: {plates[plate].unknown(index.text)}"
            if not index.text.isdigit():
                cause += f". Or it is an {_unknown_plate(index.text, plates)}"
            raise written.error(cause, "parents")
        if not index.is_member and index.text != plate:
            raise written.error(mismatch, "parents")
    free = variable.free_plates(parent)
    if free and variable.kind != "decision" and not variable.rule:
        cause = f"has the index {printable(free[0])}, which {printable(variable.name)} lacks"
        cure = f"Add the index, or aggregate its instances with one of {listing(RULES)}"
        raise written.error(f"{about} {cause}. {cure}", "parents")


def _check_distinct(variable: Variable, written: Declaration) -> None:
    """`A[t]` beside `A[3]` would make one instance a parent twice."""
    namesakes: dict[str, list[Parent]] = {}
    for parent in variable.parents:
        namesakes.setdefault(parent.name, []).append(parent)
    for one in (p for p in variable.parents if not all(i.is_member for i in p.indices)):
        for other in namesakes[one.name]:
            pairs = zip(one.indices, other.indices, strict=True)
            if other is not one and all(a == b or a.is_member != b.is_member for a, b in pairs):
                cause = f"the parents {quoted(one)} and {quoted(other)} can be the same instance"
                raise written.error(cause, "parents")


def _with_rule(
    variable: Variable, written: Declaration, plates: Plates, known: Collection[str]
) -> Variable:
    rivals = (*RULES, "table", "tables", "counts") if variable.kind == "chance" else ("utility",)
    key, *others = [key for key in rivals if key in written.keys]
    if others:
        raise written.error(f"give {key} or {others[0]}, not both", others[0])
    reading = RuleReading(written, key, variable, known, partial(read_parent, written, plates))
    rule = rule_class(key if key in RULES else "formula").read(reading)
    variable = variable.changed(rule=rule, parents=tuple(reading.parents))
    usual = rule.usual_states(sum(fan_in(variable, plates)))
    if rule.fixes_size and variable.states and len(variable.states) != len(usual):
        cause = f"{key} has {counted(len(usual), 'state')}, not {len(variable.states)}"
        raise written.error(cause, "states")
    return variable.changed(states=variable.states or usual)
