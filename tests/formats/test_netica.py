"""Netica's levels, empty entries, marked rows, experience and node-sets."""

import math

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesianNetwork, BayesNetWarning, EvidenceError, ModelError
from tests.formats.samples import reloaded, through_yaml

A = "node A { states = (a0, a1); parents = (); probs = (0.3, 0.7); };"


def with_x(fields, after=""):
    return bayesnet.loads(f"bnet t {{\n{A}\nnode X {{ {fields} }};\n{after} }};", "dne")


def state_of(net, number):
    return int(net.query("X", {"X": number}).values.argmax())


@pytest.mark.parametrize(
    ("levels", "results", "expected"),
    [
        ("0, 0, 5, 10", "0, 7", [0.3, 0, 0.7]),
        ("10, 5, 0, 0", "0, 7", [0.7, 0, 0.3]),
        ("0, 5, 5, 10", "5, 5.1", [0, 0.3, 0.7]),
        ("10, 5, 5, 0", "5, 4.9", [0, 0.3, 0.7]),
        ("10, 10, 5, 0", "10, 5", [0.3, 0.7, 0]),
        ("0, 5, 10, 10", "10, 5", [0, 0.7, 0.3]),
    ],
)
def test_a_number_falls_in_its_point_range(tmp_path, levels, results, expected):
    net = with_x(f"discrete = FALSE; levels = ({levels}); parents = (A); functable = ({results});")
    back = through_yaml(net, tmp_path / "a.dne")
    assert back.states("X") == net.states("X")
    assert net.query("X").values == pytest.approx(expected)
    assert back.query("X").values == pytest.approx(expected)
    assert f"levels = ({levels});" in (tmp_path / "a.dne").read_text()
    for number, chance in zip(results.split(", "), (0.3, 0.7), strict=True):
        assert state_of(back, float(number)) == expected.index(chance)


@pytest.mark.parametrize("levels", ["10, 5, 55, 0", "10, 5/5, 0"])
def test_numbers_are_not_placed_among_levels_that_turn(levels):
    with pytest.raises(ModelError, match=r":3: X: .*its levels must rise or fall"):
        with_x(f"discrete = FALSE; levels = ({levels}); parents = (A); functable = (5, 4.9);")


@pytest.mark.parametrize("levels", ["9, 5, 0", "INFINITY, 5, -INFINITY"])
def test_named_states_keep_their_falling_levels(tmp_path, levels):
    net = with_x(f"discrete = FALSE; states = (high, low); levels = ({levels}); probs = (.2, .8);")
    back = through_yaml(net, tmp_path / "a.dne")
    assert [state_of(back, number) for number in (9, 5, 4.9, 0)] == [0, 0, 1, 1]
    assert f"levels = ({levels});" in (tmp_path / "a.dne").read_text()
    with pytest.warns(BayesNetWarning, match="no place for the falling bins of X"):
        assert reloaded(net, tmp_path / "a.net").bins("X") is None


@pytest.mark.parametrize(
    ("fields", "states"),
    [
        ('numstates = 3; statetitles = (, "Mid", "High");', ("state0", "Mid", "High")),
        ('numstates = 3; statetitles = ("Low", , );', ("Low", "state1", "state2")),
        ('statetitles = ("Low", "", "Low");', ("Low", "state1", "Low (2)")),
        ('levels = (1, 2, 4); statetitles = (, "Two", );', ("1", "Two", "4")),
        (
            'discrete = FALSE; levels = (0, 1, 2, 3); statetitles = (, "b");',
            ("0 to 1", "b", "2 to 3"),
        ),
        ("states = (low, , high);", ("low", "state1", "high")),
        ("numstates = 3;", ("state0", "state1", "state2")),
    ],
)
def test_an_empty_entry_keeps_its_place(fields, states):
    net = with_x(f"{fields} parents = (A); functable = (#0, #1);")
    assert net.states("X") == states
    assert net.query("X").values == pytest.approx([0.3, 0.7, 0])


def test_titles_beside_names_are_labels():
    net = with_x('states = (a, b); statetitles = (, "Big"); probs = (1, 0); title = "Size";')
    assert net.about("X") == {"label": "Size", "labels": ("a", "Big")}


def test_repeated_levels_make_distinct_states(tmp_path):
    net = with_x("discrete = FALSE; levels = (0, 20, 20, 20, 30); probs = (0.4, 0.1, 0.1, 0.4);")
    assert net.states("X") == ("0 to 20", "20 to 20", "20 to 20 (2)", "20 to 30")
    assert through_yaml(net, tmp_path / "a.dne").states("X") == net.states("X")


@pytest.mark.parametrize(
    ("probs", "second"),
    [
        ("(0.9, 0.1, @imposs, @imposs)", [0.5, 0.5]),
        ("((0.9, 0.1), (@imposs))", [0.5, 0.5]),
        ("(0.9, 0.1, @imposs, 1)", [0, 1]),
        ("((0.9, 0.1), (#1))", [0, 1]),
        ("(0.9, 0.1, x0)", [1, 0]),
    ],
)
def test_a_row_may_be_impossible_or_one_state(probs, second):
    net = with_x(f"states = (x0, x1); parents = (A); probs = {probs};")
    assert net.table("X").values.tolist() == [[0.9, 0.1], second]


def test_an_undefined_row_is_uniform_with_a_warning():
    with pytest.warns(BayesNetWarning, match=":3: X: 1 row is undefined"):
        net = with_x("states = (x0, x1); parents = (A); probs = (0.9, 0.1, @undef, @undef);")
    assert net.table("X").values[1].tolist() == [0.5, 0.5]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ("probs = (0.9, 0.1, #1, #1);", "4 entries do not make 2 rows of 2"),
        ("probs = (0.9, 0.1, 0.5, @undef);", "stands among the numbers"),
        ("probs = (0.9, 0.1, #2, 0);", '"#2" is not a number'),
        ("prob = (0.9, 0.1, 0.5, 0.5);", '"prob" is no field'),
    ],
)
def test_a_faulty_table_is_refused(fields, cause):
    with pytest.raises(ModelError, match=f":3: X: .*{cause}"):
        with_x(f"states = (x0, x1); parents = (A); {fields}")


def test_a_huge_numstates_is_refused():
    with pytest.raises(ModelError, match="numstates is 999,999,999"):
        with_x("numstates = 999999999; functable = (#0);")


@pytest.mark.parametrize("probs", ["", "probs = (@undef, @undef, @undef, @undef);"])
def test_a_node_without_numbers_waits_for_fit(probs):
    net = with_x(f"states = (x0, x1); parents = (A); {probs}")
    assert net.parents("X") == ("A",)
    with pytest.raises(ModelError, match="no table yet for X"):
        net.query("X")


def test_levels_are_bins_closed_on_the_left(tmp_path):
    net = with_x(
        'discrete = FALSE; levels = (0, 0.1, 10, INFINITY); probs = (.2, .3, .5); units = "kg";'
    )
    for each in (net, through_yaml(net, tmp_path / "a.dne")):
        assert each.states("X") == ("0 to 0.1", "0.1 to 10", "10 to INFINITY")
        assert [state_of(each, x) for x in (0, 0.1, 3.2, 10, math.inf)] == [0, 1, 1, 2, 2]
        assert each.about("X")["unit"] == "kg"
        with pytest.raises(EvidenceError, match="range"):
            state_of(each, -1)


def test_bins_closed_on_the_right_come_back(tmp_path):
    net = BayesianNetwork().add("X", bins=[2.5], table=[0.5, 0.5])
    back = reloaded(net, tmp_path / "a.dne")
    assert (back.states("X"), back.bins("X")) == (net.states("X"), (2.5,))


@pytest.mark.parametrize("names", ["", "states = (low, high);", 'statetitles = ("< 1", "> 1");'])
def test_the_levels_of_a_discrete_node_are_its_values(tmp_path, names):
    net = with_x(f"discrete = TRUE; {names} levels = (1e1, -2); probs = (0.25, 0.75);")
    back = through_yaml(net, tmp_path / "a.dne")
    assert back.states("X") == net.states("X")
    assert back._model.variables["X"].scale.values == (10, -2)


@pytest.mark.parametrize(
    ("cases", "rows"), [("10", [10, 10]), ("(10, 4)", [10, 4]), ("(4, *)", [4, 0])]
)
def test_numcases_become_counts(tmp_path, cases, rows):
    net = with_x(f"states = (x0, x1); parents = (A); probs = (.9, .1, .5, .5); numcases = {cases};")
    counts = through_yaml(net, tmp_path / "a.dne")._model.variables["X"].counts["table"]
    np.testing.assert_allclose(counts, [[0.9 * rows[0], 0.1 * rows[0]], [rows[1] / 2] * 2])


def test_the_coloured_node_set_of_highest_rank_gives_group_and_color():
    sets = """visual V1 { NodeSet Node {BuiltIn = 1; Color = 0xc0c0c0;};
        NodeSet Low {Color = 0x0000FF;}; NodeSet High {Color = 0x00FF8000;};
        NodeSet Off {Disabled = 1; Color = 0x00C8C8C8;}; };
        NodeSet High {Nodes = (X);}; NodeSet Low {Nodes = (A, X);}; NodeSet Off {Nodes = (X);};"""
    net = with_x("states = (x); probs = (1);", sets)
    assert net.about("A") == {"group": "Low", "color": "#0000ff"}
    assert net.about("X") == {"group": "High", "color": "#ff8000"}


def test_one_warning_lists_what_the_model_loses():
    with pytest.warns(BayesNetWarning) as caught:
        with_x('states = (x); probs = (1); equation = "X () = x"; evidence = x;')
    [warning] = caught
    assert "without the equations of X; the saved findings of X" in str(warning.message)


@pytest.mark.parametrize("kind", ["ASSUME", "CONSTANT"])
def test_a_note_is_passed_over(kind):
    net = with_x(f'kind = {kind}; discrete = FALSE; parents = (); title = "My net";')
    assert net.variables == ("A",)


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (r"20 \B0C, C:\\DATA, it\92s", "20 °C, C:\\DATA, it’s"),
        ('\\FF\\FEa\\00 \\00\\n\\\n\t\t\\00\\1C b\\00\\1D \\"\\00', 'a \n“b”"'),
        (r"\FF\FE\A9\03=\D8\00\DE\\\00", "Ω😀\\"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*cannot spell")
def test_text_beyond_ascii_is_escaped_as_netica_does_it(tmp_path, written, text):
    net = with_x(f'statetitles = ("{written}", "b"); probs = (1, 0); comment = "{written}";')
    back = through_yaml(net.edit("X", label=text), tmp_path / "a.dne")
    assert net.states("X")[0] == back.about("X")["description"] == back.about("X")["label"] == text
    assert (tmp_path / "a.dne").read_bytes().isascii()


def test_a_function_may_be_undefined_in_part_or_whole(tmp_path):
    fields = "chance = DETERMIN; states = (y, n); parents = (A); functable = ({}, @undef);"
    with pytest.warns(BayesNetWarning, match="X: 1 row is undefined, and taken as uniform"):
        net = with_x(fields.format("n"))
    assert through_yaml(net, tmp_path / "a.dne").ask("P(X=y)") == pytest.approx(0.35)
    with pytest.raises(ModelError, match="no table"):
        with_x(fields.format("@undef")).query("X")


def test_a_discrete_utility_is_worth_the_level_of_its_state():
    fields = "kind = UTILITY; discrete = TRUE; states = (low, high); levels = (10, 50);"
    net = with_x(f"{fields} parents = (A); functable = (#1, low);")
    assert net.decide().expected_utility == pytest.approx(0.3 * 50 + 0.7 * 10)


def test_a_load_that_warns_lists_all_that_it_drops():
    with pytest.warns(BayesNetWarning, match="saved findings of X; the notes and constants of N"):
        with_x("states = (y, n); probs = (1, 0); evidence = y;", "node N { kind = CONSTANT; };")
