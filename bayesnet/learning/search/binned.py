"""Binned variables as the search sees them: as normal scores, and in a few coarse states.

A regression on the scores needs few parameters. A table over the coarse states finds what a line
cannot, such as a U or an exclusive or.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from _bayesnet_native import CodedRows, Families

from bayesnet.data.counting import count
from bayesnet.learning.regression import normal_scores
from bayesnet.learning.search.sample import Objective, Sample

_COARSE_STATES = 4
_ENTRIES_IN_ALL = 200_000  # in the tables, which must suit a file and a page
_ENTRIES_ANYHOW = 2_000  # in one table: two binned parents, and one of two states


class Binned(NamedTuple):
    """The rows with their `fine` codes, and for each binned variable its bins' coarse states."""

    fine: Sample
    groups: dict[int, np.ndarray]

    @classmethod
    def of(cls, sample: Sample, variables: Sequence[int]) -> "Binned":
        groups = {}
        for variable in variables:
            rows = _rows_by_state(sample, variable)
            quarters = _COARSE_STATES * (rows.cumsum() - rows / 2) // rows.sum()
            merged = np.unique(quarters, return_inverse=True)[1]
            groups[variable] = merged if len(rows) > _COARSE_STATES else np.arange(len(rows))
        return cls(sample, groups)

    @property
    def coarse(self) -> Sample:
        if not self.groups:
            return self.fine
        codes, sizes = self.fine.codes.copy(), list(self.fine.sizes)
        for variable, groups in self.groups.items():
            codes[variable] = np.append(groups, -1)[codes[variable]]
            sizes[variable] = int(groups[-1]) + 1
        return Sample(codes, self.fine.weights, sizes)

    def families(self, seen: Sample, objective: Objective) -> Families:
        """What scores and chooses parents, on the first of the coarse rows."""
        return Families(
            CodedRows(*seen),
            penalty=objective.criterion.penalty,
            strength=objective.criterion.strength or 0,
            demands=objective.constraints.demands,
            max_parents=objective.constraints.max_parents,
            most_entries=objective.most_entries,
            tie=objective.tie,
            bins=self._for_regressions(seen, objective) if self.groups else (),
        )

    def _for_regressions(self, seen: Sample, objective: Objective) -> tuple[object, ...]:
        """A cell that was empty has the score of the coarse state that was drawn for it."""
        fine, lines = self.fine.head(seen.rows), []
        for variable, groups in self.groups.items():
            by_bin, codes = _rows_by_state(fine, variable), fine.codes[variable]
            drawn = normal_scores(np.bincount(groups, by_bin))[seen.codes[variable]]
            lines.append(np.where(codes < 0, drawn, normal_scores(by_bin)[codes]))
        most = min(max(_ENTRIES_IN_ALL / len(fine.sizes), _ENTRIES_ANYHOW), objective.most_entries)
        return objective.price, list(self.groups), lines, fine.sizes, most


def _rows_by_state(sample: Sample, variable: int) -> np.ndarray:
    codes, size = sample.codes[variable], sample.sizes[variable]
    return count([codes], [size], sample.weights) + 1e-9
