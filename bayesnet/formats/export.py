"""A model as the formats without plates need it: expanded, with names that they can spell."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, filterfalse
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from bayesnet.base import limits
from bayesnet.base.text import byte_size, counted, listing, printable, quoted
from bayesnet.compile.decision_order import decision_sequence, needed_memory
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import ModelError, TooLargeError, warn
from bayesnet.formats.losses import Losses
from bayesnet.model.model import Model
from bayesnet.model.variable import Kind, Variable

_LEAST_BYTES_PER_NUMBER = len("0.0 ")
# What a format may lack: the word for it in a warning, and where a variable has it.
_FEATURES: Mapping[str, tuple[str, Callable[[Variable], Any]]] = {
    "bins": ("bins", attrgetter("scale.bins")),
    "values": ("state values", attrgetter("scale.values")),
    "counts": ("counts", attrgetter("counts")),
    "hidden": ("marks as hidden", attrgetter("hidden")),
    "undecided": ("marks on undecided arcs", attrgetter("undecided")),
    "type": ("data types", attrgetter("scale.type")),
    "unit": ("units", attrgetter("scale.unit")),
    "description": ("descriptions", attrgetter("description")),
    "label": ("labels", attrgetter("look.label")),
    "labels": ("state labels", attrgetter("look.labels")),
    "position": ("positions", attrgetter("look.position")),
    "color": ("colors", attrgetter("look.color")),
    "group": ("groups", attrgetter("look.group")),
}
_RULES_WRITTEN_OUT = {"noisy_max": "noisy-MAX", "ranked": "ranked rule", "formula": "formula"}
_SIGNS = str.maketrans({"<": " lt ", ">": " gt ", "=": " eq ", "+": " plus "})
_MINUS = r"(?<!\w)[-−](?=[\d.]|inf)|[-−](?!\s*\w)"  # as in -1 and A-, but not in 1-5
_WORD = r"[A-Za-z0-9_]+"
_WORD_IN_ANY_SCRIPT = r"(?:\w|[^\0-\x9f\s\ud800-\udfff\ufffe\uffff])+"


class Node(NamedTuple):
    """A variable as a file will have it. `original` keeps the user's own names."""

    name: str
    states: Sequence[str]
    parents: list[int]  # positions in the list of nodes
    table: np.ndarray | None  # None for a decision, for a rule that is kept, and before a fit
    original: Variable
    instance: int  # its number in the expansion

    @property
    def kind(self) -> Kind:
        """A decision that an intervention has set is a chance node, certain of its state."""
        is_set = self.original.kind == "decision" and self.table is not None
        return "chance" if is_set else self.original.kind

    @property
    def title(self) -> str:
        return self.original.look.label or self.original.name

    @property
    def numbers(self) -> np.ndarray:
        """The table of a node that has one."""
        assert self.table is not None
        return self.table

    @property
    def utilities(self) -> np.ndarray:
        """A utility's table, without the axis of its one state unless it has no other."""
        return np.atleast_1d(self.numbers[..., 0])


class Export:
    """A model's nodes for one format. Its writer adds to `lost`, and calls `warn`.

    `keeps` is what the format can hold: YAML's keys, "decisions", and "structure", a variable with
    no table yet. `names` spells distinct names so that they stay so, and a variable's states too
    unless `states` does. Each instance is a node, or if `rolled` each declared variable, as it is
    at the first step.
    """

    def __init__(
        self,
        model: Model,
        title: str,
        keeps: Collection[str],
        names: Callable[[Sequence[str]], Sequence[str]] = list,
        *,
        states: Callable[[Variable], Sequence[str]] | None = None,
        rolled: bool = False,
    ) -> None:
        self.model, self.lost = model, Losses()
        self._title, self._keeps, self._names = title, keeps, names
        self._states = states or (lambda variable: names(variable.states))
        self.expansion = Expansion(model.with_utilities())
        self._rolled, self._numbers = rolled, 0
        self._check()
        self.nodes = self._nodes()
        self.renamed = [each for node in self.nodes for each in _renamings(node)]
        for variable in self.expansion.model.variables.values():
            self._note_losses(variable)
        for name in model.parameters:
            self.lost.add("parameters (written as their numbers)", name)
        for check in model.checks:
            self.lost.add("checks", check)

    def results(self, node: Node, states: Sequence[str]) -> np.ndarray | None:
        """Each row's state, of these, if the table was written as a state for each row."""
        slot = self.expansion.slot(node.instance)
        written = () if slot is None else node.original.shorthand.get(slot, ())
        if not written or any(form.shape != "one state" for _, form in written):
            return None
        certain = (np.count_nonzero(node.numbers, axis=-1) == 1).all()  # it may have been fitted
        results = np.atleast_1d(node.numbers.argmax(axis=-1))
        return np.array(states, object)[results] if certain else None

    def experience(self, node: Node) -> np.ndarray | None:
        """The cases behind each row, as text, if those and the table give the counts back."""
        counts = node.original.counts.get("table")
        if counts is None or node.table is None:
            return None
        cases = counts.sum(axis=-1, keepdims=True)
        if node.original.plates or not np.allclose(cases * node.table, counts, 1e-9, 0):
            self.lost.add("counts", self.expansion.variables[node.instance].label)
            return None
        return np.char.mod("%.14g", np.atleast_1d(cases[..., 0]))  # without the sum's rounding

    def spell_out_memory(self) -> None:
        """For Hugin and aGrUM, in which a decision knows only its parents."""
        places = {node.instance: place for place, node in enumerate(self.nodes)}
        for decision, needed in needed_memory(self.expansion).items():
            self.nodes[places[decision]].parents.extend(places[each] for each in needed)

    def positions(self, *, submodels: bool = False) -> list[tuple[float, float]]:
        """Where each node is shown. With `submodels`, each group has a canvas of its own."""
        from bayesnet.layout import icons

        variables = [node.original for node in self.nodes]
        points = icons.positions(variables, [node.parents for node in self.nodes])
        return points if submodels else icons.on_one_canvas(variables, points)

    def warn(self) -> None:
        title, renamed = self._title, self.renamed
        sentences = [f"{title} has no place for {self.lost}"] if self.lost else []
        if renamed:
            cause = f"{title} cannot spell {counted(len(renamed), 'name')}"
            sentences.append(f"{cause}, so the file has {listing(renamed, 6)}")
        if sentences:
            sentences.append(f"Save as .yaml{'' if self.lost else ' or .bif'} to keep them")
            warn(". ".join(sentences))

    def _check(self) -> None:
        title, variables = self._title, self.expansion.model.variables.values()
        others = [each.label for each in variables if each.kind != "chance"]
        if not self.expansion.size:
            raise ModelError(f"the network has no variables, which {title} needs. Save it as .yaml")
        if others and "decisions" not in self._keeps:
            cause = f"{title} has no decision or utility nodes, and the network has"
            cure = "Save it as .yaml, .xdsl, .net, .dne or .xmlbif"
            raise ModelError(f"{cause} {listing(others)}. {cure}")

    def _nodes(self) -> list[Node]:
        expansion, declared = self.expansion, self.expansion.model.variables.values()
        if self._rolled:
            order = [expansion.nodes(variable).start for variable in declared]
            places = {variable.name: place for place, variable in enumerate(declared)}
            parents = [[places[p.name] for p in v.parents if not p.lagged] for v in declared]
        else:
            order = _decisions_in_sequence(expansion)
            place_of = {instance: place for place, instance in enumerate(order)}
            parents = [[place_of[p] for p in expansion.parents[instance]] for instance in order]
        originals = list(map(self._original, order))
        names, states = self._names([each.name for each in originals]), map(self._states, originals)
        return list(map(Node, names, states, parents, map(self._table, order), originals, order))

    def _original(self, instance: int) -> Variable:
        """The variable under the instance's name. Instances cannot all have its one position."""
        variable = self.expansion.variables[instance]
        if self._rolled or not variable.plates:
            return variable
        label = variable.look.label and variable.title(self.expansion.instance(instance)[1])
        look = variable.look._replace(label=label, position=None)
        return replace(variable, name=self.expansion.names[instance], look=look)

    def _table(self, instance: int) -> np.ndarray | None:
        variable = self.expansion.variables[instance]
        if self._keeps_rule(variable):
            return None
        table = self.expansion.table(instance)
        may_wait = "structure" in self._keeps and variable.states and variable.kind == "chance"
        if table is None and variable.kind != "decision" and not may_wait:
            raise ModelError(
                f"{printable(self.expansion.name(instance))} has no table yet, which "
                f"{self._title} needs. Fit the network first, or save it as .yaml"
            )
        self._numbers += 0 if table is None else table.size
        check_written(self._numbers * _LEAST_BYTES_PER_NUMBER)
        return table

    def _keeps_rule(self, variable: Variable) -> bool:
        """Only GeNIe keeps one: a noisy-MAX in which each cause has a state that does nothing."""
        rule: Any = variable.rule
        if rule is None or rule.key not in self._keeps:
            return False
        if variable.chain or variable.fixed or variable.tables or not variable.parents:
            return False
        inputs = self.expansion.inputs_of(variable, first=False)
        if 1 in (len(variable.states), *inputs.sizes):  # such a variable is padded
            return False
        active = np.s_[:, :-1] if rule.absent == variable.states[-1] else np.s_[:, 1:]
        return all(not rule.effects(inputs, p)[active].any(axis=1).all() for p in inputs.sources)

    def _note_losses(self, variable: Variable) -> None:
        for key, (what, value_of) in _FEATURES.items():
            unrolled = key == "position" and variable.plates and not self._rolled
            if (key not in self._keeps or unrolled) and value_of(variable):
                self.lost.add(what, variable.label)
        rule = variable.rule and _RULES_WRITTEN_OUT.get(variable.rule.key)
        if rule and not self._keeps_rule(variable):
            self.lost.add(f"{rule} (written as a full table)", variable.label)


def _decisions_in_sequence(expansion: Expansion) -> list[int]:
    """All the instances. Where arcs leave the decisions' order open, the file's settles it."""
    order, sequence = list(range(expansion.size)), decision_sequence(expansion).decisions
    for place, decision in zip(sorted(sequence), sequence, strict=True):
        order[place] = decision
    return order


def _renamings(node: Node) -> Iterator[str]:
    if node.name != node.original.name:
        yield f"{node.name} for {quoted(node.original.name)}"
    for state, original in zip(node.states, node.original.states, strict=True):
        if state != original:
            yield f"{node.name}={state} for {quoted(original)}"


def check_written(size: int) -> None:
    """Refuse to write a file that could not be loaded again."""
    if size > limits.FILE_BYTES:
        raise TooLargeError(
            f"the file would pass the limit of {byte_size(limits.FILE_BYTES)}. "
            "As .yaml, plates and aggregates are saved without being expanded"
        )


def legal_names(
    names: Sequence[str], mend: Callable[[str], str], longest: int | None = None
) -> list[str]:
    """Each name mended. A name that needs no mending is kept; the others give way with a number."""
    mended = [mend(name)[:longest] for name in names]
    taken = {name for name, new in zip(names, mended, strict=True) if name == new}
    numbers = count(2)
    for position, stem in enumerate(mended):
        if stem != names[position]:
            while mended[position] in taken:
                suffix = f"_{next(numbers)}"
                mended[position] = stem[: longest and longest - len(suffix)] + suffix
            taken.add(mended[position])
    return mended


def identifier(name: str, *, ascii: bool = True, reserved: Collection[str] = ()) -> str:
    """The name as a letter followed by letters, digits and underscores.

    Without `ascii`, all that is beyond ASCII counts as a letter, as it does to GeNIe.
    """
    if ascii:
        name = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", name)))
    signed = re.sub(_MINUS, " minus ", name).translate(_SIGNS)
    name = "_".join(re.findall(_WORD if ascii else _WORD_IN_ANY_SCRIPT, signed))
    return name if re.match("[^0-9_]", name) and name not in reserved else f"x{name}"
