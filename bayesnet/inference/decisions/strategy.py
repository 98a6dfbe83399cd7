"""Strategy, which `decide` returns: its policies as tables, in Python, a terminal or a notebook."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bayesnet.base.text import Report, amount, and_more
from bayesnet.engine import within
from bayesnet.inference.decisions.buckets import risk_profile
from bayesnet.inference.decisions.following import following
from bayesnet.inference.decisions.solving import Solution
from bayesnet.model.model import Model
from bayesnet.model.plates import split_indices

if TYPE_CHECKING:
    import pandas as pd

_TABLES_SHOWN, _ROWS_SHOWN, _SHORTEST_RUN = 20, 60, 4
_ROUNDING = 1e-11


class Advice(NamedTuple):
    """One decision's policy in the user's names. The last three fields go row by row."""

    decision: str
    known: tuple[str, ...]
    options: tuple[str, ...]
    rows: list[tuple[str, ...]]
    best: list[str]
    utilities: list[list[float]]

    def labels(self) -> pd.Index:
        import pandas as pd

        if not self.known:
            return pd.Index(["always"])
        index = pd.MultiIndex.from_tuples(self.rows, names=self.known)
        return index if index.nlevels > 1 else index.get_level_values(0)


class Strategy:
    """The best policy for every decision, and the utility to be expected from following them."""

    def __init__(self, solution: Solution, as_network: Callable[[Model], Any]) -> None:
        self._solution, self._as_network = solution, as_network

    @property
    def expected_utility(self) -> float:
        return self._solution.expected_utility

    def options(self, decision: str) -> pd.DataFrame:
        """The expected total utility of each option, if the other decisions follow their policies.

        There is a row for each possible combination of what is known and matters.
        """
        import pandas as pd

        advice = _advice_on(self._solution, self._solution.diagram.decision(decision))
        options = pd.Index(advice.options, name=advice.decision)
        return pd.DataFrame(advice.utilities, index=advice.labels(), columns=options)

    def policy(self, decision: str) -> pd.Series:
        """The best option for each row of `options`. Of equally good ones, the first declared."""
        import pandas as pd

        advice = _advice_on(self._solution, self._solution.diagram.decision(decision))
        return pd.Series(advice.best, index=advice.labels(), name=advice.decision)

    @cached_property
    def network(self) -> Any:
        """A BayesianNetwork in which the decisions are variables that follow their policies."""
        model, cut = following(self._solution), self._solution.diagram.cut
        return self._as_network(cut.with_policies(model) if cut else model)

    def risk_profile(self) -> pd.Series:
        """The probability of each total utility, from the lowest to the highest."""
        import pandas as pd

        with within(self._solution.max_memory):
            totals, probabilities = risk_profile(self._solution.tree)
        return pd.Series(probabilities, index=pd.Index(totals, name="utility"), name="probability")

    def breakdown(self) -> pd.Series:
        """Each utility's part of the expected total, by its declared name."""
        import pandas as pd

        names = self._solution.diagram.engine.model.utilities
        parts = {name: float(self._solution.expected(name)) for name in names}
        return pd.Series(parts, name="expected").rename_axis("utility")

    def __repr__(self) -> str:
        return "\n\n".join(report.as_text() for report in self._reports(brief=True))

    def _repr_html_(self) -> str:
        return "".join(report.as_html() for report in self._reports(brief=True))

    def _reports(self, *, brief: bool) -> Iterator[Report]:
        yield Report(f"Expected utility: {amount(self.expected_utility)}")
        runs = _runs(self._all_advice())
        shown = runs[:_TABLES_SHOWN] if brief else runs
        for first, *others in shown:
            cells = [[*first.known, "best", *(f"if {option}" for option in first.options)]]
            rows = first.rows[:_ROWS_SHOWN] if brief else first.rows
            for row, best, utilities in zip(rows, first.best, first.utilities, strict=False):
                cells.append([*row, best, *map(amount, utilities)])
            alike = f", and the same choices up to {others[-1].decision}" if others else ""
            more = and_more(len(first.rows) - len(rows), "row")
            yield Report(first.decision + alike, cells, [more])
        if hidden := sum(map(len, runs[len(shown) :])):
            yield Report(and_more(hidden, "decision", ": see policy()"))

    def _all_advice(self) -> list[Advice]:
        """For each open decision, in the order in which they are made."""
        return [_advice_on(self._solution, node) for node in self._solution.policies]


def _advice_on(solution: Solution, decision: int) -> Advice:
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


def _runs(advice: Sequence[Advice]) -> list[list[Advice]]:
    """Successive instances of a decision that choose alike are shown once, if they are many."""

    def choices(each: Advice) -> object:
        return [split_indices(name)[0] for name in each.known], each.rows, each.best

    instances, runs = defaultdict(list), []
    for each in advice:
        instances[split_indices(each.decision)[0]].append(each)
    for own in instances.values():
        for run in (list(alike) for _, alike in groupby(own, choices)):
            runs += [run] if len(run) >= _SHORTEST_RUN else [[each] for each in run]
    turns = {each.decision: turn for turn, each in enumerate(advice)}
    return sorted(runs, key=lambda run: turns[run[0].decision])
