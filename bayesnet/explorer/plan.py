"""The one plan that a page runs. Each variable has a likelihood, so it serves any findings."""

import math
import zlib
from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from bayesnet.compile.expansion import Expansion
from bayesnet.compile.flat import Flat
from bayesnet.engine import Engine, Goal, Request, memory_limit, plan, searched, within
from bayesnet.errors import Remedy, TooLargeError
from bayesnet.inference.decisions.diagram import Diagram
from bayesnet.inference.decisions.following import following
from bayesnet.inference.decisions.solving import Solution, solve
from bayesnet.inference.evidence import Findings
from bayesnet.language.slots import slot_of
from bayesnet.model.variable import Variable

# What is too much for a page. A browser would freeze, or run out of memory.
_MOST_VARIABLES, _MOST_STATES, _MOST_ARCS = 3_000, 30_000, 10_000
_MOST_NUMBERS = 2_000_000  # in the tables, and so in the file
_MOST_MULTIPLICATIONS = 100_000_000  # in one pass forward
_MOST_ENTRIES = 25_000_000  # in the factors that the pass backward needs
_MOST_FOR_POLICIES = 2**26  # bytes
_MOST_UNROUNDED = 10_000  # entries of a helper's table

_SMALLER = "Make its plates smaller, or remove the variables that the readers do not need"
_WAY_OUT = Remedy(
    f"{_SMALLER}. Or answer with query(), and draw a part with draw(around=…)",
    f"{_SMALLER}. Or answer with bayesnet query, and draw a part with bayesnet draw --around",
)


def _check(size: float, limit: int, noun: str) -> None:
    if size > limit:
        figure = f"{size:,.0f}" if size < 1e15 else f"over {1e15:,.0f}"
        raise TooLargeError(
            f"the network is too large for a page: it has {figure} {noun}, "
            f"and the limit is {limit:,}",
            remedy=_WAY_OUT,
        )


_Acted = tuple[list[Variable], dict[str, Any]]
"""The shown nodes' variables as the plan has them, and the plan."""


def acted_out(engine: Engine, shown: Expansion, fine: Mapping[int, int]) -> _Acted:
    """Ready to decide under any findings or, where the tables would be too large, under fewer.

    `fine` has the node of each shown number's fine cells. These follow the shown ones in the plan.
    """
    _check(shown.size, _MOST_VARIABLES, "variables")
    _check(sum(len(variable.states) for variable in shown.variables), _MOST_STATES, "states")
    _check(sum(map(len, shown.parents)), _MOST_ARCS, "arcs")
    if not (engine.model.decisions or engine.model.utilities):
        return engine.expansion.variables, _page_plan(engine, range(shown.size), fine)
    diagram = Diagram(engine)
    if not diagram.is_ordered:
        solve(diagram, None)  # raises if the order matters
    chance = {node for node, each in enumerate(shown.variables) if each.kind != "utility"}
    chance -= engine.decisions
    bearing = [node for known in diagram.known for node in known]
    bearing += [node for utility in diagram.utilities({}) for node in utility.scope]
    for heeded in (chance, chance.intersection(engine.flat.ancestors(bearing))):
        with suppress(TooLargeError), within(min(memory_limit(), _MOST_FOR_POLICIES)):
            return _heeding(diagram, shown, fine, heeded, chance)
    return _heeding(diagram, shown, fine, set(), chance)


def _heeding(
    diagram: Diagram, shown: Expansion, fine: Mapping[int, int], heeded: set[int], chance: set[int]
) -> _Acted:
    """The diagram as an ordinary network, with a table for the page to fill with each policy.

    A likelihood on each `heeded` node ties together all that a finding there could, so the table's
    parents are all that can matter to the choice.
    """
    tied = sorted({*heeded, *(fine[node] for node in heeded & fine.keys())})
    findings = Findings({node: [1.0] * diagram.sizes[node] for node in tied})
    whole = Expansion(following(Solution(diagram, findings))).with_utilities
    utilities = [each for each in whole.model.variables.values() if each.kind == "utility"]
    engine = Engine(Expansion(whole.model.updated(_as_lottery(whole, each) for each in utilities)))
    nodes = list(map({name: i for i, name in enumerate(whole.names)}.__getitem__, shown.names))
    more = {"decisions": diagram.decisions, "unheeded": sorted(chance - heeded)}
    return [engine.expansion.variables[n] for n in nodes], _page_plan(engine, nodes, fine) | more


def _as_lottery(whole: Expansion, utility: Variable) -> Variable:
    """A utility u is a chance of |u| / stake to win or lose the stake, after Cooper (1988).

    Unlike one chance between its least and greatest, this keeps a small utility's digits.
    """
    amounts = {
        slot_of(utility, whole.instance(node)[1], whole.model.plates): np.asarray(whole.table(node))
        for node in whole.nodes(utility)
    }
    stake = max((float(np.abs(table).max()) for table in amounts.values()), default=0) or 1
    tables = {
        slot: np.concatenate([u.clip(min=0), (-u).clip(min=0), stake - np.abs(u)], axis=-1) / stake
        for slot, u in amounts.items()
    }
    scale = replace(utility.scale, values=(stake, -stake, 0.0))
    plain = replace(utility, kind="chance", rule=None, look=utility.look._replace(labels=()))
    return replace(plain, states=("win", "lose", "neither"), scale=scale, tables=tables)


def _page_plan(engine: Engine, declared: Sequence[int], fine: Mapping[int, int]) -> dict[str, Any]:
    """The engine's plan, with its factors numbered: tables, likelihoods, and then the steps."""
    flat, shown = engine.flat, [*declared, *fine.values()]
    _check(len(flat.values), _MOST_NUMBERS, "numbers in its tables")
    sizes, starts = flat.sizes.tolist(), flat.offsets.tolist()
    likelihoods = {node: [1.0] * sizes[node] for node in shown}
    whole = searched(plan(engine, Request(Goal.COUNTS, likelihoods, wanted=None)))
    _check(whole.operations, _MOST_MULTIPLICATIONS, "multiplications in a pass")
    factors = whole.steps()
    held = math.fsum(factor.entries for factor in factors if factor.kind == "sum")
    _check(held, _MOST_ENTRIES, "numbers to hold during a pass")

    order = list(dict.fromkeys([*shown, *range(len(sizes))]))
    place = {node: position for position, node in enumerate(order)}

    def placed(nodes: Iterable[int]) -> list[int]:
        return [place[node] for node in nodes]

    tables = [[*([] if flat.sums[n] else flat.parents_of(n).tolist()), n] for n in order]
    scopes = [*map(placed, tables), *(placed([node]) for node in shown), []]
    first, unit = {"table": 0, "likelihood": len(sizes)}, len(scopes) - 1
    numbers: list[int] = []  # the page's, by the engine's
    steps: list[dict[str, Any]] = []
    for factor in factors:
        if factor.kind == "sum":
            left, right = factor.origin
            steps.append({"left": numbers[left], "right": numbers[right]})
            if factors[right].kind == "sum rule":
                steps[-1]["sum"] = placed(factors[right].origin)
            numbers.append(len(scopes))
            scopes.append(placed(factor.scope))
        elif factor.kind in first:
            numbers.append(first[factor.kind] + place[factor.origin[0]])
        else:
            numbers.append(unit)
    values = (int(p) if p in (0, 1) else p for p in flat.values.tolist())  # which are shorter
    return {
        "sizes": [sizes[node] for node in order],
        "visible": len(shown),
        "scopes": scopes,
        "starts": [starts[node] for node in order],
        "values": _packed(flat, order[len(declared) :]) if fine else list(values),
        "steps": steps,
    }


def _packed(flat: Flat, helpers: list[int]) -> str:
    """The tables, deflated. The large ones of fine cells keep six digits, more than a cut has."""
    flat = replace(flat, values=flat.values.copy())
    tables = (flat.table_of(node) for node in helpers if not flat.sums[node])
    for table in (table for table in tables if table.size > _MOST_UNROUNDED):
        fractions, exponents = np.frexp(table)
        rounded = np.ldexp(np.round(fractions * 2**21), exponents - 21)
        rounded[range(len(table)), table.argmax(axis=1)] += (table - rounded).sum(axis=1)
        table[:] = rounded  # each row's sum is as it was
    return b64encode(zlib.compress(flat.values.astype("<f8").tobytes())).decode()
