"""The user's edits to fuzzy rules, and the rules that they were made to."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from engine.circumstances.settings import Circumstances
from engine.intake.log import Log
from engine.recommender.settings import RecommenderSettings, RuleEdits
from engine.views import Views

if TYPE_CHECKING:
    from engine.learners.mamdani import RuleBase


@dataclass(frozen=True, eq=False)
class EditedRules:
    """`edits` are keyed by the rules as learnt, so they never apply to other rules that share their numbers.

    `learnt` is keyed by what the rules were learnt from. A reopened study puts its own rules there, so its edits hold
    even if this release would learn others.
    """

    learnt: dict[Hashable, RuleBase] = field(default_factory=dict)
    edits: dict[RuleBase, RuleEdits] = field(default_factory=dict)


def building_key(log: Log, settings: RecommenderSettings, seed: int) -> Hashable:
    return "building", log.digest, settings, seed


def survey_key(views: Views, circumstances: Circumstances, settings: RecommenderSettings) -> Hashable:
    barred = frozenset(name.casefold() for name in views.selection_settings.barred)
    return "survey rules", views.survey.digest, barred, circumstances.support, settings, views.seed
