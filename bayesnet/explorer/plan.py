"""The one plan that a page runs. Each variable has a likelihood, so it serves any findings."""

import math
from typing import Any

from bayesnet.engine import Engine, Goal, Request, plan, searched
from bayesnet.explorer import limits


def page_plan(engine: Engine) -> dict[str, Any]:
    """The engine's plan, with its factors numbered: tables, likelihoods, and then the steps."""
    flat = engine.flat
    limits.check(len(flat.values), limits.MOST_NUMBERS, "numbers in its tables")
    sizes = flat.sizes.tolist()
    likelihoods = {node: [1.0] * sizes[node] for node in range(flat.visible)}
    whole = searched(plan(engine, Request(Goal.COUNTS, likelihoods, wanted=None)))
    limits.check(whole.operations, limits.MOST_MULTIPLICATIONS, "multiplications in a pass")
    factors = whole.steps()
    held = math.fsum(factor.entries for factor in factors if factor.kind == "sum")
    limits.check(held, limits.MOST_ENTRIES, "numbers to hold during a pass")

    first = {"table": 0, "likelihood": len(sizes), "sum": len(sizes) + flat.visible}
    numbers: dict[int, int] = {}  # the page's, by the engine's; the unit and sum rules have none
    steps: list[dict[str, Any]] = []
    for number, factor in enumerate(factors):
        if factor.kind == "sum":
            numbers[number] = first["sum"] + len(steps)
            operands = [numbers[operand] for operand in factor.origin if operand in numbers]
            right = factors[factor.origin[1]]
            rule = {"sum": right.origin} if right.kind == "sum rule" else {}
            steps.append({"factors": operands, "scope": factor.scope} | rule)
        elif factor.kind not in ("unit", "sum rule"):
            numbers[number] = first[factor.kind] + factor.origin[0]
    return {
        "sizes": sizes,
        "visible": flat.visible,
        "tables": [
            {"scope": [*([] if is_sum else flat.parents_of(node).tolist()), node], "start": start}
            for node, (start, is_sum) in enumerate(
                zip(flat.offsets.tolist(), flat.sums, strict=True)
            )
        ],
        "values": [int(p) if p in (0, 1) else p for p in flat.values.tolist()],
        "steps": steps,
    }
