"""A classifier's training rows, their counts, and those counts with one row left out."""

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

_WORK = 2**23  # rows × features × classes; beyond that, a sample of the rows is scored
_LEAST_ROWS = 500
_LEAST_ALPHA = 1e-3  # with none, one unlucky row would give every candidate an infinite loss
_MOST_LOSS = 30  # nats; so a few hopeless rows do not decide, and exp() stays in range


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


class LeaveOneOut:
    """The rows to be scored, each against the counts of all the others.

    Arrays have the classes on their first axis and the rows on their last, and single precision,
    as they only rank models. A row of weight 3 stands for three rows, of which one is left out.
    """

    def __init__(self, sample: TrainingSet, alpha: float) -> None:
        self.sample, self.alpha = sample, max(float(alpha), _LEAST_ALPHA)
        schema = sample.schema
        most = max(_WORK // (len(schema.features) * len(schema.classes)), _LEAST_ROWS)
        self.codes, self.weights = sample.gathered(most)
        classes = self.codes[-1].astype(np.intp)
        self._own_places = classes * len(classes) + np.arange(len(classes))
        is_own = np.arange(len(schema.classes))[:, None] == classes
        self._own = (is_own * np.minimum(self.weights, 1)).astype(np.float32)
        others = sample.classes.astype(np.float32)[:, None] - self._own
        self.prior_odds = self.log_odds(others[:, None].clip(0) + self.alpha)

    def counts(self, siblings: Siblings) -> tuple[np.ndarray, np.ndarray]:
        """By class, child and row: the other rows in its cell, and in that row of the table.

        Both are 0 where the child or a parent is empty.
        """
        (counts,) = self.sample.count(siblings)
        cells = siblings.cells(self.codes)

        def of_others(values: np.ndarray) -> np.ndarray:
            padded = np.zeros((len(values), values[0].size + 1), np.float32)  # for cell -1
            padded[:, :-1] = values.reshape(len(values), -1)
            found = padded.take(cells, axis=1)
            found -= self._own[:, None]
            return np.maximum(found, 0, out=found)

        return of_others(counts), of_others(siblings.totals(counts))

    def probabilities(self, siblings: Siblings) -> np.ndarray:
        """P(child | class, parents) by class, child and row, with `alpha` on every cell."""
        counts, totals = self.counts(siblings)
        counts += self.alpha
        totals += self.alpha * siblings.sizes.astype(np.float32)[:, None]
        return np.divide(counts, totals, out=counts)

    def log_odds(self, probabilities: np.ndarray) -> np.ndarray:
        """The log odds of each class against the row's own, from the children's probabilities."""
        logs = np.maximum(probabilities, np.finfo(np.float32).tiny)
        logs = np.log(logs, out=logs).sum(axis=1)
        logs -= logs.take(self._own_places)
        return logs

    def losses(self, log_odds: np.ndarray) -> np.ndarray:
        """Each row's log loss."""
        odds = log_odds.clip(-_MOST_LOSS, _MOST_LOSS)
        return np.log(np.exp(odds, out=odds).sum(axis=0)).astype(np.float64)

    def beats(self, losses: np.ndarray, others: np.ndarray, standard_errors: float) -> bool:
        """Whether these losses beat the others by the given margin, and by more than rounding."""
        gains = others - losses
        margin = standard_errors * math.sqrt(self.weights @ gains**2) + 1e-3
        return bool(self.weights @ gains > margin)

    def mean_loss(self, log_odds: np.ndarray) -> float:
        """The mean log loss, rounded so that the order of the rows does not break ties."""
        return round(float(self.weights @ self.losses(log_odds) / self.weights.sum()), 6)
