"""What a page carries, as plain data. `web/types.d.ts` describes each field."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from bayesnet._limits import QUERY_BYTES
from bayesnet._text import printable
from bayesnet.drawing import figures
from bayesnet.engine import Engine
from bayesnet.errors import ModelError
from bayesnet.explorer import layout, limits
from bayesnet.explorer.plan import page_plan
from bayesnet.inference.evidence import Evidence, read_evidence
from bayesnet.inference.posteriors import check_possible
from bayesnet.model.bins import Bins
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
            _variable(engine, node, drawn) | {"box": boxes[node]}
            for node, drawn in enumerate(figure.nodes)
        ],
        "arcs": [
            {"parent": arc.parent, "child": arc.child, "route": routes.get((arc.parent, arc.child))}
            for arc in figure.arcs
        ],
        "plan": plan,
        "findings": findings,
    }


def _variable(engine: Engine, node: int, drawn: figures.Node) -> dict[str, Any]:
    variable, members, parents = drawn.variable, drawn.members, engine.expansion.parents[node]
    optional: dict[str, Any] = {
        "description": variable.description,
        "unit": printable(variable.unit),
        "group": printable(variable.look.group),
        "color": variable.look.color,
        "rule": _rule(engine.expansion, node),
        "bins": variable.binning and _bins(variable.binning),
    }
    is_dated = variable.binning is not None and variable.binning.dated
    if variable.numbers and all(map(math.isfinite, variable.numbers)) and not is_dated:
        optional["numbers"] = variable.numbers
    return {
        "name": drawn.name,
        "title": printable(variable.title(members)),
        "kind": "chance",
        "states": variable.states,
        "stateTitles": [printable(title) for title in variable.state_titles],
        "parents": parents,
        "hasTable": engine.flat.parents_of(node).tolist() == parents and not engine.flat.sums[node],
        "crowded": layout.is_crowded(drawn),
    } | {key: value for key, value in optional.items() if value}


def _rule(expansion: Expansion, node: int) -> str:
    variable, members = expansion.instance(node)
    if (setting := variable.state_set_by_do(members)) is not None:
        return f"set to {variable.state_titles[setting]} by do"
    if variable.rule is None or expansion.slot(node) is not None:
        return ""
    return "\n".join(_outline({variable.rule.key: variable.rule.written()}, ""))


def _outline(keys: Mapping[str, Any], indent: str) -> Iterator[str]:
    """Nested keys as indented lines, much as a YAML file has them."""
    for key, value in keys.items():
        if isinstance(value, Mapping):
            yield f"{indent}{key}:"
            yield from _outline(value, f"{indent}  ")
        else:
            said = f"[{', '.join(map(str, value))}]" if isinstance(value, list) else value
            yield f"{indent}{key}: {said}"


def _bins(bins: Bins) -> dict[str, Any]:
    low, high = (
        {"number": end, "text": bins.spell(end)} if math.isfinite(end) else None
        for end in bins.edges[[0, -1]].tolist()
    )
    return {"tops": bins.tops.tolist(), "low": low, "high": high, "dated": bins.dated}


def _findings(engine: Engine, evidence: Evidence | None) -> list[tuple[int, dict[str, Any]]]:
    """The findings that the page opens with: a state, or else a likelihood for each."""
    findings = read_evidence(engine, evidence)
    check_possible(engine, findings, QUERY_BYTES)
    return [
        (node, {"state": found} if isinstance(found, int) else {"weights": list(found)})
        for node, found in findings.items()
    ]
