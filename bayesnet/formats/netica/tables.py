"""A node's `probs` or `functable`, in all the ways that Netica has written them."""

import math
import re
from bisect import bisect_left, bisect_right
from itertools import pairwise
from operator import neg

import numpy as np

from bayesnet.base.text import counted, quoted
from bayesnet.errors import Place
from bayesnet.formats.blocks import Section
from bayesnet.formats.errors import fault
from bayesnet.formats.levels import read_level
from bayesnet.formats.numbers import Family, Numbers, deterministic, read_floats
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
    words, size = numbers.text.split(), family.shape[-1]
    starts = _row_starts(numbers, certain, family)
    marks = _MARKS | certain.keys()
    plain = ["0" if word in marks else word for word in words]
    values, table = (
        read_floats(plain, family.label, numbers.place_of),
        np.zeros((family.rows, size)),
    )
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
    numbers, levels = node.numbers("functable"), [] if is_continuous(node) else node.words("levels")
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
    if is_continuous(node):
        points = {a: i for i, (a, b) in reversed(list(enumerate(pairwise(levels)))) if a == b}
        for word, x in numbers.items():
            meaning[word] = states[points[x] if x in points else _interval(x, levels, node)]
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


def _interval(number: float, levels: list[float], node: Section) -> int:
    """Levels rise or fall. An interval includes its lower end, and the highest includes both."""
    first, last, inner = levels[0], levels[-1], (1, len(levels) - 1)
    if first <= number <= last:
        return bisect_right(levels, number, *inner) - 1
    if last <= number <= first:
        return bisect_left(levels, -number, *inner, key=neg) - 1
    place = node.attributes["functable"][0].place
    raise fault(node.label("functable"), f"{number:g} lies outside the levels", place)
