"""The command `query`."""

import re
from typing import Any

from bayesnet import BayesianNetwork, BayesNetError, EvidenceError, Explanation, Plan
from bayesnet.base.text import printable
from bayesnet.cli import arguments as given
from bayesnet.cli.findings import instances
from bayesnet.cli.options import argument, flag, option
from bayesnet.cli.printing import (
    print_answer,
    print_json,
    print_marginals,
    print_rows,
    rounded,
    say,
)
from bayesnet.inference.questions.notation import looks_like_question, parse


def query(
    net: given.NetAndFindings,
    question: str | None = argument('"P(Rain | GrassWet=yes)", or a variable\'s name.', None),
    as_json: bool = given.JSON,
    summarise: bool = flag("--summary", "Print JSON with the mean, percentiles and error."),
    plan: bool = flag("--plan", "Print the plan, not the answer."),
    marginals: bool = flag("--marginals", "Print each variable's own posterior."),
    mpe: bool = flag("--mpe", "Print the most probable state of everything unobserved."),
    most_probable: bool = flag("--map", "Print the most probable state of the targets."),
    approximate: bool = flag("--approximate", "Estimate by importance sampling."),
    samples: int = option("--samples N", "For --approximate.", 100_000, min=1),
    seed: int | None = given.seed(None),
    max_memory: float = given.MAX_MEMORY,
    max_operations: float = given.MAX_OPERATIONS,
) -> None:
    """Print posteriors, or the most probable explanation."""
    if [plan, marginals, mpe, most_probable, approximate].count(True) > 1:
        raise BayesNetError("give only one of --plan, --marginals, --mpe, --map and --approximate")
    if question is None and not (marginals or mpe):
        raise BayesNetError('ask a question, such as "P(Rain | Wet=yes)", or give --marginals')
    if question is not None and mpe:
        raise BayesNetError(
            "--mpe covers every unobserved variable, so it takes findings (-e X=x) and no "
            "question. For the most probable state of a question's targets, give --map"
        )
    network, evidence = net.load_with_evidence()
    as_json = as_json or summarise
    if question is not None and network._model.knows(question):
        question = question_about(question)
    targets: list[str] = []
    if question is not None and (marginals or most_probable or approximate):
        network, targets, evidence = _posed(network, question, evidence)
    if marginals:
        every = network.marginals(evidence, max_memory=max_memory)
        print_marginals({name: every[name] for name in targets or every}, as_json, summarise)
    elif question is None:
        _print_explanation(network.mpe(evidence, max_memory=max_memory), "explanation", as_json)
    elif plan:
        _print_plan(network.plan(question, evidence, max_memory=max_memory), as_json)
    elif most_probable:
        best = network.map(targets, evidence, max_memory=max_memory)
        _print_explanation(best, "state of the targets", as_json)
    elif approximate:
        estimate = network.approximate(targets, evidence, samples, seed)
        print_answer(estimate, title_of(network, question, net.findings), as_json, summarise)
    else:
        answer = network.ask(question, evidence, max_memory=max_memory)
        print_answer(answer, title_of(network, question, net.findings), as_json, summarise)


def question_about(name: str) -> str:
    if re.fullmatch(r"\w+(?: \w+)*(?:\[[\w ,]*\])?", name):
        return f"P({name})"
    escaped = re.sub(r'["\\]', r"\\\g<0>", name)
    return f'P("{escaped}")'


def title_of(network: BayesianNetwork, question: str, findings: list[str] | None) -> str:
    """The question, with the findings of -e among its conditions."""
    text = question.strip() if looks_like_question(question) else f"P({question.strip()})"
    if not findings:
        return text
    parsed = parse(text, network._model)
    joint = ", " if parsed.given or parsed.evidence or parsed.interventions else " | "
    return f"{text[:-1]}{joint}{', '.join(findings)})"


def _posed(
    network: BayesianNetwork, question: str, evidence: dict[str, Any]
) -> tuple[BayesianNetwork, list[str], dict[str, Any]]:
    """The network after the question's interventions, its targets, and all the evidence."""
    parsed = parse(question, network._model)
    if parsed.asked:
        name = printable(next(iter(parsed.asked)))
        raise EvidenceError(f"with this option, the target {name} takes no state: P({name} | …)")
    if parsed.given:
        name = printable(parsed.given[0])
        raise EvidenceError(f"with this option, the condition {name} needs a state: {name}=…")
    if twice := [name for name in parsed.evidence if name in evidence]:
        raise EvidenceError(f"{printable(twice[0])} is both in the question and in -e. Keep one")
    intervened = network.do(parsed.interventions) if parsed.interventions else network
    return intervened, instances(network, parsed.targets), parsed.evidence | evidence


def _print_explanation(explanation: Explanation, what: str, as_json: bool) -> None:
    if as_json:
        print_json({k: getattr(explanation, k) for k in ("states", "probability", "log_joint")})
        return
    say(f"The most probable {what}, with probability {rounded(explanation.probability)}")
    print_rows(list(explanation.states.items()))


def _print_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        costs = {"operations": plan.operations, "slices": plan.slices}
        print_json({"order": plan.order, "peak_bytes": plan.peak_bytes} | costs)
    else:
        print(plan)
