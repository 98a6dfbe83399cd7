"""What a question asks of the engine."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

Finding = int | Sequence[float]
"""The position of a node's state, or a likelihood for each of its states."""


def observed(findings: Mapping[int, Finding]) -> dict[int, int]:
    """The state of each node that is observed in one."""
    return {node: finding for node, finding in findings.items() if isinstance(finding, int)}


class Goal(Enum):
    """What will be read from the run."""

    POSTERIOR = auto()  # the joint of the kept nodes. Its total tells only whether it is possible
    TOTAL = auto()  # the same, and P(findings)
    MARGINALS = auto()
    COUNTS = auto()
    DERIVATIVES = auto()  # of the posterior, by the tables or by the likelihoods
    BEST = auto()
    DRAWS = auto()


TRACED = (Goal.BEST, Goal.DRAWS)
"""The goals that choose a state for each node, from the last one eliminated back to the first."""

TIE = 1e-13
"""The first state is the best unless another beats it by this share, which rounding cannot."""


class Request(NamedTuple):
    """Every node that is not kept or maximised is summed out.

    `keep` gives the axes of the result. `wanted` names the nodes whose marginals or counts will be
    read, and None stands for all of them.
    """

    goal: Goal
    findings: Mapping[int, Finding]
    keep: tuple[int, ...] = ()
    maximise: tuple[int, ...] = ()
    wanted: tuple[int, ...] | None = ()
