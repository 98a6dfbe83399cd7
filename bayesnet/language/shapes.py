"""The shapes that a key's value can have, and how a value of each is read and checked."""

import math
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from bayesnet.base.text import listing, quoted
from bayesnet.model.variable import Variable
from bayesnet.reading.declaration import Declaration, read_description


class Shape(NamedTuple):
    """`types` are JSON's. A shape without `read` is for keys that are read along with others."""

    name: str
    types: tuple[str, ...]
    read: Callable[[Declaration, str, Variable], Any] | None = None
    options: tuple[str, ...] = ()


def one_of(*options: str) -> Shape:
    return Shape(
        "choice", ("string",), lambda written, key, _: written.choice(key, options), options
    )


def _labels(written: Declaration, key: str, variable: Variable) -> tuple[str, ...]:
    labels = written.by_state(key, variable, "[Low, High]")
    return tuple(written.as_text(label, key) for label in labels)


def _values(written: Declaration, key: str, variable: Variable) -> tuple[float, ...]:
    listed = written.by_state(key, variable, "[0, 2.5]")
    values = written.numbers(key, listed, dated=variable.scale.dated)
    if not all(map(math.isfinite, values)):
        raise written.error(f"the {key} must be finite", key)
    return values


def _extent(written: Declaration, key: str, variable: Variable) -> tuple[float, ...]:
    ends = written.numbers(key, written.listed(key, "[0, 100]"), dated=variable.scale.dated)
    if len(ends) != 2 or not -math.inf < ends[0] <= ends[1] < math.inf:
        raise written.error(f"{key} is two finite numbers, the lower first", key)
    return ends


def _amounts(written: Declaration, key: str, _: Variable) -> tuple[float, ...]:
    return written.numbers(key, written.listed(key, "[12, 0, 3]"))


def _point(written: Declaration, key: str, _: Variable) -> tuple[float, ...]:
    point = written.numbers(key, written.listed(key, "[120, 40]"))
    if len(point) != 2 or not all(map(math.isfinite, point)):
        raise written.error(f"{key} is two finite numbers, [x, y]", key)
    return point


def _share(written: Declaration, key: str, _: Variable) -> float:
    (share,) = written.numbers(key, [written.keys[key]])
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


TEXT = Shape("text", ("string",), lambda written, key, _: written.text(key))
PROSE = Shape("prose", ("string",), _prose)
FLAG = Shape("flag", ("boolean",), lambda written, key, _: written.flag(key))
COLOR = Shape("color", ("string",), _color)
POINT = Shape("point", ("array",), _point)
TEXT_BY_STATE = Shape("text by state", ("array", "object"), _labels)
NUMBER_BY_STATE = Shape("number by state", ("array", "object"), _values)
EXTENT = Shape("extent", ("array",), _extent)
AMOUNTS = Shape("amounts", ("array",), _amounts)
NUMBER = Shape("number", ("number",))
SHARE = Shape("share", ("number",), _share)
TEXTS = Shape("texts", ("array",))
NUMBERS = Shape("numbers", ("array",))
STATES = Shape("states", ("array",))
PARENTS = Shape("parents", ("array", "string"))
PEERS = Shape("peers", ("array", "string"), _peers)
SIDE = one_of("right", "left")
TABLE = Shape("table", ("object", "array", "string", "number"))
RULE = Shape("rule", ("object", "string"))
MAPPING = Shape("mapping", ("object",))
PARAMETERS = Shape("parameters", ("object",))
