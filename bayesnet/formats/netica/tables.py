"""A node's `probs` or `functable`, in all the ways that Netica has written them."""

import math
import re
from itertools import pairwise

import numpy as np

from bayesnet.base.text import counted, quoted
from bayesnet.errors import Place
from bayesnet.formats.blocks import Section
from bayesnet.formats.draft import fault
from bayesnet.formats.levels import is_monotonic, read_level
from bayesnet.formats.numbers import Family, Numbers, deterministic, read_floats
from bayesnet.model.bins import NO_BIN, Bins
from bayesnet.reading.written_table import PlacedArray

_IMPOSSIBLE = "@imposs"  # the parents cannot be in these states together
_UNDEFINED = ("@undef", "*")
_MARKS = frozenset((_IMPOSSIBLE, *_UNDEFINED))
_FIRST_NESTED_ROW = re.compile(r"\((?:\s*+\()++([^()]*+)")


def is_continuous(node: Section) -> bool:
    return node.text("discrete").upper() == "FALSE"


def probabilities(node: Section, family: Family) -> PlacedArray:
    """The table, in which old files leave out the last number of every row."""
    numbers, states = node.numbers("probs"), family.states
    words, short = numbers.text.split(), len(states) - 1
    certain = {state: i for i, state in enumerate(states) if state[:1].isalpha()}
    certain |= {f"#{position}": position for position in range(len(states))}
    if not (_MARKS | certain.keys()).isdisjoint(words):
        return _marked_rows(numbers, certain, family)
    # Half the rows of a binary table are as many numbers, but its parentheses give that away.
    first = _FIRST_NESTED_ROW.match(node.attributes["probs"][0].text)
    whole_rows = first and len(first[1].replace(",", " ").split()) == short + 1
    if whole_rows or not short or len(words) != family.rows * short:
        return numbers.in_row_order(family)
    given, place_of_row = numbers.shaped(family.label, (*family.shape[:-1], short))
    rest = 1 - given.clip(0, 1).sum(axis=-1, keepdims=True)
    rest = rest.round(15).clip(0)  # so that 1 - 0.7 - 0.2 - 0.1 is exactly 0
    return PlacedArray(np.concatenate([given, rest], axis=-1), place_of_row)


def _marked_rows(numbers: Numbers, certain: dict[str, int], family: Family) -> PlacedArray:
    """A table in which a row may be one state, or be marked. A marked row is made uniform."""
    words, size = numbers.text.split(), len(family.states)
    starts, marks = _row_starts(numbers, certain, family), _MARKS | certain.keys()
    plain = ["0" if word in marks else word for word in words]
    values = read_floats(plain, family.label, numbers.place_of)
    table = np.zeros((family.rows, size))
    undefined = []
    for row, (start, end) in enumerate(pairwise(starts)):
        own = words[start:end]
        if own[0] in certain:
            table[row, certain[own[0]]] = 1
        elif _MARKS.issuperset(own):
            table[row] = 1 / size
            if own[0] != _IMPOSSIBLE:
                undefined.append(start)
        elif stray := [word for word in own if word in marks and word != _IMPOSSIBLE]:
            cause = f"{quoted(stray[0])} stands among the numbers of a row"
            raise family.error(cause, numbers.place_of(start))
        else:
            table[row] = values[start:end]
    if undefined:
        _note_undefined(len(undefined), family, numbers.place_of(undefined[0]))
    return PlacedArray(table.reshape(family.shape), lambda row: numbers.place_of(starts[row]))


def _row_starts(numbers: Numbers, certain: dict[str, int], family: Family) -> list[int]:
    """Where each row starts, and the last ends. Marks fill an entry each, or else a row each."""
    words, size = numbers.text.split(), len(family.states)
    for whole_rows in (certain.keys(), certain.keys() | _MARKS):
        starts = [0]
        while starts[-1] < len(words):
            starts.append(starts[-1] + (1 if words[starts[-1]] in whole_rows else size))
        if starts[-1] == len(words) and len(starts) == family.rows + 1:
            return starts
    cause = f"the table's {counted(len(words), 'entry', 'entries')} do not make"
    raise family.error(f"{cause} {counted(family.rows, 'row')} of {size:,}", numbers.place)


def utilities(node: Section, family: Family) -> PlacedArray:
    """A number for each row, or a state that has a level. What cannot occur may be given any."""
    numbers = node.numbers("functable")
    levels = [] if is_continuous(node) else node.words("levels")
    worth = {f"#{position}": level for position, level in enumerate(levels)} | {_IMPOSSIBLE: "0"}
    worth |= zip(node.words("states"), levels, strict=False)
    text = re.sub(r"(?<!\S)[@#A-Za-z]\S*", lambda word: worth.get(word[0], word[0]), numbers.text)
    return numbers._replace(text=text).in_row_order(family)


def function(node: Section, family: Family) -> PlacedArray:
    """A table of certain rows, each of which gives its state by name, #position or a number."""
    words, states = node.words("functable"), family.states
    place = node.attributes["functable"][0].place
    levels = [read_level(level) for level in node.words("levels")]
    meaning = {f"#{position}": state for position, state in enumerate(states)}
    numbers = {word: x for word in dict.fromkeys(words) if not math.isnan(x := read_level(word))}
    if is_continuous(node) and numbers:
        if not is_monotonic(levels):
            raise node.error("its functable gives numbers, so its levels must rise or fall")
        bins = Bins(levels[1:-1], (levels[0], levels[-1]), closed="left")
        positions = bins.find(np.array(list(numbers.values())))
        for (word, x), position in zip(numbers.items(), positions, strict=True):
            if position == NO_BIN:
                raise fault(node.label("functable"), f"{x:g} lies outside the levels", place)
            meaning[word] = states[position]
    else:
        by_level = dict(zip(levels, states, strict=False))
        meaning |= {word: by_level[x] for word, x in numbers.items() if x in by_level}
    meaning |= dict.fromkeys(_MARKS, states[0])
    table = deterministic([meaning.get(word, word) for word in words], place, family)
    if undefined := [row for row, word in enumerate(words) if word in _UNDEFINED]:
        table.values.reshape(family.rows, -1)[undefined] = 1 / len(states)
        _note_undefined(len(undefined), family, place)
    return table


def _note_undefined(rows: int, family: Family, place: Place) -> None:
    family.repair(f"{counted(rows, 'row is', 'rows are')} undefined, and taken as uniform", place)
