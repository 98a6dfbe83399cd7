"""The questions in a network's `checks`, which follow an edit or go with what they ask about."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain

from bayesnet.base.text import printable
from bayesnet.errors import BayesNetError, warn
from bayesnet.inference.questions.comparisons import satisfying
from bayesnet.inference.questions.notation import parse
from bayesnet.model.model import Model
from bayesnet.model.plates import join_indices, split_indices
from bayesnet.model.scale import Scale
from bayesnet.model.variable import Variable
from bayesnet.rules.rule import renamed_state

_PART = re.compile(r"""(?P<opens>\b(?:P|Pr|E)\s*\()|"[^"]*"|(?P<left>[(\[])|(?P<right>[)\]])""")
_NEEDS_QUOTES = re.compile(r"""[,|=(){}<>≤≥≠!"'\\]|^\[""")


def with_questions(check: str, replacement: Callable[[str], str]) -> str:
    """The check with other text in place of each `P(…)` and `E(…)`."""
    text, done, start, depth = "", 0, 0, 0
    for part in _PART.finditer(check):
        if not depth and part["opens"]:
            start, depth = part.start(), 1
        elif depth:
            depth += bool(part["opens"] or part["left"]) - bool(part["right"])
            if not depth:
                text += check[done:start] + replacement(check[start : part.end()])
                done = part.end()
    return text + check[done:]


def with_checks(
    after: Model, before: Model, old: str = "", new: str = "", states: Mapping[str, str] = {}
) -> Model:
    """The edited model, with the checks that it can still ask. The others go, with a warning.

    The variable `old` has become `new`, and `states` says what has become of each of its own.
    """

    def followed(question: str) -> str:
        try:
            meant = _meaning(question, before)
        except BayesNetError:  # `check` will say what is wrong with it
            return question
        if old:
            question = _renamed(question, before, before.declared(old), new, states)
        for (name, chosen), (now, found) in zip(meant, _meaning(question, after), strict=False):
            if name and now != (new if name == old else name):
                raise BayesNetError("it names another variable, or none")
            has_moved = name == old and states and not before.declared(old).is_number
            if has_moved and chosen != {state for state in states if states[state] in found}:
                raise BayesNetError("it names other states")
        return question

    kept = []
    for check in before.checks:
        try:
            kept.append(with_questions(check, followed))
        except BayesNetError:
            warn(f"The check {printable(check)} was removed: what it asks about is gone")
    after.checks = tuple(kept)
    return after


def _meaning(question: str, model: Model) -> list[tuple[str | None, set[str]]]:
    """Each variable that the question names, with the states that it says of it."""
    parsed, meaning = parse(question, model), []
    said = dict.fromkeys(parsed.targets) | parsed.asked, dict.fromkeys(parsed.given)
    for name, value in chain(*map(dict.items, (*said, parsed.evidence, parsed.interventions))):
        variable = _named(name, model)
        chosen = satisfying(variable, name, "=", value) if variable and value else set()
        meaning.append((variable.name if variable else None, chosen))
    return meaning


def _renamed(
    question: str, model: Model, variable: Variable, name: str, states: Mapping[str, str]
) -> str:
    for start, end, word, is_name in reversed(list(_about(variable, question, model))):
        bare, indices = split_indices(word) if model.plates else (word, ())
        if is_name:
            new = join_indices(name, indices) if bare == variable.name != name else word
        else:
            new = renamed_state(variable.changed(scale=Scale()), word, states)  # a number stays one
        if new != word:
            new = json.dumps(new, ensure_ascii=False) if _NEEDS_QUOTES.search(new) else new
            typed = question[start:end]
            question = question[:start] + typed.replace(typed.strip(), new) + question[end:]
    return question


def _about(variable: Variable, question: str, model: Model) -> Iterator[tuple[int, int, str, bool]]:
    """Where the question names the variable or one of its states, the word, and which it is."""
    words, subject = list(parse(question, model).words.items()), None
    for i, (start, (end, word, role)) in enumerate(words):
        is_name = role == "a variable" and _named(word, model) is not None
        if is_name:
            subject = _named(word, model)
        elif role == "a variable" and words[i + 1 :]:  # a state comes first, as in low < Wear
            subject = _named(words[i + 1][1][1], model)
        if subject is variable:
            yield start, end, word, is_name


def _named(word: str, model: Model) -> Variable | None:
    with suppress(BayesNetError):
        return model.find(word, utilities=True)[0]
    return None
