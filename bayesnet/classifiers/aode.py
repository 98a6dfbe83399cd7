"""AODE: the average of a SPODE for each feature (Webb, Boughton and Wang)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayesnet.classifiers.base import Smoothed
from bayesnet.classifiers.counts import Tally, TrainingSet, check_size
from bayesnet.classifiers.joint import Joint
from bayesnet.data.encoding import EMPTY
from bayesnet.learning.siblings import Siblings
from bayesnet.model.arguments import check_amount
from bayesnet.network import BayesianNetwork


@dataclass(eq=False, repr=False, kw_only=True)
class AODE(Smoothed):
    """Averaged one-dependence estimators: the mean of the SPODEs' joint probabilities.

    A SPODE has a say in a row only if its super-parent's value occurred in at least `min_count`
    training rows; where none has, naive Bayes decides. `alpha` goes on every cell of
    P(class, super-parent) as one table. The other parameters are those of `NaiveBayes`.
    """

    min_count: float = 0
    _has_fixed_structure = True

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_amount("min_count", self.min_count)

    def _structure(self, sample: TrainingSet) -> list[Siblings]:
        schema = sample.schema
        sizes = schema.sizes.astype(np.int64)
        check_size(schema, len(schema.classes) * int(sizes @ (sizes.sum() - sizes)))
        return [schema.all_but(parent) for parent in range(len(sizes))]

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        self._spodes = [
            Joint.smoothed(tally, [group], self.alpha, self.alpha * int(states))
            for group, states in zip(tally.groups, tally.schema.sizes, strict=True)
        ]
        self._naive = Joint.smoothed(tally, [], self.alpha, self.alpha)
        frequent = tally.plain.sum(axis=0) >= self.min_count
        self._frequent = np.split(frequent, tally.schema.starts[1:])

    def _log_scores(self, codes: np.ndarray) -> np.ndarray:
        total = np.full((codes.shape[1], len(self.classes_)), -np.inf)
        heard = np.zeros(len(total), bool)
        for parent, (spode, frequent) in enumerate(zip(self._spodes, self._frequent, strict=True)):
            for rows, completed in _completions(codes, parent, frequent):
                total[rows] = np.logaddexp(total[rows], spode.log_factors(completed))
                heard[rows] = True
        total[~heard] = self._naive.log_factors(codes[:, ~heard])
        return total

    @property
    def networks_(self) -> list[BayesianNetwork]:
        """The SPODEs as ordinary networks, in the order of their super-parents' columns."""
        check_is_fitted(self)
        return [spode.network for spode in self._spodes]


def _completions(
    codes: np.ndarray, parent: int, frequent: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows with a frequent value of the super-parent, and their codes.

    Rows in which it is empty come once for each such value, which sums it out.
    """
    is_empty = codes[parent] == EMPTY
    rows = np.flatnonzero(frequent[codes[parent]] & ~is_empty)
    yield rows, codes if len(rows) == len(is_empty) else codes.take(rows, axis=1)
    if len(rows := np.flatnonzero(is_empty)):
        completed = codes.take(rows, axis=1)
        for state in np.flatnonzero(frequent):
            completed[parent] = state
            yield rows, completed
