import random

import numpy as np
import pytest
import yaml

from bayesnet import BayesianNetwork, ModelError
from bayesnet.editing.tables import set_table
from bayesnet.formats import example_names, example_path
from bayesnet.formats.yaml.reader import read
from bayesnet.formats.yaml.writer import write
from bayesnet.language import building
from bayesnet.model.model import Model
from bayesnet.reading.declaration import Declaration

SCRAPS = [
    *"ab1 -?:,[]{}#&*!|>'\"%@`\\\t\n\r\0\x1b\x85\xa0\u2028\ufeff好😀.~=_",
    *["<<", "---", "...", ": ", " #", "null", "yes", "01", "\\N", "x" * 1100, "好" * 400],
]

CANONICAL = """\
name: all keys
description: |
  Two lines,

    and an indented one.
plates:
  t: 3
  site: [north, south]
variables:
  Size:
    description: In metres.
    states: [<2.5, "2.5, or more"]
    bins: [2.5]
    table: [1.23456789e-07, 0.999999876543211]
    counts: [1.23456789, 9999998.76543211]
  Fits:
    states: [yes, no]
    parents: [Size]
    table:
      <2.5:         [1, 0]
      2.5, or more: [0.4, 0.6]
  Rain[t]:
    states: [yes, no]
    parents: Rain[t-1], Fits
    initial:
      yes: [0.5, 0.5]
      no:  [0.25, 0.75]
    table:
      yes, yes: [0.7, 0.3]
      yes, no:  [0.6, 0.4]
      no, yes:  [0.3, 0.7]
      no, no:   [0, 1]
    fixed:
      2: no
  Flood[site]:
    states: [yes, no]
    tables:
      north: [0.1, 0.9]
      south: [0.5, 0.5]
    counts:
      north: [1, 9]
      south: [2, 2]
  Tide[t]:
    states: [in, out]
    parents: Tide[t-1]
    initial: [0.5, 0.5]
    table:
      in:  [0.25, 0.75]
      out: [0.75, 0.25]
    initial_counts: [1, 1]
    counts:
      in:  [1, 3]
      out: [3, 1]
  Days:
    parents: Rain[t]
    count: {when: yes}
  Alarm:
    states: [on, off]
    parents: Flood[site]
    noisy_or: {when: yes, link: [0.8, 0.5], leak: 0.01}
  Often:
    states: [yes, no]
    parents: Rain[t]
    at_least: {when: yes, k: 2}
  Later[site]:
    shared: false
  Unknown: {}
"""


def contents(model):
    def exact(arrays):
        return {slot: (array.shape, array.tobytes()) for slot, array in arrays.items()}

    fields = ("name", "plates", "states", "parents", "shared", "fixed", "scale")
    variables = [
        ([getattr(v, field) for field in fields], v.description, exact(v.tables), exact(v.counts))
        for v in model.variables.values()
    ]
    rules = [v.rule and (v.rule.key, v.rule.written()) for v in model.variables.values()]
    return model.name, model.description, model.plates, variables, rules


def assert_reloads(model):
    assert contents(read(write(model), "saved", None)) == contents(model)


def test_a_tidy_file_is_written_back_as_it_was():
    assert write(read(CANONICAL, "net", None)) == CANONICAL


@pytest.mark.parametrize("name", example_names())
def test_the_examples_reload(name):
    assert_reloads(read(example_path(name).read_text(encoding="utf-8"), name, None))


def test_an_empty_network_reloads():
    assert_reloads(Model())


def test_interventions_reload():
    model = read(CANONICAL, "net", None)
    v = model.variables
    settings = [(v["Fits"], (), 1), (v["Days"], (), 2), (v["Flood"], ("north",), 0)]
    assert_reloads(model.intervened([*settings, (v["Tide"], ("1",), 1)]))


def test_one_instance_keeps_its_own_table():
    model = read(CANONICAL, "net", None)
    set_table(model, "Tide[1]", [0.1, 0.9])
    set_table(model, "Tide[3]", np.eye(2))
    assert_reloads(model)


def test_a_saved_count_can_still_be_resized():
    resized = read(write(read(CANONICAL, "net", None)), "saved", {"t": 5})
    assert len(resized.variables["Days"].states) == 6


def awkward_names(rng, how_many, without=""):
    names = {}
    while len(names) < how_many:
        name = "".join(rng.choices(SCRAPS, k=rng.randint(1, 3)))
        if name.strip() not in ("", "_") and not set(name) & set(without):
            names[name.strip() if without else name] = None
    return list(names)


@pytest.mark.parametrize("seed", range(150))
def test_any_names_and_digits_reload(seed):
    rng, numbers = random.Random(seed), np.random.default_rng(seed)
    model = Model(*awkward_names(rng, 2))
    for name in awkward_names(rng, 4):
        states = awkward_names(rng, rng.randint(1, 3))
        parents = [parent for parent in model.variables if rng.random() < 0.6]
        shape = [len(model.variables[parent].states) for parent in parents]
        table = numbers.dirichlet(np.full(len(states), 0.1), shape)
        keys = {"states": states, "parents": parents, "table": table, "counts": table * 1e20}
        building.add(
            model, Declaration(name, keys | {"description": "\n".join(awkward_names(rng, 2))})
        )
    assert_reloads(model)


@pytest.mark.parametrize("seed", range(50))
def test_any_names_reload_in_plates(seed):
    rng = random.Random(seed)
    plate, cause, effect, *members = awkward_names(rng, 5, without="[],")
    cause += rng.choice(["", ", more"])
    states = awkward_names(rng, 2)
    model = Model()
    model.add_plate(plate, members)
    own = {"tables": {m: [0.5, 0.5] for m in members}, "fixed": {members[0]: states[1]}}
    building.add(model, Declaration(f"{cause}[{plate}]", {"states": states, **own}))
    building.add(
        model, Declaration(effect, {"parents": [f"{cause}[{plate}]"], "any": {"when": states[0]}})
    )
    assert_reloads(model)


@pytest.mark.parametrize("states", ["[a, b]", '[a, "b, c"]'])
def test_a_row_that_fills_a_long_table_is_written_once(states):
    roots = "".join(f"  P{i}: {{states: {states}}}\n" for i in range(12))
    parents, all_a = ", ".join(f"P{i}" for i in range(12)), ", ".join("a" * 12)
    child = (
        f"  C: {{states: [y, n], parents: [{parents}], table: {{'{all_a}': [1, 0], _: [0, 1]}}}}"
    )
    model = read(f"variables:\n{roots}{child}", "net", None)
    assert write(model).count("[0, 1]") == 1
    assert_reloads(model)


def test_text_that_no_file_can_hold_is_refused():
    with pytest.raises(ModelError, match="not valid Unicode"):
        write(Model("\ud800"))


def test_other_yaml_readers_see_every_number_as_one(tmp_path):
    keys = {"table": [1e-07, 1 - 1e-07], "values": [-1e22, 5e-324]}
    BayesianNetwork().add("A", states=["a", "b"], **keys).save(tmp_path / "a.yaml")
    written = yaml.safe_load((tmp_path / "a.yaml").read_text())["variables"]["A"]
    assert {key: written[key] for key in keys} == keys
