"""The numbers that bear on a question, as nodes beside the network's own."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any, NamedTuple, cast

import numpy as np

from bayesnet.base.text import printable
from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine
from bayesnet.errors import ModelError
from bayesnet.inference.evidence import Known
from bayesnet.inference.refinement.cells import nearest_bin
from bayesnet.inference.refinement.tables import Family
from bayesnet.language.indices import rule_at
from bayesnet.model.bins import Bins
from bayesnet.model.graphs import parents_first, with_ancestors
from bayesnet.model.model import Model
from bayesnet.model.variable import Parent
from bayesnet.rules import Inputs
from bayesnet.rules.formula import Formula
from bayesnet.rules.formula.splitting import split
from bayesnet.rules.formula.steps import Input, Step, within_bin
from bayesnet.rules.formula.tree import Term, constant


class Numbers(Expansion):
    """An expansion whose engine holds each formula that reads numbers as a root, to be replaced."""

    tabled: Any = None  # its cut for no evidence, once that is made

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self._steps: dict[Hashable, list[Step]] = {}

    @cached_property
    def formulas(self) -> dict[int, tuple[Formula, Inputs]]:
        """For each instance that a formula gives, the formula and what it sees."""
        found = {}
        for variable in self.model.variables.values():
            if isinstance(rule := variable.rule, Formula) and not variable.waits:
                by_index = not rule.uses().isdisjoint(variable.plates)
                for node in self.nodes(variable):
                    members, inputs = self.instance(node)[1], self.inputs(node)
                    starts_by_table = inputs.first and "initial" in variable.tables
                    if not (members in variable.fixed or starts_by_table):
                        own = rule_at(variable, members, self.model) if by_index else rule
                        found[node] = cast(Formula, own), inputs
        return found

    @cached_property
    def unworked(self) -> frozenset[int]:
        """The nodes that have no table until their parents' numbers are cut."""
        formulas = self.formulas.items()
        return frozenset(n for n, (rule, inputs) in formulas if not inputs.once(rule.has_table))

    def gives_number(self, node: int) -> bool:
        if node not in self.formulas or not self.variables[node].is_number:
            return False
        formula, inputs = self.formulas[node]
        return not inputs.once(formula.copies_state)

    @cached_property
    def waiting(self) -> frozenset[int]:
        return Expansion(self.model).waiting | self.unworked

    @cached_property
    def engine(self) -> Engine:
        engine = Engine(self)
        engine.waiting = Expansion(self.model).waiting
        return engine

    def steps(
        self, node: int, known: frozenset[Parent], counts: frozenset[Input], *, observed: bool
    ) -> list[Step]:
        whole = self.whole(node)
        if (key := (whole, known, counts, observed)) not in self._steps:
            self._steps[key] = split(whole, known, counts, observed=observed)
        return self._steps[key]

    def whole(self, node: int) -> Step:
        formula, inputs = self.formulas[node]
        return inputs.once(formula.whole)

    def parent_node(self, node: int, parent: Parent) -> int:
        return self.parent_at(parent, self.positions(*self.instance(node)))


@dataclass(eq=False)
class Node:
    """A step of one instance's formula: a number, or the instance's own state.

    Nodes with the same `key` share their cells. One that is not `fine` is only ever compared, so
    it needs no cuts but its `cuts`. One that is `observed` has a likelihood in place of a table.
    """

    id: int
    owner: int  # the instance whose formula it is from
    key: Hashable
    step: Step
    states: dict[Parent, int] = field(default_factory=dict)
    numbers: dict[Input, "Node"] = field(default_factory=dict)
    whole: bool = False
    countable: bool = False  # it is a count, or is worked out from counts alone
    part: bool = False
    fine: bool = False
    observed: bool = False
    is_equated: bool = False  # the question asks for one exact value of it
    value: float | None = None
    cuts: set[float] = field(default_factory=set)
    breaks: set["Node"] = field(default_factory=set)  # the numbers at whose cuts it jumps or bends

    @property
    def free(self) -> set["Node"]:
        """The numbers that it reads and that are not known."""
        return {number for number in self.numbers.values() if number.value is None}

    @property
    def is_mix(self) -> bool:
        """Whether it is worked out from several counts and may skip values, as 2 * M + N does."""
        skips = not self.step.size and (self.step.multiplies or not self.whole)
        return self.countable and skips and len(self.free) > 1 and not self.step.tree.draws

    @property
    def meaning(self) -> Term:
        """Its step's tree, with the nodes that it reads in place of their names."""
        return self.step.tree.renamed("lookup", self.states).renamed("read", self.numbers)


class View(NamedTuple):
    """A node whose state follows from a number: its bin, or whether it meets a condition."""

    number: Node
    size: int
    state_of: Callable[[np.ndarray], np.ndarray]


class Batch(NamedTuple):
    """Readings by the same step. Each distinct row has a value and then its known parents."""

    nodes: list[Node]
    rows: np.ndarray
    counts: np.ndarray


class Graph:
    """The `named` nodes' ancestors. With `pooled`, a variable's instances share their cells."""

    def __init__(
        self, numbers: Numbers, named: Iterable[int], known: Known, *, pooled: bool = False
    ) -> None:
        self.numbers, self.known, self.pooled = numbers, known, pooled
        self.size = len(numbers.engine.flat.sizes)
        self.states = {} if pooled else known.findings.states()
        self.nodes: list[Node] = []  # each after its parents
        self.hidden: list[Node] = []
        self.views: dict[int, View] = {}
        self.conditions: dict[Node, Any] = {}  # each says, by `on`, in which cells it holds
        self.own: dict[int, Node] = {}  # the number of each instance that needs one
        self.faulty: set[Step] = set()  # those that were undefined in some cell
        self._parts: dict[Hashable, Node] = {}
        self.named = list(parents_first([*named, *known.nodes], numbers.parents.__getitem__))
        for node in self.named:
            is_reading = node in known.values and self.numbers.gives_number(node)
            if node in numbers.unworked or is_reading:
                self._lay_out(node)
        for node, condition in known.compared.items():
            self.conditions[self.number(node)] = condition
            self.number(node).cuts.update(condition.bounds)

    def is_measured(self, node: int) -> bool:
        """Whether the instance is a number that a formula, a reading or an intervention gives."""
        variable, members = self.numbers.instance(node)
        is_set = node in self.known.values or hasattr(variable.fixed.get(members), "number")
        return variable.is_number and (is_set or self.numbers.gives_number(node))

    def number(self, node: int) -> Node:
        """The instance's number."""
        if node not in self.own and self.numbers.gives_number(node):
            self._lay_out(node)
        elif node not in self.own:
            variable, members = self.numbers.instance(node)
            pinned = getattr(variable.fixed.get(members), "number", None)
            key, own = self._key(node, -1), variable.as_parent
            if (value := self.known.values.get(node, pinned)) is None:
                new = self._added(Node(-1, node, key, within_bin(own, variable), {own: node}))
                new.cuts.update(cast(Bins, variable.scale.bins).cuts)
            else:
                new = Node(-1, node, key, Step(constant(value)), whole=value.is_integer())
                new.value = None if self.pooled else value  # pooled instances have the same axes
            self.own[node] = self._added(new) if self.pooled and value is not None else new
        return self.own[node]

    def add_view(self, view: View, cuts: Iterable[float] = ()) -> int:
        view.number.cuts.update(cuts)
        self.views[self.size] = view
        self.size += 1
        return self.size - 1

    def _key(self, node: int, position: int) -> Hashable:
        return self.numbers.variables[node].name if self.pooled else node, position

    def _added(self, node: Node) -> Node:
        if node.id < 0:
            node.id, self.size = self.size, self.size + 1
        self.nodes.append(node)
        if not node.observed:
            self.hidden.append(node)
        return node

    def inputs(self, owner: int) -> tuple[dict[Parent, int], dict[Input, Node]]:
        """The nodes whose states an instance's formula reads, and the numbers that it reads."""
        whole, node_of = self.numbers.whole(owner), partial(self.numbers.parent_node, owner)
        states = {parent: node_of(parent) for parent in whole.states}
        return states, {p: self.number(node_of(cast(Parent, p))) for p in whole.numbers}

    def _lay_out(self, owner: int) -> None:
        numbers, variable = self.numbers, self.numbers.variables[owner]
        states, read = self.inputs(owner)
        known = [p for p, node in states.items() if node in self.states]
        known += [cast(Parent, p) for p, number in read.items() if number.value is not None]
        value = self.known.values.get(owner) if variable.is_number else self.states.get(owner)
        counts = frozenset(p for p, number in read.items() if number.whole)
        steps = numbers.steps(owner, frozenset(known), counts, observed=value is not None)
        for position, step in enumerate(steps):
            key = self._key(owner, position - len(steps))
            if self.pooled and step is not steps[-1] and numbers.inputs(owner).first:
                key = (key, "initial")
            node = Node(-1, owner, key, step, part=step is not steps[-1])
            node.states = {parent: states[parent] for parent in step.states}
            node.numbers = {each: read[each] for each in step.numbers}
            node.whole = step.whole_if is not None and all(read[i].whole for i in step.whole_if)
            from_counts = not step.draws and all(number.countable for number in node.free)
            node.countable = node.whole or from_counts
            if not node.part and (step.size or value is not None):
                node.id, node.value, node.observed = owner, value, value is not None
            self._cut_inputs(node, states, read)
            if node.part and not (step.draws or self.pooled):
                node = self._parts.setdefault((node.meaning, step.rounds), node)
            read[step] = node if node.owner != owner else self._added(node)
        if variable.is_number:
            self.own[owner] = node
            if (bins := variable.scale.bins) is not None and value is None:
                node.cuts.update(bins.cuts)
                self.views[owner] = View(node, len(variable.states), partial(nearest_bin, bins))

    def _cut_inputs(self, node: Node, states: dict[Parent, int], read: dict[Input, Node]) -> None:
        for each, matters in node.step.numbers.items():
            read[each].fine |= matters
            bins = self.numbers.variables[read[each].owner].scale.bins
            is_binned = not read[each].part and not self.is_measured(read[each].owner)
            if matters and is_binned and bins and not np.isfinite(bins.edges).all():
                name = printable(self.numbers.name(read[each].owner))
                raise ModelError(f"a bin of {name} has no end: give it a finite range")
        for each, bound in node.step.breaks:
            if read[each].value is None and all(read[i].value is not None for i in bound.numbers):
                given = {parent: self.states.get(states[parent]) for parent in bound.states}
                family = Family(bound, given, {i: read[i].value for i in bound.numbers})
                read[each].cuts.update(family.reach.atoms.tolist())
                node.breaks.add(read[each])

    @cached_property
    def sharp(self) -> set[Node]:
        """The readings without noise, and the numbers from which they are worked out."""
        readings = [node for node in self.nodes if node.observed and _is_exact(node)]
        return set(with_ancestors(readings, lambda node: node.free if _is_exact(node) else ()))

    def free_parents(self, node: Node) -> list[int]:
        """The axes of its table."""
        states = [parent for parent in node.states.values() if parent not in self.states]
        return [*states, *(each.id for each in node.numbers.values() if each.value is None)]

    @cached_property
    def readings(self) -> dict[tuple[int, ...], list[Batch]]:
        """The observed nodes, by their unknown parents."""
        alike: dict[tuple[Any, ...], dict[Node, list[Any]]] = defaultdict(dict)
        for node in (node for node in self.nodes if node.observed):
            given: list[Any] = [*map(self.states.get, node.states.values())]
            given += [number.value for number in node.numbers.values()]
            key = tuple(self.free_parents(node)), node.step, *(each is None for each in given)
            alike[key][node] = [node.value, *(each for each in given if each is not None)]
        found = defaultdict(list)
        for (parents, *_), own in alike.items():
            rows, counts = np.unique(np.array([*own.values()], float), axis=0, return_counts=True)
            found[parents].append(Batch(list(own), rows, counts))
        return found


def _is_exact(node: Node) -> bool:
    return node.step.plain and not (node.step.size or node.whole)
