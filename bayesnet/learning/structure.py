"""Learning a network's arcs from a frame, and how far the rows support each."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet import _limits
from bayesnet._progress import progress
from bayesnet._seeds import generator
from bayesnet._text import byte_size, counted, listing, quoted
from bayesnet.data.encoding import encode_columns
from bayesnet.data.partitions import check_frame, is_dask
from bayesnet.data.survey import survey_column
from bayesnet.errors import EvidenceError, ModelError, Remedy, TooLargeError, warn
from bayesnet.learning import fitting
from bayesnet.learning.scores import check_score
from bayesnet.learning.search.constraints import Arcs, named_arcs, read_constraints
from bayesnet.learning.search.equivalence import reversible_parents
from bayesnet.learning.search.joint import LANE
from bayesnet.learning.search.sets import members
from bayesnet.learning.search.stages import Search
from bayesnet.model.model import Model
from bayesnet.model.states import StateIndex, as_number
from bayesnet.model.tables import checked_shape

_FEW_STATES = 20
_MANY_STATES = 100
_MOST_STATES = 1_000
_STATES_IN_ALL = 10_000
_FEWER_STATES = Remedy(
    "Leave out an identifier, and cut a measurement into bins first (pandas.qcut)",
    "Leave out an identifier with --ignore, and cut a measurement into bins first (pandas.qcut)",
)


class _Data(NamedTuple):
    """A frame's columns as variables: a line of codes for each."""

    names: list[str]
    states: list[tuple[str, ...]]
    codes: np.ndarray


def learn(
    frame: Any, score: str, max_parents: int | None, required: Arcs, forbidden: Arcs, seed: Any
) -> Model:
    """A fitted model with a variable for each column, and the best arcs that the search finds."""
    data = _read(frame)
    search = _search(data, score, max_parents, required, forbidden)
    with progress("Learning arcs", 1) as advance:
        parents = search.run(data.codes, generator(seed), advance)
    outline = Model.from_arcs(named_arcs(data.names, parents), data.names)
    model = outline.updated(
        replace(outline.variables[name], states=states)
        for name, states in zip(data.names, data.states, strict=True)
    )
    return fitting.fit(model, frame, "uniform", 1.0, "mean", None, fitting.EMOptions(seed))


def arc_strength(
    frame: Any,
    resamples: int,
    seed: Any,
    score: str,
    max_parents: int | None,
    required: Arcs,
    forbidden: Arcs,
) -> pd.DataFrame:
    """The share of bootstrap resamples whose learned graph has each arc, the best supported first.

    An arc that could point either way counts half for each.
    """
    if not isinstance(resamples, Integral) or resamples < 1:
        raise ModelError(f"resamples is a whole number, 1 or more, not {quoted(resamples)}")
    data = _read(frame)
    search = _search(data, score, max_parents, required, forbidden)
    rng, rows = generator(seed), len(frame)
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


def _search(
    data: _Data, score: str, max_parents: int | None, required: Arcs, forbidden: Arcs
) -> Search:
    check_score(score)
    if score == "loglik" and max_parents is None:
        raise ModelError(
            'Every arc raises the score "loglik", so it would join all the columns. '
            'Give max_parents, or use "bic"'
        )
    constraints = read_constraints(data.names, required, forbidden, max_parents)
    sizes = [len(states) for states in data.states]
    for name, size, parents in zip(data.names, sizes, constraints.required, strict=True):
        checked_shape(name, [*(sizes[parent] for parent in members(parents)), size])
    return Search(sizes, score, constraints)


def _read(frame: Any) -> _Data:
    check_frame(frame)
    if is_dask(frame):
        raise EvidenceError(
            "The search for arcs needs its rows in memory. Learn from a pandas frame, such as "
            "frame.sample(frac=0.1).compute(), and then fit the network to the Dask frame"
        )
    if frame.empty:
        raise EvidenceError(
            f"The data has no {'rows' if len(frame.columns) else 'columns'}: "
            "it holds nothing to learn from"
        )
    names = [str(label) for label in frame.columns]
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise EvidenceError(f"The data has two columns for {listing(twice)}. Drop or rename one")
    Model.from_arcs((), names)  # a bad name is better found before the search than after it
    states = [survey_column(column).states(label) for label, column in frame.items()]
    _check_sizes(names, states, len(frame))
    codes = encode_columns(frame, list(frame.columns), [StateIndex(each) for each in states])
    _check_discrete(data := _Data(names, states, codes))
    return data


def _check_sizes(names: Sequence[str], states: Sequence[Sequence[str]], rows: int) -> None:
    sizes = dict(zip(names, map(len, states), strict=True))
    if empty := [name for name, size in sizes.items() if not size]:
        raise EvidenceError(
            f"Every cell of {listing(empty)} is empty",
            remedy=Remedy("Leave such a column out", "Leave such a column out with --ignore"),
        )
    if vast := [name for name, size in sizes.items() if size > _MOST_STATES]:
        raise TooLargeError(
            f"Too many distinct values in {listing(f'{name} ({sizes[name]:,})' for name in vast)}: "
            f"to learn arcs, the limit is {_MOST_STATES:,} in a column",
            remedy=_FEWER_STATES,
        )
    if (total := sum(sizes.values())) > _STATES_IN_ALL:
        raise TooLargeError(
            f"The columns have {total:,} states in all, most of all "
            f"{quoted(max(names, key=sizes.__getitem__))}: to learn arcs, the limit is "
            f"{_STATES_IN_ALL:,}. Use fewer columns",
            remedy=_FEWER_STATES,
        )
    if (needed := rows * (1 + total - len(names)) * LANE.itemsize) > _limits.QUERY_BYTES:
        raise TooLargeError(
            f"Learning arcs from {counted(rows, 'row')} of {total:,} states may need "
            f"{byte_size(needed)}; the limit is {byte_size(_limits.QUERY_BYTES)}. "
            "Learn from a sample of the rows, and then fit the network to them all"
        )


def _check_discrete(data: _Data) -> None:
    """Warn of columns that look like identifiers or measurements, which no arc would pay for."""
    suspects = []
    for name, states, line in zip(*data, strict=True):
        if len(states) > _FEW_STATES:
            known = line[line >= 0]
            used = np.count_nonzero(np.bincount(known))
            fractions = any((as_number(state) or 0) % 1 > 0 for state in states)
            if used > _MANY_STATES or (used > _FEW_STATES and (fractions or 2 * used > len(known))):
                suspects.append(f"{name} ({used:,})")
    if suspects:
        warn(
            f"Many distinct values in {listing(suspects)}: each becomes a state, and such a column "
            f"seldom gets an arc",
            remedy=_FEWER_STATES,
        )
