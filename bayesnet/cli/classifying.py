"""The command `classify`."""

import warnings
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet import BayesNetError, EvidenceError, TooLargeError, formats
from bayesnet.base.progress import progress
from bayesnet.base.text import counted, quoted
from bayesnet.cli import options as given
from bayesnet.cli.data_file import Data
from bayesnet.cli.options import Texts, option, repeated
from bayesnet.cli.printing import print_json, print_table, say, size_of
from bayesnet.errors import Place, warn
from bayesnet.model.variable import Variable

if TYPE_CHECKING:
    import pandas as pd

_CLASSES = {
    "nb": "NaiveBayes",
    "spode": "SPODE",
    "tan": "TAN",
    "kdb": "KDB",
    "aode": "AODE",  # the averages come last, so that the first model to be scored can be saved
    "ensemble": "Ensemble",
}
_Classifier = StrEnum("_Classifier", list(_CLASSES))  # type: ignore[misc]
_AVERAGES = {"aode", "ensemble"}  # of many networks, so there is no one network to save
_LEAST_PROBABILITY = 1e-15  # keeps one hopeless row from making the log loss infinite


def classify(
    data: Data,
    target: str = option("--target COLUMN", "The column of the classes.", ...),
    models: list[_Classifier] | None = option(
        "--model", "Try only this one. May be repeated.", case_sensitive=False
    ),
    out: Path | None = given.output("Save the most accurate network here."),
    folds: int = option("--folds N", "For cross-validation.", 5, min=2),
    numeric: Texts = repeated("--numeric COLUMN", "Cut this column into bins."),
    ignored: Texts = given.IGNORED,
    keep_case: bool | None = given.KEEP_CASE,
    seed: int = given.seed(0),
    as_json: bool = given.JSON,
) -> None:
    """Cross-validate classifiers, and save the best."""
    from bayesnet import classifiers

    kinds = [kind for kind in _CLASSES if not models or kind in models]
    if out is not None:
        if _AVERAGES.issuperset(kinds):
            cause = f"{_CLASSES[kinds[0]]} averages many networks, so -o cannot save it"
            raise BayesNetError(f"{cause}. Try --model kdb")
        if not models:
            kinds.remove("ensemble")  # the slowest by far, and it could not be saved
        formats.check_overwriting(str(out), None)
    table = data.read({target: Variable(target)}, ignored)
    if weights := table.weights(None):
        cause = f"classify takes no weights. Repeat the rows as {weights} says, or --ignore it"
        raise BayesNetError(cause, place=Place(table.source))
    target = table.column(target)
    binned = [table.column(name) for name in numeric or ()]
    frame = data.tidy(table, {}, numeric=binned, keep_case=keep_case)
    if (gaps := frame[target].isna()).any():
        cause = f"leaving out {counted(int(gaps.sum()), 'row')} with no value for {quoted(target)}"
        warn(cause, place=Place(table.source, int(gaps.idxmax())))
    features, classes = frame[~gaps].drop(columns=target), frame[target][~gaps]

    estimators = {k: getattr(classifiers, _CLASSES[k])(numeric_columns=binned) for k in kinds}
    scores = _cross_validate(estimators, features, classes, folds, seed)
    ranked = sorted(scores, key=lambda kind: (-scores[kind]["accuracy"], scores[kind]["log_loss"]))
    best = next(kind for kind in ranked if kind not in _AVERAGES or out is None)
    # Fitted even with no file to write, for its warnings about the columns.
    fitted = estimators[best].fit(features, classes)
    if out is not None:
        fitted.network_.save(out)

    if as_json:
        print_json(scores)
        return
    used = min(folds, len(classes))
    title = f"{target}: {counted(len(classes), 'row')}, {used}-fold cross-validation"
    rows = [[kind, f"{s['accuracy']:.2%}", f"{s['log_loss']:.4f}"] for kind, s in scores.items()]
    print_table(title, [["model", "accuracy", "log loss"], *rows])
    if out is not None:
        say(f"Wrote {out}: {best}, {size_of(fitted.network_)}")


def _cross_validate(
    models: dict[str, Any], features: "pd.DataFrame", classes: "pd.Series", folds: int, seed: int
) -> dict[str, dict[str, float]]:
    """Each model's score over all the rows, each predicted from the other folds.

    After the first, one that is too large for these columns is left out, with a warning.
    """
    from sklearn.model_selection import PredefinedSplit, cross_val_predict

    if len(classes) < 2:
        raise EvidenceError(f"{counted(len(classes), 'row')} with a class is too few to compare on")
    # Stratified folds. Unlike StratifiedKFold, this accepts a class with fewer rows than folds.
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    by_class = shuffled[np.argsort(classes.factorize()[0][shuffled], kind="stable")]
    split = PredefinedSplit(np.argsort(by_class) % folds)
    truth = np.unique(classes.to_numpy(), return_inverse=True)[1]
    scores: dict[str, dict[str, float]] = {}
    with progress("Cross-validating", len(models)) as advance:
        for name, model in models.items():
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
                scores[name] = {
                    "accuracy": np.mean(p.argmax(1) == truth),
                    "log_loss": losses.mean(),
                }
            advance(1)
    return scores
