"""The gates below a top event, and its basic events."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from bayesnet.base.text import listing, printable
from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine, Goal, Request
from bayesnet.engine.openness import check_request
from bayesnet.errors import EvidenceError
from bayesnet.inference.questions.notation import split_event
from bayesnet.model.graphs import parents_first
from bayesnet.model.states import folded
from bayesnet.rules.counting import Threshold
from bayesnet.rules.nodes import Vote

_YES, _NO = ("yes", "true", "present"), ("no", "false", "absent")


class Event(NamedTuple):
    """That a node is in one of the marked states."""

    node: int
    marks: tuple[bool, ...]


def instances_in(expansion: Expansion, name: str, state: str | None) -> list[tuple[int, int]]:
    """Each node so named, with the position of the state, which by default is yes."""
    variable = expansion.model.find(name)[0]
    state = state or next((each for each in variable.states if folded(each) in _YES), None)
    if state is None:
        cure = f"write {printable(name)}=… with one of {listing(variable.states)}"
        raise EvidenceError(f"{printable(name)} has no state yes, so {cure}")
    position = variable.state_index.position(state, name)
    return [(node, position) for node in expansion.select(name)]


class FaultTree:
    """`gates` has each gate after its inputs. An input that is no gate holds basic `events`.

    A variable is `two_sided` if each of its states helps the top event along by some path.
    One that is `basic` is no gate, whatever its table.
    """

    def __init__(self, engine: Engine, top: str, basic: Collection[str] = ()) -> None:
        name, state = split_event(engine.model, top)
        (self.top, self.state), *others = instances_in(engine.expansion, name, state)
        self.engine, self.name = engine, printable(engine.expansion.name(self.top))
        if others:
            raise EvidenceError(f"the top event is one instance, such as {self.name}")
        check_request(engine, Request(Goal.TOTAL, {}, keep=(self.top,)))
        votes: dict[int, Vote | None] = {}

        def inputs(node: int) -> list[int]:
            if engine.expansion.variables[node].name in basic:
                return []
            vote = votes[node] = engine.flat.gates.get(node) or _as_vote(engine, node)
            return vote.parents if vote else []

        self.gates = {v: vote for v in parents_first([self.top], inputs) if (vote := votes.get(v))}
        if not self.gates:
            raise EvidenceError(f"{self.name} is no gate: a top event has any, all or at_least")
        self.events: dict[Event, str] = {}
        self.two_sided: list[int] = []
        for node, helping in sorted(self._helping().items()):
            self._add_events(node, sorted(helping, reverse=True))

    def _helping(self) -> dict[int, set[tuple[bool, ...]]]:
        """For each input that is no gate, the sets of its states that lead to the top event."""
        helping = defaultdict[int, set[tuple[bool, ...]]](set)
        helping[self.top].add((self.state == 0, self.state == 1))
        for node, (parents, fires, _, fired) in reversed(self.gates.items()):
            for marks in helping.pop(node):
                for parent, each in zip(parents, fires, strict=True):
                    helping[parent].add(each if marks[fired] else tuple(not x for x in each))
        return helping

    def _add_events(self, node: int, helping: list[tuple[bool, ...]]) -> None:
        """The states that no gate tells apart are one event."""
        expansion = self.engine.expansion
        name, states = expansion.name(node), expansion.variables[node].states
        roles = list(zip(*(marks for marks in helping if not all(marks)), strict=True))
        modes = [role for role in dict.fromkeys(roles) if any(role)]
        if modes and all(map(any, roles)):
            self.two_sided.append(node)
            if len(states) == 2:
                modes = [roles[folded(states[0]) in _NO]]
        for mode in modes:
            own = [state for state, role in zip(states, roles, strict=True) if role == mode]
            is_plain = len(modes) == 1 and folded(own[0]) not in _NO
            label = name if is_plain else f"{name}={' or '.join(own)}"
            self.events[Event(node, tuple(role == mode for role in roles))] = label

    def happens(self, idle: Mapping[int, int], cases: Sequence[Iterable[Event]]) -> list[bool]:
        """Whether each case's events bring the top event about, with other nodes as in `idle`."""
        states = {node: np.full(len(cases), state) for node, state in idle.items()}
        for i, case in enumerate(cases):
            for node, marks in case:
                states[node][i] = marks.index(True)
        for node, (parents, fires, needed, fired) in self.gates.items():
            firing = sum(np.array(each)[states[p]] for p, each in zip(parents, fires, strict=True))
            states[node] = np.where(firing >= needed, fired, 1 - fired)
        return (states[self.top] == self.state).tolist()

    def with_roots(self, tables: Mapping[int, np.ndarray]) -> Engine:
        """An engine in which each of these nodes has no parents, and this table to itself."""
        flat, nodes = self.engine.flat, self.engine.flat.thawed()
        for node, table in tables.items():
            nodes.connect(node, [], nodes.store(table))
        nodes.sums, nodes.gates = [v for v in nodes.sums if v not in tables], dict(flat.gates)
        return self.engine.with_flat(flat.extended(nodes))


def _as_vote(engine: Engine, node: int) -> Vote | None:
    """A gate that the planner leaves alone: a very wide one, or a truth table that acts as one."""
    flat, variable = engine.flat, engine.expansion.variables[node]
    parents = flat.parents_of(node).tolist()
    if not parents or flat.sizes[node] != 2 or flat.sums[node]:
        return None
    if isinstance(rule := variable.rule, Threshold):
        inputs = engine.expansion.inputs(node)
        fires, fired = rule.fires(inputs), int(rule.is_reversed(inputs))
        return Vote(engine.expansion.parents[node], fires, rule.needed(len(fires)), fired)
    truth = flat.table_of(node)[:, 0].reshape(flat.sizes[parents])
    sums = [np.moveaxis(truth, i, 0).reshape(n, -1).sum(axis=1) for i, n in enumerate(truth.shape)]
    fires = [tuple((each > each.min()).tolist()) for each in sums]
    firing = reduce(np.add.outer, fires, np.array(0))
    needed = int(firing.min(initial=len(fires) + 1, where=truth == 1))
    is_gate = max(parents) < flat.visible and np.array_equal(truth, firing >= needed)
    return Vote(parents, fires, needed, 0) if is_gate else None
