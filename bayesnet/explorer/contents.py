"""What a page carries, as plain data. `web/types.d.ts` describes each field."""

import math
from typing import Any

from bayesnet._limits import QUERY_BYTES
from bayesnet._text import printable
from bayesnet.drawing import figures
from bayesnet.errors import ModelError
from bayesnet.explorer import layout, limits
from bayesnet.explorer.plan import page_plan
from bayesnet.inference.engine import Engine
from bayesnet.inference.evidence import Evidence, read_evidence
from bayesnet.inference.posteriors import check_possible
from bayesnet.model.expansion import Expansion


def contents(engine: Engine, evidence: Evidence | None) -> dict[str, Any]:
    expansion = engine.expansion
    if not expansion.size:
        raise ModelError("the network has no variables, so there is nothing to explore")
    limits.check_cards(expansion)
    plan = page_plan(engine)
    findings = _findings(engine, evidence)
    figure = figures.expanded(expansion, tables=False, observed={})
    boxes, routes = layout.lay_out(figure, expansion.model)
    return {
        "description": expansion.model.description,
        "variables": [
            _variable(expansion, node, figure.nodes[node].notes)
            | {"box": box, "crowded": layout.is_crowded(figure.nodes[node])}
            for node, box in enumerate(boxes)
        ],
        "arcs": [
            {"parent": arc.parent, "child": arc.child, "route": routes.get((arc.parent, arc.child))}
            for arc in figure.arcs
        ],
        "plan": plan,
        "findings": findings,
    }


def _variable(expansion: Expansion, node: int, rule: list[str]) -> dict[str, Any]:
    variable, members = expansion.instance(node)
    optional: dict[str, Any] = {
        "description": variable.description,
        "unit": printable(variable.unit),
        "group": printable(variable.look.group),
        "color": variable.look.color,
        "rule": rule,
    }
    if variable.numbers and all(map(math.isfinite, variable.numbers)):
        optional["numbers"] = variable.numbers
    if bins := variable.binning:
        low, high = (end if math.isfinite(end) else None for end in bins.edges[[0, -1]].tolist())
        optional["bins"] = {"tops": bins.tops.tolist(), "low": low, "high": high}
    return {
        "name": expansion.name(node),
        "title": printable(variable.title(members)),
        "kind": "chance",
        "states": variable.states,
        "stateTitles": [printable(title) for title in variable.state_titles],
        "parents": expansion.parents[node],
    } | {key: value for key, value in optional.items() if value}


def _findings(engine: Engine, evidence: Evidence | None) -> list[tuple[int, dict[str, Any]]]:
    """The findings that the page opens with: a state, or else a likelihood for each."""
    findings = read_evidence(engine, evidence)
    check_possible(engine, findings, QUERY_BYTES)
    entered: list[tuple[int, dict[str, Any]]] = []
    for name, value in findings.described(engine):
        node = engine.expansion.node(name)
        states = engine.expansion.variables[node].states
        if isinstance(value, str):
            entered.append((node, {"state": states.index(value)}))
        else:
            weights = dict.fromkeys(value, 1) if isinstance(value, set) else value
            entered.append((node, {"weights": [weights.get(state, 0) for state in states]}))
    return entered
