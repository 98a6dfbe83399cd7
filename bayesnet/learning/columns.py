"""A frame as the search for arcs takes it: in memory, and with a variable for each column."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base import limits
from bayesnet.base.text import byte_size, counted, listing, quoted
from bayesnet.compile.steps import assembled
from bayesnet.data.cutting import Cuttings
from bayesnet.data.dataset import Dataset, Reading
from bayesnet.data.frames import as_frame, find_label, is_dask
from bayesnet.data.reader import read
from bayesnet.errors import EvidenceError, ModelError, Remedy, TooLargeError, warn
from bayesnet.model.graphs import Graph
from bayesnet.model.model import Model
from bayesnet.model.variable import Parent, Variable

Families = Sequence[Sequence[str]]
"""By name, each child with its parents."""

LARGE_TABLE = 2**17  # entries, past which its variables get fewer bins
_MANY_STATES = 100
_MOST_STATES = 1_000
_STATES_IN_ALL = 10_000
_BYTES_PER_STATE = 2  # for each row
_FEWER_STATES = Remedy(
    'Leave out an identifier, group rare values, and cut a measurement with bins="auto"',
    "Leave out an identifier with --ignore, group rare values, and cut a measurement with --bins",
)


def read_columns(frame: Any, reading: Reading, bins: Any, required: Families) -> Dataset:
    """Every column but the weights and those that place a row in its run."""
    frame = in_memory(frame)
    long = reading.long_format(frame)
    taken = [] if long is None else long.keys
    if np.isscalar(reading.weights):
        taken.append(find_label(frame, reading.weights))
    if reading.intervened is not None:
        taken.append(reading.settings_label(frame))
    labels = {str(label): label for label in frame.columns if label not in taken}
    if not labels:
        raise EvidenceError(f"The data has no column to learn from: only {listing(taken)}")
    if not all(map(str.strip, labels)):
        raise ModelError("A column's name is blank, as no variable's may be. Drop or name it")
    columns = {label: Variable(name) for name, label in labels.items()}
    cuttings = Cuttings.read(bins, labels)
    needed = {name for family in required for name in family}
    data = read(frame, columns, reading, cuttings, needed, partial(in_large_tables, required))
    _check_states(data)
    warn_of_many_states(data.variables, cuttings)
    return data


def in_large_tables(families: Families, variables: Mapping[str, Variable]) -> set[str]:
    sizes = {name: len(variable.states) for name, variable in variables.items()}
    large = (own for own in families if math.prod(sizes.get(n, 1) for n in own) > LARGE_TABLE)
    return {name for family in large for name in family}


def in_memory(frame: Any) -> pd.DataFrame:
    frame = as_frame(frame)
    if is_dask(frame):
        raise EvidenceError(
            "Learning, testing and validating arcs need the rows in memory. Use a pandas frame, "
            "such as frame.sample(frac=0.1).compute(), and then fit the network to the Dask frame"
        )
    if frame.empty:
        raise EvidenceError(
            f"The data has no {'rows' if len(frame.columns) else 'columns'}: "
            "it holds nothing to learn from"
        )
    if twice := [name for name, times in Counter(map(str, frame.columns)).items() if times > 1]:
        raise EvidenceError(f"The data has two columns for {listing(twice)}. Drop or rename one")
    return frame


def with_arcs(data: Dataset, graph: Graph) -> Model:
    """The model of the data's variables, with these arcs and no tables."""
    named = [Parent(name) for name in data.names]
    families = zip(data.variables, graph, strict=True)
    return assembled({}, (v.changed(parents=tuple(named[p] for p in own)) for v, own in families))


def warn_of_many_states(variables: Iterable[Variable], cuttings: Cuttings) -> None:
    unasked = (v for v in variables if v.name not in cuttings.named and v.scale.bins is None)
    crowded = [f"{v.name} ({len(v.states):,})" for v in unasked if len(v.states) > _MANY_STATES]
    if crowded:
        warn(
            f"Many distinct values in {listing(crowded)}: each becomes a state, with few rows to "
            "learn from",
            remedy=Remedy(
                "Group its rare values or, if they are numbers, name it in bins",
                "Group its rare values or, if they are numbers, name it in --bins",
            ),
        )


def _check_states(data: Dataset) -> None:
    sizes = dict(zip(data.names, data.sizes, strict=True))
    if vast := [name for name, size in sizes.items() if size > _MOST_STATES]:
        raise TooLargeError(
            f"Too many distinct values in {listing(f'{name} ({sizes[name]:,})' for name in vast)}: "
            f"to learn arcs, the limit is {_MOST_STATES:,} in a column",
            remedy=_FEWER_STATES,
        )
    if (total := sum(sizes.values())) > _STATES_IN_ALL:
        raise TooLargeError(
            f"The columns have {total:,} states in all, most of all "
            f"{quoted(max(sizes, key=sizes.__getitem__))}: to learn arcs, the limit is "
            f"{_STATES_IN_ALL:,}. Use fewer columns",
            remedy=_FEWER_STATES,
        )


def check_memory(data: Dataset) -> None:
    rows, total = len(data.rows.labels), sum(data.sizes)
    if (needed := rows * (1 + total - len(data.sizes)) * _BYTES_PER_STATE) > limits.QUERY_BYTES:
        raise TooLargeError(
            f"Learning arcs from {counted(rows, 'row')} of {total:,} states may need "
            f"{byte_size(needed)}; the limit is {byte_size(limits.QUERY_BYTES)}. "
            "Learn from a sample of the rows, and then fit the network to them all"
        )
