"""Binding a formula to its variables: each part becomes a number, a truth or a state's position."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from itertools import product

import numpy as np

from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.model.bins import spelled
from bayesnet.model.states import StateIndex
from bayesnet.model.variable import Index, Parent, Variable
from bayesnet.rules.formula.distributions import DISTRIBUTIONS
from bayesnet.rules.formula.evaluation import Grid, evaluate
from bayesnet.rules.formula.syntax import AGGREGATES, Source, misused
from bayesnet.rules.formula.tree import COMPARISONS, NAMES, NUMBERS, FormulaError, Term, constant
from bayesnet.rules.rule import Inputs

_TRUTHS = {"yes": True, "true": True, "no": False, "false": False}


class Terms:
    """Binds the parts of `tree`, for given parents.

    The same part may be wanted as a number, a truth or a state: `max(A, B)` is a number in a sum,
    and a state beside `medium`. `states` gathers, by where they start, the words that were read as
    states, with the variables whose states they are.
    """

    def __init__(self, source: Source, variables: Mapping[str, Parent], inputs: Inputs) -> None:
        self.source, self.variables, self.inputs = source, variables, inputs
        self.states: dict[int, list[Variable]] = defaultdict(list)

    @property
    def spans_plates(self) -> bool:
        return any(map(self.inputs.child.free_plates, self.variables.values()))

    @property
    def sources(self) -> dict[Parent, Variable]:
        """The parents that the formula names, in the order of the table's axes."""
        named = set(self.variables.values())
        return {parent: source for parent, source in self.inputs.sources.items() if parent in named}

    @cached_property
    def tree(self) -> Term:
        """Each word that names a "parent" is marked so, and each aggregate lists its members."""
        return self._resolved(self.source.tree, {})

    def _resolved(self, term: Term, members: Mapping[str, Index]) -> Term:
        if term.op in NAMES and (parent := self.variables.get(term.name)):
            if free := self._free_plates(term, members):
                cause = f"this has the index {free[0]}, which {self.inputs.child.name} lacks"
                raise term.error(f"{cause}. Add the index, or put it in sum, mean, min or max")
            indices = (i if i.is_member else members.get(i.text, i) for i in parent.indices)
            return replace(term, op="parent", name=Parent(parent.name, tuple(indices)))
        if term.op not in AGGREGATES or len(term.parts) > 1:
            return term.with_parts([self._resolved(part, members) for part in term.parts])
        if not (free := self._free_plates(term, members)):
            raise misused(term)
        parts = []
        for choice in product(*(self.inputs.plates[plate].members for plate in free)):
            own = {p: Index(member, is_member=True) for p, member in zip(free, choice, strict=True)}
            parts.append(self._resolved(term.parts[0], {**members, **own}))
        if not parts and term.op != "sum":
            raise term.error("its plate has no members")
        return term.with_parts(parts or [constant(0.0)])

    def _free_plates(self, term: Term, members: Mapping[str, Index]) -> list[str]:
        """The plates that its parents run over, and that no aggregate around it does."""
        parents = (self.variables.get(word.name) for word in term.walk() if word.op in NAMES)
        free = (p for each in parents if each for p in self.inputs.child.free_plates(each))
        return [plate for plate in dict.fromkeys(free) if plate not in members]

    # What a part can be

    def variable(self, parent: Term) -> Variable:
        return self.inputs.known[parent.name.name]

    def _options(self, term: Term) -> list[Variable]:
        """The variables among which `if`, `min` and `max` choose."""
        return [self.variable(leaf) for leaf in term.leaves("min", "max") if leaf.op == "parent"]

    def has_numbers(self, term: Term) -> bool:
        names_states = any(map(is_state, term.leaves("min", "max")))
        return not names_states and all(v.numbers or v.is_number for v in self._options(term))

    def owner(self, *terms: Term) -> Variable | None:
        """The variable whose states the terms choose among: of several, the one with the most."""
        variables = (variable for term in terms for variable in self._options(term))
        return max(variables, key=lambda variable: len(variable.states), default=None)

    # Numbers

    def result(self, term: Term) -> Term:
        """A number that may be drawn."""
        if term.op == "if":
            return _choice(term, self.chance, self.result)
        if term.op in DISTRIBUTIONS:
            return term.with_parts(map(self.number, term.parts))
        return self.number(term)

    def number(self, term: Term) -> Term:
        if term.op in NUMBERS:
            return constant(term.value)
        if term.op == "parent":
            return self._value(term)
        if term.op == "name" and term.name.lower() in _TRUTHS:
            return constant(_TRUTHS[term.name.lower()])
        if is_state(term):
            raise self._unknown(term, None)
        if term.op in DISTRIBUTIONS:
            raise term.error(
                "a distribution is the formula's result, and nothing more can be done with it. "
                "Put the arithmetic inside, as in normal(2 * X + 1, 5)"
            )
        if term.op == "if":
            return _choice(term, self.truth, self.number)
        return self.truth(term) if term.is_truth else term.with_parts(map(self.number, term.parts))

    def _value(self, parent: Term) -> Term:
        variable = self.variable(parent)
        if variable.is_number or variable.scale.is_spread:
            return Term("read", name=parent.name)
        if variable.numbers is None:
            raise _no_numbers(parent, variable)
        return lookup(parent.name, np.array(variable.numbers))

    # Truths

    def chance(self, term: Term) -> Term:
        """A truth that may be drawn."""
        if term.op in ("and", "or", "not"):
            return term.with_parts(map(self.chance, term.parts))
        return self.result(term) if term.op == "bernoulli" else self.truth(term)

    def truth(self, term: Term) -> Term:
        if term.op in ("and", "or", "not", "if"):
            return term.with_parts(map(self.truth, term.parts))
        if term.op in ("in", "not in"):
            left, *items = term.parts
            join, sign = ("or", "==") if term.op == "in" else ("and", "!=")
            return Term(join, tuple(self.truth(Term(sign, (left, item))) for item in items))
        if term.op in COMPARISONS:
            return term.with_parts(self._sides(*term.parts, ordered=term.op not in ("==", "!=")))
        if term.op == "parent":
            return self._is_yes(term)
        number = self.number(term)  # its own fault is the likelier one
        if not is_state(term):
            raise term.error("this is a number, not a condition. Compare it, as in x > 0")
        return number

    def _is_yes(self, parent: Term) -> Term:
        variable = self.variable(parent)
        positions = yes_and_no(variable)
        if positions is None or len(variable.states) != 2:
            name, last = printable(variable.name), printable(variable.states[-1])
            cause = f"{name} is not yes or no. Say which state you mean, as in {name} == {last}"
            raise parent.error(cause)
        return lookup(parent.name, np.arange(2) == positions[0])

    def _sides(self, left: Term, right: Term, *, ordered: bool) -> tuple[Term, Term]:
        if bounded := self._beside_bound(left, right, ordered):
            return bounded, self.number(right)
        if bounded := self._beside_bound(right, left, ordered):
            return self.number(left), bounded
        owner = self.owner(left, right)
        if owner is None or (self.has_numbers(left) and self.has_numbers(right)):
            return self.number(left), self.number(right)
        return self.state(left, owner, ordered=ordered), self.state(right, owner, ordered=ordered)

    def _beside_bound(self, term: Term, bound: Term, ordered: bool) -> Term | None:
        """A variable with bins, compared with a plain number. A bin on one side needs no end."""
        if term.op != "parent" or is_state(bound) or any(t.op == "parent" for t in bound.walk()):
            return None
        variable = self.variable(term)
        if variable.is_number or variable.scale.bins is None:
            return None
        if variable.numbers is not None and not variable.scale.is_spread:
            return None
        number = float(evaluate(self.number(bound), Grid()))
        lows, highs = variable.scale.bins.ends
        if not (ordered or ((lows == number) & (highs == number)).any()):
            cause = f"a bin of {printable(variable.name)} is never exactly one number"
            raise bound.error(f"{cause}. Name its state, or compare with < or >")
        if ((lows < number) & (number < highs)).any():
            return self._value(term)
        far = 1 + 2 * abs(number)
        return lookup(term.name, number + far * (1.0 * (highs > number) - (lows < number)))

    # States

    def state(self, term: Term, owner: Variable, *, ordered: bool) -> Term:
        """The position of the term's state among those of `owner`; -1 where it has no namesake."""
        if term.op == "if":
            return _choice(term, self.truth, partial(self.state, owner=owner, ordered=ordered))
        if term.op in ("min", "max"):
            return term.with_parts([self.state(part, owner, ordered=True) for part in term.parts])
        if term.op == "parent":
            return lookup(term.name, _namesakes(term, self.variable(term), owner, ordered))
        if is_state(term):
            position = state_position(owner, term.name)
        elif term.op in NUMBERS and isinstance(term.value, float):
            written = term.name if term.op == "number" else repr(float(term.value))
            position = state_position(owner, written, spelled(term.value))
        else:
            self.number(term)  # its own fault is the likelier one
            position = None
        if position is None:
            raise self._unknown(term, owner) if is_state(term) else _no_numbers(term, owner)
        self.states[term.start].append(owner)
        return constant(position)

    def _unknown(self, word: Term, owner: Variable | None) -> FormulaError:
        """The error for a word that is neither a parent nor one of the states of `owner`."""
        if word.op == "state" and owner is not None:
            return word.error(owner.state_index.unknown(word.name, owner.name))
        if word.op == "state":
            cause = "a state in quotes is no number. A variable's name goes in backquotes"
            return word.error(cause)
        if word.name in self.inputs.known:
            return word.error("this variable is not among the parents. Add it to them")
        states = owner.states if owner else ()
        others = [name for name in self.inputs.known if name != self.inputs.child.name]
        cause = f"unknown name.{suggestion(word.name, [*states, *others])}"
        if owner is not None and states:
            cause += f" The states of {printable(owner.name)}: {listing(states)}"
        elif self.inputs.place is None:
            cause += " Add a parent before its children"
        return word.error(cause.removesuffix("."))


def is_state(term: Term) -> bool:
    """Whether a part of `Terms.tree` is a word that can only be the name of a state."""
    return term.op in (*NAMES, "state")


def yes_and_no(variable: Variable) -> tuple[int, int] | None:
    """The positions of the states that are named for true and for false, if it has both."""
    index = StateIndex(variable.states)
    yes, no = index.find(True), index.find(False)
    return None if yes is None or no is None else (yes, no)


def state_position(variable: Variable, *spellings: str) -> int | None:
    """The state that a word names. A number does not fall into a bin here."""
    index = variable.state_index
    if variable.scale.bins is not None:
        index = StateIndex(variable.states, None, variable.look.labels)
    return next((found for text in spellings if (found := index.find(text)) is not None), None)


def lookup(parent: Parent, by_state: np.ndarray) -> Term:
    return Term("lookup", name=parent, value=tuple(by_state.tolist()))


def _choice(term: Term, as_test: Callable[[Term], Term], as_branch: Callable[[Term], Term]) -> Term:
    test, *branches = term.parts
    return term.with_parts([as_test(test), *map(as_branch, branches)])


def _namesakes(parent: Term, variable: Variable, owner: Variable, ordered: bool) -> np.ndarray:
    positions = np.array([owner.state_index.exact.get(state, -1) for state in variable.states])
    if positions.max() < 0 or (ordered and (np.diff(positions, prepend=-1) <= 0).any()):
        cause = (
            f"the states of {printable(variable.name)} ({listing(variable.states)}) are not "
            f"those of {printable(owner.name)} ({listing(owner.states)})"
        )
        if variable.name in owner.states:
            cause += f". If you mean the state, write {quoted(variable.name)}"
        raise parent.error(cause)
    return positions


def _no_numbers(term: Term, variable: Variable) -> FormulaError:
    name = printable(variable.name)
    if variable.scale.bins is not None:
        cure = f"A bin of {name} has no end: give it a finite range, or values"
    else:
        cure = f"Give it values, or compare it, as in ({name} == {printable(variable.states[0])})"
    return term.error(f"the states of {name} stand for no numbers. {cure}")
