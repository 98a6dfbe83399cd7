"""The nodes of a flat model while it is being built."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from bayesnet.model.variable import Variable

MAXIMISED, SUMMED = -1, -2
"""What a most probable explanation does with a node whose state is not known."""

Term = tuple[int, tuple[int, ...]]
"""A node, and the whole number that each of its states adds to a sum."""


class RuleRow(NamedTuple):
    """A distribution that is written in a rule, such as a leak, and where it lies among the tables.

    `shown` are the states whose numbers were written: a link is one number, not two.
    """

    variable: Variable
    given: str
    start: int
    shown: Sequence[int]

    def of(self, flat: np.ndarray) -> np.ndarray:
        """Its part of any array laid out as `Flat.values` is: a view."""
        return flat[self.start : self.start + len(self.variable.states)]


class Vote(NamedTuple):
    """A gate that takes the state `fired` when at least `needed` of its parents fire."""

    parents: list[int]
    fires: list[tuple[bool, ...]]  # for each parent, by its state
    needed: int
    fired: int


class Nodes:
    """Each node's size, parents and table, in the meaning that `Flat` gives them.

    A rule lays out an instance by adding auxiliary nodes with small tables, and then connecting
    the instance to them. `decided` is as for `flatten`.
    """

    def __init__(
        self, sizes: list[int], parents: list[list[int]], decided: np.ndarray | None
    ) -> None:
        self.sizes, self.parents, self.decided = sizes, parents, decided
        self.offsets = [-1] * len(sizes)
        self.sums: list[int] = []
        self.determined: list[int] = []
        self.gates: dict[int, Vote] = {}  # those that the planner may lay out in another way
        self.tables: list[np.ndarray] = []
        self.rule_rows: list[RuleRow] = []
        self.exposed: dict[Hashable, int] = {}  # the offsets of the tables that hold those
        self._length = 0
        self._derived: dict[Hashable, int] = {}
        self._totals: dict[Hashable, int] = {}

    def store(self, table: np.ndarray) -> int:
        """Keep a table, and give its offset."""
        self.tables.append(table)
        self._length += table.size
        return self._length - table.size

    def derive(self, make: Callable[..., np.ndarray], *arguments: Hashable) -> int:
        """The offset of the table that `make` builds from these arguments, stored once."""
        key = (make, *arguments)
        if key not in self._derived:
            self._derived[key] = self.store(make(*arguments))
        return self._derived[key]

    def add(self, size: int, parents: list[int], offset: int, *, determined: bool) -> int:
        """A new auxiliary node. It is `determined` if it is a function of its parents."""
        if determined:
            self.determined.append(len(self.sizes))
        self.sizes.append(size)
        self.parents.append(parents)
        self.offsets.append(offset)
        return len(self.sizes) - 1

    def chain(
        self, first: int, others: Sequence[int], offsets: Sequence[int], determined: Iterable[bool]
    ) -> int:
        """An auxiliary node for each of `others`, whose parents are the one before and that.

        They are of the size of `first`, which comes before them all. Returns the last.
        """
        added = range(len(self.sizes), len(self.sizes) + len(others))
        self.sizes += [self.sizes[first]] * len(added)
        self.parents += map(list, zip([first, *added], others, strict=False))
        self.offsets += offsets
        self.determined += compress(added, determined)
        return added[-1] if added else first

    def total(self, terms: Sequence[Term], last: int | None = None) -> int:
        """A chain that adds up the terms, ending in the node `last` or in a shared one."""
        if (key := (last, *terms)) in self._totals:
            return self._totals[key]
        tops = [max(1, *values) for _, values in terms]
        ones = self.derive(np.ones, sum(tops) + 1 if last is None else self.sizes[last])
        total = -1
        for seen, ((parent, values), top) in enumerate(zip(terms, tops, strict=True), 1):
            adding = self.derive(chosen, values, top + 1)
            term = self.add(top + 1, [parent], adding, determined=True)
            if seen == 1:
                total = term
                continue
            if last is not None and seen == len(terms):
                self.connect(last, [total, term], ones)
                total = last
            else:
                total = self.add(self.sizes[total] + top, [total, term], ones, determined=True)
            self.sums.append(total)
        self._totals[key] = total
        return total

    def connect(self, node: int, parents: list[int], offset: int) -> None:
        """Give a visible node these parents and this table, in place of its own."""
        self.parents[node], self.offsets[node] = parents, offset

    def folding_order(self, node: int) -> list[int]:
        """The positions of the node's parents, those that are decided first."""
        if self.decided is None:
            return list(range(len(self.parents[node])))
        return np.argsort(self.decided[self.parents[node]] == SUMMED, kind="stable").tolist()


def chosen(choice: tuple[int, ...], size: int) -> np.ndarray:
    """The table of a node of this size that takes the state chosen for each of its parent's."""
    return np.equal.outer(np.array(choice, np.int64) % size, np.arange(size)).astype(np.float64)
