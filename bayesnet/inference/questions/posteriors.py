"""Posteriors and P(evidence) by variable elimination, and all marginals by a pass back as well."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bayesnet.base.progress import progress
from bayesnet.base.text import printable
from bayesnet.engine import ContractionPlan, Engine, Goal, Request, Result, plan, run, simplified
from bayesnet.engine.limits import MORE_MEMORY, current_resources, memory_limit, too_large
from bayesnet.errors import EvidenceError, Remedy, TooLargeError
from bayesnet.inference.conflicts import impossible
from bayesnet.inference.evidence import Evidence, Findings, read_evidence
from bayesnet.model.distribution import Distribution

_MOST_TARGETS = 55
_RARE = 1e-20
_WORTH_SPLITTING, _SMALL_PART = 5e7, 2e6  # operations
_SEARCH_GAIN = 10  # what a search may be hoped to divide a first plan's cost by


def posterior(
    engine: Engine, targets: str | Iterable[str], evidence: Evidence | None
) -> Distribution:
    return joint(engine, read_targets(engine, targets), read_evidence(engine, evidence))


def joint(engine: Engine, targets: list[int], findings: Findings) -> Distribution:
    check_joint(engine, targets)
    request = Request(Goal.POSTERIOR, findings, keep=tuple(targets))
    return labelled(engine, targets, execute(engine, request).joint())


def by_rows(result: Result, rows: int) -> np.ndarray:
    """The joint as a matrix whose rows each add up to 1, or are NaN if they are impossible."""
    with np.errstate(invalid="ignore"):
        values = result.joint().reshape(rows, -1)
        if values.sum(axis=1).min() < _RARE:  # a rare row is lost if it leaves logarithms unscaled
            del values
            logs = result.log_joint().reshape(rows, -1)
            values = np.exp(logs - logs.max(axis=1, keepdims=True))
        return values / values.sum(axis=1, keepdims=True)


def check_joint(engine: Engine, targets: list[int]) -> None:
    """Refuse a joint that is too large even to hold."""
    sizes = engine.flat.sizes[targets].tolist()
    needed = 8.0 * math.prod(sizes) if len(sizes) <= _MOST_TARGETS else math.inf
    if needed > min(memory_limit(), 2.0**58):
        error = too_large(needed)
        if len(targets) == 1:
            raise error
        raise TooLargeError(
            f"the joint of {len(targets):,} variables: {error.cause}",
            remedy=Remedy(
                f"{MORE_MEMORY.in_python}, or use marginals()",
                f"{MORE_MEMORY.in_shell}, or use query --marginals",
            ),
        )


def labelled(
    engine: Engine, nodes: list[int], values: np.ndarray, given: int = 0, error: Any = None
) -> Distribution:
    states = tuple(engine.expansion.variables[node].axis for node in nodes)
    values.resize([*map(len, states)], refcheck=False)  # a reshaped view would not own its numbers
    return Distribution(tuple(map(engine.expansion.name, nodes)), states, values, given, error)


def read_targets(engine: Engine, targets: str | Iterable[str]) -> list[int]:
    nodes = engine.expansion.select(targets)
    if not nodes:
        raise EvidenceError("there is no target: name at least one variable")
    if len(set(nodes)) < len(nodes):
        twice = next(node for i, node in enumerate(nodes) if node in nodes[:i])
        raise EvidenceError(f"{printable(engine.expansion.name(twice))} is asked for twice")
    return nodes


def execute(engine: Engine, request: Request, *, in_logs: bool = False) -> Result:
    """Plan and run. Impossible findings are an error."""
    return _execute_plan(engine, plan(engine, request), in_logs=in_logs)


def _execute_plan(engine: Engine, chosen: ContractionPlan, *, in_logs: bool = False) -> Result:
    finished = run(chosen, in_logs=in_logs)
    if finished.log_total == -math.inf:
        del finished
        raise impossible(engine, Findings(chosen.request.findings))
    return finished


def log_evidence(engine: Engine, evidence: Evidence | None) -> float:
    return log_probability(engine, read_evidence(engine, evidence))


def log_probability(engine: Engine, findings: Findings) -> float:
    return run(plan(engine, Request(Goal.TOTAL, findings))).log_total


def check_possible(engine: Engine, findings: Findings) -> None:
    """Raise if the findings are impossible, unless it takes too much memory to tell."""
    with suppress(TooLargeError):
        execute(engine, Request(Goal.POSTERIOR, findings))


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
        return _execute_plan(engine, parts[0]).marginals()
    vector = np.zeros(engine.state_offsets[-1])
    with progress("Marginals", len(parts)) as advance:
        for part in parts:
            np.maximum(vector, _execute_plan(engine, part).marginals(), out=vector)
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
