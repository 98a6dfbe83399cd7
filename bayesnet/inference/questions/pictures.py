"""What a picture shows of the evidence: the findings, the posteriors and expected utilities."""

from collections import Counter, defaultdict

import numpy as np

from bayesnet.drawing.figures import Figure
from bayesnet.inference.decisions.diagram import Scope
from bayesnet.inference.decisions.following import following
from bayesnet.inference.decisions.solving import Solution
from bayesnet.inference.evidence import Evidence, read_evidence, read_known
from bayesnet.inference.prepared import Prepared
from bayesnet.model.variable import instance_count


def add_answers(figure: Figure, prepared: Prepared, evidence: Evidence) -> None:
    """Shade what is observed, and give bars to each other node that is one variable.

    Where there are utilities, the open decisions follow the best strategy.
    """
    _shade(figure, _observed(prepared, evidence))
    unobserved = (n for n in figure.nodes if n.members is not None and n.state is None)
    names = [node.name for node in unobserved if node.variable.kind != "utility"]
    worths = {}
    if prepared.model.utilities:
        solution = prepared.solution(evidence)
        prepared, worths = Prepared(following(solution)), _worths(solution)
        evidence = dict(solution.findings.described(solution.diagram.engine))
    beliefs = prepared.marginals_of(names, evidence)
    for node in figure.nodes:
        node.belief, node.worth = beliefs.get(node.name), worths.get(node.name, ())


def _shade(figure: Figure, observed: dict[str, str | None]) -> None:
    findings = Counter(figure.model.find(name)[0].name for name in observed)
    for node in figure.nodes:
        variable = node.variable
        if node.members is None:
            seen, size = findings[variable.name], instance_count(variable, figure.model.plates)
            node.observed = seen / (size or 1)
            if 0 < seen < size:
                node.notes.append(f"{seen} of {size} observed")
        elif node.name in observed:
            node.observed, node.state = 1, observed[node.name]
            if node.state is None:
                node.notes.append("uncertain finding")
            elif node.state in variable.states:
                node.state = variable.state_titles[variable.states.index(node.state)]


def _observed(prepared: Prepared, evidence: Evidence) -> dict[str, str | None]:
    """Each finding's state or number, or None where it leaves several states possible."""
    if not (numbers := prepared.numbers()):
        engine = prepared.engine()
        described = read_evidence(engine, evidence).described(engine)
        return {name: value if isinstance(value, str) else None for name, value in described}
    findings, values, compared = read_known(numbers, evidence)
    seen = {n: numbers.variables[n].states[state] for n, state in findings.states().items()}
    seen |= {node: f"{value:.10g}" for node, value in values.items()}
    return {numbers.name(node): seen.get(node) for node in (*findings, *compared)}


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
