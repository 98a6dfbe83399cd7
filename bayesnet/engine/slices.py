"""Running a plan a slice at a time: once for each joint state of a few fixed nodes."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import log
from bayesnet.base.progress import progress
from bayesnet.engine.limits import current_resources, thread_count
from bayesnet.engine.plan import ContractionPlan, Recipe, first_program
from bayesnet.engine.request import TIE, Goal, Request

Advance = Callable[[float], None]
Share = tuple[list[float], Any]
"""Of some slices: ln of the total of each, and the sum of what was read from them."""

_MOST_TASKS = 256


class Job(NamedTuple):
    """What to read from each slice's pass, how readings add up, and how the passes are run."""

    read: Callable[[native.Pass], Any]
    add: np.ufunc
    keep: bool
    in_logs: bool
    threads: int

    def forward(self, plan: ContractionPlan, number: int, advance: Advance) -> native.Pass:
        """The bar need not wait for the end of a long slice to appear."""
        findings = [*plan.posed.findings.values(), *_states(plan, number)]
        options = self.keep, self.in_logs, self.threads, lambda _: advance(0)
        return native.run(plan.factors, plan.program, findings, *options)

    def share(self, plan: ContractionPlan, number: int, advance: Advance) -> Share:
        finished = self.forward(plan, number, advance)
        return [finished.log_total], self.read(finished)

    def summed(self, shares: Iterable[Share], advance: Advance) -> Share:
        totals, value = [], self.add.identity
        for some, reading in shares:
            totals += some
            with np.errstate(over="ignore", invalid="ignore"):  # derivatives may be infinite
                value = self.add(value, reading)
            advance(len(some))
        return totals, value

    def run(self, plan: ContractionPlan, numbers: range, advance: Advance) -> Share:
        return self.summed((self.share(plan, number, advance) for number in numbers), advance)


class SlicedResult:
    """Of a plan that runs in slices. No pass is kept, so those that are needed are run again."""

    def __init__(self, plan: ContractionPlan, in_logs: bool) -> None:
        self._plan, self.in_logs = plan, in_logs
        is_marginal = plan.request.goal is Goal.MARGINALS
        read = _read_marginals if is_marginal else _read_joint
        self._job = Job(read, np.logaddexp, True, in_logs, thread_count(None))
        totals, self._logs = self._over_slices(self._job._replace(keep=is_marginal))
        self._totals = np.array(totals)
        combine = np.maximum if plan.request.goal is Goal.BEST else np.logaddexp
        self.log_total = float(combine.reduce(self._totals))
        self.drawn = [*plan.program.order, *plan.recipe.sliced]

    def _over_slices(self, job: Job) -> Share:
        from concurrent.futures import Executor

        plan, executor, numbers = self._plan, current_resources().executor, range(self._plan.slices)
        with progress("Slices", plan.slices) as advance:
            if executor is None:
                return job.run(plan, numbers, advance)
            length = -(-plan.slices // _MOST_TASKS)
            parts = [numbers[start : start + length] for start in numbers[::length]]
            task = partial(_elsewhere, plan.factors, plan.posed, plan.recipe, job)
            shares = Executor.map(executor, task, parts)  # Dask's own would hold every share
            return job.summed(shares, advance)

    def log_joint(self) -> np.ndarray:
        return self._logs - self.log_total

    def joint(self) -> np.ndarray:
        joint = self.log_joint()
        return np.exp(joint, out=joint)

    def marginals(self) -> np.ndarray:
        return np.exp(self._logs[:-1] - self._logs[-1])

    def derivatives(self, entries: np.ndarray, log_weight: float, likelihoods: bool) -> np.ndarray:
        read = partial(_read_derivatives, entries, log_weight - self.log_total, likelihoods)
        return self._over_slices(self._job._replace(read=read, add=np.add))[1]

    def best(self) -> dict[int, int]:
        number = int(np.argmax(self._totals >= self.log_total - TIE))
        states = self._job.forward(self._plan, number, lambda _: None).states()[:, 0].tolist()
        return dict(zip(self.drawn, [*states, *_states(self._plan, number)], strict=True))

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        """Draw each column's slice first, and then the other nodes within it."""
        plan, free = self._plan, len(self._plan.program.order)
        shares = np.exp(self._totals - self.log_total)
        numbers = random.choice(plan.slices, count, p=shares / shares.sum())
        draws = np.empty((len(self.drawn), count), np.int64)
        distinct = np.unique(numbers).tolist()
        with progress("Slices", len(distinct)) as advance:
            for number in distinct:
                columns = np.flatnonzero(numbers == number)
                uniforms = random.random((free, len(columns)))
                draws[:free, columns] = self._job.forward(plan, number, advance).states(uniforms)
                draws[free:, columns] = np.array(_states(plan, number))[:, None]
                advance(1)
        return draws


def _states(plan: ContractionPlan, number: int) -> list[int]:
    return [int(state) for state in np.unravel_index(number, [*plan.recipe.sliced.values()])]


def _elsewhere(
    factors: native.Factors, posed: Request, recipe: Recipe, job: Job, numbers: range
) -> Share:
    """A task for an executor. A program cannot be pickled, so it is made again here."""
    first = ContractionPlan(posed, posed, factors, first_program(factors, posed))
    return job.run(first.following(recipe), numbers, lambda _: None)


def _read_joint(finished: native.Pass) -> np.ndarray:
    return finished.result(in_logs=True) + finished.log_scale


def _read_marginals(finished: native.Pass) -> np.ndarray | float:
    """The total goes last. Rounded as they are, it leaves a certain state at exactly 1."""
    if finished.log_total == -math.inf:
        return -math.inf
    return log(np.append(finished.marginals(), 1)) + finished.log_total


def _read_derivatives(
    entries: np.ndarray, log_weight: float, likelihoods: bool, finished: native.Pass
) -> np.ndarray:
    """A slice of probability 0 has derivatives too, by the entries that make it so."""
    return finished.derivatives(entries, log_weight + finished.log_scale, likelihoods)
