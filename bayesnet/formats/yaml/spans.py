"""Where a YAML text has each of its values, anchors and comments."""

import re
from bisect import bisect_left
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, Literal

import yaml

from bayesnet.formats.yaml.tree import Parser

_COMMENT = re.compile(r"#[^\r\n]*")
_LINE_END = re.compile(r"\r\n?|\n")


@dataclass(eq=False, slots=True)
class Span:
    """A value, from its anchor to its last character."""

    kind: Literal["scalar", "list", "mapping", "alias"]
    start: int
    end: int
    line_start: int
    anchor: str | None
    text: str = ""  # of a scalar
    is_block: bool = False
    children: list["Span"] = field(default_factory=list)
    key: "Span | None" = None  # if it is a value in a mapping
    target: "Span | None" = None  # of an alias

    @property
    def first(self) -> "Span":
        """What it starts with, as an entry or an item."""
        return self.key or self

    @property
    def name(self) -> str:
        """Its key. A list of states names a row as they do with commas between them."""
        key = self.first.target or self.first
        return ", ".join(part.text for part in key.children or [key])


class Document:
    """A network that the reader has accepted. `anchored` has its anchors and aliases, in order."""

    def __init__(self, text: str) -> None:
        self.newline = next((end for end in ("\r\n", "\r") if end in text), "\n")
        self.mark = "\ufeff" if text.startswith("\ufeff") else ""
        self.added_end = "" if text.endswith(("\n", "\r")) else self.newline
        self.text = text.removeprefix(self.mark) + self.added_end
        self.comments = comments(self.text)
        self.anchored: list[Span] = []
        self._by_anchor: dict[str | None, Span] = {}
        self._events: Any = yaml.parse(self.text, Parser)
        self.root = self._span(next(e for e in self._events if isinstance(e, yaml.NodeEvent)))
        self.variables = next(each for each in self.root.children if each.name == "variables")

    def _span(self, event: Any) -> Span:
        start = event.start_mark.index
        line_start = start - event.start_mark.column
        span = Span("scalar", start, event.end_mark.index, line_start, event.anchor)
        if event.anchor:
            self.anchored.append(span)
        if isinstance(event, yaml.AliasEvent):
            span.kind, span.target = "alias", self._by_anchor[event.anchor]
            return span
        self._by_anchor[event.anchor] = span
        if isinstance(event, yaml.CollectionStartEvent):
            self._fill(span, event)
        elif event.style in ("|", ">"):
            span.text, span.is_block = event.value, True
            span.end = start + len(self.text[start : span.end].rstrip())
        else:
            span.text = event.value if event.style else event.value.strip()
        return span

    def _fill(self, span: Span, opening: Any) -> None:
        span.kind = "mapping" if isinstance(opening, yaml.MappingStartEvent) else "list"
        span.is_block = not opening.flow_style
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            child = self._span(event)
            if span.kind == "mapping":
                key, child = child, self._span(next(self._events))
                child.key = key
            span.children.append(child)
        closing: Any = event
        span.end = span.children[-1].end if span.is_block else closing.end_mark.index


def comments(text: str) -> list[slice]:
    """Where the comments are. After a fault in the YAML, every `#` counts as one."""
    if "#" not in text:
        return []
    found: list[re.Match[str]] = []
    position = 0
    tokens: Any = yaml.scan(text, Parser)
    with suppress(yaml.YAMLError):
        for token in tokens:
            if token.id == yaml.ScalarToken.id:
                start = token.start_mark.index
                body = line_end(text, start) if token.style in ("|", ">") else start
                found += _COMMENT.finditer(text, position, body)
                position = token.end_mark.index
    return [slice(*match.span()) for match in (*found, *_COMMENT.finditer(text, position))]


def line_end(text: str, position: int) -> int:
    """Where the next line starts."""
    found = _LINE_END.search(text, position)
    return found.end() if found else len(text)


def between(parts: list[Any], start: int, end: int) -> list[Any]:
    """Those of some spans or slices, which are in order, that start in a stretch of the text."""
    low, high = (bisect_left(parts, edge, key=attrgetter("start")) for edge in (start, end))
    return parts[low:high]
