"""P(targets | evidence) and P(evidence), by variable elimination."""

import math
from collections.abc import Iterable
from contextlib import suppress

import numpy as np

from bayesnet._text import listing, printable
from bayesnet.errors import EvidenceError, ImpossibleEvidenceError, Remedy, TooLargeError
from bayesnet.inference.engine import Engine
from bayesnet.inference.evidence import Evidence, Findings, read_evidence, spelled
from bayesnet.inference.execution import Run
from bayesnet.inference.kernels.layout import KEEP, ROLES, SAFE, TARGET, WHOLE
from bayesnet.inference.programs import MORE_MEMORY, Program, packed, too_large
from bayesnet.model.distribution import Distribution

_MOST_TARGETS = 55


def posterior(
    engine: Engine, targets: str | Iterable[str], evidence: Evidence | None, max_memory: float
) -> Distribution:
    return joint(engine, read_targets(engine, targets), read_evidence(engine, evidence), max_memory)


def joint(
    engine: Engine, targets: list[int], findings: Findings, max_memory: float
) -> Distribution:
    program, findings = plan_joint(engine, targets, findings, max_memory)
    return labelled(engine, targets, execute(engine, program, findings, max_memory).result())


def plan_joint(
    engine: Engine, targets: list[int], findings: Findings, max_memory: float
) -> tuple[Program, Findings]:
    """The program that keeps these targets, and the findings in the form that it expects."""
    check_joint(engine, targets, max_memory)
    findings = findings.keeping_axes(targets)
    return engine.program(findings.tags + [node * ROLES + TARGET for node in targets]), findings


def check_joint(engine: Engine, targets: list[int], max_memory: float) -> None:
    """Refuse a joint that is too large even to hold."""
    if len(targets) > _MOST_TARGETS:
        needed = math.inf
    else:
        needed = 8.0 * math.prod(engine.flat.sizes[targets].tolist())
    if needed > min(max_memory, 2.0**58):
        error = too_large(needed, max_memory)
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
    states = tuple(expansion.variables[node].states for node in nodes)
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


def attempt(
    engine: Engine, program: Program, findings: Findings, max_memory: float, mode: int = 0
) -> Run:
    """A forward pass within the memory limit. The findings may turn out impossible."""
    program.check_memory(max_memory, keep=bool(mode & KEEP))
    return Run(engine, program, packed(findings.codes), findings.likelihoods, mode)


def execute(
    engine: Engine, program: Program, findings: Findings, max_memory: float, mode: int = 0
) -> Run:
    """As `attempt`, but impossible findings are an error."""
    run = attempt(engine, program, findings, max_memory, mode)
    if run.log_total == -math.inf:
        del run
        raise impossible(engine, findings, max_memory)
    return run


def log_evidence(engine: Engine, evidence: Evidence | None, max_memory: float) -> float:
    return log_probability(engine, read_evidence(engine, evidence), max_memory)


def log_probability(engine: Engine, findings: Findings, max_memory: float) -> float:
    return attempt(engine, engine.program(findings.tags, WHOLE), findings, max_memory).log_total


def check_possible(engine: Engine, findings: Findings, max_memory: float) -> None:
    """Raise if the findings are impossible, unless it takes too much memory to tell."""
    with suppress(TooLargeError):
        execute(engine, engine.program(findings.tags), findings, max_memory)


def impossible(engine: Engine, findings: Findings, max_memory: float) -> ImpossibleEvidenceError:
    """The error for findings of probability 0, naming a minimal set of them that conflict."""
    slots = _minimal_conflict(engine, findings, max_memory)
    conflict = dict(findings.only(slots).described(engine))
    names = listing((f"{name}={spelled(value)}" for name, value in conflict.items()), most=30)
    cause = f"{names} cannot hold together" if len(conflict) > 1 else f"{names} has probability 0"
    return ImpossibleEvidenceError(
        f"the evidence is impossible: {cause}. Check {'them' if len(conflict) > 1 else 'it'}, "
        "or the zeros in the tables",
        conflict=conflict,
    )


def _minimal_conflict(engine: Engine, findings: Findings, max_memory: float) -> list[int]:
    """Junker's QuickXplain: halve the suspects, so that few tests find a small conflict."""

    def conflicting(slots: list[int]) -> bool:
        some = findings.only(sorted(slots))
        if all(tag % ROLES == SAFE for tag in some.tags):
            return False
        try:
            return (
                attempt(engine, engine.program(some.tags), some, max_memory).log_total == -math.inf
            )
        except TooLargeError:  # without the others it cannot be decided, so they stay suspects
            return False

    def needed(base: list[int], suspects: list[int], grown: bool) -> list[int]:
        if grown and conflicting(base):
            return []
        if len(suspects) == 1:
            return suspects
        first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
        of_second = needed(base + first, second, True)
        return needed(base + of_second, first, bool(of_second)) + of_second

    return needed([], list(range(len(findings.tags))), False)
