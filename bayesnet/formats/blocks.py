"""Nested blocks of `name = value;`, which is the syntax of Hugin NET and of Netica DNE."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from bayesnet.base.limits import NESTING
from bayesnet.base.text import printable
from bayesnet.errors import BayesNetError, ModelError
from bayesnet.formats.draft import fault, too_deep
from bayesnet.formats.numbers import Numbers, rows
from bayesnet.formats.scanner import STRING, Piece, Scanner, place_in, quote, unquote

_ATTRIBUTE = re.compile(r"([^\s=]++)\s*+=\s*+")
_STRING = re.compile(STRING, re.DOTALL)
_WORD = re.compile(rf'{STRING}|[^\s,()"]++', re.DOTALL)
_ENTRY = re.compile(rf"{_WORD.pattern}|(?<=[(,])\s*+(?=,)", re.DOTALL)
_PARENTHESIS = re.compile("[()]")
_STEPS = {"(": 1, ")": -1}
_UNGROUPED = str.maketrans("(),", "   ")


class Section(NamedTuple):
    """`header { ... }`. Attributes are read on request, so unknown ones may hold anything."""

    header: Piece
    attributes: dict[str, list[Piece]]  # by name in lower case
    blocks: list["Section"]
    unquote: Callable[[str], str]

    @property
    def keyword(self) -> str:
        """The header's first word, in lower case."""
        return "".join(self.header.text.lower().split()[:1])

    @property
    def name(self) -> str:
        """The rest of the header."""
        return " ".join(self.header.text.split()[1:])

    def error(self, cause: str) -> ModelError:
        return fault(self.name, cause, self.header.place)

    def label(self, name: str) -> str:
        """How a message names an attribute."""
        return f"{printable(' '.join(self.header.text.split()))}, {name}"

    def get(self, name: str) -> Piece | None:
        """What stands after the attribute's equals sign, if the block has it."""
        pieces = self.attributes.get(name.lower())
        if pieces and len(pieces) > 1:
            raise ModelError(f"{self.label(name)} is given twice", place=pieces[1].place)
        return pieces[0] if pieces else None

    def _list(self, name: str) -> str:
        """The text of an attribute, once its parentheses are checked; or nothing."""
        if (value := self.get(name)) is None:
            return ""
        bare = _STRING.sub("", value.text) if '"' in value.text else value.text
        if "=" in bare:
            raise fault(self.label(name), "a ; is missing after it", value.place)
        if bare.count("(") == bare.count(")") <= 1 and bare.find("(") <= bare.find(")"):
            return value.text
        depths = list(accumulate(map(_STEPS.__getitem__, _PARENTHESIS.findall(bare)), initial=0))
        if max(depths) > NESTING:
            raise too_deep(value.place)
        if min(depths) < 0 or depths[-1]:
            raise fault(self.label(name), "the parentheses do not match", value.place)
        return value.text

    def numbers(self, name: str) -> Numbers:
        """The numbers of an attribute that it has. Parentheses only group them."""
        return Numbers(self._list(name).translate(_UNGROUPED), self.attributes[name][0].place)

    def words(self, name: str) -> list[str]:
        """The names or strings of a list, however deeply it is nested."""
        return list(map(self.unquote, _WORD.findall(self._list(name))))

    def entries(self, name: str) -> list[str]:
        """As `words`, but nothing before a comma is an empty entry, which keeps its place."""
        return [self.unquote(word.strip()) for word in _ENTRY.findall(self._list(name))]

    def text(self, name: str) -> str:
        """An attribute that is one word or string, or nothing."""
        return " ".join(self.words(name))

    def extra(self, name: str) -> list[str]:
        """The entries of an attribute that no probability rests on. A damaged one has none."""
        try:
            return self.entries(name) if name.lower() in self.attributes else []
        except BayesNetError:
            return []

    def extra_text(self, name: str) -> str:
        return " ".join(self.extra(name))

    def inner(self, keyword: str) -> list["Section"]:
        return [block for block in self.blocks if block.keyword == keyword]


def read_blocks(scanner: Scanner, unquote: Callable[[str], str] = unquote) -> list[Section]:
    """The file's outermost blocks."""
    blocks = []
    while (piece := scanner.piece()).text or piece.stop:
        if piece.stop == "{":
            blocks.append(_read_block(scanner, Section(piece, {}, [], unquote), depth=1))
        elif piece.text or piece.stop != ";":
            raise piece.unexpected("a block, such as node NAME {")
    return blocks


def _read_block(scanner: Scanner, block: Section, depth: int) -> Section:
    header = block.header
    if depth > NESTING:
        raise too_deep(header.place)
    while (piece := scanner.piece()).text or piece.stop != "}":
        if piece.stop == "{":
            inner = Section(piece, {}, [], block.unquote)
            block.blocks.append(_read_block(scanner, inner, depth + 1))
        elif piece.stop == ";" and (found := _ATTRIBUTE.match(piece.text)):
            place = place_in(piece.text, found.end(), piece.place)
            value = Piece(piece.text[found.end() :], ";", place)
            block.attributes.setdefault(found[1].lower(), []).append(value)
        elif piece.text or piece.stop != ";":
            raise piece.unexpected(f"NAME = VALUE; or a }} for the {{ of line {header.place.line}")
    return block


def text_attributes(
    indent: str, quote: Callable[[str], str] = quote, /, **attributes: str
) -> Iterator[str]:
    """A line of `name = "text";` for each of these that is not empty."""
    return (f"{indent}{name} = {quote(text)};" for name, text in attributes.items() if text)


def table_attributes(indent: str, separator: str, **tables: np.ndarray | None) -> Iterator[str]:
    """`name = (…);` for each of these that there is, with a level of parentheses for each axis."""
    for name, table in tables.items():
        if table is None:
            continue
        spans = [1, *np.cumprod(table.shape[-2::-1]).tolist()]
        opening = len(spans)
        yield f"{indent}{name} ="
        for done, row in enumerate(rows(table, separator), 1):
            closing = sum(done % span == 0 for span in spans)
            end = ";" if done == spans[-1] else separator.strip()
            yield f"{indent * 2}{'(' * opening:>{len(spans)}}{row}{')' * closing}{end}"
            opening = closing
