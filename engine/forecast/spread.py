"""The scale of a forecast's error relative to its level, before the backtest calibrates it."""

import numpy as np

from engine.arrays import Floats
from engine.forecast.annual import MONTH_COUNT
from engine.forecast.panel import MAX_PERSISTENCE_DAYS, Panel
from engine.forecast.seasons import Seasonality

# The monthly constants are near the minimum of the pinball loss at 10% and 90% for every second home of the London
# monthly file, over histories of 3 to 24 months. `benchmarks/forecast_ranges.py` measures them on the other homes.
MIN_MONTHLY_SPREAD = 0.075
ROUGHNESS_WEIGHT = 1.1
PRIOR_ROUGHNESS = 0.12
PRIOR_ROUGHNESS_SAMPLE_SIZE = 2
LOG_STEP_GROWTH = 0.06
SINGLE_YEAR_INFLATION = 0.22  # the month's factor was fitted to its only reading, which hides that reading's noise
SINGLE_HOUSEHOLD_INFLATION = 0.26  # no other household averages out the noise of the common pattern
INTERPOLATION_WEIGHT = 0.5

MIN_DAILY_SPREAD = 0.05
DAILY_SCATTER_WEIGHT = 0.75

# Relative error of a seasonal change that is taken from other households or from temperatures, and its upper bound.
BORROWED_SEASON_ERROR = 0.7
MAX_BORROWED_SEASON_SPREAD = 0.5


def estimate_relative_spread(
    panel: Panel, use: Floats, seasonality: Seasonality, scatter: Floats, seasonal_change: Floats
) -> Floats:
    """Return the error scale as a share of the forecast level, with shape (household_count, horizon).

    Parameters
    ----------
    use : array of shape (household_count, panel.past); non-negative kWh a day, or NaN.
    scatter : array of shape (household_count, 1); mean absolute deviation of seasonally adjusted use over its level.
    seasonal_change : array of shape (household_count, horizon); each future factor over that of the latest readings.
    """
    future_months = panel.months[panel.past :]
    is_observed = seasonality.annual.observed_years[:, future_months] > 0
    is_borrowed = ~is_observed & (panel.days[panel.past :].cumsum() > MAX_PERSISTENCE_DAYS)
    borrowing_spread = np.minimum(BORROWED_SEASON_ERROR * np.abs(np.log(seasonal_change)), MAX_BORROWED_SEASON_SPREAD)
    interpolation_spread = INTERPOLATION_WEIGHT * seasonality.annual.common_log_std[future_months]
    season_variance = is_borrowed * borrowing_spread**2 + interpolation_spread**2
    if panel.unit == "D":
        daily_spread: Floats = np.sqrt((DAILY_SCATTER_WEIGHT * scatter + MIN_DAILY_SPREAD) ** 2 + season_variance)
        return daily_spread

    variance = MIN_MONTHLY_SPREAD**2 + (ROUGHNESS_WEIGHT * _compute_roughness(use)) ** 2 + scatter**2 + season_variance
    reading_counts = (~np.isnan(use)).sum(axis=1, keepdims=True)
    # 1 with exactly twelve readings. It falls to 0 as a second year fills, and is lower in a partial year.
    single_year_share = np.minimum(reading_counts / MONTH_COUNT, 2 * MONTH_COUNT / reading_counts - 1).clip(0)
    household_counts = (seasonality.annual.observed_years > 0).sum(axis=0)[future_months]
    household_counts = np.where(household_counts > 0, household_counts, len(use))
    monthly_spread: Floats = (
        np.sqrt(variance)
        * (1 + LOG_STEP_GROWTH * np.log1p(np.arange(panel.horizon)))
        * (1 + SINGLE_YEAR_INFLATION * is_observed * single_year_share)
        * (1 + SINGLE_HOUSEHOLD_INFLATION / household_counts)
    )
    return monthly_spread


def _compute_roughness(use: Floats) -> Floats:
    """Return the mean distance of a month from the mean of its two neighbours, over mean use; shrunk to a prior.

    Residuals cannot measure noise in a single year, where twelve factors fit twelve readings exactly. This can.
    """
    distances = np.abs(use[:, 1:-1] - (use[:, :-2] + use[:, 2:]) / 2)
    counts = (~np.isnan(distances)).sum(axis=1, keepdims=True)
    mean_distances = np.nansum(distances, axis=1, keepdims=True) / np.maximum(counts, 1)
    roughness = mean_distances / (np.nanmean(use, axis=1, keepdims=True) + 1e-9)
    weighted_squares = counts * roughness**2 + PRIOR_ROUGHNESS_SAMPLE_SIZE * PRIOR_ROUGHNESS**2
    shrunk: Floats = np.sqrt(weighted_squares / (counts + PRIOR_ROUGHNESS_SAMPLE_SIZE))
    return shrunk
