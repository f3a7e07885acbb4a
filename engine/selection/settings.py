"""What the user asks of a selection: its outcome, and the questions that must or must not be in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from engine.intake.column import Column, Kind, Role
from engine.intake.edits import find_column
from engine.intake.order import is_non_answer
from engine.intake.survey import Survey
from engine.intake.targets import MAX_PROFILES
from engine.intake.twins import twin_groups
from engine.intake.weights import Weights
from engine.learners.clustering import equal_groups
from engine.problems import Finding, InputError, listing
from engine.profiles.classes import FEWEST_IN_A_PROFILE, Profiles


@dataclass(frozen=True)
class SelectionSettings:
    """`outcome` names a column to explain in place of the profiles. It may be sensitive, as hardship is."""

    outcome: str | None = None
    locked: tuple[str, ...] = ()
    barred: tuple[str, ...] = ()

    def outcome_in(self, survey: Survey) -> Column | None:
        return survey.columns[find_column(self.outcome, list(survey.columns))] if self.outcome else None

    def for_profiles(self) -> SelectionSettings:
        return replace(self, outcome=None)

    def within(self, survey: Survey) -> SelectionSettings:
        """Return these settings without any column that can no longer serve."""
        questions = {question.name.casefold() for question in survey.questions}
        outcomes = {name.casefold() for name in possible_outcomes(survey)}
        locked, barred = (
            tuple(one for one in names if one.casefold() in questions) for names in (self.locked, self.barred)
        )
        return SelectionSettings(self.outcome if (self.outcome or "").casefold() in outcomes else None, locked, barred)

    def questions_in(self, survey: Survey) -> tuple[list[Column], frozenset[str]]:
        """Return the questions on offer, and the names of those that are locked in."""
        locked, left_out = set(question_names(self.locked, survey)), set(question_names(self.barred, survey))
        if outcome := self.outcome_in(survey):
            others = [question for question in survey.questions if question is not outcome]
            twins = next((group for group in twin_groups([outcome, *others]) if outcome in group), [outcome])
            left_out |= {column.name for column in twins}
        if both := sorted(locked & left_out):
            raise InputError("unknown-setting", f"{listing(both)} cannot be locked in while barred or the outcome.")
        return [question for question in survey.questions if question.name not in left_out], frozenset(locked)


def question_names(names: Iterable[str], survey: Survey) -> tuple[str, ...]:
    """Return the names as the survey spells them, each once, and refuse a column that is not a question."""
    found = tuple(dict.fromkeys(find_column(name, list(survey.columns)) for name in names))
    questions = {question.name for question in survey.questions}
    if other := next((name for name in found if name not in questions), None):
        raise InputError("not-a-question", f"{other} has the role {survey.role(other)}; make it a feature to use it.")
    return found


def possible_outcomes(survey: Survey) -> list[str]:
    unfit = (Role.ID, Role.WEIGHT, Role.REPLICATE)
    return [name for name, column in survey.columns.items() if _has_classes(column) and survey.role(name) not in unfit]


def _has_classes(column: Column) -> bool:
    return column.level_count >= 2 and (
        column.kind in (Kind.NUMBER, Kind.ORDERED) or column.level_count <= MAX_PROFILES
    )


def outcome_classes(column: Column, weights: Weights | None) -> Profiles:
    """Each common answer is a class, the commonest first if they have no order. A long scale is cut into thirds."""
    if not _has_classes(column):
        raise InputError("bad-role", f"An outcome has an order or 2 to {MAX_PROFILES} answers, unlike {column.name}.")
    level_of = np.full(column.level_count + 1, -1)
    if len(column.scale) > MAX_PROFILES:
        values = column.values
        known = ~np.isnan(values)
        thirds = equal_groups(values[known, None], 3, 0, weights.above_zero(np.flatnonzero(known)) if weights else None)
        level_of[column.codes[known]] = np.unique(thirds, return_inverse=True)[1]
        bands = [np.flatnonzero(level_of == band).tolist() for band in range(level_of.max() + 1)]
        names = [" to ".join(dict.fromkeys(map(column.label, (band[0], band[-1])))) for band in bands]
        rare = []
    else:
        levels = range(len(column.scale) or column.level_count)
        answers = [level for level in levels if not is_non_answer(column.label(level))]
        common = [level for level in answers if column.counts[level] >= FEWEST_IN_A_PROFILE]
        if not len(column.scale) and len(common) > 2:
            common.sort(key=lambda level: -column.counts[level])
        level_of[common] = np.arange(len(common))
        names = [column.label(level) for level in common]
        rare = [column.label(level) for level in answers if level not in common and column.counts[level]]
    if len(names) < 2:
        raise InputError("bad-role", f"Too few households differ in {column.name} for it to be an outcome.")
    message = f"Fewer than {FEWEST_IN_A_PROFILE} households answered {listing(rare, last='or')}, so they have no class."
    findings = (Finding("rare-outcome", message, (column.name,)),) if rare else ()
    return Profiles(column.name, level_of[column.codes], tuple(names), None, findings)
