"""Counts, and the mutual information in them, for many variables at once.

Variables with the same parents are counted together, in one array whose axes are each parent, and
then the states of all those variables side by side. So thousands of variables cost a few array
operations, not thousands.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from _bayesnet_native import count_side_by_side

from bayesnet.base.arrays import combination, x_log_x

_CHUNK = 2**16  # cells at a time, so that the scratch arrays stay in the processor's cache


class Siblings:
    """Variables with the same parents, out of some with these `sizes`, or numbers of states.

    The variables that are `given`, such as a classifier's class, are parents whose axes come first.
    """

    def __init__(
        self,
        sizes: np.ndarray,
        children: Sequence[int] | np.ndarray,
        parents: Sequence[int] = (),
        given: Sequence[int] = (),
    ) -> None:
        self._all_sizes, self._given = sizes, tuple(given)
        self.children, self.parents = np.asarray(children, np.intp), tuple(map(int, parents))
        self.sizes = sizes[self.children]
        self.starts = np.cumsum(self.sizes, dtype=np.int32) - self.sizes
        self.shape = (*sizes[[*given, *parents]].tolist(), int(self.sizes.sum()))
        self.entries = math.prod(self.shape)

    def contexts(self, codes: np.ndarray, given: Sequence[int] = ()) -> np.ndarray:
        """Each row's combination of the parents' states, after the `given`; -1 if one is empty."""
        parents = [*given, *self.parents]
        place = combination(parents, self._all_sizes, codes)
        return np.where(codes[parents].min(axis=0, initial=0) < 0, -1, place)

    def cells(self, codes: np.ndarray) -> np.ndarray:
        """Each child's cell in each row, for any one state of the `given`; -1 if it has none."""
        contexts, own = self.contexts(codes), codes[self.children]
        cells = self.starts[:, None] + own
        cells += (contexts * self.shape[-1]).astype(np.int32)
        if min(own.min(initial=0), contexts.min(initial=0)) < 0:
            cells[(own < 0) | (contexts < 0)] = -1
        return cells

    def count(self, codes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The rows in each cell. A row counts for a child if it and its parents are filled."""
        counts, lines = np.zeros(self.entries), math.prod(self.shape[:-1])
        weights = np.ones(codes.shape[1]) if weights is None else weights
        for part in chunks(len(weights), len(self.children), at_least=self.entries):
            own, contexts = codes[self.children, part], self.contexts(codes[:, part], self._given)
            counts += count_side_by_side(own, self.sizes, contexts, lines, weights[part])
        return counts.reshape(self.shape)

    def by_child(self, values: np.ndarray) -> np.ndarray:
        """The sums over each child's states."""
        return np.add.reduceat(values, self.starts, axis=-1)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Beside each value, the sum over its child's states."""
        return np.repeat(self.by_child(values), self.sizes, axis=-1)

    def normalised(self, counts: np.ndarray) -> np.ndarray:
        """Each child's table. A row without counts is uniform."""
        totals = self.totals(counts)
        uniform = np.broadcast_to(np.repeat(1 / self.sizes, self.sizes), counts.shape)
        return np.divide(counts, totals, out=uniform.copy(), where=totals > 0)

    def information(self, counts: np.ndarray) -> np.ndarray:
        """For each child, I(child; last parent | other parents) in nats, times its rows."""
        counts = counts.reshape(-1, *self.shape[-2:])

        def nats(joint: np.ndarray) -> np.ndarray:
            return x_log_x(joint).sum(axis=(0, 1)) - x_log_x(joint.sum(axis=1)).sum(axis=0)

        return self.by_child(nats(counts)) - nats(self.by_child(counts))

    def freedom(self, counts: np.ndarray) -> np.ndarray:
        """The degrees of freedom of each child's `information`, among the states that occur."""
        seen = counts.reshape(-1, *self.shape[-2:]) > 0
        child_states = self.by_child(seen.any(axis=1).astype(int))
        parent_states = self.by_child(seen.astype(int)).astype(bool).sum(axis=1)
        return ((child_states - 1).clip(0) * (parent_states - 1).clip(0)).sum(axis=0)


def chunks(rows: int, width: int, at_least: int = 0) -> Iterator[slice]:
    """Slices of the rows, each large enough for one array operation at `width` cells a row."""
    step = max(max(_CHUNK, at_least) // max(width, 1), 1)
    return (slice(start, start + step) for start in range(0, rows, step))


def heaviest_forest(
    size: int, weigh: Callable[[int, np.ndarray], np.ndarray], *, root: int = 0, least: float = 0
) -> dict[int, int | None]:
    """Each variable's parent, parents first, by Prim's algorithm over the edges above `least`.

    A variable's edges to those outside are weighed when it joins, so no matrix of pairs is held.
    """
    best_weight, best_parent = np.full(size, least, float), np.full(size, None)
    forest: dict[int, int | None] = {root: None}
    newest, outside = root, np.delete(np.arange(size), root)
    while len(outside):
        weights = weigh(newest, outside)
        heavier = weights > best_weight[outside]
        best_weight[outside[heavier]], best_parent[outside[heavier]] = weights[heavier], newest
        newest = int(outside[best_weight[outside].argmax()])
        forest[newest], outside = best_parent[newest], outside[outside != newest]
    return forest
