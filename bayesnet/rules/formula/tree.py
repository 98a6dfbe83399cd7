"""A formula as a tree, both as it was written and once it is bound to its variables."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from bayesnet.base.text import quoted
from bayesnet.rules.formula.distributions import DISTRIBUTIONS

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "in", "not in")
NAMES = ("name", "variable")  # the words that may name a parent or a parameter
NUMBERS = ("number", "parameter")


class FormulaError(Exception):
    """A fault at a part of the text. The rule turns it into a ModelError."""

    def __init__(self, cause: str, start: int, end: int) -> None:
        super().__init__(cause)
        self.cause, self.start, self.end = cause, start, end

    def within(self, text: str) -> str:
        """The place in the formula, and the cause."""
        part = text[self.start : self.end]
        where = f"character {self.start + 1}, {quoted(part)}" if part.strip() else "its end"
        return f"at {where}: {self.cause}"


@dataclass(frozen=True)
class Term:
    """An operator, a function or a distribution with its `parts`, or else a word with its `name`.

    The parts of "if" are the condition and the two branches. As it is written, a word is a
    "number" or a "parameter", with a `value`; a "state", in quotes; a "variable", in backquotes or
    with indices; or a bare "name", which may be any of the last three. Once it is bound, it is a
    "number", a "lookup" of a `value` by the state of a parent, or a "read" of an unknown number.
    Terms that mean the same are equal, wherever they stand in the text.
    """

    op: str
    parts: tuple["Term", ...] = ()
    name: Any = None
    value: Any = None
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)

    def error(self, cause: str) -> FormulaError:
        return FormulaError(cause, self.start, self.end)

    def with_parts(self, parts: Iterable["Term"]) -> "Term":
        return Term(self.op, tuple(parts), self.name, self.value, self.start, self.end)

    def with_words(self, change: Callable[["Term"], "Term"]) -> "Term":
        if not self.parts:
            return change(self)
        return self.with_parts([part.with_words(change) for part in self.parts])

    def renamed(self, op: str, names: Mapping[Any, Any]) -> "Term":
        """With other names for the words of one kind."""
        return self.with_words(lambda w: replace(w, name=names[w.name]) if w.op == op else w)

    def walk(self) -> list["Term"]:
        """It and all that it holds."""
        found = [self]
        for term in found:
            found += term.parts
        return found

    def leaves(self, *through: str) -> list["Term"]:
        """What it may come to, by "if" and by these other operations."""
        if self.op not in ("if", *through):
            return [self]
        options = self.parts[1:] if self.op == "if" else self.parts
        return [leaf for option in options for leaf in option.leaves(*through)]

    @property
    def is_truth(self) -> bool:
        return self.op in (*COMPARISONS, "and", "or", "not")

    @property
    def draws(self) -> bool:
        return self.op in DISTRIBUTIONS or any(part.draws for part in self.parts)


def constant(value: Any) -> Term:
    return Term("number", value=value)
