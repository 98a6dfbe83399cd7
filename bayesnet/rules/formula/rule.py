"""The rule whose table is worked out from a formula."""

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
from bayesnet.model.variable import ANY_NUMBER, Parent, Unsaid, Variable
from bayesnet.rules.formula import tabulation
from bayesnet.rules.formula.steps import Step, bound_step
from bayesnet.rules.formula.syntax import Source, parse, spell_state, spell_variable
from bayesnet.rules.formula.terms import Terms, state_position, yes_and_no
from bayesnet.rules.formula.tree import NAMES, FormulaError, Term
from bayesnet.rules.formula.wording import Wording
from bayesnet.rules.rule import YES_NO, Codes, Inputs, Rule, table_shape
from bayesnet.rules.settings import RuleReading
from bayesnet.rules.wording import Names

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
            found = {w.name: _parent(w, reading) for w in source.words if w.op in NAMES}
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
        leaves = self.source.tree.leaves()
        if any(leaf.is_truth or leaf.op == "state" for leaf in leaves):
            return False
        return all(leaf.name in self.variables for leaf in leaves if leaf.op in NAMES)

    def gives_number(self, variable: Variable) -> bool:
        scale = variable.scale
        if scale.bins is None:
            return variable.states == ANY_NUMBER
        return scale.values is None and not scale.dated and self._is_arithmetic

    def copies_state(self, inputs: Inputs) -> bool:
        """Whether it only passes on the state of a parent whose bins stand for no numbers."""
        with self.terms(inputs) as terms:
            return not terms.has_numbers(terms.tree)

    def at(self, inputs: Inputs) -> "Formula":
        """The formula that serves this step of a chain."""
        return self.initial if inputs.first and self.initial else self

    def whole(self, inputs: Inputs) -> Step:
        """The formula as one step."""
        with self.terms(inputs) as terms:
            return bound_step(terms)

    def has_table(self, inputs: Inputs) -> bool:
        with self.terms(inputs) as terms:
            may_read = any(v.is_number or v.scale.is_spread for v in terms.sources.values())
            return not (terms.spans_plates or (may_read and bound_step(terms).numbers))

    @contextmanager
    def terms(self, inputs: Inputs) -> Iterator[Terms]:
        """The formula's parts for these parents. A fault in them becomes a ModelError."""
        inputs.require_states(self.role)
        formula = self.at(inputs)
        if absent := [p for p in formula.variables.values() if p.lagged and inputs.first]:
            raise inputs.error(
                f"the first step has no {printable(absent[0])}, so it needs a table or a "
                "formula of its own: add initial, over the other parents"
            )
        try:
            with np.errstate(all="ignore"):  # each part checks its own result
                yield Terms(formula.source, formula.variables, inputs)
        except FormulaError as error:
            label = f"{printable(inputs.child.label)}, {formula.role}"
            message = f"{label}: {error.within(formula.source.text)}"
            raise ModelError(message, place=inputs.place) from None

    @property
    def gives_counts(self) -> bool:
        return any(leaf.op in ("binomial", "poisson") for leaf in self.source.tree.leaves())

    def usual_states(self, parents: int) -> tuple[str, ...]:
        if all(map(_is_yes_or_no, self.source.tree.leaves())):
            return YES_NO
        is_walk = self.initial is not None and self.initial._is_arithmetic and self._is_arithmetic
        return ANY_NUMBER if is_walk else ()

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
                if terms.source.tree.draws and not terms.spans_plates:
                    lost = tabulation.most_outside(terms)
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
            key = (*terms.sources, *map(_meaning, [*terms.sources.values(), inputs.child]))
            if (found := kept.get(key)) is None:
                kept.clear()
                found = kept[key] = tabulation.table(terms)
        return found

    def numbers(self, inputs: Inputs) -> np.ndarray:
        """The number that it comes to, with an axis for each parent."""
        with self.terms(inputs) as terms:
            found = np.concatenate(list(tabulation.worked_out(terms, terms.number(terms.tree))))
        return np.broadcast_to(found.reshape(self._axes(inputs)), inputs.sizes)

    def _axes(self, inputs: Inputs) -> list[int]:
        """The parents' sizes, with 1 for those that the formula does not name."""
        named = set(self.at(inputs).variables.values())
        return [n if p in named else 1 for p, n in zip(inputs.parents, inputs.sizes, strict=True)]

    def rows(self, inputs: Inputs, codes: Codes) -> np.ndarray:
        return inputs.once(self.table)[tuple(codes)]

    def named_parents(self, known: Collection[str]) -> tuple[Parent, ...] | None:
        for name in (word.name for word in self.source.words if word.op == "name"):
            if (name in known) != (self.variables.get(name) == Parent(name)):
                return None  # only `parents` makes the word mean what it does
        at_first = self.initial.variables.values() if self.initial else ()
        return tuple(dict.fromkeys([*self.variables.values(), *at_first]))

    def written(self) -> str:
        return self.source.text

    def uses(self) -> frozenset[str]:
        return frozenset(self.source.values).union(self.initial.uses() if self.initial else ())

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
        return [f"{names.own} is {Wording(titles).result(self.source.tree, yes, no)}."]

    def with_parent_renamed(self, old: str, new: str) -> Self:
        renamed = {
            text: (new + text.removeprefix(old).lstrip(), parent._replace(name=new))
            for text, parent in self.variables.items()
            if parent.name == old
        }

        def respelled(word: Term) -> str | None:
            if word.op not in NAMES:
                return None
            if word.name in renamed:
                return spell_variable(new, renamed[word.name][0].removeprefix(new))
            return spell_state(new, bare=False) if word.name == new else None

        variables = dict(renamed.get(text, (text, p)) for text, p in self.variables.items())
        rule = self._rewritten(self.source.rewritten(respelled), variables)
        return replace(rule, initial=self.initial and self.initial.with_parent_renamed(old, new))

    def with_states_renamed(self, inputs: Inputs, name: str, new: Mapping[str, str]) -> Self:
        with self.terms(inputs) as terms:
            bound_step(terms)  # which finds the words that are states

        def respelled(word: Term) -> str | None:
            for owner in terms.states.get(word.start, ()):
                position = state_position(owner, word.name)
                if owner.name == name and position is not None and owner.states[position] in new:
                    state = new[owner.states[position]]
                    bare = word.op != "state" and state not in inputs.known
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
        for leaf in filter(_is_yes_or_no, reversed(tree.leaves())):
            choice = f"{if_true} if {text[leaf.start : leaf.end]} else {if_false}"
            choice = choice if leaf is tree else f"({choice})"
            text = text[: leaf.start] + choice + text[leaf.end :]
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


def _is_yes_or_no(leaf: Term) -> bool:
    return leaf.is_truth or leaf.op == "bernoulli"


def _parent(word: Term, reading: RuleReading) -> Parent | None:
    """The parent that a word names, which joins the variable's parents. None for a state."""
    parent = reading.as_parent(word.name)
    if not reading.has_parents and (word.op == "variable" or word.name in reading.known):
        reading.parents[parent] = None
    if parent in reading.parents:
        return parent
    namesakes = [each for each in reading.parents if each.name == word.name]
    if reading.has_parents and len(namesakes) == 1:
        return namesakes[0]
    if word.op == "name" and not (reading.has_parents and namesakes):
        return None
    names = list(map(str, reading.parents))
    cause = f"this is not a parent.{suggestion(word.name, names)}"
    raise word.error(f"{cause} The parents: {listing(names)}")


def _meaning(variable: Variable) -> tuple[Any, ...]:
    """All that a formula can see of a variable."""
    return variable.states, variable.look.labels, variable.scale, variable.is_number
