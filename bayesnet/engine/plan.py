"""A plan: the steps that answer a request, and what they cost."""

import math
from typing import TYPE_CHECKING, NamedTuple

import _bayesnet_native as native

from bayesnet.compile.flat import Flat
from bayesnet.engine.engine import Engine
from bayesnet.engine.openness import check_request
from bayesnet.engine.request import TRACED, Goal, Request

if TYPE_CHECKING:
    from bayesnet.engine.rewiring import Wiring
    from bayesnet.engine.simplifying import Reduction


class PlannedFactor(NamedTuple):
    """A leaf of a plan, or the result of one of its steps.

    | kind | origin |
    | --- | --- |
    | `unit`, which is the number 1 | nothing |
    | `table`, `likelihood`, `mask` | the node that it belongs to |
    | `sum rule` | its two terms and their total, as nodes |
    | `sum`, `max` | the numbers of the two earlier factors that it is the product of |

    A product is summed, or maximised, over the nodes of its operands that are not in its `scope`.
    """

    kind: str
    scope: tuple[int, ...]
    entries: int
    origin: tuple[int, ...]


class Recipe(NamedTuple):
    """All the choices in a plan, so that another process can make the same one."""

    order: list[int]
    pairs: list[tuple[int, int]] | None  # the products, or None for bucket elimination
    sliced: dict[int, int]  # the nodes that a slice fixes, each with its number of states


class ContractionPlan(NamedTuple):
    """Nothing large is allocated to make one. A hopeless plan has no steps, and infinite costs.

    The program answers `posed`, over `factors`. That is the request itself, over the network's
    tables, unless the plan has been simplified; then `reduction` says how the two correspond.
    """

    request: Request
    posed: Request
    factors: native.Factors
    program: native.Program
    reduction: "Reduction | None" = None
    recipe: Recipe = Recipe([], None, {})  # empty for a first plan
    flat: Flat | None = None  # the network's, unless the plan has been reduced
    wiring: "Wiring | None" = None
    is_irreducible: bool = False  # its numbers have been looked at, and do not simplify it

    @property
    def slices(self) -> int:
        return math.prod(self.recipe.sliced.values())

    @property
    def operations(self) -> float:
        """The multiplications of a forward pass, over all the slices."""
        return self.program.operations * self.slices

    @property
    def keeps_factors(self) -> bool:
        """Whether the goal needs a factor again once it has been multiplied."""
        return self.request.goal not in (Goal.POSTERIOR, Goal.TOTAL)

    @property
    def peak_bytes(self) -> float:
        peak = self.program.peak_bytes(self.keeps_factors)
        return self.reduction.peak_bytes(peak) if self.reduction else peak

    @property
    def order(self) -> list[int]:
        """The nodes in their order of elimination, the kept ones last."""
        return self.program.order

    @property
    def sliced(self) -> list[int]:
        return list(self.recipe.sliced)

    def steps(self) -> list[PlannedFactor]:
        """The leaves, and then the products in an order in which they can be computed."""
        return list(map(PlannedFactor._make, self.program.described()))

    def following(self, recipe: Recipe) -> "ContractionPlan":
        program = native.replan(self.factors.graph, self.program, *recipe)
        return self._replace(program=program, recipe=recipe)


def plan(engine: Engine, request: Request) -> ContractionPlan:
    """A first plan, by shapes alone and after a quick search. `refined` improves a costly one."""
    check_request(engine, request)
    program = first_program(engine.factors, request)
    return ContractionPlan(request, request, engine.factors, program, flat=engine.flat)


def first_program(factors: native.Factors, request: Request) -> native.Program:
    goal, findings, keep, maximise, wanted = request
    relevant = goal is Goal.POSTERIOR or goal is Goal.DERIVATIVES
    return native.plan(factors, findings, keep, maximise, wanted, relevant, singly=goal in TRACED)
