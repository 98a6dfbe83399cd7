"""The command `whatif`."""

import re
from pathlib import Path
from typing import Any

import numpy as np

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError
from bayesnet.base.text import counted, quoted
from bayesnet.cli import arguments as given
from bayesnet.cli.options import Texts, argument, option, repeated
from bayesnet.cli.plotting import checked_picture, save_plot
from bayesnet.cli.printing import print_json, print_rows, say
from bayesnet.reading.declaration import read_number

_STEPS = 11
_RANGE = re.compile(r"(.+?)\.\.(.+)")


def whatif(
    net: given.NetAndFindings,
    question: str | None = argument('One that gives a number: "P(Flood=yes)", "E(utility)".', None),
    sweep: Texts = repeated("--sweep NAME=VALUES", "Answer for these values: 1,2,5 or 0..100."),
    draws: int | None = option("--draws N", "How often to draw what is uncertain: 1000.", min=1),
    threshold: str | None = option(
        "--threshold NAME=LOW..HIGH", "Find where the strategy changes."
    ),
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
        values = {k: _values(v) for k, v in given.named_values(network, "--sweep", sweep).items()}
        answers = whatif.sweep(network, asked, values, evidence=evidence)
        if out:
            bayesnet.plot.sweep(answers.rename(asked))
            save_plot(out)
        elif as_json:
            print_json(answers.reset_index().to_dict("records"))
        else:
            rows = [[f"{x:.6g}" for x in row] for row in answers.reset_index().to_numpy()]
            print_rows([[*values, asked], *rows])
    else:
        drawn = whatif.draws(network, asked, draws or 1000, seed, evidence=evidence)
        if as_json:
            print_json(drawn.to_dict("records"))
            return
        say(f"{asked}, over {counted(len(drawn), 'draw')}")
        summary = drawn["answer"].describe([0.05, 0.5, 0.95])[["mean", "5%", "50%", "95%"]]
        print_rows([[name, f"{x:.6g}"] for name, x in summary.items()])


def _values(text: str) -> list[Any]:
    ends = _RANGE.fullmatch(text)
    if ends is None:
        return text.split(",")
    low, high = (read_number(end, quoted(text)) for end in ends.groups())
    return [float(f"{x:.12g}") for x in np.linspace(low, high, _STEPS)]


def _print_thresholds(network: BayesianNetwork, text: str, evidence: Any, as_json: bool) -> None:
    (name, values), *others = given.named_values(network, "--threshold", [text]).items()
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
