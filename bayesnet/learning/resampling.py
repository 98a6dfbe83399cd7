"""How far the rows support each arc: the graphs of bootstrap resamples, and their consensus."""

from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from numbers import Integral, Real
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from bayesnet._progress import progress
from bayesnet._seeds import generator
from bayesnet._text import listing, quoted
from bayesnet.engine.limits import thread_count
from bayesnet.errors import ModelError, warn
from bayesnet.learning.search.votes import Votes
from bayesnet.learning.structure import Options, Problem, read_problem
from bayesnet.model.equivalence import Graph
from bayesnet.model.model import Model


def arc_strength(frame: Any, resamples: int, options: Options) -> pd.DataFrame:
    """The share of resamples whose learned graph has each arc, the best supported first."""
    _check_resamples(resamples)
    problem, rng = read_problem(frame, options), generator(options.seed)
    search, sample = problem.search, problem.sample
    # One stream of random numbers runs through all the resamples, so they go one after another.
    with progress("Resampling", resamples) as advance:
        graphs = [search.run(sample.resampled(rng), rng, advance) for _ in range(resamples)]
    return _frequencies(Votes(graphs, search.constraints), problem.data.names)


def consensus(
    frame: Any, threshold: float, resamples: int, options: Options
) -> tuple[Model, pd.DataFrame]:
    """The fitted model of the links that enough resamples have, and every arc's frequency."""
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 < threshold <= 1:
        raise ModelError(
            f"threshold is a share of the resamples, above 0 and at most 1, not {quoted(threshold)}"
        )
    _check_resamples(resamples)
    problem = read_problem(frame, options)
    votes = Votes(_side_by_side(problem, resamples), problem.search.constraints)
    graph, dropped = votes.consensus(threshold)
    if dropped:
        links = listing(" – ".join(problem.data.names[end] for end in link) for link in dropped)
        warn(
            f"Leaving out {links}: enough resamples have each such link, but no graph within the "
            "constraints has them all. Raise the threshold, or loosen the constraints"
        )
    return problem.fitted(graph), _frequencies(votes, problem.data.names)


def _side_by_side(problem: Problem, resamples: int) -> list[Graph]:
    """The graphs of so many resamples. Each has its own random numbers, whatever its thread."""
    abandoned = Event()

    def stop_if_abandoned(_: float) -> None:
        if abandoned.is_set():
            raise CancelledError

    def search(seed: int) -> Graph:
        rng = np.random.default_rng(seed)
        return problem.search.run(problem.sample.resampled(rng), rng, stop_if_abandoned)

    seeds, graphs = generator(problem.seed).integers(2**63, size=resamples).tolist(), []
    threads = thread_count(None)
    with progress("Resampling", resamples) as advance, ThreadPoolExecutor(threads) as pool:
        try:
            for graph in pool.map(search, seeds):
                graphs.append(graph)
                advance(1)
        finally:
            abandoned.set()
    return graphs


def _check_resamples(resamples: object) -> None:
    if not isinstance(resamples, Integral) or resamples < 1:
        raise ModelError(f"resamples is a whole number, 1 or more, not {quoted(resamples)}")


def _frequencies(votes: Votes, names: Sequence[str]) -> pd.DataFrame:
    arcs = [(names[a], names[b], votes.share(a, b), votes.either(a, b)) for a, b in votes.arcs]
    arcs.sort(key=lambda arc: (-arc[3], sorted(arc[:2]), -arc[2], arc[0]))
    table = pd.DataFrame(arcs, columns=["parent", "child", "frequency", "either_direction"])
    return table.astype({"frequency": float, "either_direction": float})
