"""Choosing how gates are decomposed, for a request whose plan is costly."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.compile.flat import Flat
from bayesnet.compile.folding import Gates, Sketch
from bayesnet.engine import costs
from bayesnet.engine.engine import graph_of
from bayesnet.engine.plan import ContractionPlan, first_program
from bayesnet.engine.request import Goal, Request, observed

_UNLUCKY = 1e13  # a quick plan of a large sketch tries one heuristic, which may miss by so much


class Draft(NamedTuple):
    """A sketch, and a plan for it."""

    sketch: Sketch
    graph: native.Graph
    program: native.Program


def rewired(first: ContractionPlan, flat: Flat) -> ContractionPlan:
    """The plan with its gates laid out anew, or `first` itself if that is of no use."""
    known, wiring = _known_states(flat, first.request), first.program.wiring
    if wiring is None or not wiring.serves(flat, known):
        wiring = first.program.wiring = Wiring(first, flat, known)
    return wiring.plan(first)


def _known_states(flat: Flat, request: Request) -> dict[int, int]:
    """The findings, and the roots that are certain unless their derivatives may be wanted."""
    known: dict[int, int] = {}
    if request.goal is not Goal.DERIVATIVES:
        roots = np.flatnonzero((np.diff(flat.starts) == 0) & (flat.sizes == 2))
        for state in (0, 1):
            certain = roots[flat.values[flat.offsets[roots] + 1 - state] == 0]
            known |= dict.fromkeys(certain.tolist(), state)
    return known | observed(request.findings)


class Wiring:
    """Other nodes for one request's gates. It is stored on the first program, and cached with it.

    The network's own nodes keep their numbers, and its tables their places. A gate that the request
    does not name is left with nothing that reads it.
    """

    def __init__(self, first: ContractionPlan, flat: Flat, known: dict[int, int]) -> None:
        _, findings, keep, maximise, wanted = first.request
        wanted = tuple(range(flat.visible)) if wanted is None else wanted
        self._request = first.request._replace(wanted=wanted)
        unpruned = {f.origin[0] for f in first.steps() if f.kind == "table"} if findings else set()
        named = (*filter(unpruned.__contains__, findings), *keep, *wanted)
        named += tuple(node for node in maximise if node < flat.visible)
        self._gates = gates = Gates(flat, dict.fromkeys(named), known)
        self._settled = {*known, *maximise}
        self._implied = {}  # the gates whose best states follow from those of their inputs
        for node, vote in gates.votes.items() if maximise else ():
            if self._settled.issuperset(vote.parents):
                self._settled.add(node)
                if node not in findings:
                    self._implied[node] = vote
        self.effort, self._cost = costs.REWIRING_PER_LEAF * first.program.n_leaves, math.inf
        self._draft = self._drafted(copying=False) if gates.votes else None
        if self._draft:
            self._adopt(self._draft)

    def serves(self, flat: Flat, known: dict[int, int]) -> bool:
        """Whether it holds for other numbers. They decide which findings can be pruned."""
        own, prunes = self._gates.flat, self._request.goal in (Goal.POSTERIOR, Goal.DERIVATIVES)
        if prunes and self._request.findings and flat is not own:
            return False
        return known == self._gates.known and (flat.gates is own.gates or flat.gates == own.gates)

    def drafts(self) -> Iterator[Draft]:
        """One for each way to rewrite the gates, made when it is asked for, until one is chosen."""
        if first := self._draft:
            yield first
            yield self._drafted(copying=True)

    def choose(self, draft: Draft) -> None:
        """End the search. Until then another thread, or a call after Ctrl-C, can make it too."""
        self._adopt(draft)
        self._draft = None

    def _drafted(self, copying: bool) -> Draft:
        gates, request = self._gates, self._request
        circuit = gates.circuit(self._implied)
        circuit.simplify(copying)
        sketch = Sketch(gates, circuit, request.keep)
        factors = _factors_of(gates.flat.extended(sketch.nodes))
        named = (n for n in gates.named if n in circuit.outputs or n not in gates.votes)
        wanted = (*sketch.ties, *(node for node in named if node not in sketch.private))
        posed = Request(Goal.POSTERIOR, observed(request.findings), request.keep, (), wanted)
        program = first_program(factors, posed)
        if program.operations > _UNLUCKY and program.n_leaves <= costs.MOST_LEAVES:
            program = native.replan_greedily(factors.graph, program, costs.GREEDY_EFFORT)
        return Draft(sketch, factors.graph, program)

    def _adopt(self, draft: Draft) -> None:
        """Lay the gates out as the draft's plan suggests, and keep that if it is the best yet."""
        if not draft.program.feasible:
            return
        nodes, order = draft.sketch.laid_out(draft.program.described())
        flat = self._gates.flat.extended(nodes)
        factors, posed = _factors_of(flat), self._request._replace(maximise=self._maximised(flat))
        program = first_program(factors, posed)
        if not program.mixes_sums_and_maxima:
            rank = {node: at for at, node in enumerate(order)} | dict.fromkeys(posed.keep, math.inf)
            order = sorted(program.order, key=lambda node: rank.get(node, -1))
            guided = native.replan(factors.graph, program, order, None, [])
            program = min(program, guided, key=lambda each: each.operations)
        if program.operations < self._cost:
            tables = flat.values[len(self._gates.flat.values) :].copy()
            self._cost, self._best = program.operations, (factors.graph, tables, posed, program)

    def _maximised(self, flat: Flat) -> tuple[int, ...]:
        """A new node is maximised if its parents are, since its sum has one term."""
        if not self._request.maximise:
            return ()
        old, settled, maximised = self._gates, set(self._settled), []
        asked = {v for v in self._request.maximise if v in old.parents and v not in self._implied}
        for node in flat.parents_first((*self._request.findings, *asked)):
            if node >= len(old.flat.sizes) and settled.issuperset(flat.parents_of(node).tolist()):
                settled.add(node)
            if node in asked or (node in settled and node not in old.known):
                maximised.append(node)
        return tuple(maximised)

    def plan(self, before: ContractionPlan) -> ContractionPlan:
        """The best so far, with the numbers and the findings of the plan `before`."""
        if self._cost == math.inf or before.flat is None:
            return before
        (graph, tables, posed, program), request = self._best, before.request
        factors = native.Factors(graph, np.concatenate([before.flat.values, tables]))
        posed = posed._replace(goal=request.goal, findings=request.findings)
        return ContractionPlan(request, posed, factors, program, flat=before.flat, wiring=self)

    def completed(self, best: dict[int, int]) -> dict[int, int]:
        """The best states, with those of the gates that were left out."""
        states = {**best, **self._gates.known}
        for node, (parents, fires, needed, fired) in self._implied.items():
            firing = sum(each[states.get(p, 0)] for p, each in zip(parents, fires, strict=True))
            best[node] = states[node] = fired if firing >= needed else 1 - fired
        return best


def _factors_of(flat: Flat) -> native.Factors:
    return native.Factors(graph_of(flat), flat.values)
