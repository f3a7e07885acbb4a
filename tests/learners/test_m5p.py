import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from engine.learners.m5p import M5P


def friedman(seed):
    rng = np.random.default_rng(seed)
    x = rng.random((1500, 6)).round(4)
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return np.column_stack([x, (y + rng.normal(0, 1, 1500)).round(4)])


# From WEKA 3.6.14, by benchmarks/weka.py: the RMSE on the last 500 rows, and the number of leaves.
@pytest.mark.parametrize(("seed", "error", "leaves"), [(0, 2.29442, 6), (1, 2.29718, 8), (2, 2.56323, 6)])
def test_the_tree_is_wekas(seed, error, leaves):
    train, test = np.split(friedman(seed), [1000])
    model = M5P().fit(train[:, :-1], train[:, -1])
    assert len(list(model.leaves())) == leaves
    assert np.sqrt(np.mean((model.predict(test[:, :-1]) - test[:, -1]) ** 2)) == pytest.approx(error, rel=1e-4)


def test_one_plane_is_pruned_to_one_equation_and_smoothing_narrows_a_step():
    x = np.random.default_rng(0).random((400, 2))
    (plane,) = M5P().fit(x, 3 + 2 * x[:, 0] - x[:, 1]).leaves()
    assert plane[3] == pytest.approx([2, -1, 3], abs=1e-6)
    sharp, smooth = (
        M5P(smooth=one).fit(x, 1.0 * (x[:, 0] > 0.5)).predict([[0.49, 0], [0.51, 0]]) for one in (False, True)
    )
    assert sharp == pytest.approx([0, 1])
    assert 0 < smooth[0] < smooth[1] < 1


def test_the_written_rules_give_the_predictions():
    table = friedman(0)
    model = M5P().fit(table[:, :-1], table[:, -1])
    rules = model.rules(list("abcdef"))
    assert sum(rows for _, _, rows in rules) == len(table)
    for row, expected in zip(table[:50], model.predict(table[:50, :-1]), strict=True):
        names = dict(zip("abcdef", row, strict=False))
        assert [eval(equation, names) for conditions, equation, _ in rules if eval(conditions, names)] == pytest.approx(
            [expected], abs=1e-4
        )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_it_is_a_scikit_learn_estimator():
    assert {one["status"] for one in check_estimator(M5P())} <= {"passed", "skipped"}
