"""Other programs' files on the command line."""

from pathlib import Path

import pytest

NET = 'node A { label = "Café"; states = ("sí" "no"); } potential (A) { data = (0.25 0.75); }'


@pytest.mark.parametrize("line", ["check a.net", "convert a.net a.yaml", "query a.net A"])
def test_a_network_in_another_encoding_needs_the_flag(command, line):
    Path("a.net").write_bytes(NET.encode("cp1252"))
    assert "--encoding cp1252" in command.refusal(line)
    assert command(f"{line} --encoding cp1252")


def test_beside_a_table_the_network_has_its_own_flag(command):
    Path("a.net").write_bytes(NET.encode("cp1252"))
    Path("rows.csv").write_text("A\nsí\nsí\nno\n", "utf-8")
    command("fit a.net rows.csv -o b.yaml --prior uniform --net-encoding cp1252")
    assert "sí" in Path("b.yaml").read_text("utf-8")


def test_a_finding_may_use_labels(command):
    Path("a.yaml").write_text(
        "variables: {A: {states: [a, b], labels: [On, Off], label: Lamp, table: [0.5, 0.5]}}"
    )
    assert command.json("query a.yaml A -e Lamp=Off") == command.json("query a.yaml A -e A=b")
