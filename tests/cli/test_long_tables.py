import io
from pathlib import Path

import pandas as pd
import pytest

import bayesnet

DAYS = "Who;Day;umbrella\n b ;10;no\na;2;yes\nb;9;yes\na;1;yes\n"


def test_predict_smooths_each_run(command):
    Path("days.csv").write_text(DAYS)
    printed = command("predict umbrella days.csv --target rain --index t=day --by who")
    net = bayesnet.example("umbrella", plates={"t": 2})
    runs = {"a": ["yes", "yes"], "b": ["yes", "no"]}
    expected = [
        net.query(f"Rain[{t}]", {"Umbrella": runs[who]})["yes"]
        for who, t in [("b", 2), ("a", 2), ("b", 1), ("a", 1)]
    ]
    assert pd.read_csv(io.StringIO(printed))["P(Rain=yes)"].tolist() == pytest.approx(expected)


@pytest.mark.parametrize("index", ["t=", "t"])
def test_fit_one_series(command, index):
    Path("n.yaml").write_text("plates: {t: 2}\nvariables:\n  X[t]:\n    parents: X[t-1]\n")
    Path("s.csv").write_text("\n".join("Xaaabbaaabb"))
    assert "--index t=" in command.run("fit n.yaml s.csv -o out.yaml").err
    command(f"fit n.yaml s.csv -o out.yaml --strength 0 --index {index}")
    assert bayesnet.load("out.yaml").table("X")["a", "b"] == pytest.approx(1 / 3)


def test_learn_takes_an_arc_from_the_step_before(command):
    Path("days.csv").write_text(DAYS)
    command("learn days.csv -o n.yaml --index t=day --by who --require 'Umbrella[t-1]->umbrella'")
    assert bayesnet.load("n.yaml").table("umbrella")["yes", "no"] == 0.5
