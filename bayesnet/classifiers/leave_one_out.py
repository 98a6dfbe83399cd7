"""Leave-one-out cross-validation on the counts: a row is taken out by subtracting it."""

import math

import numpy as np

from bayesnet.classifiers.counts import TrainingSet
from bayesnet.learning.siblings import Siblings

_WORK = 2**23  # rows × features × classes; beyond that, a sample of the rows is scored
_LEAST_ROWS = 500
_LEAST_ALPHA = 1e-3  # with none, one unlucky row would give every candidate an infinite loss
_MOST_LOSS = 30  # nats; so a few hopeless rows do not decide, and exp() stays in range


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
        sizes = siblings.sizes.astype(np.float32)[:, None]
        counts += self.alpha
        totals += self.alpha * sizes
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
