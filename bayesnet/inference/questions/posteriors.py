"""P(targets | evidence) and P(evidence), by variable elimination."""

import math
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from bayesnet.base.text import printable
from bayesnet.engine import ContractionPlan, Engine, Goal, Request, Result, plan, run
from bayesnet.engine.limits import MORE_MEMORY, memory_limit, too_large
from bayesnet.errors import EvidenceError, Remedy, TooLargeError
from bayesnet.inference.conflicts import impossible
from bayesnet.inference.evidence import Evidence, Findings, read_evidence
from bayesnet.model.distribution import Distribution

_MOST_TARGETS = 55
_RARE = 1e-20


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
    engine: Engine, nodes: list[int], values: np.ndarray, error: np.ndarray | None = None
) -> Distribution:
    expansion = engine.expansion
    states = tuple(expansion.variables[node].axis for node in nodes)
    names = tuple(map(expansion.name, nodes))
    shape = tuple(map(len, states))
    values.resize(shape, refcheck=False)  # unlike a reshaped view, it still owns its numbers
    return Distribution(names, states, values, 0, None if error is None else error.reshape(shape))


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
    return execute_plan(engine, plan(engine, request), in_logs=in_logs)


def execute_plan(engine: Engine, chosen: ContractionPlan, *, in_logs: bool = False) -> Result:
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
