"""A model's instances, numbered: variables in declared order, the last plate fastest."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import numpy as np

from bayesnet.base.text import printable
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.language import slots
from bayesnet.model.arguments import items
from bayesnet.model.cycles import Rank, ranks
from bayesnet.model.distribution import Distribution
from bayesnet.model.graphs import arcs_of
from bayesnet.model.model import Model
from bayesnet.model.plates import join_indices
from bayesnet.model.tables import certain
from bayesnet.model.variable import (
    Index,
    Members,
    Parent,
    Slot,
    Variable,
    check_ready,
    fan_in,
    instance_count,
)
from bayesnet.rules import Inputs

if TYPE_CHECKING:
    import networkx as nx


class Expansion:
    """Names, numbers and parents of the instances (nodes). The model must not change under it."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._declared = list(model.variables.values())
        self._starts = [0, *accumulate(instance_count(v, model.plates) for v in self._declared)]
        self._first = dict(zip(model.variables, self._starts, strict=False))
        self.size = self._starts[-1]
        self._inputs: dict[tuple[str, bool], Inputs] = {}

    @cached_property
    def names(self) -> tuple[str, ...]:
        return self.instance_names(self._declared)

    @cached_property
    def variables(self) -> list[Variable]:
        """The declared variable of each node."""
        if not self.model.plates:
            return self._declared
        return [variable for variable in self._declared for _ in self.nodes(variable)]

    @cached_property
    def parents(self) -> list[list[int]]:
        """The parents of each node."""
        self.model.check_resolved()
        return [row for variable in self._declared for row in self.parent_rows(variable)]

    @cached_property
    def with_utilities(self) -> "Expansion":
        """The same nodes, followed by the utilities' instances."""
        return Expansion(self.model.with_utilities()) if self.model.utilities else self

    @cached_property
    def decisions(self) -> frozenset[int]:
        """The nodes of the decisions, but for those that an intervention has set."""
        return frozenset().union(*map(self._not_fixed, self.model.decisions.values()))

    def _not_fixed(self, variable: Variable) -> set[int]:
        return set(self.nodes(variable)) - {self.node_of(variable, each) for each in variable.fixed}

    @cached_property
    def waiting(self) -> frozenset[int]:
        """The nodes that have no table yet, or a rule that cannot be worked out yet."""
        declared, found = self.model.variables, set[int]()
        stateless = {name for name, variable in declared.items() if not variable.states}
        for variable in (each for each in declared.values() if each.rule or not each.tables):
            blind = stateless and variable.rule and stateless & {p.name for p in variable.parents}
            if variable.waits or blind:
                found |= self._not_fixed(variable)
                if "initial" in variable.tables:
                    found.difference_update(self.first_steps(variable))
        return frozenset(found)

    def instance_names(self, variables: Iterable[Variable]) -> tuple[str, ...]:
        return tuple(
            join_indices(variable.name, members)
            for variable in variables
            for members in slots.instances(variable, self.model.plates)
        )

    def parents_of(self, node: int) -> list[int]:
        """The parents of one node, without the work of finding every other's."""
        (variable, members), plates = self.instance(node), self.model.plates
        if not plates:
            return self.parent_rows(variable)[0]
        if members in variable.fixed:
            return []
        own, found = self.positions(variable, members), []
        is_first = variable.chain is not None and own[variable.chain] == 0
        for parent in variable.parents:
            places = [] if is_first and parent.lagged else [own]
            for plate in variable.free_plates(parent):
                places = [each | {plate: at} for each in places for at in range(plates[plate].size)]
            for place in places:
                found.append(self.parent_at(parent, place))
        return found

    def positions(self, variable: Variable, members: Members) -> dict[str, int]:
        """Where an instance lies in each of its plates."""
        own = zip(variable.plates, members, strict=True)
        return {plate: self.model.plates[plate].find(member) or 0 for plate, member in own}

    def parent_at(self, parent: Parent, along: Mapping[str, Any]) -> Any:
        """The node of a parent, seen from a position in each plate. Arrays of them give many."""
        position, target = 0, self.model.variables[parent.name]
        for index, name in zip(parent.indices, target.plates, strict=True):
            plate = self.model.plates[name]
            here = plate.find(index.text) or 0 if index.is_member else along[name] - index.lagged
            position = position * plate.size + here
        return self._first[parent.name] + position

    def depth(self, node: int) -> int:
        """A number that is larger for a child than for any of its parents."""
        if not self._ranks:
            return node
        variable, members = self.instance(node)
        loop, chains, within_step = self._ranks[variable.name]
        step = sum(at for p, at in self.positions(variable, members).items() if p in chains)
        return (loop * self.size + step) * len(self._declared) + within_step

    @cached_property
    def _ranks(self) -> dict[str, Rank]:
        return ranks(self.model.variables)

    def shape(self, variable: Variable) -> tuple[int, ...]:
        return tuple(self.model.plates[plate].size for plate in variable.plates)

    def nodes(self, variable: Variable) -> range:
        first = self._first[variable.name]
        return range(first, first + instance_count(variable, self.model.plates))

    def node_of(self, variable: Variable, members: Members) -> int:
        position = 0
        for name, member in zip(variable.plates, members, strict=True):
            plate = self.model.plates[name]
            position = position * plate.size + (plate.find(member) or 0)
        return self._first[variable.name] + position

    def node(self, name: object) -> int:
        """The number of the one instance so named."""
        variable, members = self.model.find(name)
        if members is None:
            nodes = self.nodes(variable)
            cure = f"name one, such as {printable(self.name(nodes[0]))}" if nodes else "it has none"
            raise EvidenceError(f"{variable} stands for its instances: {cure}")
        return self.node_of(variable, members)

    def select(self, names: str | Iterable[str]) -> list[int]:
        """The nodes so named. A plate variable's bare name stands for all its instances."""
        nodes: list[int] = []
        for name in [names] if names is None else items(names):
            variable, members = self.model.find(name)
            nodes += self.nodes(variable) if members is None else [self.node_of(variable, members)]
        return nodes

    def instance(self, node: int) -> tuple[Variable, Members]:
        which = bisect_right(self._starts, node) - 1
        variable, position = self._declared[which], node - self._starts[which]
        members = []
        for name in reversed(variable.plates):
            position, here = divmod(position, self.model.plates[name].size)
            members.append(self.model.plates[name].member(here))
        return variable, tuple(reversed(members))

    def name(self, node: int) -> str:
        variable, members = self.instance(node)
        return join_indices(variable.name, members)

    def as_parent(self, node: int) -> Parent:
        """How a child lists this one instance."""
        variable, members = self.instance(node)
        return Parent(variable.name, tuple(Index(member, is_member=True) for member in members))

    def first_steps(self, variable: Variable) -> list[int]:
        """The nodes at the start of the variable's chains."""
        nodes = self.nodes(variable)
        if variable.chain is None or not nodes:
            return []
        grid = np.arange(nodes.start, nodes.stop).reshape(self.shape(variable))
        return grid.take(0, axis=variable.plates.index(variable.chain)).ravel().tolist()

    def inputs(self, node: int) -> Inputs:
        """What the rule of this node is told of it and its parents."""
        variable, members = self.instance(node)
        return self.inputs_of(variable, first=slots.is_first(variable, members, self.model.plates))

    def inputs_of(self, variable: Variable, *, first: bool) -> Inputs:
        if (variable.name, first) not in self._inputs:
            check_ready([variable])
            inputs = Inputs(variable, self.model.variables, self.model.plates, first=first)
            self._inputs[variable.name, first] = inputs
        return self._inputs[variable.name, first]

    def slot(self, node: int) -> Slot | None:
        """The slot of the node's table; None where a rule or an intervention takes its place."""
        variable, members = self.instance(node)
        slot = slots.slot_of(variable, members, self.model.plates)
        ruled = variable.rule is not None and slot not in variable.tables
        return None if ruled or members in variable.fixed else slot

    def table(self, node: int) -> np.ndarray | None:
        """The node's table in full, or None if it waits for `fit`."""
        variable, members = self.instance(node)
        if (slot := self.slot(node)) is not None:
            return variable.tables.get(slot)
        if members in variable.fixed:
            return certain(len(variable.states), variable.fixed[members])
        assert variable.rule is not None
        return variable.rule.table(self.inputs(node))

    def tables(self, variable: Variable) -> list[np.ndarray]:
        """The table of each instance of a variable that has tables."""
        plates = self.model.plates
        if len(variable.tables) == 1 and "table" in variable.tables:
            return [variable.tables["table"]] * instance_count(variable, plates)
        served = slots.instances(variable, plates)
        return [variable.tables[slots.slot_of(variable, members, plates)] for members in served]

    def distribution(self, name: str) -> Distribution:
        """A table with its names: an instance's, or the one that a plate variable shares."""
        self.model.check_resolved()
        variable, members = self.model.find(name)
        if variable.kind == "decision" and members not in variable.fixed:
            cure = "For its policy, call decide()"
            raise ModelError(f"{printable(name)} is a decision and has no table. {cure}")
        table = variable.table
        if members is None and not slots.uses(variable).isdisjoint(variable.plates):
            self.node(name)  # each instance has a table of its own, so this asks for one
        if members is None and table is None and variable.rule and not variable.spans_plates:
            table = variable.rule.table(self.inputs_of(variable, first=False))
        if members is None and table is not None:
            axes = slots.slot_axes(variable, "table", self.model.variables, self.model.plates)
            names, states = zip(*axes, strict=True)
        else:
            table = self.table(node := self.node(name)) if variable.has_numbers else None
            if table is None:
                cure = "Write one, or fit it to data"
                raise ModelError(f"{printable(name)} has no table yet. {cure}")
            family = [*self.parents[node], node]
            names = tuple(map(self.name, family))
            states = tuple(self.variables[each].states for each in family)
        return Distribution(names, (*states[:-1], variable.axis), np.array(table), len(names) - 1)

    @cached_property
    def graph(self) -> "nx.DiGraph":
        import networkx as nx

        names, graph = self.names, nx.DiGraph()
        graph.add_nodes_from(names)
        graph.add_edges_from((names[a], names[b]) for a, b in arcs_of(self.parents))
        return nx.freeze(graph)

    def parent_rows(self, variable: Variable) -> list[list[int]]:
        """The parents of each instance of a variable, or of a utility."""
        if not self.model.plates:
            return [[self._first[parent.name] for parent in variable.parents]]
        if variable.name not in self._first:
            return self.with_utilities.parent_rows(variable)
        nodes = self.nodes(variable)
        if not (nodes and variable.parents):
            return [[]] * len(nodes)
        matrix = np.hstack([self._parent_columns(variable, parent) for parent in variable.parents])
        rows = matrix.tolist()
        spans = fan_in(variable, self.model.plates)
        present = np.repeat([not parent.lagged for parent in variable.parents], spans)
        for node in self.first_steps(variable):
            rows[node - nodes.start] = matrix[node - nodes.start, present].tolist()
        for members in variable.fixed:
            rows[self.node_of(variable, members) - nodes.start] = []
        return rows

    def _parent_columns(self, variable: Variable, parent: Parent) -> np.ndarray:
        """The nodes that a parent stands for: a row per instance of the child."""
        axes = [*variable.plates, *variable.free_plates(parent)]
        shape = [self.model.plates[plate].size for plate in axes]
        along = dict(zip(axes, np.indices(shape, sparse=True), strict=True))
        found = np.broadcast_to(self.parent_at(parent, along), shape)
        return found.reshape(len(self.nodes(variable)), -1)
