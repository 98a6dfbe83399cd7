"""What a picture shows of the evidence: the findings, the posteriors and expected utilities."""

from collections import defaultdict
from functools import partial

import numpy as np

from bayesnet.drawing.figures import Answers
from bayesnet.engine import within
from bayesnet.inference.decisions.diagram import Scope
from bayesnet.inference.decisions.following import following
from bayesnet.inference.decisions.solving import Solution
from bayesnet.inference.evidence import Evidence, read_evidence, read_known
from bayesnet.inference.prepared import Prepared
from bayesnet.model.distribution import Distribution


def answers(prepared: Prepared, evidence: Evidence) -> Answers:
    """Where there are utilities, the open decisions follow the best strategy."""
    observed = _observed(prepared, evidence)
    if prepared.model.utilities:
        solution = prepared.solution(evidence)
        return Answers(observed, partial(_beliefs, solution), _worths(solution))
    return Answers(observed, partial(prepared.marginals_of, evidence=evidence), {})


def _observed(prepared: Prepared, evidence: Evidence) -> dict[str, str | None]:
    """A reading is shown as the number that it is."""
    if not (numbers := prepared.numbers()):
        engine = prepared.engine()
        described = read_evidence(engine, evidence).described(engine)
        return {name: value if isinstance(value, str) else None for name, value in described}
    findings, values, compared = read_known(numbers, evidence)
    seen = {n: numbers.variables[n].states[state] for n, state in findings.states().items()}
    seen |= {node: f"{value:.10g}" for node, value in values.items()}
    return {numbers.name(node): seen.get(node) for node in (*findings, *compared)}


def _beliefs(solution: Solution, names: list[str]) -> dict[str, Distribution]:
    evidence = dict(solution.findings.described(solution.diagram.engine))
    with within(solution.max_memory):
        return Prepared(following(solution)).marginals_of(names, evidence)


def _worths(solution: Solution) -> dict[str, list[float]]:
    """By name: the expected total if a decision always took each option, or a utility's own."""
    diagram, whole = solution.diagram, solution.diagram.expansion.with_utilities

    def expected(values: np.ndarray, scope: Scope, family: Scope) -> np.ndarray:
        logs = solution.tree.belief(scope, family).log_probability
        weights = np.exp(logs - logs.max())
        return np.asarray(np.tensordot(weights / weights.sum(), values, len(scope)))

    found: dict[str, list[float]] = defaultdict(lambda: [0.0])
    for node, (known, losses) in solution.policies.items():
        totals = solution.expected_utility - expected(losses, known, (*known, node))
        found[whole.name(node)] = totals.tolist()
    utilities = diagram.utilities(solution.findings)
    for node, (scope, values) in enumerate(utilities, diagram.expansion.size):
        for name in {whole.name(node), whole.variables[node].label}:
            found[name][0] += float(expected(values, scope, scope))
    return dict(found)
