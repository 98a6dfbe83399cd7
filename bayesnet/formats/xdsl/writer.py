"""Writing an XDSL file. A chain that GeNIe's temporal plate can hold is written as one."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from bayesnet.base.limits import NESTING
from bayesnet.base.text import quoted
from bayesnet.formats.export import Export, Node, identifier, legal_names
from bayesnet.formats.numbers import rows
from bayesnet.formats.xdsl.dynamic import PLATE
from bayesnet.formats.xdsl.reader import APP, NO_COLOR, WITHIN
from bayesnet.formats.xdsl.tables import REVERSED
from bayesnet.formats.xml import DECLARATION, Element
from bayesnet.layout.given import Point
from bayesnet.model.cycles import same_step_order
from bayesnet.model.graphs import parents_first
from bayesnet.model.model import Model
from bayesnet.rules.noisy_max import NoisyMax

_KEEPS = ("description", "label", "position", "color", "group", "noisy_max", "decisions")
_PANEL = 120  # the width of the panels for anchors and terminal nodes, beside the plate


def write(model: Model) -> Iterator[str]:
    roles, name = _roles_in_time(model), model.name or "unknown"
    export = Export(model, "GeNIe XDSL", _KEEPS, _spelled, rolled=bool(roles))
    smile = Element("smile", {"version": "1.0", "id": _spelled([name])[0], "numsamples": "10000"})
    nodes = smile.add("nodes")
    for node in _parents_first(export.nodes):
        _add_node(nodes, export, node, roles.get(node.original.name))
    if roles:
        _add_later_steps(smile, export)
    genie = smile.add("extensions").add("genie", version="1.0", app=APP, name=name)
    if model.description:
        genie.add("comment", model.description)
    points = export.positions(submodels=True)
    if roles:
        points, plate = _around_plate([roles.get(n.original.name) for n in export.nodes], points)
        genie.add("plate", plate, leftwidth=str(_PANEL), rightwidth=str(_PANEL))
    _add_icons(genie, export.nodes, points)
    yield DECLARATION
    yield from smile.lines()
    export.warn()


def _spelled(names: Sequence[str]) -> list[str]:
    return legal_names(names, lambda name: identifier(name, ascii=False))


def _parents_first(nodes: list[Node]) -> Iterator[Node]:
    """GeNIe needs this order. Nodes that are in it already stay there, and decisions in theirs."""
    before = [list(node.parents) for node in nodes]
    decisions = [position for position, node in enumerate(nodes) if node.kind == "decision"]
    for earlier, later in pairwise(decisions):
        before[later].append(earlier)
    order = parents_first(range(len(nodes)), lambda position: reversed(before[position]))
    return (nodes[position] for position in order)


def _add_node(nodes: Element, export: Export, node: Node, role: str | None) -> None:
    tag, numbers = _definition(export, node)
    element = nodes.add(tag, id=node.name)
    if role:
        element.attributes["dynamic"] = role
    if node.kind != "utility":
        for state in node.states[_order(node)]:
            element.add("state", id=state)
        if len(node.states) == 1:  # GeNIe needs two or more
            element.add("state", id=f"not_{node.states[0]}")
            what = "single states (each gets a second, which changes nothing)"
            export.lost.add(what, node.original.name)
    if node.parents:
        element.add("parents", " ".join(export.nodes[parent].name for parent in node.parents))
    for name, values in numbers.items():
        element.add(name, " ".join(rows(values)))
    if _is_reversed(node):
        element.add("property", REVERSED[1], id=REVERSED[0])


def _padded(table: np.ndarray, *, by_state: bool = True) -> np.ndarray:
    """The table with a second state for each single one, of probability 0 and with its rows."""
    if by_state and table.shape[-1] == 1:
        table = np.concatenate([table, 0 * table], axis=-1)
    return np.broadcast_to(table, [max(size, 2) for size in table.shape])


def _is_reversed(node: Node) -> bool:
    rule = node.original.rule
    if node.table is not None or not isinstance(rule, NoisyMax):
        return False
    return rule.absent != node.original.states[-1]


def _order(node: Node) -> slice:
    """Its states as the file lists them."""
    return np.s_[::-1] if _is_reversed(node) else np.s_[:]


def _definition(export: Export, node: Node) -> tuple[str, dict[str, np.ndarray]]:
    """The node's element, and the elements in it that hold its numbers."""
    if node.kind == "decision":
        return "decision", {}
    if node.table is None:
        return "noisymax", _noisy_max(export, node)
    as_listed = tuple(_order(export.nodes[parent]) for parent in node.parents)
    by_row = partial(_padded, by_state=False) if node.parents else np.asarray
    if node.kind == "utility":
        return "utility", {"utilities": by_row(node.utilities[as_listed])}
    if (results := export.results(node, node.states)) is not None:
        return "deterministic", {"resultingstates": by_row(results[as_listed])}
    return "cpt", {"probabilities": _padded(node.table[as_listed])}


def _noisy_max(export: Export, node: Node) -> dict[str, np.ndarray]:
    """Each cause's states go in the order listed, then the others. The last must do nothing."""
    rule, inputs = node.original.rule, export.expansion.inputs(node.instance)
    assert isinstance(rule, NoisyMax)
    strengths: list[int] = []
    draws: list[np.ndarray] = []
    for parent, position in zip(inputs.parents, node.parents, strict=True):
        effects = rule.effects(inputs, parent)[:, _order(node)]
        listed = [inputs.position(parent, state, rule.key) for state in rule.causes.get(parent, ())]
        order = list(dict.fromkeys([*listed, *range(len(effects))]))
        idle = next(state for state in reversed(order) if not effects[state, :-1].any())
        order.append(order.pop(order.index(idle)))
        in_file = range(len(effects))[_order(export.nodes[position])]
        strengths += [in_file[state] for state in order]
        draws.append(effects[order])
    parameters = np.vstack([*draws, rule.background(inputs)[_order(node)]])
    return {"strengths": np.array(strengths), "parameters": parameters}


def _roles_in_time(model: Model) -> dict[str, str]:
    """Which variables are in the plate, and which follow its last step. Empty if it is no chain."""
    if len(model.plates) != 1 or model.decisions or model.utilities:
        return {}
    model.check_resolved()
    [plate], variables = model.plates.values(), model.variables
    is_chain = plate.name == PLATE or any(variable.chain for variable in variables.values())
    if not (is_chain and plate.size and plate.names is None):
        return {}
    roles: dict[str, str] = {}
    for name in same_step_order(variables):
        variable = variables[name]
        indices = {index.text for parent in variable.parents for index in parent.indices}
        after_end = any(roles.get(parent.name) == "terminal" for parent in variable.parents)
        if variable.fixed or not variable.tables.keys() <= {"table", "initial"}:
            return {}
        if variable.plates and (after_end or indices - {plate.name}):
            return {}
        if not variable.plates and indices - {str(plate.size)}:
            return {}
        if variable.plates or indices or after_end:
            roles[name] = "plate" if variable.plates else "terminal"
    return roles if "plate" in roles.values() else {}


def _add_later_steps(smile: Element, export: Export) -> None:
    """The tables after the first step: over the ordinary parents, then the step before's."""
    [plate], nodes = export.model.plates.values(), {n.original.name: n for n in export.nodes}
    if plate.name != PLATE:
        export.renamed.append(f"{PLATE} for the plate {quoted(plate.name)}")
    dynamic = smile.add("dynamic", numslices=str(plate.size))
    for node in (node for node in export.nodes if node.original.chain):
        variable, table = node.original, node.original.table
        if variable.rule is not None:
            table = variable.rule.table(export.expansion.inputs_of(variable, first=False))
        assert table is not None
        table = _padded(table[tuple(_order(nodes[parent.name]) for parent in variable.parents)])
        axes = sorted(range(len(variable.parents)), key=lambda axis: variable.parents[axis].lagged)
        before = (nodes[parent.name].name for parent in variable.parents if parent.lagged)
        element = dynamic.add("cpt", id=node.name, order="1")
        element.add("parents", " ".join(before))
        element.add("probabilities", " ".join(rows(table.transpose(*axes, -1))))


def _around_plate(roles: Sequence[str | None], points: Sequence[Point]) -> tuple[list[Point], str]:
    """The points, and the corners of the plate. GeNIe reads a node's role from where it lies.

    So a node that is on the wrong side of the plate's edge is moved: below it, or into its panel.
    """
    inside = [point for role, point in zip(roles, points, strict=True) if role == "plate"]
    xs, ys = zip(*inside, strict=True)
    left, top = round(min(xs)) - 70 - _PANEL, round(min(ys)) - 60
    right = round(max(xs)) + 70 + _PANEL
    bottom = max(round(max(ys)) + 45, top + 60 * roles.count("terminal") + 40)
    moved, terminals, others = [], 0, 0
    for role, (x, y) in zip(roles, points, strict=True):
        covered = left < x < right and top < y < bottom
        if role == "terminal" and not (covered and x > right - _PANEL):
            terminals += 1
            moved.append((right - _PANEL / 2, top + 60.0 * terminals))
        elif role is None and covered:
            others += 1
            moved.append((left + 160.0 * others, bottom + 60.0))
        else:
            moved.append((x, y))
    return moved, f"{left} {top} {right} {bottom}"


def _add_icons(genie: Element, nodes: Sequence[Node], points: Sequence[Point]) -> None:
    """Add the icons of these nodes, each in the submodel of its group."""
    groups = [node.original.look.group for node in nodes]
    paths = [group.split(WITHIN, NESTING // 2) if group else [] for group in groups]
    submodels = list(_fill(genie, list(zip(nodes, points, paths, strict=True))))
    # Ids must be distinct. A submodel's ends in a space, so in a clash it gets the number.
    wanted = [f"{identifier(each.text_of('name'), ascii=False)} " for each in submodels]
    ids = legal_names([*(node.name for node in nodes), *wanted], str.rstrip)
    for submodel, id in zip(submodels, ids[len(nodes) :], strict=True):
        submodel.attributes["id"] = id


def _fill(canvas: Element, icons: list[tuple[Node, Point, list[str]]]) -> Iterator[Element]:
    """Add nodes to a window, or to the submodels that their paths lead to. Gives those."""
    inside: dict[str, list[tuple[Node, Point, list[str]]]] = {}
    for node, point, path in icons:
        if path:
            inside.setdefault(path[0], []).append((node, point, path[1:]))
            continue
        icon = _icon(canvas.add("node", id=node.name), node.title, node.original.look.color, point)
        if node.original.description:
            icon.add("comment", node.original.description)
    below = max((y for _, (_, y), path in icons if not path), default=-40) + 100
    for number, name in enumerate(inside):
        point = 100 + 160 * (number % 6), below + 80 * (number // 6)
        submodel = _icon(canvas.add("submodel"), name, "", point)
        yield submodel
        yield from _fill(submodel, inside[name])


def _icon(icon: Element, title: str, color: str, centre: Point) -> Element:
    """The element, as an icon that is large enough for its title. Its corners are whole numbers."""
    length = 6 * len(title)
    width, height = min(max(length + 24, 48), 120), 20 + 12 * min(math.ceil(length / 96), 5)
    left, top = round(centre[0] - width / 2), round(centre[1] - height / 2)
    right, bottom = round(2 * centre[0] - left), round(2 * centre[1] - top)
    icon.add("name", title)
    icon.add("interior", color=(color or NO_COLOR)[1:])
    icon.add("outline", color="000000")
    icon.add("font", color="000000", name="Arial", size="8")
    icon.add("position", f"{left} {top} {right} {bottom}")
    return icon
