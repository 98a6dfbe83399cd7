"""Cross-validating classifiers. Importing this loads pandas and scikit-learn."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import clone

from bayesnet.base.progress import progress
from bayesnet.base.text import counted
from bayesnet.errors import EvidenceError, TooLargeError, warn

_LEAST_PROBABILITY = 1e-15  # keeps one hopeless row from making the log loss infinite


class Performance(NamedTuple):
    accuracy: float
    log_loss: float


def cross_validate(
    estimators: Mapping[str, Any], features: pd.DataFrame, classes: pd.Series, folds: int, seed: int
) -> dict[str, Performance]:
    """Each estimator's score over all the rows, each predicted from the other folds.

    After the first, one that is too large for these columns is left out, with a warning.
    """
    if len(classes) < 2:
        raise EvidenceError(f"{counted(len(classes), 'row')} with a class is too few to compare on")
    # Stratified folds. Unlike StratifiedKFold, this accepts a class with fewer rows than folds.
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    by_class = shuffled[np.argsort(classes.factorize()[0][shuffled], kind="stable")]
    fold_of = np.argsort(by_class) % folds
    held_out = [fold_of == fold for fold in range(min(folds, len(classes)))]
    scores: dict[str, Performance] = {}
    with progress("Cross-validating", len(estimators) * len(held_out)) as advance:
        for name, estimator in estimators.items():
            total = np.zeros(2)
            try:
                for test in held_out:
                    total += _tested(clone(estimator), features, classes, test)
                    advance(1)
            except TooLargeError as error:
                if not scores:
                    raise
                warn(f"leaving out {name}. {error.cause}", remedy=error.remedy)
            else:
                scores[name] = Performance(*(total / len(classes)).tolist())
    return scores


def _tested(
    estimator: Any, features: pd.DataFrame, classes: pd.Series, test: np.ndarray
) -> tuple[int, float]:
    """The right answers and the summed log loss on the test rows, after fitting the others."""
    # The split can leave a value out of the training rows. That is no fault of the data.
    with warnings.catch_warnings(action="ignore"):
        estimator.fit(features[~test], classes[~test])
        posteriors = estimator.predict_proba(features[test])
    truth = pd.Index(estimator.classes_).get_indexer(classes[test].to_numpy())
    of_truth = np.where(truth < 0, 0, posteriors[np.arange(len(truth)), truth])
    losses = -np.log(np.maximum(of_truth, _LEAST_PROBABILITY))
    return int((posteriors.argmax(axis=1) == truth).sum()), float(losses.sum())
