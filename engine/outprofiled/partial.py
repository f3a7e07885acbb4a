"""Predict for households with missing answers, by marginalising a model that was fitted on all the questions."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.cache import Cache
from engine.intake.column import Column, answers_of
from engine.learners.blas import one_blas_thread
from engine.learners.marginal import Conditional, MarginalModel, fit_marginal_model
from engine.outprofiled.folds import FOLDS, ROWS_AT_ONCE, Folds
from engine.selection.encoding import AmountCoding
from engine.selection.missing import sum_weights

type FullModel = Callable[[Sequence[Column], int], Floats]
"""From answers and a fold to that fold's outputs, rows by outputs. The last output is the one of interest."""

# Shares of the full model's importance that a row lacks. Up to the first, the full model is used as it is. Its
# departure from the marginal model then fades linearly, to nothing at the second. Chosen on RECS 2020.
NEGLIGIBLE_SHARE = 0.005
FADE_OUT_SHARE = 0.5
MAX_TRAINING_ROWS = 8_000
MIN_VALIDATION_ROWS = 3_000  # gives a coverage of 90% a standard error of 0.5 points
CALIBRATION_SAMPLE_SIZE = 10_000
CALIBRATION_BIN_COUNT = 4
MASK_RATE_SHAPE = 0.6  # of a symmetric beta distribution, so that both stray blanks and short forms are common
CACHE_BYTES = 64 * 1024**2


@dataclass(frozen=True, eq=False, kw_only=True)
class CalibrationSample:
    """Surveyed households at `rows`, with answers masked at random, predicted by models that did not see them."""

    rows: Ints
    prediction: Conditional

    def interpolate(self, loss: Floats, statistic: Callable[[Ints], float], at_zero: float) -> Floats:
        """Return `statistic` as a piecewise linear function of `loss`. It is given the sample indices of each bin."""
        bins = np.array_split(np.argsort(self.prediction.loss, kind="stable"), CALIBRATION_BIN_COUNT)
        knots = [float(self.prediction.loss[indices].mean()) for indices in bins]
        values: Floats = np.interp(loss, [-1e-9, *knots], [at_zero, *map(statistic, bins)])
        return values


class PartialPredictor:
    """Fits at most one marginal model a fold, when first needed. Fold -1 learns from every household."""

    def __init__(self, questions: Sequence[Column], folds: Folds, full_model: FullModel, importance: Floats) -> None:
        """`importance` is each question's part in the variance of the outputs."""
        self.questions = questions
        self.folds = folds
        self.cache = Cache(CACHE_BYTES)
        self._full_model = full_model
        self._shares = (importance + 1e-12) / (importance + 1e-12).sum()

    @property
    def validation_rows(self) -> Ints:
        """The households of as few folds as give `MIN_VALIDATION_ROWS`."""
        learners = self.folds.learners
        fold_count = np.ceil(FOLDS * MIN_VALIDATION_ROWS / len(learners))
        return learners.compress(self.folds.of_row[learners] < fold_count)

    def find_partial_rows(self, missing: Flags) -> Flags:
        """Mark the rows that lack too much for the full model."""
        return sum_weights(missing, self._shares) > NEGLIGIBLE_SHARE

    @one_blas_thread()
    def predict(
        self, questions: Sequence[Column], rows: Ints, missing: Flags, folds: Ints, explain: bool = False
    ) -> Conditional:
        """Predict at least one of the `rows` of `questions`. `missing` and `folds` have an element for each."""
        batches = list(_split_by_fold(folds))
        parts = [
            self._predict_batch(answers_of(questions, rows[indices]), missing[indices], fold, explain)
            for fold, indices in batches
        ]
        order = np.argsort(np.concatenate([indices for _, indices in batches]))
        contributions = np.concatenate([part.contributions for part in parts])
        return Conditional(
            mean=np.concatenate([part.mean for part in parts])[order],
            variance=np.concatenate([part.variance for part in parts])[order],
            loss=np.concatenate([part.loss for part in parts])[order],
            contributions=contributions[order] if explain else contributions,
        )

    def get_calibration_sample(self) -> CalibrationSample:
        return self.cache.get("calibration", self._draw_calibration_sample)

    def _draw_calibration_sample(self) -> CalibrationSample:
        rng = np.random.default_rng(0)
        rows = np.resize(self.validation_rows, CALIBRATION_SAMPLE_SIZE)
        rates = rng.beta(MASK_RATE_SHAPE, MASK_RATE_SHAPE, len(rows))
        missing = rng.random((len(rows), len(self.questions)), np.float32) < rates[:, None]
        missing[np.arange(len(rows)), rng.integers(len(self.questions), size=len(rows))] = True
        prediction = self.predict(self.questions, rows, missing, self.folds.of_row[rows])
        return CalibrationSample(rows=rows, prediction=prediction)

    def _predict_batch(self, answers: Sequence[Column], missing: Flags, fold: int, explain: bool) -> Conditional:
        model = self.cache.get(fold, lambda: self._fit(fold))
        prediction = model.predict([column.codes for column in answers], missing, explain)
        weights = np.maximum(1 - sum_weights(missing, self._shares) / FADE_OUT_SHARE, 0)
        if len(rows := np.flatnonzero(weights)):
            filled = [
                replace(column, codes=np.where(missing[rows, index], _get_typical_level(question), column.codes[rows]))
                for index, (column, question) in enumerate(zip(answers, self.questions, strict=True))
            ]
            approximation = model.predict([column.codes for column in filled], np.zeros_like(missing[rows]))
            prediction.mean[rows] += weights[rows, None] * (self._full_model(filled, fold) - approximation.mean)
        return replace(prediction, variance=prediction.variance + np.outer(1 - weights, model.residual_variance))

    def _fit(self, fold: int) -> MarginalModel:
        rows = self.folds.training(fold)[:MAX_TRAINING_ROWS]
        batches = np.array_split(rows, 1 + len(rows) // ROWS_AT_ONCE)
        outputs = np.concatenate([self._full_model(answers_of(self.questions, batch), fold) for batch in batches])
        answers = answers_of(self.questions, rows)
        encodings = [_encode_levels(column) for column in answers]
        return fit_marginal_model(encodings, [column.codes for column in answers], outputs)


def _split_by_fold(folds: Ints) -> Iterator[tuple[int, Ints]]:
    for fold in np.unique(folds).tolist():
        rows = np.flatnonzero(folds == fold)
        for start in range(0, len(rows), ROWS_AT_ONCE):
            yield fold, rows[start : start + ROWS_AT_ONCE]


def _encode_levels(question: Column) -> Floats:
    """Return inputs by levels. The last level is a blank, so that the code -1 indexes it."""
    levels = np.append(np.arange(question.level_count), -1)
    return AmountCoding([question]).design([replace(question, codes=levels)], len(levels))


def _get_typical_level(question: Column) -> int:
    """The median where most answers lie on a scale, or else the mode."""
    on_scale = question.counts[: len(question.scale)].cumsum()
    if len(on_scale) and 2 * on_scale[-1] > question.counts.sum():
        return int(np.searchsorted(on_scale, on_scale[-1] / 2))
    return int(question.counts.argmax()) if question.level_count else -1
