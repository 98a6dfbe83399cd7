"""A formula that reads numbers, as steps whose tables are small and whose terms are smooth.

A step reads at most two numbers, unless it is a draw that is observed. Whatever is compared or
clamped becomes a number of its own, so that its cells can be cut just where the formula breaks.
"""

import ast
import math
from collections.abc import Callable, Collection, Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from bayesnet.model.variable import Parent, Variable
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.grid import Grid
from bayesnet.rules.formula.pieces import Piece
from bayesnet.rules.formula.results import Results, draws
from bayesnet.rules.formula.rewriting import children, placed, spelled_out, with_children
from bayesnet.rules.formula.syntax import WordKind, branches
from bayesnet.rules.formula.terms import Part, Terms, is_truth

_CELLS = 32  # roughly, of a number
_ROWS, _OBSERVED_ROWS = 8 * _CELLS**2, 8 * _CELLS**3
_EXACT = (ast.Eq, ast.NotEq, ast.In, ast.NotIn)
_KEEP_WHOLE = ("min", "max", "abs", "sum")

Input = Hashable
"""A number that a step reads: a Parent, or an earlier Step."""


@dataclass(eq=False)
class Step:
    """`term` gives the Pieces of a number or, with `size`, the probabilities of so many states.

    `states` are the parents whose states it reads. `numbers` tells of each input whether more
    matters than its side of the cuts. `breaks` pairs an input with a step that gives those cuts.
    """

    term: Callable[[Grid], Any]
    states: Mapping[Parent, Variable]
    numbers: Mapping[Input, bool]
    size: int = 0
    draws: bool = False  # some branch is a distribution
    plain: bool = True  # some branch is not
    whole_if: Collection[Input] | None = None  # it is a count if these inputs are
    rounds: bool = False
    divides: bool = False
    multiplies: bool = False
    curves: bool = False  # it may rise and then fall
    contrasts: bool = False  # it subtracts or divides
    is_normal: bool = False  # it is one draw from a normal distribution
    choices: Collection[Input] = ()  # it may be one of these, as it is
    equals: Collection[Input] = ()  # it asks whether these have some exact value
    poles: Collection[Input] = ()  # where one of these is 0, it is infinite
    meaning: Hashable = None  # of a part: with the same inputs, it is the same number
    breaks: list[tuple[Input, "Step"]] = field(default_factory=list)


def unsplit(terms: Terms) -> Step:
    """The whole formula as one step, in which a fault counts only where its branch is taken."""
    splitter = _Splitter(terms, (), ())
    return splitter.last_step(splitter.tree)


def split(
    terms: Terms, known: Collection[Parent], counts: Collection[Input], *, observed: bool
) -> list[Step]:
    """The steps in order. The last gives the result. The `known` parents take no room."""
    splitter = _Splitter(terms, known, counts)
    tree = splitter.smooth(splitter.tree)
    child = terms.inputs.child
    tree = splitter.counts_apart(tree) if child.is_number else splitter.binned(tree)
    tree = splitter.arguments_apart(tree) if observed else tree
    if not (observed and draws(terms.source, tree)) or splitter.rows(tree) > _OBSERVED_ROWS:
        tree = splitter.small(tree)
    return [*splitter.steps.values(), splitter.last_step(tree)]


class _Splitter:
    def __init__(self, terms: Terms, known: Collection[Parent], counts: Collection[Input]) -> None:
        self.counts = counts
        self.terms, self.known, self.results = terms, known, Results(terms)
        self.tree = spelled_out(terms, terms.source.tree, {})
        self.steps: dict[Hashable, Step] = {}  # by what they work out, so that none is done twice
        self.last_step(self.tree)  # which finds any fault, and the names that are read as numbers

    # What a part reads

    def number(self, node: ast.expr) -> Input | None:
        if isinstance(node, Part):
            return node.step
        return self.terms.parent(node) if node in self.terms.as_numbers else None

    def inputs(self, node: ast.expr) -> Iterator[tuple[Input, ast.expr, bool]]:
        """Each input with its name, and whether it is more than compared."""
        for part in children(node):
            if isinstance(node, ast.Compare) and (number := self.number(part)) is not None:
                yield number, part, False
            else:
                yield from self.inputs(part)
        if (found := self.number(node) or self.terms.parent(node)) is not None:
            yield found, node, True

    def is_free(self, node: ast.expr) -> bool:
        """Whether it reads a number that is not known."""
        return any(self.number(name) and i not in self.known for i, name, _ in self.inputs(node))

    def is_count(self, node: ast.expr) -> bool:
        """Whether it is worked out from several counts, and is one itself."""
        needs = self._whole_if(node) or ()
        return len(needs) > 1 and all(each in self.counts for each in needs)

    def rows(self, node: ast.expr) -> int:
        def size(name: ast.expr) -> int:
            if isinstance(name, Part):
                return 2 if name.is_truth else _CELLS
            variable = self.terms.variable(name)
            return _CELLS if variable is None or self.number(name) else len(variable.states)

        sizes = {i: size(name) for i, name, _ in self.inputs(node) if i not in self.known}
        return math.prod(sizes.values())

    def meaning(self, node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return self.terms.parent(node) or self.terms.source.word(node).text
        if isinstance(node, Part | ast.Constant):
            return node.step if isinstance(node, Part) else node.value
        signs = [type(each) for each in (node, getattr(node, "op", 0), *getattr(node, "ops", ()))]
        return (*signs, self.terms.source.function(node), *map(self.meaning, children(node)))

    # Splitting

    def smooth(self, node: ast.expr) -> ast.expr:
        """The part, in which whatever is compared or clamped, or is a scaled count, is bare."""
        node = with_children(node, self.smooth)
        if self.steps and not is_truth(node) and self.meaning(node) in self.steps:
            return self.apart(node)
        free, function = list(filter(self.is_free, children(node))), self._function(node)
        if isinstance(node, ast.Compare) and len(free) == 2 == len(list(children(node))):
            difference = self.apart(placed(node, ast.BinOp(free[0], ast.Sub(), free[1])))
            sign = {ast.In: ast.Eq(), ast.NotIn: ast.NotEq()}.get(type(node.ops[0]), node.ops[0])
            return placed(node, ast.Compare(difference, [sign], [placed(node, ast.Constant(0))]))
        if isinstance(node, ast.Call) and function == "round" and free == node.args[:1]:
            return self._rounded(node)
        breaks = isinstance(node, ast.Compare) or function in ("min", "max", "abs")
        if len(free) == 1 and (breaks or (self.is_count(free[0]) and self._whole_if(node) is None)):
            return with_children(node, lambda part: self.apart(part) if part is free[0] else part)
        return node

    def _rounded(self, node: ast.Call) -> ast.expr:
        """A count of its last digit's units, over their scale."""
        if len(node.args) == 1:
            return self.apart(node)
        scale = placed(node, ast.BinOp(placed(node, ast.Constant(10)), ast.Pow(), node.args[1]))
        scaled = placed(node, ast.BinOp(node.args[0], ast.Mult(), scale))
        units = self.apart(placed(node, ast.Call(node.func, [scaled], [])))
        return placed(node, ast.BinOp(units, ast.Div(), scale))

    def binned(self, node: ast.expr) -> ast.expr:
        """The result, in which a number that is to fall into a state is bare."""
        if isinstance(node, ast.IfExp):
            node.body, node.orelse = self.binned(node.body), self.binned(node.orelse)
            return node
        return self.apart(node) if self.is_free(node) and not is_truth(node) else node

    def counts_apart(self, node: ast.expr) -> ast.expr:
        """The result, in which a count that is only one of the branches has cells of its own."""
        law = self.results.law(node)
        if isinstance(node, ast.IfExp) and self._whole_if(self.tree) != set():
            node.body, node.orelse = self.counts_apart(node.body), self.counts_apart(node.orelse)
        elif law is not None and law.discrete and node is not self.tree:
            step = self.steps[node] = self._bound(self.small(node))
            return placed(node, Part(step, is_truth=False))
        return node

    def arguments_apart(self, node: ast.expr) -> ast.expr:
        """A reading may pin down a sum but not its terms, so a sum of unknowns gets cells."""
        if draws(self.terms.source, node):
            return with_children(node, self.arguments_apart)
        names = {each: name for each, name, _ in self.inputs(node)}
        is_shared = sum(map(self.is_free, names.values())) > 1 and not names.keys() & self.known
        return self.apart(node) if is_shared and node is not self.tree else node

    def small(self, node: ast.expr) -> ast.expr:
        """The part, with its largest parts set apart until it has few enough rows."""
        node = with_children(node, self.small)
        for part in sorted(children(node), key=self.rows, reverse=True):
            if self.rows(node) <= _ROWS:
                break
            new = self.shrunk(part)
            node = with_children(node, lambda each: new if each is part else each)  # noqa: B023
        return node

    def shrunk(self, node: ast.expr) -> ast.expr:
        if self.rows(node) <= (2 if is_truth(node) else _CELLS):
            return node
        return self.apart(node) if self._can_part(node) else with_children(node, self.shrunk)

    def _can_part(self, node: ast.expr) -> bool:
        if draws(self.terms.source, node) or self.number(node) is not None:
            return False
        return is_truth(node) or self.terms.has_numbers(node)

    def apart(self, node: ast.expr) -> ast.expr:
        """What stands for the part, once it is a step of its own."""
        if not self._can_part(node):
            return node
        if (meaning := self.meaning(node)) not in self.steps:
            rounds = self._function(node) == "round" and len(node.args) == 1  # type: ignore[attr-defined]
            inner = self.small(next(children(node)) if rounds else node)
            step = self.step(inner, self.results.pieces(inner))
            step.rounds, step.whole_if = rounds, () if rounds else step.whole_if
            self.steps[meaning], step.meaning = step, meaning
        part = placed(node, Part(self.steps[meaning], is_truth(node)))
        if is_truth(node):
            return placed(node, ast.Compare(part, [ast.Gt()], [placed(node, ast.Constant(0))]))
        return part

    # Making a step

    def last_step(self, node: ast.expr) -> Step:
        child = self.terms.inputs.child
        if child.kind == "utility":
            self.terms.number(node)  # which refuses a distribution
        is_number = child.is_number and self.terms.has_numbers(node)
        if is_number or child.kind == "utility" or not child.states:
            return self.step(node, self.results.pieces(node, within_range=True))
        step = self.step(node, self.results.masses(node))
        step.size = len(child.states)
        for number in filter(None, map(self.number, branches(node))):
            for cut in child.scale.bins.cuts if child.scale.bins else ():
                step.breaks.append((number, self._bound(placed(node, ast.Constant(cut)))))
        return step

    def step(self, node: ast.expr, term: Callable[[Grid], Any]) -> Step:
        states: dict[Any, Any] = {}
        numbers: dict[Input, bool] = {}
        for each, name, matters in self.inputs(node):
            if self.number(name) is None:
                states[each] = self.terms.variable(name)
            else:
                numbers[each] = matters or numbers.get(each, False)
        drawn = [self.results.law(leaf) is not None for leaf in branches(node)]
        step = Step(term, states, numbers, draws=any(drawn), plain=not all(drawn))
        step.whole_if, step.breaks = self._whole_if(node), list(self._breaks(node))
        signs = {type(getattr(part, "op", None)) for part in ast.walk(node)}
        step.divides = any(map(self._divides, ast.walk(node)))
        step.curves = ast.Pow in signs or len(list(self.inputs(node))) > len(states) + len(numbers)
        step.multiplies = ast.Mult in signs
        step.contrasts = not signs.isdisjoint([ast.Div, ast.Sub])
        step.is_normal, step.poles = self._function(node) == "normal", list(self._poles(node))
        step.choices = list(filter(None, map(self.number, self.terms.candidates(node))))
        tests = (part for part in ast.walk(node) if isinstance(part, ast.Compare))
        exact = (test for test in tests if isinstance(test.ops[0], _EXACT))
        step.equals = [i for test in exact for i in map(self.number, children(test)) if i]
        return step

    def _divides(self, node: ast.AST) -> bool:
        match node:
            case ast.BinOp(_, ast.Pow(), ast.Name() as power):
                return min(map(float, self._values(power)), default=-1) < 0
        return isinstance(getattr(node, "op", None), ast.Div | ast.Pow)

    def _poles(self, node: ast.expr) -> Iterator[Input]:
        if isinstance(node, ast.BinOp) and not isinstance(node.op, ast.Pow):
            yield from self._poles(node.left)
            if not isinstance(node.op, ast.Div):
                yield from self._poles(node.right)
            elif (divisor := self.number(node.right)) is not None:
                yield divisor

    def _function(self, node: ast.expr) -> str | None:
        return self.terms.source.function(node)

    def _bound(self, node: ast.expr) -> Step:
        return self.step(node, self.results.pieces(node))

    def _breaks(self, node: ast.expr) -> Iterator[tuple[Input, Step]]:
        parts, function = list(children(node)), self._function(node)
        if isinstance(node, ast.Compare) or function in ("min", "max", "abs"):
            sides = [*parts, placed(node, ast.Constant(0))] if function == "abs" else parts
            for side, other in product(sides, repeat=2):
                number = self.number(side)
                if number and self.is_free(side) and not self.is_free(other):
                    yield number, self._bound(other)
        if isinstance(getattr(node, "op", None), ast.Div) and (divisor := self.number(parts[1])):
            yield divisor, constant(0)
        for part in parts:
            yield from self._breaks(part)

    def _whole_if(self, node: ast.expr) -> set[Input] | None:
        if (number := self.number(node)) is not None:
            return {number}
        if (law := self.results.law(node)) is not None or is_truth(node):
            return set() if law is None or law.discrete else None
        if isinstance(node, ast.Name | ast.Constant):
            return set() if all(float(x).is_integer() for x in self._values(node)) else None
        keeps = isinstance(getattr(node, "op", None), ast.Add | ast.Sub | ast.Mult | ast.USub)
        if not (keeps or isinstance(node, ast.IfExp) or self._function(node) in _KEEP_WHOLE):
            return None
        parts = branches(node) if isinstance(node, ast.IfExp) else children(node)
        needs = list(map(self._whole_if, parts))
        return None if None in needs else set[Input]().union(*filter(None, needs))

    def _values(self, node: ast.Name | ast.Constant) -> Collection[Any]:
        if isinstance(node, ast.Constant):
            return [node.value]
        if (variable := self.terms.variable(node)) is not None:
            return variable.numbers or ()
        word = self.terms.source.word(node)
        return [word.text] if word.kind == WordKind.NUMBER else []


def constant(number: float) -> Step:
    return Step(lambda _: [Piece(np.array(1.0), None, [np.array(number)])], {}, {})


def within_bin(own: Parent, variable: Variable) -> Step:
    """The number behind a state, spread evenly over its bin. An open bin gets a stand-in end."""
    assert variable.scale.bins is not None
    lows, highs = variable.scale.bins.ends
    far = 1 + 2 * np.abs(variable.scale.bins.cuts).max(initial=0)
    ends = np.nan_to_num(lows, neginf=-far), np.nan_to_num(highs, posinf=far)

    def pieces(grid: Grid) -> list[Piece]:
        return [Piece(np.array(1.0), DISTRIBUTIONS["uniform"], [e[grid.codes[own]] for e in ends])]

    return Step(pieces, {own: variable}, {}, draws=True, plain=False)
