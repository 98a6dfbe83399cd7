import math
import pickle

import numpy as np
import pytest

import bayesnet
from bayesnet import BayesianNetwork, EvidenceError, ImpossibleEvidenceError, ModelError
from tests.chains import OUTSIDE, STEP, as_evidence, random_chain, random_runs


def instance(name, t):
    return name if name in OUTSIDE else f"{name}[{t}]"


@pytest.mark.parametrize("seed", range(16))
def test_a_filter_equals_a_query_of_the_whole_chain(seed):
    net = random_chain(seed, 7, zeros=seed % 2)
    cells = as_evidence(random_runs(seed, [5], zeros=seed % 2))
    running, seen = net.filter(), {}
    for t in range(1, 6):
        names = [*STEP, "Ever", *OUTSIDE[: t - 1]]  # what lies outside the plate is learned late
        readings = {name: cells.get(instance(name, t)) for name in names}
        if t == 3:
            readings["A"] = {"x": 0.2, "y": 0.7, **({"z": 1} if "z" in net.states("A") else {})}
        seen |= {instance(name, t): value for name, value in readings.items()}
        beliefs, expected = running.step(readings), net.marginals(seen)
        assert list(beliefs) == [*OUTSIDE, *STEP, "Ever"]
        for name, belief in beliefs.items():
            assert belief.values == pytest.approx(expected[instance(name, t)].values, abs=1e-12)
        assert running.log_evidence == pytest.approx(net.log_evidence(seen), abs=1e-10)
    for t, beliefs in enumerate(running.forecast(2), 6):
        for name, belief in beliefs.items():
            assert belief.values == pytest.approx(expected[instance(name, t)].values, abs=1e-12)
    assert running.steps == 5


def coins():
    net = BayesianNetwork().add_plate("t", 1)
    net.add("Coin", states=["a", "b"], table=[0.5, 0.5])
    table = {"a": [1 - 1e-9, 1e-9, 0], "b": [1e-9, 1 - 1e-9, 0]}
    return net.add("Toss[t]", states=["h", "t", "edge"], parents="Coin", table=table)


def test_a_hypothesis_recovers_from_below_the_smallest_float():
    running = coins().filter()
    for side in "h" * 50 + "t" * 50:
        beliefs = running.step({"Toss": side})
    assert beliefs["Coin"]["a"] == pytest.approx(0.5)
    assert running.log_evidence == pytest.approx(50 * math.log(1e-9 * (1 - 1e-9)))


def test_a_step_that_fails_is_not_taken():
    running = coins().add("Ever", parents="Toss[t]", any={"when": "h"}).filter()
    running.step({"Coin": "a"})
    for evidence, error, cause in [
        ({"Toss": "edge"}, ImpossibleEvidenceError, "at step 2 is impossible"),
        ({"Toss": "x"}, EvidenceError, 'Toss has no state "x"'),
        ({"Toss[2]": "h"}, EvidenceError, "write Toss"),
        ({"Coin": "b"}, EvidenceError, "the same at every step"),
        ({"Ever": "yes"}, EvidenceError, "depends on all the steps"),
    ]:
        with pytest.raises(error, match=cause):
            running.step(evidence)
    assert (running.steps, running.log_evidence) == (1, pytest.approx(math.log(0.5)))


def test_a_finding_outside_a_chain_of_numbers_may_be_given_again_in_other_words():
    net = BayesianNetwork().add_plate("t", 2).add("Windy", states=["yes", "no"], table=[0.5, 0.5])
    running = net.add("Drift[t]", formula="normal(3 if Windy else 0, 1)").filter()
    running.step({"Windy": "yes"})
    assert running.step({"Windy": True})["Drift"].expectation() == pytest.approx(3, abs=0.01)
    with pytest.raises(EvidenceError, match="the same at every step"):
        running.step({"Windy": False})


def test_a_filter_does_not_grow_and_goes_on_after_pickling():
    running, sizes = bayesnet.example("umbrella").filter(), []
    for _ in range(2):
        for _ in range(300):
            running.step({"Umbrella": "yes"})
        sizes.append(len(saved := pickle.dumps(running)))
    assert sizes[0] == sizes[1]
    restored = pickle.loads(saved)
    assert restored.step()["Rain"]["yes"] == running.step()["Rain"]["yes"]


def test_other_plates_keep_their_indices():
    net = BayesianNetwork().add_plate("t", 3).add_plate("k", ["a", "b"])
    table = {"x": [0.9, 0.1], "y": [0.2, 0.8]}
    net.add("H[k, t]", states=["x", "y"], parents="H[k, t-1]", initial=[0.3, 0.7], table=table)
    net.add("Any[t]", parents="H[k, t]", any={"when": "x"})
    running = net.filter()
    running.step({"Any": "yes"})
    found = running.step({"H": [None, "y"]})["H[a]"]
    assert np.allclose(found.values, net.query("H[a,2]", {"Any[1]": "yes", "H[b,2]": "y"}).values)


def test_a_filter_needs_one_chain_of_like_steps():
    with pytest.raises(ModelError, match="has no plate"):
        bayesnet.example("sprinkler").filter()
    with pytest.raises(ModelError, match="one of: student, course"):
        bayesnet.example("grades").filter()
    with pytest.raises(ModelError, match="an intervention sets"):
        bayesnet.example("umbrella").do({"Rain[3]": "yes"}).filter()


def test_the_plate_to_follow_is_named_by_keyword():
    net = BayesianNetwork().add_plate("day", 2).add_plate("week", 2)
    for name, plate in (("Rain", "day"), ("Stock", "week")):
        net.add(
            f"{name}[{plate}]",
            states=["yes", "no"],
            parents=f"{name}[{plate}-1]",
            initial=[0.5, 0.5],
            table={"yes": [0.7, 0.3], "no": [0.2, 0.8]},
        )
    weeks = net.filter(plate="week")
    weeks.step({"Stock": "yes"})
    assert weeks.step({})["Stock"]["yes"] == pytest.approx(0.7)


@pytest.mark.parametrize("rule", [{"any": {"when": "yes"}}, {"formula": "A[t] == yes or B == yes"}])
def test_a_filter_and_a_strategy_pickle_with_a_rule(rule):
    net = (
        bayesnet.BayesianNetwork()
        .add_plate("t", 2)
        .add("B", states=["yes", "no"], table=[0.1, 0.9])
    )
    stays = [[0.9, 0.1], [0.2, 0.8]]
    net.add("A[t]", states=["yes", "no"], parents="A[t-1]", initial=[0.5, 0.5], table=stays)
    net.add("G[t]", parents="A[t], B", **rule)
    following = net.filter()
    following.step({"G": "yes"})
    copy = pickle.loads(pickle.dumps(following))
    assert copy.step()["A"]["yes"] == following.step()["A"]["yes"]
    net.add("D", decision=["go", "stay"], parents="G[1]")
    net.add("U", parents="D, A[2]", utility=[[1, -1], [0, 0]])
    strategy = net.decide()
    assert pickle.loads(pickle.dumps(strategy)).expected_utility == strategy.expected_utility
