"""Moments in time, in their usual spellings. Clock times stay as written; an offset from UTC only orders them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints, Moments
from engine.intake import vocabulary
from engine.intake.dates import date_readings
from engine.intake.numbers import read_numbers
from engine.intake.table import TextColumn
from engine.problems import InputError, quoted

type DateOrder = Literal["day-first", "month-first"]
DATE_ORDERS: tuple[DateOrder, ...] = ("day-first", "month-first")
ONE_DAY = np.timedelta64(1, "D")
ONE_MONTH = np.timedelta64(1, "M")
DAY_SECONDS = 86_400

_DAY = (
    r"\d{1,4}[-/. ](?:\d{1,2}|[a-z]{3,9})[-/. ]\d{2,4}|\d{4}[-/.]\d{1,2}[-/.]\d|[a-z]{3,9} \d{1,2},? \d{4}"
    r"|(?:19|20)\d\d(?:[01]\d[0-3]\d|[-/][01]?\d)|(?:[01]?\d[-/.]|[a-z]{3,9}[- ])(?:19|20)\d\d|[a-z]{3}-\d\d"
)
_CLOCK = (
    r"(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)? ?(?P<half>[ap]m)? ?"
    r"(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d):?(?P<zone_minute>\d\d)?)?"
)
_MOMENT = rf"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<day>{_DAY})(?:[ t,]+{_CLOCK})?$"
_SPREADSHEET_ZERO = np.datetime64("1899-12-30", "s")


@dataclass(frozen=True, eq=False)
class Times:
    """`local` is NaT where a row has none. `order` is how day and month were read, if the spelling has both first."""

    columns: tuple[str, ...]
    local: Moments
    utc_offset_seconds: Ints
    order: DateOrder | None

    @property
    def known(self) -> Flags:
        return ~np.isnat(self.local)

    @property
    def instants(self) -> Ints:
        """Seconds on one clock, for the rows that have a time."""
        return self.local.astype(np.int64) - self.utc_offset_seconds


def is_time(text: str) -> bool:
    return bool(re.match(_MOMENT, text.lower()))


def holds_times(column: TextColumn) -> bool:
    """Whether nine in ten of the first filled cells are dates."""
    first = list(islice(filter(None, column.texts.take(column.codes[:200]).to_pylist()), 30))
    spelt = np.array(list(map(is_time, first)))
    if not first or not all(re.fullmatch(r"[\d.,]+", text) and text.count(".") < 2 for text in first):
        return bool(first and spelt.mean() >= 0.9)
    named = vocabulary.TIME.search(vocabulary.words(column.name))
    return bool(named and (spelt | ~np.isnat(_counted(read_numbers(pa.array(first)).using(".")))).mean() >= 0.9)


def holds_clock(column: TextColumn) -> bool:
    """Whether a column has times of day and nothing else."""
    filled = [text for text in column.texts[:100].to_pylist() if text]
    return bool(filled) and all(re.fullmatch(_CLOCK, text.lower()) for text in filled)


def read_times(column: TextColumn, others: Sequence[TextColumn] = (), order: DateOrder | None = None) -> Times:
    """If the column has days alone, the first of `others` that has clock times gives the time of day."""
    parts = pc.extract_regex(pc.utf8_lower(column.texts), _MOMENT)
    days = pc.struct_field(parts, "day").dictionary_encode()
    if not len(days.dictionary):
        local = _counted(read_numbers(column.texts).using("."))[column.codes]
        if np.isnat(local).all():
            raise InputError("not-dates", f"{column.name} does not hold dates, such as 2024-01-31 17:00.")
        return Times((column.name,), local, np.zeros(len(local), int), None)
    dates, order = _dates(days.dictionary.to_pylist(), column.name, order)
    local = np.append(dates, np.datetime64("NaT", "s"))[days.indices.fill_null(-1).to_numpy()][column.codes]
    seconds, offsets = (one[column.codes] for one in _clock(parts))
    clock = None if seconds.any() else next(filter(holds_clock, map(_hours_as_clock, others)), None)
    if clock:
        parts = pc.extract_regex(pc.utf8_lower(clock.texts), f"^{_CLOCK}$")
        seconds, offsets = (one[clock.codes] for one in _clock(parts))
        local[parts.is_null().to_numpy(zero_copy_only=False)[clock.codes]] = np.datetime64("NaT", "s")
    names = (column.name, clock.name) if clock else (column.name,)
    return Times(names, local + seconds.astype("timedelta64[s]"), offsets, order)


def usual_step(instants: Ints) -> tuple[int, float]:
    """Return the median gap between distinct moments, in seconds, and the share of gaps that are about as long."""
    gaps = np.diff(np.unique(instants))
    if not len(gaps):
        return 0, 0.0
    step = int(np.sort(gaps)[(len(gaps) - 1) // 2])
    return step if step < 60 else round(step / 60) * 60, float(np.mean(np.abs(gaps - step) <= 0.12 * step))


def step_words(seconds: float) -> str:
    """Return "10 minutes", "hour" or "7 days", to follow "every"."""
    units = (("month", 30.4 * DAY_SECONDS), ("day", DAY_SECONDS), ("hour", 3600), ("minute", 60), ("second", 1))
    name, size = next((unit for unit in units if seconds >= 0.9 * unit[1]), units[-1])
    count = round(seconds / size, 0 if name == "month" else 1)
    return name if count == 1 else f"{count:g} {name}s"


def _hours_as_clock(column: TextColumn) -> TextColumn:
    """A column of whole hours, from 0 to 23 or from 1 to 24, as the times at which they start."""
    if vocabulary.words(column.name) not in ("hour", "hr", "hour of day", "hour ending", "hora", "stunde"):
        return column
    hours = read_numbers(column.texts).point
    if not np.isin(hours, range(25)).all():
        return column
    return replace(
        column, texts=pa.array([f"{hour:.0f}:00" for hour in hours - (hours.max() == 24 and hours.min() > 0)])
    )


def _dates(days: list[str], name: str, order: DateOrder | None) -> tuple[Moments, DateOrder | None]:
    readings = date_readings([_whole_day(day) for day in days])
    if not readings:
        odd = next((day for day in days if not date_readings([_whole_day(day)])), None)
        why = f"{quoted(odd)} is no date" if odd else "they are not all spelt one way"
        raise InputError("not-dates", f"The dates in {name} cannot be read: {why}.")
    if len(readings) > 1 and order is None:
        # Bills that fall early in each month show their order by being steady one way, and scattered the other.
        gaps = [np.diff(np.unique(np.array(one, "datetime64[D]"))).astype(int) for one in readings]
        unevenness = np.array([one.max(initial=1) / one.min(initial=1_000_000) if len(one) > 2 else 1 for one in gaps])
        readings = [readings[unevenness.argmin()]] if unevenness.min() < 2.5 and unevenness.max() > 10 else readings
    if len(readings) > 1 and order is None:
        message = f"The dates in {name}, such as {quoted(days[0])}, could be day-first or month-first: say which."
        raise InputError("ambiguous-dates", message)
    reading = readings[-1 if order == "month-first" else 0]
    for day, read in zip(days, reading, strict=True):
        if (first := re.match(r"(\d\d?)\W\d\d?\W", day)) and read[5:7] != read[8:]:
            return np.array(reading, "datetime64[s]"), DATE_ORDERS[int(first[1]) != int(read[8:])]
    return np.array(reading, "datetime64[s]"), order


def _whole_day(day: str) -> str:
    """Spell out 20130131 and 2013-1-5, and take a month as its first day."""
    if parts := re.fullmatch(r"(\d{4})(\d\d)(\d\d)|(\d{4})\W(\d\d?)(?:\W(\d))?", day):
        return "-".join(part.zfill(2) for part in [*filter(None, parts.groups()), "1"][:3])
    if re.fullmatch(r"[a-z]{3}-\d\d", day):
        return f"01-{day}"
    if parts := re.fullmatch(r"(\w+)\W(\d{4})", day):
        return f"{parts[2]}-{parts[1].zfill(2)}-01" if parts[1].isdigit() else f"01-{parts[1]}-{parts[2]}"
    return day


def _clock(parts: pa.Array) -> tuple[Ints, Ints]:
    def field(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def number(name: str) -> Ints:
        numbers: Ints = pc.cast(pc.utf8_lpad(field(name), 2, "0"), pa.int64()).to_numpy()
        return numbers

    am, pm, behind = (
        pc.equal(field(name), value).to_numpy(zero_copy_only=False)
        for name, value in (("half", "am"), ("half", "pm"), ("sign", "-"))
    )
    hours = np.where(am | pm, number("hour") % 12 + 12 * pm, number("hour"))
    offsets = np.where(behind, -1, 1) * (3600 * number("zone_hour") + 60 * number("zone_minute"))
    return 3600 * hours + 60 * number("minute") + number("second"), offsets


def _counted(numbers: Floats) -> Moments:
    """Read a spreadsheet's day numbers, or Unix seconds or milliseconds, as moments from 1982 to 2064."""
    moments = np.full(len(numbers), np.datetime64("NaT", "s"))
    for zero, seconds in (
        (_SPREADSHEET_ZERO, DAY_SECONDS),
        (np.datetime64(0, "s"), 1),
        (np.datetime64(0, "s"), 0.001),
    ):
        days = numbers * seconds / DAY_SECONDS + (zero - _SPREADSHEET_ZERO) / ONE_DAY
        fits = (days > 30_000) & (days < 60_000)
        moments[fits] = zero + np.round(numbers[fits] * seconds).astype("timedelta64[s]")
    return moments
