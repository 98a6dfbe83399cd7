"""The command `effect`."""

from dataclasses import asdict

from bayesnet.cli import arguments as given
from bayesnet.cli.data_file import KEEP_CASE, SKIP_UNKNOWN, WEIGHTS, Data
from bayesnet.cli.options import argument, option
from bayesnet.cli.printing import print_json
from bayesnet.model.variable import Variable


def effect(
    net: given.NetBesideTable,
    data: Data,
    treatment: str = argument("What is set: Name=state."),
    outcome: str = argument("A column of numbers, or Name=state."),
    against: str | None = option("--against STATE", "The state to compare with."),
    level: float = option("--level SHARE", "Of the interval.", 0.95),
    weights: str | None = WEIGHTS,
    keep_case: bool | None = KEEP_CASE,
    skip_unknown: bool = SKIP_UNKNOWN,
    as_json: bool = given.JSON,
) -> None:
    """Estimate a treatment's effect from the network's arcs and a table's rows."""
    from bayesnet import causal

    network = net.load()
    variables = given.columns_of(network)
    table = data.read(variables)
    weights, unknown = table.weights(weights), "skip" if skip_unknown else "error"
    variables |= {name: Variable(name) for name, v in variables.items() if v.scale.bins}  # uncut
    frame = data.tidy(table, variables, numeric=[weights], keep_case=keep_case, unknown=unknown)
    found = causal.effect(network, frame, treatment, outcome, against, level, weights=weights)
    if as_json:
        print_json({"identified": found.identified} | asdict(found))
    else:
        print(found)
