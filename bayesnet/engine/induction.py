"""Backward induction over an influence diagram, and orders for factors that are no network's."""

from collections.abc import Callable, Mapping, Sequence

import _bayesnet_native as native
import numpy as np

from bayesnet.engine.engine import Engine
from bayesnet.engine.limits import thread_count
from bayesnet.engine.request import Finding

OverBudget = native.OverBudget
Scope = tuple[int, ...]
AtOnce = Callable[[list[int], list[tuple[Scope, np.ndarray]], Scope], np.ndarray]
"""From nodes whose tables count, utilities, and the nodes to keep, to the expected sum."""

_SMALL = 2**24  # bytes that may be spent before it is certain that the rest will fit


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
        self, findings: Mapping[int, Finding], max_memory: float, at_once: AtOnce
    ) -> tuple[float, list[tuple[int, Scope, np.ndarray]]]:
        """The greatest expected utility, and the open decisions from the last to the first.

        Each comes with the nodes that it goes by and, flat over those and itself, how much each
        option loses against the best. The findings are possible, and depend on no open decision.
        """
        try:
            return native.solve(self._diagram, findings, min(max_memory, _SMALL), False, 1, at_once)
        except OverBudget:
            pass
        native.solve(self._diagram, findings, max_memory, True, 1, at_once)
        return native.solve(self._diagram, findings, max_memory, False, thread_count(None), at_once)


def elimination_order(
    sizes: Sequence[int], scopes: Sequence[Scope], keep: Scope
) -> list[int] | None:
    """The planner's order for the nodes of these scopes that are not kept; None if hopeless."""
    number = {node: position for position, node in enumerate(keep)}
    numbered = [[number.setdefault(node, len(number)) for node in scope] for scope in scopes]
    nodes = list(number)
    order = native.elimination_order([sizes[node] for node in nodes], numbered, len(keep))
    return None if order is None else [nodes[position] for position in order]
