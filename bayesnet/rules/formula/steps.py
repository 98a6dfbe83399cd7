"""A step of a formula that reads numbers, with all that decides how those must be cut."""

from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from bayesnet.model.variable import Parent, Variable
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.evaluation import Grid, arguments, chances, evaluate
from bayesnet.rules.formula.pieces import Piece
from bayesnet.rules.formula.results import Results
from bayesnet.rules.formula.terms import Terms, lookup
from bayesnet.rules.formula.tree import COMPARISONS, Term, constant

BREAKING = (*COMPARISONS, "min", "max", "abs", "to state")  # they jump or bend at some number
_KEEP_WHOLE = ("+", "-", "*", "minus", "min", "max", "abs", "sum")

Input = Hashable
"""A number that a step reads: a Parent, or an earlier Step."""


class Step:
    """It gives a number or, with `results`, the probabilities of `size` states.

    `states` has the size of each parent whose state it reads. `numbers` tells of each input
    whether more matters than its side of the cuts. A law is cut off at the ends of `within`.
    """

    def __init__(
        self,
        tree: Term,
        results: Results | None = None,
        within: tuple[float, float] | None = None,
        *,
        rounds: bool = False,
    ) -> None:
        self.tree, self.results, self.within, self.rounds = tree, results, within, rounds
        self.size = len(results.child.states) if results else 0
        terms = tree.walk()
        signs, reads = {term.op for term in terms}, _reads(*terms)
        used = _reads(tree, *(p for t in terms if t.op not in COMPARISONS for p in t.parts))
        self.numbers = dict.fromkeys(reads, False) | dict.fromkeys(used, True)
        self.states: dict[Parent, int] = {t.name: len(t.value) for t in terms if t.op == "lookup"}
        is_drawn = [tree.draws] if results else [t.op in DISTRIBUTIONS for t in tree.leaves()]
        self.draws, self.plain = any(is_drawn), not all(is_drawn)  # in some branch
        self.whole_if = set() if rounds else whole_if(tree)
        self.divides, self.multiplies = any(map(_divides, terms)), "*" in signs
        self.contrasts = not signs.isdisjoint("-/")
        self.curves = "**" in signs or len(reads) > len(self.numbers)  # it may rise and then fall
        self.choices = _reads(*tree.leaves("min", "max"))  # it may be one of these, as it is
        self.equals = _reads(*(p for t in terms if t.op in ("==", "!=") for p in t.parts))

    def term(self, grid: Grid) -> Any:
        """The probability of each state, or else its number, as a Piece for each branch."""
        if self.results:
            return self.results.masses(self.tree, grid)
        return list(self._pieces(self.tree, grid, np.array(1.0)))

    def _pieces(self, term: Term, grid: Grid, weight: np.ndarray) -> Iterator[Piece]:
        if term.op in DISTRIBUTIONS:
            yield Piece(weight, DISTRIBUTIONS[term.op], arguments(term, grid), self.within)
        elif not term.draws:
            yield Piece(weight, None, [evaluate(term, grid)])
        else:
            test, *branches = term.parts
            for chance, branch in zip(chances(test, grid), branches, strict=True):
                share = np.where(weight * chance > 0, weight * chance, 0)
                yield from self._pieces(branch, grid.where(share > 0), share)

    @cached_property
    def breaks(self) -> list[tuple[Input, "Step"]]:
        """Each input, with a step that gives a number at which this one may jump or bend."""
        found: list[tuple[Term, Term]] = []
        for term in self.tree.walk():
            if term.op in ("abs", "/"):
                found.append((term.parts[-1], constant(0.0)))
            elif term.op == "to state":
                found += [(term.parts[0], constant(cut)) for cut in term.name]
            elif term.op in BREAKING and len(term.parts) == 2:
                found += [(term.parts[0], term.parts[1]), (term.parts[1], term.parts[0])]
        return [(side.name, Step(bound)) for side, bound in found if side.op == "read"]


def bound_step(terms: Terms) -> Step:
    """The whole formula as one step, in which a fault counts only where its branch is taken."""
    child, tree = terms.inputs.child, terms.tree
    if child.kind == "utility":
        return Step(terms.number(tree))
    if child.states and not (child.is_number and terms.has_numbers(tree)):
        results = Results(terms)
        return Step(results.position(tree), results)
    ends = child.scale.bins and child.scale.outside != "ends" and child.scale.bins.range
    return Step(terms.result(tree), None, (min(ends), max(ends)) if ends else None)


def within_bin(own: Parent, variable: Variable) -> Step:
    """The number behind a state, spread evenly over its bin. An open bin gets a stand-in end."""
    assert variable.scale.bins is not None
    far = 1 + 2 * np.abs(variable.scale.bins.cuts).max(initial=0)
    ends = np.nan_to_num(variable.scale.bins.ends, neginf=-far, posinf=far)
    return Step(Term("uniform", tuple(lookup(own, each) for each in ends)))


def whole_if(term: Term) -> set[Input] | None:
    """The inputs that make it a count if they all are. None if it is none even then."""
    if term.op == "read":
        return {term.name}
    if term.op in ("number", "lookup"):
        return None if (np.array(term.value) % 1).any() else set()
    if term.op in DISTRIBUTIONS:
        return set() if DISTRIBUTIONS[term.op].discrete else None
    if term.is_truth or term.op == "to state":
        return set()
    if term.op not in ("if", *_KEEP_WHOLE):
        return None
    needs = list(map(whole_if, term.leaves() if term.op == "if" else term.parts))
    return None if None in needs else set[Input]().union(*filter(None, needs))


def divisors(term: Term) -> list[Input]:
    """The inputs at whose 0 it is infinite."""
    if term.op == "/":
        return [*divisors(term.parts[0]), *_reads(term.parts[1])]
    return [i for part in term.parts for i in divisors(part)] if term.op in ("+", "-", "*") else []


def _reads(*terms: Term) -> list[Input]:
    return [term.name for term in terms if term.op == "read"]


def _divides(term: Term) -> bool:
    if term.op == "**" and term.parts[1].op in ("number", "lookup"):
        return bool(np.min(term.parts[1].value) < 0)
    return term.op in ("/", "**")
