"""The tables of keys drive reading, writing and editing."""

import re

import pytest

import bayesnet
from bayesnet.language import shapes
from bayesnet.language.keys import KEYS, NETWORK_KEYS, Key
from tests.shared import ROOT

COIN = "variables:\n  Coin: {states: [heads, tails], table: [0.5, 0.5], doubt: bent}\n"


def test_one_entry_is_read_saved_and_edited(tmp_path, monkeypatch):
    """A new plain key is one entry and a field. This one borrows a field that has no key."""

    def saved(net):
        net.save(tmp_path / "coin.yaml")
        return (tmp_path / "coin.yaml").read_text()

    monkeypatch.setitem(KEYS, "doubt", Key("doubt", shapes.TEXT, "Why it is in doubt."))
    net = bayesnet.loads(COIN)
    assert "doubt: bent" in saved(net.edit("Coin", table=[0.4, 0.6]))
    assert "doubt" not in saved(net.edit("Coin", doubt=""))
    assert "doubt: loaded" in saved(net.add("Die", states=[1], doubt="loaded"))
    with pytest.raises(bayesnet.ModelError, match="doubt takes text"):
        bayesnet.loads(COIN.replace("bent", "[bent]"))
    with pytest.raises(bayesnet.ModelError, match="a decision has no key doubt"):
        net.add("Bet", decision=["on", "off"], doubt="rigged")


def test_each_key_is_described_in_a_sentence_and_in_the_manual():
    manual = (ROOT / "docs/yaml.md").read_text(encoding="utf-8")
    for name, key in (*KEYS.items(), *NETWORK_KEYS.items()):
        assert re.fullmatch(r"[A-Z][^.]+\.", key.description), name
        assert f"`{name}`" in manual
