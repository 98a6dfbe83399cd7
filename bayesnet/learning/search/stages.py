"""The whole search: a wide one on a few thousand rows, refined on more and more of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bayesnet.learning.search import exact, gaps
from bayesnet.learning.search.constraints import Constraints
from bayesnet.learning.search.families import Families
from bayesnet.learning.search.goal import Goal
from bayesnet.learning.search.joint import JointScores
from bayesnet.learning.search.orders import Effort, Order
from bayesnet.learning.search.sample import Sample
from bayesnet.learning.search.sets import members
from bayesnet.model.equivalence import Graph

Advance = Callable[[float], None]

_FIRST_ROWS = 2_500
_GROWTH = 7
_CHEAP_ROWS = 25_000
_REDRAWS = 4  # at each stage
_WIDE = Effort(slack=math.inf, patience=6)
_NARROW = Effort(slack=1.0, patience=4)


@dataclass(frozen=True)
class Search:
    """A search for the best graph by a score, within constraints."""

    score: str
    constraints: Constraints

    def goal(self, sample: Sample) -> Goal:
        return Goal.of(self.score, self.constraints, sample)

    def run(self, sample: Sample, rng: np.random.Generator, advance: Advance) -> Graph:
        """The best graph that it finds. `advance` gets 1 in all."""
        shuffled = sample.take(rng.permutation(sample.rows))
        empty = shuffled.codes < 0
        filled = shuffled._replace(codes=gaps.drawn_alone(shuffled.codes, sample.sizes, rng))
        has_gaps, is_exact = bool(empty.any()), len(sample.sizes) <= exact.MOST_VARIABLES
        stages = _stages(sample.rows, _REDRAWS if has_gaps else 1)
        if is_exact and not has_gaps:
            stages = stages[-1:]
        order = self.constraints.sorted(rng.permutation(len(sample.sizes)).tolist())
        graph = gaps.first_graph(shuffled.codes[:, :_CHEAP_ROWS], sample.sizes) if has_gaps else []
        for rows in stages:
            seen = filled.head(rows)
            if has_gaps:
                gaps.redraw(seen.codes, empty[:, :rows], seen.sizes, graph, rng)
            if is_exact:
                graph = exact.best_graph(seen.merged(), self.goal(seen))
                advance(1 / len(stages))
                continue
            joint = JointScores(seen.codes, seen.sizes, self.goal(seen).criterion)
            best = Order(order, Families(joint, self.constraints))
            effort = _WIDE if rows <= _CHEAP_ROWS else _NARROW
            best.improve(effort, rng, lambda done: advance(done / len(stages)))
            graph = [members(choice.parents) for choice in best.choices]
        return graph


def _stages(rows: int, repeats: int) -> list[int]:
    """How many rows each search sees."""
    sizes = [rows]
    while sizes[-1] > 2 * _FIRST_ROWS:
        sizes.append(max(_FIRST_ROWS, sizes[-1] // _GROWTH))
    return sorted(sizes * repeats)
