"""Small operations on arrays that several layers need."""

import numpy as np


def log(numbers: np.ndarray) -> np.ndarray:
    """The natural logarithm, with no warning for a zero."""
    with np.errstate(divide="ignore"):
        return np.log(numbers)


def positions_by_group(groups: np.ndarray) -> list[np.ndarray]:
    """For each group 0, 1, 2 …, the positions that have its number."""
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups)))[:-1]


def counted_off(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For groups of these sizes laid end to end: each item's group, and its position in it."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (np.cumsum(sizes) - sizes)[group]


def representatives(groups: np.ndarray) -> np.ndarray:
    """For each group 0, 1, 2 …, one position that has its number. No group may be empty."""
    positions = np.empty(groups.max(initial=-1) + 1, np.intp)
    positions[groups] = np.arange(len(groups))
    return positions
