"""Where to cut a number for the sake of another that is worked out from it.

A step is taken as linear across a cell, which would miss the least value of X ** 2, and as even
within it, which would miss that N / 2 is exactly 5000 for one value of the count N.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesnet.inference.refinement.cells import divided
from bayesnet.inference.refinement.graph import Graph, Node
from bayesnet.inference.refinement.tables import Family
from bayesnet.rules.formula.evaluation import ROUNDING, Grid
from bayesnet.rules.formula.steps import Input

_ZOOMS, _POINTS = 8, 65

_Curve = Callable[[np.ndarray], np.ndarray]


def landmarks(family: Family, node: Node, name: Input) -> set[float]:
    """New cuts for a number that a plain step reads. Its first and last states are tried."""
    number, edges, found = node.numbers[name], family.cells[name].edges, []
    for end in 0, -1:
        if number.countable and len(node.free) == 1 and node.cuts:
            near = _crossings(_curve(family, name, end), edges, np.array(list(node.cuts)))
            found += [round(x) if number.whole else float(f"{x:.11g}") for x in near]
        elif node.step.curves and not (node.breaks or number.whole):
            xs, known = divided(edges, 4, False), np.sort(list(number.cuts))
            found += _turns(_curve(family, name, end), xs, known)
    return set(found) - number.cuts


def pinned(graph: Graph) -> dict[str, float]:
    """The numbers that a reading without noise puts just on one of their cuts.

    Cells would share such a number between the two sides, so it has to be given as evidence.
    """
    found = {}
    for node in graph.nodes:
        step = node.step
        is_one_to_one = not (step.draws or step.size or step.curves or node.breaks or step.states)
        if node.observed and is_one_to_one and len(node.numbers) == len(node.free) == 1:
            ((name, number),) = node.numbers.items()
            is_open = not (number.part or number.countable or number.owner in graph.known.findings)
            if number.cuts and is_open:
                cuts = np.array(list(number.cuts))
                first, *others = step.term(Grid({}, {name: cuts}, faults=[]))
                hits = cuts[np.isclose(first.arguments[0], node.value or 0, ROUNDING, 0)]
                if len(hits) == 1 and not others:
                    found[graph.numbers.name(number.owner)] = float(hits[0])
    return found


def _curve(family: Family, name: Input, end: Any) -> _Curve:
    """The step as a function of one number. Any other is held at a usual value."""
    usual = {each: cells.middles[cells.size // 2] for each, cells in family.cells.items()}
    numbers = {each: np.asarray(x) for each, x in {**family.numbers, **usual}.items()}
    codes = {parent: end if state is None else state for parent, state in family.states.items()}

    def curve(x: np.ndarray) -> Any:
        grid = Grid(codes, numbers | {name: x}, faults=[])
        return family.step.term(grid)[end].arguments[0] + 0 * x

    return curve


def _crossings(curve: _Curve, xs: np.ndarray, levels: np.ndarray) -> list[float]:
    """Where the curve passes each level."""
    sides = np.sign(curve(xs) - levels[:, None])
    level, at = np.nonzero(np.abs(np.diff(sides)) > 0)
    found = _lowest(lambda x: np.abs(curve(x) - levels[level]), xs[at], xs[at + 1])
    return list(found.tolist())


def _turns(curve: _Curve, xs: np.ndarray, known: np.ndarray) -> list[float]:
    """The peaks and troughs that are not cut yet."""
    rises = np.sign(np.diff(curve(xs)))
    at = np.flatnonzero(rises[:-1] * rises[1:] < 0)
    at = at[known.searchsorted(xs[at]) == known.searchsorted(xs[at + 2], "right")]
    found = _lowest(lambda x: -rises[at] * curve(x), xs[at], xs[at + 2])
    digits = 6 - np.log10(xs[at + 2] - xs[at]).astype(int)
    return list(map(round, found.tolist(), digits.tolist()))


def _lowest(curve: _Curve, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    """Where the curve is lowest within each interval."""
    for _ in range(_ZOOMS if len(lows) else 0):
        xs, step = np.linspace(lows, highs, _POINTS, retstep=True)
        best = xs[curve(xs).argmin(axis=0), np.arange(len(lows))]
        lows, highs = best - step, best + step
    return lows / 2 + highs / 2
