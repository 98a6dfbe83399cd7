"""What a page carries, as plain data. `web/types.d.ts` describes each field."""

import math
from collections.abc import Container, Iterator, Mapping
from copy import copy
from typing import Any

import numpy as np

from bayesnet.base.text import printable
from bayesnet.compile.causes import CausalGraph
from bayesnet.compile.expansion import Expansion
from bayesnet.drawing import figures
from bayesnet.engine import Engine
from bayesnet.errors import EvidenceError, ModelError
from bayesnet.explorer.plan import acted_out
from bayesnet.inference.evidence import Evidence, by_node, read_evidence
from bayesnet.inference.questions.posteriors import check_possible
from bayesnet.layout import cards
from bayesnet.model.bins import Bins, Interval, spelled
from bayesnet.model.graphs import arcs_of, children_of
from bayesnet.model.model import Model
from bayesnet.model.states import as_number
from bayesnet.model.variable import Variable
from bayesnet.rules.wording import Names


def contents(
    model: Model, engine: Engine, evidence: Evidence | None, breaks: Mapping[str, list[float]] = {}
) -> dict[str, Any]:
    """The reader sees the declared model, with the states that the engine has for its numbers."""
    pairs = ((each, engine.model.variables[name]) for name, each in model.variables.items())
    cut = (each.changed(states=own.states, scale=own.scale) for each, own in pairs)
    expansion = Expansion(model.updated(cut)).with_utilities
    if not expansion.size:
        raise ModelError("the network has no variables, so there is nothing to explore")
    fine = _fine_nodes(model, engine.expansion)
    computed, plan = acted_out(engine, expansion, fine)
    findings = _findings(engine, evidence, fine)
    boxes, routes = cards.lay_out(figures.expanded(expansion).layered())
    children = children_of(expansion.parents)
    variables = [
        _variable(expansion, node, computed[node], plan) | {"children": children[node], "box": box}
        for node, box in enumerate(boxes)
    ]
    for place, (node, number) in enumerate(fine.items(), len(variables)):
        variables[node] |= {"cells": place} | _cells(engine.expansion.variables[number], breaks)
    corners = [(left + width, top + height) for left, top, width, height in boxes]
    width, height = np.vstack([corners, *routes.values()]).max(axis=0).tolist()
    return {
        "description": model.description,
        "variables": variables,
        "arcs": "".join(_arcs(expansion, np.array(boxes), routes)),
        "width": width,
        "height": height,
        "plan": plan,
        "findings": findings,
    }


def _arcs(expansion: Expansion, boxes: np.ndarray, routes: cards.Routes) -> Iterator[str]:
    """As SVG paths. One without a route runs straight, from border to border."""
    undecided, halves = CausalGraph.of(expansion).undecided, boxes[:, 2:] / 2
    for parent, child in arcs_of(expansion.parents):
        if route := routes.get((parent, child)):
            first, *others = (f"{x},{y}" for x, y in route)
            path = f"M{first}C{' '.join(others)}"
        else:
            start, end = (boxes[node, :2] + halves[node] for node in (parent, child))
            line = end - start
            out, back = (line / np.max(abs(line) / halves[node]) for node in (parent, child))
            path = "M{:.1f},{:.1f}L{:.1f},{:.1f}".format(*start + out, *end - back)
        head = "" if (parent, child) in undecided else "directed"
        kind = f"{head} to-{expansion.variables[child].kind}"
        yield f'<path class="{kind}" data-ends="{parent} {child}" d="{path}"/>'


def _cells(cells: Variable, breaks: Mapping[str, list[float]]) -> dict[str, Any]:
    numbers, bins = np.array(cells.numbers), cells.scale.bins
    tops = bins.tops if bins else (numbers[:-1] + numbers[1:]) / 2
    jumps = breaks.get(cells.name, []) if bins and not cells.scale.is_whole else None
    return {"numbers": cells.numbers, "tops": tops.tolist(), "breaks": jumps}


def _fine_nodes(model: Model, cut: Expansion) -> dict[int, int]:
    """For each number, the node of its fine cells."""
    if len(cut.model.variables) == len(model.variables):
        return {}
    from bayesnet.inference.refinement.assembly import number_name

    names = [name for name in model.variables if number_name(name) in cut.model.variables]
    return dict(zip(cut.select(names), cut.select(map(number_name, names)), strict=True))


def _variable(expansion: Expansion, node: int, computed: Variable, plan: Any) -> dict[str, Any]:
    """A utility is `computed` as a lottery, and any other variable as it is."""
    (variable, members), table_parents = expansion.instance(node), plan["scopes"][node][:-1]
    is_policy = node in plan.get("decisions", ()) and max(table_parents, default=0) < expansion.size
    has_mean = all(map(math.isfinite, computed.numbers or [math.nan])) and not variable.scale.dated
    return {
        "name": expansion.names[node],
        "title": _title(expansion, node),
        "description": variable.description,
        "unit": printable(variable.scale.unit),
        "group": printable(variable.look.group),
        "kind": "chance" if members in variable.fixed else variable.kind,
        "states": computed.states,
        "stateTitles": [printable(title) for title in computed.state_titles],
        "parents": expansion.parents[node],
        "crowded": cards.is_crowded(variable, members),
        "color": variable.look.color,
        "hidden": variable.hidden,
        "cells": node,
        "numbers": computed.numbers if has_mean else [],
        "bins": variable.scale.bins and _bins(variable.scale.bins),
        "meanings": _meanings(variable),
        "rule": _rule(expansion, node),
        "hasTable": is_policy or table_parents == expansion.parents[node],
    }


def _rule(expansion: Expansion, node: int) -> list[str]:
    variable, members = expansion.instance(node)
    own, *parents = (_title(expansion, each) for each in (node, *expansion.parents[node]))
    if (setting := variable.state_set_by_do(members)) is not None:
        lines = [f"{own} has been set to {variable.state_titles[setting]}, whatever its causes."]
    elif variable.rule is not None and expansion.slot(node) is None:
        lines = variable.rule.sentence(expansion.inputs(node), Names(own, parents))
    else:
        return []
    return list(map(printable, lines))


def _title(expansion: Expansion, node: int) -> str:
    variable, members = expansion.instance(node)
    return printable(variable.title(members))


def _bins(bins: Bins) -> dict[str, Any]:
    ends = zip(("from", "up to"), bins.edges[[0, -1]].tolist(), strict=True)
    return {
        "tops": bins.tops.tolist(),
        "ends": np.nan_to_num(bins.edges[[0, -1]]).tolist(),
        "range": "".join(f" {word} {bins.spell(end)}" for word, end in ends if math.isfinite(end)),
        "dated": bins.dated,
        "falls": bins.falls,
    }


def _meanings(variable: Variable) -> list[str]:
    """The numbers that each state stands for, in words."""
    scale = variable.scale
    if scale.bins is not None:
        said = [_span(interval, scale.bins) for interval in scale.bins.intervals]
    else:
        said = list(map(spelled, scale.values or ()))
    pairs = zip(variable.state_titles, said, strict=False)
    return [printable(f"{state}: {each} {scale.unit}".rstrip()) for state, each in pairs]


def _span(interval: Interval, bins: Bins) -> str:
    low, high, has_low, has_high = interval
    if low == high:
        return f"exactly {bins.spell(low)}"
    ends = [("from" if has_low else "above", low), ("up to" if has_high else "below", high)]
    return ", ".join(f"{word} {bins.spell(end)}" for word, end in ends if math.isfinite(end))


def _findings(
    engine: Engine, evidence: Evidence | None, fine: Container[int]
) -> list[tuple[int, dict[str, Any]]]:
    """The findings that the page opens with: a state, or else a likelihood for each."""
    findings = read_evidence(engine, evidence)
    if vague := engine.decisions & (findings.keys() - findings.states().keys()):
        name = printable(engine.expansion.name(min(vague)))
        raise EvidenceError(f"{name} is a decision: fix it to one state")
    undecided = copy(engine)
    undecided.decisions = frozenset()  # so that an open one may take any option
    check_possible(undecided, findings)
    shown: dict[int, dict[str, Any]] = {
        node: {"state": found} if isinstance(found, int) else {"weights": list(found)}
        for node, found in findings.items()
    }
    for node, _, value in by_node(engine.expansion, {} if evidence is None else evidence):
        if node in fine and (number := as_number(str(value))) is not None:
            shown[node]["typed"] = spelled(number)
    return list(shown.items())
