"""Simplifying a plan by its numbers, or by the logic of its gates."""

import math
from typing import NamedTuple

import _bayesnet_native as native
import numpy as np

from bayesnet.compile.flat import Flat
from bayesnet.engine import costs
from bayesnet.engine.limits import memory_limit
from bayesnet.engine.plan import ContractionPlan, first_program
from bayesnet.engine.request import Goal

_WORKING_COPIES = 3  # of the leaves: their own, their products, and what is handed back
_BYTES_PER_LEAF = 4000
_MOST_WIRES = 50_000  # rewriting more would take many seconds

Elimination = tuple[int, list[int], list[list[int]], np.ndarray]
"""A node, and the factor that it was eliminated from: its scope, their states then, its entries."""


class Reduction(NamedTuple):
    """The original product is exp(`log_constant`) times the simpler one."""

    flat: Flat  # the original
    working_bytes: float  # while simplifying
    held_bytes: float  # from then on
    log_constant: float
    sizes: np.ndarray  # of the nodes in the simpler graph
    states: dict[int, list[int]]  # which of its states each has there, unless it was eliminated
    trail: list[Elimination]

    def peak_bytes(self, of_the_pass: float) -> float:
        return max(self.working_bytes, self.held_bytes + of_the_pass)


def simplified(plan: ContractionPlan) -> ContractionPlan:
    """The cheaper of the plan that its numbers allow, and the one with its gates laid out anew."""
    flat, leaves = plan.flat, plan.program.n_leaves
    if flat is None or plan.wiring or plan.request.goal is Goal.COUNTS:
        return plan
    if not flat.gates:
        return _reduced(plan, flat)
    wires = sum(len(gate.parents) for gate in flat.gates.values())
    repaying = costs.REWIRING_PER_LEAF * leaves * max(1, leaves / max(wires, 1))
    if min(leaves, wires) > _MOST_WIRES or plan.operations <= repaying:
        return _reduced(plan, flat)
    from bayesnet.engine.rewiring import rewired

    if plan.request.findings or 2 * wires < leaves:  # then the numbers may well do more
        if (simpler := _reduced(plan, flat)).operations <= repaying:
            return simpler
        return min(simpler, rewired(plan, flat), key=lambda each: each.operations)
    simpler = rewired(plan, flat)
    return simpler if simpler.operations < plan.operations else _reduced(plan, flat)


def working_bytes(plan: ContractionPlan) -> float:
    """What it takes to simplify the plan by its numbers; infinite if that would not be sound."""
    if plan.request.goal in (Goal.DERIVATIVES, Goal.COUNTS):
        return math.inf
    program = plan.program
    return 8 * _WORKING_COPIES * program.dense_entries + _BYTES_PER_LEAF * program.n_leaves


def _reduced(plan: ContractionPlan, flat: Flat) -> ContractionPlan:
    """The plan for what its numbers leave of the request, if that is sound and worth the time."""
    program, request = plan.program, plan.request
    repays = program.repays_simplifying(costs.SIMPLIFYING_PER_ENTRY, costs.SIMPLIFYING_PER_LEAF)
    if plan.is_irreducible or (not repays and plan.peak_bytes <= memory_limit()):
        return plan
    if (working := working_bytes(plan)) > min(memory_limit(), 2**40):
        return plan
    gains, log_constant, factors, sizes, states, trail = native.simplify(
        plan.factors,
        program,
        request.findings.values(),
        for_marginals=request.goal is Goal.MARGINALS,
        drawing=request.goal is Goal.DRAWS,
    )
    if not gains and log_constant > -math.inf:
        return plan._replace(is_irreducible=True)
    posed = request._replace(findings={})
    program = first_program(factors, posed)
    held = program.dense_entries + sum(values.size for *_, values in trail)
    held += math.prod(flat.sizes[list(request.keep)].tolist())
    reduction = Reduction(flat, working, 8 * held, log_constant, sizes, states, trail)
    return ContractionPlan(request, posed, factors, program, reduction)
