"""The walk up a graph to its ancestors."""

from collections.abc import Callable, Iterable


def with_ancestors(
    nodes: Iterable[int], parents_of: Callable[[int], Iterable[int]]
) -> dict[int, int]:
    """The nodes and their ancestors, each mapped to one of the given nodes that it leads to."""
    leads_to = {node: node for node in nodes}
    pending = list(leads_to)
    while pending:
        child = pending.pop()
        for parent in parents_of(child):
            if parent not in leads_to:
                leads_to[parent] = leads_to[child]
                pending.append(parent)
    return leads_to
