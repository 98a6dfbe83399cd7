"""A network with measurements or counts, for the calls that need tables."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from bayesnet.compile.expansion import Expansion
from bayesnet.compile.steps import reindexed
from bayesnet.engine import Engine
from bayesnet.engine.openness import undecided
from bayesnet.inference.evidence import Evidence, read_known
from bayesnet.inference.questions import explanations
from bayesnet.inference.questions.comparisons import Compared
from bayesnet.inference.questions.results import Explanation
from bayesnet.inference.refinement.assembly import number_name
from bayesnet.inference.refinement.discretising import Span, cut, with_bins
from bayesnet.inference.refinement.graph import Numbers
from bayesnet.inference.refinement.questions import log_evidence, posterior
from bayesnet.model.arguments import items
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate, join_indices


class Tabled:
    """Each variable keeps its name and node, and one without bins is `shown` in round intervals.

    After them the engine has helpers, among which are the fine cells of each number. `evidence`
    is what was given, with each reading on those cells.
    """

    def __init__(
        self,
        model: Model,
        evidence: Evidence | None,
        *,
        for_page: bool = False,
        parts: int = 6,
        spans: Mapping[str, Span] | None = None,
    ) -> None:
        heeded = {parent.name for each in model.decisions.values() for parent in each.parents}
        self._declared, self._others = model, dict[Any, "Tabled"]()
        shown = with_bins(model, None) if for_page else with_bins(model, evidence, but=heeded)
        self.shown = Numbers(shown)
        tables, self.breaks = cut(
            shown,
            evidence,
            entries=4e5 if for_page else 2e6 if parts == 6 else 5e6,
            also_prior=for_page,
            parts=parts,
            spans=spans,
            leaves=1 if for_page or heeded or evidence is not None else 9,  # for a frame's readings
        )
        self.engine = Engine(Expansion(tables))
        self.known = read_known(self.shown, evidence)
        self.evidence: dict[str, Any] = {}
        for name, value in self.known.described(self.shown).items():
            if isinstance(value, float | Compared):
                name = self.fine(name)
                cells = tables.find(name)[0]
                if isinstance(value, Compared) and cells.numbers:
                    value = set(compress(cells.states, value.holds(np.array(cells.numbers))))
            self.evidence[name] = value

    @property
    def declared_names(self) -> tuple[str, ...]:
        """For each of the engine's nodes. A helper goes by the name of the variable it serves."""
        helpers = self.engine.expansion.names[self.shown.size :]
        return (*self.shown.names, *(re.sub(r" \((number|step \d+)\)", "", h) for h in helpers))

    @property
    def cells(self) -> int:
        """Of the numbers that other numbers read."""
        fine = {name: self.engine.model.variables[name] for name in self.breaks}
        read = {parent.name for variable in fine.values() for parent in variable.parents}
        return sum(len(fine[name].states) for name in read & fine.keys()) or 1

    def fine(self, name: str) -> str:
        """What holds the fine cells of a variable or an instance, which may be itself."""
        variable, members = self.shown.model.find(name, utilities=True)
        if variable.kind == "utility" or number_name(variable.name) not in self.breaks:
            return name
        return join_indices(number_name(variable.name), members or ())

    def recut(self, parts: int, sizes: Mapping[str, int], spans: Mapping[str, Span]) -> "Tabled":
        """For plates of other sizes, or for readings far out. The last few are kept."""
        key, others = (parts, *sizes.items(), *spans.items()), self._others
        if key not in others:
            plates = {name: Plate(name, size) for name, size in sizes.items()}
            model = reindexed(self._declared, plates) if plates else self._declared
            others[key] = Tabled(model, None, parts=parts, spans=spans)
            self._others = dict(list(others.items())[-4:])
        return others[key]

    def unobserved(self) -> list[str]:
        seen = self.known.findings.states()
        return [name for node, name in enumerate(self.shown.names) if node not in seen]

    def with_policies(self, following: Model) -> Model:
        """The network with its formulas. A number that a policy goes by has its cells as bins."""
        own = self.shown.model
        decisions = [following.variables[n] for n in own.decisions if n in following.variables]
        known = {parent.name for each in decisions for parent in each.parents}
        if len(decisions) < len(own.decisions) or not known <= own.variables.keys():
            return following
        for name in known:
            number, cells = own.variables[name], following.variables[name]
            if number.states != cells.states:
                scale = replace(number.scale, bins=cells.scale.bins)
                decisions.append(number.changed(states=cells.states, scale=scale))
        return own.updated(decisions)

    @property
    def from_formulas(self) -> list[str]:
        """The variables of the engine whose tables were worked out here."""
        own, now = self.shown.model.variables, self.engine.model.variables
        return [name for name in now if name not in own or (own[name].rule and not now[name].rule)]

    def learned(self, model: Model, fitted: Model) -> Model:
        """The model, with what a fit of the engine's model has learned."""
        names = fitted.variables.keys() - self.from_formulas
        model = model.updated(fitted.variables[name] for name in names)
        model.history = fitted.history
        return model


def tabled(numbers: Numbers, evidence: Evidence | None = None) -> Tabled:
    """In cells that suit the evidence. Those for no evidence are kept."""
    if not (evidence is None or (isinstance(evidence, Mapping) and not evidence)):
        return Tabled(numbers.model, evidence)
    numbers.tabled = numbers.tabled or Tabled(numbers.model, None)
    return numbers.tabled


def most_probable(
    numbers: Numbers, targets: str | Iterable[str] | None, evidence: Evidence | None, k: int
) -> list[Explanation]:
    """In the joint probability, a reading counts by its density."""
    own = tabled(numbers, evidence)
    targets = own.unobserved() if targets is None else targets
    found = explanations.most_probable(own.engine, targets, own.evidence, k)
    log_total = log_evidence(own.shown, evidence)
    return [replace(e, log_joint=float(np.log(e.probability)) + log_total) for e in found]


def next_test(numbers: Numbers, targets: Any, evidence: Evidence | None, candidates: Any) -> Any:
    """A number tells what a reading of it would, whatever its bins."""
    from bayesnet.inference.questions import diagnosis

    own = tabled(numbers, evidence)
    shown, targets = own.shown, list(items(targets))
    if candidates is None:
        skipped = {*shown.select(targets), *undecided(shown.engine, own.known.findings)}
        candidates = [name for name in own.unobserved() if shown.node(name) not in skipped]
    names = {own.fine(name): name for name in map(shown.name, shown.select(candidates))}
    return diagnosis.next_test(own.engine, targets, own.evidence, names).rename(names)


def impact(numbers: Numbers, target: str, evidence: Evidence | None, state: object) -> Any:
    """Each finding is left out of a question of its own, since the cells have to move with it."""
    from bayesnet.inference.questions.diagnosis import impact_table

    shown = Numbers(with_bins(numbers.model, evidence))
    given = read_known(shown, evidence).described(shown)
    seen = [name for name in given if shown.node(name) not in shown.decisions]
    now = posterior(shown, [shown.name(shown.node(target))], given)
    without = [posterior(shown, target, given | {name: None}).values for name in seen]
    said = [(name, given[name]) for name in seen]
    states = shown.model.find(target)[0].state_index
    best = None if state is None else states.position(state, target)
    return impact_table(now, np.reshape(without, (-1, len(now))), said, best)
