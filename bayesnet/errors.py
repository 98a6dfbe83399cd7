"""The errors and the warning that bayesnet raises."""

import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple


class Place(NamedTuple):
    """Where in a file something was written."""

    file: str
    line: int | None = None

    def __str__(self) -> str:
        return self.file if self.line is None else f"{self.file}:{self.line}"


class Remedy(NamedTuple):
    """What to do about an error or a warning, as a sentence for each kind of user."""

    in_python: str
    in_shell: str


class Message(Exception):
    """What an error and a warning share: a `cause`, and perhaps a `remedy` that follows it."""

    def __init__(
        self, message: str = "", *, place: Place | None = None, remedy: Remedy | None = None
    ) -> None:
        super().__init__(self._compose(message, place, remedy))
        self.file = place.file if place else None
        self.line = place.line if place else None

    def _compose(self, message: str, place: Place | None, remedy: Remedy | None) -> str:
        self.cause = f"{place}: {message}" if place else message
        self.remedy = remedy
        return f"{self.cause}. {remedy.in_python}" if remedy else self.cause

    def _in_shell(self) -> str:
        return f"{self.cause}. {self.remedy.in_shell}" if self.remedy else self.cause


class BayesNetError(Message):
    """The base of every error. `file` and `line` are set where a file is at fault."""


class ModelError(BayesNetError, ValueError):
    """A bad network or network file."""


class EvidenceError(BayesNetError, ValueError):
    """An unknown variable or state, in a query or in data."""


class ImpossibleEvidenceError(EvidenceError):
    """Evidence of probability 0. `conflict` holds a minimal set of findings that conflict."""

    def __init__(self, message: str, *, conflict: Mapping[str, object] | None = None) -> None:
        super().__init__(message)
        self.conflict = dict(conflict or {})


class TooLargeError(BayesNetError):
    """A job past a limit, refused before any large allocation."""


class BayesNetWarning(Message, UserWarning):
    """The category of every warning."""


_unwarned = ContextVar("unwarned", default=False)


@contextmanager
def unwarned() -> Iterator[None]:
    """For trial work that the user never sees. Unlike a warnings filter, it holds by thread."""
    token = _unwarned.set(True)
    try:
        yield
    finally:
        _unwarned.reset(token)


def warn(message: str, *, place: Place | None = None, remedy: Remedy | None = None) -> None:
    """Warn, blaming the first caller outside this package."""
    if _unwarned.get():
        return
    package = os.path.dirname(__file__) + os.sep
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename.startswith(package):
        frame, level = frame.f_back, level + 1
    warnings.warn(BayesNetWarning(message, place=place, remedy=remedy), stacklevel=level)
