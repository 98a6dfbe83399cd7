"""What a picture shows: a node for each declared variable, or one for each instance."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from bayesnet.base.text import counted, quoted
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import BayesNetError, Remedy, TooLargeError
from bayesnet.language.slots import slot_of
from bayesnet.layout.layers import Layered, layers_by_name
from bayesnet.model.arguments import items
from bayesnet.model.distribution import Distribution
from bayesnet.model.graphs import Graph, children_of
from bayesnet.model.model import Model
from bayesnet.model.plates import join_indices
from bayesnet.model.variable import Members, Parent, Slot, Variable, fan_in, instance_count

_MOST_NODES, _MOST_ARCS = 10_000, 50_000


@dataclass
class Node:
    """A variable or an instance. `notes` are lines of small print under its name."""

    name: str
    variable: Variable
    members: Members | None  # None for a plate variable as a whole
    slots: list[Slot]  # of its tables
    notes: list[str]
    observed: float = 0  # the share of it
    state: str | None = None
    belief: Distribution | None = None
    worth: Sequence[float] = ()  # the expected utility: of each option, or of a utility itself


class Arc(NamedTuple):
    """Its ends are positions in the list of nodes. Only plate notation marks and labels arcs."""

    parent: int
    child: int
    lagged: bool = False
    label: str = ""


class Figure(NamedTuple):
    model: Model
    nodes: list[Node]
    arcs: list[Arc]
    is_expanded: bool

    def layered(self) -> Layered:
        variables, layer = [node.variable for node in self.nodes], layers_by_name(self.model)
        graph: list[list[int]] = [[] for _ in variables]
        for arc in self.arcs:
            graph[arc.child].append(arc.parent)
        members = [node.members for node in self.nodes]
        return Layered(variables, members, graph, [layer[each.name] for each in variables])


def figure_of(
    expansion: Expansion,
    expand: bool = False,
    around: str | Iterable[str] | None = None,
    depth: int | None = None,
) -> Figure:
    """In plate notation or instance by instance: the whole, or `depth` arcs around some names."""
    if around is None and depth is not None:
        raise BayesNetError("a depth counts arcs from the variables to draw around: name one")
    if depth is not None and (not isinstance(depth, Integral) or depth < 0):
        raise BayesNetError(f"the depth is {quoted(depth)}: give a number of arcs, 0 or more")
    if not (names := list(items(around))) and around is not None:
        raise BayesNetError("there is nothing to draw around: name at least one variable")
    whole = expansion.with_utilities
    whole.model.check_resolved()
    return (expanded if expand else _plate_notation)(whole, names, 1 if depth is None else depth)


def _plate_notation(expansion: Expansion, around: Sequence[str], depth: int) -> Figure:
    """A node for each declared variable. The plates' sizes cost nothing."""
    model = expansion.model
    variables = list(model.variables.values())
    number = {name: i for i, name in enumerate(model.variables)}
    graph = [[number[parent.name] for parent in variable.parents] for variable in variables]
    centres = [number[model.find(name)[0].name] for name in around] if around else range(len(graph))
    shown = _near(graph, centres, depth)
    position = {variables[i].name: here for here, i in enumerate(shown)}
    arcs = [
        Arc(position[parent.name], child, parent.lagged, _which(model, parent))
        for child, i in enumerate(shown)
        for parent in variables[i].parents
        if parent.name in position
    ]
    whole = ((variables[i], None if variables[i].plates else (), shown[i]) for i in shown)
    return Figure(model, [_node(model, *each) for each in whole], arcs, is_expanded=False)


def expanded(expansion: Expansion, around: Sequence[str] = (), depth: int = 0) -> Figure:
    """A node for each instance."""
    model, plates = expansion.model, expansion.model.plates
    if not around:  # before the work of expanding it
        declared = model.variables.values()
        fans = (instance_count(each, plates) * sum(fan_in(each, plates)) for each in declared)
        _check_size(expansion.size, sum(fans))
    graph = expansion.parents
    shown = _near(graph, expansion.select(around) if around else range(len(graph)), depth)
    position = {node: here for here, node in enumerate(shown)}
    arcs = [Arc(position[p], position[node]) for node in shown for p in graph[node] if p in shown]
    nodes = [_node(model, *expansion.instance(node), shown[node]) for node in shown]
    return Figure(model, nodes, arcs, is_expanded=True)


def _near(graph: Graph, centres: Iterable[int], depth: int) -> dict[int, str]:
    """The nodes within so many arcs, in order, each with a note of its arcs that are left out."""
    children = children_of(graph)
    kept = edge = set(centres)
    for _ in range(min(depth, len(graph))):
        edge = {other for node in edge for other in (*graph[node], *children[node])} - kept
        kept |= edge
    _check_size(len(kept), sum(parent in kept for node in kept for parent in graph[node]))

    def note(node: int) -> str:
        above, below = (len(set(others) - kept) for others in (graph[node], children[node]))
        said = [counted(above, "parent")] if above else []
        said += [counted(below, "child", "children")] if below else []
        return f"+ {', '.join(said)}" if said else ""

    return {node: note(node) for node in sorted(kept)}


def _check_size(nodes: int, arcs: int) -> None:
    if nodes > _MOST_NODES or arcs > _MOST_ARCS:
        raise TooLargeError(
            f"the picture would have {counted(nodes, 'variable')} and {counted(arcs, 'arc')}; "
            f"the limit is {_MOST_NODES:,} variables and {_MOST_ARCS:,} arcs",
            remedy=Remedy(
                "Draw plates unexpanded or smaller, or a part of the network with around=",
                "Draw plates unexpanded or smaller, or a part of the network with --around",
            ),
        )


def _which(model: Model, parent: Parent) -> str:
    """The indices by which an arc leaves its child's own instance: `t−1`, `course = logic`."""
    plates = model.variables[parent.name].plates
    return ", ".join(
        f"{plate}−1" if index.lagged else f"{plate} = {index.text}"
        for plate, index in zip(plates, parent.indices, strict=True)
        if index.lagged or index.is_member
    )


def _node(model: Model, variable: Variable, members: Members | None, beyond: str) -> Node:
    name, slots, notes = variable.label, list(variable.tables), []
    has_rule = variable.kind == "chance"  # a plate's utility is left without, to keep it small
    if members is not None:
        name, slot = join_indices(variable.name, members), slot_of(variable, members, model.plates)
        slots = [slot] if slot in slots and members not in variable.fixed else []
        has_rule = not slots
    if members is not None and (setting := variable.state_set_by_do(members)) is not None:
        notes.append(f"set to {variable.state_titles[setting]} by do")
    elif variable.rule and has_rule:
        notes += variable.rule.summary(variable.parents)
    if members is None and variable.fixed:
        notes.append(f"{len(variable.fixed)} of {instance_count(variable, model.plates)} set by do")
    return Node(name, variable, members, slots, [*notes, beyond] if beyond else notes)
