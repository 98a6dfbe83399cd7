"""Variables and findings as they are typed on a command line."""

import re
from collections.abc import Callable, Iterable, Sequence

from bayesnet import BayesianNetwork, EvidenceError
from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.inference.questions.notation import Value, parse_findings
from bayesnet.model.states import as_number, folded

# A comma that is outside brackets, and has `NAME=` after it.
_NEXT_SETTING = re.compile(r",(?=(?:[^,=\[\]]|\[[^\[\]]*\])+=)")
_NEXT_NAME = re.compile(r",(?![^\[]*\])")  # `A, B[1,2]` is `A` and `B[1,2]`
_COMPARES = re.compile(r"(?<![= ])\s*[<>≤≥≠]|[!=]=|=\s*{")


def split_settings(text: str) -> list[str]:
    """`A=x, B[1,2]=y,z` as `A=x` and `B[1,2]=y,z`."""
    return [part.strip() for part in _NEXT_SETTING.split(text)]


def instances(network: BayesianNetwork, names: Iterable[str]) -> list[str]:
    """The names as `network.variables` has them. A plate variable stands for all its instances."""
    expansion = network._expansion()
    return [expansion.name(node) for node in expansion.select(names)]


def split_names(text: str, knows: Callable[[str], bool]) -> list[str]:
    """The names in `A, B`. A name may hold commas, so it is tried whole first."""
    parts = [part.strip() for part in _NEXT_NAME.split(text) if part.strip()]
    return parts if parts and not knows(text) else [text]


def read_names(network: BayesianNetwork, options: list[str] | None) -> list[str] | None:
    """The variables that a repeated option lists."""
    return [n for text in options or () for n in split_names(text, network._model.knows)] or None


def read_evidence(network: BayesianNetwork, options: list[str] | None) -> dict[str, Value]:
    """The evidence that the -e options give. Comparisons of one variable all hold together."""
    evidence: dict[str, Value] = {}
    for option in options or ():
        for name, value in _findings(network, option):
            before = evidence.get(name)
            if before is not None and before != value:
                if not (isinstance(before, set) and isinstance(value, set)):
                    cause = f"-e gives {printable(name)} two different states"
                    raise EvidenceError(f"{cause}. Keep one")
                value = before & value
            evidence[name] = value
    return evidence


def _findings(network: BayesianNetwork, option: str) -> Sequence[tuple[str, Value]]:
    """Names and states may hold signs and braces, so comparisons and sets are tried last."""
    try:
        return _plain_findings(network, option)
    except EvidenceError:
        if not _COMPARES.search(option):
            raise
    found = parse_findings(option, network._model)
    return [
        (instances(network, [name])[0] if network._model.find(name)[1] else name, value)
        for name, value in found
    ]


def _plain_findings(network: BayesianNetwork, option: str) -> list[tuple[str, str]]:
    """Names and states may hold commas, so the whole is tried before its parts."""
    try:
        return _finding(network, option)
    except EvidenceError:
        parts = split_settings(option)
        if len(parts) == 1 or "=" not in parts[0]:
            raise
    return [found for part in parts for found in _finding(network, part)]


def _finding(network: BayesianNetwork, text: str) -> list[tuple[str, str]]:
    """Names and states may hold `=` too, so the network decides which one divides them."""
    splits = [(text[: found.start()], text[found.end() :]) for found in re.finditer("=", text)]
    if not splits:
        raise EvidenceError(f"-e {quoted(text)}: write a variable and its state, as in Rain=yes")
    faults = []
    for before, value in splits:
        for name in dict.fromkeys([before, before.strip()]):
            try:
                return _observed(network, name, value)
            except EvidenceError as fault:
                faults.append((not network._model.knows(name), fault))
    raise min(faults, key=lambda pair: pair[0])[1]


def _observed(network: BayesianNetwork, name: str, text: str) -> list[tuple[str, str]]:
    """A whole plate takes a list, in which `?` or nothing is unobserved."""
    states, names = network.states(name), instances(network, [name])
    if not states:
        return []  # the question will say that the network has yet to be fitted
    variable, members = network._model.find(name)
    index = variable.state_index

    def finding(value: str, instance: str) -> str:
        """The state as it is declared. A number stays as typed, since it says more than its bin."""
        if variable.is_number and as_number(value) is not None:
            return value.strip()
        state = states[index.position(value, instance)]
        return state if index.bins is None or folded(value) == folded(state) else value.strip()

    if members is not None:
        return [(names[0], finding(text, name))]
    if not any(state.startswith("[") for state in states) and re.fullmatch(r"\[.*\]", text):
        text = text[1:-1]
    values = text.split(",")
    if len(values) != len(names):
        raise EvidenceError(
            f"-e gives {counted(len(values), 'value')} for the {counted(len(names), 'instance')} "
            f"of {printable(name)} ({listing(names, 4)}). Write ? for one that is unobserved, "
            "or resize the plate with --plate"
        )
    return [
        (instance, finding(value, instance))
        for instance, value in zip(names, values, strict=True)
        if value.strip() not in ("", "?") or index.find(value) is not None
    ]
