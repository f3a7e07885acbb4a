"""Hourly comfort limits: fixed, or following the running mean of the outdoor temperature."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats

STATIC = "static"
_MEMORY, _DAYS_REMEMBERED = 0.8, 30
_DAY_HOURS = range(7, 23)


@dataclass(frozen=True)
class _Adaptive:
    """The neutral temperature is `slope` times the running mean, plus `level`. `static` is for outside its range."""

    slope: float
    level: float
    below: float
    above: float
    lower_from: float
    upper_from: float
    up_to: float
    static: tuple[float, float]


ADAPTIVE = {
    "EN 15251 III": _Adaptive(0.33, 18.8, 4, 4, 15, 10, 30, (18, 27)),
    "EN 15251 II": _Adaptive(0.33, 18.8, 3, 3, 15, 10, 30, (20, 26)),
    "EN 16798 III": _Adaptive(0.33, 18.8, 5, 4, 10, 10, 30, (18, 27)),
    "EN 16798 II": _Adaptive(0.33, 18.8, 4, 3, 10, 10, 30, (20, 26)),
    "ASHRAE 55 80%": _Adaptive(0.31, 17.8, 3.5, 3.5, 10, 10, 33.5, (19, 27)),
    "ASHRAE 55 90%": _Adaptive(0.31, 17.8, 2.5, 2.5, 10, 10, 33.5, (20, 26)),
    "Perez-Fargallo 80%": _Adaptive(0.678, 13.51, 4, 4, 6.5, 6.5, 20, (17, 27)),
}


def running_mean(outdoor_c: Floats) -> Floats:
    """For each day, of the days before it. The year wraps round."""
    days, weights = outdoor_c.reshape(-1, 24).mean(axis=1), _MEMORY ** np.arange(_DAYS_REMEMBERED)
    return np.convolve(np.concatenate([days[-_DAYS_REMEMBERED:], days[:-1]]), weights / weights.sum(), "valid")


def adaptive_limits(outdoor_c: Floats, model: str, hold: bool) -> tuple[Floats, Floats]:
    """Outside its range a model either `hold`s its last limit, or gives way to its static one."""
    one, mean = ADAPTIVE[model], np.repeat(running_mean(outdoor_c), 24)
    low = one.slope * mean.clip(one.lower_from, one.up_to) + one.level - one.below
    high = one.slope * mean.clip(one.upper_from, one.up_to) + one.level + one.above
    if hold:
        return low, high
    return np.where(mean < one.lower_from, one.static[0], low), np.where(mean > one.up_to, one.static[1], high)


def static_limits(hours: int, day_c: float, night_c: float, top_c: float) -> tuple[Floats, Floats]:
    return np.where(np.isin(np.arange(hours) % 24, _DAY_HOURS), float(day_c), night_c), np.full(hours, float(top_c))
