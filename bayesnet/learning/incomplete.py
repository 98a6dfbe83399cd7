"""A second opinion on a graph that was learned from rows with gaps.

The search scores drawn values as if they had been seen. Where many are drawn, that drowns what the
known cells show and keeps arcs that only the draws support. So its graph is compared with rivals
by the score of the rows as they are, which takes a run of EM for each.
"""

import math
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from bayesnet.compile.expansion import Expansion
from bayesnet.data.dataset import Dataset
from bayesnet.engine import Engine, Goal, Request, plan
from bayesnet.errors import TooLargeError, unwarned
from bayesnet.learning.columns import with_arcs
from bayesnet.learning.outline import with_blank_tables
from bayesnet.learning.scores import structure_score
from bayesnet.learning.search.constraints import FREE, Constraints
from bayesnet.learning.search.objective import Objective
from bayesnet.learning.search.stages import search
from bayesnet.learning.siblings import Siblings
from bayesnet.model.graphs import Graph, arcs_of, undecided_arcs, with_ancestors
from bayesnet.model.model import Model
from bayesnet.model.variable import Variable

_MANY_GAPS = 0.05  # the share of rows that have one
_MOST_TRIALS = 6  # of additions, and again of removals
_LEAST_WORK, _WORK_PER_CELL = 5e7, 300  # multiplications in a pass over the rows, for all rivals

Arc = tuple[int, int]


def reconsidered(found: Graph, objective: Objective, *, final: bool) -> Graph:
    """The graph, or a rival that scores better.

    The work on rivals is bounded. Whatever it takes, a `final` graph is no worse than the required
    arcs alone, nor than the graph of the complete rows where many have gaps.
    """
    sample, constraints = objective.sample, objective.constraints
    gapped = sample.weights @ (sample.codes.min(axis=0) < 0) / sample.total
    if objective.binned or gapped <= (0 if final else _MANY_GAPS):
        return found
    rivals = _Rivals(objective)
    if not rivals.enter(found, regardless=final):  # too dense, so nothing can be compared with it
        return found
    rivals.enter(constraints.required, regardless=final)
    if gapped <= _MANY_GAPS:
        return rivals.best
    shown = sample.codes.max(axis=1) >= 0
    if len(complete := np.flatnonzero(sample.codes[shown].min(axis=0, initial=0) >= 0)):
        # As constants, the hidden variables get no arcs but those required.
        seen = sample._replace(codes=sample.codes.clip(0)).take(complete)
        of_complete = search(replace(objective, sample=seen), np.random.default_rng(0))
        rivals.enter(of_complete, regardless=final)
    for hidden in np.flatnonzero(~shown).tolist():
        for extends in False, True:
            rivals.enter(_through_hidden(rivals.best, hidden, constraints, extends))
    rivals.revise(adding=True)
    rivals.revise(adding=False)
    return rivals.best


class _Rivals:
    """The best of the graphs entered so far. Of equals, the first stays."""

    def __init__(self, objective: Objective) -> None:
        self._objective, sample = objective, objective.sample
        states = (tuple(f"s{state}" for state in range(size)) for size in sample.sizes)
        variables = [Variable(f"V{number}", states=own) for number, own in enumerate(states)]
        self._data = Dataset.of_codes(variables, sample.codes, sample.weights)
        self._entered: set[Hashable] = set()
        self._worth = cache(self._worth_of_parents)
        self._work_left = max(_LEAST_WORK, _WORK_PER_CELL * sample.codes.size)
        self._score = -math.inf
        self.best: Graph

    def enter(self, graph: Graph, *, regardless: bool = False) -> bool:
        """Whether the graph is the new best. It is passed over if too little work is left."""
        undecided = undecided_arcs(graph)
        its_class = frozenset([*arcs_of(graph), *(arc[::-1] for arc in undecided)])
        if its_class in self._entered:
            return False
        self._entered.add(its_class)
        with suppress(TooLargeError):
            model = with_blank_tables(with_arcs(self._data, graph))
            if not regardless:
                if (work := self._work(model)) > self._work_left:
                    return False
                self._work_left -= work
            with unwarned():
                score = structure_score(model, self._data, self._objective.criterion)
            if score > self._score + self._objective.tie:
                self.best, self._score = graph, score
                return True
        return False

    def _work(self, model: Model) -> float:
        """The multiplications in one pass over the rows."""
        sample = self._objective.sample
        lines = enumerate(zip(sample.codes, sample.sizes, strict=True))
        findings = {v: [1.0] * size if line.min() < 0 else 0 for v, (line, size) in lines}
        request = Request(Goal.COUNTS, findings, wanted=None)
        return plan(Engine(Expansion(model)), request).operations * sample.rows

    def revise(self, *, adding: bool) -> None:
        """Try the changes that the known cells suggest: all at once, or else the better half."""
        refuted: set[Arc] = set()
        changes: list[Arc] = []
        for _ in range(_MOST_TRIALS):
            changes = changes or self._suggestions(adding, refuted)
            if not changes:
                return
            if self.enter(_toggled(self.best, changes)):
                changes = []
                continue
            if len(changes) == 1:
                refuted.update(changes)
            changes = changes[: len(changes) // 2]

    def _suggestions(self, adding: bool, refuted: set[Arc]) -> list[Arc]:
        """Arcs to add or remove, the most promising first: one for a child, and with no cycle."""
        graph = self.best
        chosen: dict[int, Arc] = {}
        for gain, (parent, child) in sorted(self._gains(adding), reverse=True):
            if gain <= self._objective.tie or child in chosen or (parent, child) in refuted:
                continue
            if not (adding and child in with_ancestors([parent], graph.__getitem__)):
                graph = _toggled(graph, [(parent, child)])
                chosen[child] = parent, child
        return list(chosen.values())

    def _gains(self, adding: bool) -> Iterator[tuple[float, Arc]]:
        constraints = self._objective.constraints
        for child, parents in enumerate(map(frozenset, self.best)):
            free = frozenset(np.flatnonzero(constraints.demands[child] == FREE).tolist()) - {child}
            if not adding:
                for parent in free & parents:
                    loss = self._worth(child, parents - {parent}, (parent,))[parent]
                    yield -loss, (parent, child)
            elif len(parents) < constraints.max_parents:
                gains = self._worth(child, parents, free - parents)
                yield from ((gain, (parent, child)) for parent, gain in gains.items() if gain > 0)

    def _worth_of_parents(
        self, child: int, parents: Collection[int], candidates: Collection[int]
    ) -> dict[int, float]:
        """What each candidate adds to the score as a parent, on the rows that show the family."""
        sample, objective = self._objective.sample, self._objective
        sizes, rows = sample.sizes, math.prod(sample.sizes[parent] for parent in parents)
        room = min(objective.most_entries / sizes[child], sample.total) / rows
        price = objective.price * rows * (sizes[child] - 1)
        gains = {candidate: -price * (sizes[candidate] - 1) for candidate in candidates}
        if fitting := [candidate for candidate in candidates if sizes[candidate] <= room]:
            others = Siblings(np.array(sizes, np.int32), fitting, [*parents, child])
            nats = others.information(others.count(sample.codes, sample.weights))
            gains |= {each: gains[each] + own for each, own in zip(fitting, nats, strict=True)}
        return gains


def _through_hidden(graph: Graph, hidden: int, constraints: Constraints, extends: bool) -> Graph:
    """The graph without the free arcs among a hidden variable's children, which it may explain.

    If it `extends`, the other neighbours of those children first become its children too.
    """
    children = {child for child, parents in enumerate(graph) if hidden in parents}
    if extends:
        near = {end for arc in arcs_of(graph) if children.intersection(arc) for end in arc}
        near -= set(with_ancestors([hidden], graph.__getitem__))
        children |= {other for other in near if constraints.demands[other, hidden] == FREE}
    changed = list(graph)
    for child in children:
        kept = {p for p in graph[child] if p not in children or p in constraints.required[child]}
        if len(kept | {hidden}) <= constraints.max_parents:
            changed[child] = tuple(sorted(kept | {hidden}))
    return changed


def _toggled(graph: Graph, arcs: Sequence[Arc]) -> Graph:
    changed = list(graph)
    for parent, child in arcs:
        changed[child] = tuple(sorted({*changed[child]} ^ {parent}))
    return changed
