"""How well a structure suits a frame. Higher is better."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from bayesnet.data.dataset import Dataset, Reading, Rows
from bayesnet.data.encoding import check_unknown
from bayesnet.data.runs import LongFormat, runs_by
from bayesnet.errors import ModelError
from bayesnet.learning.dirichlet import Prior
from bayesnet.learning.fitting import fit_tables
from bayesnet.learning.outline import read_for
from bayesnet.learning.training import TrainingData
from bayesnet.model.arguments import check_amount, check_choice
from bayesnet.model.model import Model
from bayesnet.model.variable import instance_count

_TRACE = 1e-12  # a prior too faint to move a score; it keeps an unseen row of a table defined


class Criterion(NamedTuple):
    """A score as a sum over cells: those of each family's counts, less those of its parents'.

    `penalty` is the price of a parameter. With a `strength`, the tables are integrated out under
    that many imaginary rows (BDeu); without one, they are at their maximum likelihood.
    """

    penalty: float = 0.0
    strength: float | None = None

    def of_table(self, counts: np.ndarray) -> float:
        """The terms of a joint table's cells, 0 for an empty one, less the price of its entries."""
        if self.strength is None:
            terms = counts * np.log(np.maximum(counts, _TRACE))
        else:
            from scipy.special import gammaln

            per_cell = self.strength / counts.size
            terms = gammaln(counts + per_cell) - gammaln(per_cell)
        return float(terms.sum()) - self.penalty * counts.size

    def of_family(self, counts: np.ndarray) -> float:
        """The score of one variable, from counts with its parents' axes first and its own last."""
        return self.of_table(counts) - self.of_table(counts.sum(axis=-1))


def criterion(name: str, rows: float, strength: float = 1.0) -> Criterion:
    """The score so named, for a frame of so many rows."""
    if name == "bdeu":
        return Criterion(strength=strength)
    return Criterion({"loglik": 0.0, "aic": 1.0, "bic": math.log(rows) / 2}[name])


def check_score(name: str, strength: float) -> None:
    check_choice("score", name, ("loglik", "aic", "bic", "bdeu"))
    check_amount("strength", strength)
    if name == "bdeu" and not strength:
        raise ModelError('The score "bdeu" needs a strength above 0, such as 1')


def score(
    model: Model,
    frame: Any,
    reading: Reading,
    name: str,
    strength: float,
    kept: Collection[str] = (),
) -> float:
    """The score of the model's structure, whatever tables it has, on a pandas or a Dask frame."""
    check_score(name, strength)
    check_unknown(reading.unknown)
    model, data = read_for(model, frame, reading, kept=kept)
    runs, rows = data.parts.sum(_runs_and_rows, data.long)
    observations = runs if runs > 1 else max(rows, 1)  # only one single series counts by its rows
    return structure_score(model, data, criterion(name, observations, strength), kept)


def score_with_numbers(cut: Any, frame: Any, reading: Reading, name: str, strength: float) -> float:
    """The formulas are given, so only the tables have a price. A reading counts by its density."""
    from bayesnet.inference.rows import readings

    cut = readings.covering(cut, frame, reading)
    rows = readings.renamed(cut, frame, reading)
    total = score(cut.engine.model, rows, reading, name, strength, cut.from_formulas)
    return total - readings.total_log_width(cut, rows, reading)


def structure_score(
    model: Model, data: Dataset, chosen: Criterion, kept: Collection[str] = ()
) -> float:
    fitted = fit_tables(model, data, Prior("uniform", _TRACE), kept=kept)
    families = [
        counts - _TRACE
        for variable in fitted.variables.values()
        if data.long is not None or instance_count(variable, fitted.plates)
        for counts in variable.counts.values()
    ]
    total = sum(map(chosen.of_family, families), 0.0)
    if kept or any(v.by_em or v.rule or v.fixed for v in fitted.variables.values()):
        # The counts are EM's, or leave out variables that have no table, so their likelihood is
        # not that of the rows. Swap the one for the other.
        # For BDeu with empty cells, this is Cheeseman and Stutz's estimate.
        total += TrainingData(fitted, data).log_likelihood()
        total -= sum(map(Criterion().of_family, families))
    return total


def _runs_and_rows(rows: Rows, long: LongFormat | None) -> tuple[int, int]:
    return len(rows.labels if long is None else runs_by(rows.keys, long.by)[1]), len(rows.labels)
