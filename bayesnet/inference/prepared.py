"""What a network's questions are answered from. Each part is made when it is first needed."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine
from bayesnet.inference.evidence import Evidence
from bayesnet.model.arguments import items
from bayesnet.model.distribution import Distribution
from bayesnet.model.model import Model
from bayesnet.rules.rule import has_numbers

if TYPE_CHECKING:
    from bayesnet.data.dataset import Reading
    from bayesnet.inference.decisions.solving import Diagram, Solution
    from bayesnet.inference.refinement.graph import Numbers
    from bayesnet.inference.tabled import Tabled

# The modules that answer each question: from the Engine of a network of tables, and from the
# Numbers of one with measurements or counts. Both have a function of the question's name.
_MODULES = {
    "posterior": ("questions.posteriors", "refinement.questions"),
    "log_evidence": ("questions.posteriors", "refinement.questions"),
    "marginals": ("questions.posteriors", "refinement.questions"),
    "approximate": ("approximation.estimate", "refinement.sampling"),
    "most_probable": ("questions.explanations", "tabled"),
    "next_test": ("questions.diagnosis", "tabled"),
    "impact": ("questions.diagnosis", "tabled"),
    "sample": ("rows.frames", "rows.frames"),
    "predict_proba": ("rows.frames", "rows.readings"),
    "predict": ("rows.frames", "rows.readings"),
    "log_likelihood": ("rows.frames", "rows.readings"),
    "impute": ("rows.frames", "rows.readings"),
}
_NODES_PER_PART = 20  # starting an engine costs as much as laying out so many


class Prepared:
    """It serves until the model changes. `ready` is the engine, once a model of tables has one."""

    def __init__(self, model: Model, *, edited: bool = False) -> None:
        self.model, self.values = model, model.values
        self.ready: Engine | None = None
        self._expansion: Expansion | None = None
        self._diagram: Diagram | None = None
        self._diagrams_alike: list[Diagram] = []  # of any network that differs only in numbers
        self._numbers: Numbers | None = None
        self._allowance = model.instance_total // 2 if edited else 0  # nodes to lay out in parts

    def with_new_table(self, name: str) -> Prepared:
        """For the model once this variable has got a new table. It takes over the plans."""
        after = Prepared(self.model, edited=True)
        variable = self.model.find(name, utilities=True)[0]
        if self.ready and variable.kind != "utility":
            after.ready = self.ready.with_tables(after.expansion(), [variable])
        return after

    def share_plans(self, other: Prepared, changed: list[str]) -> None:
        """Share the plans of a model in which only these variables' numbers differ."""
        if not other.numbers():
            self.ready = other.engine().with_numbers(self.expansion(), changed)
            if self.ready.factors.graph is other.engine().factors.graph:
                self._diagrams_alike = other._diagrams_alike

    def answer(self, question: str, *arguments: Any) -> Any:
        numbers = self.numbers()
        module = import_module(f"bayesnet.inference.{_MODULES[question][bool(numbers)]}")
        return getattr(module, question)(numbers or self.engine(), *arguments)

    def ask(self, text: str, evidence: Evidence | None) -> Any:
        from bayesnet.inference.questions import asking

        return asking.answer(self, text, evidence)

    def marginals_of(self, names: list[str], evidence: Evidence | None) -> dict[str, Distribution]:
        return self.answer("marginals", evidence, self.expansion().select(names))

    def engine_for(self, targets: Any = None, evidence: Evidence | None = None) -> Engine | None:
        """One that answers this query exactly. None if it takes measurements or counts."""
        if part := self._part(targets, evidence):
            return Engine(Expansion(part))
        return None if self.numbers() else self.engine()

    def _part(self, targets: Any, evidence: Evidence | None) -> Model | None:
        """The ancestors of what a query names, after an edit, until the whole would be cheaper."""
        model, names = self.model, [targets] if isinstance(targets, str) else targets
        if self._allowance <= 0 or self._numbers or model.decisions or model.postponed:
            return None
        if not (isinstance(names, list | tuple) and isinstance(evidence, dict | None)):
            return None
        names = [*names, *(evidence or ())]
        if not all(isinstance(name, str) and name in model.variables for name in names):
            return None
        kept = model.ancestors(names)
        self._allowance -= _NODES_PER_PART + sum(model.sizes(each)[0] for each in kept.values())
        if self._allowance < 0 or has_numbers(part := model.restricted(kept)):
            return None
        return part

    def expansion(self) -> Expansion:
        if self._expansion is None:
            self._expansion = Expansion(self.model.copy())
        return self._expansion

    def numbers(self) -> Numbers | None:
        """What answers questions in place of the engine, if it has measurements or counts."""
        if self.ready is None and self._numbers is None and has_numbers(self.model):
            from bayesnet.inference.refinement.graph import Numbers

            self._numbers = Numbers(self.model.copy())
        return self._numbers

    def cut(self, evidence: Evidence | None = None) -> Tabled | None:
        """Its measurements and counts, if it has any, in cells that suit the evidence."""
        if not (numbers := self.numbers()):
            return None
        from bayesnet.inference.tabled import tabled

        return tabled(numbers, evidence)

    def solution(self, evidence: Evidence | None) -> Solution:
        """Of its influence diagram."""
        from bayesnet.inference.decisions.solving import Diagram, solve

        if cut := self.cut(evidence):
            return solve(Diagram(cut.engine, cut), cut.evidence)
        if self._diagram is None:
            engine, alike = self.engine(), self._diagrams_alike
            self._diagram = alike[0].with_numbers(engine) if alike else Diagram(engine)
            alike[:] = alike or [self._diagram]
        return solve(self._diagram, evidence)

    def engine(self) -> Engine:
        """Over tables alone."""
        if cut := self.cut():
            return cut.engine
        if self.ready is None:
            self.ready = Engine(self.expansion())
        return self.ready

    def to_fit(self, frame: Any, reading: Reading, keep: Any) -> tuple[Model, Any, Any]:
        """Formulas stay as they are, and tell of their parents through their cells."""
        if not (cut := self.cut()):
            return self.model, frame, keep
        from bayesnet.inference.rows.readings import covering, renamed

        cut = covering(cut, frame, reading)
        return cut.engine.model, renamed(cut, frame, reading), [*items(keep), *cut.from_formulas]

    def learned(self, fitted: Model) -> Model:
        """The model, after a fit of what `to_fit` gave."""
        return cut.learned(self.model, fitted) if (cut := self.cut()) else fitted
