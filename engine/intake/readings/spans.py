"""Settle what a file's readings mean: their fuel and unit, their repeats, and the days that each covers."""

import re
from dataclasses import replace

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.intake.meters import KW_PER_UNIT, KWH_PER_UNIT, counts_up, guessed_unit, rises
from engine.intake.readings.readings import Readings
from engine.intake.readings.records import FUELS, KWH_PER_GAS_UNIT, UNITS, ReadingOptions, Records, any_unit_in
from engine.intake.times import DAY_SECONDS, ONE_DAY, ONE_MONTH
from engine.intake.vocabulary import words
from engine.problems import Finding, InputError, amount, counted, listing, quoted

_HOUR, _STEADY_RUN = 3_600, 5
_BILL_SECONDS, _LONGEST_DAYS = 20 * DAY_SECONDS, 400
# Clocks change in the small hours of a Sunday, in these months, counted from 0.
_CHANGE_MONTHS, _SUNDAY = (1, 2, 3, 8, 9, 10), 3


def settle(name: str, records: Records, options: ReadingOptions) -> Readings:
    findings = list(records.findings)
    records, fuel = _one_fuel(_usable(records, findings), options.fuel, findings)
    ids = records.ids
    records = records[np.lexsort((records.time.astype(int) - records.utc_offset_seconds, records.home))]
    records = _without_repeats(records, findings)
    instants, follows = records.time.astype(int) - records.utc_offset_seconds, np.diff(records.home) == 0
    gaps = np.diff(instants)[follows]
    if records.stop is not None:
        gaps = np.append(gaps, (records.stop - records.time).astype(int)[: 0 if len(gaps) else None])
    step = int(np.quantile(gaps[gaps > 0], 0.5, method="lower")) if (gaps > 0).any() else _lone_step(records)

    is_named = bool(re.search(r"read|register|index|cumul|counter", words(records.name)))
    if counts_up(records.amount, follows, is_named) if options.register is None else options.register:
        records = _between_readings(records, follows, findings)
    start, stop = _periods(records, step)
    if (odd := (stop <= start) | (stop - start > _LONGEST_DAYS * DAY_SECONDS)).any():
        first = (
            f"first for {quoted(ids[records.home[odd.argmax()]])} at "
            f"{records.time[odd.argmax()].astype('datetime64[D]')}"
        )
        message = (
            f"Left out {counted(int(odd.sum()), 'reading')} that end before they start or span over "
            f"{_LONGEST_DAYS} days, {first}."
        )
        findings.append(Finding("odd-periods", message, warning=True))
        records, start, stop = records[~odd], start[~odd], stop[~odd]
    if not len(start):
        raise InputError("no-readings", "The file has no reading with an amount and a period.")
    kwh = _in_kwh(records, stop - start, options.unit, findings)
    cost = np.full(len(kwh), np.nan) if records.cost is None else records.cost
    spans = _summed_to_days(records, start, stop, kwh, cost, findings)
    return Readings(name, tuple(ids), fuel, step, records.currency, *spans, tuple(findings)).checked()


def _usable(records: Records, findings: list[Finding]) -> Records:
    placed = (records.home >= 0) & ~np.isnat(records.time) & (True if records.stop is None else ~np.isnat(records.stop))
    if lost := int((~placed & ~np.isnan(records.amount)).sum()):
        findings.append(Finding("no-time", f"Left out {counted(lost, 'reading')} with no id or no date.", warning=True))
    if not (usable := placed & ~np.isnan(records.amount)).any():
        raise InputError("no-readings", "The file has no reading with an amount and a date.")
    # An id that has no dated row, such as one in a row of units, is no household.
    homes, home = np.unique(records.home[placed], return_inverse=True)
    return replace(records[placed], ids=[records.ids[one] for one in homes.tolist()], home=home)[usable[placed]]


def _one_fuel(records: Records, wanted: str | None, findings: list[Finding]) -> tuple[Records, str]:
    """Readings that name no fuel are taken as the one that is asked for, or as electricity."""
    fuels = np.where(
        records.fuels >= 0, records.fuels, FUELS.index(wanted or FUELS[0]) if (records.fuels < 0).all() else 0
    )
    present = [FUELS[place] for place in np.unique(fuels).tolist()]
    if (fuel := wanted or present[0]) not in present:
        raise InputError("no-readings", f"The file has readings of {present[0]}, and none of {fuel}.")
    if len(present) > 1:
        message = f"The file has {listing(present)}, which are never added together; these are its {fuel} readings."
        findings.append(Finding("two-fuels", message, warning=not wanted))
    return records[fuels == FUELS.index(fuel)], fuel


def _at_clock_change(seconds: Ints) -> Flags:
    days = seconds // DAY_SECONDS
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(int) % 12
    early: Flags = (days % 7 == _SUNDAY) & (seconds % DAY_SECONDS <= 3 * _HOUR) & np.isin(months, _CHANGE_MONTHS)
    return early


def _without_repeats(records: Records, findings: list[Finding]) -> Records:
    """Of readings for one household and time the last stands, except that the autumn's repeated hour counts twice."""
    seconds = records.time.astype(int)
    again = np.append((np.diff(records.home) == 0) & (np.diff(seconds - records.utc_offset_seconds) == 0), False)
    same = again & (records.amount == np.roll(records.amount, -1))
    if again.any() and (seconds % DAY_SECONDS).any():
        again[again] = ~(_at_clock_change(seconds[again]) & (~same[again] | (same.mean() < 0.05)))
    if (clash := again & ~same).mean() > 0.2:
        raise InputError(
            "repeated-times", "Many different readings share a household and a time: say which column is the id."
        )
    if (copies := int((again & same).sum())) > 0:
        findings.append(Finding("repeated-rows", f"Counted {counted(copies, 'repeated reading')} once."))
    if clash.any():
        first = f"first for {quoted(records.ids[records.home[clash.argmax()]])} at {records.time[clash.argmax()]}"
        message = f"{counted(int(clash.sum()), 'time')} had different readings, {first}; the last in the file is used."
        findings.append(Finding("repeated-times", message, warning=True))
    return records[~again]


def _lone_step(records: Records) -> int:
    days = records.time.astype("datetime64[D]")
    return DAY_SECONDS * (30 if (days == days.astype("datetime64[M]")).all() else 1)


def _between_readings(records: Records, follows: Flags, findings: list[Finding]) -> Records:
    """A register's rise is the use since its last reading, however long ago that was."""
    use = np.where(follows, rises(records.amount, follows, np.diff(records.time).astype(int)), np.nan)
    lost = int((follows & np.isnan(use)).sum())
    left_out = f" Left out {counted(lost, 'fall or wild leap')}." * bool(lost)
    message = f"{records.name} counts up like a register, so each use is its rise since the last reading.{left_out}"
    findings.append(Finding("register", message, warning=True))
    read_at = records.time if records.stop is None else records.stop
    later = replace(
        records[np.arange(1, len(records.home))], time=read_at[:-1], stop=read_at[1:], amount=use, exact_ends=True
    )
    return later[~np.isnan(use)]


def _periods(records: Records, step: int) -> tuple[Ints, Ints]:
    """Each reading's start and end in local seconds. A bill's last day is in it, unless the next bill starts then."""
    time, follows = records.time.astype(int), np.diff(records.home) == 0
    if records.stop is not None:
        stop = records.stop.astype(int)
        meets, whole_days = (
            (time[1:] - stop[:-1])[follows],
            not ((stop % DAY_SECONDS).any() or (time % DAY_SECONDS).any()),
        )
        is_inclusive = whole_days and (meets == 0).sum() <= (meets == DAY_SECONDS).sum() and not records.exact_ends
        return time, stop + DAY_SECONDS * is_inclusive + 60 * (stop % _HOUR == _HOUR - 60)
    steps, gaps = _own_steps(time - records.utc_offset_seconds, follows, step), np.where(follows, np.diff(time), 0)
    # A day or a week that is named by its end includes that day.
    after = time + DAY_SECONDS * (steps % DAY_SECONDS == 0)
    start, stop = (after - steps, after) if records.marks == "end" else (time, time + steps)
    if (billed := steps >= _BILL_SECONDS).any():
        days, months = records.time.astype("datetime64[D]"), np.round(steps / (30.4 * DAY_SECONDS)).astype(int)
        month = days.astype("datetime64[M]")
        if (days == month)[billed].all() and records.marks != "end":
            ends = [one.astype("datetime64[s]").astype(int) for one in (month, month + months * ONE_MONTH)]
        elif (days + ONE_DAY == month + ONE_MONTH)[billed].all() and records.marks != "start":
            next_month = month + ONE_MONTH
            ends = [one.astype("datetime64[s]").astype(int) for one in (next_month - months * ONE_MONTH, next_month)]
        else:
            # A bill with one date runs since the last, or up to the next, unless a bill is missing between them.
            beside = np.append(gaps, 0) if records.marks == "start" else np.append(0, gaps)
            length = np.where((beside > 0) & (beside < 1.6 * steps), beside, steps)
            ends = [time, time + length] if records.marks == "start" else [time - length, time]
        start, stop = np.where(billed, ends, [start, stop])
    return start, stop


def _own_steps(instants: Ints, follows: Flags, usual: int) -> Ints:
    """Each reading's step: that of the readings around it if they are steady, or else the file's."""
    gaps = np.append(np.where(follows, np.diff(instants), -1), -1)
    gaps = np.where(gaps < 0, np.roll(gaps, 1), gaps)
    if np.all(np.abs(gaps - usual) <= 0.12 * usual):
        return np.full(len(gaps), usual)
    from scipy.ndimage import median_filter, uniform_filter1d

    local = median_filter(gaps, 2 * _STEADY_RUN - 1, mode="nearest")
    agrees = uniform_filter1d((np.abs(gaps - local) <= 0.12 * local) * 1.0, 2 * _STEADY_RUN - 1, mode="nearest") > 0.8
    return np.where(agrees & (local > 0) & (np.abs(local - usual) > 0.25 * usual), local, usual)


def _in_kwh(records: Records, seconds: Ints, given: str | None, findings: list[Finding]) -> Floats:
    if given and not any_unit_in(given):
        raise InputError(
            "unknown-setting",
            f"The unit is {listing(UNITS, 12, 'or')}, not {quoted(given)}.",
        )
    kwh = np.empty(len(seconds))
    for place in np.unique(records.units).tolist():
        rows, unit = records.units == place, any_unit_in(given or "") or records.unit_names[place]
        if not unit:
            # By the earliest readings, so that later ones cannot change a forecast from an origin before them.
            early = np.flatnonzero(rows)[np.argsort(records.time[rows], kind="stable")[: 20 * len(records.ids)]]
            unit, finding = guessed_unit(records.name, float(np.median((records.amount / seconds)[early])))
            findings.append(finding)
        factor = (KWH_PER_UNIT | KWH_PER_GAS_UNIT).get(unit)
        kwh[rows] = records.amount[rows] * (factor or KW_PER_UNIT[unit] * seconds[rows] / _HOUR)
        if factor and unit != "kWh":
            total = f"{amount(records.amount[rows].sum(), 9)} {unit}"
            findings.append(Finding("unit", f"Turned {total} into kWh, at {factor:g} each."))
    return kwh


def _summed_to_days(
    records: Records, start: Ints, stop: Ints, kwh: Floats, cost: Floats, findings: list[Finding]
) -> tuple[Ints, Ints, Ints, Floats, Floats, Floats]:
    """A day of 23 or 25 hours is a whole day. A reading of a day or more stays a span of its own."""
    home, is_long, length = (
        records.home,
        stop - start >= 0.9 * DAY_SECONDS,
        np.round((stop - start) / DAY_SECONDS).clip(1).astype(int),
    )
    days = (start + DAY_SECONDS // 2 * (length > 1)) // DAY_SECONDS
    opens = np.flatnonzero(np.append(True, (np.diff(home) != 0) | (np.diff(days) != 0) | is_long[1:] | is_long[:-1]))
    seconds, sums, costs = (np.add.reduceat(one, opens) for one in (stop - start, kwh, cost))
    changes = np.isin(seconds, (23 * _HOUR, 25 * _HOUR)) & _at_clock_change(days[opens] * DAY_SECONDS)
    if changes.any():
        dates = [str(one) for one in np.unique(days[opens][changes]).astype("datetime64[D]")]
        findings.append(
            Finding("clock-change", f"The clocks changed on {listing(dates, 4)}: such a day counts as whole.")
        )
    whole = length if records.covered_days is None else np.fmin(records.covered_days, length)
    covered = np.where(is_long[opens], whole[opens], np.where(changes, 1, seconds / DAY_SECONDS))
    return home[opens], days[opens], length[opens], covered, sums, costs
