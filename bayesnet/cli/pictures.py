"""The commands `draw`, `explore` and `plot`."""

import tempfile
import webbrowser
from pathlib import Path
from typing import Any

import typer

import bayesnet
from bayesnet.base.files import replacing
from bayesnet.base.text import listing, quoted
from bayesnet.cli import options as given
from bayesnet.cli.net_file import NetAndFindings, read_names
from bayesnet.cli.options import Texts, argument, flag, option
from bayesnet.cli.printing import say
from bayesnet.errors import warn

_SUFFIXES = (".svg", ".png", ".pdf")


def draw(
    net: NetAndFindings,
    out: Path | None = given.output("An .svg, .png, .pdf or .dot file; else DOT is printed."),
    marginals: bool = flag("--marginals", "Show the bars, though nothing is observed."),
    expand: bool = flag("--expand", "Draw each plate's instances."),
    tables: bool = flag("--tables", "Show the tables."),
    around: Texts = option("--around X", "Draw only these variables and their neighbours."),
    depth: int | None = option("--depth N", "How many arcs --around reaches: 1.", min=0),
) -> None:
    """Draw a network; with evidence, its posteriors too."""
    network, findings = net.load_with_evidence()
    evidence = findings if net.findings or marginals else None
    if marginals and network.plates and not expand:
        warn("--marginals gives bars only to the variables outside the plates. Add --expand")
    part: dict[str, Any] = {"around": read_names(network, around), "depth": depth}
    if out is None:
        print(network.to_graphviz(evidence, expand, tables=tables, **part).source, end="")
        return
    network.draw(out, evidence, expand, tables=tables, **part)
    say(f"Wrote {out}")


def explore(
    net: NetAndFindings,
    out: Path | None = given.output("The .html file to write; else a browser opens the page."),
) -> None:
    """Make one HTML page on which anyone can click findings."""
    network, evidence = net.load_with_evidence()
    page = network.explore(out, evidence)
    if out is not None:
        say(f"Wrote {out}")
        return
    # The file outlives the command, since the browser reads it later.
    with tempfile.NamedTemporaryFile(prefix="bayesnet-", suffix=".html", delete=False) as file:
        file.write(page.html.encode())
    say(f"Wrote {file.name}")
    if not webbrowser.open(Path(file.name).as_uri()):
        say("No browser was found to open it")


def checked_picture(out: Path | None) -> Path | None:
    if out and out.suffix.lower() not in _SUFFIXES:
        raise typer.BadParameter(f"{quoted(out)} has none of the suffixes {listing(_SUFFIXES)}")
    return given.writable(out)


_OUT = given.output("An .svg, .png or .pdf file.", ..., checked_picture)


def tornado(
    net: NetAndFindings,
    target: str = argument('A variable, or a question such as "E(utility)".'),
    state: str | None = argument("The variable's state to plot.", None),
    out: Path = _OUT,
    change: float = option("--change SHARE", "How far each number is lowered and raised.", 0.1),
    top: int = option("--top N", "How many bars.", 10, min=1),
) -> None:
    """Plot the numbers that an answer depends on most."""
    network, evidence = net.load_with_evidence()
    bayesnet.plot.tornado(network, target, state, evidence, change, top)
    save_plot(out)


def distribution(
    net: NetAndFindings,
    variable: str = argument("A variable that stands for a number."),
    out: Path = _OUT,
    exceedance: bool = flag("--exceedance", "Plot P(X > x) on a log scale."),
) -> None:
    """Plot a number's density, or its tail."""
    network, evidence = net.load_with_evidence()
    bayesnet.plot.distribution(network, variable, evidence, exceedance)
    save_plot(out)


def over_time(
    net: NetAndFindings,
    variable: str = argument("A variable in a plate, such as a chain's."),
    out: Path = _OUT,
) -> None:
    """Plot a variable's posterior at each step."""
    network, evidence = net.load_with_evidence()
    bayesnet.plot.over_time(network, variable, evidence)
    save_plot(out)


def save_plot(out: Path) -> None:
    """Write the plot that has just been made."""
    from matplotlib import pyplot

    with replacing(out) as scratch:
        pyplot.savefig(scratch, dpi=144)
    pyplot.close()
    say(f"Wrote {out}")
