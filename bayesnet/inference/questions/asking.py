"""Questions as text, such as `P(Rain | GrassWet=yes)`, and the plans that answer them."""

import math
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any

import numpy as np

from bayesnet import engine as exact
from bayesnet.base.text import counted, listing, printable
from bayesnet.engine import Engine, Goal, Request, within
from bayesnet.errors import EvidenceError, Remedy, TooLargeError, warn
from bayesnet.inference.evidence import (
    Evidence,
    Findings,
    by_name,
    read_evidence,
    read_known,
    stated,
)
from bayesnet.inference.interventions import do, for_question
from bayesnet.inference.prepared import Prepared
from bayesnet.inference.questions import posteriors
from bayesnet.inference.questions.comparisons import Compared, satisfying
from bayesnet.inference.questions.notation import Question, looks_like_question, parse
from bayesnet.inference.questions.results import Plan
from bayesnet.model.arguments import items
from bayesnet.model.distribution import Distribution
from bayesnet.model.plates import split_indices


def answer(
    prepared: Prepared, text: str, evidence: Evidence | None, given_too: Sequence[str] = ()
) -> Any:
    """The answer has a row for each state of the variables that are `given_too`."""
    model = prepared.model
    question = parse(text, model, by_name(model, evidence))
    question.given[:0] = given_too
    name = question.targets[0]
    if question.is_mean and model.utilities:
        if (split_indices(name)[0] if model.plates else name) in model.utilities:
            return _expected_utility(prepared, question, name)
        if name.lower() == "utility" and name not in model.variables:
            return _expected_utility(prepared, question, None)
    prepared, given, targets = _posed(prepared, question)
    asked = {
        prepared.expansion().node(name): satisfying(model.find(name)[0], name, "=", states)
        for name, states in question.asked.items()
    }
    if numbers := prepared.numbers():
        from bayesnet.inference.refinement import questions

        known = read_known(numbers, question.evidence)
        joint = questions.joint(numbers, given, targets, known, asked, only_mean=question.is_mean)
    else:
        joint = _conditional(prepared.engine(), given, targets, question.evidence)
    return _picked(joint, question, asked, given + targets)


def _expected_utility(prepared: Prepared, question: Question, utility: str | None) -> Any:
    """A number, or a Series by the states of one condition that every open decision knows."""
    if question.interventions:
        prepared = Prepared(do(prepared.expansion(), question.interventions))
    solution = prepared.solution(question.evidence)
    if not question.given:
        return solution.expected_utility if utility is None else float(solution.expected(utility))
    expansion = solution.diagram.expansion
    node, *more = expansion.select(question.given)
    is_known = all(node in expansion.parents[decision] for decision in solution.policies)
    if more or node in solution.findings or not is_known:
        raise EvidenceError(f"the condition {printable(question.given[-1])} needs a state here")
    import pandas as pd

    states = pd.Index(expansion.variables[node].states, name=expansion.name(node))
    return pd.Series(solution.expected(utility, (node,)), states, name=question.targets[0])


def _posed(prepared: Prepared, question: Question) -> tuple[Prepared, list[int], list[int]]:
    """The network after any interventions, the nodes that are given, and the targets."""
    engine = numbers.engine if (numbers := prepared.numbers()) else prepared.engine()
    nodes = posteriors.read_targets(engine, [*question.given, *question.targets])
    count, expansion = len(engine.expansion.select(question.given)), engine.expansion
    given, targets = nodes[:count], nodes[count:]
    if question.interventions:
        findings, _, compared = read_known(expansion, question.evidence)
        seen = Findings(findings | dict.fromkeys(compared, ()))
        prepared = Prepared(for_question(expansion, question.interventions, given, targets, seen))
    return prepared, given, targets


def _conditional(
    engine: Engine, given: list[int], targets: list[int], evidence: Evidence
) -> Distribution:
    """P(targets | given, evidence), in a network of tables."""
    nodes, sizes, findings = given + targets, engine.flat.sizes, read_evidence(engine, evidence)
    posteriors.check_joint(engine, nodes)
    if engine.waiting.isdisjoint(given) or not findings.keys().isdisjoint(given):
        result = posteriors.execute(engine, Request(Goal.POSTERIOR, findings, keep=tuple(nodes)))
        values = posteriors.by_rows(result, math.prod(sizes[given].tolist()))
    else:  # a condition with no table has no joint, but each of its states can be a finding
        rows = (dict(zip(given, row, strict=True)) for row in np.ndindex(*sizes[given]))
        requests = (Request(Goal.POSTERIOR, findings | row, keep=tuple(targets)) for row in rows)
        results = (exact.run(exact.plan(engine, each)) for each in requests)
        values = np.vstack([posteriors.by_rows(each, 1) for each in results])
    return posteriors.labelled(engine, nodes, values, len(given))


def _picked(
    joint: Distribution, question: Question, asked: dict[int, set[str]], nodes: list[int]
) -> Any:
    """What the question wants of the joint: all of it, some states' share, or the mean."""
    rows = joint.values.reshape(math.prod(joint.values.shape[: len(joint.given)]), -1)
    if undefined := int(np.isnan(rows[:, 0]).sum()):
        warn(
            f"{counted(undefined, 'row')} of the answer would be given states of "
            f"{listing(joint.given)} that have probability 0, and came back as NaN"
        )
    if question.is_mean:
        return joint.expectation()
    joint._intervened = tuple(question.interventions)
    for node, chosen in asked.items():
        states = {chosen.text} if isinstance(chosen, Compared) else chosen
        joint = joint._summed(nodes.index(node), states)
    return joint.values.item() if asked and joint.values.size == 1 and not joint.given else joint


def plan(prepared: Prepared, targets: str | Iterable[str], evidence: Evidence | None) -> Plan:
    """Where there are measurements or counts, it is on one set of cells that suit the evidence."""
    model, known = prepared.model, by_name(prepared.model, evidence)
    if isinstance(targets, str) and targets not in model.variables and looks_like_question(targets):
        question = parse(targets, model, known)
    else:
        question = Question(list(items(targets)), evidence=known)
    prepared, given, nodes = _posed(prepared, question)
    cut, expansion = prepared.cut(question.evidence), prepared.expansion()
    engine, names = (
        (cut.engine, cut.declared_names) if cut else (prepared.engine(), expansion.names)
    )
    findings = read_evidence(engine, cut.evidence if cut else question.evidence)
    with within(math.inf):
        posteriors.check_joint(engine, given + nodes)
    first = exact.plan(engine, Request(Goal.POSTERIOR, findings, keep=(*given, *nodes)))
    chosen, _ = exact.refined(first)
    if chosen.operations == math.inf:
        raise TooLargeError(
            "no plan is within reach: an exact answer needs petabytes of memory",
            remedy=Remedy(
                "Ask for less at once, or estimate it with approximate()",
                "Ask for less at once, or estimate it with query --approximate",
            ),
        )
    described = read_known(expansion, question.evidence).described(expansion)
    conditions = [*(names[node] for node in given), *starmap(stated, described.items())]
    title = listing(names[node] for node in nodes)
    title += f" | {listing(conditions)}" if conditions else ""
    steps, summed = _steps(names, chosen)
    kept = {names[node] for node in (*given, *nodes)}  # though their helpers are summed out
    order = tuple(name for name in dict.fromkeys(summed) if name not in kept)
    saving = _saving(first, chosen) if chosen.reduction else ""
    costs = int(chosen.peak_bytes), int(chosen.operations), chosen.slices
    sliced = (names[node] if node < len(names) else "an aggregate so far" for node in chosen.sliced)
    return Plan(order, *costs, f"P({title})", saving, tuple(sliced), steps)


def _saving(first: exact.ContractionPlan, simpler: exact.ContractionPlan) -> str:
    before = f"{first.operations:.2g}" if first.operations < math.inf else "over 1e+17"
    left = len(simpler.order) + len(simpler.sliced)
    return (
        f"Simplifying under the findings left {left:,} of {counted(len(first.order), 'variable')}. "
        f"A first plan without it had {before} multiplications."
    )


def _steps(
    names: Sequence[str], chosen: exact.ContractionPlan
) -> tuple[tuple[tuple[str, str, int], ...], tuple[str, ...]]:
    """What each eliminating product sums out and leaves, and the visible nodes in that order."""
    factors = chosen.steps()
    rank = {node: position for position, node in enumerate(chosen.order)}

    def visible(nodes: Iterable[int]) -> list[str]:
        return [names[node] for node in nodes if node < len(names)]

    steps, order = [], []
    for product in (factor for factor in factors if factor.kind == "sum"):
        before = {node for operand in product.origin for node in factors[operand].scope}
        if dropped := visible(sorted(before.difference(product.scope), key=rank.__getitem__)):
            left = visible(product.scope)
            if len(left) < len(product.scope):
                left.append("an aggregate so far")
            steps.append((listing(dropped), listing(left) or "nothing", product.entries))
            order += dropped
    return tuple(steps), tuple(order)
