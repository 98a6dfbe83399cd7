"""How far a network is from the rows, column by column: in its shares, and in its correlations."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesnet.data.dataset import Reading, Rows
from bayesnet.data.runs import Runs
from bayesnet.data.weights import weighted
from bayesnet.engine import Engine
from bayesnet.inference.questions.sampling import draw_codes
from bayesnet.inference.rows.readers import Reader, WideReader, plate_axes, reader_for, rows_of
from bayesnet.inference.sequences.unrolled import instance_nodes
from bayesnet.learning.columns import in_memory
from bayesnet.model.variable import Variable
from bayesnet.network import BayesianNetwork, By, Frame, Index, checked_network

_DRAWS, _FEWEST_DRAWS, _CELLS = 100_000, 2_000, 10**7
_STATES_COMPARED, _SCORES = 10, 2_000  # of one column, and of all together
_FEWEST_ROWS = 5  # of a state, or of a pair of columns: a correlation on fewer says nothing


def fidelity(
    net: BayesianNetwork,
    frame: Frame,
    *,
    weights: Any = None,
    weighting: str | None = None,
    index: Index | None = None,
    by: By = None,
    unknown: str = "error",
) -> pd.DataFrame:
    """How far the network is from the rows: a row for each column, the worst first.

    `marginal` is the share of the rows that would have to change state. `association` is the
    largest error in a correlation of ranks, and `with` names the other column of that one.
    """
    reading = Reading(unknown, index, by, weights, weighting)
    engine, frame = checked_network(net)._engine(), in_memory(frame)
    reader = reader_for(engine, frame, reading)
    rows, variables = rows_of(reader, frame, reading), list(reader.columns.values())
    weights = weighted(frame, weights, weighting, reader.long).only().weights
    weights = np.ones(len(frame)) if weights is None else weights
    random = np.random.default_rng(0)
    drawn = _drawn_like(engine, reader, rows, weights, random)

    distances, scores, owners = [], [], []
    most = max(1, min(_STATES_COMPARED, _SCORES // len(variables)))
    for line, variable in enumerate(variables):
        size, known = len(variable.states), (rows.codes[line] >= 0) & (weights > 0)
        counts = np.bincount(rows.codes[line, known], weights[known], size)
        expected = np.bincount(drawn[line], minlength=size) / drawn.shape[1]
        distances.append(abs(counts / counts.sum() - expected).sum() / 2 if known.any() else np.nan)
        own = _scores(variable, counts, most)
        scores += own
        owners += [line] * len(own)

    length = max(_FEWEST_DRAWS, _CELLS // len(scores))
    some = random.permutation(len(frame))[:length]
    seen = _correlations(rows.codes[:, some], weights[some], scores, owners)
    drawn = drawn[:, :length]
    implied = np.nan_to_num(_correlations(drawn, np.ones(drawn.shape[1]), scores, owners))
    errors = pd.DataFrame(abs(seen - implied), owners, owners).mask(np.equal.outer(owners, owners))
    errors = errors.groupby(level=0).max().T.groupby(level=0).max()
    labels = np.array([*reader.columns, None], object)
    worst = errors.max(axis=1).to_numpy(np.float64)
    partners = np.where(np.isnan(worst), -1, errors.fillna(-1).to_numpy().argmax(axis=1))
    table = pd.DataFrame(
        {"marginal": distances, "association": worst, "with": labels[partners]},
        pd.Index(list(reader.columns), name="column"),
    )
    return table.iloc[np.lexsort([np.negative(distances), -np.fmax(distances, worst)])]


def _drawn_like(
    engine: Engine, reader: Reader, rows: Rows, weights: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Codes for the same columns. In a long table, each step comes as often as in the rows."""
    expansion, model = engine.expansion, engine.model
    count = min(_DRAWS, max(_FEWEST_DRAWS, _CELLS // expansion.size))
    codes = draw_codes(engine, count, None, random)
    if isinstance(reader, WideReader):
        return codes[reader.nodes]
    chains = {variable.chain for variable in model.variables.values()}
    runs = Runs.of(rows.keys, reader.long, list(plate_axes(model, reader.long, chains)))
    chosen = random.choice(len(weights), _DRAWS, p=weights[runs.order] / weights.sum())
    members = {plate: places[chosen] for plate, places in runs.members.items()}
    nodes = (instance_nodes(expansion, name, members, _DRAWS) for name in reader.names)
    return np.array([codes[own, np.arange(_DRAWS) % count] for own in nodes])


def _scores(variable: Variable, counts: np.ndarray, most: int) -> list[np.ndarray]:
    """Numbers for the states, to correlate: ranks if they have an order, and else indicators."""
    if variable.scale.bins is None and variable.numbers is None and len(counts) > 2:
        commonest = np.argsort(-counts, kind="stable")[:most]
        enough = min(_FEWEST_ROWS, counts.max())
        return [np.arange(len(counts)) == state for state in commonest if counts[state] >= enough]
    order = np.argsort(variable.numbers or range(len(counts)))
    ranks = np.empty(len(counts))
    ranks[order] = counts[order].cumsum() - counts[order] / 2
    return [ranks / max(counts.sum(), 1) - 0.5]


def _correlations(
    codes: np.ndarray, weights: np.ndarray, scores: Sequence[np.ndarray], owners: Sequence[int]
) -> np.ndarray:
    """Pearson's, of each pair of scores over the rows that show both; NaN if either is constant."""
    # Without gaps one line stands for all, which saves three of the four matrix products.
    known = (codes >= 0)[list(owners) if codes.min() < 0 else [0]].astype(np.float64)
    values = known * np.array([own[codes[line]] for own, line in zip(scores, owners, strict=True)])
    shown = (known * weights).T
    with np.errstate(divide="ignore", invalid="ignore"):
        total = known @ shown
        means = values @ shown / total
        variances = values**2 @ shown / total - means**2
        covariances = values @ (values * weights).T / total - means * means.T
        varies = (np.minimum(variances, variances.T) > 1e-12) & (total >= _FEWEST_ROWS)
        return np.where(varies, covariances / np.sqrt(variances * variances.T), np.nan)
