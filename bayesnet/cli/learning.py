"""The commands `fit` and `learn`."""

import re
from collections.abc import Collection
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import bayesnet
from bayesnet._text import counted, quoted
from bayesnet.cli import arguments as given
from bayesnet.cli.printing import say, size_of

if TYPE_CHECKING:
    from bayesnet.data.files.reading import Table

Out = Annotated[Path, typer.Option("--out", "-o", help="The network's file to write.")]


class Prior(StrEnum):
    uniform = "uniform"
    bdeu = "bdeu"
    current = "current"


class Estimate(StrEnum):
    mean = "mean"
    map = "map"


class Score(StrEnum):
    bic = "bic"
    aic = "aic"
    bdeu = "bdeu"
    loglik = "loglik"


def fit(
    net: given.Net,
    data: given.Data,
    out: Out,
    prior: Annotated[
        Prior | None, typer.Option(help="Where the imaginary rows go; uniform unless given.")
    ] = None,
    strength: Annotated[float, typer.Option(help="Imaginary rows; 0 for maximum likelihood.")] = 1,
    estimate: Annotated[
        Estimate, typer.Option(help="The posterior's mean or mode.")
    ] = Estimate.mean,
    weights: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column of the rows' weights.")
    ] = None,
    update: Annotated[
        bool, typer.Option("--update", help="Go on from the counts that the network has.")
    ] = False,
    seed: given.Seed = 0,
    max_iter: Annotated[int, typer.Option(min=1, metavar="N", help="EM's iterations.")] = 200,
    skip_unknown: given.SkipUnknown = False,
    plates: given.Plates = None,
    encoding: given.Encoding = "utf-8",
    sheet: given.Sheet = None,
    decimal: given.Decimal = None,
    keep_case: given.KeepCase = False,
    net_encoding: given.NetEncodingBesideTable = None,
) -> None:
    """Learn a network's tables from data. Gaps and absent columns are handled by EM."""
    from bayesnet.data import files

    if update and (prior or estimate != Estimate.mean):
        raise bayesnet.BayesNetError("--update keeps the network's prior: drop --prior, --estimate")
    given.check_network_output(out)
    network = given.load_network(net, plates, net_encoding)
    table = files.read_table(data, network.variables, encoding, sheet)
    table = files.matched(table, network.variables)
    weights = weights and files.find_column(table, weights)
    frame = files.tidy(
        table,
        given.columns_of(network),
        numeric=[weights] if weights else [],
        decimal=given.decimal_mark(decimal),
        keep_case=keep_case,
        skip_unknown=skip_unknown,
    )
    if update:
        network.partial_fit(frame, weights=weights, strength=strength, seed=seed, max_iter=max_iter)
    else:
        prior_name = prior and prior.value
        network.fit(
            frame, prior_name, strength, estimate.value, weights, seed=seed, max_iter=max_iter
        )
    network.save(out)
    by_em = f", by {counted(len(network.history), 'iteration')} of EM" if network.history else ""
    say(f"Wrote {out}: {size_of(network)}, fitted to {counted(len(frame), 'row')}{by_em}")


def learn(
    data: given.Data,
    out: Out,
    score: Annotated[Score, typer.Option(help="What the search maximises.")] = Score.bic,
    max_parents: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="The most parents of a variable.")
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar='"A->B"', help="An arc to keep. May be repeated.")
    ] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(metavar='"A->B"', help="An arc to avoid. May be repeated.")
    ] = None,
    ignored: given.Ignored = None,
    seed: given.Seed = 0,
    encoding: given.Encoding = "utf-8",
    sheet: given.Sheet = None,
    decimal: given.Decimal = None,
    keep_case: given.KeepCase = False,
) -> None:
    """Learn a network's arcs and tables from data."""
    from bayesnet.data import files

    given.check_network_output(out)
    table = files.read_table(data, ignored or (), encoding, sheet)
    table = table.without(files.find_column(table, name) for name in ignored or ())
    frame = files.tidy(table, decimal=given.decimal_mark(decimal), keep_case=keep_case)
    required, forbidden = _arcs(table, require or ()), _arcs(table, forbid or ())
    network = bayesnet.learn(frame, score.value, max_parents, required, forbidden, seed)
    network.save(out)
    say(f"Wrote {out}: {size_of(network)}, learned from {counted(len(frame), 'row')}")


def _arcs(table: "Table", texts: Collection[str]) -> list[tuple[str, str]]:
    from bayesnet.data.files import find_column

    arcs = []
    for text in texts:
        ends = re.split("->|→", text)
        if len(ends) != 2:
            raise bayesnet.BayesNetError(f'{quoted(text)} is no arc. Write "A->B", in quotes')
        arcs.append((find_column(table, ends[0]), find_column(table, ends[1])))
    return arcs
