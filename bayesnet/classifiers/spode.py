"""SPODE: one feature, the super-parent, is a parent of all the others."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from bayesnet.base import limits
from bayesnet.classifiers.base import NetworkClassifier
from bayesnet.classifiers.counts import Tally, TrainingSet
from bayesnet.classifiers.leave_one_out import LeaveOneOut
from bayesnet.learning.siblings import Siblings

_CANDIDATES = 40  # trying every one of thousands of features would take quadratic time


@dataclass(eq=False, repr=False)
class SPODE(NetworkClassifier):
    """A super-parent one-dependence estimator.

    `parent` is a column's name or position. Without one, the feature with the least leave-one-out
    log loss is chosen; `parent_` holds it. The other parameters are those of `NaiveBayes`.
    """

    parent: Hashable | None = None

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        if self.parent is not None:
            return [sample.schema.all_but(sample.schema.find(self.parent, "parent"))]
        return [sample.schema.all_but(_best_parent(LeaveOneOut(sample, self.alpha)))]

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        super()._estimate(sample, tally)
        ((children, _),) = tally.groups
        self.parent_ = sample.schema.labels[sample.schema.features[children.parents[0]].name]

    @property
    def _has_fixed_structure(self) -> bool:
        if self.parent is None:
            raise AttributeError("partial_fit needs a fixed structure: give SPODE its parent")
        return True


def _best_parent(held_out: LeaveOneOut) -> int:
    schema = held_out.sample.schema
    naive = held_out.probabilities(schema.every_feature)
    naive_odds = held_out.prior_odds + held_out.log_odds(naive)

    def loss(parent: int) -> float:
        children = schema.all_but(parent)
        if children.entries > limits.TABLE_ENTRIES:
            return np.inf
        odds = held_out.prior_odds + held_out.log_odds(naive[:, [parent]])
        odds += held_out.log_odds(held_out.probabilities(children))
        # Where the super-parent is empty, naive Bayes approximates summing it out.
        return held_out.mean_loss(np.where(held_out.codes[parent] < 0, naive_odds, odds))

    return min(held_out.sample.ranking()[:_CANDIDATES].tolist(), key=loss)
