"""The edits that bring typed text up to date, by a three-way comparison.

`old` and `new` are what the writer makes of a value as it was loaded and as it is. Where the two
agree the typed text stays, however it is spelled, and so do the aliases of an anchor.
"""

from collections import defaultdict
from enum import IntEnum
from typing import Any, NamedTuple

from bayesnet.formats.yaml.spans import Document, Span, between
from bayesnet.formats.yaml.tree import parse
from bayesnet.formats.yaml.writer import Tree, flow

_EMPTY = {"parents": "[]", "description": '""', "label": '""', "group": '""', "unit": '""'}


class Reach(IntEnum):
    """How much of a declaration is written afresh."""

    CHANGED_VALUES = 0
    CHANGED_KEYS = 1
    ALL_KEYS = 2


class Edit(NamedTuple):
    """One entry or item of the new text. With only `typed`, it stays as it is."""

    typed: Span | None
    key: str | None = None  # its name, where that is new
    new: Tree | str | None = None  # what replaces its value
    inner: "list[Edit] | None" = None  # or else its value's entries or items, edited in turn
    overrides: Tree | None = None  # or else the keys that follow it, once it is merged in by `<<`

    @property
    def name(self) -> str:
        return self.key or (self.typed.name if self.typed else "")


def key_edits(typed: Span, old: Tree, new: Tree, reach: int) -> Edit:
    """For a variable's keys or the network's. Some are implied, so either side may lack one."""
    if typed.kind != "mapping" or not (typed.children and new):
        return Edit(typed) if old == new and not reach else Edit(typed, new=new)
    edits = {}
    for child in typed.children:
        name = child.name
        if name not in new:
            if name not in old and not reach:
                edits[name] = Edit(child)
        elif name not in old or reach == Reach.ALL_KEYS or (reach and old[name] != new[name]):
            edits[name] = Edit(child, new=new[name])
        else:
            edits[name] = _value_edit(child, old[name], new[name])
    return _with_inner(typed, _with_added(edits, {} if reach else old, new), new)


def _value_edit(typed: Span, old: Tree | str, new: Tree | str) -> Edit:
    if old == new:
        return Edit(typed)
    inner = None
    if typed.children:
        before, after = _opened(old), _opened(new)
        if typed.kind == "mapping" and isinstance(before, dict) and isinstance(after, dict):
            inner = _entry_edits(typed, before, after)
        elif typed.kind == "list" and isinstance(before, list) and isinstance(after, list):
            inner = _item_edits(typed, before, after)
    return _with_inner(typed, inner, new)


def _with_inner(typed: Span, inner: list[Edit] | None, new: Tree | str) -> Edit:
    if not inner:
        return Edit(typed, new=new)
    return Edit(typed, inner=None if inner == list(map(Edit, typed.children)) else inner)


def _entry_edits(typed: Span, old: Tree, new: Tree) -> list[Edit] | None:
    """None if the typed keys are not the writer's. A new key in a lost one's place renames it."""
    nests = [len(_parts(child.name)) for child in typed.children if child.kind == "mapping"]
    if nests:
        old, new = _nested(old, min(nests)), _nested(new, min(nests))
    renamed = {}
    if len(old) == len(new):
        renamed = {a: b for a, b in zip(old, new, strict=True) if a not in new and b not in old}
    as_written, edits = {_parts(name): name for name in old}, {}
    for child in typed.children:
        was = as_written.get(_parts(child.name))
        if was is None:
            return None
        if (name := renamed.get(was, was)) in new:
            edits[name] = _value_edit(child, old[was], new[name])._replace(key=renamed.get(was))
    return _with_added(edits, old, new)


def _item_edits(typed: Span, old: list[str], new: list[str]) -> list[Edit] | None:
    """Items change in place, unless some have moved, come or gone. Then they go by their text."""
    if len(old) != len(typed.children) or any(child.is_block for child in typed.children):
        return None
    if len(old) == len(new) and sorted(old) != sorted(new):
        return list(map(_value_edit, typed.children, old, new))
    spare = defaultdict(list)
    for text, child in zip(old[::-1], typed.children[::-1], strict=True):
        spare[text].append(child)
    return [Edit(spare[text].pop()) if spare[text] else Edit(None, new=text) for text in new]


def _with_added(edits: dict[str, Edit], old: Tree, new: Tree) -> list[Edit]:
    """The typed entries in their order, and each new one after the one that it follows in `new`."""
    added: dict[str | None, list[Edit]] = defaultdict(list)
    last = None
    for name, value in new.items():
        if name in edits:
            last = name
        elif old.get(name) != value:
            added[last].append(Edit(None, name, value))
    return added[None] + [each for name, edit in edits.items() for each in (edit, *added[name])]


def _opened(value: Tree | str) -> Any:
    """A value that the writer put on one line, as its entries or items."""
    if not isinstance(value, str) or not value.startswith(("[", "{")):
        return value
    parsed = parse(value, "")
    if isinstance(parsed, dict):
        return {str(name): flow(each) for name, each in parsed.items()}
    return list(map(flow, parsed))


def _nested(rows: Tree, depth: int) -> Tree:
    """Rows that are named by several states, grouped by the first `depth` of those."""
    groups: Tree = {}
    for name, row in rows.items():
        parts = _parts(name)
        if len(parts) <= depth:
            groups[name] = row
        elif isinstance(group := groups.setdefault(", ".join(parts[:depth]), {}), dict):
            group[", ".join(parts[depth:])] = row
    return groups


def _parts(name: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in name.split(","))


def following(edit: Edit) -> Edit:
    """Without changes to what aliases and merge keys bring in, which then follows its anchor."""
    if edit.typed is None:
        return edit
    if edit.typed.target:
        return Edit(edit.typed, edit.key)
    merges = any(child.name == "<<" for child in edit.typed.children)
    inner = edit.inner and [following(each) for each in edit.inner if each.typed or not merges]
    return edit._replace(inner=inner)


def overrides(old: Tree, new: Tree) -> Tree:
    """The keys that, after `old` is merged in, make it `new`. Empty if one cannot be taken back."""
    lost = {key: _EMPTY.get(key) for key in old if key not in new}
    changed = {key: value for key, value in new.items() if old.get(key) != value}
    return lost | changed if all(lost.values()) else {}


def overriding(
    document: Document, edits: dict[str, Edit], changes: dict[str, Tree]
) -> dict[str, Edit]:
    """The variables' edits. One that later aliases borrow from stays, and `changes` override it."""
    borrowed, edits = set[Span | None](), dict(edits)
    for name, edit in reversed(list(edits.items())):
        lost = _kept(document, Edit(edit.typed)) - _kept(document, edit)
        if lost & borrowed and changes.get(name) and document.variables.is_block:
            edits[name] = edit = Edit(edit.typed, edit.key, overrides=changes[name])
        borrowed.update(span.target for span in _kept(document, edit))
    return edits


def _kept(document: Document, edit: Edit) -> set[Span]:
    """The anchors and aliases that an edit leaves as they are."""
    if edit.typed is None or edit.new is not None:
        return set()
    if edit.inner is None:
        return set(between(document.anchored, edit.typed.start, edit.typed.end))
    return {span for each in edit.inner for span in _kept(document, each)}
