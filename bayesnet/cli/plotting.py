"""The commands `plot distribution`, `plot tornado` and `plot over-time`."""

from pathlib import Path

import typer

import bayesnet
from bayesnet.base.files import replacing
from bayesnet.base.text import listing, quoted
from bayesnet.cli import arguments as given
from bayesnet.cli.options import argument, flag, option
from bayesnet.cli.printing import say

_SUFFIXES = (".svg", ".png", ".pdf")


def checked_picture(out: Path | None) -> Path | None:
    if out and out.suffix.lower() not in _SUFFIXES:
        raise typer.BadParameter(f"{quoted(out)} has none of the suffixes {listing(_SUFFIXES)}")
    return given.writable(out)


_OUT = given.output("An .svg, .png or .pdf file.", ..., checked_picture)


def tornado(
    net: given.NetAndFindings,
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
    net: given.NetAndFindings,
    variable: str = argument("A variable that stands for a number."),
    out: Path = _OUT,
    exceedance: bool = flag("--exceedance", "Plot P(X > x) on a log scale."),
) -> None:
    """Plot a number's density, or its tail."""
    network, evidence = net.load_with_evidence()
    bayesnet.plot.distribution(network, variable, evidence, exceedance)
    save_plot(out)


def over_time(
    net: given.NetAndFindings,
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
