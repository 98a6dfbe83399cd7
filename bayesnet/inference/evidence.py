"""Reading evidence, as users give it, into findings on nodes and readings of numbers."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.compile.expansion import Expansion
from bayesnet.engine import Engine, Finding
from bayesnet.engine.request import observed
from bayesnet.errors import EvidenceError
from bayesnet.inference.questions.comparisons import Compared
from bayesnet.model import bins
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate
from bayesnet.model.states import as_float, as_number, is_missing, state_name
from bayesnet.model.variable import Variable, check_ready

Evidence = Mapping[str, Any]


class Findings(dict[int, Finding]):
    """What is known of some nodes, in the order in which it was given."""

    __slots__ = ()

    def states(self) -> dict[int, int]:
        return observed(self)

    def likelihoods(self, engine: Engine) -> dict[int, Sequence[float]]:
        """Each finding as a likelihood for every state of its node."""
        return {
            node: [float(state == finding) for state in range(engine.flat.sizes[node])]
            if isinstance(finding, int)
            else finding
            for node, finding in self.items()
        }

    def only(self, nodes: Iterable[int]) -> "Findings":
        return Findings({node: self[node] for node in nodes})

    def described(self, engine: Engine) -> list[tuple[str, Any]]:
        """Each finding as a user would give it: a name, and a state, a set or likelihoods."""
        expansion = engine.expansion
        return [(expansion.name(n), _as_given(expansion.variables[n], f)) for n, f in self.items()]


class Known(NamedTuple):
    """Evidence: on states, on numbers themselves, and on which side of a bound a number lies."""

    findings: Findings
    values: dict[int, float]
    compared: dict[int, Compared]

    @property
    def nodes(self) -> list[int]:
        return [*self.findings, *self.compared]

    def joined(self, more: "Known") -> "Known":
        findings = Findings(self.findings | more.findings)
        return Known(findings, self.values | more.values, self.compared | more.compared)

    def described(self, expansion: Expansion) -> dict[str, Any]:
        """As a user would give it, with each name an instance's and each value in one spelling."""
        found = {node: _as_given(expansion.variables[node], f) for node, f in self.findings.items()}
        found = {**found, **self.values, **self.compared}
        return {expansion.name(node): value for node, value in found.items()}


def _as_given(variable: Variable, finding: Finding) -> Any:
    if isinstance(finding, int):
        return variable.states[finding]
    if set(finding) <= {0, 1}:
        return set(compress(variable.states, finding))
    return dict(zip(variable.states, finding, strict=True))


def spelled(value: Any) -> str:
    """A described finding's value, as text."""
    if isinstance(value, set):
        return f"{{{listing(sorted(value))}}}"
    if isinstance(value, dict):
        return f"{{{listing(f'{state}: {weight:g}' for state, weight in value.items())}}}"
    return bins.spelled(value) if isinstance(value, float) else printable(value)


def stated(name: str, value: Any) -> str:
    """A described finding, as it would stand in a question."""
    return f"{name} {value.text}" if isinstance(value, Compared) else f"{name}={spelled(value)}"


def read_evidence(engine: Engine, evidence: Evidence | None) -> Findings:
    findings = Findings()
    for node, variable, value in by_node(engine.expansion, evidence):
        if type(value) is str and value in variable.state_index.exact:
            findings[node] = variable.state_index.exact[value]
        else:
            findings[node] = _read_value(variable, engine.expansion.name(node), value)
    return findings


def read_known(expansion: Expansion, evidence: Evidence | None) -> Known:
    """A reading is also a finding: on its bin, or on the one state of a number without bins."""
    known = Known(Findings(), {}, {})
    for node, variable, value in by_node(expansion, evidence):
        name, scale = expansion.name(node), variable.scale
        if isinstance(value, Compared):
            known.compared[node] = value
            continue
        if (number := _number_given(variable, value)) is not None:
            known.values[node] = number
            if scale.bins is None:
                known.findings[node] = 0
                continue
            if scale.outside == "ends":
                value = float(np.clip(number, *scale.bins.edges[[0, -1]]))
        elif variable.is_number and scale.bins is None:
            raise EvidenceError(f"{printable(name)} is a number, and {value!r} is no finite one")
        known.findings[node] = _read_value(variable, name, value)
    return known


def _number_given(variable: Variable, value: Any) -> float | None:
    if not (variable.is_number or variable.scale.is_spread) or variable.scale.dated:
        return None
    number, index = as_number(str(value)), variable.state_index
    if number is None or not np.isfinite(number):
        return None
    names_another_bin = index.exact.get(value, index.find(number)) != index.find(number)
    return None if names_another_bin else number


def read_settings(expansion: Expansion, interventions: Evidence) -> dict[int, int]:
    """The state to which each node is set."""
    settings = {}
    for node, variable, value in by_node(expansion, interventions):
        state: Any = variable.setting(value) if variable.is_number else None
        if state is None:
            state = _read_value(variable, expansion.name(node), value)
        if not isinstance(state, int):
            raise EvidenceError(f"do() sets {printable(expansion.name(node))} to one state")
        settings[node] = state
    return settings


def by_name(model: Model, evidence: Evidence | None) -> dict[str, Any]:
    """The value for each name. A frame is one row, or else has a row for each member of a plate."""
    if evidence is None:
        return {}
    if not hasattr(evidence, "items"):
        raise EvidenceError(
            f'evidence is a mapping such as {{"Rain": "yes"}}, not {quoted(repr(evidence))}'
        )
    if not hasattr(evidence, "columns"):
        return dict(evidence.items())
    values = dict(evidence.items())
    for name, column in values.items():
        if model.find(name)[1] is not None:
            if len(column) != 1 or column.ndim != 1:
                raise EvidenceError(
                    f"evidence is one case, but the frame has {counted(column.size, 'value')} for "
                    f"{printable(name)}. For an answer to each row, use predict_proba"
                )
            values[name] = column.iloc[0]
    return values


def by_node(expansion: Expansion, evidence: Evidence | None) -> Iterator[tuple[int, Variable, Any]]:
    """Each observed instance with its value."""
    seen: set[int] = set()
    for name, given in by_name(expansion.model, evidence).items():
        variable, members = expansion.model.find(name)
        if is_missing(given):
            continue
        if members is None:
            plates = [expansion.model.plates[plate] for plate in variable.plates]
            first, values = expansion.nodes(variable).start, _by_member(name, plates, given)
        else:
            first, values = expansion.node_of(variable, members), [given]
            if hasattr(given, "items") and len(given) == 1:
                values = [_only_cell(variable, given)]
        for node, value in enumerate(values, first):
            if type(value) is not str and is_missing(value):
                continue
            if node in seen:
                raise EvidenceError(f"{printable(expansion.name(node))} is given twice")
            seen.add(node)
            yield node, variable, value


def _only_cell(variable: Variable, given: Any) -> Any:
    """The value in `{row: value}`, as a frame's `to_dict` has it. `{state: likelihood}` stays."""
    [(label, value)] = given.items()
    if isinstance(label, str | bool | np.bool_):
        is_row = isinstance(value, str) and variable.state_index.find(label) is None
        return value if is_row else given
    return value


def _by_member(name: str, plates: list[Plate], given: Any) -> list[Any]:
    """A value for each instance, from nested lists or from mappings by member."""
    plate, inner = plates[0], plates[1:]
    if is_missing(given):
        return [None] * math.prod(each.size for each in plates)
    if hasattr(given, "iloc"):  # pandas: by label if its labels are members, else by position
        rows = [row for _, row in given.iterrows()] if given.ndim == 2 else given.tolist()
        labels = [state_name(label) for label in given.index]
        labelled = len(set(labels)) == len(labels) and None not in map(plate.find, labels)
        by_position = given.index.dtype.kind != "O" or not plate.names
        given = rows if by_position and not labelled else dict(zip(labels, rows, strict=True))
    if isinstance(given, Mapping):
        values = [None] * plate.size
        for member, value in given.items():
            position = plate.find(state_name(member))
            if position is None:
                raise EvidenceError(f"{printable(name)}: {plate.unknown(state_name(member))}")
            values[position] = value
    elif isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise EvidenceError(
            f"{printable(name)} is in the plate {printable(plate.name)}: give a list with a value "
            f"for each of its {counted(plate.size, 'member')}, or name one instance"
        )
    else:
        values = given.tolist() if isinstance(given, np.ndarray) else list(given)
    if len(values) != plate.size:
        raise EvidenceError(
            f"{printable(name)}: {counted(len(values), 'value')} for the "
            f"{counted(plate.size, 'member')} of the plate {printable(plate.name)}. "
            "Write None for one that is unobserved, or resize the plate"
        )
    if not inner:
        return values
    return [leaf for value in values for leaf in _by_member(name, inner, value)]


def _read_value(variable: Variable, name: str, value: Any) -> int | list[float]:
    """The position of a state, or a likelihood for each state."""
    if not variable.states:
        check_ready([variable])
    index = variable.state_index
    if isinstance(value, set | frozenset):
        allowed = {index.position(state, name) for state in sorted(value, key=str)}
        if len(allowed) == 1:
            return allowed.pop()
        return [float(position in allowed) for position in range(len(variable.states))]
    if hasattr(value, "items"):
        weights: dict[int, float] = {}
        for state, weight in value.items():
            by_number = index.bins is not None and state_name(state) not in index.exact
            if not isinstance(state, str) and (by_number or index.find(state) is None):
                raise EvidenceError(
                    f"{printable(name)} has no state {quoted(state)}. Give likelihoods by the "
                    f"names of its states: {listing(variable.states)}. For rows, use predict_proba"
                )
            position = index.position(state, name)
            if position in weights:
                raise EvidenceError(f"{printable(name)}: {quoted(state)} has two likelihoods")
            weights[position] = _likelihood(name, state, weight)
        return [weights.get(position, 0.0) for position in range(len(variable.states))]
    if isinstance(value, list | tuple) or np.ndim(value) > 0:
        raise EvidenceError(
            f"{printable(name)} is one variable, so it takes no list. Give a state, a set of "
            f"states or a mapping from state to likelihood. Its states: {listing(variable.states)}"
        )
    return index.position(value, name)


def _likelihood(name: str, state: object, weight: Any) -> float:
    try:
        number = as_float(weight)
    except (TypeError, ValueError):
        number = math.nan
    if not 0 <= number < math.inf:
        raise EvidenceError(
            f"{printable(name)}: the likelihood of {quoted(state)} is {quoted(weight)}; "
            "it must be a finite number, 0 or more"
        )
    return number
