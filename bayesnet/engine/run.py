"""Running a plan, within its limits, and reading what the request's goal promised."""

import _bayesnet_native as native
import numpy as np

from bayesnet.engine.costs import CHEAP_OPERATIONS
from bayesnet.engine.limits import thread_count, too_large
from bayesnet.engine.plan import Plan
from bayesnet.engine.request import FORWARD_ONLY


class Run:
    """A finished forward pass. If `log_total` is -inf, nothing else of it has a meaning."""

    __slots__ = ("_pass", "_plan")

    def __init__(self, plan: Plan, forward: native.Pass) -> None:
        self._plan, self._pass = plan, forward

    @property
    def log_total(self) -> float:
        """ln of the sum that normalised the result, or of the best states' probability."""
        return self._pass.log_total

    @property
    def in_logs(self) -> bool:
        return self._pass.in_logs

    def joint(self) -> np.ndarray:
        """The posterior of the kept nodes, as a new flat array."""
        return self._pass.result()

    def log_joint(self) -> np.ndarray:
        """Its logarithm, which keeps entries that are too small for a float."""
        return self._pass.log_result()

    def marginals(self) -> np.ndarray:
        """Those of the wanted and the observed nodes, as `Engine.state_offsets` lays them out."""
        return self._pass.marginals()

    def table_derivatives(self, entries: np.ndarray, log_weight: float = 0) -> np.ndarray:
        """The gradient of the marked entries of the result before it was normalised.

        It is divided by the total, multiplied by exp(`log_weight`), and laid out as `Flat.values`.
        """
        return self._pass.derivatives(entries, log_weight, False)

    def likelihood_derivatives(self, entries: np.ndarray) -> np.ndarray:
        """The same by the findings' likelihoods, laid end to end."""
        return self._pass.derivatives(entries, 0, True)

    def best(self) -> dict[int, int]:
        """The best state of each maximised node that has a choice of states."""
        return dict(zip(self._plan.order, self._pass.states()[:, 0].tolist(), strict=True))

    @property
    def drawn(self) -> list[int]:
        """The nodes that `draw` gives states to: the unobserved ancestors of the findings."""
        return self._plan.order

    def draw(self, count: int, random: "np.random.Generator") -> np.ndarray:
        """A row for each of `drawn`, and a column for each draw from their posterior."""
        return self._pass.states(random.random((len(self.drawn), count)))


def run(plan: Plan, max_memory: float, *, in_logs: bool = False) -> Run:
    """Logarithms are used where numbers would be lost without them, and wherever `in_logs` asks."""
    needed = plan.peak_bytes
    if needed > max_memory or not plan.program.feasible:
        raise too_large(needed, max_memory)
    keep, findings = plan.request.goal not in FORWARD_ONLY, plan.request.findings.values()
    threads = 1 if plan.operations <= CHEAP_OPERATIONS else thread_count(None)
    return Run(plan, native.run(plan.factors, plan.program, findings, keep, in_logs, threads, None))
