"""Strategies on random diagrams, against the whole decision tree and against every strategy."""

from collections import defaultdict

import networkx as nx
import pytest

from bayesnet import EvidenceError
from tests.inference.decisions.oracle import Diagram, random_diagram
from tests.inference.oracle import Oracle


def row_of(table, known):
    """The row of a policy or of the options for a whole history."""
    if table.index.names == [None]:
        return table.iloc[0]
    key = tuple(f"s{known[name]}" for name in table.index.names)
    return table.loc[key if key[1:] else key[0]]


def assert_policies_agree(diagram, strategy, evidence, tolerance):
    for decision, histories in diagram.rollback(evidence)[1].items():
        policy, options, met = strategy.policy(decision), strategy.options(decision), set()
        for history, values in histories.items():
            known = dict(zip(diagram.remembered(decision), history, strict=True))
            assert row_of(policy, known) == f"s{max(values, key=values.get)}"
            row = row_of(options, known)
            met.add(row.name)
            losses = [float(max(values.values()) - value) for value in values.values()]
            assert (row.max() - row).tolist() == pytest.approx(losses, abs=tolerance)
        assert len(met) == len(policy)  # no row is for a situation that cannot occur


@pytest.mark.parametrize("seed", range(150))
def test_the_strategy_is_the_best(seed):
    diagram, random = random_diagram(seed)
    evidence = diagram.findings(random)
    strategy = diagram.network().decide(evidence)
    best = diagram.rollback(evidence)[0]
    assert diagram.best_of_all_strategies(evidence, most=64) in (None, best)
    assert strategy.expected_utility == pytest.approx(float(best), abs=1e-12)
    assert_policies_agree(diagram, strategy, evidence, 1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_the_roads_for_large_diagrams_lead_to_the_same_strategy(seed, monkeypatch):
    monkeypatch.setattr("bayesnet.inference.decisions.solving._SMALL", 0)
    monkeypatch.setattr("bayesnet.inference.decisions.solving._SMALL_TREE", 0)
    diagram, random = random_diagram(seed)
    evidence = diagram.findings(random)
    assert_policies_agree(diagram, diagram.network().decide(evidence), evidence, 1e-9)


@pytest.mark.parametrize("seed", range(40))
def test_edits_that_keep_the_joint_keep_the_expected_utility(seed):
    diagram, _ = random_diagram(seed)
    net, best = diagram.network(), float(diagram.rollback({})[0])
    known = {name for decision in diagram.decisions for name in (*net.parents(decision), decision)}
    edited = [net.copy().remove(name, sum_out=True) for name in set(net.variables) - known]
    for arc in net.graph.edges:
        if (
            set(arc).isdisjoint(net.decisions)
            and len(list(nx.all_simple_paths(net.graph, *arc))) == 1
        ):
            edited.append(net.copy().reverse_arc(*arc))
    for each in edited:
        assert each.decide().expected_utility == pytest.approx(best, abs=1e-12)


@pytest.mark.parametrize("seed", range(60))
def test_a_tiny_utility_counts_beside_a_huge_one(seed):
    diagram, _ = random_diagram(seed, scales=(1e12, 2.0**-10))
    assert_policies_agree(diagram, diagram.network().decide(), {}, tolerance=0.1)


@pytest.mark.parametrize("seed", range(80))
def test_the_network_the_risk_profile_and_the_options_tell_one_story(seed):
    diagram, random = random_diagram(seed)
    evidence = diagram.findings(random)
    strategy = diagram.network().decide(evidence)
    net = strategy.network
    assert net.decisions == ()
    oracle = Oracle(
        {n: (net.states(n), net.parents(n), net.table(n).values) for n in net.variables}
    )
    joint = oracle.joint(evidence)
    joint /= joint.sum()
    totals = sum(oracle.spread(t, ps) for ps, t in diagram.utilities.values()) + 0 * joint
    assert (joint * totals).sum() == pytest.approx(strategy.expected_utility, abs=1e-12)
    profile = defaultdict(float)
    for total, probability in zip(totals[joint > 0], joint[joint > 0], strict=True):
        profile[total] += probability
    assert strategy.risk_profile().to_dict() == pytest.approx(dict(profile))
    for decision in diagram.decisions:
        options = strategy.options(decision)
        names = [name for name in options.index.names if name]
        for key, values in options.iterrows():
            states = zip(names, key if isinstance(key, tuple) else [key], strict=False)
            weights = joint * (oracle.joint(dict(states)) > 0)
            if weights.any():
                assert values.max() == pytest.approx((weights * totals).sum() / weights.sum())


@pytest.mark.parametrize("seed", range(40))
def test_information_is_worth_what_an_arc_to_the_decision_adds(seed):
    diagram, random = random_diagram(seed)
    net, evidence = diagram.network(), diagram.findings(random)
    before = diagram.rollback(evidence)[0]
    for decision in diagram.decisions[-1:]:
        undecided = {decision} - evidence.keys()
        for name, (_, parents, table) in diagram.families.items():
            if table is not None and undecided & set(parents):
                undecided.add(name)
            if name in undecided:
                with pytest.raises(EvidenceError, match=f"cannot be known before {decision}"):
                    net.value_of_information(name, decision, evidence)
            elif name != decision:
                size, known, _ = diagram.families[decision]
                informed = diagram.families | {decision: (size, [*known, name], None)}
                gain = Diagram(informed, diagram.utilities).rollback(evidence)[0] - before
                assert net.value_of_information(name, decision, evidence) == pytest.approx(gain)
