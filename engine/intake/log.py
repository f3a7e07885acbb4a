"""A building's log: one row a moment, with its use and its sensors."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.intake import vocabulary
from engine.intake.column import Column, Kind
from engine.intake.decimals import NumberReader
from engine.intake.edits import find_column
from engine.intake.kinds import Recipe, type_column
from engine.intake.leaks import Probe
from engine.intake.meters import counts_up, guessed_unit, kwh_per_unit, named_unit, rises, unit_in
from engine.intake.numbers import DecimalMark
from engine.intake.table import Table, TextColumn
from engine.intake.times import DATE_ORDERS, DateOrder, Times, holds_times, read_times, step_words, usual_step
from engine.problems import Finding, InputError, counted, listing, quoted

FEWEST_READINGS = 100
_COPY_OF_USE = 0.95


@dataclass(frozen=True)
class LogOptions:
    """What is not given is detected."""

    time: str | None = None
    consumption: str | None = None
    unit: str | None = None
    dates: DateOrder | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    decimal: DecimalMark | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.dates not in (None, *DATE_ORDERS):
            raise InputError("unknown-setting", "Dates are day-first or month-first.")


@dataclass(frozen=True, eq=False)
class Log:
    """Rows are in the file's order. `in_order` lists those with a time and a use, earliest first, without repeats."""

    name: str
    times: Times
    use: Floats
    use_column: Column
    unit: str
    step_seconds: int
    sensors: tuple[Column, ...]
    in_order: Ints
    findings: tuple[Finding, ...]

    @property
    def kwh_per_unit(self) -> float:
        return kwh_per_unit(self.unit, self.step_seconds)

    @cached_property
    def digest(self) -> str:
        content = repr([self.unit, self.use_column.name, *(one.digest for one in self.sensors)]).encode()
        arrays = (self.times.local, self.use, self.in_order)
        return hashlib.sha256(content + b"".join(one.tobytes() for one in arrays)).hexdigest()

    @property
    def span(self) -> tuple[pd.Timestamp, pd.Timestamp]:
        first, last = self.times.local[self.in_order[[0, -1]]]
        return pd.Timestamp(first), pd.Timestamp(last)

    @property
    def headline(self) -> str:
        first, last = self.span
        readings = f"{counted(len(self.in_order), 'reading')} of {self.use_column.name}"
        when = f"one every {step_words(self.step_seconds)} from {first:%Y-%m-%d} to {last:%Y-%m-%d}"
        return f"{self.name} has {readings}, {when}, and {counted(len(self.sensors), 'sensor')}."


def is_log(table: Table, options: LogOptions) -> bool:
    """Whether rows are moments at a steady step. A survey's dates of interview are irregular, or repeat."""
    has_ids = any(
        vocabulary.HOUSEHOLD_ID.search(vocabulary.words(one.name)) and 2 * len(one.texts) > len(one.codes)
        for one in table.columns
    )
    try:
        times = log_times(table, options.time, options.dates or "day-first")
    except InputError as error:
        return error.code == "not-dates" and not has_ids
    instants = times.instants[times.known]
    return usual_step(instants)[1] >= 0.5 and len(np.unique(instants)) > (0.95 if has_ids else 0.4) * len(instants)


def log_times(table: Table, name: str | None, order: DateOrder | None) -> Times:
    columns = {column.name: column for column in table.columns}
    column = columns[find_column(name, list(columns))] if name else next(filter(holds_times, table.columns), None)
    if column is None:
        raise InputError("no-time", "A log needs a column of dates and times, such as 2024-01-31 17:00.")
    return read_times(column, table.columns, order)


def read_log(name: str, table: Table, options: LogOptions) -> Log:
    times, numbers = log_times(table, options.time, options.dates), NumberReader(table, options.decimal)
    names = [column.name for column in table.columns]
    ignored, kept = ({find_column(one, names) for one in given} for given in (options.ignore, options.keep))
    raws = {one.name: one for one in table.columns if one.name not in {*times.columns, *ignored}}
    use_name = find_column(options.consumption, list(raws)) if options.consumption else _use_name(raws, numbers)
    typed = {
        one: type_column(raw, numbers, table.file_rows, Recipe(Kind.NUMBER if one == use_name else None))
        for one, raw in raws.items()
    }
    findings = [*table.findings, *(finding for one in typed.values() for finding in one.findings)]
    use_column = typed.pop(use_name).column
    rows = _in_order(times, use_column, table, findings)
    use, step = use_column.values, usual_step(times.instants[rows])[0]
    use, about_register = step_uses(use, times.instants, rows, step, use_name)
    findings += about_register
    rows = rows[~np.isnan(use[rows])]
    if len(rows) < FEWEST_READINGS:
        message = f"The log has {counted(len(rows), 'reading')} with a time, and at least {FEWEST_READINGS} are needed."
        raise InputError("too-few-rows", message)
    if use[rows].min() == use[rows].max():
        raise InputError("constant-target", f"{use_name} gives the same use at every moment, so there are no rules.")

    unit = named_unit(options.unit) if options.unit else unit_in(use_name)
    if unit is None:
        unit, guessed = guessed_unit(use_name, float(np.median(use[rows])) / step)
        findings.append(guessed)
    sensors = _sensors([one.column for one in typed.values()], use, kept, findings)
    findings.sort(key=lambda finding: not finding.warning)
    return Log(name, times, use, use_column, unit, step, sensors, rows, tuple(findings))


def _use_name(raws: dict[str, TextColumn], numbers: NumberReader) -> str:
    numeric = [name for name, raw in raws.items() if np.isnan(numbers.values(raw)[0][raw.codes]).mean() < 0.5]
    whole = [name for name in numeric if _measures_energy(name) and not _is_part_or_price(name)]
    totals = [name for name in whole if vocabulary.TOTAL.search(vocabulary.words(name))]
    if len(found := totals or whole or numeric) != 1:
        among = f": {listing(found, 6, 'or')}" if found else ", and none holds numbers"
        raise InputError("choose-target", f"Say which column of the log is the consumption{among}.")
    return found[0]


def _measures_energy(name: str) -> bool:
    return bool(unit_in(name) or vocabulary.LOGGED_USE.search(vocabulary.words(name)))


def _is_part_or_price(name: str) -> bool:
    patterns = (vocabulary.SUB_METER, vocabulary.NOT_THE_USE, vocabulary.KWH_RATE, vocabulary.MONEY)
    return any(pattern.search(vocabulary.words(name)) for pattern in patterns)


def _in_order(times: Times, use: Column, table: Table, findings: list[Finding]) -> Ints:
    for code, lacking, what in (("no-time", ~times.known, "time"), ("no-use", np.isnan(use.values), use.name)):
        if lacking.any():
            row = int(table.file_rows[lacking.argmax()])
            message = f"Learnt nothing from {counted(int(lacking.sum()), 'row')} with no {what}, first row {row:,}."
            findings.append(Finding(code, message, row=row, warning=code == "no-time"))
    rows = np.flatnonzero(times.known & ~np.isnan(use.values))
    rows = rows[np.lexsort((use.codes[rows], times.instants[rows]))]
    same_time = np.diff(times.instants[rows], prepend=-1) == 0
    copies: Flags = same_time & np.all(
        [one.codes[rows] == np.roll(one.codes[rows], 1) for one in table.columns], axis=0
    )
    if copies.any():
        findings.append(Finding("repeated-rows", f"Counted {counted(int(copies.sum()), 'repeated row')} once."))
    if (clashes := same_time & ~copies).any():
        example = quoted(str(pd.Timestamp(times.local[rows[clashes.argmax()]])))
        if clashes.mean() > 0.2:
            message = f"Many rows share a time, such as {example}: a log is of one building, with one row a moment."
            raise InputError("repeated-times", message)
        message = (
            f"Kept {counted(int(clashes.sum()), 'row')} that repeat a time, such as {example}, as a clock change does."
        )
        findings.append(Finding("repeated-times", message))
    return rows[~copies]


def step_uses(readings: Floats, instants: Ints, rows: Ints, step: int, name: str) -> tuple[Floats, list[Finding]]:
    """A register gives its rises. One over a gap says nothing of a single step's use."""
    if not counts_up(readings[rows]):
        return readings, []
    use = np.full(len(readings), np.nan)
    use[rows[1:]] = np.where(np.diff(instants[rows]) <= 1.5 * step, rises(readings[rows]), np.nan)
    lost = int(np.isnan(use[rows[1:]]).sum())
    left_out = f" Left out {counted(lost, 'reading')} after a gap, a fall or a wild leap." * bool(lost)
    return use, [Finding("register", f"{name} counts up, so each use is its rise since the last reading.{left_out}")]


def _sensors(columns: Sequence[Column], use: Floats, kept: set[str], findings: list[Finding]) -> tuple[Column, ...]:
    probe, sensors, parts = Probe(use), [], []
    for column in sorted(columns, key=lambda column: column.name.casefold()):
        if column.kind in (Kind.TEXT, Kind.DATE) or np.count_nonzero(column.counts) < 2:
            continue
        name = vocabulary.words(column.name)
        is_weather = any(pattern.search(name) for pattern in vocabulary.SENSORS.values())
        named = _measures_energy(column.name) or vocabulary.SUB_METER.search(name) or vocabulary.MONEY.search(name)
        if column.name not in kept and not is_weather and (named or probe.closeness(column) >= _COPY_OF_USE):
            parts.append(column.name)
        else:
            sensors.append(column)
    if parts:
        message = f"Set aside {listing(parts)}: a measure of use would give the answer away, so it is not a condition."
        findings.append(Finding("derived-columns", message, tuple(parts)))
    return tuple(sensors)
