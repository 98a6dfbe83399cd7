"""A formula that reads numbers, as steps whose tables are small and whose terms are smooth.

A step reads at most two numbers, unless it is a draw that is observed. Whatever is compared or
clamped becomes a number of its own, so that its cells can be cut just where the formula breaks.
"""

import math
from collections.abc import Collection

from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.steps import BREAKING, Input, Step, whole_if
from bayesnet.rules.formula.tree import COMPARISONS, Term, constant

_CELLS = 32  # roughly, of a number
_ROWS, _OBSERVED_ROWS = 8 * _CELLS**2, 8 * _CELLS**3


def split(
    whole: Step, known: Collection[Input], counts: Collection[Input], *, observed: bool
) -> list[Step]:
    """The steps in order. The last gives the result. The `known` parents take no room."""
    splitter = _Splitter(known, counts)
    tree = splitter.smooth(_in_pairs(whole.tree))
    if not whole.size and tree.op == "if" and whole.whole_if != set():
        tree = splitter.counts_apart(tree)
    if observed and tree.draws:
        tree = splitter.arguments_apart(tree)
    if not (observed and tree.draws) or splitter.rows(tree) > _OBSERVED_ROWS:
        tree = splitter.small(tree)
    return [*splitter.steps.values(), Step(tree, whole.results, whole.within)]


def _in_pairs(term: Term) -> Term:
    """The term, in which each aggregate is a balanced tree."""
    parts, half = term.parts, len(term.parts) // 2
    if term.op == "mean":
        return Term("/", (_in_pairs(Term("sum", parts)), constant(len(parts))))
    if term.op not in ("sum", "min", "max"):
        return term.with_parts(map(_in_pairs, parts))
    if len(parts) == 1:
        return _in_pairs(parts[0])
    halves = (_in_pairs(Term(term.op, each)) for each in (parts[:half], parts[half:]))
    return Term("+" if term.op == "sum" else term.op, tuple(halves))


class _Splitter:
    def __init__(self, known: Collection[Input], counts: Collection[Input]) -> None:
        self.known, self.counts = known, counts
        self.steps: dict[Term, Step] = {}  # by what they work out, so that none is done twice

    def free(self, term: Term) -> set[Input]:
        """The numbers that it reads and that are not known."""
        return {t.name for t in term.walk() if t.op == "read" and t.name not in self.known}

    def is_count(self, term: Term) -> bool:
        """Whether it is worked out from several counts, and is one itself."""
        needs = whole_if(term) or ()
        return len(needs) > 1 and all(each in self.counts for each in needs)

    def rows(self, term: Term) -> int:
        sizes = {t.name: len(t.value) for t in term.walk() if t.op == "lookup"}
        for name in self.free(term):
            sizes[name] = 2 if isinstance(name, Step) and name.tree.is_truth else _CELLS
        return math.prod(size for name, size in sizes.items() if name not in self.known)

    def smooth(self, term: Term) -> Term:
        """The term, in which whatever is compared or clamped, or is a scaled count, is bare."""
        term = term.with_parts(map(self.smooth, term.parts))
        if not term.is_truth and term in self.steps:
            return self.apart(term)
        free = list(filter(self.free, term.parts))
        if term.op in COMPARISONS and len(free) == 2:
            return term.with_parts([self.apart(Term("-", term.parts)), constant(0.0)])
        if term.op == "round" and free == [term.parts[0]]:
            return self._rounded(*term.parts)
        if len(free) != 1:
            return term
        if term.op in BREAKING or (self.is_count(free[0]) and whole_if(term) is None):
            return term.with_parts(self.apart(p) if p is free[0] else p for p in term.parts)
        return term

    def _rounded(self, number: Term, digits: Term | None = None) -> Term:
        """A count of its last digit's units, over their scale."""
        if digits is None:
            return self.apart(Term("round", (number,)))
        scale = Term("**", (constant(10.0), digits))
        return Term("/", (self._rounded(Term("*", (number, scale))), scale))

    def counts_apart(self, term: Term) -> Term:
        """The result, in which a count that is only one of the branches has cells of its own."""
        if term.op == "if":
            test, *branches = term.parts
            return term.with_parts([test, *map(self.counts_apart, branches)])
        if term.op in DISTRIBUTIONS and DISTRIBUTIONS[term.op].discrete:
            return Term("read", name=self.steps.setdefault(term, Step(self.small(term))))
        return term

    def arguments_apart(self, term: Term) -> Term:
        """A reading may pin down a sum but not its terms, so a sum of unknowns gets cells."""
        if term.draws:
            return term.with_parts(map(self.arguments_apart, term.parts))
        reads_known = any(t.op in ("read", "lookup") and t.name in self.known for t in term.walk())
        return self.apart(term) if len(self.free(term)) > 1 and not reads_known else term

    def small(self, term: Term) -> Term:
        """The term, with its largest parts set apart until it has few enough rows."""
        parts = list(map(self.small, term.parts))
        for i in sorted(range(len(parts)), key=lambda i: -self.rows(parts[i])):
            if self.rows(term.with_parts(parts)) <= _ROWS:
                break
            parts[i] = self.shrunk(parts[i])
        return term.with_parts(parts)

    def shrunk(self, term: Term) -> Term:
        if self.rows(term) <= (2 if term.is_truth else _CELLS):
            return term
        return term.with_parts(map(self.shrunk, term.parts)) if term.draws else self.apart(term)

    def apart(self, term: Term) -> Term:
        """What stands for the term, once it is a step of its own."""
        if term.op == "read" or term.draws:
            return term
        if term not in self.steps:
            rounds = term.op == "round" and len(term.parts) == 1
            inner = self.small(term.parts[0] if rounds else term)
            self.steps[term] = Step(inner, rounds=rounds)
        number = Term("read", name=self.steps[term])
        return Term(">", (number, constant(0.0))) if term.is_truth else number
