"""The most probable explanations: variable elimination with max in place of sum."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice

import numpy as np

from bayesnet.engine import Engine, Goal, Request, plan, run
from bayesnet.engine.limits import MORE_MEMORY
from bayesnet.errors import Remedy, TooLargeError
from bayesnet.inference.evidence import Evidence, read_evidence
from bayesnet.inference.questions.posteriors import execute, log_probability, read_targets
from bayesnet.inference.questions.results import Explanation
from bayesnet.model.arguments import check_count
from bayesnet.rules.nodes import MAXIMISED, SUMMED, Vote

States = dict[int, int]

_EXPLAIN_LESS = Remedy(
    "Raise max_memory, explain fewer variables with map(), or rank the causes with marginals() "
    "or approximate()",
    "Raise --max-memory, explain fewer variables with --map, or rank the causes with --marginals "
    "or query --approximate",
)


def most_probable(
    engine: Engine, targets: str | Iterable[str] | None, evidence: Evidence | None, k: int
) -> list[Explanation]:
    """The k best joint states of the targets, or of every unobserved variable."""
    check_count("k", k, 1)
    findings = read_evidence(engine, evidence)
    known = findings.states()
    if targets is None:
        nodes = [node for node in range(engine.flat.visible) if node not in known]
    else:
        nodes = read_targets(engine, targets)
    maximiser, maximised = prepare_maximising(engine, nodes, known)
    request = Request(Goal.BEST, findings, maximise=maximised)
    free = [node for node in nodes if node not in known]
    try:
        found = list(islice(_best_first(maximiser, request, free), k))
    except TooLargeError as error:
        if error.remedy != MORE_MEMORY:
            raise
        raise TooLargeError(error.cause, remedy=_EXPLAIN_LESS) from None
    names, variables = engine.expansion.names, engine.expansion.variables
    log_evidence = log_probability(engine, findings)
    return [
        Explanation(
            states={names[v]: variables[v].states[known.get(v, best.get(v, 0))] for v in nodes},
            log_joint=log_joint,
            probability=min(1.0, math.exp(log_joint - log_evidence)),
        )
        for log_joint, best in found
    ]


def _best_first(
    engine: Engine, request: Request, nodes: list[int]
) -> Iterator[tuple[float, States]]:
    """Each possible joint state of the nodes, after ln of its probability with the findings.

    As in Yanover and Weiss's method, each part of the space has a known best state, and the best of
    the parts' runners-up is next. Its part is then divided by a node at which the two differ.
    """
    result = execute(engine, request)
    log_joint, best = result.log_total, result.best()
    del result
    yield log_joint, best
    if not nodes:
        return
    rivals, ticket = _Rivals(engine, request, nodes), count()
    heap: list[tuple[float, int, States, States, list[tuple[int, int]]]] = []
    parts: list[tuple[States, list[tuple[int, int]]]] = [(best, [])]
    while True:
        for best, barred in parts:
            if rival := rivals.runner_up(best, barred):
                heapq.heappush(heap, (-rival[0], next(ticket), rival[1], best, barred))
        if not heap:
            return
        cost, _, second, best, barred = heapq.heappop(heap)
        yield -cost, second
        node = next(v for v in nodes if second.get(v, 0) != best.get(v, 0))
        others = [(node, s) for s in range(engine.flat.sizes[node]) if s != second[node]]
        parts = [(best, [*barred, (node, second[node])]), (second, barred + others)]


class _Rivals:
    """The network, with a gate that fires if any of the nodes departs from a given state."""

    def __init__(self, engine: Engine, request: Request, nodes: list[int]) -> None:
        flat, added = engine.flat, engine.flat.thawed()
        self._rows = {v: added.store(np.ones((flat.sizes[v], 2))) for v in nodes}
        marks = [added.add(2, [v], row, determined=True) for v, row in self._rows.items()]
        either = added.store(np.eye(2)[[[0, 1], [1, 1]]])
        gate = added.chain(marks[0], marks[1:], [either] * len(marks[1:]), [])
        added.gates = dict(flat.gates)
        if gate != marks[0]:
            added.gates[gate] = Vote(marks, [(False, True)] * len(marks), 1, 1)
        self._engine = engine.with_flat(flat.extended(added))
        maximised = (*request.maximise, *range(marks[0], gate))
        self._request = request._replace(findings={**request.findings, gate: 1}, maximise=maximised)

    def runner_up(self, best: States, barred: list[tuple[int, int]]) -> tuple[float, States] | None:
        """The likeliest joint state other than `best`, in which no node is in a barred state."""
        values, sizes = self._engine.flat.values.copy(), self._engine.flat.sizes
        for node, row in self._rows.items():
            table = values[row : row + 2 * sizes[node]].reshape(-1, 2)
            table[:, 0], table[best.get(node, 0)] = 0, (1, 0)
        for node, state in barred:
            values[self._rows[node] + 2 * state :][:2] = 0
        result = run(plan(self._engine.with_values(values), self._request))
        return (result.log_total, result.best()) if result.log_total > -math.inf else None


def prepare_maximising(
    engine: Engine, nodes: Iterable[int], known: Mapping[int, int]
) -> tuple[Engine, tuple[int, ...]]:
    """An engine whose aggregates suit maximising these nodes, and all the nodes to maximise.

    An auxiliary node must be summed out. But one that is a function of nodes that are maximised or
    known has a single term in that sum, so it may be maximised with them, which is far cheaper.
    """
    maximised = list(nodes)
    if len(engine.flat.sizes) > engine.flat.visible:
        decided = np.full(engine.flat.visible, SUMMED)
        decided[maximised] = MAXIMISED
        decided[list(known)] = list(known.values())
        engine = Engine(engine.expansion, decided)
        flat, settled = engine.flat, {*maximised, *known}
        for node in np.flatnonzero(flat.determined).tolist():  # these follow their parents
            if settled.issuperset(flat.parents_of(node).tolist()):
                settled.add(node)
                maximised.append(node)
    return engine, tuple(maximised)
