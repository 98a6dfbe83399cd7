"""The command `decide`."""

from typing import Any

from bayesnet import BayesNetError
from bayesnet.base.text import amount, counted
from bayesnet.cli import arguments as given
from bayesnet.cli.findings import read_names
from bayesnet.cli.options import Texts, option, repeated
from bayesnet.cli.printing import print_json, print_rows, say
from bayesnet.inference.decisions.solving import decisions_that_could_know
from bayesnet.inference.decisions.strategy import Advice, as_text

_DECISIONS_VALUED = 5


def decide(
    net: given.NetAndFindings,
    value_of: Texts = repeated("--value-of X", "Also print what knowing X is worth."),
    before: str | None = option(
        "--before DECISION", "For --value-of: the first decision to know X."
    ),
    as_json: bool = given.JSON,
    max_memory: float = given.MAX_MEMORY,
) -> None:
    """Print the best strategy of a network with decisions and utilities."""
    if before is not None and not value_of:
        raise BayesNetError("--before goes with --value-of X")
    network, evidence = net.load_with_evidence()
    strategy = network.decide(evidence, max_memory=max_memory)
    advice = strategy._all_advice()
    values = {}  # by decision, the gain from knowing the variable from that decision on
    for name in read_names(network, value_of) or ():
        when = [before] if before else decisions_that_could_know(strategy._solution, name)
        values[name] = {
            decision: network.value_of_information(name, decision, evidence, max_memory=max_memory)
            for decision in when[:_DECISIONS_VALUED]
        }
    if as_json:
        policies = {each.decision: _as_records(each) for each in advice}
        result = {"expected_utility": strategy.expected_utility, "policies": policies}
        print_json(result | ({"value_of_information": values} if values else {}))
        return
    print(as_text(strategy.expected_utility, advice, brief=False))
    if values:
        say()
        say("Value of information")
        rows = [[x, d, amount(gain)] for x, gains in values.items() for d, gain in gains.items()]
        print_rows([["knowing", "before", "is worth"], *rows])
        if before is None and len(advice) > _DECISIONS_VALUED:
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
