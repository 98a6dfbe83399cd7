"""The rows that a search sees, and what it looks for in them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesnet.base.arrays import representatives
from bayesnet.data.dataset import Dataset
from bayesnet.data.distinct import combined
from bayesnet.learning.scores import criterion
from bayesnet.learning.search.constraints import Constraints

_WORTH_MERGING = 500  # rows
_MOST_DRAWS = 2**62
_TABLE_ENTRIES, _COUNTS_IN_A_PASS = 2**16, 2**26


class Sample(NamedTuple):
    """A line of codes for each variable, with -1 for an empty cell, and a weight for each row."""

    codes: np.ndarray
    weights: np.ndarray
    sizes: Sequence[int]

    @classmethod
    def of(cls, data: Dataset) -> "Sample":
        """The rows that have weight, without the states that none of them is in.

        Such a state would raise the price of an arc, and add nothing to what the arc explains.
        """
        codes, weights, *_ = data.rows
        weights = np.ones(codes.shape[1]) if weights is None else weights
        codes, sizes = codes.compress(weights > 0, axis=1), data.sizes
        for variable, line in enumerate(codes):
            used = np.bincount(line.astype(np.intp) + 1, minlength=sizes[variable] + 1)[1:] > 0
            if used.any() and not used.all():
                line[:], sizes[variable] = np.append(used.cumsum() - 1, -1)[line], int(used.sum())
        return cls(codes, weights[weights > 0], sizes)

    @property
    def rows(self) -> int:
        return len(self.weights)

    @property
    def total(self) -> float:
        """How many rows they count for."""
        return float(self.weights.sum())

    def take(self, rows: np.ndarray) -> "Sample":
        return Sample(self.codes.take(rows, axis=1), self.weights.take(rows), self.sizes)

    def head(self, rows: int) -> "Sample":
        """The first rows, as a view."""
        return Sample(self.codes[:, :rows], self.weights[:rows], self.sizes)

    def resampled(self, rng: np.random.Generator) -> "Sample":
        """A bootstrap resample, in which a row of weight 3 stands for three rows."""
        if (self.weights == 1).all():
            return self.take(rng.integers(self.rows, size=self.rows))
        draws = min(max(round(self.total), 1), _MOST_DRAWS)
        drawn = rng.multinomial(draws, self.weights / self.total) * (self.total / draws)
        return self._replace(weights=drawn).take(np.flatnonzero(drawn))

    def merged(self) -> "Sample":
        """Equal rows as one, with their total weight. There must be no empty cell."""
        if self.rows < _WORTH_MERGING:
            return self
        which = combined(self.codes, sort=False)
        return self.take(representatives(which))._replace(weights=np.bincount(which, self.weights))


@dataclass(eq=False)
class Objective:
    """The graph that scores best on a sample, within the constraints.

    Unless its parents are all required, a table has at most `most_entries`, and no more rows than
    the sample. Scores that differ by less than `tie` differ by rounding.
    """

    sample: Sample
    constraints: Constraints
    score: str = "bic"
    strength: float = 1.0  # for BDeu
    binned: Sequence[int] = ()  # the variables that have bins
    surcharge: float = 1.0  # a factor on the `price` of a parameter, which for BDeu is BIC's

    def __post_init__(self) -> None:
        rows, priced = max(self.sample.total, 1), "bic" if self.score == "bdeu" else self.score
        self.criterion = criterion(self.score, rows, self.strength)
        self.price = self.surcharge * criterion(priced, rows).penalty
        self.most_entries = min(_TABLE_ENTRIES, _COUNTS_IN_A_PASS // sum(self.sample.sizes))
        self.tie = max(1e-5, 1e-12 * rows)
