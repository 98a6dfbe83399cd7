"""A long table as the search for arcs takes it: each step beside the step before."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from bayesnet.base.text import listing, printable, quoted
from bayesnet.compile.steps import assembled
from bayesnet.data.dataset import Dataset
from bayesnet.data.runs import PlateAxis, Runs
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.learning.experiments import without_switches
from bayesnet.learning.search.constraints import FORBIDDEN, REQUIRED, Constraints
from bayesnet.model.graphs import Graph
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate, make_plate
from bayesnet.model.variable import Index, Parent

_MOST_STEPS = 1_000  # in the learned plate, which every query expands; a run may be longer


@dataclass(frozen=True)
class TwoSteps:
    """The variables of `pairs` are the `outer` ones, those of a step, then those of the one before.

    An outer variable is constant in every run, so `outer` has one row for each run.
    """

    plate: Plate
    rows: Dataset  # as they came
    pairs: Dataset
    outer: Dataset
    first: Dataset  # the outer variables and those of a step, in first rows that were only observed

    @classmethod
    def of(cls, rows: Dataset) -> "TwoSteps":
        long, (codes, weights, _, keys, was_set) = rows.long, rows.rows
        assert long is not None
        if len(long.index) > 1:
            raise EvidenceError(
                f"learn finds arcs along one plate, and the index has {listing(long.index)}. "
                "Keep the plate of the steps there, and name the other columns in by"
            )
        [name] = long.index
        runs = Runs.of(keys, long, [PlateAxis(make_plate(name, 0), ordered=True, declared=False)])
        later = np.flatnonzero(runs.follows)
        if not len(later):
            raise EvidenceError("Every run has just one row, so no step follows another")
        if bracketed := [each for each in rows.names if "[" in each or "]" in each]:
            raise EvidenceError(
                f"The column {quoted(bracketed[0])} has brackets, which a plate would turn into "
                "indices. Rename it"
            )
        codes = codes[:, runs.order]
        by_run = np.maximum.reduceat(codes, runs.starts, axis=1)
        varies = ((codes != by_run[:, runs.run]) & (codes >= 0)).any(axis=1)
        is_outer = ~varies & (by_run.max(axis=1) >= 0)  # an empty column is a hidden step
        outer, inner = np.flatnonzero(is_outer), np.flatnonzero(~is_outer)
        shares = None if weights is None else runs.weights(weights)
        outside, inside = (list(compress(rows.variables, each)) for each in (is_outer, ~is_outer))
        before = [replace(variable, name=f"{variable.name}[{name}-1]") for variable in inside]
        was_set = np.zeros(codes.shape, bool) if was_set is None else was_set[:, runs.order]
        set_outside = np.logical_or.reduceat(was_set[outer], runs.starts, axis=1)
        own, own_set, run = codes[inner], was_set[inner][:, later], runs.run[later]
        pairs = Dataset.of_codes(
            outside + inside + before,
            np.vstack([by_run[outer][:, run], own[:, later], own[:, later - 1]]),
            None if shares is None else shares[run],
            np.pad(own_set, [(len(outer), len(inner)), (0, 0)]),
        )
        plate = make_plate(name, min(int(runs.members[name].max()) + 1, _MOST_STEPS))
        starts = np.vstack([by_run[outer], own[:, runs.starts]])
        untouched = was_set[inner][:, runs.starts].sum(axis=0) == 0
        observed = None if shares is None else shares[untouched]
        first = Dataset.of_codes(outside + inside, starts[:, untouched], observed)
        of_runs = Dataset.of_codes(outside, by_run[outer], shares, set_outside)
        return cls(plate, rows, pairs, of_runs, first)

    def bare(self, given: Any) -> Any:
        """The user's arcs or tiers, with `X` for `X[t]`. Other forms are for others to refuse."""
        if isinstance(given, list | tuple):
            return [self.bare(each) for each in given]
        return given.removesuffix(f"[{self.plate.name}]") if isinstance(given, str) else given

    def divided(self, constraints: Constraints) -> tuple[Constraints, Constraints]:
        """The constraints for the pairs, where arcs lead only into the step, and for `outer`."""
        outer, step_end = len(self.outer.variables), len(self.rows.variables)
        demands = constraints.demands.copy()
        among_outer = demands[:outer, :outer].copy()
        demands[:outer, :outer] = FORBIDDEN
        for child in [*range(outer), *range(step_end, len(demands))]:
            if REQUIRED in demands[child]:
                names = self.pairs.names
                parent, name = printable(names[demands[child].argmax()]), printable(names[child])
                reason = "is the same throughout a run" if child < outer else "lies in the past"
                raise ModelError(f"The arc {parent} -> {name} is required, but {name} {reason}")
            demands[child] = FORBIDDEN
        return replace(constraints, demands=demands), replace(constraints, demands=among_outer)

    def outline(self, graph: Graph, outer_graph: Graph = ()) -> Model:
        """The model with the arcs of both searches, and its variables in the columns' order."""
        plate, outer = self.plate.name, len(self.outer.variables)
        inner = self.pairs.names[outer : len(self.rows.variables)]
        parents = [Parent(name) for name in self.outer.names]
        parents += [Parent(n, (Index(plate, lag),)) for lag in (False, True) for n in inner]
        graph = without_switches(graph, len(parents))
        graph = [*(without_switches(outer_graph, outer) or graph[:outer]), *graph[outer:]]
        found = dict(zip(self.pairs.names, graph, strict=True))
        variables = (
            replace(
                variable,
                plates=(plate,) if variable.name in inner else (),
                parents=tuple(parents[number] for number in found[variable.name]),
            )
            for variable in self.rows.variables
        )
        return assembled({plate: self.plate}, variables)
