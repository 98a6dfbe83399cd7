"""The errors that the readers share."""

from bayesnet.base.limits import NESTING
from bayesnet.base.text import printable
from bayesnet.errors import ModelError, Place, TooLargeError


class UnsupportedError(ModelError):
    """The file is sound, but has a node that no discrete network can hold."""


def fault(name: str, cause: str, place: Place | None) -> ModelError:
    return ModelError(f"{printable(name)}: {cause}", place=place)


def too_deep(place: Place) -> TooLargeError:
    return TooLargeError(f"the file is nested over {NESTING} levels deep, the limit", place=place)


def unsupported(name: str, kind: str, place: Place) -> ModelError:
    cause = f"{printable(name)}: {printable(kind)} are not supported"
    cure = "Remove it, or make it a discrete chance node with a table"
    return UnsupportedError(f"{cause}. {cure}", place=place)
