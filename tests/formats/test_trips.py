"""A public file goes out to YAML and back, and readers other than ours compare the two files."""

import gzip
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import bayesnet
from tests.formats.samples import through_yaml
from tests.shared import SHARED, needs_shared

pytestmark = [needs_shared, pytest.mark.filterwarnings("ignore::bayesnet.BayesNetWarning")]


def public(*suffixes):
    paths = [*SHARED.glob("formats/*/*"), *SHARED.glob("decisions/*")]
    chosen = [p for p in paths if p.name.removesuffix(".gz").endswith(suffixes)]
    chosen = [p for p in sorted(chosen) if p.parent.name not in ("unsupported", "small")]
    return pytest.mark.parametrize("path", chosen, ids=lambda path: path.name)


def written_back(path, folder):
    copy = folder / path.name.removesuffix(".gz")
    through_yaml(bayesnet.load(path), copy)
    return copy


def text_of(path):
    data = path.read_bytes()
    text = (gzip.decompress(data) if path.suffix == ".gz" else data).decode()
    return re.sub("\r\n?", "\n", text)


def numbers(text):
    return np.array(re.sub(r"[(),]", " ", text).split(), float)


def normalised(values, size):
    rows = np.reshape(values, (-1, size))
    return rows / rows.sum(axis=1, keepdims=True)


def assert_same(original, copy, may_add=()):
    """Fields by (node, name). Only a field in `may_add` may be new in the copy."""
    assert original
    assert {key for key in copy if key in original or key[1] not in may_add} == original.keys()
    for key, value in original.items():
        if isinstance(value, np.ndarray):
            np.testing.assert_allclose(copy[key], value, rtol=1e-9, atol=1e-15, err_msg=str(key))
        else:
            assert copy[key] == value, key


def genie_fields(path):
    root, fields = ElementTree.parse(path).getroot(), {}
    sizes = {node.get("id"): len(node.findall("state")) for node in root.find("nodes")}
    for node in [*root.find("nodes"), *root.findall("dynamic/*")]:
        name = node.get("id") + node.get("order", "")
        fields[name, "kind"] = node.tag, node.get("dynamic")
        fields[name, "states"] = [state.get("id") for state in node.findall("state")]
        for child in node:
            if child.tag in ("probabilities", "parameters"):
                fields[name, child.tag] = normalised(numbers(child.text), sizes[node.get("id")])
            elif child.tag == "utilities":
                fields[name, child.tag] = numbers(child.text)
            elif child.tag != "state":
                fields[name, child.tag] = child.text.split()
    genie = root.find("extensions/genie")
    fields["", "steps"] = [section.get("numslices") for section in root.findall("dynamic")]
    fields["", "network"] = genie.get("name"), genie.findtext("comment")
    canvases = [(genie, ())]
    for canvas, around in canvases:
        canvases += [(sub, (*around, sub.findtext("name"))) for sub in canvas.findall("submodel")]
        for node in canvas.findall("node"):
            name = node.get("id")
            fields[name, "shown"] = node.findtext("name"), node.findtext("comment") or "", around
            fields[name, "color"] = node.find("interior").get("color")
            fields[name, "centre"] = numbers(node.findtext("position")).reshape(2, 2).mean(axis=0)
    return fields


@public(".xdsl")
def test_xdsl_goes_back_whole(path, tmp_path):
    assert_same(genie_fields(path), genie_fields(written_back(path, tmp_path)))


def xmlbif_fields(path):
    root, fields = ElementTree.parse(path).getroot(), {}
    for variable in root.findall(".//{*}VARIABLE"):
        name, kind = variable.findtext("{*}NAME").strip(), variable.get("TYPE", "nature")
        states = [each.text.strip() for each in variable.findall("{*}OUTCOME")]
        fields[name, "states"] = kind, [] if kind == "utility" else states
        for each in variable.findall("{*}PROPERTY"):
            if each.text.startswith("position"):
                fields[name, "position"] = numbers(each.text.partition("=")[2])
            else:
                fields[name, "description"] = each.text.removeprefix("description = ")
    for definition in root.findall(".//{*}DEFINITION"):
        name = definition.findtext("{*}FOR").strip()
        if parents := [each.text.strip() for each in definition.findall("{*}GIVEN")]:
            fields[name, "parents"] = parents
        kind, states = fields[name, "states"]
        if kind != "decision":
            table = numbers(definition.findtext("{*}TABLE"))
            fields[name, "table"] = normalised(table, len(states)) if states else table
    return fields


@public(".xml", ".xmlbif")
def test_xmlbif_goes_back_whole(path, tmp_path):
    assert_same(xmlbif_fields(path), xmlbif_fields(written_back(path, tmp_path)), ["position"])


STRING = r'"(?:[^"\\]|\\.)*"'


def attributes(body):
    return dict(re.findall(rf'(\w+)\s*=\s*((?:{STRING}|[^";])*);', body, re.DOTALL))


def without_comments(path, comment):
    return re.sub(rf"({STRING})|{comment}", lambda m: m[1] or "", text_of(path), flags=re.DOTALL)


def hugin_fields(path):
    text, fields = without_comments(path, "%[^\n]*"), {}
    body = rf'\s*\{{((?:{STRING}|[^"}}])*)'
    for kind, name, inside in re.findall(rf"(?m)^(node|decision|utility) (\w+){body}", text):
        own = attributes(inside)
        fields[name, "states"] = kind, re.findall(STRING, own.get("states", ""))
        fields[name, "shown"] = own.get("label", "").strip('"') or name, own.get("HR_Desc", '""')
        if "state_values" in own:
            fields[name, "subtype"] = own["subtype"]
        for key in own.keys() & {"position", "state_values"}:
            fields[name, key] = numbers(own[key])
    for header, inside in re.findall(rf"potential *\(([^)]*)\){body}", text):
        (name, *parents), own = header.replace("|", " ").split(), attributes(inside)
        fields[name, "parents"], (kind, states) = parents, fields[name, "states"]
        if kind != "decision":
            table = numbers(own["data"])
            fields[name, "data"] = normalised(table, len(states)) if states else table
        if "experience" in own:
            fields[name, "experience"] = numbers(own["experience"])
    return fields


@public(".net")
def test_net_goes_back_whole(path, tmp_path):
    assert_same(hugin_fields(path), hugin_fields(written_back(path, tmp_path)), ["position"])


def netica_nodes(path):
    text = without_comments(path, r"//[^\n]*|/\*.*?\*/")
    blocks = re.findall(r"(?ms)^node (\w+) \{(.*?)^\t\};", re.sub(r"\\\n\s*", "", text))
    nodes = {name: attributes(inside) for name, inside in blocks}
    return {name: own for name, own in nodes.items() if own["kind"] not in ("CONSTANT", "ASSUME")}


def netica_fields(path):
    nodes, fields = netica_nodes(path), {}
    words = {(n, k): re.findall(r"[^\s(),]+", v) for n in nodes for k, v in nodes[n].items()}
    for name, own in nodes.items():
        fields[name, "kind"] = own["kind"], own["discrete"], own["chance"]
        fields[name, "shown"] = own.get("title", name).strip('"'), own.get("comment", '""')
        for key in own.keys() & {"states", "statetitles", "parents"}:
            fields[name, key] = words[name, key]
        for key in own.keys() & {"center", "levels"}:
            fields[name, key] = numbers(own[key])
        rows = np.prod([len(words[p, "states"]) for p in words[name, "parents"]], dtype=int)
        if "numcases" in own:
            fields[name, "numcases"] = np.broadcast_to(numbers(own["numcases"]), rows)
        if "probs" in own:
            table = numbers(own["probs"].replace("@imposs", "1")).reshape(rows, -1)
            if table.shape[1] < len(words[name, "states"]):
                table = np.column_stack([table, 1 - table.sum(axis=1)])
            fields[name, "probs"] = normalised(table, table.shape[1])
        elif own["kind"] == "UTILITY":
            fields[name, "functable"] = numbers(own["functable"])
        elif own["kind"] == "NATURE":
            fields[name, "functable"] = words[name, "functable"]
    return fields


@public(".dne")
def test_dne_goes_back_whole(path, tmp_path):
    assert_same(netica_fields(path), netica_fields(written_back(path, tmp_path)))


@pytest.mark.parametrize(
    "file",
    ["more/animals.dne", "more/chest-clinic.dne", "more/pathfinder.dne.gz", "dne/cancer.dne"],
)
def test_the_marginals_are_the_beliefs_that_netica_stored(file):
    nodes = netica_nodes(SHARED / "formats" / file)
    findings = {name: own["evidence"] for name, own in nodes.items() if "evidence" in own}
    marginals = bayesnet.load(SHARED / "formats" / file).marginals(findings)
    assert marginals.keys() == nodes.keys()
    for name, own in nodes.items():
        assert marginals[name].values == pytest.approx(numbers(own["belief"]), abs=2e-6), name


@public(".bif")
def test_bif_goes_back_as_pyagrum_reads_it(path, tmp_path):
    gum, copy = pytest.importorskip("pyagrum"), written_back(path, tmp_path)
    net, peer = bayesnet.load(path), gum.loadBN(str(copy))
    for name in net.variables:
        assert peer.variable(name).labels() == net.states(name)
        table = peer.cpt(name).reorganize([name, *net.parents(name)[::-1]]).toarray()
        np.testing.assert_allclose(table, net.table(name).values, atol=1e-6)
    points = [re.findall(r"position = (\(.*?\))", text_of(each)) for each in (path, copy)]
    assert points[0] == points[1]


def uai_tables(path):
    """By scope, since a variable's table may stand anywhere among the others."""
    kind, *words = re.sub("#.*", "", text_of(path)).split()
    take = iter(words).__next__

    def counted():
        return [float(take()) for _ in range(int(take()))]

    sizes = counted()
    scopes = [tuple(map(int, counted())) for _ in range(int(take()))]
    tables = {(scope, "table"): normalised(counted(), int(sizes[scope[-1]])) for scope in scopes}
    return {**tables, (kind, "sizes"): sizes}


@public(".uai")
def test_uai_goes_back_whole(path, tmp_path):
    assert_same(uai_tables(path), uai_tables(written_back(path, tmp_path)))


def test_the_latch_holds_its_value():
    net = bayesnet.load(SHARED / "formats" / "more" / "latch.xdsl")
    evidence = {"R": ["False"] * 6 + ["True"] + ["False"] * 3, "S": ["False"] * 10}
    evidence["S"][2] = "True"
    held = [net.ask(f"P(NOR1[{step}]=True)", evidence) for step in range(1, 11)]
    assert held == [0, 0, 1, 1, 1, 1, 0, 0, 0, 0]
