"""Improving a costly plan: a longer search for a better one, and slices where it is too large."""

import math
from typing import TYPE_CHECKING, NamedTuple

import _bayesnet_native as native

from bayesnet.engine import costs
from bayesnet.engine.limits import current_resources, memory_limit
from bayesnet.engine.plan import ContractionPlan, Recipe
from bayesnet.engine.request import TRACED, Goal
from bayesnet.engine.simplifying import simplified

if TYPE_CHECKING:
    from bayesnet.engine.rewiring import Wiring

_FIRST_SWEEPS = 100
_PATIENT_SWEEPS = 5000  # a round so long that gains little shows that longer ones will not
_WARM, _COOL, _COLD = 0.7, 3.0, 7.0  # the coldness of annealing, which is 1 over its temperature
_SKETCH_SWEEPS, _SKETCH_COLDNESS = 900, (0.8, 2.5)


class _Improvement(NamedTuple):
    """What a search found. It is stored on the first program, and so is cached with it."""

    greedy_bytes: float
    recipe: Recipe


def refined(first: ContractionPlan) -> tuple[ContractionPlan, bool]:
    """The plan to run, and whether it would have passed `max_memory` without a long search.

    A plan that cannot be made to fit comes back too large.
    """
    simpler, limit = simplified(first), memory_limit()
    if simpler.operations <= costs.WORTH_SEARCHING and simpler.peak_bytes <= limit:
        return simpler, False
    plan = searched(simpler)
    found = simpler.program.improvement
    too_large = bool(plan.wiring) or (found.greedy_bytes if found else plan.peak_bytes) > limit
    plan = _sliced(plan)
    if first.peak_bytes > limit:
        return plan, too_large
    is_worse = plan.peak_bytes > limit or (plan.slices > 1 and work(plan) > first.operations)
    return first if is_worse else plan, False


def work(plan: ContractionPlan) -> float:
    """The plan's multiplications, or the cost of starting all its slices if that is greater."""
    each = costs.SLICE + costs.SLICE_PER_STEP * plan.program.n_steps
    return max(plan.operations, plan.slices * each)


def searched(plan: ContractionPlan) -> ContractionPlan:
    """The best plan by shapes alone that turns up in a share of the time that it will take."""
    if plan.operations <= costs.WORTH_SEARCHING:
        return plan
    if plan.wiring:
        plan = _refolded(plan, plan.wiring)
        if plan.program.improvement is None:
            plan.program.improvement = _Improvement(plan.peak_bytes, _annealed(plan))
    elif plan.program.improvement is None:
        program = native.replan_greedily(plan.factors.graph, plan.program, costs.GREEDY_EFFORT)
        greedy = plan._replace(program=program)
        if not program.feasible:
            return greedy
        plan.program.improvement = _Improvement(greedy.peak_bytes, _annealed(greedy))
    return plan.following(plan.program.improvement.recipe)


def _refolded(plan: ContractionPlan, wiring: "Wiring") -> ContractionPlan:
    """Anneal a sketch for each way to rewrite the gates, and then the best while that pays."""
    if plan.operations < wiring.effort:
        return plan
    trees, spent = {}, 0.0
    for draft in wiring.drafts():
        if draft.program.feasible and draft.program.n_leaves <= costs.MOST_LEAVES:
            trees[tree := native.Tree(draft.program, draft.sketch.tallies)] = draft
            tree.anneal(_SKETCH_SWEEPS, *_SKETCH_COLDNESS, math.inf)
            spent += _SKETCH_SWEEPS * tree.sweep_cost
            if _budget(tree.cost) < 4 * wiring.effort:
                break
    if trees:
        tree = min(trees, key=lambda each: each.cost)
        after = [math.inf, math.inf, tree.cost]
        while (spent := spent + _SKETCH_SWEEPS * tree.sweep_cost) < _budget(tree.cost) / 2:
            tree.anneal(_SKETCH_SWEEPS, *_SKETCH_COLDNESS, math.inf)
            after.append(tree.cost)
            if after[-1] > 0.9 * after[-4]:
                break
        draft = trees[tree]
        program = native.replan(draft.graph, draft.program, *tree.recipe())
        wiring.choose(draft._replace(program=program))
    return wiring.plan(plan)


def _annealed(plan: ContractionPlan) -> Recipe:
    """Anneal for twice as long each round, while the plan is costly enough to repay that."""
    plain = Recipe(plan.program.order, None, {})
    if not _may_rearrange(plan):
        return plain
    tree, sweeps, spent = native.Tree(plan.program), _FIRST_SWEEPS, 0.0
    first_cost = tree.cost
    while (spent := spent + sweeps * tree.sweep_cost) < _budget(tree.cost):
        before = tree.cost
        tree.anneal(sweeps, _COOL if plan.wiring else _WARM, _COLD, math.inf)
        if (plan.wiring or sweeps > _PATIENT_SWEEPS) and tree.cost > 0.9 * before:
            break
        sweeps *= 2
    recipe = _recipe_of(tree, plan)
    if plan.request.goal in TRACED and plan.following(recipe).operations > plan.operations:
        return plain
    return recipe if tree.cost < first_cost else plain


def _budget(cost: float) -> float:
    return min(costs.SEARCH_SHARE * cost, costs.LONGEST_SEARCH)


def _may_rearrange(plan: ContractionPlan) -> bool:
    """Sums must all come before maxima, which only an order of elimination can promise."""
    return plan.program.n_leaves <= costs.MOST_LEAVES and not plan.program.mixes_sums_and_maxima


def _recipe_of(tree: native.Tree, plan: ContractionPlan) -> Recipe:
    order, pairs, sliced = tree.recipe()
    if plan.program.mixes_sums_and_maxima:
        order = [node for node in plan.program.order if node not in sliced]
    return Recipe(order, None if plan.request.goal in TRACED else pairs, sliced)


def _sliced(plan: ContractionPlan) -> ContractionPlan:
    """Fix one variable after another until a slice fits, mending the tree after each."""
    if plan.peak_bytes <= memory_limit() or not plan.program.feasible:
        return plan
    if plan.program.n_leaves > costs.MOST_LEAVES or plan.request.goal is Goal.COUNTS:
        return plan
    tree, sliced = native.Tree(plan.program), plan
    while sliced.peak_bytes > memory_limit():
        if sliced.slices > 2**50 or not tree.slice_one(only_maxed=plan.request.goal is Goal.BEST):
            return plan
        sweeps = int(_budget(tree.cost * sliced.slices) / 30 / max(tree.sweep_cost, 1))
        sweeps = min(sweeps, _PATIENT_SWEEPS // 5)
        # Once the mere number of slices rules the plan out, no better tree can save it.
        is_lost = work(sliced) > max(sliced.operations, current_resources().operations)
        if _may_rearrange(plan) and not is_lost:
            tree.anneal(sweeps, _COOL, _COLD, memory_limit() / 24)
        sliced = plan.following(_recipe_of(tree, plan))
    return sliced
