"""A filter over measurements or counts, which may wander out of any cells that were cut before."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from bayesnet.compile import steps
from bayesnet.inference.evidence import Evidence, as_given, by_node, read_value
from bayesnet.inference.questions.results import Marginals
from bayesnet.inference.refinement import questions
from bayesnet.inference.refinement.graph import Known, Numbers, read_known
from bayesnet.inference.refinement.layout import Impossible
from bayesnet.inference.sequences.carrying import Past, Resumed, summed_up
from bayesnet.inference.sequences.filtering import Filter
from bayesnet.model.plates import Plate, join_indices


class _Run(NamedTuple):
    """The steps so far. The findings `outside` the plate hold at every one."""

    steps: int
    log_evidence: float | None  # None until it is asked for, where there is no `past`
    outside: dict[str, Any]
    past: Past | None = None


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
        found = {}
        for node, variable, value in by_node(self._first, evidence):
            found[name := self._first.name(node)] = value
            if not (variable.is_number or variable.scale.bins):  # a state has many spellings
                found[name] = as_given(variable, read_value(variable, name, value))
        return found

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
        step = Resumed(self._step(run.steps), run.steps, last.past)
        evidence = run.outside | self._found[run.steps]
        carried = {name: step.node(name) for name in self._carried}
        past = summed_up(step, read_known(step, evidence), carried)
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
            if past := summed_up(chain, known, carried):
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
