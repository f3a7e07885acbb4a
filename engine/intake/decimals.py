"""Settle whether "1.204" is a little over one or over a thousand."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats
from engine.intake.numbers import _UNIT, DecimalMark, TwoWays, number_label, read_columns
from engine.intake.table import Table, TextColumn
from engine.problems import Finding, quoted


class NumberReader:
    """Takes the decimal mark from the column's own numbers, the user, the sizes in the column, or the other columns."""

    def __init__(self, table: Table, chosen: DecimalMark | None) -> None:
        self._chosen = chosen or (None if table.separator else ".")
        names, texts = [column.name for column in table.columns], [column.texts for column in table.columns]
        self._readings = dict(zip(names, read_columns(texts), strict=True))
        marks = {readings.mark for readings in self._readings.values()} - {None}
        # Commas both between cells and inside decimals are rare enough that the numbers would have to show it.
        self._shown_by_file = marks.pop() if len(marks) == 1 else "." if table.separator == "," else None
        self._usual: DecimalMark = "," if table.separator == ";" else "."

    def get_readings(self, column: TextColumn) -> TwoWays:
        return self._readings[column.name]

    def values(self, column: TextColumn) -> tuple[Floats, Finding | None]:
        """Return each distinct text's value, and a finding if that took a guess."""
        readings = self._readings[column.name]
        certain = readings.mark or self._chosen
        if certain or not readings.two_ways:
            return readings.using(certain or "."), None
        at, mark = readings.two_ways[0], self._shown_by_file or self._usual
        # A stray small value never turns the file's own thousands into decimals.
        if mark != self._shown_by_file or abs(readings.using(mark)[at]) < 1000:
            mark = _fitting_mark(readings) or mark
        values = readings.using(mark)
        if mark == self._shown_by_file:
            return values, None
        return values, describe_guess(column, at, values[at])


def describe_guess(column: TextColumn, text_index: int, value: float) -> Finding:
    """Report that the ambiguous text at `text_index` was read as `value`."""
    text = str(column.texts[text_index].as_py())
    message = (
        f"{quoted(text)} in {column.name} could have a decimal or a thousands mark; "
        f"read as {number_label(value)}, so set the decimal mark if that is wrong."
    )
    return Finding("ambiguous-decimal", message, (column.name,), value=text, warning=True)


def split_units(texts: pa.Array) -> tuple[Flags, set[str]]:
    """Return which `texts` end in a unit, and the distinct units in lower case."""
    has_unit: Flags = ~pc.match_substring_regex(texts, r"^[0-9.,-]*$").to_numpy(zero_copy_only=False)
    if not has_unit.any():
        return has_unit, set()
    matches = pc.extract_regex(pc.utf8_normalize(texts.filter(has_unit), "NFKC"), _UNIT)
    has_unit[has_unit] = matches.is_valid().to_numpy(zero_copy_only=False)
    return has_unit, set(pc.utf8_lower(pc.struct_field(matches, "unit").drop_null()).to_pylist())


def _fitting_mark(readings: TwoWays) -> DecimalMark | None:
    """Return the mark that makes the doubtful numbers about as large as the column's others: 1.204 beside 864."""
    plain = np.abs(readings.point[(readings.point == readings.comma) & (readings.point > 0)])
    if len(plain) < len(readings.two_ways) / 10:
        return None
    point, comma = (
        abs(np.log(np.median(np.abs(values[readings.two_ways])) / np.median(plain)))
        for values in (readings.point, readings.comma)
    )
    return "." if point < comma else ","
