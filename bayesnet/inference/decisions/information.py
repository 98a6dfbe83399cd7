"""What it is worth to know a variable before a decision, and when it could be known."""

from collections.abc import Iterable

from bayesnet.base.text import printable
from bayesnet.engine.openness import check_tables, open_ancestors
from bayesnet.errors import EvidenceError
from bayesnet.inference.decisions.diagram import Diagram
from bayesnet.inference.decisions.solving import ROUNDING, Solution, solve
from bayesnet.inference.evidence import Evidence


def value_of_information(
    diagram: Diagram, evidence: Evidence | None, variables: str | Iterable[str], decision: str
) -> float:
    """The gain in expected utility if the variables were known from that decision on."""
    nodes, uninformed = diagram.expansion.select(variables), solve(diagram, evidence)
    turn, known = diagram.decisions.index(diagram.decision(decision)), list(diagram.known)
    _check_knowable(diagram, open_ancestors(diagram.engine, nodes, uninformed.findings), turn)
    check_tables(diagram.engine, nodes)
    known[turn] = known[turn] + nodes
    informed = Solution(diagram.changed(known=known), uninformed.findings).expected_utility
    gain = informed - uninformed.expected_utility
    return gain if gain > ROUNDING * abs(informed) else 0.0


def decisions_that_could_know(solution: Solution, name: str) -> list[str]:
    """The open decisions, in order, before which the variable could be known."""
    diagram, findings = solution.diagram, solution.findings
    causes = open_ancestors(diagram.engine, diagram.expansion.select(name), findings)
    turn = 1 + max((i for i, each in enumerate(diagram.decisions) if each in causes), default=-1)
    names = [diagram.expansion.name(d) for d in diagram.decisions[turn:] if d not in findings]
    if not names:
        _check_knowable(diagram, causes, turn - 1)
        raise EvidenceError(f"no decision is open, so knowing {printable(name)} changes nothing")
    return names


def _check_knowable(diagram: Diagram, causes: dict[int, int], turn: int) -> None:
    """`causes` are the open decisions above the variables, each with one that it leads to."""
    cause = next((each for each in diagram.decisions[turn:] if each in causes), None)
    if cause is not None:
        name, decision, later = map(diagram.name, (causes[cause], diagram.decisions[turn], cause))
        which = "that decision" if later == decision else f"the later decision {later}"
        why = f"it is {which}" if name == later else f"it depends on {which}"
        raise EvidenceError(
            f"{name} cannot be known before {decision}: {why}. Ask about its causes instead"
        )
