"""Fault trees: the likeliest ways to a top event, and how much each basic event matters.

`top` is `"Name=state"`, or a name whose states are yes and no.
"""

from itertools import islice

import numpy as np
import pandas as pd

from bayesnet.base.arrays import largest_first
from bayesnet.base.limits import QUERY_BYTES
from bayesnet.engine import within
from bayesnet.inference.questions import fault_trees
from bayesnet.inference.questions.cut_sets import likeliest_first
from bayesnet.model.arguments import check_count
from bayesnet.network import BayesianNetwork, checked_network

__all__ = ["cut_sets", "importance"]


def cut_sets(
    net: BayesianNetwork, top: str, n: int = 20, *, max_memory: float = QUERY_BYTES
) -> pd.DataFrame:
    """The `n` likeliest minimal cut sets: their `events`, and the `probability` of all of them."""
    check_count("n", n, 1)
    with within(max_memory):
        tree = _tree(net, top)
        found = islice(likeliest_first(tree), n)
        rows = [(tuple(tree.events[e] for e in sorted(cut)), chance) for cut, chance in found]
    return pd.DataFrame(rows, columns=["events", "probability"])


def importance(net: BayesianNetwork, top: str, *, max_memory: float = QUERY_BYTES) -> pd.DataFrame:
    """Each basic event's probability and five measures of importance, the most critical first.

    House events, and whatever else `do` has set, have no row. Other certain events come last.
    """
    with within(max_memory):
        tree = _tree(net, top)
        chance, measures = fault_trees.importance(tree)
    instances = (tree.engine.expansion.instance(event.node) for event in tree.events)
    is_set = [variable.state_set_by_do(members) is not None for variable, members in instances]
    table = pd.DataFrame(measures, pd.Index(list(tree.events.values()), name="event"))
    state = net.states(name := tree.engine.expansion.name(tree.top))[tree.state]
    table.attrs = {"top": f"{name}={state}", "probability": chance}
    rows = [row for row in largest_first(measures["criticality"]) if not is_set[row]]
    is_certain = np.isin(measures["probability"], (0, 1))
    return table.iloc[sorted(rows, key=is_certain.__getitem__)]


def _tree(net: BayesianNetwork, top: str) -> fault_trees.FaultTree:
    """A formula on measurements is a basic event, though its table may look like a gate's."""
    cut = checked_network(net)._prepared.cut()
    return fault_trees.FaultTree(net._engine(), top, set(cut.from_formulas) if cut else ())
