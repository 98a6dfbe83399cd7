"""`do`, which refuses what would depend on a hidden variable or on an undecided arc."""

from collections.abc import Iterable

import numpy as np

from bayesnet.base.text import listing, printable
from bayesnet.compile.causes import CausalGraph
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.inference.evidence import Evidence, Findings, read_settings
from bayesnet.model.graphs import parents_first
from bayesnet.model.model import Model


def do(expansion: Expansion, interventions: Evidence) -> Model:
    """The model after do(interventions), without the tables that nothing can tell for it.

    If that leaves none of the intervention's effects to be asked for, it is refused at once.
    """
    settings = read_settings(expansion, interventions)
    model = expansion.model.intervened((*expansion.instance(n), s) for n, s in settings.items())
    if not _has_doubts(expansion):
        return model
    graph, causes = CausalGraph.of(expansion), set(settings)
    ends = {end for arc in graph.undecided for end in arc}
    doubts = {node: graph.doubt(causes, {node}) for node in graph.swayed(causes).keys() & ends}
    after = graph.cut(into=causes)
    doubted = after.descendants(doubts)
    effects = (after.descendants(causes) | doubted) - causes - graph.hidden
    told = set(range(expansion.size)) - effects - causes - graph.hidden
    if graph.hidden and graph.doubt(causes, told | (effects - doubted)):
        for node in parents_first(sorted(effects), after.parents.__getitem__):
            if not doubted.isdisjoint(after.parents[node]):
                doubted.add(node)
            elif node in effects and node not in doubted:
                if doubt := graph.doubt(causes, told | {node}):
                    doubts[node] = doubt
                    doubted.add(node)
                else:
                    told.add(node)
    if doubts and effects <= doubted:
        raise ModelError(_refusal(graph, causes, [min(doubts)], doubts[min(doubts)]))
    return model.updated(
        model.variables[expansion.variables[node].name].changed(
            tables={}, counts={}, rule=None, doubt=_refusal(graph, causes, [node], doubt)
        )
        for node, doubt in doubts.items()
    )


def for_question(
    expansion: Expansion, interventions: Evidence, bare: list[int], asked: list[int], seen: Findings
) -> Model:
    """The model for P(asked | bare, seen). A variable set to None takes each state at random."""
    given = {*bare, *seen.states()}
    targets = [*asked, *seen.keys() - given]  # an uncertain finding weighs a joint
    if both := [expansion.name(node) for node in targets if node in given]:
        raise EvidenceError(
            f"{listing(both)} is both asked for and observed, and findings are of the world after "
            "the intervention. For what would have happened, use bayesnet.causal.counterfactual"
        )
    varied = [expansion.node(name) for name, state in interventions.items() if state is None]
    settings = read_settings(expansion, interventions) | dict.fromkeys(varied, 0)
    check_identified(expansion, settings, targets, given)
    model = expansion.model.intervened((*expansion.instance(n), s) for n, s in settings.items())
    for node in varied:
        variable, name = model.variables[expansion.variables[node].name], expansion.name(node)
        if variable.plates or (size := len(variable.states)) < 2:
            raise EvidenceError(f"do({printable(name)}) needs a value: do({printable(name)}=…)")
        model.store(variable.changed(tables={"table": np.full(size, 1 / size)}))
    return model


def check_identified(
    expansion: Expansion, causes: Iterable[int], targets: Iterable[int], given: Iterable[int] = ()
) -> None:
    if _has_doubts(expansion):
        graph, causes = CausalGraph.of(expansion), set(causes)
        if doubt := graph.doubt(causes, set(targets), set(given) - causes):
            raise ModelError(_refusal(graph, causes, targets, doubt))


def _has_doubts(expansion: Expansion) -> bool:
    return any(v.hidden or v.undecided for v in expansion.model.variables.values())


def _refusal(graph: CausalGraph, causes: set[int], effects: Iterable[int], doubt: str) -> str:
    cure = (
        "Settle it with add_arc or reverse_arc, by taking it out of undecided in the file, or by "
        "learning with tiers"
        if doubt.startswith("the arc")
        else "Data without it can give only bounds: see effect. If its tables are known, remove "
        "the key hidden"
    )
    subject = f"do({listing(graph.named(causes))}) does to {listing(graph.named(effects))}"
    return f"What {subject} depends on {doubt}. {cure}"
