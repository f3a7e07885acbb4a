"""Typical years for the built-in places, generated from monthly figures, and the sun on a wall."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.intake.edits import find_column
from engine.intake.weather import HOURS, MONTH_DAYS, MONTH_OF_HOUR, Weather

_MONTH_OF_DAY = MONTH_OF_HOUR[::24]
_ALBEDO = 0.2
_AZIMUTH_STEP = 5
# How much of a day's departure from normal is left the next day.
_TEMPERATURE_MEMORY, _CLOUD_MEMORY = 0.7, 0.3
_CLEAREST_DAY = 0.78


@dataclass(frozen=True, eq=False)
class Climate:
    """Weather with the sun's place in the middle of each hour, in degrees; north is 0."""

    weather: Weather
    zenith: Floats
    azimuth: Floats
    _walls: dict[int, tuple[Floats, Floats, Floats]] = field(default_factory=dict)

    @property
    def sunny_side(self) -> float:
        return 0.0 if self.weather.latitude < 0 else 180.0

    def on_wall(self, facing: float, obstruction: float = 0) -> Floats:
        """W/m² on a wall. `obstruction` is a long building opposite, as its height over its distance."""
        facing = round(facing / _AZIMUTH_STEP) * _AZIMUTH_STEP % 360
        if facing not in self._walls:
            self._walls[facing] = self._unshaded(facing)
        direct, sky, profile = self._walls[facing]
        # The building hides the sun below its profile and a part of the sky, which it replaces with its own reflection.
        hidden, ground = obstruction / np.hypot(1, obstruction), _ALBEDO * self.weather.global_horizontal / 2
        total: Floats = direct * (profile >= obstruction) + sky * (1 - hidden) + ground * (1 + hidden)
        return total

    def _unshaded(self, facing: int) -> tuple[Floats, Floats, Floats]:
        from pvlib import atmosphere, irradiance

        weather, sun = self.weather, (self.zenith, self.azimuth)
        airmass = atmosphere.get_relative_airmass(self.zenith)
        with np.errstate(invalid="ignore", divide="ignore"):
            sky = irradiance.perez(
                90, facing, weather.diffuse_horizontal, weather.direct_normal, _above_the_air(), *sun, airmass
            )
        direct = irradiance.beam_component(90, facing, *sun, weather.direct_normal)
        across = np.maximum(np.cos(np.radians(self.azimuth - facing)), 1e-9)
        return direct, np.nan_to_num(sky), np.maximum(np.tan(np.radians(90 - self.zenith)), 0) / across


def climate_of(weather: Weather) -> Climate:
    return Climate(weather, *_sun(weather.latitude, weather.longitude, weather.utc_offset_hours))


def places() -> list[str]:
    return list(_normals())


def built_in(place: str) -> Climate:
    return _generated(find_column(place.replace("ó", "o"), places(), "built-in climate"))


@cache
def _normals() -> dict[str, dict[str, Any]]:
    return tomllib.loads(Path(__file__).with_name("places.toml").read_text("utf-8"))


@cache
def _generated(place: str) -> Climate:
    """Each month keeps its mean temperature, daily range, spread between days and sum of radiation."""
    from pvlib import irradiance
    from scipy.special import ndtri

    own, rng = _normals()[place], np.random.default_rng(0)
    latitude, longitude, offset = (own[name] for name in ("latitude", "longitude", "utc_offset_hours"))
    monthly = ("mean_c", "daily_range_k", "between_days_k", "sun_kwh_per_m2_day")
    mean, swing, spread, sunshine = np.array([own[name] for name in monthly])
    zenith, azimuth = _sun(latitude, longitude, offset)

    days = mean[_MONTH_OF_DAY] + spread[_MONTH_OF_DAY] * ndtri(_ranks_in_month(rng, _TEMPERATURE_MEMORY))
    solar_hour = (np.arange(HOURS) + 0.5 + longitude / 15 - offset) % 24
    # Coldest at about six, and warmest at three in the afternoon.
    rising = np.interp((solar_hour - 6) % 24, [0, 9, 24], [0, np.pi, 2 * np.pi])
    temperature = np.interp(np.arange(HOURS), 24 * np.arange(365) + 12, days) - swing[MONTH_OF_HOUR] / 2 * np.cos(
        rising
    )
    temperature += (mean - np.bincount(MONTH_OF_HOUR, temperature) / (24 * MONTH_DAYS))[MONTH_OF_HOUR]

    possible = _above_the_air() * np.maximum(np.cos(np.radians(zenith)), 0)
    clearness = 1000 * sunshine * MONTH_DAYS / np.bincount(MONTH_OF_HOUR, possible)
    by_day = _clouded(clearness[_MONTH_OF_DAY], _ranks_in_month(rng, _CLOUD_MEMORY))
    whole = possible * _clouded(np.repeat(by_day, 24), rng.random(HOURS))
    whole *= (1000 * sunshine * MONTH_DAYS / np.bincount(MONTH_OF_HOUR, whole))[MONTH_OF_HOUR]
    parts = irradiance.erbs(whole, zenith, np.arange(HOURS) // 24 + 1)
    weather = Weather(place, latitude, longitude, offset, temperature, whole, parts["dni"], parts["dhi"])
    return Climate(weather, zenith, azimuth)


def _clouded(clearness: Floats, shares: Floats) -> Floats:
    """Spread a mean clearness evenly, as far as an overcast and a clear sky allow."""
    spread: Floats = clearness + np.minimum(0.8 * clearness, _CLEAREST_DAY - clearness).clip(0) * (2 * shares - 1)
    return spread


def _ranks_in_month(rng: np.random.Generator, memory: float) -> Floats:
    """Evenly spread shares from 0 to 1 in each month, in an order where spells last some days."""
    spells = np.convolve(rng.normal(size=365 + 29), memory ** np.arange(30), "valid")
    ranks: Floats = (pd.Series(spells).groupby(_MONTH_OF_DAY).rank().to_numpy() - 0.5) / MONTH_DAYS[_MONTH_OF_DAY]
    return ranks


def _sun(latitude: float, longitude: float, utc_offset_hours: float) -> tuple[Floats, Floats]:
    from pvlib import solarposition

    times = pd.date_range("2001-01-01 00:30", periods=HOURS, freq="h", tz="UTC") - pd.Timedelta(hours=utc_offset_hours)
    position = solarposition.get_solarposition(times, latitude, longitude)
    return position["apparent_zenith"].to_numpy(), position["azimuth"].to_numpy()


def _above_the_air() -> Floats:
    from pvlib import irradiance

    radiation: Floats = irradiance.get_extra_radiation(np.arange(HOURS) // 24 + 1)
    return radiation
