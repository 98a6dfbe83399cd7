import math
import shlex
import sys

import pytest
from pytest import approx

from bayesnet import BayesianNetwork

RAIN_IF_WET = 0.357688
MARKUP = ["a:b", "node", "<5", "{x|y}", '"q"', "\\N", "好瓜", "[red]", "[/x]", "f(x), y=1", ">=7.5"]


def test_a_posterior_is_printed_with_bars(command):
    assert command('query sprinkler "P(Rain | GrassWet=yes)"').splitlines() == [
        "P(Rain | GrassWet=yes)",
        "  yes  0.3577  ██████████▊",
        "  no   0.6423  ███████████████████▎",
    ]


@pytest.mark.parametrize(
    ("arguments", "title"),
    [
        ("Rain -e GrassWet=yes", "P(Rain | GrassWet=yes)"),
        ("'Rain | GrassWet=yes'", "P(Rain | GrassWet=yes)"),
        ("'P(Rain|Sprinkler=on)' -e GrassWet=yes", "P(Rain|Sprinkler=on, GrassWet=yes)"),
        ("'P(Rain=yes | GrassWet=yes)'", "P(Rain=yes | GrassWet=yes) = 0.3577"),
    ],
)
def test_the_title_holds_all_the_evidence(command, arguments, title):
    assert command(f"query sprinkler {arguments}").splitlines()[0] == title


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("sprinkler 'P(Rain | GrassWet=yes)'", RAIN_IF_WET),
        ("sprinkler Rain -e ' GrassWet = YES '", RAIN_IF_WET),
        ("sprinkler Rain -e GrassWet=yes,Sprinkler=off", 1),
        ("sprinkler 'P(GrassWet | do(Sprinkler=on))'", 0.918),
        ("screening Disease -e Age=67", 0.03),
        ("umbrella 'P(Rain[2] | Umbrella[1]=yes, Umbrella[2]=yes)'", 0.883357),
        ("umbrella Rain[1] -e Umbrella=yes,yes,?,,", 0.883357),
        ("umbrella Rain[1] -e Umbrella=[yes,yes] --plate t=2", 0.883357),
        ("umbrella Rain[1] -e Umbrella=yes --plate t=1", 9 / 11),
        ("umbrella Rain[tue] -e Umbrella=yes,yes --plate t=mon,tue", 0.883357),
    ],
)
def test_json_holds_each_states_probability(command, arguments, expected):
    answer = command.json(f"query {arguments}")
    assert answer == approx({"yes": expected, "no": 1 - expected}, abs=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        "-e 'Grade[1, logic]=pass, Grade[2,logic]=pass' -e Grade[3,logic]=pass",
        "--plate student=3 -e Grade=?,pass,?,pass,?,pass",
        "--plate student=3,course=logic,art -e Grade=pass,,pass,,pass,",
    ],
)
def test_findings_in_crossed_plates(command, options):
    hard = command.json(f"query grades Difficulty[logic] {options}")["hard"]
    assert hard == approx(0.143802, abs=1e-6)


def test_json_nests_the_conditions_first_and_has_no_nan(command):
    table = command.json("query sprinkler 'P(Rain | GrassWet)'")
    assert table["no"]["yes"] == approx(0.071825, abs=1e-6)
    _, out, err = command.run("query sprinkler 'P(Rain | GrassWet, Sprinkler=off, Rain=no)' --json")
    assert out.startswith('{"yes": {"yes": null, "no": null}') and err.startswith("warning: ")


def test_marginals_of_everything_or_of_the_targets(command):
    every = command.json("query sprinkler --marginals -e GrassWet=yes")
    assert list(every) == ["Rain", "Sprinkler", "GrassWet"]
    assert every["Rain"]["yes"] == approx(RAIN_IF_WET, abs=1e-6)
    days = command.json("query umbrella Rain --marginals --plate t=2 -e Umbrella=yes,yes")
    assert {day: p["yes"] for day, p in days.items()} == approx(
        {"Rain[1]": 0.883357, "Rain[2]": 0.883357}, abs=1e-6
    )
    assert "  Rain       yes  0.2000  ██████\n" in command("query sprinkler --marginals")


def test_the_explanation_is_not_the_marginal_map(command):
    net = BayesianNetwork().add("A", states=["yes", "no"], table=[0.4, 0.6])
    net.add("B", states=["yes", "no"], parents=["A"], table=[[1, 0], [0.5, 0.5]]).save("n.yaml")
    assert command.json("query n.yaml --mpe") == {
        "states": {"A": "yes", "B": "yes"},
        "probability": approx(0.4),
        "log_joint": approx(math.log(0.4)),
    }
    assert command("query n.yaml A --map").endswith("with probability 0.6000\n  A  no\n")


def test_a_plan_and_an_estimate(command):
    question = "query sprinkler 'P(Rain | GrassWet=yes)'"
    assert command.json(f"{question} --plan")["order"] == ["Sprinkler"]
    assert "1 variable to sum out" in command(f"{question} --plan")
    estimate = f"{question} --approximate --samples 20000 --seed 1"
    assert command.json(estimate)["yes"] == approx(RAIN_IF_WET, abs=0.02)
    assert "±" in command(estimate)


def test_rounding_never_shows_the_unlikely_as_impossible(command):
    BayesianNetwork().add("A", states=["a", "b"], table=[1e-7, 1 - 1e-7]).save("n.yaml")
    shown = [float(line.split()[1]) for line in command("query n.yaml A").splitlines()[1:]]
    assert 0 < shown[0] < shown[1] < 1


def test_diagnosis_weighs_findings_and_ranks_tests(command):
    net = BayesianNetwork().add("D", states=["yes", "no"], table=[0.5, 0.5])
    for name, p in [("Weak", 0.6), ("Strong", 0.9)]:
        net.add(name, states=["yes", "no"], parents=["D"], table=[[p, 1 - p], [1 - p, p]])
    net.save("n.yaml")
    tests = command.json("diagnose n.yaml D")["next_tests"]
    assert list(tests) == ["Strong", "Weak"]
    assert list(tests.values()) == approx([0.531004, 0.029049], abs=1e-6)
    assert list(command.json("diagnose n.yaml D --test Weak")["next_tests"]) == ["Weak"]
    assert "Strong=yes 0.5000 +0.4000 0.5310" in " ".join(
        command("diagnose n.yaml D -e Strong=yes").split()
    )
    assert "1 more line" in command("diagnose n.yaml D --top 1")


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize("name", MARKUP)
def test_names_that_are_markup_are_taken_and_printed_as_typed(command, monkeypatch, name, terminal):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    BayesianNetwork().add(name, states=[name, "other"], table=[0.5, 0.5]).save("n.yaml")
    arguments = f"n.yaml {shlex.quote(name)} -e {shlex.quote(f'{name}={name}')}"
    assert command.json(f"query {arguments}") == {name: 1, "other": 0}
    assert command(f"query {arguments}").splitlines()[1].startswith(f"  {name} ")


@pytest.mark.parametrize(
    "line",
    [
        "query n.yaml --marginals",
        "query n.yaml --marginals --json",
        "query n.yaml --mpe",
        "query n.yaml B",
        "query n.yaml B --plan",
        "query n.yaml C",
        "diagnose n.yaml B",
        "sample n.yaml -n 1",
        "draw n.yaml",
    ],
)
def test_a_terminal_gets_no_control_character_from_a_file(command, monkeypatch, line):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    bell = "\x1b]0;x\x07"
    net = BayesianNetwork().add(bell, states=[bell], table=[1])
    net.add("B", states=[bell], parents=[bell], table=[[1]])
    net.add("D", states=[bell], table=[1]).save("n.yaml")
    _, out, err = command.run(line)
    assert out + err and "\x07" not in out + err and "\x1b]" not in out + err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("sprinkler", "ask a question"),
        ("sprinkler Rian", 'Did you mean "Rain"'),
        ("sprinkler Rian --marginals", 'Did you mean "Rain"'),
        ("sprinkler 'P(Rain'", 'expected ")"'),
        ("sprinkler Rain --mpe", "give --map"),
        ("sprinkler Rain --plan --map", "only one of"),
        ("sprinkler 'P(Rain=yes)' --approximate", "takes no state"),
        ("sprinkler 'P(Rain | GrassWet)' --map", "needs a state"),
        ("sprinkler 'P(Rain | GrassWet=no)' --map -e GrassWet=yes", "is given twice"),
        ("sprinkler Rain -e GrassWet", "as in Rain=yes"),
        ("sprinkler Rain -e GrassWet=ys", 'Did you mean "yes"'),
        ("sprinkler Rain -e GrassWet=yes,Sprinklr=on", 'Did you mean "Sprinkler"'),
        ("sprinkler Rain -e GrassWet=yes -e GrassWet=no", "two different states"),
        ("sprinkler Rain -e GrassWet=yes -e Rain=no -e Sprinkler=off", "impossible"),
        ("sprinkler Rain --max-memory 1", "--max-memory"),
        ("sprinkler Rain --max-memory much", "write a size"),
        ("umbrella Rain[9]", "Its members: 1 to 5"),
        ("umbrella Rain[1] -e Umbrella=yes,no", "2 values for the 5 instances"),
        ("umbrella Rain[1] -e Umbrella=yes,,,, -e Umbrella[1]=no", "two different states"),
        ("umbrella Rain[1] --plate t", "write a size or members"),
        ("umbrella Rain[1] --plate t=1.5", "whole number"),
        ("umbrella Rain[1] --plate day=3", 'no plate "day"'),
        ("umbrella Rain[1] --plate t=1,000,000,000", "the limit is 1,000,000"),
    ],
)
def test_a_bad_question_gets_one_line(command, arguments, cause):
    assert cause in command.refusal(f"query {arguments}")
