"""A survey's profiles, needs and prices, and its households as the models see them, each cached by its content."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace

import pandas as pd

from engine.batch import Progress
from engine.cache import Cache
from engine.circumstances.needs import Needs, find_needs
from engine.circumstances.prices import Prices, find_prices
from engine.circumstances.settings import Circumstances
from engine.intake.column import Role
from engine.intake.survey import Survey
from engine.problems import Finding, InputError
from engine.profiles import quality
from engine.profiles.classes import (
    CLASS_COUNTS,
    CLUSTERINGS,
    Profiles,
    ProfileSettings,
    cluster_profiles,
    column_profiles,
)
from engine.selection.households import Households, profiled_households
from engine.selection.settings import SelectionSettings, outcome_classes

# A way to make profiles: a clustering, or the name of a column.
type Way = ProfileSettings | str


@dataclass(frozen=True, eq=False)
class Views:
    survey: Survey
    profile_settings: ProfileSettings
    selection_settings: SelectionSettings
    seed: int
    cache: Cache

    def profiles(self, way: Way | None = None) -> Profiles:
        survey, chosen = self.survey, way or self.way

        def make() -> Profiles:
            if isinstance(chosen, str):
                return column_profiles(survey.columns[chosen], survey.kwh, survey.weights)
            assert survey.kwh is not None
            return cluster_profiles(survey.kwh, chosen, self.seed, survey.weights)

        return self.cache.get(("profiles", self._key(chosen)), make)

    def agreement(self) -> pd.DataFrame:
        ways = self.ways(CLUSTERINGS)
        return self.cache.get(
            ("agreement", *map(self._key, ways)),
            lambda: quality.agreement([one for way in ways if (one := self.profiles_if_possible(way))]),
        )

    def silhouettes(self, progress: Progress | None) -> pd.DataFrame:
        kwh = self.survey.kwh
        if kwh is None:
            raise InputError("no-consumption", "Silhouettes need a consumption column.")
        ways = [ProfileSettings(method, classes) for method in CLUSTERINGS for classes in CLASS_COUNTS]
        made = []
        for done, way in enumerate(ways):
            made.append(self.profiles_if_possible(way))
            if progress:
                progress(done / len(ways))
        key = ("silhouettes", self._key(ways[0]))
        return self.cache.get(key, lambda: quality.silhouettes(kwh, [one for one in made if one]))

    def households(self, way: Way | None = None) -> Households:
        """With the profiles made this way or, given none, with the outcome or the profiles in use."""
        survey, settings = self.survey, self.selection_settings.for_profiles() if way else self.selection_settings
        outcome, ids = settings.outcome_in(survey), survey.having(Role.ID)

        def make() -> Households:
            questions, locked = settings.questions_in(survey)
            classes = outcome_classes(outcome, survey.weights) if outcome else self.profiles(way)
            return profiled_households(questions, ids, classes, self.seed, locked, outcome)

        digests = [tuple(column.digest for column in columns) for columns in (survey.questions, ids)]
        source = self._key(outcome.name if outcome else way or self.way)
        return self.cache.get(("households", source, settings, self.seed, *digests), make)

    def households_by_clustering(self) -> tuple[dict[str, Households], list[Finding]]:
        """For the three clusterings or the ready-made profile columns, with a finding for each that cannot serve."""
        views, skipped = {}, []
        for way in self.ways(("kmeans", "hierarchical", "som")):
            try:
                views[self.profiles(way).source] = self.households(way)
            except InputError as error:
                skipped.append(Finding(error.code, str(error), warning=True))
        return views, skipped

    def needs(self, circumstances: Circumstances) -> Needs:
        key = ("needs", self.survey.digest, circumstances.support, circumstances.low_income)
        return self.cache.get(key, lambda: find_needs(self.survey, circumstances))

    def prices(self, circumstances: Circumstances) -> Prices:
        price = circumstances.price_per_kwh
        return self.cache.get(("prices", self.survey.digest, price), lambda: find_prices(self.survey, price))

    @property
    def way(self) -> Way:
        self.survey.check_target_chosen()
        self.survey.check_usable()
        return next((column.name for column in self.survey.having(Role.PROFILE)), self.profile_settings)

    def ways(self, methods: Iterable[str]) -> list[Way]:
        """The way in use, then the clusterings if there is consumption, or else the other profile columns."""
        if self.survey.kwh is None:
            return list(dict.fromkeys([self.way, *self.survey.roles.ready_made]))
        return list(dict.fromkeys([self.way, *(replace(self.profile_settings, method=method) for method in methods)]))

    def _key(self, way: Way) -> Hashable:
        survey = self.survey
        consumption = tuple(column.digest for column in survey.having(Role.CONSUMPTION))
        source = survey.columns[way].digest if isinstance(way, str) else (way, self.seed)
        return consumption, survey.weights and survey.weights.digest, source

    def profiles_if_possible(self, way: Way) -> Profiles | None:
        try:
            return self.profiles(way)
        except InputError:
            return None
