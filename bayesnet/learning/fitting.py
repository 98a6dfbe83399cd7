"""Fitting tables to a frame: the prior's pseudo-counts plus the rows' counts, or EM's."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import numpy as np

from bayesnet._text import counted, listing
from bayesnet.data.encoding import match_columns
from bayesnet.data.partitions import check_frame
from bayesnet.errors import EvidenceError, Remedy, warn
from bayesnet.inference.engine import Engine
from bayesnet.learning import dataset, em
from bayesnet.learning.dirichlet import Estimate, Layout, mass
from bayesnet.learning.em import EMOptions
from bayesnet.learning.priors import Prior, check_choice
from bayesnet.model.expansion import Expansion
from bayesnet.model.flat import Flat, flatten
from bayesnet.model.model import Model
from bayesnet.model.slots import slot_label
from bayesnet.model.variable import Slot, Variable

__all__ = ["EMOptions", "fit", "partial_fit"]


def fit(
    model: Model,
    frame: Any,
    prior: str | None,
    strength: float,
    estimate: str,
    weights: Any,
    options: EMOptions,
) -> Model:
    """A new model whose tables are estimated from the frame."""
    check_choice("estimate", estimate, ("mean", "map"))
    chosen = Prior("uniform" if prior is None else prior, strength)
    fitted = _learn(model, frame, weights, chosen, cast(Estimate, estimate), options)
    written = [v.label for v in model.variables.values() if v.tables and not v.counts]
    if prior is None and written:
        warn(
            f"fit discards the tables written for {listing(written)}",
            remedy=Remedy(
                'Pass prior="current" to build on them, or prior="uniform" to start afresh',
                "Pass --prior current to build on them, or --prior uniform to start afresh",
            ),
        )
    return fitted


def partial_fit(
    model: Model, frame: Any, strength: float, weights: Any, options: EMOptions
) -> Model:
    """A new model whose prior is this one's posterior."""
    prior = Prior("current", strength, resumes=True)
    return _learn(model, frame, weights, prior, _estimate_so_far(model), options)


def _learn(
    model: Model, frame: Any, weights: Any, prior: Prior, estimate: Estimate, options: EMOptions
) -> Model:
    expansion, columns = _matched(model, frame)
    flat = flatten(expansion)
    layout = Layout(flat.blocks)
    pseudo_counts, prior_tables = prior.spread(model, layout)

    data = dataset.encoded(frame, weights, expansion, columns)
    tally: dataset.Tally = data.sum(dataset.Counter(expansion, flat, columns))
    lines = np.flatnonzero(tally.known)
    if not len(lines):
        cause = (
            "Every cell is empty" if tally.weight else "There are no rows, or none with a weight"
        )
        raise EvidenceError(f"{cause}: the frame holds nothing to learn from")
    nodes = np.array(list(columns))[lines].tolist()
    informed = _informed(expansion, flat, nodes)

    # An empty cell with no known descendant tells nothing, so counting round it is exact.
    counts, history = tally.counts, list[float]()
    if tally.orphaned:
        guess = layout.normalised(counts + pseudo_counts + prior_tables)
        blind = [b.start in informed and not b.of(counts).any() for b in flat.blocks]
        rows = data.map(em.condensed, lines, flat.sizes[nodes].tolist()).persist()
        search = em.EM(Engine(expansion), rows, nodes, mass(pseudo_counts, estimate))
        starts = em.starts(layout, guess, blind, options)
        counts, history, _ = search.best_run(starts, options.tol * tally.weight, options.max_iter)

    posterior = counts + pseudo_counts
    if prior.kind != "current":
        _warn_of_uninformed(expansion, flat, informed)
    masses = mass(posterior, estimate)
    _warn_of_empty_rows(layout, masses)
    tables = layout.normalised(masses)
    fitted = expansion.model.updated(_filled(layout, tables, posterior))
    fitted.history = tuple(history)
    return fitted


def _matched(model: Model, frame: Any) -> tuple[Expansion, dataset.Columns]:
    """The network with all its states and with blank tables, and its nodes' columns."""
    check_frame(frame)
    model.check_resolved()
    outline = Expansion(model)
    columns = match_columns(frame.columns, outline)
    if not columns:
        raise EvidenceError(
            f"The data has nothing to learn from: none of its columns "
            f"({listing(frame.columns) or 'it has none'}) names a variable. "
            f"The variables: {listing(outline.names) or 'none'}"
        )
    return Expansion(
        dataset.with_blank_tables(dataset.with_states(outline, frame, columns))
    ), columns


def _informed(expansion: Expansion, flat: Flat, known: list[int]) -> set[int]:
    """Where the tables start that the rows bear on: those of known nodes and their ancestors."""
    reached, waiting = set(known), list(known)
    while waiting:
        fresh = set(expansion.parents[waiting.pop()]) - reached
        reached |= fresh
        waiting += fresh
    return set(flat.offsets[list(reached)].tolist())


def _filled(layout: Layout, tables: np.ndarray, counts: np.ndarray) -> Iterable[Variable]:
    tables.flags.writeable = counts.flags.writeable = False
    found: dict[Variable, tuple[dict[Slot, np.ndarray], dict[Slot, np.ndarray]]] = {}
    for block in layout.blocks:
        own_tables, own_counts = found.setdefault(block.variable, ({}, {}))
        own_tables[block.slot], own_counts[block.slot] = block.of(tables), block.of(counts)
    return (replace(variable, tables=t, counts=c) for variable, (t, c) in found.items())


def _estimate_so_far(model: Model) -> Estimate:
    """Which estimate made today's tables. They tell it themselves, so a saved network does too."""
    for variable in model.variables.values():
        for slot, counts in variable.counts.items():
            table = variable.tables[slot]
            if not _proportional(table, counts):
                return "map" if _proportional(table, mass(counts, "map")) else "mean"
    return "mean"


def _proportional(table: np.ndarray, counts: np.ndarray) -> bool:
    return np.allclose(table * counts.sum(axis=-1, keepdims=True), counts, rtol=1e-12, atol=0)


def _warn_of_uninformed(expansion: Expansion, flat: Flat, informed: set[int]) -> None:
    used = set(flat.offsets[: expansion.size].tolist()) - informed
    if names := [slot_label(b.variable, b.slot) for b in flat.blocks if b.start in used]:
        warn(
            f"The data has no values for {listing(names)}, nor for any descendant, so "
            f"{'its table is' if len(names) == 1 else 'their tables are'} uniform",
            remedy=Remedy(
                'Add the columns, or keep written tables with prior="current"',
                "Add the columns, or keep written tables with --prior current",
            ),
        )


def _warn_of_empty_rows(layout: Layout, masses: np.ndarray) -> None:
    empty = layout.row_sums(masses) == 0
    if empty.any():
        names = layout.owners(empty)
        warn(
            f"Neither data nor prior for {counted(int(empty.sum()), 'row')} in the tables of "
            f"{listing(names)}: each is left uniform. Use more data, fewer parents or more strength"
        )
