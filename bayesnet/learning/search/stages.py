"""The whole search: a wide one on a few thousand rows, refined on more and more of them."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from _bayesnet_native import OrderSearch

from bayesnet.learning.search import exact, gaps
from bayesnet.learning.search.binned import Binned
from bayesnet.learning.search.objective import Objective
from bayesnet.model.graphs import Graph

Advance = Callable[[float], None]

_FIRST_ROWS = 2_500
_GROWTH = 7
_CHEAP_ROWS = 25_000
_REDRAWS = 4  # at each stage
_WORTH_GOING_ON = 0.05  # per variable and sweep. Wide frames go on making tiny gains for long
_MOVES_AT_ONCE = 64
_MOST_ANNEALED = 300  # variables. A sweep's cost grows with their square
_HOTTEST = 8.0  # what a turn may lose on average, in the prices of a variable's parameters
_COOLEST = 0.25  # and at the end, in those of one
_WARM_SWEEPS = 30  # in which a turn may lose
_PATIENCE = 3  # sweeps in a row that may gain next to nothing
_WIDE, _NARROW = 2.0, 0.2  # a variable slides on until the score has fallen by so many prices


def search(
    whole: Objective, rng: np.random.Generator, advance: Advance = lambda done: None
) -> Graph:
    """The best graph that it finds. The progress reported to `advance` adds up to 1."""
    sample = gaps.split_heavy_rows(whole.sample)
    binned = Binned(sample.take(rng.permutation(sample.rows)), whole.binned)
    empty, filled = binned.coarse.codes < 0, gaps.drawn_alone(binned.coarse, rng)
    has_gaps, is_exact = bool(empty.any()), len(sample.sizes) <= exact.MOST_VARIABLES
    stages = _stages(sample.rows, _REDRAWS if has_gaps else 1)
    if is_exact and not has_gaps:
        stages = stages[-1:]
    # With bins, a drawn cell repeats what the known ones tell, chance and all.
    surcharge = 1 / max(1 - empty.mean(), 0.1) ** 2 if whole.binned else 1
    order = whole.constraints.sorted(range(len(sample.sizes)))
    graph = gaps.first_graph(binned.coarse.head(_CHEAP_ROWS)) if has_gaps else []
    for stage, rows in enumerate(stages):
        seen = filled.head(rows)
        if has_gaps:
            gaps.redraw(seen, empty[:, :rows], graph, rng)
        seen = seen if whole.binned else seen.merged()
        objective = replace(whole, sample=seen, surcharge=surcharge)
        if is_exact:
            graph = exact.best_graph(objective, binned.families(objective))
            advance(1 / len(stages))
            continue
        is_cheap, is_middle = rows <= _CHEAP_ROWS, not has_gaps or stage % _REDRAWS == _REDRAWS // 2
        warm = _WARM_SWEEPS if is_cheap and is_middle and len(order) <= _MOST_ANNEALED else 0
        found = OrderSearch(binned.families(objective), order)
        for done in _improve(found, objective, _WIDE if is_cheap else _NARROW, warm, rng):
            advance(done / len(stages))
        order, graph = found.order, found.parents()
    return graph


def _improve(
    orders: OrderSearch, objective: Objective, slack: float, warm: int, rng: np.random.Generator
) -> Iterator[float]:
    """Simulated annealing: move each variable and turn each arc, until the score stops rising.

    It yields its progress, in shares that shrink, as the sweeps cannot be foreseen.
    """
    size, idle, left = len(orders.order), 0, 1.0
    hottest = _HOTTEST * max(sum(objective.sample.sizes) / size - 1, 1)
    temperatures = list(objective.price * np.geomspace(_COOLEST, hottest, warm))
    while idle < _PATIENCE:
        temperature = temperatures.pop() if temperatures else 0.0
        # Once cooled, it slides all the way: where columns determine others, deep dips hide gains.
        reach = np.inf if warm and not temperature else slack * objective.price
        variables, gained = rng.permutation(size), 0.0
        for start in range(0, size, _MOVES_AT_ONCE):
            some = variables[start : start + _MOVES_AT_ONCE]
            gained += orders.move(some, rng.random(len(some)), reach)
            gained += orders.turn(some, rng.exponential(temperature, len(some)))
            yield (step := left * len(some) / (8 * size))
            left -= step
        is_idle = not temperature and gained <= max(_WORTH_GOING_ON, objective.tie) * size
        idle = idle + 1 if is_idle else 0
    yield left


def _stages(rows: int, repeats: int) -> list[int]:
    """How many rows each search sees."""
    sizes = [rows]
    while sizes[-1] > 2 * _FIRST_ROWS:
        sizes.append(max(_FIRST_ROWS, sizes[-1] // _GROWTH))
    return sorted(sizes * repeats)
