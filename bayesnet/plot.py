"""Plots of a network's answers. They need Matplotlib, which the extra `plot` installs."""

from __future__ import annotations

import math
import textwrap
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy as np

from bayesnet.base.text import listing, printable
from bayesnet.errors import BayesNetError, EvidenceError
from bayesnet.inference.evidence import Evidence
from bayesnet.model.distribution import Distribution
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate, join_indices, split_indices
from bayesnet.model.variable import Variable
from bayesnet.network import BayesianNetwork
from bayesnet.variation.sensitivity import Sensitivity, Swing

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

__all__ = ["distribution", "over_time", "sweep", "tornado"]

_LOWERED, _RAISED = "#0072b2", "#e69f00"  # which colour-blind readers can tell apart
_MOST_LINES = 10  # as many as Matplotlib has colours
_MOST_MARKED_STEPS = 60
_MOST_TICKS = 12
_LINE = 60  # characters


def tornado(
    net: BayesianNetwork,
    target: str,
    state: object = None,
    evidence: Evidence | None = None,
    change: float = 0.1,
    top: int = 10,
    *,
    ax: Axes | None = None,
) -> Axes:
    """The `top` numbers of the network that P(target = state | evidence) depends on most.

    Without a state, the target is a question that gives a number, such as `E(utility)`. Each number
    is lowered and raised by `change` times its size: a probability, by its distance from 0 or 1.
    """
    study = Sensitivity(net, target, state, evidence)
    swings, now, asked = study.swings(change, top), study.now, target
    ax = _axes(ax, height=1.8 + 0.5 * len(swings))
    rows = np.arange(len(swings))
    for end, (colour, name) in enumerate(((_LOWERED, "lower"), (_RAISED, "higher"))):
        lengths = [swing.answers[end] - now for swing in swings]
        ax.barh(rows, lengths, 0.6, now, color=colour, label=f"at the {name} value")
    ax.axvline(now, color=ax.spines["left"].get_edgecolor(), linewidth=1)
    ax.set_yticks(rows, list(map(_described, swings)))
    ax.set_ylim(max(len(swings), 1) - 0.4, -0.6)
    ax.use_sticky_edges = False
    ax.ticklabel_format(axis="x", useOffset=False, scilimits=(-3, 6))
    ax.locator_params(axis="x", nbins=5)
    if study.position is not None:
        variable, members = net._model.find(target)
        asked = f"P({variable.title(members)} = {variable.state_titles[study.position]})"
    if evidence is not None and len(evidence):
        asked = f"{asked.rstrip()[:-1]}{',' if '|' in asked else ' |'} findings)"
    ax.set_xlabel(_as_typed(f"{asked}, now {_short(now)}"))
    if swings:
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    else:
        ax.set_title("No number in the network moves this answer")
    return ax


def sweep(answers: pd.Series, *, ax: Axes | None = None) -> Axes:
    """A `whatif.sweep` along its first parameter, with a line for each value of the others."""
    first, *others = answers.index.names
    ax = _axes(ax, height=3.6)
    table = answers.unstack(others) if others else answers.sort_index().to_frame()
    lines = ax.plot(table.index, table.to_numpy(), marker=".")
    if others:
        rows = table.columns.to_frame().to_dict("records")
        labels = [_as_typed(", ".join(f"{k} = {x:g}" for k, x in row.items())) for row in rows]
        ax.legend(lines, labels, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
    ax.ticklabel_format(useOffset=False, scilimits=(-3, 6))
    ax.set(xlabel=_as_typed(first), ylabel=_as_typed(answers.name))
    return ax


def distribution(
    net: BayesianNetwork,
    variable: str,
    evidence: Evidence | None = None,
    exceedance: bool = False,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A number's density, or the probability of each of its values.

    With `exceedance`, the probability that it exceeds each value, on a log scale.
    """
    answer = net.query(net._expansion().name(net._expansion().node(variable)), evidence)
    declared, members = net._model.find(variable)
    lows, highs, masses, whole = _pieces(answer, declared)
    ax, wide = _axes(ax, height=3.6), highs > lows
    # What is shown: all but the far ends of what is spread out, and every point.
    thin = wide | whole
    below = (masses * thin).cumsum() / ((masses * thin).sum() or 1)
    least = 1e-6 if exceedance else 1e-4
    shown = (masses > 0) & (~thin | ((below > 1e-4) & (np.r_[0, below[:-1]] < 1 - least)))
    spread = shown & wide
    is_positive = spread.any() and lows[spread][0] > 0
    is_long = is_positive and highs[spread][-1] > 30 * highs[below >= 0.5][0]
    if exceedance:
        above = masses[::-1].cumsum()[::-1]
        ends, tail = np.c_[lows, highs], np.c_[above, np.r_[above[1:], 0]]
        shown = spread if is_long else shown
        ax.plot(ends[shown].ravel(), tail[shown].ravel(), color=_LOWERED)
        ax.set(yscale="log", ylabel="probability of exceeding")
        ax.grid(alpha=0.3)
    else:
        if spread.any():
            ends = np.c_[lows, highs][spread] + np.array([-0.5, 0.5]) * whole
            density = masses[spread] / np.diff(np.log10(ends) if is_long else ends)[:, 0]
            steps = ends.ravel(), density.repeat(2)
            curve = (ends.mean(axis=1), density) if declared.is_number else steps
            ax.fill_between(*curve, color=_LOWERED, alpha=0.6)
            ax.set(ylabel="density, per factor of 10" if is_long else "density", ylim=0)
        if (points := shown & ~wide).any() and spread.any() and not whole:
            said = (f"{_short(p)} at {_short(x)}" for x, p in np.c_[lows, masses][points])
            ax.set_title(f"and probability {listing(said, 3)}", loc="right", fontsize="medium")
        elif points.any():
            ax.stem(lows[points], masses[points], basefmt=" ")
            ax.set(ylabel="probability", ylim=0)
    unit = declared.scale.unit and f" ({declared.scale.unit})"
    ax.set_xscale("log" if is_long else "linear")
    ax.set_xlabel(_as_typed(declared.title(members or ()) + unit))
    return ax


def _pieces(
    answer: Distribution, variable: Variable
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """The ends and the mass of each cell, bin or value, rising; and whether it is a count."""
    if shape := getattr(answer, "_shape", None):
        ends, masses, whole = shape.cells.ends, shape.masses[0], shape.cells.whole
    elif (bins := variable.scale.bins) and np.isfinite(bins.edges).all():
        ends, masses, whole = bins.ends, answer.values, False
    else:
        ends, masses, whole = (answer._numbers(None),) * 2, answer.values, False
    order = np.lexsort(ends)
    return ends[0][order], ends[1][order], masses[order], whole


def over_time(
    net: BayesianNetwork,
    variable: str,
    evidence: Evidence | None = None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """A plate variable's posterior at each member, given all the evidence: a line for each state.

    In several plates, name a member of all but one, as in `Health[anna, t]`.
    """
    declared, plate, indices = _series(net._model, variable)
    along = declared.plates.index(plate.name)
    names = [
        join_indices(declared.name, [*indices[:along], member, *indices[along + 1 :]])
        for member in plate.members
    ]
    marginals = net._prepared.marginals_of(names, evidence)
    by_state = np.array([marginals[name].values for name in names if not declared.is_number]).T
    ax = _axes(ax, height=3.6)
    steps, states = np.arange(1, plate.size + 1), list(map(_as_typed, declared.state_titles))
    if declared.is_number:
        low, median, high = ([marginals[n].quantile(q) for n in names] for q in (0.05, 0.5, 0.95))
        ax.plot(steps, median, color=_LOWERED)
        ax.fill_between(steps, low, high, color=_LOWERED, alpha=0.25, linewidth=0)
        ax.set_ylabel("median, and 5% to 95%")
    elif len(states) <= _MOST_LINES:
        marker = "o" if plate.size <= _MOST_MARKED_STEPS else ""
        lines = ax.plot(steps, by_state.T, label=states, marker=marker, markersize=4)
        ax.legend(lines, states, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False)
        ax.set(ylabel="probability", ylim=(-0.03, 1.03))
    else:
        shades = ax.pcolormesh(steps, np.arange(len(states)), by_state, cmap="Blues", vmin=0)
        ax.figure.colorbar(shades, ax=ax, label="probability")
        every = math.ceil(len(states) / _MOST_TICKS)
        ax.set_yticks(range(0, len(states), every), states[::every])
    if plate.names:
        every = math.ceil(plate.size / _MOST_TICKS)
        ax.set_xticks(steps[::every], list(map(_as_typed, plate.members[::every])))
    else:
        ax.locator_params(axis="x", integer=True)
    ax.set(xlabel=_as_typed(plate.name), title=_as_typed(declared.title(indices)))
    return ax


def _series(model: Model, name: str) -> tuple[Variable, Plate, tuple[str, ...]]:
    """The variable, the one plate in which the name picks no member, and the name's indices."""
    bare, indices = split_indices(name) if model.plates and isinstance(name, str) else (name, ())
    variable = model.find(bare)[0]
    label, indices = printable(variable.label), tuple(indices) or variable.plates
    if not variable.plates:
        raise EvidenceError(f"{label} is in no plate, so it has no steps to plot")
    free = [plate for plate, index in zip(variable.plates, indices, strict=False) if plate == index]
    if len(free) != 1 or len(indices) != len(variable.plates):
        raise EvidenceError(
            f"{label} is plotted along one plate: write that plate's name as its index, "
            "and a member for each other plate"
        )
    if not model.plates[free[0]].size:
        raise EvidenceError(f"{label} has no steps to plot: its plate is empty")
    return variable, model.plates[free[0]], indices


def _axes(given: Axes | None, height: float) -> Axes:
    if given is not None:
        return given
    if find_spec("matplotlib") is None:
        raise BayesNetError("plots need Matplotlib: pip install matplotlib (the extra plot)")
    from matplotlib import pyplot

    _, ax = pyplot.subplots(figsize=(8, height), layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _described(swing: Swing) -> str:
    """The number, and under it the two values that were tried."""
    variable, given, state, value, kind, _ = swing.number
    parts = (each for each in (variable, state, given) if each not in ("", "parameter", "utility"))
    name = ", ".join(parts)
    if kind == "probability" and state:
        name = f"P({variable}={state}{f' | {given}' if given else ''})"
    label = _as_typed(name if "«" in name else f"{name} = {_short(value)}")
    return "{}\nfrom {} to {}".format(label, *map(_short, swing.ends))


def _short(number: float) -> str:
    """Four digits, or more where those would hide how far it is from 1."""
    digits = 3 - math.floor(math.log10(1 - number)) if 0.99 < number < 1 else 4
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e12 else f"{number:.{digits}g}"


def _as_typed(text: str) -> str:
    """Matplotlib would read what lies between dollar signs as mathematics."""
    return textwrap.fill(printable(text), _LINE, max_lines=3).replace("$", r"\$")
