"""Questions as text, such as `P(Rain | GrassWet=yes)`, and the plans that answer them."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bayesnet._text import counted, listing, printable
from bayesnet.errors import EvidenceError, Remedy, TooLargeError, warn
from bayesnet.inference.engine import Engine
from bayesnet.inference.evidence import Evidence, Findings, intervene, read_evidence, spelled
from bayesnet.inference.kernels import layout
from bayesnet.inference.notation import Question, looks_like_question, parse
from bayesnet.inference.posteriors import execute, plan_joint, read_targets
from bayesnet.inference.programs import Program
from bayesnet.inference.results import Plan
from bayesnet.model.distribution import Distribution
from bayesnet.model.expansion import Expansion


def answer(engine: Engine, text: str, evidence: Evidence | None, max_memory: float) -> Any:
    question = parse(text)
    engine, given, targets, findings = _pose(engine, question, evidence)
    nodes = given + targets
    program, findings = plan_joint(engine, nodes, findings, max_memory)
    run = execute(engine, program, findings, max_memory)
    values = run.conditional(math.prod(engine.flat.sizes[given].tolist()))
    names = [engine.expansion.name(node) for node in nodes]
    states = [engine.expansion.variables[node].states for node in nodes]
    if undefined := int(np.isnan(values[:, 0]).sum()):
        warn(
            f"{counted(undefined, 'row')} of the answer would be given states of "
            f"{listing(names[: len(given)])} that have probability 0, and came back as NaN"
        )
    values = values.reshape([len(each) for each in states])
    if not question.asked:
        return Distribution(tuple(names), tuple(states), values, len(given))
    for name, state in question.asked.items():
        node = engine.expansion.node(name)
        position = engine.expansion.variables[node].state_index.position(state, name)
        axis = nodes.index(node)
        values, states[axis] = values.take([position], axis), (states[axis][position],)
    if values.size == 1 and not given:
        return values.item()
    return Distribution(tuple(names), tuple(states), values, len(given))


def _pose(
    engine: Engine, question: Question, evidence: Evidence | None
) -> tuple[Engine, list[int], list[int], Findings]:
    """The engine after any interventions, the given nodes, the targets and the findings."""
    if question.interventions:
        engine = Engine(Expansion(intervene(engine.expansion, question.interventions)))
    more = {} if evidence is None else dict(evidence.items())
    if twice := [name for name in question.evidence if name in more]:
        raise EvidenceError(
            f"{printable(twice[0])} is given twice: in the question and as evidence"
        )
    nodes = read_targets(engine, [*question.given, *question.targets])
    count = len(engine.expansion.select(question.given))
    return engine, nodes[:count], nodes[count:], read_evidence(engine, question.evidence | more)


def plan(engine: Engine, targets: str | Iterable[str], evidence: Evidence | None) -> Plan:
    named = isinstance(targets, str) and targets in engine.model.variables
    if isinstance(targets, str) and not named and looks_like_question(targets):
        engine, given, nodes, findings = _pose(engine, parse(targets), evidence)
    else:
        given, nodes, findings = [], read_targets(engine, targets), read_evidence(engine, evidence)
    program, _ = plan_joint(engine, given + nodes, findings, math.inf)
    if program.stack < 0:
        raise TooLargeError(
            "no plan is within reach: an exact answer needs petabytes of memory",
            remedy=Remedy(
                "Ask for less at once, or estimate it with approximate()",
                "Ask for less at once, or estimate it with query --approximate",
            ),
        )
    described = findings.described(engine)
    conditions = [*map(engine.expansion.name, given), *(f"{n}={spelled(v)}" for n, v in described)]
    title = listing(map(engine.expansion.name, nodes))
    title += f" | {listing(conditions)}" if conditions else ""
    steps, order = _steps(engine, program)
    return Plan(order, int(program.peak_bytes()), f"P({title})", program.operations, steps)


def _steps(
    engine: Engine, program: Program
) -> tuple[tuple[tuple[str, str, int], ...], tuple[str, ...]]:
    """What each eliminating product sums out and leaves, and the visible nodes in that order."""
    code, names = program.words.tolist(), engine.expansion.names

    def scope(factor: int) -> list[int]:
        return code[factor + layout.SCOPE : factor + layout.SCOPE + code[factor + layout.WIDTH]]

    def visible(variables: Iterable[int]) -> list[str]:
        nodes = (code[variable + layout.NODE] for variable in variables)
        return [names[node] for node in nodes if node < len(names)]

    steps, order = [], []
    for factor in sorted(code[code[layout.SEQUENCE] :]):
        before = {*scope(code[factor + layout.LEFT]), *scope(code[factor + layout.RIGHT])}
        left = scope(factor)
        if dropped := visible(sorted(before.difference(left))):
            hidden = ["an aggregate so far"] * (len(visible(left)) < len(left))
            kept = listing(visible(left) + hidden) or "nothing"
            steps.append((listing(dropped), kept, code[factor + layout.ENTRIES]))
            order += dropped
    return tuple(steps), tuple(order)
