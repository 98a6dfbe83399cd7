"""Learning a network's arcs from a frame, and how far the rows support each."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import pandas as pd

from bayesnet import _limits
from bayesnet._progress import progress
from bayesnet._seeds import generator
from bayesnet._text import byte_size, counted, quoted
from bayesnet.errors import ModelError, TooLargeError
from bayesnet.learning import fitting
from bayesnet.learning.columns import Coded, read_columns
from bayesnet.learning.scores import check_score
from bayesnet.learning.search.constraints import Arcs, named_arcs, read_constraints
from bayesnet.learning.search.equivalence import reversible_parents
from bayesnet.learning.search.joint import LANE
from bayesnet.learning.search.sets import members
from bayesnet.learning.search.stages import Search
from bayesnet.model.model import Model
from bayesnet.model.tables import checked_shape


def learn(
    frame: Any,
    score: str,
    max_parents: int | None,
    required: Arcs,
    forbidden: Arcs,
    seed: Any,
    bins: Any = None,
) -> Model:
    """A fitted model with a variable for each column, and the best arcs that the search finds."""
    data, search = _prepared(frame, bins, score, max_parents, required, forbidden)
    with progress("Learning arcs", 1) as advance:
        parents = search.run(data.codes, generator(seed), advance)
    outline = Model.from_arcs(named_arcs(data.names, parents), data.names)
    model = outline.updated(
        replace(v, parents=outline.variables[v.name].parents) for v in data.variables
    )
    return fitting.fit(model, data.frame, "uniform", 1.0, "mean", None, fitting.EMOptions(seed))


def arc_strength(
    frame: Any,
    resamples: int,
    seed: Any,
    score: str,
    max_parents: int | None,
    required: Arcs,
    forbidden: Arcs,
    bins: Any = None,
) -> pd.DataFrame:
    """The share of bootstrap resamples whose learned graph has each arc, the best supported first.

    An arc that could point either way counts half for each.
    """
    if not isinstance(resamples, Integral) or resamples < 1:
        raise ModelError(f"resamples is a whole number, 1 or more, not {quoted(resamples)}")
    data, search = _prepared(frame, bins, score, max_parents, required, forbidden)
    rng, rows = generator(seed), len(data.frame)
    halves: Counter[tuple[str, str]] = Counter()
    with progress("Resampling", resamples) as advance:
        for _ in range(resamples):
            parents = search.run(data.codes.take(rng.integers(rows, size=rows), 1), rng, advance)
            either_way = named_arcs(data.names, reversible_parents(parents, search.constraints))
            halves.update(2 * named_arcs(data.names, parents))
            halves.subtract(either_way)
            halves.update((child, parent) for parent, child in either_way)
    return _frequencies(halves, 2 * resamples)


def _frequencies(found: Counter[tuple[str, str]], total: int) -> pd.DataFrame:
    arcs = [(a, b, n / total, (n + found[b, a]) / total) for (a, b), n in found.items()]
    arcs.sort(key=lambda arc: (-arc[3], sorted(arc[:2]), -arc[2], arc[0]))
    table = pd.DataFrame(arcs, columns=["parent", "child", "frequency", "either_direction"])
    return table.astype({"frequency": float, "either_direction": float})


def _prepared(
    frame: Any, bins: Any, score: str, max_parents: int | None, required: Arcs, forbidden: Arcs
) -> tuple[Coded, Search]:
    """The frame's columns as codes, and the search over them."""
    check_score(score)
    if score == "loglik" and max_parents is None:
        raise ModelError(
            'Every arc raises the score "loglik", so it would join all the columns. '
            'Give max_parents, or use "bic"'
        )
    required = list(required) if isinstance(required, Iterator) else required  # it is read twice
    data = read_columns(frame, bins, needed={end for arc in _each(required) for end in _ends(arc)})
    sizes = data.sizes
    _check_memory(sizes, len(data.frame))
    if data.left_out and forbidden is not None:
        forbidden = [arc for arc in _each(forbidden) if _ends(arc).isdisjoint(data.left_out)]
    constraints = read_constraints(data.names, required, forbidden, max_parents)
    for name, size, parents in zip(data.names, sizes, constraints.required, strict=True):
        checked_shape(name, [*(sizes[parent] for parent in members(parents)), size])
    return data, Search(sizes, score, constraints)


def _each(items: Any) -> Iterable[Any]:
    """What is no list is left for `read_constraints` to refuse."""
    return items if isinstance(items, Iterable) else [items]


def _ends(arc: Any) -> set[str]:
    return set(map(str, _each(arc)))


def _check_memory(sizes: Sequence[int], rows: int) -> None:
    total = sum(sizes)
    if (needed := rows * (1 + total - len(sizes)) * LANE.itemsize) > _limits.QUERY_BYTES:
        raise TooLargeError(
            f"Learning arcs from {counted(rows, 'row')} of {total:,} states may need "
            f"{byte_size(needed)}; the limit is {byte_size(_limits.QUERY_BYTES)}. "
            "Learn from a sample of the rows, and then fit the network to them all"
        )
