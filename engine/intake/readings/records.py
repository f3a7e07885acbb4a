"""Readings as a file states them, before their periods, repeats and units are settled."""

import re
from dataclasses import dataclass, fields, replace

import numpy as np

from engine.arrays import Flags, Floats, Ints, Moments
from engine.intake.meters import KW_PER_UNIT, KWH_PER_UNIT, unit_in
from engine.intake.numbers import DecimalMark
from engine.intake.times import DATE_ORDERS, DateOrder
from engine.intake.vocabulary import words
from engine.problems import Finding, InputError

FUELS = ("electricity", "gas")
# Volumes of gas are at a usual calorific value.
KWH_PER_GAS_UNIT = {"therms": 29.3071, "ccf": 30.39, "mcf": 303.9, "ft3": 0.3039, "m3": 11.1}
UNITS = [*KWH_PER_UNIT, *KW_PER_UNIT, *KWH_PER_GAS_UNIT]
_GAS_UNITS = {
    "therms?": "therms",
    "ccf|hcf": "ccf",
    "mcf": "mcf",
    "ft 3|cubic feet": "ft3",
    "m 3|cubic met(re|er)s?": "m3",
}


@dataclass(frozen=True)
class ReadingOptions:
    """What is not given is detected. `register` says whether the numbers count up."""

    id: str | None = None
    time: str | None = None
    consumption: str | None = None
    unit: str | None = None
    fuel: str | None = None
    register: bool | None = None
    dates: DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    ignore: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.fuel not in (None, *FUELS) or self.dates not in (None, *DATE_ORDERS):
            raise InputError(
                "unknown-setting", "The fuel is electricity or gas, and dates are day-first or month-first."
            )


@dataclass(frozen=True, eq=False)
class Records:
    """One row a reading. `time` is local; its column's name may say that it `marks` the start or the end of a period.

    The optional arrays are as long as the rest. A unit is empty, and a fuel -1, where the file names none.
    Unless the `exact_ends` are known, a `stop` at midnight may mean the whole of that day.
    """

    ids: list[str]
    name: str
    home: Ints
    time: Moments
    amount: Floats
    units: Ints
    unit_names: list[str]
    fuels: Ints
    utc_offset_seconds: Ints
    stop: Moments | None = None
    covered_days: Floats | None = None
    cost: Floats | None = None
    currency: str = ""
    marks: str = ""
    exact_ends: bool = False
    findings: tuple[Finding, ...] = ()

    def __getitem__(self, rows: Ints | Flags) -> Records:
        if rows.dtype == bool and rows.all():
            return self
        arrays = {one.name: value for one in fields(self) if isinstance(value := getattr(self, one.name), np.ndarray)}
        return replace(self, **{name: value[rows] for name, value in arrays.items()})  # type: ignore[arg-type]


def any_unit_in(text: str) -> str:
    """The unit of energy, power or gas that a name or a cell gives, or else an empty string."""
    gas = (unit for spelling, unit in _GAS_UNITS.items() if re.search(rf"\b({spelling})\b", words(text)))
    return unit_in(text) or next(gas, "")


def fuel_in(text: str) -> int:
    """The fuel's place in `FUELS`, or -1 if the text names none, or both."""
    is_gas = bool(re.search(r"\bgas\b", words(text))) or any_unit_in(text) in KWH_PER_GAS_UNIT
    is_electric = bool(re.search(r"elec|strom|\bpower\b", words(text)))
    return -1 if is_gas == is_electric else int(is_gas)
