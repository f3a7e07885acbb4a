"""Forecasts for households with little or no history: from their answers, similar homes and what readings they have."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.forecast.seasons import mean_known
from engine.intake.column import Column, answers_of
from engine.learners.kernel_ridge import RidgeSolver
from engine.selection.encoding import AmountCoding

FEWEST_SIMILAR = 20
_MOST_LEARNERS, _COMPONENTS = 10_000, 6
# The spread of the logarithm of one period's use about a home's level.
_SCATTER = 0.35
FOLD_COUNT = 4


@dataclass(frozen=True, eq=False)
class Lifestyles:
    """A survey's questions, and each household's row in it, or -1."""

    questions: Sequence[Column]
    rows: Ints

    def design(self, coding: AmountCoding, homes: Ints) -> Floats:
        return coding.design(answers_of(self.questions, self.rows[homes]), len(homes))

    def components(self) -> Floats:
        """Households by the few directions in which answers differ most. One with no answers is at the centre."""
        homes = np.flatnonzero(self.rows >= 0)
        sample = homes[:_MOST_LEARNERS]
        coding = AmountCoding(answers_of(self.questions, self.rows[sample]))
        design = self.design(coding, sample)
        spreads, directions = np.linalg.eigh(design @ design.T / len(sample))
        components = np.zeros((len(self.rows), min(_COMPONENTS, len(spreads))))
        components[homes] = (
            self.design(coding, homes).T
            @ directions[:, -_COMPONENTS:]
            / (2 * np.sqrt(spreads[-_COMPONENTS:].sum()) + 1e-9)
        )
        return components


@dataclass(frozen=True, kw_only=True, eq=False)
class ColdStartEstimate:
    """Seasonally adjusted kWh a day of households without a history; one value each, NaN where nothing is known.

    Attributes
    ----------
    level_variation : standard deviation of the true level over `mean_level`.
    period_log_std : standard deviation of the logarithm of one period's use.
    """

    median_level: Floats
    mean_level: Floats
    level_variation: Floats
    period_log_std: Floats
    uses_answers: Flags


@dataclass(frozen=True, kw_only=True, eq=False)
class AnswerRegression:
    """Predicted log levels, with statistics of the regression's out-of-fold residuals.

    Attributes
    ----------
    smearing_factor : mean level over exp(mean log level). Without it, sums are too low (Duan 1983, as a ratio of sums).
    variation : root mean square error of the mean level, relative to that level.
    """

    log_levels: Floats
    log_variance: float
    smearing_factor: float
    variation: float


def estimate_cold_start(
    adjusted_use: Floats, levels: Floats, lifestyles: Lifestyles | None, home_indices: Ints, seed: int
) -> ColdStartEstimate:
    """Combine the few readings of the households at `home_indices` with a regression of others' levels on answers.

    Parameters
    ----------
    adjusted_use : array of shape (len(home_indices), period_count); seasonally adjusted kWh a day, or NaN.
    levels : array of shape (household_count,); everyone's mean level, NaN without a history.
    """
    reading_counts = (~np.isnan(adjusted_use)).sum(axis=1)
    reading_level = mean_known(adjusted_use, 1)[:, 0]
    reading_variance = _SCATTER**2 / np.maximum(reading_counts, 1)
    regression = _regress_levels(lifestyles, levels, home_indices, seed) if lifestyles else None
    if regression is None:
        return ColdStartEstimate(
            median_level=reading_level,
            mean_level=reading_level,
            level_variation=np.sqrt(reading_variance),
            period_log_std=np.sqrt(reading_variance + _SCATTER**2 / 2),
            uses_answers=np.zeros(len(home_indices), bool),
        )

    reading_log_level = np.log(np.where(reading_level > 0, reading_level, np.nan))
    combined_variance = regression.log_variance + reading_variance
    # Readings over three standard deviations from the regression are used alone.
    is_consistent = np.abs(reading_log_level - regression.log_levels) < 3 * np.sqrt(combined_variance)
    uses_answers = ~np.isnan(regression.log_levels) & ((reading_counts == 0) | is_consistent)
    answer_weight = np.where(reading_counts > 0, reading_variance / combined_variance, 1)
    log_level = answer_weight * regression.log_levels + (1 - answer_weight) * np.nan_to_num(reading_log_level)
    log_variance = np.where(uses_answers, regression.log_variance * answer_weight, reading_variance)
    return ColdStartEstimate(
        median_level=np.where(uses_answers, np.exp(log_level), reading_level),
        mean_level=np.where(uses_answers, np.exp(log_level) * regression.smearing_factor**answer_weight, reading_level),
        level_variation=np.where(uses_answers, regression.variation * np.sqrt(answer_weight), np.sqrt(log_variance)),
        period_log_std=np.sqrt(log_variance + _SCATTER**2 / 2),
        uses_answers=uses_answers,
    )


def _regress_levels(lifestyles: Lifestyles, levels: Floats, home_indices: Ints, seed: int) -> AnswerRegression | None:
    """Return None if none of `home_indices` has answers, or under `FEWEST_SIMILAR` households have both kinds."""
    has_answers = lifestyles.rows[home_indices] >= 0
    candidates = np.flatnonzero(~np.isnan(levels) & (lifestyles.rows >= 0))
    train_indices = np.random.default_rng(seed).permutation(candidates)[:_MOST_LEARNERS]
    train_levels = levels[train_indices]
    if not has_answers.any() or (train_levels > 0).sum() < FEWEST_SIMILAR or train_levels.sum() <= 0:
        return None
    coding = AmountCoding(answers_of(lifestyles.questions, lifestyles.rows[train_indices]))
    design = lifestyles.design(coding, train_indices)
    # Clipping bounds the influence of empty homes on the fit. The smearing factor still counts their true use.
    targets = np.log(np.clip(train_levels, *np.quantile(train_levels[train_levels > 0], [0.02, 0.98])))

    predictions = np.empty(len(targets))
    for fold in range(FOLD_COUNT):
        is_held_out = np.arange(len(targets)) % FOLD_COUNT == fold
        fold_model = RidgeSolver(design[:, ~is_held_out]).fit(targets[~is_held_out])
        predictions[is_held_out] = fold_model.predict(design[:, is_held_out])
    smearing_factor = float(train_levels.sum() / np.exp(predictions).sum())
    mean_levels = smearing_factor * np.exp(predictions)

    log_levels = np.full(len(home_indices), np.nan)
    model = RidgeSolver(design).fit(targets)
    log_levels[has_answers] = model.predict(lifestyles.design(coding, home_indices[has_answers]))
    return AnswerRegression(
        log_levels=log_levels,
        log_variance=float(np.mean((targets - predictions) ** 2)) + 1e-4,
        smearing_factor=smearing_factor,
        variation=float(np.linalg.norm(train_levels - mean_levels) / np.linalg.norm(mean_levels)),
    )
