"""Plates, and the bracketed names that index them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from bayesnet.base import limits
from bayesnet.base.text import listing, printable, quoted, suggestion
from bayesnet.errors import ModelError, Place, TooLargeError
from bayesnet.model.arguments import check_declared, is_whole
from bayesnet.model.located import place_of
from bayesnet.model.states import state_name

_INDEXED = re.compile(r"([^\[\]]+)\[([^\[\]]*)\]\s*")


@dataclass(frozen=True)
class Plate:
    """A set of members: those in `names`, or else 1 to `size`."""

    name: str
    size: int
    names: tuple[str, ...] | None = None

    @cached_property
    def members(self) -> tuple[str, ...]:
        return self.names or tuple(map(str, range(1, self.size + 1)))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {member: position for position, member in enumerate(self.members)}

    def member(self, position: int) -> str:
        return self.names[position] if self.names else str(position + 1)

    def find(self, member: str) -> int | None:
        """The member's position, or None."""
        if self.names is not None:
            return self._positions.get(member)
        numeral = re.fullmatch("[1-9][0-9]{0,9}", member)
        return int(member) - 1 if numeral and int(member) <= self.size else None

    def unknown(self, member: str) -> str:
        """The message for a name that is no member."""
        start = f"the plate {printable(self.name)} has no member {quoted(member)}."
        if not self.size:
            return f"{start} It is empty"
        if self.names is None:
            return f"{start} Its members: 1 to {self.size}"
        return f"{start}{suggestion(member, self.names)} Its members: {listing(self.names)}"


def make_plate(name: object, members: Any) -> Plate:
    """A checked plate, from a size or a list of names."""
    place = place_of(members, name)
    name = _plain(name, "a plate's name", place)
    plate = f"the plate {printable(name)}"
    if isinstance(members, str) and re.fullmatch(r"\s*\d+(_\d+)*\s*", members, re.ASCII):
        members = int(members.strip()[:100].rstrip("_"))
    size: Any = len(members) if isinstance(members, Sized) else members
    if is_whole(size) and size > limits.VARIABLES:
        cause = f"{plate} has {size:,} members; the limit is {limits.VARIABLES:,}"
        raise TooLargeError(f"{cause} expanded variables. Use a smaller plate", place=place)
    if is_whole(members) and members >= 0:
        return Plate(name, int(members))
    if isinstance(members, str | Mapping | set | frozenset) or not isinstance(members, Iterable):
        cause = f"{plate} is {quoted(members)}: give a whole number, 0 or more, or a list of names"
        raise ModelError(cause, place=place)
    names: dict[str, None] = {}
    for member in members:
        at = place_of(member, place)
        text = _plain(member, f"a member of {printable(name)}", at)
        if text in names:
            raise ModelError(f"{plate} lists {quoted(text)} twice", place=at)
        names[text] = None
    return Plate(name, len(names), tuple(names))


def check_overrides(overrides: object, plates: Collection[str], place: Place | None = None) -> None:
    """Check that other sizes or members are given by name, for plates that exist."""
    if not isinstance(overrides, Mapping):
        raise ModelError(f'plates is a mapping, such as {{"student": 30}}, not {quoted(overrides)}')
    for name in overrides:
        check_declared("plate", name, plates, place)


def _plain(value: object, role: str, place: Place | None) -> str:
    text = state_name(value).strip()
    if not text or re.search(r"[\[\],]", text):
        cause = f"{quoted(text)} cannot be {role}: it must be text without commas or brackets"
        raise ModelError(cause, place=place)
    return text


def split_indices(name: str) -> tuple[str, tuple[str, ...]]:
    """`Grade[7, logic]` as `("Grade", ("7", "logic"))`; a name without indices as it is."""
    match = _INDEXED.fullmatch(name)
    if match is None:
        return name, ()
    return match[1].strip(), tuple(index.strip() for index in match[2].split(","))


def join_indices(name: str, indices: Sequence[str], separator: str = ",") -> str:
    """The reverse of `split_indices`."""
    return f"{name}[{separator.join(indices)}]" if indices else name


def split_commas(text: str) -> list[str]:
    """The comma-separated parts of the text. A comma inside brackets separates nothing."""
    parts = re.findall(r"(?:\[[^\[\]]*\]|[^,])+", text)
    return [part.strip() for part in parts if part.strip()]
