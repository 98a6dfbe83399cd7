"""Fault trees: the likeliest ways to a top event, and how much each basic event matters.

`top` is `"Name=state"`, or a name whose states are yes and no.
"""

import heapq
import math
from collections.abc import Iterator
from itertools import compress, count, islice

import numpy as np
import pandas as pd

from bayesnet.base.arrays import largest_first
from bayesnet.base.limits import QUERY_BYTES
from bayesnet.base.text import listing
from bayesnet.engine import Engine, Goal, Request, memory_limit, plan, run, simplified, within
from bayesnet.errors import ModelError, TooLargeError
from bayesnet.inference.evidence import Findings
from bayesnet.inference.questions.fault_trees import Event, FaultTree
from bayesnet.inference.questions.posteriors import execute, joint, log_probability
from bayesnet.model.arguments import check_count
from bayesnet.network import BayesianNetwork, checked_network

__all__ = ["cut_sets", "importance"]

Events = frozenset[Event]

_MOST_WAITING = 1000  # sets whose rank is open, because the bounds on dependent events are loose
_ROUNDING, _FEW_DIGITS = 1e-14, 1e-10  # shares of the terms of a difference
_TWIN_OPERATIONS, _OPERATIONS_PER_NODE = 2e8, 2000  # for all twin trees, and to lay one out


def cut_sets(
    net: BayesianNetwork, top: str, n: int = 20, *, max_memory: float = QUERY_BYTES
) -> pd.DataFrame:
    """The `n` likeliest minimal cut sets: their `events`, and the `probability` of all of them."""
    check_count("n", n, 1)
    with within(max_memory):
        tree = _tree(net, top)
        found = islice(_likeliest_first(tree), n)
        rows = [(tuple(tree.events[e] for e in sorted(cut)), chance) for cut, chance in found]
    return pd.DataFrame(rows, columns=["events", "probability"])


def importance(net: BayesianNetwork, top: str, *, max_memory: float = QUERY_BYTES) -> pd.DataFrame:
    """Each basic event's probability and five measures of importance, the most critical first.

    House events, and whatever else `do` has set, have no row. Other certain events come last.
    """
    with within(max_memory):
        tree = _tree(net, top)
        total, chance, happened, spared, birnbaum = _given_each_event(tree)
    with np.errstate(divide="ignore", invalid="ignore"):
        measures = {
            "probability": chance,
            "birnbaum": birnbaum,
            "criticality": birnbaum * chance / total,
            "diagnostic": happened * chance / total,
            "achievement": happened / total,
            "reduction": total / spared,
        }
    expansion = tree.engine.expansion
    table = pd.DataFrame(measures, pd.Index(list(tree.events.values()), name="event"))
    state = expansion.variables[tree.top].states[tree.state]
    table.attrs = {"top": f"{expansion.name(tree.top)}={state}", "probability": float(total)}
    instances = (expansion.instance(event.node) for event in tree.events)
    is_set = [variable.state_set_by_do(members) is not None for variable, members in instances]
    rows = [row for row in largest_first(measures["criticality"]) if not is_set[row]]
    return table.iloc[sorted(rows, key=lambda row: chance[row] in (0, 1))]


def _tree(net: BayesianNetwork, top: str) -> FaultTree:
    """A formula on measurements is a basic event, though its table may look like a gate's."""
    cut = checked_network(net)._prepared.cut()
    return FaultTree(net._engine(), top, set(cut.from_formulas) if cut else ())


def _likeliest_first(tree: FaultTree) -> Iterator[tuple[Events, float]]:
    """Each minimal cut set that can happen, with the probability that all its events do.

    This is Lawler's method. An event weighs its probability and its absence weighs 1, so the best
    explanation of the top event is the likeliest cut set. Each set that turns up divides the search
    into parts that lack one of its events, and so hold none of its supersets.
    """
    search, ticket, known = _Search(tree), count(0, -1), list[Events]()
    parts: list[tuple[float, int, Events, Events, Events | None]] = []
    ready: list[tuple[float, int, Events, float]] = []

    def push(log: float, held: Events, barred: Events, cut: Events | None) -> None:
        heapq.heappush(parts, (round(-log, 9), next(ticket), held, barred, cut))

    def offer(cut: Events) -> None:
        if chance := search.probability(cut):
            heapq.heappush(ready, (round(-math.log(chance), 9), -next(ticket), cut, chance))

    for event in search.alone:
        offer(frozenset([event]))
    push(0, frozenset(), frozenset(), None)
    while parts or ready:
        if ready and (not parts or ready[0][0] <= parts[0][0]):
            yield heapq.heappop(ready)[2:]
            continue
        if len(ready) > _MOST_WAITING + len(search.alone):
            raise TooLargeError(
                f"{tree.name} has too many cut sets of dependent events to rank. Make each common "
                "cause a basic event under the gates"
            )
        cost, _, held, barred, cut = heapq.heappop(parts)
        if cut is None:  # so far the part has only the bound that it inherited
            barred = barred.union(*(rest for each in known if len(rest := each - held) == 1))
            if not any(each <= held for each in known) and (best := search.best(held, barred)):
                push(best[0], held, barred, best[1])
            continue
        known.append(minimal := search.shrunk(cut, held))
        if held <= minimal:
            offer(minimal)
        for event in sorted(minimal - held):
            push(-cost, held, barred | {event}, None)
            held |= {event}


class _Search:
    """An event that has parents weighs the most that they allow, which bounds any set's chance."""

    def __init__(self, tree: FaultTree) -> None:
        flat, self._tree = tree.engine.flat, tree
        self._idle: dict[int, list[float]] = {}  # the weights of a node that has no event
        self._weights: dict[Event, float] = {}
        self._dependent = {node for node, _ in tree.events if len(flat.parents_of(node))}
        for node, marks in tree.events:
            table = np.array([marks]) if flat.sums[node] else flat.table_of(node)
            if node not in self._dependent and np.count_nonzero(table) == 1:
                self._idle[node] = table[0].tolist()  # a house event is a constant
            else:
                idle = self._idle.get(node, [1.0] * len(marks))
                self._idle[node] = np.where(marks, 0, idle).tolist()
                self._weights[Event(node, marks)] = min(1.0, float((table @ marks).max()))
        if negated := {node for node, _ in self._weights}.intersection(tree.two_sided):
            raise ModelError(
                f"{tree.name} has no meaningful cut sets: through negation, its gates count "
                f"{listing(map(tree.engine.expansion.name, sorted(negated)))} both for and "
                "against it. Importance measures and explanations still hold"
            )
        inputs = {parent for gate in tree.gates.values() for parent in gate.parents}
        for node in inputs.difference(tree.gates, self._idle):  # no gate tells its states apart
            self._idle[node] = [1.0] * flat.sizes[node]
        self._rest = {node: idle.index(max(idle)) for node, idle in self._idle.items()}
        # An event that is enough alone stands in no other set. Without it the gates are simpler.
        always, *enough = tree.happens(self._rest, [(), *([event] for event in self._weights)])
        self.alone = [] if always else list(compress(self._weights, enough))
        self._open = {event: self._weights[event] for event in self._weights.keys() - self.alone}
        tables = {node: np.eye(flat.sizes[node])[state] for node, state in self._rest.items()}
        self._engine = tree.with_roots(tables | {v: np.ones(len(m)) for v, m in self._open})
        self._below = tuple(self._engine.flat.ancestors([tree.top]).keys() - {tree.top})

    def best(self, held: Events, barred: Events) -> tuple[float, Events] | None:
        """ln of the weight of the heaviest cut set with all of `held` and none of `barred`."""
        weights = {node: list(self._idle[node]) for node in sorted({e.node for e in self._open})}
        taken = {event.node for event in held}
        weights |= {node: [0.0] * len(weights[node]) for node in taken}
        for event, weight in self._open.items():
            if event in held or not (event in barred or event.node in taken):
                weights[event.node][event.marks.index(True)] = weight
        findings = Findings(weights)
        findings[self._tree.top] = self._tree.state
        result = run(plan(self._engine, Request(Goal.BEST, findings, maximise=self._below)))
        if result.log_total == -math.inf:
            return None
        best = result.best()
        return result.log_total, frozenset(e for e in self._open if e.marks[best.get(e.node, 0)])

    def shrunk(self, cut: Events, held: Events) -> Events:
        """A minimal cut set within this one, with as little of `held` as comes easily."""
        while events := [*sorted(cut & held), *sorted(cut - held)]:
            enough = self._tree.happens(self._rest, [cut - {event} for event in events])
            if not any(enough):
                break
            cut -= {events[enough.index(True)]}
        return cut

    def probability(self, cut: Events) -> float:
        if self._dependent.isdisjoint(event.node for event in cut):
            return math.prod(sorted(map(self._weights.__getitem__, cut)), start=1.0)
        findings = Findings({node: list(map(float, marks)) for node, marks in sorted(cut)})
        return math.exp(log_probability(self._tree.engine, findings))


def _given_each_event(tree: FaultTree) -> tuple[np.ndarray, ...]:
    """P(top), and by event: its chance, P(top) with it, P(top) without it, and their difference.

    P(top) is linear in a root's table, so its derivative by an entry is P(top | that state).
    """
    flat = tree.engine.flat
    roots = {v: flat.table_of(v)[0] for v, _ in tree.events if not len(flat.parents_of(v))}
    engine = tree.with_roots(roots)
    result = execute(engine, Request(Goal.DERIVATIVES, {}, keep=(tree.top,)))
    top = result.joint()[tree.state]
    sides = [tree.state] if top <= 0.5 else [tree.state, 1 - tree.state]
    slopes = np.array([result.derivatives(np.arange(2) == s, 0, likelihoods=False) for s in sides])
    chance, given = np.empty(len(tree.events)), np.empty((2, len(sides), len(tree.events)))
    for i, (node, marks) in enumerate(tree.events):
        if node in roots:
            prior, by_state = roots[node], slopes[:, engine.flat.offsets[node] :][:, : len(marks)]
            if not by_state.any():  # the planner found it to be of no effect, and left it out
                by_state = by_state + result.joint()[sides, None]
        else:
            both = joint(engine, [tree.top, node], Findings()).values
            prior = both.sum(axis=0)
            by_state = both[sides] / np.where(prior > 0, prior, 1)
        shares = np.array([marks, [not x for x in marks]]) * (prior + 1e-300)
        chance[i] = prior @ marks
        given[..., i] = (shares / shares.sum(axis=1, keepdims=True)) @ by_state.T
    with_it, without = given[:, -1]  # of the rarer outcome, whose difference keeps more digits
    birnbaum = with_it - without if top <= 0.5 else without - with_it
    is_faint = abs(birnbaum) < _FEW_DIGITS * with_it
    birnbaum[abs(birnbaum) < _ROUNDING * with_it] = 0
    faint = [e for e in compress(tree.events, is_faint) if len(roots.get(e.node, ())) == 2]
    found = _by_twins(tree, faint, is_coherent=not tree.two_sided and len(roots) == len(chance))
    birnbaum = np.array([found.get(*each) for each in zip(tree.events, birnbaum, strict=True)])
    return top, chance, *given[:, 0], birnbaum


def _by_twins(tree: FaultTree, events: list[Event], *, is_coherent: bool) -> dict[Event, float]:
    """Birnbaum's measure as the chance that the event decides the top, for as long as it is cheap.

    Most such events can never decide it. In a coherent tree, one question shows that of many.
    """
    groups = [events] if is_coherent and events else [[event] for event in events]
    found, budget = dict[Event, float](), _TWIN_OPERATIONS
    while groups:
        engine, twin_top = _twinned(tree, group := groups.pop())
        chosen = simplified(plan(engine, Request(Goal.POSTERIOR, {}, keep=(tree.top, twin_top))))
        budget -= chosen.operations + _OPERATIONS_PER_NODE * len(engine.flat.sizes)
        if budget < 0 or chosen.peak_bytes > memory_limit():
            break
        both = run(chosen).joint().reshape(2, 2)
        brings, averts = both[tree.state, 1 - tree.state], both[1 - tree.state, tree.state]
        if brings and len(group) > 1:
            groups += group[: len(group) // 2], group[len(group) // 2 :]
        else:
            is_noise = abs(brings - averts) < _ROUNDING * brings
            found |= dict.fromkeys(group, 0.0 if is_noise else brings - averts)
    return found


def _twinned(tree: FaultTree, events: list[Event]) -> tuple[Engine, int]:
    """The tree in which the events happen, and the top of a twin in which they do not."""
    flat, nodes = tree.engine.flat, tree.engine.flat.thawed()
    for node, marks in events:
        nodes.connect(node, [], nodes.store(np.array(marks, float)))
    twins = flat.add_twins(
        nodes, {v: 1 - np.array(marks, float) for v, marks in events}, [tree.top]
    )
    top = twins.get(tree.top) or nodes.add(2, [tree.top], nodes.store(np.eye(2)), determined=True)
    return tree.engine.with_flat(flat.extended(nodes)), top
