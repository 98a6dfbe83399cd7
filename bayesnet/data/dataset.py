"""The one way from a frame to codes. Codes never go back into a frame."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesnet.data.encoding import code_type, encode
from bayesnet.data.frames import column_label
from bayesnet.data.partitions import Partitions
from bayesnet.data.runs import LongFormat
from bayesnet.errors import EvidenceError
from bayesnet.model.variable import Variable

Columns = Mapping[Hashable, Variable]
"""Each column's variable, by its label. The columns of a plate's instances share one."""


@dataclass(frozen=True)
class Reading:
    """How a frame is to be read: the keywords of the public calls, as the user gave them."""

    unknown: str = "error"
    index: Any = None
    by: Any = None
    weights: Any = None
    weighting: str | None = None
    intervened: Any = None

    def settings_label(self, frame: Any) -> Hashable | None:
        """The label of the column `intervened`, if one is named."""
        if self.intervened is None:
            return None
        if not np.isscalar(self.intervened):
            raise EvidenceError("intervened is the name of a column")
        return column_label(frame, self.intervened)

    def long_format(self, frame: Any) -> LongFormat | None:
        """`index` and `by`, checked against the frame. None for a wide frame."""
        if self.index is None and self.by is None:
            return None
        return LongFormat.read(frame, self.index, self.by)


class Rows(NamedTuple):
    """One partition, encoded: `codes[line, row]` is a state's position, or EMPTY."""

    codes: np.ndarray
    weights: np.ndarray | None
    labels: pd.Index
    keys: pd.DataFrame | None = None  # in long format, the columns that place each row in its run
    was_set: np.ndarray | None = None  # by an experiment: true or false for each of the codes

    def take(self, chosen: np.ndarray) -> "Rows":
        """The rows at which `chosen` is true."""
        return Rows(
            self.codes.compress(chosen, axis=1),
            None if self.weights is None else self.weights[chosen],
            self.labels[chosen],
            None if self.keys is None else self.keys[chosen],
            None if self.was_set is None else self.was_set[:, chosen],
        )


@dataclass(frozen=True)
class Dataset:
    """A frame as Rows, by partition, with a line of codes for each of the `columns`."""

    columns: Columns
    parts: Partitions
    long: LongFormat | None = None
    left_out: Sequence[str] = ()  # the variables whose columns hold nothing to learn from

    @classmethod
    def of_codes(
        cls,
        variables: Sequence[Variable],
        codes: np.ndarray,
        weights: np.ndarray | None,
        was_set: np.ndarray | None = None,
    ) -> "Dataset":
        rows = Rows(codes, weights, pd.RangeIndex(codes.shape[1]), was_set=was_set)
        return cls({v.name: v for v in variables}, Partitions([rows], lazy=False))

    @property
    def variables(self) -> list[Variable]:
        return list(self.columns.values())

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.columns.values()]

    @property
    def sizes(self) -> list[int]:
        return [len(variable.states) for variable in self.columns.values()]

    @property
    def rows(self) -> Rows:
        """All the rows of a frame in memory."""
        return self.parts.only()


def encode_rows(
    frame: pd.DataFrame,
    columns: Columns,
    long: LongFormat | None = None,
    unseen: dict[Hashable, list[Any]] | None = None,
) -> Rows:
    """One partition's rows. Given `unseen`, a value that is no state is listed there, and empty."""
    widest = max((len(variable.states) for variable in columns.values()), default=0)
    codes = np.empty((len(columns), len(frame)), code_type(widest))
    for line, (label, variable) in zip(codes, columns.items(), strict=True):
        strays = None if unseen is None else unseen.setdefault(label, [])
        line[:] = encode(frame[label], variable.state_index, unseen=strays)
    keys = None if long is None else frame.loc[:, frame.columns.isin(long.keys)]
    return Rows(codes, None, frame.index, keys)
