"""YAML text as a tree of Text, Items and Entries, in which every scalar is text as typed.

The tree is built from the parser's events, because PyYAML's own composer recurses without a limit.
"""

import re
from typing import Any, NamedTuple

import yaml

from bayesnet.base import limits
from bayesnet.base.text import byte_size, printable, quoted
from bayesnet.errors import BayesNetError, ModelError, Place, TooLargeError
from bayesnet.model.located import Entries, Items, Text

Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HARMLESS_TAGS = {
    f"tag:yaml.org,2002:{tag}" for tag in ("str", "int", "float", "bool", "seq", "map")
}
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_USE_QUOTES = "If it is part of a name, put the name in quotes"
_ODD_SPACE = "A line has a no-break or wide space: use plain spaces"

# What people type that YAML cannot read: a pattern, and the cure. The patterns see the line before
# the fault and the fault's own, with a NUL at the place where the parser stopped.
_SLIPS = (
    (r"(?m)^[ \0-]*\t", "A line is indented with a tab: use spaces"),
    (r"(?m)(^[ \0]*|:)[\xa0\u3000]", _ODD_SPACE),
    (r"\0```", "The line is a Markdown fence: remove it"),
    (
        r"[{,] *(formula|utility): [^\n]*\0[\[{]",
        "Inside {...}, a formula with brackets needs quotes. Or put it on a line of its own",
    ),
    (
        r"(formula|utility): +(\0`|[\"'][^\n]*\0)",
        "A formula that starts with a quote or a backquote needs quotes round the whole of it",
    ),
    (
        r"[^\s,:\]] *\0\[",
        "Inside [...] or {...}, a name with brackets needs quotes. Write parents as a "
        "comma-separated string on a line of its own (parents: A[i], B), or as a block list",
    ),
    (
        r"\0[>|%@`*&!?]|[>|*&!?]\w*\0",
        "A name that starts with one of > | % @ ` * & ! ? needs quotes",
    ),
    (r"\0\t", "The line has a tab: use spaces"),
    (r"(?m)^[ \0]*\w+：", "A key, here or just above, ends in a wide colon: use a plain one"),
    (r"(?m)^[ \0]*\w+:[^\s\0]", "A key, here or just above, has no space after its colon"),
    (r": [^\n]*\0:", "Text that holds a colon and a space needs quotes"),
)


class _Anchored(NamedTuple):
    value: Any
    size: int  # its characters, with its aliases expanded
    height: int  # its levels of nesting


def parse(text: str, source: str) -> Any:
    """The file's one document, or None if it has none."""
    text = text.removeprefix("\ufeff")
    if control := yaml.reader.Reader.NON_PRINTABLE.search(text):
        line = len(_LINE_BREAK.findall(text, 0, control.start())) + 1
        cause = f"YAML does not allow the character {quoted(control[0])}. Remove it"
        raise ModelError(cause, place=Place(source, line))
    try:
        return _Composer(text, source).document()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, source) from None


def _explained(error: Any, text: str, source: str) -> BayesNetError:
    lines = _LINE_BREAK.split(text.rstrip())
    found, column = error.problem_mark.line, error.problem_mark.column
    place = Place(source, min(found + 1, len(lines)))
    if "nesting depth" in error.problem:  # the C parser looks ahead, and may get there first
        return _too_deep(place)
    cause = printable(" ".join(filter(None, [error.problem, error.context])))
    if error.context_mark and error.context_mark.line < min(found, len(lines) - 1):
        cause += f" that starts on line {error.context_mark.line + 1}"
    if found >= len(lines):
        cure = "The file ends too soon: it is cut off, or a bracket or quote is not closed"
    else:
        before = "\n".join([*lines[found - 1 : found], lines[found][:column]])
        near = f"{before[-500:]}\0{lines[found][column : column + 100]}"
        cures = (cure for slip, cure in _SLIPS if re.search(slip, near))
        cure = next(cures, "Check the indentation, colons, brackets and quotes")
    return ModelError(f"not valid YAML: {cause}. {cure}", place=place)


def _too_deep(place: Place) -> TooLargeError:
    return TooLargeError(
        f"the nesting is too deep here; the limit is {limits.NESTING} levels. "
        "Name each row by one comma-separated key",
        place=place,
    )


class _Composer:
    """An alias shares its anchor's value, but counts against the limits as a copy would."""

    def __init__(self, text: str, source: str) -> None:
        self.next_event = Parser(text).get_event
        self.place = Place(source, 1)
        self.anchors: dict[str, _Anchored | None] = {}  # None until the value is complete
        self.size = len(text)
        self.deepest = 0
        # Merging copies, so it waits until the whole file is known to be within the limits.
        self.merges: list[tuple[Entries, list[Entries]]] = []

    def document(self) -> Any:
        self.next_event()  # the start of the stream
        if isinstance(self.next_event(), yaml.StreamEndEvent):
            return None
        root = self._node(self.next_event(), 0)
        self.next_event()  # the end of the document
        if not isinstance(event := self.next_event(), yaml.StreamEndEvent):
            cause = "a second document starts here, but a file holds one network. Remove the ---"
            raise ModelError(cause, place=self._at(event))
        for entries, bases in self.merges:
            _merge(entries, bases)
        return root

    def _at(self, event: Any) -> Place:
        line = event.start_mark.line + 1
        if line != self.place.line:
            self.place = Place(self.place.file, line)
        return self.place

    def _node(self, event: Any, depth: int) -> Any:
        if event.anchor is None:
            return self._value(event, depth)[0]
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self.anchors[event.anchor] = None
        size, deepest, self.deepest = self.size, self.deepest, depth
        value, last = self._value(event, depth)
        span = last.end_mark.index - event.start_mark.index
        self.anchors[event.anchor] = _Anchored(value, span + self.size - size, self.deepest - depth)
        self.deepest = max(deepest, self.deepest)
        return value

    def _alias(self, event: Any, depth: int) -> Any:
        place, alias = self._at(event), quoted(f"*{event.anchor}")
        if event.anchor not in self.anchors:
            cause = f"the alias {alias} has no anchor before it. {_USE_QUOTES}"
            raise ModelError(cause, place=place)
        anchored = self.anchors[event.anchor]
        if anchored is None:
            cause = f"the alias {alias} is inside its own anchor, so it would never end"
            raise ModelError(cause, place=place)
        self._descend(depth + anchored.height, place)
        self.size += anchored.size
        if self.size > limits.FILE_BYTES:
            raise TooLargeError(
                f"with its aliases expanded the file takes {byte_size(self.size)} or more; the "
                f"limit is {byte_size(limits.FILE_BYTES)}. Use plates for what repeats",
                place=place,
            )
        return anchored.value

    def _descend(self, depth: int, place: Place) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > limits.NESTING:
            raise _too_deep(place)

    def _value(self, event: Any, depth: int) -> tuple[Any, Any]:
        """The value that starts at the event, and its last event."""
        place = self._at(event)
        if event.tag is not None and event.tag not in _HARMLESS_TAGS:
            cause = f"the tag {quoted(event.tag)} has no meaning in a network. {_USE_QUOTES}"
            raise ModelError(cause, place=place)
        value: Text | Items | Entries
        if isinstance(event, yaml.ScalarEvent):
            # YAML trims plain spaces only, and pasted text has no-break ones.
            value = Text(event.value if event.style else event.value.strip())
        else:
            self._descend(depth + 1, place)
            fill = self._items if isinstance(event, yaml.SequenceStartEvent) else self._entries
            value, event = fill(depth + 1)
        value.place = place
        return value, event

    def _items(self, depth: int) -> tuple[Items, Any]:
        items = Items()
        while not isinstance(event := self.next_event(), yaml.SequenceEndEvent):
            items.append(self._node(event, depth))
        return items, event

    def _entries(self, depth: int) -> tuple[Entries, Any]:
        entries = Entries()
        written: dict[Any, Place] = {}
        merged: list[Entries] = []
        while not isinstance(event := self.next_event(), yaml.MappingEndEvent):
            place = self._at(event)
            key = _hashable(self._node(event, depth), place)
            following = self.next_event()
            if isinstance(event, yaml.ScalarEvent):
                _check_key(event, following, place, entries)
            value = self._node(following, depth)
            if key == "<<" and not getattr(event, "style", None) and (bases := _bases(value)):
                merged += bases
                continue
            if key in written:
                cause = f"duplicate key {quoted(key)}: it is on line {written[key].line} too"
                raise ModelError(f"{cause}. Remove or rename one", place=place)
            written[key] = place
            entries[key] = value
        if merged:
            self.merges.append((entries, merged))
        return entries, event


def _hashable(key: Any, place: Place) -> Any:
    """A list of states may name a row, as a tuple does in Python."""
    if isinstance(key, Text):
        return key
    if isinstance(key, Items) and all(isinstance(part, Text) for part in key):
        return tuple(key)
    raise ModelError("a key is a name. Put it in quotes if it has brackets or braces", place=place)


def _check_key(key: Any, value: Any, place: Place, earlier: Entries) -> None:
    """Refuse what YAML accepts as a key, though it was not meant for one."""
    if not key.style and key.value[:1].isspace():
        cause = f"{quoted(key.value.strip())} is wrongly indented. {_ODD_SPACE}"
        raise ModelError(cause, place=place)
    if value.end_mark.index == key.end_mark.index:  # the `a` of `{a, b: 1}`
        raise ModelError(_stray_comma(key.value, earlier), place=place)


def _stray_comma(key: str, earlier: Entries) -> str:
    """Why a key has no value: a comma has cut a formula, a number or a name."""
    last, text = next(reversed(earlier.items()), ("", ""))
    is_formula = last in ("formula", "utility") and isinstance(text, Text)
    if is_formula and text.count("(") > text.count(")"):
        cause = f"the formula is cut at its comma, after {quoted(text)}, because it stands inside"
        return f"{cause} {{...}}. Put it in quotes, or on a line of its own"
    if key.isdigit():
        cure = "If it follows a decimal comma, write a point, as in 0.5. "
        cure += "If it is part of a key, put the whole key in quotes"
    else:
        cure = "Put a colon and a space after a key, "
        cure += 'and quotes round text with commas, as in {"on, yes": [0.9, 0.1]}'
    return f"{quoted(key)} stands alone inside {{...}}. {cure}"


def _merge(entries: Entries, bases: list[Entries]) -> None:
    """Apply a merge key. Own keys override merged ones, and earlier bases override later."""
    own = dict(entries)
    entries.clear()
    for base in bases:
        entries.update({k: v for k, v in base.items() if k not in own and k not in entries})
    entries.update(own)


def _bases(value: Any) -> list[Entries]:
    """The mappings that a merge key names. Before anything else, `<<` is an ordinary name."""
    bases = value if isinstance(value, Items) else [value]
    return bases if all(isinstance(base, Entries) for base in bases) else []
