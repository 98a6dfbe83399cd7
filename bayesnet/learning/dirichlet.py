"""Dirichlet priors and posteriors over all of a network's tables at once."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from bayesnet.compile.flat import Block
from bayesnet.language.slots import slot_of, slot_parents
from bayesnet.learning import noisy
from bayesnet.learning.regression import imaginary_rows, is_regressed
from bayesnet.model.arguments import check_amount, check_choice
from bayesnet.model.model import Model
from bayesnet.model.variable import Slot, Variable


class Layout:
    """Row-wise arithmetic on vectors that hold the user's tables, laid out as in `Flat.values`.

    The tables of the `kept` variables are not estimated: `normalised` returns them as they are.
    """

    def __init__(self, blocks: Sequence[Block], kept: Collection[str] = ()) -> None:
        self.blocks, self.kept = blocks, kept
        self._sizes = np.array([math.prod(block.shape) for block in blocks], np.intp)
        widths = np.array([block.shape[-1] for block in blocks], np.intp)
        self._widths = np.repeat(widths, self._sizes // widths)  # by row
        self._starts = np.cumsum(self._widths) - self._widths
        held = [block for block in blocks if block.variable.name in kept]
        self._is_kept = self.by_block([block.variable.name in kept for block in blocks])
        self._kept_tables = self.joined([block.variable.tables[block.slot] for block in held])

    def joined(self, tables: Sequence[np.ndarray]) -> np.ndarray:
        """The vector that holds these tables, one for each block."""
        return np.concatenate([np.empty(0), *tables], axis=None)

    def by_block(self, marks: Sequence[bool]) -> np.ndarray:
        """The vector that is true throughout the marked blocks."""
        return np.repeat(np.array(marks, bool), self._sizes)

    def row_sums(self, vector: np.ndarray) -> np.ndarray:
        return np.add.reduceat(vector, self._starts)

    def normalised(self, counts: np.ndarray) -> np.ndarray:
        """Each row divided by its sum. A row of zeros is uniform."""
        sums = self.row_sums(counts)
        if not sums.all():
            return self.normalised(counts + np.repeat(sums == 0, self._widths))
        tables = counts / np.repeat(sums, self._widths)
        tables[self._is_kept] = self._kept_tables
        return tables


class Belief(NamedTuple):
    """What is believed of a table before the rows are counted."""

    pseudo_counts: np.ndarray
    table: np.ndarray | None = None  # the one that it had, which guides EM's start
    seen: np.ndarray | None = None  # all the rows so far, if the pseudo-counts depend on them


@dataclass(frozen=True)
class Prior:
    """`strength` imaginary rows, spread as `kind` says. Without it, each table gets what suits it.

    With `resumes`, a table goes on from the counts of an earlier fit.
    """

    kind: str
    strength: float | None = None
    estimate: str = "mean"
    resumes: bool = False

    def __post_init__(self) -> None:
        check_choice("prior", self.kind, ("auto", "uniform", "bdeu", "current"))
        check_amount("strength", 1.0 if self.strength is None else self.strength)
        check_choice("estimate", self.estimate, ("mean", "map"))

    def mass(self, counts: np.ndarray) -> np.ndarray:
        """What the estimate of a table is proportional to, given its Dirichlet's parameters."""
        return counts if self.estimate == "mean" else np.maximum(counts - 1, 0)

    def given(
        self, model: Model, layout: Layout, complete: np.ndarray, counts: np.ndarray
    ) -> tuple[list[Belief], np.ndarray]:
        """Each block's prior, and all their pseudo-counts. The `complete` rows need no EM."""
        beliefs = [
            Belief(np.zeros(block.shape))
            if block.variable.name in layout.kept
            else self._for_block(model, block, block.of(counts), not block.of(complete).any())
            for block in layout.blocks
        ]
        return beliefs, layout.joined([belief.pseudo_counts for belief in beliefs])

    def _for_block(self, model: Model, block: Block, counts: np.ndarray, blind: bool) -> Belief:
        """The prior of one table with these counts. It is `blind` if no row shows its family."""
        table, earlier, seen = _today(model.variables[block.variable.name], block, model)
        binned = binned_axes(block.variable, block.slot, len(block.shape), model)
        per_cell = 1.0 if self.strength is None else float(self.strength)
        if self.kind in ("uniform", "bdeu"):
            share = 1 if self.kind == "uniform" else math.prod(block.shape)
            return Belief(np.full(block.shape, per_cell / share))
        filler = min(per_cell, 1.0)
        if self.resumes and earlier is not None:
            # Where rows were seen, other counts than they explain are an edit, which is not lost.
            if seen is None or ((differ := _differ(seen, earlier, binned)) & (seen > 0)).any():
                return Belief(_grown(earlier, block, filler), _grown(table, block))
            standing = _grown(np.where(differ, earlier, 0), block, 0)
            return _regressed(counts, _grown(seen, block, 0), binned, standing)
        if table is not None and (blind or self.kind == "current"):
            is_trusted = self.kind == "current" and self.strength is None
            strength = _worth(table) if is_trusted else per_cell
            return Belief(_grown(strength * table, block, filler), _grown(table, block))
        # The regression's rows may have no mode.
        if blind or self.strength is not None or self.estimate == "map":
            # Trust in the tables that an expert wrote is no reason to believe the others uniform.
            by_expert = self.kind == "current" and any(v.tables for v in model.variables.values())
            return Belief(np.full(block.shape, filler if by_expert else per_cell))
        is_written = table is not None and earlier is None
        return _regressed(counts, 0, binned, _grown(table, block) if is_written else None)


def _regressed(
    counts: np.ndarray, earlier: Any, binned: list[bool], standing: np.ndarray | None
) -> Belief:
    """The prior "auto". Where no data reaches a row that was written, that row stands."""
    seen = counts + earlier
    pseudo_counts, depends = imaginary_rows(seen, binned), is_regressed(binned)
    if standing is not None:
        stands = standing.any(axis=-1, keepdims=True) & ~seen.any(axis=-1, keepdims=True)
        pseudo_counts, depends = np.where(stands, standing, pseudo_counts), depends or stands.any()
    return Belief(pseudo_counts + earlier, seen=seen if depends else None)


def _differ(seen: np.ndarray, counts: np.ndarray, binned: list[bool]) -> np.ndarray:
    """By row, whether the counts are other than those rows and the prior "auto" give."""
    expected = seen + imaginary_rows(seen, binned)
    return ~np.isclose(expected, counts, rtol=1e-3, atol=1e-6).all(axis=-1, keepdims=True)


def _worth(table: np.ndarray) -> np.ndarray:
    """For each row, the imaginary rows at which its smallest entry above 0 counts a half."""
    least = table.min(axis=-1, where=table > 0, initial=0.5, keepdims=True)
    return 0.5 / least.clip(1e-15)


def _grown(array: Any, block: Block, filler: float | None = None) -> np.ndarray:
    """The array with cells for the states that the rows have brought: by default, even shares."""
    if array.shape == block.shape:
        return array
    added = [(0, new - old) for new, old in zip(block.shape, array.shape, strict=True)]
    return np.pad(array, added, constant_values=1 / block.shape[-1] if filler is None else filler)


def binned_axes(variable: Variable, slot: Slot, axes: int, model: Model) -> list[bool]:
    """For each axis of a table, whether its variable has bins."""
    parents = slot_parents(variable, slot, model.plates) if axes > 1 else ()
    family = [*(model.variables[parent.name] for parent in parents), variable]
    return [each.scale.bins is not None for each in family]


def _today(variable: Variable, block: Block, model: Model) -> tuple[np.ndarray | None, ...]:
    """The block's table before the fit, its counts, and its part of `seen`, or None for each."""
    slot, tables = block.slot, {**variable.tables, **noisy.rows_of(variable, model)}
    if isinstance(slot, tuple) and slot not in tables:
        slot = slot_of(variable, slot, model.plates)
    seen = variable.seen_in(slot, tables)
    if noisy.is_rule_slot(variable, slot):  # it has no counts, so `seen` holds the prior too
        still_fits = seen is not None and np.allclose(seen, seen.sum() * tables[slot], atol=0)
        return tables[slot], seen if still_fits else None, None
    return tables.get(slot), variable.counts.get(slot), seen
