"""The forward-backward algorithm over rows that each have their own number of states."""

from typing import NamedTuple

import _bayesnet_native as native
import numpy as np


class PathPosteriors(NamedTuple):
    log_totals: np.ndarray  # by path
    case_weights: np.ndarray  # how often each transition is expected, by the paths' weights
    beliefs: np.ndarray  # by row, likewise weighted


def forward_backward(
    logs: np.ndarray,
    offsets: np.ndarray,
    widths: np.ndarray,
    paths: np.ndarray,
    weights: np.ndarray | None,
    states: int,
) -> PathPosteriors:
    """Go forward along each path and, if the paths have `weights`, back again.

    A row has `widths[row]` states. Its matrices of transitions, from the states of the row before,
    start at `logs[offsets[row]]`, and none of their entries is above 0. A path is its first row,
    the row after its last, and which matrix it uses in each. A belief is the posterior of a state's
    remainder when divided by `states`.
    """
    return PathPosteriors(*native.forward_backward(logs, offsets, widths, paths, weights, states))
