"""A strategy as tables to read, in a terminal or a notebook."""

import html
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from bayesnet.base.text import aligned, amount, counted, printable
from bayesnet.inference.decisions.solving import Solution
from bayesnet.model.plates import split_indices

_TABLES_SHOWN, _ROWS_SHOWN = 20, 60
_SHORTEST_RUN = 4
_ROUNDING = 1e-11

_Section = tuple[str, list[list[str]], str]
"""A title, the cells of a table with its header first, and a footer; or a title alone."""


class Advice(NamedTuple):
    """One decision's policy in the user's names. The last three fields go row by row."""

    decision: str
    known: tuple[str, ...]
    options: tuple[str, ...]
    rows: list[tuple[str, ...]]
    best: list[str]
    utilities: list[list[float]]


def advice_on(solution: Solution, decision: int) -> Advice:
    """A row for each combination of states that matters to a decision, and can occur."""
    expansion = solution.diagram.expansion
    name, options = expansion.name(decision), expansion.variables[decision].states
    if decision not in solution.policies:
        fixed = options[solution.findings.states()[decision]]
        return Advice(name, (), (fixed,), [()], [fixed], [[solution.expected_utility]])
    (known, losses), belief = solution.policies[decision], solution.situations(decision)
    for axis in reversed(range(len(known))):
        if (merged := _without(axis, losses, belief.log_probability > -np.inf)) is not None:
            known = known[:axis] + known[axis + 1 :]
            losses, belief = merged, belief.summed_over((axis,))
    possible = belief.log_probability > -np.inf
    utilities = belief.utility[..., None] - losses
    utilities[np.abs(utilities) <= _ROUNDING * losses] = 0
    states = [expansion.variables[node].states for node in known]
    rows = [tuple(map(tuple.__getitem__, states, row)) for row in np.argwhere(possible).tolist()]
    best = [options[each] for each in losses[possible].argmin(axis=-1).tolist()]
    names = tuple(map(expansion.name, known))
    return Advice(name, names, options, rows, best, utilities[possible].tolist())


def _without(axis: int, losses: np.ndarray, possible: np.ndarray) -> np.ndarray | None:
    """The losses without an axis, if its variable can vary and never changes them."""
    if possible.sum(axis=axis).max() < 2:
        return None
    most = losses.max(axis=axis, where=possible[..., None], initial=0)
    least = losses.min(axis=axis, where=possible[..., None], initial=np.inf)
    return most if (most - least <= _ROUNDING * most).all() else None


def as_text(expected_utility: float, advice: Sequence[Advice], *, brief: bool) -> str:
    return "\n\n".join(
        "\n  ".join(filter(None, [printable(title), *aligned(cells).split("\n"), footer]))
        for title, cells, footer in _sections(expected_utility, advice, brief)
    )


def as_html(expected_utility: float, advice: Sequence[Advice]) -> str:
    def tagged(tag: str, *texts: str) -> str:
        return "".join(f"<{tag}>{html.escape(printable(text))}</{tag}>" for text in texts)

    page = ""
    for title, cells, footer in _sections(expected_utility, advice, brief=True):
        if not cells:
            page += tagged("p", title)
            continue
        head = f"{tagged('caption', title)}<thead><tr>{tagged('th', *cells[0])}</tr></thead>"
        rows = [*cells[1:], [footer]] if footer else cells[1:]
        body = "".join(f"<tr>{tagged('td', *row)}</tr>" for row in rows)
        page += f"<table>{head}<tbody>{body}</tbody></table>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{page}</div>'


def _sections(expected_utility: float, advice: Sequence[Advice], brief: bool) -> Iterator[_Section]:
    yield f"Expected utility: {amount(expected_utility)}", [], ""
    runs = _runs(advice)
    shown = runs[:_TABLES_SHOWN] if brief else runs
    for first, *others in shown:
        cells = [[*first.known, "best", *(f"if {option}" for option in first.options)]]
        rows = first.rows[:_ROWS_SHOWN] if brief else first.rows
        for row, best, utilities in zip(rows, first.best, first.utilities, strict=False):
            cells.append([*row, best, *map(amount, utilities)])
        alike = f", and the same choices up to {others[-1].decision}" if others else ""
        more = len(first.rows) - len(rows)
        yield first.decision + alike, cells, f"… and {counted(more, 'more row')}" if more else ""
    if more := sum(map(len, runs[len(shown) :])):
        yield f"… and {counted(more, 'more decision')}: see policy()", [], ""


def _runs(advice: Sequence[Advice]) -> list[list[Advice]]:
    """Successive instances of a decision that choose alike are shown once, if they are many."""
    instances, runs = defaultdict(list), []
    for each in advice:
        instances[split_indices(each.decision)[0]].append(each)
    for own in instances.values():
        for run in (list(alike) for _, alike in groupby(own, _choices)):
            runs += [run] if len(run) >= _SHORTEST_RUN else [[each] for each in run]
    turns = {each.decision: turn for turn, each in enumerate(advice)}
    return sorted(runs, key=lambda run: turns[run[0].decision])


def _choices(advice: Advice) -> tuple[object, ...]:
    return [split_indices(name)[0] for name in advice.known], advice.rows, advice.best
