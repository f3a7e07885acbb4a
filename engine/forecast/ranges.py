"""80% prediction intervals, calibrated on the errors of the backtest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from engine.arrays import Floats, Ints
from engine.forecast.annual import MONTH_COUNT
from engine.forecast.backtest import Trial
from engine.forecast.panel import Panel

COVERAGE = 0.8
TAIL_PROBABILITIES = ((1 - COVERAGE) / 2, (1 + COVERAGE) / 2)
NORMAL_QUANTILE = float(ndtri(TAIL_PROBABILITIES[1]))
# With 50 independent errors, the standard error of an observed coverage of 80% is already 6 points.
MIN_COVERAGE_ERROR_COUNT = 50
DAYS_PER_INDEPENDENT_ERROR = 7  # a household's errors on neighbouring days are correlated

# First step of each group of steps ahead that share their calibration.
STAGE_STARTS = {"D": (0, 1, 3, 7, 14, 21, 35, 70, 140), "M": (0, 1, 3, 6, 12)}
# Priors, from London homes. Backtest estimates are shrunk towards them.
PRIOR_ERROR_QUANTILES = {"D": (-1.4, 1.9), "M": (-1.3, 1.0)}  # 10th and 90th percentiles of error / spread
PRIOR_DAILY_TOTAL_QUANTILE = 1.0  # 80th percentile of |summed error| / summed spread
PRIOR_COMMON_ERROR = 0.07  # root mean square relative error of the sum over all households
PRIOR_SAMPLE_SIZE = {"D": 12, "M": 30}  # weight of the prior, as a number of observed errors
PRIOR_ORIGIN_COUNT = 2  # the same as a number of origins, since households share the errors of one month
DAILY_STAGE_GROWTH = 1.08
MONTHLY_ERROR_CORRELATION = 0.45  # between two months of one household
# Origins with under a year of history test another method than the one that forecasts from a full year.
PARTIAL_YEAR_RELEVANCE = 0.6


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration:
    """Multipliers that turn spreads into intervals.

    Attributes
    ----------
    error_quantiles : array of shape (2, horizon); the lower and upper bound at each step, in spreads.
    total_half_width : half the interval of one household's sum, in summed spreads.
    common_error : array of shape (horizon,); relative standard error that all households share at each step.
    common_total_error : the same for the sum over the horizon.
    """

    error_quantiles: Floats
    total_half_width: float
    common_error: Floats
    common_total_error: float


def calibrate(trials: Sequence[Trial], weights: Mapping[str, float], panel: Panel, period_count: int) -> Calibration:
    """Calibrate on `trials`. `period_count` is the number of periods of the horizon that are forecast."""
    errors = np.vstack([np.empty((0, panel.horizon)), *(_standardize_errors(trial, weights) for trial in trials)])
    stages = np.searchsorted(STAGE_STARTS[panel.unit], np.arange(panel.horizon), "right")
    if panel.unit == "D":
        error_quantiles = _calibrate_daily_quantiles(errors, stages)
        total_half_width = _calibrate_daily_total(trials, weights)
    else:
        bounds = _estimate_monthly_scale(errors, trials) * np.array(PRIOR_ERROR_QUANTILES["M"])
        error_quantiles = np.repeat(bounds[:, None], panel.horizon, axis=1)
        variance_share = MONTHLY_ERROR_CORRELATION + (1 - MONTHLY_ERROR_CORRELATION) / period_count
        total_half_width = float(np.abs(bounds).mean() * np.sqrt(variance_share))
    common_error, common_total_error = _estimate_common_errors(trials, weights, stages, period_count)
    return Calibration(
        error_quantiles=error_quantiles,
        total_half_width=total_half_width,
        common_error=common_error,
        common_total_error=common_total_error,
    )


def measure_coverage(trials: Sequence[Trial], weights: Mapping[str, float], calibration: Calibration) -> float:
    """Return the share of the `trials`' readings inside their intervals, or NaN if too few errors are independent."""
    errors = np.vstack([_standardize_errors(trial, weights) for trial in trials])
    is_known = ~np.isnan(errors)
    periods_per_error = DAYS_PER_INDEPENDENT_ERROR if trials[0].forecasters.panel.unit == "D" else 1
    if is_known.sum() / periods_per_error < MIN_COVERAGE_ERROR_COUNT:
        return np.nan
    lower, upper = calibration.error_quantiles
    return float(((errors >= lower) & (errors <= upper))[is_known].mean())


def _standardize_errors(trial: Trial, weights: Mapping[str, float]) -> Floats:
    """Return errors over spreads. Constant households and regular zeros are NaN: they say nothing of other errors."""
    spread = trial.forecasters.spread
    is_informative = trial.forecasters.varies[:, None] & (spread > 0)
    errors: Floats = (trial.actual - trial.forecast(weights)) / np.where(is_informative, spread, np.nan)
    return errors


def _calibrate_daily_quantiles(errors: Floats, stages: Ints) -> Floats:
    """Each stage's prior is the previous stage's result, widened."""
    quantiles = np.empty((2, len(stages)))
    prior = np.array(PRIOR_ERROR_QUANTILES["D"])
    for stage in np.unique(stages):
        bounds = _shrink_quantiles(errors[:, stages == stage], TAIL_PROBABILITIES, prior)
        quantiles[:, stages == stage] = np.clip(bounds, [-np.inf, 0], [0, np.inf])[:, None]
        prior = bounds * DAILY_STAGE_GROWTH
    return quantiles


def _calibrate_daily_total(trials: Sequence[Trial], weights: Mapping[str, float]) -> float:
    ratios = [np.empty(0)]
    for trial in trials:
        summed_errors = np.nansum(trial.actual - trial.forecast_mean(weights), axis=1)
        summed_spreads = (trial.forecasters.spread * ~np.isnan(trial.actual)).sum(axis=1)
        is_informative = trial.forecasters.varies & (summed_spreads > 0)
        ratios.append(np.abs(summed_errors[is_informative]) / summed_spreads[is_informative])
    return float(_shrink_quantiles(np.concatenate(ratios), [COVERAGE], np.array([PRIOR_DAILY_TOTAL_QUANTILE]))[0])


def _shrink_quantiles(errors: Floats, probabilities: Sequence[float], prior: Floats) -> Floats:
    known_errors = errors[~np.isnan(errors)]
    if not len(known_errors):
        return prior
    weight = len(known_errors) / (len(known_errors) + PRIOR_SAMPLE_SIZE["D"])
    shrunk: Floats = weight * np.quantile(known_errors, probabilities, method="weibull") + (1 - weight) * prior
    return shrunk


def _estimate_monthly_scale(errors: Floats, trials: Sequence[Trial]) -> float:
    """Return the multiple of the prior interval that holds `COVERAGE` of `errors`, shrunk towards 1.

    There is one multiple for both bounds and all steps, because a few origins cannot tell a skew or a trend in the
    errors from the weather of the months that they happen to cover.
    """
    known_errors = errors[~np.isnan(errors)]
    if not len(known_errors):
        return 1.0
    lower, upper = PRIOR_ERROR_QUANTILES["M"]
    scale = np.quantile(np.maximum(known_errors / lower, known_errors / upper), COVERAGE, method="weibull")
    weight = len(known_errors) / (len(known_errors) + PRIOR_SAMPLE_SIZE["M"])
    weight *= len(trials) / (len(trials) + PRIOR_ORIGIN_COUNT)
    if trials[-1].origin < MONTH_COUNT:
        weight *= PARTIAL_YEAR_RELEVANCE
    return float(weight * scale + 1 - weight)


def _estimate_common_errors(
    trials: Sequence[Trial], weights: Mapping[str, float], stages: Ints, period_count: int
) -> tuple[Floats, float]:
    """Return the root mean square relative error of everyone's sum, by step and over the horizon.

    The prior counts as one origin. For the horizon, an origin counts by the share of `period_count` that it tested.
    """
    step_errors = [np.full(len(stages), PRIOR_COMMON_ERROR)]
    total_errors = [PRIOR_COMMON_ERROR]
    total_weights = [1.0]
    for trial in trials:
        mean = trial.forecast_mean(weights)
        is_known = ~np.isnan(trial.actual)
        errors = np.nansum(trial.actual - mean, axis=0)
        magnitudes = (np.abs(mean) * is_known).sum(axis=0)
        step_errors.append(np.where(magnitudes > 0, errors / np.maximum(magnitudes, 1e-9), np.nan))
        if magnitudes.sum() > 0:
            total_errors.append(errors.sum() / magnitudes.sum())
            total_weights.append(min(is_known.any(axis=0).sum() / period_count, 1))
    variances = np.nanmean(np.square(step_errors), axis=0)
    for stage in np.unique(stages):
        variances[stages == stage] = variances[stages == stage].mean()
    return np.sqrt(variances), float(np.sqrt(np.average(np.square(total_errors), weights=total_weights)))
