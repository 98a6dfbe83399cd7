"""Cross-validating classifiers. Importing this loads pandas and scikit-learn."""

import warnings
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import PredefinedSplit, cross_val_predict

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
    split = PredefinedSplit(np.argsort(by_class) % folds)
    truth = np.unique(classes.to_numpy(), return_inverse=True)[1]
    scores: dict[str, Performance] = {}
    with progress("Cross-validating", len(estimators)) as advance:
        for name, model in estimators.items():
            try:
                # A split can leave a value out of the training rows. That is no fault of the data.
                with warnings.catch_warnings(action="ignore"):
                    p = cross_val_predict(model, features, truth, cv=split, method="predict_proba")
            except TooLargeError as error:
                if not scores:
                    raise
                warn(f"leaving out {name}. {error.cause}", remedy=error.remedy)
            else:
                losses = -np.log(p[np.arange(len(truth)), truth].clip(_LEAST_PROBABILITY))
                scores[name] = Performance(np.mean(p.argmax(axis=1) == truth), losses.mean())
            advance(1)
    return scores
