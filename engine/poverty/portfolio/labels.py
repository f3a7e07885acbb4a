"""Which households report hardship, and which columns a model of it may and may not use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags
from engine.circumstances.needs import Needs, reporting_levels
from engine.circumstances.prices import bill_columns
from engine.intake.answers import answers_text, having_answers
from engine.intake.column import Column, Role
from engine.intake.edits import find_column
from engine.intake.order import is_non_answer
from engine.intake.survey import Survey
from engine.intake.vocabulary import words
from engine.poverty.portfolio.settings import RiskSettings
from engine.problems import InputError
from engine.selection.encoding import MOST_BINS, quantile_bins

# Asked only of those who have already reported hardship, or a remedy for it.
_FOLLOW_UP = re.compile(r"assist|asst|liheap|help|days|\bwhy|reason|food ?bank")
_OF_THE_BLOCK = re.compile(
    r"outage|powerout|power cut|blackout|assist|benefit|grant\b|discount|payment plan|subsid|\bhelp|\bwarm enough"
)
_MOST_BILLS = 6


@dataclass(frozen=True, eq=False)
class Labels:
    """`answers` spells out what counts in each column. A household is `asked` if it answered any of them."""

    answers: Mapping[str, str]
    reported: Flags
    asked: Flags
    fields: tuple[Column, ...]
    excluded: tuple[str, ...]
    groupings: tuple[str, ...]


def proposed_hardship(survey: Survey, needs: Needs) -> list[str]:
    counted = [survey.columns[name] for name, text in needs.support_answers.items() if text]
    return [
        column.name
        for column in counted
        if column.name in needs.disconnection_columns
        or (column.topic != "health" and not _FOLLOW_UP.search(words(column.meaning)))
    ]


def find_labels(survey: Survey, needs: Needs, settings: RiskSettings) -> Labels:
    given = proposed_hardship(survey, needs) if settings.hardship is None else settings.hardship
    columns = [survey.columns[name] for name in sorted({find_column(name, list(survey.columns)) for name in given})]
    if not columns:
        raise InputError("no-hardship", "No column is named as reporting hardship, so there is nothing to learn from.")
    answers, (reported, asked) = {}, np.zeros((2, survey.rows), bool)
    for column in columns:
        levels = needs.support_levels.get(column.name, reporting_levels(column))
        if not levels.any():
            raise InputError(
                "unread-support", f"Cannot tell which answers to {column.name} report hardship: say which."
            )
        answers[column.name] = answers_text(column, levels)
        reported |= having_answers(column, levels)
        real = np.array([not is_non_answer(column.spoken(level)) for level in range(column.level_count)])
        asked |= having_answers(column, real | levels)
    # Boxes that are only ever ticked were put to everyone.
    asked |= not (asked & ~reported).any()

    bills = sorted(bill_columns(survey), key=lambda one: -one.mean)[:_MOST_BILLS]
    fields = {
        one.name: one
        for one in (*survey.questions, *survey.having(Role.CONSUMPTION), *bills)
        if one.name not in answers
    }
    named, put_back = (
        {find_column(name, list(survey.columns)) for name in one} for one in (settings.exclude, settings.keep)
    )
    proposed = (
        name
        for name, column in fields.items()
        if _OF_THE_BLOCK.search(words(column.meaning))
        or column.topic == "hardship"
        or _gives_away(column, reported, asked)
    )
    excluded = sorted({*proposed, *named} - put_back)
    groupings = (
        one.name for one in survey.having(Role.SENSITIVE) if one.topic != "hardship" and one.name not in answers
    )
    kept = sorted((one for name, one in fields.items() if name not in excluded), key=lambda one: one.name.casefold())
    return Labels(answers, survey.in_any_row(reported), asked, tuple(kept), tuple(excluded), tuple(groupings))


def _gives_away(column: Column, reported: Flags, asked: Flags) -> bool:
    """Whether some answers come only from those who report hardship, as the answers to a follow-up question do."""
    bins = quantile_bins(column, MOST_BINS)(column)[asked]
    sizes, reporting = np.bincount(bins), np.bincount(bins, reported[asked])
    sure = reporting[reporting >= 0.98 * sizes].sum()
    return bool(sure >= max(10, 0.2 * reporting.sum()) and reported[asked].mean() < 0.7)
