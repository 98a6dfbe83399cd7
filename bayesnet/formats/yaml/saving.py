"""A network as YAML: the text that it was loaded from, if any, with what has changed since."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from copy import copy

from bayesnet.errors import BayesNetError, ModelError, unwarned
from bayesnet.formats.yaml.edits import Edit, Reach, following, key_edits, overrides, overriding
from bayesnet.formats.yaml.patching import patched
from bayesnet.formats.yaml.reader import read
from bayesnet.formats.yaml.spans import Document, Span
from bayesnet.formats.yaml.writer import Tree, flow, network_tree, variable_tree, write
from bayesnet.language import shapes
from bayesnet.language.keys import FORMAT, KEYS
from bayesnet.model.model import Model, Source
from bayesnet.model.plates import split_indices
from bayesnet.model.variable import Variable
from bayesnet.reading.declaration import read_number

_NETWORK = ""  # among the names of variables, it stands for the network's own keys
_SPELLED = re.compile(r"[\d.]+( ?/ ?[\d.]+|[eE][-+]?\d+)")
_IN_A_ROW = re.compile(r"(?:^|(?<=\[)|(?<=[,:] ))[-+.\de]+(?=[,\]}]|$)")


def text_of(model: Model) -> str:
    """Each attempt is read back. A declaration that comes out wrong has more of it rewritten."""
    source = model.source
    if source is None or _is_as_saved(source):
        return write(model)
    model.check_resolved()
    document, reaches = Document(source.text), Counter[str]()
    if document.anchored:  # after a renaming, what an alias means changes just as its anchor does
        edits, _ = _variable_edits(model, source, document, reaches)
        root = following(_root_edit(model, source, document, edits, Reach.CHANGED_VALUES))
        if not _misread(model, text := patched(document, root, aliases_follow=True), edits):
            return text
    while max(reaches.values(), default=0) <= Reach.ALL_KEYS:
        edits = overriding(document, *_variable_edits(model, source, document, reaches))
        text = patched(document, _root_edit(model, source, document, edits, reaches[_NETWORK]))
        if not (wrong := _misread(model, text, edits)):
            return text
        reaches.update(wrong)
    return "".join(f"{document.text[comment]}\n" for comment in document.comments) + write(model)


def _is_as_saved(source: Source) -> bool:
    """Whether nothing was typed into the text, so that there is nothing to keep."""
    return source.text.startswith(f"format: {FORMAT}\n") and source.text == write(source.loaded)


def _variable_edits(
    model: Model, source: Source, document: Document, reaches: Counter[str]
) -> tuple[dict[str, Edit], dict[str, Tree]]:
    """Each variable's edit, in the new order, and the keys that could stand in for it."""
    loaded, listed = source.loaded, document.variables.children
    typed = {split_indices(each.name)[0] if loaded.plates else each.name: each for each in listed}
    edits, changes = {}, {}
    for variable in _in_order(model, source, list(typed)):
        name, reach = source.typed_name(variable.name), reaches[variable.name]
        if name not in typed:
            edits[variable.name] = Edit(None, variable.label, variable_tree(variable, model))
            continue
        edit = Edit(typed[name])
        if reach or not _is_untouched(variable, model, loaded):
            spellings = {} if reach else dict(_spellings(typed[name]))
            old = _respelled(variable_tree(loaded.declared(name), loaded), spellings)
            new = _respelled(variable_tree(variable, model), spellings)
            edit = key_edits(typed[name], old, new, reach)
            changes[variable.name] = {} if reach else overrides(old, new)
        edits[variable.name] = edit._replace(key=variable.label if name != variable.name else None)
    return edits, changes


def _spellings(typed: Span) -> Iterator[tuple[str, str]]:
    """For each number that was typed like `1/3000` or `1e-4`: the writer's text, and that one."""
    if _SPELLED.fullmatch(typed.text):
        with suppress(ModelError):
            yield flow(read_number(typed.text, "")), typed.text
    for child in typed.children:
        yield from _spellings(child)


def _respelled(tree: Tree, spellings: dict[str, str], *, in_table: bool = False) -> Tree:
    """The tree with those numbers as typed, wherever in its tables they have moved to."""
    respelled = copy(tree)
    for name, value in tree.items() if spellings else ():
        holds_rows = in_table or KEYS[name].shape is shapes.TABLE
        if holds_rows and isinstance(value, dict):
            respelled[name] = _respelled(value, spellings, in_table=True)
        elif holds_rows:
            respelled[name] = _IN_A_ROW.sub(lambda n: spellings.get(n[0], n[0]), value)
    return respelled


def _root_edit(
    model: Model, source: Source, document: Document, edits: dict[str, Edit], reach: int
) -> Edit:
    root, listed = document.root, document.variables
    old, new = network_tree(source.loaded), network_tree(model)
    old["variables"] = new["variables"] = ""
    old.pop("format", None)
    for plate in source.resized:
        old["plates"][plate] = ""
    variables = Edit(listed, inner=list(edits.values())) if edits else Edit(listed, new={})
    inner = key_edits(root, old, new, reach).inner or map(Edit, root.children)
    return Edit(root, inner=[variables if each.typed is listed else each for each in inner])


def _in_order(model: Model, source: Source, typed: list[str]) -> list[Variable]:
    """The typed order, in which utilities may stand anywhere, as far as the model keeps to it."""
    places = {name: place for place, name in enumerate(typed)}
    order = {}
    for holder in (model.variables, model.utilities):
        last = -1
        for variable in holder.values():
            place = places.get(source.typed_name(variable.name), -1)
            order[variable] = last = place if place > last else len(typed)
    return sorted(order, key=order.__getitem__)


def _is_untouched(variable: Variable, model: Model, loaded: Model) -> bool:
    family = (variable.name, *(parent.name for parent in variable.parents))
    return all(
        model.declared(name) is (loaded.variables.get(name) or loaded.utilities.get(name))
        for name in family
    )


def _misread(model: Model, text: str, edits: dict[str, Edit]) -> list[str]:
    """The variables that do not come back as they are, however their rows are abbreviated."""
    try:
        with unwarned():
            again = read(text, "")
    except BayesNetError:
        return [name for name, edit in edits.items() if edit != Edit(edit.typed)] or [_NETWORK]
    names = [*model.variables, *model.utilities]
    if network_tree(model) != network_tree(again) or names != [*again.variables, *again.utilities]:
        return [_NETWORK]
    return [name for name in names if _meaning(model, name) != _meaning(again, name)]


def _meaning(model: Model, name: str) -> object:
    variable = model.declared(name).changed(shorthand={})
    return variable.parents, variable_tree(variable, model)
