"""Text, lists and mappings that remember where a file had them.

A reader hands these to `Declaration` in place of `str`, `list` and `dict`. The checks are then the
same for a file and for Python, and an error in a file names its line.
"""

from typing import Any

from bayesnet.errors import Place


class Text(str):
    __slots__ = ("place",)
    place: Place


class Items(list[Any]):
    __slots__ = ("place",)
    place: Place


class Entries(dict[Any, Any]):
    __slots__ = ("place",)
    place: Place


def place_of(*values: object) -> Place | None:
    """The place of the first value that has one, or is one."""
    for value in values:
        if isinstance(value, Place):
            return value
        if isinstance(value, (Text, Items, Entries)):
            return value.place
    return None
