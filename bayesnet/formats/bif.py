"""BIF, the Bayesian Interchange Format, as JavaBayes, bnlearn and aGrUM write it."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np

from bayesnet.base.text import counted, listing, printable, quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.draft import Draft, fault, unsupported
from bayesnet.formats.export import Export
from bayesnet.formats.numbers import Family, Numbers, read_floats, rows
from bayesnet.formats.properties import read_properties, write_properties
from bayesnet.formats.scanner import C_COMMENTS, STRING, Piece, Scanner, place_in, quote, unquote
from bayesnet.model.model import Model
from bayesnet.model.states import StateIndex
from bayesnet.model.tables import row_label
from bayesnet.reading.one_row import wrong_length
from bayesnet.reading.written_table import PlacedArray

_FLAGS = re.DOTALL | re.IGNORECASE
_BARE = r'[^\s,;|(){}"]++'
_NETWORK = re.compile(r"network\b(.*)", _FLAGS)
_VARIABLE = re.compile(rf'variable(?=[\s"])\s*+({STRING}|{_BARE})\s*+', _FLAGS)
_TYPE = re.compile(r"type\s++discrete\s*+\[\s*+([0-9]{1,9})\s*+\]\s*+", _FLAGS)
_PROBABILITY = re.compile(rf'probability\s*+\(((?:[^()"]++|{STRING})*+)\)\s*+', _FLAGS)
# A property is free text up to its semicolon: neither a brace nor // means anything there.
_PROPERTY = re.compile(rf'{C_COMMENTS.gap}property\b((?:[^";]++|{STRING})*+)(;?)', _FLAGS)
_LATER_PROPERTY = re.compile(r";\s*+property\b", _FLAGS)
_STRING = re.compile(STRING, re.DOTALL)
_DESCRIPTION = re.compile(rf"\s*+description\s*+=?\s*+({STRING})\s*+", _FLAGS)
_NAME = re.compile(rf"{STRING}|{_BARE}", re.DOTALL)
# The groups: a row's key, or a keyword; the numbers; the semicolon. Any text matches, so that
# none is passed over, and a key stops at a semicolon, so that none is scanned twice.
_KEY = rf'(?:[^)";]++|{STRING}|\)(?=[^)";\n]*+\)))*+'  # a state may be an interval, as in [0_5)
_ENTRY = re.compile(
    rf'(?=[^\s;])(?:\(({_KEY})\)|([a-zA-Z]*+))((?:[^";]++|{STRING})*+)(;?)', re.DOTALL
)
_DEFAULT = -1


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
        if not piece.text and piece.stop == end:
            return
        if piece.stop == "{" and (found := _VARIABLE.fullmatch(piece.text)):
            _read_variable(scanner, draft, unquote(found[1]), piece.place)
        elif piece.stop == "{" and (found := _PROBABILITY.fullmatch(piece.text)):
            _read_probability(scanner, draft, _names_in(found[1]), piece)
        elif piece.stop == "{" and not end and (found := _NETWORK.match(piece.text)):
            draft.name = " ".join(_names_in(found[1]))
            _read_blocks(scanner, draft, end="}")
        elif piece.text or piece.stop != ";":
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
    states = _names_in(listed.text, expected=int(found[1]))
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
    properties, body = _properties(scanner), scanner.piece(whole_body=True)
    if properties or _LATER_PROPERTY.search(body.text):
        draft.annotations.add("other properties", names[0])
    if body.stop != "}":
        last = body.text.rpartition(";")[2].lstrip()
        place = place_in(body.text, len(body.text) - len(last or " "), body.place)
        raise Piece(last, body.stop, place).unexpected(f"the }} of {printable(names[0])}'s table")
    table = (lambda axes: _TableBlock(body, axes).read()) if body.text.strip() else None
    draft.add_table(names[0], names[1:], table, header.place)


def _names_in(text: str, expected: int | None = None) -> list[str]:
    """The names of a list. Commas and the | are optional.

    Where commas alone give the expected number of names, a space is part of a name.
    """
    if '"' in text:
        return [unquote(name) for name in _NAME.findall(text)]
    names = text.replace(",", " ").replace("|", " ").split()
    if text.count(",") + 1 == expected and len(names) > expected:
        return [name.strip() for name in text.split(",")]
    return names


class _TableBlock:
    """Named rows, a `default` row, or one `table`. An entry's line is found only for a message."""

    def __init__(self, body: Piece, family: Family) -> None:
        self.body, self.family, self.parents = body, family, family.parents
        self.indexes = [StateIndex(parent.states) for parent in self.parents]

    def read(self) -> PlacedArray:
        entry_of: dict[int, int] = {}  # by row, in the file's order
        words: list[str] = []
        entries = _ENTRY.findall(self.body.text)
        for entry, (key, keyword, text, end) in enumerate(entries):
            keyword = keyword.lower()
            if not end:
                raise self._error(entry, "a ; is missing at the end of the row")
            if keyword == "property":
                continue
            if keyword == "table":
                return self._whole_table(entry, entries)
            row = self._row(entry, key) if key else self._keyless_row(entry, keyword + text)
            numbers = text.replace(",", " ").split()
            if row in entry_of:
                raise ModelError(f"{self._label(row)} is given twice", place=self._place(entry))
            if len(numbers) != len(self.family.states):
                cause = f"{self._label(row)}: {wrong_length(numbers, self.family.states)}"
                raise ModelError(cause, place=self._place(entry))
            entry_of[row] = entry
            words += numbers
        return self._in_order(entry_of, words)

    def _in_order(self, entry_of: dict[int, int], words: list[str]) -> PlacedArray:
        family, size, entries = self.family, self.family.shape[-1], list(entry_of.values())
        values = read_floats(words, family.label, lambda word: self._place(entries[word // size]))
        written = {row: position for position, row in enumerate(entry_of)}
        if _DEFAULT not in written and len(written) < family.rows:
            missing = next(row for row in range(family.rows) if row not in written)
            raise ModelError(f"{self._label(missing)} is missing", place=self.body.place)
        order = np.full(family.rows, written.pop(_DEFAULT, 0))
        order[list(written)] = list(written.values())
        table = values.reshape(-1, size).take(order, axis=0).reshape(family.shape)
        return PlacedArray(table, lambda row: self._place(entries[order[row]]))

    def _whole_table(self, entry: int, entries: Sequence[tuple[str, ...]]) -> PlacedArray:
        """BIF's `table` lists the child's state slowest, where other formats list it fastest."""
        if sum(keyword.lower() != "property" for _, keyword, *_ in entries) > 1:
            raise self._error(entry, "table gives every row, so no other row can stand beside it")
        numbers = Numbers(entries[entry][2].replace(",", " "), self._place(entry))
        values, shape = numbers.in_row_order(self.family).values, self.family.shape
        return PlacedArray(values.reshape(shape[-1], -1).T.reshape(shape), numbers.place_of)

    def _row(self, entry: int, key: str) -> int:
        """The number of the row that a key names, the last parent fastest."""
        states = _names_in(key, expected=len(self.parents))
        if len(states) != len(self.parents):
            parents = listing(parent.name for parent in self.parents) or "it has none"
            cause = f"the row {quoted(key)} must name a state for each parent ({parents})"
            raise self._error(entry, cause)
        row = 0
        for state, index, parent in zip(states, self.indexes, self.parents, strict=True):
            if (position := index.find(state)) is None:
                raise self._error(entry, index.unknown(state, parent.name))
            row = row * len(parent.states) + position
        return row

    def _keyless_row(self, entry: int, text: str) -> int:
        if re.match(r"default[^a-zA-Z]", text):
            return _DEFAULT
        if not self.parents and not text[:1].isalpha():
            return 0
        found = quoted(" ".join(text[:200].split()))
        raise self._error(entry, f"expected (STATES), default or table before {found}")

    def _label(self, row: int) -> str:
        if row == _DEFAULT:
            return f"{self.family.label}, the default row"
        if not self.parents:
            return f"the table of {self.family.label}"
        return row_label(self.family.label, self.parents, row)

    def _error(self, entry: int, cause: str) -> ModelError:
        return self.family.error(cause, self._place(entry))

    def _place(self, entry: int) -> Place:
        found = next(islice(_ENTRY.finditer(self.body.text), entry, None))
        return place_in(self.body.text, found.start(), self.body.place)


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
    bare = re.fullmatch(_BARE, name) and name.isprintable() and not re.search("/[/*]", name)
    return name if bare else quote(name)
