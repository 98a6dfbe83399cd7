"""What a network's arcs mean, and how far data supports them."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from bayesnet.base.text import listing
from bayesnet.data.dataset import Reading
from bayesnet.errors import ModelError
from bayesnet.inference.questions.diagnosis import arc_bits
from bayesnet.learning import dependence, resampling
from bayesnet.learning.dependence import IndependenceTest
from bayesnet.learning.structure import Options
from bayesnet.model.arguments import items
from bayesnet.model.graphs import arcs_of, undecided_arcs
from bayesnet.network import BayesianNetwork, By, Frame, Index, checked_network
from bayesnet.structure.distances import fidelity
from bayesnet.structure.validation import cross_validate, out_of_fold

__all__ = [
    "Comparison",
    "IndependenceTest",
    "compare",
    "consensus",
    "cross_validate",
    "equivalence_class",
    "fidelity",
    "independence_test",
    "influence",
    "out_of_fold",
]

Arc = tuple[str, str]


@dataclass(frozen=True)
class Comparison:
    """How a second network's equivalence class differs from a first's, as (parent, child) pairs.

    `missing` links are in the first alone, and `extra` ones in the second alone. `turned` ones are
    in both, but point opposite ways or are undecided in only one; they are as the first has them.
    """

    missing: list[Arc]
    extra: list[Arc]
    turned: list[Arc]

    @property
    def distance(self) -> int:
        """The structural Hamming distance: 0 if the two state the same independences."""
        return len(self.missing) + len(self.extra) + len(self.turned)


def equivalence_class(net: BayesianNetwork) -> pd.DataFrame:
    """A row for each arc. It is `directed` if every graph with the same independences has it so."""
    rows = [(*arc, directed) for arc, directed in _directions(net).items()]
    return pd.DataFrame(rows, columns=["parent", "child", "directed"]).astype({"directed": bool})


def compare(first: BayesianNetwork, second: BayesianNetwork) -> Comparison:
    """The differences in the arcs that data could reveal. `first` is the one to measure against."""
    ours, theirs = _directions(first), _directions(second)
    if first.variables and second.variables and set(first.variables).isdisjoint(second.variables):
        raise ModelError(
            f"The two networks have no variable in common. The first has "
            f"{listing(first.variables)}; the second has {listing(second.variables)}"
        )

    def absent(arc: Arc, arcs: dict[Arc, bool]) -> bool:
        return arc not in arcs and arc[::-1] not in arcs

    def agrees(arc: Arc) -> bool:
        if ours[arc]:
            return theirs.get(arc, False)
        return not (theirs.get(arc) or theirs.get(arc[::-1]))

    return Comparison(
        missing=[arc for arc in ours if absent(arc, theirs)],
        extra=[arc for arc in theirs if absent(arc, ours)],
        turned=[arc for arc in ours if not absent(arc, theirs) and not agrees(arc)],
    )


def influence(net: BayesianNetwork) -> pd.DataFrame:
    """The `bits` that each parent tells of its child, given the other parents. Largest first."""
    rows = list(arc_bits(checked_network(net)._engine(), net._expansion()))
    table = pd.DataFrame(rows, columns=["parent", "child", "bits"]).astype({"bits": float})
    return table.sort_values("bits", ascending=False, kind="stable", ignore_index=True)


def consensus(
    frame: Frame, threshold: float = 0.5, resamples: int = 100, **options: Any
) -> BayesianNetwork:
    """A fitted network of the links that `learn` finds in at least that share of resamples.

    A link counts whichever way it points. The `options` are those of `learn`.
    """
    model, _ = resampling.consensus(frame, threshold, resamples, Options.read(options))
    return BayesianNetwork._of(model)


def independence_test(
    frame: Frame,
    a: Hashable,
    b: Hashable,
    given: Hashable | Iterable[Hashable] = (),
    *,
    weights: Any = None,
    weighting: str | None = None,
    index: Index | None = None,
    by: By = None,
    unknown: str = "error",
) -> IndependenceTest:
    """The G-test of whether two columns are independent given others. It skips rows with gaps.

    Where cells are thin, the p-value comes from shuffling the rows.
    With `index` and `by`, as in `learn`, a name such as `"Rain[t-1]"` means the step before.
    """
    reading = Reading(unknown, index, by, weights, weighting)
    return dependence.g_test(frame, [a, b, *items(given)], reading)


def _directions(net: BayesianNetwork) -> dict[Arc, bool]:
    """Whether each arc is directed in the network's equivalence class."""
    expansion = checked_network(net)._expansion()

    def runs_forward(parent: int, child: int) -> bool:
        """Whether the arc comes from the step before, so that time settles its direction."""
        if (chain := expansion.variables[child].chain) is None:
            return False
        steps = (
            dict(zip(v.plates, at, strict=True))
            for v, at in map(expansion.instance, (parent, child))
        )
        before, after = (members.get(chain) for members in steps)
        return before not in (None, after)

    names, undecided = expansion.names, undecided_arcs(expansion.parents, runs_forward)
    return {(names[a], names[b]): (a, b) not in undecided for a, b in arcs_of(expansion.parents)}
