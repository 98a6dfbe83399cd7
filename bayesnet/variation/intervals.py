"""How sure an answer is, by drawing the tables from the Dirichlet posteriors in their counts."""

from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from bayesnet.base.text import listing
from bayesnet.engine import Goal, Request, plan, refined
from bayesnet.errors import ModelError, warn
from bayesnet.inference.evidence import Evidence, read_evidence
from bayesnet.model.arguments import check_share
from bayesnet.variation.answers import about, answers
from bayesnet.variation.batches import batches
from bayesnet.variation.tables import worth

_MOST_DRAWS, _FEWEST_DRAWS = 2000, 200
_STEPS, _STEPS_PER_ENTRY = 2e9, 100  # all the draws together, in multiplications' worth of work


def credible_interval(
    net: Any, target: str, evidence: Evidence | None, level: float
) -> pd.DataFrame:
    """The central interval that holds each state's probability with the chance `level`."""
    check_share("level", level, 0.9)
    if not any(variable.counts for variable in net._model.variables.values()):
        raise ModelError(
            "credible_interval needs the counts behind the tables, and this network has none. "
            "Fit it to data, or write counts in its YAML file"
        )
    from_formulas = set[str]()
    if cut := net._prepared.cut(evidence):  # one set of cells serves all the draws
        net, evidence = net._of(cut.engine.model), cut.evidence
        from_formulas.update(cut.from_formulas)
    model, engine = net._model, net._engine()
    now, expansion, flat = net.query(target, evidence), engine.expansion, engine.flat
    node, findings = expansion.node(target), read_evidence(engine, evidence)
    known = findings.states()
    above = (each for each in flat.ancestors([node, *findings]) if each < flat.visible)
    names = (expansion.variables[n].name for n in above if n not in known or expansion.parents[n])
    uses = Counter(model.variables[name] for name in names if name not in from_formulas)
    drawn = [variable for variable in uses if variable.counts]
    has_chances = (v for v in uses if any((table % 1).any() for table in v.tables.values()))
    if exact := [variable.label for variable in has_chances if not variable.counts]:
        warn(
            f"The interval takes the tables of {listing(exact)} as exact, since they have no "
            "counts. Fit them, or write their counts"
        )
    ends, slot = [(1 - level) / 2, (1 + level) / 2], expansion.slot(node)
    key, variable = tuple(map(known.get, expansion.parents[node])), expansion.variables[node]
    if slot in variable.counts and None not in key and node not in flat.ancestors(findings):
        row = worth(variable, slot)[key]  # which is the answer
        mean, others = row / row.sum(), row.sum() - row
        # What an unseen state has borrowed may be far too near 0, so it gets Jeffreys's half.
        least = 0.0 if variable.seen_in(slot, variable.counts) is None else 0.5
        lower = betaincinv(row, others.clip(least), ends[0])
        upper = betaincinv(row.clip(least), others, ends[1])
        lower, upper = np.where(row * others > 0, (lower, upper), mean)
    else:
        query, _ = refined(plan(engine, Request(Goal.POSTERIOR, findings, keep=(node,))))
        steps = query.operations + _STEPS_PER_ENTRY * len(flat.values)
        count = int(np.clip(_STEPS / steps, _FEWEST_DRAWS, _MOST_DRAWS))
        lots = batches(model, {}, count, drawn, np.random.default_rng(0))
        found = answers(net, about(expansion.name(node)), evidence, lots, count)
        lower, upper = np.quantile(found, ends, axis=0, method="hazen")
        # The mean of a power is not the power of the mean.
        is_linear = all(uses[each] == 1 and each.estimate == "mean" for each in drawn)
        mean = now.values if is_linear else np.mean(found, axis=0)
    states = pd.Index(variable.states, name=target)
    return pd.DataFrame({"lower": lower, "mean": mean, "upper": upper}, states)
