"""The calibrated chance of a yes, from boosted trees, with each row judged by a model that never saw it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from engine.arrays import Flags, Floats, Ints, mid_ranks
from engine.batch import Progress, side_by_side

_ROWS_A_PIECE, _MOST_PIECES, _MANY_ROWS = 400, 6, 5_000


@dataclass(frozen=True, eq=False)
class BoostedChance:
    """One model a fold, each with a curve from its scores to log-odds: Platt's line, which more rows may bend."""

    boosters: Sequence[Any]
    curves: Sequence[tuple[Floats, Floats]]
    kinds: list[str]
    averaged: int
    auc: float
    auc_error: float

    def chances(self, inputs: Floats, folds: Ints) -> Floats:
        """A row has its fold's model or, with a fold of -1, the mean of the first `averaged` models."""
        chances = np.empty(len(inputs))
        for fold in np.unique(folds).tolist():
            own, models = inputs[folds == fold], range(self.averaged) if fold < 0 else [fold]
            scores = {one: self.boosters[one].inplace_predict(own, predict_type="margin") for one in models}
            chances[folds == fold] = expit(
                np.mean([np.interp(scores[one], *self.curves[one]) for one in models], axis=0)
            )
        return chances

    def pulls(self, inputs: Floats, folds: Ints) -> Floats:
        """Return rows by inputs of their pulls on the log-odds."""
        import xgboost

        pulls = np.empty(inputs.shape, np.float32)
        for fold in np.unique(folds).tolist():
            table = xgboost.DMatrix(inputs[folds == fold], feature_types=self.kinds, enable_categorical=True, nthread=1)
            pulls[folds == fold] = self.boosters[max(fold, 0)].predict(table, pred_contribs=True, approx_contribs=True)[
                :, :-1
            ]
        return pulls


def fit_boosted_chance(
    inputs: Floats, unordered: Sequence[bool], labels: Flags, folds: Ints, seed: int, progress: Progress
) -> BoostedChance:
    """`inputs` is rows by inputs, with NaN for a blank. Fewer rows get fewer and shallower trees."""
    import xgboost

    kinds, rows = ["c" if one else "q" for one in unordered], len(labels)
    options = {
        "objective": "binary:logistic",
        "eta": 0.1,
        "max_depth": 5 if rows > _MANY_ROWS and len(kinds) > 12 else 3,
        "subsample": 0.8,
        "colsample_bytree": float(np.clip(10 / len(kinds), 0.3, 1)),
        "min_child_weight": float(np.clip(rows / 1_500, 1, 10)),
        "lambda": float(np.clip(rows / 300, 5, 50)),
        "max_cat_to_onehot": 128,
        "max_bin": 64,
        "seed": seed,
        "nthread": 1,
    }
    scores = np.empty(rows)

    def fit(fold: int) -> Any:
        learn = folds != fold
        table = xgboost.QuantileDMatrix(
            inputs[learn], labels[learn], feature_types=kinds, enable_categorical=True, max_bin=64, nthread=1
        )
        booster = xgboost.train(options, table, int(np.clip(rows / 60, 40, 150)))
        scores[~learn] = booster.inplace_predict(inputs[~learn], predict_type="margin")
        return booster

    # One thread a fold: XGBoost's own threads spin, and crawl when anything else is running.
    boosters = side_by_side(fit, int(folds.max()) + 1, progress)
    curves = [_curve(scores[folds != fold], labels[folds != fold]) for fold in range(len(boosters))]
    # With many rows the folds' models agree, and asking them all would take five times as long.
    averaged = len(boosters) if rows <= _MANY_ROWS else 1
    return BoostedChance(boosters, curves, kinds, averaged, *auc(scores, labels))


def auc(scores: Floats, labels: Flags) -> tuple[float, float]:
    """The area under the ROC curve, with Hanley and McNeil's standard error."""
    yes, no = int(labels.sum()), int((~labels).sum())
    area = float((mid_ranks(np.unique(scores, return_inverse=True)[1])[labels].sum() - yes**2 / 2) / (yes * no))
    spread = (
        area * (1 - area) + (yes - 1) * (area / (2 - area) - area**2) + (no - 1) * (2 * area**2 / (1 + area) - area**2)
    )
    return area, float(np.sqrt(max(spread, 0) / (yes * no)))


def _curve(scores: Floats, labels: Flags) -> tuple[Floats, Floats]:
    from sklearn.linear_model import LogisticRegression

    pieces = int(np.clip(min(labels.sum(), (~labels).sum()) // _ROWS_A_PIECE, 1, _MOST_PIECES))
    knots = np.unique([*np.quantile(scores, np.arange(pieces) / pieces), scores.max() + 1e-6])

    def along(values: Floats) -> Floats:
        return np.clip(values[:, None], knots[:-1], knots[1:]) / (scores.std() or 1)

    logits = LogisticRegression(max_iter=500).fit(along(scores), labels).decision_function(along(knots))
    return knots, np.maximum.accumulate(logits) if logits[-1] > logits[0] else np.full(len(knots), logit(labels.mean()))
