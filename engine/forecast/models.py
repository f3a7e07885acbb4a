"""The forecasters. All but the naive one work on use with its seasonal factors taken out."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.forecast.levels import LAST, LATEST, LEVEL, LONG_RUN, MEAN, SPREAD, summaries
from engine.forecast.panel import FEWEST, Panel
from engine.forecast.seasons import fit_seasonality, mean_known
from engine.forecast.spread import estimate_relative_spread
from engine.learners.arima import arima_forecasts, fit_arimas, one_step

OUTLIER_TOLERANCE = 0.1
_SAMPLES = {"svr": 1_200, "tree": 5_000, "forest": 5_000}
_HOMES_TO_POOL, _ROWS_AT_ONCE = 10, 20_000
_LATEST_SHARE, _LATEST_FADES = 0.6, {"D": 6, "M": 2}
# A reading whose factor is below this share of the household's mean factor carries no information on the level.
MIN_INFORMATIVE_FACTOR = 0.15
# A deviation from the annual level persists in proportion to the season up to this multiple of the latest factor, and
# as a constant amount beyond it. Otherwise 2 therms more in August would add a quarter to the whole winter.
MAX_DEVIATION_GAIN = 1.3
NONSEASONAL_ERROR_SHARE = 0.11  # of a monthly error; fitted with the constants of spread.py
PERIODS_PER_YEAR = {"D": 365, "M": 12}
RECENT_PERIOD_COUNT = {"D": 28, "M": 3}


class Forecasters:
    """For households that all have a history. Forecasts are households by the horizon, in kWh a period."""

    def __init__(self, panel: Panel, seed: int) -> None:
        self.panel = panel
        self._seed = seed
        # Multiplicative factors need non-negative use, so a household that exports is shifted up, in kWh a day.
        self._offset = -2 * np.nanmin(panel.use, axis=1, keepdims=True).clip(max=0)
        self._shifted_use = panel.use + self._offset
        self.seasonality = fit_seasonality(self._shifted_use, panel)
        self.factors = self.seasonality.factors
        self._use = _remove_seasonality(self._shifted_use, self.factors[:, : panel.past])
        self._homes = np.arange(len(panel.use))
        self.recent = self._recent(self._use)
        self._future = self.factors[:, panel.past :] * panel.days[panel.past :]
        self.floor = np.where(self._offset > 0, -np.inf, 0)

    def forecast(self, model: str) -> Floats:
        future_days = self.panel.days[self.panel.past :]
        if model == "naive":
            return self._last_season() * future_days
        learner, on_arima = {"hybrid": ("svr", True), "arima-forest": ("forest", True)}.get(model, (model, False))
        if learner in _SAMPLES:
            adjusted = self._learnt(learner, on_arima)
        else:
            adjusted = (
                self._arima if model == "arima" else self._pooled() if model == "pooled" else self._level(self.recent)
            )
        adjusted = self.annual_level + self._persistence * (adjusted - self.annual_level)
        kwh: Floats = np.maximum(adjusted * self._future - self._offset * future_days, self.floor)
        return kwh

    @cached_property
    def annual_level(self) -> Floats:
        """Use over the sum of its factors in each household's latest year of readings; shape (household_count, 1)."""
        is_known = ~np.isnan(self._shifted_use)
        is_included = is_known & (is_known[:, ::-1].cumsum(axis=1)[:, ::-1] <= PERIODS_PER_YEAR[self.panel.unit])
        total_use = np.sum(self._shifted_use, axis=1, where=is_included, keepdims=True)
        total_factor = np.sum(self.factors[:, : self.panel.past], axis=1, where=is_included, keepdims=True)
        level: Floats = total_use / np.maximum(total_factor, 1e-9)
        return level

    @cached_property
    def _seasonal_change(self) -> Floats:
        """Each future period's factor over the mean factor of the household's latest readings, weekdays aside."""
        past = self.panel.past
        is_known = ~np.isnan(self._use)
        is_recent = is_known & (is_known[:, ::-1].cumsum(axis=1)[:, ::-1] <= RECENT_PERIOD_COUNT[self.panel.unit])
        slow_factors = self.seasonality.slow_factors
        change: Floats = slow_factors[:, past:] / np.mean(slow_factors[:, :past], 1, where=is_recent, keepdims=True)
        return change

    @property
    def _persistence(self) -> Floats:
        """The share of the latest deviation from the annual level that remains in each future period."""
        persistence: Floats = np.minimum(MAX_DEVIATION_GAIN / self._seasonal_change, 1)
        return persistence

    @cached_property
    def spread(self) -> Floats:
        """The scale of each forecast's error in kWh, which the backtest calibrates."""
        scale = self._scale(self.recent)[:, None]
        relative_spread = estimate_relative_spread(
            self.panel, self._shifted_use, self.seasonality, self.recent[:, [SPREAD]] / scale, self._seasonal_change
        )
        magnitude = (self.annual_level + self._persistence * (scale - self.annual_level)) * self._future
        if self.panel.unit == "M":
            flat_magnitude = mean_known(self._shifted_use, 1) * self.panel.days[self.panel.past :]
            magnitude += NONSEASONAL_ERROR_SHARE * (flat_magnitude - magnitude)
        spread: Floats = relative_spread * magnitude
        return spread

    @property
    def skew(self) -> Floats:
        """A forecast is a median. Add this for a mean, which is what totals need."""
        # A month is already a sum, whose mean and median differ little.
        skew: Floats = (self.recent[:, [MEAN]] - self.recent[:, [LEVEL]]) * self._future * (self.panel.unit == "D")
        return skew * self._persistence

    @property
    def varies(self) -> Flags:
        varies: Flags = np.nanmax(self.panel.use, axis=1) > np.nanmin(self.panel.use, axis=1)
        return varies

    def without_outliers(self) -> Forecasters:
        """The paper's step: a past reading over 10% from ARIMA's prediction of it is pulled in to 10%."""
        predicted = one_step(self._use, *self._arimas)
        reach = OUTLIER_TOLERANCE * np.abs(predicted)
        cleaned = np.clip(self._use, predicted - reach, predicted + reach) * self.factors[:, : self.panel.past]
        cleaned = np.where(np.isnan(cleaned), self.panel.use, cleaned - self._offset)
        return Forecasters(replace(self.panel, use=cleaned), self._seed)

    def _recent(self, use: Floats) -> Floats:
        return summaries(use, self._homes, np.full(len(use), self.panel.past), self.panel.unit)

    def _level(self, recent: Floats) -> Floats:
        share = _LATEST_SHARE * np.exp(-np.arange(self.panel.horizon) / _LATEST_FADES[self.panel.unit])
        level: Floats = recent[:, [LEVEL]] * (1 - share) + recent[:, [LATEST]] * share
        return level

    def _pooled(self) -> Floats:
        """Everyone's ups and downs are taken out, so a long history gives the level, and put back as they are now."""
        means = mean_known(self._use, 1)
        shares = pd.DataFrame(self._use[means[:, 0] > 0] / means[means[:, 0] > 0])
        common = shares.median().where(shares.count() >= _HOMES_TO_POOL).clip(lower=0.1).ffill().bfill().fillna(1)
        window = 7 if self.panel.unit == "D" else 1
        now, smooth = (
            float(common.iloc[-window:].mean()),
            common.rolling(window, center=True, min_periods=1).mean().to_numpy(),
        )
        return self._level(self._recent(self._use / smooth)) * now

    def _last_season(self) -> Floats:
        """The last known use on the same weekday, or in the same month, or else the last known use."""
        panel, season = self.panel, 7 if self.panel.unit == "D" else 12
        places = np.where(np.isnan(panel.use), -1, np.arange(panel.past))
        phases = (np.arange(panel.past) - panel.past) % season
        last = np.array([places[:, phases == step % season].max(axis=1, initial=-1) for step in range(panel.horizon)]).T
        return np.take_along_axis(panel.use, np.where(last < 0, places.max(axis=1, keepdims=True), last), axis=1)

    @cached_property
    def _arimas(self) -> tuple[Ints, Floats]:
        return fit_arimas(self._use)

    @cached_property
    def _arima(self) -> Floats:
        return arima_forecasts(
            self._use, *self._arimas, self._homes, np.full(len(self._homes), self.panel.past), self.panel.horizon
        )

    def _learnt(self, learner: str, on_arima: bool) -> Floats:
        """One model for all households, learnt from forecasts made at random moments in their past."""
        panel, rng, count = self.panel, np.random.default_rng(self._seed), _SAMPLES[learner]
        baseline = self._arima if on_arima else np.zeros((len(self._homes), panel.horizon))
        draws = [
            rng.integers(low, max(high, low + 1), 3 * count)
            for low, high in (
                (0, len(self._homes)),
                (FEWEST[panel.unit], panel.past),
                (0, min(panel.horizon, panel.past)),
            )
        ]
        homes, origins, steps = pd.DataFrame(np.transpose(draws)).drop_duplicates().to_numpy().T
        usable = origins + steps < panel.past
        usable[usable] = ~np.isnan(self._use[homes[usable], (origins + steps)[usable]])
        homes, origins, steps = (one[usable][:count] for one in (homes, origins, steps))
        recent = summaries(self._use, homes, origins, panel.unit)
        known = ~np.isnan(recent[:, LEVEL])
        if known.sum() < 20:
            return baseline if on_arima else self._level(self.recent)
        homes, origins, steps, recent = homes[known], origins[known], steps[known], recent[known]
        own = (
            arima_forecasts(self._use, *self._arimas, homes, origins, panel.horizon)[np.arange(len(homes)), steps]
            if on_arima
            else np.zeros(len(homes))
        )
        left = (self._use[homes, origins + steps] - own) / self._scale(recent)
        predict = _fitted(learner, self._inputs(homes, origins, steps, recent, own), left.clip(-3, 4), self._seed)

        homes, steps = np.indices(baseline.shape).reshape(2, -1)
        forecast = baseline.flatten()
        for part in np.array_split(np.arange(len(homes)), 1 + len(homes) // _ROWS_AT_ONCE):
            recent = self.recent[homes[part]]
            inputs = self._inputs(homes[part], np.full(len(part), panel.past), steps[part], recent, forecast[part])
            forecast[part] += predict(inputs) * self._scale(recent)
        return forecast.reshape(baseline.shape)

    def _inputs(self, homes: Ints, origins: Ints, steps: Ints, recent: Floats, baseline: Floats) -> Floats:
        panel, scale, target = self.panel, self._scale(recent), origins + steps
        levels = (recent[:, [LEVEL, LATEST, LONG_RUN, MEAN, LAST]] - baseline[:, None]) / scale[:, None]
        inputs = [
            *levels.clip(-2, 3).T,
            (recent[:, SPREAD] / scale).clip(0, 1),
            np.log1p(steps) / np.log1p(panel.horizon) / 2,
        ]
        if panel.degree_days is not None:
            inputs += [*(panel.degree_days[:, target] - panel.degree_days[:, origins - 1]) / 15]
        # The time of year can be learnt only from a past that holds it.
        if panel.days[: panel.past].sum() > 450:
            inputs += [wave(np.pi * panel.months[target] / 6) / 4 for wave in (np.sin, np.cos)]
        return np.array([*inputs, *([] if panel.answers is None else panel.answers[homes].T)]).T

    @staticmethod
    def _scale(recent: Floats) -> Floats:
        scale: Floats = (np.abs(recent[:, MEAN]) + np.abs(recent[:, LONG_RUN]) + recent[:, SPREAD]) / 2 + 1e-9
        return scale


def _remove_seasonality(use: Floats, factors: Floats) -> Floats:
    """Return `use / factors`, with NaN for regular zeros, which would otherwise lower every estimate of the level."""
    mean_factors = np.mean(factors, axis=1, where=~np.isnan(use), keepdims=True)
    is_informative = factors > MIN_INFORMATIVE_FACTOR * mean_factors
    return use / np.where(is_informative, factors, np.nan)


def _fitted(learner: str, inputs: Floats, target: Floats, seed: int) -> Any:
    """Return the function that predicts."""
    if learner == "svr":
        from sklearn.metrics.pairwise import rbf_kernel
        from sklearn.svm import SVR

        model = SVR(C=0.5, epsilon=0.05, gamma=0.3).fit(inputs, target)
        if not len(model.support_):
            return model.predict
        vectors, weights = model.support_vectors_.astype(np.float32), model.dual_coef_[0].astype(np.float32)
        # As one matrix product this is many times as fast as the library's own loop.
        return lambda rows: (
            rbf_kernel(rows.astype(np.float32), vectors, gamma=model.gamma) @ weights + model.intercept_[0]
        )
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.tree import DecisionTreeRegressor

    leaf = max(2, min(40, len(target) // 20))
    if learner == "tree":
        return DecisionTreeRegressor(min_samples_leaf=leaf, random_state=seed).fit(inputs, target).predict
    return (
        RandomForestRegressor(60, min_samples_leaf=leaf // 2, max_features=0.4, random_state=seed)
        .fit(inputs, target)
        .predict
    )
