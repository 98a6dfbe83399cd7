"""The mean outcome under each of two treatments, where the arcs let the rows tell it; or bounds."""

import math
from collections.abc import Set
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from bayesnet.causal.columns import Columns, Study
from bayesnet.causal.regression import regression
from bayesnet.errors import TooLargeError
from bayesnet.model.graphs import parents_first

_SCARCE = 0.02  # a group's share among like rows, against its share among all
_MOST_CELLS = 2**17
_REDRAWS = 400


class Estimate(NamedTuple):
    """`lacking` has, by the treatment's state, the rows that have hardly any like them in it."""

    treated: float
    untreated: float
    error: float  # the standard error of their difference
    lacking: dict[int, np.ndarray]
    unseen: float  # the share of the answer that rests on no like rows


class _Group(NamedTuple):
    """The rows in one state of the treatment, and what they say of every row."""

    members: np.ndarray
    share: float
    chance: np.ndarray  # of being a member
    weights: np.ndarray  # the inverse of that, within a limit
    predicted: np.ndarray  # outcome
    errors: np.ndarray  # of each of the regression's two predictions; 0 for other rows


def _groups(study: Study, states: list[int], given: Set[int]) -> dict[int, _Group]:
    rows, cause, *_, outcome = study
    codes, groups = np.where(np.isnan(outcome), -1, rows.codes[cause]), dict[int, _Group]()
    regress = regression(rows, given, codes + 1)
    for state in states:
        members = codes == state
        if mirror := [group for group in groups.values() if (group.members != members).all()]:
            chance = 1 - mirror[0].chance
        else:
            chance = regress(members, np.ones_like(members))[0]
        predictions, share = regress(outcome, members), rows.mean(members)
        weights = 1 / np.maximum(chance, _SCARCE * share)
        errors = np.where(members, outcome - predictions, 0)
        groups[state] = _Group(members, share, chance, weights, predictions[0], errors)
    return groups


def _estimate(rows: Columns, scores: list[np.ndarray], groups: dict[int, _Group]) -> Estimate:
    """From each row's score under each treatment, by each of the two kinds of `errors`."""
    (treated, treated_apart), (untreated, untreated_apart) = scores
    spread = treated_apart - untreated_apart - rows.mean(treated - untreated)
    error = math.sqrt(rows.squares @ spread**2) / rows.weights.sum()
    lacking = {state: group.chance < _SCARCE * group.share for state, group in groups.items()}
    unseen = rows.mean(np.any(list(lacking.values()), axis=0))
    return Estimate(rows.mean(treated), rows.mean(untreated), error, lacking, unseen)


def without_path(study: Study, _: Set[int]) -> Estimate:
    mean = study.rows.mean(study.outcome)
    return Estimate(mean, mean, 0, {}, 0)


def by_adjustment(study: Study, given: Set[int]) -> Estimate:
    """Augmented inverse probability weighting (Robins, Rotnitzky and Zhao, 1994)."""
    groups = _groups(study, study.states, given)
    scores = [group.predicted + group.weights * group.errors for group in groups.values()]
    return _estimate(study.rows, scores, groups)


def by_front_door(study: Study, mediators: Set[int]) -> Estimate:
    """The front door's efficient influence function (Fulcher and others, 2020)."""
    rows, cause, states, _, outcome = study
    groups = _groups(study, np.unique(rows.codes[cause]).tolist(), mediators)

    def scores(treated: _Group) -> np.ndarray:
        total, within = np.zeros((2, len(outcome))), treated.members / treated.share
        for group in groups.values():
            mean = rows.mean(within * group.predicted)
            ratio = treated.chance / treated.share * group.weights
            total += group.members * mean
            total += group.share * (within * (group.predicted - mean) + ratio * group.errors)
        return total

    return _estimate(rows, [scores(groups[state]) for state in states], groups)


def by_formula(study: Study, used: Set[int]) -> Estimate:
    """Tian and Pearl's formula on the rows' joint table, with a Bayesian bootstrap of its cells.

    The formula is linear in the outcome's table, so each cell's mean can take that table's place.
    """
    rows, cause, states, effect, outcome = study
    graph = replace(rows.graph, hidden=set(range(len(rows.graph.names))) - {cause, effect, *used})
    order = [n for n in parents_first([effect], graph.parents.__getitem__) if n not in graph.hidden]
    shape = [len(rows.variables[node].states) for node in order[:-1]]
    if (size := math.prod(shape)) > _MOST_CELLS:
        raise TooLargeError(
            f"The formula for this effect needs a table of {size:,} cells; the limit is "
            f"{_MOST_CELLS:,}. Group the values of {', '.join(graph.named(order[:-1]))}"
        )
    low, span = outcome.min(), np.ptp(outcome) or 1
    scaled = (outcome - low) / span
    cells = np.ravel_multi_index([rows.codes[node] for node in order[:-1]], shape)
    counts = np.bincount(cells, rows.weights, size) + 1e-12
    means = (np.bincount(cells, rows.weights * scaled, size) + 1e-12 * rows.mean(scaled)) / counts
    squares = np.bincount(cells, rows.squares * (scaled - means[cells]) ** 2, size)
    errors = np.sqrt(squares + scaled.var()) / np.maximum(counts, 1)
    reductions = list(graph.reductions({cause}, {effect}))

    def answers(counts: np.ndarray, means: np.ndarray) -> np.ndarray:
        joint = (counts[:, None] * np.column_stack([1 - means, means])).reshape(*shape, 2)
        factors = (_factor(joint / joint.sum(), order, steps) for steps in reductions)
        table = math.prod(factors, start=np.ones(joint.shape)).take(states, order.index(cause))
        # An axis that is neither summed over nor set does not matter, so it is averaged.
        table = np.moveaxis(table, order.index(cause), 0).reshape(2, -1, 2).sum(axis=1)
        return table[:, 1] / table.sum(axis=1)

    rng, is_empty = np.random.default_rng(0), counts < 1e-11
    drawn = [answers(rng.gamma(counts) + 1e-12, rng.normal(means, errors)) for _ in range(_REDRAWS)]
    unseen = (answers(counts, is_empty * 1.0)).max()
    treated, untreated = (low + span * answers(counts, means)).tolist()
    return Estimate(treated, untreated, np.diff(drawn).std() * span, {}, float(unseen))


def _factor(table: np.ndarray, order: list[int], steps: list[set[int]]) -> np.ndarray:
    """Q of the last set, from the joint table: sum to ancestors, and take a district's part."""
    held = set(order)

    def summed(nodes: Set[int]) -> np.ndarray:
        return table.sum(tuple(map(order.index, nodes)), keepdims=True)

    for ancestors, district in zip(steps[::2], steps[1::2], strict=True):
        table, part, later = summed(held - ancestors), np.ones(()), set[int]()
        for node in (node for node in reversed(order) if node in ancestors):
            if node in district:
                part = part * summed(later) / summed(later | {node})
            later.add(node)
        table, held = part, district
    return table


def bounds(
    study: Study, instruments: list[int], *, is_event: bool
) -> tuple[tuple[float, float], str]:
    """The narrowest bounds, whatever confounds it, and whose they are. A number is scaled to 1."""
    rows, cause, states, _, outcome = study
    low, high = (0, 1) if is_event else (np.nanmin(outcome), np.nanmax(outcome))
    chances = (outcome - low) / (high - low or 1)
    members = (rows.codes[cause][:, None] == states) * rows.weights[:, None]
    # Each row's weight, by its treatment and by whether its outcome counts as 0 or as 1.
    shares = members[:, :, None] * np.nan_to_num(np.column_stack([1 - chances, chances]))[:, None]
    treated, untreated = shares.sum(axis=0) / rows.weights.sum()
    ends = np.array([treated[1] + untreated[0] - 1, 1 - treated[0] - untreated[1]])
    whose = "Manski's" + (", since the rows contradict the instruments" if instruments else "")
    for node in instruments:
        strata = (rows.codes[node] == state for state in np.unique(rows.codes[node]) if state >= 0)
        found = _balke_pearl(np.array([shares[s].sum(0) / rows.weights[s].sum() for s in strata]))
        if found is not None and np.ptp(found) <= np.ptp(ends) + 1e-9:
            ends, whose = found, f"Balke and Pearl's, with the instrument {rows.graph.names[node]}"
    return (float(ends[0] * (high - low)), float(ends[1] * (high - low))), whose


def _balke_pearl(seen: np.ndarray) -> np.ndarray | None:
    """The ends of a linear program, from P(treatment, outcome | instrument). None if it is empty.

    The unknowns are the shares of the four pairs of outcomes that a row may have under the two
    treatments. In each state of the instrument, any set of cells must fit within the pairs that
    could have led to them, and by Hall's theorem that is enough.
    """
    from scipy.optimize import linprog

    pairs = cells = np.array(list(product((0, 1), repeat=2)))
    leads_to = np.array([pairs[:, treatment] == outcome for treatment, outcome in cells])
    sets = np.array(list(product((0, 1), repeat=len(cells))))
    room, needed = np.sign(sets @ leads_to), (seen.reshape(-1, 4) @ sets.T).max(axis=0)
    gain = pairs[:, 0] - pairs[:, 1]
    low, high = (linprog(sign * gain, -room, -needed, np.ones((1, 4)), [1]) for sign in (1, -1))
    return np.array([low.fun, -high.fun]) if low.success and high.success else None
