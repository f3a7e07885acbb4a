import numpy as np
import pytest
from sklearn.linear_model import Ridge

from engine.learners.kernel_ridge import RidgeSolver, fit_kernel_ridge


def centred(inputs, rows, seed=0):
    design = np.random.default_rng(seed).normal(size=(inputs, rows))
    return (design - design.mean(axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize(("inputs", "rows"), [(8, 200), (90, 40)])
def test_ridge_matches_scikit_learn_at_the_penalty_it_picks(inputs, rows):
    design = centred(inputs, rows)
    target = 5 + 2 * design[0] - design[1] + np.random.default_rng(1).normal(size=rows)
    ours = RidgeSolver(design).fit(target)
    theirs = Ridge(ours.penalty).fit(design.T.astype(float), target)
    assert ours.weights == pytest.approx(theirs.coef_, abs=1e-4)
    assert ours.level == pytest.approx(theirs.intercept_, abs=1e-4)


def test_ridge_shrinks_noise_away_and_leaves_a_clean_signal_alone():
    design = centred(30, 300)
    assert RidgeSolver(design).fit(np.random.default_rng(1).normal(size=300)).predict(design).std() < 0.1
    assert RidgeSolver(design).fit(3.0 * design[0]).weights[0] == pytest.approx(3, abs=0.01)


def test_the_kernel_learns_a_product_that_no_additive_model_can():
    train, test = centred(4, 1500), centred(4, 500, seed=1)

    def truth(x):
        return (x[0] + x[1] + x[0] * x[1]).astype(float)

    model, _, _ = fit_kernel_ridge(train, np.arange(4), truth(train))
    # The product alone has a variance of 1.
    assert np.mean((model.predict(test) - truth(test)) ** 2) < 0.1
    shares = model.contributions(test)
    # The first input has a mean of zero, so without it neither it nor the product would add anything.
    assert np.abs(shares[0] - test[0] * (1 + test[1])).mean() < 0.1
    assert np.abs(shares[2:]).mean() < 0.05
