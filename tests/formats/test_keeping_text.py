"""A save keeps the typed text of whatever did not change."""

import pickle
import random
import re

import pandas as pd
import pytest

import bayesnet
from bayesnet.formats.yaml.writer import write

HEAD = "# The plant.\nformat: 2\nname: 'plant'   # short\nplates: {t: 3}\n\nvariables:\n"
TYPED = {
    "Pump": """\
  # From the maker's tests.
  Pump:
    table: [_, 1/3000]   # a year
    states: [ok, failed]
""",
    "Valve": """
  Valve:   {states: &both [yes, no], table: [2/3, 1/3]}  # a guess, Größe 😀
""",
    "Flow": """\
  Flow:
      description: |  # for the report
          Water # reaches
          the tank.

      states:
      - high   # over 3 l/s
      # nothing between
      - low
      parents: Pump, Valve
      table:
          ok:
              yes: [9/10, 1/10]  # measured
              no:  low
          # the bad case
          failed: {yes: [1/7, _], no: [0, 1]}
""",
    "Loss": """\
  Loss: {parents: [Flow], utility: {high: 0, low: -1e3}}
""",
    "First": """\
  First: &test  # the usual test
    states: *both
    parents: [Pump]
    table: &rates
      ok:     [1/100, _]
      failed: [0.90, _]
""",
    "Second": """\
  Second:
    <<: *test
    label: "Again"
""",
    "Third": "  Third: {states: *both, parents: [Pump], table: *rates}\n",
    "Alarm": """\
  Alarm: {
    states: [loud, quiet],  # two
    parents: [First, Second],
    noisy_or: {when: yes, then: loud, link: [1/3, 0.5]},  # by ear
  }
""",
    "Rain[t]": """\
  "Rain[t]":
    states: [wet, dry]
    parents: Rain[t-1]
    initial: [1/2, 1/2]
    table: [[0.7, 0.3], [1/3, _]]  # by row
""",
    "Spare": "  Spare:  # no numbers yet\n",
}
TEXT = HEAD + "".join(TYPED.values()) + "# The end.\n"
WITH_TABLES = ["Pump", "Valve", "Flow", "First", "Second", "Third", "Rain[t]"]


def saved(net, folder):
    net.save(folder / "out.yaml")
    return (folder / "out.yaml").read_bytes().decode()


def comments(text):
    return {each.strip() for each in re.findall(r"# .*", text)}


def meaning(net):
    model = net._model.with_utilities()
    return write(model.updated(each.changed(shorthand={}) for each in model.variables.values()))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(("mark", "end"), [("", None), ("\ufeff", "\r\n")])
def test_an_unchanged_network_is_saved_byte_for_byte(tmp_path, newline, mark, end):
    text = mark + TEXT.replace("\n", newline).rstrip(end or "")
    (tmp_path / "in.yaml").write_bytes(text.encode())
    net = bayesnet.load(tmp_path / "in.yaml")
    assert saved(pickle.loads(pickle.dumps(net.copy())), tmp_path) == text


def edit_one(net, chance):
    """Edit one declaration at random, and give its name."""
    name, p = chance.choice(WITH_TABLES), chance.random()
    states, parents = net.states(name), net.parents(name)
    row = {", ".join(chance.choice(net.states(q.split("[")[0])) for q in parents): [p, 1 - p]}
    chance.choice(
        [
            lambda: net.set_rows(name, row if parents else [p, 1 - p]),
            lambda: net.set_table(name, {"_": [p, "_"]} if parents else states[0]),
            lambda: net.edit(name, description=chance.choice(["a, b: c", "two\nlines", None])),
            lambda: net.edit(name, label=None, color="#ffcc00", position=[p, 2]),
            lambda: net.edit(name, labels=["A #1", "B"], values=[1, p]),
            lambda: net.edit(name, table=None, initial=None),
            lambda: net.add_arc("Valve", name) if "Valve" not in (name, *parents) else None,
            lambda: net.remove_arc("Pump", name) if "Pump" in parents else None,
        ]
    )()
    return name


@pytest.mark.parametrize("seed", range(60))
def test_editing_one_declaration_leaves_the_text_of_the_others(tmp_path, seed):
    newline = ["\n", "\r\n"][seed % 2]
    net = bayesnet.loads(TEXT.replace("\n", newline))
    name = edit_one(net, random.Random(seed))
    text = saved(net, tmp_path)
    assert meaning(bayesnet.loads(text)) == meaning(net)
    assert text.count("\n") == text.count(newline)
    text = text.replace(newline, "\n")
    assert comments(text) >= comments(TEXT) - {"# reaches"}
    # A merge key cannot take a table away, so then the anchor moves to its first alias.
    moved = {"Second", "Third"} if net._model.variables["First"].waits else set()
    others = [TYPED[each] for each in TYPED if each not in {name, *moved}]
    assert re.search(".*".join(map(re.escape, [HEAD, *others])), text, re.DOTALL)


ROWS = pd.DataFrame({"Pump": ["ok", "failed"], "Valve": ["yes", "no"], "Spare": ["a", "b"]})


@pytest.mark.filterwarnings("ignore::bayesnet.BayesNetWarning")
@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda net: net.rename("Pump", "Main, pump"), "[_, 1/3000]   # a year"),
        (lambda net: net.rename("First", "X").rename("Third", "First"), "  X: &test  # the us"),
        (lambda net: net.rename("Rain", "Snow"), "initial: [1/2, 1/2]"),
        (lambda net: net.set_states("Pump", {"ok": "fine"}), "yes: [9/10, 1/10]  # measured"),
        (lambda net: net.set_states("Flow", ["low", "mid", "high"]), "- high   # over 3 l/s"),
        (lambda net: net.set_states("Valve", {"yes": "open"}), "[2/3, 1/3]"),
        (lambda net: net.set_rows("Flow", {"ok, no": [0.5, 0.5]}), "[9/10, 1/10]  # measured"),
        (lambda net: net.reverse_arc("Pump", "First"), TYPED["Flow"]),
        (lambda net: net.edit("Third", table=None, any={"when": "ok"}), TYPED["First"]),
        (lambda net: net.add("New", parents="Flow", any={"when": "low"}), TYPED["Spare"]),
        (lambda net: net.add_plate("i", ["a", "b"]), "plates: {t: 3, i: [a, b]}"),
        (lambda net: net.resized({"t": 5}), "plates: {t: 5}"),
        (lambda net: net.do({"Flow": "low", "Rain[2]": "wet"}), TYPED["Pump"]),
        (lambda net: net.fit(ROWS, keep="Flow"), TYPED["Flow"]),
        (lambda _: bayesnet.loads(TEXT, plates={"t": 9}), "plates: {t: 9}"),
    ],
)
def test_every_edit_keeps_the_comments(tmp_path, change, kept):
    net = change(bayesnet.loads(TEXT))
    text = saved(net, tmp_path)
    assert meaning(bayesnet.loads(text)) == meaning(net)
    assert comments(text) == comments(TEXT)
    assert kept in text


def test_a_declaration_that_others_borrow_from_stays_under_a_merge_key(tmp_path):
    net = bayesnet.loads(TEXT).set_rows("First", {"failed": [0.5, 0.5]})
    first = """\
  First:
    <<: &test  # the usual test
      states: *both
      parents: [Pump]
      table: &rates
        ok:     [1/100, _]
        failed: [0.90, _]
    table:
      ok:     [1/100, _]
      failed: [0.5, 0.5]
"""
    text = saved(net, tmp_path)
    assert text == TEXT.replace(TYPED["First"], first)
    again = bayesnet.loads(text).set_rows("First", {"failed": [0.25, 0.75]})
    assert again.ask("P(Third=yes | Pump=failed)") == pytest.approx(0.9)
    assert saved(again, tmp_path) == text.replace("0.5, 0.5", "0.25, 0.75")


def test_aliases_that_change_as_their_anchor_does_stay_aliases(tmp_path):
    text = saved(bayesnet.loads(TEXT).set_states("Pump", {"ok": "fine"}), tmp_path)
    assert text == TEXT.replace("ok:", "fine:").replace("[ok,", "[fine,")


def test_the_anchors_of_a_removed_variable_move_to_their_first_aliases(tmp_path):
    net = bayesnet.loads(TEXT).remove("Alarm").remove("First")
    text = saved(net, tmp_path)
    assert meaning(bayesnet.loads(text)) == meaning(net)
    assert "table: &rates {ok: [1/100, _], failed: [0.90, _]}}" in text


def test_a_removed_variable_takes_only_its_own_comments(tmp_path):
    net = bayesnet.loads(TEXT.replace("  Spare:", "  # Later\n\n  # Unsure.\n  Spare:"))
    assert saved(net.remove("Spare"), tmp_path) == TEXT.replace(TYPED["Spare"], "  # Later\n\n")


def test_a_variable_that_is_added_again_moves_to_the_end(tmp_path):
    net = bayesnet.loads(TEXT).remove("Third").add("Third", states=["a"], table=[1])
    assert bayesnet.loads(saved(net, tmp_path)).variables == net.variables


def test_a_file_in_flow_style_stays_so(tmp_path):
    text = '{"variables": {"A": {"states": ["x", "y"], "table": [0.5, 0.5]}}}'
    net = bayesnet.loads(text).set_table("A", [0.25, 0.75])
    assert saved(net, tmp_path) == "{format: 2, " + text[1:].replace("0.5, 0.5", "0.25, 0.75")


def test_a_line_that_gains_a_long_table_becomes_a_block(tmp_path):
    text = "variables:\n  A: {states: [a, b, c, d]}\n  B: {states: [x], parents: [A]}  # later\n"
    net = bayesnet.loads(text).set_table("B", [[1]] * 4)
    block = "  B:  # later\n    states: [x]\n    parents: [A]\n    table:\n      a: [1]\n"
    assert block in saved(net, tmp_path)


@pytest.mark.parametrize(("estimate", "learned"), [("mean", 100 / 1001), ("map", 99.8 / 999)])
def test_a_table_that_is_typed_over_its_counts_wins(estimate, learned):
    keys = f"states: [a, b], table: [0.9, 0.1], counts: [999, 1], estimate: {estimate}"
    net = bayesnet.loads(f"variables: {{A: {{{keys}}}}}").partial_fit(pd.DataFrame({"A": ["a"]}))
    assert net.ask("P(A=b)") == pytest.approx(learned)


def test_a_new_value_for_a_parameter_changes_only_that_value(tmp_path):
    text = """format: 2
parameters:
  rate: {value: 1e-5, unit: per hour}  # from tests
  hours: 24 * 365
variables:
  Pump: {states: [ok, failed], table: [_, 1 - exp(-rate*hours)]}
"""
    net = bayesnet.loads(text).with_parameters({"rate": 0.002})
    assert saved(net, tmp_path) == text.replace("1e-5", "0.002")
