"""The free-text properties of BIF and XMLBIF, such as `position = (120, 40)`."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bayesnet.formats.draft import Draft
from bayesnet.formats.numbers import read_point
from bayesnet.model.bins import spelled
from bayesnet.model.variable import Variable

_PROPERTY = re.compile(r"\s*+(description|label|position)\b\s*+=? ?(.*)", re.DOTALL | re.IGNORECASE)


def says_nothing(text: str) -> bool:
    """pgmpy writes `None` where it has nothing to say, and aGrUM's `fast` repeats the states."""
    name, _, value = map(str.strip, text.partition("="))
    return name in ("", "None", "fast") or (value == "None" and name in ("weight", "position"))


def read_properties(
    properties: Iterable[str], draft: Draft, owner: str, text_of: Callable[[str], str] = str
) -> dict[str, Any]:
    """The keys that these give a variable or, with no `owner`, the network."""
    keys: dict[str, Any] = {}
    for each in properties:
        if says_nothing(each):
            continue
        if found := _PROPERTY.match(each):
            key, value = found[1].lower(), found[2]
            keys.setdefault(key, read_point(value) if key == "position" else text_of(value))
        elif owner or not each.lstrip().startswith("software"):
            draft.annotations.add("other properties", owner)
    return keys


def write_properties(
    variable: Variable, position: tuple[float, float] | None, value_of: Callable[[str], str] = str
) -> Iterator[str]:
    """The reverse of `read_properties`."""
    if position is not None:
        yield f"position = ({spelled(float(position[0]))}, {spelled(float(position[1]))})"
    for key, text in (("label", variable.look.label), ("description", variable.description)):
        if text:
            yield f"{key} = {value_of(text)}"
