"""The commands `check`, `convert` and `draw`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from bayesnet.cli import arguments as given
from bayesnet.cli.findings import read_evidence, read_names
from bayesnet.cli.printing import say, size_of
from bayesnet.errors import ModelError, warn


def check(
    net: given.Net,
    plates: given.Plates = None,
    encoding: given.NetEncoding = None,
) -> None:
    """Read a network, and report its first fault or its size."""
    network = given.load_network(net, plates, encoding)
    say(f"{net} is a valid network: {size_of(network)}")
    try:
        network._model.check_numbers()
    except ModelError as waiting:
        say(f"It cannot answer questions: {waiting}")


def convert(
    net: given.Net,
    out: Annotated[Path, typer.Argument(help="The file to write; its suffix names the format.")],
    plates: given.Plates = None,
    encoding: given.NetEncoding = None,
) -> None:
    """Write a network in another format."""
    given.check_network_output(out)
    given.load_network(net, plates, encoding).save(out)
    say(f"Wrote {out}")


def draw(
    net: given.Net,
    out: Annotated[
        Path | None,
        typer.Option("--out", "-o", help="An .svg, .png, .pdf or .dot file; else DOT is printed."),
    ] = None,
    findings: given.Findings = None,
    plates: given.Plates = None,
    marginals: Annotated[
        bool, typer.Option("--marginals", help="Show the bars, though nothing is observed.")
    ] = False,
    expand: Annotated[bool, typer.Option("--expand", help="Draw each plate's instances.")] = False,
    tables: Annotated[bool, typer.Option("--tables", help="Show the tables.")] = False,
    around: Annotated[
        list[str] | None,
        typer.Option(metavar="X", help="Draw only these variables and their neighbours."),
    ] = None,
    depth: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="How many arcs --around reaches: 1.")
    ] = None,
    encoding: given.NetEncoding = None,
) -> None:
    """Draw a network; with evidence, its posteriors too."""
    given.check_writable(out)
    network = given.load_network(net, plates, encoding)
    evidence = read_evidence(network, findings) if findings or marginals else None
    if marginals and network.plates and not expand:
        warn("--marginals gives bars only to the variables outside the plates. Add --expand")
    part: dict[str, Any] = {"around": read_names(network, around), "depth": depth}
    if out is None:
        print(network.to_graphviz(evidence, expand, tables=tables, **part).source, end="")
        return
    network.draw(out, evidence, expand, tables=tables, **part)
    say(f"Wrote {out}")
