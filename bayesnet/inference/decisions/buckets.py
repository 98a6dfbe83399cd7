"""Bucket elimination that carries a sum of utilities beside the product of the tables.

The engine multiplies, and utilities add. So this is what answers for many utilities at once: it
takes the engine's order, and keeps every bucket for a pass back. Probabilities are logarithms,
so that a situation that is merely rare is never taken for one that cannot occur.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import counted_off, over_scope
from bayesnet.engine.limits import too_large
from bayesnet.inference.decisions.diagram import SIMPLER, Factor, Scope, check_memory

_ARRAYS_KEPT, _ARRAYS_IN_A_STEP = 5, 4  # each as large as a bucket
_ROUNDING = 1e-14  # totals that differ by less than this share are one total
_ARRAYS_OF_OUTCOMES = 12


class Belief(NamedTuple):
    """For each state of some variables, ln P(state) and the expected total utility given it."""

    log_probability: np.ndarray
    utility: np.ndarray

    def summed_over(self, axes: tuple[int, ...]) -> "Belief":
        return self.split(axes)[0] if axes else self

    def split(self, axes: tuple[int, ...]) -> tuple["Belief", np.ndarray]:
        """The belief without these axes, and ln of their distribution given the rest."""
        marginal = np.logaddexp.reduce(self.log_probability, axis=axes, keepdims=True)
        conditional = self.log_probability - np.where(marginal > -math.inf, marginal, 0)
        expected = (np.exp(conditional) * self.utility).sum(axis=axes)
        return Belief(marginal.squeeze(axes), expected), conditional


@dataclass(eq=False)
class _Bucket:
    """The factors whose first variable to go is `scope[0]`. The root's variables all stay."""

    scope: Scope
    tables: list[Factor] = field(default_factory=list)
    utilities: list[Factor] = field(default_factory=list)
    children: list["_Bucket"] = field(default_factory=list)
    message: Belief = field(init=False)  # over the other variables, from the pass forward
    conditional: Belief = field(init=False)  # what the first variable adds to that
    belief: Belief = field(init=False)  # from the pass back

    def marginal(self, scope: Scope) -> Belief:
        """The belief over some of its variables, in its own order."""
        others = (axis for axis, node in enumerate(self.scope) if node not in scope)
        return self.belief.summed_over(tuple(others))


class BucketTree:
    """Made by a pass forward. `tables` hold logarithms, and `keep` is not summed out."""

    def __init__(
        self, sizes: list[int], tables: list[Factor], utilities: list[Factor], keep: Scope
    ) -> None:
        self.sizes = sizes
        order = _elimination_order(sizes, [factor.scope for factor in (*tables, *utilities)], keep)
        self._position = {node: position for position, node in enumerate((*order, *keep))}
        self.buckets, self.root = [_Bucket((node,)) for node in order], _Bucket(keep)
        for table in tables:
            self.bucket_of(table.scope).tables.append(table)
        for utility in utilities:
            self.bucket_of(utility.scope).utilities.append(utility)
        for bucket in self.buckets:
            self._connect(bucket)
        entries = [math.prod(self.shape(bucket.scope)) for bucket in (*self.buckets, self.root)]
        check_memory(_ARRAYS_KEPT * sum(entries) + _ARRAYS_IN_A_STEP * max(entries))
        for bucket in self.buckets:
            joint = self._gather(bucket)
            bucket.message, log_conditional = joint.split((0,))
            bucket.conditional = Belief(log_conditional, joint.utility - bucket.message.utility)
        self.root.belief = self._gather(self.root)

    def bucket_of(self, scope: Scope) -> _Bucket:
        first = min(map(self._position.__getitem__, scope), default=len(self.buckets))
        return self.buckets[first] if first < len(self.buckets) else self.root

    def shape(self, scope: Scope) -> list[int]:
        return [self.sizes[node] for node in scope]

    def total(self, factors: Sequence[Factor], scope: Scope) -> np.ndarray:
        total = np.zeros(self.shape(scope))
        for factor in factors:
            total += over_scope(factor.values, factor.scope, scope)
        return total

    def pass_back(self) -> None:
        """Give every bucket its belief."""
        for bucket in (self.root, *reversed(self.buckets)):
            for child in bucket.children:
                above = bucket.marginal(child.scope[1:])
                child.belief = Belief(*map(np.add, above, child.conditional))

    def belief(self, scope: Scope, family: Scope) -> Belief:
        """After the pass back, the belief over a part of one table's scope, `family`."""
        bucket = self.bucket_of(family)
        held = [node for node in bucket.scope if node in scope]
        return Belief(*(over_scope(array, held, scope) for array in bucket.marginal(scope)))

    def _connect(self, bucket: _Bucket) -> None:
        nodes = {node for factor in (*bucket.tables, *bucket.utilities) for node in factor.scope}
        nodes.update(bucket.scope, *(child.scope[1:] for child in bucket.children))
        bucket.scope = tuple(sorted(nodes, key=self._position.__getitem__))
        self.bucket_of(bucket.scope[1:]).children.append(bucket)

    def _gather(self, bucket: _Bucket) -> Belief:
        tables, utilities = list(bucket.tables), list(bucket.utilities)
        for child in bucket.children:
            tables.append(Factor(child.scope[1:], child.message.log_probability))
            utilities.append(Factor(child.scope[1:], child.message.utility))
        log_probability = self.total(tables, bucket.scope)
        if (highest := log_probability.max()) > -math.inf:
            log_probability -= highest
        return Belief(log_probability, self.total(utilities, bucket.scope))


def _elimination_order(sizes: Sequence[int], scopes: Sequence[Scope], keep: Scope) -> list[int]:
    """The planner's order for the nodes of these scopes that are not kept."""
    number = {node: position for position, node in enumerate(keep)}
    numbered = [[number.setdefault(node, len(number)) for node in scope] for scope in scopes]
    nodes = list(number)
    order = native.elimination_order([sizes[node] for node in nodes], numbered, len(keep))
    if order is None:
        raise too_large(math.inf, "the strategy", SIMPLER)
    return [nodes[position] for position in order]


class _Outcomes(NamedTuple):
    """A row for each cell of a scope and each total that the buckets so far can give there."""

    cells: np.ndarray  # rising
    totals: np.ndarray
    probabilities: np.ndarray


def risk_profile(tree: BucketTree) -> tuple[np.ndarray, np.ndarray]:
    """The total utilities, rising, and their probabilities, by one more pass after `pass_back`."""
    sent: dict[_Bucket, _Outcomes] = {}
    for bucket in tree.buckets:
        occurs = np.exp(bucket.belief.log_probability) > 0
        weights = np.exp(bucket.conditional.log_probability) * occurs
        outcomes = _gathered(tree, bucket, weights, sent)
        sent[bucket] = _merged(outcomes._replace(cells=outcomes.cells % occurs[0].size))
    _, totals, probabilities = _gathered(tree, tree.root, np.ones(()), sent)
    # As they would be typed, so that 0.1 + 0.2 can be looked up as 0.3.
    return np.array([float(f"{total:.15g}") for total in totals.tolist()]), probabilities


def _gathered(
    tree: BucketTree, bucket: _Bucket, weights: np.ndarray, sent: dict[_Bucket, _Outcomes]
) -> _Outcomes:
    cells = np.flatnonzero(weights)
    own = tree.total(bucket.utilities, bucket.scope)
    outcomes = _Outcomes(cells, own.ravel()[cells], weights.ravel()[cells])
    for child in bucket.children:
        shape = tree.shape(child.scope[1:])
        numbered = np.arange(math.prod(shape)).reshape(shape)
        spread = over_scope(numbered, child.scope[1:], bucket.scope)
        theirs = np.broadcast_to(spread, own.shape).ravel()
        outcomes = _merged(_added(outcomes, theirs[outcomes.cells], sent.pop(child)))
    return outcomes


def _added(one: _Outcomes, cells: np.ndarray, other: _Outcomes) -> _Outcomes:
    """Each row of `one` with each row of `other` in its cell of `cells`: their totals add."""
    starts = np.searchsorted(other.cells, cells)
    counts = np.searchsorted(other.cells, cells, side="right") - starts
    check_memory(_ARRAYS_OF_OUTCOMES * int(counts.sum()), "the risk profile")
    left, within = counted_off(counts)
    right = starts[left] + within
    totals = one.totals[left] + other.totals[right]
    totals[np.abs(totals) <= _ROUNDING * np.abs(one.totals[left])] = 0  # as in 0.1 + 0.2 − 0.3
    return _Outcomes(one.cells[left], totals, one.probabilities[left] * other.probabilities[right])


def _merged(outcomes: _Outcomes) -> _Outcomes:
    """The rows in order, with one for each cell and total."""
    order = np.lexsort((outcomes.totals, outcomes.cells))
    order = order[outcomes.probabilities[order] > 0]
    cells, totals, probabilities = (column[order] for column in outcomes)
    new = np.ones(len(cells), bool)
    new[1:] = (cells[1:] != cells[:-1]) | (np.diff(totals) > _ROUNDING * np.abs(totals[1:]))
    firsts = np.flatnonzero(new)
    return _Outcomes(cells[firsts], totals[firsts], np.add.reduceat(probabilities, firsts))
