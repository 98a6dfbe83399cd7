"""Expectation maximisation: tables from rows with empty cells or hidden variables."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from bayesnet._progress import progress
from bayesnet._seeds import generator
from bayesnet._text import counted, quoted
from bayesnet.data.counting import cell_numbers
from bayesnet.data.encoding import row_name
from bayesnet.data.partitions import Partitions
from bayesnet.errors import ImpossibleEvidenceError, ModelError, Remedy, warn
from bayesnet.inference.engine import Engine
from bayesnet.inference.rows import expected_counts
from bayesnet.learning.dataset import Rows
from bayesnet.learning.dirichlet import Layout, with_tables
from bayesnet.learning.priors import check_amount

_RESTARTS = 4
_LEEWAY = 0.01  # how much of a uniform table is mixed into a start that rules out some row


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
        for name, value, least in (
            ("max_iter", self.max_iter, 1),
            ("restarts", self.restarts or 0, 0),
        ):
            if not isinstance(value, Integral) or value < least:
                raise ModelError(f"{name} is a whole number, {least} or more, not {quoted(value)}")


class Climb(NamedTuple):
    """EM from one start: the last expected counts, and the objective at each iteration."""

    counts: np.ndarray
    history: list[float]
    converged: bool


class EM:
    """Maximises ln P(rows | tables) + Σ `prior` · ln tables, with those of `kept` held fixed."""

    def __init__(
        self,
        engine: Engine,
        data: Partitions,
        nodes: Sequence[int],
        prior: np.ndarray,
        kept: Collection[str] = (),
    ) -> None:
        self.engine, self.data, self.nodes, self.prior = engine, data, nodes, prior
        self.layout = Layout(engine.flat.blocks, kept)

    def best_run(self, starts: Sequence[np.ndarray], tolerance: float, max_iter: int) -> Climb:
        """The run that ends highest, with a warning if it has not converged."""
        with progress("EM", len(starts) * max_iter) as advance:
            runs = (self._run_from(start, tolerance, max_iter, advance) for start in starts)
            best = max(runs, key=lambda run: run.history[-1])
        if not best.converged:
            gain = np.diff(best.history[-2:])
            warn(
                f"EM has not converged after {counted(max_iter, 'iteration')}"
                + (f": the last raised the objective by {gain[0]:.3g}" if len(gain) else ""),
                remedy=Remedy("Call fit with a larger max_iter or tol", "Raise --max-iter"),
            )
        return best

    def _run_from(
        self, start: np.ndarray, tolerance: float, max_iter: int, advance: Callable[[float], None]
    ) -> Climb:
        try:
            counts, objective = self._expect(start)
        except ImpossibleEvidenceError:
            # The start has a zero where a row has a value. Counting complete rows would overrule
            # that zero, so EM does too, by starting from tables with no zeros.
            uniform = self.layout.normalised(np.ones_like(start))
            counts, objective = self._expect((1 - _LEEWAY) * start + _LEEWAY * uniform)
        history, converged = [objective], False
        while len(history) < max_iter and not converged:
            counts, objective = self._expect(self.layout.normalised(counts + self.prior))
            converged = objective - history[-1] <= tolerance
            history.append(objective)
            advance(1)
        advance(1 + max_iter - len(history))
        return Climb(counts, history, converged)

    def _expect(self, tables: np.ndarray) -> tuple[np.ndarray, float]:
        """The expected counts under these tables, and the objective there."""
        engine = with_tables(self.engine, tables)
        counts, likelihood = self.data.sum(_expected, engine, self.nodes, self.data.threads)
        logs = np.log(tables, out=np.zeros_like(tables), where=tables > 0)
        return counts[: len(tables)], float(likelihood + self.prior @ logs)


def _expected(
    rows: Rows, engine: Engine, nodes: Sequence[int], threads: int | None
) -> tuple[np.ndarray, float]:
    counts, logs = expected_counts(engine, nodes, rows.codes, rows.weights, threads=threads)
    if len(impossible := np.flatnonzero(logs == -np.inf)):
        raise ImpossibleEvidenceError(
            f"No tables can explain {row_name(rows.labels, impossible[0])}: it contradicts an "
            "aggregate, an intervention or a table that is kept. Correct the row, or "
            "empty the cell at fault"
        )
    return counts, logs.sum() if rows.weights is None else logs @ rows.weights


def condensed(rows: Rows, lines: np.ndarray, sizes: Sequence[int]) -> Rows:
    """The rows with only these lines of codes, and with equal rows merged into a weighted one.

    Rows are merged only if the columns are few enough for a row to fit in one integer.
    """
    codes = rows.codes[lines]
    if math.prod(size + 1 for size in sizes) >= 2**62:
        return rows._replace(codes=codes)
    # Each column gets one more digit than it has states, so that an empty cell (-1) has its own.
    keys = cell_numbers(codes, [size + 1 for size in sizes])
    _, first, which = np.unique(keys, return_index=True, return_inverse=True)
    weights = np.bincount(which, rows.weights).astype(np.float64)
    return Rows(codes.take(first, axis=1), weights, rows.labels[first])


def starts(
    layout: Layout, guess: np.ndarray, blind: Sequence[bool], options: EMOptions
) -> list[np.ndarray]:
    """Tables to start from: the guess, with the `blind` blocks, which no row shows whole, shaken.

    A hidden variable's states are interchangeable in a uniform guess, and EM would keep them so.
    A guess that tells them apart is shaken gently, so that they keep their meaning.
    """
    if not any(blind):
        return [guess]
    shaken = layout.by_block(blind)
    told_apart = any(
        np.ptp(block.of(guess).reshape(-1, block.shape[-1]), axis=0).any()
        for block, hidden in zip(layout.blocks, blind, strict=True)
        if hidden
    )
    rng, steadiness = generator(options.seed), 30 if told_apart else 1
    tables = [guess] if told_apart else []
    while len(tables) <= (_RESTARTS if options.restarts is None else options.restarts):
        noise = rng.gamma(steadiness, size=len(guess))
        tables.append(layout.normalised(np.where(shaken, guess * noise, guess)))
    return tables
