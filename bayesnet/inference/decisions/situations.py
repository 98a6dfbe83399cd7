"""What following a strategy leads to: the situations that each decision can meet."""

from typing import NamedTuple

import numpy as np

from bayesnet.inference.decisions.buckets import Belief, BucketTree
from bayesnet.inference.decisions.diagram import Factor, Policy
from bayesnet.inference.decisions.solving import Solution

# ln of the chance that a decision strays from its policy. It is too small to move any expectation,
# and yet the situations that only straying leads to stay possible, with utilities of their own.
_LOG_OF_STRAYING = -1000.0
_ROUNDING = 1e-11


class Situations(NamedTuple):
    """A row for each combination of states that matters to one decision, and can occur."""

    known: tuple[int, ...]
    states: np.ndarray  # a column for each of `known`
    best: np.ndarray
    utilities: np.ndarray  # the expected total, with a column for each option


def strategy_tree(solution: Solution) -> BucketTree:
    """The beliefs of someone who follows the policies."""
    diagram, findings, policies = solution.diagram, solution.findings, solution.policies
    utilities = diagram.utilities(findings)
    pending = [*policies, *findings]
    pending += (node for utility in utilities for node in utility.scope)
    tables, seen = [], set()
    while pending:
        if (node := pending.pop()) in seen:
            continue
        seen.add(node)
        if node in policies:
            tables.append(_almost_certain(node, policies[node]))
            pending += policies[node].known
        else:
            tables += diagram.log_factors(node, findings)
            pending += diagram.parents(node)
    tree = BucketTree(diagram.sizes, tables, utilities, (), solution.max_memory)
    tree.pass_back()
    return tree


def _almost_certain(decision: int, policy: Policy) -> Factor:
    chosen = policy.best[..., None] == np.arange(policy.losses.shape[-1])
    return Factor((*policy.known, decision), np.where(chosen, 0.0, _LOG_OF_STRAYING))


def situations(tree: BucketTree, decision: int, policy: Policy) -> Situations:
    belief = tree.belief(policy.known, family=(*policy.known, decision))
    known, losses = list(policy.known), policy.losses
    for axis in reversed(range(len(known))):
        merged = _without(axis, losses, belief)
        if merged is not None:
            del known[axis]
            losses, belief = merged, belief.summed_over((axis,))
    possible = belief.log_probability > -np.inf
    utilities = belief.utility[..., None] - losses
    utilities[np.abs(utilities) <= _ROUNDING * losses] = 0
    best = losses[possible].argmin(axis=-1)
    return Situations(tuple(known), np.argwhere(possible), best, utilities[possible])


def _without(axis: int, losses: np.ndarray, belief: Belief) -> np.ndarray | None:
    """The losses without an axis, if its variable can vary and never changes them."""
    possible = (belief.log_probability > -np.inf)[..., None]
    if possible.sum(axis=axis).max() < 2:
        return None
    most = np.where(possible, losses, 0).max(axis=axis)
    least = np.where(possible, losses, np.inf).min(axis=axis)
    return most if (most - least <= _ROUNDING * most).all() else None
