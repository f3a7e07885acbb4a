"""Households grouped by their answer to any question, a sensitive one included."""

from collections.abc import Mapping

import numpy as np

from engine.arrays import Flags, Ints
from engine.intake.answers import answer_levels, having_answers
from engine.intake.column import Column, Kind, Role
from engine.intake.edits import find_column
from engine.intake.survey import Survey
from engine.selection.encoding import quantile_bins

_BANDS = 8


def groupings(survey: Survey) -> list[str]:
    columns = survey.having(Role.FEATURE, Role.INCOME, Role.SENSITIVE, Role.PROFILE)
    return [column.name for column in columns if column.kind not in (Kind.TEXT, Kind.DATE)]


def grouping(survey: Survey, name: str) -> Column:
    return survey.columns[find_column(name, groupings(survey), "question")]


def groups_of(survey: Survey, name: str) -> tuple[list[str], Ints]:
    """A column's answers, or bands of them, and each household's place among those."""
    column = grouping(survey, name)
    bins = quantile_bins(column, _BANDS if column.kind is Kind.NUMBER else column.level_count, fewest=1)
    return bins.names(column), bins(column)


def matching(survey: Survey, answers: Mapping[str, str]) -> Flags:
    """Mark the households that gave all of these answers."""
    matches = np.ones(survey.rows, bool)
    for name, text in answers.items():
        matches &= having_answers(column := grouping(survey, name), answer_levels(column, text))
    return matches
