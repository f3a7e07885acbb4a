"""ARIMA for many short series: orders chosen by AICc, coefficients by conditional least squares.

A gap is stepped over with the model's own prediction, so it counts neither as a zero nor as evidence.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.learners.kernels import kernel

# The orders p, d and q that are tried.
ORDERS = np.array([(0, 0, 0), (1, 0, 0), (1, 0, 1), (2, 0, 1), (0, 1, 0), (0, 1, 1), (1, 1, 1), (0, 1, 2)])
_STEPS, _EDGE = 25, 0.99


def fit_arimas(table: Floats, orders: Ints = ORDERS) -> tuple[Ints, Floats]:
    """For each row, return d, and the mean, two AR and two MA coefficients of the best of the `orders`."""
    fits = [_fit(np.ascontiguousarray(series), orders) for series in table]
    return np.array([d for d, _ in fits]), np.array([model for _, model in fits])


@kernel()
def arima_forecasts(table: Floats, ds: Ints, models: Floats, rows: Ints, origins: Ints, horizon: int) -> Floats:
    """Forecast each of these rows from its origin."""
    forecasts = np.empty((len(rows), horizon))
    for at in range(len(rows)):
        series, predictions = np.full(origins[at] + horizon, np.nan), np.empty(origins[at] + horizon)
        for step in range(origins[at]):
            series[step] = table[rows[at], step]
        _predict(series, ds[rows[at]], models[rows[at]], predictions)
        for step in range(horizon):
            forecasts[at, step] = predictions[origins[at] + step]
    return forecasts


def one_step(table: Floats, ds: Ints, models: Floats) -> Floats:
    """Each value's prediction from those before it."""
    predictions = np.empty(table.shape)
    for series, d, model, own in zip(np.ascontiguousarray(table), ds, models, predictions, strict=True):
        _predict(series, d, model, own)
    return predictions


@kernel()
def _fit(series: Floats, orders: Ints) -> tuple[int, Floats]:
    count, mean = np.sum(~np.isnan(series)) - 1, np.nanmean(series)
    least, best_d, best = np.inf, 0, np.array([mean, 0, 0, 0, 0])
    for p, d, q in orders:
        free, size = np.array([False, p > 0, p > 1, q > 0, q > 1]), p + q + 2 - d
        if count > size + 2:
            model = np.array([mean, 0.5 * (p > 0) * (1 - d), 0, -0.5 * (q > 0) * d, 0])
            squares = _descend(series, d, model, np.flatnonzero(free))
            aicc = count * np.log(squares / count + 1e-300) + 2 * size * count / (count - size - 1)
            if aicc < least:
                least, best_d, best = aicc, d, model
    return best_d, best


@kernel()
def _predict(series: Floats, d: int, model: Floats, predictions: Floats) -> float:
    """Fill in each step's prediction from the steps before it, and return the sum of the squared errors."""
    mean, ar_1, ar_2, ma_1, ma_2 = model[0], model[1], model[2], model[3], model[4]
    base, started = mean, False
    last = before_last = error = earlier_error = squares = 0.0
    for at in range(len(series)):
        predictions[at] = base + ar_1 * last + ar_2 * before_last + ma_1 * error + ma_2 * earlier_error
        if not started and not np.isnan(series[at]):
            predictions[at], started, base = series[at], True, series[at] if d else mean
        value = predictions[at] if np.isnan(series[at]) else series[at]
        last, before_last, error, earlier_error = value - base, last, value - predictions[at], error
        base, squares = value if d else base, squares + error * error
    return squares


@kernel()
def _descend(series: Floats, d: int, model: Floats, free: Ints) -> float:
    """Gauss-Newton steps on the `free` coefficients, halved until they help and keep the model stable."""
    predictions, slopes, trial = np.empty(len(series)), np.empty((len(free), len(series))), model.copy()
    squares, system = _predict(series, d, model, predictions), np.empty((len(free), len(free) + 1))
    for _ in range(_STEPS if len(free) else 0):
        for one in range(len(free)):
            for at in range(5):
                trial[at] = model[at] + 1e-6 * (at == free[one])
            _predict(series, d, trial, slopes[one])
        system[:] = 0
        for at in range(len(series)):
            if not np.isnan(series[at]):
                for one in range(len(free)):
                    slope = (slopes[one, at] - predictions[at]) * 1e6
                    system[one, -1] += slope * (series[at] - predictions[at])
                    for other in range(len(free)):
                        system[one, other] += slope * (slopes[other, at] - predictions[at]) * 1e6
        for one in range(len(free)):
            system[one, one] += 1e-6 * squares + 1e-300
            for other in range(len(free)):
                share = system[other, one] / system[one, one] * (other != one)
                for at in range(len(free) + 1):
                    system[other, at] -= share * system[one, at]
        lower, length = np.inf, 2.0
        while lower >= squares and length > 0.02:
            length /= 2
            for one in range(len(free)):
                trial[free[one]] = model[free[one]] + length * system[one, -1] / system[one, one]
            if _is_stable(trial[1], trial[2]) and _is_stable(-trial[3], -trial[4]):
                lower = _predict(series, d, trial, predictions)
        if lower >= squares:
            break
        gain, squares = 1 - lower / squares, lower
        for one in free:
            model[one] = trial[one]
        if gain < 1e-5:
            break
    return squares


@kernel()
def _is_stable(first: float, second: float) -> bool:
    return abs(second) < _EDGE and second + abs(first) < _EDGE
