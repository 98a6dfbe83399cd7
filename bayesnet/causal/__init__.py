"""What the arcs and the rows tell of causes, and where they cannot tell."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from bayesnet.base.text import printable
from bayesnet.causal import adjustment
from bayesnet.causal.report import AdjustmentSets, Effect
from bayesnet.compile.causes import CausalGraph
from bayesnet.errors import EvidenceError
from bayesnet.inference.evidence import Evidence, read_evidence, read_settings
from bayesnet.inference.interventions import check_identified
from bayesnet.inference.questions.notation import split_event
from bayesnet.inference.questions.posteriors import read_targets
from bayesnet.model.distribution import Distribution
from bayesnet.network import BayesianNetwork, Frame, Names, checked_network

if TYPE_CHECKING:
    import pandas as pd

__all__ = ["Effect", "adjustment_sets", "check", "counterfactual", "effect"]


def adjustment_sets(
    net: BayesianNetwork, treatment: str, outcome: str
) -> Iterator[tuple[str, ...]]:
    """The minimal sets of visible variables that block every path but the causal ones.

    They come one at a time, as there may be very many. `()` says that nothing needs adjusting for.
    """
    (cause, _), (target, _) = _ends(net, treatment, outcome)
    graph = CausalGraph.of(net._expansion())
    return AdjustmentSets(map(graph.named, adjustment.back_doors(graph, cause, target)))


def effect(
    net: BayesianNetwork,
    frame: Frame,
    treatment: str,
    outcome: str,
    against: object = None,
    level: float = 0.95,
    *,
    weights: Any = None,
    weighting: str | None = None,
    unknown: str = "error",
) -> Effect:
    """How much setting `"Name=state"` changes the outcome: a numeric column, or `"Name=state"`.

    It goes by the arcs and the rows, not by the tables. `against` is the state to compare with,
    where there are more than two. The other keywords are those of `fit`.
    """
    from bayesnet.causal import columns, effects

    ends = _ends(net, treatment, outcome)
    data = columns.Columns(net._expansion(), frame, weights, weighting, unknown)
    return effects.effect(data, *ends, against, level)


def check(
    net: BayesianNetwork,
    frame: Frame,
    *,
    weights: Any = None,
    weighting: str | None = None,
    unknown: str = "error",
) -> pd.DataFrame:
    """The independences that the arcs imply: `first` of `second`, `given` some others.

    Each has a `p_value`, and is `rejected` or not at 5% over them all, by Holm's correction.
    """
    from bayesnet.causal import checking, columns

    expansion = checked_network(net)._expansion()
    return checking.check(columns.Columns(expansion, frame, weights, weighting, unknown))


def counterfactual(
    net: BayesianNetwork, target: Names, do: Evidence, evidence: Evidence | None = None
) -> Distribution:
    """What the target would have been, had `do` been set in the case that `evidence` tells of."""
    from bayesnet.causal import twins

    if checked_network(net)._prepared.numbers():
        net = net.discretised(evidence)
    engine = net._engine()
    settings, targets = read_settings(engine.expansion, do), read_targets(engine, target)
    check_identified(engine.expansion, settings, targets)
    return twins.counterfactual(engine, targets, settings, read_evidence(engine, evidence))


def _ends(net: BayesianNetwork, *texts: str) -> tuple[tuple[int, Any], tuple[int, Any]]:
    """The node and the state, if any, of the treatment and of the outcome."""
    expansion = checked_network(net)._expansion()
    events = (split_event(expansion.model, text) for text in texts)
    ends = [(expansion.node(name), state) for name, state in events]
    if ends[0][0] == ends[1][0]:
        name = printable(expansion.name(ends[0][0]))
        raise EvidenceError(f"{name} is both the treatment and the outcome. Name two variables")
    return ends[0], ends[1]
