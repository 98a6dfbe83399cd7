"""Each number that a network was written with, and the network in which that one is another."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from bayesnet.editing.parameters import redeclared
from bayesnet.language.keys import KEYS, keys_of
from bayesnet.language.slots import slot_axes, slot_label
from bayesnet.model.model import Model
from bayesnet.model.parameters import Worked
from bayesnet.model.tables import with_entry
from bayesnet.model.variable import Slot, Variable
from bayesnet.rules.arithmetic import parsed
from bayesnet.variation.batches import with_value

Path = tuple[Any, ...]
"""The way from a variable's keys to one cell, setting or formula."""

_KEYS_WITH_ROWS = "table", "initial", "tables", "noisy_max"
_FAR_BEFORE, _FAR_AFTER = re.compile("^.+(?=.{16})"), re.compile("(?<=^.{16}).+")


class Number(NamedTuple):
    """Four columns of `sensitivity` come first. `moved` gives the network with another value."""

    variable: str
    given: str
    state: str
    value: float
    kind: str  # "probability", "number" or "fixture", which is no estimate in its own right
    moved: Callable[[float], Any]


def parameters_of(net: Any) -> Iterator[Number]:
    for name, value in net.parameters.items():
        yield Number(name, "parameter", "", value, "number", partial(with_value, net, name))


def numbers_of(net: Any, variable: Variable) -> Iterator[Number]:
    """Those in its tables and its rule. Arithmetic has as many as it spells out."""
    keys = keys_of(variable, net._model)

    def moved(path: Path, spell: Callable[[float], Any], value: float) -> Any:
        in_rows = variable.kind == "chance" and path[0] in _KEYS_WITH_ROWS
        changed = _replaced(keys, path, spell(value), in_rows=in_rows)
        return net._with_numbers(*redeclared(net._model.copy(), net._model, {variable: changed}))

    for path, label, given, state, kind, written in _parts(net, variable, keys):
        if not isinstance(written, Worked | str):
            yield Number(label, given, state, float(written), kind, partial(moved, path, float))
            continue
        text = " ".join(str(getattr(written, "text", written)).splitlines()).strip()
        for word in (w for w in parsed(text).words if w.op == "number"):
            before, after, value = text[: word.start], text[word.end :], word.value
            is_added = {before.rstrip()[-1:], after.lstrip()[:1]} & {"+", "-"}
            where = f"in {_FAR_BEFORE.sub('…', before)}«{word.name}»{_FAR_AFTER.sub('…', after)}"
            where = f"{given}, {where}" if given else where
            move = partial(moved, path, partial("{}({!r}){after}".format, before, after=after))
            kind = "fixture" if value == 1 and is_added else "number"
            yield Number(label, where, state, value, kind, move)


def _parts(net: Any, variable: Variable, keys: dict[str, Any]) -> Iterator[tuple[Any, ...]]:
    """Each cell, setting or formula: its path, its three labels, its kind, and itself."""
    kind = "probability" if variable.kind == "chance" else "number"

    def settings(path: Path, value: Any) -> Iterator[tuple[Any, ...]]:
        if isinstance(value, dict | list):
            for key, part in value.items() if isinstance(value, dict) else enumerate(value):
                yield from settings((*path, key), part)
        elif isinstance(value, float) or len(path) == 1:
            words = (f"number {each + 1}" if isinstance(each, int) else each for each in path)
            own_kind = "number" if path[0] == "ranked" else kind
            yield path, variable.label, ", ".join(words), "", own_kind, value

    tables = {("tables", members): table for members, table in keys.get("tables", {}).items()}
    for name in ("table", "initial", variable.rule_key or "utility"):
        if isinstance(keys.get(name), np.ndarray):
            tables[name, KEYS[name].slot] = keys[name]
        elif name in keys:
            yield from settings((name,), keys[name])
    for (name, slot), table in tables.items():
        rows = product(row_labels(net._model, variable, slot), variable.states)
        label, start = slot_label(variable, slot), (name, slot) if name == "tables" else (name,)
        for index, (given, state) in zip(np.ndindex(table.shape), rows, strict=True):
            row = table[index[:-1]]
            mirrors = len(row) == 2 and _is_plain(row) and index[-1] != np.argmin(row)
            yield (*start, index), label, given, state, "fixture" if mirrors else kind, table[index]


def row_labels(model: Model, variable: Variable, slot: Slot) -> Iterator[str]:
    """Each row of a table as the column `given` names it, such as `Rain=yes, Sprinkler=off`."""
    parents = slot_axes(variable, slot, model.variables, model.plates)[:-1]
    return map(", ".join, product(*([f"{p.name}={s}" for s in p.states] for p in parents)))


def _replaced(whole: Any, path: Path, new: Any, *, in_rows: bool) -> Any:
    """A copy with another item at the path. A row of plain probabilities makes up for it."""
    (key, *deeper), twin = path, whole.copy()
    twin[key] = _replaced(whole[key], tuple(deeper), new, in_rows=in_rows) if deeper else new
    if in_rows and not deeper:
        row, column = (twin[key[:-1]], key[-1]) if isinstance(key, tuple) else (twin, key)
        if _is_plain(row):
            row[:] = with_entry(np.array(row, float), column, new).tolist()
    return twin


def _is_plain(row: Any) -> bool:
    return not any(isinstance(cell, Worked | str) for cell in row)
