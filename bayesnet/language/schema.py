"""A JSON Schema of the YAML format, for editors. It is made from the table of keys."""

from collections.abc import Mapping
from typing import Any

from bayesnet.language import shapes
from bayesnet.language.keys import KEYS, NETWORK_KEYS, Key
from bayesnet.language.parameters import PARAMETER_KEYS

_SCALAR = ["string", "number", "boolean"]  # an editor reads a state such as 1 or yes as no text
_WORDS_FOR_FLAGS = [True, False, "true", "false", "yes", "no"]


def schema() -> dict[str, Any]:
    network: dict[str, Any] = _mapping(NETWORK_KEYS) | {"required": ["variables"]}
    variable = _mapping(KEYS) | {"type": ["object", "null"]}  # a variable may wait for all its keys
    variable["dependencies"] = {
        name: [key.goes_with] for name, key in KEYS.items() if key.goes_with
    }
    parameter = {
        "type": ["object", "string", "number"],
        "properties": {
            name: {"type": _SCALAR, "description": text} for name, text in PARAMETER_KEYS.items()
        },
        "required": ["value"],
        "additionalProperties": False,
    }
    network["properties"]["variables"]["additionalProperties"] = variable
    network["properties"]["parameters"]["additionalProperties"] = parameter
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "bayesnet network",
        **network,
    }


def _mapping(keys: Mapping[str, Key]) -> dict[str, Any]:
    properties = {
        name: {"description": key.description, **_value(key.shape)} for name, key in keys.items()
    }
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _value(shape: shapes.Shape) -> dict[str, Any]:
    if shape.options or shape is shapes.FLAG:
        return {"enum": list(shape.options) or _WORDS_FOR_FLAGS}
    takes_scalars = "string" in shape.types or "number" in shape.types
    return {"type": list(dict.fromkeys([*shape.types, *(_SCALAR if takes_scalars else ())]))}
