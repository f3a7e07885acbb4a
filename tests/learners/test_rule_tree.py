import numpy as np
import pytest

from engine.learners.rule_tree import binned, grow


def crps(sample, values):
    """By its definition as an expected distance (Gneiting and Raftery 2007)."""
    return np.abs(sample - values[:, None]).mean(axis=1) - np.abs(sample - sample[:, None]).mean() / 2


@pytest.mark.parametrize("seed", range(4))
def test_leaves_hold_the_rows_that_their_conditions_allow_and_score_the_others_by_crps(seed):
    rng = np.random.default_rng(seed)
    bins = rng.integers(0, 4, (5, 600)).astype(np.uint8)
    amounts = (2 * (bins[0] > 1) + (bins[1] == 2) + (bins[2] == 0) + rng.integers(0, 2, 600)).astype(float)
    rows, checked = np.split(rng.permutation(600), [400])
    data = binned(bins, np.full(5, 4), np.array([4, 0, 4, 4, 0]), amounts, rows)
    growth = grow(data, range(5), rows, checked, 10, 2, 8)
    trees = growth.trees()
    assert [len(leaves) for leaves in trees] == list(range(1, 9))
    assert trees[1][0].allowed[0].tolist() == [True, True, False, False]
    for splits, leaves in enumerate(trees):
        expected = np.full(600, np.nan)
        for leaf in leaves:
            inside = np.all([np.ones(600, bool), *(own[bins[at]] for at, own in leaf.allowed.items())], axis=0)
            assert (sorted(leaf.rows), len(leaf.allowed) <= 2) == (sorted(rows[inside[rows]]), True)
            expected[inside] = crps(amounts[leaf.rows], amounts[inside])
        assert growth.checked_scores(splits) == pytest.approx(expected[growth.checked])
        assert growth.by_size(8)[splits] == pytest.approx(expected[checked].sum())
