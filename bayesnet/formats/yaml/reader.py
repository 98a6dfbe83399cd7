"""Reading the YAML format: the top-level keys here, the variables by `building.build`."""

from collections.abc import Mapping
from typing import Any

from bayesnet.base.text import printable, quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.yaml.tree import parse
from bayesnet.language import building, shapes
from bayesnet.language.keys import FORMAT, KEYS, NETWORK_KEYS
from bayesnet.language.slots import check_not_outrun
from bayesnet.model.located import Entries, place_of
from bayesnet.model.model import Model, Source
from bayesnet.model.plates import check_overrides, make_plate
from bayesnet.model.states import as_number
from bayesnet.reading.declaration import Declaration, unknown_key

_MAY_BE_EMPTY = (shapes.TEXT, shapes.PROSE, shapes.PARENTS)


def read(text: str, source: str, plates: Mapping[str, Any] | None = None) -> Model:
    """The network in the text. `source` names it in messages; `plates` overrides its plates."""
    root = parse(text, source)
    if not isinstance(root, Entries):
        cause = "this is not a network" if root else "the file is empty"
        cure = "A network is a mapping with the key variables"
        raise ModelError(f"{cause}. {cure}", place=Place(source, 1))
    format = _format(root)
    for key, value in root.items():
        if key not in NETWORK_KEYS:
            raise ModelError(unknown_key(key, NETWORK_KEYS), place=place_of(key, value))
    declarations = _declarations(root)
    model = building.build(declarations, **root | {"plates": _plates(root, plates or {})})
    if plates:
        declared = (make_plate(name, members) for name, members in root["plates"].items())
        check_not_outrun(model, {plate.name: plate for plate in declared})
    model.source = Source(text, format, model.copy(), tuple(plates or ()), {})
    return model


def _format(root: Entries) -> int:
    written = root.get("format", "1")
    number = as_number(written) if isinstance(written, str) else None
    if number is None or number not in range(1, FORMAT + 1):
        cure = "Upgrade bayesnet" if number and number > FORMAT else f"Write format: {FORMAT}"
        shown = quoted(written) if number is None else f"{number:g}"
        cause = f"the file is in format {shown}, but this version reads up to format {FORMAT}"
        raise ModelError(f"{cause}. {cure}", place=place_of(written))
    return int(number)


def _plates(root: Entries, overrides: Mapping[str, Any]) -> dict[Any, Any]:
    declared = root.get("plates") or {}
    if not isinstance(declared, dict):
        cause = "plates is a mapping, such as {student: 30, course: [algebra, logic]}"
        raise ModelError(cause, place=declared.place)
    check_overrides(overrides, list(map(str, declared)), Place(root.place.file))
    # An overridden plate loses its place, so that a fault in it does not blame the file.
    return dict(
        (str(name), overrides[name]) if name in overrides else (name, members)
        for name, members in declared.items()
    )


def _declarations(root: Entries) -> list[Declaration]:
    variables = root.get("variables")
    if not isinstance(variables, Entries):
        listed = "variables is a mapping from each variable's name to its keys, with no dashes"
        empty = "there are no variables. List them under the key variables. Is the file cut off?"
        raise ModelError(listed if variables else empty, place=place_of(variables, root))
    return [_declaration(name, keys) for name, keys in variables.items()]


def _declaration(name: Any, keys: Any) -> Declaration:
    written = Declaration(name, keys if isinstance(keys, Entries) else {}, place_of(name, keys))
    if keys and not isinstance(keys, Entries):
        cause = f"a variable is a mapping with keys such as states and table, not {quoted(keys)}"
        raise written.error(cause, value=keys)
    for key, value in written.keys.items():
        if value != "":
            continue
        shape = KEYS[key].shape if key in KEYS else None
        if shape is shapes.COLOR:
            raise written.error('a # starts a comment, so a color needs quotes: "#ffcc00"', key)
        if shape not in _MAY_BE_EMPTY:
            cause = f"{printable(key)} has no value. Give it one, or remove the key"
            raise written.error(f"{cause}. Is the file cut off, or wrongly indented?", key)
    return written
