"""Daily outdoor temperatures."""

import hashlib
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.intake import vocabulary
from engine.intake.decimals import NumberReader
from engine.intake.log import log_times
from engine.intake.table import Table
from engine.intake.times import DateOrder
from engine.problems import Finding, InputError, listing

_REAL_C = (-70, 60)


@dataclass(frozen=True, eq=False)
class Temperature:
    """`celsius` is indexed by day."""

    celsius: pd.Series
    findings: tuple[Finding, ...]

    @property
    def digest(self) -> str:
        return hashlib.sha256(pd.util.hash_pandas_object(self.celsius).to_numpy().tobytes()).hexdigest()


def read_temperature(table: Table, dates: DateOrder | None) -> Temperature:
    """Use the mean if a column gives it, or else the middle of the lowest and the highest, or the only temperature."""
    times, numbers = log_times(table, None, dates), NumberReader(table, None)
    values = {one.name: numbers.values(one)[0][one.codes] for one in table.columns if one.name not in times.columns}
    numeric = [name for name, own in values.items() if np.isnan(own).mean() < 0.5]
    named = [
        name
        for name in numeric
        if re.search(rf"{vocabulary.SENSORS['temperature'].pattern}|^t ?(avg|mean|min|max|g)$", vocabulary.words(name))
    ] or numeric
    means, ends = (
        [name for name in named if re.search(pattern, vocabulary.words(name))]
        for pattern in ("mean|av(g|erage)", "min|max|low|high")
    )
    chosen = means[:1] or (named if len(named) == 1 else ends if len(ends) == 2 else [])
    if not chosen:
        raise InputError(
            "no-temperature",
            f"Name one column of the temperature file mean_temp; it has {listing([*values]) or 'only dates'}.",
        )
    degrees = np.mean([np.where(np.abs(values[name]) < 900, values[name], np.nan) for name in chosen], axis=0)
    in_fahrenheit = bool(
        re.search(r"\b(f|fahrenheit)$", vocabulary.words(chosen[0])) or np.nanquantile(degrees, 0.9) > 45
    )
    degrees = (degrees - 32) / 1.8 if in_fahrenheit else degrees
    usable = times.known & (degrees > _REAL_C[0]) & (degrees < _REAL_C[1])
    if usable.sum() < 0.8 * (~np.isnan(degrees)).sum() or np.nanquantile(degrees, 0.9) > 45:
        raise InputError("no-temperature", f"{listing(chosen)} holds no outdoor temperatures in °C or °F.")
    daily = pd.Series(degrees[usable]).groupby(times.local[usable].astype("datetime64[D]")).mean()
    message = (
        f"Temperature is {listing(chosen)}, in {'°F' if in_fahrenheit else '°C'}, up to each forecast's start, "
        "and seasonal normals after it."
    )
    return Temperature(daily, (*table.findings, Finding("temperature", message, tuple(chosen))))
