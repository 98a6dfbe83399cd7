"""`learn` and `arc_strength`, which start from data alone. Each hands over to `learning/`."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any

from bayesnet.network import Arcs, BayesianNetwork, By, Frame, Index, Names

if TYPE_CHECKING:
    import pandas as pd


def learn(
    frame: Frame,
    score: str = "bic",
    max_parents: int | None = None,
    required: Arcs = (),
    forbidden: Arcs = (),
    seed: Any = 0,
    *,
    tiers: Iterable[Names] | None = None,
    bins: Any = None,
    prior: str = "auto",
    strength: float | None = None,
    weights: Any = None,
    weighting: str | None = None,
    intervened: Hashable | None = None,
    index: Index | None = None,
    by: By = None,
    unknown: str = "error",
) -> BayesianNetwork:
    """A fitted network whose arcs are learned from the frame.

    `tiers` are lists of columns, the earliest first: no arc points to an earlier tier.
    `bins` cuts the columns of over 20 distinct numbers or dates: `"auto"`, a count, or a mapping
    from a column to either, to its cuts, or to None for a state per value.
    `prior` and `strength` are as in `fit`, and `strength` is also that of the score `"bdeu"`.
    `weights` and `weighting` say how many rows each row counts for, as in `fit`.
    `intervened` is as in `fit` too, and its experiments settle directions.
    With `index` and `by`, as in `fit`, the arcs lie within a step and come from the step before.
    """
    options = {name: value for name, value in locals().items() if name != "frame"}
    from bayesnet.learning.structure import Options, read_problem

    return BayesianNetwork._of(read_problem(frame, Options(**options)).solved())


def arc_strength(frame: Frame, resamples: int = 100, seed: Any = 0, **options: Any) -> pd.DataFrame:
    """How often `learn`, with its `options`, finds each arc in bootstrap resamples of the frame."""
    from bayesnet.learning import resampling
    from bayesnet.learning.structure import Options

    return resampling.arc_strength(frame, resamples, Options.read(options | {"seed": seed}))
