"""The arguments that give a network: its file, plates and parameters, and the findings on it."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bayesnet
from bayesnet import BayesianNetwork, BayesNetError, EvidenceError, formats
from bayesnet.base.text import counted, listing, printable, quoted, suggestion
from bayesnet.cli.options import Texts, argument, encoding_of, option, repeated
from bayesnet.inference.questions.notation import Value, parse_findings
from bayesnet.model.states import as_number, folded

# A comma that is outside brackets, and has `NAME=` after it.
_NEXT_SETTING = re.compile(r",(?=(?:[^,=\[\]]|\[[^\[\]]*\])+=)")
_NEXT_NAME = re.compile(r",(?![^\[]*\])")  # `A, B[1,2]` is `A` and `B[1,2]`
_COMPARES = re.compile(r"(?<![= ])\s*[<>≤≥≠]|[!=]=|=\s*{")


@dataclass
class Net:
    """The network that a command works on."""

    name: str = argument("A network's file, or an example's name.", metavar="NET")
    plates: Texts = option("--plate NAME=SIZE", "Resize a plate, or name its members: NAME=a,b,c.")
    settings: Texts = repeated("--set NAME=VALUE", "Give a parameter another value.")
    net_encoding: str | None = encoding_of("--encoding", "the network's file")

    def load(self) -> BayesianNetwork:
        network = self._as_saved()
        values = named_values(network, "--set", self.settings)
        return network.with_parameters(values) if values else network

    def _as_saved(self) -> BayesianNetwork:
        """The network in the file, or else the example of that name."""
        name, path = self.name, Path(self.name)
        sizes = dict(map(_plate, split_settings(self.plates)))
        if path.is_file() or path.suffix or path.name != name:
            return bayesnet.load(path, plates=sizes or None, encoding=self.net_encoding)
        examples = formats.example_names()
        if name not in examples:
            raise BayesNetError(
                f"there is no file or example named {quoted(name)}.{suggestion(name, examples)} "
                f"The examples: {listing(examples, len(examples))}"
            )
        return bayesnet.example(name, plates=sizes or None)


@dataclass
class NetBesideTable(Net):
    """The network of a command whose --encoding is that of a table."""

    net_encoding: str | None = encoding_of("--net-encoding", "the network's file")


@dataclass
class NetAndFindings(Net):
    findings: Texts = repeated("--evidence -e X=x", "A finding; X=a,b,c for a plate.")

    def load_with_evidence(self) -> tuple[BayesianNetwork, dict[str, Any]]:
        network = self.load()
        return network, _read_evidence(network, self.findings)


def named_values(network: BayesianNetwork, usage: str, texts: Texts) -> dict[str, str]:
    """What follows each `NAME=`, by the parameter that it names."""
    values = {}
    for setting in split_settings(texts):
        name, _, value = (part.strip() for part in setting.partition("="))
        if not value or name in values:
            cure = "name each parameter once, with a value, as in rate=2e-5"
            raise BayesNetError(f"{usage} {quoted(setting)}: {cure}")
        network._model.check_parameter(name)
        values[name] = value
    return values


def _plate(text: str) -> tuple[str, str | list[str]]:
    name, equals, members = (part.strip() for part in text.partition("="))
    if not (equals and members):
        cure = "write a size or members, as in student=500 or course=algebra,logic"
        raise BayesNetError(f"--plate {quoted(text)}: {cure}")
    is_size = re.fullmatch(r"[-+]?[\d._]+(e\d+)?|[1-9]\d{0,2}(,000)+", members)
    return name, members.replace(",", "") if is_size else members.removesuffix(",").split(",")


def split_settings(options: Texts) -> list[str]:
    """`A=x, B[1,2]=y,z` as `A=x` and `B[1,2]=y,z`."""
    return [part.strip() for text in options or () for part in _NEXT_SETTING.split(text)]


def instances(network: BayesianNetwork, names: Iterable[str]) -> list[str]:
    """The names as `network.variables` has them. A plate variable stands for all its instances."""
    expansion = network._expansion()
    return [expansion.name(node) for node in expansion.select(names)]


def split_names(text: str, knows: Callable[[str], bool]) -> list[str]:
    """The names in `A, B`. A name may hold commas, so it is tried whole first."""
    parts = [part.strip() for part in _NEXT_NAME.split(text) if part.strip()]
    return parts if parts and not knows(text) else [text]


def read_names(network: BayesianNetwork, options: Texts) -> list[str] | None:
    """The variables that a repeated option lists."""
    return [n for text in options or () for n in split_names(text, network._model.knows)] or None


def _read_evidence(network: BayesianNetwork, options: Texts) -> dict[str, Value]:
    """The evidence that the -e options give. Comparisons of one variable all hold together."""
    evidence: dict[str, Value] = {}
    for name, value in (found for text in options or () for found in _findings(network, text)):
        before = evidence.setdefault(name, value)
        if isinstance(before, set) and isinstance(value, set):
            evidence[name] = before & value
        elif before != value:
            raise EvidenceError(f"-e gives {printable(name)} two different states. Keep one")
    return evidence


def _findings(network: BayesianNetwork, text: str) -> Sequence[tuple[str, Value]]:
    """Names and states may hold signs and braces, so comparisons and sets are tried last."""
    try:
        return _plain_findings(network, text)
    except EvidenceError:
        if not _COMPARES.search(text):
            raise
    found = parse_findings(text, network._model)
    return [
        (instances(network, [name])[0] if network._model.find(name)[1] else name, value)
        for name, value in found
    ]


def _plain_findings(network: BayesianNetwork, text: str) -> list[tuple[str, str]]:
    """Names and states may hold commas, so the whole is tried before its parts."""
    try:
        return _finding(network, text)
    except EvidenceError:
        parts = split_settings([text])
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
