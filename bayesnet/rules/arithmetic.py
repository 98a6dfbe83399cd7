"""Arithmetic on parameters and indices, where a number goes. It is a formula without parents."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache

import numpy as np

from bayesnet.base.text import listing, quoted, suggestion
from bayesnet.errors import ModelError, Place
from bayesnet.model.located import place_of
from bayesnet.model.parameters import Values, Worked
from bayesnet.model.variable import Variable
from bayesnet.rules.formula.distributions import DISTRIBUTIONS, Law
from bayesnet.rules.formula.evaluation import Grid, evaluate
from bayesnet.rules.formula.syntax import Source, parse
from bayesnet.rules.formula.terms import Terms
from bayesnet.rules.formula.tree import NAMES, FormulaError, Term
from bayesnet.rules.rule import Inputs

_NO_PARENTS = Inputs(Variable(""), {}, {})
parsed = lru_cache(maxsize=4096)(parse)


@contextmanager
def placed(text: str, label: str, place: Place | None) -> Iterator[None]:
    """A fault in this text becomes a ModelError."""
    try:
        with np.errstate(all="ignore"):  # each part checks its own result
            yield
    except FormulaError as error:
        message = f"{label}: in {quoted(text)}, {error.within(text.strip())}"
        raise ModelError(message, place=place_of(text, place)) from None


def with_values(text: str, values: Values) -> Source:
    """The parsed text, all of whose names must have values."""
    source = parsed(text.strip())
    for word in source.words:
        if word.op in NAMES and word.name not in values:
            cause = f"unknown parameter.{suggestion(word.name, values)} "
            cause += f"The names here: {listing(values)}" if values else "Add it under parameters"
            raise word.error(cause)
    return source.with_values(values)


def evaluated(text: str, values: Values) -> np.ndarray:
    """What the arithmetic comes to, for each of the values. Call it within `placed`."""
    return _number(text, with_values(text, values).tree)


def worked(text: str, values: Values, label: str, place: Place | None) -> Worked:
    with placed(text, label, place):
        source = with_values(text, values)
        number = Worked(_number(text, source.tree))
    number.text, number.names = text, frozenset(source.values)
    return number


def distribution(text: str, values: Values) -> tuple[Law, list[np.ndarray]]:
    """The family that the text calls, and its arguments. Call it within `placed`."""
    call = with_values(text, values).tree
    if call.op not in DISTRIBUTIONS:
        cause = "give a distribution, as in beta(2, 50)"
        raise call.error(f"{cause}. The distributions: {', '.join(DISTRIBUTIONS)}")
    law, arguments = DISTRIBUTIONS[call.op], [_number(text, part) for part in call.parts]
    Grid().require(law.allows(*arguments), call, lambda: f"it must be that {law.demand}")
    return law, arguments


def _number(text: str, term: Term) -> np.ndarray:
    terms = Terms(Source(text, term), {}, _NO_PARENTS)
    return evaluate(terms.number(terms.tree), Grid())
