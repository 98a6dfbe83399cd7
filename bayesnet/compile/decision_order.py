"""The order in which the decisions are made."""

import heapq
from collections.abc import Iterator
from itertools import chain, product
from typing import NamedTuple

from bayesnet.compile.expansion import Expansion
from bayesnet.model.graphs import children_of


class DecisionSequence(NamedTuple):
    """The decisions' nodes in order, and whether the arcs allow no other."""

    decisions: list[int]
    is_settled: bool


def decision_sequence(expansion: Expansion, moved: str = "", shift: int = 0) -> DecisionSequence:
    """The arcs order the decisions, and the declared order breaks ties: in a plate, by member.

    The variable `moved` wins its ties if `shift` is -1, and loses them if it is 1.
    This is Kahn's topological sort, in which a decision goes only when no other variable can.
    """
    priority = _priorities(expansion, moved, shift)
    if len(priority) < 2:
        return DecisionSequence(list(priority), True)
    waiting = list(map(len, expansion.parents))
    children = children_of(expansion.parents)
    free = [node for node, count in enumerate(waiting) if not count]
    due: list[tuple[int, ...]] = []
    decisions, is_settled = [], True
    while free or due:
        if not free:
            node = heapq.heappop(due)[-1]
            decisions.append(node)
            is_settled = is_settled and not due
        elif (node := free.pop()) in priority:
            heapq.heappush(due, priority[node])
            continue
        for child in children[node]:
            waiting[child] -= 1
            if not waiting[child]:
                free.append(child)
    return DecisionSequence(decisions, is_settled)


def other_sequences(expansion: Expansion) -> Iterator[list[int]]:
    """Other orders that the arcs allow: each decision as early as it can go, and as late."""
    seen = [decision_sequence(expansion).decisions]
    for name, shift in product(expansion.model.decisions, (1, -1)):
        if (sequence := decision_sequence(expansion, name, shift).decisions) not in seen:
            seen.append(sequence)
            yield sequence


def _priorities(expansion: Expansion, moved: str, shift: int) -> dict[int, tuple[int, ...]]:
    """Decisions in the same plates take turns, a member at a time. A chain's steps never move."""
    priorities: dict[int, tuple[int, ...]] = {}
    first_in: dict[tuple[str, ...] | str, int] = {}
    chains = {variable.chain for variable in expansion.model.variables.values()} if moved else set()
    for variable in expansion.model.decisions.values():
        nodes, own = expansion.nodes(variable), shift * (variable.name == moved)
        group = first_in.setdefault(variable.plates or variable.name, nodes.start)
        outer = own * chains.isdisjoint(variable.plates)
        for member, node in enumerate(nodes):
            if node in expansion.decisions:
                priorities[node] = outer, group, -member if outer > 0 else member, own, node
    return priorities


def needed_memory(expansion: Expansion) -> dict[int, list[int]]:
    """What each decision must remember besides its parents. The expansion has the utilities.

    That is what the moral graph ties to a utility which the decision affects (Lauritzen and
    Nilsson, 2001).
    """
    from bayesnet.compile.causes import CausalGraph

    sequence, parents = decision_sequence(expansion).decisions, list(expansion.parents)
    needed = {}
    for turn, decision in reversed(list(enumerate(sequence))):
        known = set(chain(*([each, *parents[each]] for each in sequence[: turn + 1])))
        graph = CausalGraph((), parents, set(), set())
        below = graph.descendants([decision])
        utilities = {node for node in below if expansion.variables[node].kind == "utility"}
        tied = graph.reached(utilities, known, graph.ancestors(utilities | known))
        needed[decision] = sorted(known.intersection(tied) - {decision, *parents[decision]})
        parents[decision] = [*parents[decision], *needed[decision]]
    return needed
