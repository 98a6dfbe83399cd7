"""Reading and checking the plain arguments of calls: choices, amounts, counts and lists."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

from bayesnet.base import limits
from bayesnet.base.text import listing, quoted, suggestion
from bayesnet.errors import ModelError, Place
from bayesnet.model.states import as_float


def check_choice(name: str, value: object, options: tuple[str, ...]) -> None:
    if not (isinstance(value, str) and value in options):
        cause = f"{name} cannot be {quoted(value)}.{suggestion(value, options)}"
        raise ModelError(f"{cause} It is one of: {listing(options)}")


def check_declared(kind: str, name: str, known: Collection[str], at: Place | None = None) -> None:
    if name not in known:
        cause = f"the network has no {kind} {quoted(name)}.{suggestion(name, known)}"
        raise ModelError(f"{cause} Its {kind}s: {listing(known) or 'none'}", place=at)


def check_amount(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 <= as_float(value) <= limits.ROWS):
        most = f"up to {limits.ROWS:g}"
        raise ModelError(f"{name} is a finite number, 0 or more and {most}, not {quoted(value)}")


def check_count(name: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or value < least:
        raise ModelError(f"{name} is a whole number, {least} or more, not {quoted(value)}")


def checked_count(name: str, value: Any, least: int) -> int:
    """As `check_count`, but it may be written as a float, such as 1e6."""
    count = int(value) if isinstance(value, float) and value.is_integer() else value
    check_count(name, count, least)
    return int(count)


def check_share(name: str, value: object, example: float) -> None:
    if not (isinstance(value, Real) and 0 < as_float(value) < 1):
        raise ModelError(f"{name} lies between 0 and 1, such as {example}, not {quoted(value)}")


def is_whole(value: object) -> bool:
    """Whether it is an integer of Python or NumPy. True and False are not."""
    return isinstance(value, Integral) and not isinstance(value, bool)


def items(given: Any) -> Iterable[Any]:
    """What the user listed. Anything else counts as a list of itself, and None as an empty one."""
    if isinstance(given, set | frozenset):
        return sorted(given, key=str)  # so that the same fault is named first in every process
    if isinstance(given, str) or not isinstance(given, Iterable):
        return () if given is None else [given]
    return given
