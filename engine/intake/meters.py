"""What a meter's numbers are: their unit, their resolution, and whether they count up."""

import re

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.intake.vocabulary import words
from engine.problems import Finding, InputError, listing, quoted

KWH_PER_UNIT = {"Wh": 0.001, "kWh": 1.0, "MWh": 1000.0}
KW_PER_UNIT = {"W": 0.001, "kW": 1.0}
UNITS = [*KWH_PER_UNIT, *KW_PER_UNIT]
_WILDEST_RISE = 100
# More than a home, or a small block of them, draws on average.
_IMPLAUSIBLE_KW = 30
_SPELT_OUT = {"watt hours?": "wh", "watts?": "w", "kilowatts?": "kw"}


def unit_in(name: str) -> str | None:
    """Return the unit that a column's name gives."""
    text = words(re.sub(r"(?i)(?<![a-z])(kw|mwh)(?![a-z])", lambda unit: unit[0].lower(), name))
    for spelling, unit in _SPELT_OUT.items():
        text = re.sub(rf"\b{spelling}\b", unit, text)
    return next((unit for unit in ("kWh", "MWh", "Wh", "kW", "W") if unit.lower() in text.split()), None)


def named_unit(text: str) -> str:
    if unit := next((unit for unit in UNITS if unit.casefold() == text.strip().casefold()), None):
        return unit
    raise InputError("unknown-setting", f"The unit is {listing(UNITS, last='or')}, not {quoted(text)}.")


def kwh_per_unit(unit: str, step_seconds: float) -> float:
    """A power is taken as the mean over one step."""
    return KWH_PER_UNIT.get(unit) or KW_PER_UNIT[unit] * step_seconds / 3600


def resolution(readings: Floats) -> float:
    """Return the largest round step, such as 10 or 0.05, of which nearly all readings are multiples."""
    sample = np.abs(readings[~np.isnan(readings)][:20_000])
    top = int(np.log10(sample.max(initial=0) or 1))
    for step in (factor * 10.0**power for power in range(top, top - 7, -1) for factor in (5, 2.5, 2, 1)):
        if np.mean(np.abs(sample / step - np.round(sample / step)) < 1e-6) >= 0.99 and (sample >= step).any():
            return float(f"{step:.3g}")
    return 10.0 ** (top - 6)


def guessed_unit(name: str, per_second: float) -> tuple[str, Finding]:
    """Wh or kWh, by the size of a usual reading."""
    unit = "Wh" if 3600 * per_second > _IMPLAUSIBLE_KW else "kWh"
    message = f"{name} names no unit; going by its size it is read as {unit}. Set the unit if that is wrong."
    return unit, Finding("guessed-unit", message, (name,), warning=True)


def counts_up(readings: Floats, follows: Flags | None = None, named: bool = False) -> bool:
    """Whether readings in time order are a register's: they hardly ever fall, and are large beside their rises.

    `follows` marks the neighbours that are of one meter. `named` says that the column's name suggests a register.
    """
    steps = np.diff(readings) if follows is None else np.diff(readings)[follows]
    up, down = int((steps > 0).sum()), int((steps < 0).sum())
    if up < 2 - named or down > min(0.02 * len(steps), 0.1 * up) + named * (up > 2):
        return False
    # A few bills can rise in a row by chance, though not by so small a part of themselves.
    return bool(named or up >= 12 or np.median(readings) > 50 * np.median(steps[steps > 0]))


def rises(register: Floats, follows: Flags | None = None, seconds: Ints | int = 1) -> Floats:
    """The use between readings. A fall, or a wild leap such as the return from a false zero, is unknown."""
    steps = np.diff(register).round(9)
    rates = steps / np.maximum(seconds, 1)
    ups = rates[(steps > 0) & (True if follows is None else follows)]
    usual = np.quantile(ups, 0.9, method="lower") if len(ups) else 0
    return np.where((steps >= 0) & (rates <= _WILDEST_RISE * usual), steps, np.nan)
