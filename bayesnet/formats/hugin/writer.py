"""Writing a NET file."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise

from bayesnet.formats.blocks import table_attributes, text_attributes
from bayesnet.formats.export import Export, Node
from bayesnet.formats.hugin.reader import OTHER_KINDS, turned_over
from bayesnet.formats.levels import spell_level, written_ends
from bayesnet.formats.scanner import quote
from bayesnet.formats.spelling import identifier, legal_names
from bayesnet.model.model import Model

_KEEPS = ("description", "label", "position", "bins", "values", "counts", "decisions")
_KEYWORDS = {"net", "node", "potential", "discrete", "class", "data", "states"}
_KEYWORDS |= {"decision", "utility", *OTHER_KINDS}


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
    for node, (x, y) in zip(nodes, turned_over(export.positions()), strict=True):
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
