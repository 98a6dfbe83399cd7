"""Cross-validation: how well a network predicts the rows that it was not learned from."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.arrays import log
from bayesnet.base.progress import progress
from bayesnet.base.seeds import generator
from bayesnet.base.text import counted, quoted
from bayesnet.data.cutting import Cuttings
from bayesnet.data.dataset import Dataset, Reading
from bayesnet.data.encoding import encode
from bayesnet.data.frames import Names, column_label
from bayesnet.data.reader import read
from bayesnet.data.runs import runs_by
from bayesnet.data.weights import weighted
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.learning.columns import in_memory
from bayesnet.learning.structure import Options, Problem, read_data
from bayesnet.model.arguments import is_whole
from bayesnet.model.scale import Scale
from bayesnet.model.variable import Variable
from bayesnet.network import BayesianNetwork, Frame, checked_network

_Train = Callable[..., BayesianNetwork]
"""A network from some of the rows and their `weights`, which are counts."""


def cross_validate(
    frame: Frame,
    net: BayesianNetwork | None = None,
    folds: int = 5,
    target: Hashable | None = None,
    **options: Any,
) -> pd.DataFrame:
    """By fold, the `log_loss` per held-out row and how well a target is predicted.

    That is its `accuracy`, its own `target_log_loss`, and its states' `worst_recall`.
    Each fold fits a copy of `net`, with the options of `fit`. Without `net` it learns its own
    arcs, with the options of `learn`. `seed` also deals the rows, or the runs, to the folds.
    """
    name = None if target is None else str(target)
    trial, results = _Trial(frame, net, name, options), []
    for trained, by_run in trial.folds(folds, splits_copies=True):
        held = by_run[trial.runs]
        rows, counts = trial.frame[held > 0], held[held > 0]
        logs = trained.log_likelihood(rows, **trial.asking).to_numpy()
        results.append({"log_loss": -(logs @ by_run[by_run > 0]) / counts.sum()})
        if name is not None:
            results[-1] |= _target_scores(trained, rows, counts, name, trial.asking)
    return pd.DataFrame(results).rename_axis("fold")


def out_of_fold(
    frame: Frame,
    target: Hashable,
    net: BayesianNetwork | None = None,
    folds: int = 5,
    **options: Any,
) -> pd.DataFrame:
    """As `predict_proba`, but each row is answered by a network that never saw it.

    The other arguments are those of `cross_validate`.
    """
    trial, parts, positions = _Trial(frame, net, str(target), options), [], []
    for trained, by_run in trial.folds(folds, splits_copies=False):
        positions.append(held := np.flatnonzero(by_run[trial.runs]))
        parts.append(trained.predict_proba(trial.frame.iloc[held], str(target), **trial.asking))
    return pd.concat(parts).iloc[np.argsort(np.concatenate(positions))]


class _Trial:
    """The rows, and how to make a network from some of them.

    A state that only held-out rows have must still be a state, so the states come from all the
    rows. Each fold chooses its own cuts, but for a target's, which its answers must share.
    """

    def __init__(
        self, frame: Frame, net: BayesianNetwork | None, target: str | None, options: dict[str, Any]
    ) -> None:
        reading = Reading(**{f.name: options[f.name] for f in fields(Reading) if f.name in options})
        if reading.intervened is not None:
            raise ModelError(
                "Folds cannot judge rows from experiments. Use those that were observed"
            )
        unknown = "error" if reading.unknown == "add" else reading.unknown
        self.asking: dict[str, Any] = {"unknown": unknown, "index": reading.index, "by": reading.by}
        self.frame, self._seed = in_memory(frame), options.get("seed", 0)
        long = reading.long_format(self.frame)
        if net is None:
            whole = read_data(self.frame, chosen := Options.read(options))
            used = [*whole.columns, *(long.keys if long else ())]
            self.frame = self.frame.loc[:, self.frame.columns.isin(used)]
            self._weights, self._train = whole.rows.weights, _learner(whole, chosen, target)
        else:
            parts = weighted(self.frame, reading.weights, reading.weighting, long)
            self._weights = parts.only().weights
            self._train = _fitter(checked_network(net), self.frame, options, target)
        if long and not long.by:
            raise EvidenceError(
                "Folds hold whole runs, and these rows are one run. Name the runs' column in by, "
                "or add one that cuts the series into stretches"
            )
        # A run is held out as a whole. In a wide frame, each row is one.
        self.runs = runs_by(self.frame, long.by)[0] if long else np.arange(len(self.frame))

    def folds(
        self, folds: int, *, splits_copies: bool
    ) -> Iterator[tuple[BayesianNetwork, np.ndarray]]:
        """Each fold's network, and what it was not shown of each run: a weight, or 1 for all."""
        weights = np.ones(len(self.runs)) if self._weights is None else self._weights
        first_rows = np.unique(self.runs, return_index=True)[1]
        dealt = weights[first_rows] if splits_copies else np.ones(len(first_rows))
        noun = "row" if self.asking["index"] is None else "run"
        with progress("Folds", folds) as advance:
            for by_run in _held_out(dealt, folds, noun, generator(self._seed)):
                rest = weights - by_run[self.runs] * (1 if splits_copies else weights)
                shown = None if self._weights is None else rest[rest > 0]
                yield self._train(self.frame[rest > 0], shown), by_run
                advance(1)


def _learner(whole: Dataset, options: Options, target: str | None) -> _Train:
    """Each fold learns its arcs. It has the columns and states of the whole, but its own cuts."""
    columns = {c: _with_states(v, v) if v.name == target else v for c, v in whole.columns.items()}
    columns |= {c: Variable(v.name) for c, v in columns.items() if v.scale.values is not None}
    to_cut = [variable.name for variable in columns.values() if not variable.states]
    cuttings = Cuttings.read(options.bins, [*whole.names, *whole.left_out]).naming(to_cut)
    sizes = dict(zip(whole.names, whole.sizes, strict=True))

    def finer_than_whole(variables: Mapping[str, Variable]) -> list[str]:
        return [name for name in to_cut if len(variables[name].states) > sizes[name]]

    def train(rows: pd.DataFrame, weights: np.ndarray | None) -> BayesianNetwork:
        reading = replace(options, weights=weights, weighting="counts")
        data = read(rows, columns, reading, cuttings, crowded=finer_than_whole)
        problem = Problem(replace(data, left_out=whole.left_out), options)
        return BayesianNetwork._of(problem.solved())

    return train


def _fitter(
    net: BayesianNetwork, frame: Any, options: dict[str, Any], target: str | None
) -> _Train:
    """Each fold fits tables to the network's arcs."""
    model, bins = net._model, options.get("bins")
    if options.get("unknown") == "add" or not all(v.states for v in model.variables.values()):
        whole = net.copy().fit(frame, **options)._model.variables
        cuttings = Cuttings.read(bins, model.variables)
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

    def train(rows: pd.DataFrame, weights: np.ndarray | None) -> BayesianNetwork:
        chosen = {**options, "weights": weights, "weighting": "counts", "bins": bins}
        return BayesianNetwork._of(model.copy()).fit(rows, **chosen)

    return train


def _with_states(variable: Variable, like: Variable) -> Variable:
    """The variable with the other's states and cuts as if declared, so that no fold makes more."""
    return replace(variable, states=like.states, scale=Scale(like.scale.bins, type=like.scale.type))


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
    net: BayesianNetwork, rows: Frame, counts: np.ndarray, target: str, asking: dict[str, Any]
) -> dict[str, float]:
    """Over the rows that show the target. An impossible row is wrong, with an infinite loss."""
    variable = (cut.shown.model if (cut := net._prepared.cut()) else net._model).find(target)[0]
    label = column_label(rows, Names(map(str, rows.columns)).respelled(target))
    truth = encode(rows[label], variable.state_index, unseen=[])
    beliefs = net.predict_proba(rows, target, **asking).to_numpy()[truth >= 0]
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
