"""Binned variables as the search sees them: as normal scores, and in a few coarse states.

A regression on the scores needs few parameters. A table over the coarse states finds what a line
cannot, such as a U or an exclusive or.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from _bayesnet_native import CodedRows, Families

from bayesnet.data.counting import count
from bayesnet.learning.outline import MOST_OPERATIONS, plan_for_marginals
from bayesnet.learning.regression import normal_scores
from bayesnet.learning.search.gaps import drawn_alone
from bayesnet.learning.search.objective import Objective, Sample
from bayesnet.model.graphs import Graph
from bayesnet.model.model import Model

_COARSE_STATES = 4
_ENTRIES_IN_ALL = 200_000  # in the tables, which must suit a file and a page
_ENTRIES_ANYHOW = 2_000  # in one table: two binned parents, and one of two states
_MOST_TRIALS = 150  # of plans, in thinning
_MOST_ROWS = 20_000  # by which arcs are ranked


class Binned:
    """The rows with their fine codes, and as a sample of `coarse` ones."""

    def __init__(self, fine: Sample, variables: Sequence[int]) -> None:
        self._fine, self._groups = fine, dict[int, np.ndarray]()
        codes, sizes = fine.codes.copy() if variables else fine.codes, list(fine.sizes)
        for variable in variables:
            rows = _rows_by_state(fine, variable)
            quarters = _COARSE_STATES * (rows.cumsum() - rows / 2) // rows.sum()
            merged = np.unique(quarters, return_inverse=True)[1]
            groups = merged if len(rows) > _COARSE_STATES else np.arange(len(rows))
            self._groups[variable], sizes[variable] = groups, int(groups[-1]) + 1
            codes[variable] = np.append(groups, -1)[codes[variable]]
        self.coarse = Sample(codes, fine.weights, sizes)

    def families(self, objective: Objective) -> Families:
        """What scores and chooses parents. The objective's sample is the first coarse rows."""
        return Families(
            CodedRows(*objective.sample),
            penalty=objective.surcharge * objective.criterion.penalty,
            strength=objective.criterion.strength or 0,
            demands=objective.constraints.demands,
            max_parents=objective.constraints.max_parents,
            most_entries=objective.most_entries,
            tie=objective.tie,
            bins=self._for_regressions(objective) if self._groups else (),
        )

    def _for_regressions(self, objective: Objective) -> tuple[object, ...]:
        """A cell that was empty has the score of the coarse state that was drawn for it."""
        fine, lines = self._fine.head(objective.sample.rows), []
        for variable, groups in self._groups.items():
            by_bin, codes = _rows_by_state(fine, variable), fine.codes[variable]
            drawn = normal_scores(np.bincount(groups, by_bin))[objective.sample.codes[variable]]
            lines.append(np.where(codes < 0, drawn, normal_scores(by_bin)[codes]))
        most = min(max(_ENTRIES_IN_ALL / len(fine.sizes), _ENTRIES_ANYHOW), objective.most_entries)
        return objective.price, list(self._groups), lines, fine.sizes, most


def _rows_by_state(sample: Sample, variable: int) -> np.ndarray:
    return count([sample.codes[variable]], [sample.sizes[variable]], sample.weights) + 1e-9


def thinned(graph: Graph, objective: Objective, outline: Callable[[Graph], Model]) -> Graph:
    """The graph without the weakest arcs at binned variables, if they make it slow to ask."""

    def operations(graph: Graph) -> float:
        return plan_for_marginals(outline(graph))[1].operations

    if not objective.binned or operations(graph) <= MOST_OPERATIONS:
        return graph
    waiting = _ranked(graph, objective)
    kept = [tuple(p for p in own if (p, child) not in waiting) for child, own in enumerate(graph)]
    limit, at_once = max(MOST_OPERATIONS, 2 * operations(kept)), len(waiting) // 2 or 1
    for _ in range(_MOST_TRIALS):
        if not waiting:
            break
        trial = list(kept)
        for parent, child in waiting[:at_once]:
            trial[child] = tuple(sorted((*trial[child], parent)))
        if operations(trial) <= limit:
            kept, waiting = trial, waiting[at_once:]
            at_once = max(at_once, 2)
        elif at_once > 1:
            at_once //= 2
        else:
            del waiting[0]
    return kept


def _ranked(graph: Graph, objective: Objective) -> list[tuple[int, int]]:
    """The free arcs at binned variables, by what each adds to its child's better parents."""
    rng, sample = np.random.default_rng(0), objective.sample
    binned = Binned(sample.take(rng.permutation(sample.rows)[:_MOST_ROWS]), objective.binned)
    score = binned.families(replace(objective, sample=drawn_alone(binned.coarse, rng))).score_of
    worth = {}
    for child, parents in enumerate(graph):
        free = [p for p in parents if {p, child} & {*objective.binned}]
        free = [p for p in free if p not in objective.constraints.required[child]]
        taken, least = [p for p in parents if p not in free], np.inf
        while free:
            after, best = max((score(child, [*taken, p]), p) for p in free)
            worth[best, child] = least = min(least, after - score(child, taken))
            taken.append(best)
            free.remove(best)
    return sorted(worth, key=lambda arc: -worth[arc])
