"""Running a plan a slice at a time: once for each joint state of a few fixed nodes."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from operator import iadd
from typing import Any, NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import log
from bayesnet.base.progress import progress
from bayesnet.engine.limits import current_resources, thread_count
from bayesnet.engine.plan import ContractionPlan, Recipe, first_program
from bayesnet.engine.request import TIE, Goal, Request

Advance = Callable[[float], None]
Share = tuple[float, Any]
"""What some slices add up to: ln of their total, and whatever else the goal needs of them."""

_MOST_TASKS = 256


class Job(NamedTuple):
    """What to read from a slice's finished pass and its number, and how to merge two readings."""

    read: Callable[[native.Pass, int], Any]
    merge: Callable[[Any, Any], Any]
    in_logs: bool
    threads: int

    def forward(self, plan: ContractionPlan, number: int, advance: Advance) -> native.Pass:
        """The bar need not wait for the end of a long slice to appear."""
        return plan.forward(self.in_logs, self.threads, lambda _: advance(0), _states(plan, number))

    def shares(self, plan: ContractionPlan, numbers: range, advance: Advance) -> Iterator[Share]:
        for number in numbers:
            finished = self.forward(plan, number, advance)
            share = finished.log_total, self.read(finished, number)
            del finished  # its arena must go before the next is made, and before shares are added
            advance(1)
            yield share

    def add(self, one: Share, other: Share) -> Share:
        with np.errstate(over="ignore", invalid="ignore"):  # derivatives may be infinite
            return float(np.logaddexp(one[0], other[0])), self.merge(one[1], other[1])


class SlicedResult:
    """Of a plan that runs in slices. No pass is kept, so derivatives and draws run them again."""

    def __init__(self, plan: ContractionPlan, in_logs: bool) -> None:
        self._plan, self.in_logs = plan, in_logs
        self._job = Job(*_READINGS[plan.request.goal], in_logs, thread_count(None))
        self.log_total, self._value = self._over_slices(self._job)
        if plan.request.goal is Goal.BEST:
            self.log_total = self._value[0]
        self.drawn = [*plan.program.order, *plan.recipe.sliced]

    def _over_slices(self, job: Job) -> Share:
        from concurrent.futures import Executor

        plan, executor, numbers = self._plan, current_resources().executor, range(self._plan.slices)
        with progress("Slices", plan.slices) as advance:
            if executor is None:
                return reduce(job.add, job.shares(plan, numbers, advance))
            length = -(-plan.slices // _MOST_TASKS)
            parts = [numbers[start : start + length] for start in numbers[::length]]
            task = partial(_elsewhere, plan.factors, plan.posed, plan.recipe, job)
            shares = Executor.map(executor, task, parts)  # Dask's own would hold every share
            return reduce(job.add, _counted(shares, parts, advance))

    def log_joint(self) -> np.ndarray:
        return self._value - self.log_total

    def joint(self) -> np.ndarray:
        joint = self.log_joint()
        return np.exp(joint, out=joint)

    marginals = joint

    def derivatives(self, entries: np.ndarray, log_weight: float, likelihoods: bool) -> np.ndarray:
        read = partial(_read_derivatives, entries, log_weight - self.log_total, likelihoods)
        return self._over_slices(self._job._replace(read=read, merge=np.add))[1]

    def best(self) -> dict[int, int]:
        _, number, states = self._value
        return dict(zip(self.drawn, [*states, *_states(self._plan, number)], strict=True))

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        """Draw each column's slice first, and then run again the slices that were drawn."""
        plan, free = self._plan, len(self._plan.program.order)
        shares = np.exp(np.array(self._value) - self.log_total)
        numbers = random.choice(plan.slices, count, p=shares / shares.sum())
        draws = np.empty((len(self.drawn), count), np.int64)
        draws[free:] = np.unravel_index(numbers, plan.slice_sizes)
        distinct = np.unique(numbers).tolist()
        with progress("Slices", len(distinct)) as advance:
            for number in distinct:
                columns = np.flatnonzero(numbers == number)
                uniforms = random.random((free, len(columns)))
                draws[:free, columns] = self._job.forward(plan, number, advance).states(uniforms)
                advance(1)
        return draws


def _states(plan: ContractionPlan, number: int) -> list[int]:
    return [int(state) for state in np.unravel_index(number, plan.slice_sizes)]


def _elsewhere(
    factors: native.Factors, posed: Request, recipe: Recipe, job: Job, numbers: range
) -> Share:
    """A task for an executor. A program cannot be pickled, so it is made again here."""
    first = ContractionPlan(posed, posed, factors, first_program(factors, posed))
    return reduce(job.add, job.shares(first.following(recipe), numbers, lambda _: None))


def _counted(shares: Iterable[Share], parts: list[range], advance: Advance) -> Iterator[Share]:
    for part, share in zip(parts, shares, strict=True):
        advance(len(part))
        yield share


def _read_joint(finished: native.Pass, number: int) -> np.ndarray:
    return finished.log_result() + finished.log_scale


def _read_marginals(finished: native.Pass, number: int) -> np.ndarray | float:
    if finished.log_total == -math.inf:
        return -math.inf
    return log(finished.marginals()) + finished.log_total


def _read_best(finished: native.Pass, number: int) -> tuple[float, int, list[int]]:
    return finished.log_total, number, finished.states()[:, 0].tolist()


def _better(one: tuple, other: tuple) -> tuple:
    return other if other[0] > one[0] + TIE else one


def _read_total(finished: native.Pass, number: int) -> list[float]:
    return [finished.log_total]


def _read_derivatives(
    entries: np.ndarray, log_weight: float, likelihoods: bool, finished: native.Pass, number: int
) -> np.ndarray:
    """A slice of probability 0 has derivatives too, by the entries that make it so."""
    return finished.derivatives(entries, log_weight + finished.log_scale, likelihoods)


_READINGS: dict[Goal, tuple[Callable, Callable]] = {
    Goal.POSTERIOR: (_read_joint, np.logaddexp),
    Goal.TOTAL: (_read_joint, np.logaddexp),
    Goal.DERIVATIVES: (_read_joint, np.logaddexp),
    Goal.MARGINALS: (_read_marginals, np.logaddexp),
    Goal.BEST: (_read_best, _better),
    Goal.DRAWS: (_read_total, iadd),
}
