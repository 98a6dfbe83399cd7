"""Open-PSA's parameters and expressions, as a network's parameters and arithmetic on them."""

import keyword
import math
from statistics import NormalDist
from typing import Any

from bayesnet.base.limits import FORMULA_CHARACTERS
from bayesnet.base.text import quoted
from bayesnet.formats.opsa.definitions import Definition, Definitions, arguments, described, refusal
from bayesnet.formats.xml import Element
from bayesnet.model.located import Text
from bayesnet.model.states import as_number

_OPERATORS = {"add": " + ", "sub": " - ", "mul": " * ", "div": " / "}
_FUNCTIONS = {  # by tag: the number of arguments, and what it makes of them
    **{name: (1, f"{name}({{0}})") for name in ("abs", "exp", "log", "sqrt")},
    "pi": (0, repr(math.pi)),
    "neg": (1, "-{0}"),
    "log10": (1, "log({0}, 10)"),
    "pow": (2, "{0} ** {1}"),
    "exponential": (2, "1 - exp(-{0} * {1})"),
    "weibull": (4, "1 - exp(-(max({3} - {2}, 0) / {0}) ** {1})"),
    "glm": (4, "{0} + ({1} / ({1} + {2}) - {0}) * (1 - exp(-({1} + {2}) * {3}))"),
}
_DEVIATES = {  # by tag: the mean, and the distribution
    "uniform-deviate": ("({0} + {1}) / 2", "uniform({0}, {1})"),
    "normal-deviate": ("{0}", "normal({0}, {1})"),
    "lognormal-deviate": ("exp({0} + {1} ** 2 / 2)", "lognormal({0}, {1})"),
    "gamma-deviate": ("{0} * {1}", "gamma({0}, 1 / {1})"),
    "beta-deviate": ("{0} / ({0} + {1})", "beta({0}, {1})"),
}
_MISSION_TIME = {"value": 8760, "unit": "hours"}


class Expressions:
    """`parameters` gains the mission time when it is used, and each deviate that has no name."""

    def __init__(self, definitions: Definitions) -> None:
        self.parameters: dict[str, dict[str, Any]] = {}
        self._definitions, self._mission_time = definitions, ""
        defined = definitions.parameters.defined
        self._names = {name: self._add(name, {}, each.element) for name, each in defined.items()}
        for name, each in defined.items():
            [given] = arguments(each.element, 1, 1)
            is_drawn = given.tag in _DEVIATES
            keys = self._deviate(given, each) if is_drawn else {"value": self.read(given, each)}
            keys |= described(each.element) | {"unit": each.element.attributes.get("unit")}
            self.parameters[self._names[name]] = keys

    def _add(self, name: str, keys: dict[str, Any], element: Element) -> str:
        """The file may give an event and a parameter one name, which a network cannot."""
        while name in self.parameters or name in self._definitions.events.defined:
            name += "_"
        self.parameters[_placed(name, element)] = keys
        return name

    def read(self, element: Element, owner: Definition) -> str:
        """The arithmetic, as text that knows its place in the file."""
        if len(text := self._text(element, owner)) > FORMULA_CHARACTERS:
            raise element.error("the expression is too long. Define parts of it as parameters")
        return _placed(text, element)

    def _text(self, element: Element, owner: Definition) -> str:
        tag = element.tag
        if tag in ("float", "int"):
            if (number := as_number(value := element.attribute("value"))) is None:
                raise element.error(f"{quoted(value)} is not a number")
            return repr(number).removesuffix(".0")
        if tag == "parameter":
            parameters = self._definitions.parameters
            if not (found := parameters.find(element.attribute("name"), owner.path)):
                raise parameters.unknown(element)
            return _spelled(self._names[found.name])
        if tag == "system-mission-time":
            if element.attributes.get("unit", "hours") != "hours":
                raise element.error("the mission time is in hours")
            name = self._mission_time or self._add("mission_time", _MISSION_TIME, element)
            self._mission_time = name
            return name
        if tag in _DEVIATES:
            name = f"{owner.name}.{tag.removesuffix('-deviate')}"
            return _spelled(self._add(name, self._deviate(element, owner), element))
        if tag in _FUNCTIONS:
            count, template = _FUNCTIONS[tag]
            return template.format(*self.operands(arguments(element, count, count), owner))
        if tag not in (*_OPERATORS, "min", "max", "mean"):
            raise refusal(element, "Give the number that it comes to, as a <float>")
        terms = self.operands(arguments(element, 1, math.inf), owner)
        if tag in _OPERATORS or len(terms) == 1:
            return _OPERATORS.get(tag, "").join(terms)
        if tag == "mean":
            return f"({' + '.join(terms)}) / {len(terms)}"
        return f"{tag}({', '.join(terms)})"

    def operands(self, elements: list[Element], owner: Definition) -> list[str]:
        """The arithmetic of each, in brackets where an operator could split it."""
        texts = (self.read(element, owner) for element in elements)
        return [f"({text})" if " " in text or text[0] == "-" else text for text in texts]

    def _deviate(self, element: Element, owner: Definition) -> dict[str, Any]:
        most = 3 if element.tag == "lognormal-deviate" else 2
        terms = self.operands(arguments(element, 2, most), owner)
        mean, law = _DEVIATES[element.tag]
        if len(terms) == 3:  # the mean, the error factor, and the level at which that holds
            if not 0.5 < (level := as_number(terms[2]) or 0) < 1:
                cause = "an error factor's level is a plain number between 0.5 and 1, such as 0.95"
                raise element.error(cause)
            sigma = f"log({{1}}) / {NormalDist().inv_cdf(level)}"
            mean, law = "{0}", f"lognormal(log({{0}}) - ({sigma}) ** 2 / 2, {sigma})"
        value, uncertainty = (_placed(each.format(*terms), element) for each in (mean, law))
        return {"value": value, "uncertainty": uncertainty}


def _spelled(name: str) -> str:
    is_plain = name.isidentifier() and not keyword.iskeyword(name)
    return name if is_plain else f"`{name.replace('`', '``')}`"


def _placed(text: str, element: Element) -> Text:
    placed = Text(text)
    placed.place = element.place
    return placed
