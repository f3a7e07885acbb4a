"""What must be decided once for a whole customer file: how its numbers are written, and whose ids it uses.

Evidence is a sum over rows, so the decisions do not depend on the order of the rows or on how they are split up.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.intake.column import Column, Kind
from engine.intake.decimals import NumberReader, split_units
from engine.intake.numbers import DecimalMark, TwoWays
from engine.intake.table import Table

# The probability that a household gives its surveyed answer again, and not one drawn from the whole survey.
REPEAT_PROBABILITY = 0.75
RANK_TOLERANCE = 0.03  # numbers this close in percentile rank agree, as an age does a year later
# From this many shared ids, kappa is precise enough to decide by.
MIN_IDS_FOR_KAPPA = 20
MIN_KAPPA = 0.25
# Natural logarithms of the likelihood ratio of "same households" to "strangers". One changed answer gives -1.4.
MIN_FILE_LOG_RATIO = -2.0
DECISIVE_LOG_RATIO = 7.0
# Below this, as with three changed answers and none repeated, a row is a stranger even in a file of the same numbering.
MIN_ROW_LOG_RATIO = -4.0
# A row that reaches this and contradicts nothing is a certain match. A stranger does so under once in e^10 = 22,000.
CERTAIN_ROW_LOG_RATIO = 10.0
# With this many certain matches, and this share of the shared ids, a file of another numbering is a mixture.
MIN_CERTAIN_ROW_COUNT = 5
MIN_CERTAIN_ROW_SHARE = 0.01


class Numbering(Enum):
    """Which of a file's rows with a surveyed id are that household: nearly all, the certain matches, or none."""

    SAME = auto()
    MIXED = auto()
    OTHER = auto()


@dataclass(frozen=True, eq=False, kw_only=True)
class IdEvidence:
    """How well the rows whose ids are in the survey agree with it.

    `totals` sums `rows`, `cells`, `agreeing`, `by_chance`, `log_ratio` and `certain_rows`. Each array of `kwh_pairs`
    has two columns: consumption in the file and in the survey.
    """

    totals: Mapping[str, float] = field(default_factory=dict)
    kwh_pairs: tuple[Floats, ...] = ()

    def __add__(self, other: IdEvidence) -> IdEvidence:
        totals = {name: self.totals.get(name, 0) + other.totals.get(name, 0) for name in {*self.totals, *other.totals}}
        return IdEvidence(totals=totals, kwh_pairs=self.kwh_pairs + other.kwh_pairs)

    def decide_numbering(self, has_ids: bool) -> Numbering | None:
        """Return None if no id is shared. Without `has_ids`, rows match by position, which needs positive evidence."""
        if not self.totals:
            return None
        if self._is_same_numbering(has_ids):
            return Numbering.SAME
        min_certain_count = max(MIN_CERTAIN_ROW_COUNT, MIN_CERTAIN_ROW_SHARE * self.totals["rows"])
        return Numbering.MIXED if self.totals.get("certain_rows", 0) >= min_certain_count else Numbering.OTHER

    def _is_same_numbering(self, has_ids: bool) -> bool:
        totals = self.totals
        if totals["rows"] < MIN_IDS_FOR_KAPPA:
            return totals["log_ratio"] > (MIN_FILE_LOG_RATIO if has_ids else DECISIVE_LOG_RATIO)
        if totals["cells"] > totals["by_chance"]:
            return (totals["agreeing"] - totals["by_chance"]) / (totals["cells"] - totals["by_chance"]) >= MIN_KAPPA
        correlation = pd.DataFrame(np.concatenate(self.kwh_pairs)).corr("spearman").fillna(1).to_numpy()[0, 1]
        return bool(correlation >= MIN_KAPPA)


def compare_answers(
    answers: list[tuple[Column, Ints]], survey_rows: Ints, kwh_pairs: Floats
) -> tuple[IdEvidence, Floats]:
    """Return the evidence of some rows, and each row's log-likelihood ratio.

    `answers` pairs each survey question with those rows' codes, and `survey_rows` are the rows with their ids.
    """
    log_ratios = np.zeros(len(survey_rows))
    counts = Counter[str]()
    by_chance = 0.0
    for question, codes in answers:
        surveyed = question.codes[survey_rows]
        rows = np.flatnonzero((codes >= 0) & (surveyed >= 0))
        first_levels, last_levels = _find_agreeing_levels(question)
        first = first_levels[codes[rows]]
        last = last_levels[codes[rows]]
        agrees = (first <= surveyed[rows]) & (surveyed[rows] <= last)
        cumulative = np.append(0, question.counts.cumsum()) / max(1, int(question.counts.sum()))
        chances = np.maximum(cumulative[last + 1] - cumulative[first], 1 / len(question.codes))
        log_ratios[rows] += np.log(1 - REPEAT_PROBABILITY + REPEAT_PROBABILITY * agrees / chances)
        counts.update(cells=len(rows), agreeing=int(agrees.sum()))
        by_chance += float(chances.sum())
    totals = {
        "rows": len(survey_rows),
        "cells": counts["cells"],
        "agreeing": counts["agreeing"],
        "by_chance": by_chance,
        "log_ratio": float(log_ratios.sum()),
    }
    return IdEvidence(totals=totals, kwh_pairs=(kwh_pairs,)), log_ratios


def compute_consumption_log_ratios(kwh_pairs: Floats, survey_kwh: Floats) -> Floats:
    """Return each row's evidence from repeating its surveyed consumption exactly, which is more for a rarer value.

    `kwh_pairs` has the file's and the survey's consumption as columns. Another value is no evidence, since use changes.
    """
    value_shares = pd.Series(survey_kwh).value_counts(normalize=True).reindex(kwh_pairs[:, 1]).to_numpy()
    return np.where(kwh_pairs[:, 0] == kwh_pairs[:, 1], -np.log(value_shares), 0)


def _find_agreeing_levels(question: Column) -> tuple[Ints, Ints]:
    """Return, for each level, the first and the last level that count as the same answer."""
    first = np.arange(question.level_count)
    last = first.copy()
    if question.kind is Kind.NUMBER and (step_count := len(question.scale)):
        counts = question.counts[:step_count]
        ranks = (counts.cumsum() - counts / 2) / max(1, int(counts.sum()))
        first[:step_count] = np.searchsorted(ranks, ranks - RANK_TOLERANCE)
        last[:step_count] = np.searchsorted(ranks, ranks + RANK_TOLERANCE, side="right") - 1
    return first, last


@dataclass(frozen=True, kw_only=True)
class NumberFormat:
    """How to read a column's numbers. `mark` is None if no cell depends on it, `strips_units` if none has a unit."""

    mark: DecimalMark | None = None
    strips_units: bool | None = None
    is_guess: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class NumberEvidence:
    """`counts` has cells by column name and kind of evidence, and `units` pairs column names with the units seen.

    The kinds are `shows.` and `shows,` (readable with that mark only), `ambiguous`, `larger.` and `larger,` (the mark
    that reads an ambiguous cell as thousands), and `nearer.` and `nearer,` (the mark that brings it nearer the survey).
    """

    separator: str = ""
    counts: Counter[tuple[str, str]] = field(default_factory=Counter)
    units: frozenset[tuple[str, str]] = frozenset()

    @classmethod
    def collect(cls, table: Table, reader: NumberReader, known: Mapping[str, Column]) -> NumberEvidence:
        """`known` maps the names of the table's columns that will be read to the survey's columns."""
        counts = Counter[tuple[str, str]]()
        units = set[tuple[str, str]]()
        for column in table.columns:
            like = known.get(column.name)
            if like is not None and like.kind is Kind.NUMBER:
                units |= {(column.name, unit) for unit in split_units(column.texts)[1]}
            for kind, is_of_kind in _classify_texts(reader.get_readings(column), like).items():
                if is_of_kind.any():
                    counts[column.name, kind] = int(is_of_kind.take(column.codes).sum())
        return cls(separator=table.separator, counts=counts, units=frozenset(units))

    def __add__(self, other: NumberEvidence) -> NumberEvidence:
        return NumberEvidence(
            separator=self.separator or other.separator,
            counts=self.counts + other.counts,
            units=self.units | other.units,
        )

    def decide_formats(self, chosen: DecimalMark | None) -> dict[str, NumberFormat]:
        """Return the formats of the columns that have an ambiguous number or a unit. `chosen` is the user's mark."""
        shown_marks = {self._get_majority(name, "shows") for name, _ in self.counts} - {None}
        file_mark = shown_marks.pop() if len(shown_marks) == 1 else "." if self.separator == "," else None
        formats = {
            name: self._decide_mark(name, chosen, file_mark) for name, kind in self.counts if kind == "ambiguous"
        }
        # Square feet among square metres are not plain numbers.
        for name, unit_count in Counter(name for name, _ in self.units).items():
            formats[name] = replace(formats.get(name, NumberFormat()), strips_units=unit_count == 1)
        return formats

    def _decide_mark(self, name: str, chosen: DecimalMark | None, file_mark: DecimalMark | None) -> NumberFormat:
        if certain := self._get_majority(name, "shows") or chosen or (None if self.separator else "."):
            return NumberFormat(mark=certain)
        # A stray small value never turns the file's own thousands into decimals.
        if file_mark and file_mark == self._get_majority(name, "larger"):
            return NumberFormat(mark=file_mark)
        mark = self._get_majority(name, "nearer") or file_mark or ("," if self.separator == ";" else ".")
        return NumberFormat(mark=mark, is_guess=mark != file_mark)

    def _get_majority(self, name: str, kind: str) -> DecimalMark | None:
        point_count = self.counts[name, f"{kind}."]
        comma_count = self.counts[name, f"{kind},"]
        return None if point_count == comma_count else "." if point_count > comma_count else ","


def _classify_texts(readings: TwoWays, like: Column | None) -> dict[str, Flags]:
    point = np.abs(readings.point)
    comma = np.abs(readings.comma)
    kinds = {"shows.": np.isnan(comma) & ~np.isnan(point), "shows,": np.isnan(point) & ~np.isnan(comma)}
    if like is None or not (is_ambiguous := (point > comma) | (comma > point)).any():
        return kinds
    kinds |= {"ambiguous": is_ambiguous, "larger.": point > comma, "larger,": comma > point}
    if len(sizes := np.abs(like.values[np.abs(like.values) > 0])):
        # On a log scale, the larger reading is the nearer if their geometric mean is under the survey's median.
        is_larger_nearer = np.sqrt(point * comma) < np.median(sizes)
        kinds["nearer."] = is_ambiguous & ((point > comma) == is_larger_nearer)
        kinds["nearer,"] = is_ambiguous & ~kinds["nearer."]
    return kinds


@dataclass(frozen=True, kw_only=True)
class FileDecisions:
    """`formats` is by the file's column names. `numbering` is None if no id of the file is in the survey."""

    formats: Mapping[str, NumberFormat]
    numbering: Numbering | None

    def agree_with(self, whole_file: FileDecisions) -> bool:
        """Whether a part that was read by these decisions would read the same by those of `whole_file`."""
        pairs: list[tuple[object, object]] = [(self.numbering, whole_file.numbering)]
        for name, number_format in self.formats.items():
            pairs.append((number_format.mark, whole_file.formats[name].mark))
            pairs.append((number_format.strips_units, whole_file.formats[name].strips_units))
        return all(used in (None, decided) for used, decided in pairs)


@dataclass(frozen=True, eq=False, kw_only=True)
class FileEvidence:
    numbers: NumberEvidence = field(default_factory=NumberEvidence)
    ids: IdEvidence = field(default_factory=IdEvidence)

    def __add__(self, other: FileEvidence) -> FileEvidence:
        return FileEvidence(numbers=self.numbers + other.numbers, ids=self.ids + other.ids)

    def decide(self, decimal: DecimalMark | None, has_ids: bool) -> FileDecisions:
        """`decimal` is the user's mark, and `has_ids` says whether the survey has an id column."""
        return FileDecisions(formats=self.numbers.decide_formats(decimal), numbering=self.ids.decide_numbering(has_ids))
