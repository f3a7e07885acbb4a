"""One user's settings, and the analyses that follow from them. Each is fitted on demand and cached."""

import weakref
from collections.abc import Callable, Hashable, Iterable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, cast

import pandas as pd

from engine.batch import Progress, Running, silent
from engine.cache import Cache
from engine.circumstances.needs import Needs, add_hardship_columns, find_needs
from engine.circumstances.settings import Circumstances
from engine.cluster import workers_at
from engine.drivers.settings import DriverSettings
from engine.forecast.settings import ForecastSettings
from engine.intake.column import Role
from engine.outprofiled.settings import FlagSettings
from engine.poverty.portfolio.settings import RiskSettings
from engine.problems import Finding, InputError
from engine.profiles.classes import (
    Profiles,
    ProfileSettings,
)
from engine.recommender.edited import EditedRules
from engine.recommender.settings import RecommenderSettings, RuleEdits
from engine.selection.contract import Selection, Selector
from engine.selection.households import Households
from engine.selection.settings import SelectionSettings, question_names
from engine.service.settings import ContactSettings
from engine.views import Views
from engine.workspace import Change, Workspace

# The selectors bring in SciPy and numba, so they are imported where first used and reading a file does not wait.
if TYPE_CHECKING:
    from engine.drivers.results import Drivers
    from engine.drivers.subsets import Subsets
    from engine.forecast.results import Forecast
    from engine.outprofiled.analysis import Explorer
    from engine.outprofiled.results import OutProfiled
    from engine.poverty.homes import Homes
    from engine.poverty.portfolio.households import Portfolio
    from engine.poverty.portfolio.risk import Risk
    from engine.poverty.regressors.comparison import RegressorRun, SweepRun
    from engine.poverty.regressors.examples import Examples
    from engine.recommender.analysis import Recommender, Recommenders
    from engine.recommender.building import BuildingRecommender
    from engine.recommender.households import HouseholdRecommender
    from engine.selection.across import AcrossProfiles
    from engine.selection.comparison import AcrossProfilesRun, ComparisonRun
    from engine.selection.results import Comparison

type Methods = Iterable[str | Selector] | None
type _Runs = dict[type, tuple[Hashable, Running]]
MOST_SEED = 2**32 - 1
# The attributes that are reset when a different survey replaces one, each with its name in a sentence to the user.
_SURVEY_SETTINGS = {
    "seed": "the seed",
    "methods": "the methods",
    "profile_settings": "the profile settings",
    "selection_settings": "the outcome and the locked or barred questions",
    "_chosen": "the chosen questions",
    "driver_settings": "the drivers' settings",
    "flag_settings": "the out-profiled settings",
    "circumstances": "the price, support and income settings",
    "advice_settings": "the advice settings",
    "risk_settings": "the fuel-poverty settings",
    "contact_settings": "the contact settings",
}
# Keys of `choices` that hold a price typed for one file.
FORECAST_PRICE = "forecast_price"
_LOG_PRICE = "log_price"


class Analyses(Workspace):
    def __init__(self, seed: int = 0) -> None:
        super().__init__()
        self.seed = seed
        self.forecast_settings = ForecastSettings()
        self.profile_settings = ProfileSettings()
        self.selection_settings = SelectionSettings()
        self.flag_settings = FlagSettings()
        self.circumstances = Circumstances()
        self.log_settings = self.advice_settings = RecommenderSettings()
        self.risk_settings = RiskSettings()
        self.driver_settings = DriverSettings()
        self.contact_settings = ContactSettings()
        self.methods: tuple[Selector, ...] | None = None
        # What a page asked for and no analysis depends on, as values that JSON can hold.
        self.choices: dict[str, Any] = {}
        self.edited_rules = EditedRules()
        self._chosen: tuple[str, ...] = ()
        self._initial_settings = {name: getattr(self, name) for name in _SURVEY_SETTINGS}
        self._cache = Cache()
        self._runs: _Runs = {}
        weakref.finalize(self, _stop, self._runs)

    @property
    def seed(self) -> int:
        return self._seed

    @seed.setter
    def seed(self, seed: int) -> None:
        if not 0 <= seed <= MOST_SEED:
            raise InputError("unknown-setting", f"The seed must be from 0 to {MOST_SEED:,}.")
        self._seed = seed

    def stop(self) -> None:
        """Stop whatever is running in the background. Each run can be resumed."""
        for _, run in list(self._runs.values()):
            run.batch.stop()

    def profiles(self) -> Profiles:
        return self._views.profiles()

    def profiles_in_use(self) -> Profiles | None:
        """The profiles that selection and drivers explain, or None where they explain another outcome."""
        return None if self.selection_settings.outcome else self.profiles()

    def outcome_headline(self) -> str:
        outcome = self.selection_settings.outcome_in(self.survey)
        return f"The outcome is {outcome.name}, in place of the profiles." if outcome else self.profiles().headline

    def household_profiles(self) -> pd.DataFrame:
        """Each household's id, or its row in the file, with its profile and consumption."""
        return self.profiles().by_household(self.survey.ids)

    def profile_agreement(self) -> pd.DataFrame:
        """How far the ways of making profiles that this survey allows agree, pair by pair."""
        return self._views.agreement()

    def silhouettes(self, progress: Progress | None = None) -> pd.DataFrame:
        """Each clustering's silhouette for each number of profiles."""
        return self._views.silhouettes(progress)

    @property
    def chosen_questions(self) -> tuple[str, ...]:
        """The questions that the user settled on, for the other analyses to use. Empty until they choose."""
        questions = {question.name for question in self.survey.questions}
        return tuple(name for name in self._chosen if name in questions)

    def choose_questions(self, names: Iterable[str]) -> None:
        self._chosen = question_names(names, self.survey)

    def reduced_data(self, questions: Iterable[str]) -> pd.DataFrame:
        """The survey cut down to its id, its weights, the outcome and these questions."""
        outcome = self.selection_settings.outcome_in(self.survey)
        kept = {column.name for column in self.survey.having(Role.ID, Role.WEIGHT, Role.REPLICATE)}
        kept |= {*([outcome.name] if outcome else self.survey.target), *question_names(questions, self.survey)}
        table, weights = self._current.builder.cells(self.survey, kept), self.survey.weights
        if weights and weights.replicates is not None and not self.survey.having(Role.REPLICATE):
            table = table.join(pd.DataFrame(weights.replicates.T).rename(columns=lambda at: f"repwt{at + 1}"))
        return table

    def start_comparison(self, methods: Methods = None) -> ComparisonRun:
        """Start comparing in the background, or return the run already started with this data and these settings."""
        from engine.selection.comparison import ComparisonRun

        households, selectors = self._views.households(), self._selectors(methods)
        key = (households.digest, selectors, self.seed)
        return self._run(ComparisonRun, key, lambda: ComparisonRun(households, selectors, self.seed, self._cache))

    def compare(self, methods: Methods = None, progress: Progress | None = None) -> Comparison:
        """Wait for the whole comparison, resuming it if it was stopped."""
        run = self.start_comparison(methods)
        run.batch.resume()
        return run.result(progress)

    def select(self, method: Selector) -> Selection:
        """One method's choice on all the households, with no folds and so no accuracy."""
        from engine.learners.blas import one_blas_thread

        with one_blas_thread():
            return method.select(self._views.households(), self.seed)

    def dropped_reasons(self, kept: Iterable[str]) -> pd.DataFrame:
        """Why each other question is not needed beside these."""
        from engine.selection.reasons import dropped_reasons

        households, names = self._views.households(), frozenset(question_names(kept, self.survey))
        return self._cache.get(("reasons", households.digest, names), lambda: dropped_reasons(households, names))

    def question_mic(self, names: Iterable[str]) -> pd.DataFrame:
        """The MIC of each pair of these questions."""
        from engine.selection.information import mic_map

        order = question_names(names, self.survey)
        households = self._views.households().only(order)
        pairs = self._cache.get(("mic", households.digest), lambda: mic_map(households.questions))
        return pairs.reindex(index=order, columns=order)

    def compare_across_profiles(self, methods: Methods = None, progress: Progress | None = None) -> AcrossProfiles:
        run = self.start_across_profiles(methods)
        run.batch.resume()
        return run.result(progress)

    def start_across_profiles(self, methods: Methods = None) -> AcrossProfilesRun:
        """Start selecting again with each of the three clusterings, or with each ready-made profile column."""
        from engine.selection.comparison import AcrossProfilesRun

        (views, skipped), selectors = self._views.households_by_clustering(), self._selectors(methods)
        key = (*((source, one.digest) for source, one in views.items()), selectors, self.seed)
        return self._run(
            AcrossProfilesRun, key, lambda: AcrossProfilesRun(views, skipped, selectors, self.seed, self._cache)
        )

    def drivers(self, settings: DriverSettings | None = None, progress: Progress | None = None) -> Drivers:
        """Odds ratios and checks for the chosen questions, or for a default set if none are chosen.

        A reference in `settings` that the model lacks is an error. One in `driver_settings` may have outlived an edit,
        so it is skipped with a finding, and applies again when its question and answer return.
        """
        from engine.drivers.analysis import find_drivers
        from engine.drivers.references import resolve_references

        households = self._for_drivers()
        weights = self.survey.weights
        findings: list[Finding] = []
        if settings is None:
            settings, findings = resolve_references(self.driver_settings, households, weights)
        key = ("drivers", households.digest, weights and weights.digest, settings)
        drivers = self._cache.get(key, lambda: find_drivers(households, weights, settings, progress or silent))
        return replace(drivers, findings=(*drivers.findings, *findings)) if findings else drivers

    def choose_reference(self, question: str, answer: str) -> None:
        now = self.driver_settings
        self.driver_settings = replace(now, references=(*now.references, (question, answer)))

    def best_subsets(self) -> Subsets:
        from engine.drivers.subsets import all_subsets

        households = self._for_drivers()
        return self._cache.get(("subsets", households.digest), lambda: all_subsets(households))

    def set_circumstances(self, circumstances: Circumstances) -> None:
        """Correct the price, the answers that report a need, or the incomes that are low."""
        find_needs(self.survey, circumstances)
        self.circumstances = circumstances

    def needs(self) -> Needs:
        """Who reports a need or has a low income, and by which answers."""
        return self._views.needs(self._effective_circumstances)

    def out_profiled(self, progress: Progress | None = None) -> OutProfiled:
        """The households that do not fit, under `flag_settings` and `circumstances`."""
        return self._explorer.out_profiled(progress or silent)

    def flag_survival(self, progress: Progress | None = None) -> pd.DataFrame:
        """Whether each flag holds under each way of making profiles."""
        return self._explorer.survival(progress or silent)

    def building_recommender(
        self, settings: RecommenderSettings | None = None, progress: Progress | None = None
    ) -> BuildingRecommender:
        """Rules from the log, under `log_settings` unless others are given."""
        return self._recommenders.building(self.log, settings or self.log_settings, self.seed, progress or silent)

    def household_recommender(
        self, settings: RecommenderSettings | None = None, progress: Progress | None = None
    ) -> HouseholdRecommender:
        """Rules from the survey, under `advice_settings` unless others are given."""
        return self._recommenders.households(self._explorer, settings or self.advice_settings, progress or silent)

    def edit_rules(self, recommender: Recommender, edits: RuleEdits) -> Recommender:
        """Switch rules off or reshape terms. The edits hold for as long as the same rules are learnt."""
        return self._recommenders.edit(recommender, edits)

    def forecast(
        self, settings: ForecastSettings | None = None, progress: Progress | None = None, scheduler: str | None = None
    ) -> Forecast:
        """Every household's forecast, with the survey's answers and the temperatures if they are loaded."""
        from engine.forecast.analysis import forecast

        survey = self.survey if self.has_survey and not self.has_unrelated_readings else None
        inputs = (self.readings, survey, self.temperature)
        wanted = settings or self.forecast_settings

        def make() -> Forecast:
            with workers_at(scheduler) as workers:
                return forecast(*inputs, wanted, self.seed, progress or silent, workers)

        return self._cache.get(("forecast", *(one and one.digest for one in inputs), wanted, self.seed), make)

    @property
    def homes(self) -> Homes:
        """The fuel-poverty index of simulated homes: one, a list, an allocation, or the paper's cases."""
        from engine.poverty.homes import Homes

        return Homes(self._cache, self.seed)

    def start_regressors(self, examples: Examples | None = None, models: Iterable[str] | None = None) -> RegressorRun:
        """Start comparing regressors in the background, by default on the paper's cases. `result()` waits for it."""
        from engine.poverty.regressors.comparison import RegressorRun, resolve

        table, names = examples or self.homes.examples(), resolve(models)
        return self._run(RegressorRun, (table.digest, names, self.seed), lambda: RegressorRun(table, names, self.seed))

    def start_sweeps(self, examples: Examples | None = None, models: Iterable[str] | None = None) -> SweepRun:
        from engine.poverty.regressors.comparison import SweepRun, resolve

        table, names = examples or self.homes.examples(), resolve(models)
        return self._run(SweepRun, (table.digest, names, self.seed), lambda: SweepRun(table, names, self.seed))

    def risk(self, settings: RiskSettings | None = None) -> Risk:
        """The survey's fuel-poverty indicators, under `risk_settings` unless others are given."""
        from engine.poverty.portfolio.analysis import find_risk

        return find_risk(self._views, settings or self.risk_settings)

    def portfolio(self, settings: RiskSettings | None = None, progress: Progress | None = None) -> Portfolio:
        """The indicators and, if the survey asks about hardship, a model of that."""
        from engine.poverty.portfolio.analysis import find_portfolio

        settings = settings or self.risk_settings
        return find_portfolio(self._views, settings, self._effective_circumstances, progress or silent)

    def best_portfolio(self, progress: Progress | None = None) -> Portfolio:
        """As `portfolio`, but where hardship cannot be modelled the indicators still stand."""
        try:
            return self.portfolio(progress=progress)
        except InputError as problem:
            portfolio = self.portfolio(replace(self.risk_settings, hardship=()))
            return replace(portfolio, no_model=str(problem))

    def _on_change(self, change: Change) -> None:
        super()._on_change(change)
        if change == "first survey":
            self._record_initial_settings()
        elif change == "survey":
            for name, value in self._initial_settings.items():
                setattr(self, name, value)
            self.choices.pop(FORECAST_PRICE, None)
            _stop(self._runs)
        elif change == "edit":
            self.selection_settings = self.selection_settings.within(self.survey)
        elif change == "log":
            self.log_settings = RecommenderSettings()
            self.choices.pop(_LOG_PRICE, None)
        else:
            self.forecast_settings = ForecastSettings()
            self.choices.pop(FORECAST_PRICE, None)

    def _record_initial_settings(self) -> None:
        """Settings made before any survey belong to none, so those that name no column hold for every survey."""
        self._initial_settings |= {
            "seed": self.seed,
            "methods": self.methods,
            "profile_settings": self.profile_settings,
            "driver_settings": replace(self.driver_settings, references=()),
            "flag_settings": replace(self.flag_settings, rules=None),
            "contact_settings": self.contact_settings,
        }

    def _list_customizations(self) -> list[str]:
        names = super()._list_customizations()
        names += [
            title for name, title in _SURVEY_SETTINGS.items() if getattr(self, name) != self._initial_settings[name]
        ]
        if self.choices.get(FORECAST_PRICE):
            names.append("the forecast's price")
        return names

    @property
    def _effective_circumstances(self) -> Circumstances:
        """`circumstances`, with the columns that `risk_settings` names as hardship counted as needs."""
        return add_hardship_columns(self.survey, self.circumstances, self.risk_settings.hardship or ())

    @property
    def _recommenders(self) -> Recommenders:
        from engine.recommender.analysis import Recommenders

        return Recommenders(self._cache, self.edited_rules)

    @property
    def _explorer(self) -> Explorer:
        from engine.outprofiled.analysis import Explorer

        return Explorer(self._views, self.chosen_questions, self.flag_settings, self._effective_circumstances)

    @property
    def _views(self) -> Views:
        return Views(self.survey, self.profile_settings, self.selection_settings, self.seed, self._cache)

    def _selectors(self, methods: Methods) -> tuple[Selector, ...]:
        from engine.selection.registry import resolve

        return resolve(self.methods if methods is None else methods)

    def _for_drivers(self) -> Households:
        from engine.drivers.analysis import driver_households

        households, chosen = self._views.households(), self.chosen_questions
        key = ("for drivers", households.digest, frozenset(chosen), self.seed)
        return self._cache.get(key, lambda: driver_households(households, chosen, self.seed, self._cache))

    def _run[Run: Running](self, kind: type[Run], key: Hashable, start: Callable[[], Run]) -> Run:
        """Keep one run of each kind. Its finished steps stay in the cache when a newer run replaces it."""
        old_key, run = self._runs.get(kind, (None, None))
        if run is None or old_key != key:
            if run:
                run.batch.stop()
            run = start()
            self._runs[kind] = key, run
        return cast(Run, run)


def _stop(runs: _Runs) -> None:
    while runs:
        runs.popitem()[1][1].batch.stop()
