"""Tables written short: rows that stand for many, and rows that leave numbers unsaid."""

import math
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from bayesnet.model.parameters import Worked

ANY = "_"
ANY_STATE = -1
_SAME = 1e-12

RowKey = tuple[int, ...]
"""The position of a state of each parent, or ANY_STATE."""


class Form(NamedTuple):
    """How a row was written. `rest` is the position of the state whose number is `_`."""

    shape: Literal["list", "some states", "one state"] = "list"
    rest: int | None = None


IN_FULL, ONE_STATE = Form(), Form("one state")
Shorthand = tuple[tuple[RowKey, Form], ...]
"""How each row of a table was written, without its numbers."""


def owners(keys: list[RowKey], sizes: Sequence[int], numbers: Any) -> tuple[np.ndarray, list[int]]:
    """For each combination of the parents' states, the row with the fewest wildcards, or -1.

    If two rows claim one equally and their `numbers` do not agree, it stops and lists them too.
    """
    owner = np.full(sizes, -1, np.int32)
    blanks = np.array([*(key.count(ANY_STATE) for key in keys), -1], np.int8)
    for row in np.argsort(blanks[:-1], kind="stable").tolist():
        key = keys[row]
        if not blanks[row] and owner[key] < 0:
            owner[key] = row
            continue
        claimed = owner[tuple(slice(None) if i < 0 else slice(i, i + 1) for i in key)]
        for rival in np.unique(claimed[blanks[claimed] == blanks[row]]).tolist():
            if keys[rival] == key or not np.allclose(numbers[rival], numbers[row], _SAME, 0):
                return owner, [rival, row]
        claimed[claimed < 0] = row
    return owner, []


def rest_of(numbers: Sequence[float], position: int) -> float:
    """What the other numbers of a row leave for the one at this position."""
    others = [-number for i, number in enumerate(numbers) if i != position]
    if not all(abs(number) <= 2 for number in others):  # fsum refuses to overflow
        return 1 + sum(others)
    rest = math.fsum([1, *others])
    return 0.0 if -_SAME < rest < 2e-16 else rest


def rows_as_written(
    shorthand: Shorthand, table: np.ndarray, states: Sequence[str]
) -> list[tuple[RowKey, Any]] | None:
    """The table's rows as they were written, or None if it has changed and they no longer fit.

    A row is a state, a list or a mapping by state. A parent added since then has any state.
    """
    sizes, rows = table.shape[:-1], table.reshape(-1, table.shape[-1])
    cells = rows
    if rows.dtype == object:  # rows are the same only if their arithmetic is
        spelled = [str([getattr(cell, "text", cell) for cell in row]) for row in rows]
        rows = np.unique(spelled, return_inverse=True)[1][:, None]
    keys = [key + (ANY_STATE,) * (len(sizes) - len(key)) for key, _ in shorthand]
    if len(keys[0]) != len(sizes) or (np.array(keys, int) >= sizes).any():
        return None
    owner, _ = owners(keys, sizes, np.zeros(len(keys)))
    used, examples = np.unique(owner, return_index=True)
    keys, numbers = [keys[row] for row in used], rows[examples]
    owner, rivals = owners(keys, sizes, numbers)
    if used[0] < 0 or rivals or not np.array_equal(numbers[owner.ravel()], rows):
        return None
    written = zip(keys, cells[examples].tolist(), used, strict=True)
    return [(key, _in_form(row, shorthand[i][1], states)) for key, row, i in written]


def _in_form(numbers: list[float], form: Form, states: Sequence[str]) -> Any:
    """The row in this form, as far as that gives back the very same numbers."""
    is_plain = not any(isinstance(number, Worked | str) for number in numbers)
    if is_plain and form == ONE_STATE and [n for n in numbers if n] == [1]:
        return states[numbers.index(1)]
    cells: list[Any] = list(numbers)
    rest = form.rest if is_plain else None
    if rest is not None and rest < len(numbers) and rest_of(numbers, rest) == numbers[rest]:
        cells[rest] = ANY
    if form.shape == "some states":
        named = zip(states, cells, strict=True)
        return {state: cell for state, cell in named if cell or isinstance(cell, Worked)}
    return cells
