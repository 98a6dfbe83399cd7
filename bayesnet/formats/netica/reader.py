"""Reading a DNE file: its nodes, and how they are shown."""

import re
from collections import defaultdict
from functools import partial
from itertools import islice, zip_longest
from typing import Any

from bayesnet.base.text import quoted
from bayesnet.errors import ModelError
from bayesnet.formats.blocks import Section, read_blocks
from bayesnet.formats.draft import Draft, fault, unsupported
from bayesnet.formats.levels import bin_keys, distinct, interval_names, value_keys
from bayesnet.formats.netica import strings, tables
from bayesnet.formats.numbers import ReadTable, read_point
from bayesnet.formats.scanner import C_COMMENTS, Scanner
from bayesnet.model.model import Model
from bayesnet.model.variable import Kind

_NODE = re.compile(r"(?:define\s++)?node\b", re.IGNORECASE)
_KINDS: dict[str, Kind] = {"NATURE": "chance", "DECISION": "decision", "UTILITY": "utility"}
_CONSTANTS = ("CONSTANT", "ASSUME")  # the second is the older name
# A node's fields: those that are read, those that Netica works out or keeps for itself, and those
# that are part of the model. Any other is an annotation.
_READ = "kind discrete chance numstates states statetitles levels parents delays probs functable"
_READ += " numcases title comment units"
_OWN = "belief measure whenchanged eqndirty experbase locked inputs persist expectedvalue"
_KNOWN = frozenset(f"{_READ} {_OWN}".split())
_DROPPED = {
    "equation": "equations",
    **dict.fromkeys(("evidence", "likelihood", "value"), "saved findings"),
}
_ANNOTATIONS = {"statecomments": "comments on states", "fading": "fading factors"}
_COLOR_ALONE = re.compile("Color_[0-9a-f]{6}")  # the name of a node-set that is no group
_STATES_WITHOUT_A_TABLE = 256
_NO_NUMBERS = re.compile(r"[\s(]*+(?:(?:@undef|\*)[\s(),]*+)++")


def read(text: str, source: str) -> Model:
    draft = Draft(source)
    for number, net in enumerate(read_blocks(Scanner(text, source, C_COMMENTS), strings.unquote)):
        if number:
            raise net.header.unexpected("the end of the file, after its one network")
        name = _name(net, "bnet")
        draft.name, draft.description = net.text("title") or name, net.text("comment")
        if net.inner("user"):
            draft.annotations.add("network's user fields")
        _read_nodes(draft, net)
    return draft.model()


def _read_nodes(draft: Draft, net: Section) -> None:
    nodes = [b for b in net.blocks if _NODE.match(b.header.text) or "kind" in b.attributes]
    linked = {parent for node in nodes for parent in node.words("parents")}
    looks = _looks(draft, net)
    for node in nodes:
        kind, place = node.text("kind").upper() or "NATURE", node.header.place
        if node.header.text.lower().startswith("define"):
            cause = "inheritance (define node) is not supported. Save the file again from Netica"
            raise ModelError(cause, place=place)
        name = _name(node, "node", "param")
        if kind in _KINDS:
            _read_node(draft, node, _KINDS[kind], looks[name])
        elif kind in _CONSTANTS and name not in linked and not node.words("parents"):
            draft.annotations.add("notes and constants", name)
        else:
            raise unsupported(name, f"{kind.lower()} nodes", place)


def _looks(draft: Draft, net: Section) -> dict[str, dict[str, str]]:
    """The `group` and `color` that node-sets give. Of several, the last in `visual` prevails."""
    shown = [each for visual in net.inner("visual")[:1] for each in visual.inner("nodeset")]
    colors = defaultdict(str, {each.name: _color(each) for each in shown})
    ranks = {name: (bool(color), rank) for rank, (name, color) in enumerate(colors.items())}
    looks: dict[str, dict[str, str]] = defaultdict(dict)
    for node_set in sorted(net.inner("nodeset"), key=lambda s: ranks.get(s.name, (False, -1))):
        for member in node_set.extra("nodes"):
            looks[member]["color"] = colors[node_set.name]
            if not _COLOR_ALONE.fullmatch(node_set.name):
                if "group" in looks[member]:
                    draft.annotations.add("further node-sets", member)
                looks[member]["group"] = node_set.name
    return looks


def _color(node_set: Section) -> str:
    found = re.fullmatch("0x([0-9a-f]{1,8})", node_set.extra_text("color").lower())
    if not found or node_set.extra_text("disabled") == "1":
        return ""
    return f"#{int(found[1], 16) & 0xFFFFFF:06x}"


def _name(block: Section, *keywords: str) -> str:
    if block.keyword not in keywords or len(block.name.split()) != 1:
        raise block.header.unexpected(f"{keywords[0]} NAME {{")
    return block.name


def _read_node(draft: Draft, node: Section, kind: Kind, look: dict[str, str]) -> None:
    name, parents, place = node.name, node.words("parents"), node.header.place
    if any(delay != "0" for delay in node.words("delays")):
        raise node.error("time delays are not supported. In Netica, expand the time first")
    states = [] if kind == "utility" else _states(node)
    centres = (read_point(visual.extra_text("center")) for visual in node.inner("visual"))
    keys = {
        "description": node.text("comment"),
        "label": node.extra_text("title"),
        "position": next(centres, None),
        "unit": node.extra_text("units"),
        **look,
        **(_state_keys(draft, node, states) if states else {}),
    }
    draft.add_variable(name, states, place, kind, **keys)
    draft.add_table(name, parents, _table(draft, node, kind), place)
    draft.experience[name] = node.extra("numcases")
    for field in node.attributes:
        if field in _DROPPED:
            draft.dropped.add(_DROPPED[field], name)
        elif field not in _KNOWN:
            draft.annotations.add(_ANNOTATIONS.get(field, "other fields"), name)
    if node.inner("user"):
        draft.annotations.add("user fields", name)


def _states(node: Section) -> list[str]:
    """Each state's name or else its title, its level or its position, as Netica shows it."""
    levels, named = node.words("levels"), node.entries("states")
    titles = [] if named and all(named) else node.entries("statetitles")
    if tables.is_continuous(node):
        if not levels:
            raise unsupported(node.name, "continuous nodes without levels", node.header.place)
        size, levelled = len(levels) - 1, interval_names(levels)
        if len(named or titles) > size or 0 < len(named) < size:
            cause = f"{len(levels):,} levels cannot bound {len(named or titles):,} states"
            raise node.error(f"{cause}: give one more than the states")
    elif named and all(named):
        return named
    else:
        size = max(len(named), len(titles), _numstates(node)) or len(levels)
        levelled = levels if len(levels) >= size else []
        size = max(size, len(levelled)) if not all(titles) else size
    choices = zip_longest(named, titles, levelled, (f"state{i}" for i in range(size)), fillvalue="")
    states = [next(filter(str.strip, names)) for names in islice(choices, size)]
    return states if named else distinct(states)


def _numstates(node: Section) -> int:
    size, table = node.extra_text("numstates"), node.get("probs") or node.get("functable")
    if not re.fullmatch("[0-9]{1,9}", size):
        return 0
    # A row lists the states, so a true count is no greater than the table's length.
    if int(size) > max(len(table.text) if table else 0, _STATES_WITHOUT_A_TABLE):
        cause = f"numstates is {int(size):,}, but the node lists no such states or probabilities"
        raise node.error(cause)
    return int(size)


def _state_keys(draft: Draft, node: Section, states: list[str]) -> dict[str, Any]:
    """The states' labels, and their bins or values."""
    keys: dict[str, Any] = {}
    if levels := node.words("levels"):
        keys = (bin_keys if tables.is_continuous(node) else value_keys)(levels, states)
        if not keys and states != interval_names(levels):  # else the names keep them
            draft.annotations.add("levels", node.name)
    titles = node.extra("statetitles")[: len(states)]
    labels = [title or state for title, state in zip_longest(titles, states)]
    return keys if labels == states else {**keys, "labels": labels}


def _table(draft: Draft, node: Section, kind: Kind) -> ReadTable | None:
    """None for a decision, and for a chance node that has no numbers yet."""
    probs, function = node.get("probs"), node.get("functable")
    if kind == "decision":
        if probs or function:
            draft.annotations.add("stored policies", node.name)
        return None
    if kind == "utility" and function:
        return partial(tables.utilities, node)
    if kind == "chance" and probs:
        return None if _NO_NUMBERS.fullmatch(probs.text) else partial(tables.probabilities, node)
    if function and not _NO_NUMBERS.fullmatch(function.text):
        draft.deterministic.add(node.name)
        return partial(tables.function, node)
    for field, (piece, *_) in node.attributes.items():
        if field not in {*_KNOWN, *_DROPPED, *_ANNOTATIONS} and piece.text.startswith("("):
            cause = f"it has no table (probs), and {quoted(field)} is no field of a node"
            raise fault(node.name, cause, piece.place)
    if kind == "utility":
        raise node.error("it has no table (functable). In Netica, convert its equation to a table")
    return None
