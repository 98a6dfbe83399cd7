"""Hugin's NET language, as Hugin, GeNIe, SamIam and bnlearn write it."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from bayesnet.base.text import counted, printable
from bayesnet.errors import ModelError, Place
from bayesnet.formats.blocks import Section, read_blocks, table_attributes, text_attributes
from bayesnet.formats.draft import Draft, fault, unsupported
from bayesnet.formats.export import Export, Node, identifier, legal_names
from bayesnet.formats.levels import bin_keys, interval_names, spell_level, value_keys, written_ends
from bayesnet.formats.numbers import Family, Numbers, read_point, without_rounding_errors
from bayesnet.formats.scanner import Scanner, Syntax, place_in, quote, with_line_feeds
from bayesnet.model.model import Model
from bayesnet.model.tables import TOLERATED, row_label
from bayesnet.model.variable import Kind
from bayesnet.reading.written_table import PlacedArray

_OTHER_KINDS = ("continuous", "function", "temporal", "instance")
_KINDS: dict[str, Kind] = {"node": "chance", "decision": "decision", "utility": "utility"}
_SYNTAX = Syntax("%", r"%[^\n]*+")
_POTENTIAL = re.compile(r"potential\s*+\(([^()|]*+)\|?([^()|]*+)\)\s*+", re.IGNORECASE)
# The first of a potential's several parents, and the comments that name its first two rows.
_ROW_COMMENTS = re.compile(r"\| (\w++) ++\w[^%|]*+%([^%|\n]*+)[^%|]*+%([^%|\n]*+)")
# How our files begin. Those of 0.1 leave out the arcs of memory, and yet mean that all is recalled.
_OUR_OWN = re.compile(r"net\s+\{\r?\n  node_size = \((?:80|120) 40\);\s+(?:\}|name|HR_Desc)")
# The attributes that are read, and those of the editors. A user has filled in any other.
_KNOWN = "name|node_size|software|states|state_values|subtype|label|position|id|hr(?!_state_).*"
_KEEPS = ("description", "label", "position", "bins", "values", "counts", "decisions")
_KEYWORDS = {"net", "potential", "discrete", "class", "data", "states", *_KINDS, *_OTHER_KINDS}


def read(text: str, source: str) -> Model:
    draft, backwards = Draft(source), _lists_parents_backwards(text)
    blocks, in_class = _blocks(text, source)
    nodes: list[tuple[str, Kind, Section]] = []
    potentials: list[tuple[re.Match[str], Section]] = []
    groups: dict[str, str] = {}
    for block in blocks:
        if found := _POTENTIAL.fullmatch(block.header.text):
            potentials.append((found, block))
        elif block.keyword == ("class" if in_class else "net"):
            draft.name = block.text("name") or block.name
            draft.description = block.text("HR_Desc")
            groups = _groups(block)
            _note_attributes(draft, block, "")
        else:
            nodes.append((*_name_and_kind(block), block))
        if block.blocks:
            opened = block.header.place.line
            raise block.blocks[0].header.unexpected(f"a }} for the {{ of line {opened}")
    points = [read_point(node.extra_text("position")) for _, _, node in nodes]
    for (name, kind, node), point in zip(nodes, _turned_over(points), strict=True):
        _read_node(draft, name, kind, node, point, groups)
    for found, block in potentials:
        children, parents = found[1].split(), found[2].replace(",", " ").split()
        if len(children) != 1:
            raise block.header.unexpected("one node before the | of a potential")
        _read_potential(draft, block, children[0], parents[::-1] if backwards else parents)
    _supply_potentials(draft, in_class)
    return draft.model(forgets=not _OUR_OWN.match(text))


def _turned_over(points: list[Any]) -> list[Any]:
    """Hugin's y grows upwards. The points keep their bounds, so a second turn restores them."""
    ys = [point[1] for point in points if point]
    span = min(ys, default=0) + max(ys, default=0)
    return [point and (point[0], span - point[1]) for point in points]


def _blocks(text: str, source: str) -> tuple[list[Section], bool]:
    """The blocks, and whether they lie in a class, which then stands first in place of `net`."""
    try:
        blocks = read_blocks(Scanner(text, source, _SYNTAX))
    except ModelError:  # the header of an instance holds a semicolon
        text = with_line_feeds(text)
        if found := re.search(r"^[ \t]*+instance ++(\w++) *+:", text, re.MULTILINE):
            place = place_in(text, found.start(), Place(source))
            raise _several_classes(found[1], place) from None
        raise
    classes = [block for block in blocks if block.keyword == "class"]
    if not classes:
        return blocks, False
    if (instances := classes[0].inner("instance")) or len(blocks) > 1:
        block = (instances or classes)[0]
        raise _several_classes(block.name.partition(" ")[0], block.header.place)
    return [classes[0]._replace(blocks=[]), *classes[0].blocks], True


def _several_classes(name: str, place: Place) -> ModelError:
    cause = "class files are supported only where one class, with no instances, is the whole file"
    return fault(name, f"{cause}. In Hugin, save the network as a flat NET file", place)


def _lists_parents_backwards(text: str) -> bool:
    """Old versions of aGrUM have the first parent fastest, as their comments on the rows show."""
    found = 'software = "aGrUM' in text and _ROW_COMMENTS.search(text)
    if not found:
        return False
    changed = set(found[3].split()) - set(found[2].split())
    return [each.partition("=")[0] for each in changed] == [found[1]]


def _name_and_kind(node: Section) -> tuple[str, Kind]:
    *keywords, name = node.header.text.split() or [""]
    keywords = [word.lower() for word in keywords]
    if other := [word for word in keywords if word in _OTHER_KINDS]:
        raise unsupported(name, f"{other[0]} nodes", node.header.place)
    keyword = " ".join(keywords).removeprefix("discrete ")
    if keyword not in _KINDS:
        raise node.header.unexpected("net {, node NAME { or potential ( NAME | PARENTS ) {")
    return name, _KINDS[keyword]


def _groups(net: Section) -> dict[str, str]:
    """The name of each group, by the number that its nodes give. Tabs part the names."""
    names = net.extra_text("HR_Groups_GroupNames").split("\t")
    numbers = net.extra_text("HR_Groups_IDs").split() or map(str, range(1, len(names) + 1))
    return dict(zip(numbers, names, strict=False))


def _read_node(
    draft: Draft, name: str, kind: Kind, node: Section, position: Any, groups: dict[str, str]
) -> None:
    states = [] if kind == "utility" else _states(node)
    keys = {"description": node.text("HR_Desc"), "label": node.extra_text("label")}
    if (group := node.extra_text("HR_Group")) not in ("", "0"):
        keys["group"] = groups.get(group) or f"Group {group}"
        draft.annotations.add("group colors", name)  # they are numbers in Hugin's own palette
    numeric: dict[str, Any] = {}
    if states and (numbers := node.extra("state_values")):
        is_interval = node.extra_text("subtype").lower() == "interval"
        numeric = bin_keys(numbers, states) if is_interval else value_keys(numbers, states)
        if not numeric:
            draft.annotations.add("state values", name)
    draft.add_variable(name, states, node.header.place, kind, position=position, **keys, **numeric)
    _note_attributes(draft, node, name)


def _note_attributes(draft: Draft, block: Section, name: str) -> None:
    for attribute in block.attributes:
        if not re.fullmatch(_KNOWN, attribute) and block.extra_text(attribute):
            is_of_state = attribute.startswith("hr_state_")
            what = "descriptions of states" if is_of_state else "user attributes"
            draft.annotations.add(what, name)


def _states(node: Section) -> list[str]:
    """The labels or, where Hugin leaves them blank, the values or the positions."""
    labels = node.words("states")
    if labels and all(labels):
        return labels
    values, subtype = node.words("state_values"), node.text("subtype")
    if subtype == "boolean":
        unlabelled = ["false", "true"]
    elif subtype == "interval":
        unlabelled = interval_names(values)
    else:
        unlabelled = values or [str(position) for position in range(len(labels))]
    if not any(labels):
        return unlabelled
    if len(labels) != len(unlabelled):
        return labels
    return [label or other for label, other in zip(labels, unlabelled, strict=True)]


def _read_potential(draft: Draft, block: Section, name: str, parents: list[str]) -> None:
    place, kind = block.header.place, draft.kinds.get(name)
    data = block.numbers("data") if "data" in block.attributes else None
    models = block.attributes.get("model_data", ())
    expression = any(piece.text.strip("() \t\n") for piece in models)
    table: Callable[[Family], PlacedArray] | None = None
    if kind == "decision":
        if data and len(set(data.text.split())) > 1:
            draft.annotations.add("stored policies", name)
    elif data:
        table = data.in_row_order if kind == "utility" else partial(_table, data)
        draft.experience[name] = block.extra_text("experience").split()
    elif expression:
        cause = "its potential has no data, only model_data"
        raise fault(name, f"{cause}. In Hugin, generate the table and save again", place)
    elif others := block.attributes.keys() - {"model_nodes", "model_data", "experience"}:
        raise fault(name, f"its potential has {printable(min(others))}, but no data", place)
    else:
        table = partial(_unfilled, kind, place)
    draft.add_table(name, parents, table, place)
    if expression:
        draft.dropped.add("expressions behind the tables", name)
    if "fading" in block.attributes:
        draft.annotations.add("fading factors", name)


def _supply_potentials(draft: Draft, in_class: bool) -> None:
    """Hugin needs no potential for a root. But only the } of a class shows that none is cut off."""
    for name, _, place, _ in draft.undefined():
        if draft.kinds[name] == "decision":
            draft.add_table(name, [], None, place)
            if not in_class:
                message = "it has no potential, so nothing is known when it is decided"
                draft.repairs.append((name, f"{message}. Is the file cut off?", place))
        elif in_class:
            draft.add_table(name, [], partial(_unfilled, draft.kinds[name], place), place)


def _unfilled(kind: Kind | None, place: Place, family: Family) -> PlacedArray:
    """Hugin's own default: ones for a chance node, and zeros for a utility."""
    value, made = (0, "0") if kind == "utility" else (1 / len(family.states), "uniform")
    family.repair(f"its potential has no data, and was made {made}", place)
    return PlacedArray(np.full(family.shape, value, np.float64), lambda _: place)


def _table(numbers: Numbers, family: Family) -> PlacedArray:
    """Hugin takes a row for weights, and fills a new table with ones."""
    values, place_of_row = table = numbers.in_row_order(family)
    sums = np.einsum("...i->...", values)[..., None]  # which is silent if it overflows
    if not (off := np.abs(sums - 1) > TOLERATED).any():
        return table
    weighted = off & (sums > 0) & np.isfinite(sums)
    values = without_rounding_errors(table).values
    if not weighted.any() or values.min() < 0:  # the check of every table names that fault
        return table
    first, *rest = np.flatnonzero(weighted).tolist()
    if np.all(values == 1):
        family.repair("the table is all ones, and was made uniform", numbers.place)
    else:
        row = row_label("", family.parents, first).removeprefix(", ") or "the row"
        others = f", as were {counted(len(rest), 'other row')}" if rest else ""
        message = f"{row} adds up to {sums.flat[first]:.6g}, and was normalised{others}"
        family.repair(message, place_of_row(first))
    return PlacedArray(values / np.where(weighted, sums, 1), place_of_row)


def write(model: Model) -> Iterator[str]:
    names = partial(legal_names, mend=_name)
    export = Export(model, "Hugin NET", _KEEPS, names, states=lambda variable: variable.states)
    export.spell_out_memory()
    nodes = export.nodes
    yield "net\n{"
    placed = any(node.original.look.position for node in nodes)  # perhaps close together
    yield f"  node_size = ({80 if placed else 120} 40);"
    yield from text_attributes("  ", name=model.name, HR_Desc=model.description)
    yield "}"
    for node, (x, y) in zip(nodes, _turned_over(export.positions()), strict=True):
        yield f"{'node' if node.kind == 'chance' else node.kind} {node.name}\n{{"
        if node.kind != "utility":
            yield f"  states = ({' '.join(map(quote, node.states))});"
            yield from _state_values(export, node)
        yield f"  position = ({round(x)} {round(y)});"
        yield from text_attributes("  ", label=node.title, HR_Desc=node.original.description)
        yield "}"
    # A decision needs no potential, so a file that ended with one could be cut off unnoticed.
    for node in sorted(nodes, key=lambda node: node.kind != "decision"):
        parents = "".join(f" {nodes[parent].name}" for parent in node.parents)
        yield f"potential ( {node.name}{parents and ' |'}{parents} )\n{{"
        data = node.utilities if node.kind == "utility" else node.table
        yield from table_attributes("  ", " ", data=data, experience=export.experience(node))
        yield "}"
    export.warn()


def _name(name: str) -> str:
    """Unlike the other formats' identifiers, Hugin's may start with an underscore."""
    return name if re.fullmatch(r"_\w*", name, re.ASCII) else identifier(name, reserved=_KEYWORDS)


def _state_values(export: Export, node: Node) -> Iterator[str]:
    """Hugin has intervals or numbers, not both, and either must rise."""
    bins, values = node.original.scale.bins, node.original.scale.values
    if bins and bins.falls:
        export.lost.add("falling bins", node.original.name)
        bins = None
    if values and (bins or any(a >= b for a, b in pairwise(values))):
        export.lost.add("state values", node.original.name)
        values = None
    if numbers := written_ends(bins) if bins else values:
        yield f"  subtype = {'interval' if bins else 'number'};"
        yield f"  state_values = ({' '.join(spell_level(each, 'infinity') for each in numbers)});"
