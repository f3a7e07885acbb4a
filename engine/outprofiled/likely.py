"""Where a survey has profiles and no consumption: how unlikely each household's profile is, given its answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from engine.arrays import Flags, Floats, Ints, group_sums
from engine.batch import Progress
from engine.intake.column import Column, answers_of
from engine.learners.blas import one_blas_thread
from engine.learners.logit import Logit, LogitFit
from engine.learners.marginal import Conditional
from engine.outprofiled.folds import FOLDS, Folds, pad_rows
from engine.outprofiled.partial import PartialPredictor
from engine.outprofiled.scores import COVERAGE, Scores
from engine.profiles.classes import Profiles
from engine.selection.encoding import LogitCoding


@dataclass(frozen=True, eq=False)
class LikelyProfile(Scores):
    """`expected` is the likeliest profile. The score is minus the logarithm of the chance of the household's own."""

    models: tuple[tuple[LogitCoding, LogitFit], ...]
    profile_of_level: Floats

    def outcome_of(self, kwh: Floats, profile: Column | None) -> Floats:
        return np.full(len(kwh), np.nan) if profile is None else self.profile_of_level[profile.codes]

    @one_blas_thread()
    def for_others(self, questions: Sequence[Column], actual: Floats, folds: Ints, missing: Flags) -> LikelyProfile:
        is_partial = self.partial.find_partial_rows(missing)
        full_folds = replace(self.folds, of_row=np.where(is_partial, -1, folds))
        log_probabilities = _predict_log_probabilities(self.models, questions, full_folds)
        loss = np.zeros(len(actual))
        if len(rows := np.flatnonzero(is_partial)):
            conditional = self.partial.predict(questions, rows, missing[rows], folds[rows])
            log_probabilities[rows] = _marginalize_logits(conditional)
            loss[rows] = conditional.loss
        return replace(
            self,
            folds=replace(self.folds, of_row=folds),
            missing=missing & is_partial[:, None],
            loss=loss,
            **_compare_profiles(np.nan_to_num(actual, nan=-1).astype(int), log_probabilities),
        )

    def compute_calibration_scores(self) -> Floats:
        sample = self.partial.get_calibration_sample()
        compared = _compare_profiles(self.actual[sample.rows].astype(int), _marginalize_logits(sample.prediction))
        return np.where(compared["side"] != 0, compared["score"], 0)

    def _scale_contributions(self, contributions: Floats, rows: Ints) -> Floats:
        step_count: int = self.models[0][1].weights.shape[1] - 1
        return contributions / step_count

    def _compute_full_pulls(self, questions: Sequence[Column], rows: Ints) -> Floats:
        """In log-odds of one profile higher."""
        pulls = np.zeros((len(rows), len(questions)))
        for fold, places in self.folds.batches(rows):
            pulls[places] = _pulls(*self.models[fold], answers_of(questions, rows[places])).T
        return pulls

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        """The baseline gives every household the profiles' overall shares."""
        actual = self.actual[self.scored].astype(int)
        shares = np.bincount(actual) / len(actual)
        rows = [
            ("Share in the likeliest profile", np.mean(actual == self.expected[self.scored]), shares.max()),
            ("Log loss", self.score[self.scored].mean(), -np.log(shares[actual]).mean()),
        ]
        return pd.DataFrame(rows, columns=["measure", "model", "baseline"])

    @property
    def verdict(self) -> str:
        _, model, baseline = self.accuracy.iloc[0]
        return (
            f"Answers give the right profile for {model:.0%} of households; the commonest profile holds {baseline:.0%}."
        )


def likely_profiles(
    questions: Sequence[Column], profiles: Profiles, column: Column, folds: Folds, progress: Progress
) -> LikelyProfile:
    labels, classes, models, importance = profiles.labels, len(profiles.names), [], np.zeros(len(questions))
    for fold in range(FOLDS):
        rows = folds.training(fold)
        coding = LogitCoding(answers := answers_of(questions, rows))
        design = coding.design(answers, len(rows))
        models.append((coding, Logit(design, labels[rows], classes).fit(np.arange(len(design)))))
        importance += _pulls(*models[-1], answers).std(axis=1) / FOLDS
        progress((fold + 1) / FOLDS)

    profile_of_level = np.full(column.level_count + 1, np.nan)
    profile_of_level[column.codes[labels >= 0]] = labels[labels >= 0]
    return LikelyProfile(
        folds=folds,
        importance=importance,
        models=tuple(models),
        profile_of_level=profile_of_level,
        partial=PartialPredictor(questions, folds, partial(_predict_logits, models), importance**2),
        **_compare_profiles(labels, _predict_log_probabilities(models, questions, folds)),
    )


def _predict_logits(models: Sequence[tuple[LogitCoding, LogitFit]], answers: Sequence[Column], fold: int) -> Floats:
    """Return rows by profiles but the lowest: the log-odds of each against the lowest."""
    coding, fit = models[fold]
    row_count = len(answers[0].codes)
    rows = pad_rows(np.arange(row_count))
    design = coding.design(answers_of(answers, rows), len(rows))[fit.inputs]
    weights = fit.weights[:, 1:] - fit.weights[:, :1]
    # Unlike a BLAS matrix product, einsum sums every row in the same order.
    logits: Floats = np.einsum("ik,ir->kr", weights[1:].astype(np.float32), design).T[:row_count] + weights[0]
    return logits.astype(float)


def _predict_log_probabilities(
    models: Sequence[tuple[LogitCoding, LogitFit]], questions: Sequence[Column], folds: Folds
) -> Floats:
    """Return rows by profiles, with NaN for a row that is in no fold."""
    log_probabilities = np.full((len(folds.of_row), models[0][1].weights.shape[1]), np.nan)
    for fold, rows in folds.batches():
        log_probabilities[rows] = _normalize_logits(_predict_logits(models, answers_of(questions, rows), fold))
    return log_probabilities


def _normalize_logits(logits: Floats) -> Floats:
    log_probabilities: Floats = log_softmax(np.pad(logits, ((0, 0), (1, 0))), axis=1)
    return log_probabilities


def _marginalize_logits(conditional: Conditional) -> Floats:
    """Return log-probabilities, by MacKay's (1992) probit approximation with the logits' mean variance."""
    variance = conditional.variance.mean(axis=1, keepdims=True)
    return _normalize_logits(conditional.mean / np.sqrt(1 + np.pi * variance / 8))


def _compare_profiles(labels: Ints, log_probabilities: Floats) -> dict[str, Any]:
    """Return the per-household fields of `LikelyProfile`. A label of -1 is unknown."""
    is_judged = ~np.isnan(log_probabilities[:, 0])
    cumulative = np.cumsum(np.exp(log_probabilities), axis=1)[:, :-1]
    actual = np.where(labels >= 0, labels, np.nan)
    expected = np.where(is_judged, log_probabilities.argmax(axis=1), np.nan)
    return {
        "actual": actual,
        "expected": expected,
        "low": np.where(is_judged, (cumulative < (1 - COVERAGE) / 2).sum(axis=1), np.nan),
        "high": np.where(is_judged, (cumulative < (1 + COVERAGE) / 2).sum(axis=1), np.nan),
        "score": np.where(labels >= 0, -log_probabilities[np.arange(len(labels)), labels], np.nan),
        "side": (actual > expected).astype(np.int8) - (actual < expected),
    }


def _pulls(coding: LogitCoding, fit: LogitFit, questions: Sequence[Column]) -> Floats:
    slopes = (fit.weights[1:, -1] - fit.weights[1:, 0]) / (fit.weights.shape[1] - 1)
    design = coding.design(questions, len(questions[0].codes))
    return group_sums(design * slopes[:, None].astype(np.float32), coding.question_of_input)
