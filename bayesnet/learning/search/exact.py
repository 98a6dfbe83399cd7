"""The best graph of all, by dynamic programming over sets (Silander and Myllymäki, 2006).

A set of variables is an int with a bit for each, and so an index into an array over all sets.
"""

import numpy as np
from _bayesnet_native import Families

from bayesnet.learning.search.constraints import FORBIDDEN, REQUIRED
from bayesnet.learning.search.objective import Objective
from bayesnet.model.graphs import Graph

MOST_VARIABLES = 10  # each one more doubles the work


def best_graph(objective: Objective, families: Families) -> Graph:
    """The best graph on a set is a last child, with its best parents, on the best of the rest."""
    size = len(objective.sample.sizes)
    within, chosen = _best_within(_family_scores(objective, families))
    by_child, scores, last = within.tolist(), [0.0], [-1]
    for variables in range(1, 1 << size):
        score, child = max(
            (scores[variables ^ 1 << each] + by_child[each][variables ^ 1 << each], each)
            for each in range(size)
            if variables >> each & 1
        )
        scores.append(score)
        last.append(child)
    graph: list[tuple[int, ...]] = [()] * size
    remaining = (1 << size) - 1
    while remaining:
        child = last[remaining]
        remaining ^= 1 << child
        graph[child] = tuple(each for each in range(size) if chosen[child, remaining] >> each & 1)
    return graph


def _best_within(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By child and by set, the best score with parents from that set, and those parents."""
    sets = np.arange(scores.shape[1])
    chosen = np.broadcast_to(sets, scores.shape)
    for variable in range(len(scores)):
        without = sets & ~(1 << variable)
        theirs, their_choice = scores[:, without], chosen[:, without]
        better = (theirs > scores) | ((theirs == scores) & (their_choice > chosen))
        scores, chosen = np.where(better, theirs, scores), np.where(better, their_choice, chosen)
    return scores, chosen


def _family_scores(objective: Objective, families: Families) -> np.ndarray:
    """By child and by set of parents; minus infinity where those parents are not permitted."""
    sample, demands = objective.sample, objective.constraints.demands
    sizes = np.array(sample.sizes, float)
    sets, bits = np.arange(1 << len(sizes)), 1 << np.arange(len(sizes))
    members, itself = (sets & bits[:, None]) > 0, bits[:, None]
    required, forbidden = (demands == REQUIRED) @ itself, (demands == FORBIDDEN) @ itself
    combinations = np.where(members, sizes[:, None], 1).prod(axis=0)
    permitted = (sets == required) | (
        (sets & required == required)
        & (sets & (forbidden | itself) == 0)
        & (members.sum(axis=0) <= objective.constraints.max_parents)
        & (combinations <= np.minimum(sample.total, objective.most_entries // sizes[:, None]))
    )
    scores, parents = np.full(permitted.shape, -np.inf), [list[int]()]
    for variable in range(len(sizes)):
        parents += [[*others, variable] for others in parents]
    for child, chosen in np.argwhere(permitted).tolist():
        score = families.score_of(child, parents[chosen])
        is_unavoidable = score == -np.inf and chosen == required[child, 0]
        scores[child, chosen] = 0 if is_unavoidable else score
    return scores - objective.tie * members.sum(axis=0)  # of equal families, the smaller wins
