"""Which columns of a table of readings hold the times, the ids, the use and the cost."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.arrays import Flags, Floats
from engine.intake import vocabulary
from engine.intake.codes import special_codes
from engine.intake.decimals import NumberReader
from engine.intake.edits import find_column
from engine.intake.kinds import is_blank
from engine.intake.meters import KWH_PER_UNIT
from engine.intake.numbers import currency_of
from engine.intake.readings.records import KWH_PER_GAS_UNIT, ReadingOptions, any_unit_in, fuel_in
from engine.intake.table import Table, TextColumn, text_column
from engine.intake.times import Times, holds_clock, holds_times, is_time, read_times
from engine.intake.vocabulary import words
from engine.problems import Finding, InputError, counted, listing, quoted

START = re.compile(r"\b(start\w*|from|begin\w*|prev\w*|inicio|von)\b")
END = re.compile(r"\b(end\w*|to|until|current|present|fim|bis)\b")
# Parts of one home's use, by the time of day or by price.
TARIFF_BAND = re.compile(r"\b((on|off|mid) ?)?peak\b|\b(day|night|shoulder|economy|ht|nt|(rate|tier|band) \d)\b")
NOT_DRAWN = re.compile(rf"{vocabulary.NOT_THE_USE.pattern}|received|feed ?in|water")
_PAPERWORK = re.compile(r"\b(due|issued?|payment|paid|created|updated|invoice)\b")
_WHOSE = re.compile(
    rf"{vocabulary.ID.pattern}|\b(household|home|house|customer|account|meter|site|premise|mprn|flat|apartment|apt|dwelling|property)\b"
)
_USE = re.compile(rf"\b({vocabulary.USE}|energy|readings?|register|appliances|delivered)\b|^((read )?value|y|import)$")
_BESIDE_THE_USE = re.compile(r"\b(average|avg|mean|max\w*|per day|prev\w*|last year|start)\b")
_DAYS_COVERED = re.compile(
    r"(complete|covered|valid|read|observed) days|days (covered|with data|read|observed)|(n|number of|billing )? ?days"
)
_NOT_A_HOME = re.compile(
    r"(mean |avg |outdoor )?temp(erature)?( [cf])?|total|sum|costs?|year|month|day|hour|week|index|column \d+|.*\bdays"
)
_RANGE = re.compile(r" (?:-|–|to) ")


class Cells:
    """A table's columns, with the findings that reading them gives."""

    def __init__(self, table: Table, options: ReadingOptions) -> None:
        self.table, self.options, self.findings = table, options, list(table.findings)
        self.columns, self._numbers = {one.name: one for one in table.columns}, NumberReader(table, options.decimal)

    def named(self, name: str) -> TextColumn:
        return self.columns[find_column(name, list(self.columns))]

    def is_numeric(self, column: TextColumn) -> bool:
        return bool(self._slips(column).sum() <= 0.1 * (~np.isnan(self._numbers.values(column)[0])[column.codes]).sum())

    def _slips(self, column: TextColumn) -> Flags:
        """The cells that hold something other than a number."""
        unread = np.isnan(self._numbers.values(column)[0])
        slips: Flags = (unread & ~is_blank(column.texts) if unread.any() else unread)[column.codes]
        return slips

    def amounts(self, columns: list[TextColumn]) -> Floats:
        """Columns by rows. A code such as -999 is missing."""
        readings = [self._numbers.values(one) for one in columns]
        self.findings += [guessed for _, guessed in readings if guessed][:1]
        amounts = np.array([values[one.codes] for one, (values, _) in zip(columns, readings, strict=True)])
        slips = np.array([self._slips(one) for one in columns])
        if slips.any():
            place, at = np.argwhere(slips)[0].tolist()
            first = f"first {quoted(columns[place].cell(at))} in row {self.table.file_rows[at]:,}"
            message = f"Took {counted(int(slips.sum()), 'cell')} that hold no number as missing, {first}."
            self.findings.append(Finding("not-a-number", message, (columns[place].name,), warning=True))
        if codes := [
            one for one in special_codes(*np.unique(amounts[~np.isnan(amounts)], return_counts=True)) if abs(one) > 900
        ]:
            amounts[np.isin(amounts, codes)] = np.nan
            self.findings.append(Finding("special-codes", f"Took {listing([f'{one:g}' for one in codes])} as missing."))
        return amounts


def with_plain_dates(table: Table) -> Table:
    """Split a period such as "01/01/2024 - 01/31/2024" in two, and join a year to its month and day."""
    columns, named = [], {words(one.name): one for one in table.columns}
    for column in table.columns:
        pairs = [_RANGE.split(text) for text in column.texts[:1].to_pylist()]
        if len(pairs[0]) == 2 and all(map(is_time, pairs[0])):
            pairs = [[*_RANGE.split(text), ""] for text in column.texts.to_pylist()]
            columns += [
                TextColumn(f"{column.name} {end}", pa.array([one[at] for one in pairs]), column.codes)
                for at, end in enumerate(("start", "end"))
            ]
        else:
            columns.append(column)
    if {"year", "month"} <= named.keys() and not any(map(holds_times, columns)):
        parts = [named[name] for name in ("year", "month", "day") if name in named]
        days = [
            f"{(*day, 1)[0]}-{month}-{year}"
            if month.isalpha()
            else f"{year}-{month.zfill(2)}-{str((*day, 1)[0]).zfill(2)}"
            for year, month, *day in zip(*(one.cells() for one in parts), strict=True)
        ]
        columns = [text_column("date", pa.chunked_array([days])), *(one for one in columns if one not in parts)]
    return replace(table, columns=tuple(columns))


def time_columns(cells: Cells) -> tuple[Times, Times | None, list[TextColumn]]:
    """Return the readings' times, their ends if those are given, and the other columns."""
    options, columns = cells.options, cells.table.columns
    timed = [one for one in columns if not _WHOSE.fullmatch(words(one.name)) and holds_times(one)]
    timed = [cells.named(options.time), *timed] if options.time else timed
    if not timed:
        raise InputError("no-time", "Readings need a column of dates, or dates as column names, such as 2024-01-31.")
    first = (
        timed[0]
        if options.time
        else min(timed, key=lambda one: (not START.search(words(one.name)), bool(_PAPERWORK.search(words(one.name)))))
    )
    last = next((one for one in timed if one is not first and END.search(words(one.name))), None)
    ends = [one for one in columns if END.search(words(one.name))]
    # Either column may show which of the day and the month comes first.
    order = options.dates
    for column in (first, last) if last else ():
        try:
            order = order or read_times(column).order
        except InputError as error:
            if error.code != "ambiguous-dates":
                raise
    times = read_times(first, sorted(columns, key=ends.__contains__), order)
    used = {*times.columns, *(one.name for one in (*timed, *filter(holds_clock, columns)))}
    return times, read_times(last, ends, order) if last else None, [one for one in columns if one.name not in used]


def id_column(cells: Cells, columns: list[TextColumn]) -> TextColumn | None:
    def is_id(column: TextColumn) -> bool:
        name = words(column.name)
        if not _WHOSE.search(name) or _names_use(column.name) or re.search(r"read|type|size|\d", name):
            return False
        # Homes that are columns can have such names too, as in "home A", but hold amounts.
        siblings = sum(words(one.name).split()[:-1] == name.split()[:-1] != [] for one in columns)
        has_decimals = any("." in text for text in column.texts[:20].to_pylist())
        return not (cells.is_numeric(column) and (has_decimals or (siblings > 2 and not vocabulary.ID.search(name))))

    def preference(column: TextColumn) -> tuple[bool, bool, int]:
        return not vocabulary.HOUSEHOLD_ID.search(words(column.name)), "meter" in words(column.name), -len(column.texts)

    return (
        cells.named(cells.options.id) if cells.options.id else min(filter(is_id, columns), key=preference, default=None)
    )


def implied_id(cells: Cells, columns: list[TextColumn], times: Times) -> TextColumn | None:
    """Where times repeat, the column of text that tells their rows apart, unless it only labels them."""

    def is_label(text: str) -> bool:
        return (
            fuel_in(text) >= 0
            or any_unit_in(text) == text != ""
            or any(one.search(words(text)) for one in (TARIFF_BAND, NOT_DRAWN))
        )

    if len(np.unique(times.local)) >= 0.6 * len(times.local):
        return None
    texts = [
        one
        for one in columns
        if not cells.is_numeric(one) and (len(one.texts) > 9 or not any(map(is_label, one.texts.to_pylist())))
    ]
    return max(texts, key=lambda one: len(one.texts), default=None)


def use_columns(cells: Cells, numeric: list[TextColumn]) -> list[TextColumn]:
    """One column, or one for each fuel, tariff band or home."""
    if cells.options.consumption:
        return [cells.named(cells.options.consumption)]
    named = [one for one in numeric if _names_use(one.name)]
    # Each step narrows the choice, unless it would leave nothing.
    for unwanted in (_BESIDE_THE_USE, re.compile(r"\bk?w\b"), re.compile("read|register")):
        named = [one for one in named if not unwanted.search(words(one.name.replace("kW", "kw")))] or named
    if any(TARIFF_BAND.search(words(one.name)) for one in named):
        named = [one for one in named if "total" in words(one.name)] or named
    if not named and len(numeric) <= 3:
        named = [one for one in numeric if any_unit_in(one.name)] or [
            one
            for one in numeric
            if not vocabulary.MONEY.search(words(one.name)) and not _NOT_A_HOME.fullmatch(words(one.name))
        ]
    uses = named or [one for one in numeric if not _NOT_A_HOME.fullmatch(words(one.name))]
    if not uses:
        raise InputError("choose-target", "No column holds amounts of energy: say which is the use.")
    if unused := [one.name for one in numeric if one not in uses and (len(uses) > 1 or _names_use(one.name))]:
        message = f"The use is in {listing([one.name for one in uses], 3)}, and not in {listing(unused)}."
        cells.findings.append(Finding("unused-columns", message, tuple(unused)))
    return uses


def costs(cells: Cells, numeric: list[TextColumn], uses: list[TextColumn]) -> tuple[Floats | None, str]:
    """Each use's cost, by rows, and the currency. Of several uses, each needs a cost that names its fuel."""
    money = [
        one
        for one in numeric
        if one not in uses
        and vocabulary.MONEY.search(words(one.name))
        and not vocabulary.KWH_RATE.search(words(one.name))
    ]
    paired = [
        next((one for one in money if len(uses) == 1 or fuel_in(one.name) == fuel_in(use.name) >= 0), None)
        for use in uses
    ]
    found = [one for one in paired if one]
    if len(found) < len(uses):
        return None, ""
    pence = re.search(r"\b(p|pence|c|cents?)$", words(found[0].name))
    currency = "£" if pence and pence[1][0] == "p" else currency_of(f"{found[0].name} {found[0].cell(0)}")
    return cells.amounts(found) / (100 if pence else 1), currency


def covered_days(cells: Cells, numeric: list[TextColumn]) -> Floats | None:
    column = next((one for one in numeric if _DAYS_COVERED.fullmatch(words(one.name))), None)
    return cells.amounts([column])[0] if column else None


def _names_use(name: str) -> bool:
    text = words(name)
    if any(one.search(text) for one in (vocabulary.MONEY, NOT_DRAWN)) or (
        vocabulary.KWH_RATE.search(text) and not TARIFF_BAND.search(text)
    ):
        return False
    return bool(_USE.search(text) or fuel_in(name) >= 0 or any_unit_in(name) in KWH_PER_UNIT | KWH_PER_GAS_UNIT)
