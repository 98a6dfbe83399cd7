"""dagitty's text: arcs alone, with `latent` and `<->` as hidden variables and `--` as undecided."""

import re
from collections.abc import Iterator
from itertools import product

from bayesnet.base.text import quoted
from bayesnet.compile.causes import CausalGraph
from bayesnet.compile.expansion import Expansion
from bayesnet.errors import ModelError, Place, warn
from bayesnet.formats.scanner import STRING, quote, unquote, with_line_feeds
from bayesnet.language import building
from bayesnet.model.graphs import arcs_of, directed
from bayesnet.model.model import Model
from bayesnet.reading.declaration import Declaration

_NAME = rf"{STRING}|[\w.]++"
_START = re.compile(rf"(?i)\s*+(?:strict\s++)?(?:dag|pdag|digraph)\b\s*+(?:{_NAME})?\s*+\{{")
_LATENT = re.compile(r"(?i)\b(latent|unobserved|l|u)\b")
_TOKEN = re.compile(
    rf"(?P<gap>[\s;,]++|(?:{_NAME})\s*+=\s*+(?:{STRING}|[\w.,-]++))"  # such as bb="0,0,1,1"
    rf"|(?P<name>{_NAME})|(?P<arrow><->|<-|->|--)"
    rf'|(?P<keys>\[(?:{STRING}|[^\]"])*+\])|(?P<group>\{{(?:{STRING}|[\w.\s;,])*+\}})|.'
)


def read(text: str, source: str) -> Model:
    hidden: dict[str, bool] = {}
    links: dict[str, dict[tuple[str, str], None]] = {"->": {}, "--": {}, "<->": {}}
    before, arrow, is_arc = list[str](), "", False
    for kind, word, place in _tokens(with_line_feeds(text), source):
        if kind in ("name", "group"):
            names = list(map(unquote, re.findall(_NAME, word)))
            hidden |= {name: hidden.get(name, False) for name in names}
            if is_arc := bool(arrow):
                pairs = product(names, before) if arrow == "<-" else product(before, names)
                links.get(arrow, links["->"]).update(dict.fromkeys(pairs))
            before, arrow = names, ""
        elif kind == "arrow" and before and not arrow:
            arrow = word
        elif kind == "keys" and before and not arrow:
            if not is_arc and _LATENT.search(re.sub(STRING, "", word)):
                hidden |= dict.fromkeys(before, True)
        elif kind != "end" or arrow:
            wanted = "a name, or an arc such as A -> B, A <-> B or A -- B"
            raise ModelError(f"expected {wanted}, not {quoted(word)}", place=place)
    arcs, loose = links["->"], set(links["--"])
    for pair in dict.fromkeys(tuple(sorted(each)) for each in links["<->"]):
        name = "_".join(["U", *pair])
        while name in hidden:
            name += "_"
        hidden[name] = True
        arcs |= dict.fromkeys(product([name], pair))
    whole = directed(set(arcs), loose) if loose else set()
    if whole is None:
        cause = "every way to direct its -- arcs makes a cycle or a new collision. Direct one"
        raise ModelError(cause, place=Place(source))
    keys: dict[str, dict] = {
        n: {"parents": [], "undecided": [], "hidden": hidden[n]} for n in hidden
    }
    for parent, child in (*arcs, *sorted(whole - arcs.keys())):
        keys[child]["parents"].append(parent)
        if (parent, child) not in arcs:
            keys[child]["undecided"].append(parent)
    model = building.build(Declaration(name, own, Place(source)) for name, own in keys.items())
    if re.search(r"\b(pos|exposure|outcome|adjusted|selected)\s*[=,\]]", text):
        model.left_out = "the positions and roles that dagitty gave the variables"
    return model


def _tokens(text: str, source: str) -> Iterator[tuple[str | None, str, Place]]:
    """What stands between the graph's braces, and then its end."""
    start, end = _START.match(text), len(text.rstrip()) - 1
    if start is None or text[end] != "}":
        raise ModelError("a dagitty graph is written as dag { A -> B }", place=Place(source))
    line = 1 + start[0].count("\n")
    for token in _TOKEN.finditer(text, start.end(), end):
        if token.lastgroup != "gap":
            yield token.lastgroup, token[0], Place(source, line)
        line += token[0].count("\n")
    yield "end", "}", Place(source, line)


def write(model: Model) -> Iterator[str]:
    graph = CausalGraph.of(Expansion(model.with_utilities()))
    names = list(map(quote, graph.names))
    yield "pdag {" if graph.undecided else "dag {"
    yield from (f"{name} [latent]" if n in graph.hidden else name for n, name in enumerate(names))
    for parent, child in arcs_of(graph.parents):
        arrow = "--" if (parent, child) in graph.undecided else "->"
        yield f"{names[parent]} {arrow} {names[child]}"
    yield "}"
    if any(variable.states for variable in model.variables.values()):
        warn("dagitty holds only arcs. Save as .yaml to keep states and tables")
