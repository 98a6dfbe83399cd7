"""One table for many values at once: for all the instances of a plate, or for many draws."""

import math

import numpy as np

from bayesnet.errors import ModelError
from bayesnet.model.model import Model
from bayesnet.model.parameters import Values, Worked, cells_of
from bayesnet.model.shorthand import ANY
from bayesnet.model.tables import check_rows, check_utilities, give_up
from bayesnet.model.variable import Slot, Variable
from bayesnet.rules.arithmetic import evaluated
from bayesnet.rules.effects import Noisy, higher
from bayesnet.rules.formula import Formula
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.evaluation import Grid, evaluate
from bayesnet.rules.formula.results import Results
from bayesnet.rules.formula.terms import Terms
from bayesnet.rules.formula.tree import FormulaError
from bayesnet.rules.rule import Inputs

_MOST_ENTRIES = 2**24


def follows_rule(variable: Variable, slot: Slot) -> bool:
    """Whether a rule gives that table. It serves a chain's first step too, if nothing else does."""
    return variable.rule is not None and (slot == "table" or slot not in variable.tables)


def stacked(variable: Variable, slot: Slot, values: Values, model: Model) -> np.ndarray | None:
    """A slot's table, with the axes of the values before its own.

    None if the tables must be read one by one, as they must if any is faulty, to say why.
    """
    inputs = Inputs(variable, model.variables, model.plates, first=slot == "initial")
    shape = np.broadcast_shapes(*{getattr(value, "shape", ()) for value in values.values()})
    try:
        with np.errstate(all="ignore"):
            if follows_rule(variable, slot):
                stack = _from_rule(inputs, values, shape)
            else:
                stack = _from_cells(cells_of(variable.tables[slot]), values, shape)
            if stack is not None:
                check = check_rows if variable.kind == "chance" else check_utilities
                check(stack.reshape(-1, stack.shape[-1]), give_up)
                stack.flags.writeable = False
    except (FormulaError, ModelError):
        return None
    return stack


def _from_cells(cells: np.ndarray, values: Values, shape: tuple[int, ...]) -> np.ndarray:
    stack = np.zeros((*shape, cells.size))
    places: dict[str, list[int]] = {}
    for i, cell in enumerate(cells.flat):
        if isinstance(cell, Worked | str):
            places.setdefault(cell.text if isinstance(cell, Worked) else ANY, []).append(i)
        else:
            stack[..., i] = cell
    rests = np.array(places.pop(ANY, []), int)
    for text, where in places.items():
        stack[..., where] = evaluated(text, values)[..., None]
    left = 1 - stack.reshape(*shape, -1, cells.shape[-1]).sum(axis=-1)
    left[(left > -1e-12) & (left < 2e-16)] = 0
    stack[..., rests] = left[..., rests // cells.shape[-1]]
    return stack.reshape(*shape, *cells.shape)


def _from_rule(inputs: Inputs, values: Values, shape: tuple[int, ...]) -> np.ndarray | None:
    child, rule = inputs.child, inputs.child.rule
    entries = math.prod((*shape, *inputs.sizes, len(child.states)))
    if entries > _MOST_ENTRIES or any(map(child.free_plates, child.parents)):
        return None
    if isinstance(rule, Noisy):
        return _from_causes(rule, inputs, values, shape)
    return None if inputs.first else _from_formula(inputs, values, shape)


def _from_causes(rule: Noisy, inputs: Inputs, values: Values, shape: tuple[int, ...]) -> np.ndarray:
    """The leak and then each cause raises the level, or leaves it."""
    size, nothing = len(inputs.child.states), rule.nothing(inputs)
    so_far, leak = nothing[None], ((), [rule.background(inputs)], [0])
    for _, rows, choice in [leak, *rule.written_effects(inputs)]:
        each = [_from_cells(cells_of(row), values, shape) for row in [*rows, nothing]]
        stack = np.stack([each[i] for i in choice], axis=-2)
        own = np.where(stack < 0, np.nan, stack)[..., None, :, :]
        so_far = higher(so_far[..., None, :], own, falling=rule.falls(inputs))
        so_far = so_far.reshape(*shape, -1, size)  # with a row for the parents' states so far
    return np.ascontiguousarray(so_far).reshape(*shape, *inputs.sizes, size)


def _from_formula(inputs: Inputs, values: Values, shape: tuple[int, ...]) -> np.ndarray | None:
    """A formula over plain states, whose only chance is that of `bernoulli`."""
    child, sources, rule = inputs.child, inputs.sources, inputs.child.rule
    has_bins = any(each.scale.bins or each.is_number for each in (child, *sources.values()))
    if has_bins or not isinstance(rule, Formula) or rule.initial:
        return None
    if any(t.op in DISTRIBUTIONS and t.op != "bernoulli" for t in rule.source.tree.walk()):
        return None
    widened = (..., *[None] * len(sources))
    values = {name: each[widened] if np.ndim(each) else each for name, each in values.items()}
    terms = Terms(rule.source.with_values(values), rule.variables, inputs)
    codes = dict(zip(sources, np.indices(inputs.sizes, sparse=True), strict=True))
    grid, results = Grid(codes, variables=inputs.known), Results(terms)
    if child.kind == "utility":
        found = evaluate(terms.number(terms.tree), grid)[..., None]
    else:
        found = results.masses(results.position(terms.tree), grid)
    found = np.broadcast_to(found, (*shape, *inputs.sizes, len(child.states)))
    return np.array(found, float, order="C")
