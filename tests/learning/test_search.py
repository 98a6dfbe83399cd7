import numpy as np
import pytest

from bayesnet.data.counting import count
from bayesnet.learning.scores import criterion
from bayesnet.learning.search import joint
from bayesnet.learning.search.constraints import Constraints
from bayesnet.learning.search.families import Families
from bayesnet.learning.search.joint import JointScores
from bayesnet.learning.search.orders import Effort, Order
from bayesnet.learning.search.sets import set_of


def related_codes(sizes, rows, rng):
    codes = np.array([rng.integers(size, size=rows) for size in sizes], np.int16)
    for line in range(1, len(sizes)):
        follows = codes[rng.integers(line, size=2)].max(axis=0) % sizes[line]
        codes[line] = np.where(rng.random(rows) < 0.6, follows, codes[line])
    return codes


@pytest.mark.parametrize("name", ["bic", "bdeu"])
@pytest.mark.parametrize(
    ("sizes", "rows"),
    [([2, 1, 3, 200, 2], 50), ([1, 1, 1, 2], 150_000), ([3] * 45, 100)],
    ids=["odd sizes", "counts past 16 bits", "rows past 64 bits"],
)
def test_one_pass_scores_as_a_count_for_each_added_variable_does(name, sizes, rows):
    codes, chosen = related_codes(sizes, rows, np.random.default_rng(0)), criterion(name, rows)
    scores = JointScores(codes, sizes, chosen)
    for base in [], [2], [0, 1], [0, 2]:
        for added in set(range(len(sizes))) - set(base):
            lines = [*base, added]
            expected = chosen.of_table(count(codes[lines], [sizes[line] for line in lines]))
            assert scores.extended(set_of(base))[added] == pytest.approx(expected)
            assert scores.of(set_of(lines)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(5))
def test_an_improved_order_keeps_true_accounts_even_as_scores_are_forgotten(seed, monkeypatch):
    monkeypatch.setattr(joint, "_SCORES_KEPT", 100)
    rng, sizes = np.random.default_rng(seed), [2, 3] * 4
    scores = JointScores(related_codes(sizes, 500, rng), sizes, criterion("bic", 500))
    families = Families(scores, Constraints(np.zeros((8, 8), np.int8), 8))
    order, steps = Order(rng.permutation(8).tolist(), families), []
    at_first = sum(choice.score for choice in order.choices)
    order.improve(Effort(np.inf, 3), rng, steps.append)
    assert order.choices == Order(order.variables, families).choices
    assert sum(choice.score for choice in order.choices) > at_first
    assert sum(steps) == pytest.approx(1)
