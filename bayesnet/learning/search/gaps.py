"""Drawing values for empty cells, so that every set of parents is scored on the same rows."""

import numpy as np
from _bayesnet_native import CodedRows, GapSampler

from bayesnet.learning.search.objective import Sample
from bayesnet.learning.siblings import Siblings, heaviest_forest
from bayesnet.model.graphs import Graph

_SWEEPS = 8
_MOST_COPIES = 200_000


def split_heavy_rows(sample: Sample) -> Sample:
    """A row with gaps that counts for many becomes many rows, which are then drawn apart."""
    gapped = sample.weights * (sample.codes.min(axis=0) < 0)
    if gapped.max() <= 1:
        return sample
    copies = np.ceil(gapped / max(1, gapped.sum() / _MOST_COPIES)).clip(1).astype(np.intp)
    lighter = sample._replace(weights=sample.weights / copies)
    return lighter.take(np.repeat(np.arange(sample.rows), copies))


def drawn_alone(sample: Sample, rng: np.random.Generator) -> Sample:
    """A copy in which each empty cell holds a random one of its column's values."""
    filled = sample.codes.copy()
    for variable in np.flatnonzero(filled.min(axis=1) < 0).tolist():
        line, size = filled[variable], sample.sizes[variable]
        empty = line < 0
        line[empty] = rng.choice(size if empty.all() else line[~empty], empty.sum())
    return sample._replace(codes=filled)


def first_graph(sample: Sample) -> Graph:
    """The best forest by BIC, a pair being judged on the rows that show both.

    Cells drawn with no graph would water the dependences down, and the search would miss them.
    """
    sizes = np.array(sample.sizes, np.int32)

    def gains(parent: int, children: np.ndarray) -> np.ndarray:
        pairs = Siblings(sizes, children, [parent])
        counts = pairs.count(sample.codes, sample.weights)
        price = np.log(pairs.by_child(counts).sum(axis=0).clip(1)) / 2
        return pairs.information(counts) - price * (sizes[parent] - 1) * (pairs.sizes - 1)

    forest = sorted(heaviest_forest(len(sizes), gains).items())
    return [() if parent is None else (parent,) for _, parent in forest]


def redraw(filled: Sample, empty: np.ndarray, graph: Graph, rng: np.random.Generator) -> None:
    """Draw the empty cells again from the graph's distribution, given the rest of their rows."""
    gapped = set(np.flatnonzero(empty.any(axis=1)).tolist())
    families = [[*parents, child] for child, parents in enumerate(graph)]
    bearing = [family for family in families if not gapped.isdisjoint(family)]
    sampler, gaps = GapSampler(CodedRows(*filled), empty, bearing), np.count_nonzero(empty)
    for _ in range(_SWEEPS):
        filled.codes[:] = sampler.sweep(rng.random(gaps))
