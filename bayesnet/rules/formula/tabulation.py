"""Working a formula out for every combination of its parents' states, at a bounded cost."""

import math
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import counted, printable
from bayesnet.errors import TooLargeError
from bayesnet.model.bins import spelled
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import ANY_NUMBER, Parent
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.evaluation import Grid, evaluate
from bayesnet.rules.formula.results import Results
from bayesnet.rules.formula.steps import Step
from bayesnet.rules.formula.syntax import operations
from bayesnet.rules.formula.terms import Terms, is_state
from bayesnet.rules.formula.tree import Term

# Costs are in steps, each about a nanosecond's work on one number.
_OPERATION_STEPS, _RESULT_STEPS = 3, 20
_FEW_RESULTS, _FEW_WHOLE_RESULTS = 16, 1024
_CELLS = 2**16  # in a block: few enough that its arrays stay in the processor's cache


def table(terms: Terms) -> tuple[np.ndarray, float]:
    """The probabilities of the variable's states, and the most that fell outside them.

    There is a row for each combination of `terms.sources`. If every row is certain, it is just the
    position of its state.
    """
    results, size = Results(terms), len(terms.inputs.child.states)
    tree = results.position(terms.tree)
    if not tree.draws:
        return np.concatenate(list(worked_out(terms, tree, int))), 0.0
    rows, done = np.empty((math.prod(len(v.states) for v in terms.sources.values()), size)), 0
    for grid, shape in _blocks(terms, size):
        part = rows[done : done + math.prod(shape)]
        part.reshape(*shape, size)[:] = results.masses(tree, grid)
        done += len(part)
    return rows, results.lost


def worked_out(terms: Terms, term: Term, kind: type = float) -> Iterator[np.ndarray]:
    """What a bound term comes to in each row, block by block."""
    for grid, shape in _blocks(terms):
        yield np.broadcast_to(evaluate(term, grid, kind), shape).ravel()


def _blocks(terms: Terms, size: int = 0) -> Iterator[tuple[Grid, tuple[int, int]]]:
    """The rows in order, as blocks with their shapes. Each may have `size` probabilities.

    The last parents run along a block's second axis and the others along its first, so a part of
    the formula that has parents of only one kind is worked out for few cells.
    """
    sizes = [len(source.states) for source in terms.sources.values()]
    _check_cost(terms, math.prod(sizes), size)
    rows = max(1, _CELLS // (size or 1))
    split = next(i for i in range(len(sizes) + 1) if math.prod(sizes[i:]) <= max(1, rows // 16))
    down, across = math.prod(sizes[:split]), math.prod(sizes[split:])
    inner = np.unravel_index(np.arange(across), [1, *sizes[split:]])[1:]
    for start in range(0, down, rows // across):
        numbers = np.arange(start, min(down, start + rows // across))
        outer = [code[:, None] for code in np.unravel_index(numbers, [1, *sizes[:split]])[1:]]
        codes = dict(zip(terms.sources, [*outer, *inner], strict=True))
        yield Grid(codes, variables=terms.inputs.known), (len(numbers), across)


def _check_cost(terms: Terms, rows: int, size: int) -> None:
    tree, inputs = terms.source.tree, terms.inputs
    checked_shape(inputs.child.label, [*inputs.sizes, 1], inputs.place)
    steps = _RESULT_STEPS * len(tree.leaves()) * (size or 1)
    # Many states make for small blocks, in which each operation has more overhead.
    steps += operations(tree) * (_OPERATION_STEPS + size // 8)
    steps += size * sum(DISTRIBUTIONS[t.op].cost for t in tree.walk() if t.op in DISTRIBUTIONS)
    if rows * steps > limits.FORMULA_STEPS:
        raise TooLargeError(
            f"{printable(inputs.child.label)}: to work the formula out for {counted(rows, 'row')} "
            f"takes about {rows * steps:.1e} steps; the limit is "
            f"{limits.FORMULA_STEPS:.0e}. Split it among variables with fewer parents",
            place=inputs.place,
        )


def most_outside(terms: Terms) -> float:
    """The most that falls outside the states, as far as the parents' bins reach."""
    results = Results(terms)
    step = Step(results.position(terms.tree), results)
    step.term(_trial(terms, step, 2**9, beyond=1e-6))
    return results.lost


def _trial(terms: Terms, whole: Step, rows: int, beyond: float) -> Grid:
    """Rows from all over the parents' bins, many at their ends. A number without bins is NaN."""
    random, values = np.random.default_rng(0), {}
    codes = {parent: random.integers(size, size=rows) for parent, size in whole.states.items()}
    for parent in whole.numbers:
        bins = terms.inputs.sources[cast(Parent, parent)].scale.bins
        edges = bins.edges.copy() if bins and (bins.cuts or bins.range) else np.full(2, np.nan)
        for end, inner, side in (0, 1, -1), (-1, -2, 1):
            if np.isinf(edges[end]):
                edges[end] = edges[inner] + side * beyond * (1 + abs(edges[inner]))
        chosen = random.integers(len(edges) - 1, size=rows)
        shares = random.uniform(-0.3, 1.3, rows).clip(1e-9, 1 - 1e-9)
        values[parent] = edges[chosen] + shares * np.diff(edges)[chosen]
    return Grid(codes, values, faults=[])


def states(terms: Terms) -> tuple[str, ...]:
    """The states of a variable that lists none: whatever its formula may come to."""
    tree, leaves = terms.tree, terms.tree.leaves()
    if len(leaves) > 1 and all(is_state(t) and t.name.strip() not in ("", "_") for t in leaves):
        return tuple(dict.fromkeys(leaf.name for leaf in leaves))
    if terms.spans_plates:
        return ANY_NUMBER
    if tree.op == "binomial" and not (trials := Step(terms.number(tree.parts[0]))).numbers:
        most = max(0, *(round(part.max()) for part in worked_out(terms, trials.tree)))
        is_loose = any(source.states == ANY_NUMBER for source in terms.sources.values())
        if most < (_FEW_RESULTS if is_loose else limits.FORMULA_STATES):
            return tuple(map(str, range(most + 1)))
    if tree.draws:
        if any(map(is_state, leaves)):
            raise tree.error("the variable needs states for this to fall into")
        return ANY_NUMBER
    if (owner := terms.owner(tree)) is not None:
        copies = owner.scale.is_spread and all(t.op == "parent" for t in tree.leaves("min", "max"))
        if (copies and not owner.is_number) or not terms.has_numbers(tree):
            return owner.states
    if (whole := Step(terms.number(tree))).numbers:
        return _results_of_numbers(terms, whole)
    return _distinct_results(terms, worked_out(terms, whole.tree))


def _results_of_numbers(terms: Terms, whole: Step) -> tuple[str, ...]:
    """A formula that only compares or rounds numbers with bins has few results, for its states."""
    for parent, matters in whole.numbers.items():
        bins = terms.inputs.sources[cast(Parent, parent)].scale.bins
        if bins is None or (matters and np.isinf(bins.edges).any()):
            return ANY_NUMBER
    grid = _trial(terms, whole, 2**15, beyond=1e30)
    fixed = [leaf.value for leaf in whole.tree.leaves() if leaf.op == "number"]
    found = np.union1d(evaluate(whole.tree, grid), fixed)
    most = _FEW_RESULTS if (found % 1).any() else _FEW_WHOLE_RESULTS
    return ANY_NUMBER if len(found) > most or grid.faults else _distinct_results(terms, [found])


def _distinct_results(terms: Terms, parts: Iterable[np.ndarray]) -> tuple[str, ...]:
    distinct, inputs = np.empty(0), terms.inputs
    for part in parts:
        distinct = np.union1d(distinct, part)
        rounded = _twelve_digits(distinct)
        if len(rounded) > limits.FORMULA_STATES:
            cause = f"the formula has over {limits.FORMULA_STATES:,} distinct results. Give it bins"
            raise TooLargeError(f"{printable(inputs.child.label)}: {cause}", place=inputs.place)
        checked_shape(inputs.child.label, [*inputs.sizes, len(rounded)], inputs.place)
    return tuple(spelled(float(f"{x:.12g}") if x % 1 else x) for x in rounded.tolist())


def _twelve_digits(rising: np.ndarray) -> np.ndarray:
    """The numbers, without those that only repeat the one before to twelve digits."""
    apart = np.diff(rising) > 2e-12 * np.abs(rising[1:])
    both_whole = (rising[1:] % 1 == 0) & (rising[:-1] % 1 == 0)
    return rising[np.r_[True, apart | both_whole]]
