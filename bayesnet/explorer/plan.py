"""The one plan that a page runs. It keeps every variable, so it serves for any findings."""

import math
from typing import Any

import networkx as nx

from bayesnet.explorer import limits
from bayesnet.inference.engine import Engine

Step = tuple[list[int], list[int]]
"""The numbers of one or two factors, and the scope that their product is summed down to."""


def page_plan(engine: Engine) -> dict[str, Any]:
    """Factors are numbered: the tables, a likelihood for each visible node, then the steps."""
    flat = engine.flat
    limits.check(len(flat.values), limits.MOST_NUMBERS, "numbers in its tables")
    sizes = flat.sizes.tolist()
    families = [[*flat.parents_of(node).tolist(), node] for node in range(len(sizes))]
    inputs = [*families, *([node] for node in range(flat.visible))]
    steps = _steps(inputs, sizes)
    _check_cost(steps, inputs, sizes)
    return {
        "sizes": sizes,
        "visible": flat.visible,
        "tables": [
            {"scope": family, "start": None if is_sum else start}
            for family, start, is_sum in zip(
                families, flat.offsets.tolist(), flat.sums, strict=True
            )
        ],
        "values": [int(p) if p in (0, 1) else p for p in flat.values.tolist()],
        "steps": [{"factors": factors, "scope": scope} for factors, scope in steps],
    }


def _check_cost(steps: list[Step], inputs: list[list[int]], sizes: list[int]) -> None:
    scopes = [*inputs, *(scope for _, scope in steps)]
    products = [{node for factor in factors for node in scopes[factor]} for factors, _ in steps]

    def entries(each: list[Any]) -> float:
        return sum(math.prod(float(sizes[node]) for node in scope) for scope in each)

    limits.check(entries(products), limits.MOST_MULTIPLICATIONS, "multiplications to a pass")
    limits.check(entries(scopes), limits.MOST_ENTRIES, "numbers to hold during a pass")


def _steps(inputs: list[list[int]], sizes: list[int]) -> list[Step]:
    """Eliminate next the node that adds the fewest links, and multiply small factors first."""
    graph = nx.Graph((a, b) for scope in inputs for a in scope for b in scope if a != b)
    graph.add_nodes_from(range(len(sizes)))
    near = {node: set(graph[node]) for node in graph}

    def cost(node: int) -> tuple[float, float]:
        if len(near[node]) > 40:
            return math.inf, len(near[node])
        fill = sum(sizes[a] * sizes[b] for a in near[node] for b in near[node] - near[a] if a < b)
        return fill, math.prod(sizes[a] for a in near[node])

    costs = {node: cost(node) for node in near}
    live, steps = dict(enumerate(map(set, inputs))), []

    def multiply(factors: list[int], without: int | None) -> None:
        while factors:
            pair, rest = factors[:2], factors[2:]
            scope = set().union(*map(live.pop, pair)) - {None if rest else without}
            live[made := len(inputs) + len(steps)] = scope
            steps.append((pair, sorted(scope)))
            factors = [made, *rest] if rest else []

    while costs:
        node = min(costs, key=costs.__getitem__)
        del costs[node]
        for a in near[node]:
            near[a] |= near[node] - {a}
            near[a].discard(node)
        costs |= {a: cost(a) for b in near[node] for a in (b, *near[b])}
        multiply(sorted((f for f in live if node in live[f]), key=lambda f: len(live[f])), node)
    multiply(list(live), None)
    return steps
