"""What the graph alone says about independence."""

import heapq
from collections.abc import Iterable

from bayesnet.base.text import listing
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import EvidenceError

_ONE, _OTHER = -1, -2  # they mark the two sides, and are never visited


def separated(
    expansion: Expansion,
    first: str | Iterable[str],
    second: str | Iterable[str],
    given: str | Iterable[str],
) -> bool:
    """Whether `given` d-separates the two sets. What is given is independent of everything."""
    one, other, known = (_nodes(expansion, names) for names in (first, second, given))
    one, other = one - known, other - known
    if one & other:
        both = sorted(map(expansion.name, one & other))
        raise EvidenceError(f"{listing(both)} stands on both sides: name it once")
    return not (one and other) or not _connected(expansion, one, other, known)


def _nodes(expansion: Expansion, names: str | Iterable[str]) -> set[int]:
    if hasattr(names, "columns"):
        raise EvidenceError(
            "independent() reads the graph alone, so it takes names and no data. "
            "To test independence in data, use bayesnet.structure.independence_test"
        )
    return set(expansion.select(names))


def _connected(expansion: Expansion, one: set[int], other: set[int], known: set[int]) -> bool:
    """Whether a path that avoids `known` joins the two sets in their ancestors' moral graph.

    Families are visited from the children upward, so a node that has been visited is in no family
    that is still to come. A side with no node left to visit is therefore whole, and the search
    ends there, however many ancestors the other side has.
    """
    expansion.model.check_resolved()
    lowest_first = sorted((-expansion.depth(node), node) for node in one | other | known)
    # For each node that is yet to be visited, those that the families so far have joined it to.
    parts = {node: side for side in ({_ONE, *one}, {_OTHER, *other}) for node in side}
    while len(parts[_ONE]) > 1 and len(parts[_OTHER]) > 1:
        _, node = heapq.heappop(lowest_first)
        family = [member for member in (node, *expansion.parents_of(node)) if member not in known]
        for member in family:
            if member not in parts:
                parts[member] = {member}
                heapq.heappush(lowest_first, (-expansion.depth(member), member))
            small, large = sorted((parts[member], parts[family[0]]), key=len)
            if small is not large:
                large |= small
                parts.update(dict.fromkeys(small, large))
        if parts[_ONE] is parts[_OTHER]:
            return True
        if node in parts:
            parts.pop(node).remove(node)
    return False


def markov_blanket(expansion: Expansion, name: str) -> tuple[str, ...]:
    """The variables that, once known, leave this one independent of all the others."""
    node = expansion.node(name)
    blanket = set(expansion.parents[node])
    for child in map(expansion.node, expansion.graph.successors(expansion.names[node])):
        blanket |= {child, *expansion.parents[child]}
    return tuple(expansion.names[each] for each in sorted(blanket - {node}))
