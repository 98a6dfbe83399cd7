"""The numbers that Netica and Hugin give to states: a value for each, or the ends of intervals."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from bayesnet.model.bins import Bins, spelled
from bayesnet.model.states import as_number
from bayesnet.model.variable import Variable

_ABOVE_0 = 1e-300  # the very next float is one that not every program reads


def read_level(word: str) -> float:
    """The number, or NaN if the word is none."""
    number = as_number(word.lower().replace("infinity", "inf"))
    return math.nan if number is None else number


def spell_level(number: float, infinity: str) -> str:
    return spelled(float(number)).replace("inf", infinity)


def is_monotonic(levels: Sequence[float]) -> bool:
    return all(a <= b for a, b in pairwise(levels)) or all(a >= b for a, b in pairwise(levels))


def interval_names(ends: Sequence[str]) -> list[str]:
    """`0 to 5`, `5 to 9`, with the numbers as the file spells them."""
    return distinct([f"{low} to {high}" for low, high in pairwise(ends)])


def distinct(names: Sequence[str]) -> list[str]:
    """The names, with `(2)`, `(3)` after those that have come before."""
    uses: Counter[str] = Counter()
    numbered = []
    for name in names:
        uses[name] += 1
        numbered.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return numbered


def bin_keys(ends: Sequence[str], states: Sequence[str]) -> dict[str, Any]:
    """The keys for these intervals. There are none if the ends turn, or bound a number twice."""
    levels = [read_level(end) for end in ends]
    falls = bool(levels) and levels[0] > levels[-1]
    edges = levels[::-1] if falls else levels
    rising = is_monotonic(edges) and all(a < c for a, c in zip(edges, edges[2:], strict=False))
    if len(edges) != len(states) + 1 or not rising or not edges[0] < edges[-1]:
        return {}
    if not all(map(math.isfinite, edges[1:-1])):
        return {}
    keys = {"bins": levels[1:-1], "closed": "left", "falling": falls}
    cuts = [0.0 if cut == _ABOVE_0 else float(f"{cut:.15g}") for cut in levels[1:-1]]
    if cuts != levels[1:-1] and written_ends(Bins(cuts, (levels[0], levels[-1]))) == levels:
        keys |= {"bins": cuts, "closed": "right"}
    bounded = math.isfinite(edges[0]) or math.isfinite(edges[-1])
    return {**keys, "range": [edges[0], edges[-1]]} if bounded else keys


def value_keys(words: Sequence[str], states: Sequence[str]) -> dict[str, Any]:
    """The key for a number for each state, if that is what the words are."""
    values = [read_level(word) for word in words]
    fit = len(values) == len(states) and all(map(math.isfinite, values))
    return {"values": values} if fit else {}


def written_ends(bins: Bins) -> list[float]:
    """There, a number on a cut is in the state above. So a cut moves up if ours is in the other."""
    edges, moves = bins.edges.copy(), bins.held_below & ~replace(bins, closed="left").held_below
    cuts = edges[1:-1]
    cuts[moves] = np.where(cuts == 0, _ABOVE_0, np.nextafter(cuts, np.inf))[moves]
    return list(bins.by_state(edges).tolist())


def interval_ends(variable: Variable) -> list[float] | None:
    """The ends of its bins or, where bins cannot hold them, those that its states are named by."""
    if variable.scale.bins is not None:
        return written_ends(variable.scale.bins)
    if variable.scale.values is not None or not variable.states:
        return None
    pairs = [state.partition(" (")[0].partition(" to ") for state in variable.states]
    words = [pairs[0][0], *(high for *_, high in pairs)]
    ends = [read_level(word) for word in words]
    is_named = tuple(interval_names(words)) == variable.states
    return ends if is_named and is_monotonic(ends) else None
