"""Posteriors, means and the evidence's probability, each on cells that are cut for it."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import starmap
from typing import Any, cast

import numpy as np

from bayesnet.base.text import listing
from bayesnet.engine import Engine, Goal
from bayesnet.engine.limits import current_resources
from bayesnet.errors import BayesNetError, ImpossibleEvidenceError, TooLargeError
from bayesnet.inference import conflicts
from bayesnet.inference.evidence import Evidence, Known, read_known, stated
from bayesnet.inference.questions.comparisons import Compared
from bayesnet.inference.questions.posteriors import by_rows, check_joint, read_targets
from bayesnet.inference.refinement import answers, draws
from bayesnet.inference.refinement.answers import Refined, Shape, check_errors
from bayesnet.inference.refinement.cells import Cells, nearest_bin, point
from bayesnet.inference.refinement.contrasts import resolved
from bayesnet.inference.refinement.extrapolation import Readout, limits
from bayesnet.inference.refinement.graph import Graph, Node, Numbers, View
from bayesnet.inference.refinement.grids import TAILS, Grids
from bayesnet.inference.refinement.landmarks import pinned
from bayesnet.inference.refinement.layout import Impossible, Layout
from bayesnet.model.distribution import Distribution

_SUSPECTS, _ASKED_APART = 12, 20


class Axis:
    """How an answer shows one instance: by the states of `node`, and perhaps by its `number`.

    One that is `measured` is asked for the moments of these `powers`. One that `is_bare` is a
    number without bins, which is shown in round ones.
    """

    def __init__(self, graph: Graph, owner: int, *, measured: bool, asked: Any = None) -> None:
        self.graph, self.name, self.node = graph, graph.numbers.name(owner), owner
        self.variable = variable = graph.numbers.variables[owner]
        self.measured, self.states, self.powers = measured, variable.axis, [1, 2, TAILS]
        self.number: Node | None = None
        self.free: Node | None = None  # the number, unless it is known
        self.is_bare = variable.is_number and variable.scale.bins is None
        if isinstance(asked, Compared):
            self.states, self.is_bare = (asked.text, f"not {asked.text}"), False
            view = View(graph.number(owner), 2, lambda x: 1 - asked.holds(x))
            self.node = graph.add_view(view, asked.bounds)
            view.number.is_equated |= any(sign == "=" for sign, _ in asked.conditions)
        elif (measured or self.is_bare) and graph.is_measured(owner):
            self.number = graph.number(owner)
            self.number.fine = True
            if self.number.value is None:
                self.free = self.number
            elif self.is_bare:
                self.choose_states(point(self.number.value), np.ones(1))

    def ask_only_the_mean(self) -> None:
        if self.number is not None:
            self.states, self.is_bare, self.powers = ("any",), False, [1]
            self.node = self.graph.add_view(View(self.number, 1, lambda x: np.zeros(len(x), int)))

    def choose_states(self, cells: Cells, masses: np.ndarray) -> None:
        bins = answers.round_bins(cells, masses)
        self.states = answers.interval_names(bins, cells.whole)
        view = View(cast(Node, self.number), len(self.states), partial(nearest_bin, bins))
        self.node = self.graph.add_view(view, bins.cuts)

    def reading(self, layout: Layout, probabilities: np.ndarray, masses: np.ndarray) -> Readout:
        if self.number is None:
            return Readout(probabilities)
        masses = masses if self.free else probabilities.sum(axis=1, keepdims=True)
        return Readout(probabilities, Shape.of(layout.cells_of(self.number), masses))

    def judged(self, limit: Readout, grids: Grids) -> Readout:
        """With an infinite error for a moment that is infinite, or that the cells do not serve."""
        key = self.number and self.number.key
        lost = [(key, power) in grids.infinite or power not in self.powers for power in (1, 2)]
        return limit._replace(errors=np.where([False, *lost], np.inf, limit.errors))


def posterior(
    numbers: Numbers, targets: str | Iterable[str], evidence: Evidence | None
) -> Distribution:
    return joint(numbers, [], read_targets(numbers.engine, targets), read_known(numbers, evidence))


def joint(
    numbers: Numbers,
    given: list[int],
    targets: list[int],
    known: Known,
    asked: Mapping[int, Any] = {},
    *,
    only_mean: bool = False,
) -> Distribution:
    """P(targets | given, known). The first state of an `asked` comparison is that it holds."""
    nodes = [*given, *targets]
    measured = targets if len(targets) == 1 and targets[0] not in asked else []
    check_joint(numbers.engine, nodes)
    with explained(numbers, nodes, known):
        graph, axes = _posed(numbers, nodes, known, measured, asked)
        if only_mean:
            axes[-1].ask_only_the_mean()
        (limit,) = _solved(graph, axes, partial(_read_joint, axes, len(given)), jointly=True)
    check_errors(limit.errors)
    return _labelled(axes, len(given), limit)


def _read_joint(axes: list[Axis], given: int, layout: Layout) -> list[Readout]:
    last, keep = axes[-1], [axis.node for axis in axes]
    if last.measured and last.free:
        keep.append(last.free.id)
    result = layout.run(Goal.TOTAL if layout.graph.nodes else Goal.POSTERIOR, keep=tuple(keep))
    rows = by_rows(result, math.prod(len(axis.states) for axis in axes[:given]))
    if not last.measured:
        return [Readout(rows)]
    rows = rows.reshape(len(rows), len(last.states), -1)
    return [last.reading(layout, rows.sum(axis=2), rows.sum(axis=1))]


def marginals(
    numbers: Numbers, evidence: Evidence | None, wanted: Sequence[int] | None = None
) -> dict[str, Distribution]:
    """All on one set of cells. The few for which that is not fine enough are asked apart."""
    nodes, known = range(numbers.size) if wanted is None else wanted, read_known(numbers, evidence)

    def read(layout: Layout) -> list[Readout]:
        found = layout.marginals([*(a.node for a in axes), *(a.free.id for a in axes if a.free)])
        own = {axis: found[axis.free.id if axis.free else axis.node][None] for axis in axes}
        return [axis.reading(layout, found[axis.node][None], own[axis]) for axis in axes]

    with explained(numbers, nodes, known):
        graph, axes = _posed(numbers, nodes, known, set(nodes), {})
        found = _solved(graph, axes, read, jointly=False)
    answered = {a.name: _labelled([a], 0, limit) for a, limit in zip(axes, found, strict=False)}
    worst_first = sorted(range(len(axes)), key=lambda i: -found[i].errors.max())
    for i in worst_first[:_ASKED_APART]:
        if found[i].errors.max() > current_resources().tolerance:
            answered[axes[i].name] = joint(numbers, [], [nodes[i]], known)
    if rest := worst_first[_ASKED_APART:]:
        check_errors(*(found[i].errors for i in rest))
    return answered


def table(numbers: Numbers, name: str, tabled: Callable[[], Engine]) -> Distribution:
    """A formula that reads numbers has no table but P(its state | its parents' states)."""
    variable, members = numbers.model.find(name, utilities=True)
    if variable.kind == "utility":
        expansion = numbers if variable.tables else tabled().expansion
        return expansion.with_utilities.distribution(name)
    node = numbers.nodes(variable)[-1] if members is None else numbers.node_of(variable, members)
    if node in numbers.unworked or (variable.is_number and variable.scale.bins is None):
        return joint(numbers, numbers.parents[node], [node], read_known(numbers, None))
    return numbers.distribution(name)


def log_evidence(numbers: Numbers, evidence: Evidence | None) -> float:
    """A measurement counts by its density."""
    known = read_known(numbers, evidence)

    def read(layout: Layout) -> list[Readout]:
        total = layout.run(Goal.TOTAL).log_total
        return [Readout(np.ones((1, 1)), log_total=total + layout.log_scale)]

    with np.errstate(all="ignore"), suppress(Impossible):
        (limit,) = _solved(resolved(Graph(numbers, [], known)), [], read, jointly=True)
        check_errors(limit.errors)
        return float(limit.log_total)
    return -math.inf


def _posed(
    numbers: Numbers, nodes: Sequence[int], known: Known, measured: Container[int], asked: Any
) -> tuple[Graph, list[Axis]]:
    graph = resolved(Graph(numbers, nodes, known))
    axes = [Axis(graph, node, measured=node in measured, asked=asked.get(node)) for node in nodes]
    if more := pinned(graph):
        return _posed(numbers, nodes, known.joined(read_known(numbers, more)), measured, asked)
    return graph, axes


def _solved(
    graph: Graph, axes: list[Axis], read: Callable[[Layout], list[Readout]], *, jointly: bool
) -> list[Readout]:
    """Cut the numbers, with fewer cells if the tables are too large, and extrapolate."""
    measured, tolerance = [axis for axis in axes if axis.measured], current_resources().tolerance
    for coarsening in (1, 1.6, 2.5):
        grids = Grids(graph, coarsening)
        try:
            _adapt(grids, axes, jointly=jointly)
            for found in limits(grids, read):
                found = [axis.judged(found[i], grids) for i, axis in enumerate(measured)] or found
                missed = sum(((e > tolerance) & (e < np.inf)).any() for *_, e in found)
                if missed <= (0 if jointly else min(_ASKED_APART, len(found) // 4)):
                    break
            break
        except TooLargeError as error:
            if not grids.edges:
                raise
            cause = error.cause.replace("an exact answer", "even a coarse cut of the numbers")
    else:
        raise TooLargeError(cause, remedy=answers.SAMPLE_INSTEAD)
    draws.check(graph)
    _check_mixes(grids.finest)
    return found


def _adapt(grids: Grids, axes: list[Axis], *, jointly: bool) -> None:
    """Move the cuts to the posterior, by which the numbers without bins then get their states."""
    numbers = [axis.free for axis in axes if axis.measured and axis.free]
    states = [axis.node for axis in axes if not axis.is_bare]
    grids.adapt(states, numbers, jointly=jointly, powers=axes[-1].powers if axes else [])
    if bare := {axis: axis.free for axis in axes if axis.is_bare and axis.free}:
        layout = grids.layout(2)
        masses = layout.marginals([number.id for number in bare.values()])
        for axis, number in bare.items():
            axis.choose_states(layout.cells[number.key], masses[number.id])
        grids.marked_layout()  # which puts the new cuts among the edges
        if jointly:
            grids.adapt([axis.node for axis in axes], numbers, rounds=2)


def _far_quantile(axes: list[Axis], row: int, level: float) -> float:
    """On cells that are cut for it. Its error is the share of its tail by which it last moved."""
    *given, last = axes
    grids, found = Grids(last.graph), math.inf
    grids.adapt([axis.node for axis in given], [cast(Node, last.number)], powers=[level])
    for (limit,) in limits(grids, partial(_read_joint, axes, len(given))):
        quantile = partial(cast(Shape, limit.shape).quantile, row)
        before, found = found, quantile(level)
        error = abs(found - before) / (abs(quantile(2 * level - (level > 0.5)) - found) + 1e-300)
        if error <= current_resources().tolerance:
            break
    check_errors(np.array([error]))
    return found


def _check_mixes(layout: Layout) -> None:
    """Wide cells cannot tell the chance of one value of a mix of counts."""
    for node in layout.graph.nodes:
        for mix in (node, *(node.numbers[each] for each in node.step.equals)):
            is_asked = mix.is_mix and (mix is not node or node.is_equated)
            if is_asked and layout.blurs(mix):
                raise TooLargeError(
                    "the counts behind this number are too large to tell the chance of one exact "
                    "value. Ask for an interval, or choose a unit in which the number is whole"
                )


def _labelled(axes: list[Axis], given: int, limit: Readout) -> Distribution:
    states, (values, shape, _, errors) = [axis.states for axis in axes], limit
    values = values.reshape(list(map(len, states)))
    for i, axis in enumerate(axes):
        if axis.is_bare:  # of its round intervals, some may hold nothing
            others = tuple(other for other in range(len(axes)) if other != i)
            held = np.flatnonzero(np.nansum(values, others))
            values, states[i] = values.take(held, i), tuple(states[i][s] for s in held)
    if shape is not None:
        tails = [partial(_far_quantile, axes, row) for row in range(len(shape.mean))]
        unit = axes[-1].variable.scale.unit
        shape = shape._replace(errors=(errors[1], errors[2]), unit=unit, tails=tails)
    answer = Refined(tuple(axis.name for axis in axes), tuple(states), values, given)
    return answer._with_error(answers.overall(errors), shape)


@contextmanager
def explained(numbers: Numbers, named: Iterable[int], known: Known) -> Iterator[None]:
    """Evidence of probability 0 becomes the error for a fault in a formula, or for a conflict."""
    with np.errstate(all="ignore"):
        try:
            yield
        except Impossible:
            draws.check(Graph(numbers, named, known), always=True)
            raise impossible(numbers, known) from None


def impossible(numbers: Numbers, known: Known) -> BayesNetError:
    """The error that names the findings to blame: each goes if the rest conflict without it."""
    if not Graph(numbers, [], known).nodes and not known.compared:
        return conflicts.impossible(numbers.engine, known.findings)
    conflict = known.described(numbers)
    for name in list(conflict) if len(conflict) <= _SUSPECTS else ():
        fewer = read_known(numbers, conflict | {name: None})
        with suppress(BayesNetError):
            try:
                grids = Grids(Graph(numbers, [], fewer))
                grids.adapt(rounds=6)
                grids.layout(1).run(Goal.TOTAL)
            except Impossible:
                del conflict[name]
    named = listing(starmap(stated, conflict.items()), most=30)
    verb = "has probability 0" if len(conflict) == 1 else "cannot hold together"
    return ImpossibleEvidenceError(
        "the evidence is impossible, or too far out in a tail to tell: "
        f"{named} {verb}. Check it against the formulas",
        conflict=conflict,
    )
