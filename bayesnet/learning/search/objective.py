"""What a search looks for."""

from typing import NamedTuple

from bayesnet.learning.scores import Criterion, criterion
from bayesnet.learning.search.constraints import Constraints
from bayesnet.learning.search.sample import Sample

_TABLE_ENTRIES = 2**16
_COUNTS_IN_A_PASS = 2**26


class Objective(NamedTuple):
    """The best graph by a criterion, within the constraints.

    Unless its parents are all required, a table has at most `most_entries`, and no more rows than
    the sample. Scores that differ by less than `tie` differ by rounding.
    """

    criterion: Criterion
    constraints: Constraints
    most_entries: int
    tie: float

    @classmethod
    def of(cls, score: str, constraints: Constraints, sample: Sample) -> "Objective":
        most_entries = min(_TABLE_ENTRIES, _COUNTS_IN_A_PASS // sum(sample.sizes))
        tie = max(1e-5, 1e-12 * sample.total)
        return cls(criterion(score, max(sample.total, 1)), constraints, most_entries, tie)
