"""A formula in plain words, for a reader who has never seen code."""

from collections.abc import Mapping
from typing import NamedTuple

from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.tree import Term

_CLAUSE, _COMPARISON, _SUM, _PRODUCT, _POWER, _WORD = range(6)  # from the loosest to the tightest
_SIGNS = {
    "+": ("+", _SUM),
    "-": ("−", _SUM),
    "*": ("×", _PRODUCT),
    "/": ("/", _PRODUCT),
    "**": ("to the power", _POWER),
}
_VERBS = {
    "==": "is",
    "!=": "is not",
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "in": "is one of",
    "not in": "is none of",
}
_FUNCTIONS = {"min": "least", "max": "greatest", "abs": "size", "sqrt": "square root"}
_PARAMETERS = {"sd": "standard deviation", "df": "degrees of freedom", "p": "probability"}


class Wording(NamedTuple):
    """`titles` has what a reader calls each word that names a variable."""

    titles: Mapping[str, str]

    def result(self, term: Term, yes: str, no: str) -> str:
        """What the variable is. `yes` and `no` are its states for true and false."""
        if term.op == "if":
            then, otherwise = (self.result(branch, yes, no) for branch in term.parts[1:])
            then = f"({then})" if ", otherwise " in then else then
            return f"{then} {self._when(term.parts[0])}, otherwise {otherwise}"
        if term.is_truth or term.op == "bernoulli":
            return f"{yes} {self._when(term)}, otherwise {no}"
        return self._said(term)[0]

    def _when(self, test: Term) -> str:
        if test.op == "bernoulli":
            return f"with {self._arguments(test)}"
        return f"if {self._condition(test, _CLAUSE)}"

    def _condition(self, term: Term, least: int) -> str:
        return self._part(term, least) + ("" if term.parts else " holds")

    def _part(self, term: Term, least: int) -> str:
        """In brackets, unless it binds at least as tightly as its place needs."""
        words, tightness = self._said(term)
        if least >= _SUM and term.is_truth:
            return f"(1 if {words}, otherwise 0)"
        return words if tightness >= least else f"({words})"

    def _said(self, term: Term) -> tuple[str, int]:
        match term.op, term.parts:
            case "parameter", _:
                return repr(float(term.value)), _WORD
            case _, []:
                return self.titles.get(term.name, term.name), _WORD
            case "*", [left, right] if right.is_truth:
                return f"({self._part(left, _SUM)} {self._when(right)})", _WORD
            case op, [left, right] if op in _SIGNS:
                sign, own = _SIGNS[op]
                first = self._part(left, own + (own == _POWER))
                return f"{first} {sign} {self._part(right, own + 1)}", own
            case "not", [operand]:
                return f"it is false that {self._condition(operand, _COMPARISON)}", _CLAUSE
            case "plus" | "minus" as op, [operand]:
                return ("−" if op == "minus" else "") + self._part(operand, _WORD), _PRODUCT
            case "and" | "or" as op, parts:
                return f" {op} ".join(self._condition(p, _COMPARISON) for p in parts), _CLAUSE
            case op, parts if op in _VERBS:
                left_side, *others = (self._part(part, _SUM) for part in parts)
                return f"{left_side} {_VERBS[op]} {', '.join(others)}", _COMPARISON
            case "if", _:
                return self.result(term, "1", "0"), _CLAUSE
        return self._call(term), _CLAUSE

    def _call(self, call: Term) -> str:
        name, arguments = call.op, self._arguments(call)
        if name == "bernoulli":
            return f"a draw with {arguments} comes up"
        if name in DISTRIBUTIONS:
            return f"drawn from the {name.replace('_', ' ')} distribution with {arguments}"
        return f"the {_FUNCTIONS.get(name, name)} of {arguments}"

    def _arguments(self, call: Term) -> str:
        """A distribution's come each after its name."""
        said = [self._part(part, _SUM) for part in call.parts]
        if law := DISTRIBUTIONS.get(call.op):
            named = zip(law.parameters, said, strict=True)
            said = [f"{_PARAMETERS.get(name, name)} {words}" for name, words in named]
        return " and ".join(said)
