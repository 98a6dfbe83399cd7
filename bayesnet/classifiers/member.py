"""One member of an ensemble, and the network that it is."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.classifiers.schema import Schema, declare, unused_name
from bayesnet.data.binning import bin_means
from bayesnet.model.bins import Bins
from bayesnet.model.variable import Variable
from bayesnet.network import BayesianNetwork


class MemberTables(NamedTuple):
    """P(features | class) in one member. A feature's parents come before it and are all linked.

    The methods take `codes` with a line for each feature, along the rows, and EMPTY for a gap.
    """

    sizes: np.ndarray  # each feature's states
    parents: np.ndarray  # a line for each feature, padded with -1
    entries: np.ndarray  # by cell and class; the features' tables lie end to end

    def log_likelihoods(self, codes: np.ndarray) -> np.ndarray:
        """ln P(row | class) by row and class, with the empty cells summed out."""
        return native.member_log_likelihoods(codes, *self, self.entries.shape[1])

    def tune(
        self,
        codes: np.ndarray,
        labels: np.ndarray,
        weights: np.ndarray,
        scores: np.ndarray,
        share: float,
    ) -> None:
        """Move the entries one step toward a lower log loss.

        `scores` are the ensemble's log posteriors by row and class, but for a constant. They
        include `share` times this member's log likelihoods, and are changed with the entries.
        """
        native.tune_member(codes, *self, labels, weights, scores, share)

    def by_feature(self) -> Iterator[tuple[list[int], np.ndarray]]:
        """Each feature's parents, and its table with the axes class, parents and feature."""
        start = 0
        for feature, padded in enumerate(self.parents):
            parents = padded[padded >= 0].tolist()
            shape = self.sizes[[*parents, feature]]
            lines = self.entries[start : start + shape.prod()]
            start += len(lines)
            yield parents, lines.T.reshape(-1, *shape)


class Member(NamedTuple):
    """The tables, and how they see the rows."""

    groups: np.ndarray  # of each level of each feature, and then EMPTY for a gap
    order: np.ndarray  # the features, as the tables have them
    tables: MemberTables

    def codes(self, places: np.ndarray) -> np.ndarray:
        """The groups of rows whose levels `levels.places` gave."""
        return self.groups.take(places[self.order])

    def network(self, schema: Schema, prior: np.ndarray, level_rows: np.ndarray) -> BayesianNetwork:
        """Joined bins are one bin. Joined categories are the states of a variable above theirs."""
        network = BayesianNetwork(schema.target.name)
        declare(network, schema.target, table=prior)
        groups, rows = (np.split(own, schema.starts[1:]) for own in (self.groups[:-1], level_rows))
        taken = [schema.target.name, *schema.columns]
        names: list[str] = []  # of the variables that the member's tables are for
        for i, (parents, table) in zip(self.order, self.tables.by_feature(), strict=True):
            feature = schema.features[i]
            family = {"parents": [schema.target.name, *(names[p] for p in parents)], "table": table}
            name = feature.name
            if name in schema.measured:
                declare(network, _with_joined_bins(feature, groups[i], rows[i]), **family)
            elif table.shape[-1] == len(feature.states):
                declare(network, feature, **family)
            else:
                name = unused_name(f"{name} group", [*taken, *names])
                states = [f"group {number + 1}" for number in range(table.shape[-1])]
                network.add(name, states=states, **family)
                within = (groups[i] == np.arange(table.shape[-1])[:, None]) * (rows[i] + 1)
                within /= within.sum(axis=1, keepdims=True)
                declare(network, feature, parents=[name], table=within)
            names.append(name)
        return network


def _with_joined_bins(feature: Variable, groups: np.ndarray, rows: np.ndarray) -> Variable:
    scale = feature.scale
    assert scale.bins is not None
    cuts = tuple(np.array(scale.bins.cuts)[np.diff(groups) > 0].tolist())
    means = bin_means(np.array(scale.values or ()), rows, cuts)
    return Variable(feature.name, scale=replace(scale, bins=Bins(cuts), values=means))
