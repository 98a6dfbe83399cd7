"""How the members of an ensemble come to see a column differently.

A column is encoded once, finely. Its *levels* are some hundreds of bins or, for categories, the
states. Each member joins neighbouring levels into a few *groups*, at places of its own.
"""

import numpy as np

from bayesnet.classifiers.counts import TrainingSet
from bayesnet.data.encoding import EMPTY

_LEAST_GROUPS, _MOST_GROUPS = 3, 8
_RARE = 20  # rows; fewer do not show which other categories one resembles


class Levels:
    """The levels of all the features, side by side as in `Schema.starts`."""

    def __init__(self, sample: TrainingSet) -> None:
        self._schema = schema = sample.schema
        self._feature = np.repeat(np.arange(len(schema.features)), schema.sizes)
        self._lined_up = np.arange(len(self._feature))  # the levels, with neighbours together
        self._quantiles = np.empty(len(self._feature))  # of their middles, in that order
        self._rare_share = np.zeros(len(schema.features))
        for position, feature in enumerate(schema.features):
            own = slice(schema.starts[position], schema.starts[position] + len(feature.states))
            if feature.name not in schema.measured and len(feature.states) > _LEAST_GROUPS:
                self._lined_up[own] = own.start + _by_resemblance(sample.plain[:, own])
                rows = sample.plain[:, own].sum(axis=0)
                self._rare_share[position] = rows[rows < _RARE].sum() / max(rows.sum(), 1)
            shares = even_handed(sample.plain[:, self._lined_up[own]])
            self._quantiles[own] = shares.cumsum() - shares / 2

    def draw_groups(self, random: np.random.Generator) -> np.ndarray:
        """Each level's group, cut at equal steps of the quantiles from a random start; then EMPTY.

        A feature with few levels is not grouped. A categorical one is also left ungrouped with a
        chance equal to the share of its rows that are in rare categories.
        """
        sizes, starts = self._schema.sizes, self._schema.starts
        wanted = random.integers(_LEAST_GROUPS, _MOST_GROUPS + 1, len(sizes))
        shifts, chances = random.random((2, len(sizes)))
        is_kept = (sizes <= wanted) | (chances < self._rare_share)
        steps = np.floor(self._quantiles * (wanted - 1)[self._feature] + shifts[self._feature])
        rising = np.cumsum(np.diff(steps, prepend=0).astype(bool) | is_kept[self._feature])
        groups = np.empty(len(rising), np.int32)
        groups[self._lined_up] = rising - rising[starts][self._feature]
        own_level = np.arange(len(groups)) - starts[self._feature]
        return np.append(np.where(is_kept[self._feature], own_level, groups), EMPTY).astype("i4")


def places(codes: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Where each cell's level lies among those of all the features. A gap stays EMPTY."""
    return np.where(codes == EMPTY, EMPTY, codes + starts[:, None].astype(np.int32))


def even_handed(counts: np.ndarray) -> np.ndarray:
    """Shares from counts[class, level]: half by rows, half with every class weighing the same.

    Quantiles of these give a rare class bins of its own.
    """
    counts = counts[counts.any(axis=1)]
    if not len(counts):
        return np.zeros(counts.shape[1])
    by_class = (counts / counts.sum(axis=1, keepdims=True)).mean(axis=0)
    return (counts.sum(axis=0) / counts.sum() + by_class) / 2


def _by_resemblance(counts: np.ndarray) -> np.ndarray:
    """Categories in the order of the first axis of a correspondence analysis with the class."""
    counts = counts + counts.sum(axis=1, keepdims=True) / max(counts.sum(), 1) + 1e-9
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    axis = np.linalg.svd((counts - expected) / np.sqrt(expected), full_matrices=False)[2][0]
    return np.argsort(np.round(axis / np.sqrt(counts.sum(axis=0)), 12), kind="stable")
