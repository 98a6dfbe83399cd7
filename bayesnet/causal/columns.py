"""A frame's columns as the estimates take them: as codes, and as the numbers that were cut."""

from collections.abc import Collection, Iterable
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.base.text import quoted
from bayesnet.compile.causes import CausalGraph
from bayesnet.compile.expansion import Expansion
from bayesnet.data.cutting import Cuttings
from bayesnet.data.dataset import Reading
from bayesnet.data.distinct import combined
from bayesnet.data.encoding import as_numbers
from bayesnet.data.frames import column_label, is_dask
from bayesnet.data.matching import match_columns
from bayesnet.data.reader import read
from bayesnet.errors import EvidenceError, unwarned
from bayesnet.learning.columns import in_memory
from bayesnet.model.variable import Variable

_MOST_DOSES = 100


class Columns:
    """The columns by node. In the `graph`, a variable without one is hidden too.

    `weights` say how many rows each row counts for, and `squares` what it adds to a variance.
    """

    variables: dict[int, Variable]
    codes: dict[int, np.ndarray]
    numbers: dict[int, np.ndarray]
    weights: np.ndarray
    squares: np.ndarray

    def __init__(
        self, expansion: Expansion, frame: Any, weights: Any, weighting: Any, unknown: str
    ) -> None:
        self.frame = in_memory(frame.compute() if is_dask(frame) else frame)
        graph = CausalGraph.of(expansion)
        matched = match_columns(self.frame, expansion)
        self.labels = {node: label for node, label in matched.items() if node not in graph.hidden}
        # A formula's number that has no bins has one state, so the rows give it others.
        self._declared = [v if v.states[1:] else Variable(v.name) for v in expansion.variables]
        self._reading = Reading(unknown, weights=weights, weighting=weighting)
        self.graph = replace(graph, hidden=set(range(expansion.size)) - self.labels.keys())

    def read(
        self, nodes: Iterable[int], numeric: Collection[int] = (), dose: int | None = None
    ) -> "Columns":
        """These columns, encoded. Those that are `numeric` are taken only as numbers.

        The column of a `dose` has a state for each value, unless it has very many.
        """
        own, nodes = copy(self), [node for node in nodes if node not in numeric]
        for node in (*nodes, *numeric):
            if node not in self.labels:
                label = column_label(self.frame, self.graph.names[node])
                raise EvidenceError(
                    f"{quoted(label)} is hidden. To use its column, remove that key"
                )
        declared = {self.labels[node]: self._declared[node] for node in nodes}
        names = {variable.name for variable in declared.values()}
        uncut: dict[str, None] = {}
        if dose is not None and self.frame[self.labels[dose]].nunique() <= _MOST_DOSES:
            uncut = {self._declared[dose].name: None}
        with unwarned():  # that numbers are cut, as the estimates go by the numbers themselves
            data = read(self.frame, declared, self._reading, Cuttings("auto", uncut), names)
        own.variables = dict(zip(nodes, data.variables, strict=True))
        own.codes = dict(zip(nodes, data.rows.codes, strict=True))
        own.numbers = {node: _measured(self.frame[self.labels[node]]) for node in numeric}
        for node, variable in own.variables.items():
            strays: list[Any] = []
            if bins := variable.scale.bins:
                numbers = as_numbers(self.frame[self.labels[node]], strays, dated=bins.dated)
                if not strays:  # else the cells name the bins
                    own.numbers[node] = numbers
        own.weights = np.ones(len(self.frame)) if data.rows.weights is None else data.rows.weights
        are_counts = self._reading.weighting == "counts" or (own.weights % 1 == 0).all()
        own.squares = own.weights if are_counts else own.weights**2
        return own

    def is_empty(self, node: int) -> np.ndarray:
        return ~np.isfinite(self.numbers[node]) if node in self.numbers else self.codes[node] < 0

    def complete(self, nodes: Iterable[int]) -> "Columns":
        """The rows that have some weight, and a value in each of these columns."""
        own, kept = copy(self), ~np.any([self.weights == 0, *map(self.is_empty, nodes)], axis=0)
        own.codes = {node: codes[kept] for node, codes in self.codes.items()}
        own.numbers = {node: numbers[kept] for node, numbers in self.numbers.items()}
        own.weights, own.squares = self.weights[kept], self.squares[kept]
        return own

    def strata(self, nodes: Iterable[int]) -> np.ndarray:
        """For each row, the number of its combination of these columns' states."""
        return combined([np.zeros(len(self.weights), np.intp), *(self.codes[n] for n in nodes)])

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))


def _measured(column: pd.Series) -> np.ndarray:
    words: list[Any] = []
    numbers = as_numbers(column.astype("Float64") if column.dtype.kind == "b" else column, words)
    if words:
        event = quoted(f"{column.name}={words[0]}")
        raise EvidenceError(
            f"The outcome {quoted(column.name)} holds {quoted(words[0])}, which is no number. "
            f"Correct that cell or, for a state's probability, write {event}"
        )
    return numbers


class Study(NamedTuple):
    """Rows in which two `states` of a cause are compared. An `outcome` is NaN where it is empty."""

    rows: Columns
    cause: int
    states: list[int]
    target: int
    outcome: np.ndarray
