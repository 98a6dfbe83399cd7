"""The format of the UAI inference competitions, in which positions stand for names."""

import math
import re
from collections.abc import Iterator, Sequence

from bayesnet.base.text import quoted
from bayesnet.errors import ModelError, Place
from bayesnet.formats.draft import Draft
from bayesnet.formats.export import Export
from bayesnet.formats.numbers import TableReader, read_floats, rows
from bayesnet.formats.scanner import with_line_feeds
from bayesnet.model.model import Model
from bayesnet.model.tables import checked_shape
from bayesnet.reading.written_table import PlacedArray


class _Words:
    """The file's words in order. Line breaks mean nothing, but messages name them."""

    def __init__(self, text: str, source: str) -> None:
        self._source = source
        self._words: list[str] = []
        self._lines: list[int] = []
        self.labelled: set[int | None] = set()  # lines that end as aGrUM's scopes do
        for number, line in enumerate(with_line_feeds(text).split("\n"), 1):
            words = line.partition("#")[0].split()
            if words[:1] == ["c"]:  # the comment of the 2016 competition
                continue
            if "   # " in line:
                self.labelled.add(number)
            self._words += words
            self._lines += [number] * len(words)
        self.taken = 0

    def place(self, index: int | None = None) -> Place:
        """The place of a word: by default the last one taken."""
        lines = self._lines or [1]
        return Place(self._source, lines[max(self.taken - 1, 0) if index is None else index])

    def take(self, how_many: int, what: str) -> list[str]:
        if self.taken + how_many > len(self._words):
            raise ModelError(f"the file ends too soon: expected {what}", place=self.place(-1))
        self.taken += how_many
        return self._words[self.taken - how_many : self.taken]

    def whole(self, what: str, allowed: range = range(1, 10**18)) -> int:
        [word] = self.take(1, what)
        if not re.fullmatch("[0-9]{1,18}", word) or int(word) not in allowed:
            raise ModelError(f"expected {what}, not {quoted(word)}", place=self.place())
        return int(word)

    def check_ended(self) -> None:
        if self.taken < len(self._words):
            cause = f"{quoted(self._words[self.taken])} follows the last table"
            raise ModelError(cause, place=self.place(self.taken))


def read(text: str, source: str) -> Model:
    """The network in a UAI file."""
    words, draft = _Words(text, source), Draft(source)
    _read_kind(words)
    variables = range(words.whole("the number of variables"))
    declared = [(words.whole(f"the size of variable {v}"), words.place()) for v in variables]
    scopes = [_read_scope(words, variables) for _ in range(words.whole("the number of tables"))]
    for scope, place in scopes:
        *parents, child = map(str, scope)
        shape = checked_shape(f"variable {child}", [declared[v][0] for v in scope], place)
        draft.add_table(child, parents, _read_table(words, f"variable {child}", shape), place)
    words.check_ended()
    children = {scope[-1] for scope, _ in scopes}
    for variable, (size, place) in enumerate(declared):
        if variable not in children:  # checked here, because only a table vouches for a size
            cause = f"variable {variable} is the child of no table: no scope ends with it"
            raise ModelError(cause, place=place)
        draft.add_variable(str(variable), _numbered(range(size)), place)
    _refuse_agrum(scopes, words.labelled)
    return draft.model()


def _refuse_agrum(scopes: list[tuple[list[int], Place]], labelled: set[int | None]) -> None:
    """aGrUM orders the parents differently. Only the comments that it writes reveal its files."""
    affected = [place for scope, place in scopes if len(scope) > 2]
    if affected and all(place.line in labelled for _, place in scopes):
        raise ModelError(
            "a comment follows each scope, as in aGrUM's files, whose rows are not in UAI's order. "
            "Save the network from aGrUM as BIF or, if it did not write this, remove the comments",
            place=affected[0],
        )


def _read_kind(words: _Words) -> None:
    [kind] = words.take(1, "BAYES")
    if kind.upper() == "MARKOV":
        cause = "MARKOV files are not supported: their tables are factors of an undirected model"
        raise ModelError(f"{cause}. Only BAYES files hold a Bayesian network", place=words.place())
    if kind.upper() != "BAYES":
        raise ModelError(f"expected BAYES, not {quoted(kind)}", place=words.place())


def _read_scope(words: _Words, variables: range) -> tuple[list[int], Place]:
    size, place = words.whole("the number of variables in a scope"), words.place()
    what = f"a variable from 0 to {variables[-1]}"
    return [words.whole(what, variables) for _ in range(size)], place


def _read_table(words: _Words, label: str, shape: tuple[int, ...]) -> TableReader:
    size = math.prod(shape)
    words.whole(f"{size}, the size of the table of {label}", range(size, size + 1))
    first = words.taken
    numbers = words.take(size, f"the {size:,} numbers of {label}")
    values = read_floats(numbers, label, lambda index: words.place(first + index)).reshape(shape)
    return lambda _: PlacedArray(values, lambda row: words.place(first + row * shape[-1]))


def _numbered(things: Sequence[object]) -> list[str]:
    return [str(position) for position in range(len(things))]


def write(model: Model) -> Iterator[str]:
    """The lines of a UAI file."""
    export = Export(model, "UAI", (), _numbered)
    nodes = export.nodes
    export.warn()
    yield f"BAYES\n{len(nodes)}"
    yield " ".join(str(len(node.states)) for node in nodes)
    yield str(len(nodes))
    for node in nodes:
        yield " ".join(map(str, [len(node.parents) + 1, *node.parents, node.name]))
    for node in nodes:
        yield f"\n{node.numbers.size}"
        yield from rows(node.numbers)
