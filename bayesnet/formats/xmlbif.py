"""XMLBIF 0.3, as JavaBayes, Weka, SamIam, BNJ, AIspace and aGrUM write it."""

from collections.abc import Iterator
from typing import Any

from bayesnet.formats.draft import Draft, unsupported
from bayesnet.formats.export import Export, legal_names
from bayesnet.formats.numbers import rows
from bayesnet.formats.properties import read_properties, says_nothing, write_properties
from bayesnet.formats.xml import DECLARATION, Element, legal, parse
from bayesnet.model.model import Model
from bayesnet.model.variable import Kind

_KINDS: dict[str, Kind] = {"nature": "chance", "decision": "decision", "utility": "utility"}
_TYPES = {kind: name for name, kind in _KINDS.items()}


def read(content: str | bytes, source: str) -> Model:
    """The network in an XMLBIF file, or in an Open-PSA file, which has the suffix .xml too."""
    root, draft = parse(content, source, "BIF", "opsa-mef"), Draft(source)
    if root.tag == "opsa-mef":
        from bayesnet.formats.opsa.reader import fault_trees

        return fault_trees(root)
    network = root.one("NETWORK", "the file")
    # Version 0.2 orders a table the other way round.
    if network.all("PROBABILITY") or root.attributes.get("version", "").strip() in ("0.1", "0.2"):
        raise root.error(
            "XMLBIF before version 0.3, with <PROBABILITY> and <VALUE>, is not supported. "
            "Save the network again as XMLBIF 0.3 or as BIF"
        )
    draft.name = network.text_of("NAME").strip()
    draft.description = _properties(network, draft, "").get("description", "")
    for variable in network.all("VARIABLE"):
        _read_variable(draft, variable)
    for definition in network.all("DEFINITION"):
        name = definition.one("FOR", "a <DEFINITION>").text.strip()
        # With nothing but its arcs, a chance node waits for `fit`.
        bare = all(each.tag in ("for", "given", "property") for each in definition.children)
        table = None
        if draft.kinds.get(name) != "decision" and (definition.text.strip() or not bare):
            table = definition.one("TABLE", name).numbers().in_row_order
        draft.add_table(name, _texts(definition, "GIVEN"), table, definition.place)
        if not all(map(says_nothing, _texts(definition, "PROPERTY"))):
            draft.annotations.add("other properties", name)
    for name, _, place, _ in draft.undefined():
        draft.add_table(name, [], None, place)
    properties = (text for each in network.all("VARIABLE") for text in _texts(each, "PROPERTY"))
    by_agrum = any(text.startswith("fast =") for text in properties)
    return draft.model(forgets=by_agrum)


def _read_variable(draft: Draft, variable: Element) -> None:
    name = variable.one("NAME", "a <VARIABLE>").text.strip()
    kind = variable.attributes.get("type", "nature").strip().lower()
    if kind not in _KINDS:
        raise unsupported(name, f"{kind} nodes", variable.place)
    keys = _properties(variable, draft, name)
    draft.add_variable(name, _texts(variable, "OUTCOME"), variable.place, _KINDS[kind], **keys)


def _texts(element: Element, child: str) -> list[str]:
    return [each.text.strip() for each in element.all(child)]


def _properties(element: Element, draft: Draft, owner: str) -> dict[str, Any]:
    """aGrUM once wrote a variable's description as its only property, with no name."""
    texts = [each.text for each in element.all("PROPERTY") if not says_nothing(each.text)]
    if owner and len(texts) == 1 and "=" not in texts[0] and not texts[0].startswith("observed"):
        return {"description": texts[0].strip()}
    return read_properties(texts, draft, owner)


def write(model: Model) -> Iterator[str]:
    keeps = ("description", "label", "position", "decisions", "structure")
    export = Export(model, "XMLBIF", keeps, lambda names: legal_names(names, _trimmed))
    export.spell_out_memory()
    network = Element("NETWORK", {})
    network.add("NAME", model.name or "unknown")
    if model.description:
        network.add("PROPERTY", f"description = {model.description}")
    for node, centre in zip(export.nodes, export.positions(), strict=True):
        variable = network.add("VARIABLE", TYPE=_TYPES[node.kind])
        variable.add("NAME", node.name)
        for state in node.states:
            variable.add("OUTCOME", state)
        for each in write_properties(node.original, centre):
            variable.add("PROPERTY", each)
    for node in (node for node in export.nodes if node.parents or node.table is not None):
        definition = network.add("DEFINITION")
        definition.add("FOR", node.name)
        for parent in node.parents:
            definition.add("GIVEN", export.nodes[parent].name)
        if node.table is not None:
            definition.add("TABLE", "\n      ".join(["", *rows(node.table)]) + "\n    ")
    yield f'{DECLARATION}\n<BIF VERSION="0.3">'
    yield from network.lines()
    yield "</BIF>"
    export.warn()


def _trimmed(name: str) -> str:
    """Readers drop the white space around a name, and no state may be left as a bare `_`."""
    return "x_" if name != name.strip() == "_" else legal(name.strip())
