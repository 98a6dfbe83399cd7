"""A network for many values of its parameters: one at a time, or all in one network."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import listing, printable
from bayesnet.editing.parameters import redeclared
from bayesnet.errors import BayesNetError, ModelError
from bayesnet.language.indices import indices_of
from bayesnet.language.keys import keys_of
from bayesnet.language.parameters import in_order
from bayesnet.language.slots import is_first, uses
from bayesnet.model.model import Model
from bayesnet.model.parameters import Values, Worked, WorkedTable, names_in, worked_table
from bayesnet.model.variable import Parent, Slot, Variable
from bayesnet.rules import arithmetic
from bayesnet.rules.formula import Formula
from bayesnet.rules.formula.pieces import Piece
from bayesnet.rules.stacks import stacked

Columns = Mapping[str, np.ndarray]
_Stacks = dict[Slot, np.ndarray]
"""The tables of a variable that move, each with a first axis for the draw."""

DRAW = "_the_draw_"
_ENTRIES_AT_ONCE = 2**22


class Batch(NamedTuple):
    """`values` has the parameters that were `given`, and those that follow from them.

    A variable whose `stacks` are None must be read again for each draw.
    """

    model: Model
    size: int
    first_draw: int | None  # None if the values were chosen
    given: Sequence[str]
    values: Columns
    stacks: Mapping[Variable, _Stacks | None]

    def naming(self, draw: int) -> AbstractContextManager[None]:
        values = {name: self.values[name][draw] for name in self.given}
        return _naming(None if self.first_draw is None else self.first_draw + draw, values)

    def values_at(self, draw: int) -> dict[str, float]:
        return {name: float(each[draw]) for name, each in self.values.items()}

    def network(self, net: Any, draw: int) -> Any:
        """The network of one draw, which shares the plans of `net`."""
        model, draft, values = self.model, self.model.copy(), self.values_at(draw)
        given = {name: model.parameters[name]._replace(value=values[name]) for name in self.given}
        draft.values, draft.parameters = {**model.values, **values}, {**model.parameters, **given}
        again = {}
        for variable, stacks in self.stacks.items():
            moved = {slot: each[draw] for slot, each in (stacks or {}).items()}
            rule = variable.rule
            if stacks is None or (rule and variable.kind == "chance"):
                drawn = variable.changed(tables=moved, counts={}) if variable.counts else variable
                again[variable] = keys_of(drawn, model)
            else:
                rule = rule.with_values(values) if isinstance(rule, Formula) else rule
                draft.store(variable.changed(tables=_tables(variable, moved), rule=rule))
        return net._with_numbers(*redeclared(draft, model, again))

    def together(self) -> Model | None:
        """The model with one more variable, DRAW, on which its numbers and its decisions depend."""
        states, chances = tuple(map(str, range(self.size))), np.full(self.size, 1 / self.size)
        found = [Variable(DRAW, states=states, tables={"table": chances})]
        decisions = dict.fromkeys(self.model.decisions.values(), _Stacks())
        for variable, stacks in {**decisions, **self.stacks}.items():
            if stacks is None or (variable.rule and "table" not in {*stacks, *variable.tables}):
                return None
            own = variable.tables.items()
            still = {slot: np.broadcast_to(t, (self.size, *t.shape)) for slot, t in own}
            tables = {slot: np.ascontiguousarray(each) for slot, each in (still | stacks).items()}
            parents = (Parent(DRAW), *variable.parents)
            found.append(variable.changed(parents=parents, tables=tables, counts={}, rule=None))
        return self.model.updated(found)


def batches(
    model: Model, given: Columns, count: int, drawn: Sequence[Variable] = (), random: Any = None
) -> Iterator[Batch]:
    """For `count` values of some parameters. With `random` they are draws, as are some tables."""
    values = with_derived(model, given, are_draws=random is not None)
    users = [v for v in model.with_utilities().variables.values() if uses(v) & values.keys()]
    entries = sum(table.size for each in (*users, *drawn) for table in each.tables.values())
    at_once = max(1, _ENTRIES_AT_ONCE // (1 + entries))
    posteriors = {}
    for variable in drawn:
        from bayesnet.variation.tables import Posterior

        posteriors[variable] = {s: Posterior(model, variable, s, random) for s in variable.counts}
    for start in range(0, count, at_once):
        size = min(at_once, count - start)
        part = {name: each[start : start + size] for name, each in values.items()}
        stacks = {variable: _stacks(model, variable, part) for variable in users}
        for variable, by_slot in posteriors.items():
            stacks[variable] = {slot: each.draw(size) for slot, each in by_slot.items()}
        yield Batch(model, size, None if random is None else start, list(given), part, stacks)


def with_value(net: Any, name: str, value: float) -> Any:
    """As `with_parameters` for one, but quicker, and an error names the value."""
    batch = next(batches(net._model, {name: np.array([value])}, 1))
    with batch.naming(0):
        return batch.network(net, 0)


def with_derived(model: Model, given: Columns, *, are_draws: bool, scores: bool = False) -> Columns:
    """These values, and those of the parameters that follow from them.

    With `scores`, what is given are normal scores, which pick quantiles of the uncertainties.
    """
    try:
        return _with_derived(model, given, scores)
    except ModelError:  # once more, one by one, to say at which values
        for i, row in enumerate(zip(*given.values(), strict=True)):
            values = dict(zip(given, row, strict=True))
            with _naming(i if are_draws else None, {} if scores else values):
                _with_derived(model, values, scores)
        raise


def _with_derived(model: Model, given: Values, scores: bool) -> Columns:
    values, moved = dict[str, Any](model.values), {}
    for name in in_order(model) if given else ():
        value, uncertainty, *_ = model.parameters[name]
        if name in given and scores:
            with arithmetic.placed(uncertainty, f"{printable(name)}, uncertainty", None):
                law, arguments = arithmetic.distribution(uncertainty, values)
                moved[name] = Piece(np.array(1.0), law, arguments).quantile(np.asarray(given[name]))
        elif name in given:
            moved[name] = given[name]
        elif isinstance(value, Worked) and value.names & moved.keys():
            with arithmetic.placed(value.text, printable(name), None):
                moved[name] = arithmetic.evaluated(value.text, values)
        values[name] = moved.get(name, value)
    return moved


@contextmanager
def _naming(draw: int | None, values: Values) -> Iterator[None]:
    """An error says at which values it came."""
    try:
        yield
    except BayesNetError as error:
        where = [f"{name} = {value:.6g}" for name, value in values.items()]
        where = where if draw is None else [f"draw {draw}", *where]
        error.args = (error._compose(f"{error.cause} (at {listing(where)})", None, error.remedy),)
        raise


def _stacks(model: Model, variable: Variable, values: Columns) -> _Stacks | None:
    """A rule counts as the table that it gives, at a chain's first step too."""
    stacks, rule = _Stacks(), variable.rule
    names = {slot: names_in(cells) for slot, cells in variable.written_tables.items()}
    if rule is not None:
        names["table"] = rule.uses()
        if variable.chain and "initial" not in variable.tables:
            names["initial"] = rule.uses()
    for slot in (slot for slot in names if names[slot] & values.keys()):
        served: list[Slot] = [slot, *getattr(variable.tables.get(slot), "instances", ())]
        if rule is not None and slot not in variable.tables:
            own = (each for each in variable.tables if isinstance(each, tuple))
            served += [m for m in own if is_first(variable, m, model.plates) == (slot == "initial")]
        known = {name: values[name][:, None] for name in names[slot] & values.keys()}
        indices = indices_of(variable, served, model)
        stack = stacked(variable, slot, {**model.values, **known, **indices}, model)
        if stack is None:
            return None
        stacks.update(zip(served, stack.swapaxes(0, 1), strict=True))
    return stacks


def _tables(variable: Variable, moved: _Stacks) -> _Stacks:
    """Its tables with those that have moved, which keep their arithmetic."""
    tables = {**variable.tables, **moved}
    for slot, before in variable.tables.items():
        if type(before) is WorkedTable and slot in moved:
            instances = {members: tables[members] for members in before.instances}
            tables[slot] = worked_table(moved[slot], before.cells, instances)
    return tables
