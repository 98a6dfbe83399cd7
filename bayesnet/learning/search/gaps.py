"""Drawing values for empty cells, so that every set of parents is scored on the same rows."""

from collections.abc import Sequence
from itertools import combinations

import networkx as nx
import numpy as np

from bayesnet.data.counting import cell_numbers, count
from bayesnet.learning.scores import criterion
from bayesnet.model.equivalence import Graph

_SWEEPS = 8


def drawn_alone(codes: np.ndarray, sizes: Sequence[int], rng: np.random.Generator) -> np.ndarray:
    """A copy of the codes in which each empty cell holds a random one of its column's values."""
    filled = codes.copy()
    for line, size in zip(filled, sizes, strict=True):
        if (empty := line < 0).any():
            line[empty] = rng.choice(size if empty.all() else line[~empty], empty.sum())
    return filled


def first_graph(codes: np.ndarray, sizes: Sequence[int]) -> Graph:
    """Each variable's parents in the best forest, a pair being judged on the rows that show both.

    Cells drawn with no graph would water the dependences down, and the search would miss them.
    """
    pairs: nx.Graph = nx.Graph()
    for first, second in combinations(range(len(sizes)), 2):
        shape = sizes[first], sizes[second]
        counts = count((codes[first], codes[second]), shape, skip_empty=True)
        if rows := int(counts.sum()):
            score = criterion("bic", rows).of_family
            if (gain := score(counts) - score(counts.sum(axis=0))) > 0:
                pairs.add_edge(first, second, weight=gain)
    parents: list[tuple[int, ...]] = [()] * len(sizes)
    for parent, child in nx.dfs_edges(nx.maximum_spanning_tree(pairs)):
        parents[child] = (parent,)
    return parents


def redraw(
    filled: np.ndarray,
    empty: np.ndarray,
    sizes: Sequence[int],
    parents: Graph,
    rng: np.random.Generator,
) -> None:
    """Draw the empty cells again from the graph's distribution, given the rest of their rows.

    This is Gibbs sampling, with the tables estimated anew at each sweep: stochastic EM.
    """
    families = [[*each, child] for child, each in enumerate(parents)]
    gaps = {line: np.flatnonzero(rows) for line, rows in enumerate(empty) if rows.any()}
    for _ in range(_SWEEPS):
        tables = [_log_table(filled[lines], [sizes[v] for v in lines]) for lines in families]
        for variable, rows in gaps.items():
            logs = sum(
                _along(variable, table, lines, filled, rows)
                for lines, table in zip(families, tables, strict=True)
                if variable in lines
            )
            odds = np.exp(logs - np.max(logs, axis=0)).cumsum(axis=0)
            filled[variable, rows] = (odds < rng.random(len(rows)) * odds[-1]).sum(axis=0)


def _log_table(codes: np.ndarray, shape: list[int]) -> np.ndarray:
    counts = count(codes, shape) + 1 / shape[-1]
    return np.log(counts / counts.sum(axis=-1, keepdims=True))


def _along(
    variable: int, table: np.ndarray, lines: list[int], filled: np.ndarray, rows: np.ndarray
) -> np.ndarray:
    """The table's entries by the variable's state and by row, the other variables as they are."""
    table = np.moveaxis(table, lines.index(variable), 0)
    others = [filled[line].take(rows) for line in lines if line != variable]
    cells = cell_numbers(others, table.shape[1:]) if others else np.zeros_like(rows)
    return table.reshape(len(table), -1).take(cells, axis=1)
