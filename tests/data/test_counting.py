import numpy as np
import pytest

from bayesnet.data.counting import count


@pytest.mark.parametrize("sizes", [(1,), (127,), (2, 64), (3, 1, 4), (100, 100, 4), (2,) * 15])
@pytest.mark.parametrize("rows", [0, 70_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_counts_are_those_of_adding_the_complete_rows_one_by_one(sizes, rows, weighted):
    rng = np.random.default_rng(0)
    codes = np.array([rng.integers(0, size, rows) for size in sizes], np.int8)
    codes[rng.random(codes.shape) < 0.1] = -1
    weights = rng.random(rows) if weighted else np.ones(rows)
    complete = (codes >= 0).all(axis=0)
    expected = np.zeros(sizes)
    np.add.at(expected, tuple(codes[:, complete]), weights[complete])
    counts = count(codes, sizes, weights if weighted else None)
    np.testing.assert_allclose(counts, expected)
