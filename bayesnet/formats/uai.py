"""The format of the UAI inference competitions, in which positions stand for names."""

import math
import re
from collections.abc import Iterator, Sequence

from bayesnet.base.text import quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.draft import Draft
from bayesnet.formats.export import Export
from bayesnet.formats.numbers import ReadTable, read_floats, rows
from bayesnet.formats.scanner import with_line_feeds
from bayesnet.model.model import Model
from bayesnet.model.tables import checked_shape
from bayesnet.reading.written_table import PlacedArray


class _Words:
    """The file's words in order. Line breaks mean nothing, but messages name them."""

    def __init__(self, lines: list[str], source: str) -> None:
        self.words: list[str] = []
        self._places: list[Place] = []
        self.taken, self.place = 0, Place(source, 1)  # of the last one taken
        for number, line in enumerate(lines, 1):
            words = line.partition("#")[0].split()
            if words[:1] != ["c"]:  # the comment of the 2016 competition
                self.words += words
                self._places += [Place(source, number)] * len(words)

    def take(self, how_many: int, what: str) -> list[str]:
        words = self.words[self.taken : self.taken + how_many]
        self.taken += len(words)
        self.place = self._places[self.taken - 1] if words else self.place
        if len(words) < how_many:
            raise ModelError(f"the file ends too soon: expected {what}", place=self.place)
        return words

    def whole(self, what: str, allowed: range = range(1, 10**18)) -> int:
        [word] = self.take(1, what)
        if not re.fullmatch("[0-9]{1,18}", word) or int(word) not in allowed:
            raise ModelError(f"expected {what}, not {quoted(word)}", place=self.place)
        return int(word)

    def scope(self, variables: range) -> tuple[list[int], Place]:
        size, place = self.whole("the number of variables in a scope"), self.place
        what = f"a variable from 0 to {variables[-1]}"
        return [self.whole(what, variables) for _ in range(size)], place

    def table(self, label: str, shape: tuple[int, ...]) -> ReadTable:
        size = math.prod(shape)
        self.whole(f"{size}, the size of the table of {label}", range(size, size + 1))
        places = self._places[self.taken : self.taken + size]
        numbers = self.take(size, f"the {size:,} numbers of {label}")
        values = read_floats(numbers, label, places.__getitem__).reshape(shape)
        return lambda _: PlacedArray(values, lambda row: places[row * shape[-1]])


def read(text: str, source: str) -> Model:
    lines = with_line_feeds(text).split("\n")
    words, draft = _Words(lines, source), Draft(source)
    [kind] = words.take(1, "BAYES")
    if kind.upper() == "MARKOV":
        cause = "MARKOV files are not supported: their tables are factors of an undirected model"
        raise ModelError(f"{cause}. Only BAYES files hold a Bayesian network", place=words.place)
    if kind.upper() != "BAYES":
        raise ModelError(f"expected BAYES, not {quoted(kind)}", place=words.place)
    variables = range(words.whole("the number of variables"))
    declared = [(words.whole(f"the size of variable {v}"), words.place) for v in variables]
    scopes = [words.scope(variables) for _ in range(words.whole("the number of tables"))]
    for scope, place in scopes:
        *parents, child = map(str, scope)
        shape = checked_shape(f"variable {child}", [declared[v][0] for v in scope], place)
        draft.add_table(child, parents, words.table(f"variable {child}", shape), place)
    if words.taken < len(words.words):
        [extra] = words.take(1, "")
        raise ModelError(f"{quoted(extra)} follows the last table", place=words.place)
    children = {scope[-1] for scope, _ in scopes}
    for variable, (size, place) in enumerate(declared):
        if variable not in children:  # checked here, because only a table vouches for a size
            cause = f"variable {variable} is the child of no table: no scope ends with it"
            raise ModelError(cause, place=place)
        draft.add_variable(str(variable), _numbered(range(size)), place)
    _refuse_agrum(scopes, lines)
    return draft.model()


def _refuse_agrum(scopes: list[tuple[list[int], Place]], lines: list[str]) -> None:
    """aGrUM orders the parents differently. Only the comments that it writes reveal its files."""
    affected = [place for scope, place in scopes if len(scope) > 2]
    if affected and all("   # " in lines[(place.line or 1) - 1] for _, place in scopes):
        raise ModelError(
            "a comment follows each scope, as in aGrUM's files, whose rows are not in UAI's order. "
            "Save the network from aGrUM as BIF or, if it did not write this, remove the comments",
            place=affected[0],
        )


def _numbered(things: Sequence[object]) -> list[str]:
    return [str(position) for position in range(len(things))]


def write(model: Model) -> Iterator[str]:
    export = Export(model, "UAI", (), _numbered)
    nodes, sizes = export.nodes, " ".join(str(len(node.states)) for node in export.nodes)
    export.warn()
    yield f"BAYES\n{len(nodes)}\n{sizes}\n{len(nodes)}"
    for node in nodes:
        yield " ".join(map(str, [len(node.parents) + 1, *node.parents, node.name]))
    for node in nodes:
        yield f"\n{node.numbers.size}"
        yield from rows(node.numbers)
