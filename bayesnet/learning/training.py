"""A Dataset as a network's training data: what can be counted, and EM's expected counts.

Each partition is held as pieces: networks with rows of their own, which share the tables. The runs
of a long table fall into several pieces, and a wide frame is a single one.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesnet.compile import steps
from bayesnet.compile.expansion import Expansion
from bayesnet.compile.flat import Block
from bayesnet.data.counting import cell_numbers, count
from bayesnet.data.dataset import Dataset, Rows
from bayesnet.data.frames import row_name
from bayesnet.data.matching import node_of_column
from bayesnet.data.runs import LongFormat
from bayesnet.engine import Engine
from bayesnet.errors import ImpossibleEvidenceError
from bayesnet.inference.rows import coded
from bayesnet.inference.rows.readers import arranged
from bayesnet.inference.sequences.unrolled import Piece
from bayesnet.learning import noisy
from bayesnet.learning.experiments import by_experiment, switched
from bayesnet.model.graphs import with_ancestors
from bayesnet.model.model import Model
from bayesnet.model.variable import Slot

_BATCH = 2**18  # the cells of a plate's instances that are gathered at a time
_IMPOSSIBLE = (
    "No tables can explain {}: it contradicts an aggregate, an intervention or a table that is "
    "kept. Correct the row, or empty the cell at fault"
)

Tie = tuple[np.ndarray | slice, np.ndarray | slice]
"""The entries of a piece's tables that are the network's: where each of the two has them."""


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
        if data.long is None:
            self._engine = engine = Engine(Expansion(model))
            self._nodes = [node_of_column(engine.expansion, *each) for each in data.columns.items()]
            self.blocks = _with_rules(engine.flat.blocks, model)
            self._parts = data.parts.map(_Wide, engine, self._nodes, self.blocks)
        else:
            self.blocks = _with_rules(_blocks(model), model)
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
        parts, engine, blocks = self._parts, self._engine, self.blocks
        if engine is not None:
            parts = parts.map(lambda p: _Wide(p.rows, engine, p.nodes, blocks, True)).persist()
        threads = parts.threads
        return lambda tables: parts.sum(lambda part: part.expected(tables, threads))

    def log_likelihood(self) -> float:
        """Under the model's own tables."""
        return self._parts.sum(lambda part: part.log_likelihood())


def _blocks(model: Model) -> list[Block]:
    blocks, start = [], 0
    for variable in model.variables.values():
        for slot, table in variable.tables.items():
            blocks.append(Block(variable, slot, start, table.shape))
            start += table.size
    return blocks


def _with_rules(tables: Sequence[Block], model: Model) -> list[Block]:
    """The tables' blocks, and after them those of the rules that are exposed."""
    blocks, start = list(tables), sum(math.prod(block.shape) for block in tables)
    for variable in model.variables.values():
        for slot, row in noisy.rows_of(variable, model).items():
            blocks.append(Block(variable, slot, start, row.shape))
            start += row.size
    return blocks


class _FamilyCounter:
    """Counts each table's family, its variable and the parents, in codes with a line for each node.

    Instances that share a table are pooled.
    """

    def __init__(self, engine: Engine, nodes: Sequence[int]) -> None:
        expansion, flat = engine.expansion, engine.flat
        line = {node: position for position, node in enumerate(nodes)}
        self._size = len(flat.values)
        self._lacks_parent = np.zeros(len(line), bool)
        arcs = []
        families: dict[int, list[list[int]]] = {}
        for node, own in line.items():
            parents = [line[parent] for parent in expansion.parents[node] if parent in line]
            arcs += [(parent, own) for parent in parents]
            if len(parents) < len(expansion.parents[node]):
                self._lacks_parent[own] = True
            else:
                families.setdefault(flat.offsets[node], []).append([*parents, own])
        self._arcs = np.array(arcs, np.intp).reshape(-1, 2)
        self._families: list[tuple[Block, np.ndarray]] = [
            (block, np.array(families[block.start]))
            for block in flat.blocks
            if block.start in families
        ]

    def count(self, codes: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
        """The rows in which a table's whole family is known, laid out as the tables are."""
        counts = np.zeros(self._size)
        for block, families in self._families:
            for batch in _batches(families, codes):
                pooled = None if weights is None else np.tile(weights, len(batch))
                family = [codes[lines].ravel() for lines in batch.T]
                block.of(counts)[...] += count(family, block.shape, pooled)
        return counts

    def has_orphan(self, codes: np.ndarray) -> bool:
        """Whether any row has a value for a node but none for one of its parents."""
        if codes[self._lacks_parent].max(initial=-1) >= 0:
            return True
        gapped = codes.min(axis=1, initial=0) < 0
        return any(
            ((codes[batch[:, 0]] < 0) & (codes[batch[:, 1]] >= 0)).any()
            for batch in _batches(self._arcs[gapped[self._arcs[:, 0]]], codes)
        )


def _batches(items: np.ndarray, codes: np.ndarray) -> list[np.ndarray]:
    step = max(1, _BATCH // max(1, codes.shape[1]))
    return [items[start : start + step] for start in range(0, len(items), step)]


class _Part:
    """The rows of one partition that have some weight."""

    pieces: Sequence[Piece] = ()
    ties: Sequence[Tie] = ()
    piece_weights: Sequence[np.ndarray | None] = ()
    weight, runs = 0.0, 0

    def __init__(self, rows: Rows, blocks: Sequence[Block]) -> None:
        self.size = sum(math.prod(block.shape) for block in blocks)
        weights = rows.weights
        self.rows = rows if weights is None or weights.all() else rows.take(weights > 0)

    def tally(self) -> Tally:
        counts, orphaned = [], False
        for (engine, nodes, codes), weights in zip(self.pieces, self.piece_weights, strict=True):
            families = _FamilyCounter(engine, nodes)
            counts.append(families.count(codes, weights))
            orphaned = orphaned or families.has_orphan(codes)
        known, rows = self.rows.codes.max(axis=1, initial=-1) >= 0, len(self.rows.labels)
        return Tally(self._pooled(counts), known, orphaned, self.weight, self.runs, rows)

    def _engines(self, tables: np.ndarray) -> list[Engine]:
        """The pieces' engines, with these numbers for the network's tables."""
        engines = []
        for piece, (own, shared) in zip(self.pieces, self.ties, strict=True):
            values = piece.engine.flat.values.copy()
            values[own] = tables[shared]
            engines.append(piece.engine.with_values(values))
        return engines

    def _pooled(self, by_piece: Sequence[np.ndarray]) -> np.ndarray:
        counts = np.zeros(self.size)
        for found, (own, shared) in zip(by_piece, self.ties, strict=True):
            counts[shared] += found[own]
        return counts


class _Long(_Part):
    def __init__(
        self, rows: Rows, model: Model, long: LongFormat, names: list[str], blocks: list[Block]
    ) -> None:
        super().__init__(rows, blocks)
        if self.rows is not rows:
            arranged(model, long, names, rows).runs.weights(rows.weights)  # raises if a run is cut
        if not len(self.rows.labels):
            return
        model, names, rows = switched(model, names, self.rows)
        in_runs = arranged(model, long, names, rows)
        self._runs, self._sequences = in_runs.runs, in_runs.prepared()
        self._weights = self._runs.weights(self.rows.weights)
        self.weight, self.runs = self._weights.sum(), len(self._weights)
        self.pieces = self._sequences.pieces
        self.piece_weights = self._sequences.piece_weights(self._weights)
        self.ties = [_tie(piece.engine, blocks) for piece in self.pieces]

    def log_likelihood(self) -> float:
        return float(self._sequences.log_likelihoods() @ self._weights) if self.pieces else 0.0

    def expected(self, tables: np.ndarray, threads: int | None) -> tuple[np.ndarray, float]:
        if not (engines := self._engines(tables)):
            return self._pooled([]), 0.0
        counts, logs = self._sequences.expected_counts(engines, self._weights, threads=threads)
        if len(impossible := np.flatnonzero(logs == -np.inf)):
            row = self._runs.row_name(self._runs.starts[impossible[0]])
            raise ImpossibleEvidenceError(_IMPOSSIBLE.format(f"the run that starts at {row}"))
        return self._pooled(counts), float(logs @ self._weights)


def _tie(engine: Engine, blocks: Sequence[Block]) -> Tie:
    declared = {(block.variable.name, block.slot): block for block in blocks}
    own, shared = [np.empty(0, np.int64)], [np.empty(0, np.int64)]
    expansion = engine.expansion
    parameters = engine.flat.rule_rows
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


class _Wide(_Part):
    def __init__(
        self,
        rows: Rows,
        engine: Engine,
        nodes: list[int],
        blocks: list[Block],
        grouped: bool = False,
    ) -> None:
        super().__init__(rows, blocks)
        self._engine, self.nodes, self.runs = engine, nodes, len(self.rows.labels)
        self.weight = self.runs if self.rows.weights is None else self.rows.weights.sum()
        self._groups, self.pieces, self.ties = list[tuple[list[int], Rows]](), [], []
        for cut, some in by_experiment(engine, nodes, self.rows):
            groups = list(self._for_many_passes(some)) if grouped else [(nodes, some)]
            is_plain = cut is engine and not engine.flat.rule_rows
            self._groups += groups
            self.pieces += [Piece(cut, own, group.codes) for own, group in groups]
            self.ties += [(slice(self.size),) * 2 if is_plain else _tie(cut, blocks)] * len(groups)
        self.piece_weights = [group.weights for _, group in self._groups]

    def _for_many_passes(self, some: Rows) -> Iterator[tuple[list[int], Rows]]:
        """The rows in the groups that suit EM, each with the nodes for which it has values."""
        for chosen, lines in _by_fullness(some.codes >= 0):
            nodes = [self.nodes[line] for line in lines]
            rows = some._replace(codes=some.codes[lines]).take(chosen)
            yield nodes, _condensed(rows, self._engine.flat.sizes[nodes].tolist())

    def log_likelihood(self) -> float:
        return _total(coded.log_likelihoods(self._engine, self.nodes, self.rows.codes), self.rows)

    def expected(self, tables: np.ndarray, threads: int | None) -> tuple[np.ndarray, float]:
        by_piece, likelihood = [], 0.0
        for engine, (nodes, rows) in zip(self._engines(tables), self._groups, strict=True):
            counts, logs = coded.expected_counts(engine, nodes, rows.codes, rows.weights, threads)
            if len(impossible := np.flatnonzero(logs == -np.inf)):
                row = row_name(rows.labels, impossible[0])
                raise ImpossibleEvidenceError(_IMPOSSIBLE.format(row))
            by_piece.append(counts)
            likelihood += _total(logs, rows)
        return self._pooled(by_piece), likelihood


def _total(logs: np.ndarray, rows: Rows) -> float:
    return float(logs.sum() if rows.weights is None else logs @ rows.weights)


def _by_fullness(known: np.ndarray) -> list[tuple[np.ndarray, list[int]]]:
    """Groups of rows, and the lines that are not empty in each, so that padding costs nothing.

    Rows with about as many values form a group, if that at least halves the cells.
    """
    magnitudes = np.frexp(known.sum(axis=0))[1]
    groups = [magnitudes == each for each in np.unique(magnitudes)]
    lines = [np.flatnonzero(known.any(axis=1, where=group)).tolist() for group in groups]
    together = np.flatnonzero(known.any(axis=1)).tolist()
    cells = sum(len(own) * group.sum() for own, group in zip(lines, groups, strict=True))
    if 2 * cells > len(together) * len(magnitudes):
        groups, lines = [np.ones(len(magnitudes), bool)], [together]
    return [(group, own) for group, own in zip(groups, lines, strict=True) if own]


def _condensed(rows: Rows, sizes: Sequence[int]) -> Rows:
    """In a narrow frame, equal rows become one with their weight."""
    if math.prod(size + 1 for size in sizes) >= 2**62:
        return rows
    # With one more place than states, the code -1 is a digit like any other.
    keys = cell_numbers(rows.codes, [size + 1 for size in sizes])
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    summed = np.bincount(which, rows.weights).astype(np.float64)
    return Rows(rows.codes.take(first, axis=1), summed, rows.labels[first])
