"""Ensemble: the average of networks that differ in their bins and their arcs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, check_random_state

from bayesnet.base.arrays import log
from bayesnet.base.text import quoted
from bayesnet.classifiers.base import Explained
from bayesnet.classifiers.counts import Tally, TrainingSet
from bayesnet.classifiers.ensemble_training import train
from bayesnet.classifiers.levels import places
from bayesnet.errors import ModelError
from bayesnet.learning.siblings import chunks
from bayesnet.model.arguments import check_count, is_whole
from bayesnet.network import BayesianNetwork


@dataclass(eq=False, repr=False)
class Ensemble(Explained):
    """An average of networks that differ in their bins and arcs: the one to pick for accuracy.

    A class's log posterior is its log prior, plus the mean of ln P(row | class) over `networks_`
    divided by `temperature_`. `random_state` seeds the members' bins and arcs, and `n_jobs` threads
    grow them; it does not change the result. The other parameters are those of `NaiveBayes`.
    """

    n_members: int = 20
    random_state: Any = 0
    n_jobs: int | None = None
    _numeric_as = "levels"

    def _check_parameters(self) -> None:
        check_count("n_members", self.n_members, 1)
        if not (self.n_jobs is None or (is_whole(self.n_jobs) and self.n_jobs)):
            raise ModelError(
                f"n_jobs is a number of threads, or -1 for every core, not {quoted(self.n_jobs)}"
            )

    def _estimate(self, sample: TrainingSet, tally: Tally) -> None:
        counted = (tally.classes + 1) / (tally.classes + 1).sum()
        given, random = tally.schema.class_prior, _generator(self.random_state)
        trained = train(sample, counted, int(self.n_members), random, self.n_jobs)
        self._members, self.temperature_ = trained
        self._prior = counted if given is None else given
        self._networks: list[BayesianNetwork] = []

    def _log_scores(self, codes: np.ndarray) -> np.ndarray:
        evidence = np.zeros((codes.shape[1], len(self._prior)))
        for part in chunks(len(evidence), len(codes) + len(self._prior), at_least=2**19):
            rows = places(codes[:, part], self._tally.schema.starts)
            for member in self._members:
                evidence[part] += member.tables.log_likelihoods(member.codes(rows))
        return log(self._prior) + evidence / (len(self._members) * self.temperature_)

    @property
    def networks_(self) -> list[BayesianNetwork]:
        """The members as ordinary networks. Changing one does not change the classifier."""
        check_is_fitted(self)
        if not self._networks:
            schema, rows = self._tally.schema, self._tally.plain.sum(axis=0)
            self._networks += [each.network(schema, self._prior, rows) for each in self._members]
        return list(self._networks)


def _generator(random_state: Any) -> np.random.Generator:
    """A generator of our own, from any of the seeds that scikit-learn and NumPy take."""
    if isinstance(random_state, np.random.Generator):
        return np.random.default_rng(random_state.integers(2**31))
    try:
        return np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    except ValueError:
        raise ModelError(
            f"random_state is a whole number from 0 to 2**32 - 1, a NumPy generator or None, "
            f"not {quoted(random_state)}"
        ) from None
