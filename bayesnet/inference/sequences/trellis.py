"""Runs along one plate, by the forward-backward algorithm, at a cost in proportion to the rows.

A row's unknowns are the unobserved variables that join it to other rows: the plate's outer parents,
and what is carried over from the step before and to the next. A **case** is a row with a state for
each of its unknowns. The engine finds each case's likelihood in the network of one step, once for
all the rows that are alike. Forward-backward then weighs the cases against each other, and the
weighted cases are complete enough for the engine to count.
"""

from collections.abc import Sequence
from functools import cached_property

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import counted_off, representatives
from bayesnet.compile import steps
from bayesnet.data.distinct import combined
from bayesnet.data.encoding import EMPTY
from bayesnet.data.runs import Runs
from bayesnet.engine import Engine, memory_limit, resources
from bayesnet.inference.rows import coded
from bayesnet.inference.sequences.unrolled import Codes, Piece, empty_codes
from bayesnet.model.model import Model

_BYTES_PER_CASE = 64  # besides its codes
_UNKNOWN = -2  # an empty cell whose states are tried in turn
# Past these, a plan for the whole run does better: it never forms the joint of the unknowns.
_CASES, _CASES_PER_ROW = 2**21, 16
_CASES_PER_STEP_UNROLLED, _MOST_CASES = 256, 2**25  # but unrolling a very long run costs too
_TRANSITIONS, _TRANSITIONS_PER_ROW = 2**26, 2**14


class _Patterns:
    """The distinct ones among some rows of a kind of step, with a line of codes for each node.

    The first `given` nodes are uniform roots that only stand in for something.
    """

    def __init__(
        self, step: steps.Step, nodes: list[int], lines: np.ndarray, rows: np.ndarray, given: int
    ) -> None:
        codes = lines[nodes].take(rows, axis=1)
        self.engine, self.nodes, self.rows = Engine(step), nodes, rows
        self.of_row = combined([np.zeros(len(rows), np.int8), *codes])
        self.codes = codes.take(representatives(self.of_row), axis=1)
        self.sizes = self.engine.flat.sizes[nodes]
        self.counts = _joint_sizes(self.sizes, self.codes)  # of each one's cases
        self.correction = np.log(self.sizes[:given]) @ (self.codes[:given] != EMPTY)

    @cached_property
    def cases(self) -> np.ndarray:
        """Those of each pattern in turn, with the last line's state changing fastest."""
        pattern, number = counted_off(self.counts)
        codes = self.codes.take(pattern, axis=1)
        for line, size in zip(codes[::-1], self.sizes[::-1], strict=True):
            unknown = np.flatnonzero(line == _UNKNOWN)
            number[unknown], line[unknown] = np.divmod(number[unknown], size)
        return codes

    def log_cases(self, engine: Engine) -> np.ndarray:
        """The cases with gaps go apart, or every case would pay for summing over them."""
        logs, has_gap = np.empty(self.cases.shape[1]), (self.cases == EMPTY).any(axis=0)
        for part in has_gap, ~has_gap:
            logs[part] = coded.log_likelihoods(engine, self.nodes, self.cases.compress(part, 1))
        return logs


class Trellis:
    """Runs of a model whose steps are all alike, and in which nothing summarises the plate."""

    def __init__(self, model: Model, runs: Runs, codes: Codes, target: str) -> None:
        [plate] = runs.members
        self._runs = runs
        outer, carried = steps.outer_parents(model, plate), steps.carried_over(model, plate)
        outside = [v for v in model.variables.values() if plate not in v.plates]
        self._target_is_outer = any(variable.name == target for variable in outside)
        # The target is the joint state's last axis, so beliefs sum over `state % states`.
        if target:
            group = outer if self._target_is_outer else carried
            group[:] = [*(name for name in group if name != target), target]
        self._target_size = len(model.variables[target].states) if target else 0
        first = steps.Step.of(model, plate, first=True)
        cut = model.updated(steps.uniform(variable, variable.name) for variable in outside)
        later = steps.Step.of(cut, plate, first=False, carried=carried)

        outers, carries = first.select(outer), first.select(carried)
        roots = [root for name in carried for root in later.before(name)]
        lines = empty_codes(model, later.size, len(runs.run))
        for name, line in codes.items():
            lines[first.select(name)] = line
        sought = first.select(target or [])
        _mark_unknowns(lines, later, runs, outers, dict(zip(roots, carries, strict=True)), sought)

        plain = sorted(set(first.select(codes)).difference(outers, carries))
        inner = sorted(set(plain).difference(first.select(v.name for v in outside)))
        following = np.flatnonzero(runs.follows)
        given = outers + roots
        self._kinds = starting, going_on = (
            _Patterns(first, outers + plain + carries, lines, runs.starts, given=0),
            _Patterns(later, given + inner + carries, lines, following, given=len(given)),
        )
        self.pieces = [Piece(k.engine, k.nodes, np.maximum(k.codes, EMPTY)) for k in self._kinds]
        self._counts = np.append(starting.counts, going_on.counts)
        self._pattern = np.empty(len(runs.run), np.int64)  # by row
        self._pattern[runs.starts] = starting.of_row
        self._pattern[following] = going_on.of_row + len(starting.counts)
        sizes = starting.engine.flat.sizes
        self._copies = _joint_sizes(sizes[outers], lines[:, runs.starts][outers])
        self._widths = _joint_sizes(sizes[carries], lines[carries])

    def is_affordable(self) -> bool:
        rows, cases = len(self._pattern), self._counts.sum(dtype=float)
        if cases * (_BYTES_PER_CASE + len(self._kinds[1].nodes)) > memory_limit():
            return False
        longest = np.diff(self._runs.starts, append=rows).max()
        to_unroll = min(_CASES_PER_STEP_UNROLLED * longest, _MOST_CASES)
        few_cases = cases <= max(_CASES, _CASES_PER_ROW * rows, to_unroll)
        transitions = self._counts[self._pattern].sum(dtype=float)
        return few_cases and transitions <= max(_TRANSITIONS, _TRANSITIONS_PER_ROW * rows)

    def piece_weights(self, weights: np.ndarray) -> list[np.ndarray]:
        by_row = weights[self._runs.run]
        return [np.bincount(k.of_row, by_row[k.rows], len(k.counts)) for k in self._kinds]

    def log_likelihoods(self) -> np.ndarray:
        logs, scales = self._log_cases()
        return self._by_run(self._pass(logs)[0])[0] + scales

    def posteriors(self) -> np.ndarray:
        logs, _ = self._log_cases()
        totals, shares = self._by_run(self._pass(logs)[0])
        if self._target_is_outer:
            run, copy = self._paths
            beliefs = np.zeros((len(totals), self._target_size))
            np.add.at(beliefs, (run, copy % self._target_size), shares)
            beliefs = beliefs[self._runs.run]
        else:
            *_, beliefs = self._pass(logs, weights=shares)
        beliefs[totals[self._runs.run] == -np.inf] = np.nan
        return beliefs

    def filtered(self, seen: np.ndarray) -> np.ndarray:
        """The posteriors from the rows so far. The target is `seen` after its own row."""
        *_, joint = self._pass(self._log_cases()[0], seen=seen)
        with np.errstate(invalid="ignore"):
            return np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))

    def expected_counts(
        self, engines: Sequence[Engine], weights: np.ndarray, threads: int | None
    ) -> tuple[list[np.ndarray], np.ndarray]:
        with resources(threads=threads):
            logs, scales = self._log_cases(engines)
        run, _ = self._paths
        shares = 1.0 if len(run) == len(weights) else self._by_run(self._pass(logs)[0])[1]
        log_totals, by_case, _ = self._pass(logs, weights=weights[run] * shares)
        by_kind = np.split(by_case, [self._kinds[0].counts.sum()])
        counts = [
            coded.expected_counts(engine, kind.nodes, kind.cases, own, threads)[0]
            for engine, kind, own in zip(engines, self._kinds, by_kind, strict=True)
        ]
        return counts, self._by_run(log_totals)[0] + scales

    @cached_property
    def _paths(self) -> tuple[np.ndarray, np.ndarray]:
        """A run is passed once for each joint state of its outer unknowns: the run, and which."""
        return counted_off(self._copies)

    def _log_cases(self, engines: Sequence[Engine] = ()) -> tuple[np.ndarray, np.ndarray]:
        """ln P(case) minus the highest in its pattern, and each run's sum of what was taken off."""
        pairs = zip(engines or [kind.engine for kind in self._kinds], self._kinds, strict=True)
        logs = np.concatenate([kind.log_cases(engine) for engine, kind in pairs])
        tops = np.maximum.reduceat(logs, self._counts.cumsum() - self._counts)
        tops[tops == -np.inf] = 0
        scales = tops + np.concatenate([kind.correction for kind in self._kinds])
        logs -= tops.repeat(self._counts)
        return logs, np.add.reduceat(scales[self._pattern], self._runs.starts)

    def _pass(
        self, logs: np.ndarray, weights: np.ndarray | None = None, seen: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """ln P(path), how often each case is expected, and each row's beliefs."""
        (run, copy), bounds = self._paths, np.append(self._runs.starts, len(self._pattern))
        paths = np.stack([bounds[run], bounds[run + 1], copy], axis=1)
        offsets = (self._counts.cumsum() - self._counts)[self._pattern]
        target = self._target_size, seen, self._target_is_outer
        return native.forward_backward(logs, offsets, self._widths, paths, weights, *target)

    def _by_run(self, log_totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """From the paths' log likelihoods: the runs', and each path's share of its run."""
        run, copy = self._paths
        totals = np.logaddexp.reduceat(log_totals, np.flatnonzero(copy == 0))
        return totals, np.exp(log_totals - np.where(totals > -np.inf, totals, 0)[run])


def _mark_unknowns(
    lines: np.ndarray,
    later: steps.Step,
    runs: Runs,
    outers: list[int],
    carried: dict[int, int],
    sought: list[int],
) -> None:
    """Mark the empty cells that join rows, and fill the roots' lines from the rows before.

    A cell with nothing observed or sought below it stays empty, and so adds no work and no counts.
    """
    follows, wanted = runs.follows, lines >= 0
    wanted[sought] = True
    wanted[[root for root, node in carried.items() if node in sought]] = follows
    waiting = {node: np.flatnonzero(line) for node, line in enumerate(wanted)}
    while waiting:
        node, at = waiting.popitem()
        parents = later.parents[node]
        if node in carried:  # a root stands for its variable in the row before
            at, parents = at[follows[at]] - 1, [carried[node]]
        for parent in parents:
            if len(fresh := at[~wanted[parent, at]]):
                wanted[parent, fresh] = True
                waiting[parent] = np.append(waiting.get(parent, fresh[:0]), fresh)
    for node in outers:
        in_run = np.logical_or.reduceat(wanted[node], runs.starts)[runs.run]
        lines[node, in_run & (lines[node] < 0)] = _UNKNOWN
    for root, node in carried.items():
        needed = np.append((wanted[root] & follows)[1:], False) | (node in sought)
        lines[node, needed & (lines[node] < 0)] = _UNKNOWN
        lines[root, 1:] = np.where(follows[1:], lines[node, :-1], EMPTY)


def _joint_sizes(sizes: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """For each column, how many joint states its unknowns have, up to a number past any limit."""
    joint = np.ones(codes.shape[1], np.int64)
    for size, line in zip(sizes, codes, strict=True):
        joint[line == _UNKNOWN] *= size
        np.minimum(joint, 2**32, out=joint)
    return joint
