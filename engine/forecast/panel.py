"""All that is known at one origin: households' use by period, the weather, and their answers."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints, Moments
from engine.intake.readings.readings import Readings
from engine.intake.readings.temperature import Temperature

_HEATING_BELOW_C, _COOLING_ABOVE_C = 15.5, 21
_DAYS_OF_A_SPELL = 4
# Two annual harmonics are well determined while no gap in the days of the year is longer than this.
MAX_NORMALS_GAP_DAYS = 62
# The latest level and temperature are extrapolated this far without knowledge of the season.
MAX_PERSISTENCE_DAYS = 31
_KEPT = {"D": 3 * 366, "M": 120}
# The fewest periods that make a history.
FEWEST = {"D": 7, "M": 3}
_FEWEST_SPANS = 3
_EMPTY_DAYS = 28


@dataclass(frozen=True, eq=False)
class Panel:
    """`use` is households by past periods, in kWh a day. `periods` runs on over the horizon.

    `degree_days` is heating and cooling by all those periods. `answers` is households by a few coded inputs, and
    `spans` counts their readings.
    """

    use: Floats
    periods: Moments
    degree_days: Floats | None
    answers: Floats | None
    spans: Ints

    @property
    def unit(self) -> str:
        return np.datetime_data(self.periods.dtype)[0]

    @property
    def past(self) -> int:
        return int(self.use.shape[1])

    @property
    def horizon(self) -> int:
        return len(self.periods) - self.past

    @cached_property
    def days(self) -> Ints:
        days: Ints = np.diff(np.append(self.periods, shift_period(self.periods[-1], 1)).astype("datetime64[D]")).astype(
            int
        )
        return days

    @cached_property
    def months(self) -> Ints:
        """From 0 for January."""
        months: Ints = self.periods.astype("datetime64[M]").astype(int) % 12
        return months

    @cached_property
    def has_history(self) -> Flags:
        enough: Flags = (~np.isnan(self.use)).sum(axis=1) >= FEWEST[self.unit]
        enough &= self.spans >= _FEWEST_SPANS
        return enough

    def of(self, homes: Ints) -> Panel:
        return replace(
            self,
            use=self.use[homes],
            spans=self.spans[homes],
            answers=None if self.answers is None else self.answers[homes],
        )


def shift_period(period: np.datetime64, step_count: int) -> np.datetime64:
    """Return the day or month that is `step_count` of its own unit after `period`."""
    return np.datetime64(int(period.astype(int)) + step_count, "D" if period.dtype == "datetime64[D]" else "M")


def panel_at(
    readings: Readings, origin: np.datetime64, horizon: int, temperature: Temperature | None, answers: Floats | None
) -> Panel:
    """The origin is a day or a month. No period from it on is seen, nor its weather."""
    unit = np.datetime_data(origin.dtype)[0]
    earliest = readings.span[0].astype(origin.dtype) if len(readings.home) else origin
    first = min(max(earliest, shift_period(origin, -_KEPT[unit])), shift_period(origin, -1))
    periods = np.arange(first, shift_period(origin, horizon))
    degree_days = _degree_days(temperature.celsius, periods, origin) if temperature else None
    use = readings.daily_use(periods[:-horizon])
    # A long run of zeros before any use is the time before a household moved in, not one of its seasons.
    waiting = np.logical_and.accumulate(np.nan_to_num(use) == 0, axis=1)
    is_late = ((waiting & (use == 0)).sum(axis=1) * (1 if unit == "D" else 15) >= _EMPTY_DAYS) & ~waiting[:, -1]
    use[waiting & is_late[:, None]] = np.nan
    return Panel(use, periods, degree_days, answers, np.bincount(readings.home, minlength=len(use)))


def _degree_days(celsius: pd.Series, periods: Moments, origin: np.datetime64) -> Floats | None:
    """A day that is not known has the normal for its time of year, and just after the origin some of the last spell."""
    known = celsius[celsius.index < origin.astype("datetime64[D]")]
    days = np.arange(periods[0].astype("datetime64[D]"), shift_period(periods[-1], 1).astype("datetime64[D]"))
    seen, series = known.index.to_numpy().astype("datetime64[D]"), []
    if np.isin(seen, days).sum() < 14:
        return None
    days_of_year = np.unique(seen.astype(int) % 365)
    has_normals = np.diff(days_of_year, append=days_of_year[0] + 365).max() <= MAX_NORMALS_GAP_DAYS
    # Without normals the future would be constant, and would cancel the season that the readings show.
    if not has_normals and (days >= origin.astype("datetime64[D]")).sum() > MAX_PERSISTENCE_DAYS:
        return None
    for degrees in (
        (_HEATING_BELOW_C - known).clip(lower=0).to_numpy(),
        (known - _COOLING_ABOVE_C).clip(lower=0).to_numpy(),
    ):
        if has_normals:
            weights = np.linalg.lstsq(_waves(seen), degrees)[0]
            normals, spell = _waves(days) @ weights, (degrees - _waves(seen) @ weights)[-3:].mean()
        else:
            normals, spell = np.full(len(days), degrees[-14:].mean()), 0
        after = (days - seen[-1]).astype(int)
        normals = (normals + spell * np.exp(-after.clip(0) / _DAYS_OF_A_SPELL) * (after > 0)).clip(0)
        series.append(
            pd.Series(degrees, seen)
            .reindex(days)
            .fillna(pd.Series(normals, days))
            .groupby(days.astype(periods.dtype).astype(int))
            .mean()
        )
    return np.array(series)


def _waves(days: Moments) -> Floats:
    angles = 2 * np.pi * days.astype(int)[:, None] / 365.25 * [1, 2]
    return np.column_stack([np.ones(len(days)), np.cos(angles), np.sin(angles)])
