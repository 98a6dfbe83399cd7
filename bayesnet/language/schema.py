"""A JSON Schema of the YAML format, for editors. It is made from the table of keys."""

from collections.abc import Mapping
from typing import Any

from bayesnet.language.keys import KEYS, NETWORK_KEYS, PARAMETER_KEYS, Key

_DRAFT = "http://json-schema.org/draft-07/schema#"


def schema() -> dict[str, Any]:
    variable = _mapping(KEYS) | {"type": ["object", "null"]}  # a variable may wait for all its keys
    variable["dependencies"] = {key.name: [key.goes_with] for key in KEYS.values() if key.goes_with}
    parameter = _mapping(PARAMETER_KEYS, "value") | {"type": ["object", "string", "number"]}
    network = _mapping(NETWORK_KEYS, "variables")
    network["properties"]["variables"]["additionalProperties"] = variable
    network["properties"]["parameters"]["additionalProperties"] = parameter
    return {"$schema": _DRAFT, "title": "bayesnet network", **network}


def _mapping(keys: Mapping[str, Key], required: str = "") -> dict[str, Any]:
    own = {name: {"description": key.description, **key.shape.schema} for name, key in keys.items()}
    mapping = {"type": "object", "properties": own, "additionalProperties": False}
    return mapping | {"required": [required]} if required else mapping
