"""Running a plan within its limits."""

import math

from bayesnet.engine import costs
from bayesnet.engine.limits import current_resources, too_large, too_long
from bayesnet.engine.passes import Run, WholeRun
from bayesnet.engine.plan import Plan
from bayesnet.engine.searching import refined
from bayesnet.engine.simplifying import ReducedRun
from bayesnet.engine.slices import SlicedRun


def run(first: Plan, max_memory: float, *, in_logs: bool = False) -> Run:
    """Improve the plan if it is costly, check it against the limits, and run it.

    Logarithms are used where numbers would be lost without them, and wherever `in_logs` asks.
    """
    plan, was_too_large = refined(first, max_memory)
    if (needed := plan.peak_bytes) > max_memory or needed == math.inf:
        raise too_large(needed, max_memory)
    if was_too_large:
        overhead = plan.slices * (costs.SLICE + costs.SLICE_PER_STEP * plan.n_steps)
        if (work := max(plan.operations, overhead)) > current_resources().operations:
            raise too_long(work, max_memory)
    finished = SlicedRun(plan, in_logs) if plan.slice_sizes else WholeRun(plan, in_logs)
    return ReducedRun(plan.request, plan.reduction, finished) if plan.reduction else finished
