"""Edits that leave the aliases of an anchor as they were typed."""

from bayesnet.formats.yaml.edits import Edit
from bayesnet.formats.yaml.spans import Document, Span, between
from bayesnet.formats.yaml.writer import Tree

_EMPTY = {"parents": "[]", "description": '""', "label": '""', "group": '""', "unit": '""'}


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
