"""Backward induction over an influence diagram, and orders for factors that are no network's."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import _bayesnet_native as native
import numpy as np

from bayesnet.engine.engine import Engine
from bayesnet.engine.limits import thread_count
from bayesnet.engine.request import Finding

OverBudget = native.OverBudget
Scope = tuple[int, ...]

_SMALL = 2**24  # bytes that may be spent before it is certain that the rest will fit


class Helper(Protocol):
    """What the native loop hands its large steps to."""

    def log_joint(self, keep: Scope) -> np.ndarray:
        """ln P(these nodes | the findings), but for a constant, with the decisions as roots."""

    def at_once(
        self, tables: list[int], utilities: list[tuple[Scope, np.ndarray]], keep: Scope
    ) -> np.ndarray:
        """For each state of `keep`, the expected sum of the utilities under those nodes' tables."""


class Induction:
    """`decisions` are nodes in the order of their turns, and `known` has what each comes to know.

    Utility u is `tables[u]`, over the nodes `scopes[u]`.
    """

    __slots__ = ("_diagram",)

    def __init__(
        self,
        engine: Engine,
        decisions: list[int],
        known: list[list[int]],
        scopes: list[list[int]],
        tables: list[np.ndarray],
    ) -> None:
        self._diagram = native.Diagram(engine.factors, decisions, known, scopes, tables)

    def run(
        self, findings: Mapping[int, Finding], max_memory: float, helper: Helper
    ) -> tuple[float, list[tuple[int, Scope, np.ndarray]]]:
        """The greatest expected utility, and the open decisions from the last to the first.

        Each comes with the nodes that it goes by and, flat over those and itself, how much each
        option loses against the best. The findings are possible, and depend on no open decision.
        """
        diagram = self._diagram
        try:
            return native.solve(diagram, findings, helper, min(max_memory, _SMALL), 1, False, False)
        except OverBudget:
            pass
        native.solve(diagram, findings, helper, max_memory, 1, refining=True, rehearsing=True)
        return native.solve(diagram, findings, helper, max_memory, thread_count(None), True, False)


def elimination_order(
    sizes: Sequence[int], scopes: Sequence[Scope], keep: Scope
) -> list[int] | None:
    """The planner's order for the nodes of these scopes that are not kept; None if hopeless."""
    number = {node: position for position, node in enumerate(keep)}
    numbered = [[number.setdefault(node, len(number)) for node in scope] for scope in scopes]
    nodes = list(number)
    order = native.elimination_order([sizes[node] for node in nodes], numbered, len(keep))
    return None if order is None else [nodes[position] for position in order]
