"""Checking that declared variables form a directed acyclic graph, once expanded."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from bayesnet.model.variable import Variable

Rank = tuple[int, set[str | None], int]


def find_cycle(variables: Mapping[str, Variable]) -> list[str] | None:
    """The names along a cycle, the first repeated at the end, or None."""
    if _parents_come_first(variables):
        return None
    try:
        same_step_order(variables)
    except CycleError as error:
        return list(error.args[1])
    return _cycle_across_steps(variables)


def same_step_order(variables: Mapping[str, Variable]) -> list[str]:
    """The names, parents first. Arcs from a previous step do not count: they may close a loop."""
    parents = {
        name: [parent.name for parent in variable.parents if not parent.lagged]
        for name, variable in variables.items()
    }
    return list(TopologicalSorter(parents).static_order())


def ranks(variables: Mapping[str, Variable]) -> dict[str, Rank]:
    """What puts the instances in an order with parents first. Empty if the declared order will do.

    Variables that feed each other from step to step form a loop. Each variable gets the number of
    its loop, the plates along which that runs, and its own place within a step.
    """
    if _parents_come_first(variables):
        return {}
    import networkx as nx

    graph = nx.DiGraph({name: [p.name for p in v.parents] for name, v in variables.items()})
    loops = nx.condensation(graph.reverse(copy=False))
    found: dict[str, Rank] = {}
    within_step = {name: position for position, name in enumerate(same_step_order(variables))}
    for position, loop in enumerate(nx.topological_sort(loops)):
        names = loops.nodes[loop]["members"]
        chains = {variables[name].chain for name in names}
        found |= {name: (position, chains, within_step[name]) for name in names}
    return found


def _parents_come_first(variables: Mapping[str, Variable]) -> bool:
    """Whether parents come before their children, as in most files. Checking beats sorting."""
    seen: set[str] = set()
    for name, variable in variables.items():
        for parent in variable.parents:
            if parent.name not in seen:
                return False
        seen.add(name)
    return True


def _cycle_across_steps(variables: Mapping[str, Variable]) -> list[str] | None:
    """A loop through `[t-1]` is harmless only if each of its arcs keeps to the index `t`."""
    chains = dict.fromkeys(v.chain for v in variables.values() if v.chain is not None)
    leaving = [
        (chain, parent.name, child.name)
        for chain in chains
        for child in variables.values()
        for parent in child.parents
        if parent.name in variables
        and chain in variables[parent.name].plates
        and not (chain in child.plates and any(i.text == chain for i in parent.indices))
    ]
    if not leaving:
        return None
    import networkx as nx

    graph = nx.DiGraph((p.name, name) for name, v in variables.items() for p in v.parents)
    parts = list(nx.strongly_connected_components(graph))
    part_of = {name: part for part in parts for name in part}
    for chain, parent, child in leaving:
        part = part_of[parent]
        if child in part and any(variables[name].chain == chain for name in part):
            return [parent, *nx.shortest_path(graph, child, parent)]
    return None
