"""The factors by which the weather, the time of year and the weekday move each household's use.

A household's own factor is pulled towards everyone's, as far as its readings leave it in doubt.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from engine.arrays import Floats
from engine.forecast.annual import AnnualPattern, fit_annual_pattern
from engine.forecast.panel import Panel

MIN_WEATHER_FACTOR = 0.05
MIN_ANNUAL_FACTOR = 0.001  # keeps the division by it finite
MIN_ZERO_WEEKDAY_COUNT = 2.5  # recency-weighted readings, all zero, that make a weekday's factor exactly 0
# How far households differ: in their share more for a degree day, and in their share more on one weekday.
_SLOPE_SPREAD, _WEEKDAY_SPREAD = 0.03, 0.045
_WEEKDAY_HALF_LIFE = 120


@dataclass(frozen=True, kw_only=True, eq=False)
class Seasonality:
    """Multiplicative factors of shape (household_count, period_count), over past and future periods.

    `slow_factors` are those of the weather and the time of year; `factors` also include the weekday.
    """

    factors: Floats
    slow_factors: Floats
    annual: AnnualPattern


def fit_seasonality(use: Floats, panel: Panel) -> Seasonality:
    """Fit the factors of `use`, which is non-negative or NaN. A household whose use is always 0 has factors of 1."""
    slow_factors = np.ones((len(use), len(panel.periods)))
    has_use = np.nansum(use, axis=1) > 0
    if has_use.any():
        slow_factors[has_use] = np.maximum(_weather(use[has_use], panel), MIN_WEATHER_FACTOR)
    annual = fit_annual_pattern(use / slow_factors[:, : panel.past], panel)
    slow_factors[has_use] *= np.maximum(_expand_to_periods(annual.factors[has_use], panel), MIN_ANNUAL_FACTOR)
    factors = slow_factors.copy()
    if has_use.any():
        factors[has_use] *= _weekday(use[has_use] / slow_factors[has_use, : panel.past], panel)
    return Seasonality(factors=factors, slow_factors=slow_factors, annual=annual)


def mean_known(values: Floats, axis: int) -> Floats:
    """The mean of what is not NaN, or NaN."""
    counts = (~np.isnan(values)).sum(axis=axis, keepdims=True)
    return np.where(counts > 0, np.nansum(values, axis=axis, keepdims=True) / np.maximum(counts, 1), np.nan)


def _weather(use: Floats, panel: Panel) -> Floats:
    factors = np.ones((len(use), len(panel.periods)))
    known, shares = ~np.isnan(use), use / mean_known(use, 1)
    for degrees in [] if panel.degree_days is None else panel.degree_days:
        centred = degrees - mean_known(np.where(known, degrees[: panel.past], np.nan), 1)
        past, left = centred[:, : panel.past] * known, np.nan_to_num(shares - factors[:, : panel.past])
        squares, products = (past**2).sum(axis=1), (past * left).sum(axis=1)
        # Neighbouring days err together, so a week is about one piece of evidence.
        noise = np.maximum((left**2).sum(axis=1) - products**2 / (squares + 1e-9), 0) / known.sum(axis=1) + 1e-4
        doubt = noise * (7 if panel.unit == "D" else 1) / _SLOPE_SPREAD**2
        everyone = np.median(products / (squares + doubt / min(len(use), 20)))
        factors += ((products + doubt * everyone) / (squares + doubt)).clip(0)[:, None] * centred
    return factors


def _expand_to_periods(monthly_factors: Floats, panel: Panel) -> Floats:
    """Return each period's factor. A day's is interpolated linearly between the middles of two months."""
    if panel.unit == "M":
        return monthly_factors[:, panel.months]
    position = ((panel.periods - panel.periods.astype("datetime64[Y]")).astype(int) - 15) * 12 / 365
    previous_month = np.floor(position).astype(int)
    fraction = position - previous_month
    factors: Floats = (
        monthly_factors[:, previous_month % 12] * (1 - fraction)
        + monthly_factors[:, (previous_month + 1) % 12] * fraction
    )
    return factors


def _weekday(use: Floats, panel: Panel) -> Floats:
    if panel.unit != "D":
        return np.ones((1, 1))
    sums, counts = (uniform_filter1d(one, 7, mode="constant") for one in (np.nan_to_num(use), 1.0 * ~np.isnan(use)))
    known = ~np.isnan(use) & (counts > 5.5 / 7) & (sums > 1e-9)
    ratios = np.where(known, (np.nan_to_num(use) * counts / np.maximum(sums, 1e-9)).clip(0, 2.5) - 1, 0)
    weekday = panel.periods.astype(int) % 7
    weights = np.eye(7)[weekday[: panel.past]] * 0.5 ** (np.arange(panel.past)[::-1, None] / _WEEKDAY_HALF_LIFE)
    totals, sizes = ratios @ weights, known @ weights + 1e-9
    own, evidence = totals / sizes, 1.3 * sizes
    noise = ((ratios - own[:, weekday[: panel.past]] * known) ** 2).sum(axis=1, keepdims=True) / np.maximum(
        known.sum(axis=1, keepdims=True) - 7, 1
    )
    noise = np.where(known.sum(axis=1, keepdims=True) > 10, noise, 0.1)
    everyone = totals.sum(axis=0) / (sizes.sum(axis=0) + noise.mean() / _WEEKDAY_SPREAD**2)
    signal = (
        0.7 * np.maximum(((own - everyone) ** 2 - noise / (evidence + 1)).mean(axis=1, keepdims=True), 0)
        + 0.3 * _WEEKDAY_SPREAD**2
    )
    shapes: Floats = 1 + everyone + (own - everyone) * signal / (signal + noise / evidence)
    is_always_zero = (own < -1 + 1e-6) & (sizes >= MIN_ZERO_WEEKDAY_COUNT)
    return np.where(is_always_zero, 0, shapes.clip(0))[:, weekday]
