"""A shortcut for BIF laid out as bnlearn and pgmpy write it, as most published networks are.

It reads all the tables of a file together, where the full reader pays for each one and keeps its
lines. It accepts only what the full reader reads without a word, and gives the same model. At
anything else it gives up, so that every message comes from the full reader.

It uses no regular expression and none of the full reader's modules: in a new process, compiling
and importing those takes many times longer than reading a small file.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NoReturn

import numpy as np

from bayesnet import _limits
from bayesnet.model.cycles import find_cycle
from bayesnet.model.model import Model
from bayesnet.model.rows import ANY
from bayesnet.model.tables import check_rows
from bayesnet.model.variable import Parent, Variable

States = tuple[str, ...]
_PUNCTUATION = frozenset(",;|(){}")
_LONGEST_STATE = 100  # so that the keys expected in a block cannot be far longer than the block


class _IrregularError(Exception):
    """The file is one for the full reader."""


def read_regular(text: str) -> Model | None:
    """The network, or None if the file is in another dialect or has a fault."""
    if '"' in text or ("/" in text and ("//" in text or "/*" in text)):
        return None
    declarations, *blocks = text.split("probability (")
    header, *declared = declarations.split("variable ")
    try:
        keyword, name, *braces = header.split()
        _require(keyword == "network" and _PUNCTUATION.isdisjoint(name))
        _require("".join(braces) == "{}" and 0 < len(declared) == len(blocks) <= _limits.VARIABLES)
        variables = _variables(_states_by_variable(declared), blocks)
    except (_IrregularError, KeyError, ValueError):  # or an unknown name, or no number
        return None
    return Model(name).updated(variables.values())


def _states_by_variable(blocks: Sequence[str]) -> dict[str, States]:
    states: dict[str, States] = {}
    seen: dict[str, States] = {}  # most variables repeat another's states
    for block in blocks:
        name, body = block.split(None, 1)
        if body not in seen:
            seen[body] = _states(body)
        states[name] = seen[body]
    _require(len(states) == len(blocks) and _PUNCTUATION.isdisjoint("".join(states)))
    return states


def _states(body: str) -> States:
    """The states in `{ type discrete [ 2 ] { yes, no }; }`."""
    opening, rest = body.split("] {")
    listed, closing = rest.split("};")
    states = tuple(listed.replace(",", " ").split())
    _require(opening.split() == ["{", "type", "discrete", "[", str(len(states))])
    _require(closing.strip() == "}" and _PUNCTUATION.isdisjoint("".join(states)))
    _require(len(set(states)) == len(states) and ANY not in states)
    _require(max(map(len, states)) <= _LONGEST_STATE)
    return states


def _variables(states: Mapping[str, States], blocks: Sequence[str]) -> dict[str, Variable]:
    rows_by_size: dict[int, list[str]] = {}
    families = {}
    for block in blocks:
        header, body = block.split(") {", 1)
        name, *parents = header.replace(",", " ").replace("|", " ").split()
        _require(len(parents) == len(set(parents)) <= _limits.TABLE_PARENTS)
        axes = [states[parent] for parent in parents]
        rows = rows_by_size.setdefault(len(states[name]), [])
        start = len(rows)
        own, backwards = _keyed_rows(body, axes) if parents else ([_only_row(body)], False)
        rows += own
        families[name] = parents, slice(start, len(rows)), [*map(len, axes)], backwards
    matrices = {size: _matrix(rows, size) for size, rows in rows_by_size.items()}
    references = {name: Parent(name) for name in states}
    variables, arcs = {}, 0
    for name, own_states in states.items():
        parents, span, sizes, backwards = families[name]
        table = _table(matrices[len(own_states)][span], sizes, backwards)
        own_parents = tuple([references[parent] for parent in parents])
        variables[name] = Variable(name, (), own_states, own_parents, {"table": table})
        arcs += len(parents)
    _require(arcs <= _limits.ARCS and find_cycle(variables) is None)
    return variables


def _only_row(body: str) -> str:
    """The numbers in `table 0.2, 0.8; }`."""
    before, rest = body.split("table ")
    row, closing = rest.split(";")
    _require(not before.strip() and closing.strip() == "}")
    return row


def _keyed_rows(body: str, parents: Sequence[States]) -> tuple[list[str], bool]:
    """The numbers of each `(a, b) 0.2, 0.8;`, and whether the first parent changes fastest."""
    parts = body.replace(")", ");").split(";")
    _require(parts.pop().strip() == "}" and len(parts) == 2 * math.prod(map(len, parents)))
    indent, first = parts[0].split("(")
    _require(not indent.strip())
    opening, closing = (f"{indent}( ", " );") if first[0] == " " else (f"{indent}(", ");")
    keys = ";".join(parts[::2]) + ";"
    if keys == _keys(opening, parents, closing, len(keys), first_fastest=True):
        return parts[1::2], len(parents) > 1
    _require(keys == _keys(opening, parents, closing, len(keys), first_fastest=False))
    return parts[1::2], False


def _keys(
    opening: str, parents: Sequence[States], closing: str, length: int, first_fastest: bool
) -> str:
    """All the keys of a table, as one text. Each key grows at a mark, the fastest parent first."""
    keys, pattern = f"{opening}|{closing}", "{}|" if first_fastest else "|{}"
    for states in parents if first_fastest else parents[::-1]:
        _require((len(keys) - keys.count("|")) * len(states) <= length)
        keys = "".join([keys.replace("|", pattern.format(state)) for state in states])
        pattern = ", {}|" if first_fastest else "|{}, "
    return keys.replace("|", "")


def _matrix(rows: list[str], size: int) -> np.ndarray:
    """The rows as numbers. Real tables repeat their rows, so each distinct one is read once."""
    first_use: dict[str, int] = {}
    uses = np.fromiter(map(first_use.setdefault, rows, count()), np.intp, len(rows))
    _require(bool(rows[0].strip()))
    distinct = np.loadtxt(first_use, delimiter=",", comments=None, ndmin=2)
    _require(distinct.shape == (len(first_use), size))
    check_rows(distinct, locate=_give_up)
    rank = np.empty(len(rows), np.intp)
    rank[list(first_use.values())] = np.arange(len(first_use))
    matrix = distinct.take(rank.take(uses), axis=0)
    matrix.setflags(write=False)
    return matrix


def _table(rows: np.ndarray, sizes: list[int], backwards: bool) -> np.ndarray:
    if not backwards:
        return rows.reshape(*sizes, -1)
    last = len(sizes)
    table = rows.reshape(*sizes[::-1], -1).transpose(*range(last - 1, -1, -1), last).copy()
    table.setflags(write=False)
    return table


def _require(condition: bool) -> None:
    if not condition:
        raise _IrregularError


def _give_up(row: int) -> NoReturn:
    raise _IrregularError
