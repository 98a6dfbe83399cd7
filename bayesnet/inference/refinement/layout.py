"""The engine over some cells of a graph's numbers."""

import math
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from bayesnet.engine import Engine, Goal, Request, Result, memory_limit, plan, refined, run
from bayesnet.engine.limits import current_resources, too_large, too_long
from bayesnet.inference.evidence import Findings
from bayesnet.inference.refinement.cells import Cells, point
from bayesnet.inference.refinement.graph import Batch, Graph, Node
from bayesnet.inference.refinement.tables import Family

_BLOCK = 2**16
_FLOOR = -640  # about the logarithm of the least number that keeps its digits
_COPIES = 3  # of each table, by the time that the engine has run

Masses = dict[int, np.ndarray]


class Impossible(Exception):
    """The evidence has probability 0 on the cells in hand."""


class Layout:
    """`cells` are by key. A layout that is not `final` only serves to find better ones."""

    def __init__(self, graph: Graph, *, final: bool) -> None:
        self.graph, self.final = graph, final
        self.cells: dict[Hashable, Cells] = {}
        self.peaked: dict[Hashable, Cells] = {}  # as all but a reading without noise sees them
        self.log_scale = 0.0  # the likelihoods were divided by its exponential
        self._families: dict[Hashable, Family] = {}

    def family(self, node: Node) -> Family:
        """Instances that read the same get the same one."""
        states = {parent: self.graph.states.get(each) for parent, each in node.states.items()}
        read: dict[Any, Any] = {i: n.value for i, n in node.numbers.items()}
        for i, number in node.numbers.items():
            if number.value is None:
                is_spread = node in self.graph.sharp and node.step.numbers[i]
                read[i] = self.cells[number.key] if is_spread else self.cells_of(number)
        key = node.step, *states.values(), *read.values()
        family = Family(node.step, states, read, node.part, self.graph.faulty)
        return self._families.setdefault(key, family)

    def blurs(self, mix: Node) -> bool:
        """Whether the cells are too wide to tell the chance of one value of a mix of counts."""
        is_spread = any(self.cells[n.key].intervals and not n.whole for n in mix.free)
        return is_spread or self.family(mix).is_blurred

    def cost(self) -> tuple[float, float]:
        """The entries of all the tables, and roughly the nanoseconds that it takes to fill them."""
        entries = work = 0.0
        for family, own in {self._shape(node) for node in self.graph.hidden}:
            size = own.size if own else family.step.size
            entries += family.rows * size
            each = 40 * 2 ** len(family.numbers) if family.step.draws else 15
            work += family.rows * (500 + size * each)
        for batches in self.graph.readings.values():
            rows, count = self.family(batches[0].nodes[0]).rows, sum(len(b.nodes) for b in batches)
            entries, work = entries + 10 * rows, work + rows * min(count * 30, 1000)
        return entries, work

    def _shape(self, node: Node) -> tuple[Family, Cells | None]:
        return self.family(node), None if node.step.size else self.cells[node.key]

    def tables(self) -> Iterator[tuple[Node, np.ndarray]]:
        """Of the nodes that are not observed. Instances that are alike get the same array."""
        if (needed := 8 * _COPIES * self.cost()[0]) > memory_limit():
            raise too_large(needed)
        found: dict[Hashable, np.ndarray] = {}
        for node in self.graph.hidden:
            if (shape := self._shape(node)) not in found:
                family, cells = shape
                found[shape] = family.table(cells)
                if cells and node.cuts and node.is_mix and all(n.whole for n in node.free):
                    family.recount(found[shape], cells, np.sort(list(node.cuts)))
            yield node, found[shape]

    @cached_property
    def engine(self) -> Engine:
        graph, engine = self.graph, self.graph.numbers.engine
        nodes, offsets = engine.flat.thawed(), {}
        for _ in range(graph.size - len(nodes.sizes)):
            nodes.add(1, [], 0, determined=False)

        def connect(at: int, parents: Sequence[int], table: np.ndarray) -> None:
            if id(table) not in offsets:
                offsets[id(table)] = nodes.store(table)
            nodes.connect(at, list(parents), offsets[id(table)])
            nodes.sizes[at] = table.shape[1]

        for node, table in self.tables():
            connect(node.id, graph.free_parents(node), table)
        for at, (number, size, state_of) in graph.views.items():
            own = [number.id] if number.value is None else []
            connect(at, own, np.eye(size)[state_of(self.cells_of(number).middles)])
        for parents, batches in graph.readings.items():
            first, *others = (node.id for batch in batches for node in batch.nodes)
            for at in others:
                nodes.connect(at, [], nodes.derive(np.ones, nodes.sizes[at]))
            likelihood = self._likelihood(batches, [nodes.sizes[parent] for parent in parents])
            connect(first, parents, likelihood[:, None].repeat(nodes.sizes[first], 1))
        if not offsets:
            return engine
        return engine.with_flat(replace(engine.flat.extended(nodes), visible=graph.size))

    def cells_of(self, number: Node) -> Cells:
        if number.value is not None:
            return point(number.value)
        return self.peaked.get(number.key) or self.cells[number.key]

    def run(self, goal: Goal, tilts: Mapping[int, np.ndarray] = {}, **nodes: Any) -> Result:
        """`tilts` weigh some nodes' states, on top of the evidence."""
        findings = Findings(self.graph.known.findings)
        for number, condition in self.graph.conditions.items():
            if not (holds := condition.on(self.cells_of(number))).any():
                raise Impossible
            if number.value is None:
                findings[number.id] = (1.0 * holds).tolist()
        for node, tilt in tilts.items():
            if not isinstance(before := findings.get(node, [1.0]), int):
                findings[node] = (tilt / tilt.max() * before).tolist()
        chosen = plan(self.engine, Request(goal, findings, **nodes))
        needed = refined(chosen)[0].operations if self.cells else 0
        if needed > current_resources().operations:
            raise too_long(needed)
        if (result := run(chosen)).log_total == -math.inf:
            raise Impossible
        return result

    def marginals(self, wanted: Sequence[int], tilts: Mapping[int, np.ndarray] = {}) -> Masses:
        vector = self.run(Goal.MARGINALS, tilts, wanted=tuple(wanted)).marginals()
        starts = self.engine.state_offsets
        return {node: vector[starts[node] : starts[node + 1]] for node in wanted}

    def underflows(self, posterior: Masses) -> bool:
        """Whether the posterior lies where the tables' entries are too small to tell it."""
        nodes = posterior.keys() & {node.id for node in self.graph.hidden}
        lost = (self.engine.flat.table_of(node).max(axis=0) < math.exp(_FLOOR) for node in nodes)
        if any(posterior[node] @ cells > 1e-6 for node, cells in zip(nodes, lost, strict=True)):
            return True
        if (total := self.run(Goal.TOTAL).log_total) > _FLOOR + 20:
            return False
        strict = Layout(self.graph, final=True)
        strict.cells, strict.peaked = self.cells, self.peaked
        return strict.run(Goal.TOTAL).log_total < total - 20

    def _likelihood(self, batches: list[Batch], sizes: list[int]) -> np.ndarray:
        """Of all the readings that have the same unknown parents."""
        logs, are_many = np.zeros(1), sum(len(batch.nodes) for batch in batches) > 1
        for (node, *_), rows, counts in batches:
            family, own = self.family(node), np.array(-np.inf)
            if are_many and (node.step.size or not node.step.plain):
                own = _of_many(family, rows, counts)
            if own.max() == -math.inf:  # or what the readings allow lies between the middles
                each = (family.given(row[1:]).log_likelihood(row[0], node.whole) for row in rows)
                own = sum(map(np.multiply, counts, each), np.zeros(1))
            logs = logs + own
        if logs.max() == -math.inf and not self.final and not (node.step.plain or node.step.size):
            logs = self._nearest_to_possible(batches)
        if (highest := logs.max()) == -math.inf:
            raise Impossible
        logs, self.log_scale = logs - highest, self.log_scale + highest
        if self.final:
            return np.exp(logs)
        logs = _hopeful(logs.reshape(sizes), len(sizes) - len(family.cells)).ravel()
        # While the cells are wide, readings may seem to contradict each other.
        return np.exp(np.maximum(logs, _FLOOR - 3 * np.log1p(np.maximum(_FLOOR - logs, 0))))

    def _nearest_to_possible(self, batches: list[Batch]) -> np.ndarray:
        """What bounded noise allows may be narrower than any cell. This leads the cuts to it."""
        readings = ((self.family(batch.nodes[0]), row) for batch in batches for row in batch.rows)
        misses = np.max([family.given(row[1:]).miss(row[0]) for family, row in readings], axis=0)
        return -2 * misses / misses.min() if 0 < misses.min() < np.inf else np.array([-np.inf])


def _of_many(family: Family, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
    total, length = np.zeros(family.rows), max(1, _BLOCK // family.rows)
    for start in range(0, len(rows), length):
        block = rows[start : start + length].T
        values, *known = block.reshape(*block.shape, *[1] * len(family.shape))
        total += counts[start : start + length] @ family.given(known).log_likelihoods(values)
    return total


def _hopeful(logs: np.ndarray, first_axis: int) -> np.ndarray:
    """A peak that is narrower than its cell may be far higher than it looks, and is not lost."""
    is_peak, drop = np.isfinite(logs), np.zeros(logs.shape)
    for axis in range(first_axis, logs.ndim):
        for side in (1, -1):
            step = logs - logs.take(np.arange(logs.shape[axis]) + side, axis, mode="clip")
            is_peak &= ~(step < 0)
            drop = np.maximum(drop, np.where(np.isfinite(step), step, 0))
    return np.where(is_peak & (drop > 4), np.minimum(logs + drop / 2, 0), logs)
