"""The keys of a variable and of a network. Checking, reading, writing and editing follow them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from bayesnet.base.text import listing
from bayesnet.language import shapes
from bayesnet.model.dates import spelled_date
from bayesnet.model.model import Model
from bayesnet.model.scale import TYPES, Scale
from bayesnet.model.variable import Kind, Look, Slot, Variable
from bayesnet.reading.declaration import Declaration, unknown_key
from bayesnet.rules import RULES, Inputs

FORMAT = 2
SIDES = ("right", "left")
_ANY_KIND: tuple[Kind, ...] = ("chance", "decision", "utility")
_WITH_STATES: tuple[Kind, ...] = ("chance", "decision")
_WITH_TABLES: tuple[Kind, ...] = ("chance", "utility")


class Key(NamedTuple):
    """One key of a variable, or of the network.

    A *plain* key has a shape that reads it, and needs nothing more. Its value is the field of the
    same name in Look, Scale or Variable, and is written unless that is empty. Any other key has
    code of its own that reads it, and an entry in `_derived_values`.
    """

    name: str
    shape: shapes.Shape
    description: str
    kinds: tuple[Kind, ...] = ("chance",)  # of the variables that may have it
    default: Any = None  # the value that a file leaves unsaid
    goes_with: str = ""  # the key without which it means nothing, and with which it is read
    in_plate: bool = False  # only a variable in a plate may have it
    defines: bool = False  # an edit that gives it drops the other keys that define
    fitted: bool = False  # it holds or describes counts, so an edit of the numbers drops it
    slot: Slot = "table"  # for a table


def _of_bins(name: str, shape: shapes.Shape, description: str, default: Any = None) -> Key:
    return Key(name, shape, description, _WITH_STATES, default, goes_with="bins")


def _of_counts(name: str, shape: shapes.Shape, description: str, **others: Any) -> Key:
    return Key(name, shape, description, fitted=True, **others)


# Each table is in the order in which a file is written.
_OF_VARIABLES = (
    Key("label", shapes.TEXT, "What pictures show in place of its name.", _ANY_KIND),
    Key("description", shapes.PROSE, "What it means, in words.", _ANY_KIND),
    Key("decision", shapes.LIST, "The options of a decision.", ("decision",), defines=True),
    Key("states", shapes.LIST, "The names of its states."),
    Key("labels", shapes.TEXT_BY_STATE, "What is shown for each state.", _WITH_STATES),
    Key("bins", shapes.LIST, "The cuts between the states.", _WITH_STATES),
    _of_bins("range", shapes.LIST, "The lowest and the highest number that its bins hold."),
    Key("values", shapes.NUMBER_BY_STATE, "The number that each state stands for.", _WITH_STATES),
    Key("spreads", shapes.NUMBER_BY_STATE, "Each bin's standard deviation."),
    Key("extent", shapes.EXTENT, "How low and how high a drawn number may be."),
    _of_bins("closed", shapes.one_of(*SIDES), "The end at which a bin holds its cut.", "right"),
    _of_bins("falling", shapes.FLAG, "Whether its first state has the highest numbers."),
    Key("outside", shapes.one_of("drop", "ends"), "What becomes of any mass outside its states."),
    Key("unit", shapes.TEXT, "The unit of its numbers.", _ANY_KIND),
    Key("type", shapes.one_of(*TYPES), "What its column of data holds.", _WITH_STATES),
    Key("parents", shapes.PARENTS, "The variables that it depends on.", _ANY_KIND),
    Key("undecided", shapes.PEERS, "The parents whose arcs may as well point the other way."),
    Key("hidden", shapes.FLAG, "Whether it is never observed."),
    *(Key(name, shapes.RULE, meaning, defines=True) for name, (*_, meaning) in RULES.items()),
    Key("initial", shapes.TABLE, "A chain's first table or formula.", _WITH_TABLES, slot="initial"),
    Key("table", shapes.TABLE, "Its probabilities, by its parents' states.", defines=True),
    Key("utility", shapes.TABLE, "Its worth, as rows or a formula.", ("utility",), defines=True),
    Key("tables", shapes.TABLE, "Instances' own tables, by member.", _WITH_TABLES, in_plate=True),
    Key("shared", shapes.FLAG, "Whether fit gives all its instances one table.", in_plate=True),
    _of_counts("initial_counts", shapes.TABLE, "The counts behind initial.", slot="initial"),
    _of_counts("counts", shapes.TABLE, "The counts behind its table, prior and all.", defines=True),
    _of_counts("seen", shapes.AMOUNTS, "The counts without their prior."),
    _of_counts(
        "estimate",
        shapes.one_of("mean", "map"),
        "Whether its table is the mean or the mode that its counts give.",
        default="mean",
    ),
    _of_counts("by_em", shapes.FLAG, "Whether its counts are expected ones, from rows with gaps."),
    _of_counts("complete", shapes.SHARE, "The share of expected counts that complete rows gave."),
    Key("fixed", shapes.MAPPING, "States set by an intervention.", _WITH_STATES, in_plate=True),
    Key("position", shapes.POINT, "Its centre in a picture.", _ANY_KIND),
    Key("color", shapes.COLOR, "Its color in a picture.", _ANY_KIND),
    Key("group", shapes.TEXT, "The group in which pictures show it.", _ANY_KIND),
)
_OF_NETWORKS = (
    Key("format", shapes.TEXT, "The version of the file format."),
    Key("name", shapes.TEXT, "The network's name."),
    Key("description", shapes.PROSE, "What it is for."),
    Key("plates", shapes.MAPPING, "Each plate's size or members."),
    Key("parameters", shapes.PARAMETERS, "Numbers by name, for use in arithmetic."),
    Key("variables", shapes.MAPPING, "Each variable's keys, by its name."),
    Key("checks", shapes.LIST, "Comparisons that its answers should pass."),
)
_OF_PARAMETERS = (
    Key("value", shapes.TEXT, "The number that ordinary questions use, or arithmetic on others."),
    Key("uncertainty", shapes.TEXT, "The distribution from which it is drawn."),
    Key("unit", shapes.TEXT, "The unit of its value."),
    Key("description", shapes.TEXT, "What it means, and where its value comes from."),
)
KEYS = {key.name: key for key in _OF_VARIABLES}
NETWORK_KEYS = {key.name: key for key in _OF_NETWORKS}
PARAMETER_KEYS = {key.name: key for key in _OF_PARAMETERS}

_PART = dict.fromkeys(Look._fields, "look") | dict.fromkeys(Scale.__dataclass_fields__, "scale")
_INSTEAD = {
    "decision": "Its options go under decision, and what is known by then under parents",
    "utility": "Its numbers go under utility",
}


def check_keys(written: Declaration, kind: Kind, *, in_plate: bool) -> None:
    """Refuse a key that is unknown, or that this variable cannot have."""
    for name in written.keys:
        key = KEYS.get(name)
        if key is None:
            raise written.error(unknown_key(name, KEYS), name)
        if kind not in key.kinds:
            own = listing((each.name for each in KEYS.values() if kind in each.kinds), len(KEYS))
            cause = f"a {kind} has no key {name}. {_INSTEAD.get(kind, 'Remove it')}"
            raise written.error(f"{cause}. Its keys: {own}", name)
        if key.in_plate and not in_plate:
            raise written.error(f"the key {name} is for a variable in a plate", name)
        if key.goes_with and key.goes_with not in written.keys:
            meaning = KEYS[key.goes_with].description.lower().removesuffix(".")
            raise written.error(f"{name} goes with {key.goes_with}, {meaning}", name)


def with_plain_keys(variable: Variable, written: Declaration) -> Variable:
    """The variable with the field of each plain key filled in."""
    parts: dict[str, dict[str, Any]] = {}
    for name in written.keys:
        if (read := KEYS[name].shape.read) and not KEYS[name].goes_with:
            parts.setdefault(_PART.get(name, ""), {})[name] = read(written, name, variable)
    changes = parts.get("", {})
    if "look" in parts:
        changes["look"] = variable.look._replace(**parts["look"])
    if "scale" in parts:
        changes["scale"] = replace(variable.scale, **parts["scale"])
    return variable.changed(**changes) if changes else variable


def keys_of(variable: Variable, model: Model) -> dict[str, Any]:
    """What `add` would take. States and parents that follow from other keys are left out."""
    keys, values = {}, _derived_values(variable, model)
    for name, key in KEYS.items():
        if name not in values and key.shape.read and not key.goes_with:
            holder = getattr(variable, _PART[name]) if name in _PART else variable
            values[name] = getattr(holder, name) or None
        if values.get(name) is not None and variable.kind in key.kinds:
            keys[name] = values[name]
    return keys


def _derived_values(variable: Variable, model: Model) -> dict[str, Any]:
    """The values of the keys that are more than a field. None is not written."""
    scale, bins, rule = variable.scale, variable.scale.bins, variable.rule
    tables, counts = variable.written_tables, variable.counts
    fixed = {m: getattr(s, "number", variable.states[s]) for m, s in variable.fixed.items()}

    def on_scale(numbers: Any) -> list[Any] | None:
        return None if numbers is None else [*map(spelled_date if scale.dated else float, numbers)]

    values: dict[str, Any] = {
        "decision": variable.states,
        "values": on_scale(scale.values),
        "extent": on_scale(scale.extent),
        "initial": tables.get("initial"),
        variable.table_key: tables.get("table"),
        "tables": _by_member(tables),
        "shared": None if variable.shared or _by_member(tables) else False,
        "initial_counts": counts.get("initial"),
        "counts": _by_member(counts) or counts.get("table"),
        "fixed": fixed or None,
    }
    if bins:
        ends = on_scale(bins.range and sorted(bins.range))
        values |= {"bins": on_scale(bins.cuts), "range": ends, "closed": bins.closed}
        values["falling"] = bins.falls or None
    if rule:
        values[variable.rule_key] = rule.written()
    if variable.parents != (rule.named_parents(model.variables) if rule else ()):
        values["parents"] = list(map(str, variable.parents))
    if formula := variable.initial_formula:
        values["initial"] = formula.written()
    if variable.kind == "chance" and variable.states and not _states_follow(variable, model):
        values["states"] = variable.states
    if not counts:
        values |= dict.fromkeys(("estimate", "by_em"))
    if not (counts and variable.by_em):
        values["complete"] = None
    return values


def _by_member(arrays: Mapping[Slot, Any]) -> dict[Slot, Any] | None:
    return {slot: array for slot, array in arrays.items() if isinstance(slot, tuple)} or None


def _states_follow(variable: Variable, model: Model) -> bool:
    """Whether its bins or its rule give the same states."""
    if variable.scale.bins is not None:
        return variable.scale.bins.names == variable.states
    rule = variable.rule
    return bool(rule and rule.implies_states(Inputs(variable, model.variables, model.plates)))


def network_keys_of(model: Model) -> dict[str, Any]:
    """What `building.build` would take beside the variables."""
    parameters = {}
    for name, parameter in model.parameters.items():
        own = {key: value for key, value in parameter._asdict().items() if value != ""}
        parameters[name] = own if len(own) > 1 else parameter.value
    keys = {
        "name": model.name,
        "description": model.description,
        "plates": {n: p.size if p.names is None else p.names for n, p in model.plates.items()},
        "parameters": parameters,
        "checks": model.checks,
    }
    return {name: value for name, value in keys.items() if value}
