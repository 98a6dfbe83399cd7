"""One member of an ensemble: how it sees the columns, and the network that it is.

A column is encoded once, finely. Its *levels* are some hundreds of bins or, for categories, the
states. Each member joins neighbouring levels into a few *groups*, at places of its own.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bayesnet.classifiers.counts import TrainingSet
from bayesnet.classifiers.schema import Schema, declare, unused_name
from bayesnet.data.binning import bin_means
from bayesnet.data.encoding import EMPTY
from bayesnet.model.bins import Bins
from bayesnet.model.variable import Variable
from bayesnet.network import BayesianNetwork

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


class Member(NamedTuple):
    """P(features | class), over groups. A feature's parents come before it and are all linked."""

    groups: np.ndarray  # of each level of each feature, and then EMPTY for a gap
    order: np.ndarray  # the features, as the next three have them
    sizes: np.ndarray  # each feature's groups
    parents: np.ndarray  # a line for each feature, padded with -1
    entries: np.ndarray  # by cell and class; the features' tables lie end to end

    def on(self, places: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The groups of the rows at these `places`, and the tables: what the native calls take."""
        return self.groups.take(places[self.order]), self.sizes, self.parents, self.entries

    def network(self, schema: Schema, prior: np.ndarray, level_rows: np.ndarray) -> BayesianNetwork:
        """Joined bins are one bin. Joined categories are the states of a variable above theirs."""
        target, lines = schema.target.name, self.entries
        network = BayesianNetwork(target)
        declare(network, schema.target, table=prior)
        groups, rows = (np.split(own, schema.starts[1:]) for own in (self.groups[:-1], level_rows))
        names: list[str] = []  # of the variables that the member's tables are for
        for i, size, padded in zip(self.order, self.sizes, self.parents, strict=True):
            feature, parents = schema.features[i], padded[padded >= 0]
            own, lines = np.split(lines, [self.sizes[parents].prod() * size])
            table = own.T.reshape(-1, *self.sizes[parents], size)
            family = {"parents": [target, *(names[parent] for parent in parents)], "table": table}
            if (name := feature.name) in schema.measured:
                declare(network, _with_joined_bins(feature, groups[i], rows[i]), **family)
            elif size == len(feature.states):
                declare(network, feature, **family)
            else:
                name = unused_name(f"{name} group", [target, *schema.columns, *names])
                network.add(name, states=[f"group {n + 1}" for n in range(size)], **family)
                within = (groups[i] == np.arange(size)[:, None]) * (rows[i] + 1)
                declare(network, feature, parents=[name], table=within / within.sum(1)[:, None])
            names.append(name)
        return network


def _with_joined_bins(feature: Variable, groups: np.ndarray, rows: np.ndarray) -> Variable:
    scale = feature.scale
    assert scale.bins is not None
    cuts = tuple(np.array(scale.bins.cuts)[np.diff(groups) > 0].tolist())
    means = bin_means(np.array(scale.values or ()), rows, cuts)
    return Variable(feature.name, scale=replace(scale, bins=Bins(cuts), values=means))
