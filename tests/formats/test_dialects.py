"""Each format's table order, dialects and refusals, on files typed here."""

from itertools import product

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesNetWarning, ModelError
from tests.formats.samples import TABLE, collider, contents

BIF = """network n {
}
variable A { type discrete [ 2 ] { yes, no }; }
variable B { type discrete [ 3 ] { x, y, z }; }
variable C { type discrete [ 2 ] { on, off }; }
probability ( A ) { table 0.25, 0.75; }
probability ( B ) { table 0.5, 0.3, 0.2; }
probability ( C | A, B ) {
  (no, z) 1, 0; (yes, x) 0.1, 0.9; (no, x) 0.4, 0.6;
  (yes, y) 0.2, 0.8; (yes, z) 0.3, 0.7;
  (no, y) 0.5, 0.5;
}
"""
JAVABAYES = """// a comment with a " and a {
network "n" { property url = http://example.org/{x} ;
probability ( "C" "A" "B" ) { // 3 variable(s);
  table .1 .2 .3 /* then; no */ 4.0E-1 .5 1
        .9 .8 .7 .6 .5 0 ; property "note; one"; }
variable "A" { property "position = (1, 2)"; type discrete[2] { "yes" "no" }; }
VARIABLE B{type discrete[3]{x y z};property it's;}
variable "C" { type discrete[2] { "on" "off" } }
probability(A){default 0.25 0.75;}
probability(B|){ 0.5 0.3 0.2; };
}"""
XMLBIF = """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE BIF [ <!ELEMENT BIF ( NETWORK )*> ]>
<BIF VERSION="0.3" xmlns="urn:example"><NETWORK>
<DEFINITION><FOR>C</FOR><GIVEN>A</GIVEN><GIVEN> B </GIVEN>
<TABLE>.1 .9 .2 .8 .3 .7 <!-- no --> .4 .6 .5 .5 1 0</TABLE></DEFINITION>
<VARIABLE><NAME> A </NAME><OUTCOME>yes</OUTCOME><OUTCOME>no</OUTCOME></VARIABLE>
<VARIABLE><NAME>B</NAME><OUTCOME>x</OUTCOME><OUTCOME>y</OUTCOME><OUTCOME>z</OUTCOME></VARIABLE>
<VARIABLE TYPE="nature"><NAME>C</NAME><OUTCOME>on</OUTCOME><OUTCOME>off</OUTCOME></VARIABLE>
<DEFINITION><FOR>A</FOR><TABLE>0.25 0.75</TABLE></DEFINITION>
<DEFINITION><FOR>B</FOR><TABLE>0.5 0.3 0.2</TABLE></DEFINITION>
</NETWORK></BIF>"""
NET = """net { HR_Note = "50% {"; }
node A { label = "Not the name"; states = ("yes" "no"); }
discrete node B { states = ("x" "y" "z"); }
node C { states = ("on" "off"); }
potential (A |) { data = (0.25 0.75); experience = (7); }
potential (B) { data = (0.5 0.3 0.2); }
potential (C | A B) { data
  = (((.1 .9) (.2 .8) (.3 .7))  % A=yes; "
     ((.4 .6) (.5 .5) (1 0))); }
"""
XDSL = """<smile id="n"><nodes>
<cpt id="A"><state id="yes"/><state id="no"/><probabilities>0.25 0.75</probabilities></cpt>
<cpt id="B"><state id="x"/><state id="y"/><state id="z"/>
<probabilities>0.5 0.3 0.2</probabilities></cpt>
<cpt id="C"><state id="on"/><state id="off"/><parents>A B</parents>
<probabilities>.1 .9 .2 .8 .3 .7 .4 .6 .5 .5 1 0</probabilities></cpt>
</nodes><extensions><genie><submodel id="s"><node id="C"><name>Not the name</name></node>
</submodel></genie></extensions></smile>"""
DNE = """// ~->[DNET-1]->~
bnet n { comment = "a \\"note\\"; \\
   continued";
visual V1 { nodefont = font {shape= "Arial"; size= 9;}; NodeSet Node {BuiltIn = 1;}; };
node A { kind = NATURE; states = (yes, no); parents = (); probs = (0.25, 0.75); belief = (1, 0); };
node B { discrete = TRUE; states = (x, y, z); levels = (1, 2, 3); probs = (0.5, 0.3, 0.2); };
node NOTE1 { kind = CONSTANT; discrete = FALSE; parents = (); };
node C { states = (on, off); statetitles = ("On!", "Off!"); parents = (A, B);
  probs = (.1, .9, .2, .8, .3, .7,  // yes ;
           .4, .6, .5, .5, 1, 0); };
};"""
UAI = """BAYES # A B C
3  2 3 2  3
3 0 1 2  1 1
1 0
12 .1 .9 .2 .8 .3 .7 .4 .6 .5 .5 1 0
3 0.5 0.3 0.2 2 0.25 0.75"""
TEXTS = {"bif": BIF, "xmlbif": XMLBIF, "net": NET, "xdsl": XDSL, "dne": DNE, "uai": UAI}
DNE_ROWS = DNE[DNE.index("probs = (.1") : DNE.rindex(" };")]


def edited(suffix, old, new):
    assert old in TEXTS[suffix]
    return bayesnet.loads(TEXTS[suffix].replace(old, new), format=suffix)


@pytest.mark.parametrize("suffix", ["bif", "xmlbif", "net", "xdsl", "dne"])
def test_each_format_has_its_table_order(suffix):
    assert contents(bayesnet.loads(TEXTS[suffix], format=suffix)) == contents(collider())


def test_uai_finds_the_child_at_the_end_of_each_scope():
    net = bayesnet.loads(UAI, format="uai")
    assert net.parents("2") == ("0", "1")
    assert net.states("1") == ("0", "1", "2")
    assert net.table("2").values.tolist() == TABLE.tolist()


def test_a_uai_line_that_starts_with_c_is_a_comment():
    assert edited("uai", "BAYES", "c 2 tables\nc\nBAYES").variables == ("0", "1", "2")


def test_xmlbif_is_read_under_the_suffix_bif_too():
    assert contents(bayesnet.loads(XMLBIF, format="bif")) == contents(collider())


@pytest.mark.parametrize("name", ["very low", "(0_5]", "[5_9)", "f(x)", "(a) or (b)"])
def test_a_bif_state_between_commas_may_hold_spaces_and_parentheses(name):
    net = bayesnet.loads(BIF.replace("yes", name).replace(" z", f" {name}"), format="bif")
    assert (net.states("A"), net.states("B")) == ((name, "no"), ("x", "y", name))
    assert net.table("C").values.tolist() == TABLE.tolist()


def test_a_bif_table_has_the_child_slowest():
    assert contents(bayesnet.loads(JAVABAYES, format="bif")) == contents(collider())


def test_a_bif_default_fills_the_rows_not_listed():
    table = edited("bif", "(no, z) 1, 0; (yes, x) 0.1, 0.9;", "default 0, 1;").table("C").values
    assert table[..., 0].tolist() == [[0, 0.2, 0.3], [0.4, 0.5, 0]]


@pytest.mark.parametrize("name", ["<5", "12+", "1/2", "a[1]", "0", "it's", ">=7.5", "table"])
@pytest.mark.parametrize("comment", ["", "// not for the shortcut"])
def test_a_bare_bif_name_may_hold_punctuation(name, comment):
    net = bayesnet.loads(BIF.replace("yes", name) + comment, format="bif")
    assert net.states("A") == (name, "no")


def test_an_xml_file_keeps_its_declared_encoding(tmp_path):
    (tmp_path / "a.xml").write_bytes(XMLBIF.replace("yes", "sí").encode("latin-1"))
    assert bayesnet.load(tmp_path / "a.xml").states("A") == ("sí", "no")
    (tmp_path / "a.xml").write_text(XMLBIF.replace("ISO-8859-1", "unheard-of"))
    with pytest.raises(ModelError, match=r"a\.xml:1: its encoding cannot be read"):
        bayesnet.load(tmp_path / "a.xml")


def test_xml_reads_no_other_file(tmp_path):
    (tmp_path / "other.dtd").write_text('<!ENTITY e "yes">')
    doctype = XMLBIF.splitlines()[1]
    for outside in (
        f'<!DOCTYPE BIF SYSTEM "{(tmp_path / "other.dtd").as_uri()}">',
        f'<!DOCTYPE BIF [<!ENTITY e SYSTEM "{(tmp_path / "other.dtd").as_uri()}">]>',
        '<!DOCTYPE BIF [<!ENTITY e "yes">]>',
    ):
        with pytest.raises(ModelError, match='the entity "e" is not allowed'):
            bayesnet.loads(XMLBIF.replace(doctype, outside).replace("yes", "&e;"), format="xml")


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("subtype = boolean;", ("false", "true")),
        ("subtype = number; state_values = (5 10);", ("5", "10")),
        ("subtype = interval; state_values = (0 5 inf);", ("0 to 5", "5 to inf")),
        ("", ("0", "1")),
    ],
)
def test_blank_hugin_labels_give_way_to_values(attributes, states):
    assert edited("net", '("yes" "no");', f'("" ""); {attributes}').states("A") == states


def test_a_hugin_table_that_was_never_filled_is_uniform():
    with pytest.warns(BayesNetWarning, match=":6: B: the table is all ones"):
        assert edited("net", "0.5 0.3 0.2", "1 1 1").table("B").values.tolist() == [1 / 3] * 3


@pytest.mark.parametrize("listed", ["A   B", "B   A"], ids=["new", "old"])
def test_agrums_row_comments_tell_its_order_of_parents(listed):
    rows = "".join(
        f"( {TABLE[i, j, 0]} {TABLE[i, j, 1]})   % B={b}   A={a}   \n"
        for (i, a), (j, b) in product(enumerate(["yes", "no"]), enumerate("xyz"))
    )
    start = NET[: NET.index("potential (C")].replace("net {", 'net { software = "aGrUM 0";')
    text = f"{start}potential ( C | {listed}   ) {{\n data = \n({rows}); }}"
    assert contents(bayesnet.loads(text, format="net")) == contents(collider())


def test_xdsl_from_an_unknown_version_of_agrum_is_refused():
    with pytest.raises(ModelError, match=":7: aGrUM 9 may not order"):
        edited("xdsl", "<genie>", '<genie app="aGrUM 9">')


def test_uai_with_agrums_comments_is_refused():
    scopes, labelled = "3 0 1 2  1 1\n1 0\n", "1 0   # A\n3 0 1 2   # C\n1 1{}\n"
    tables = "2 0.25 0.75\n12 .1 .9 .2 .8 .3 .7 .4 .6 .5 .5 1 0\n3 0.5 0.3 0.2"
    text = UAI[: UAI.index(scopes)] + labelled + tables
    with pytest.raises(ModelError, match=":4: a comment follows each scope"):
        bayesnet.loads(text.format("   # B"), format="uai")
    assert len(bayesnet.loads(text.format(""), format="uai").variables) == 3


def test_uai_that_pyagrum_saves_is_refused_only_where_the_order_matters(tmp_path):
    gum, path = pytest.importorskip("pyagrum"), tmp_path / "peer.uai"
    gum.saveBN(gum.fastBN("a->c<-b[3]"), str(path))
    with pytest.raises(ModelError, match="from aGrUM as BIF"):
        bayesnet.load(path)
    chain = gum.fastBN("a->b[3]")
    gum.saveBN(chain, str(path))
    assert bayesnet.load(path).table("1").values == pytest.approx(chain.cpt("b")[:], abs=1e-5)


@pytest.mark.parametrize(
    ("attributes", "results"),
    [
        ("discrete = TRUE; levels = (7, 0);", "7, 7.0, 0, 0, 7, 0"),
        ("discrete = FALSE; levels = (0, 5, INFINITY);", "0, 4.9, 5, 1e9, 2, INFINITY"),
        ("discrete = FALSE; levels = (9, 5, 0);", "9, 5, 4.9, 0, on, #1"),
    ],
)
def test_a_netica_function_may_give_numbers_for_states(attributes, results):
    table = edited("dne", DNE_ROWS, f"{attributes} functable = ({results});").table("C").values
    assert table[..., 0].tolist() == [[1, 1, 0], [0, 1, 0]]


@pytest.mark.parametrize(
    "probs", ["(((.1), (.2), (.3)), ((.4), (.5), (1)))", "(.1, .2, .3, .4, .5, 1)"]
)
def test_old_netica_files_omit_the_last_number_of_a_row(probs):
    table = edited("dne", DNE_ROWS, f"probs = {probs};").table("C").values
    np.testing.assert_allclose(table, TABLE, atol=1e-15)


@pytest.mark.parametrize(
    ("attributes", "states"),
    [
        ("discrete = FALSE; levels = (0, 1, 5, INFINITY);", ("0 to 1", "1 to 5", "5 to INFINITY")),
        ("discrete = FALSE; states = (x, y, z); levels = (0, 1, 5, 9);", ("x", "y", "z")),
        ("discrete = TRUE; levels = (1, 2, 3);", ("1", "2", "3")),
        ("numstates = 3;", ("state0", "state1", "state2")),
    ],
)
def test_netica_levels_bound_or_number_the_states(attributes, states):
    old = "discrete = TRUE; states = (x, y, z); levels = (1, 2, 3);"
    assert edited("dne", old, attributes).states("B") == states


def genie(kind, inside, states=("on", "off")):
    """The XDSL text with another kind of node for C."""
    listed = "".join(f'<state id="{state}"/>' for state in states)
    node = f'<{kind} id="C">{listed}<parents>A B</parents>{inside}</{kind}>'
    return bayesnet.loads(XDSL[: XDSL.index('<cpt id="C"')] + node + "</nodes></smile>", "xdsl")


def test_deterministic_nodes_have_a_state_for_each_row():
    from_genie = genie("deterministic", "<resultingstates>on on off off on off</resultingstates>")
    from_netica = edited("dne", DNE_ROWS, "functable = ((on, on, off), (#1, #0, off));")
    for net in (from_genie, from_netica):
        assert net.table("C").values[..., 0].tolist() == [[1, 1, 0], [0, 1, 0]]


def noisy_max(strengths, draws):
    numbers = " ".join(map(str, np.ravel(draws).tolist()))
    inside = f"<strengths>{strengths}</strengths><parameters>{numbers}</parameters>"
    return genie("noisymax", inside, states=("severe", "mild", "absent"))


def test_noisy_max_is_the_most_severe_of_independent_draws():
    draws = np.random.default_rng(0).dirichlet([1, 1, 1], 6)
    draws[[1, 4]] = 0, 0, 1
    of_a, of_b, leak = draws[[1, 0]], draws[[3, 4, 2]], draws[5]
    expected = np.zeros((2, 3, 3))
    for a, b, i, j, k in product(range(2), *[range(3)] * 4):
        expected[a, b, min(i, j, k)] += of_a[a, i] * of_b[b, j] * leak[k]
    np.testing.assert_allclose(noisy_max("1 0 2 0 1", draws).table("C").values, expected)


def test_noisy_max_keeps_a_tiny_leak():
    net = noisy_max("0 1 0 1 2", [[0, 0, 1]] * 5 + [[1e-20, 0, 1]])
    assert net.table("C").values[0, 0, 0] == 1e-20


@pytest.mark.parametrize(
    ("strengths", "draws", "cause"),
    [
        ("0 1 0 1", [[0, 0, 1]] * 6, "has 4 numbers, not 5"),
        ("0 1 0 1 1", [[0, 0, 1]] * 6, "each state of B once"),
        ("0 1 0 1 2", [[0, 0, 1]] * 5, "15 numbers, not 18"),
        ("0 1 0 1 2", [[0, 0.5, 1]] * 6, "row 1: the probabilities add up to 1.5"),
    ],
)
def test_a_faulty_noisy_max_is_refused(strengths, draws, cause):
    with pytest.raises(ModelError, match=cause):
        noisy_max(strengths, draws)


@pytest.mark.parametrize("kind", ["equation", "noisyadder"])
def test_no_genie_node_is_dropped(kind):
    with pytest.raises(ModelError, match=f":5: C: {kind} nodes are not supported"):
        genie(kind, "")


@pytest.mark.parametrize(
    ("suffix", "old", "new", "line", "cause"),
    [
        ("bif", "(no, y) 0.5, 0.5;", "", 9, 'C, row "no, y" is missing'),
        ("bif", "(no, y)", "(no, x)", 11, 'C, row "no, x" is given twice'),
        ("bif", "(no, y)", "(noo, y)", 11, 'A has no state "noo". Did you mean "no"'),
        ("bif", "(no, y)", "(no)", 11, "a state for each parent"),
        ("bif", "0.5, 0.5;", "1;", 11, "1 number for 2 states"),
        ("bif", "0.5, 0.5;", "0.5, 0.5", 11, "a ; is missing"),
        ("bif", "(no, y) 0.5, 0.5;", "table 1;", 11, "no other row"),
        ("bif", "0.5, 0.5;", "0,5 0,5;", 11, "decimal comma"),
        ("net", "0.25 0.75", "0,25 0,75", 5, "decimal comma"),
        ("bif", "[ 3 ]", "[ 4 ]", 4, "4 states are declared and 3 listed"),
        ("bif", "x, y, z", "x, y, y", 4, 'the state "y" is listed twice'),
        ("bif", "discrete [ 3 ]", "continuous", 4, "B: continuous variables"),
        ("bif", "variable B", "variable A", 4, "A: the variable is declared twice"),
        ("bif", "probability ( B )", "probability ( A )", 7, "the first is on line 6"),
        ("bif", "probability ( B )", "probability ( D )", 7, 'unknown variable "D"'),
        ("bif", "A ) { table 0.25, 0.75", "A | C ) { (on) 1, 0; (off) 1, 0", 6, "A -> C -> A"),
        ("bif", "variable C", "/* variable C", 5, "never closed"),
        ("xmlbif", '"0.3"', '"0.2"', 3, "before version 0.3"),
        ("xmlbif", "DEFINITION", "PROBABILITY", 3, "before version 0.3"),
        ("xmlbif", "0.25 0.75", "0,25 0,75", 9, "Write a decimal point"),
        ("xmlbif", "<TABLE>0.25 0.75</TABLE>", "0.25 0.75", 9, "A has no <TABLE>"),
        ("xmlbif", "0.25 0.75", "1 0</TABLE><TABLE>0 1", 9, "<TABLE> is given twice"),
        ("xmlbif", XMLBIF, XDSL, 1, "a GeNIe file .xdsl"),
        ("net", "discrete node", "continuous node", 3, "B: continuous nodes"),
        ("net", "discrete node", "discrete function", 3, "B: function nodes"),
        ("net", '"y" "z"', '"y" z"', 3, "B: no state can be named"),
        ("net", "net {", "class N {", 1, "class files"),
        ("net", "data = (0.5 0.3 0.2)", "model_data = (1)", 6, "B: .* only model_data"),
        ("net", "(0.5 0.3 0.2)", "(0.5 0.5)", 6, "B: the table has 2 numbers, not 3"),
        ("net", "(0.5 0.3 0.2)", "((0.5 0.3 0.2)", 6, "parentheses do not match"),
        ("net", "0.75);", "0.75)", 5, "a ; is missing"),
        ("net", "experience", "data", 5, "data is given twice"),
        ("net", "(C | A B)", "(C A B)", 7, "one node before the"),
        ("xdsl", "</nodes>", "</nodes><dynamic/>", 7, "dynamic networks"),
        ("uai", "BAYES", "MARKOV", 1, "MARKOV files are not supported"),
        ("uai", "0.75", "0.75 1", 6, '"1" follows the last table'),
        ("uai", "3 0 1 2", "3 0 1 3", 3, "a variable from 0 to 2"),
        ("uai", "\n12", "\n11", 5, "12, the size of the table of variable 2"),
        ("uai", "\n1 0\n", "\n1 2\n", 4, "2 has a second table"),
        ("uai", "3  2 3 2", "4  2 3 2 999999999999", 2, "variable 3 is the child of no table"),
        ("dne", "NATURE", "UTILITY", 5, "A: it has no table"),
        ("dne", "NATURE", "CONSTANT", 5, "A: constant nodes"),
        ("dne", "CONSTANT", "NATURE", 7, "NOTE1: continuous nodes without levels"),
        ("dne", "TRUE", "FALSE", 6, "3 levels cannot bound 3 states"),
        ("dne", "(A, B);", "(A, B); delays = (0, 1);", 8, "C: time delays"),
        ("dne", "node B", "define node B", 6, "inheritance"),
        ("dne", "node A { kind = NATURE", "param A { kind = DISCONNECTED", 5, "A: disconnected"),
        ("dne", DNE_ROWS, "discrete = FALSE; levels = (0, 1, 2); functable = (3);", 9, "outside"),
        ("dne", "(0.5, 0.3, 0.2)", "(0.8, 0.3)", 6, "add up to 1.1"),
        ("dne", DNE_ROWS, "probs = (((.1, .9), (.2, .8), (.3, .7)));", 9, "6 numbers, not 12"),
        ("dne", DNE_ROWS, "functable = (on, on, on, on, on, of);", 9, 'C has no state "of"'),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_fault_is_named_with_its_line(suffix, old, new, line, cause):
    with pytest.raises(ModelError, match=cause) as error:
        edited(suffix, old, new)
    assert error.value.line == line
