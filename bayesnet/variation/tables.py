"""Drawing tables from the Dirichlet posteriors that their counts give."""

import math

import numpy as np
from scipy.special import gammaincinv, softmax

from bayesnet.learning.borrowing import doubts
from bayesnet.learning.dirichlet import binned_axes
from bayesnet.learning.regression import is_regressed
from bayesnet.model.model import Model
from bayesnet.model.variable import Slot, Variable

_LONG_TAILED = 0.05, 5  # the quantiles of a smaller count underflow
_RAREST = 1e-260


class Posterior:
    """Of one table. Under the prior "auto" its rows lean on one regression, and err together."""

    def __init__(
        self, model: Model, variable: Variable, slot: Slot, random: np.random.Generator
    ) -> None:
        self._counts, self._random = worth(variable, slot), random
        self._is_shared = bool(variable.plates and variable.shared)
        seen, self._doubts = variable.seen_in(slot, variable.counts), None
        if seen is not None and is_regressed(bins := binned_axes(variable, slot, seen.ndim, model)):
            self._doubts = doubts(seen * (variable.complete if variable.by_em else 1), bins, random)

    def draw(self, size: int) -> np.ndarray:
        """A row is its counts' gamma variates over their sum: in logarithms, for tiny counts."""
        counts, random = self._shifted_counts(size), self._random
        logs = np.log(random.standard_gamma(counts + 1))
        logs -= random.standard_exponential(counts.shape) / np.maximum(counts, _RAREST)
        if self._is_shared:
            # A shared entry is raised to powers, so its draws are spread evenly over its quantiles.
            few = (self._counts >= _LONG_TAILED[0]) & (self._counts < _LONG_TAILED[1])
            shares = random.permuted(np.tile(np.arange(size) + 0.5, (few.sum(), 1)), axis=1) / size
            logs[:, few] = np.log(gammaincinv(counts[:, few], shares.T).clip(_RAREST))
        return np.maximum(softmax(logs, axis=-1), _RAREST) * (counts > 0)

    def _shifted_counts(self, size: int) -> np.ndarray:
        """The counts for each draw: the table's or its rival's, moved by a log-normal error."""
        if self._doubts is None:
            return np.broadcast_to(self._counts, (size, *self._counts.shape))
        rival, errors = self._doubts
        either = np.stack([self._counts, rival])[self._random.integers(2, size=size)]
        mixtures = self._random.normal(0, 1 / math.sqrt(len(errors)), (size, len(errors)))
        shifted = either * np.exp(np.tensordot(mixtures, errors, 1) - errors.var(axis=0) / 2)
        return shifted * (self._counts.sum(axis=-1) / shifted.sum(axis=-1))[..., None]


def worth(variable: Variable, slot: Slot) -> np.ndarray:
    """The counts, scaled down to the rows that were really seen, or to one for each cell.

    EM counts an empty cell as seen, and the prior "auto" counts the same rows a second time.
    """
    counts = variable.counts[slot]
    counts = np.where(counts.any(axis=-1, keepdims=True), counts, 1.0)
    total, width = counts.sum(axis=-1, keepdims=True), counts.shape[-1]
    seen = variable.seen_in(slot, variable.counts)
    rows = total if seen is None else seen.sum(axis=-1, keepdims=True) + width
    rows = np.maximum(rows * (variable.complete if variable.by_em else 1), width)
    return counts * np.minimum(rows / total, 1)
