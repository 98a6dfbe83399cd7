"""Writing a DNE file."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from bayesnet.base.text import quoted
from bayesnet.formats.blocks import table_attributes, text_attributes
from bayesnet.formats.export import Export, Node, identifier, legal_names
from bayesnet.formats.levels import interval_ends, interval_names, read_level, spell_level
from bayesnet.formats.netica.strings import quote
from bayesnet.layout.given import Point
from bayesnet.model.model import Model
from bayesnet.model.variable import Look, Variable

_LONGEST_NAME = 30
_KEEPS = {*Look._fields, "description", "unit", "bins", "values", "counts"}
_KEEPS |= {"decisions", "structure"}
_KINDS = {"chance": "NATURE", "decision": "DECISION", "utility": "UTILITY"}
_BUILT_IN_SETS = "Node Nature Deterministic Finding Constant ConstantValue Utility Decision"
_BUILT_IN_SETS += " Documentation Title"


def write(model: Model) -> Iterator[str]:
    export = Export(model, "Netica DNE", _KEEPS, _spelled, states=_states)
    sets = list(_node_sets(export))
    yield "// ~->[DNET-1]->~\n"
    yield f"bnet {_spelled([model.name or 'unknown'])[0]} {{"
    yield from text_attributes("", quote, title=model.name, comment=model.description)
    yield "\nvisual V1 {\n\tdefdispform = BELIEFBARS;\n\tnodelabeling = TITLE;"
    for name, color, _ in sets:
        shown = f"Color = 0x00{color[1:].upper()};" if color else "Disabled = 1;"
        yield f"\tNodeSet {name} {{{shown}}};"
    yield "\t};"
    for node, centre in zip(export.nodes, export.positions(), strict=True):
        yield from _node(export, node, centre)
    for name, _, members in sets:
        yield f"NodeSet {name} {{Nodes = ({', '.join(node.name for node in members)});}};"
    yield "};"
    export.warn()


def _spelled(names: Sequence[str]) -> list[str]:
    return legal_names(names, identifier, _LONGEST_NAME)


def _node_sets(export: Export) -> Iterator[tuple[str, str, list[Node]]]:
    """The name, colour and nodes of each. A colour that is no group's has a set of its own."""
    groups = _grouped(export.nodes, lambda look: look.group)
    uncoloured, built_in = groups.pop("", []), _BUILT_IN_SETS.split()
    names = legal_names(list(groups), partial(identifier, reserved=built_in), _LONGEST_NAME)
    for name, (group, members) in zip(names, groups.items(), strict=True):
        if name != group:
            export.renamed.append(f"{name} for the group {quoted(group)}")
        color, *others = {node.original.look.color.lower() for node in members}
        yield name, "" if others else color, members
        if others:
            uncoloured += members
    for color, members in _grouped(uncoloured, lambda look: look.color.lower()).items():
        if color:
            yield f"Color_{color[1:]}", color, members


def _grouped(nodes: list[Node], key: Callable[[Look], str]) -> dict[str, list[Node]]:
    groups: dict[str, list[Node]] = {}
    for node in nodes:
        groups.setdefault(key(node.original.look), []).append(node)
    return groups


def _node(export: Export, node: Node, centre: Point) -> Iterator[str]:
    original = node.original
    positions = [f"#{position}" for position in range(len(node.states))]
    results = positions if _is_unnamed(original) else node.states
    function = node.utilities if node.kind == "utility" else export.results(node, results)
    continuous = node.kind == "utility" or interval_ends(original) is not None
    by_chance = node.kind == "chance" and function is None
    yield f"\nnode {node.name} {{"
    yield f"\tkind = {_KINDS[node.kind]};\n\tdiscrete = {'FALSE' if continuous else 'TRUE'};"
    yield f"\tchance = {'CHANCE' if by_chance else 'DETERMIN'};"
    if node.kind != "utility":
        yield from _state_fields(export, node)
    yield from text_attributes("\t", quote, units=original.scale.unit)
    yield f"\tparents = ({', '.join(export.nodes[parent].name for parent in node.parents)});"
    probs, cases = node.table if by_chance else None, export.experience(node)
    yield from table_attributes("\t", ", ", functable=function, probs=probs, numcases=cases)
    yield from text_attributes("\t", quote, title=node.title, comment=original.description)
    yield f"\tvisual V1 {{\n\t\tcenter = ({round(centre[0])}, {round(centre[1])});\n\t\t}};"
    yield "\t};"


def _states(variable: Variable) -> Sequence[str]:
    return variable.states if _is_unnamed(variable) else _spelled(variable.states)


def _is_unnamed(variable: Variable) -> bool:
    """States with levels need no names. Then their titles, which are free text, stand for them."""
    levelled = variable.scale.values is not None or interval_ends(variable) is not None
    spellable = tuple(_spelled(variable.states)) == variable.states
    return levelled and not spellable and not variable.look.labels


def _state_fields(export: Export, node: Node) -> Iterator[str]:
    original = node.original
    levels, shown = _levels(original)
    if not _is_unnamed(original):
        shown = list(node.states)
        yield f"\tstates = ({', '.join(node.states)});"
    if tuple(shown) != (titles := original.look.labels or original.states):
        yield f"\tstatetitles = ({', '.join(map(quote, titles))});"
    if levels:
        yield f"\tlevels = ({', '.join(levels)});"
    if original.scale.bins and original.scale.values:
        export.lost.add("state values", original.name)


def _levels(variable: Variable) -> tuple[list[str], list[str]]:
    """The levels, and the names that a reader would give the states from those alone."""
    ends = interval_ends(variable)
    levels = [spell_level(number, "INFINITY") for number in ends or variable.scale.values or ()]
    if ends is not None:
        return levels, interval_names(levels)
    if levels and tuple(map(read_level, variable.states)) == variable.scale.values:
        levels = [state.strip() for state in variable.states]
    return levels, levels
