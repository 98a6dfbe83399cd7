"""Making edits to a YAML text, so that all the rest of it stays byte for byte."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from bayesnet.formats.yaml.edits import Edit
from bayesnet.formats.yaml.spans import Document, Span, between, line_end
from bayesnet.formats.yaml.tree import parse
from bayesnet.formats.yaml.writer import Tree, flow, lines, scalar

Pieces = list[slice | str]
"""Parts of the old text, and new text."""

_ROWS_IN_A_LINE = 3


def patched(document: Document, root: Edit, *, aliases_follow: bool = False) -> str:
    """The edited text. No comment is lost, but those of the variables that are removed."""
    patch, typed = _Patch(document), document.root
    if typed.is_block:
        start, end = typed.children[0].first.line_start, line_end(document.text, typed.end)
        pieces = [slice(0, start), *patch.block(root, start)]
    else:
        end, pieces = typed.end, [slice(0, typed.start), *patch.inline(root)]
    pieces = patch.with_comments(0, end, [*pieces, slice(end, len(document.text))], "")
    if aliases_follow:
        patch.changed.clear()
    return document.mark + "".join(patch.spelled(pieces)).removesuffix(document.added_end)


class _Patch:
    def __init__(self, document: Document) -> None:
        self.document, self.text = document, document.text
        self.changed: set[Span] = set()
        self.dropped: set[int] = set()  # where the comments of removed variables start

    def block(self, edit: Edit, start: int) -> Pieces:
        """The lines of a block mapping or list, each entry with the comments above it."""
        assert edit.typed is not None and edit.inner is not None
        self.changed.add(edit.typed)
        first, staying = edit.typed.children[0].first, {each.typed for each in edit.inner}
        indent = self.text[first.line_start : first.start].replace("? ", "")
        above: dict[Span | None, Pieces] = {}
        waiting: Pieces = []  # what is left of the entries that go, for the next that stays
        for child in edit.typed.children:
            end = line_end(self.text, child.end)
            if child in staying:
                above[child], waiting = [*waiting, slice(start, child.first.line_start)], []
            elif edit.typed is self.document.variables:
                waiting += self._above_removed(child, start, end)
            else:
                waiting += self.with_comments(start, end, [], indent)
            start = end
        pieces: Pieces = []
        for each in edit.inner:
            pieces += above.get(each.typed, []) + self._entry(each, indent)
        return pieces + waiting

    def _above_removed(self, variable: Span, top: int, end: int) -> Pieces:
        """A variable takes its comments with it: those inside it, and up to an empty line above."""
        above = self.text[top : variable.first.line_start].splitlines(keepends=True)
        while above and above[-1].strip():
            above.pop()
        own = top + len("".join(above))
        self.dropped.update(comment.start for comment in self._comments(own, end))
        return [slice(top, own)] if self._comments(top, own) else []

    def _entry(self, edit: Edit, indent: str) -> Pieces:
        typed = edit.typed
        if typed is None:
            return [*lines({edit.key: edit.new}, indent)] if edit.key else [f"{indent}{edit.new}\n"]
        first, end = typed.first, line_end(self.text, typed.end)
        if edit == Edit(typed):
            return [slice(first.line_start, end)]
        start, below = slice(first.line_start, first.start), line_end(self.text, first.end)
        key = slice(first.start, first.end) if edit.key is None else scalar(edit.key)
        beside = [piece for each in self._comments(first.end, below) for piece in ("  ", each)]
        if edit.overrides:
            merged = [f":\n{indent}  <<", slice(first.end, below), *self._indented(below, end)]
            pieces = [start, key, *merged, *lines(edit.overrides, f"{indent}  ")]
        elif edit.inner and typed.is_block:
            pieces = [start, key, slice(first.end, below), *self.block(edit, below)]
        elif edit.inner and typed.end < below and _is_crowded(edit.inner):
            pieces = [start, key, ":", *beside, "\n", *self._unfolded(edit.inner, f"{indent}  ")]
        elif edit.new is None or _fits_in_place(edit.new, typed):
            pieces = [start, *self._pair(edit, edit.new), slice(typed.end, end)]
        else:
            head, _, rest = "".join(lines({edit.name: edit.new}, indent)).partition("\n")
            pieces = [head, *beside, f"\n{rest}"]
        return self.with_comments(first.line_start, end, pieces, indent)

    def _indented(self, start: int, end: int) -> Iterator[slice | str]:
        while start < end:
            line = slice(start, line_end(self.text, start))
            yield "  " if self.text[line].strip("\r\n") else ""
            yield line
            start = line.stop

    def _unfolded(self, entries: list[Edit], indent: str) -> Iterator[slice | str]:
        """A mapping that has outgrown its one line, as a block."""
        for each in entries:
            if each.new is None:
                yield from [indent, *self._pair(each), "\n"]
            else:
                yield from lines({each.name: each.new}, indent)

    def _pair(self, edit: Edit, text: Any = None) -> Pieces:
        """An entry or an item on its own line or, without the `text` of its value, in brackets."""
        typed, value = edit.typed, [text] if text else self.inline(edit)
        if typed is None or typed.key is None:
            return value if edit.key is None else [f"{flow(edit.key)}: ", *value]
        key = slice(typed.key.start, typed.key.end) if edit.key is None else scalar(edit.key)
        colon = slice(typed.key.end, typed.start) if typed.end > typed.start else ": "
        return [key, colon, *value]

    def inline(self, edit: Edit) -> Pieces:
        """A value that is kept, or that is in flow style."""
        typed = edit.typed
        if typed is None or edit.new is not None:
            return [flow(parse("".join(lines({"_": edit.new}, "")), "")["_"])]
        if edit.inner is None:
            return [slice(typed.start, typed.end)]
        self.changed.add(typed)
        commas: dict[Span | None, slice] = {
            b: slice(a.end, b.first.start) for a, b in pairwise(typed.children)
        }
        pieces: Pieces = [slice(typed.start, typed.children[0].first.start)]
        for position, each in enumerate(edit.inner):
            if position:
                pieces.append(commas.get(each.typed, ", "))
            pair = self._pair(each)
            pieces += [flow(each.key), *pair[1:]] if each.typed and each.key else pair
        return [*pieces, slice(typed.children[-1].end, typed.end)]

    def _comments(self, start: int, end: int) -> list[slice]:
        return between(self.document.comments, start, end)

    def with_comments(self, start: int, end: int, pieces: Pieces, indent: str) -> Pieces:
        """The pieces, after a line for each comment in this stretch that they leave out."""
        found = [each for each in self._comments(start, end) if each.start not in self.dropped]
        parts = [piece for piece in pieces if isinstance(piece, slice)] if found else []
        kept = {each.start for part in parts for each in self._comments(part.start, part.stop)}
        margin, stranded = indent.partition("-")[0], [c for c in found if c.start not in kept]
        return [piece for comment in stranded for piece in (margin, comment, "\n")] + pieces

    def spelled(self, pieces: Pieces) -> Iterator[str]:
        """The pieces as text. An anchor whose value has changed moves to its first alias."""
        text, live = self.text, dict[str | None, Span]()
        aliased = {span.target for span in self.document.anchored}
        for piece in pieces:
            if isinstance(piece, str):
                yield piece.replace("\n", self.document.newline)
                continue
            position = piece.start
            for span in between(self.document.anchored, piece.start, piece.stop):
                if span.target is not None and live.get(span.anchor) is not span.target:
                    yield f"{text[position : span.start]}&{span.anchor} {_copied(span)}"
                    position, live[span.anchor] = span.end, span.target
                elif span in self.changed and span in aliased:
                    mark = text.index("&", span.start)
                    yield text[position:mark].removesuffix(" " if span.is_block else "")
                    position = mark + len(f"&{span.anchor}") + (not span.is_block)
                elif span.target is None:
                    live[span.anchor] = span
            yield text[position : piece.stop]


def _is_crowded(edits: list[Edit]) -> bool:
    return any(isinstance(each.new, dict) and len(each.new) > _ROWS_IN_A_LINE for each in edits)


def _fits_in_place(new: Tree | str, typed: Span) -> bool:
    is_line = isinstance(new, str) and "\n" not in new
    return is_line and typed.end > typed.start and not typed.is_block


def _copied(span: Span) -> str:
    """A typed value in flow style, with its aliases spelled out."""
    span = span.target or span
    if span.kind == "scalar":
        return "<<" if span.text == "<<" else flow(span.text)
    items = (f"{_copied(c.key)}: {_copied(c)}" if c.key else _copied(c) for c in span.children)
    return ("[{}]" if span.kind == "list" else "{{{}}}").format(", ".join(items))
