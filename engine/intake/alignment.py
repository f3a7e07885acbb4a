"""Read a second file, or typed answers, in the terms of columns that are already known."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.intake.answers import typed_number, unknown_answer
from engine.intake.codes import USUAL_CODES, special_codes
from engine.intake.column import Column, Kind
from engine.intake.decimals import NumberReader, describe_guess, split_units
from engine.intake.edits import find_column
from engine.intake.evidence import NumberEvidence, NumberFormat
from engine.intake.kinds import is_blank
from engine.intake.numbers import DecimalMark, number_label
from engine.intake.table import Table, TextColumn, text_column
from engine.problems import Finding, amount, counted, quoted


@dataclass(frozen=True, eq=False)
class Aligned:
    """Answers on a known column's levels. A number takes the nearest level, and stays exact in `numbers`.

    An answer that the known column never had is `unseen`, and has no level.
    """

    column: Column
    numbers: Floats
    unseen: Flags

    @classmethod
    def of(cls, column: Column) -> Aligned:
        numbers = column.values if column.kind is Kind.NUMBER else _no_numbers(len(column.codes))
        return cls(column, numbers, np.zeros(len(numbers), bool))

    @classmethod
    def blank(cls, like: Column, rows: int) -> Aligned:
        """Read-only views, which take no memory."""
        codes = np.broadcast_to(np.int32(-1), rows)
        return cls(replace(like, codes=codes), _no_numbers(rows), np.broadcast_to(False, rows))

    def answer(self, row: int) -> str:
        return self.column.answer(row) if np.isnan(self.numbers[row]) else amount(self.numbers[row], 6)

    def at(self, rows: Ints) -> Aligned:
        return Aligned(replace(self.column, codes=self.column.codes[rows]), self.numbers[rows], self.unseen[rows])


def columns_named(table: Table, names: Sequence[str]) -> dict[str, TextColumn]:
    """Match names in any letter case and, where that leaves no doubt, with other spacing, dashes and brackets."""
    left = {raw.name.casefold(): raw for raw in table.columns}
    found = {name: left.pop(name.casefold()) for name in names if name.casefold() in left}
    wanted, offered = (_by_letters(some) for some in ({*names} - found.keys(), left))
    pairs = ((own, offered.get(letters, [])) for letters, own in wanted.items())
    return found | {own[0]: left[other[0]] for own, other in pairs if len(own) == len(other) == 1}


def _by_letters(names: Iterable[str]) -> dict[str, list[str]]:
    """A gap between digits is kept, since Q1_1 is not Q11."""
    groups = dict[str, list[str]]()
    for name in names:
        spaced = re.sub(r"[\s_.\-()\[\]]+", " ", unicodedata.normalize("NFKC", name).casefold())
        groups.setdefault(re.sub(r"(?<!\d) | (?!\d)", "", spaced), []).append(name)
    return groups


def align_table(
    table: Table, known: Sequence[Column], decimal: DecimalMark | None = None
) -> tuple[dict[str, Aligned], list[Finding]]:
    """Return those of the known columns that the table has."""
    aligned, findings, _ = align_part(table, known, decimal, formats=None)
    return aligned, findings


def align_part(
    table: Table, known: Sequence[Column], decimal: DecimalMark | None, formats: Mapping[str, NumberFormat] | None
) -> tuple[dict[str, Aligned], list[Finding], NumberEvidence]:
    """As `align_table`, for part of a file. `formats` are the whole file's, or None to decide from this part."""
    raws = columns_named(table, [like.name for like in known])
    reader = NumberReader(table, decimal)
    evidence = NumberEvidence.collect(
        table, reader, {raws[like.name].name: like for like in known if like.name in raws}
    )
    formats = evidence.decide_formats(decimal) if formats is None else formats
    aligned, findings = {}, []
    for like in known:
        if raw := raws.get(like.name):
            number_format = formats.get(raw.name, NumberFormat())
            readings = reader.get_readings(raw)
            values = readings.using(number_format.mark or ".")
            if number_format.strips_units is False:
                values[split_units(raw.texts)[0]] = np.nan
            aligned[like.name] = one = _align(raw, values, like)
            if number_format.is_guess and like.kind is Kind.NUMBER and (ambiguous := readings.two_ways):
                findings.append(describe_guess(raw, ambiguous[0], values[ambiguous[0]]))
            if one.unseen.any():
                row, value = int(table.file_rows[at := int(one.unseen.argmax())]), raw.cell(at)
                message = (
                    f"{like.name} has an answer not seen before in {counted(int(one.unseen.sum()), 'row')}, "
                    f"first {quoted(value)} in row {row:,}."
                )
                findings.append(Finding("unseen-answer", message, (like.name,), row, value, warning=True))
    return aligned, findings, evidence


def align_typed(answers: Mapping[str, object], known: Mapping[str, Column]) -> dict[str, Aligned]:
    """One row of answers. None is no answer, and one that the column never had is refused."""
    aligned = {}
    for name, answer in answers.items():
        like = known[find_column(name, list(known))]
        text = "" if answer is None or answer != answer else str(answer)
        aligned[like.name] = _align(
            text_column(name, pa.chunked_array([[text]])), np.array([typed_number(text)]), like, True
        )
        if aligned[like.name].unseen[0]:
            raise unknown_answer(like, text)
    return aligned


def _align(raw: TextColumn, values: Floats, like: Column, is_typed: bool = False) -> Aligned:
    first = like.level_count - len(like.texts)
    # A file holds codes, and a person types labels.
    spellings = [*like.coded_as, *zip(like.texts, like.texts, strict=True)]
    spellings = spellings[::-1] if is_typed else spellings
    places = np.array([*(like.texts.index(label) for _, label in spellings), -1], np.int32)
    known = pc.utf8_lower(pa.array([text for text, _ in spellings], pa.string()))
    levels = places[pc.index_in(pc.utf8_lower(raw.texts), known).fill_null(-1).to_numpy()]
    # 2.0 is the answer 2.
    for (text, _), place in zip(spellings, places, strict=False):
        if re.fullmatch(r"-?\d+(\.\d+)?", text) and number_label(float(text)) == text:
            levels[(levels < 0) & (values == float(text))] = place
    numbers = np.where((levels < 0) & (like.kind is Kind.NUMBER), values, np.nan)
    # A code such as -999 that the known column never had is no more a value than one that it had.
    for new in sorted(one for one in set(numbers[np.isin(numbers, USUAL_CODES)].tolist()) if one not in like.scale):
        if new in special_codes(np.append(like.scale, new), np.append(like.counts[: len(like.scale)], 1)):
            numbers[numbers == new] = np.nan
    nearest = np.searchsorted((like.scale[1:] + like.scale[:-1]) / 2, numbers)
    levels = np.where(levels >= 0, first + levels, np.where(np.isnan(numbers), -1, nearest))
    unseen, codes = (levels < 0) & ~is_blank(raw.texts), raw.codes.astype(np.intp)
    values = numbers[codes] if like.kind is Kind.NUMBER else _no_numbers(len(codes))
    return Aligned(replace(like, codes=levels.astype(np.int32)[codes]), values, unseen[codes])


def _no_numbers(rows: int) -> Floats:
    """A view of one NaN, which takes no memory."""
    return np.broadcast_to(np.nan, rows)
