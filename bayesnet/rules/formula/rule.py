"""The rule whose table is worked out from a formula."""

import ast
import math
import re
import textwrap
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.errors import BayesNetError, ModelError
from bayesnet.model.states import StateIndex, as_number, state_name
from bayesnet.model.tables import checked_shape
from bayesnet.model.variable import ANY_NUMBER, Parent, Unsaid, Variable
from bayesnet.rules.formula import tabulation
from bayesnet.rules.formula.results import draws
from bayesnet.rules.formula.steps import Step, unsplit
from bayesnet.rules.formula.syntax import (
    FormulaError,
    Source,
    Word,
    WordKind,
    branches,
    parse,
    spell_state,
    spell_variable,
)
from bayesnet.rules.formula.terms import Terms, is_truth, state_position, yes_and_no
from bayesnet.rules.formula.wording import Wording
from bayesnet.rules.rule import YES_NO, Codes, Inputs, Rule, table_shape
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names

_COUNTS = ("binomial", "poisson")
_NEGLIGIBLE = 1e-3
_LINE, _LINES_SHOWN = 32, 4


@dataclass(frozen=True, eq=False)
class Formula(Rule):
    """`variables` has the parent for each word of the text that names one.

    `role` is the key that it was written under, and `names_states` tells that the variable listed
    no states of its own. `initial` serves a chain's first step. The table is kept, for as long as
    the states behind it stay the same.
    """

    key = "formula"
    source: Source
    variables: dict[str, Parent]
    role: str
    names_states: bool
    initial: "Formula | None" = None
    _kept: dict[Hashable, tuple[np.ndarray, float]] = field(
        default_factory=dict, init=False, repr=False
    )

    @classmethod
    def read(cls, reading: RuleReading) -> Self:
        if not isinstance(reading.value, str | Real):
            cure = "In YAML, put it in quotes if it starts with a bracket"
            raise reading.error(f"a formula is text, not {quoted(reading.value)}. {cure}")
        text = state_name(reading.value).strip()
        try:
            source = parse(text).with_values(reading.written.values)
            found = {word.text: _parent(word, reading) for word in _names(source)}
        except FormulaError as error:
            raise reading.error(error.within(text)) from None
        variables = {name: parent for name, parent in found.items() if parent is not None}
        formula = cls(source, variables, reading.key, not reading.outline.states)
        if reading.key == cls.key and formula._starts_with_formula(reading):
            first = RuleReading(
                reading.written, "initial", reading.outline, reading.known, reading.as_parent
            )
            first.parents = reading.parents
            return replace(formula, initial=cls.read(first))
        return formula

    def _starts_with_formula(self, reading: RuleReading) -> bool:
        """Whether `initial` is a formula, and neither a table nor a state."""
        initial, outline = reading.written.keys.get("initial"), reading.outline
        if not isinstance(initial, str | Real) or isinstance(initial, bool):
            return False
        if as_number(str(initial)) is not None:
            is_stateless = not outline.states and not self.usual_states(0)
            return self.gives_number(outline) or (is_stateless and self._is_arithmetic)
        states = StateIndex(outline.states or self.usual_states(0), None, outline.look.labels)
        is_word = re.fullmatch(r"[\w ]*", str(initial)) is not None
        names = {*reading.known, *reading.written.values}
        return states.find(initial) is None and (not is_word or initial in names)

    @property
    def _is_arithmetic(self) -> bool:
        """Whether no branch is a truth or the name of a state."""

        def is_number(leaf: ast.expr) -> bool:
            if not isinstance(leaf, ast.Name):
                return not is_truth(leaf)
            word = self.source.word(leaf)
            return word.kind == WordKind.NUMBER or word.text in self.variables

        return all(map(is_number, branches(self.source.tree)))

    def gives_number(self, variable: Variable) -> bool:
        scale = variable.scale
        if scale.bins is None:
            return variable.states == ANY_NUMBER
        return scale.values is None and not scale.dated and self._is_arithmetic

    def copies_state(self, inputs: Inputs) -> bool:
        """Whether it only passes on the state of a parent whose bins stand for no numbers."""
        with self.terms(inputs) as terms:
            return not terms.has_numbers(terms.source.tree)

    def at(self, inputs: Inputs) -> "Formula":
        """The formula that serves this step of a chain."""
        return self.initial if inputs.first and self.initial else self

    def whole(self, inputs: Inputs) -> Step:
        """The formula as one step."""
        with self.terms(inputs) as terms:
            if absent := [p for p in terms.variables.values() if p.lagged and inputs.first]:
                raise inputs.error(
                    f"the first step has no {printable(absent[0])}, so it needs a table or a "
                    "formula of its own: add initial, over the other parents"
                )
            return unsplit(terms)

    def has_table(self, inputs: Inputs) -> bool:
        with self.terms(inputs) as terms:
            sources = tabulation.used_sources(terms).values()
        may_read_numbers = any(source.is_number or source.scale.is_spread for source in sources)
        return not (terms.spans_plates or (may_read_numbers and self.whole(inputs).numbers))

    @contextmanager
    def terms(self, inputs: Inputs) -> Iterator[Terms]:
        """The formula's parts for these parents. A fault in them becomes a ModelError."""
        inputs.require_states(self.role)
        formula = self.at(inputs)
        try:
            with np.errstate(all="ignore"):  # each part checks its own result
                yield Terms(formula.source, formula.variables, inputs)
        except FormulaError as error:
            label = f"{printable(inputs.child.label)}, {formula.role}"
            message = f"{label}: {error.within(formula.source.text)}"
            raise ModelError(message, place=inputs.place) from None

    @property
    def gives_counts(self) -> bool:
        return any(self.source.function(leaf) in _COUNTS for leaf in branches(self.source.tree))

    def usual_states(self, parents: int) -> tuple[str, ...]:
        if all(map(self._is_yes_or_no, branches(self.source.tree))):
            return YES_NO
        is_walk = self.initial is not None and self.initial._is_arithmetic and self._is_arithmetic
        return ANY_NUMBER if is_walk else ()

    def _is_yes_or_no(self, leaf: ast.expr) -> bool:
        return is_truth(leaf) or self.source.function(leaf) == "bernoulli"

    def derived_states(self, inputs: Inputs) -> tuple[str, ...]:
        with self.terms(inputs) as terms:
            return tabulation.states(terms)

    def implies_states(self, inputs: Inputs) -> bool:
        child = inputs.child
        if not self.names_states:
            return False
        if usual := self.usual_states(0):
            return usual == child.states
        with suppress(BayesNetError):
            in_use = child.scale.values is not None or bool(child.look.labels)
            by_index = not self.uses().isdisjoint(child.plates)
            return not in_use and (by_index or self.derived_states(inputs) == child.states)
        return False

    def stored_entries(self, inputs: Inputs) -> int:
        return math.prod(table_shape(inputs)) if self.has_table(inputs) else 0

    def check(self, inputs: Inputs) -> None:
        if self.has_table(inputs):
            self._tabulated(inputs)
        else:
            self.whole(inputs)

    def unsaid(self, inputs: Inputs) -> Unsaid | None:
        child, lost = inputs.child, 0.0
        if child.scale.outside or (child.scale.bins and not child.scale.bins.range):
            return None
        if self.has_table(inputs):
            lost = self._tabulated(inputs)[1]
        elif child.states != ANY_NUMBER:
            with self.terms(inputs) as terms:
                if draws(terms.source, terms.source.tree) and not terms.spans_plates:
                    lost = tabulation.most_outside(terms, self.whole(inputs))
        return outside_unsaid(child, lost)

    def table(self, inputs: Inputs) -> np.ndarray:
        if not self.has_table(inputs):
            raise inputs.error(
                "its formula reads numbers, so it has no table of its own. "
                "For a network of tables, call discretised()"
            )
        shape, (rows, _) = table_shape(inputs), self._tabulated(inputs)
        if rows.ndim == 1:
            positions, rows = rows, np.zeros((len(rows), shape[-1]))
            rows[np.arange(len(rows)), positions] = 1
        return np.broadcast_to(rows.reshape(*self._axes(inputs), shape[-1]), shape)

    def _tabulated(self, inputs: Inputs) -> tuple[np.ndarray, float]:
        table_shape(inputs)
        kept = self.at(inputs)._kept
        with self.terms(inputs) as terms:
            self._axes(inputs)
            used = tabulation.used_sources(terms)
            key = (*used, *map(_meaning, [*used.values(), inputs.child]))
            if (found := kept.get(key)) is None:
                kept.clear()
                found = kept[key] = tabulation.table(terms)
        return found

    def numbers(self, inputs: Inputs) -> np.ndarray:
        """The number that it comes to, with an axis for each parent."""
        checked_shape(inputs.child.label, [*inputs.sizes, 1], inputs.place)
        with self.terms(inputs) as terms:
            axes = self._axes(inputs)
            return np.broadcast_to(tabulation.numbers(terms).reshape(axes), inputs.sizes)

    def _axes(self, inputs: Inputs) -> list[int]:
        """The parents' sizes, with 1 for those that the formula does not name."""
        named = set(self.at(inputs).variables.values())
        if not named <= set(inputs.parents):
            self.whole(inputs)  # which asks for initial
        return [n if p in named else 1 for p, n in zip(inputs.parents, inputs.sizes, strict=True)]

    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        return inputs.once(self.table)[tuple(codes)]

    def named_parents(self, known: Collection[str]) -> tuple[Parent, ...] | None:
        for word in _names(self.source):
            parent = self.variables.get(word.text)
            if word.kind == WordKind.NAME and (word.text in known) != (parent == Parent(word.text)):
                return None  # only `parents` makes the word mean what it does
        at_first = self.initial.variables.values() if self.initial else ()
        return tuple(dict.fromkeys([*self.variables.values(), *at_first]))

    def written(self) -> str:
        return self.source.text

    def uses(self) -> frozenset[str]:
        return frozenset(self.source.names.values()).union(
            self.initial.uses() if self.initial else ()
        )

    def with_values(self, values: Mapping[str, float]) -> Self:
        return replace(
            self,
            source=self.source.with_values(values),
            initial=self.initial and self.initial.with_values(values),
        )

    def constant(self, number: float) -> Self:
        """The formula that an intervention puts in its place."""
        return type(self)(parse(repr(number)), {}, self.role, self.names_states)

    def summary(self, parents: Sequence[Parent]) -> list[str]:
        text = " ".join(self.source.text.split())
        return textwrap.wrap(
            text, _LINE, max_lines=_LINES_SHOWN, placeholder=" …", break_on_hyphens=False
        )

    def sentence(self, inputs: Inputs, names: Names) -> list[str]:
        called = dict(zip(inputs.parents, names.parents, strict=True))
        whole = {p for p, span in zip(inputs.sources, inputs.spans, strict=True) if span != 1}
        titles = {
            w: f"each {p.name}" if p in whole else called[p] for w, p in self.variables.items()
        }
        child, positions = inputs.child, yes_and_no(inputs.child)
        yes, no = (child.state_titles[i] for i in positions) if positions else ("1", "0")
        return [f"{names.own} is {Wording(self.source, titles).result(self.source.tree, yes, no)}."]

    def with_parent_renamed(self, old: str, new: str) -> Self:
        renamed = {
            text: (new + text.removeprefix(old).lstrip(), parent._replace(name=new))
            for text, parent in self.variables.items()
            if parent.name == old
        }

        def respelled(word: Word) -> str | None:
            if word.kind not in (WordKind.NAME, WordKind.VARIABLE):
                return None
            if word.text in renamed:
                return spell_variable(new, renamed[word.text][0].removeprefix(new))
            return spell_state(new, bare=False) if word.text == new else None

        variables = dict(renamed.get(text, (text, p)) for text, p in self.variables.items())
        rule = self._rewritten(self.source.rewritten(respelled), variables)
        return replace(rule, initial=self.initial and self.initial.with_parent_renamed(old, new))

    def with_states_renamed(self, inputs: Inputs, name: str, new: Mapping[str, str]) -> Self:
        with self.terms(inputs) as terms:
            unsplit(terms)  # which finds the words that are states

        def respelled(word: Word) -> str | None:
            for owner in terms.states.get(word.start, ()):
                position = state_position(owner, word.text)
                if owner.name == name and position is not None and owner.states[position] in new:
                    state = new[owner.states[position]]
                    bare = word.kind != WordKind.STATE and state not in inputs.known
                    return spell_state(state, bare=bare)
            return None

        rule = self._rewritten(self.source.rewritten(respelled), self.variables)
        child = inputs.child
        if self.initial is not None:
            rule = replace(rule, initial=self.initial.with_states_renamed(inputs, name, new))
        if name == child.name and child.scale.bins is None and (positions := yes_and_no(child)):
            states = tuple(new.get(state, state) for state in child.states)
            if yes_and_no(replace(child, states=states)) != positions:
                named = (states[position] for position in positions)
                return rule._choosing(*(spell_state(s, bare=s not in inputs.known) for s in named))
        return rule

    def _choosing(self, if_true: str, if_false: str) -> Self:
        """The formula with a choice between two states wherever it came to true or false."""
        text, tree = self.source.text, self.source.tree
        for leaf in sorted(branches(tree), key=lambda leaf: -leaf.col_offset):
            if self._is_yes_or_no(leaf):
                start, end = leaf.col_offset, leaf.end_col_offset
                choice = f"{if_true} if {text[start:end]} else {if_false}"
                text = text[:start] + (choice if leaf is tree else f"({choice})") + text[end:]
        return self._rewritten(text, self.variables)

    def _rewritten(self, text: str, variables: dict[str, Parent]) -> Self:
        source = parse(text).with_values(self.source.values)
        return replace(self, source=source, variables=variables)


def outside_unsaid(variable: Variable, lost: float) -> Unsaid | None:
    """The key that a variable needs if this much of its distribution is outside its states."""
    if lost <= _NEGLIGIBLE or variable.scale.outside:
        return None
    bins = variable.scale.bins
    where = "its range, {:g} to {:g}".format(*bins.edges[[0, -1]]) if bins else "its states"
    cause = (
        f"as much as {100 * lost:.3g}% of its distribution falls outside {where}. Add "
        "outside: ends (the end states take it) or outside: drop (the rest is scaled up to 1)"
    )
    return Unsaid("outside", cause, "drop", in_rule=False)


def _names(source: Source) -> list[Word]:
    return [
        word for word in source.words.values() if word.kind in (WordKind.NAME, WordKind.VARIABLE)
    ]


def _parent(word: Word, reading: RuleReading) -> Parent | None:
    """The parent that a word names, which joins the variable's parents. None for a state."""
    parent = reading.as_parent(word.text)
    if not reading.has_parents and (word.kind == WordKind.VARIABLE or word.text in reading.known):
        reading.parents[parent] = None
    if parent in reading.parents:
        return parent
    namesakes = [each for each in reading.parents if each.name == word.text]
    if reading.has_parents and len(namesakes) == 1:
        return namesakes[0]
    if word.kind == WordKind.NAME and not (reading.has_parents and namesakes):
        return None
    names = list(map(str, reading.parents))
    cause = f"this is not a parent.{suggestion(word.text, names)} The parents: {listing(names)}"
    raise FormulaError(cause, word.start, word.end)


def _meaning(variable: Variable) -> tuple[Any, ...]:
    """All that a formula can see of a variable."""
    return variable.states, variable.look.labels, variable.scale, variable.is_number
