"""Drawing the numbers themselves, each from its formula given its parents."""

from collections.abc import Iterable, Mapping
from typing import Any, cast

import numpy as np

from bayesnet.base.arrays import combination
from bayesnet.base.text import printable
from bayesnet.errors import EvidenceError
from bayesnet.inference.refinement.graph import Graph, Node
from bayesnet.model.graphs import parents_first
from bayesnet.model.variable import check_ready
from bayesnet.rules.formula.evaluation import ROUNDING, Grid
from bayesnet.rules.formula.pieces import Piece
from bayesnet.rules.formula.rule import outside_unsaid

_TRIALS, _TOLERATED = 4096, 1e-3


class Rows:
    """So many draws of a graph's nodes. Evidence is set, and `logs` has the weight that it gives.

    `values` has each node's states or numbers, and `start` those that were drawn elsewhere: of
    them it is only asked whether they are possible. A row in which a formula is undefined has no
    weight, but more than a few are an error.
    """

    def __init__(
        self,
        graph: Graph,
        count: int,
        random: np.random.Generator,
        start: Mapping[int, np.ndarray] = {},
        *,
        weighs: bool = True,
    ) -> None:
        self.graph, self.count, self.random, self.weighs = graph, count, random, weighs
        self.values, self.logs = dict(start), np.zeros(count)
        self._nodes = {node.id: node for node in graph.nodes}
        conditions = {graph.number(n).id: each for n, each in graph.known.compared.items()}
        for at in parents_first([*graph.named, *graph.views, *self._nodes], self._parents):
            node = self._nodes.get(at)
            if at in graph.views:
                number, size, state_of = graph.views[at]
                self._choose(at, np.eye(size)[state_of(self.number(number))])
            elif node is not None:
                self._work_out(node)
            else:
                self._from_table(at)
            if at in conditions:
                self.logs += np.log(conditions[at].holds(self.values[at]))

    def number(self, node: Node) -> np.ndarray:
        return self.values[node.id] if node.value is None else np.full(self.count, node.value)

    def _parents(self, at: int) -> Iterable[int]:
        if at in self.graph.views:
            return [n.id for n in [self.graph.views[at].number] if n.value is None]
        if node := self._nodes.get(at):
            return [*node.states.values(), *self.graph.free_parents(node)]
        return self.graph.numbers.engine.flat.parents_of(at).tolist()

    def _from_table(self, at: int) -> None:
        flat = self.graph.numbers.engine.flat
        parents = flat.parents_of(at).tolist()
        if flat.sums[at]:
            self.values[at] = np.sum([self.values[parent] for parent in parents], axis=0)
        else:
            self._choose(at, flat.table_of(at)[combination(parents, flat.sizes, self.values)])

    def _choose(self, at: int, masses: np.ndarray) -> None:
        masses = np.broadcast_to(masses, (self.count, masses.shape[-1]))
        if (finding := self.graph.known.findings.get(at)) is not None:
            weights = np.eye(masses.shape[1])[finding] if isinstance(finding, int) else finding
            masses = masses * weights
        if at in self.values:
            self.logs += np.log(masses[np.arange(self.count), self.values[at]] > 0)
            return
        self.values[at] = self._picked(masses)
        if finding is not None:
            self.logs += np.log(masses.sum(axis=1))
            self.values[at][:] = finding if isinstance(finding, int) else self.values[at]

    def _picked(self, masses: np.ndarray) -> np.ndarray:
        bounds = masses.cumsum(axis=1)
        drawn = (1 - self.random.random((self.count, 1))) * bounds[:, -1:]
        return (bounds[:, :-1] < drawn).sum(axis=1)

    def _work_out(self, node: Node) -> None:
        codes = {parent: self.values[at] for parent, at in node.states.items()}
        numbers = {each: self.number(other) for each, other in node.numbers.items()}
        grid = Grid(codes, numbers, faults=[])
        found, faulty = node.step.term(grid), np.broadcast_to(grid.faulty(), self.count)
        if not node.part and node.owner in self.graph.numbers.unworked:
            self._check(node, found)
        if node.step.size:
            self._choose(node.id, np.where(faulty[:, None], 1.0, found))
            return
        pieces = [piece.changed(lambda a: np.broadcast_to(a, self.count)) for piece in found]
        if node.value is not None:
            self.values[node.id] = np.full(self.count, self.graph.states[node.id])
            self.logs += self._log_likelihood(node, pieces) if self.weighs else 0
        elif node.id not in self.values:
            values, scores = np.zeros(self.count), self.random.normal(size=self.count)
            chosen = self._picked(np.column_stack([piece.weight for piece in pieces]))
            for i, piece in enumerate(pieces):
                rows = (chosen == i) & ~faulty
                values[rows] = piece.at(rows).quantile(scores[rows])
            self.values[node.id] = np.round(values) if node.step.rounds else values

    def _log_likelihood(self, node: Node, pieces: list[Piece]) -> np.ndarray:
        value = cast(float, node.value)
        same = (
            p.weight * p.is_point * (abs(p.arguments[0] - value) <= ROUNDING * abs(value))
            for p in pieces
        )
        masses, logs = sum(same), [p.log_density(value) for p in pieces if p.law is not None]
        if not (logs or node.whole or np.any(masses)):
            name = printable(self.graph.numbers.name(node.owner))
            raise EvidenceError(
                f"no draw of {name} is exactly {value:g}, since it is worked out from other "
                "numbers. Give it some noise, as in normal(…, 0.1)"
            )
        if np.any(masses) and not node.whole:
            return np.log(masses)
        return np.logaddexp.reduce([np.log(masses), *logs])

    def _check(self, node: Node, found: Any) -> None:
        """By the formula as it was written, which knows in which branch each part is."""
        graph, whole = self.graph, self.graph.numbers.whole(node.owner)
        formula, inputs = graph.numbers.formulas[node.owner]
        states, read = graph.inputs(node.owner)
        codes = {parent: self.values[at] for parent, at in states.items()}
        numbers = {parent: self.number(number) for parent, number in read.items()}
        grid = Grid(codes, numbers, [], inputs.known, (self.logs > -np.inf,))
        whole.term(grid)
        if grid.faulty().mean() > _TOLERATED + 3 / self.count or grid.faulty().all():
            with formula.terms(inputs):
                whole.term(grid._replace(faults=None))
        self.logs[np.broadcast_to(grid.faulty(), self.count)] = -np.inf
        if not node.step.size and not inputs.child.scale.outside:
            lost = sum(np.nanmean(piece.weight * (1 - piece.kept())) for piece in found)
            check_ready([inputs.child.changed(unsaid=outside_unsaid(inputs.child, lost))])


def check(graph: Graph, *, always: bool = False) -> None:
    """Raise if a formula is often undefined, or often outside its range with no word on that."""
    drawn = (node for node in graph.nodes if node.step.draws and node.numbers)
    scales = (graph.numbers.variables[node.owner].scale for node in drawn)
    if always or graph.faulty or any(s.bins and s.bins.range and not s.outside for s in scales):
        Rows(graph, _TRIALS, np.random.default_rng(0), weighs=False)
