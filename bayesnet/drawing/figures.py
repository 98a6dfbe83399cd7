"""What a picture shows: a node for each declared variable, or one for each instance."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple

import numpy as np

from bayesnet.base.text import counted, quoted
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import BayesNetError, Remedy, TooLargeError
from bayesnet.language.slots import slot_axes
from bayesnet.layout.layers import Layered, layers_by_name
from bayesnet.model.arguments import items
from bayesnet.model.distribution import Distribution
from bayesnet.model.graphs import children_of
from bayesnet.model.model import Model
from bayesnet.model.plates import join_indices, split_indices
from bayesnet.model.tables import Axis
from bayesnet.model.variable import Members, Parent, Slot, Variable, fan_in, instance_count

MOST_NODES, MOST_ARCS = 10_000, 50_000
_TABLES_SHOWN = 4


class Answers(NamedTuple):
    """What a picture shows of the evidence, by the instances' names."""

    observed: Mapping[str, str | None]  # None where a finding leaves several states possible
    posteriors: Callable[[list[str]], Mapping[str, Distribution]]
    expected_utilities: Mapping[str, Sequence[float]]


class Part(NamedTuple):
    """The variables so named, and those within `depth` arcs of one, in either direction."""

    around: list[str]
    depth: int


@dataclass
class Node:
    """A variable or an instance. `notes` are lines of small print under its name."""

    name: str
    variable: Variable
    members: Members | None  # None for a plate variable as a whole
    slots: list[Slot]  # of its tables
    notes: list[str]
    beyond: str  # its arcs that are left out, in words
    observed: float = 0  # the share of it
    state: str | None = None
    belief: Distribution | None = None
    worth: Sequence[float] = ()  # the expected utility: of each option, or of a utility itself
    tables: list[tuple[str, list[Axis], np.ndarray]] = field(default_factory=list)  # captioned


class Arc(NamedTuple):
    """Its ends are positions in the list of nodes. Only plate notation marks and labels arcs."""

    parent: int
    child: int
    lagged: bool = False
    label: str = ""


class Figure(NamedTuple):
    nodes: list[Node]
    arcs: list[Arc]

    def layered(self, model: Model) -> Layered:
        variables, layer = [node.variable for node in self.nodes], layers_by_name(model)
        graph: list[list[int]] = [[] for _ in variables]
        for arc in self.arcs:
            graph[arc.child].append(arc.parent)
        members = [node.members for node in self.nodes]
        return Layered(variables, members, graph, [layer[each.name] for each in variables])


def read_part(around: str | Iterable[str] | None, depth: int | None) -> Part | None:
    """None stands for the whole network."""
    if around is None:
        if depth is not None:
            raise BayesNetError("a depth counts arcs from the variables to draw around: name one")
        return None
    if depth is not None and (not isinstance(depth, Integral) or depth < 0):
        raise BayesNetError(f"the depth is {quoted(depth)}: give a number of arcs, 0 or more")
    if not (names := list(items(around))):
        raise BayesNetError("there is nothing to draw around: name at least one variable")
    return Part(names, 1 if depth is None else depth)


def plate_notation(expansion: Expansion, part: Part | None) -> Figure:
    """A node for each declared variable. The plates' sizes cost nothing."""
    model = expansion.model
    variables = list(model.variables.values())
    number = {name: i for i, name in enumerate(model.variables)}
    parents = [[number[parent.name] for parent in variable.parents] for variable in variables]
    shown = dict.fromkeys(range(len(variables)), "")
    if part is not None:
        shown = _near((number[model.find(n)[0].name] for n in part.around), part.depth, parents)
    position = {variables[i].name: here for here, i in enumerate(shown)}
    arcs = [
        Arc(position[parent.name], child, parent.lagged, _which(model, parent))
        for child, i in enumerate(shown)
        for parent in variables[i].parents
        if parent.name in position
    ]
    _check_size(len(shown), len(arcs))
    return Figure([_declared_node(expansion, variables[i], shown[i]) for i in shown], arcs)


def expanded(expansion: Expansion, part: Part | None) -> Figure:
    """A node for each instance."""
    if part is None:
        plates, variables = expansion.model.plates, expansion.model.variables.values()
        counts = (instance_count(each, plates) * sum(fan_in(each, plates)) for each in variables)
        _check_size(expansion.size, sum(counts))
        shown = dict.fromkeys(range(expansion.size), "")
    else:
        shown = _near(expansion.select(part.around), part.depth, expansion.parents)
    position = {node: here for here, node in enumerate(shown)}
    arcs = [
        Arc(position[parent], position[child])
        for child in shown
        for parent in expansion.parents[child]
        if parent in position
    ]
    _check_size(len(shown), len(arcs))
    return Figure([_instance_node(expansion, node, shown[node]) for node in shown], arcs)


def add_answers(figure: Figure, model: Model, answers: Answers) -> None:
    """Shade what is observed, and give bars to each other node that is one variable."""
    findings = Counter(model.find(name)[0].name for name in answers.observed)
    for node in figure.nodes:
        variable, node.worth = node.variable, answers.expected_utilities.get(node.name, ())
        if node.members is None:
            seen, size = findings[variable.name], instance_count(variable, model.plates)
            node.observed = seen / (size or 1)
            if 0 < seen < size:
                node.notes.append(f"{seen} of {size} observed")
        elif node.name in answers.observed:
            node.observed, node.state = 1, answers.observed[node.name]
            if node.state is None:
                node.notes.append("uncertain finding")
            elif node.state in variable.states:
                node.state = variable.state_titles[variable.states.index(node.state)]
    unobserved = (n for n in figure.nodes if n.members is not None and n.state is None)
    beliefs = answers.posteriors([n.name for n in unobserved if n.variable.kind != "utility"])
    for node in figure.nodes:
        node.belief = beliefs.get(node.name)


def add_tables(figure: Figure, model: Model) -> None:
    """Their axes have labels in place of the names of variables and states."""

    def labelled(axis: Axis) -> Axis:
        owner = model.variables.get(axis.name) or model.variables[split_indices(axis.name)[0]]
        return Axis(owner.title(()) + axis.name.removeprefix(owner.name), owner.state_titles)

    for node in figure.nodes:
        for slot in node.slots[:_TABLES_SHOWN]:
            caption = join_indices(node.variable.name, slot) if isinstance(slot, tuple) else slot
            axes = list(
                map(labelled, slot_axes(node.variable, slot, model.variables, model.plates))
            )
            is_plain = slot == "table" or node.members is not None
            node.tables.append(("" if is_plain else caption, axes, node.variable.tables[slot]))
        if len(node.slots) > _TABLES_SHOWN:
            node.notes.append(f"{_TABLES_SHOWN} of {len(node.slots)} tables shown")


def _near(centres: Iterable[int], depth: int, parents: Sequence[Sequence[int]]) -> dict[int, str]:
    """The nodes of the part in order, each with a note that counts its arcs that are left out."""
    children = children_of(parents)
    kept = set(centres)
    edge = set(kept)
    for _ in range(min(depth, len(parents))):
        edge = {other for node in edge for other in (*parents[node], *children[node])} - kept
        kept |= edge

    def note(node: int) -> str:
        above, below = (len(set(others) - kept) for others in (parents[node], children[node]))
        said = [counted(above, "parent")] if above else []
        if below:
            said.append(counted(below, "child", "children"))
        return f"+ {', '.join(said)}" if said else ""

    return {node: note(node) for node in sorted(kept)}


def _check_size(nodes: int, arcs: int) -> None:
    if nodes > MOST_NODES or arcs > MOST_ARCS:
        raise TooLargeError(
            f"the picture would have {counted(nodes, 'variable')} and {counted(arcs, 'arc')}; "
            f"the limit is {MOST_NODES:,} variables and {MOST_ARCS:,} arcs",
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


def _declared_node(expansion: Expansion, variable: Variable, beyond: str) -> Node:
    if not variable.plates:
        return _instance_node(expansion, expansion.nodes(variable)[0], beyond)
    rule = variable.rule if variable.kind == "chance" else None
    notes = rule.summary(variable.parents) if rule else []
    if variable.fixed:
        size = instance_count(variable, expansion.model.plates)
        notes.append(f"{len(variable.fixed)} of {size} set by do")
    return Node(variable.label, variable, None, list(variable.tables), notes, beyond)


def _instance_node(expansion: Expansion, node: int, beyond: str) -> Node:
    (variable, members), slot, notes = expansion.instance(node), expansion.slot(node), []
    if (setting := variable.state_set_by_do(members)) is not None:
        notes.append(f"set to {variable.state_titles[setting]} by do")
    elif slot is None and variable.rule is not None:
        notes += variable.rule.summary(variable.parents)
    slots = [slot] if slot in variable.tables else []
    return Node(expansion.name(node), variable, members, slots, notes, beyond)
