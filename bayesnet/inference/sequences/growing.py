"""A filter over measurements or counts, which may wander out of any cells that were cut before.

The past is summed up as a table over fine cells, from which the next step starts.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from bayesnet.compile import steps
from bayesnet.engine import Goal
from bayesnet.inference.evidence import Evidence, Known, read_known
from bayesnet.inference.questions.posteriors import by_rows
from bayesnet.inference.questions.results import Marginals
from bayesnet.inference.refinement import questions
from bayesnet.inference.refinement.cells import Cells
from bayesnet.inference.refinement.graph import Graph, Numbers
from bayesnet.inference.refinement.grids import Grids
from bayesnet.inference.refinement.layout import Impossible, Layout
from bayesnet.inference.sequences.filtering import Filter
from bayesnet.language.indices import rule_at
from bayesnet.model.bins import Bins, spelled
from bayesnet.model.plates import Plate, join_indices
from bayesnet.model.scale import Scale
from bayesnet.model.variable import Parent, Variable
from bayesnet.rules import Inputs
from bayesnet.rules.formula import Formula
from bayesnet.rules.formula.syntax import parse

_CELLS = "the cells of the past"
_BINS = 150
_TAIL, _LEANS = 1e-6, 1e-3  # the cells that are too coarse, and how much may come to lie in them


class _Past(NamedTuple):
    """The joint `masses` of the carried `states`, and of the `cells` of the unknown number.

    `numbers` has each carried number's value, or None for the unknown one.
    """

    states: list[str]
    numbers: dict[str, float | None]
    cells: Cells | None
    masses: np.ndarray


class _Run(NamedTuple):
    """The steps so far. The findings `outside` the plate hold at every one."""

    steps: int
    log_evidence: float | None  # None until it is asked for, where there is no `past`
    outside: dict[str, Any]
    past: _Past | None = None


class GrowingFilter(Filter):
    """A step starts from a table of the past. Where none will do, it asks about the whole chain."""

    _state: Any

    def _start(self) -> None:
        plates = {v.plates for v in self._model.variables.values() if self._plate in v.plates}
        self._is_single = plates <= {(self._plate,)}
        self._state = _Run(0, 0.0, {})
        self._found: dict[int, dict[str, Any]] = {}  # by step; one not taken is rewritten

    @property
    def log_evidence(self) -> float:
        run: _Run = self._state
        if run.log_evidence is None:
            return questions.log_evidence(*self._chain(run))
        return run.log_evidence

    def _read(self, evidence: Evidence | None) -> dict[str, Any]:
        return read_known(self._first, evidence).described(self._first)

    def _advance(self, state: Any, findings: dict[str, Any]) -> tuple[Marginals, Any]:
        outside = {name: each for name, each in findings.items() if name in self._outside}
        run = _Run(state.steps + 1, None, state.outside | outside)
        self._found[run.steps] = findings
        with np.errstate(all="ignore"):
            if state.past:
                with suppress(Impossible):
                    return self._resumed(state, run)
            return self._afresh(run)

    def _resumed(self, last: _Run, run: _Run) -> tuple[Marginals, _Run]:
        assert last.past is not None
        assert last.log_evidence is not None
        step = _Resumed(self._step(run.steps), run.steps, last.past)
        evidence = run.outside | self._found[run.steps]
        carried = {name: step.node(name) for name in self._carried}
        past = _summed_up(step, read_known(step, evidence), carried)
        found = questions.marginals(step, evidence, range(self._first.size))
        gain = questions.log_evidence(step, evidence) - questions.log_evidence(step, last.outside)
        return Marginals(found), run._replace(log_evidence=last.log_evidence + gain, past=past)

    def _afresh(self, run: _Run) -> tuple[Marginals, _Run]:
        chain, evidence = self._chain(run)
        names = {name: self._at(name, run.steps) for name in self._first.names}
        found = questions.marginals(chain, evidence, chain.select(names.values()))
        for name, whole in names.items():
            found[whole]._names = (name,)
        if self._is_single and self._knows_outer(chain, known := read_known(chain, evidence)):
            carried = {name: chain.node(names[name]) for name in self._carried}
            if past := _summed_up(chain, known, carried):
                run = run._replace(log_evidence=questions.log_evidence(chain, evidence), past=past)
        return Marginals({name: found[whole] for name, whole in names.items()}), run

    def _knows_outer(self, chain: Numbers, known: Known) -> bool:
        """What all the steps share is never forgotten, and nor would a table's errors in it be."""
        states = known.findings.states()
        return all(
            node in known.values or (node in states and not chain.variables[node].scale.bins)
            for node in chain.select(map(self._first.name, self._outer))
        )

    def _chain(self, run: _Run) -> tuple[Numbers, dict[str, Any]]:
        """The whole chain so far, and all its evidence."""
        model = steps.reindexed(self._model, {self._plate: Plate(self._plate, run.steps)})
        evidence = {
            self._at(name, step): value
            for step in range(1, run.steps + 1)
            for name, value in self._found[step].items()
        }
        return Numbers(model), evidence

    def _at(self, name: str, step: int) -> str:
        variable, members = self._first.instance(self._first.node(name))
        own, plates = iter(members), self._model.variables[variable.name].plates
        return join_indices(
            variable.name, [str(step) if p == self._plate else next(own) for p in plates]
        )


class _Resumed(Numbers):
    """One later step, in which the roots that stand for the step before have its posterior."""

    def __init__(self, step: steps.Step, number: int, past: _Past) -> None:
        self._step, self._declared_as = step, step.whole.model.variables
        own = step.model.variables
        changed = [
            own[name].changed(rule=rule_at(v, (str(number),), step.whole.model), tables={})
            for name, v in self._declared_as.items()
            if isinstance(v.rule, Formula) and step.plate in v.rule.uses()
        ]
        roots = {name: step.variables[step.before(name)[0]] for name in past.states}
        chain = [*roots.values(), *([_outline(past.cells)] if past.cells else [])]
        for i, root in enumerate(chain):  # the chain rule
            joint = past.masses.sum(axis=tuple(range(i + 1, past.masses.ndim)))
            joint = np.where(joint.any(axis=-1, keepdims=True), joint, 1)
            tables = {"table": joint / joint.sum(axis=-1, keepdims=True)}
            parents = tuple(each.as_parent for each in chain[:i])
            changed.append(root.changed(parents=parents, tables=tables))
        for name, value in past.numbers.items():
            read = {"past": Parent(_CELLS, ())} if value is None else {}
            rule = Formula(parse("1 * past" if read else repr(value)), read, "formula", False)
            root = step.variables[step.before(name)[0]].changed(scale=own[name].scale, tables={})
            changed.append(root.changed(rule=rule, parents=tuple(read.values())))
        super().__init__(step.model.updated(changed))
        self.past = past

    def inputs_of(self, variable: Variable, *, first: bool) -> Inputs:
        if variable.name in self._declared_as:
            return self._step.inputs_of(variable, first=first)
        return super().inputs_of(variable, first=first)

    def parent_node(self, node: int, parent: Parent) -> int:
        own = self.variables[node]
        declared = self._declared_as.get(own.name, own)
        return super().parent_node(node, own.parents[declared.parents.index(parent)])

    def check_tails(self, layout: Layout) -> None:
        """Raise if the new findings draw the past out to where its table says too little."""
        cells = self.past.cells
        if cells and cells.intervals and (node := self.node(_CELLS)) in layout.graph.named:
            before = self.past.masses.reshape(-1, cells.size).sum(axis=0)
            far = np.minimum(before.cumsum(), before[::-1].cumsum()[::-1]) < _TAIL
            if layout.marginals([node])[node] @ far > _LEANS:
                raise Impossible


def _summed_up(numbers: Numbers, known: Known, carried: dict[str, int]) -> _Past | None:
    """The posterior of the carried nodes. None if a table would not do, as for two numbers."""
    values = {n: known.values.get(at) for n, at in carried.items() if numbers.gives_number(at)}
    states = {name: at for name, at in carried.items() if name not in values}
    unknown = [carried[name] for name, value in values.items() if value is None]
    if len(unknown) > 1 or any(numbers.variables[at].scale.is_spread for at in states.values()):
        return None
    graph = Graph(numbers, carried.values(), known)
    free = [graph.number(node) for node in unknown]
    for number in free:
        number.fine = True
    grids = Grids(graph)
    grids.adapt(list(states.values()), free)
    widest = grids.layout().cells
    if any(widest[number.key].intervals and len(widest[number.key].atoms) for number in free):
        return None  # bins would smear its points
    coarse, fine = grids.layout(2), grids.layout(4)
    if isinstance(numbers, _Resumed):
        numbers.check_tails(coarse)

    keep = (*states.values(), *(number.id for number in free))
    sizes = [len(numbers.variables[at].states) for at in states.values()]
    rough, masses = (by_rows(each.run(Goal.TOTAL, keep=keep), 1) for each in (coarse, fine))
    if not free:
        return _Past(list(states), values, None, _extrapolated(rough, masses).reshape(sizes))
    cells, finer = coarse.cells[free[0].key], fine.cells[free[0].key]
    if cells.whole:
        cells, masses = finer, masses.reshape(-1, finer.size)
        if (masses @ (cells.variances > 0)).sum() > _TAIL:
            return None
    else:
        gathered = masses.reshape(-1, finer.size) @ np.eye(cells.size)[cells.find(finer.middles)]
        masses = _extrapolated(rough.reshape(gathered.shape), gathered)
        if cells.intervals > 2:
            cells, masses = _smoothed(cells, masses)
            masses = _sharpened(cells, masses)
    masses = masses[:, np.argsort(cells.middles, kind="stable")]
    return _Past(list(states), values, cells, masses.reshape(*sizes, -1))


def _extrapolated(coarse: np.ndarray, fine: np.ndarray) -> np.ndarray:
    """Richardson's limit, from cells and their halves."""
    return np.asarray(fine * np.cbrt(np.clip(fine / (coarse + 1e-300), 0.5, 2)))


def _smoothed(cells: Cells, masses: np.ndarray) -> tuple[Cells, np.ndarray]:
    """Each cell in slices, along the slope of its log density."""
    widths, slices = np.diff(cells.edges), max(1, round(_BINS / cells.intervals))
    slopes = np.diff(np.log(masses / widths + 1e-300)) / np.diff(cells.middles)
    around = np.pad(slopes, [(0, 0), (1, 1)], "edge")
    below, above = around[:, :-1] * widths, around[:, 1:] * widths
    most = np.minimum(2 * np.minimum(np.abs(below), np.abs(above)), 20)  # a jump stays a jump
    rise = np.clip((below + above) / 2, -most, most)
    weights = np.exp(rise[..., None] * np.arange(slices) / slices)
    sliced = masses[..., None] * weights / weights.sum(axis=-1, keepdims=True)
    inner = cells.edges[:-1, None] + widths[:, None] * np.arange(slices) / slices
    return Cells(np.append(inner, cells.edges[-1]), cells.atoms), sliced.reshape(len(masses), -1)


def _sharpened(cells: Cells, masses: np.ndarray) -> np.ndarray:
    """Mass that is even within each cell spreads at every step. Moving some uphill undoes that."""
    widths = np.diff(cells.edges)
    slopes = np.diff(masses / widths) / np.diff(cells.middles)
    around = np.pad(np.abs(slopes), [(0, 0), (1, 1)], "edge")
    most = 2 * np.maximum(around[:, :-2], around[:, 2:])  # a jump stays a jump
    moved = np.clip(slopes, -most, most) * widths[:-1] * widths[1:] / 12
    moved = np.clip(moved, -masses[:, 1:] / 3, masses[:, :-1] / 3)
    return np.asarray(masses - np.diff(moved, prepend=0, append=0))


def _outline(cells: Cells) -> Variable:
    """A variable with a state for each cell, in rising order."""
    if cells.whole or not cells.intervals:
        points = tuple(np.sort(np.floor(cells.middles) if cells.whole else cells.atoms).tolist())
        return Variable(_CELLS, (), tuple(map(spelled, points)), scale=Scale(values=points))
    first, *cuts, last = cells.edges.tolist()
    bins = Bins(tuple(cuts), (first, last))
    return Variable(_CELLS, (), tuple(f"c{i}" for i in range(cells.size)), scale=Scale(bins))
