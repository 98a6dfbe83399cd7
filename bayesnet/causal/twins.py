"""Counterfactuals, by Balke and Pearl's twin network: two worlds that share their noise."""

from collections.abc import Mapping

import numpy as np

from bayesnet.base.text import printable
from bayesnet.engine import Engine, Goal, Request
from bayesnet.engine.openness import without_decisions
from bayesnet.errors import EvidenceError
from bayesnet.inference.evidence import Findings
from bayesnet.inference.questions import posteriors
from bayesnet.model.distribution import Distribution
from bayesnet.model.tables import certain, checked_shape


def counterfactual(
    engine: Engine, targets: list[int], settings: Mapping[int, int], findings: Findings
) -> Distribution:
    """Once rules are exposed, the only auxiliary nodes left to chance are noisy causes' effects."""
    posteriors.check_joint(engine, targets)
    engine = Engine(without_decisions(engine, targets, findings).expansion, expose=True)
    flat, nodes = engine.flat, engine.flat.thawed()
    set_by_do = {node: certain(flat.sizes[node], state) for node, state in settings.items()}
    twins = flat.add_twins(nodes, set_by_do, targets)
    for node, twin in twins.items():
        if node in settings or flat.sums[node]:
            continue
        if np.count_nonzero(table := flat.table_of(node)) == len(table):
            continue
        if node < flat.visible:
            raise EvidenceError(
                f"The table of {printable(engine.expansion.name(node))} leaves this open: it gives "
                "chances, and does not say what would have happened in one case. Write it as a "
                "gate, a noisy-OR or a noisy-MAX, or as a function of one more parent, its noise"
            )
        chances, outcomes = _by_luck(table)
        luck = nodes.add(len(chances), [], nodes.store(chances), determined=False)
        for each in node, twin:
            nodes.connect(each, [*nodes.parents[each], luck], nodes.store(outcomes))
    request = Request(Goal.POSTERIOR, findings, keep=tuple(twins.get(n, n) for n in targets))
    joint = posteriors.execute(engine.with_flat(flat.extended(nodes)), request).joint()
    return posteriors.labelled(engine, targets, joint)


def _by_luck(effect: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table of a cause's luck, and that of its effect by its state and that luck.

    Luck is a quantile, so a cause that is lucky in one of its states is as lucky in any other.
    It is counted from the highest degree, so that tiny chances keep their digits.
    """
    falling = np.s_[::-1] if effect[-1, 0] else np.s_[:]  # the last row is of a cause that is idle
    cumulative = effect[:, falling].cumsum(axis=1)
    cumulative /= cumulative[:, -1:]
    cuts = np.unique(np.append(0, cumulative))
    checked_shape("the twin network", [len(cuts), *effect.shape])
    degrees = (cumulative[:, None, :] <= cuts[:-1, None]).sum(axis=2)
    return np.diff(cuts), np.eye(effect.shape[1])[falling][degrees]
