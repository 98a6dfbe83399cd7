"""Fitting tables to a frame: the prior's pseudo-counts plus the rows' counts, or EM's."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np

from bayesnet._text import counted, listing
from bayesnet.data.encoding import check_unknown, match_columns
from bayesnet.data.frames import as_frame
from bayesnet.data.partitions import Partitions, weighted
from bayesnet.errors import EvidenceError, Remedy, TooLargeError, warn
from bayesnet.inference.engine import Engine
from bayesnet.learning import dataset, em, outline
from bayesnet.learning.dirichlet import Estimate, Layout, mass
from bayesnet.learning.em import EMOptions
from bayesnet.learning.priors import Prior, check_choice
from bayesnet.model.expansion import Expansion
from bayesnet.model.flat import Flat, flatten
from bayesnet.model.model import Model
from bayesnet.model.rules import Inputs
from bayesnet.model.rules.noisy_max import NoisyMax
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
    *,
    bins: Any = None,
    keep: Any = (),
    unknown: str = "error",
) -> Model:
    """A new model whose tables are estimated from the frame, but for those to `keep`."""
    check_choice("estimate", estimate, ("mean", "map"))
    chosen = Prior("uniform" if prior is None else prior, strength)
    kept = outline.kept_names(model, keep)
    model = _with_tables_to_learn(model, kept)
    data = _read(model, frame, weights, bins, kept, unknown)
    fitted = _learn(model, data, chosen, cast(Estimate, estimate), options)
    refitted = (v for v in model.variables.values() if v.name not in kept)
    written = [v.label for v in refitted if v.tables and not v.counts]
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
    model: Model,
    frame: Any,
    strength: float,
    weights: Any,
    options: EMOptions,
    *,
    keep: Any = (),
    unknown: str = "error",
) -> Model:
    """A new model whose prior is this one's posterior. It goes on with the same estimate."""
    prior = Prior("current", strength, resumes=True)
    kept = outline.kept_names(model, keep)
    model = _with_tables_to_learn(model, kept)
    resumed = (v for v in model.variables.values() if v.counts and v.name not in kept)
    estimate: Estimate = "map" if any(v.estimate == "map" for v in resumed) else "mean"
    return _learn(
        model, _read(model, frame, weights, None, kept, unknown), prior, estimate, options
    )


def _with_tables_to_learn(model: Model, kept: Collection[str]) -> Model:
    """The model with a table for each rule that gives way to one, unless that is too large."""
    written_out = []
    for variable in model.variables.values():
        rule = variable.rule
        if isinstance(rule, NoisyMax) and rule.gives_way_to_fit and variable.name not in kept:
            with suppress(TooLargeError):
                table = rule.table(Inputs.of(variable, model.variables, model.plates))
                written_out.append(replace(variable, rule=None, tables={"table": table}))
    return model.updated(written_out) if written_out else model


class _Training(NamedTuple):
    """A frame, read for a network that has all its states, and blank tables but for those kept."""

    expansion: Expansion
    columns: dataset.Columns
    rows: Partitions
    kept: Collection[str]


def _read(
    model: Model, frame: Any, weights: Any, bins: Any, kept: Collection[str], unknown: str
) -> _Training:
    check_unknown(unknown, fitting=True)
    frame = as_frame(frame)
    model.check_resolved()
    declared = Expansion(model)
    columns = match_columns(frame.columns, declared)
    if not columns:
        raise EvidenceError(
            f"The data has nothing to learn from: none of its columns "
            f"({listing(frame.columns) or 'it has none'}) names a variable. "
            f"The variables: {listing(declared.names) or 'none'}"
        )
    parts, groups = weighted(frame, weights), outline.grouped(declared, columns)
    if unknown == "add":
        model = outline.with_new_states(model, groups, parts, kept)
    model = outline.with_states(model, groups, parts, bins, frame.columns)
    expansion = Expansion(dataset.with_blank_tables(model, kept))
    return _Training(expansion, columns, dataset.encoded(parts, expansion, columns, unknown), kept)


def _learn(
    model: Model, training: _Training, prior: Prior, estimate: Estimate, options: EMOptions
) -> Model:
    expansion, columns, data, kept = training
    flat = flatten(expansion)
    layout = Layout(flat.blocks, kept)
    pseudo_counts, prior_tables = prior.spread(model, layout)
    pseudo_counts[layout.is_kept] = 0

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
        blind = [
            block.start in informed and not (block.variable.name in kept or block.of(counts).any())
            for block in flat.blocks
        ]
        rows = data.map(em.condensed, lines, flat.sizes[nodes].tolist()).persist()
        search = em.EM(Engine(expansion), rows, nodes, mass(pseudo_counts, estimate), kept)
        starts = em.starts(layout, guess, blind, options)
        counts, history, _ = search.best_run(starts, options.tol * tally.weight, options.max_iter)

    posterior = counts + pseudo_counts
    if prior.kind != "current":
        _warn_of_uninformed(expansion, flat, informed, kept)
    masses = mass(posterior, estimate)
    _warn_of_empty_rows(layout, masses + layout.is_kept)
    tables = layout.normalised(masses)
    fitted = expansion.model.updated(
        replace(
            variable,
            estimate=estimate,
            by_em=bool(tally.orphaned) or (prior.resumes and model.variables[variable.name].by_em),
        )
        for variable in _filled(layout, tables, posterior)
        if variable.name not in kept
    )
    fitted.history = tuple(history)
    return fitted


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


def _warn_of_uninformed(
    expansion: Expansion, flat: Flat, informed: set[int], kept: Collection[str]
) -> None:
    used = set(flat.offsets[: expansion.size].tolist()) - informed
    blocks = [b for b in flat.blocks if b.start in used and b.variable.name not in kept]
    if names := [slot_label(block.variable, block.slot) for block in blocks]:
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
