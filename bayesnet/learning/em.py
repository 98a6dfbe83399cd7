"""Expectation maximisation: tables from rows with empty cells or hidden variables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesnet.base.progress import progress
from bayesnet.base.seeds import generator
from bayesnet.base.text import counted
from bayesnet.compile.flat import Block
from bayesnet.errors import ImpossibleEvidenceError, Remedy, warn
from bayesnet.learning.dirichlet import Layout
from bayesnet.model.arguments import check_amount, check_count
from bayesnet.model.model import Model

_RESTARTS = 4
LEEWAY = 0.01  # how much of a uniform table is mixed into a start that rules out some row

Expectation = Callable[[np.ndarray], tuple[np.ndarray, float]]
"""From tables to the expected counts and the log likelihood."""


@dataclass(frozen=True)
class EMOptions:
    """EM stops once an iteration gains no more than `tol` per row, or after `max_iter`.

    Where a variable is hidden it runs again from `restarts` other random starts.
    """

    seed: Any = 0
    tol: float = 1e-6
    max_iter: int = 200
    restarts: int | None = None

    def __post_init__(self) -> None:
        check_amount("tol", self.tol)
        check_count("max_iter", self.max_iter, 1)
        check_count("restarts", self.restarts or 0, 0)


def best_run(
    layout: Layout,
    expectation: Expectation,
    prior: np.ndarray,
    starts: Sequence[np.ndarray],
    tolerance: float,
    max_iter: int,
) -> tuple[np.ndarray, list[float]]:
    """Of the run that ends highest: the last expected counts, and the objective at each iteration.

    The objective is ln P(rows | tables) + Σ `prior` · ln tables.
    """

    def expect(tables: np.ndarray) -> tuple[np.ndarray, float]:
        counts, likelihood = expectation(tables)
        logs = np.log(tables, out=np.zeros_like(tables), where=tables > 0)
        return counts, float(likelihood + prior @ logs)

    def run_from(start: np.ndarray) -> tuple[np.ndarray, list[float]]:
        try:
            counts, objective = expect(start)
        except ImpossibleEvidenceError:
            # The start has a zero where a row has a value. Counting complete rows would overrule
            # that zero, so EM does too, by starting from tables with no zeros.
            uniform = layout.normalised(np.ones_like(start))
            counts, objective = expect((1 - LEEWAY) * start + LEEWAY * uniform)
        history = [objective]
        while len(history) < max_iter and _last_gain(history) > tolerance:
            counts, objective = expect(layout.normalised(counts + prior))
            history.append(objective)
            advance(1)
        advance(1 + max_iter - len(history))
        return counts, history

    with progress("EM", len(starts) * max_iter) as advance:
        counts, history = max(map(run_from, starts), key=lambda run: run[1][-1])
    if (gain := _last_gain(history)) > tolerance:
        warn(
            f"EM has not converged after {counted(max_iter, 'iteration')}"
            + (f": the last raised the objective by {gain:.3g}" if max_iter > 1 else ""),
            remedy=Remedy("Call fit with a larger max_iter or tol", "Raise --max-iter"),
        )
    return counts, history


def _last_gain(history: list[float]) -> float:
    return history[-1] - history[-2] if len(history) > 1 else np.inf


def starts(
    layout: Layout, guess: np.ndarray, blind: set[int], options: EMOptions
) -> list[np.ndarray]:
    """Tables to start from: the guess, with random noise on the `blind` ones, which no row shows.

    A hidden variable's states are interchangeable in a uniform guess, and EM would keep them so.
    A guess that tells them apart gets only a little noise, so that they keep their meaning.
    """
    if not blind:
        return [guess]
    shaken = layout.by_block([block.start in blind for block in layout.blocks])
    rows = (b.of(guess).reshape(-1, b.shape[-1]) for b in layout.blocks if b.start in blind)
    told_apart = any(np.ptp(each, axis=0).any() for each in rows)
    rng, steadiness = generator(options.seed), 30 if told_apart else 1
    tables = [guess] if told_apart else []
    while len(tables) <= (_RESTARTS if options.restarts is None else options.restarts):
        noise = rng.gamma(steadiness, size=len(guess))
        tables.append(layout.normalised(np.where(shaken, guess * noise, guess)))
    return tables


def complete_shares(
    model: Model, blocks: Sequence[Block], complete: np.ndarray, counts: np.ndarray, resumes: bool
) -> dict[str, float]:
    """By variable, the share of its expected counts that complete rows gave, where that is least.

    A variable with gaps is no surer than its children, whose values may say where its gaps are.
    """
    own: dict[str, float] = {}
    for block in blocks:
        before = model.variables[block.variable.name]
        earlier = before.counts.get(block.slot, 0) if resumes else 0
        earlier = earlier if np.shape(earlier) == block.shape else 0
        seen = block.of(complete) + earlier * (before.complete if before.by_em else 1)
        share = ((seen + 1) / (block.of(counts) + earlier + 1)).min()  # the 1 steadies a thin cell
        own[before.name] = min(own.get(before.name, 1.0), float(f"{share:.3g}"))
    shares = dict(own)
    for name, share in own.items():
        for parent in model.variables[name].parents:
            if own.get(parent.name, 1) < 1:
                shares[parent.name] = min(shares[parent.name], share)
    return shares
