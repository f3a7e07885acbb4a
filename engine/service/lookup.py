"""Find a household by its id, or take a new one's answers, and gather every analysis on one card."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.intake.column import Column, Role
from engine.intake.others import Others
from engine.intake.vocabulary import MEANS, sensitive_topic, words
from engine.outprofiled.household import compared
from engine.outprofiled.others import Judged
from engine.outprofiled.reasons import Explainer
from engine.problems import Finding, InputError, deduplicate_findings, listing, quoted, select_warnings
from engine.service import parts
from engine.service.card import Card, Part
from engine.service.results import Results, attempted, optional, required

_FOR_USE, _FOR_HARDSHIP = 6, 4
_NEEDS = {
    "no-survey": "This needs a household survey.",
    "no-readings": "This needs meter readings or bills.",
    "no-forecast": "This needs meter readings or bills for it.",
}
_NOT_SURVEYED = InputError("no-answers", "This needs its answers: it is not in the survey, so type them in.")


@dataclass(frozen=True, eq=False)
class Lookup:
    """It changes nothing, so many users may share one. For `staff` it holds back what `parts` says."""

    results: Results
    staff: bool = False
    chosen: tuple[str, ...] = ()
    forecast_price_per_kwh: float | None = None

    @property
    def has_survey(self) -> bool:
        return not isinstance(self.results.survey, InputError)

    @property
    def source(self) -> str:
        forecast = optional(self.results.forecast)
        names = [one.name for one in (optional(self.results.survey), forecast.readings if forecast else None) if one]
        return listing([re.sub("^The ", "the ", name) for name in names])

    @property
    def example(self) -> str:
        """An id to start from. Staff are shown no household that they did not ask for."""
        survey, forecast = optional(self.results.survey), optional(self.results.forecast)
        return "" if self.staff else str(survey.names[0]) if survey else forecast.readings.ids[0] if forecast else ""

    def warmed(self) -> Lookup:
        """Do now what the first household would wait for, by its id or with every question answered."""
        if not (example := replace(self, staff=False).example):
            raise InputError("no-survey", "The study has no survey and no readings, so it has no household to show.")
        self.find(example)
        if self.has_survey:
            answers = {one.name: one.label(int(one.counts.argmax())) for one in self.asked if one.level_count}
            attempted(lambda: self.typed(answers, 1.0))
        return self

    @cached_property
    def asked(self) -> list[Column]:
        """The analyst's chosen questions, or else those that matter most to use, and then a few for risk."""
        names = list(self.chosen)
        if not self.chosen and (flags := optional(self.results.flags)):
            order = np.argsort(-flags.scores.importance, kind="stable")[:_FOR_USE]
            names += [flags.explainer.questions[place].name for place in order]
        if advice := optional(self.results.advice):
            if not self.chosen:
                names += advice.system.columns
            # Without its heating setting, a cold home would be told to save.
            names += advice.needs.min_safe_settings
        if portfolio := optional(self.results.portfolio):
            names += [one.name for one in portfolio.asked][: len(portfolio.risk.purse.names) + _FOR_HARDSHIP]
        survey = required(self.results.survey)
        return [survey.columns[name] for name in dict.fromkeys(names)]

    def find(self, household_id: object) -> Card:
        results = self.results
        found = attempted(lambda: int(required(results.survey).rows_of(household_id)[0]))
        total = attempted(lambda: required(results.forecast).total(household_id, None, self.forecast_price_per_kwh))
        if isinstance(found, InputError) and isinstance(total, InputError) and total.code != "no-forecast":
            raise InputError("unknown-household", f"No household has the id {quoted(str(household_id).strip())}.")
        if isinstance(found, InputError):
            found = found if found.code == "no-survey" else _NOT_SURVEYED
        elif flags := optional(results.flags):
            found = flags.row_of(household_id)
        if isinstance(total, InputError) and total.code == "unknown-household":
            total = InputError("no-forecast", "")
        name = (
            str(household_id).strip() if isinstance(found, InputError) else str(required(results.survey).names[found])
        )
        makers: dict[str, Callable[[int], Part]] = {
            "profile": self._profile_of,
            "similar": lambda row: parts.similar_part(
                required(results.flags).household_at(row), required(results.flags).in_kwh
            ),
            "unusual": lambda row: self._unusual(
                required(results.flags).explainer, row, bool(required(results.flags).sides[row])
            ),
            "advice": lambda row: parts.advice_part(required(results.advice).household_at(row), self.staff),
            "risk": lambda row: parts.risk_part(own := required(results.portfolio), own.household_at(row), self.staff),
        }
        made = {key: _part(key, lambda make=make: make(required(found))) for key, make in makers.items()}  # type: ignore[misc]
        made["forecast"] = _part("forecast", lambda: parts.forecast_part(required(total)))
        rows = 0 if isinstance(found, InputError) else len(required(results.survey).rows_of(household_id))
        repeated = f" This id is in {rows} rows of the survey, and one of them is shown." * (rows > 1)
        return self._build_card(name, made, f"It is judged by models that did not learn from it.{repeated}")

    def typed(
        self, answers: Mapping[str, object], kwh: float | None = None, support: bool = False, under_65: bool = False
    ) -> Card:
        """A household outside the survey, judged on the answers that it gives."""
        results = self.results
        others = Others.of_answers(answers, required(results.survey), kwh)
        if not others.given and kwh is None:
            raise InputError("no-answers", "Give at least one answer, or the household's use.")

        def judge() -> Judged:
            for one in required(results.flags).judge.judge(others):
                one.own.needs.support[0] |= support
                return one
            raise InputError("no-answers", "This needs an answer to at least one of the questions.")

        judged = attempted(judge)

        def similar() -> Part:
            own = required(judged)
            household = compared(own.own, 0, bool(own.flagged[0]), own.peers, np.empty(0, int))
            return parts.similar_part(household, required(results.flags).in_kwh)

        def advice() -> Part:
            required(judged)
            return parts.advice_part(required(results.advice).typed(answers, kwh, support, under_65), self.staff)

        def assess_risk() -> Part:
            portfolio = required(results.portfolio)
            return parts.risk_part(portfolio, portfolio.typed(answers, kwh, support), self.staff)

        makers: dict[str, Callable[[], Part]] = {
            "profile": lambda: self._typed_profile(others, judged),
            "similar": similar,
            "unusual": lambda: self._unusual(required(judged).own, 0, bool(required(judged).flagged[0])),
            "advice": advice,
            "forecast": lambda: parts.needing("forecast", _NEEDS["no-forecast"]),
            "risk": assess_risk,
        }
        note = "It is judged on just the answers given."
        if not isinstance(judged, InputError):
            note += f" {judged.peers.scores.verdict}"
        return self._build_card("", {key: _part(key, make) for key, make in makers.items()}, note)

    def _build_card(self, household_id: str, parts_by_key: Mapping[str, Part], note: str) -> Card:
        findings = () if self.staff else self._warnings
        return Card(household_id, {key: parts_by_key[key] for key in parts.TITLES}, note, findings)

    @cached_property
    def _warnings(self) -> tuple[Finding, ...]:
        results = self.results
        sources = (results.survey, results.flags, results.advice, results.portfolio)
        findings = [finding for source in sources if not isinstance(source, InputError) for finding in source.findings]
        if forecast := optional(results.forecast):
            findings += [*forecast.readings.findings, *forecast.findings]
        return tuple(deduplicate_findings(select_warnings(findings)))

    def _profile_of(self, row: int) -> Part:
        profiles = required(self.results.flags).profiles
        if profiles is None or profiles.labels[row] < 0:
            raise InputError("no-profile", "This needs its consumption.")
        return parts.profile_part(profiles, int(profiles.labels[row]), is_likely=False)

    def _typed_profile(self, others: Others, judged: Judged | InputError) -> Part:
        flags = required(self.results.flags)
        if flags.profiles is None:
            raise InputError("no-profile", "This needs a survey whose consumption gives profiles.")
        if flags.in_kwh and not np.isnan(others.kwh[0]):
            return parts.profile_part(flags.profiles, int(flags.profiles.of_kwh(others.kwh)[0]), is_likely=False)
        expected = required(judged).own.scores.expected
        return parts.profile_part(
            flags.profiles, int((flags.profiles.of_kwh(expected) if flags.in_kwh else expected)[0]), True
        )

    def _unusual(self, own: Explainer, row: int, flagged: bool) -> Part:
        private = self._private if self.staff else ()
        return parts.unusual_part(own, row, flagged, self.staff, private)

    @cached_property
    def _private(self) -> set[str]:
        """The questions about income, health or hardship: by their words, or because the analyst said so."""
        survey, portfolio = required(self.results.survey), optional(self.results.portfolio)
        said = {
            *required(self.results.flags).explainer.needs.support_levels,
            *(one.name for one in survey.having(Role.INCOME)),
        }
        said |= set(portfolio.hardship.labels.answers if portfolio and portfolio.hardship else ())
        texts = {one.name: words(" ".join([one.name, one.described, *one.texts[:20]])) for one in survey.questions}
        return said | {name for name, text in texts.items() if MEANS.search(text) or sensitive_topic(text, ())}


def _part(key: str, make: Callable[[], Part]) -> Part:
    part = attempted(make)
    return parts.needing(key, _NEEDS.get(part.code, str(part))) if isinstance(part, InputError) else part
