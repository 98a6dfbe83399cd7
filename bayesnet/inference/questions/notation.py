"""Reading `P(A, B > b | C, D=d, E={e, f}, F != f, do(X=x))`."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from bayesnet.base.text import printable, quoted
from bayesnet.errors import EvidenceError
from bayesnet.inference.questions.comparisons import satisfying
from bayesnet.model.model import Model

_OPENING = re.compile(r"\s*(?:[Pp]|Pr)\s*\(")
_MEAN = re.compile(r"\s*E\s*\(")
_QUOTED = re.compile(r"""\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*""", re.DOTALL)
_BRACKETED = r"\[[^\[\]]*\]|\([^()]*\)"
_NAME = re.compile(rf"(?:{_BRACKETED}|[^,|=()])*")
_NAME_BEFORE_SIGN = re.compile(rf"(?:{_BRACKETED}|[^,|=()<>≤≥≠!]|!(?!=))*")
_STATE = re.compile(rf"(?:[\[(][^\[\]()|]*[\])](?=\s*[,|)}}]|\s*$)|{_BRACKETED}|[^,|(){{}}])*")
_SIGN = re.compile(r"\s*([<>!]=|[<>=≤≥≠])")
_DO = re.compile(r"\s*do\s*\(")
_PLAIN_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!="}
_TURNED = str.maketrans("<>", "><")

Value = str | set[str]
"""A state as it was typed, or a set of states."""


@dataclass
class Question:
    """`targets` are before the bar, and `asked` has the states of those that name any.

    After the bar, `given` are the bare names, and the rest is evidence and interventions.
    A comparison has become the set of the states that satisfy it.
    """

    targets: list[str] = field(default_factory=list)
    asked: dict[str, Any] = field(default_factory=dict)
    given: list[str] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)
    interventions: dict[str, Any] = field(default_factory=dict)
    is_mean: bool = False  # it is `E(…)`
    words: dict[int, tuple[int, str, str]] = field(default_factory=dict)  # start: end, text, role


def looks_like_question(text: str) -> bool:
    return (_OPENING.match(text) or _MEAN.match(text)) is not None


def parse(text: str, model: Model, more: Mapping[str, Any] = {}) -> Question:
    """`more` is evidence that was given beside the question."""
    if not isinstance(text, str):
        raise EvidenceError(f'a question is text such as "P(Rain | GrassWet=yes)", not {text!r}')
    reader = _Reader(text, model)
    question = Question(words=reader.words)
    question.is_mean = reader.match(_MEAN) is not None
    wrapped = question.is_mean or reader.match(_OPENING) is not None
    for _ in reader.commas():
        name, value = reader.item()
        if not (isinstance(value, set) and isinstance(question.asked.get(name), set)):
            question.targets.append(name)
        if value is not None:
            question.asked[name] = reader.narrowed(name, question.asked.get(name), value)
    if reader.take("|"):
        for _ in reader.commas():
            _condition(reader, question)
    if wrapped:
        reader.expect(")")
    reader.finish()
    if question.is_mean and (question.asked or len(question.targets) > 1):
        raise EvidenceError(f"{quoted(text)}: E takes one variable, as in E(Loss | Stress > 350)")
    if twice := [name for name in question.evidence if name in more]:
        raise EvidenceError(
            f"{printable(twice[0])} is given twice: in the question and as evidence"
        )
    question.evidence.update(more)
    return question


def parse_findings(text: str, model: Model) -> list[tuple[str, Value]]:
    """Findings as they would stand after the bar: `Heat > 80, Wear={medium, high}`."""
    reader = _Reader(text, model)
    findings: list[tuple[str, Value]] = []
    for _ in reader.commas():
        name, value = reader.item()
        if value is None:
            raise reader.error("= or a comparison")
        findings.append((name, value))
    reader.finish()
    return findings


def split_event(model: Model, text: str) -> tuple[str, str | None]:
    """The name and the state, if any, of `Name=state`. A variable's own name may hold `=`."""
    name, equals, state = map(str.strip, str(text).partition("="))
    if str(text) in model.variables or (not model.knows(name) and model.knows(text)):
        return text, None
    return name, state if equals else None


def _condition(reader: "_Reader", question: Question) -> None:
    if reader.match(_DO):
        for _ in reader.commas():
            name = reader.name()
            _check_new(name, question.evidence, question.interventions)
            if reader.text.startswith((",", ")"), reader.at):  # a row for each of its states
                question.given.append(name)
                question.interventions[name] = None
            else:
                reader.expect("=")
                question.interventions[name] = reader.value()
        reader.expect(")")
        return
    name, value = reader.item()
    if value is None:
        question.given.append(name)
        return
    before = question.evidence.get(name)
    if isinstance(value, set) and reader.model.find(name)[0].is_number:
        value = reader.compared(name, "=", value)
    both_sets = isinstance(before, set) and isinstance(value, set)
    _check_new(name, question.interventions, {} if both_sets else question.evidence)
    question.evidence[name] = reader.narrowed(name, before, value)


def _check_new(name: str, *settled: dict[str, Any]) -> None:
    if any(name in each for each in settled):
        raise EvidenceError(f"{quoted(name)} is given twice in the question")


class _Reader:
    def __init__(self, text: str, model: Model) -> None:
        self.text, self.model, self.at = text, model, 0
        self.words: dict[int, tuple[int, str, str]] = {}

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = pattern.match(self.text, self.at)
        if found:
            self.at = found.end()
        return found

    def take(self, mark: str) -> bool:
        return self.match(re.compile(rf"\s*{re.escape(mark)}")) is not None

    def commas(self) -> Iterator[None]:
        """A turn for each item of a list, which the caller reads."""
        yield
        while self.take(","):
            yield

    def expect(self, mark: str) -> None:
        if not self.take(mark):
            raise self.error(quoted(mark))

    def finish(self) -> None:
        if self.text[self.at :].strip():
            raise self.error("the end of the question")

    def word(self, bare: re.Pattern[str], role: str) -> str:
        if found := self.match(_QUOTED):
            word = re.sub(r"""\\(["'\\])""", r"\1", found[1] or found[2] or "")
        elif not ((found := self.match(bare)) and (word := found[0].strip())):
            raise self.error(role)
        self.words[found.start()] = self.at, word, role
        return word

    def sign(self) -> str | None:
        found = self.match(_SIGN)
        return found and _PLAIN_SIGNS.get(found[1], found[1])

    def value(self) -> Value:
        if not self.take("{"):
            return self.word(_STATE, "a state")
        states = {self.word(_STATE, "a state") for _ in self.commas()}
        self.expect("}")
        return states

    def item(self) -> tuple[str, Value | None]:
        """A name and what it says: `A`, `A=a`, `A={a, b}`, `A > 3`, `3 < A` or `3 < A <= 5`."""
        name, sign = self.name(), self.sign()
        if sign is None:
            return name, None
        if sign == "=":
            return name, self._equal_to(name)
        start = self.at
        if sign != "!=" and not self.model.knows(name):
            if self.model.knows(second := self.name()):
                states = self.compared(second, sign.translate(_TURNED), name)
                if (following := self.sign()) is not None:
                    states = states & self.compared(second, following, self.value())
                return second, states
            self.at = start
        return name, self.compared(name, sign, self.value())

    def name(self) -> str:
        """A name ends at a comparison's sign, unless the network has one that holds the sign."""
        start, whole = self.at, self.word(_NAME, "a variable")
        if re.search("[<>≤≥≠!]", whole) and not self.model.knows(whole):
            self.at = start
            return self.word(_NAME_BEFORE_SIGN, "a variable")
        return whole

    def _equal_to(self, name: str) -> Value:
        """What follows `=`. A second `=` belongs to the sign, unless a state starts with one."""
        if self.text.startswith("=", self.at):
            states = self.model.find(name)[0].states
            self.at += not any(state.startswith("=") for state in states)
        return self.value()

    def compared(self, name: str, sign: str, bound: Value) -> set[str]:
        variable = self.model.find(name)[0]
        if not variable.states:
            self.model.check_numbers()
        return satisfying(variable, name, sign, bound)

    def narrowed(self, name: str, before: Value | None, value: Value) -> Value:
        """What is known of a variable once `value` is said of it too."""
        if before is None:
            return value
        return self.compared(name, "=", before) & self.compared(name, "=", value)

    def error(self, expected: str) -> EvidenceError:
        rest = self.text[self.at :].strip()
        return EvidenceError(
            f"cannot read the question {quoted(self.text)}: expected {expected} "
            f"{f'at {quoted(rest)}' if rest else 'at its end'}. Write it as "
            "P(Rain | GrassWet=yes), with quotes round a name that holds , | = ( or )"
        )
