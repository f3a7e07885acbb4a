"""Annual seasonality from complete or partial years, and the periods for which it supports a forecast."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from engine.arrays import Flags, Floats
from engine.forecast.panel import MAX_PERSISTENCE_DAYS, Panel

MONTH_COUNT = 12
# A gap of three months can contain a whole heating peak, which its two ends do not determine.
MAX_INTERPOLATED_MONTHS = 2
MIN_MONTH_SHARE = 0.6  # share of a calendar month's days that must have readings
MIN_PATTERN_MONTHS = 3
ALTERNATING_FIT_ITERATIONS = 30
# Prior precision of a household's loading on the common pattern, with a complete year and added for a missing year.
LOADING_PRECISION = 0.02
MISSING_YEAR_LOADING_PRECISION = 0.3
MAX_PARTIAL_YEAR_LOADING = 2.5
# A regression on degree days is extrapolated by this multiple of their observed range, plus the tolerance.
MAX_DEGREE_DAY_EXTRAPOLATION = 2.0
DEGREE_DAY_TOLERANCE = 1.0

# Gaussian process of log(pattern + LOG_OFFSET). The offset keeps months of zero use finite.
LOG_OFFSET = 0.25
HARMONIC_VARIANCES = (1.0, 0.12, 0.02)  # relative variances of 1, 2 and 3 cycles a year
SIGNAL_STD_GRID = (0.05, 0.1, 0.15, 0.25, 0.4, 0.7)  # from electricity without heating to gas for heating alone
NOISE_STD_GRID = (0.015, 0.03, 0.06, 0.12, 0.25, 0.5)


@dataclass(frozen=True, kw_only=True, eq=False)
class AnnualPattern:
    """Multiplicative factors by calendar month, January first.

    Attributes
    ----------
    factors : array of shape (household_count, 12), with a mean of 1 in each row.
    observed_years : array of shape (household_count, 12); years of readings in each month.
    common_log_std : array of shape (12,); standard error of the common log pattern where other years must supply it.
    """

    factors: Floats
    observed_years: Floats
    common_log_std: Floats


def count_observed_years(use: Floats, panel: Panel) -> Floats:
    """Return the years of readings by household and calendar month, or 0 below `MIN_MONTH_SHARE`."""
    periods_per_month = 30 if panel.unit == "D" else 1
    years = ~np.isnan(use) @ np.eye(MONTH_COUNT)[panel.months[: panel.past]] / periods_per_month
    return np.where(years >= MIN_MONTH_SHARE, years, 0)


def fit_annual_pattern(use: Floats, panel: Panel) -> AnnualPattern:
    """Fit a pattern common to all households, then each one's loading on it and its smoothed residuals.

    `use` has shape (household_count, panel.past) and is non-negative or NaN.
    """
    month_indicators = np.eye(MONTH_COUNT)[panel.months[: panel.past]]
    years = count_observed_years(use, panel)
    monthly_means = np.nan_to_num(use) @ month_indicators / np.maximum(~np.isnan(use) @ month_indicators, 1)
    monthly_means *= years > 0
    is_fitted = ((years > 0).sum(axis=1) >= MIN_PATTERN_MONTHS) & (monthly_means.sum(axis=1) > 0)
    # Over a few weeks, the latest days predict better than a pattern that is extrapolated to an unobserved month.
    is_extrapolated = not years[:, panel.months[panel.past :]].any(axis=0).all()
    is_short_daily_horizon = panel.unit == "D" and panel.horizon <= MAX_PERSISTENCE_DAYS
    if not is_fitted.any() or (is_short_daily_horizon and is_extrapolated):
        return AnnualPattern(factors=np.ones(years.shape), observed_years=years, common_log_std=np.zeros(MONTH_COUNT))

    is_observed = years[is_fitted] > 0
    common, common_log_std = interpolate_pattern(_fit_common_pattern(monthly_means[is_fitted], is_observed))
    factors = np.tile(common, (len(use), 1))
    factors[is_fitted] = _fit_household_patterns(monthly_means[is_fitted], years[is_fitted], common)
    return AnnualPattern(
        factors=factors / factors.mean(axis=1, keepdims=True), observed_years=years, common_log_std=common_log_std
    )


def _fit_common_pattern(monthly_means: Floats, is_observed: Flags) -> Floats:
    """Alternate between household levels and month factors. A month that no household observed is NaN."""
    weights = is_observed * is_observed.sum(axis=1, keepdims=True)
    pattern = np.ones(MONTH_COUNT)
    for _ in range(ALTERNATING_FIT_ITERATIONS):
        inverse_levels = (is_observed @ pattern) / monthly_means.sum(axis=1)
        pattern = inverse_levels @ (weights * monthly_means) / np.maximum(weights.sum(axis=0), 1)
    pattern = np.where(is_observed.any(axis=0), pattern, np.nan)
    normalized: Floats = pattern / np.nanmean(pattern)
    return normalized


def _fit_household_patterns(monthly_means: Floats, years: Floats, common: Floats) -> Floats:
    is_observed = years > 0
    month_counts = is_observed.sum(axis=1, keepdims=True)
    deviations = (monthly_means * month_counts / monthly_means.sum(axis=1, keepdims=True) - 1) * is_observed
    common_deviations = common * month_counts / (is_observed @ common)[:, None] - 1

    # Households differ mostly in the amplitude with which they follow the common pattern.
    precision = LOADING_PRECISION + MISSING_YEAR_LOADING_PRECISION * (1 - month_counts / MONTH_COUNT)
    covariances = (deviations * common_deviations).sum(axis=1, keepdims=True)
    variances = (is_observed * common_deviations**2).sum(axis=1, keepdims=True)
    loadings = (covariances + precision) / (variances + precision)
    loadings = np.where(month_counts < MONTH_COUNT, loadings.clip(0, MAX_PARTIAL_YEAR_LOADING), loadings)

    residuals = (deviations - loadings * common_deviations) * is_observed
    smoothed = (2 * residuals + np.roll(residuals, 1, axis=1) + np.roll(residuals, -1, axis=1)) / 4
    mean_years = years.mean(axis=1, keepdims=True)
    factors: Floats = 1 + loadings * common_deviations + smoothed * mean_years / (mean_years + 1)
    return factors.clip(0)


def interpolate_pattern(pattern: Floats) -> tuple[Floats, Floats]:
    """Fill the NaN months of `pattern`; return it with the standard error of each month's logarithm.

    The method is kriging with a periodic kernel, averaged over a grid of signal and noise variances by their marginal
    likelihood (Rasmussen and Williams, Gaussian Processes for Machine Learning, sections 2.2 and 5.4). Unlike linear
    interpolation, it can restore a peak that falls in the gap. Observed months are unchanged and have no error.
    """
    is_observed = ~np.isnan(pattern)
    if is_observed.all():
        return pattern, np.zeros(MONTH_COUNT)
    targets = np.log(pattern[is_observed] + LOG_OFFSET)
    angles = 2 * np.pi * np.subtract.outer(np.arange(MONTH_COUNT), np.arange(MONTH_COUNT)) / MONTH_COUNT
    kernel = sum(variance * np.cos(cycles * angles) for cycles, variance in enumerate(HARMONIC_VARIANCES, 1))
    signal_stds, noise_stds = (grid.reshape(-1, 1, 1) for grid in np.meshgrid(SIGNAL_STD_GRID, NOISE_STD_GRID))
    # The constant 1 is the prior variance of the unknown annual mean.
    covariances = 1 + signal_stds**2 * kernel + noise_stds**2 * np.eye(MONTH_COUNT)
    cross_covariances = covariances[:, :, is_observed]
    precisions = np.linalg.inv(cross_covariances[:, is_observed])
    weights = softmax((np.linalg.slogdet(precisions).logabsdet - precisions @ targets @ targets) / 2)

    gains = cross_covariances @ precisions
    means = gains @ targets
    variances = np.diagonal(covariances, axis1=1, axis2=2) - (gains * cross_covariances).sum(axis=2)
    mean = weights @ means
    variance = weights @ (variances + (means - mean) ** 2)
    filled = np.where(is_observed, pattern, (np.exp(mean) - LOG_OFFSET).clip(np.nanmin(pattern) / 2))
    return filled, np.where(is_observed, 0, np.sqrt(variance.clip(0)))


def find_supported_periods(panel: Panel) -> Flags:
    """Return, for each period of the horizon, whether the data determine its season.

    They do if any household has readings in its calendar month, if that month is in a short gap between such months,
    if its normal degree days are near those observed, or if it is within `MAX_PERSISTENCE_DAYS` of the origin.
    """
    is_observed = count_observed_years(panel.use, panel).any(axis=0)
    is_month_supported = is_observed.copy()
    observed_months = np.flatnonzero(is_observed)
    for start, end in zip(observed_months, np.roll(observed_months, -1), strict=True):
        gap_length = (end - start - 1) % MONTH_COUNT
        if gap_length <= MAX_INTERPOLATED_MONTHS:
            is_month_supported[(start + 1 + np.arange(gap_length)) % MONTH_COUNT] = True

    if panel.degree_days is not None and is_observed.sum() >= MIN_PATTERN_MONTHS:
        is_month_supported |= _find_months_within_degree_day_range(panel, panel.degree_days, is_observed)
    is_near_origin = panel.days[panel.past :].cumsum() <= MAX_PERSISTENCE_DAYS
    is_supported: Flags = is_month_supported[panel.months[panel.past :]] | is_near_origin
    return is_supported


def _find_months_within_degree_day_range(panel: Panel, degree_days: Floats, is_observed: Flags) -> Flags:
    """Summer readings alone do not determine the response to heating degree days, nor winter readings to cooling."""
    if panel.days[panel.past :].sum() <= MAX_PERSISTENCE_DAYS:
        return np.zeros(MONTH_COUNT, bool)
    indicators = np.eye(MONTH_COUNT)[panel.months]
    monthly_means = degree_days @ indicators / np.maximum(indicators.sum(axis=0), 1)
    observed = monthly_means[:, is_observed]
    margin = MAX_DEGREE_DAY_EXTRAPOLATION * np.ptp(observed, axis=1, keepdims=True) + DEGREE_DAY_TOLERANCE
    is_above_min = monthly_means >= observed.min(axis=1, keepdims=True) - margin
    is_below_max = monthly_means <= observed.max(axis=1, keepdims=True) + margin
    is_within_range: Flags = np.all(is_above_min & is_below_max, axis=0)
    return is_within_range
