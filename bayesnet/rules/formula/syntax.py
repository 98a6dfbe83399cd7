"""A formula's text as a tree. Nothing here, or after it, runs the text as code.

Python's parser sees only a skeleton, in which each name, state and number is a run of `x` of the
same length. So any word can be a name, even `yield` or `µ`, and places in the tree are places in
the text.
"""

import ast
import math
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from bayesnet.base import limits
from bayesnet.base.text import suggestion
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.tree import NAMES, FormulaError, Term

AGGREGATES = ("sum", "mean", "min", "max")
_FUNCTIONS = {  # how each is written, and the most arguments that it takes
    "sum": ("sum(a, b, …), or sum(A[plate])", math.inf),
    "mean": ("mean(a, b, …), or mean(A[plate])", math.inf),
    "min": ("min(a, b, …)", math.inf),
    "max": ("max(a, b, …)", math.inf),
    "abs": ("abs(x)", 1),
    "round": ("round(x) or round(x, digits)", 2),
    "exp": ("exp(x)", 1),
    "log": ("log(x) or log(x, base)", 2),
    "sqrt": ("sqrt(x)", 1),
    "logistic": ("logistic(x)", 1),
}
_SIGNS: dict[Any, str] = {
    **{ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.Pow: "**"},
    **{ast.UAdd: "plus", ast.USub: "minus", ast.Not: "not", ast.And: "and", ast.Or: "or"},
    **{ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="},
    **{ast.In: "in", ast.NotIn: "not in"},
}
_KEYWORDS = ("and", "or", "not", "in", "if", "else")
_NAME = r"[^\W\d](?:\w|[^\x00-\x7f\s×÷−≤≥≠“”‘’–])*"
_INDICES = r"(?:\s*\[(?P<indices>[^\[\]]*)\])?"
_TOKEN = re.compile(
    rf"""(?P<keyword>(?:{"|".join(_KEYWORDS)})(?!\w))
    |(?P<number>(?:[0-9]+(?:_[0-9]+)*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?:(?P<name>{_NAME})|`(?P<backquoted>(?:[^`]|``)+)`){_INDICES}
    |(?P<quoted>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')
    |(?P<mark>\*\*|[<>=!]=|//|<<|>>|&&|\|\||\S)""",
    re.VERBOSE | re.DOTALL,
)
_MARKS = frozenset(["**", "<=", ">=", "==", "!=", *"+-*/<>=,()[]{}"])
_INSTEAD = {
    **dict.fromkeys(["&", "&&"], "and"),
    **dict.fromkeys(["|", "||"], "or"),
    **dict.fromkeys(["!", "~"], "not"),
    **dict.fromkeys(["−", "–"], "-"),
    **dict.fromkeys("“”‘’", "plain quotes"),
    **dict.fromkeys(["÷", "//"], "/"),
    **{"^": "**", "×": "*", "≤": "<=", "≥": ">=", "≠": "!=", "?": "a if condition else b"},
}
_ODD_NAMES = "A variable with such a name goes in backquotes, and a state in quotes"
_MOST_OPERATIONS = 3 * limits.FORMULA_CHARACTERS  # only comparisons that nest can pass it
_DEAR = 6  # what a function or a power costs beside an addition
_COLLECTIONS = (ast.Tuple, ast.List, ast.Set)


@dataclass(frozen=True, eq=False)
class Source:
    """A formula's text, and its tree as it was written."""

    text: str
    tree: Term

    @cached_property
    def words(self) -> list[Term]:
        """Its names and numbers, in the order of the text."""
        by_start = {term.start: term for term in self.tree.walk() if not term.parts}
        return [by_start[start] for start in sorted(by_start)]

    @cached_property
    def values(self) -> dict[str, Any]:
        """Of the parameters and the indices that it uses."""
        return {word.name: word.value for word in self.words if word.op == "parameter"}

    def with_values(self, values: Mapping[str, Any], but: Collection[int] = ()) -> "Source":
        """The same text, in which these names are parameters, `but` not where these start."""

        def valued(word: Term) -> Term:
            is_name = word.op == "parameter" or (word.op in NAMES and word.start not in but)
            if is_name and word.name in values:
                return replace(word, op="parameter", value=values[word.name])
            return word

        return Source(self.text, self.tree.with_words(valued)) if values else self

    def rewritten(self, change: Callable[[Term], str | None]) -> str:
        """The text with other spellings for the words that `change` gives one."""
        text = self.text
        for word in reversed(self.words):
            if (new := change(word)) is not None:
                text = text[: word.start] + new + text[word.end :]
        return text


def parse(text: str) -> Source:
    """The checked tree of a text that starts with no space."""
    if len(text) > limits.FORMULA_CHARACTERS:
        cause = f"a formula has at most {limits.FORMULA_CHARACTERS:,} characters. Split it up"
        raise FormulaError(cause, 0, len(text))
    skeleton, words = _skeleton(text)
    try:
        tree = ast.parse(skeleton, mode="eval").body
    except SyntaxError as error:
        raise _unreadable(skeleton, error.offset - 1 if error.offset else len(text)) from None
    except (RecursionError, MemoryError):  # how the parser says that it is too deep
        raise _too_deep(0, len(text)) from None
    return Source(text, _term(tree, words, 1))


def operations(term: Term) -> int:
    """What it takes to work the term out once, in units of an addition."""
    costs = list(map(operations, term.parts))
    if term.op in ("in", "not in"):  # its left side is worked out again for each item
        costs[0] *= max(1, len(costs) - 1)
    return sum(costs) + (_DEAR if term.op in ("**", *_FUNCTIONS, *DISTRIBUTIONS) else 1)


def misused(call: Term) -> FormulaError:
    if call.op in DISTRIBUTIONS:
        return call.error(f"write it as {call.op}({', '.join(DISTRIBUTIONS[call.op].parameters)})")
    return call.error(f"write it as {_FUNCTIONS[call.op][0]}")


def spell_variable(name: str, indices: str) -> str:
    return (name if _is_plain(name) else f"`{name.replace('`', '``')}`") + indices


def spell_state(state: str, *, bare: bool) -> str:
    return state if bare and _is_plain(state) else '"' + re.sub(r'["\\]', r"\\\g<0>", state) + '"'


def _is_plain(name: str) -> bool:
    found = _TOKEN.fullmatch(name)
    return found is not None and found["name"] == name


def _skeleton(text: str) -> tuple[str, dict[int, Term]]:
    characters, words, after_word = [" "] * len(text), {}, False
    opened: list[int] = []
    for token in _TOKEN.finditer(text):
        start, end = token.span()
        if token["keyword"] or token["mark"]:
            _check_mark(token, opened)
            characters[start:end], after_word = token[0], False
            if token["keyword"] and start and characters[start - 1] == "x":
                raise FormulaError("a space is missing before this", start, end)
            continue
        if after_word:
            raise FormulaError(f"an operator is missing before this. {_ODD_NAMES}", start, end)
        if start and characters[start - 1].isalpha():
            raise FormulaError("a space is missing before this", start, end)
        words[start] = _word(token)
        characters[start:end], after_word = "x" * (end - start), True
    if opened:
        raise FormulaError("this bracket is never closed", opened[-1], opened[-1] + 1)
    return "".join(characters), words


def _check_mark(token: re.Match[str], opened: list[int]) -> None:
    mark, (start, end) = token["mark"], token.span()
    if mark in ("(", "[", "{"):
        opened.append(start)
        if len(opened) > limits.FORMULA_DEPTH:
            raise _too_deep(start, end)
    elif mark in (")", "]", "}"):
        if not opened or token.string[opened.pop()] + mark not in ("()", "[]", "{}"):
            raise FormulaError("this bracket closes nothing", start, end)
    elif mark in _INSTEAD:
        raise FormulaError(f"a formula has no such sign. Write {_INSTEAD[mark]}", start, end)
    elif mark in ('"', "'", "`"):
        raise FormulaError("this quote is never closed", start, end)
    elif mark and mark not in _MARKS:
        what = "attributes" if mark == "." else "such sign"
        raise FormulaError(f"a formula has no {what}. {_ODD_NAMES}", start, end)


def _word(token: re.Match[str]) -> Term:
    word = Term("name", name=token[0], start=token.start(), end=token.end())
    if token["number"]:
        if not math.isfinite(float(token[0])):
            raise word.error("the number is too large")
        return replace(word, op="number", value=float(token[0]))
    if token["quoted"]:
        return replace(word, op="state", name=re.sub(r"""\\(["'\\])""", r"\1", token[0][1:-1]))
    if token["indices"] is not None or token["backquoted"]:
        name = token["name"] or token["backquoted"].replace("``", "`")
        indices = "" if token["indices"] is None else f"[{token['indices']}]"
        return replace(word, op="variable", name=name + indices)
    return word


def _unreadable(skeleton: str, position: int) -> FormulaError:
    if assignment := re.search(r"(?<![<>=!])=(?!=)", skeleton):
        return FormulaError("to compare, write ==", *assignment.span())
    if skeleton.count("if") > skeleton.count("else"):
        start = skeleton.rindex("if")
        return FormulaError("write a choice as: a if condition else b", start, start + 2)
    return FormulaError("the formula cannot be read from here", position, len(skeleton))


def _too_deep(start: int, end: int) -> FormulaError:
    cause = f"a formula is at most {limits.FORMULA_DEPTH} operations or brackets deep. Split it up"
    return FormulaError(cause, start, end)


def _term(node: ast.expr, words: dict[int, Term], depth: int) -> Term:
    """The node of Python's tree as a term, if a formula may hold it and it is not too deep."""
    place = Term("", start=node.col_offset, end=node.end_col_offset or 0)
    if depth > limits.FORMULA_DEPTH:
        raise _too_deep(place.start, place.end)

    def joined(op: str, *nodes: ast.expr) -> Term:
        parts = [_term(each, words, depth + 1) for each in nodes]
        return Term(op, tuple(parts), start=place.start, end=place.end)

    match node:
        case ast.Name():
            return words[place.start]
        case ast.BinOp(left, op, right):
            return joined(_SIGNS[type(op)], left, right)
        case ast.UnaryOp(op, operand):
            return joined(_SIGNS[type(op)], operand)
        case ast.BoolOp(op, values):
            return joined(_SIGNS[type(op)], *values)
        case ast.IfExp(test, body, orelse):
            return joined("if", test, body, orelse)
        case ast.Compare(left, ops, [*sides, last]):
            signs = [_SIGNS[type(op)] for op in ops]
            is_list = signs[-1] in ("in", "not in") and isinstance(last, _COLLECTIONS)
            items = getattr(last, "elts", ()) if is_list else [last]
            return _comparison(joined("and", left, *sides, *items), signs)
        case ast.Call(ast.Name() as name, args, keywords) if words[name.col_offset].op == "name":
            if all(keyword.arg for keyword in keywords):
                function = _function(words[name.col_offset])
                call = joined(function, *args, *(keyword.value for keyword in keywords))
                return _in_order(call, [words[keyword.col_offset].name for keyword in keywords])
        case ast.Call():
            raise place.error("only a function can be called. To multiply, write *")
        case ast.Tuple() | ast.List() | ast.Set():
            cause = "a list belongs after in. If this is a decimal comma, write a point, as in 0.5"
            raise place.error(cause)
    raise place.error("a formula cannot hold this")


def _comparison(chain: Term, signs: list[str]) -> Term:
    """`a < b < c` is `a < b and b < c`. The parts of "in" are the left side and the items."""
    *earlier, last = signs
    if {"in", "not in"} & {*earlier}:
        raise chain.error("join a comparison to one with in by and")
    sides = [
        *zip(earlier, pairwise(chain.parts), strict=False),
        (last, chain.parts[len(earlier) :]),
    ]
    pairs = [replace(chain, op=sign, parts=parts) for sign, parts in sides]
    term = chain.with_parts(pairs) if earlier else pairs[0]
    if operations(term) > _MOST_OPERATIONS:
        raise term.error("this takes too many operations. Split it up")
    return term


def _function(word: Term) -> str:
    names = [*_FUNCTIONS, *DISTRIBUTIONS]
    if word.name not in names:
        cause = f"unknown function.{suggestion(word.name, names)}"
        raise word.error(f"{cause} The functions: {', '.join(names)}")
    return str(word.name)


def _in_order(call: Term, keywords: list[str]) -> Term:
    """The call with its arguments in their usual order, though the last were given by name."""
    if call.op not in DISTRIBUTIONS:
        if keywords or not 0 < len(call.parts) <= _FUNCTIONS[call.op][1]:
            raise misused(call)
        return call
    usual = DISTRIBUTIONS[call.op].parameters
    given = [*usual[: len(call.parts) - len(keywords)], *keywords]
    if len(call.parts) != len(usual) or sorted(given) != sorted(usual):
        raise misused(call)
    return call.with_parts(call.parts[given.index(name)] for name in usual)
