"""The shapes that a key's value can have, and how a value of each is read and checked."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from bayesnet.base.text import listing, quoted
from bayesnet.model.variable import Variable
from bayesnet.reading.declaration import Declaration, read_description

_SCALAR = ["string", "number", "boolean"]  # an editor reads a state such as 1 or yes as no text
_WORDS_FOR_FLAGS = [True, False, "true", "false", "yes", "no"]


@dataclass(eq=False)
class Shape:
    """What JSON Schema says of a value, and how to `read` it if it can be read alone."""

    schema: dict[str, Any]
    read: Callable[[Declaration, str, Variable], Any] | None = None


def one_of(*options: str) -> Shape:
    return Shape({"enum": list(options)}, lambda written, key, _: written.choice(key, options))


def _labels(written: Declaration, key: str, variable: Variable) -> tuple[str, ...]:
    labels = written.by_state(key, variable, "[Low, High]")
    return tuple(written.as_text(label, key) for label in labels)


def _values(written: Declaration, key: str, variable: Variable) -> tuple[float, ...]:
    listed = written.by_state(key, variable, "[0, 2.5]")
    values = written.as_numbers(listed, key, dated=variable.scale.dated)
    if not all(map(math.isfinite, values)):
        raise written.error(f"the {key} must be finite", key)
    return values


def _extent(written: Declaration, key: str, variable: Variable) -> tuple[float, ...]:
    ends = written.numbers(key, "[0, 100]", dated=variable.scale.dated)
    if len(ends) != 2 or not -math.inf < ends[0] <= ends[1] < math.inf:
        raise written.error(f"{key} is two finite numbers, the lower first", key)
    return ends


def _point(written: Declaration, key: str, _: Variable) -> tuple[float, ...]:
    point = written.numbers(key, "[120, 40]")
    if len(point) != 2 or not all(map(math.isfinite, point)):
        raise written.error(f"{key} is two finite numbers, [x, y]", key)
    return point


def _share(written: Declaration, key: str, _: Variable) -> float:
    (share,) = written.as_numbers([written.keys[key]], key)
    if not 0 <= share <= 1:
        raise written.error(f"{key} lies between 0 and 1", key)
    return share


def _color(written: Declaration, key: str, _: Variable) -> str:
    color = written.keys[key]
    if not (isinstance(color, str) and re.fullmatch("#[0-9a-fA-F]{6}", color)):
        cause = f'{key} is six hexadecimal digits in quotes, as in "#ffcc00", not {quoted(color)}'
        raise written.error(cause, key)
    return str(color)


def _peers(written: Declaration, key: str, variable: Variable) -> tuple[str, ...]:
    """Their bare names. Only an arc within one step and the same plates could be turned round."""
    peers = [p for p in variable.parents if p.indices == variable.as_parent.indices]
    names = {spelling: p.name for p in peers for spelling in (p.name, str(p))}
    given = written.keys[key]
    listed = [given] if isinstance(given, str) else written.listed(key, "[Rain]")
    if strays := [name for name in listed if str(name) not in names]:
        cause = f"{key} lists {quoted(strays[0])}, which is not among its parents in its own plates"
        raise written.error(f"{cause} and step: {listing(peers) or 'it has none'}", key)
    return tuple(dict.fromkeys(names[str(name)] for name in listed))


def _prose(written: Declaration, key: str, _: Variable) -> str:
    return read_description(written.keys[key], written.place)


TEXT = Shape({"type": _SCALAR}, lambda written, key, _: written.text(key))
PROSE = Shape({"type": _SCALAR}, _prose)
FLAG = Shape({"enum": _WORDS_FOR_FLAGS}, lambda written, key, _: written.flag(key))
COLOR = Shape({"type": _SCALAR}, _color)
POINT = Shape({"type": ["array"]}, _point)
TEXT_BY_STATE = Shape({"type": ["array", "object"]}, _labels)
NUMBER_BY_STATE = Shape({"type": ["array", "object"]}, _values)
EXTENT = Shape({"type": ["array"]}, _extent)
AMOUNTS = Shape({"type": ["array"]}, lambda written, key, _: written.numbers(key, "[12, 0, 3]"))
SHARE = Shape({"type": _SCALAR}, _share)
LIST = Shape({"type": ["array"]})
PARENTS = Shape({"type": ["array", *_SCALAR]})
PEERS = Shape({"type": ["array", *_SCALAR]}, _peers)
TABLE = Shape({"type": ["object", "array", *_SCALAR]})
RULE = Shape({"type": ["object", *_SCALAR]})
MAPPING = Shape({"type": ["object"]})
PARAMETERS = Shape({"type": ["object"]})
