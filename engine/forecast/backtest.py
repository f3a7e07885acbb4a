"""Forecast again from past origins. The earlier ones choose the blend, and the later ones judge it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.batch import Progress
from engine.forecast.annual import MONTH_COUNT, find_supported_periods
from engine.forecast.models import Forecasters
from engine.forecast.panel import MAX_PERSISTENCE_DAYS, Panel
from engine.forecast.settings import BLEND, TITLES

# The blend to beat. Another must cut the error by `_WORTH_CHANGING` for each whole share that it moves, and by
# more where there are few errors to go by.
USUAL_BLEND = {"pooled": 0.5, "level": 0.25, "hybrid": 0.25, "arima": 0.0, "naive": 0.0}
_WORTH_CHANGING = 0.04
_ORIGINS = 6
_LEAST_HISTORY = {"D": (14, 42), "M": (3, 12)}


@dataclass(frozen=True, eq=False)
class Trial:
    """One origin: `homes` had a history then, and `actual` is their kWh since, NaN if unknown or not forecast."""

    origin: int
    homes: Ints
    forecasters: Forecasters
    actual: Floats
    forecasts: dict[str, Floats]

    def forecast(self, weights: Mapping[str, float]) -> Floats:
        for model in weights.keys() - self.forecasts.keys():
            self.forecasts[model] = self.forecasters.forecast(model)
        return sum((weight * self.forecasts[model] for model, weight in weights.items()), np.zeros(self.actual.shape))

    def forecast_mean(self, weights: Mapping[str, float]) -> Floats:
        return np.maximum(self.forecast(weights) + self.forecasters.skew, self.forecasters.floor)


@dataclass(frozen=True, eq=False)
class Backtest:
    """`earlier` trials know only what came before the first of the `later` ones."""

    earlier: Sequence[Trial]
    later: Sequence[Trial]
    trials: Sequence[Trial]
    weights: Mapping[str, float]

    def figures(self, forecast: Callable[[Trial], Floats]) -> dict[str, float]:
        """MAPE leaves out actual zeros, where it has no meaning. WAPE is the sum of the errors over the sum of use."""
        actual, predicted = (
            np.concatenate([one.ravel() for one in each])
            for each in zip(*((one.actual, forecast(one)) for one in self.later), strict=True)
        )
        actual, predicted = actual[~np.isnan(actual)], predicted[~np.isnan(actual)]
        errors, some = np.abs(actual - predicted), actual != 0
        return {
            "wape": errors.sum() / np.abs(actual).sum() if some.any() else np.nan,
            "mape": float(np.mean(errors[some] / np.abs(actual[some]))) if some.any() else np.nan,
            "rmse": float(np.sqrt(np.mean(errors**2))),
            "r": float(np.corrcoef(actual, predicted)[0, 1])
            if actual.std() > 1e-9 and predicted.std() > 1e-9
            else np.nan,
        }

    def comparison(self, seed: int, progress: Progress) -> pd.DataFrame:
        """The paper's Tables 5 and 6 and the effect of the answers, on the later origins."""
        ways: dict[tuple[str, str], Callable[[Trial], Floats]] = {
            (name, title): lambda trial, weights=self.weights if name == BLEND else {name: 1.0}: trial.forecast(weights)  # type: ignore[misc]
            for name, title in TITLES.items()
        }
        ways["hybrid-outliers", "The hybrid, outliers pulled in"] = lambda one: (
            one.forecasters.without_outliers().forecast("hybrid")
        )
        if self.later and self.later[0].forecasters.panel.answers is not None:
            ways["hybrid-no-answers", "The hybrid, without the answers"] = lambda one: Forecasters(
                replace(one.forecasters.panel, answers=None), seed
            ).forecast("hybrid")
        rows = []
        for (name, title), way in ways.items() if self.later else ():
            rows.append({"model": name, "title": title, **self.figures(way)})
            progress(len(rows) / len(ways))
        return pd.DataFrame(rows, columns=["model", "title", "wape", "mape", "rmse", "r"])


def backtest(
    whole: Panel, homes: Ints, panel_at: Callable[[int], Panel], model: str, seed: int, progress: Progress
) -> Backtest:
    """`panel_at` gives what was known at a past period. Only `homes` are tried."""
    least, wanted = _LEAST_HISTORY[whole.unit]
    first = int(np.clip(whole.past - _ORIGINS, least, wanted))
    gap = int(np.clip((whole.past - first) // _ORIGINS, 1, max(whole.horizon, 7 if whole.unit == "D" else 1)))
    kwh = np.pad(whole.use * whole.days[: whole.past], ((0, 0), (0, whole.horizon)), constant_values=np.nan)
    weights, trials = USUAL_BLEND if model == BLEND else {model: 1.0}, []
    for origin in range(whole.past - gap, first - 1, -gap)[:_ORIGINS][::-1]:
        panel = panel_at(origin)
        tried = homes[panel.has_history[homes]]
        actual = np.where(find_supported_periods(panel.of(tried)), kwh[tried, origin : origin + whole.horizon], np.nan)
        if not np.isnan(actual).all():
            trials.append(Trial(origin, tried, Forecasters(panel.of(tried), seed), actual, {}))
            trials[-1].forecast(weights)
        progress(len(trials) / _ORIGINS)
    later = trials[len(trials) // 2 :]
    earlier = [
        replace(one, actual=np.where(one.origin + np.arange(whole.horizon) < later[0].origin, one.actual, np.nan))
        for one in trials[: len(trials) // 2]
    ]
    if model == BLEND:
        # Repeating the last week, or the last month of a partial year, ignores the time of year.
        is_naive_valid = whole.horizon <= MAX_PERSISTENCE_DAYS if whole.unit == "D" else first >= MONTH_COUNT
        weights = _best_blend(earlier, [name for name in USUAL_BLEND if is_naive_valid or name != "naive"])
    return Backtest(earlier, later, trials, weights)


def _best_blend(trials: Sequence[Trial], names: Sequence[str]) -> dict[str, float]:
    """Among all blends in quarters."""
    usual = np.array([USUAL_BLEND[name] for name in names])
    misses = np.hstack(
        [
            np.empty((len(names), 0)),
            *([(one.forecasts[name] - one.actual)[~np.isnan(one.actual)] for name in names] for one in trials),
        ]
    )
    blends = np.array(
        [np.bincount(picks, minlength=len(names)) / 4 for picks in combinations_with_replacement(range(len(names)), 4)]
    )
    errors = np.array([np.abs(blend @ misses).sum() + 1e-9 for blend in blends])
    best = blends[
        np.argmin(
            errors * (1 + (_WORTH_CHANGING + 2 / np.sqrt(1 + misses.shape[1])) * np.abs(blends - usual).sum(axis=1) / 2)
        )
    ]
    return {name: float(weight) for name, weight in zip(names, best, strict=True) if weight}
