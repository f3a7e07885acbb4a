"""Find the readings in a table: one a row, one household a column, or one period a column."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from engine.arrays import Floats, Ints
from engine.intake.edits import find_column
from engine.intake.kinds import is_blank
from engine.intake.readings.columns import (
    END,
    NOT_DRAWN,
    START,
    TARIFF_BAND,
    Cells,
    costs,
    covered_days,
    id_column,
    implied_id,
    time_columns,
    use_columns,
    with_plain_dates,
)
from engine.intake.readings.records import ReadingOptions, Records, any_unit_in, fuel_in
from engine.intake.table import Table, TextColumn
from engine.intake.times import Times, is_time, read_times
from engine.intake.vocabulary import words
from engine.problems import Finding, InputError, counted, listing, quoted

ONLY_HOME = "household"
_MOST_LABELS = 12


def find_records(table: Table, options: ReadingOptions) -> Records:
    ignored = {find_column(name, [one.name for one in table.columns]) for name in options.ignore}
    table = with_plain_dates(replace(table, columns=tuple(one for one in table.columns if one.name not in ignored)))
    cells, headings = Cells(table, options), _period_of([one.name for one in table.columns]).texts.to_pylist()
    dated = [one for one, heading in zip(table.columns, headings, strict=True) if is_time(heading)]
    records = _by_period(cells, dated) if len(dated) >= 3 and not options.time else _by_row(cells)
    return replace(records, findings=tuple(cells.findings))


def _period_of(names: list[str]) -> TextColumn:
    """Headings such as "2024-01" or "kWh Jan 2024", as a column of times."""
    bare = (
        re.sub(r"(?i)(kwh|wh|therms|use|usage|consumption)|[()]", "", name).replace("_", " ").strip() for name in names
    )
    return TextColumn(
        "the date headings",
        pa.array([re.sub(r"^(\d{4}) (\d\d)$", r"\1-\2", one) for one in bare]),
        np.arange(len(names)),
    )


def _by_period(cells: Cells, dated: list[TextColumn]) -> Records:
    others = [one for one in cells.table.columns if one not in dated]
    times, rows = (
        read_times(_period_of([one.name for one in dated]), order=cells.options.dates),
        len(cells.table.file_rows),
    )
    ids, home = _homes(cells, id_column(cells, others) or next((one for one in others if len(one.texts) == rows), None))
    if not others:
        ids, home = [str(row) for row in cells.table.file_rows.tolist()], np.arange(rows)
    when, row = np.indices((len(dated), rows)).reshape(2, -1)
    records = _records(ids, home[row], times, when, cells.amounts(dated).ravel(), [dated[0].name], np.zeros_like(row))
    return _with_labels(cells, records, others, row)


def _by_row(cells: Cells) -> Records:
    times, stops, rest = time_columns(cells)
    whose = id_column(cells, rest) or implied_id(cells, rest, times)
    numeric = [one for one in rest if one is not whose and cells.is_numeric(one)]
    uses, (ids, home) = use_columns(cells, numeric), _homes(cells, whose)
    names, amounts, (cost, currency) = [one.name for one in uses], cells.amounts(uses), costs(cells, numeric, uses)
    if len(uses) > 1 and all(TARIFF_BAND.search(words(name)) for name in names) and len({*map(fuel_in, names)}) == 1:
        cells.findings.append(Finding("bands", f"The use is the sum of {listing(names)}.", tuple(names)))
        names, amounts = names[:1], amounts.sum(axis=0, keepdims=True)
    (which, row), fuels = np.indices(amounts.shape).reshape(2, -1), {*map(fuel_in, names)}
    if len(names) == 1 or (len(fuels) == len(names) and -1 not in fuels):
        home = home[row]
    elif whose is None or len(whose.texts) == len(home):
        ids, home = names, which
        # A home's name is no unit, unless all the names agree on one.
        names = names if len({*map(any_unit_in, names)}) == 1 else [""] * len(names)
        cells.findings.append(
            Finding("wide", f"Each of {counted(len(ids), 'column')} is a household: {listing(ids, 3)}.")
        )
    else:
        raise InputError("choose-target", f"Say which column holds the use: {listing(names, 6, 'or')}.")
    records = _records(ids, home, times, row, amounts.ravel(), names, which)
    # Whole hours in a column of their own have already been moved to their start.
    said, days = (
        words(times.columns[0] if "hour" in words(times.columns[-1]) else " ".join(times.columns)),
        covered_days(cells, numeric),
    )
    records = replace(
        records,
        stop=stops.local[row] if stops else None,
        marks="end" if END.search(said) else "start" if START.search(said) else "",
        cost=None if cost is None else cost.ravel(),
        currency=currency,
        covered_days=None if days is None else days[row],
    )
    return _with_labels(cells, records, [one for one in rest if one not in numeric and one is not whose], row)


def _homes(cells: Cells, column: TextColumn | None) -> tuple[list[str], Ints]:
    """A row with no id belongs to no household."""
    if column is None:
        return [ONLY_HOME], np.zeros(len(cells.table.file_rows), int)
    return column.texts.to_pylist(), np.where(is_blank(column.texts)[column.codes], -1, column.codes.astype(np.int32))


def _records(
    ids: list[str], home: Ints, times: Times, when: Ints, amount: Floats, names: list[str], which: Ints
) -> Records:
    units, unit_of = np.unique([any_unit_in(name) for name in names], return_inverse=True)
    fuels = np.array([fuel_in(name) for name in names])
    name = names[0] if len(names) == 1 and not is_time(names[0]) else "The use"
    return Records(
        ids,
        name,
        home,
        times.local[when],
        amount,
        unit_of[which],
        units.tolist(),
        fuels[which],
        times.utc_offset_seconds[when],
    )


def _with_labels(cells: Cells, records: Records, columns: list[TextColumn], row: Ints) -> Records:
    """Take each row's unit, fuel, direction and tariff band from any column that names them."""
    in_bands = False
    for column in (one for one in columns if len(one.texts) <= _MOST_LABELS):
        texts, name, label = column.texts.to_pylist(), words(column.name), column.codes[row]
        units = list(map(any_unit_in, texts))
        is_other = np.array(
            [(bool(NOT_DRAWN.search(words(text))) and fuel_in(text) < 0) or "export" in text.lower() for text in texts]
        )
        if is_other.any() and re.search(r"type|direction|flow|channel|service|fuel|commodity|utility", name):
            others = listing([text for text, other in zip(texts, is_other, strict=True) if other])
            cells.findings.append(Finding("other-readings", f"Left out the rows of {others}.", (column.name,)))
            records = replace(records, amount=np.where(is_other[label], np.nan, records.amount))
        if re.fullmatch(r"(\w+ )?(units?|uom)( of measure\w*)?", name) or (all(units) and not any(records.unit_names)):
            used = [texts[place] for place in np.unique(label[~np.isnan(records.amount)]).tolist()]
            if odd := next((text for text in used if text and not any_unit_in(text)), None):
                raise InputError(
                    "unknown-unit", f"{column.name} has the unit {quoted(odd)}, which is not one of energy."
                )
            records = replace(records, units=label, unit_names=units)
        if re.search(r"\b(units?|uom|type|fuel|commodity|service|utility|energy)\b", name):
            fuels = np.array(list(map(fuel_in, texts)))[label]
            records = replace(records, fuels=np.where(fuels >= 0, fuels, records.fuels))
        in_bands |= len(texts) > 1 and all(TARIFF_BAND.search(words(text)) for text in texts)
    return _bands_added(records) if in_bands else records


def _bands_added(records: Records) -> Records:
    keys = np.column_stack([records.home, records.time.astype(int), records.utc_offset_seconds, records.fuels])
    _, first, which = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    cost = None if records.cost is None else np.bincount(which, records.cost).astype(float)
    return replace(records[first], amount=np.bincount(which, records.amount).astype(float), cost=cost)
