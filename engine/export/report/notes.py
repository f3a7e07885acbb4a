"""Findings, errors and settings for a report without household rows, reworded from the data's counts."""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.export.report.content import Gathered
from engine.export.report.small_cells import (
    FEW_HOUSEHOLDS,
    WITHHELD,
    format_households,
    has_small_cell,
    redact_answers,
)
from engine.intake.column import Role
from engine.intake.edits import find_column
from engine.intake.survey import Survey
from engine.problems import Finding, InputError, listing
from engine.service.results import optional

# By code, the wording of each finding or error whose own message can hold a small count, a row, an id or a cell.
_TEMPLATES = {
    "ambiguous-dates": "The dates in {columns} could be day-first or month-first, so they are kept as typed.",
    "ambiguous-decimal": "Numbers in {columns} could have a decimal or a thousands mark; check how they were read.",
    "basis": "Some forecasts are not from a full history.",
    "coded-income": "{columns} holds codes, not money: give the edges between its bands.",
    "control-group": "Held back {households} at random, as a control group.",
    "excluded-ids": "Left out the households on the list of excluded ids.",
    "extreme-households": "Left households with extreme use out of the clustering, and gave them the nearest profile.",
    "few-answers": "Did not score {households} that gave fewer than half the usual number of answers.",
    "filled-months": "Estimated the missing months of {households} from their other months.",
    "footer-row": "Skipped a row that is a total or a note.",
    "gaps": "Some days have no readings; a gap is unknown, not zero.",
    "late-readings": "Forecasts start where most readings end. Later readings are not used.",
    "merged-spellings": "In {columns}, different spellings of an answer count as one.",
    "missing-answers": 'Kept {households} with a blank in {columns}; the models treat "no answer" as an answer.',
    "no-consumption": "No {columns} for {households}; kept in the data but left out of profiles and models.",
    "no-kwh": "Correlations and linear regressions leave out {households} with no kWh.",
    "no-match": "No id of the readings is in the survey, so the survey is not used for forecasts.",
    "no-model": "There is no model of hardship: too few households answered each way, or the answers are unclear.",
    "no-net-use": "Kept {households} with zero or negative consumption (an empty home, or solar export).",
    "no-outcome": "Did not score {households} with no consumption or profile.",
    "no-profile": "Left out {households} with no value of the outcome.",
    "no-weight": "{columns} is blank, zero or negative for {households}; they count for nothing in weighted figures.",
    "not-a-number": "Some cells of {columns} hold no number, and count as missing.",
    "not-asked": "There is no answer about hardship from {households}.",
    "odd-periods": "Left out readings that end before they start or span too long a time.",
    "rare-outcome": f"Answers to {{columns}} that {FEW_HOUSEHOLDS} gave have no class.",
    "repeated-id": "{columns} has repeated ids; every row is kept, and the methods use the first of each.",
    "repeated-row": "Left out rows with the very answers and kWh of an earlier row.",
    "repeated-times": "Some times have more than one reading.",
    "short-list": "Fewer households qualify than were asked for, so the list is shorter.",
    "short-rows": "Some rows have fewer cells than column names; the cells at the end count as unanswered.",
    "too-few-rows": "There are too few households for this, in all or in one of the groups that it compares.",
    "unknown-answer": "A setting names an answer that the survey does not have.",
    "unknown-income": "The income of {households} is unknown, not zero.",
    "unknown-spend": "The spend of {households} is unknown, not zero.",
    "unlabelled-code": "The codebook has no label for some codes in {columns}; kept as typed.",
    "unmatched-ids": "Some ids are only in the survey or only in the readings.",
    "unused-reference": "The reference answer that was chosen for {columns} is not in use.",
    "wide": "Each column of the readings is a household.",
}
_REDACTED_ERROR_CODES = ("too-few-rows", "unknown-answer")
_DEFAULT_TEMPLATE = "Some rows of {columns} need a look ({code}); a report with household rows says which."


@dataclass(frozen=True, kw_only=True)
class NoteRedactor:
    """By finding code: the number of households that it is about, and a message that replaces its own."""

    household_counts: Mapping[str, int]
    messages: Mapping[str, str]

    @classmethod
    def from_analyses(cls, analyses: Gathered) -> NoteRedactor:
        return cls(household_counts=_count_households(analyses), messages=_reword_answer_lists(analyses))

    def redact_finding(self, finding: Finding) -> Finding:
        return Finding(finding.code, self._get_message(finding), finding.columns, warning=finding.warning)

    def _get_message(self, finding: Finding) -> str:
        if finding.code in self.messages:
            return self.messages[finding.code]
        count = self.household_counts.get(finding.code)
        has_small_count = finding.code in _TEMPLATES and (not count or has_small_cell(count))
        if not has_small_count and finding.row is None and finding.value is None:
            return finding.message
        return _TEMPLATES.get(finding.code, _DEFAULT_TEMPLATE).format(
            households=format_households(count) if count else "some households",
            columns=listing(finding.columns) or "the data",
            code=finding.code,
        )


def redact_error(error: InputError) -> str:
    return _TEMPLATES[error.code] if error.code in _REDACTED_ERROR_CODES else str(error)


def redact_settings(settings: Mapping[str, Any], survey: Survey) -> Mapping[str, Any]:
    """Reword the settings that name answers. `settings` is encoded as in a study file."""

    def redact_text(column_name: str, text: str) -> str:
        try:
            return redact_answers(survey.columns[find_column(column_name, list(survey.columns))], text)
        except InputError:
            return WITHHELD

    redacted = deepcopy(settings)
    circumstances = redacted["circumstances"]
    for pair in (*redacted["driver_settings"]["references"], *circumstances["support"]):
        pair[1] = redact_text(*pair)
    for rule in redacted["flag_settings"]["rules"] or ():
        rule["answers"] = redact_text(rule["question"], rule["answers"])
        for profile_column in survey.having(Role.PROFILE):
            if has_small_cell(profile_column.counts):
                rule["profile"] = WITHHELD
    if circumstances["low_income"]:
        for income in survey.having(Role.INCOME):
            circumstances["low_income"] = redact_answers(income, circumstances["low_income"])
    return redacted


def _count_households(analyses: Gathered) -> dict[str, int]:
    masks = dict[str, Any]()
    if survey := optional(analyses.results.survey):
        masks["missing-answers"] = np.any([column.codes < 0 for column in survey.questions], axis=0)
        if survey.weights:
            masks["no-weight"] = survey.weights.main <= 0
        if profile_columns := survey.having(Role.PROFILE):
            masks["no-consumption"] = profile_columns[0].codes < 0
        elif survey.kwh is not None:
            totals = survey.kwh.sum(axis=1)
            masks["no-consumption"] = np.isnan(totals)
            masks["no-net-use"] = totals <= 0
            masks["filled-months"] = (survey.months_estimated > 0) & ~np.isnan(totals)
    if flags := optional(analyses.results.flags):
        masks["few-answers"] = flags.scores.folds.of_row < 0
        masks["no-outcome"] = ~masks["few-answers"] & ~flags.scores.scored
    if portfolio := optional(analyses.results.portfolio):
        masks["unknown-spend"] = np.isnan(portfolio.risk.money.spend)
        masks["unknown-income"] = np.isnan(portfolio.risk.money.income_low)
        if portfolio.hardship:
            masks["not-asked"] = ~portfolio.hardship.labels.asked
    counts = {code: int(np.sum(mask)) for code, mask in masks.items()}
    if contacts := optional(analyses.contacts):
        counts["control-group"] = len(contacts.control)
    return counts


def _reword_answer_lists(analyses: Gathered) -> dict[str, str]:
    survey = optional(analyses.results.survey)
    if survey is None:
        return {}
    messages = {}
    profiles = optional(analyses.profiles)
    if profiles and has_small_cell(profiles.sizes):
        messages["profile-order"] = f"Check the order of the classes of {profiles.source}, from low to high."
    if needs := optional(analyses.needs):
        for income in survey.having(Role.INCOME):
            answers = redact_answers(income, needs.low_income_answers)
            if answers != needs.low_income_answers:
                messages["low-income"] = f"A low income is, in {income.name}: {answers}."
    portfolio = optional(analyses.results.portfolio)
    if portfolio and portfolio.hardship:
        answers_by_column = portfolio.hardship.labels.answers
        redacted = {name: redact_answers(survey.columns[name], text) for name, text in answers_by_column.items()}
        if redacted != answers_by_column:
            parts = [f"{survey.title(name)} ({text})" for name, text in redacted.items()]
            messages["hardship-answers"] = f"Hardship is any of: {listing(parts, len(parts), 'or')}."
    return messages
