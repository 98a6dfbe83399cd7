"""A Dataset as a network's training data: what can be counted, and EM's expected counts.

Each partition is held as pieces: networks with rows of their own, which share the tables. The runs
of a long table fall into several pieces, and a wide frame is a single one.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from itertools import compress
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesnet.compile import steps
from bayesnet.compile.expansion import Expansion
from bayesnet.compile.flat import Block
from bayesnet.data.counting import count
from bayesnet.data.dataset import Dataset, Rows
from bayesnet.data.distinct import combined
from bayesnet.data.encoding import EMPTY
from bayesnet.data.frames import row_name
from bayesnet.data.matching import node_of_column
from bayesnet.data.runs import LongFormat
from bayesnet.engine import Engine
from bayesnet.errors import ImpossibleEvidenceError
from bayesnet.inference.rows import coded
from bayesnet.inference.rows.readers import arranged
from bayesnet.learning import noisy
from bayesnet.learning.experiments import by_experiment, switched
from bayesnet.learning.siblings import chunks
from bayesnet.model.graphs import with_ancestors
from bayesnet.model.model import Model
from bayesnet.model.variable import Slot, Variable

_BATCH = 2**18  # the cells of a plate's instances that are gathered at a time
_IMPOSSIBLE = (
    "No tables can explain {}: it contradicts an aggregate, an intervention or a table that is "
    "kept. Correct the row, or empty the cell at fault"
)

Places = np.ndarray | slice


class Tally(NamedTuple):
    """What one pass over the rows finds. The tallies of partitions add up."""

    counts: np.ndarray  # of the rows in which a table's whole family is known
    known: np.ndarray  # for each column, whether any row has a value
    orphaned: bool  # whether any row has a value for a node but none for one of its parents
    weight: float  # of the runs, each row of a wide frame being one
    runs: int
    rows: int

    @property
    def observations(self) -> float:
        """How many independent ones there are: the runs or, of one single series, its rows."""
        return self.weight if self.runs > 1 else self.weight * self.rows


class TrainingData:
    """The rows for a model that has all its states and tables. `blocks` lays those tables out."""

    def __init__(self, model: Model, data: Dataset) -> None:
        self._model, self._names, self._engine = model, data.names, None
        rules = {v: noisy.rows_of(v, model) for v in model.variables.values() if v.rule}
        if data.long is None:
            self._engine = engine = Engine(Expansion(model))
            self._nodes = [node_of_column(engine.expansion, *each) for each in data.columns.items()]
            self.blocks = _extended(engine.flat.blocks, rules)
            self._parts = data.parts.map(_Wide, engine, self._nodes, self.blocks)
        else:
            tables = _extended([], {v: v.tables for v in model.variables.values()})
            self.blocks = _extended(tables, rules)
            self._parts = data.parts.map(_Long, model, data.long, data.names, self.blocks).persist()

    def tally(self) -> Tally:
        return self._parts.sum(_Part.tally)

    def informed_and_idle(self, known: np.ndarray) -> tuple[set[int], set[int]]:
        """By their starts: the tables of the known columns and their ancestors, and the others."""
        if self._engine is None:
            seen = [name for name, has in zip(self._names, known, strict=True) if has]
            names = steps.ancestral(self._model, seen).variables
            informed = {block.start for block in self.blocks if block.variable.name in names}
            return informed, {block.start for block in self.blocks} - informed
        expansion, offsets = self._engine.expansion, self._engine.flat.offsets
        nodes = with_ancestors(np.array(self._nodes)[known].tolist(), expansion.parents.__getitem__)
        informed = set(offsets[list(nodes)].tolist())
        return informed, set(offsets[: expansion.size].tolist()) - informed

    def expectation(self) -> Callable[[np.ndarray], tuple[np.ndarray, float]]:
        """EM's E-step: from tables to the expected counts and the log likelihood."""
        parts = self._parts.map(_Wide.for_many_passes).persist() if self._engine else self._parts
        threads = parts.threads
        return lambda tables: parts.sum(lambda part: part.expected(tables, threads))

    def log_likelihood(self) -> float:
        """Under the model's own tables."""
        return self._parts.sum(lambda part: part.log_likelihood())


def _extended(
    blocks: Sequence[Block], tables: Mapping[Variable, Mapping[Slot, np.ndarray]]
) -> list[Block]:
    """The blocks, and after them one for each of these tables."""
    blocks, start = list(blocks), sum(math.prod(block.shape) for block in blocks)
    for variable, own in tables.items():
        for slot, table in own.items():
            blocks.append(Block(variable, slot, start, table.shape))
            start += table.size
    return blocks


class _Piece(NamedTuple):
    """A network, and a line of codes for some of its nodes."""

    engine: Engine
    nodes: list[int]
    rows: Rows
    own: Places  # the entries of its tables that are those of the whole network,
    shared: Places  # and where that has them

    def with_tables(self, tables: np.ndarray) -> Engine:
        values = self.engine.flat.values.copy()
        values[self.own] = tables[self.shared]
        return self.engine.with_values(values)

    def complete_counts(self) -> np.ndarray:
        """The rows in which a table's whole family is known. Instances that share one pool them."""
        flat, (codes, weights, *_) = self.engine.flat, self.rows
        line = {node: position for position, node in enumerate(self.nodes)}
        families: dict[int, list[list[int]]] = {}
        for node in self.nodes:
            family = [line.get(each, -1) for each in (*self.engine.expansion.parents[node], node)]
            if -1 not in family:
                families.setdefault(flat.offsets[node], []).append(family)
        counts = np.zeros(len(flat.values))
        for block in flat.blocks:
            instances = np.array(families.get(block.start, []))
            for part in chunks(len(instances), codes.shape[1], at_least=_BATCH):
                pooled = None if weights is None else np.tile(weights, len(instances[part]))
                columns = [codes[lines].ravel() for lines in instances[part].T]
                block.of(counts)[...] += count(columns, block.shape, pooled)
        return counts

    def has_orphan(self) -> bool:
        """Whether any row has a value for a node but none for one of its parents."""
        lines = dict(zip(self.nodes, self.rows.codes, strict=True))
        full = set(compress(self.nodes, self.rows.codes.min(axis=1, initial=0) >= 0))
        return any(
            ((own >= 0) & (lines.get(parent, EMPTY) < 0)).any()
            for node, own in lines.items()
            for parent in self.engine.expansion.parents[node]
            if parent not in full
        )


class _Part:
    """The rows of one partition that have some weight."""

    def __init__(self, rows: Rows, blocks: Sequence[Block]) -> None:
        weights = rows.weights
        self.rows = rows if weights is None or weights.all() else rows.take(weights > 0)
        self.size, self.pieces = sum(math.prod(block.shape) for block in blocks), list[_Piece]()
        self.runs = len(self.rows.labels)
        self.weight = self.runs if self.rows.weights is None else self.rows.weights.sum()

    def tally(self) -> Tally:
        counts = self._pooled(map(_Piece.complete_counts, self.pieces))
        known = self.rows.codes.max(axis=1, initial=-1) >= 0
        orphaned = any(map(_Piece.has_orphan, self.pieces))
        return Tally(counts, known, orphaned, self.weight, self.runs, len(self.rows.labels))

    def _pooled(self, by_piece: Iterable[np.ndarray]) -> np.ndarray:
        counts = np.zeros(self.size)
        for found, piece in zip(by_piece, self.pieces, strict=True):
            counts[piece.shared] += found[piece.own]
        return counts


class _Long(_Part):
    def __init__(
        self, rows: Rows, model: Model, long: LongFormat, names: list[str], blocks: list[Block]
    ) -> None:
        super().__init__(rows, blocks)
        if self.rows is not rows:
            arranged(model, long, names, rows).runs.weights(rows.weights)  # raises if a run is cut
        if not self.runs:
            return
        model, names, rows = switched(model, names, self.rows)
        in_runs = arranged(model, long, names, rows)
        self._runs, self._sequences = in_runs.runs, in_runs.prepared()
        self._weights = self._runs.weights(self.rows.weights)
        self.weight, self.runs = self._weights.sum(), len(self._weights)
        shares = self._sequences.piece_weights(self._weights)
        for (engine, nodes, codes), own in zip(self._sequences.pieces, shares, strict=True):
            lanes = Rows(codes, own, pd.RangeIndex(codes.shape[1]))
            self.pieces.append(_Piece(engine, nodes, lanes, *_tie(engine, blocks)))

    def log_likelihood(self) -> float:
        return float(self._sequences.log_likelihoods() @ self._weights) if self.pieces else 0.0

    def expected(self, tables: np.ndarray, threads: int | None) -> tuple[np.ndarray, float]:
        if not (engines := [piece.with_tables(tables) for piece in self.pieces]):
            return self._pooled([]), 0.0
        counts, logs = self._sequences.expected_counts(engines, self._weights, threads=threads)
        if len(impossible := np.flatnonzero(logs == -np.inf)):
            row = self._runs.row_name(self._runs.starts[impossible[0]])
            raise ImpossibleEvidenceError(_IMPOSSIBLE.format(f"the run that starts at {row}"))
        return self._pooled(counts), float(logs @ self._weights)


class _Wide(_Part):
    def __init__(self, rows: Rows, engine: Engine, nodes: list[int], blocks: list[Block]) -> None:
        super().__init__(rows, blocks)
        for cut, some in by_experiment(engine, nodes, self.rows):
            is_plain = cut is engine and not engine.flat.rule_rows
            own, shared = (slice(self.size),) * 2 if is_plain else _tie(cut, blocks)
            self.pieces.append(_Piece(cut, nodes, some, own, shared))

    def for_many_passes(self) -> "_Wide":
        twin = copy(self)
        twin.pieces = [group for piece in self.pieces for group in _condensed(piece)]
        return twin

    def log_likelihood(self) -> float:
        [(engine, nodes, rows, *_)] = self.pieces
        return _total(coded.log_likelihoods(engine, nodes, rows.codes), rows)

    def expected(self, tables: np.ndarray, threads: int | None) -> tuple[np.ndarray, float]:
        by_piece, likelihood = [], 0.0
        for piece in self.pieces:
            engine, nodes, rows = piece.with_tables(tables), piece.nodes, piece.rows
            counts, logs = coded.expected_counts(engine, nodes, rows.codes, rows.weights, threads)
            if len(impossible := np.flatnonzero(logs == -np.inf)):
                row = row_name(rows.labels, impossible[0])
                raise ImpossibleEvidenceError(_IMPOSSIBLE.format(row))
            by_piece.append(counts)
            likelihood += _total(logs, rows)
        return self._pooled(by_piece), likelihood


def _tie(engine: Engine, blocks: Sequence[Block]) -> tuple[Places, Places]:
    declared = {(block.variable.name, block.slot): block for block in blocks}
    own, shared = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    expansion, parameters = engine.expansion, engine.flat.rule_rows
    rows = [Block(p.variable, (p.given,), p.start, (len(p.variable.states),)) for p in parameters]
    for block in [*engine.flat.blocks, *rows]:
        slot: Slot | None = block.slot
        if isinstance(expansion, steps.Step):
            slot = expansion.declared_slot(block.variable.name, block.slot)
            slot = block.slot if slot and noisy.is_rule_slot(block.variable, block.slot) else slot
        # A table that an index gives past the declared plate is kept, and has no place.
        if slot is not None and (place := declared.get((block.variable.name, slot))):
            entries = np.arange(math.prod(place.shape))  # with a switch, the first half
            own.append(block.start + entries)
            shared.append(place.start + entries)
    return np.concatenate(own), np.concatenate(shared)


def _total(logs: np.ndarray, rows: Rows) -> float:
    return float(logs.sum() if rows.weights is None else logs @ rows.weights)


def _condensed(piece: _Piece) -> Iterator[_Piece]:
    """The piece without its empty lines, and with equal rows as one.

    Rows with about as many values form a piece of their own, if that at least halves the cells.
    """
    known = piece.rows.codes >= 0
    magnitudes = np.frexp(known.sum(axis=0))[1]
    groups = [magnitudes == each for each in np.unique(magnitudes)]
    cells = sum(known.any(axis=1, where=group).sum() * group.sum() for group in groups)
    if 2 * cells > known.any(axis=1).sum() * len(magnitudes):
        groups = [np.ones(len(magnitudes), bool)]
    for group in groups:
        if len(lines := np.flatnonzero(known.any(axis=1, where=group))):
            codes, weights, labels, *_ = piece.rows.take(group)
            which = combined(codes[lines])
            first = np.unique(which, return_index=True)[1]
            summed = np.bincount(which, weights).astype(np.float64)
            rows = Rows(codes[lines].take(first, axis=1), summed, labels[first])
            yield piece._replace(nodes=[piece.nodes[line] for line in lines], rows=rows)
