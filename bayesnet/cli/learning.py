"""The commands `fit`, `learn` and `effect`, which estimate from a table's rows."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError, formats
from bayesnet.base.text import counted, quoted
from bayesnet.cli import options as given
from bayesnet.cli.data_file import Data, TrainingRows, columns_of, report_absent
from bayesnet.cli.net_file import NetBesideTable, read_names, split_names
from bayesnet.cli.options import Texts, argument, flag, option, repeated
from bayesnet.cli.printing import print_json, say, size_of
from bayesnet.model.plates import join_indices, split_indices
from bayesnet.model.variable import Variable

if TYPE_CHECKING:
    from bayesnet.cli.tables.table import Table

_OUT = given.output("The network's file to write.", ...)
_Prior = Literal["auto", "uniform", "bdeu", "current"]
_Estimate = Literal["mean", "map"]
_Score = Literal["bic", "aic", "bdeu", "loglik"]


def fit(
    net: NetBesideTable,
    data: TrainingRows,
    out: Path = _OUT,
    prior: _Prior | None = option("--prior", "Where the imaginary rows go; auto unless given."),
    strength: float | None = option("--strength", "Imaginary rows; 0 for maximum likelihood."),
    estimate: _Estimate = option("--estimate", "The posterior's mean or mode.", "mean"),
    update: bool = flag("--update", "Go on from the counts that the network has."),
    keep: Texts = repeated("--keep X,Y", "Leave these tables as they are."),
    seed: int = given.seed(0),
    max_iter: int = option("--max-iter N", "EM's iterations.", 200, min=1),
    skip_unknown: bool = given.SKIP_UNKNOWN,
    add_unknown: bool = flag("--add-unknown", "Make a new state of a value that is none."),
) -> None:
    """Learn a network's tables from data. Gaps and absent columns are handled by EM."""
    from bayesnet.data.frames import Names

    if update and (prior or estimate != "mean"):
        raise BayesNetError("--update keeps the network's prior: drop --prior, --estimate")
    if update and data.bins:
        raise BayesNetError("--update keeps the network's states: drop --bins")
    if skip_unknown and add_unknown:
        raise BayesNetError("give --skip-unknown or --add-unknown, not both")
    network = net.load()
    formats.check_overwriting(str(out), network._model)
    variables = data.variables(network)
    table, unknown = data.read(variables), "add" if add_unknown else "error"
    frame, reading = data.frame(table, variables, unknown="skip" if skip_unknown else unknown)
    spelled = Names(network._model.variables).respelled
    kept = [spelled(name) for name in read_names(network, keep) or ()]
    options = dict[str, Any](reading, keep=kept, unknown=unknown, seed=seed, max_iter=max_iter)
    if update:
        network.partial_fit(frame, strength=strength, **options)
    else:
        options |= {"estimate": estimate, "bins": data.cuttings(spelled)}
        network.fit(frame, prior or "auto", strength=strength, **options)
    report_absent(variables, table)
    network.save(out)
    by_em = f", by {counted(len(network.history), 'iteration')} of EM" if network.history else ""
    say(f"Wrote {out}: {size_of(network)}, fitted to {counted(len(frame), 'row')}{by_em}")
    _say_worst_fit(network, frame, reading)


def learn(
    data: TrainingRows,
    out: Path = _OUT,
    score: _Score = option("--score", "What the search maximises.", "bic"),
    max_parents: int | None = option("--max-parents N", "The most parents of a variable.", min=0),
    require: Texts = repeated('--require "A->B"', "An arc to keep."),
    forbid: Texts = repeated('--forbid "A->B"', "An arc to avoid."),
    tier: Texts = option("--tier A,B", "Columns of one tier. Repeat it, the earliest first."),
    consensus: bool = flag("--consensus", "Keep the links that most resamples have."),
    threshold: float | None = option(
        "--threshold SHARE", "Of the resamples, for a consensus: 0.5."
    ),
    resamples: int | None = option("--resamples N", "How many a consensus takes: 100.", min=1),
    picture: Path | None = option("--picture FILE", "Draw the arcs, with their strengths."),
    ignored: Texts = given.IGNORED,
    seed: int = given.seed(0),
) -> None:
    """Learn a network's arcs and tables from data."""
    from bayesnet.drawing import checked_suffix
    from bayesnet.learning import resampling, structure

    formats.check_overwriting(str(out), None)
    if picture is not None:
        given.writable(picture)
        checked_suffix(picture)
    table = data.read({}, ignored)
    frame, reading = data.frame(table, {})
    options = structure.Options(
        score=score,
        max_parents=max_parents,
        required=[_arc(table, text) for text in require or ()],
        forbidden=[_arc(table, text) for text in forbid or ()],
        seed=seed,
        tiers=tier and [list(map(table.column, split_names(t, table.has))) for t in tier],
        bins=data.cuttings(table.column),
        **reading,
    )
    source = counted(len(frame), "row")
    if consensus or threshold is not None or resamples is not None:
        share = 0.5 if threshold is None else threshold
        resamples = resamples or 100
        model, arcs = resampling.consensus(frame, share, resamples, options)
        network = BayesianNetwork._of(model)
        source = f"{counted(resamples, 'resample')} of {source}"
    else:
        network = BayesianNetwork._of(structure.read_problem(frame, options).solved())
        arcs = bayesnet.structure.influence(network) if picture and not network.plates else None
    network.save(out)
    say(f"Wrote {out}: {size_of(network)}, learned from {source}")
    if picture is not None:
        network.draw(picture, arcs=arcs)
        say(f"Wrote {picture}")
    _say_worst_fit(network, frame, reading)


def _say_worst_fit(network: BayesianNetwork, frame: Any, reading: dict[str, Any]) -> None:
    if "intervened" in reading:  # such rows are not meant to look like the network's
        return
    try:
        worst = bayesnet.structure.fidelity(network, frame, **reading).iloc[0]
    except BayesNetError:  # such as an open decision, which leaves nothing to draw
        return
    line = f"Worst fit: {worst.name}, whose shares are off by {worst['marginal']:.2f}"
    if worst["association"] >= 0:
        line += f", and whose correlation with {worst['with']} by {worst['association']:.2f}"
    say(line)


def _arc(table: "Table", text: str) -> tuple[str, str]:
    ends = re.split("->|→", text)
    if len(ends) != 2:
        raise BayesNetError(f'{quoted(text)} is no arc. Write "A->B", in quotes')
    return _end(table, ends[0]), _end(table, ends[1])


def _end(table: "Table", text: str) -> str:
    """The column at one end of an arc, with its step if it has one, as in `Rain[t-1]`."""
    name, steps = split_indices(text.strip())
    if not steps or table.has(text):
        return table.column(text)
    return join_indices(table.column(name), [step.replace(" ", "") for step in steps])


def effect(
    net: NetBesideTable,
    data: Data,
    treatment: str = argument("What is set: Name=state."),
    outcome: str = argument("A column of numbers, or Name=state."),
    against: str | None = option("--against STATE", "The state to compare with."),
    level: float = option("--level SHARE", "Of the interval.", 0.95),
    weights: str | None = given.WEIGHTS,
    keep_case: bool | None = given.KEEP_CASE,
    skip_unknown: bool = given.SKIP_UNKNOWN,
    as_json: bool = given.JSON,
) -> None:
    """Estimate a treatment's effect from the network's arcs and a table's rows."""
    from bayesnet import causal

    network = net.load()
    variables = columns_of(network)
    table = data.read(variables)
    weights, unknown = table.weights(weights), "skip" if skip_unknown else "error"
    variables |= {name: Variable(name) for name, v in variables.items() if v.scale.bins}  # uncut
    frame = data.tidy(table, variables, numeric=[weights], keep_case=keep_case, unknown=unknown)
    found = causal.effect(network, frame, treatment, outcome, against, level, weights=weights)
    if as_json:
        print_json({"identified": found.identified} | asdict(found))
    else:
        print(found)
