"""A plan: the steps that answer a request, and what they cost."""

from typing import NamedTuple

import _bayesnet_native as native

from bayesnet.engine.engine import Engine
from bayesnet.engine.request import FORWARD_ONLY, TRACED, Goal, Request


class Factor(NamedTuple):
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


class Plan:
    """Nothing large is allocated to make one. A hopeless plan has no steps, and infinite costs."""

    __slots__ = ("factors", "program", "request")

    def __init__(self, request: Request, factors: native.Factors, program: native.Program) -> None:
        self.request, self.factors, self.program = request, factors, program

    @property
    def operations(self) -> float:
        """The multiplications of a forward pass."""
        return self.program.operations

    @property
    def peak_bytes(self) -> float:
        return self.program.peak_bytes(self.request.goal not in FORWARD_ONLY)

    @property
    def n_steps(self) -> int:
        return self.program.n_steps

    @property
    def order(self) -> list[int]:
        """The nodes in their order of elimination, the kept ones last."""
        return self.program.order

    def steps(self) -> list[Factor]:
        """The leaves, and then the products in an order in which they can be computed."""
        return list(map(Factor._make, self.program.factors()))


def plan(engine: Engine, request: Request) -> Plan:
    goal, findings, keep, maximise, wanted = request
    if wanted is None:
        extent, wanted = native.EVERYTHING, ()
    else:
        relevant = goal is Goal.POSTERIOR or goal is Goal.DERIVATIVES
        extent = native.RELEVANT if relevant else native.ANCESTRAL
    program = native.plan(engine.factors, findings, keep, maximise, wanted, extent, goal in TRACED)
    return Plan(request, engine.factors, program)
