"""Expect each household's use from its answers, with a range that suits small and large users alike.

Models work on the square root of kWh, with its sign kept. That evens out the scatter, and needs no special case for
zero or negative use. The range is cross-conformal (Vovk 2015), scaled by a second model of each household's scatter.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from engine.arrays import Flags, Floats, Ints
from engine.batch import Progress, part_of, side_by_side
from engine.intake.column import Column, answers_of
from engine.learners.blas import one_blas_thread
from engine.learners.kernel_ridge import KernelRidge, Ridge, RidgeSolver, fit_kernel_ridge
from engine.learners.marginal import Conditional
from engine.outprofiled.folds import FOLDS, Folds, pad_rows
from engine.outprofiled.partial import PartialPredictor
from engine.outprofiled.scores import COVERAGE, Scores
from engine.problems import counted
from engine.selection.encoding import AmountCoding

_TAIL = (1 - COVERAGE) / 2
_SCORING_STEPS, _WILDEST = 3, 3.5
_EXTREME = 10
_MIN_RANGE_END = 0.5  # in units of a household's scatter
THIRDS = ("lowest", "middle", "highest")


@dataclass(frozen=True, eq=False)
class _Centre:
    """`uplift` turns a squared root into a mean, which scatter makes a little larger."""

    coding: AmountCoding
    model: KernelRidge
    uplift: float

    def design(self, questions: Sequence[Column], rows: Ints) -> Floats:
        return self.coding.design(answers_of(questions, rows), len(rows))


@dataclass(frozen=True, eq=False)
class _Scatter:
    """`ends` are the ends of the range, in units of a household's scatter."""

    middle: float
    width: float
    model: Ridge
    ends: tuple[float, float]

    def predict(self, design: Floats, centres: Floats) -> Floats:
        return _scatter(self.model, _with_size(design, centres, self.middle, self.width))


@dataclass(frozen=True, eq=False, kw_only=True)
class _Prediction:
    """`middle`, `low` and `high` are signed square roots of kWh, and `expected` is in kWh."""

    middle: Floats
    low: Floats
    high: Floats
    expected: Floats

    @classmethod
    def allocate(cls, row_count: int) -> _Prediction:
        middle, low, high, expected = np.full((4, row_count), np.nan)
        return cls(middle=middle, low=low, high=high, expected=expected)

    def compute_scores(self, kwh: Floats) -> Floats:
        roots = _root(kwh)
        half_width = np.where(roots > self.middle, self.high, self.low) - self.middle
        scores: Floats = np.abs(ndtri(1 - _TAIL) * (roots - self.middle) / half_width)
        return scores


@dataclass(frozen=True, eq=False)
class ExpectedUse(Scores):
    """The score is in standard deviations: 1.64 is the edge of the range, on either side."""

    centres: tuple[_Centre, ...]
    scatters: tuple[_Scatter, ...]
    least: float
    median: Floats

    def estimate_lower_quantile(self, probability: float) -> Floats:
        """Return each household's quantile in kWh, for a `probability` from 0.05 to 0.5, if roots are normal."""
        middle = _root(self.median)
        return _square(middle + ndtri(probability) / ndtri(_TAIL) * (_root(self.low) - middle))

    def _scale_contributions(self, contributions: Floats, rows: Ints) -> Floats:
        roots = _root(self.expected[rows])[:, None]
        return _square(roots) - _square(roots - contributions)

    def _compute_full_pulls(self, questions: Sequence[Column], rows: Ints) -> Floats:
        """In kWh, against the same home with the answers that other homes give to that one question."""
        pulls = np.zeros((len(rows), len(questions)))
        for fold, places in self.folds.batches(rows):
            centre = self.centres[fold]
            shares = centre.model.contributions(centre.design(questions, rows[places]))
            own = _root(self.expected[rows[places]] / centre.uplift)
            pulls[places] = centre.uplift * (_square(own) - _square(own - shares)).T
        return pulls

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """The baseline expects the mean of everyone, within the middle 90% of everyone."""
        actual, expected, low, high = (one[self.scored] for one in (self.actual, self.expected, self.low, self.high))
        ends = np.quantile(actual, [_TAIL, 1 - _TAIL])
        misses = np.array([actual - expected, actual - actual.mean()])
        inside = np.array([(low <= actual) & (actual <= high), (ends[0] <= actual) & (actual <= ends[1])])
        thirds = np.array_split(np.argsort(expected, kind="stable"), 3)
        figures = {
            "R²": 1 - np.square(misses).sum(axis=1) / np.square(misses[1]).sum(),
            "Mean error (kWh)": np.abs(misses).mean(axis=1),
            "Mean width of the range (kWh)": [(high - low).mean(), ends[1] - ends[0]],
            "Share in range": inside.mean(axis=1),
            **{
                f"Share in range, {name} third": inside[:, rows].mean(axis=1)
                for name, rows in zip(THIRDS, thirds, strict=True)
            },
        }
        return pd.DataFrame([(name, *pair) for name, pair in figures.items()], columns=["measure", "model", "baseline"])

    @property
    def verdict(self) -> str:
        actual, expected = self.actual[self.scored], self.expected[self.scored]
        # One reading of a hundred times the rest would be most of the variance.
        sane = np.abs(actual) <= _EXTREME * np.quantile(np.abs(actual), 0.95)
        explained = 1 - np.mean((actual - expected)[sane] ** 2) / (actual[sane].var() or 1)
        aside = f", leaving aside {counted(int((~sane).sum()), 'extreme reading')}" * (not sane.all())
        weak = " That is little, so the list is close to the highest and lowest users." * int(explained < 0.1)
        return (
            f"Answers explain {max(0, explained):.0%} of the differences in use{aside}.{weak} "
            f"The {COVERAGE:.0%} ranges hold {np.mean(self.side[self.scored] == 0):.0%} of households."
        )

    def outcome_of(self, kwh: Floats, profile: Column | None) -> Floats:
        return kwh

    @one_blas_thread()
    def for_others(self, questions: Sequence[Column], actual: Floats, folds: Ints, missing: Flags) -> ExpectedUse:
        is_partial = self.partial.find_partial_rows(missing)
        prediction = _Prediction.allocate(len(actual))
        loss = np.zeros(len(actual))
        for fold, rows in replace(self.folds, of_row=np.where(is_partial, -1, folds)).batches():
            outputs = _predict_outputs(self.centres, self.scatters, self.least, answers_of(questions, rows), fold)
            _store_full(prediction, rows, self.centres[fold], self.scatters[fold], outputs)
        if len(rows := np.flatnonzero(is_partial)):
            conditional = self.partial.predict(questions, rows, missing[rows], folds[rows])
            self._store_partial(prediction, rows, conditional, folds[rows])
            loss[rows] = conditional.loss
        return replace(
            self,
            folds=replace(self.folds, of_row=folds),
            missing=missing & is_partial[:, None],
            loss=loss,
            **_compare_use(actual, prediction, self.least),
        )

    def compute_calibration_scores(self) -> Floats:
        sample = self.partial.get_calibration_sample()
        prediction = _Prediction.allocate(len(sample.rows))
        self._store_partial(prediction, np.arange(len(sample.rows)), sample.prediction, self.folds.of_row[sample.rows])
        return prediction.compute_scores(self.actual[sample.rows])

    def _store_partial(self, prediction: _Prediction, rows: Ints, conditional: Conditional, folds: Ints) -> None:
        """The ends of the range are quantiles of the standardised residuals of masked households of similar loss."""
        sample = self.partial.get_calibration_sample()
        residuals = _root(self.actual[sample.rows]) - sample.prediction.mean[:, 1]
        ratios = residuals / self._estimate_scatter(sample.prediction)

        def compute_end(probability: float, indices: Ints) -> float:
            # A household that is in the sample many times is still one observation.
            household_count = len(np.unique(sample.rows[indices]))
            corrected = np.clip(0.5 + (probability - 0.5) * (1 + 1 / household_count), 0, 1)
            return float(np.quantile(ratios[indices], corrected))

        full_ends = self.scatters[0].ends
        lower = sample.interpolate(conditional.loss, partial(compute_end, _TAIL), at_zero=full_ends[0])
        upper = sample.interpolate(conditional.loss, partial(compute_end, 1 - _TAIL), at_zero=full_ends[1])
        middle = np.maximum(conditional.mean[:, 1], self.least)
        scatter = self._estimate_scatter(conditional)
        uplifts = np.array([centre.uplift for centre in self.centres])[folds]
        prediction.middle[rows] = middle
        prediction.low[rows] = middle + np.minimum(lower, -_MIN_RANGE_END) * scatter
        prediction.high[rows] = middle + np.maximum(upper, _MIN_RANGE_END) * scatter
        prediction.expected[rows] = uplifts * (_square(middle) + np.sign(middle) * conditional.variance[:, 1])

    def _estimate_scatter(self, conditional: Conditional) -> Floats:
        """Return the mean absolute residual: the full model's, widened by the variance of the missing answers."""
        typical_scatter = np.exp(self.scatters[0].model.level)
        # A normal variable's squared mean absolute deviation is 2 / pi of its variance.
        widening = np.sqrt(1 + 2 / np.pi * conditional.variance[:, 1] / typical_scatter**2)
        scatter: Floats = np.exp(conditional.mean[:, 0] + conditional.variance[:, 0] / 2) * widening
        return scatter


# With one thread, sums in float32 come out the same in every process.
@one_blas_thread()
def expect_use(questions: Sequence[Column], kwh: Floats, folds: Folds, progress: Progress) -> ExpectedUse:
    roots, middle = _root(kwh), np.full(len(kwh), np.nan)

    def centre_of(fold: int) -> _Centre:
        return _fit_centre(answers_of(questions, folds.training(fold)), roots[folds.training(fold)])

    def scatter_of(fold: int) -> _Scatter:
        rows = folds.training(fold)
        return _fit_scatter(centres[fold].design(questions, rows), middle[rows], roots[rows])

    centres = side_by_side(centre_of, FOLDS, part_of(progress, 0, 0.75))
    # Where nobody exports, nobody is expected to.
    least = -np.inf if np.quantile(roots[folds.learners], 0.01) < 0 else 0
    for fold, rows in folds.batches():
        middle[rows] = np.maximum(centres[fold].model.predict(centres[fold].design(questions, rows)), least)
    scatters = side_by_side(scatter_of, FOLDS, part_of(progress, 0.75, 1))
    prediction = _Prediction.allocate(len(kwh))
    for fold, rows in folds.batches():
        scatter = scatters[fold].predict(centres[fold].design(questions, rows), middle[rows])
        _store_full(prediction, rows, centres[fold], scatters[fold], np.column_stack([np.log(scatter), middle[rows]]))
    importance = np.mean([centre.model.effects for centre in centres], axis=0)
    full_model = partial(_predict_outputs, centres, scatters, least)
    return ExpectedUse(
        folds=folds,
        importance=importance,
        centres=tuple(centres),
        scatters=tuple(scatters),
        least=least,
        partial=PartialPredictor(
            questions, folds, full_model, _combine_importance(importance, centres[0], scatters[0])
        ),
        **_compare_use(kwh, prediction, least),
    )


def _combine_importance(effects: Floats, centre: _Centre, scatter: _Scatter) -> Floats:
    """Return each question's variance in the centre and in the scatter, both in squared roots of kWh."""
    question_indices = centre.coding.question_of_input
    log_variances = np.bincount(question_indices, np.square(scatter.model.weights[: len(question_indices)]))
    variances: Floats = effects**2 + np.exp(2 * scatter.model.level) * log_variances
    return variances


def _predict_outputs(
    centres: Sequence[_Centre], scatters: Sequence[_Scatter], least: float, answers: Sequence[Column], fold: int
) -> Floats:
    """Return rows by two outputs: the logarithm of the scatter, and the centre."""
    row_count = len(answers[0].codes)
    design = centres[fold].design(answers, pad_rows(np.arange(row_count)))
    middle = np.maximum(centres[fold].model.predict(design), least)
    return np.column_stack([np.log(scatters[fold].predict(design, middle)), middle])[:row_count]


def _store_full(prediction: _Prediction, rows: Ints, centre: _Centre, scatter: _Scatter, outputs: Floats) -> None:
    log_scatter, middle = outputs.T
    prediction.middle[rows] = middle
    prediction.low[rows] = middle + scatter.ends[0] * np.exp(log_scatter)
    prediction.high[rows] = middle + scatter.ends[1] * np.exp(log_scatter)
    prediction.expected[rows] = centre.uplift * _square(middle)


def _compare_use(kwh: Floats, prediction: _Prediction, least: float) -> dict[str, Any]:
    """Return the per-household fields of `ExpectedUse`."""
    low = np.minimum(_square(np.maximum(prediction.low, least)), prediction.expected)
    high = np.maximum(_square(prediction.high), prediction.expected)
    return {
        "actual": kwh,
        "expected": prediction.expected,
        "median": _square(prediction.middle),
        "low": low,
        "high": high,
        "score": prediction.compute_scores(kwh),
        "side": (kwh > high).astype(np.int8) - (kwh < low),
    }


def _fit_centre(questions: Sequence[Column], roots: Floats) -> _Centre:
    coding = AmountCoding(questions)
    model, learnt, fitted = fit_kernel_ridge(coding.design(questions, len(roots)), coding.question_of_input, roots)
    return _Centre(coding, model, float(np.clip(learnt @ learnt / (fitted @ fitted or 1), 1, 4)))


def _fit_scatter(design: Floats, centres: Floats, roots: Floats) -> _Scatter:
    """`centres` come from models that did not see these households, so the misses are as large as new ones."""
    misses, middle, width = roots - centres, float(centres.mean()), float(centres.std() or 1)
    design, sizes = _with_size(design, centres, middle, width), np.abs(misses) + 1e-6 * (np.abs(centres).mean() or 1)
    solver, logs = RidgeSolver(design), np.full(len(sizes), np.log(np.minimum(sizes, np.quantile(sizes, 0.97)).mean()))
    # A gamma regression with a log link, by Fisher scoring. A wild miss counts as a large one.
    for _ in range(_SCORING_STEPS):
        model = solver.fit(logs + np.minimum(sizes / np.exp(logs), _WILDEST) - 1)
        logs = np.log(_scatter(model, design))
    ratios = misses / _scatter(model, design)
    lower, upper = np.quantile(ratios, [_TAIL, 1 - _TAIL], method="weibull")
    return _Scatter(middle, width, model, (min(lower, -_MIN_RANGE_END), max(upper, _MIN_RANGE_END)))


def _with_size(design: Floats, centres: Floats, middle: float, width: float) -> Floats:
    """Add the expected use as an input, scaled up so that the penalty hardly holds it back."""
    size = np.clip((centres - middle) / width, -3, 3)
    return np.vstack([design, 5 * size, 2 * (size**2 - 1)], dtype=np.float32)


def _scatter(model: Ridge, design: Floats) -> Floats:
    scatter: Floats = np.exp(np.clip(model.predict(design), model.level - 2, model.level + 2))
    return scatter


def _root(kwh: Floats) -> Floats:
    root: Floats = np.sign(kwh) * np.sqrt(np.abs(kwh))
    return root


def _square(roots: Floats) -> Floats:
    return roots * np.abs(roots)
