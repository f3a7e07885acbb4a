import numpy as np
import pytest
from sklearn.linear_model import Ridge

from engine.learners.marginal import MIN_PENALTY, PRIOR_SAMPLE_SIZE, fit_marginal_model

ROW_COUNT = 4_000
BINARY_ENCODING = np.array([[0, 1]], np.float32)


def fit_binary_model(levels, target):
    return fit_marginal_model([BINARY_ENCODING] * levels.shape[1], list(levels.T), target[:, None])


@pytest.mark.parametrize("seed", range(3))
def test_every_pattern_gives_the_ridge_regression_refitted_on_its_observed_groups(seed):
    rng = np.random.default_rng(seed)
    levels = (rng.normal(size=(ROW_COUNT, 1)) + rng.normal(size=(ROW_COUNT, 8)) > 0).astype(int)
    target = levels @ rng.normal(size=8) + rng.normal(size=ROW_COUNT)
    missing = rng.random((20, 8)) < np.linspace(0, 0.8, 20)[:, None]
    missing[:, 0] = False
    prediction = fit_binary_model(levels, target).predict(list(levels[:20].T), missing)
    standardized = (levels - levels.mean(axis=0)) / levels.std(axis=0)
    for row, pattern in enumerate(missing):
        ridge = Ridge(alpha=MIN_PENALTY * ROW_COUNT + PRIOR_SAMPLE_SIZE).fit(standardized[:, ~pattern], target)
        assert prediction.mean[row, 0] == pytest.approx(ridge.predict(standardized[[row]][:, ~pattern])[0], abs=1e-4)


def test_an_interaction_counts_only_where_both_of_its_groups_are_observed():
    levels = np.random.default_rng(0).integers(2, size=(ROW_COUNT, 3))
    model = fit_binary_model(levels, 4.0 * levels[:, 0] * levels[:, 1])
    missing = np.array([[False, False, True], [False, True, True], [True, True, True]])
    prediction = model.predict([np.ones(3, int)] * 3, missing, explain=True)
    assert prediction.mean[:, 0] == pytest.approx([4, 2, 1], abs=0.1)
    # Of the variance of 3, each main effect has 1 and the interaction has 1.
    assert prediction.loss == pytest.approx([0, 2 / 3, 1], abs=0.03)
    assert prediction.contributions[1] == pytest.approx([1, 0, 0], abs=0.1)
