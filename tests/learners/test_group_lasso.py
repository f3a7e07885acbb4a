import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from engine.learners.group_lasso import GroupLasso


@pytest.fixture
def design():
    design = np.random.default_rng(0).normal(size=(9, 800))
    design[1] += design[0]
    return ((design - design.mean(axis=1, keepdims=True)) / design.std(axis=1, keepdims=True)).astype(np.float32)


def test_groups_of_one_give_scikit_learns_lasso(design):
    labels = (design[0] - design[3] / 2 + np.random.default_rng(1).logistic(size=800) > 0).astype(int)
    lasso = GroupLasso(design, np.arange(9), np.zeros(9, bool), labels, 2)
    lasso.fit(1.2, 1e-9)
    charge = 1.2 * lasso.units[0] / np.sqrt(2)
    theirs = LogisticRegression(alpha=charge, l1_ratio=1, solver="saga", tol=1e-8).fit(design.T.astype(float), labels)
    assert np.diff(lasso.weights[1:]).ravel() == pytest.approx(theirs.coef_[0], abs=1e-3)
    assert 0 < np.count_nonzero(theirs.coef_) < 9


def test_a_group_enters_whole_and_the_solution_is_optimal(design):
    noise = np.random.default_rng(2).gumbel(size=(3, 800))
    labels = (np.array([design[0], design[6] / 2, -design[0]]) + noise).argmax(axis=0)
    lasso = GroupLasso(design, np.repeat(np.arange(3), 3), np.zeros(3, bool), labels, 3)
    lasso.fit(2, 1e-9)
    weights = lasso.weights
    gradient = design @ (softmax(weights[0] + design.T @ weights[1:], axis=1) - np.eye(3)[labels])
    pulls = np.linalg.norm(gradient.reshape(3, -1), axis=1) / lasso.units
    assert (weights[1:] != 0).all(axis=1).tolist() == [True] * 3 + [False] * 3 + [True] * 3
    assert pulls[[0, 2]] == pytest.approx([2, 2], abs=0.01)
    assert pulls[1] < 2
    assert np.argsort(-lasso.entry_penalties()).tolist() == [0, 2, 1]
