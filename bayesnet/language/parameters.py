"""Reading a network's parameters, and working out those that follow from others."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from math import isfinite
from typing import Any

from bayesnet.base.text import printable, quoted
from bayesnet.errors import ModelError
from bayesnet.model.located import place_of
from bayesnet.model.model import Model
from bayesnet.model.parameters import Parameter, Values, Worked, shared_name
from bayesnet.model.states import as_number
from bayesnet.reading.declaration import Declaration, unknown_key
from bayesnet.rules.settings import is_arithmetic, read_arithmetic


def store_parameters(model: Model, parameters: Any) -> None:
    """Add these parameters to the model's, or replace the keys that they give of those it has."""
    if parameters is None or (isinstance(parameters, Mapping | str) and not parameters):
        return
    if not hasattr(parameters, "items"):
        cause = f"parameters is a mapping by name, such as {{rate: 1e-5}}, not {quoted(parameters)}"
        raise ModelError(cause, place=place_of(parameters))
    given: dict[str, Any] = {name: {} for name in model.parameters} | dict(parameters.items())
    declared = {name: _declaration(model, name, value) for name, value in given.items()}
    values: dict[str, float] = {}
    for name in _in_order(declared):
        values[name] = _value(declared[name], values)
    model.parameters = {
        str(name): Parameter(values[name], *map(written.text, Parameter._fields[1:]))
        for name, written in declared.items()
    }
    model.values = {name: float(each.value) for name, each in model.parameters.items()}


def in_order(model: Model) -> list[str]:
    """The parameters, each after those that its value or its uncertainty uses."""
    return _in_order({name: _declaration(model, name, {}) for name in model.parameters})


def _declaration(model: Model, name: Any, value: Any) -> Declaration:
    place = place_of(name, value)
    if not isinstance(name, str) or not name.strip():
        raise ModelError(f"a parameter's name is text, not {quoted(name)}", place=place)
    if name in model.plates or name in model.variables or name in model.utilities:
        raise shared_name(name, "plate" if name in model.plates else "variable", place)
    before = model.parameters[name]._asdict() if name in model.parameters else {}
    given = value if isinstance(value, Mapping) else {"value": value}
    keys = {key: each for key, each in (before | dict(given)).items() if each is not None}
    written = Declaration(name, keys, place)
    for key in keys:
        if key not in Parameter._fields:
            raise written.error(unknown_key(key, Parameter._fields), key)
    if "value" not in keys:
        raise written.error("a parameter needs a value, which ordinary questions use")
    return written


def _in_order(declared: Mapping[str, Declaration]) -> list[str]:
    names = dict.fromkeys(declared, 0.0)
    needs = {name: _needs(written, names) for name, written in declared.items()}
    try:
        return list(TopologicalSorter(needs).static_order())
    except CycleError as error:
        cycle = error.args[1]
        cause = f"the parameters form a cycle: {' -> '.join(map(printable, cycle))}"
        raise ModelError(f"{cause}. Give one a number", place=declared[cycle[0]].place) from None


def _needs(written: Declaration, names: Values) -> list[str]:
    value = written.keys["value"]
    value = value.text if isinstance(value, Worked) else value
    is_worked = isinstance(value, str) and as_number(value) is None and is_arithmetic(value, names)
    needed: list[str] = []
    for text in filter(None, [value if is_worked else "", written.text("uncertainty")]):
        from bayesnet.rules import arithmetic

        with arithmetic.placed(text, printable(written.name), written.place):
            needed += arithmetic.with_values(text, names).values
    return needed


def _value(written: Declaration, values: Values) -> float:
    """Its value, from those of the parameters before it. Its uncertainty is checked too."""
    label = printable(written.name)
    value = read_arithmetic(values, written.keys["value"], label, written.at("value"))
    if not isfinite(value):
        raise written.error(f"a parameter is a finite number, not {value:g}", "value")
    if text := written.text("uncertainty"):
        from bayesnet.rules import arithmetic

        with arithmetic.placed(text, f"{label}, uncertainty", written.at("uncertainty")):
            arithmetic.distribution(text, values)
    return value
