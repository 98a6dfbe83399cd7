"""Laying out a circuit's gates as small tables, in the order in which a plan meets their inputs.

A *sketch* leaves that order open. In it a wide gate has one node, its *tally*, which is tied to
each input by a factor of its own. Wherever the sketch's plan brings two parts of a tally together,
the final layout has a node that adds them. Its tables hold 0 and 1, and nothing is subtracted.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bayesnet.compile.circuit import FALSE, TRUE, Circuit
from bayesnet.compile.flat import Flat
from bayesnet.model.graphs import parents_first
from bayesnet.rules.nodes import Nodes, chosen

Step = tuple[str, tuple[int, ...], int, tuple[int, ...]]
"""A plan's leaf or product, as `Program.described` gives it."""

_EARLY = -1  # the step of what can be worked out before any other


class Term(NamedTuple):
    """A node, and how many false inputs each of its states stands for."""

    node: int
    counts: tuple[int, ...]


class Gates:
    """The gates that the `named` nodes depend on. `known` has the states that are certain."""

    def __init__(self, flat: Flat, named: Collection[int], known: Mapping[int, int]) -> None:
        self.flat, self.named, self.known = flat, named, known
        above = flat.thawed().parents
        for node, vote in flat.gates.items():
            above[node] = vote.parents
        cut_off = {node for node in known if node not in named}
        order = parents_first(named, lambda node: () if node in cut_off else above[node])
        self.parents = {node: above[node] for node in order if node not in cut_off}
        self.votes = {node: flat.gates[node] for node in self.parents if node in flat.gates}
        self.read = {p for node in self.parents if node not in self.votes for p in above[node]}
        inputs = (
            each for v in self.votes.values() for each in zip(v.parents, v.fires, strict=True)
        )
        wide = dict.fromkeys(each for each in inputs if len(each[1]) > 2)
        self._marks = {each: node for node, each in enumerate(wide, len(flat.sizes))}

    def new_nodes(self) -> Nodes:
        """The network's nodes, and a binary one for each input that has more than two states."""
        nodes = self.flat.thawed()
        for node, fires in self._marks:
            nodes.add(2, [node], nodes.derive(chosen, fires, 2), determined=True)
        return nodes

    def circuit(self, needless: Collection[int]) -> Circuit:
        """A new circuit of them. It need not keep those of the named gates that are `needless`."""
        circuit = Circuit(first=len(self.flat.sizes) + len(self._marks))
        literals: dict[int, int] = {}

        def literal(node: int, fires: tuple[bool, ...]) -> int:
            if node in self.known or len(set(fires)) == 1:
                return TRUE if fires[self.known.get(node, 0)] else FALSE
            if len(fires) > 2:
                return 2 * self._marks[node, fires] + 1
            return literals.get(node, 2 * node) ^ fires[1]

        for node, (parents, fires, needed, fired) in self.votes.items():
            inputs = list(map(literal, parents, fires))
            if needed <= len(inputs) - needed:
                literals[node] = circuit.add([x ^ 1 for x in inputs], needed) ^ 1 ^ fired
            else:
                literals[node] = circuit.add(inputs, len(inputs) - needed + 1) ^ fired
            if node in self.read or (node in self.named and node not in needless):
                circuit.outputs[node] = literals[node]
        return circuit


class Sketch:
    """It leaves out what is *private*: the roots, and the gates over them, that have one reader."""

    def __init__(self, gates: Gates, circuit: Circuit, keep: Collection[int]) -> None:
        self._gates, self._circuit = gates, circuit
        self.nodes = nodes = self._start()
        lone = {v for v, times in circuit.uses().items() if times == 1}
        lone.difference_update(gates.read, keep, (x >> 1 for x in circuit.outputs.values()))
        self.private = {v for v in lone if v in gates.parents and not gates.parents[v]}
        self.tallies: set[int] = set()
        self.ties: dict[int, tuple[int, Term | None]] = {}  # by node: a gate, and an input of it
        for gate, inputs in circuit.inputs.items():
            terms = [self._term(x) for x in inputs if x >> 1 not in self.private]
            if not terms and gate in lone:
                self.private.add(gate)
            elif len(terms) <= 2:
                self._tie(self._node_of[gate], list({term.node for term in terms}))
            else:
                tally = nodes.add(circuit.limits.get(gate, 1) + 1, [], -1, determined=False)
                self.tallies.add(tally)
                self.ties[self._tie(self._node_of[gate], [tally])] = gate, None
                self.ties[self._tie(tally, [terms[0].node])] = gate, terms[0]
                for term in terms[1:]:
                    tie = nodes.add(1, [], -1, determined=False)
                    self.ties[self._tie(tie, [term.node, tally])] = gate, term

    def _start(self) -> Nodes:
        """A node for each gate, with no inputs yet. Each output is a copy of one node."""
        nodes = self._gates.new_nodes()
        blank = nodes.derive(np.ones, (2,))
        self._node_of = {g: nodes.add(2, [], blank, determined=True) for g in self._circuit.inputs}
        for node, x in self._circuit.outputs.items():
            terms = [self._term(x)] if x >= 0 else []
            _connect(nodes, node, terms, limit=int(x != FALSE), is_last=True)
        return nodes

    def _term(self, literal: int) -> Term:
        return Term(self._node_of.get(literal >> 1, literal >> 1), (literal & 1, ~literal & 1))

    def _tie(self, node: int, parents: list[int]) -> int:
        shape = tuple(self.nodes.sizes[v] for v in (*parents, node))
        self.nodes.connect(node, parents, self.nodes.derive(np.ones, shape))
        return node

    def laid_out(self, steps: Sequence[Step]) -> tuple[Nodes, list[int]]:
        """The final nodes for a plan of the sketch, and an order of elimination that follows it."""
        layout, circuit = _Layout(self._start(), steps), self._circuit
        stand_ins = {*self._node_of.values(), *self.ties}
        leaf_of = {
            origin[0]: at for at, (kind, _, _, origin) in enumerate(steps) if kind == "table"
        }
        late = self._join_parts(layout, steps)
        for gate, inputs in circuit.inputs.items():
            node = self._node_of[gate]
            here = [x for x in inputs if x >> 1 in self.private or gate not in late]
            here.sort(key=lambda x: x >> 1 not in self.private)
            leaf = leaf_of.get(node, _EARLY)
            chain = [*reversed(late.get(gate, ())), *((self._term(x), leaf) for x in here)]
            terms, limit = list[Term](), circuit.limits.get(gate, 1)
            for term, step in chain[:-1]:
                terms = [layout.add([*terms, term], limit, step) if terms else term]
            layout.add([*terms, chain[-1][0]], limit, chain[-1][1], node)
        for step, (kind, scope, _, origin) in enumerate(steps):
            if kind != "sum" and stand_ins.isdisjoint(origin[:1]):
                layout.mention(scope, step)
        return layout.nodes, sorted(layout.last, key=layout.last.__getitem__)

    def _join_parts(
        self, layout: "_Layout", steps: Sequence[Step]
    ) -> dict[int, list[tuple[Term, int]]]:
        """Add up the parts of each tally as they meet. Returns those that meet the gate itself."""
        late, parts = defaultdict(list), list[dict[int, Term | None]]()
        for step, (kind, _, _, origin) in enumerate(steps):
            if kind != "sum":
                parts.append(dict(self.ties[v] for v in origin[:1] if v in self.ties))
                continue
            few, many = sorted((parts[operand] for operand in origin), key=len)
            for gate, term in few.items():
                if gate not in many:
                    many[gate] = term
                elif term and (other := many[gate]):
                    many[gate] = layout.add([term, other], self._circuit.limits.get(gate, 1), step)
                elif last := term or many[gate]:
                    late[gate].append((last, step))
                    many[gate] = None
            parts.append(many)
        return late


class _Layout:
    """Nodes whose tables are placed in a plan's tree. `last` has the step that ends each node."""

    def __init__(self, nodes: Nodes, steps: Sequence[Step]) -> None:
        self.nodes, self.last = nodes, dict[int, int]()
        products = ((at, origin) for at, (kind, _, _, origin) in enumerate(steps) if kind == "sum")
        self._above = {operand: at for at, operands in products for operand in operands}

    def mention(self, scope: Iterable[int], step: int) -> None:
        """A node ends at the lowest step that is above all those that mention it."""
        for node in scope:
            one, other = step, self.last.get(node, step)
            while one != other and _EARLY not in (one, other):
                one, other = self._above[min(one, other)], max(one, other)
            self.last[node] = max(one, other)

    def add(self, terms: list[Term], limit: int, step: int, gate: int | None = None) -> Term:
        """A new node for their sum, as far as the limit, or else the gate's own."""
        node = self.nodes.add(limit + 1, [], -1, determined=True) if gate is None else gate
        _connect(self.nodes, node, terms, limit, is_last=gate is not None)
        self.mention((*(term.node for term in terms), node), step)
        return Term(node, tuple(range(limit + 1)))


def _connect(nodes: Nodes, node: int, terms: Sequence[Term], limit: int, is_last: bool) -> None:
    if len(terms) == 2 and terms[0].node == terms[1].node:
        terms = [Term(terms[0].node, tuple(map(sum, zip(terms[0][1], terms[1][1], strict=True))))]
    table = nodes.derive(_adding, limit, is_last, *(term.counts for term in terms))
    nodes.connect(node, [term.node for term in terms], table)


def _adding(limit: int, is_last: bool, *counts: tuple[int, ...]) -> np.ndarray:
    """The table of a sum that stops at the limit. The last says only whether it got there."""
    total = np.minimum(reduce(np.add.outer, counts, np.array(0)), limit)
    return np.eye(2)[np.int64(total == limit)] if is_last else np.eye(limit + 1)[total]
