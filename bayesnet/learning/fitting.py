"""Fitting tables to a frame: the prior's pseudo-counts plus the rows' counts, or EM's."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import compress
from typing import Any

import numpy as np

from bayesnet.base.text import counted, listing
from bayesnet.compile.flat import Block
from bayesnet.data.dataset import Dataset, Reading
from bayesnet.errors import EvidenceError, ImpossibleEvidenceError, warn
from bayesnet.language.slots import slot_label
from bayesnet.learning import em, noisy, outline
from bayesnet.learning.dirichlet import Belief, Layout, Prior
from bayesnet.learning.em import EMOptions
from bayesnet.learning.training import TrainingData
from bayesnet.model.model import Model
from bayesnet.model.variable import Variable

_REGRESSIONS_BEFORE_EM = 3


def fit(
    model: Model,
    frame: Any,
    reading: Reading,
    prior: Prior,
    options: EMOptions,
    keep: Any,
    bins: Any = None,
) -> Model:
    """A new model whose tables are estimated from the frame, but for those to `keep`."""
    kept = outline.kept_names(model, keep)
    model, data = outline.read_for(model, frame, reading, bins, kept)
    resumed = (v for v in model.variables.values() if v.counts and v.name not in kept)
    if prior.resumes and any(variable.estimate == "map" for variable in resumed):
        prior = replace(prior, estimate="map")
    return fit_tables(noisy.exposed(model, {*data.names} - kept), data, prior, options, kept)


def fit_tables(
    model: Model,
    data: Dataset,
    prior: Prior,
    options: EMOptions | None = None,
    kept: Collection[str] = (),
) -> Model:
    """The model, whose variables have the states of the `data`, with tables estimated from it."""
    training = TrainingData(outline.with_blank_tables(model, kept), data)
    layout, tally, options = Layout(training.blocks, kept), training.tally(), options or EMOptions()
    if not tally.known.any():
        cause = "Every cell is empty" if tally.rows else "There are no rows, or none with a weight"
        raise EvidenceError(f"{cause}: the frame holds nothing to learn from")
    informed, idle = training.informed_and_idle(tally.known)
    given = partial(prior.given, model, layout, tally.counts)
    free = [block for block in layout.blocks if block.variable.name not in kept]
    of_rules = [block for block in free if noisy.is_rule_slot(block.variable, block.slot)]

    # An empty cell with no known descendant tells nothing, so it is exact to skip it when counting.
    counts, history = tally.counts, list[float]()
    if tally.orphaned or of_rules:
        uncounted = (b for b in free if not b.of(counts).any() and b.variable.rule is None)
        hidden = {block.start for block in uncounted} & informed
        expectation = training.expectation()
        guess, pseudo_counts = _first_guess(layout, given, counts, None if hidden else expectation)
        if not hidden:
            for block in of_rules:  # EM would never move a 0 or a 1
                block.of(guess)[...] += em.LEEWAY * (1 / block.shape[-1] - block.of(guess))
        starts, limit = em.starts(layout, guess, hidden, options), options.max_iter
        masses, tolerance = prior.mass(pseudo_counts), options.tol * tally.observations
        counts, history = em.best_run(layout, expectation, masses, starts, tolerance, limit)

    beliefs, pseudo_counts = given(counts)
    posterior = counts + pseudo_counts
    unchanged = {*kept, *_untouched(model, free, informed, prior)}
    if prior.kind != "current":
        _warn_of_uninformed(b for b in free if b.start in idle and b.variable.name not in unchanged)
    masses = prior.mass(posterior)
    if not layout.row_sums(masses).all():
        _warn_of_empty_rows([b for b in free if b.variable.name not in unchanged], masses)
    seen = {name for name, has in zip(data.names, tally.known, strict=True) if has}
    if prior.resumes:  # earlier rows count too
        seen |= {v.name for v in model.variables.values() if v.counts and not v.hidden}
    complete = em.complete_shares(model, free, tally.counts, counts, prior.resumes)
    fitted = model.updated(
        variable.changed(
            estimate=prior.estimate,
            hidden=variable.name not in seen,
            by_em=bool(tally.orphaned) or (prior.resumes and model.variables[variable.name].by_em),
            complete=complete.get(variable.name, 1.0),
        )
        for variable in _filled(model, layout, layout.normalised(masses), posterior, beliefs)
        if variable.name not in unchanged
    )
    fitted.history = tuple(history)
    return fitted


def _first_guess(
    layout: Layout,
    given: Callable[[np.ndarray], tuple[list[Belief], np.ndarray]],
    counts: np.ndarray,
    expectation: em.Expectation | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The tables from which EM starts, and the pseudo-counts that it goes on with.

    The complete families may be few, or unlike the rest, so a regression sees expected counts.
    """
    beliefs, pseudo_counts = given(counts)
    guess = counts + pseudo_counts
    for block, belief in zip(layout.blocks, beliefs, strict=True):
        block.of(guess)[...] += 1 / block.shape[-1] if belief.table is None else belief.table
    guess = layout.normalised(guess)
    if expectation and any(belief.seen is not None for belief in beliefs):
        with suppress(ImpossibleEvidenceError):
            for _ in range(_REGRESSIONS_BEFORE_EM):
                counts = expectation(guess)[0]
                pseudo_counts = given(counts)[1]
                guess = layout.normalised(counts + pseudo_counts)
    return guess, pseudo_counts


def _untouched(model: Model, blocks: list[Block], informed: set[int], prior: Prior) -> set[str]:
    """The variables whose tables stay, since no row bears on them."""
    if prior.kind != "auto" and (prior.kind != "current" or prior.strength is not None):
        return set()
    return model.variables.keys() - {
        block.variable.name
        for block in blocks
        if block.start in informed
        or np.shape(model.variables[block.variable.name].tables.get(block.slot, ())) != block.shape
    }


def _filled(
    model: Model, layout: Layout, tables: np.ndarray, counts: np.ndarray, beliefs: list[Belief]
) -> Iterator[Variable]:
    tables.flags.writeable = counts.flags.writeable = False
    found: dict[Variable, list[tuple[Block, np.ndarray | None]]] = {}
    for block, belief in zip(layout.blocks, beliefs, strict=True):
        found.setdefault(block.variable, []).append((block, belief.seen))
    for variable, own in found.items():
        rows = {b.slot: b.of(tables) for b, _ in own if noisy.is_rule_slot(variable, b.slot)}
        blocks = [block for block, _ in own if block.slot not in rows]
        seen: list[float] = []
        if rows or any(raw is not None for _, raw in own):
            for block, raw in sorted(own, key=lambda each: str(each[0].slot)):
                seen += (block.of(counts) if raw is None else raw).ravel().tolist()
        yield (noisy.with_rows(variable, model, rows) if rows else variable).changed(
            tables={block.slot: block.of(tables) for block in blocks},
            counts={block.slot: block.of(counts) for block in blocks},
            seen=tuple(seen),
        )


def _warn_of_uninformed(blocks: Iterable[Block]) -> None:
    if names := [slot_label(block.variable, block.slot) for block in blocks]:
        warn(
            f"The data has no values for {listing(names)}, nor for any descendant, so "
            f"{'its table is' if len(names) == 1 else 'their tables are'} uniform. Add the columns"
        )


def _warn_of_empty_rows(blocks: list[Block], masses: np.ndarray) -> None:
    empty = [int((block.of(masses).sum(axis=-1) == 0).sum()) for block in blocks]
    if names := dict.fromkeys(block.variable.label for block in compress(blocks, empty)):
        warn(
            f"Neither data nor prior for {counted(sum(empty), 'row')} in the tables of "
            f"{listing(names)}: each is left uniform. Use more data, fewer parents or more strength"
        )
