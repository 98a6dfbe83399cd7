"""Reading a utility's numbers: one for each combination of its parents' states."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bayesnet.base.text import listing
from bayesnet.errors import ModelError
from bayesnet.model.distribution import Distribution
from bayesnet.model.shorthand import IN_FULL, Form
from bayesnet.model.tables import Locate
from bayesnet.model.variable import UTILITY_STATES
from bayesnet.reading.written_table import Row, TableReader

_LARGEST = 1e100  # so that any sum of them is finite


class UtilityReader(TableReader):
    """Each row is one number, of either sign, so the axis of the one state may be left out."""

    def _rows(self, written: Any) -> list[Row] | None:
        is_named = isinstance(written, Mapping) or hasattr(written, "to_dict")
        if not is_named or (isinstance(written, Distribution) and not written.given):
            return None
        if not self.parents:
            raise self._error("rows need parents. List them")
        return super()._rows(written)

    def _by_label(self, table: Any) -> Mapping[Any, Any]:
        if table.ndim == 2 and table.index.nlevels < len(self.parents):
            table = table.stack(list(range(table.columns.nlevels)))
        elif table.ndim == 2 and (table := table.squeeze(1)).ndim == 2:
            names = listing(parent.name for parent in self.parents)
            raise self._error(f"give one number for each row of {names}")
        return super()._by_label(table)

    def _shaped(self, cells: np.ndarray) -> np.ndarray:
        if not cells.ndim:  # one number holds for every row
            return np.broadcast_to(cells, self.shape).copy()
        if cells.shape not in (self.shape, self.shape[:-1]):
            raise self._error(
                f"the utilities have the shape {cells.shape}, not {self.shape[:-1]}: give one for "
                f"each row of its parents ({listing(p.name for p in self.parents) or 'none'})"
            )
        return cells.reshape(self.shape)

    def _holds_rows(self, value: Mapping[Any, Any], last: int) -> bool:
        return True

    def _numbers(self, row: Row) -> tuple[list[float], Form]:
        number = row.numbers
        if isinstance(number, Mapping) and tuple(number) == UTILITY_STATES:  # as from `to_dict`
            number = list(number.values())
        if isinstance(number, list | tuple) and len(number) == 1:
            number = number[0]
        return [self.number(number, self._name(row.key), row.place)], IN_FULL

    def _check(self, rows: np.ndarray, locate: Locate) -> None:
        if not (fits := np.abs(rows) <= _LARGEST).all():
            label, place = locate(row := int(fits.argmin()))
            raise ModelError(
                f"{label}: a utility lies between {-_LARGEST:g} and {_LARGEST:g}, and "
                f"{rows[row, 0]:g} does not. To rule an option out, give it a large negative "
                "number",
                place=place,
            )
