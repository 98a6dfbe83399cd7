"""An effect from arcs and rows: choosing the method, and saying what the answer rests on."""

from collections.abc import Iterator, Set
from statistics import NormalDist
from typing import Any

import numpy as np

from bayesnet.base.text import counted, listing, printable
from bayesnet.causal import adjustment, estimates
from bayesnet.causal.columns import Columns, Study
from bayesnet.causal.report import Effect
from bayesnet.compile.causes import CausalGraph
from bayesnet.errors import EvidenceError, Remedy
from bayesnet.model.arguments import check_share
from bayesnet.model.dates import spelled_date

_MOST_UNSEEN = 0.2  # past this share, an answer would come from the regression and not the rows

End = tuple[int, Any]
"""A node and its state, which is None for a number."""


def effect(columns: Columns, treatment: End, outcome: End, against: Any, level: float) -> Effect:
    (cause, _), (target, event), graph = treatment, outcome, columns.graph
    check_share("level", level, 0.95)
    estimator, used, method = _method(graph, cause, target)
    helpers = [] if estimator else adjustment.instruments(graph, cause, target)
    numeric = [target] if event is None else []
    every = columns.read([cause, target, *used, *helpers], numeric, dose=cause)
    # Under adjustment a row without its outcome still tells who the population is.
    keeps_empty = estimator in (None, estimates.by_adjustment)
    needed = [cause, *used] if keeps_empty else [cause, target, *used]
    rows = every.complete(needed)
    values = _outcomes(rows, target, event)
    states = _contrast(rows, treatment, against, ~np.isnan(values))
    study = Study(rows, cause, states, target, values)

    names = [f"{graph.names[cause]}={state}" for state in rows.variables[cause].states]
    subject = graph.names[target] if event is None else f"P({graph.names[target]}={event})"
    question = f"{' against '.join(names[state] for state in states)} on {subject}"
    ends, whose = estimates.bounds(study, helpers, is_event=event is not None)
    notes = tuple(_about_rows(every, study, needed))
    if estimator:
        found = estimator(study, used)
        notes += tuple(_about_overlap(rows, found, used, names))
        if found.unseen <= _MOST_UNSEEN:
            difference = found.treated - found.untreated
            margin = NormalDist().inv_cdf((1 + level) / 2) * float(found.error)
            interval = difference - margin, difference + margin
            means = found.treated, found.untreated
            return Effect(question, method, ends, notes, level, *means, difference, interval)
        method += ", as the groups do not overlap"
    return Effect(question, f"not identified {method}. The bounds are {whose}", ends, notes, level)


def _method(graph: CausalGraph, cause: int, target: int) -> tuple[Any, set[int], str]:
    """The first estimator that applies, if any does, the other nodes that it uses, and its name."""
    if doubt := graph.doubt({cause}, {target}):
        return None, set(), f"as it depends on {doubt}"
    if cause not in graph.ancestors([target]):
        return estimates.without_path, set(), "no path of arcs leads from the one to the other"
    if (used := next(adjustment.back_doors(graph, cause, target), None)) is not None:
        names = listing(graph.named(used), 50) or "nothing"
        return estimates.by_adjustment, used, f"by adjustment for {names}"
    if used := adjustment.front_door(graph, cause, target):
        return estimates.by_front_door, used, f"by the front door, {listing(graph.named(used))}"
    used = adjustment.needed_by_formula(graph, cause, target)
    name = "by the general algorithm of Tian, Shpitser and Pearl"
    return estimates.by_formula, used, f"{name}, on {listing(graph.named(used))}"


def _outcomes(rows: Columns, target: int, event: str | None) -> np.ndarray:
    """Each row's outcome as a number, or NaN."""
    if event is None:
        return np.where(rows.is_empty(target), np.nan, rows.numbers[target])
    state = rows.variables[target].state_index.position(event, rows.graph.names[target])
    return np.where(rows.is_empty(target), np.nan, rows.codes[target] == state)


def _contrast(rows: Columns, treatment: End, against: Any, known: np.ndarray) -> list[int]:
    """The two states of the treatment that are compared."""
    (cause, state), name = treatment, printable(rows.graph.names[treatment[0]])
    variable, shown = rows.variables[cause], np.unique(rows.codes[cause][known]).tolist()
    if state is None:
        raise EvidenceError(f"The treatment needs its state: write {name}=…")
    treated = variable.state_index.position(state, name)
    others = [each for each in shown if each != treated]
    if against is not None:
        against = against.removeprefix(f"{name}=") if isinstance(against, str) else against
        others = [variable.state_index.position(against, name)]
    if len(others) > 1:
        raise EvidenceError(
            f"{name} has several other states: {listing(variable.states[each] for each in others)}",
            remedy=Remedy("Name the one to compare with in against", "Name one with --against"),
        )
    if others in ([], [treated]) or not {treated, *others} <= {*shown}:
        having = listing(variable.states[each] for each in shown) or "none"
        raise EvidenceError(
            f"An effect compares the rows in two states of {name}, and both need complete rows. "
            f"The states that have any: {having}"
        )
    return [treated, *others]


def _about_rows(every: Columns, study: Study, needed: list[int]) -> Iterator[str]:
    count = len(study.outcome)
    gapped = listing(every.graph.named(node for node in needed if every.is_empty(node).any()))
    gaps = f", leaving out {np.count_nonzero(every.weights) - count:,} with an empty cell in "
    yield f"from {counted(count, 'row')}{gapped and gaps + gapped}"
    if unknown := int(np.isnan(study.outcome).sum()):
        yield f"the outcome is empty in {unknown:,} of them"


def _about_overlap(
    rows: Columns, found: estimates.Estimate, given: Set[int], names: list[str]
) -> Iterator[str]:
    """For each group that is lacking somewhere, the columns that best tell where."""
    if found.unseen >= 0.001 and not found.lacking:
        yield f"no overlap: {found.unseen:.1%} of the answer rests on combinations that no row has"
    for state, lacking in found.lacking.items():
        if lacking.any():
            spans = sorted(_span(rows, node, lacking) for node in given)
            where = " and ".join([spans[0][1], *(text for part, text in spans[1:3] if part < 0.5)])
            share = f"{100 * rows.mean(lacking):.2g}% of the rows"
            yield f"no overlap in {share}, with {where}: hardly any has {names[state]}"


def _span(rows: Columns, node: int, chosen: np.ndarray) -> tuple[float, str]:
    """The values that a column has in the chosen rows, after the share of all rows with those."""
    variable, name = rows.variables[node], rows.graph.names[node]
    if (numbers := rows.numbers.get(node)) is None:
        states = np.unique(rows.codes[node][chosen])
        share = rows.mean(np.isin(rows.codes[node], states))
        return share, f"{name}={' or '.join(variable.states[each] for each in states)}"
    low, high = numbers[chosen].min(), numbers[chosen].max()
    spell = spelled_date if variable.scale.dated else "{:.4g}".format
    share = rows.mean((low <= numbers) & (numbers <= high))
    return share, f"{name} from {spell(low)} to {spell(high)}"
