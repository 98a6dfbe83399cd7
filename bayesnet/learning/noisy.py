"""Learning a noisy-OR's or a noisy-MAX's numbers.

Laid out with a hidden node for the effect of each cause, the rule's numbers are those nodes'
tables, which EM learns like any others. Each is a block whose slot holds what it is given.
"""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from bayesnet.model.model import Model
from bayesnet.model.variable import Slot, Variable, check_ready
from bayesnet.rules import Inputs
from bayesnet.rules.noisy_max import NoisyMax
from bayesnet.rules.noisy_or import NoisyOr

Rows = Mapping[Slot, np.ndarray]
_LEAK = ("leak",)


class _ExposedOr(NoisyOr):
    lay_out = NoisyOr.expose

    def with_rows(self, inputs: Inputs, rows: Rows) -> NoisyOr:
        fires = int(self.is_reversed(inputs))
        links = [float(rows[effect.given][fires]) for effect in self.written_effects(inputs)]
        by_parent = dict(zip(inputs.parents, links, strict=True))
        rule = replace(NoisyOr(**vars(self)), link=tuple(links), leak=float(rows[_LEAK][fires]))
        if isinstance(self.link, tuple) and len(self.link) == len(links):
            return rule
        is_one = len(inputs.spans) == 1 and not isinstance(self.link, dict)
        every = {parent: by_parent.get(parent, 0.0) for parent in inputs.child.parents}
        return replace(rule, link=links[0] if is_one and links else every)


class _ExposedMax(NoisyMax):
    lay_out = NoisyMax.expose

    def with_rows(self, inputs: Inputs, rows: Rows) -> NoisyMax:
        causes = dict(self.causes)
        for parent, effect in zip(inputs.parents, self.written_effects(inputs), strict=True):
            if effect.given:
                learned = (rows[given,] for given in effect.given)
                causes[parent] = dict(zip(causes[parent], learned, strict=True))
        # The new leak might no longer tell which state is the lowest.
        absent = self.absent or inputs.child.states[0]
        return replace(NoisyMax(**vars(self)), causes=causes, leak=rows[_LEAK], absent=absent)


def exposed(model: Model, names: Collection[str]) -> Model:
    """The model with the noisy rules of these variables laid out for learning."""
    changed = []
    for variable in map(model.variables.__getitem__, names):
        if isinstance(rule := variable.rule, NoisyOr | NoisyMax):
            check_ready([variable])
            kind = _ExposedOr if isinstance(rule, NoisyOr) else _ExposedMax
            changed.append(replace(variable, rule=kind(**vars(rule))))
    return model.updated(changed)


def rows_of(variable: Variable, model: Model) -> dict[Slot, np.ndarray]:
    """The numbers of an exposed rule, as distributions. Any other variable has none."""
    rule = variable.rule
    if not isinstance(rule, _ExposedOr | _ExposedMax):
        return {}
    inputs = Inputs(variable, model.variables, model.plates)
    rows: dict[Slot, np.ndarray] = {_LEAK: rule.background(inputs)}
    for effect in rule.written_effects(inputs):
        rows |= {(given,): row for given, row in zip(effect.given, effect.rows, strict=True)}
    return rows


def with_rows(variable: Variable, model: Model, rows: Rows) -> Variable:
    """The variable with an ordinary rule again, which has these numbers."""
    assert isinstance(variable.rule, _ExposedOr | _ExposedMax)
    inputs = Inputs(variable, model.variables, model.plates)
    return replace(variable, rule=variable.rule.with_rows(inputs, rows))


def is_rule_slot(variable: Variable, slot: Slot) -> bool:
    return isinstance(variable.rule, _ExposedOr | _ExposedMax) and isinstance(slot, tuple)
