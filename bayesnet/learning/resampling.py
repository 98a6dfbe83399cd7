"""How far the rows support each arc: the graphs of bootstrap resamples, and their consensus."""

from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import combinations
from numbers import Real
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.progress import progress
from bayesnet.base.seeds import generator
from bayesnet.base.text import listing, quoted
from bayesnet.engine.limits import thread_count
from bayesnet.errors import ModelError, warn
from bayesnet.learning.experiments import SWITCH
from bayesnet.learning.search.constraints import FORBIDDEN, REQUIRED, Constraints
from bayesnet.learning.structure import Options, Part, read_problem
from bayesnet.model.arguments import check_count
from bayesnet.model.graphs import Graph, arcs_of, undecided_arcs
from bayesnet.model.model import Model

_OUT_OF_THE_QUESTION = 3  # unwanted colliders. Counting them all would be quadratic at a hub


class Votes:
    """Each graph has two votes on a link: both for its direction, or one each way if undecided."""

    def __init__(self, graphs: Sequence[Graph], constraints: Constraints) -> None:
        self._graphs, self._constraints = graphs, constraints
        self.arcs: Counter[tuple[int, int]] = Counter()
        for graph in graphs:
            undecided = undecided_arcs(graph, constraints.pins)
            for arc in arcs_of(graph):
                self.arcs.update([arc, arc[::-1] if arc in undecided else arc])

    def share(self, parent: int, child: int) -> float:
        return self.arcs[parent, child] / (2 * len(self._graphs))

    def either(self, one: int, other: int) -> float:
        return (self.arcs[one, other] + self.arcs[other, one]) / (2 * len(self._graphs))

    def consensus(self, threshold: float) -> tuple[Graph, list[tuple[int, int]]]:
        """A graph of the links with at least this share, and any that the constraints leave out.

        Directing each link by its own majority could close a cycle, or make two undecided links
        collide. So the graph is taken apart from its end, as Dor and Tarsi (1992) do: the variable
        that can be last against the fewest votes takes its remaining neighbours as parents.
        """
        neighbours: dict[int, set[int]] = {v: set() for v in range(len(self._constraints.demands))}
        for one, other in self.arcs:
            if self.either(one, other) >= threshold:
                neighbours[one].add(other)
                neighbours[other].add(one)
        graph: list[tuple[int, ...]] = [()] * len(neighbours)
        dropped = []
        costs = {variable: self._cost_as_last(variable, neighbours) for variable in neighbours}
        while costs:
            del costs[last := min(costs, key=lambda variable: (costs[variable], -variable))]
            graph[last] = self._permitted(last, neighbours[last])
            dropped += [(other, last) for other in sorted(neighbours[last] - {*graph[last]})]
            for other in neighbours.pop(last):
                neighbours[other].remove(last)
                costs[other] = self._cost_as_last(other, neighbours)
        return graph, dropped

    def _permitted(self, child: int, candidates: Iterable[int]) -> tuple[int, ...]:
        """The required parents, and the best supported of the others that may be."""
        demands = self._constraints.demands[child]
        allowed = [each for each in candidates if demands[each] != FORBIDDEN]
        allowed.sort(key=lambda each: (demands[each] != REQUIRED, -self.either(each, child), each))
        return tuple(sorted(allowed[: self._constraints.max_parents]))

    def _cost_as_last(self, child: int, neighbours: dict[int, set[int]]) -> tuple[float, ...]:
        """What is lost if all its links point to it: required arcs, then links, then votes."""
        links, demands = neighbours[child], self._constraints.demands
        parents = self._permitted(child, links)
        turned = sum(max(0, self.share(child, each) - self.share(each, child)) for each in parents)
        collisions = 0.0
        for one, other in combinations(parents, 2):
            if other not in neighbours[one]:
                collisions += max(0, self._against_collision(one, child, other))
                if collisions > _OUT_OF_THE_QUESTION:
                    break
        return (
            sum(demands[each, child] == REQUIRED for each in links),
            sum(self.either(each, child) for each in links.difference(parents)),
            turned + collisions,
        )

    def _against_collision(self, one: int, middle: int, other: int) -> float:
        """The share of graphs with these two links that do not collide, less those that do."""
        balance = 0
        for graph in self._graphs:
            inward = [end in graph[middle] for end in (one, other)]
            if (inward[0] or middle in graph[one]) and (inward[1] or middle in graph[other]):
                balance += -1 if all(inward) else 1
        return balance / len(self._graphs)


def arc_strength(frame: Any, resamples: int, options: Options) -> pd.DataFrame:
    """The share of resamples whose learned graph has each arc, the best supported first."""
    check_count("resamples", resamples, 1)
    parts = read_problem(frame, options).parts
    return _frequencies(parts, [_bootstrap(part, resamples, options.seed) for part in parts])


def consensus(
    frame: Any, threshold: float, resamples: int, options: Options
) -> tuple[Model, pd.DataFrame]:
    """The fitted model of the links that enough resamples have, and every arc's frequency."""
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < threshold <= 1:
        raise ModelError(
            f"threshold is a share of the resamples, above 0 and at most 1, not {quoted(threshold)}"
        )
    check_count("resamples", resamples, 1)
    problem = read_problem(frame, options)
    votes, graphs, dropped = [], [], []
    for part in problem.parts:
        votes.append(_bootstrap(part, resamples, options.seed))
        graph, links = votes[-1].consensus(threshold)
        graphs.append(graph)
        dropped += [" – ".join(part.data.names[end] for end in link) for link in links]
    if dropped:
        warn(
            f"Leaving out {listing(dropped)}: enough resamples have each such link, but no graph "
            "within the constraints has them all. Raise the threshold, or loosen the constraints"
        )
    return problem.fitted(graphs), _frequencies(problem.parts, votes)


def _bootstrap(part: Part, resamples: int, seed: Any) -> Votes:
    """The votes of so many resamples. Each has its own random numbers, whatever its thread."""
    abandoned = Event()

    def stop_if_abandoned(_: float) -> None:
        if abandoned.is_set():
            raise CancelledError

    def search(own_seed: int) -> Graph:
        return part.search(np.random.default_rng(own_seed), stop_if_abandoned, resample=True)

    seeds, graphs = generator(seed).integers(2**63, size=resamples).tolist(), []
    threads = thread_count(None)
    with progress("Resampling", resamples) as advance, ThreadPoolExecutor(threads) as pool:
        try:
            for graph in pool.map(search, seeds):
                graphs.append(graph)
                advance(1)
        finally:
            abandoned.set()
    return Votes(graphs, part.objective.constraints)


def _frequencies(parts: Sequence[Part], votes: Sequence[Votes]) -> pd.DataFrame:
    arcs = [
        (names[a], names[b], own.share(a, b), own.either(a, b))
        for names, own in zip((part.data.names for part in parts), votes, strict=True)
        for a, b in own.arcs
        if not names[a].startswith(SWITCH)
    ]
    arcs.sort(key=lambda arc: (-arc[3], sorted(arc[:2]), -arc[2], arc[0]))
    table = pd.DataFrame(arcs, columns=["parent", "child", "frequency", "either_direction"])
    return table.astype({"frequency": float, "either_direction": float})
