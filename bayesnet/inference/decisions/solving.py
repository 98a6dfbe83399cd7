"""The greatest expected utility, the policies that reach it, and what information adds to it."""

import math
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from itertools import chain
from typing import Any

import _bayesnet_native as native
import numpy as np

from bayesnet.base.text import printable
from bayesnet.compile.decision_order import other_sequences
from bayesnet.engine import Goal, Request
from bayesnet.engine.limits import memory_limit, thread_count, too_large, within
from bayesnet.engine.openness import check_tables, open_ancestors
from bayesnet.errors import EvidenceError, ModelError, TooLargeError
from bayesnet.inference.decisions.buckets import Belief, BucketTree
from bayesnet.inference.decisions.diagram import SIMPLER, Diagram, Factor, Policy, Scope
from bayesnet.inference.evidence import Evidence, Findings, read_evidence
from bayesnet.inference.questions.posteriors import check_possible, execute

_ROUNDING = 1e-13
# ln of the chance that a decision strays from its policy. It is too small to move any expectation,
# and yet the situations that only straying leads to stay possible, with utilities of their own.
LOG_OF_STRAYING = -1000.0

_SMALL = 2**24  # bytes that may be spent before it is certain that the rest will fit
_FEW_NODES, _FEW_ENTRIES, _SMALL_TREE = 40, 2**20, 2**23


class Solution:
    """The best policies under some findings, and their expected utility.

    The native induction hands its large steps back to `log_joint` and `at_once`.
    """

    def __init__(self, diagram: Diagram, findings: Findings) -> None:
        self.diagram, self.findings, self.max_memory = diagram, findings, memory_limit()
        try:
            self.expected_utility, self._solved = self._by_induction()
        except native.OverBudget as over:
            needed, node = over.args
            job = f"deciding {diagram.name(node)}" if node >= 0 else "the expected utility"
            raise too_large(needed, job, SIMPLER) from None

    def _by_induction(self) -> tuple[float, list]:
        """A small problem is solved at once. A larger one is rehearsed, to be sure that it fits."""
        solve = partial(native.solve, self.diagram.compiled, self.findings, self)
        with suppress(native.OverBudget):
            return solve(min(self.max_memory, _SMALL), threads=1, refining=False, rehearsing=False)
        solve(self.max_memory, threads=1, refining=True, rehearsing=True)
        return solve(self.max_memory, threads=thread_count(None), refining=True, rehearsing=False)

    def log_joint(self, keep: Scope) -> np.ndarray:
        """ln P(these nodes | the findings), but for a constant, with the decisions as roots."""
        engine = copy(self.diagram.engine)
        engine.decisions = frozenset()  # each open one that matters has an axis, so none is refused
        try:
            return execute(engine, Request(Goal.POSTERIOR, self.findings, keep)).log_joint()
        except TooLargeError as error:
            raise TooLargeError(f"the strategy: {error.cause}", remedy=SIMPLER) from None

    def at_once(self, tables: list[int], utilities: list[Factor], keep: Scope) -> np.ndarray:
        """For each state of `keep`, the expected sum of the utilities under those nodes' tables."""
        diagram, findings = self.diagram, self.findings
        addends = [diagram.given(findings, scope, values) for scope, values in utilities]
        tree = BucketTree(diagram.sizes, diagram.log_factors(tables, findings), addends, keep)
        return tree.root.belief.utility.ravel()

    @cached_property
    def policies(self) -> dict[int, Policy]:
        """For each open decision, in the order in which they are made."""
        sizes = self.diagram.sizes
        return {
            node: Policy(known, losses.reshape([sizes[each] for each in (*known, node)]))
            for node, known, losses in reversed(self._solved)
        }

    @cached_property
    def tree(self) -> BucketTree:
        """The beliefs of someone who follows the policies."""
        with within(self.max_memory):
            tree = self._forward(self.diagram.utilities(self.findings), ())
        tree.pass_back()
        return tree

    def situations(self, decision: int) -> Belief:
        """The belief over what an open decision goes by."""
        known = self.policies[decision].known
        return self.tree.belief(known, family=(*known, decision))

    def expected(self, utility: str | None, given: Scope = ()) -> np.ndarray:
        """What one utility, or all, bring under the policies, for each state of what is given."""
        alone, whole = self.diagram, self.diagram.expansion
        if utility is not None:
            own = [node - whole.size for node in whole.with_utilities.select(utility)]
            scopes, tables = [alone.scopes[u] for u in own], [alone.tables[u] for u in own]
            alone = alone.changed(scopes=scopes, tables=tables)
        with within(self.max_memory):
            if not (self.policies or given):
                return np.array(Solution(alone, self.findings).expected_utility)
            belief = self._forward(alone.utilities(self.findings), given).root.belief
        return np.where(belief.log_probability > -np.inf, belief.utility, np.nan)

    def _forward(self, utilities: list[Factor], keep: Scope) -> BucketTree:
        """The pass forward under the policies.

        Where the network is large and the policies and utilities touch little of it, the engine
        first sums out the rest.
        """
        diagram, sizes = self.diagram, self.diagram.sizes
        policies = [
            Factor((*policy.known, node), np.where(policy.taken, 0.0, LOG_OF_STRAYING))
            for node, policy in self.policies.items()
        ]
        touched = tuple(dict.fromkeys(chain(keep, *(f.scope for f in (*policies, *utilities)))))
        above = diagram.engine.flat.ancestors([*touched, *self.findings])
        tables = diagram.log_factors((n for n in above if n not in self.policies), self.findings)
        if len(touched) > _FEW_NODES or math.prod(sizes[node] for node in touched) > _FEW_ENTRIES:
            return BucketTree(sizes, tables + policies, utilities, keep)
        with suppress(TooLargeError), within(min(memory_limit(), _SMALL_TREE)):
            return BucketTree(sizes, tables + policies, utilities, keep)
        joint = self.log_joint(touched).reshape([sizes[node] for node in touched])
        return BucketTree(sizes, [Factor(touched, joint), *policies], utilities, keep)


def solve(diagram: Diagram, evidence: Evidence | None) -> Solution:
    findings = read_evidence(diagram.engine, evidence)
    if findings:
        _check_findings(diagram, findings)
    solution = Solution(diagram, findings)
    if not diagram.is_ordered:
        _check_order(solution)
    return solution


def _check_findings(diagram: Diagram, findings: Findings) -> None:
    check_tables(diagram.engine, findings)
    for node in findings.keys() & diagram.engine.decisions:
        if not isinstance(findings[node], int):
            raise EvidenceError(f"{diagram.name(node)} is a decision: fix it to one option")
    if blocked := open_ancestors(diagram.engine, findings, findings):
        decision, finding = map(diagram.name, next(iter(blocked.items())))
        raise EvidenceError(
            f"the finding on {finding} depends on {decision}, which is still open. "
            f"Give {decision} in the evidence too"
        )
    check_possible(diagram.engine, findings)


def _check_order(solution: Solution) -> None:
    """Refuse if another order that the arcs allow has another value."""
    diagram, value = solution.diagram, solution.expected_utility
    scale = sum(np.abs(table).max() for table in diagram.tables)
    for order in other_sequences(diagram.expansion):
        known = [diagram.expansion.parents[node] for node in order]
        other = Solution(diagram.changed(decisions=order, known=known), solution.findings)
        if abs(other.expected_utility - value) > _ROUNDING * scale:
            pair = next(p for p in zip(diagram.decisions, order, strict=True) if p[0] != p[1])
            raise ModelError(
                f"no arcs say whether {' or '.join(map(diagram.name, pair))} is decided first, and "
                f"the expected utility is {value:.6g} or {other.expected_utility:.6g} accordingly. "
                "Make the earlier decision a parent of the later"
            )


def value_of_information(solution: Solution, names: Any, decision: str) -> float:
    """The gain in expected utility if the variables were known from that decision on."""
    diagram, findings = solution.diagram, solution.findings
    if cut := diagram.cut:  # what is valued is a reading, and not its bin
        names = [cut.fine(cut.shown.name(node)) for node in cut.shown.select(names)]
    nodes = diagram.expansion.select(names)
    turn, known = diagram.decisions.index(diagram.decision(decision)), list(diagram.known)
    _check_knowable(diagram, open_ancestors(diagram.engine, nodes, findings), turn)
    check_tables(diagram.engine, nodes)
    known[turn] = known[turn] + nodes
    informed = Solution(diagram.changed(known=known), findings).expected_utility
    gain = informed - solution.expected_utility
    return gain if gain > _ROUNDING * abs(informed) else 0.0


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
