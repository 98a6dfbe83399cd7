"""An ordinary network of tables, on one set of fine cells that a variable's instances share."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.seeds import generator
from bayesnet.errors import BayesNetError
from bayesnet.inference.evidence import Evidence, Findings, Known, read_known
from bayesnet.inference.refinement import draws
from bayesnet.inference.refinement.answers import interval_names, round_bins
from bayesnet.inference.refinement.assembly import Assembly, number_name
from bayesnet.inference.refinement.cells import Cells, divided, edges_at, point
from bayesnet.inference.refinement.graph import Graph, Numbers
from bayesnet.inference.refinement.grids import Grids
from bayesnet.inference.refinement.layout import Impossible
from bayesnet.inference.refinement.questions import explained, log_evidence
from bayesnet.model.bins import Bins
from bayesnet.model.model import Model
from bayesnet.model.scale import Scale
from bayesnet.model.variable import ANY_NUMBER, Variable
from bayesnet.rules import Inputs

_PARTS = (16, 12, 8, 6, 4, 3, 2, 1)
_ROUNDS, _MOST_PINNED = 6, 200

Span = tuple[float, float]


class _Near(NamedTuple):
    """A reading, as evidence on the cell that holds it."""

    value: float

    def on(self, cells: Cells) -> np.ndarray:
        return np.arange(cells.size) == cells.find(np.array([self.value]))


def cut(
    model: Model,
    evidence: Evidence | None,
    *,
    entries: float,
    also_prior: bool = False,
    parts: int = 6,
    leaves: int = 1,
    spans: Mapping[str, Span] | None = None,
) -> tuple[Model, dict[str, list[float]]]:
    """The cells suit the evidence, and are as fine as so many entries in all the tables allow.

    A variable that has bins keeps them, as a child of "X (number)". The steps of a long formula
    are "X (step 1)" and so on. With `also_prior` the cells serve without the evidence too. Each
    is divided into at most so many `parts`, and `leaves` times as many if nothing reads it.
    With `spans`, the cells are for a frame: they serve any reading within an instance's span,
    however unlikely it is, and one that the number can never be has a cell of probability 0.

    Beside the model it gives, for each variable of fine cells, where a child may jump.
    """
    with _adapted(_with_utilities_apart(model), evidence, spans or {}) as grids:
        graph = grids.graph
        if also_prior and evidence is not None:
            with _adapted(graph.numbers.model, None) as prior:
                for key in grids.edges.keys() & prior.edges.keys():
                    is_read = all(node in graph.conditions for node in grids.numbers[key])
                    own = grids.edges[key][[0, -1]] if is_read else grids.edges[key]
                    grids.edges[key] = np.union1d(own, prior.edges[key])
        read = {each.key for node in graph.nodes for each in node.numbers.values()}
        read |= {(number_name(name), -1) for name in model.utilities}  # by their utilities
        choices = product(_PARTS[_PARTS.index(parts) :], {leaves, leaves // 3 or 1, 1})
        for each, more in sorted(choices, key=lambda pair: -pair[0] * pair[1] ** 0.4):
            layout = grids.layout(each)
            for key in (key for key in grids.wanted if layout.cells[key].intervals):
                cells = layout.cells[key]
                if key not in read:
                    cells = replace(cells, edges=divided(cells.edges, more, cells.whole))
                if also_prior and not cells.whole:
                    cells = _with_slivers(cells, grids.cuts(key))
                cells = _tidied(cells, grids, key)
                layout.cells[key] = cells if spans is None else _walled(cells, grids, key)
            if layout.cost()[0] <= entries:
                break
        is_doubtful = any(_has_odd_reading(layout.cells[key], grids, key) for key in grids.wanted)
        if is_doubtful and log_evidence(graph.numbers, evidence) == -np.inf:
            raise Impossible
        assembly = Assembly(layout)
        draws.check(graph)
    breaks = {assembly.outlines[key].name: grids.cuts(key).tolist() for key in grids.numbers}
    return assembly.model(), breaks


def with_bins(model: Model, evidence: Evidence | None, *, but: Collection[str] = ()) -> Model:
    """Each number that has no bins gets round ones, over the posteriors of its instances."""
    bare = [v for v in model.variables.values() if v.states == ANY_NUMBER and v.name not in but]
    if not bare:
        return model
    shown = model.copy()
    with _adapted(model, evidence) as grids:
        graph, layout = grids.graph, grids.layout(1)
        masses = layout.marginals([node.id for node in graph.hidden])
        for variable in bare:
            nodes = [n for n in map(graph.number, graph.numbers.nodes(variable)) if n.value is None]
            cells = layout.cells[nodes[0].key] if nodes else point(0)
            pooled = np.mean([masses[node.id] for node in nodes] or [np.ones(1)], axis=0)
            bins = round_bins(cells, pooled)
            states, cuts = interval_names(bins, cells.whole), bins.cuts
            if len(cuts) > 2 and cuts[0] == cuts[1] == cells.middles.min():  # nothing lies below
                states, bins = states[1:], Bins(cuts[1:], (cuts[0], np.inf))
            shown.store(variable.changed(states=states, scale=replace(variable.scale, bins=bins)))
    return shown


@contextmanager
def _adapted(
    model: Model, evidence: Evidence | None, spans: Mapping[str, Span] = {}
) -> Iterator[Grids]:
    numbers = Numbers(model)
    numbers.engine.decisions = numbers.engine.waiting = frozenset()  # any option may be taken
    known, nodes = read_known(numbers, evidence), range(numbers.size)
    with explained(numbers, nodes, known):
        findings = Findings({n: f for n, f in known.findings.items() if n not in known.values})
        graph = Graph(numbers, nodes, Known(findings, {}, known.compared), pooled=True)
        read = {numbers.variables[node].name for node in (*graph.own, *known.values)}
        for node, variable in enumerate(numbers.variables):
            if variable.name in read or (variable.is_number and not variable.waits):
                graph.number(node).fine = True
        for node, value in known.values.items():
            graph.conditions[graph.number(node)] = _Near(value)
        grids = Grids(graph)
        for name, span in spans.items():
            if (number := graph.number(numbers.node(name))).key in grids.wanted:
                grids.spans[number] = span
                number.cuts.update(span)
        _start_chains(grids)
        measured = [number for number in graph.own.values() if number.fine]
        states = sorted(node.id for node in graph.nodes if node.step.size)
        rounds = 3 * _ROUNDS if known.nodes or spans else _ROUNDS
        grids.adapt(states, measured, jointly=False, rounds=rounds)
        yield grids


def _start_chains(grids: Grids) -> None:
    """A chain may go far from its first step, so its first cuts come from draws of all of them."""
    numbers = grids.graph.numbers
    if not any(v.chain for v in numbers.model.variables.values() if v.is_number):
        return
    from bayesnet.inference.refinement.sampling import sample

    with suppress(BayesNetError):  # as for an open decision
        _, drawn = sample(Numbers(numbers.model), 200, None, generator(0))
        for key, count in grids.wanted.items():
            nodes = grids.numbers[key]
            if all(not node.part and numbers.gives_number(node.owner) for node in nodes):
                values = np.array([drawn[node.owner] for node in nodes], float)
                grids.edges[key] = np.quantile(values, np.linspace(0, 1, int(count) + 1))
                grids.units[key] = float(np.median(np.diff(grids.edges[key])))


def _with_slivers(cells: Cells, cuts: np.ndarray) -> Cells:
    """A narrow cell on each side of each cut, so that a page can interpolate right up to it."""
    at, widths = np.flatnonzero(np.isin(cells.edges[1:-1], cuts)), np.diff(cells.edges) / 100
    inner = cells.edges[1:-1][at]
    added = np.r_[inner - widths[at], inner + widths[at + 1]]
    return replace(cells, edges=np.union1d(cells.edges, added))


def _readings(grids: Grids, key: Hashable) -> set[float]:
    given = map(grids.graph.conditions.get, grids.numbers[key])
    return {near.value for near in given if isinstance(near, _Near)}


def _has_odd_reading(cells: Cells, grids: Grids, key: Hashable) -> bool:
    """One that the number may never be, though the nearest cell would take it."""
    low, high = grids.ends(key)
    return any(not low <= x <= high or (cells.whole and x % 1) for x in _readings(grids, key))


def _walled(cells: Cells, grids: Grids, key: Hashable) -> Cells:
    """With an empty cell beyond each end of what the number can be. The end itself stays inside."""
    ends, outward = np.array(grids.ends(key)), np.diff(cells.edges)[[0, -1]] * [-1, 1]
    if cells.whole:
        edges, walls = cells.edges, ends.round() + np.sign(outward) / 2
    else:
        is_at_end = (np.abs(cells.edges[:, None] - ends) < np.abs(outward) / 1e4).any(axis=1)
        edges = cells.edges[~is_at_end | np.isin(cells.edges, cells.atoms)]
        is_rough = any(node.step.plain for node in grids.numbers[key])  # a law's ends are exact
        walls = np.nextafter(ends + outward * (1e-4 if is_rough else 1e-9), outward * np.inf)
    added = np.append(walls, walls + outward)
    return replace(cells, edges=np.union1d(edges, added[np.isfinite(added)]))


def _tidied(cells: Cells, grids: Grids, key: Hashable) -> Cells:
    """With edges of few digits, since they name the states, and a pinned cell for each reading."""
    readings = _readings(grids, key)
    values = np.array(sorted(readings - {*cells.atoms}) if len(readings) <= _MOST_PINNED else [])
    if cells.whole:
        return replace(cells, edges=np.union1d(cells.edges, edges_at(values, True)))
    widths = np.diff(cells.edges)
    digits = 2 - np.floor(np.log10(np.minimum(widths[:-1], widths[1:]))).astype(int)
    edges, inner = cells.edges.copy(), cells.edges[1:-1]
    rounded = list(map(round, inner.tolist(), digits.tolist()))
    edges[1:-1] = np.where(np.isin(inner, [*grids.cuts(key), *cells.atoms]), inner, rounded)
    # A cell's mass is a difference of two chances, so near 0 too it must be wide enough to tell.
    sizes = np.abs(values) + grids.units[key] * ((values == 0) | (cells.edges[0] < 0))
    margins = np.maximum(widths[cells.find(values)] / 1000, 1e-9 * sizes)
    edges = edges[~(np.abs(edges[:, None] - values) < margins).any(axis=1)]
    around = np.r_[values - margins, values + margins].clip(*cells.edges[[0, -1]])
    cells = Cells(np.union1d(np.r_[edges, cells.edges[[0, -1]]], around), cells.atoms)
    return replace(cells, pins=list(zip(cells.find(values), values, strict=True)))


def _with_utilities_apart(model: Model) -> Model:
    """A utility that reads numbers becomes a number, and a utility that is worth just that."""
    twin = model.copy()
    for utility in model.utilities.values():
        rule: Any = utility.rule
        if rule and not rule.has_table(Inputs(utility, model.variables, model.plates)):
            name, scale = number_name(utility.name), Scale(unit=utility.scale.unit)
            number = Variable(name, utility.plates, ANY_NUMBER, utility.parents, scale=scale)
            twin.store(number.changed(rule=replace(rule, role="formula")))
            twin.store(utility.changed(rule=None, parents=(number.as_parent,), tables={}))
    return twin
