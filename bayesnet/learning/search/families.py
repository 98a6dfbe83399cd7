"""A variable's parents among those allowed: add the best while that helps, then drop the useless.

Every step is remembered, in a tree for each variable, so a choice costs a walk down that tree
(the grow-shrink trees of Andrews and others, 2023).
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesnet.learning.search.constraints import FREE, Constraints
from bayesnet.learning.search.joint import JointScores
from bayesnet.learning.search.sets import members, set_of

TIE = 1e-5  # scores that differ by less differ by rounding
_TABLE_ENTRIES = 2**16
_COUNTS_IN_A_PASS = 2**26


class Family(NamedTuple):
    """A variable's score with a set of parents."""

    score: float
    parents: int


class Choice(NamedTuple):
    """A family, and the variables that could change it by joining or leaving those allowed."""

    score: float
    parents: int
    hinges_on: int


@dataclass(slots=True)
class _Branching:
    """The parents that would raise a family's score, and the family if none of them is allowed."""

    best_first: list[int]
    helpful: int
    shrunk: Family | None = None


class Families:
    """Chooses parents within the constraints."""

    def __init__(self, joint: JointScores, constraints: Constraints) -> None:
        self.constraints, self._joint = constraints, joint
        self.required = [set_of(parents) for parents in constraints.required]
        self._largest = min(_TABLE_ENTRIES, _COUNTS_IN_A_PASS // sum(joint.sizes))
        self._sizes = np.array(joint.sizes)
        self._alone = [1 << each for each in range(len(joint.sizes))]  # shared, to save memory
        self._trees: list[dict[int, _Branching]] = [{} for _ in joint.sizes]

    def best(self, child: int, allowed: int) -> Choice:
        """The family that the child gets if it may take parents from the allowed set."""
        tree, parents = self._trees[child], self.required[child]
        considered = parents
        while True:
            if (here := tree.get(parents)) is None:
                here = tree[parents] = self._branch(child, parents)
            if not here.helpful & allowed:
                break
            for candidate in here.best_first:
                considered |= candidate
                if candidate & allowed:
                    parents |= candidate
                    break
        if here.shrunk is None:
            here.shrunk = self._shrink(child, parents)
        return Choice(*here.shrunk, considered | here.helpful)

    def of(self, child: int, parents: int) -> Family:
        """The family with just these parents."""
        return Family(self._joint.of(parents | 1 << child) - self._joint.of(parents), parents)

    def _room(self, child: int, parents: int) -> int:
        """How many states one more parent may have."""
        sizes = self._joint.sizes
        # BDeu would go on adding parents to a child that they determine, but for the rows' bound.
        combinations = min(self._joint.rows, self._largest // sizes[child])
        return combinations // math.prod(sizes[parent] for parent in members(parents))

    def _branch(self, child: int, parents: int) -> _Branching:
        joint, family = self._joint, parents | 1 << child
        fits = self._sizes <= self._room(child, parents)
        fits &= self.constraints.demands[child] == FREE
        fits[members(family)] = False
        # Growing one past max_parents lets a later parent replace an earlier one.
        if parents.bit_count() > self.constraints.max_parents or not fits.any():
            return _Branching([], 0)
        scores = joint.extended(family) - joint.extended(parents)
        (helpful,) = (fits & (scores > self.of(child, parents).score + TIE)).nonzero()
        ranked = helpful[np.argsort(-scores[helpful], kind="stable")].tolist()
        best_first = [self._alone[each] for each in ranked]
        return _Branching(best_first, sum(best_first))

    def _shrink(self, child: int, parents: int) -> Family:
        family = self.of(child, parents)
        while optional := members(family.parents & ~self.required[child]):
            smaller = max(self.of(child, family.parents ^ 1 << each) for each in optional)
            too_many = family.parents.bit_count() > self.constraints.max_parents
            if smaller.score < family.score - TIE and not too_many:
                break
            family = smaller
        return family
