import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from engine.learners import subset_logit
from engine.learners.genetic import evolve
from engine.learners.resampling import stratified_folds


@pytest.mark.parametrize(("classes", "steps"), [(2, 25), (3, 25), (5, 25), (3, 1)])
def test_held_out_scores_match_scikit_learn_even_when_the_quick_steps_fall_short(classes, steps, monkeypatch):
    monkeypatch.setattr(subset_logit, "_MOST_STEPS", steps)
    rng = np.random.default_rng(classes)
    design = rng.normal(size=(12, 1500)).astype(np.float32)
    labels = (rng.normal(size=(classes, 5)) @ design[:5] + rng.gumbel(size=(classes, 1500))).argmax(axis=0)
    fold_of, subsets = stratified_folds(labels, 5, 0), rng.random((5, 12)) < 0.6
    ours = subset_logit.SubsetLogit(design, labels, classes, fold_of)(subsets)
    # With two classes scikit-learn penalises one difference, where this model penalises both halves of it.
    model = LogisticRegression(alpha=0.5 if classes == 2 else 1, tol=1e-6)
    for at, subset in enumerate(subsets):
        chances = cross_val_predict(
            model, design[subset].T, labels, cv=PredefinedSplit(fold_of), method="predict_proba"
        )
        assert ours.accuracy[at] == pytest.approx(np.mean(chances.argmax(axis=1) == labels), abs=0.005)
        assert ours.log_likelihood[at] == pytest.approx(-log_loss(labels, chances, normalize=False), abs=0.6)


def test_evolution_finds_a_hidden_set_from_random_starts_and_never_loses_its_best():
    rng = np.random.default_rng(0)
    hidden, fixed = np.arange(30) % 3 == 1, np.arange(30) == 0
    run = evolve(rng.random((20, 30)) < 0.5, fixed, lambda sets: (sets == hidden).sum(axis=1), rng)
    generations = [next(run) for _ in range(60)]
    best = [fitness[0] for _, fitness in generations]
    assert best == sorted(best)
    assert (generations[-1][0][0] == (hidden | fixed)).all()
