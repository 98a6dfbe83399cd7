"""The commands `decide` and `whatif`: the best strategy, and what it or an answer depends on."""

import re
from pathlib import Path
from typing import Any

import numpy as np

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError
from bayesnet.base.text import amount, counted, quoted
from bayesnet.cli import options as given
from bayesnet.cli.net_file import NetAndFindings, named_values, read_names
from bayesnet.cli.options import Texts, argument, option, repeated
from bayesnet.cli.pictures import checked_picture, save_plot
from bayesnet.cli.printing import print_json, print_table, say
from bayesnet.inference.decisions.solving import decisions_that_could_know
from bayesnet.inference.decisions.strategy import Advice
from bayesnet.reading.declaration import read_number

_DECISIONS_VALUED = 5
_STEPS = 11  # of a sweep over a range
_RANGE = re.compile(r"(.+?)\.\.(.+)")


def decide(
    net: NetAndFindings,
    value_of: Texts = repeated("--value-of X", "Also print what knowing X is worth."),
    before: str | None = option("--before DECISION", "For --value-of: the first to know X."),
    as_json: bool = given.JSON,
    max_memory: float = given.MAX_MEMORY,
) -> None:
    """Print the best strategy of a network with decisions and utilities."""
    if before is not None and not value_of:
        raise BayesNetError("--before goes with --value-of X")
    network, evidence = net.load_with_evidence()
    strategy = network.decide(evidence, max_memory=max_memory)
    values = {}  # by decision, the gain from knowing the variable from that decision on
    for name in read_names(network, value_of) or ():
        when = [before] if before else decisions_that_could_know(strategy._solution, name)
        values[name] = {
            decision: network.value_of_information(name, decision, evidence, max_memory=max_memory)
            for decision in when[:_DECISIONS_VALUED]
        }
    if as_json:
        policies = {each.decision: _as_records(each) for each in strategy._all_advice()}
        result = {"expected_utility": strategy.expected_utility, "policies": policies}
        print_json(result | ({"value_of_information": values} if values else {}))
        return
    print("\n\n".join(report.as_text() for report in strategy._reports(brief=False)))
    if values:
        say()
        rows = [[x, d, amount(gain)] for x, gains in values.items() for d, gain in gains.items()]
        print_table("Value of information", [["knowing", "before", "is worth"], *rows])
        if before is None and len(strategy._solution.policies) > _DECISIONS_VALUED:
            shown = counted(_DECISIONS_VALUED, "decision")
            say(f"  These are at most the first {shown} that could know it: see --before")


def _as_records(advice: Advice) -> list[dict[str, Any]]:
    return [
        {
            "known": dict(zip(advice.known, row, strict=True)),
            "best": best,
            "options": dict(zip(advice.options, utilities, strict=True)),
        }
        for row, best, utilities in zip(advice.rows, advice.best, advice.utilities, strict=True)
    ]


def whatif(
    net: NetAndFindings,
    question: str | None = argument('One that gives a number: "P(Flood=yes)", "E(utility)".', None),
    sweep: Texts = repeated("--sweep NAME=VALUES", "Answer for these values: 1,2,5 or 0..100."),
    draws: int | None = option("--draws N", "How often to draw what is uncertain: 1000.", min=1),
    threshold: str | None = option("--threshold NAME=LOW..HIGH", "Where the strategy changes."),
    out: Path | None = given.output("Plot the sweep.", None, checked_picture),
    seed: int = given.seed(0),
    as_json: bool = given.JSON,
) -> None:
    """Show how an answer, or the best strategy, depends on the parameters."""
    if [bool(sweep), bool(draws), bool(threshold)].count(True) > 1 or (out and not sweep):
        raise BayesNetError("give only one of --sweep (with any -o), --draws and --threshold")
    if (question is None) != bool(threshold):
        raise BayesNetError('ask a question, such as "E(utility)", or else give --threshold')
    network, evidence = net.load_with_evidence()
    asked, whatif = question or "", bayesnet.whatif
    if threshold:
        _print_thresholds(network, threshold, evidence, as_json)
    elif sweep:
        values = {k: _values(v) for k, v in named_values(network, "--sweep", sweep).items()}
        answers = whatif.sweep(network, asked, values, evidence=evidence)
        if out:
            bayesnet.plot.sweep(answers.rename(asked))
            save_plot(out)
        elif as_json:
            print_json(answers.reset_index().to_dict("records"))
        else:
            rows = [[f"{x:.6g}" for x in row] for row in answers.reset_index().to_numpy()]
            print_table("", [[*values, asked], *rows])
    else:
        drawn = whatif.draws(network, asked, draws or 1000, seed, evidence=evidence)
        if as_json:
            print_json(drawn.to_dict("records"))
            return
        summary = drawn["answer"].describe([0.05, 0.5, 0.95])[["mean", "5%", "50%", "95%"]]
        rows = [[name, f"{x:.6g}"] for name, x in summary.items()]
        print_table(f"{asked}, over {counted(len(drawn), 'draw')}", rows)


def _values(text: str) -> list[Any]:
    ends = _RANGE.fullmatch(text)
    if ends is None:
        return text.split(",")
    low, high = (read_number(end, quoted(text)) for end in ends.groups())
    return [float(f"{x:.12g}") for x in np.linspace(low, high, _STEPS)]


def _print_thresholds(network: BayesianNetwork, text: str, evidence: Any, as_json: bool) -> None:
    (name, values), *others = named_values(network, "--threshold", [text]).items()
    if others or not _RANGE.fullmatch(values):
        raise BayesNetError(f"--threshold {quoted(text)}: give one range, as in {name}=0..100")
    low, *_, high = _values(values)
    found = bayesnet.whatif.thresholds(network, name, low, high, evidence)
    if as_json:
        print_json(found)
    elif found:
        say(f"The best strategy changes at {name} = {', '.join(f'{x:.6g}' for x in found)}")
    else:
        say(f"The best strategy is the same for any {name} from {low:g} to {high:g}")
