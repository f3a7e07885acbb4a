"""Which columns are heating or cooling settings, and which homes are heated to less than a safe temperature."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.intake.column import Column, Kind
from engine.intake.vocabulary import words


@dataclass(frozen=True, kw_only=True)
class TemperatureScale:
    """`min_setting` to `max_setting` is what a room thermostat can show. Advice stays within the two safe values."""

    min_setting: float
    max_setting: float
    min_safe: float
    max_safe: float


# 18 °C is the minimum in the WHO's Housing and Health Guidelines (2018). 26 °C is EN 15251's limit for category II.
CELSIUS = TemperatureScale(min_setting=5, max_setting=35, min_safe=18, max_safe=26)
FAHRENHEIT = TemperatureScale(min_setting=40, max_setting=99, min_safe=64, max_safe=79)
# The rest may be typing errors, or a code such as 0 for "off".
MIN_SHARE_IN_RANGE = 0.75
# A column that never exceeds this counts thermostats or gives the position of a dial.
MAX_DIAL_POSITION = 15

_THERMOSTAT = re.compile(r"thermostat|set ?point")
_TEMPERATURE = re.compile(r"temp")
_CLIMATE = re.compile(
    r"degree days?|\b[hc]dd\b|outdoor|outside|external|exterior|ambient|weather|climate|design|dry bulb|ground"
    r"|\b(base|balance( point)?) temp"
)
_OTHER_EQUIPMENT = re.compile(r"water|boiler|\bflow\b|oven|fridge|freezer|refrigerator|wash|pool|hot tub")
_COOLING = re.compile(r"summer|cool|ac\b|air ?con")
_HEATING = re.compile(r"winter|heat|thermostat|^temp(home|gone|nite)")
_SETBACK = re.compile(r"night|nite|gone|away|setback|asleep|sleep|unoccupied|\b(no one|nobody)\b")


@dataclass(frozen=True, kw_only=True)
class Thermostat:
    """`is_setback` marks a setting for the night or for an empty home."""

    is_heating: bool
    is_setback: bool
    scale: TemperatureScale


def is_temperature(column: Column) -> bool:
    """Whether the column is a number that is named as a temperature or a setting of any kind."""
    text = words(column.meaning)
    return column.kind is Kind.NUMBER and bool(_THERMOSTAT.search(text) or _TEMPERATURE.search(text))


def detect_thermostat(column: Column) -> Thermostat | None:
    """Return what kind of room setting the column is, if both its words and its values say that it is one."""
    scale = _detect_scale(column)
    if scale is None:
        return None
    for text in (words(column.meaning), words(column.name), words(column.described)):
        if _OTHER_EQUIPMENT.search(text) or (_CLIMATE.search(text) and not _THERMOSTAT.search(text)):
            return None
        if (_THERMOSTAT.search(text) or _TEMPERATURE.search(text)) and (_COOLING.search(text) or _HEATING.search(text)):
            return Thermostat(is_heating=not _COOLING.search(text), is_setback=bool(_SETBACK.search(text)), scale=scale)
    return None


def find_min_safe_settings(columns: Iterable[Column]) -> dict[str, float]:
    """Return the lowest safe value of each daytime heating setting, in its own unit, by column name."""
    min_safe_settings = {}
    for column in columns:
        thermostat = detect_thermostat(column)
        if thermostat and thermostat.is_heating and not thermostat.is_setback:
            min_safe_settings[column.name] = thermostat.scale.min_safe
    return min_safe_settings


def mark_cold_homes(settings: Mapping[str, Floats], min_safe_settings: Mapping[str, float], row_count: int) -> Flags:
    """Mark the homes that gave a daytime heating setting, and none that is safe.

    `settings` holds arrays of shape (row_count,) by column name, with NaN for no answer. It may lack any column.
    """
    has_cold_setting = np.zeros(row_count, bool)
    has_safe_setting = np.zeros(row_count, bool)
    for name in min_safe_settings.keys() & settings.keys():
        has_cold_setting |= settings[name] < min_safe_settings[name]
        has_safe_setting |= settings[name] >= min_safe_settings[name]
    return has_cold_setting & ~has_safe_setting


def _detect_scale(column: Column) -> TemperatureScale | None:
    if column.kind is not Kind.NUMBER or not len(column.scale) or column.scale[-1] <= MAX_DIAL_POSITION:
        return None
    counts = column.counts[: len(column.scale)]
    for scale in (CELSIUS, FAHRENHEIT):
        is_in_range = (column.scale >= scale.min_setting) & (column.scale <= scale.max_setting)
        if counts[is_in_range].sum() >= MIN_SHARE_IN_RANGE * counts.sum():
            return scale
    return None
