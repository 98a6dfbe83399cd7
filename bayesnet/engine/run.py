"""Running a plan within its limits."""

import math

from bayesnet.engine.limits import current_resources, too_large, too_long
from bayesnet.engine.passes import Result, WholeResult
from bayesnet.engine.plan import ContractionPlan
from bayesnet.engine.refining import refined, work
from bayesnet.engine.simplifying import ReducedResult, simplified
from bayesnet.engine.slices import SlicedResult

_SPARE_BYTES = 2**25  # to find out, under a tiny limit, how much memory a request really needs


def run(first: ContractionPlan, max_memory: float, *, in_logs: bool = False) -> Result:
    """Improve the plan if it is costly, check it against the limits, and run it.

    Logarithms are used where numbers would be lost without them, and wherever `in_logs` asks.
    """
    plan, was_too_large = refined(first, max_memory)
    if (needed := plan.peak_bytes) > max_memory or needed == math.inf:
        if max_memory < _SPARE_BYTES < needed:
            needed = min(needed, simplified(first, _SPARE_BYTES).peak_bytes)
        raise too_large(needed, max_memory)
    if was_too_large and work(plan) > current_resources().operations:
        raise too_long(work(plan), max_memory)
    finished = SlicedResult(plan, in_logs) if plan.slice_sizes else WholeResult(plan, in_logs)
    return ReducedResult(plan.request, plan.reduction, finished) if plan.reduction else finished
