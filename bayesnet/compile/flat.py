"""A model as flat arrays: what the engine and the counter work on."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from bayesnet.compile.expansion import Expansion
from bayesnet.model.graphs import parents_first, with_ancestors
from bayesnet.model.tables import certain
from bayesnet.model.variable import Slot, Variable
from bayesnet.rules.nodes import Nodes, RuleRow, Vote


class Block(NamedTuple):
    """Where one of the user's tables lies in `Flat.values`."""

    variable: Variable
    slot: Slot
    start: int
    shape: tuple[int, ...]

    def of(self, flat: np.ndarray) -> np.ndarray:
        """This table's part of any array laid out as `Flat.values` is: a view."""
        return flat[self.start : self.start + math.prod(self.shape)].reshape(self.shape)


@dataclass(frozen=True, eq=False)
class Flat:
    """Nodes 0 to `visible` − 1 are the expansion's. The rest are auxiliary nodes of rules.

    Node v has `sizes[v]` states and the parents `parents[starts[v]:starts[v + 1]]`. Its table is in
    C order (parents, then v) from `values[offsets[v]]`; instances that share a table share an
    offset. A node marked in `sums` is the sum of its two parents: the engine applies that rule
    itself, and the node's table is a vector of ones. `blocks` lists the tables that the user owns,
    which come first in `values`; those after them derive from rules and interventions.
    A decision is a root with a table of ones, so that a finding on it sets it at no cost. So is a
    node that waits: `engine/openness.py` refuses the questions that depend on either.
    `determined` marks the auxiliary nodes that are functions of their parents. `rule_rows` lists
    the rules' own numbers, where `flatten` was asked to expose them. `gates` says what the
    gates mean, however they are laid out.
    """

    visible: int
    sizes: np.ndarray
    starts: np.ndarray
    parents: np.ndarray
    offsets: np.ndarray
    sums: np.ndarray
    determined: np.ndarray
    values: np.ndarray
    table_starts: np.ndarray
    blocks: list[Block]
    rule_rows: Sequence[RuleRow]
    gates: Mapping[int, Vote]

    def parents_of(self, node: int) -> np.ndarray:
        return self.parents[self.starts[node] : self.starts[node + 1]]

    def table_of(self, node: int) -> np.ndarray:
        """The table of a node that is no sum, as a matrix with a column for each of its states."""
        start, size = self.offsets[node], self.sizes[node]
        rows = math.prod(self.sizes[self.parents_of(node)].tolist())
        return self.values[start : start + rows * size].reshape(rows, size)

    def ancestors(self, nodes: Iterable[int]) -> dict[int, int]:
        """These nodes and their ancestors, each with one of the nodes that it leads to."""
        return with_ancestors(nodes, lambda node: self.parents_of(node).tolist())

    def parents_first(self, wanted: Iterable[int]) -> list[int]:
        """These nodes and their ancestors, each after its parents."""
        starts, parents = self.starts.tolist(), self.parents.tolist()
        return list(parents_first(sorted(wanted), lambda v: parents[starts[v] : starts[v + 1]]))

    def thawed(self) -> Nodes:
        """Its nodes, to change and to add to. All its tables count as one."""
        parents = self.parents.tolist()
        each = [parents[start:end] for start, end in pairwise(self.starts.tolist())]
        nodes = Nodes(self.sizes.tolist(), each, None)
        nodes.offsets, nodes.sums = self.offsets.tolist(), np.flatnonzero(self.sums).tolist()
        nodes.store(self.values)
        return nodes

    def add_twins(
        self, nodes: Nodes, tables: Mapping[int, np.ndarray], wanted: Iterable[int]
    ) -> dict[int, int]:
        """Add a second world to its `thawed` nodes, in which some are roots with these `tables`.

        Returns the twin of each of those, and of each node on the way from them to the `wanted`.
        """
        twins = {
            node: nodes.add(len(table), [], nodes.store(table), determined=False)
            for node, table in tables.items()
        }
        for node in parents_first(wanted, lambda v: () if v in tables else nodes.parents[v]):
            parents = [twins.get(parent, parent) for parent in nodes.parents[node]]
            if node not in tables and parents != nodes.parents[node]:
                size, offset = nodes.sizes[node], nodes.offsets[node]
                twins[node] = nodes.add(size, parents, offset, determined=False)
                if self.sums[node]:
                    nodes.sums.append(twins[node])
        return twins

    def extended(self, nodes: Nodes) -> "Flat":
        """What has become of its `thawed` nodes."""
        flat = _frozen(nodes, self.visible, self.blocks)
        return replace(flat, table_starts=np.append(self.table_starts, flat.table_starts[1:]))


def flatten(
    expansion: Expansion, decided: np.ndarray | None = None, *, expose: bool = False
) -> Flat:
    """The flat form of a model.

    `decided` is for a most probable explanation: each node's known state, or MAXIMISED, or SUMMED.
    Rules then fold the summed parents last, and the others through determined nodes where they can:
    maximising a node that is a function of decided ones gives the same result as summing it.

    With `expose`, links and leaks get tables of their own, so that they have derivatives.
    """
    expansion.model.check_resolved()
    sizes = [len(variable.states) or 1 for variable in expansion.variables]
    nodes, declared = Nodes(sizes, list(expansion.parents), decided), expansion.model.variables
    blocks = [block for v in declared.values() for block in _place_tables(nodes, expansion, v)]
    for node in expansion.waiting | expansion.decisions:
        nodes.connect(node, [], nodes.derive(np.ones, sizes[node]))
    for variable in declared.values():
        if variable.rule or variable.fixed:
            _place_rules(nodes, expansion, variable, expose)
    return _frozen(nodes, expansion.size, blocks)


def _frozen(nodes: Nodes, visible: int, blocks: list[Block]) -> Flat:
    count = len(nodes.sizes)
    starts = _starts(map(len, nodes.parents))
    sums, determined = np.zeros(count, bool), np.zeros(count, bool)
    if nodes.sums or nodes.determined:
        sums[nodes.sums], determined[nodes.determined] = True, True
    return Flat(
        visible=visible,
        sizes=np.array(nodes.sizes, np.int64),
        starts=starts,
        parents=np.fromiter(chain.from_iterable(nodes.parents), np.int64, starts[-1]),
        offsets=np.array(nodes.offsets, np.int64),
        sums=sums,
        determined=determined,
        values=np.concatenate([np.empty(0), *nodes.tables], axis=None),
        table_starts=_starts([table.size for table in nodes.tables])[:-1],
        blocks=blocks,
        rule_rows=nodes.rule_rows,
        gates=nodes.gates,
    )


def _place_tables(nodes: Nodes, expansion: Expansion, variable: Variable) -> list[Block]:
    own = expansion.nodes(variable)
    if not variable.plates:
        if (table := variable.table) is None:
            return []
        nodes.offsets[own.start] = offset = nodes.store(table)
        return [Block(variable, "table", offset, table.shape)]
    start = {slot: nodes.store(table) for slot, table in variable.tables.items()}
    nodes.offsets[own.start : own.stop] = [start.get("table", -1)] * len(own)
    for node in expansion.first_steps(variable):
        nodes.offsets[node] = start.get("initial", -1)
    for slot, offset in start.items():
        if isinstance(slot, tuple):
            nodes.offsets[expansion.node_of(variable, slot)] = offset
    return [Block(variable, slot, start[slot], t.shape) for slot, t in variable.tables.items()]


def _place_rules(nodes: Nodes, expansion: Expansion, variable: Variable, expose: bool) -> None:
    for members, state in variable.fixed.items():
        offset = nodes.derive(certain, len(variable.states), state)
        nodes.offsets[expansion.node_of(variable, members)] = offset
    first_steps = set(expansion.first_steps(variable)) if variable.plates else ()
    for node in expansion.nodes(variable):
        if variable.rule is not None and nodes.offsets[node] < 0:
            inputs = expansion.inputs_of(variable, first=node in first_steps)
            lay_out = variable.rule.expose if expose else variable.rule.lay_out
            lay_out(nodes, node, inputs)


def _starts(lengths: Iterable[int]) -> np.ndarray:
    return np.fromiter(accumulate(lengths, initial=0), np.int64)
