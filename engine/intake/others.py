"""Households that come from another file or are typed in, and which of them the survey already knows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.intake.alignment import Aligned, align_part, align_typed, columns_named
from engine.intake.answers import typed_number
from engine.intake.column import QUESTION_ROLES, Column, Kind, Role, answers_of
from engine.intake.evidence import (
    CERTAIN_ROW_LOG_RATIO,
    MIN_ROW_LOG_RATIO,
    FileDecisions,
    FileEvidence,
    IdEvidence,
    Numbering,
    compare_answers,
    compute_consumption_log_ratios,
)
from engine.intake.numbers import DecimalMark
from engine.intake.plausibility import validate_typed_number
from engine.intake.survey import Survey
from engine.intake.table import Table
from engine.intake.targets import filled_months
from engine.intake.vocabulary import HOUSEHOLD_ID, words
from engine.problems import Finding, InputError, listing

_UNUSED_ROLES, _UNUSED_KINDS = (Role.ID, Role.WEIGHT, Role.REPLICATE, Role.TIME), (Kind.TEXT, Kind.DATE)


@dataclass(frozen=True, eq=False)
class Others:
    """`known` is each one's row in the survey, or -1. `supplied` names the columns that came with them.

    For a known household, `given` also has its surveyed answer wherever it gives none now. It is `unchanged` if it
    says nothing new.
    """

    survey: Survey
    given: Mapping[str, Aligned]
    supplied: frozenset[str]
    ids: pd.Series
    known: Ints
    unchanged: Flags
    kwh: Floats

    @classmethod
    def in_table(
        cls, table: Table, survey: Survey, decimal: DecimalMark | None = None, id_column: str | None = None
    ) -> tuple[Others, list[Finding]]:
        """Read a whole file."""
        others, findings, _ = cls.read_part(table, survey, decimal, id_column, decisions=None)
        return others, findings

    @classmethod
    def read_part(
        cls,
        table: Table,
        survey: Survey,
        decimal: DecimalMark | None,
        id_column: str | None,
        decisions: FileDecisions | None,
    ) -> tuple[Others, list[Finding], FileEvidence]:
        """Read part of a file by the whole file's `decisions` or, with None, by its own evidence."""
        columns = [
            column
            for column in survey.having(*Role)
            if survey.role(column.name) not in _UNUSED_ROLES and column.kind not in _UNUSED_KINDS
        ]
        given, findings, number_evidence = align_part(table, columns, decimal, decisions.formats if decisions else None)
        supplied = frozenset(given)
        has_ids = bool(survey.having(Role.ID))
        ids, known, id_findings = _match_ids(table, survey, id_column)
        id_evidence, log_ratios = _compare_with_survey(given, survey, known)

        consumption = [column.name for column in survey.having(Role.CONSUMPTION)]
        has_reading = np.zeros(len(ids), bool)
        for name in supplied.intersection(consumption):
            has_reading |= (given[name].column.codes >= 0) | given[name].unseen
        unchanged = _agreeing(given, survey, known, has_reading)
        is_certain = unchanged & (log_ratios >= CERTAIN_ROW_LOG_RATIO)
        if is_certain.any():
            id_evidence += IdEvidence(totals={"certain_rows": int(is_certain.sum())})
        numbering = decisions.numbering if decisions else id_evidence.decide_numbering(has_ids)
        if numbering is Numbering.SAME:
            is_same_household = log_ratios >= MIN_ROW_LOG_RATIO
        else:
            is_same_household = is_certain & (numbering is Numbering.MIXED)
        if has_ids and ((known >= 0) & ~is_same_household).any():
            message = (
                "Some ids are also in the survey, but their answers agree no more than by chance, so they count as new."
            )
            id_findings.append(Finding("other-numbering", message, warning=True))
        known = np.where(is_same_household, known, -1)
        unchanged &= is_same_household
        if not has_ids:
            known = np.where(unchanged, known, -1)
        if (known >= 0).any():
            # A row with any reading of its own takes none from the survey, which covers another period.
            known_without_reading = np.where(has_reading, -1, known)
            for column in columns:
                survey_rows = known_without_reading if column.name in consumption else known
                aligned = given.get(column.name) or Aligned.blank(column, len(ids))
                given[column.name] = _completed(aligned, column, survey_rows)
        if consumption and supplied.isdisjoint(consumption) and (known < 0).any():
            message = f"No column is named {listing(consumption, 3)}, so new households' use is unknown."
            findings.append(Finding("no-consumption", message))
        others = cls(survey, given, supplied, ids, known, unchanged, _kwh(given, survey, len(ids)))
        return others, findings + id_findings, FileEvidence(numbers=number_evidence, ids=id_evidence)

    @classmethod
    def of_answers(cls, answers: Mapping[str, object], survey: Survey, kwh: float | None = None) -> Others:
        if kwh is not None and not abs(kwh := typed_number(str(kwh))) < 1e15:
            raise InputError("unknown-setting", "A household's use must be a number of kWh.")
        used = survey.having(Role.CONSUMPTION)
        answers = {**answers, used[0].name: kwh} if kwh is not None and len(used) == 1 else answers
        given = {name: one for name, one in align_typed(answers, survey.columns).items() if one.column.codes[0] >= 0}
        for name, answer in given.items():
            validate_typed_number(survey, survey.columns[name], float(answer.numbers[0]))
        use = _kwh(given, survey, 1) if kwh is None else np.array([kwh])
        return cls(survey, given, frozenset(given), pd.Series([""]), np.array([-1]), np.array([False]), use)

    @classmethod
    def surveyed(cls, survey: Survey, columns: Iterable[Column]) -> Others:
        given, rows = {one.name: Aligned.of(one) for one in columns}, np.arange(survey.rows)
        return cls(survey, given, frozenset(given), survey.names, rows, rows >= 0, _kwh(given, survey, len(rows)))

    def __len__(self) -> int:
        return len(self.known)

    def at(self, rows: Ints) -> Others:
        if np.array_equal(rows, np.arange(len(self))):
            return self
        given, known, unchanged = (
            {name: one.at(rows) for name, one in self.given.items()},
            self.known[rows],
            self.unchanged[rows],
        )
        return replace(self, given=given, ids=self.ids.iloc[rows], known=known, unchanged=unchanged, kwh=self.kwh[rows])

    def find_answered_by_new(self) -> frozenset[str]:
        """Return the columns that any household outside the survey answers."""
        is_new = self.known < 0
        return frozenset(name for name in self.supplied if (is_new & (self.given[name].column.codes >= 0)).any())

    def answers(self, questions: Iterable[Column]) -> list[Column]:
        return [(self.given.get(one.name) or Aligned.blank(one, len(self))).column for one in questions]

    def of_survey(self, values: Ints, otherwise: int) -> Ints:
        """Take each one's value from its row in the survey, such as the fold that it was held out of."""
        return np.where(self.known >= 0, values[self.known], otherwise)


def _match_ids(table: Table, survey: Survey, id_column: str | None) -> tuple[pd.Series, Ints, list[Finding]]:
    """Return the ids and the survey row of each, or -1.

    Ids come from the column named like the survey's or like any household id, or else are rows of the file.
    """
    own_id = [one.name for one in survey.having(Role.ID)]
    named = list(columns_named(table, [id_column] if id_column else own_id).values())
    named += [one for one in table.columns if HOUSEHOLD_ID.search(words(one.name))]
    ids = pd.Series(named[0].texts.take(named[0].codes), dtype="str") if named else pd.Series(table.file_rows)
    nobody = np.full(len(ids), -1)
    if own_id and not named:
        message = f"No column is named {own_id[0]} or like an id, so households go by their row and all count as new."
        return ids, nobody, [Finding("no-id", message, warning=True)]
    return ids, survey.id_index.places(ids if own_id else table.file_rows), []


def _compare_with_survey(given: Mapping[str, Aligned], survey: Survey, known: Ints) -> tuple[IdEvidence, Floats]:
    """Return the evidence of the rows whose id is in the survey, and every row's log-likelihood ratio."""
    log_ratios = np.zeros(len(known))
    if not len(rows := np.flatnonzero(known >= 0)):
        return IdEvidence(), log_ratios
    questions = [question for question in survey.having(*QUESTION_ROLES) if question.name in given]
    answers = [(question, given[question.name].column.codes[rows]) for question in questions]
    kwh_pairs = np.full((len(rows), 2), np.nan)
    if survey.kwh is not None:
        kwh_pairs[:, 0] = _kwh(given, survey, len(known))[rows]
        kwh_pairs[:, 1] = survey.kwh[known[rows]].sum(axis=1)
    evidence, log_ratios[rows] = compare_answers(answers, known[rows], kwh_pairs)
    if survey.kwh is not None:
        log_ratios[rows] += compute_consumption_log_ratios(kwh_pairs, survey.kwh.sum(axis=1))
    return evidence, log_ratios


def _agreeing(given: Mapping[str, Aligned], survey: Survey, known: Ints, has_reading: Flags) -> Flags:
    """Mark the rows that say nothing new. A blank month is new in a row that `has_reading` for another month."""
    rows = np.flatnonzero(known >= 0)
    if not len(rows):
        return np.zeros(len(known), bool)
    for name in {*given, *(column.name for column in survey.having(Role.CONSUMPTION))}:
        column = survey.columns[name]
        own = given.get(name) or Aligned.blank(column, len(known))
        now, then, numbers = own.column.codes[rows], column.codes[known[rows]], own.numbers[rows]
        takes_surveyed = (now < 0) & ~(has_reading[rows] & (survey.role(name) is Role.CONSUMPTION))
        same = ((now == then) | takes_surveyed) & ~own.unseen[rows]
        if column.kind is Kind.NUMBER:
            same &= np.isnan(numbers) | (numbers == column.scale.take(then, mode="clip"))
        rows = rows[same]
    unchanged = np.zeros(len(known), bool)
    unchanged[rows] = True
    return unchanged


def _completed(own: Aligned, column: Column, known: Ints) -> Aligned:
    then, lacking = Aligned.of(answers_of([column], known)[0]), (own.column.codes < 0) & (known >= 0)
    numbers = np.where(lacking, then.numbers, own.numbers) if column.kind is Kind.NUMBER else own.numbers
    return Aligned(replace(column, codes=np.where(lacking, then.column.codes, own.column.codes)), numbers, own.unseen)


def _kwh(given: Mapping[str, Aligned], survey: Survey, rows: int) -> Floats:
    used, unknown = survey.having(Role.CONSUMPTION), np.full(rows, np.nan)
    months = [given[one.name].numbers if one.name in given else unknown for one in used]
    return filled_months(np.column_stack(months), used).sum(axis=1) if used else unknown
