"""A typical year of hourly weather, from an EnergyPlus (EPW) file of 32 or 35 columns."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import numpy as np
import pyarrow as pa

from engine.arrays import Floats
from engine.intake.files.containers import open_file
from engine.intake.files.delimited import Delimited
from engine.intake.numbers import read_numbers
from engine.problems import Finding, InputError, counted, quoted

HOURS = 8_760
MONTH_DAYS = np.array([31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
MONTH_OF_HOUR = np.repeat(np.arange(12), 24 * MONTH_DAYS)
# Each field's place in its record, and the range of a real value. The format's codes for "missing" lie outside it.
_PLACE = {"latitude": (6, -90, 90), "longitude": (7, -180, 180), "time zone": (8, -12, 14)}
_HOURLY = {
    "dry-bulb temperature": (6, -70, 70),
    "global horizontal radiation": (13, 0, 1_600),
    "direct normal radiation": (14, 0, 1_600),
    "diffuse horizontal radiation": (15, 0, 1_600),
}
_MOST_MISSING = 48


@dataclass(frozen=True, eq=False)
class Weather:
    """Each value is of the hour that starts at its place in the year, in standard time. Radiation is in W/m²."""

    name: str
    latitude: float
    longitude: float
    utc_offset_hours: float
    temperature_c: Floats
    global_horizontal: Floats
    direct_normal: Floats
    diffuse_horizontal: Floats
    findings: tuple[Finding, ...] = ()

    @cached_property
    def digest(self) -> str:
        place = repr((self.name, self.latitude, self.longitude, self.utc_offset_hours)).encode()
        hours = (self.temperature_c, self.global_horizontal, self.direct_normal, self.diffuse_horizontal)
        return hashlib.sha256(place + b"".join(one.tobytes() for one in hours)).hexdigest()


def read_epw(data: bytes) -> Weather:
    records = [
        (at + 1, row)
        for at, row in enumerate(islice(Delimited(open_file(data), None).rows(), 2 * HOURS))
        if "".join(row).strip()
    ]
    if not records or records[0][1][0].strip().upper() != "LOCATION":
        raise InputError("bad-weather", "An EPW weather file starts with its LOCATION line, and this one does not.")
    latitude, longitude, zone = (float(_field(records[:1], name, *where, 0)[0][0]) for name, where in _PLACE.items())
    if abs((longitude / 15 - zone + 12) % 24 - 12) > 4:
        raise InputError(
            "bad-weather", f"The weather file's time zone, {zone:g}, does not fit its longitude, {longitude:g}."
        )
    hours = [
        (line, row)
        for line, row in records
        if row[0].strip().isdigit() and [one.strip().lstrip("0") for one in row[1:3]] != ["2", "29"]
    ]
    if len(hours) != HOURS:
        size = (
            counted(len(hours), "hourly record") if len(records) < 2 * HOURS - 100 else "more than one record an hour"
        )
        raise InputError("bad-weather", f"The weather file has {size}, and a year needs {HOURS:,}.")
    for name, place, expected in (("month", 1, MONTH_OF_HOUR + 1), ("hour", 3, np.arange(HOURS) % 24 + 1)):
        if (wrong := _field(hours, name, place, 0, 24, 0)[0] != expected).any():
            message = f"The weather file's {name} is out of order in line {hours[wrong.argmax()][0]:,}"
            raise InputError("bad-weather", f"{message}: it must run from the first hour of January.")
    fields = {name: _field(hours, name, *where, _MOST_MISSING) for name, where in _HOURLY.items()}
    findings = tuple(
        Finding("filled-weather", f"Filled in {counted(missing, 'missing hour')} of {name}.", warning=True)
        for name, (_, missing) in fields.items()
        if missing
    )
    temperature, whole, direct, diffuse = (values for values, _ in fields.values())
    return Weather(
        records[0][1][1].strip() or "The weather file",
        latitude,
        longitude,
        zone,
        temperature,
        whole,
        direct,
        diffuse,
        findings,
    )


def _field(
    records: list[tuple[int, list[str]]], name: str, place: int, low: float, high: float, most_missing: int
) -> tuple[Floats, int]:
    """Return the values, and how many were missing. Those are filled from the same hour of the nearest days."""
    texts = [row[place].strip() if place < len(row) else "" for _, row in records]
    values = read_numbers(pa.array(texts)).using(".")
    missing = ~((values >= low) & (values <= high))
    if missing.sum() > most_missing:
        at, others = int(missing.argmax()), f", and in {int(missing.sum()) - 1:,} more" * int(missing.sum() > 1)
        message = f"The weather file's {name} is {quoted(texts[at])} in line {records[at][0]:,}{others}"
        raise InputError("bad-weather", f"{message}; it must be from {low:g} to {high:,g}.")
    for hour in set((np.flatnonzero(missing) % 24).tolist()):
        days, known = np.arange(HOURS // 24), ~missing[hour::24]
        values[hour::24] = np.interp(days, days[known], values[hour::24][known])
    return values, int(missing.sum())
