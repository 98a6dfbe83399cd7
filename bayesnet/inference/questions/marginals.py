"""Every variable's posterior, from one pass forward and one back."""

from collections.abc import Sequence

import numpy as np

from bayesnet.base.progress import progress
from bayesnet.engine import ContractionPlan, Engine, Goal, Request, memory_limit, plan, simplified
from bayesnet.engine.limits import current_resources
from bayesnet.inference.evidence import Evidence, Findings, read_evidence
from bayesnet.inference.questions.posteriors import check_possible, execute_plan
from bayesnet.model.distribution import Distribution

_WORTH_SPLITTING, _SMALL_PART = 5e7, 2e6  # operations
_SEARCH_GAIN = 10  # what a search may be hoped to divide a first plan's cost by


class Marginals(dict[str, Distribution]):
    """A dict of posteriors by name, which a notebook shows as bars."""

    __slots__ = ()

    def _repr_html_(self) -> str | None:
        from bayesnet.drawing.bars import as_bars

        is_intact = all(isinstance(each, Distribution) for each in self.values())
        return as_bars(self) if is_intact else None


def marginals(
    engine: Engine, evidence: Evidence | None, wanted: Sequence[int] | None = None
) -> dict[str, Distribution]:
    """Of every node, or of those wanted. The rest of the network then costs only what it must."""
    findings, labels = read_evidence(engine, evidence), engine.labels
    if wanted is not None and not wanted:
        check_possible(engine, findings)
        return {}
    vector = marginal_vector(engine, findings, wanted)
    labels = labels if wanted is None else [labels[node] for node in wanted]
    return {name: label(vector[span]) for name, label, span in labels}


def marginal_vector(
    engine: Engine, findings: Findings, wanted: Sequence[int] | None = None
) -> np.ndarray:
    """All the marginals, or at least those wanted, as `engine.state_offsets` lays them out."""
    parts = _plans(engine, findings, wanted)
    if len(parts) == 1:
        return execute_plan(engine, parts[0]).marginals()
    vector = np.zeros(engine.state_offsets[-1])
    with progress("Marginals", len(parts)) as advance:
        for part in parts:
            np.maximum(vector, execute_plan(engine, part).marginals(), out=vector)
            advance(1)
    return vector


def _plans(
    engine: Engine, findings: Findings, wanted: Sequence[int] | None
) -> list[ContractionPlan]:
    """One plan for all the nodes or, where that costs more, several that each prune the rest.

    An unobserved child marries its parents only in a plan that holds it. So a network of many
    symptoms, too dense as a whole, is easy a few symptoms at a time.
    """

    def plan_for(nodes: Sequence[int] | None) -> ContractionPlan:
        request = Request(Goal.MARGINALS, findings, wanted=None if nodes is None else (*nodes,))
        return simplified(plan(engine, request))

    def cost(part: ContractionPlan) -> float:
        return part.operations * max(1.0, part.peak_bytes / max(memory_limit(), 1))  # for slicing

    whole = plan_for(wanted)
    if cost(whole) <= _WORTH_SPLITTING:
        return [whole]
    enough = max(_SMALL_PART, 4 * cost(plan_for([])))  # each part holds the findings' ancestors
    if cost(whole) <= 4 * enough:
        return [whole]
    everything = _with_their_ancestors(engine) if wanted is None else wanted
    parts, total, pending = [], 0.0, [everything]
    most = cost(whole)
    while pending and total < most:
        nodes = pending.pop()
        part = whole if nodes is everything else plan_for(nodes)
        if part.wiring:  # hundreds of such parts, each within the limit, would take hours
            most = min(most, _SEARCH_GAIN * current_resources().operations)
        if cost(part) > enough and len(nodes) > 1:
            pending += nodes[len(nodes) // 2 :], nodes[: len(nodes) // 2]
        else:
            parts.append(part)
            total += cost(part)
    parts.sort(key=cost, reverse=True)  # if one has to be refused, that comes first
    return parts if total < most else [whole]


def _with_their_ancestors(engine: Engine) -> list[int]:
    """Every visible node: each childless one just after those of its ancestors that are new."""
    flat = engine.flat
    childless = np.setdiff1d(np.arange(flat.visible), flat.parents).tolist()
    return [node for node in flat.parents_first(childless) if node < flat.visible]
