"""Cross-validation: how well a network predicts the rows that it was not learned from."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.arrays import log
from bayesnet.base.progress import progress
from bayesnet.base.seeds import generator
from bayesnet.base.text import counted, quoted
from bayesnet.data.cutting import Cuttings
from bayesnet.data.dataset import Reading
from bayesnet.data.encoding import encode
from bayesnet.data.frames import Names, column_label
from bayesnet.data.runs import runs_by
from bayesnet.data.weights import weighted
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.inference.prepared import Prepared
from bayesnet.learning.columns import in_memory, read_fold
from bayesnet.learning.structure import Options, problem_of, read_data
from bayesnet.model.arguments import is_whole
from bayesnet.model.model import Model
from bayesnet.model.scale import Scale
from bayesnet.model.variable import Variable

Fit = Callable[..., Model]
"""A model's tables from a frame. Keywords take the place of the user's own."""


class Trial(NamedTuple):
    """The rows, and how to make a model from some of them.

    A state that only held-out rows have must still be a state, so the states come from all the
    rows. Each fold chooses its own cuts, but for a target's, which its answers must share.
    """

    frame: pd.DataFrame
    weights: np.ndarray | None
    train: Callable[[pd.DataFrame, np.ndarray | None], Model]


class Judged(NamedTuple):
    """A fold's model, and its answers for the rows that were held out."""

    model: Model
    log_likelihood: Callable[..., Any]
    predict_proba: Callable[..., Any]


def learning_trial(frame: Any, options: Options, target: str | None) -> Trial:
    """Each fold learns its arcs."""
    frame = in_memory(frame)
    whole = read_data(frame, options)
    columns = {c: _with_states(v, v) if v.name == target else v for c, v in whole.columns.items()}
    whole = replace(whole, columns=columns)

    def train(rows: pd.DataFrame, weights: np.ndarray | None) -> Model:
        reading = replace(options, weights=weights, weighting="counts")
        return problem_of(read_fold(rows, reading, options.bins, whole), options).solved()

    used = [*whole.columns, *(whole.long.keys if whole.long else ())]
    return Trial(frame.loc[:, frame.columns.isin(used)], whole.rows.weights, train)


def fitting_trial(
    frame: Any, model: Model, fit: Fit, reading: Reading, bins: Any, target: str | None
) -> Trial:
    """Each fold fits tables to the model's arcs."""
    frame = in_memory(frame)
    parts = weighted(frame, reading.weights, reading.weighting, reading.long_format(frame))
    if reading.unknown == "add" or not all(v.states for v in model.variables.values()):
        whole, cuttings = fit(model, frame).variables, Cuttings.read(bins, model.variables)
        model = model.updated(
            whole[name] if variable.states else _with_states(variable, whole[name])
            for name, variable in model.variables.items()
            if name in whole
            and variable.states != whole[name].states
            and (whole[name].scale.values is None or name == target)
        )
        for left_out in model.variables.keys() - whole.keys():
            model.remove(left_out)
        bins = cuttings.naming(name for name, v in model.variables.items() if not v.states)

    def train(rows: pd.DataFrame, weights: np.ndarray | None) -> Model:
        return fit(model, rows, weights=weights, weighting="counts", bins=bins)

    return Trial(frame, parts.only().weights, train)


def _with_states(variable: Variable, like: Variable) -> Variable:
    """The variable with the other's states and cuts as if declared, so that no fold makes more."""
    return replace(variable, states=like.states, scale=Scale(like.scale.bins, type=like.scale.type))


def cross_validate(
    trial: Trial, folds: int, target: str | None, seed: Any, reading: Reading
) -> pd.DataFrame:
    """A row for each fold: the mean log loss of its rows, and how well a target is predicted."""
    results, runs = [], _runs(trial.frame, reading)
    for judged, by_run in _folds(trial, runs, folds, seed, reading, splits_copies=True):
        held = by_run[runs]
        rows, counts = trial.frame[held > 0], held[held > 0]
        logs = judged.log_likelihood(rows, reading).to_numpy()
        results.append({"log_loss": -(logs @ by_run[by_run > 0]) / counts.sum()})
        if target is not None:
            results[-1] |= _target_scores(judged, rows, counts, target, reading)
    return pd.DataFrame(results).rename_axis("fold")


def out_of_fold(trial: Trial, folds: int, target: str, seed: Any, reading: Reading) -> pd.DataFrame:
    """Each row's posterior of the target, by the model of the folds that do not hold the row."""
    parts, positions, runs = [], [], _runs(trial.frame, reading)
    for judged, by_run in _folds(trial, runs, folds, seed, reading, splits_copies=False):
        positions.append(np.flatnonzero(by_run[runs]))
        parts.append(judged.predict_proba(trial.frame.iloc[positions[-1]], target, reading))
    return pd.concat(parts).iloc[np.argsort(np.concatenate(positions))]


def _judged(model: Model) -> Judged:
    prepared = Prepared(model)
    answers = (partial(prepared.answer, each) for each in ("log_likelihood", "predict_proba"))
    return Judged(cut.shown.model if (cut := prepared.cut()) else model, *answers)


def _folds(
    trial: Trial, runs: np.ndarray, folds: int, seed: Any, reading: Reading, *, splits_copies: bool
) -> Iterator[tuple[Judged, np.ndarray]]:
    """Each fold's model, and what it was not shown of each run: a weight, or else 1 for all."""
    weights = np.ones(len(runs)) if trial.weights is None else trial.weights
    dealt = weights if splits_copies else np.ones(len(runs))
    first_rows = np.unique(runs, return_index=True)[1]
    noun = "row" if reading.index is None else "run"
    with progress("Folds", folds) as advance:
        for by_run in _held_out(dealt[first_rows], folds, noun, generator(seed)):
            rest = weights - by_run[runs] * (1 if splits_copies else weights)
            shown = None if trial.weights is None else rest[rest > 0]
            yield _judged(trial.train(trial.frame[rest > 0], shown)), by_run
            advance(1)


def _runs(frame: pd.DataFrame, reading: Reading) -> np.ndarray:
    """Each row's run, which is held out as a whole. In a wide frame, each row is a run."""
    if (long := reading.long_format(frame)) is None:
        return np.arange(len(frame))
    if not long.by:
        raise EvidenceError(
            "Folds hold whole runs, and these rows are one run. Name the runs' column in by, or "
            "add one that cuts the series into stretches"
        )
    return runs_by(frame, long.by)[0]


def _held_out(
    weights: np.ndarray, folds: int, noun: str, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Each fold's share of every run's weight. A run of weight 3 is split up as three runs."""
    whole = not (weights % 1).any() and weights.sum() < 2**53
    copies = (weights if whole else weights > 0).astype(np.int64)
    if not is_whole(folds) or not 2 <= folds <= copies.sum():
        raise ModelError(
            f"folds is a whole number from 2 to the {counted(int(copies.sum()), noun)}, "
            f"not {quoted(folds)}"
        )
    each = weights / copies.clip(1)
    for left in range(folds, 0, -1):
        if copies.sum() < 10**9:  # NumPy's limit for drawing without replacement
            held = rng.multivariate_hypergeometric(copies, copies.sum() // left)
        else:
            held = rng.binomial(copies, 1 / left)
        copies = copies - held
        yield held * each


def _target_scores(
    judged: Judged, rows: pd.DataFrame, counts: np.ndarray, target: str, reading: Reading
) -> dict[str, float]:
    """Over the rows that show the target. An impossible row is wrong, with an infinite loss."""
    variable = judged.model.find(target)[0]
    label = column_label(rows, Names(map(str, rows.columns)).respelled(target))
    truth = encode(rows[label], variable.state_index, unseen=[])
    beliefs = judged.predict_proba(rows, target, reading).to_numpy()[truth >= 0]
    truth, counts = truth[truth >= 0], counts[truth >= 0]
    if not len(truth):
        return dict.fromkeys(["accuracy", "target_log_loss", "worst_recall"], np.nan)
    of_truth = np.nan_to_num(beliefs[np.arange(len(truth)), truth])
    right = np.bincount(truth, counts * ((beliefs.argmax(axis=1) == truth) & (of_truth > 0)))
    shown = np.bincount(truth, counts)
    return {
        "accuracy": right.sum() / shown.sum(),
        "target_log_loss": -(log(of_truth) @ counts) / shown.sum(),
        "worst_recall": (right[shown > 0] / shown[shown > 0]).min(),
    }
