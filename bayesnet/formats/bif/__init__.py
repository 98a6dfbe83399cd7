"""BIF, the Bayesian Interchange Format, as JavaBayes, bnlearn and aGrUM write it."""

import re
from collections.abc import Iterator
from itertools import product

from bayesnet.base.text import counted, listing, printable
from bayesnet.errors import ModelError, Place
from bayesnet.formats.bif.tables import BARE, LIST, TableBlock, names_in
from bayesnet.formats.draft import Draft
from bayesnet.formats.errors import fault, unsupported
from bayesnet.formats.export import Export
from bayesnet.formats.numbers import rows
from bayesnet.formats.properties import read_properties, write_properties
from bayesnet.formats.scanner import C_COMMENTS, STRING, Piece, Scanner, place_in, quote, unquote
from bayesnet.model.model import Model

_FLAGS = re.DOTALL | re.IGNORECASE
_NETWORK = re.compile(r"network\b(.*)", _FLAGS)
_VARIABLE = re.compile(rf'variable(?=[\s"])\s*+({STRING}|{BARE})\s*+', _FLAGS)
_TYPE = re.compile(r"type\s++discrete\s*+\[\s*+([0-9]{1,9})\s*+\]\s*+", _FLAGS)
_PROBABILITY = re.compile(rf"probability\s*+\({LIST}\)\s*+", _FLAGS)
# A property is free text up to its semicolon: neither a brace nor // means anything there.
_PROPERTY = re.compile(rf'{C_COMMENTS.gap}property\b((?:[^";]++|{STRING})*+)(;?)', _FLAGS)
_STRING = re.compile(STRING, re.DOTALL)
_DESCRIPTION = re.compile(rf"\s*+description\s*+=?\s*+({STRING})\s*+", _FLAGS)


def read(text: str, source: str) -> Model:
    """The network in a BIF file of any dialect, or the error for its first fault."""
    if text.startswith("<"):  # XMLBIF is often saved under this suffix too
        from bayesnet.formats import xmlbif

        return xmlbif.read(text, source)
    scanner, draft = Scanner(text, source, C_COMMENTS), Draft(source)
    if text.startswith("//") and (found := _DESCRIPTION.match(text, len("//"))):
        draft.description = unquote(found[1])
    _read_blocks(scanner, draft, end="")
    return draft.model()


def _read_blocks(scanner: Scanner, draft: Draft, end: str) -> None:
    """The blocks up to the end of the file, or of `network`, whose braces may hold them all."""
    while True:
        keys = read_properties(_properties(scanner), draft, "", _text_of)
        draft.description = keys.get("description") or draft.description
        piece = scanner.piece()
        if not piece.text and piece.stop in (end, ";"):
            if piece.stop == end:
                return
        elif piece.stop == "{" and (found := _VARIABLE.fullmatch(piece.text)):
            _read_variable(scanner, draft, unquote(found[1]), piece.place)
        elif piece.stop == "{" and (found := _PROBABILITY.fullmatch(piece.text)):
            _read_probability(scanner, draft, names_in(found[1]), piece)
        elif piece.stop == "{" and not end and (found := _NETWORK.match(piece.text)):
            draft.name = " ".join(names_in(found[1]))
            _read_blocks(scanner, draft, end="}")
        else:
            first = "the } of network" if end else "network NAME {"
            raise piece.unexpected(f"{first}, variable NAME {{ or probability ( NAMES ) {{")


def _properties(scanner: Scanner) -> list[str]:
    """The properties that come next. JavaBayes puts each in quotes."""
    properties = []
    while piece := scanner.take(_PROPERTY):
        if not piece.stop:
            raise ModelError("the property has no ; or no closing quote", place=piece.place)
        properties.append(_text_of(piece.text))
    return properties


def _text_of(value: str) -> str:
    value = value.strip()
    return unquote(value) if _STRING.fullmatch(value) else value


def _read_variable(scanner: Scanner, draft: Draft, name: str, place: Place) -> None:
    properties = _properties(scanner)
    kind = scanner.piece()
    if kind.stop != "{" or not (found := _TYPE.fullmatch(kind.text)):
        if kind.text.lower().split()[:2] == ["type", "continuous"]:
            raise unsupported(name, "continuous variables", kind.place)
        raise kind.unexpected(f"the states of {printable(name)}, as in type discrete [ 2 ] {{")
    listed = scanner.piece()
    if listed.stop != "}":
        raise listed.unexpected(f"the states of {printable(name)} and a }}")
    states = names_in(listed.text, expected=int(found[1]))
    if len(states) != int(found[1]):
        declared = counted(int(found[1]), "state is", "states are")
        cause = f"{declared} declared and {len(states):,} listed ({listing(states)})"
        raise fault(name, f"{cause}. Put a name with a comma in quotes", kind.place)
    while True:
        properties += _properties(scanner)
        piece = scanner.piece()
        if piece.text or piece.stop not in (";", "}"):
            raise piece.unexpected(f"a property or the }} of variable {printable(name)}")
        if piece.stop == "}":
            keys = read_properties(properties, draft, name, _text_of)
            return draft.add_variable(name, states, place, **keys)


def _read_probability(scanner: Scanner, draft: Draft, names: list[str], header: Piece) -> None:
    if not names:
        raise header.unexpected("a variable in the parentheses")
    _properties(scanner)
    body = scanner.piece(whole_body=True)
    if body.stop != "}":
        last = body.text.rpartition(";")[2].lstrip()
        place = place_in(body.text, len(body.text) - len(last or " "), body.place)
        raise Piece(last, body.stop, place).unexpected(f"the }} of {printable(names[0])}'s table")
    table = (lambda axes: TableBlock(body, axes).read()) if body.text.strip() else None
    draft.add_table(names[0], names[1:], table, header.place)


def write(model: Model) -> Iterator[str]:
    """The lines of a BIF file, in bnlearn's dialect."""
    export = Export(model, "BIF", ("description", "label", "position", "structure"))
    nodes = export.nodes
    export.warn()
    if model.description:  # as a property, one with the word "probability" would derail pgmpy
        yield f"// description = {quote(model.description)}"
    yield f"network {_spelled(model.name or 'unknown')} {{\n}}"
    states = [[_spelled(state) for state in node.states] for node in nodes]
    for node, own in zip(nodes, states, strict=True):
        yield f"variable {_spelled(node.name)} {{"
        yield f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};"
        properties = write_properties(node.original, node.original.look.position, quote)
        yield from (f"  property {each};" for each in properties)
        yield "}"
    for node in nodes:
        parents = ", ".join(_spelled(nodes[parent].name) for parent in node.parents)
        yield f"probability ( {_spelled(node.name)}{parents and ' | '}{parents} ) {{"
        if node.table is not None:
            keys = product(*(states[parent] for parent in node.parents))
            for key, row in zip(keys, rows(node.table, ", "), strict=True):
                yield f"  ({', '.join(key)}) {row};" if key else f"  table {row};"
        yield "}"


def _spelled(name: str) -> str:
    bare = re.fullmatch(BARE, name) and name.isprintable() and not re.search("/[/*]", name)
    return name if bare else quote(name)
