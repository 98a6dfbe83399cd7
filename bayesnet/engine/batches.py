"""Running one request over many rows: in groups that share a plan, in batches, on threads.

Rows go through one plan side by side, as lanes, with a mask for each column that has gaps. In a
dense network that plan can cost far more than one made for a row's own pattern of gaps, which fixes
every observed axis; then the rows are grouped by pattern instead. Where even that is costly, each
row is a request of its own, which can be simplified under its findings and sliced.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple, TypeVar

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import positions_by_group
from bayesnet.base.progress import progress
from bayesnet.engine import costs
from bayesnet.engine.engine import Engine
from bayesnet.engine.limits import memory_limit, thread_count, too_large
from bayesnet.engine.plan import ContractionPlan, plan
from bayesnet.engine.refining import searched
from bayesnet.engine.request import Goal, Request
from bayesnet.engine.run import run

T = TypeVar("T")
Rows = slice | np.ndarray

_CACHE_BYTES = 2**19  # an arena that fits the processor's cache
_FEWEST_LANES, _MOST_LANES, _LANE_BYTES = 16, 256, 2**24
_TASK_OPERATIONS = 2e7  # some milliseconds: short enough for Ctrl-C, long enough for a thread
_PLANNING_OPERATIONS = 20_000  # what a pattern's own plan costs, in products done in lanes
_PLANNING_OPERATIONS_PER_FINDING = 2_000


class Lanes:
    """A finished forward pass over some rows. Its arrays have a column for each."""

    def __init__(self, shared: ContractionPlan, codes: np.ndarray, rows: Rows) -> None:
        self._pass = native.run_lanes(shared.factors, shared.program, codes, shared.keeps_factors)
        self._plan, self.rows = shared, rows

    def log_totals(self) -> np.ndarray:
        return self._pass.log_totals()

    def joints(self) -> np.ndarray:
        return self._pass.result().reshape(-1, len(self.log_totals()))

    def best(self) -> tuple[list[int], np.ndarray]:
        """Some nodes, and a row of best states for each of them that was maximised."""
        return self._plan.order, self._pass.states()

    def draw(self, known: np.ndarray, count: int, random: "np.random.Generator") -> np.ndarray:
        """Copies of `known`, which has each node's state or -1, with a joint draw in the gaps."""
        order, states = self._plan.order, np.maximum(known, 0)[None].repeat(count, axis=0)
        shares = -1.0 - known[order]
        gaps = np.flatnonzero(shares == 0)
        for copy, uniforms in zip(states, random.random((count, len(gaps))), strict=True):
            shares.put(gaps, uniforms)
            copy[order] = self._pass.states(shares)
        return states

    def add_counts(self, totals: np.ndarray, weights: np.ndarray) -> None:
        """Add the possible rows' expected counts to totals laid out as `Flat.values`."""
        self._pass.add_counts(totals, weights)


class _OneRow(Lanes):
    def __init__(self, own: ContractionPlan, row: int) -> None:
        self._result, self.rows = run(own), slice(row, row + 1)
        self._is_possible = self._result.log_total > -np.inf

    def log_totals(self) -> np.ndarray:
        return np.array([self._result.log_total])

    def joints(self) -> np.ndarray:
        return self._result.joint()[:, None] if self._is_possible else np.zeros((1, 1))

    def best(self) -> tuple[list[int], np.ndarray]:
        best = self._result.best() if self._is_possible else {}
        return list(best), np.array(list(best.values()), int)[:, None]

    def draw(self, known: np.ndarray, count: int, random: "np.random.Generator") -> np.ndarray:
        states = np.maximum(known, 0)[None].repeat(count, axis=0)
        if self._is_possible:
            states[:, self._result.drawn, 0] = self._result.draw(count, random).T
        return states


class _Task(NamedTuple):
    """Rows that share a plan, and the columns that it reads. With no lanes, each has its own."""

    plan: ContractionPlan
    columns: Rows
    rows: range | np.ndarray
    lanes: int = 0


def run_rows(
    engine: Engine,
    request: Request,
    nodes: Sequence[int],
    codes: np.ndarray,
    work: Callable[[Iterator[Lanes]], T],
    gather: Callable[[T], object] = lambda result: None,
    threads: int | None = None,
) -> None:
    """Hand `work` the forward passes a batch at a time, and `gather` its results in order.

    `request` has no findings of its own: `codes[i, row]` is the state of `nodes[i]`, or -1.
    """
    observed = np.array(nodes, int)
    total, threads = codes.shape[1], thread_count(threads)
    if not total:
        return

    def do(batch: list[_Task]) -> T:
        if batch[0].lanes:
            return work(lanes for task in batch for lanes in _passes(codes, task))
        row = int(batch[0].rows[0])
        pairs = zip(observed.tolist(), codes[:, row].tolist(), strict=True)
        own = plan(engine, request._replace(findings={node: s for node, s in pairs if s >= 0}))
        return work(iter([_OneRow(own, row)]))

    with progress("Rows", total) as advance, ThreadPoolExecutor(threads) as pool:
        for batches in _rounds(_batches(_groups(engine, request, observed, codes)), threads):
            results = pool.map(do, batches) if len(batches) > 1 else map(do, batches)
            for batch, result in zip(batches, results, strict=True):
                gather(result)
                advance(sum(len(task.rows) for task in batch))


def _index(rows: range | np.ndarray) -> Rows:
    """NumPy takes a slice as a view, and would copy a range."""
    return slice(rows.start, rows.stop) if isinstance(rows, range) else rows


def _passes(codes: np.ndarray, task: _Task) -> Iterator[Lanes]:
    codes = codes[:, _index(task.rows)][task.columns]
    for start in range(0, codes.shape[1], task.lanes):
        rows = _index(task.rows[start : start + task.lanes])
        yield Lanes(task.plan, codes[:, start : start + task.lanes], rows)


def _rounds(batches: Iterator[list[_Task]], threads: int) -> Iterator[list[list[_Task]]]:
    """Batches to run at the same time. How rows are batched does not depend on `threads`."""
    together: list[list[_Task]] = []
    memory, most = 0.0, 4 * threads if threads > 1 else 1
    for batch in batches:
        # A pass lives on while the next one runs.
        needed = 2 * max(task.plan.peak_bytes * (task.lanes or np.inf) for task in batch)
        if together and (len(together) >= most or not memory + needed < memory_limit()):
            yield together
            together, memory = [], 0.0
        together.append(batch)
        memory += needed
    yield together


def _batches(groups: Iterator[_Task]) -> Iterator[list[_Task]]:
    batch: list[_Task] = []
    operations = 0.0
    for shared, columns, rows, _ in groups:
        is_costly = shared.operations > costs.WORTH_SEARCHING or shared.peak_bytes > memory_limit()
        if is_costly and shared.request.goal is not Goal.COUNTS:
            yield from ([_Task(shared, columns, rows[i : i + 1])] for i in range(len(rows)))
            continue
        if (better := searched(shared)).peak_bytes <= max(memory_limit(), shared.peak_bytes):
            shared = better
        lanes = _lanes(shared)
        each = shared.operations + 10 * shared.program.n_steps
        length = lanes * max(1, int(_TASK_OPERATIONS / (each * lanes)))
        for start in range(0, len(rows), length):
            batch.append(_Task(shared, columns, rows[start : start + length], lanes))
            operations += max(len(batch[-1].rows), _FEWEST_LANES) * each
            if operations >= _TASK_OPERATIONS / 2:
                yield batch
                batch, operations = [], 0.0
    if batch:
        yield batch


def _lanes(shared: ContractionPlan) -> int:
    needed = shared.peak_bytes
    if needed > memory_limit() or not shared.program.feasible:
        raise too_large(needed)
    lanes = min(max(_CACHE_BYTES / needed, 4 * _FEWEST_LANES), _MOST_LANES)
    lanes = min(lanes, _LANE_BYTES / needed, memory_limit() / (4 * needed))
    return int(lanes) // _FEWEST_LANES * _FEWEST_LANES or 1


def _groups(
    engine: Engine, request: Request, nodes: np.ndarray, codes: np.ndarray
) -> Iterator[_Task]:
    """Plans, each with the columns that it reads and the rows that it answers. No lanes yet."""
    total = codes.shape[1]

    def plan_for(columns: np.ndarray, gaps: np.ndarray | bool = False) -> ContractionPlan:
        kinds = np.where(gaps, native.IN_SOME_ROWS, np.full(len(columns), native.IN_EVERY_ROW))
        findings = dict(zip(nodes[columns].tolist(), kinds.tolist(), strict=True))
        return plan(engine, request._replace(findings=findings))

    used = np.flatnonzero(codes.max(axis=1) >= 0)
    gaps = (codes.min(axis=1) < 0)[used]
    shared = plan_for(used, gaps)
    cost = shared.operations if shared.peak_bytes <= memory_limit() else np.inf
    own: float = _PLANNING_OPERATIONS + _PLANNING_OPERATIONS_PER_FINDING * len(used)
    if cost > own and gaps.any():
        probes = np.unique(np.linspace(0, total - 1, 3).astype(int))
        each = [plan_for(np.flatnonzero(codes[:, row] >= 0)).operations for row in probes]
        own += 3 * sum(each) / len(each)
    if cost <= own or not gaps.any():
        yield _Task(shared, used if len(used) < len(nodes) else slice(None), range(total))
        return
    for rows in by_pattern(codes >= 0):
        columns = np.flatnonzero(codes[:, rows[0]] >= 0)
        yield _Task(plan_for(columns), columns, rows)


def by_pattern(present: np.ndarray) -> Iterable[np.ndarray]:
    """The rows in groups that have the same cells. `present` is laid out as codes are."""
    patterns = np.ascontiguousarray(np.packbits(present, axis=0).T)
    _, which = np.unique(patterns.view(f"V{patterns.shape[1]}").ravel(), return_inverse=True)
    return positions_by_group(which)
