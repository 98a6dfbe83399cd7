"""What a network's arcs mean, and how far data supports them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, fields
from typing import Any

import pandas as pd

from bayesnet.base.text import listing
from bayesnet.data.dataset import Reading
from bayesnet.errors import ModelError
from bayesnet.inference.questions.diagnosis import arc_bits
from bayesnet.learning import dependence, resampling, validation
from bayesnet.learning.dependence import IndependenceTest
from bayesnet.learning.fidelity import fidelity as compared_with_rows
from bayesnet.learning.structure import Options
from bayesnet.model.arguments import items
from bayesnet.model.graphs import arcs_of, undecided_arcs
from bayesnet.model.model import Model
from bayesnet.network import BayesianNetwork, By, Frame, Index, checked_network

__all__ = [
    "Comparison",
    "IndependenceTest",
    "compare",
    "consensus",
    "cross_validate",
    "equivalence_class",
    "fidelity",
    "independence_test",
    "influence",
    "out_of_fold",
]

Arc = tuple[str, str]


@dataclass(frozen=True)
class Comparison:
    """How a second network's equivalence class differs from a first's, as (parent, child) pairs.

    `missing` links are in the first alone, and `extra` ones in the second alone. `turned` ones are
    in both, but point opposite ways or are undecided in only one; they are as the first has them.
    """

    missing: list[Arc]
    extra: list[Arc]
    turned: list[Arc]

    @property
    def distance(self) -> int:
        """The structural Hamming distance: 0 if the two state the same independences."""
        return len(self.missing) + len(self.extra) + len(self.turned)


def equivalence_class(net: BayesianNetwork) -> pd.DataFrame:
    """A row for each arc. It is `directed` if every graph with the same independences has it so."""
    rows = [(*arc, directed) for arc, directed in _directions(net).items()]
    return pd.DataFrame(rows, columns=["parent", "child", "directed"]).astype({"directed": bool})


def compare(first: BayesianNetwork, second: BayesianNetwork) -> Comparison:
    """The differences in the arcs that data could reveal. `first` is the one to measure against."""
    ours, theirs = _directions(first), _directions(second)
    if first.variables and second.variables and set(first.variables).isdisjoint(second.variables):
        raise ModelError(
            f"The two networks have no variable in common. The first has "
            f"{listing(first.variables)}; the second has {listing(second.variables)}"
        )

    def absent(arc: Arc, arcs: dict[Arc, bool]) -> bool:
        return arc not in arcs and arc[::-1] not in arcs

    def agrees(arc: Arc) -> bool:
        if ours[arc]:
            return theirs.get(arc, False)
        return not (theirs.get(arc) or theirs.get(arc[::-1]))

    return Comparison(
        missing=[arc for arc in ours if absent(arc, theirs)],
        extra=[arc for arc in theirs if absent(arc, ours)],
        turned=[arc for arc in ours if not absent(arc, theirs) and not agrees(arc)],
    )


def influence(net: BayesianNetwork) -> pd.DataFrame:
    """The `bits` that each parent tells of its child, given the other parents. Largest first."""
    rows = list(arc_bits(checked_network(net)._engine(), net._expansion()))
    table = pd.DataFrame(rows, columns=["parent", "child", "bits"]).astype({"bits": float})
    return table.sort_values("bits", ascending=False, kind="stable", ignore_index=True)


def consensus(
    frame: Frame, threshold: float = 0.5, resamples: int = 100, **options: Any
) -> BayesianNetwork:
    """A fitted network of the links that `learn` finds in at least that share of resamples.

    A link counts whichever way it points. The `options` are those of `learn`.
    """
    model, _ = resampling.consensus(frame, threshold, resamples, Options.read(options))
    return BayesianNetwork._of(model)


def independence_test(
    frame: Frame,
    a: Hashable,
    b: Hashable,
    given: Hashable | Iterable[Hashable] = (),
    *,
    weights: Any = None,
    weighting: str | None = None,
    index: Index | None = None,
    by: By = None,
    unknown: str = "error",
) -> IndependenceTest:
    """The G-test of whether two columns are independent given others. It skips rows with gaps.

    Where cells are thin, the p-value comes from shuffling the rows.
    With `index` and `by`, as in `learn`, a name such as `"Rain[t-1]"` means the step before.
    """
    reading = Reading(unknown, index, by, weights, weighting)
    return dependence.g_test(frame, [a, b, *items(given)], reading)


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
    trial, reading = _trial(frame, net, name, options)
    return validation.cross_validate(trial, folds, name, options.get("seed", 0), reading)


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
    trial, reading = _trial(frame, net, str(target), options)
    return validation.out_of_fold(trial, folds, str(target), options.get("seed", 0), reading)


def fidelity(
    net: BayesianNetwork,
    frame: Frame,
    *,
    weights: Any = None,
    weighting: str | None = None,
    index: Index | None = None,
    by: By = None,
    unknown: str = "error",
) -> pd.DataFrame:
    """How far the network is from the rows: a row for each column, the worst first.

    `marginal` is the share of the rows that would have to change state. `association` is the
    largest error in a correlation of ranks, and `with` names the other column of that one.
    """
    reading = Reading(unknown, index, by, weights, weighting)
    return compared_with_rows(checked_network(net)._engine(), frame, reading)


def _trial(
    frame: Frame, net: BayesianNetwork | None, target: str | None, options: dict[str, Any]
) -> tuple[validation.Trial, Reading]:
    """How to make each fold's network, and how to read the rows that are held out."""
    reading = Reading(**{f.name: options[f.name] for f in fields(Reading) if f.name in options})
    if reading.intervened is not None:
        raise ModelError("Folds cannot judge rows from experiments. Use those that were observed")

    def fit(model: Model, rows: pd.DataFrame, **changes: Any) -> Model:
        chosen = {**options, **changes}
        return BayesianNetwork._of(model.copy()).fit(rows, **chosen)._model

    if net is None:
        trial = validation.learning_trial(frame, Options.read(options), target)
    else:
        model = checked_network(net)._model
        trial = validation.fitting_trial(frame, model, fit, reading, options.get("bins"), target)
    unknown = "error" if reading.unknown == "add" else reading.unknown
    return trial, Reading(unknown, reading.index, reading.by)


def _directions(net: BayesianNetwork) -> dict[Arc, bool]:
    """Whether each arc is directed in the network's equivalence class."""
    expansion = checked_network(net)._expansion()

    def runs_forward(parent: int, child: int) -> bool:
        """Whether the arc comes from the step before, so that time settles its direction."""
        if (chain := expansion.variables[child].chain) is None:
            return False
        steps = (
            dict(zip(v.plates, at, strict=True))
            for v, at in map(expansion.instance, (parent, child))
        )
        before, after = (members.get(chain) for members in steps)
        return before not in (None, after)

    names, undecided = expansion.names, undecided_arcs(expansion.parents, runs_forward)
    return {(names[a], names[b]): (a, b) not in undecided for a, b in arcs_of(expansion.parents)}
