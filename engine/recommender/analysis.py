"""Learn each recommender once, and keep the user's edits with the rules that they were made to."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import TypeVar

from engine.batch import Progress, part_of, side_by_side, silent
from engine.cache import Cache
from engine.intake.log import Log
from engine.outprofiled.analysis import Explorer
from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.folds import FOLDS
from engine.problems import InputError
from engine.recommender.building import BuildingRecommender, learn_building
from engine.recommender.edited import EditedRules, building_key, survey_key
from engine.recommender.households import HouseholdRecommender
from engine.recommender.settings import RecommenderSettings, RuleEdits
from engine.recommender.survey_rules import SurveyRules, learn_changes, learn_survey
from engine.recommender.system import RuleSystem

Recommender = TypeVar("Recommender", BuildingRecommender, HouseholdRecommender)


@dataclass(frozen=True, eq=False)
class Recommenders:
    cache: Cache
    edited: EditedRules

    def building(self, log: Log, settings: RecommenderSettings, seed: int, progress: Progress) -> BuildingRecommender:
        key = building_key(log, settings, seed)
        return self._edited(key, key, self.cache.get(key, lambda: learn_building(log, settings, seed, progress)))

    def households(self, explorer: Explorer, settings: RecommenderSettings, progress: Progress) -> HouseholdRecommender:
        views, survey = explorer.views, explorer.views.survey
        expected = survey.has_enough_kwh and explorer.scores(views.way, part_of(progress, 0, 0.5))
        if not isinstance(expected, ExpectedUse):
            raise InputError("no-consumption", "A target is an amount of kWh, so it needs a consumption column.")
        questions, needs = explorer.questions, views.needs(explorer.circumstances)
        key = survey_key(views, explorer.circumstances, settings)

        def learn(fold: int) -> SurveyRules:
            return self.cache.get((key, fold), lambda: learn_survey(survey, questions, expected, needs, settings, fold))

        def make() -> HouseholdRecommender:
            by_fold = side_by_side(learn, FOLDS, part_of(progress, 0.5, 1))
            changes = self.cache.get((key, "changes"), lambda: learn_changes(survey, questions, expected, settings))
            return HouseholdRecommender(
                survey=survey,
                judge=explorer.judge(silent),
                examples=by_fold[0].examples,
                system=by_fold[0].system,
                selection=by_fold[0].selection,
                changes=changes,
                fold_systems=tuple(rules.system for rules in by_fold),
            )

        whole = (key, explorer.circumstances)
        return self._edited(key, whole, self.cache.get(whole, make))

    def edit(self, recommender: Recommender, edits: RuleEdits) -> Recommender:
        edited = replace(recommender, system=recommender.system.edited(edits))
        self.edited.edits[recommender.system.learnt] = edits
        return edited

    def _edited(self, key: Hashable, whole_key: Hashable, learnt: Recommender) -> Recommender:
        system = learnt.system
        rules = self.edited.learnt.setdefault(key, system.learnt)
        edits = self.edited.edits.get(rules, RuleEdits())

        def make() -> Recommender:
            own = RuleSystem.of(rules, learnt.examples, system.unit, system.resolution, system.defuzzifier)
            return replace(learnt, system=own.edited(edits))

        return self.cache.get(("edited", whole_key, edits), make)
