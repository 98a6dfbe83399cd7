"""Results on standard output. Users' text reaches it only through `printable`, never as markup."""

import json
import math
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from itertools import product
from typing import Any

from bayesnet import BayesianNetwork, BayesNetError, Distribution
from bayesnet.base.text import Report, aligned, amount, counted, printable, width, with_state
from bayesnet.model.scale import spelled_moments

_BAR_CELLS = 30
_LEVELS = (0.05, 0.5, 0.95, 0.99)
_EIGHTHS = " ▏▎▍▌▋▊▉"


def say(text: str = "") -> None:
    print(printable(text))


def print_json(value: Any) -> None:
    print(json.dumps(_for_json(value), allow_nan=False))


def _for_json(value: Any) -> Any:
    """A Distribution nests by its axes. JSON has no NaN or infinity, so they become null."""
    if isinstance(value, Distribution):
        value = _nested(value._states, value.values.tolist())
    elif is_dataclass(value):
        value = {key: each for key, each in vars(value).items() if not key.startswith("_")}
    if isinstance(value, dict):
        return {key: _for_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(each) for each in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _nested(axes: Sequence[Sequence[str]], values: Any) -> dict[str, Any]:
    parts = [_nested(axes[1:], part) for part in values] if axes[1:] else values
    return dict(zip(axes[0], parts, strict=True))


def _summary(distribution: Distribution) -> dict[str, Any]:
    """The probabilities and their relative error, and a number's mean, sd and percentiles."""
    found: dict[str, Any] = {"probabilities": distribution, "error": distribution.error}
    if not distribution.given and distribution._moments():
        found |= {"mean": None, "sd": None}
        with suppress(BayesNetError):  # it may be infinite
            found["mean"] = distribution.expectation()
            found["sd"] = math.sqrt(distribution.variance())
        found["percentiles"] = {f"{100 * q:g}": distribution.quantile(q) for q in _LEVELS}
    return found


def rounded(number: float, sign: str = "") -> str:
    """Four decimals; other digits where it is huge, or would pass for impossible or certain."""
    if math.isnan(number):
        return "undefined"
    if 0 < abs(number) < 0.001 or abs(number) >= 1e5:
        return f"{number:{sign}.3e}"
    decimals = 1 - math.floor(math.log10(1 - number)) if 1e-12 < 1 - number < 0.0001 else 4
    return f"{number:{sign}z.{decimals}f}"


def print_answer(answer: Distribution | float, title: str, as_json: bool, summarise: bool) -> None:
    if as_json:
        print_json(_summary(answer) if summarise and isinstance(answer, Distribution) else answer)
    elif isinstance(answer, Distribution):
        print_distribution(answer, title)
    else:
        say(f"{title} = {amount(answer) if title.startswith('E') else rounded(answer)}")


def print_marginals(marginals: Mapping[str, Distribution], as_json: bool, summarise: bool) -> None:
    if as_json:
        print_json({name: _summary(d) if summarise else d for name, d in marginals.items()})
        return
    rows, shares, notes = [], [], {}
    for name, distribution in marginals.items():
        for rank, (state, probability) in enumerate(distribution.items()):
            rows.append(["" if rank else name, state, rounded(probability)])
            shares.append(probability)
        notes[len(rows) - 1] = distribution._moments()
    print_bars("The posterior of each variable", rows, shares, notes)


def print_distribution(distribution: Distribution, title: str) -> None:
    """A line and a bar for each state, or combination of states."""
    names, errors = (*distribution.given, *distribution.variables), distribution.standard_error
    rows, shares = [], distribution.values.ravel().tolist()
    for key, probability in distribution.items():
        states = [key] if len(names) == 1 else list(map(with_state, names, key))
        margin = [] if errors is None else [f"± {errors[key]:.2g}"]
        rows.append([*states, rounded(probability), *margin])
    print_bars(title, rows, shares)
    if moments := distribution._moments():
        say(f"  {moments}")
        if shape := getattr(distribution, "_shape", None):
            sd, digits = math.sqrt(shape.variance[0]), distribution._digits
            found = (
                spelled_moments(distribution.quantile(q), sd, shape.unit, digits)[0]
                for q in _LEVELS
            )
            say("  " + ", ".join(f"{q:.0%}: {x}" for q, x in zip(_LEVELS, found, strict=True)))
    elif distribution.given and distribution._row_moments(0):
        # The mean and standard deviation, for each state of what is given.
        for key in product(*distribution._states[: len(distribution.given)]):
            if moments := distribution[key]._moments():
                given = ", ".join(map(with_state, distribution.given, key))
                say(f"  given {given}: {moments}")
    if distribution.error and errors is None:
        say(f"  relative error about {distribution.error:.1g}")


def print_bars(
    title: str, rows: Sequence[Sequence[str]], shares: list[float], notes: Mapping[int, str] = {}
) -> None:
    """Aligned rows, each with a bar as long as its share of 1. A note goes under its row."""
    say(title)
    # The last cell keeps `aligned` from trimming the padding that the bars start after.
    lines = [f"  {line[:-1]}" for line in aligned([[*row, "|"] for row in rows]).splitlines()]
    indent = " " * (4 + max((width(printable(row[0])) for row in rows), default=0))
    for position, (line, share) in enumerate(zip(lines, shares, strict=True)):
        if sys.stdout.isatty():
            _print_in_colour(line, share)
        else:
            print(f"{line}{_bar(share, _BAR_CELLS)}".rstrip())
        if notes.get(position):
            say(indent + notes[position])


def _print_in_colour(line: str, share: float) -> None:
    """The bar has the room that the terminal has left."""
    from rich import get_console
    from rich.text import Text

    console = get_console()
    bar = _bar(share, max(5, min(_BAR_CELLS, console.width - width(line) - 1)))
    bar = "#" * len(bar) if console.options.ascii_only else bar
    console.print(Text.assemble(line, (bar, "cyan")), soft_wrap=True)


def _bar(share: float, cells: int) -> str:
    whole, part = divmod(round(share * cells * 8) if share > 0 else 0, 8)
    return ("█" * whole + _EIGHTHS[part]).rstrip()


def print_table(title: str, rows: Sequence[Sequence[str]], *notes: str) -> None:
    print(Report(title, rows, notes).as_text())


def size_of(network: BayesianNetwork) -> str:
    """`3 variables, 3 arcs`."""
    expansion = network._expansion()
    whole = expansion.with_utilities
    sizes = [counted(expansion.size, "variable")]
    if expansion.decisions:
        sizes[0] += f" (of which {counted(len(expansion.decisions), 'decision')})"
    if whole.size > expansion.size:
        sizes.append(counted(whole.size - expansion.size, "utility", "utilities"))
    return ", ".join([*sizes, counted(sum(map(len, whole.parents)), "arc")])
