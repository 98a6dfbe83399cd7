"""Distinct values: those of a column, and the distinct combinations of several columns' codes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.base.arrays import representatives
from bayesnet.base.text import quoted
from bayesnet.errors import EvidenceError

_Factorized = tuple[np.ndarray, list[Any]]

_SAMPLE = 2048
_CELLS_PER_OBJECT = 32  # with fewer, looking at each object costs more than hashing every cell


def factorize(column: pd.Series) -> _Factorized:
    """Each cell's position among the column's distinct values (-1 for a null), and those values.

    A categorical's values are its categories, used or not.
    """
    if column.dtype == np.int64:  # for a short column, making an Index would take half the time
        positions, numbers = pd.factorize(column.to_numpy())
        return positions, numbers.tolist()
    if isinstance(column.dtype, pd.CategoricalDtype):
        positions, values = column.array.codes, column.dtype.categories
    else:
        try:
            positions, values = column.factorize()
        except (TypeError, NotImplementedError):
            raise EvidenceError(
                f"The column {quoted(column.name)} holds lists, sets or mappings. "
                "A cell holds one state, or is empty"
            ) from None
    if isinstance(values.array, pd.arrays.ArrowStringArray):  # `tolist` boxes each one slowly
        return positions, values.array.__arrow_array__().to_pylist()
    if values.dtype.kind != "f":
        return positions, values.tolist()
    # As a wider float, a narrow one would gain digits that its state's name lacks.
    # An index has no float16, so pandas has widened that already.
    return positions, list(values.to_numpy(np.float16 if column.dtype == np.float16 else None))


def factorize_loosely(column: pd.Series) -> _Factorized:
    """As `factorize`, but quicker on long text columns: values may repeat, and may be null."""
    text = isinstance(column.dtype, pd.StringDtype)
    if len(column) < _SAMPLE or not (text or column.dtype == object):
        return factorize(column)
    if text and column.dtype.storage == "pyarrow":
        found = column.array.__arrow_array__().dictionary_encode("encode").combine_chunks()
        return found.indices.to_numpy(), found.dictionary.to_pylist()
    # Cells mostly point at the same few objects, and an address is quicker to hash than text.
    objects = np.ascontiguousarray(column.array)
    addresses = np.frombuffer(objects.data, np.intp)
    if len(pd.unique(addresses[:_SAMPLE])) * _CELLS_PER_OBJECT <= _SAMPLE:
        positions, distinct = pd.factorize(addresses, size_hint=_SAMPLE)
        if len(distinct) * _CELLS_PER_OBJECT <= len(objects):
            return positions, objects[representatives(positions)].tolist()
    return factorize(column)


def combined(lines: Sequence[np.ndarray] | np.ndarray, *, sort: bool = True) -> np.ndarray:
    """Number the distinct combinations in these lines of integers, and give each row its number.

    The numbers count from 0 in sorted order or, without `sort`, in order of appearance.
    """
    keys, count = np.zeros(len(lines[0]), np.int64), 1
    for line in lines:
        low = int(line.min(initial=0))
        span = int(line.max(initial=0)) - low + 1
        if count * span >= 2**62:
            keys, count = pd.factorize(keys, sort=sort)[0], len(keys)
        keys *= span
        keys += line
        if low:
            keys -= low
        count *= span
    return pd.factorize(keys, sort=sort)[0]
