"""`E(utility | …)`: the expected utility of the best strategy, or one utility's part of it."""

from typing import Any

from bayesnet.base.text import printable
from bayesnet.errors import EvidenceError
from bayesnet.inference.decisions.solving import solve
from bayesnet.inference.interventions import do
from bayesnet.inference.prepared import Prepared
from bayesnet.inference.questions.notation import Question


def expected_utility(prepared: Prepared, question: Question, utility: str | None) -> Any:
    """A number, or a Series by the states of one condition that every open decision knows."""
    if question.interventions:
        prepared = Prepared(do(prepared.expansion(), question.interventions))
    diagram, evidence, _ = prepared.deciding(question.evidence)
    solution, given = solve(diagram, evidence), diagram.expansion.select(question.given)
    if not given:
        return solution.expected_utility if utility is None else float(solution.expected(utility))
    node, *more = given
    known = (diagram.expansion.parents[decision] for decision in solution.policies)
    if more or node in solution.findings or not all(node in each for each in known):
        raise EvidenceError(f"the condition {printable(question.given[-1])} needs a state here")
    import pandas as pd

    states = pd.Index(diagram.expansion.variables[node].states, name=diagram.expansion.name(node))
    return pd.Series(solution.expected(utility, (node,)), states, name=question.targets[0])
