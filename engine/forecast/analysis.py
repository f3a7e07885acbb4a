"""From readings, and a survey and temperatures if there are any, to every household's forecast."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.batch import Progress, part_of
from engine.cluster import Workers
from engine.forecast.annual import find_supported_periods
from engine.forecast.backtest import backtest
from engine.forecast.models import Forecasters
from engine.forecast.newcomers import Lifestyles, estimate_cold_start
from engine.forecast.panel import Panel, panel_at, shift_period
from engine.forecast.ranges import NORMAL_QUANTILE, Calibration, calibrate
from engine.forecast.results import Basis, Forecast, Outlook
from engine.forecast.seasons import mean_known
from engine.forecast.settings import HORIZONS, ForecastSettings
from engine.intake.readings.joining import match
from engine.intake.readings.readings import Readings
from engine.intake.readings.temperature import Temperature
from engine.intake.survey import Survey
from engine.intake.times import DAY_SECONDS, step_words
from engine.learners.blas import one_blas_thread
from engine.problems import Finding, InputError, counted

MOST_BACKTESTED, _HOMES_A_BLOCK = 2_000, 2_500
# The readings end where fewer than this share of the households go on, so that one stray date moves no origin.
_STILL_READ = 0.1
_OLD_AFTER = {"D": 60, "M": 6}
MIN_COLD_START_FACTOR = 0.15  # a reading in a period with a lower common factor says nothing of the level


@dataclass(frozen=True, kw_only=True, eq=False)
class BlockForecast:
    """The forecasts of one block of households.

    Attributes
    ----------
    figures : array of shape (4, household_count, horizon); the median, the lower and upper bound, and the mean.
    total_half_width : array of shape (household_count,); half the interval of each sum over the supported periods.
    common_factors : array of shape (period_count,); the households' seasonal factors, weighted by their use.
    """

    figures: Floats
    total_half_width: Floats
    common_factors: Floats


@one_blas_thread()
def forecast(
    readings: Readings,
    survey: Survey | None,
    temperature: Temperature | None,
    settings: ForecastSettings,
    seed: int,
    progress: Progress,
    workers: Workers,
) -> Forecast:
    known = readings.before(np.datetime64(settings.origin)) if settings.origin else readings
    step_days = float(np.median(known.days)) if len(known.days) else 1.0
    period = settings.period or ("day" if step_days <= 1 else "month")
    horizon = settings.horizon or HORIZONS[period][0]
    if period == "day" and step_days > 1:
        raise InputError(
            "unknown-setting", f"Readings every {step_words(step_days * DAY_SECONDS)} can give monthly forecasts only."
        )
    if horizon > HORIZONS[period][1]:
        raise InputError("unknown-setting", f"The horizon is at most {HORIZONS[period][1]} {period}s.")
    origin, findings = _origin(readings, period[0].upper(), settings)
    readings, rows, about_ids = _joined(readings.before(origin) if settings.origin else readings, survey)
    survey = survey if (rows >= 0).any() else None
    lifestyles = Lifestyles(survey.questions, rows) if survey and survey.questions else None
    answers = lifestyles.components() if lifestyles else None

    whole = panel_at(readings, origin, horizon, temperature, answers)
    if np.isnan(whole.use).all():
        raise InputError("no-readings", f"The readings cover no whole {period} to forecast from.")
    homes = np.flatnonzero(whole.has_history)
    tried = np.sort(np.random.default_rng(seed).permutation(homes)[:MOST_BACKTESTED])
    theirs = readings.only(np.isin(readings.home, tried))
    test = backtest(
        whole,
        tried,
        lambda at: panel_at(theirs.before(whole.periods[at]), whole.periods[at], horizon, temperature, answers),
        settings.model,
        seed,
        part_of(progress, 0, 0.8),
    )
    # Each block is a cross-section of the households, since they learn their seasons from each other.
    block_count = -(-len(homes) // _HOMES_A_BLOCK)
    blocks = [homes[start::block_count] for start in range(block_count)]
    block_panels = [whole.of(block) for block in blocks]
    is_supported = np.all([find_supported_periods(panel) for panel in block_panels or [whole]], axis=0)
    calibration = calibrate(test.trials, test.weights, whole, int(is_supported.sum()))

    figures = np.full((4, len(whole.use), horizon), np.nan)
    total_half_width = np.full(len(whole.use), np.nan)
    basis = np.full(len(whole.use), Basis.NOTHING, object)
    block_factors = []
    block_forecasts = workers.map(partial(_forecast_block, test.weights, calibration, is_supported, seed), block_panels)
    for block, block_forecast in zip(blocks, block_forecasts, strict=True):
        figures[:, block] = block_forecast.figures
        total_half_width[block] = block_forecast.total_half_width
        block_factors.append(block_forecast.common_factors)
        progress(0.8 + 0.2 * len(block_factors) / block_count)
    is_old = np.isnan(whole.use[homes, -_OLD_AFTER[whole.unit] :]).all(axis=1)
    basis[homes] = np.where(is_old, Basis.OLD, Basis.HISTORY)

    if len(others := np.flatnonzero(~whole.has_history)):
        factors = np.mean(block_factors, axis=0) if block_factors else np.ones(len(whole.periods))
        past_factors = factors[: whole.past]
        future_factors = (factors * whole.days)[whole.past :]
        supported_factor_sum = max(future_factors[is_supported].sum(), 1e-9)
        levels = figures[3][:, is_supported].sum(axis=1) / supported_factor_sum
        adjusted_use = whole.use[others] / np.where(past_factors > MIN_COLD_START_FACTOR, past_factors, np.nan)
        estimate = estimate_cold_start(adjusted_use, levels, lifestyles, others, seed)
        median = estimate.median_level[:, None] * future_factors
        ratio = np.exp(NORMAL_QUANTILE * estimate.period_log_std[:, None])
        low, high = np.sort([median / ratio, median * ratio], axis=0)
        figures[:, others] = [median, low, high, estimate.mean_level[:, None] * future_factors]
        total_std = np.abs(estimate.mean_level) * supported_factor_sum * estimate.level_variation
        total_half_width[others] = NORMAL_QUANTILE * total_std
        basis[others] = np.select(
            [estimate.uses_answers, ~np.isnan(estimate.mean_level)], [Basis.ANSWERS, Basis.SHORT], Basis.NOTHING
        )
    constant_homes, constant_kwh = _unchanging(whole)
    figures[:, constant_homes] = constant_kwh
    total_half_width[constant_homes] = 0
    basis[constant_homes] = Basis.CONSTANT
    figures[:, :, ~is_supported] = np.nan

    if temperature:
        findings += _get_temperature_findings(temperature, is_used=whole.degree_days is not None)
    if len(homes) > MOST_BACKTESTED:
        findings.append(Finding("sampled", f"The backtest used {MOST_BACKTESTED:,} of the {len(homes):,} households."))
    outlook = Outlook(
        median=figures[0],
        low=figures[1],
        high=figures[2],
        mean=figures[3],
        total_reach=total_half_width,
        basis=pd.Series(basis, dtype="str"),
        is_supported=is_supported,
    )
    return Forecast(readings, whole, outlook, test, calibration, survey, rows, seed, (*about_ids, *findings))


@one_blas_thread()
def _forecast_block(
    weights: Mapping[str, float], calibration: Calibration, is_supported: Flags, seed: int, panel: Panel
) -> BlockForecast:
    fitted = Forecasters(panel, seed)
    median = np.sum([weight * fitted.forecast(model) for model, weight in weights.items()], axis=0)
    low, high = median + calibration.error_quantiles[:, None] * fitted.spread
    return BlockForecast(
        figures=np.maximum([median, low, high, median + fitted.skew], fitted.floor),
        total_half_width=calibration.total_half_width * fitted.spread[:, is_supported].sum(axis=1),
        common_factors=np.average(fitted.factors, axis=0, weights=fitted.annual_level[:, 0] + 1e-9),
    )


def _get_temperature_findings(temperature: Temperature, is_used: bool) -> list[Finding]:
    if is_used:
        return list(temperature.findings)
    message = (
        "The temperatures are not used. They must cover 14 days of the readings and, for a forecast of more than a "
        "month, at least ten months of the year before it starts."
    )
    return [Finding("no-temperature", message, warning=True)]


def _origin(readings: Readings, unit: str, settings: ForecastSettings) -> tuple[np.datetime64, list[Finding]]:
    """The period after the last that is mostly covered."""
    if settings.origin:
        origin = np.datetime64(settings.origin, "D").astype(f"datetime64[{unit}]")
        if not len(readings.before(origin).home) or origin > shift_period(readings.span[1].astype(origin.dtype), 1):
            raise InputError(
                "unknown-setting", "The origin must lie within the readings, from {} to {}.".format(*readings.span)
            )
        return origin, []
    whole = readings.only(readings.covered >= 0.5) if (readings.covered >= 0.5).any() else readings
    ends = np.zeros(len(readings.ids), int)
    np.maximum.at(ends, whole.home, whole.first_day + whole.days)
    end = np.datetime64(int(np.quantile(ends[ends > 0], 1 - _STILL_READ, method="higher")), "D")
    origin = shift_period(end, 15 if unit == "M" else 0).astype(f"datetime64[{unit}]")
    late = int((ends > shift_period(origin, 1).astype("datetime64[D]").astype(int)).sum())
    message = (
        f"Forecasts start at {origin}, where most readings end. {counted(late, 'household')} have later ones, "
        "which are not used."
    )
    return origin, [Finding("late-readings", message, warning=True)] * bool(late)


def _joined(readings: Readings, survey: Survey | None) -> tuple[Readings, Ints, tuple[Finding, ...]]:
    """Add the survey's households that have no readings, and give each household its row in the survey."""
    rows = np.full(len(readings.ids), -1)
    if survey is None:
        return readings, rows, ()
    try:
        found = match(readings, survey)
    except InputError as error:
        return readings, rows, (Finding(error.code, f"{error} So the survey is not used.", warning=True),)
    known = np.flatnonzero(found.home_of_row >= 0)[::-1]
    rows[found.home_of_row[known]] = known
    unread = survey.ids[(found.home_of_row < 0) & survey.ids.notna()].drop_duplicates()
    # Unmatched ids change who is in a group or a total, and which forecasts come from answers alone.
    findings = tuple(replace(finding, warning=True) for finding in found.findings)
    return replace(readings, ids=(*readings.ids, *unread)), np.append(rows, unread.index).astype(int), findings


def _unchanging(panel: Panel) -> tuple[Ints, Floats]:
    """The households whose use, by the day or by the period, has always been the same, and that use ahead."""
    homes, amounts = [], []
    for past, ahead in ((1, panel.days[panel.past :]), (panel.days[: panel.past], np.ones(panel.horizon))):
        use = panel.use * past
        mean = mean_known(use, 1)
        same = np.flatnonzero(
            panel.has_history & (np.nan_to_num(np.abs(use - mean)) <= 1e-9 * np.abs(mean)).all(axis=1)
        )
        homes.append(same)
        amounts.append(mean[same] * ahead)
    return np.concatenate(homes), np.vstack(amounts)
