"""A classifier's tables: the one log joint, and the network that they make."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesnet.base.arrays import counted_off, log
from bayesnet.classifiers.counts import Tally
from bayesnet.classifiers.schema import declare
from bayesnet.inference.rows import coded
from bayesnet.learning.siblings import Siblings, chunks
from bayesnet.network import BayesianNetwork

Family = tuple[Siblings, np.ndarray]
"""Siblings with their counts."""


@dataclass(frozen=True, eq=False)
class Joint:
    """P(class, features). The counts of `families` include the prior's, and parents come first.

    A feature that is in no family depends on nothing.
    """

    tally: Tally
    families: Sequence[Family]
    alpha: float
    class_alpha: float

    @classmethod
    def smoothed(
        cls, tally: Tally, groups: Sequence[Family], alpha: float, class_alpha: float
    ) -> "Joint":
        """Tables with a pseudo-count on every cell. A feature in no group has the class alone."""
        schema = tally.schema

        def plain(siblings: Siblings) -> np.ndarray:
            child, state = counted_off(siblings.sizes)
            return tally.plain[:, schema.starts[siblings.children[child]] + state]

        is_root = np.ones(len(schema.features), bool)
        families = []
        for siblings, counts in groups:
            is_root[siblings.children] = False
            orphans = (plain(siblings) - counts.sum(axis=1)).clip(0)
            families.append((siblings, _shared_out(orphans, counts + alpha)))
        roots = schema.siblings(np.flatnonzero(is_root))
        families.insert(0, (roots, plain(roots) + alpha))
        return cls(tally, [each for each in families if len(each[0].children)], alpha, class_alpha)

    @cached_property
    def _log_tables(self) -> list[np.ndarray]:
        """Each family's log probabilities by cell and class, then zeros for the empty cell -1."""
        tables = (log(each.normalised(own)).reshape(len(own), -1) for each, own in self.families)
        return [np.vstack([table.T, np.zeros(len(table))]).copy("C") for table in tables]

    def log_factors(self, codes: np.ndarray) -> np.ndarray:
        """By row and class, the log product of the tables whose variables are all filled.

        That is ln P(class, row) unless the row has an empty parent of a filled child.
        """
        given = self.tally.schema.class_prior
        shares = self.tally.classes + self.class_alpha if given is None else given
        total = np.tile(log(shares / shares.sum()), (codes.shape[1], 1))
        for (siblings, _), logs in zip(self.families, self._log_tables, strict=True):
            for part in chunks(len(total), len(siblings.children) * len(shares)):
                total[part] += logs.take(siblings.cells(codes[:, part]), axis=0).sum(axis=0)
        return total

    def log_scores(self, codes: np.ndarray) -> np.ndarray:
        """ln P(class | row) but for a constant in each row, with the empty cells summed out."""
        scores = self.log_factors(codes)
        if codes.min(initial=0) >= 0:
            return scores
        has_orphan = np.zeros(len(scores), bool)
        for siblings, _ in self.families:
            has_orphan |= (siblings.contexts(codes) < 0) & (codes[siblings.children] >= 0).any(0)
        if (rows := has_orphan & (scores > -np.inf).any(axis=1)).any():
            engine, order = self._own_network._engine(), self.order
            nodes = range(1, len(order) + 1)  # as they were declared, after the class
            scores[rows] = log(coded.posteriors(engine, 0, nodes, codes[order][:, rows]))
        return scores

    @property
    def order(self) -> list[int]:
        """The features that depend on the class, each after its parents."""
        return [child for siblings, _ in self.families for child in siblings.children.tolist()]

    @cached_property
    def network(self) -> BayesianNetwork:
        """The user's copy, whose changes do not reach the classifier."""
        return self._own_network.copy()

    @cached_property
    def _own_network(self) -> BayesianNetwork:
        tally, schema = self.tally, self.tally.schema
        network = BayesianNetwork(schema.target.name)
        counted = tally.classes + self.class_alpha if schema.class_prior is None else None
        declare(network, schema.target, counts=counted, table=schema.class_prior)
        for siblings, counts in self.families:
            parents = [schema.target.name, *(schema.features[p].name for p in siblings.parents)]
            by_child = np.split(counts, siblings.starts[1:], axis=-1)
            for child, own in zip(siblings.children, by_child, strict=True):
                declare(network, schema.features[child], parents=parents, counts=own)
        marginals = np.split(tally.plain.sum(axis=0) + self.alpha, schema.starts[1:])
        for child in sorted({*range(len(schema.features))} - {*self.order}):
            declare(network, schema.features[child], counts=marginals[child])
        return network


def _shared_out(orphans: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """The posterior plus the rows whose parent was empty.

    Each such row is shared among the parent's states, in proportion to P(parent | class, child).
    """
    if not (orphans > 1e-9).any():  # sums of weights differ by their rounding
        return posterior
    totals = posterior.sum(axis=1, keepdims=True)
    even = np.full(posterior.shape, 1 / posterior.shape[1])
    return posterior + orphans[:, None] * np.divide(posterior, totals, out=even, where=totals > 0)
