"""What a table of arcs adds to a picture: thickness for strength, and no head where undecided."""

from collections import defaultdict
from typing import Any

import numpy as np

from bayesnet.base.text import listing, printable
from bayesnet.drawing import labels
from bayesnet.drawing.figures import Arc, Figure
from bayesnet.errors import EvidenceError
from bayesnet.model.model import Model
from bayesnet.model.plates import split_indices
from bayesnet.model.variable import Members, Variable

_THINNEST, _THICKEST = 0.5, 3.0  # points
_CLEAR_MAJORITY = 2 / 3  # of the resamples that have a link, for its direction to be decided
_SHARES = ("either_direction", "frequency")
_STRENGTHS = ("bits", *_SHARES)

_End = tuple[Variable, Members | None]
"""An instance or, with None, a plate variable as a whole."""


def arc_styles(table: Any, figure: Figure) -> tuple[list[dict[str, str]], str]:
    """Graphviz's attributes for each of the figure's arcs, and the legend that explains them.

    In plate notation one arc stands for many, and has their mean strength.
    """
    if table is None:
        return [{}] * len(figure.arcs), ""
    measure = _measure(table)
    amounts = np.zeros(len(table)) if measure is None else _amounts(table, measure)
    top = max(amounts.max(initial=0), 1.0 if measure in _SHARES else 1e-9)  # the thickest arc's
    directed, rows = _directed(table), defaultdict(list)
    for row, (parent, child) in enumerate(zip(table["parent"], table["child"], strict=True)):
        source, target, lagged = _read_arc(figure.model, parent, child)
        for key in _keys(source, target, lagged):
            rows[key].append(row)

    def style(arc: Arc) -> dict[str, str]:
        source, target = ((figure.nodes[i].variable, figure.nodes[i].members) for i in arc[:2])
        lagged = arc.lagged or _is_lagged(source, target)
        strength, has_head = 0.0, True
        forward, backward = _keys(source, target, lagged), _keys(target, source, False)
        for key, opposite in zip(forward, backward, strict=True):
            # An arc that the table has only the other way round gets no head.
            if found := rows[key] or (not lagged and rows[opposite]):
                strength, has_head = amounts[found].mean() / top, any(directed[rows[key]])
                break
        points = f"{_THINNEST + (_THICKEST - _THINNEST) * strength:.2f}"
        attributes = {"penwidth": points} if measure else {}
        return attributes if has_head or arc.lagged else attributes | {"arrowhead": "none"}

    styles, lines = list(map(style, figure.arcs)), []
    if measure == "bits":
        lines += [(3, f"the parent tells {top:.2g} bits of its child"), (1, "0 bits")]
    elif measure:
        lines += [(3, f"found in {top:.0%} of the resamples"), (1, "in none")]
    if any("arrowhead" in each for each in styles):
        lines.append((0, "no arrowhead: the direction is undecided"))
    return styles, labels.legend(lines)


def _measure(table: Any) -> str | None:
    """The column that holds the strengths, if one does."""
    columns = set(map(str, getattr(table, "columns", ())))
    if not (columns >= {"parent", "child"} and columns & {*_STRENGTHS, "directed"}):
        raise EvidenceError(
            "arcs is a DataFrame with the columns parent and child, and one or more of "
            f"{listing([*_STRENGTHS, 'directed'])}. Take it from bayesnet.arc_strength, "
            "bayesnet.structure.influence or bayesnet.structure.equivalence_class"
        )
    return next((column for column in _STRENGTHS if column in columns), None)


def _directed(table: Any) -> np.ndarray:
    if "directed" in table.columns:
        if not set(table["directed"]) <= {True, False}:
            raise EvidenceError("arcs: each cell of the column directed is True or False")
        return np.asarray(table["directed"], bool)
    if set(_SHARES) <= set(table.columns):
        return _amounts(table, "frequency") >= _CLEAR_MAJORITY * _amounts(table, "either_direction")
    return np.ones(len(table), bool)


def _amounts(table: Any, column: str) -> np.ndarray:
    """A column of numbers, with 0 for an empty cell."""
    try:
        numbers = np.asarray(table[column], np.float64)
    except (TypeError, ValueError):
        numbers = np.array([-1.0])
    if (np.isinf(numbers) | (numbers < 0)).any():
        raise EvidenceError(f"arcs: each cell of the column {column} is a number, 0 or more")
    return np.nan_to_num(numbers)


def _read_arc(model: Model, parent: object, child: object) -> tuple[_End, _End, bool]:
    """An arc's ends, and whether it is lagged. In a plate, a row may say `X[t-1]` and `Y`."""
    bare, indices = split_indices(str(parent))
    lagged = any(index.endswith("-1") and index[:-2] in model.plates for index in indices or ())
    try:
        source, target = model.find(bare if lagged else parent), model.find(child)
    except EvidenceError as error:
        raise EvidenceError(
            f"arcs, {printable(parent)} -> {printable(child)}: {error.cause}", remedy=error.remedy
        ) from None
    return source, target, lagged or _is_lagged(source, target)


def _is_lagged(source: _End, target: _End) -> bool:
    """Whether two instances lie at different steps of the target's chain."""
    chain = target[0].chain
    indexed = (zip(each.plates, members or (), strict=False) for each, members in (source, target))
    return len({member for pairs in indexed for plate, member in pairs if plate == chain}) > 1


def _keys(source: _End, target: _End, lagged: bool) -> list[tuple[Any, ...]]:
    """The arc between these instances, then the declared arc that it is one of."""
    (parent, its_members), (child, members) = source, target
    declared = (parent.name, child.name, lagged)
    return [*dict.fromkeys([(*declared, its_members, members), (*declared, None, None)])]
