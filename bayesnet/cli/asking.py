"""The commands `query`, `diagnose` and `faults`."""

import re
from typing import Any

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError, Distribution, EvidenceError, Explanation
from bayesnet.base.text import and_more, listing, printable
from bayesnet.cli import options as given
from bayesnet.cli import printing
from bayesnet.cli.net_file import Net, NetAndFindings, instances, read_names, split_settings
from bayesnet.cli.options import Texts, argument, flag, option, repeated
from bayesnet.cli.printing import print_answer, print_json, print_table, rounded, say
from bayesnet.errors import ModelError, TooLargeError, warn
from bayesnet.inference.questions.notation import looks_like_question, parse, split_event
from bayesnet.model.states import as_number


def query(
    net: NetAndFindings,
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
        question = _question_about(question)
    targets: list[str] = []
    if question is not None and (marginals or most_probable or approximate):
        network, targets, evidence = _posed(network, question, evidence)
    if marginals:
        every = network.marginals(evidence, max_memory=max_memory)
        wanted = {name: every[name] for name in targets or every}
        printing.print_marginals(wanted, as_json, summarise)
    elif question is None:
        _print_explanation(network.mpe(evidence, max_memory=max_memory), "explanation", as_json)
    elif plan:
        show = print_json if as_json else print
        show(network.plan(question, evidence, max_memory=max_memory))
    elif most_probable:
        best = network.map(targets, evidence, max_memory=max_memory)
        _print_explanation(best, "state of the targets", as_json)
    elif approximate:
        estimate = network.approximate(targets, evidence, samples, seed)
        print_answer(estimate, _title(network, question, net.findings), as_json, summarise)
    else:
        answer = network.ask(question, evidence, max_memory=max_memory)
        if not isinstance(answer, Distribution | float):  # a mean for each state of a condition
            name = printable(parse(question, network._model).given[0])
            raise EvidenceError(f"with E, the condition {name} needs a state: {name}=…")
        print_answer(answer, _title(network, question, net.findings), as_json, summarise)


def _question_about(name: str) -> str:
    if re.fullmatch(r"\w+(?: \w+)*(?:\[[\w ,]*\])?", name):
        return f"P({name})"
    escaped = re.sub(r'["\\]', r"\\\g<0>", name)
    return f'P("{escaped}")'


def _title(network: BayesianNetwork, question: str, findings: Texts) -> str:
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
    parsed = parse(question, network._model, evidence)
    if parsed.asked:
        name = printable(next(iter(parsed.asked)))
        raise EvidenceError(f"with this option, the target {name} takes no state: P({name} | …)")
    if parsed.given:
        name = printable(parsed.given[0])
        raise EvidenceError(f"with this option, the condition {name} needs a state: {name}=…")
    intervened = network.do(parsed.interventions) if parsed.interventions else network
    return intervened, instances(network, parsed.targets), parsed.evidence


def _print_explanation(explanation: Explanation, what: str, as_json: bool) -> None:
    if as_json:
        print_json(explanation)
    else:
        title = f"The most probable {what}, with probability {rounded(explanation.probability)}"
        print_table(title, list(explanation.states.items()))


def diagnose(
    net: NetAndFindings,
    targets: list[str] = argument("What to diagnose: X or X=state. Several are ranked."),
    state: str | None = option("--state NAME", "The state to report on; else the likeliest."),
    tests: Texts = option("--test X,Y", "The variables that could be observed next."),
    costs: Texts = repeated("--cost X=COST", "What a test costs."),
    lines: int = option("--top N", "Lines in each list.", 10, min=1),
    as_json: bool = given.JSON,
    max_memory: float = given.MAX_MEMORY,
    max_operations: float = given.MAX_OPERATIONS,
) -> None:
    """Weigh the findings or rank several faults, and rank the tests to do next."""
    network, evidence = net.load_with_evidence()
    events = (split_event(network._model, text) for text in targets)
    asked = [(name, state if own is None else own) for name, own in events]
    names = list(dict.fromkeys(instances(network, [name for name, _ in asked])))
    pairs = (each.rpartition("=") for each in split_settings(costs))
    prices: Any = {(n or cost).strip(): as_number(cost) or cost for n, _, cost in pairs} or None
    candidates = read_names(network, tests)
    bits = network.next_test(names, evidence, candidates, costs=prices, max_memory=max_memory)
    if len(asked) == len(names) == 1:
        target, state = asked[0]
        impact = network.impact(target, evidence, state=state, max_memory=max_memory)
        posterior = network.query(target, evidence, max_memory=max_memory)
        found = {"posterior": posterior, "impact": impact.to_dict("index")}
        if not as_json:
            title = _title(network, _question_about(target), net.findings)
            printing.print_distribution(posterior, title)
            _print_impact(impact, target, lines)
    else:
        found = {"faults": (ranked := _ranked(network, asked, evidence, max_memory))}
        if not as_json:
            rows = [[name, rounded(p)] for name, p in ranked.items()][:lines]
            printing.print_bars("The faults, likeliest first", rows, [*ranked.values()][:lines])
            if hidden := and_more(len(ranked) - lines, "line", ": see --top"):
                say(f"  {hidden}")
    if as_json:
        print_json(found | {"next_tests": bits.to_dict()})
    elif len(bits):
        rows = [[str(name), rounded(gain)] for name, gain in bits.items()]
        header = ["test", "expected bits per unit of cost" if prices else "expected bits"]
        _print_list("Best next tests", header, rows, lines)


def _ranked(
    network: BayesianNetwork, asked: list[tuple[str, str | None]], evidence: Any, max_memory: float
) -> dict[str, float]:
    from bayesnet.inference.questions.fault_trees import instances_in

    expansion, chances = network._expansion(), {}
    for node, position in (each for pair in asked for each in instances_in(expansion, *pair)):
        name, state = expansion.name(node), expansion.variables[node].states[position]
        chances[f"{name}={state}"] = network.query(name, evidence, max_memory=max_memory)[state]
    return dict(sorted(chances.items(), key=lambda pair: -pair[1]))


def _print_impact(impact: Any, target: str, lines: int) -> None:
    rows = [
        [f"{name}={row.finding}", rounded(row.without), rounded(row.change, "+"), rounded(row.bits)]
        for name, row in impact.iterrows()
    ]
    if rows:
        header = ["finding", f"P({target}={impact['state'].iloc[0]}) without it", "change", "bits"]
        _print_list("Impact of each finding", header, rows, lines)


def faults(
    net: Net,
    top: str | None = argument("The top event: X or X=state. By default the topmost gate.", None),
    lines: int = option("--top N", "Lines in each list.", 20, min=1),
    as_json: bool = given.JSON,
    max_memory: float = given.MAX_MEMORY,
    max_operations: float = given.MAX_OPERATIONS,
) -> None:
    """Print a fault tree's likeliest minimal cut sets, and the importance of its events."""
    network = net.load()
    top = top or _only_top(network)
    measures = bayesnet.faults.importance(network, top, max_memory=max_memory)
    try:
        likeliest = bayesnet.faults.cut_sets(network, top, lines, max_memory=max_memory)
        cuts = likeliest.to_dict("records")
    except (ModelError, TooLargeError) as error:
        cuts = None
        warn(error._in_shell())
    event, chance = measures.attrs["top"], measures.attrs["probability"]
    if as_json:
        found = {"top": event, "probability": chance, "cut_sets": cuts}
        print_json(found | {"importance": measures.to_dict("index")})
        return
    say(f"P({event}) = {rounded(chance)}")
    if cuts:
        rows = [[rounded(cut["probability"]), ", ".join(cut["events"]) or "(none)"] for cut in cuts]
        _print_list("The likeliest minimal cut sets", ["probability", "events"], rows, lines)
    rows = [[name, *map(rounded, row)] for name, *row in measures.itertuples()]
    _print_list("Importance of each basic event", ["event", *measures], rows, lines)


def _only_top(network: BayesianNetwork) -> str:
    expansion = network._expansion()
    inputs = {parent for parents in expansion.parents for parent in parents}
    tops = [v for v, parents in enumerate(expansion.parents) if parents and v not in inputs]
    tops = [v for v in tops if v in network._engine().flat.gates] or tops
    if len(tops) != 1:
        names = listing(map(expansion.name, tops)) or "none"
        raise BayesNetError(f"name the top event. The variables that feed no other: {names}")
    return expansion.name(tops[0])


def _print_list(title: str, header: list[str], rows: list[list[str]], lines: int) -> None:
    say()
    print_table(title, [header, *rows[:lines]], and_more(len(rows) - lines, "line", ": see --top"))
