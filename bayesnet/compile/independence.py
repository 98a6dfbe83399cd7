"""What the graph alone says about independence."""

from collections.abc import Iterable

from bayesnet.base.text import listing
from bayesnet.compile.causes import CausalGraph
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import EvidenceError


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
    return CausalGraph(expansion.parents).separated(one, other, known)


def _nodes(expansion: Expansion, names: str | Iterable[str]) -> set[int]:
    if hasattr(names, "columns"):
        raise EvidenceError(
            "independent() reads the graph alone, so it takes names and no data. "
            "To test independence in data, use bayesnet.structure.independence_test"
        )
    return set(expansion.select(names))


def markov_blanket(expansion: Expansion, name: str) -> tuple[str, ...]:
    """The variables that, once known, leave this one independent of all the others."""
    node = expansion.node(name)
    blanket = set(expansion.parents[node])
    for child in map(expansion.node, expansion.graph.successors(expansion.names[node])):
        blanket |= {child, *expansion.parents[child]}
    return tuple(expansion.names[each] for each in sorted(blanket - {node}))
