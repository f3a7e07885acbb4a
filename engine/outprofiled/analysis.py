"""Score households, flag the most unusual, and see whether the flags outlast a change of profile method."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Ints
from engine.batch import Progress, silent
from engine.circumstances.settings import Circumstances
from engine.intake.column import Column, Role
from engine.outprofiled.expected import expect_use
from engine.outprofiled.folds import deal
from engine.outprofiled.likely import likely_profiles
from engine.outprofiled.others import Judge
from engine.outprofiled.reasons import Explainer
from engine.outprofiled.results import OutProfiled, flagged_list
from engine.outprofiled.rules import RuleBook, apply_rules, derive_rules
from engine.outprofiled.scores import Scores
from engine.outprofiled.settings import FlagSettings
from engine.problems import Finding, InputError, counted
from engine.profiles.classes import CLUSTERINGS, Profiles
from engine.views import Views, Way


@dataclass(frozen=True, eq=False)
class Explorer:
    """Each step is cached by what it depends on, so a longer list or an edited rule refits nothing."""

    views: Views
    chosen: tuple[str, ...]
    settings: FlagSettings
    circumstances: Circumstances

    def out_profiled(self, progress: Progress) -> OutProfiled:
        survey, cache, way = self.views.survey, self.views.cache, self.views.way
        scores, profiles = self.scores(way, progress), self.views.profiles_if_possible(way)
        key = (survey.digest, way, self.views.selection_settings, self.views.seed, self.chosen, self.settings.rules)
        rules = cache.get(("rules", *key), lambda: self._rules(way, profiles, scores))
        judge = self.judge(silent)
        explainer = replace(judge.whole, rules=rules)
        rows = self._flagged(scores)
        flagged = cache.get(
            ("flagged", *key, len(rows), self.circumstances), lambda: flagged_list(survey, explainer, profiles, rows)
        )
        priced = [explainer.prices.finding] * self._has_kwh
        findings = (*self._findings(scores, len(rows)), *explainer.needs.findings, *priced)
        return OutProfiled(survey, profiles, explainer, judge, flagged, findings)

    def judge(self, progress: Progress) -> Judge:
        """What judges households that come from elsewhere."""
        views = self.views
        profiles = views.profiles_if_possible(views.way)
        whole = Explainer(
            questions=self.questions,
            scores=self.scores(views.way, progress),
            profile_names=profiles.names if profiles else (),
            rules=RuleBook((), ()),
            needs=views.needs(self.circumstances),
            prices=views.prices(self.circumstances),
            months_estimated=views.survey.months_estimated,
        )
        return Judge(whole, self.settings)

    def survival(self, progress: Progress) -> pd.DataFrame:
        """For each flagged household and each way of making profiles, whether the flag holds.

        Flags on kWh do not depend on profiles. One holds if the household is in a higher profile than its expected use
        would give it, or a lower. Without kWh, a flag holds if that way's own list has it too, on the same side.
        """
        result, ways = self.out_profiled(progress), self.views.ways(CLUSTERINGS)
        rows, scores, holds = result.flagged.index.to_numpy(), result.scores, {}
        for done, way in enumerate(ways):
            if profiles := self.views.profiles_if_possible(way):
                if self._has_kwh:
                    sides = np.sign(profiles.labels[rows] - profiles.of_kwh(scores.expected[rows]))
                    sides *= profiles.labels[rows] >= 0
                else:
                    other = self.scores(way, silent)
                    sides = other.side[rows] * np.isin(rows, self._flagged(other))
                holds[profiles.source] = sides == scores.side[rows]
            progress((done + 1) / len(ways))
        return result.flagged[["rank", "id", "direction"]].assign(**holds)

    @cached_property
    def questions(self) -> list[Column]:
        return list(self.views.selection_settings.for_profiles().questions_in(self.views.survey)[0])

    def scores(self, way: Way, progress: Progress) -> Scores:
        survey, questions, seed = self.views.survey, self.questions, self.views.seed
        ids = survey.having(Role.ID)

        def make() -> Scores:
            if self._has_kwh and survey.kwh is not None:
                kwh = survey.kwh.sum(axis=1)
                return expect_use(questions, kwh, deal(questions, ids, ~np.isnan(kwh), kwh, seed), progress)
            profiles = self.views.profiles(way)
            return likely_profiles(
                questions, profiles, outcome[0], deal(questions, ids, profiles.labels >= 0, None, seed), progress
            )

        outcome = survey.having(Role.CONSUMPTION) if self._has_kwh else [survey.columns[str(way)]]
        key: Sequence[Hashable] = [tuple(column.digest for column in one) for one in (questions, ids, outcome)]
        return self.views.cache.get(("scores", *key, self._has_kwh, seed), make)

    @property
    def _has_kwh(self) -> bool:
        return self.views.survey.has_enough_kwh

    def _flagged(self, scores: Scores) -> Ints:
        return scores.ranked[: self.settings.wanted(int(scores.scored.sum()))]

    def _rules(self, way: Way, profiles: Profiles | None, scores: Scores) -> RuleBook:
        survey, given = self.views.survey, self.settings.rules
        if given is not None:
            applied = apply_rules(given, survey, profiles or self.views.profiles(way))
            return RuleBook(applied, tuple(dict.fromkeys(one.rule.question for one in applied)))
        names = [question.name for question in self.questions]
        by_importance = [names[place] for place in np.argsort(-scores.importance, kind="stable")]
        try:
            rules, questions, findings = derive_rules(self.views.households(way), self.chosen, by_importance)
        except InputError as error:
            return RuleBook((), (), (Finding(error.code, str(error), warning=True),))
        return RuleBook(apply_rules(rules, survey, self.views.profiles(way)), tuple(questions), tuple(findings))

    def _findings(self, scores: Scores, flagged: int) -> list[Finding]:
        findings, silent = list(scores.folds.findings), scores.folds.of_row < 0
        lacking = {
            "few-answers": (silent, "that gave fewer than half the usual number of answers"),
            "no-outcome": (~silent & ~scores.scored, f"with no {'consumption' if self._has_kwh else 'profile'}"),
        }
        for code, (which, why) in lacking.items():
            if which.any():
                findings.append(Finding(code, f"Did not score {counted(int(which.sum()), 'household')} {why}."))
        if flagged < self.settings.wanted(int(scores.scored.sum())):
            beyond = "outside their usual range" if self._has_kwh else "outside their likeliest profile"
            findings.append(Finding("short-list", f"Only {flagged:,} households are {beyond}, so no more are flagged."))
        return findings
