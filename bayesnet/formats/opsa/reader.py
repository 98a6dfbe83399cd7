"""Fault trees as a network: each event and each gate is a variable with the states yes and no."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import printable, quoted
from bayesnet.errors import TooLargeError
from bayesnet.formats.opsa.definitions import Definition, Definitions, arguments, described, refusal
from bayesnet.formats.opsa.expressions import Expressions
from bayesnet.formats.xml import Element, parse
from bayesnet.language import building
from bayesnet.model.cycles import find_cycle
from bayesnet.model.model import Model
from bayesnet.model.states import as_number
from bayesnet.model.variable import Parent, Variable
from bayesnet.reading.declaration import Declaration
from bayesnet.rules.counting import AllGate, AnyGate, AtLeastGate, Threshold
from bayesnet.rules.rule import YES_NO

Fields = dict[str, Any]
"""Those of a Variable, or a `table` as YAML has it."""

Literal = tuple[str, bool]
"""An event, and whether it happens."""

_EVENT = Variable("", states=YES_NO)
_REFERENCES = ("event", "gate", "basic-event", "house-event")
_ARITIES = {"not": (1, 1), "imply": (2, 2)} | dict.fromkeys(
    ("and", "or", "nand", "nor", "xor", "iff", "atleast", "cardinality"), (1, math.inf)
)


def read(content: str | bytes, source: str) -> Model:
    return fault_trees(parse(content, source, "opsa-mef"))


def fault_trees(root: Element) -> Model:
    """The network in a parsed file."""
    definitions, trees = Definitions(root), root.all("define-fault-tree")
    events = _Events(definitions)
    if not events.declared:
        raise root.error("the file defines no events")
    titled = trees[0] if len(trees) == 1 and "name" not in root.attributes else root
    about = {"name": titled.attributes.get("name", "")} | described(titled) | described(root)
    model = building.build([], parameters=events.expressions.parameters, **about)
    for name, (fields, element) in events.declared.items():
        if "table" in fields:
            building.add(model, Declaration(name, {"states": YES_NO} | fields, element.place))
        else:  # the checks that a declaration needs would take most of a large tree's time
            model.store(_EVENT.changed(name=name, **fields))
    if cycle := find_cycle({name: v for name, v in model.variables.items() if v.parents}):
        path = " -> ".join(map(printable, cycle))
        raise events.declared[cycle[0]][1].error(f"the gates form a cycle: {path}")
    return model


class _Events:
    """The variables for a file's events, and for the parts of its gates that have no name."""

    def __init__(self, definitions: Definitions) -> None:
        self.declared: dict[str, tuple[Fields, Element]] = {}
        self._definitions, self.expressions = definitions, Expressions(definitions)
        self._parts: Counter[str] = Counter()  # how many each gate has had
        self._groups: dict[str, tuple[Literal, str]] = {}  # the common cause, and what it leaves
        for event in definitions.events.defined.values():
            self._declare(event.name, self._fields(event) | described(event.element), event.element)

    def _declare(self, name: str, fields: Fields, element: Element) -> Literal:
        if len(self.declared) == limits.VARIABLES:
            cause = f"the file has more events than the limit of {limits.VARIABLES:,}"
            raise TooLargeError(cause, place=element.place)
        self.declared[name] = fields, element
        return name, True

    def _fields(self, event: Definition) -> Fields:
        if group := self._definitions.groups.get(event.name):
            return self._member(event, group)
        if event.element.tag == "define-gate":
            return self._formula(arguments(event.element, 1, 1)[0], event)
        given = arguments(event.element, 0, 1)
        if event.element.tag == "define-house-event":
            return _constant(given[0] if given else None)
        if not given:
            return {}
        number = as_number(given[0].attributes.get("value", ""))
        if given[0].tag in ("float", "int") and number is not None and 0 <= number <= 1:
            return _chance(number)
        return {"table": [self.expressions.read(given[0], event), "_"]}

    def _member(self, event: Definition, group: Definition) -> Fields:
        """Of its probability, the share beta is a cause that fails the whole group."""
        if group.name not in self._groups:
            factors = group.element.optional("factors") or group.element
            given = group.element.one("distribution", group.name), factors.one("factor", group.name)
            total, beta = self.expressions.operands([arguments(e, 1, 1)[0] for e in given], group)
            fields = {"table": [f"{beta} * {total}", "_"]} | described(group.element)
            common = self._part(fields, group, "common")
            self._groups[group.name] = common, f"(1 - {beta}) * {total}"
        common, chance = self._groups[group.name]
        alone = self._part({"table": [chance, "_"]}, event, "alone")
        return self._threshold(1, [alone, common], event)

    def _formula(self, formula: Element, gate: Definition) -> Fields:
        tag = formula.tag
        if tag == "constant":
            return _constant(formula)
        if tag in _REFERENCES:
            return self._threshold(1, [self._literal(formula, gate)], gate)
        if tag not in _ARITIES:
            raise refusal(formula, f"The connectives: {', '.join(_ARITIES)}")
        inputs = [self._literal(each, gate) for each in arguments(formula, *_ARITIES[tag])]
        if tag in ("xor", "iff"):
            return self._parity(inputs, tag == "iff" and len(inputs) % 2 == 0, gate)
        if tag == "atleast":
            return self._threshold(_whole(formula, "min"), inputs, gate)
        if tag == "cardinality":
            enough = self._part(self._threshold(_whole(formula, "min"), inputs, gate), gate)
            over = self._part(self._threshold(_whole(formula, "max") + 1, inputs, gate), gate)
            return self._threshold(2, [enough, _negated(over)], gate)
        if tag in ("not", "nand", "nor"):
            inputs = [_negated(each) for each in inputs]
        elif tag == "imply":
            inputs[0] = _negated(inputs[0])
        inputs = list(dict.fromkeys(inputs))
        return self._threshold(len(inputs) if tag in ("and", "nor") else 1, inputs, gate)

    def _literal(self, formula: Element, gate: Definition) -> Literal:
        if formula.tag == "not":
            return _negated(self._literal(arguments(formula, 1, 1)[0], gate))
        if formula.tag not in _REFERENCES:
            return self._part(self._formula(formula, gate), gate)
        if formula.children:
            arguments(formula, 0, 0)
        name, events = formula.attribute("name"), self._definitions.events
        if found := events.find(name, gate.path):
            return found.name, True
        is_basic = formula.attributes.get("type", formula.tag) == "basic-event"
        if not is_basic or "." in name or name in self.expressions.parameters:
            raise events.unknown(formula)
        return self._declare(name, {}, formula)

    def _part(self, fields: Fields, owner: Definition, role: str = "") -> Literal:
        """A variable that is named after its owner: `Pump.alone`, or `Top.1`, `Top.2` and so on."""
        name = f"{owner.name}.{role}"
        while not role or name in self.declared or name in self._definitions.events.defined:
            self._parts[owner.name] += 1
            role = str(self._parts[owner.name])
            name = f"{owner.name}.{role}"
        return self._declare(name, fields, owner.element)

    def _threshold(self, needed: int, inputs: Sequence[Literal], gate: Definition) -> Fields:
        fires: dict[Parent, tuple[str, ...]] = {}
        for name, happens in inputs:
            if (parent := Parent(name)) in fires:  # a parent is listed once, so a copy stands in
                parent = Parent(self._part(self._threshold(1, [(name, True)], gate), gate)[0])
            fires[parent] = ("yes",) if happens else ("no",)
        when = fires if ("no",) in fires.values() else ("yes",)
        rule: Threshold = AtLeastGate(when, None, needed)
        if needed in (1, len(fires)):
            rule = AnyGate(when, None) if needed == 1 else AllGate(when, None)
        return {"parents": tuple(fires), "rule": rule}

    def _parity(self, inputs: Sequence[Literal], even: bool, gate: Definition) -> Fields:
        """Whether the number of inputs that happen is odd, or else even."""
        fields = self._threshold(1, [_negated(inputs[0]) if even else inputs[0]], gate)
        for other in inputs[1:]:
            so_far = self._part(fields, gate)
            ways = ([so_far, _negated(other)], [_negated(so_far), other])
            either = [self._part(self._threshold(2, way, gate), gate) for way in ways]
            fields = self._threshold(1, either, gate)
        return fields


def _negated(literal: Literal) -> Literal:
    return literal[0], not literal[1]


def _chance(probability: float) -> Fields:
    table = np.array([probability, 1.0 - probability])
    table.flags.writeable = False
    return {"tables": {"table": table}}


def _constant(element: Element | None) -> Fields:
    """It is set, as by `do`, and so is no basic event."""
    value = element.attribute("value") if element else "false"
    if element and value.lower() not in ("true", "false", "1", "0"):
        raise element.error(f"{quoted(value)} is neither true nor false")
    return _chance(value.lower() in ("true", "1")) | {"intervened": True}


def _whole(element: Element, key: str) -> int:
    text = element.attribute(key)
    if not text.isdecimal() or len(text) > 9:
        raise element.error(f"<{element.tag}>: {key} is {quoted(text)}, not a count of its inputs")
    return int(text)
