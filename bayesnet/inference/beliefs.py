"""The marginals that a picture or a plot shows."""

from bayesnet.engine import Engine
from bayesnet.inference.evidence import Evidence, read_evidence
from bayesnet.inference.marginals import marginal_vector
from bayesnet.inference.posteriors import check_possible
from bayesnet.model.distribution import Distribution


def marginals_of(
    engine: Engine, names: list[str], evidence: Evidence | None, max_memory: float
) -> dict[str, Distribution]:
    """The posterior of each instance so named. The rest of the network costs only what it must."""
    findings, wanted = read_evidence(engine, evidence), engine.expansion.select(names)
    if not wanted:
        check_possible(engine, findings, max_memory)
        return {}
    vector = marginal_vector(engine, findings, max_memory, wanted)
    labels = map(engine.labels.__getitem__, wanted)
    return {name: label(vector[span]) for name, label, span in labels}
