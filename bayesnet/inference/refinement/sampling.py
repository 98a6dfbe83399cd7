"""`sample` and `approximate`, for a network with numbers."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from bayesnet.base.seeds import generator
from bayesnet.engine import Goal, Request
from bayesnet.engine.openness import check_request
from bayesnet.inference.approximation import estimate
from bayesnet.inference.evidence import Evidence, Known, read_known
from bayesnet.inference.questions.posteriors import check_joint, read_targets
from bayesnet.inference.questions.sampling import check_sample_size, chunks
from bayesnet.inference.refinement.answers import Refined, Shape
from bayesnet.inference.refinement.cells import NONE, Cells, nearest_bin
from bayesnet.inference.refinement.draws import Rows
from bayesnet.inference.refinement.graph import Graph, Numbers
from bayesnet.inference.refinement.grids import Grids
from bayesnet.inference.refinement.questions import Axis, explained, impossible
from bayesnet.model.arguments import checked_count
from bayesnet.model.distribution import Distribution

_PARTS, _MOST_ENTRIES, _TRIES = (8, 4, 2, 1), 2e7, 30


def sample(
    numbers: Numbers, n: int, evidence: Evidence | None, random: np.random.Generator
) -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Each instance's states, and the numbers of those that have one."""
    n, known, nodes = checked_count("n", n, 0), read_known(numbers, evidence), range(numbers.size)
    check_sample_size(n, 12 * numbers.size)
    check_request(numbers.engine, Request(Goal.DRAWS, known.findings, wanted=None))
    with explained(numbers, nodes, known):
        graph = _with_all_numbers(numbers, nodes, known)
        codes, values = np.zeros((numbers.size, n), np.int32), {v: np.zeros(n) for v in graph.own}
        above = _Posterior(graph) if known.nodes else None
        for block in chunks(n, 16 * graph.size):
            for places, rows, kept in _possible_rows(graph, block, random, above):
                codes[:, places] = [rows.values[node][kept] for node in nodes]
                for node, number in graph.own.items():
                    values[node][places] = rows.number(number)[kept]
    counts = [v for v, x in values.items() if graph.own[v].whole and (np.abs(x) < 2**62).all()]
    return codes, values | {v: values[v].astype(np.int64) for v in counts}


def _with_all_numbers(numbers: Numbers, nodes: Iterable[int], known: Known) -> Graph:
    graph = Graph(numbers, nodes, known)
    for node in filter(graph.is_measured, graph.named):
        graph.number(node).fine = True
    return graph


class _Posterior:
    """The evidence's ancestors come from their posterior: a cell each, and a number within it."""

    def __init__(self, whole: Graph) -> None:
        self.graph, self.whole = _with_all_numbers(whole.numbers, [], whole.known), whole
        for owner in whole.own.keys() & self.graph.named:
            self.graph.number(owner).fine = True
        grids = Grids(self.graph)
        grids.adapt()
        fitting = (each for each in map(grids.layout, _PARTS) if each.cost()[0] <= _MOST_ENTRIES)
        self.layout = next(fitting, None) or grids.layout(1)
        self.result = self.layout.run(Goal.DRAWS)

    def cells(self, count: int, random: np.random.Generator) -> dict[int, np.ndarray]:
        drawn = dict(zip(self.result.drawn, self.result.draw(count, random), strict=True))
        return drawn | {node: np.full(count, state) for node, state in self.graph.states.items()}

    def within(
        self, cells: dict[int, np.ndarray], count: int, random: np.random.Generator
    ) -> dict[int, np.ndarray]:
        """What a formula works out without a draw is left to be worked out exactly."""
        first_number = len(self.graph.numbers.engine.flat.sizes)
        start = {node: states for node, states in cells.items() if node < first_number}
        for owner, number in self.graph.own.items():
            if number.value is None and number.step.draws:
                own, chosen = self.layout.cells[number.key], cells.get(number.id, 0)
                lows, highs = (end[chosen] for end in own.ends)
                found = (highs - lows + own.whole) * random.random(count)
                start[self.whole.own[owner].id] = lows + (np.floor(found) if own.whole else found)
        return start


def _possible_rows(
    graph: Graph, block: slice, random: np.random.Generator, above: _Posterior | None
) -> Iterator[tuple[np.ndarray, Rows, np.ndarray]]:
    """Places in the block, new rows, and which of them go there. The others are drawn again."""
    left = np.arange(block.start, block.stop)
    for turn in range(_TRIES**2):
        if turn % _TRIES == 0:
            cells = above.cells(len(left), random) if above else {}
        start = above.within(cells, len(left), random) if above else {}
        rows = Rows(graph, len(left), random, start, weighs=False)
        kept = rows.logs > -np.inf
        yield left[kept], rows, kept
        left, cells = left[~kept], {node: states[~kept] for node, states in cells.items()}
        if not len(left):
            return
    raise impossible(graph.numbers, graph.known)


def approximate(
    numbers: Numbers,
    targets: str | Iterable[str],
    evidence: Evidence | None,
    samples: int,
    seed: Any,
) -> Distribution:
    """P(targets | evidence), from rows that are drawn forward and weighed by the evidence."""
    nodes, known = read_targets(numbers.engine, targets), read_known(numbers, evidence)
    check_joint(numbers.engine, nodes)
    request = Request(Goal.TOTAL, known.findings, keep=(*nodes, *known.compared))
    check_request(numbers.engine, request)
    with explained(numbers, nodes, known):
        graph = Graph(numbers, nodes, known)
        axes = [Axis(graph, node, measured=len(nodes) == 1) for node in nodes]
        if not graph.nodes and not any(axis.number for axis in axes):
            return estimate.approximate(numbers.engine, targets, evidence, samples, seed)
        random, parts = generator(seed), []
        for block in chunks(checked_count("samples", samples, 1), 16 * graph.size):
            rows = Rows(graph, block.stop - block.start, random)
            drawn = (rows.number(a.number) if a.number else rows.values[a.node] for a in axes)
            parts.append([rows.logs, *drawn])
        logs, *columns = (np.concatenate(each) for each in zip(*parts, strict=True))
        weights = np.exp(logs - logs.max()) if logs.max() > -np.inf else np.ones(len(logs))
        shapes = [_tallied(axis, each, weights) for axis, each in zip(axes, columns, strict=True)]
        codes = list(map(_states, axes, columns, shapes))
        tally = estimate.Tally([len(axis.states) for axis in axes])
        tally.add(codes, logs)
        tally.check(samples)
        values, errors = tally.estimate(), tally.standard_error()
    names, states = tuple(axis.name for axis in axes), tuple(axis.states for axis in axes)
    worst = float((errors[values > 0] / values[values > 0]).max())
    shape = shapes[0] if len(axes) == 1 else None
    return Refined(names, states, values, 0, errors)._with_error(worst, shape)


def _tallied(axis: Axis, values: np.ndarray, weights: np.ndarray) -> Shape | None:
    if axis.number is None:
        return None
    atoms, which = np.unique(values, return_inverse=True)
    cells, masses = Cells(NONE, atoms, axis.number.whole), np.bincount(which, weights)
    return Shape.of(cells, masses[None] / weights.sum())._replace(unit=axis.variable.scale.unit)


def _states(axis: Axis, values: np.ndarray, shape: Shape | None) -> np.ndarray:
    if shape is None:
        return values
    if bins := axis.variable.scale.bins:
        return nearest_bin(bins, values)
    axis.choose_states(shape.cells, shape.masses[0])
    return axis.graph.views[axis.node].state_of(values)
