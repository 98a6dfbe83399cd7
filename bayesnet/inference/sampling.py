"""Drawing rows: exactly, or by likelihood weighting where elimination is out of reach."""

import math
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet._limits import QUERY_BYTES
from bayesnet._progress import progress
from bayesnet._seeds import generator
from bayesnet._text import byte_size
from bayesnet.errors import BayesNetError, EvidenceError, Remedy, TooLargeError, warn
from bayesnet.inference.engine import Engine
from bayesnet.inference.evidence import Evidence, Findings, read_evidence
from bayesnet.inference.kernels.layout import KEEP, ROLES, SINGLY, SOFT, WHOLE
from bayesnet.inference.posteriors import (
    check_joint,
    check_possible,
    execute,
    labelled,
    read_targets,
)
from bayesnet.model.distribution import Distribution
from bayesnet.model.flat import Flat

if TYPE_CHECKING:
    import pandas as pd

_CHUNK_ROWS, _CHUNK_CELLS = 2**14, 2**26
_FEW_STATES = 8
_FEW_EFFECTIVE_SAMPLES = 100


def sample(
    engine: Engine, n: int, evidence: Evidence | None, seed: Any, max_memory: float
) -> "pd.DataFrame":
    """The evidence's ancestors are drawn from their posterior, and the rest from their tables."""
    import pandas as pd

    n, flat, random = _count(n, "n", 0), engine.flat, generator(seed)
    dtype = _code_type(flat)
    if (needed := n * flat.visible * dtype.itemsize) > max_memory:
        raise TooLargeError(
            f"{n:,} rows need {byte_size(needed)}; the limit is {byte_size(max_memory)}",
            remedy=Remedy(
                "Draw fewer at a time, or raise max_memory",
                "Draw fewer at a time, or raise --max-memory",
            ),
        )
    findings = read_evidence(engine, evidence)
    known, drawn, run = findings.states(), np.empty(0, np.int64), None
    if findings.tags:
        program = engine.program(findings.tags, WHOLE | SINGLY)
        drawn, run = program.order, execute(engine, program, findings, max_memory, KEEP)
    settled = {*known, *drawn.tolist()}
    rest = [node for node in _parents_first(flat, range(len(flat.sizes))) if node not in settled]
    codes, tables = np.empty((flat.visible, n), dtype), _Tables(flat)
    for rows in _chunks(n, len(flat.sizes) + 16 * len(drawn)):
        states = np.empty((len(flat.sizes), rows.stop - rows.start), dtype)
        if run is not None:
            states[drawn] = run.states(random.random((len(drawn), states.shape[1])))
            states[list(known)] = np.array(list(known.values()))[:, None]
        for node in rest:
            states[node] = tables.draw(node, states, random)
        codes[:, rows] = states[: flat.visible]
    dtypes = {
        s: pd.CategoricalDtype(s) for s in {v.states for v in engine.model.variables.values()}
    }
    columns = {
        name: pd.Categorical.from_codes(column, dtype=dtypes[variable.states], validate=False)
        for name, variable, column in zip(
            engine.expansion.names, engine.expansion.variables, codes, strict=True
        )
    }
    return pd.DataFrame(columns, index=pd.RangeIndex(n), copy=False)


def approximate(
    engine: Engine, targets: str | Iterable[str], evidence: Evidence | None, samples: int, seed: Any
) -> Distribution:
    """Likelihood weighting: findings are set, not drawn, and weigh each row by their likelihood."""
    nodes, flat = read_targets(engine, targets), engine.flat
    check_joint(engine, nodes, QUERY_BYTES / 8)
    findings, samples = read_evidence(engine, evidence), _count(samples, "samples", 1)
    shape, random = flat.sizes[nodes].tolist(), generator(seed)
    order = _parents_first(flat, [*nodes, *(tag // ROLES for tag in findings.tags)])
    mass, squares = np.zeros((2, math.prod(shape)))  # of the weights, in units of exp(top)
    top, tables = -math.inf, _Tables(flat)
    for rows in _chunks(samples, len(flat.sizes)):
        states = np.empty((len(flat.sizes), rows.stop - rows.start), _code_type(flat))
        logs = _weighted_rows(tables, order, findings, states, random)
        if (highest := logs.max()) == -math.inf:
            continue
        shrink, top = math.exp(min(0.0, top - highest)), max(top, highest)
        cells, weights = np.ravel_multi_index(tuple(states[nodes]), shape), np.exp(logs - top)
        mass = mass * shrink + np.bincount(cells, weights, len(mass))
        squares = squares * shrink**2 + np.bincount(cells, weights**2, len(mass))
    if top == -math.inf:
        check_possible(engine, findings, QUERY_BYTES / 8)
        raise EvidenceError(
            f"none of {samples:,} samples agrees with the evidence: it is impossible, or too rare "
            "for this many. Draw more samples, or give fewer findings"
        )
    effective = mass.sum() ** 2 / squares.sum()
    if effective < _FEW_EFFECTIVE_SAMPLES:
        warn(
            f"the effective sample size is only {effective:.3g} of {samples:,}, so neither the "
            "estimate nor its standard error can be trusted. Draw more samples"
        )
    estimate = mass / mass.sum()
    spread = squares * (1 - estimate) ** 2 + (squares.sum() - squares) * estimate**2
    return labelled(engine, nodes, estimate, np.sqrt(np.maximum(spread, 0)) / mass.sum())


def _weighted_rows(
    tables: "_Tables",
    order: list[int],
    findings: Findings,
    states: np.ndarray,
    random: "np.random.Generator",
) -> np.ndarray:
    """Fill the states of the nodes in `order`, and return each row's log weight."""
    flat, logs = tables.flat, np.zeros(states.shape[1])
    slots = {tag // ROLES: slot for slot, tag in enumerate(findings.tags)}
    with np.errstate(divide="ignore"):
        for node in order:
            if node not in slots:
                states[node] = tables.draw(node, states, random)
                continue
            role, code = findings.tags[slots[node]] % ROLES, findings.codes[slots[node]]
            if role != SOFT and not flat.sums[node]:
                states[node] = code
                logs += np.log(flat.table_of(node)[:, code])[tables.rows(node, states)]
                continue
            states[node] = tables.draw(node, states, random)
            weights = (
                findings.likelihoods[code:][states[node]] if role == SOFT else states[node] == code
            )
            logs += np.log(weights, dtype=np.float64)
    return logs


class _Tables:
    """Draws a node's state in many rows at once, given its parents' states."""

    def __init__(self, flat: Flat) -> None:
        self.flat = flat
        self._bounds: dict[int, np.ndarray] = {}

    def rows(self, node: int, states: np.ndarray) -> np.ndarray:
        row = np.zeros(1, np.intp)
        for parent in self.flat.parents_of(node):
            row = row * self.flat.sizes[parent] + states[parent]
        return row

    def bounds(self, node: int) -> np.ndarray:
        """Cumulative probabilities by state and then by row. The last is exactly 1."""
        offset = self.flat.offsets[node]
        if offset not in self._bounds:
            cumulative = self.flat.table_of(node).T.cumsum(axis=0)
            self._bounds[offset] = np.ascontiguousarray(cumulative / cumulative[-1])
        return self._bounds[offset]

    def draw(self, node: int, states: np.ndarray, random: "np.random.Generator") -> np.ndarray:
        if self.flat.sums[node]:
            return np.asarray(states[self.flat.parents_of(node)].sum(axis=0))
        bounds, rows = self.bounds(node), self.rows(node, states)
        shares = random.random(count := states.shape[1])
        if len(bounds) <= _FEW_STATES:
            passed = np.zeros(count, np.int8)
            for bound in bounds[:-1]:
                passed += (shares >= bound.take(rows)).view(np.int8)
            return passed
        found, last = np.zeros(count, np.intp), len(bounds) - 1
        for bit in reversed(range(last.bit_length())):  # a binary search in every row
            probe = np.minimum(found + (2**bit - 1), last)
            found += (shares >= bounds.take(probe * bounds.shape[1] + rows)) * 2**bit
        return found


def _parents_first(flat: Flat, wanted: Iterable[int]) -> list[int]:
    """These nodes and their ancestors, each after its parents."""
    starts, parents = flat.starts.tolist(), flat.parents.tolist()
    order, seen = [], bytearray(len(flat.sizes))
    stack = sorted(wanted, reverse=True)
    while stack:
        node = stack.pop()
        if node < 0:
            order.append(~node)
        elif not seen[node]:
            seen[node] = True
            stack += [~node, *parents[starts[node] : starts[node + 1]]]
    return order


def _chunks(total: int, cells_per_row: int) -> Iterator[slice]:
    length = max(1, min(_CHUNK_ROWS, _CHUNK_CELLS // max(cells_per_row, 1)))
    with progress("Sampling", total) as advance:
        for start in range(0, total, length):
            yield slice(start, min(start + length, total))
            advance(min(length, total - start))


def _code_type(flat: Flat) -> np.dtype:
    return np.min_scalar_type(-int(flat.sizes.max(initial=1)) - 2)


def _count(value: Any, name: str, least: int) -> int:
    whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if not whole or value < least:
        raise BayesNetError(f"{name} is {value!r}: give a whole number, {least} or more")
    return int(value)
