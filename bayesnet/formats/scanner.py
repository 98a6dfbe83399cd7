"""Cutting text at its semicolons and braces, as BIF, Hugin NET and Netica DNE all need."""

import re
from typing import NamedTuple

from bayesnet.base.text import quoted
from bayesnet.errors import ModelError, Place

# Every repetition is possessive, so that no input can make a pattern backtrack.
STRING = r'"[^"\\]*+(?:\\.[^"\\]*+)*+"'
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"'}
_ESCAPED = str.maketrans({character: f"\\{code}" for code, character in _ESCAPES.items()})


class Syntax:
    """The patterns for a language whose comments begin with the character `mark`."""

    def __init__(self, mark: str, comment: str, lone_mark: str = "(?!)") -> None:
        self.mark = mark
        self.gap = rf"\s*+(?:(?:{comment})\s*+)*+"
        inert = f"{STRING}|{comment}|{lone_mark}"
        self.piece, self.body = (
            re.compile(rf'{self.gap}((?:[^"{stops}{mark}]++|{inert})*+)(.?)', re.DOTALL)
            for stops in (";{}", "{}")
        )
        self.string_or_comment = re.compile(rf"({STRING})|{comment}", re.DOTALL)


C_COMMENTS = Syntax("/", r"//[^\n]*+|/\*.*?\*/", r"/(?![/*])")


class Piece(NamedTuple):
    """The text, without comments, up to a `stop`: one of `;{}`, or nothing where the file ends."""

    text: str
    stop: str
    place: Place

    def unexpected(self, wanted: str) -> ModelError:
        """The error for a piece that is not what the format wants here."""
        found = " ".join(self.text[:200].split()) + self.stop
        if self.stop:
            return ModelError(f"expected {wanted}, not {quoted(found)}", place=self.place)
        where = f"in {quoted(found)}" if found else "too soon"
        return ModelError(f"the file ends {where}: expected {wanted}", place=self.place)


class Scanner:
    """Hands out a text's pieces in order."""

    def __init__(self, text: str, source: str, syntax: Syntax) -> None:
        self._text = with_line_feeds(text)
        self._source, self._syntax = source, syntax
        self._position = self._counted = 0
        self._line = 1

    def piece(self, *, whole_body: bool = False) -> Piece:
        """The text up to the next semicolon or brace, or with `whole_body` the next brace."""
        pattern = self._syntax.body if whole_body else self._syntax.piece
        found = pattern.match(self._text, self._position)
        assert found is not None  # each part of the pattern may be empty
        text, stop = found.groups()
        if stop not in ";{}":
            opened = "quotation mark" if stop == '"' else "comment"
            cause = f"a {opened} opens here or earlier and is never closed"
            raise ModelError(cause, place=self._place(found.start(2)))
        if self._syntax.mark in text:
            text = self._syntax.string_or_comment.sub(_without_comment, text)
        self._position = found.end()
        return Piece(text, stop, self._place(found.start(1)))

    def take(self, pattern: re.Pattern[str]) -> Piece | None:
        """The pattern's two groups as a piece, if the text goes on that way."""
        found = pattern.match(self._text, self._position)
        if found is None:
            return None
        self._position = found.end()
        return Piece(found[1], found[2], self._place(found.start(1)))

    def _place(self, position: int) -> Place:
        if position == len(self._text) > self._counted:
            position -= 1  # the last line feed starts no line
        self._line += self._text.count("\n", self._counted, position)
        self._counted = position
        return Place(self._source, self._line)


def _without_comment(found: re.Match[str]) -> str:
    return found[1] or " " + "\n" * found[0].count("\n")


def with_line_feeds(text: str) -> str:
    """The text with each CRLF or CR as LF."""
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def place_in(text: str, position: int, start: Place) -> Place:
    """The place of a position in a text that begins at `start`."""
    lines = text.count("\n", 0, position)
    return Place(start.file, (start.line or 1) + lines) if lines or not start.line else start


def unquote(word: str) -> str:
    """A bare word as it is, or the text of a string. A backslash can continue a line."""
    if not word.startswith('"'):
        return word
    if "\\" not in word:
        return word[1:-1]
    return re.sub(
        r"\\(?:\n[ \t]*|(.))",
        lambda found: _ESCAPES.get(found[1], found[0]) if found[1] else "",
        word[1:-1],
    )


def quote(text: str) -> str:
    """The reverse of `unquote`."""
    return f'"{text.translate(_ESCAPED)}"'
