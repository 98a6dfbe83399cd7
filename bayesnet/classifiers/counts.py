"""A classifier's training rows, and the counts that it keeps of them."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import listing
from bayesnet.classifiers.gaussian import power_sums
from bayesnet.classifiers.inputs import CLASS
from bayesnet.classifiers.schema import Schema
from bayesnet.data.dataset import Rows, encode_rows
from bayesnet.data.partitions import Partitions
from bayesnet.data.weights import Weighted
from bayesnet.errors import TooLargeError
from bayesnet.learning.siblings import Siblings
from bayesnet.model.variable import Variable


class Tally(NamedTuple):
    """All that a structure needs to know of the rows. The tallies of batches add up."""

    schema: Schema
    classes: np.ndarray
    plain: np.ndarray  # every feature by class
    groups: list[tuple[Siblings, np.ndarray]]  # the features that have more parents
    moments: np.ndarray  # the `power_sums` of each Gaussian column

    def include(self, earlier: "Tally", factor: float) -> None:
        """Add the counts of earlier rows, as if every weight had been `factor` times as large.

        Those rows had the same structure, but maybe fewer states.
        """
        classes = _positions(earlier.schema.target, self.schema.target)
        states = list(map(_positions, earlier.schema.features, self.schema.features))
        self.classes[classes] += factor * earlier.classes
        self.moments[:, classes] += factor * earlier.moments
        mine = [(self.schema.every_feature, self.plain), *self.groups]
        theirs = [earlier.plain, *(counts for _, counts in earlier.groups)]
        for (siblings, counts), added in zip(mine, theirs, strict=True):
            starts = zip(siblings.children, siblings.starts, strict=True)
            last = [start + position for child, start in starts for position in states[child]]
            counts[np.ix_(classes, *(states[p] for p in siblings.parents), last)] += factor * added


def _positions(old: Variable, new: Variable) -> list[int]:
    # Only the stand-in state of an empty column ever disappears, and no row was counted in it.
    return [new.state_index.find(state) or 0 for state in old.states]


class TrainingSet:
    """The training rows, whose codes have a line for each feature and then the class's."""

    def __init__(self, schema: Schema, frames: Partitions) -> None:
        encoded = frames.map(_encoded, schema).persist()
        self.schema, self._parts = schema, encoded.map(lambda part: part[0])
        self.classes, self._moments, self._rows = encoded.sum(lambda part: part[1:])
        (self.plain,) = self.count(schema.every_feature)

    def count(self, *groups: Siblings) -> list[np.ndarray]:
        check_size(self.schema, sum(siblings.entries for siblings in groups))
        return self._parts.sum(lambda rows: [each.count(*rows[:2]) for each in groups])

    def information(self, siblings: Siblings, counts: np.ndarray) -> np.ndarray:
        """I(child; parent | class) in nats for each child or, with no parent, I(child; class).

        A pair that is filled in only some of the rows gets that share of its information.
        It is rounded, so that rounding errors do not break ties.
        """
        return np.round(siblings.information(counts) / self.classes.sum(), 12)

    def corrected_information(self, siblings: Siblings, counts: np.ndarray) -> np.ndarray:
        """Less what chance gives (Miller and Madow), which would favour features of many states."""
        chance = siblings.freedom(counts) / (2 * self.classes.sum())
        return self.information(siblings, counts) - chance

    def ranking(self) -> np.ndarray:
        """The features, the most informative about the class first."""
        nats = self.corrected_information(self.schema.every_feature, self.plain)
        return np.argsort(-nats, kind="stable")

    def tally(self, structure: Sequence[Siblings]) -> Tally:
        groups = list(zip(structure, self.count(*structure), strict=True))
        return Tally(self.schema, self.classes, self.plain, groups, self._moments)

    def gathered(self, most: float = math.inf) -> tuple[np.ndarray, np.ndarray]:
        """The codes and the weights in memory: of all the rows, or of about `most` drawn ones."""
        parts = self._parts.map(_drawn, most / self._rows).reduce(list.__add__)
        return np.hstack([part.codes for part in parts]), np.hstack([p.weights for p in parts])


def _encoded(part: Weighted, schema: Schema) -> tuple[Rows, np.ndarray, np.ndarray, int]:
    """The rows, the weight of each class, the Gaussian columns' moments, and how many rows."""
    frame, size = part.frame, len(schema.classes)
    columns: dict[Hashable, Variable] = {feature.name: feature for feature in schema.features}
    weights = np.ones(len(frame)) if part.weights is None else part.weights
    rows = encode_rows(frame, columns | {CLASS: schema.target})._replace(weights=weights)
    sums = [power_sums(g.numbers(frame), rows.codes[-1], size, weights) for g in schema.gaussian]
    classes = np.bincount(rows.codes[-1], weights, size)
    return rows, classes, np.reshape(sums, (-1, size, 3)), len(frame)


def _drawn(rows: Rows, share: float) -> list[Rows]:
    if share >= 1:
        return [rows]
    total = len(rows.labels)
    chosen = np.zeros(total, bool)
    chosen[np.random.default_rng(0).choice(total, math.ceil(total * share), replace=False)] = True
    return [rows.take(chosen)]


def check_size(schema: Schema, entries: int, *, members: int = 1) -> None:
    """Raise unless counts of so many entries are within the limit. Call before allocating."""
    if entries > limits.TABLE_ENTRIES:
        widest = sorted(schema.features, key=lambda feature: -len(feature.states))[:3]
        sizes = listing(f"{feature.name} ({len(feature.states):,})" for feature in widest)
        fewer = "fewer members, " if members > 1 else ""
        raise TooLargeError(
            f"The counts for {len(schema.features):,} features and {len(schema.classes):,} classes "
            f"need {entries:,} entries; the limit is {limits.TABLE_ENTRIES:,}. Use NaiveBayes or "
            f"KDB, {fewer}fewer features, or fewer states. The columns with the most: {sizes}"
        )
