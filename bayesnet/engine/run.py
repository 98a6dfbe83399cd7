"""Running a plan within its limits, and reading the answers from the run."""

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import _bayesnet_native as native
import numpy as np

from bayesnet.base.arrays import pick
from bayesnet.base.progress import progress
from bayesnet.compile.flat import Flat
from bayesnet.engine import costs, limits
from bayesnet.engine.plan import ContractionPlan
from bayesnet.engine.refining import refined, work
from bayesnet.engine.request import TIE, Request, observed
from bayesnet.engine.simplifying import Reduction, simplified, working_bytes
from bayesnet.engine.slices import Advance, SlicedResult

if TYPE_CHECKING:
    from bayesnet.engine.rewiring import Wiring

T = TypeVar("T")
_SPARE_BYTES = 2**25  # to find out, under a tiny limit, how much memory a request really needs


def run(first: ContractionPlan, *, in_logs: bool = False) -> "Result":
    """Improve the plan if it is costly, check it against the limits, and run it.

    Logarithms are used where numbers would be lost without them, and wherever `in_logs` asks.
    """
    plan, was_too_large = refined(first)
    if (needed := plan.peak_bytes) > limits.memory_limit() or needed == math.inf:
        if max(limits.memory_limit(), _SPARE_BYTES) < (least := working_bytes(first)) < needed:
            raise limits.too_large(least, or_more=True)  # what simplifying leaves is not known
        if limits.memory_limit() < _SPARE_BYTES < needed:
            with limits.within(_SPARE_BYTES):
                needed = min(needed, simplified(first).peak_bytes)
        raise limits.too_large(needed)
    if was_too_large and work(plan) > limits.current_resources().operations:
        raise limits.too_long(work(plan))
    finished = SlicedResult(plan, in_logs) if plan.recipe.sliced else _WholeResult(plan, in_logs)
    if plan.wiring and plan.flat:
        return _RewiredResult(plan.flat, plan.wiring, finished)
    return _ReducedResult(plan.request, plan.reduction, finished) if plan.reduction else finished


class _WholeResult:
    """A finished forward pass, from which to read what the request's goal promised.

    `log_total` is ln of the sum that normalised the result, or of the best states' probability. If
    it is -inf, nothing else has a meaning. Sliced and simplified plans' results read the same way.
    """

    def __init__(self, plan: ContractionPlan, in_logs: bool) -> None:
        self._program = program = plan.program
        findings, keep = plan.posed.findings.values(), plan.keeps_factors
        threads = 1 if program.operations <= costs.CHEAP_OPERATIONS else limits.thread_count(None)
        forward = partial(native.run, plan.factors, program, findings, keep, in_logs, threads)
        self._pass = self._with_a_bar("Summing", forward)
        self.log_total, self.in_logs = self._pass.log_total, self._pass.logs

    def _with_a_bar(self, title: str, work: Callable[[Advance | None], T]) -> T:
        if self._program.operations <= costs.CHEAP_OPERATIONS:
            return work(None)
        with progress(title, self._program.operations) as advance:
            return work(advance)

    def joint(self) -> np.ndarray:
        """The posterior of the kept nodes, as a new flat array."""
        return self._pass.result()

    def log_joint(self) -> np.ndarray:
        """Its logarithm, which keeps entries that are too small for a float."""
        return self._pass.result(in_logs=True)

    def marginals(self) -> np.ndarray:
        """Those of the wanted and the observed nodes, as `Engine.state_offsets` lays them out."""
        return self._with_a_bar("Summing in reverse", self._pass.marginals)

    def derivatives(self, entries: np.ndarray, log_weight: float, likelihoods: bool) -> np.ndarray:
        """The gradient of the marked entries of the result before it was normalised.

        It is divided by the total and multiplied by exp(`log_weight`). It is laid out as
        `Flat.values` or, with `likelihoods`, as the findings' likelihoods end to end.
        """
        backward = partial(self._pass.derivatives, entries, log_weight, likelihoods)
        return self._with_a_bar("Summing in reverse", backward)

    def best(self) -> dict[int, int]:
        """The best state of each maximised node that has a choice of states."""
        return dict(zip(self._program.order, self._pass.states()[:, 0].tolist(), strict=True))

    @property
    def drawn(self) -> list[int]:
        """The nodes that `draw` gives states to: the unobserved ancestors of the findings."""
        return self._program.order

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        """A row for each of `drawn`, and a column for each draw from their posterior."""
        return self._pass.states(random.random((len(self.drawn), count)))


class _ReducedResult:
    """The result of a simplified plan, translated back to the original states."""

    def __init__(
        self, request: Request, reduction: Reduction, inner: _WholeResult | SlicedResult
    ) -> None:
        self._request, self._reduction, self._inner = request, reduction, inner
        self.log_total, self.in_logs = inner.log_total + reduction.log_constant, inner.in_logs
        self._settled = {node: left[0] for node, left in reduction.states.items() if len(left) == 1}

    def joint(self) -> np.ndarray:
        return self._widened(self._inner.joint(), 0.0)

    def log_joint(self) -> np.ndarray:
        return self._widened(self._inner.log_joint(), -np.inf)

    def _widened(self, values: np.ndarray, zero: float) -> np.ndarray:
        keep, states = self._request.keep, self._reduction.states
        shape = self._reduction.flat.sizes[list(keep)].tolist()
        left = [states.get(node, [0]) for node in keep]
        if math.prod(shape) == len(values):
            return values
        whole = np.full(math.prod(shape), zero)
        whole.reshape(shape)[np.ix_(*left)] = values.reshape(list(map(len, left)))
        return whole

    def marginals(self) -> np.ndarray:
        flat, own_sizes = self._reduction.flat, self._reduction.sizes
        sizes, places = flat.sizes[: flat.visible], {}  # from the simpler vector to the original
        starts, ends = (sizes.cumsum() - sizes).tolist(), own_sizes.cumsum().tolist()
        fixed = {node: [state] for node, state in observed(self._request.findings).items()}
        for node, left in (fixed | self._reduction.states).items():
            if node < flat.visible:
                for place, state in enumerate(left, ends[node] - len(left)):
                    places[place] = starts[node] + state
        vector = np.repeat(sizes == 1, sizes).astype(float)
        vector[list(places.values())] = self._inner.marginals()[list(places)]
        return vector

    def derivatives(self, entries: np.ndarray, log_weight: float, likelihoods: bool) -> np.ndarray:
        raise AssertionError("a request for derivatives is never simplified")

    def best(self) -> dict[int, int]:
        states = self._reduction.states
        best = {node: states[node][at] for node, at in self._inner.best().items()} | self._settled
        for node, scope, left, values in reversed(self._reduction.trail):
            axes = zip(scope, left, strict=True)
            line = values[tuple(slice(None) if n == node else s.index(best[n]) for n, s in axes)]
            best[node] = left[scope.index(node)][int(np.argmax(line >= line.max() * (1 - TIE)))]
        return best

    @property
    def drawn(self) -> list[int]:
        return [*self._inner.drawn, *self._settled, *(node for node, *_ in self._reduction.trail)]

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        order, inner = self.drawn, self._inner.draw(count, random)
        draws = np.empty((len(order), count), np.int64)
        row_of = dict(zip(order, draws, strict=True))
        for node, chosen in zip(order, inner, strict=False):
            row_of[node][:] = np.take(self._reduction.states[node], chosen)
        for node, state in self._settled.items():
            row_of[node][:] = state
        for node, scope, left, values in reversed(self._reduction.trail):
            axis, rows = scope.index(node), np.zeros(1, np.intp)
            for other, states in zip(scope, left, strict=True):
                if other != node:
                    rows = rows * len(states) + np.searchsorted(states, row_of[other])
            bounds = np.moveaxis(values, axis, 0).reshape(len(left[axis]), -1).cumsum(axis=0)
            bounds /= np.where(bounds[-1] > 0, bounds[-1], 1)
            row_of[node][:] = np.take(left[axis], pick(bounds, rows, random.random(count)))
        return draws


class _RewiredResult:
    """The result of a plan whose gates were laid out anew, less the nodes and tables it added."""

    def __init__(self, flat: Flat, wiring: "Wiring", inner: _WholeResult | SlicedResult) -> None:
        self._flat, self._wiring, self._inner = flat, wiring, inner
        self.log_total, self.in_logs = inner.log_total, inner.in_logs
        self.joint, self.log_joint, self.marginals = inner.joint, inner.log_joint, inner.marginals

    def derivatives(self, entries: np.ndarray, log_weight: float, likelihoods: bool) -> np.ndarray:
        gradient = self._inner.derivatives(entries, log_weight, likelihoods)
        return gradient if likelihoods else gradient[: len(self._flat.values)]

    def best(self) -> dict[int, int]:
        own = {v: state for v, state in self._inner.best().items() if v < len(self._flat.sizes)}
        return self._wiring.completed(own)

    @property
    def drawn(self) -> list[int]:
        return [node for node in self._inner.drawn if node < len(self._flat.sizes)]

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        return self._inner.draw(count, random)[np.less(self._inner.drawn, len(self._flat.sizes))]


Result = _WholeResult | SlicedResult | _ReducedResult | _RewiredResult
