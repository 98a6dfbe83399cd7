"""Posteriors, means and the evidence's probability, each on cells that are cut for it."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, cast

import numpy as np

from bayesnet.base.text import listing
from bayesnet.engine import Engine, Goal
from bayesnet.engine.limits import current_resources
from bayesnet.errors import BayesNetError, ImpossibleEvidenceError, TooLargeError
from bayesnet.inference import conflicts
from bayesnet.inference.evidence import Evidence, Findings, spelled
from bayesnet.inference.questions.comparisons import Compared
from bayesnet.inference.questions.posteriors import by_rows, check_joint, read_targets
from bayesnet.inference.refinement import answers, draws
from bayesnet.inference.refinement.answers import REFUSED, Refined, Shape
from bayesnet.inference.refinement.cells import Cells, point
from bayesnet.inference.refinement.contrasts import resolved
from bayesnet.inference.refinement.extrapolation import Limit, Readout, limits
from bayesnet.inference.refinement.graph import Graph, Known, Node, Numbers, View, read_known
from bayesnet.inference.refinement.grids import TAILS, Grids
from bayesnet.inference.refinement.landmarks import pinned
from bayesnet.inference.refinement.layout import Impossible, Layout
from bayesnet.model.distribution import Distribution

_SUSPECTS, _ASKED_APART = 12, 20


class Axis:
    """How an answer shows one instance: by the states of `node`, and perhaps by its `number`."""

    def __init__(self, graph: Graph, owner: int, *, measured: bool, asked: Any = None) -> None:
        self.graph, self.owner, self.node = graph, owner, owner
        self.variable = variable = graph.numbers.variables[owner]
        self.states, self.powers = variable.axis, [1, 2, TAILS]
        self.number: Node | None = None
        self.needs_states = variable.is_number and variable.scale.bins is None
        if isinstance(asked, Compared):
            self.states, self.needs_states = (asked.text, f"not {asked.text}"), False
            view = View(graph.number(owner), 2, lambda x: 1 - asked.holds(x))
            self.node = graph.add_view(view, asked.bounds)
            view.number.is_equated |= any(sign == "=" for sign, _ in asked.conditions)
        elif (measured or self.needs_states) and graph.is_measured(owner):
            self.number = graph.number(owner)
            self.number.fine = True

    def ask_only_the_mean(self) -> None:
        if self.number is not None:
            self.states, self.needs_states, self.powers = ("any",), False, [1]
            self.node = self.graph.add_view(View(self.number, 1, lambda x: np.zeros(len(x), int)))

    @property
    def free_number(self) -> Node | None:
        return self.number if self.number and self.number.value is None else None

    def choose_states(self, posterior: Callable[[Node], Any]) -> None:
        if self.needs_states and (number := self.number):
            found = posterior(number) if number.value is None else (point(number.value), np.ones(1))
            self.states, state_of, cuts = answers.round_states(*found)
            self.node = self.graph.add_view(View(number, len(self.states), state_of), cuts)

    def reading(self, layout: Layout, probabilities: np.ndarray, masses: np.ndarray) -> Readout:
        if self.number is None:
            return Readout(probabilities)
        masses = masses if self.free_number else probabilities.sum(axis=1, keepdims=True)
        return Readout(probabilities, layout.cells_of(self.number), masses)

    def errors(self, limit: Limit, grids: Grids) -> np.ndarray:
        """Of the probabilities, the mean and the standard deviation."""
        key = self.number and self.number.key
        lost = [(key, power) in grids.infinite or power not in self.powers for power in (1, 2)]
        return np.where([False, *lost], np.inf, limit.errors)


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
    nodes, is_single = [*given, *targets], len(targets) == 1 and targets[0] not in asked
    check_joint(numbers.engine, nodes)
    with explained(numbers, nodes, known):
        graph = resolved(Graph(numbers, nodes, known))
        measured = targets if is_single else []
        axes = [Axis(graph, n, measured=n in measured, asked=asked.get(n)) for n in nodes]
        if more := pinned(graph):
            known = known.joined(read_known(numbers, more))
            return joint(numbers, given, targets, known, asked, only_mean=only_mean)
        last = axes[-1]
        if only_mean:
            last.ask_only_the_mean()
        kept = [last.free_number.id] if is_single and last.free_number else []

        def read(layout: Layout) -> list[Readout]:
            keep = (*(axis.node for axis in axes), *kept)
            result = layout.run(Goal.TOTAL if graph.nodes else Goal.POSTERIOR, keep=keep)
            rows = by_rows(result, math.prod(len(axis.states) for axis in axes[: len(given)]))
            if not is_single:
                return [Readout(rows)]
            rows = rows.reshape(len(rows), len(last.states), -1)
            return [last.reading(layout, rows.sum(axis=2), rows.sum(axis=1))]

        grids, (limit,) = _solved(graph, axes, [last] if is_single else [], read, jointly=True)
    errors = last.errors(limit, grids)
    answers.check_error(errors[0], _worst(errors))
    return _labelled(axes, len(given), limit, errors)


def marginals(
    numbers: Numbers, evidence: Evidence | None, wanted: Sequence[int] | None = None
) -> dict[str, Distribution]:
    """All on one set of cells. The few for which that is not fine enough are asked apart."""
    nodes, known = range(numbers.size) if wanted is None else wanted, read_known(numbers, evidence)
    with explained(numbers, nodes, known):
        graph = resolved(Graph(numbers, nodes, known))
        while more := pinned(graph):
            known = known.joined(read_known(numbers, more))
            graph = resolved(Graph(numbers, nodes, known))
        axes = [Axis(graph, node, measured=True) for node in nodes]

        def read(layout: Layout) -> list[Readout]:
            free = [axis.free_number.id for axis in axes if axis.free_number]
            found = layout.marginals([*(axis.node for axis in axes), *free])
            own = {a: found[a.free_number.id if a.free_number else a.node][None] for a in axes}
            return [axis.reading(layout, found[axis.node][None], own[axis]) for axis in axes]

        grids, found = _solved(graph, axes, axes, read, jointly=False)
    errors = [axis.errors(limit, grids) for axis, limit in zip(axes, found, strict=True)]
    answered = {
        numbers.name(axis.owner): _labelled([axis], 0, limit, own)
        for axis, limit, own in zip(axes, found, errors, strict=True)
    }
    worst_first = sorted(range(len(axes)), key=lambda i: -found[i].errors.max())
    for i in worst_first[:_ASKED_APART]:
        if found[i].errors.max() > current_resources().tolerance:
            answered[numbers.name(nodes[i])] = joint(numbers, [], [nodes[i]], known)
    if rest := [errors[i] for i in worst_first[_ASKED_APART:]]:
        answers.check_error(max(own[0] for own in rest), max(map(_worst, rest)))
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
        _, (limit,) = _solved(resolved(Graph(numbers, [], known)), [], [], read, jointly=True)
        answers.check_error(limit.errors[0], limit.errors[0])
        return limit.reading.log_total
    return -math.inf


def _solved(
    graph: Graph,
    axes: list[Axis],
    measured: list[Axis],
    read: Callable[[Layout], list[Readout]],
    *,
    jointly: bool,
) -> tuple[Grids, list[Limit]]:
    """Cut the numbers, with fewer cells if the tables are too large, and extrapolate."""
    numbers = [axis.free_number for axis in measured if axis.free_number]
    states = [axis.node for axis in axes if not axis.needs_states]
    powers, tolerance = measured[0].powers if measured else [], current_resources().tolerance

    def settles(found: list[Limit]) -> bool:
        errors = [axis.errors(each, grids) for axis, each in zip(measured, found, strict=False)]
        missed = sum(((e > tolerance) & (e < np.inf)).any() for e in errors or [found[0].errors])
        return bool(missed <= (0 if jointly else min(_ASKED_APART, len(errors) // 4)))

    for coarsening in (1, 1.6, 2.5):
        grids = Grids(graph, coarsening)
        try:
            grids.adapt(states, numbers, jointly=jointly, powers=powers)
            if _with_round_states(grids, axes) and jointly:
                grids.adapt([axis.node for axis in axes], numbers, rounds=2)
            found = limits(grids, read, settles)
            draws.check(graph, has_faults=grids.has_faults)
            break
        except TooLargeError as error:
            if not grids.edges:
                raise
            cause = error.cause.replace("an exact answer", "even a coarse cut of the numbers")
    else:
        raise TooLargeError(cause, remedy=answers.SAMPLE_INSTEAD)
    _check_mixes(grids.finest)
    return grids, found


def _far_quantile(axes: list[Axis], row: int, level: float) -> float:
    """On cells that are cut for it. Its error is the share of its tail by which it last moved."""
    *given, last = axes
    number, grids = cast(Node, last.number), Grids(last.graph)
    grids.adapt([axis.node for axis in given], [number], powers=[level])
    found, errors = [], [math.inf]

    def read(layout: Layout) -> list[Readout]:
        result = layout.run(Goal.TOTAL, keep=(*(axis.node for axis in given), number.id))
        masses = by_rows(result, math.prod(len(axis.states) for axis in given))[[row]]
        return [Readout(np.ones((1, 1)), layout.cells_of(number), masses)]

    def settles(each: list[Limit]) -> bool:
        (_, cells, masses, _), mean, variance, _ = each[0]
        shape = Shape(cast(Cells, cells), masses, mean, variance, (0, 0), "")
        found.append(shape.quantile(0, level))
        span = abs(shape.quantile(0, 2 * level - (level > 0.5)) - found[-1])
        errors.extend(abs(found[-1] - x) / (span + 1e-300) for x in found[-2:-1])
        return errors[-1] <= current_resources().tolerance

    limits(grids, read, settles)
    answers.check_error(errors[-1], errors[-1])
    return found[-1]


def _with_round_states(grids: Grids, axes: list[Axis]) -> bool:
    """Give states to the numbers that have no bins. Tells whether any of them has cells."""
    stateless = [axis for axis in axes if axis.needs_states]
    if free := [axis.free_number for axis in stateless if axis.free_number]:
        layout = grids.layout(2)
        masses = layout.marginals([number.id for number in free])
    for axis in stateless:
        axis.choose_states(lambda number: (layout.cells[number.key], masses[number.id]))
    if free:
        grids.marked_layout()  # which puts the new cuts among the edges
    return bool(free)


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


def _worst(errors: np.ndarray) -> float:
    """A moment that does not settle is refused when it is asked for, and does not count here."""
    return float(max(errors[0], *np.where(errors[1:] > REFUSED, 0, errors[1:])))


def _labelled(axes: list[Axis], given: int, limit: Limit, errors: np.ndarray) -> Distribution:
    reading, states = limit.reading, [axis.states for axis in axes]
    values = reading.probabilities.reshape(list(map(len, states)))
    for i, axis in enumerate(axes):
        if axis.needs_states:  # of its round intervals, some may hold nothing
            others = tuple(other for other in range(len(axes)) if other != i)
            held = np.flatnonzero(np.nansum(values, others))
            values, states[i] = values.take(held, i), tuple(states[i][s] for s in held)
    shape = None
    if reading.cells is not None:
        moments, unit = (limit.mean, limit.variance), axes[-1].variable.scale.unit
        tails = tuple(partial(_far_quantile, axes, row) for row in range(len(limit.mean)))
        shape = Shape(reading.cells, reading.masses, *moments, (errors[1], errors[2]), unit, tails)
    names = tuple(axis.graph.numbers.name(axis.owner) for axis in axes)
    return Refined(names, tuple(states), values, given)._with_error(_worst(errors), shape)


@contextmanager
def explained(numbers: Numbers, named: Iterable[int], known: Known) -> Iterator[None]:
    """Evidence of probability 0 becomes the error for a fault in a formula, or for a conflict."""
    with np.errstate(all="ignore"):
        try:
            yield
        except Impossible:
            draws.check(Graph(numbers, named, known), has_faults=True)
            raise impossible(numbers, known) from None


def impossible(numbers: Numbers, known: Known) -> BayesNetError:
    """The error that names the findings to blame: each goes if the rest conflict without it."""
    if not Graph(numbers, [], known).nodes and not known.compared:
        return conflicts.impossible(numbers.engine, known.findings)
    for node in known.nodes if len(known.nodes) <= _SUSPECTS else ():
        fewer = Known(Findings(known.findings), dict(known.values), dict(known.compared))
        for part in fewer:
            cast(dict[int, Any], part).pop(node, None)
        with suppress(BayesNetError):
            try:
                grids = Grids(Graph(numbers, [], fewer))
                grids.adapt(rounds=6)
                grids.layout(1).run(Goal.TOTAL)
            except Impossible:
                known = fewer
    conflict = dict(known.findings.described(numbers.engine))
    conflict |= {numbers.name(n): v for n, v in (*known.values.items(), *known.compared.items())}
    said = {
        n: f" {v.text}" if type(v) is Compared else f"={spelled(v)}" for n, v in conflict.items()
    }
    verb = "has probability 0" if len(conflict) == 1 else "cannot hold together"
    return ImpossibleEvidenceError(
        "the evidence is impossible, or too far out in a tail to tell: "
        f"{listing(map(''.join, said.items()), most=30)} {verb}. Check it against the formulas",
        conflict=conflict,
    )
