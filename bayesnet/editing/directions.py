"""Settling an undecided arc, and with it the others whose direction then follows."""

from collections.abc import Callable

from bayesnet.model.graphs import directed, undecided_arcs
from bayesnet.model.model import Model
from bayesnet.model.variable import Variable

Arc = tuple[str, str]


def settled(model: Model, arc: Arc, reverse: Callable[[Model, Variable, Variable], None]) -> Model:
    """The equivalent model that has this arc. To get there, other undecided arcs may turn too.

    An arc whose ends have the same other parents turns without adding any, and while two equivalent
    graphs differ, they differ in such an arc (Chickering, 1995).
    """
    draft, variables = model.copy(), model.variables
    names = {variable.as_parent: name for name, variable in variables.items()}
    arcs = {(names[p], name) for name, v in variables.items() for p in v.parents if p in names}
    loose = {(p, name) for name, v in variables.items() for p in v.undecided} - {arc, arc[::-1]}
    wanted = directed(arcs - loose - {arc[::-1]} | {arc}, loose) or arcs - {arc[::-1]} | {arc}

    def is_covered(arc: Arc) -> bool:
        parent, child = (draft.variables[end] for end in arc)
        return set(child.parents) == {*parent.parents, parent.as_parent}

    to_turn = arcs - wanted
    while to_turn:
        to_turn.remove(turn := max(sorted(to_turn), key=is_covered))
        reverse(draft, *(draft.variables[end] for end in turn))

    # A parent in another step or plate is a root of its own.
    names |= {p: str(p) for v in variables.values() for p in v.parents if p not in names}
    number, listed = {parent: n for n, parent in enumerate(names)}, list(names.values())
    graph = [[number[p] for p in v.parents] for v in draft.variables.values()]
    graph += [[]] * (len(names) - len(graph))
    links = set(map(frozenset, loose))
    left = undecided_arcs(graph, lambda a, b: {listed[a], listed[b]} not in links)
    return draft.updated(
        variable.changed(undecided=tuple(listed[p] for p in graph[n] if (p, n) in left))
        for n, variable in enumerate(draft.variables.values())
    )
