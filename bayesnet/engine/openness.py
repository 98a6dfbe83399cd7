"""Which open decisions and waiting variables a question depends on. The engine holds both as roots.

A finding sets a decision, but does not supply a table. So the table of a waiting node v counts as
one more parent of it, numbered ~v, that is never observed.
"""

from collections.abc import Collection, Iterable, Mapping
from functools import partial

import _bayesnet_native as native

from bayesnet.base.text import listing, printable
from bayesnet.compile.decision_order import decision_sequence
from bayesnet.compile.expansion import Expansion
from bayesnet.engine.engine import Engine
from bayesnet.engine.request import Finding, Goal, Request, observed
from bayesnet.errors import EvidenceError, Remedy
from bayesnet.model.graphs import tied_to, with_ancestors
from bayesnet.model.variable import check_ready


def check_request(engine: Engine, request: Request) -> None:
    """Refuse a request whose answer would change with a decision's policy or a missing table."""
    if not (engine.decisions or engine.waiting):
        return
    goal, findings, keep, maximise, wanted = request
    if wanted is None:
        _check_set(engine, (*engine.decisions, *(~node for node in engine.waiting)), findings)
    elif goal is Goal.POSTERIOR or goal is Goal.DERIVATIVES:
        _check_set(engine, _requisite(engine, keep, findings), findings)
    else:
        _check_set(engine, _ancestors(engine, (*findings, *keep, *maximise, *wanted)), findings)


def check_tables(engine: Engine, nodes: Iterable[int]) -> None:
    """Raise if one of these nodes, or an ancestor, waits."""
    if engine.waiting:
        _check_set(engine, [node for node in _ancestors(engine, nodes) if node < 0], {})


def _check_set(engine: Engine, nodes: Collection[int], findings: Mapping[int, Finding]) -> None:
    """Raise if one of these is a missing table, or a decision that the findings do not set."""
    check_ready(engine.expansion.variables[v] for v in sorted(~n for n in nodes if n < 0))
    if found := sorted(n for n in nodes if n in engine.decisions and not _is_set(findings, n)):
        names = listing(map(engine.expansion.name, found))
        what = "a decision that is" if len(found) == 1 else "decisions that are"
        example = printable(engine.expansion.name(found[0]))
        raise EvidenceError(
            f"the answer depends on {what} still open: {names}",
            remedy=Remedy(
                f"Give an option for {example} in the evidence (in data, in every row), or call "
                "decide() for the best strategy and ask its .network",
                f"Give an option for {example} with -e (in data, in every row), or run bayesnet "
                "decide for the best strategy",
            ),
        )


def open_ancestors(
    engine: Engine, nodes: Iterable[int], findings: Mapping[int, Finding]
) -> dict[int, int]:
    """The open decisions among the nodes and their ancestors, each with a node that it leads to."""
    return {
        ancestor: node
        for ancestor, node in _ancestors(engine, nodes).items()
        if ancestor in engine.decisions and not _is_set(findings, ancestor)
    }


def _parents(engine: Engine, node: int) -> list[int]:
    if node in engine.waiting:
        return [*engine.expansion.parents[node], ~node]
    return engine.flat.parents_of(node).tolist() if node >= 0 else []


def _ancestors(engine: Engine, nodes: Iterable[int]) -> dict[int, int]:
    return with_ancestors(nodes, partial(_parents, engine))


def _is_set(findings: Mapping[int, Finding], node: int) -> bool:
    finding = findings.get(node)
    return isinstance(finding, int) and finding != native.IN_SOME_ROWS


def _requisite(engine: Engine, targets: Iterable[int], findings: Mapping[int, Finding]) -> set[int]:
    """The nodes that are tied to the targets in the moral graph of all the ancestors.

    An open decision may go by anything that is known by then, so those are its parents here.
    """
    named = (*targets, *findings)
    remembered = _remembered(engine, open_ancestors(engine, named, findings))
    above = _ancestors(engine, (*named, *remembered))
    families = [[*_parents(engine, node), node] for node in above]
    return tied_to(targets, [*families, remembered], {n for n in findings if _is_set(findings, n)})


def _remembered(engine: Engine, decisions: Collection[int]) -> list[int]:
    """The last of these decisions, and all that is known when it is made."""
    sequence = decision_sequence(engine.expansion).decisions if decisions else []
    last = max((turn for turn, node in enumerate(sequence) if node in decisions), default=-1)
    return [
        node for each in sequence[: last + 1] for node in (*engine.expansion.parents[each], each)
    ]


def undecided(engine: Engine, findings: Mapping[int, Finding]) -> set[int]:
    """The open decisions and the nodes that wait, and all that depends on them."""
    found = {node for node in engine.decisions if not _is_set(findings, node)} | engine.waiting
    if not found:
        return found
    for node in engine.flat.parents_first(range(engine.flat.visible)):
        if not found.isdisjoint(engine.flat.parents_of(node).tolist()):
            found.add(node)
    return found


def without_decisions(
    engine: Engine, targets: list[int], findings: Mapping[int, Finding]
) -> Engine:
    """An ordinary network with the same nodes, in which the decisions are as they are set.

    One that is open takes its first option, so none may bear on the targets or the findings.
    """
    check_request(engine, Request(Goal.TOTAL, findings, keep=tuple(targets)))
    if not engine.decisions:
        return engine
    options = observed(findings)
    settings = [(*engine.expansion.instance(d), options.get(d, 0)) for d in engine.decisions]
    return Engine(Expansion(engine.model.intervened(settings)))
