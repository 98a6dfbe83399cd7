"""What a bound formula comes to, over a grid of its parents' states and numbers."""

from collections.abc import Callable, Mapping
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import listing
from bayesnet.model.variable import Parent, Variable
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.tree import Term

ROUNDING = 1e-13
"""Numbers that differ by less than this share count as equal, so that 0.1 + 0.2 is 0.3."""


class Grid(NamedTuple):
    """Arrays that broadcast together: the positions of some parents' states, and others' numbers.

    Given a list of `faults`, it notes where they are. Otherwise it raises the first, with the
    states' names from `variables`. `guards` are the conditions of the branch in hand: elsewhere a
    fault does not count.
    """

    codes: Mapping[Parent, Any] = {}
    numbers: Mapping[Any, Any] = {}
    faults: list[np.ndarray] | None = None
    variables: Mapping[str, Variable] = {}
    guards: tuple[np.ndarray, ...] = ()

    def where(self, condition: np.ndarray) -> "Grid":
        return self._replace(guards=(*self.guards, condition))

    def matters(self) -> np.ndarray:
        """Where the branch in hand is taken."""
        return reduce(np.logical_and, self.guards, np.array(True))

    def require(self, holds: Any, term: Term, cause: Callable[..., str], *shown: Any) -> None:
        """Raise where something fails to hold. `cause` is given the values of `shown` there."""
        if holds.all() or not (fails := ~holds & self.matters()).any():
            return
        if self.faults is not None:
            self.faults.append(fails)
            return
        parents = {**self.codes, **self.numbers}
        fails, *arrays = np.broadcast_arrays(fails, *parents.values(), *shown)
        found = [array.flat[fails.argmax()].item() for array in arrays]
        states = [
            f"{p} = {f'{x:.6g}' if p in self.numbers else self.variables[p.name].states[x]}"
            for p, x in zip(parents, found, strict=False)
        ]
        given = f"given {listing(states, 30)}, " if states else ""
        raise term.error(given + cause(*found[len(states) :]))

    def faulty(self) -> np.ndarray:
        return reduce(np.logical_or, self.faults or (), np.array(False))


def _add(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    total = a + b
    return np.where(np.abs(total) < ROUNDING * np.abs(a), 0.0, total)


def _minus_exp(a: np.ndarray, x: np.ndarray) -> np.ndarray:
    """a − exp(x). A chance such as 1 − exp(−1e-14) keeps its digits."""
    return np.where(a == 1, 0.0 - np.expm1(x), _add(a, -np.exp(x)))


def _round(x: np.ndarray, digits: Any = 0.0) -> np.ndarray:
    scale = 10.0 ** np.round(digits)
    return np.round(x * scale) / scale


def _log(x: np.ndarray, base: np.ndarray | None = None) -> np.ndarray:
    return np.log(x) if base is None else np.log(x) / np.where(base > 0, np.log(base), np.nan)


def _less(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    if a.size < b.size:  # the margin goes on the side where it costs less
        return a + ROUNDING * np.abs(a) < b
    return a < b - ROUNDING * np.abs(b)


_OPERATIONS: dict[str, Callable[..., np.ndarray]] = {
    "+": _add,
    "-": lambda a, b: _add(a, -b),
    "*": np.multiply,
    "/": np.divide,
    "**": np.power,
    "plus": np.positive,
    "minus": np.negative,
    "<": _less,
    ">": lambda a, b: _less(b, a),
    "<=": lambda a, b: ~_less(b, a),
    ">=": lambda a, b: ~_less(a, b),
    "==": lambda a, b: ~(_less(a, b) | _less(b, a)),
    "!=": lambda a, b: _less(a, b) | _less(b, a),
    "not": np.logical_not,
    "sum": lambda *xs: reduce(_add, xs),
    "mean": lambda *xs: reduce(_add, xs) / len(xs),
    "min": lambda *xs: reduce(np.minimum, xs),
    "max": lambda *xs: reduce(np.maximum, xs),
    "abs": np.abs,
    "round": _round,
    "exp": np.exp,
    "log": _log,
    "sqrt": np.sqrt,
    "logistic": lambda x: 1 / (1 + np.exp(-x)),
    "normal at a score": lambda mean, sd, score: np.where(sd >= 0, mean + sd * score, np.nan),
}


def evaluate(term: Term, grid: Grid, kind: type = float) -> np.ndarray:
    """Of a term that draws nothing: as numbers, or as truths or positions by its `kind`."""
    match term.op:
        case "number":
            found = term.value
        case "read":
            found = grid.numbers[term.name]
        case "lookup":
            found = np.array(term.value, kind)[grid.codes[term.name]]
        case "to state":
            found = term.value(evaluate(term.parts[0], grid), grid, term)
        case "if":
            test, if_true, if_false = term.parts
            holds = evaluate(test, grid, bool)
            first = evaluate(if_true, grid.where(holds), kind)
            found = np.where(holds, first, evaluate(if_false, grid.where(~holds), kind))
        case "and" | "or":  # a part matters only where those before it leave the answer open
            is_open = np.array(True)
            for part in term.parts:
                holds = evaluate(part, grid.where(is_open), bool)
                is_open = is_open & (holds if term.op == "and" else ~holds)
            found = is_open if term.op == "and" else ~is_open
        case _:
            apply, parts = _OPERATIONS[term.op], term.parts
            if term.op == "-" and parts[1].op == "exp":
                apply, parts = _minus_exp, (parts[0], *parts[1].parts)
            found = apply(*[evaluate(part, grid) for part in parts])
            grid.require(np.isfinite(found), term, lambda: "this is not a finite number")
    return np.asarray(found, kind)


def arguments(draw: Term, grid: Grid) -> list[np.ndarray]:
    """A distribution's parameters, which must be valid."""
    law, values = DISTRIBUTIONS[draw.op], [evaluate(part, grid) for part in draw.parts]
    if law.parameters[-1] == "p":  # a sum of chances may pass 1 by rounding
        values[-1] = np.where(np.abs(values[-1] - 1) < ROUNDING, 1.0, values[-1])

    def fault(*given: float) -> str:
        return f"this is {draw.op}({', '.join(f'{x:.12g}' for x in given)}), but {law.demand}"

    grid.require(law.allows(*values), draw, fault, *values)
    return values


def chances(test: Term, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """P(true) and P(false), for a condition in which each `bernoulli` is a draw of its own."""
    if test.op == "bernoulli" or not test.draws:
        true = arguments(test, grid)[0] if test.draws else evaluate(test, grid)
        return true, np.asarray(1 - true)
    if test.op == "not":
        return chances(test.parts[0], grid)[::-1]
    still_open, settled = np.array(1.0), np.array(0.0)
    for part in test.parts:
        matters = still_open > 0
        true, false = chances(part, grid.where(matters))
        goes_on, stops = (true, false) if test.op == "and" else (false, true)
        settled = settled + np.where(matters, still_open * stops, 0)
        still_open = np.where(matters, still_open * goes_on, 0)
    return (still_open, settled) if test.op == "and" else (settled, still_open)
