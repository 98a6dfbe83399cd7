"""How a node looks: its shape, and its label in Graphviz's HTML-like markup.

Users' text enters a picture through `text` and `_tooltip` alone.
"""

import html
import math
import textwrap
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product

import numpy as np

from bayesnet.base.text import amount, counted, printable
from bayesnet.drawing.figures import Node
from bayesnet.language.slots import slot_axes
from bayesnet.model.distribution import Distribution
from bayesnet.model.model import Model
from bayesnet.model.plates import Plate, join_indices, split_indices
from bayesnet.model.tables import Axis
from bayesnet.model.variable import Slot, Variable

INK, _MUTED = "#222222", "#555555"
_OBSERVED, _PARTLY_OBSERVED = "#cccccc", "#e8e8e8"
_BAR, _TRACK, _HEADER = "#3d6fa5", "#e4e9f0", "#eef1f5"
_BRIGHTNESS, _DARKEST_FILL = (0.299, 0.587, 0.114), 160  # of red, green and blue; out of 255
_KINDS = {
    "decision": {"shape": "box", "style": "filled", "fillcolor": "#eaf3fa"},
    "utility": {"shape": "diamond", "style": "filled", "fillcolor": "#fdf1e7", "margin": "0.02"},
}
_BAR_POINTS = 60
_SMALL = 10
_STATES_SHOWN, _BINS_SHOWN, _TABLES_SHOWN, _ROWS_SHOWN, _COLUMNS_SHOWN = 12, 24, 4, 12, 8
_LINE, _LONGEST, _LONGEST_TOOLTIP = 48, 240, 1000


def _tag(name: str, *contents: str, **attributes: object) -> str:
    listed = "".join(f' {key.upper()}="{value}"' for key, value in attributes.items())
    return f"<{name}{listed}>{''.join(contents)}</{name}>"


_grid = partial(_tag, "TABLE", border=0, cellspacing=0, cellpadding=0, cellborder=0)
_row, _cell = partial(_tag, "TR"), partial(_tag, "TD")


def text(words: str, size: int = 12, colour: str = INK) -> str:
    """Markup that shows the words as typed. Very long ones are wrapped, and then cut."""
    shown = printable(words[:_LONGEST]) + ("…" if len(words) > _LONGEST else "")
    lines = textwrap.wrap(shown, _LINE) if len(shown) > _LINE else [shown]
    markup = "<BR/>".join(map(_escaped, lines)) or " "
    return f'<FONT POINT-SIZE="{size}" COLOR="{colour}">{markup}</FONT>'


def _faint(words: str) -> str:
    return text(words, _SMALL, _MUTED)


def _escaped(line: str) -> str:
    # Graphviz expands \N and its kin even inside markup, and rejects a line that is only "]".
    markup = html.escape(line).replace("\\", "\\\\")
    return markup if markup.strip("]") else markup.replace("]", "&#93;")


def appearance(node: Node, model: Model, *, boxed: bool, tables: bool) -> dict[str, str]:
    """The node's Graphviz attributes.

    A chance variable is an ellipse or, to hold bars and tables, a rounded box. A decision is a box,
    and a utility a diamond.
    """
    variable, slots = node.variable, node.slots if tables else []
    title = text(variable.title(node.members) + ("" if node.state is None else f" = {node.state}"))
    parts = [f"<B>{title}</B>" if boxed else title, *map(_faint, node.notes)]
    if len(slots) > _TABLES_SHOWN:
        parts.append(_faint(f"{_TABLES_SHOWN} of {len(slots)} tables shown"))
    if node.belief is not None:
        parts.append(_bars(node.belief, variable, node.worth))
        if moments := node.belief._moments():
            parts.append(_faint(moments))
    elif node.worth:
        parts.append(text(f"{amount(node.worth[0])} {variable.scale.unit}".strip(), _SMALL))
    parts += (_table(node, slot, model) for slot in slots[:_TABLES_SHOWN])
    label = _grid(*(_row(_cell(part)) for part in parts), cellpadding=1) if parts[1:] else parts[0]
    attributes = {"label": f"<{label}>"}
    if boxed or len(node.notes) > 1:  # an ellipse round three lines would dwarf its neighbours
        attributes |= {"shape": "box", "style": "rounded,filled"}
    attributes |= _KINDS.get(variable.kind, {})
    if variable.kind == "utility" and slots:  # a diamond round a table would be huge
        attributes["shape"] = "hexagon"
    if variable.look.color:
        attributes |= _coloured(variable.look.color, node.observed > 0)
    if node.members is not None and variable.state_set_by_do(node.members) is not None:
        attributes["penwidth"] = "3"
    if variable.hidden:
        attributes["style"] = f"{attributes.get('style', 'filled')},dashed"
    if node.observed:
        attributes["fillcolor"] = _OBSERVED if node.observed == 1 else _PARTLY_OBSERVED
    if variable.rule is not None and variable.kind == "chance":
        attributes["peripheries"] = "2"
    if variable.description:
        attributes["tooltip"] = _tooltip(variable.description)
    return attributes


def _coloured(colour: str, shaded: bool) -> dict[str, str]:
    """The colour as a fill. Where that would hide the text or the shading, it is the outline."""
    channels = np.array(list(bytes.fromhex(colour[1:])))
    if channels @ _BRIGHTNESS >= _DARKEST_FILL and not shaded:
        return {"fillcolor": colour}
    tint = bytes((191 + channels // 4).tolist()).hex()
    return {"color": colour, "penwidth": "2", "fillcolor": f"#{tint}"}


def _tooltip(words: str) -> str:
    """Graphviz reads a tooltip's backslashes twice: on its way in, and on its way out."""
    shown = printable(" ".join(words[:_LONGEST_TOOLTIP].split()))
    cut = "…" if len(words) > _LONGEST_TOOLTIP else ""
    return html.escape(shown).replace("\\", "\\" * 4) + cut


def plate_label(plate: Plate, colour: str) -> str:
    """Its name and size, after a blank as wide, since arcs pass through the middle of a box."""
    words = f"{plate.name} ({plate.size})"
    blank = _cell(width=8 + 6 * min(len(words), _LINE))
    return f"<{_grid(_row(blank, _cell(text(words, 11, colour))))}>"


def legend(lines: Iterable[tuple[int, str]]) -> str:
    """Each meaning beside a line of so many points, if that is above 0."""
    rows = []
    for points, meaning in lines:
        sample = _stripe({INK: 24}, points) if points else ""
        rows.append(_row(_cell(sample), _cell(_faint(meaning), align="left")))
    return f"<{_grid(*rows, cellpadding=2)}>" if rows else ""


def _bars(belief: Distribution, variable: Variable, worth: Sequence[float]) -> str:
    """A bar for each state. If there are too many, the least likely share one bar, but bins
    stay in order, and share with their neighbours.

    An option has its expected utility where a state has its probability.
    """
    states = variable.state_titles if variable.states == belief.states else belief.states
    in_order, every = (variable.scale.bins or variable.is_number) and not worth, range(len(states))
    run = math.ceil(len(states) / _BINS_SHOWN) if in_order else 1
    groups = [list(every[start : start + run]) for start in every[::run]]
    if len(states) > _STATES_SHOWN and not in_order:
        kept, rest = np.split(np.argsort(-belief.values, kind="stable"), [_STATES_SHOWN - 1])
        groups = [*([state] for state in sorted(kept)), rest.tolist()]
    rows = []
    for group in groups:
        state, probability = states[group[0]], min(belief.values[group].sum(), 1)
        figure = amount(worth[group[0]]) if worth else percent(probability)
        if len(group) > 1:
            state = f"{state} to {states[group[-1]]}" if in_order else f"{len(group)} others"
            figure = "" if worth else figure
        filled = round(probability * _BAR_POINTS)
        bar = _cell(_stripe({_BAR: filled, _TRACK: _BAR_POINTS - filled}, 8))
        name = _cell(text(state, _SMALL), align="right")
        rows.append(_row(name, bar, _cell(text(figure, _SMALL), align="right", width=34)))
    return _grid(*rows, cellpadding=2)


def _stripe(widths: dict[str, int], height: int) -> str:
    """So many points of each colour, side by side."""
    size = {"height": height, "fixedsize": "true"}
    pieces = (_cell(bgcolor=key, width=width, **size) for key, width in widths.items() if width)
    return _grid(_row(*pieces), width=sum(widths.values()), **size)


def percent(probability: float) -> str:
    """Only what is impossible reads 0%, and only what is certain 100%. A rarity reads 3.3e-6."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 1e-5:
        digits, exponent = f"{probability:.1e}".split("e")
        return f"{digits.removesuffix('.0')}e{int(exponent)}"
    rounded = f"{100 * probability:.2g}%" if probability < 0.001 else f"{probability:.1%}"
    return ">99.9%" if rounded == "100.0%" else rounded


def _table(node: Node, slot: Slot, model: Model) -> str:
    """A row for each combination of the parents' states, and a column for each state."""
    variable, values = node.variable, node.variable.tables[slot]
    axes = slot_axes(variable, slot, model.variables, model.plates)
    *parents, own = (_titled(axis, model) for axis in axes)
    columns, matrix = own.states[:_COLUMNS_SHOWN], values.reshape(-1, values.shape[-1])
    keys = product(*(parent.states for parent in parents))

    def line(names: Iterable[str], numbers: Iterable[str], shade: str) -> str:
        texts = [*map(_faint, names), *(text(number, _SMALL) for number in numbers)]
        return _row(*(_cell(each, bgcolor=shade) for each in texts))

    def remark(words: str) -> str:
        span = len(parents) + len(columns)
        return words and _row(_cell(_faint(words), colspan=span, border=0))

    rows = [line((parent.name for parent in parents), columns, _HEADER)]
    if node.members is None and slot != "table":
        rows.insert(0, remark(slot if isinstance(slot, str) else join_indices(variable.name, slot)))
    spell = amount if variable.kind == "utility" else _number
    for key, numbers in zip(keys, matrix[:_ROWS_SHOWN, :_COLUMNS_SHOWN], strict=False):
        rows.append(line(key, map(spell, numbers), "white"))
    hidden = {"more row": len(matrix) - _ROWS_SHOWN, "more state": len(own.states) - _COLUMNS_SHOWN}
    rows.append(remark(" and ".join(counted(n, noun) for noun, n in hidden.items() if n > 0)))
    return _grid(*rows, cellpadding=3, cellborder=1, color="#c3c9d1")


def _titled(axis: Axis, model: Model) -> Axis:
    """With labels in place of the names of its variable and its states."""
    owner = model.variables.get(axis.name) or model.variables[split_indices(axis.name)[0]]
    return Axis(owner.title(()) + axis.name.removeprefix(owner.name), owner.state_titles)


def _number(probability: float) -> str:
    rounded = f"{probability:.3g}"
    return ">0.999" if rounded == "1" and probability < 1 else rounded
