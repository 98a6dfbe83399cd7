"""What a load or a save leaves out, gathered for one message."""

import re

from bayesnet.base.text import listing, printable, quoted
from bayesnet.errors import BayesNetError, Place
from bayesnet.formats.scanner import STRING

_SLASHES = rf"{STRING}|(//[^\r\n]*|/\*.*?(?:\*/|\Z))"
_XML = r"(<!--.*?(?:-->|\Z))"
_COMMENTS = {
    "bif": _SLASHES,
    "netica": _SLASHES,
    "hugin": rf"{STRING}|(%[^\r\n]*)",
    "uai": r"(?m)(#[^\r\n]*|^[ \t]*c [^\r\n]*)",
    "xdsl": _XML,
    "xmlbif": _XML,
}
_BY_A_PROGRAM = r"~->\[DNET|^// description = |(?i:(?:created|generated|written) by)"


class Losses(dict[str, dict[str, None]]):
    """Each kind of thing that is lost, with the variables that had it."""

    def add(self, what: str, owner: str = "") -> None:
        """`what` is plural, such as "colors". Without an owner, it is the network's."""
        owners = self.setdefault(what, {})
        if owner:
            owners[owner] = None

    def __str__(self) -> str:
        """`the bins of Age, Mass; the text boxes`."""
        return "; ".join(
            f"the {what} of {listing(owners, 4)}" if owners else f"the {what}"
            for what, owners in self.items()
        )


def overwriting(path: str, lost: str) -> BayesNetError:
    """The error for a save that would lose part of the file that it replaces."""
    cause = f"saving over this file would lose {lost}. Save under another name, or delete it first"
    return BayesNetError(cause, place=Place(printable(path)))


def lost_comments(format: str, old: str, kept: str) -> str:
    """Words for the comments of the `old` text that the `kept` one lacks; empty if none."""
    if "\ufffd" in old:  # it is not UTF-8, so only its ASCII can be compared
        old, kept = (re.sub(r"[^\t\n\r -~]", "", text) for text in (old, kept))
    found, others = _comments(format, old), set(_comments(format, kept))
    lost = [comment for comment in found if comment not in others]
    return f"its comments, such as {quoted(lost[0])}" if lost else ""


def _comments(format: str, text: str) -> list[str]:
    if format == "yaml":
        from bayesnet.formats.yaml.spans import comments

        text = text.removeprefix("\ufeff")
        return [text[comment].strip() for comment in comments(text)]
    found = re.findall(_COMMENTS[format], text, re.DOTALL) if format in _COMMENTS else ()
    return [each.strip() for each in found if each and not re.search(_BY_A_PROGRAM, each)]
