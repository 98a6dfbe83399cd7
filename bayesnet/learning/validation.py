"""Cross-validation: how well a network predicts the rows that it was not learned from."""

from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet._progress import progress
from bayesnet._seeds import generator
from bayesnet._text import counted, quoted
from bayesnet.data.cutting import Cuttings
from bayesnet.data.encoding import checked_weights, encode
from bayesnet.errors import ModelError
from bayesnet.inference import frames
from bayesnet.inference.engine import Engine
from bayesnet.learning.columns import in_memory, read_columns
from bayesnet.learning.dependence import column_label
from bayesnet.learning.structure import Options, read_problem
from bayesnet.model.expansion import Expansion
from bayesnet.model.model import Model

Fit = Callable[[Model, pd.DataFrame, np.ndarray | None], Model]
"""A model's tables, from rows and their weights."""


class Trial(NamedTuple):
    """The rows, and how to make a model from some of them.

    A state that only held-out rows have must still be a state, so the states come from all the
    rows. Cuts are chosen with an eye on the other columns, so each fold chooses its own.
    """

    frame: pd.DataFrame
    weights: np.ndarray | None
    train: Callable[[pd.DataFrame, np.ndarray | None], Model]


def learning_trial(frame: Any, options: Options) -> Trial:
    """Each fold learns its arcs."""
    problem = read_problem(frame, options)
    data, columns, bins = problem.data, {}, dict[str, Any]()
    given = Cuttings.read(options.bins, [*data.names, *data.left_out])
    for variable, label, codes in zip(data.variables, data.frame, data.codes, strict=True):
        if variable.values is None:
            columns[label] = pd.Categorical.from_codes(codes, list(variable.states))
            bins[variable.name] = None
        else:
            columns[label] = data.frame[label].array
            bins[variable.name] = given.named.get(variable.name, given.general or "auto")

    def train(rows: pd.DataFrame, weights: np.ndarray | None) -> Model:
        fold = replace(problem, data=read_columns(rows, bins, weights))
        return fold.fitted(fold.best_graph())

    return Trial(pd.DataFrame(columns, data.frame.index), data.weights, train)


def fitting_trial(frame: Any, model: Model, fit: Fit, weights: Any, adds_states: bool) -> Trial:
    """Each fold fits tables to the model's arcs."""
    frame = in_memory(frame)
    checked = checked_weights(frame, weights)
    if adds_states or not all(variable.states for variable in model.variables.values()):
        whole = fit(model, frame, checked).variables
        model = model.updated(
            whole[name] if variable.states else replace(variable, states=whole[name].states)
            for name, variable in model.variables.items()
            if variable.states != whole[name].states and whole[name].values is None
        )
    return Trial(frame, checked, lambda rows, weights: fit(model, rows, weights))


def cross_validate(
    trial: Trial, folds: int, target: Hashable | None, seed: Any, unknown: str
) -> pd.DataFrame:
    """A row for each fold: the mean log loss of its rows and, for a target, the share got right."""
    frame, results = trial.frame, []
    label = None if target is None else column_label(frame, target)
    weights = np.ones(len(frame)) if trial.weights is None else trial.weights
    with progress("Folds", folds) as advance:
        for held in _held_out(weights, folds, generator(seed)):
            kept = weights > held
            rest = None if trial.weights is None else (weights - held)[kept]
            engine = Engine(Expansion(trial.train(frame[kept], rest)))
            rows, counts = frame[held > 0], held[held > 0]
            logs = frames.log_likelihood(engine, rows, frames.Reading(unknown))
            results.append({"log_loss": -np.average(logs, weights=counts)})
            if label is not None:
                results[-1]["accuracy"] = _accuracy(engine, rows, counts, label, unknown)
            advance(1)
    return pd.DataFrame(results).rename_axis("fold")


def _held_out(weights: np.ndarray, folds: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Each fold's share of every row's weight. A row that counts for many is dealt out as many."""
    whole = not (weights % 1).any() and weights.sum() < 2**53
    copies = (weights if whole else weights > 0).astype(np.int64)
    if isinstance(folds, bool) or not isinstance(folds, Integral) or not 2 <= folds <= copies.sum():
        raise ModelError(
            f"folds is a whole number from 2 to the {counted(int(copies.sum()), 'row')}, "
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


def _accuracy(
    engine: Engine, rows: pd.DataFrame, counts: np.ndarray, target: Hashable, unknown: str
) -> float:
    """Of the rows that show the target, the share in which it has its most probable state."""
    variable = engine.expansion.variables[engine.expansion.node(str(target))]
    truth = encode(rows[target], variable.state_index, unseen=[])
    beliefs = frames.predict_proba(engine, rows, str(target), frames.Reading(unknown)).to_numpy()
    right = (beliefs.argmax(axis=1) == truth) & ~np.isnan(beliefs[:, 0])
    shown = counts[truth >= 0].sum()
    return float(counts[right].sum() / shown) if shown else np.nan
