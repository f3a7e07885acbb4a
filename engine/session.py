"""The one door for pages, commands and notebooks: the analyses, and what is done with them as a study."""

from collections.abc import Hashable
from dataclasses import fields, replace
from functools import cache, lru_cache, partial
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from engine.analyses import FORECAST_PRICE, Analyses
from engine.batch import Progress, part_of
from engine.cluster import workers_at
from engine.export.files import validate_outputs, write_whole
from engine.intake.files.containers import Stored, path_of
from engine.intake.table import Table
from engine.problems import InputError
from engine.recommender.edited import building_key, survey_key
from engine.service.results import Results, attempted
from engine.service.settings import ASSISTANCE, EFFICIENCY, ContactSettings, ScoreOptions
from engine.workspace import EXCLUDED, build_no_log_error, build_no_readings_error

if TYPE_CHECKING:
    from engine.export.report.content import Report
    from engine.service.contacts import Contacts
    from engine.service.lookup import Lookup
    from engine.service.scorer import FilePlan, ScoredPart, Scorer
    from engine.service.scoring import Scored
    from engine.study.contents import Settings


class Session(Analyses):
    def lookup(self, staff: bool = False, progress: Progress | None = None) -> Lookup:
        """Fit whatever the data allows, ready to `find` a household or to take a `typed` one."""
        from engine.service.lookup import Lookup

        return Lookup(
            results=self._results(progress),
            staff=staff,
            chosen=self.chosen_questions if self.has_survey else (),
            forecast_price_per_kwh=self.choices.get(FORECAST_PRICE) or None,
        )

    def contacts(self, settings: ContactSettings | None = None, progress: Progress | None = None) -> Contacts:
        """Whom to contact, under `contact_settings` unless others are given."""
        from engine.service import contacts

        wanted = settings or self.contact_settings
        if wanted.purpose is None:
            raise InputError("no-purpose", "Choose a purpose first: assistance, efficiency or meter-check.")
        if wanted.purpose == ASSISTANCE:
            candidates = contacts.for_assistance(self.best_portfolio(progress))
        elif wanted.purpose == EFFICIENCY:
            advice = self.household_recommender(progress=progress)
            candidates = contacts.for_efficiency(self.out_profiled(), advice)
        else:
            candidates = contacts.for_meter_check(self.out_profiled(progress))
        excluded = self.tables[EXCLUDED].table.columns[0].cells() if EXCLUDED in self.tables else []
        return contacts.contact_list(self.survey, candidates, wanted, excluded, self.seed)

    def score(
        self,
        customers: Stored,
        out: str | PathLike[str],
        options: ScoreOptions | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> Scored:
        """Write each customer's scores to a CSV or Parquet file, which appears only once it is whole."""
        from engine.export.tables import table_in_parts
        from engine.service.scoring import CustomerFile, score_file

        input_paths = [path_of(customers)[0]] if isinstance(customers, str | PathLike) else []
        validate_outputs([Path(out)], input_paths)
        file = CustomerFile(customers, options or ScoreOptions())
        with workers_at(scheduler) as workers:
            get_scorer = cache(partial(self._scorer, part_of(progress, 0, 0.1)))
            score = partial(_score_by_study, self.saved(only_survey=True)) if scheduler else None
            open_output = partial(table_in_parts, Path(out))
            return score_file(get_scorer, score, file, open_output, workers, part_of(progress, 0.1, 1))

    def report(self, households: bool = False, progress: Progress | None = None) -> Report:
        """Run every analysis that the data allows, for `report_html` and `report_workbook`."""
        from engine.export.report.builder import build_report
        from engine.export.report.content import Gathered
        from engine.study.choices import stored_methods
        from engine.study.values import encoded

        settings = encoded(replace(self._settings, choices={})) | {
            "methods": stored_methods(self.methods),
            "chosen questions": list(self.chosen_questions if self.has_survey else ()),
        }
        # A report on the user's own data leaves out the synthetic bills and log.
        no_log = build_no_log_error()
        no_readings = build_no_readings_error()
        analyses = Gathered(
            results=self._results(part_of(progress, 0, 0.2)),
            readings=no_readings if self.has_unrelated_readings else attempted(lambda: self.readings),
            log=no_log if self.has_unrelated_log else attempted(lambda: self.log),
            needs=attempted(self.needs),
            profiles=attempted(self.profiles),
            comparison=attempted(lambda: self.compare(progress=part_of(progress, 0.2, 0.9))),
            drivers=attempted(lambda: self.drivers(progress=part_of(progress, 0.9, 0.97))),
            driver_households=attempted(self._for_drivers),
            building=no_log if self.has_unrelated_log else attempted(self.building_recommender),
            contacts=attempted(self.contacts),
            outcome=attempted(lambda: self.selection_settings.outcome_in(self.survey)),
            settings=settings,
        )
        return build_report(analyses, households)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the study whole or, on any failure, leave what was there."""
        write_whole(self.saved(), Path(path))

    def saved(self, only_survey: bool = False) -> bytes:
        """The study file's bytes."""
        from engine.study import archive, choices, tables
        from engine.study.contents import FORMAT, VERSION, Contents

        about, stored = tables.stored(self, only_survey)
        edited = choices.stored_edits(self.edited_rules, self._rule_keys(only_survey))
        own = self._settings, self._chosen, choices.stored_methods(self.methods), edited
        return archive.packed(Contents(FORMAT, VERSION, version("wattlens"), *own, **about), stored)

    @classmethod
    def open(cls, study: str | PathLike[str] | bytes) -> Session:
        from engine.study import archive, choices, tables

        session = cls()
        with archive.unpacked(study) as (contents, stored):
            tables.restore(session, contents, stored)
            for one in fields(contents.settings):
                setattr(session, one.name, getattr(contents.settings, one.name))
            session._chosen, session.methods = contents.questions, choices.restored_methods(contents.methods)
            session.edited_rules = choices.restored_edits(contents.edited_rules, session._rule_keys())
        return session

    @property
    def _settings(self) -> Settings:
        from engine.study.contents import Settings

        return Settings(**{one.name: getattr(self, one.name) for one in fields(Settings)})

    def _rule_keys(self, only_survey: bool = False) -> dict[str, Hashable]:
        keys = (
            {"survey": survey_key(self._views, self._effective_circumstances, self.advice_settings)}
            if self.has_survey
            else {}
        )
        has_log = self.has_log and not only_survey
        return keys | ({"log": building_key(self.log, self.log_settings, self.seed)} if has_log else {})

    def _results(self, progress: Progress | None, forecast: bool = True) -> Results:
        # The synthetic bills say nothing about the user's own households.
        no_forecast = build_no_readings_error()
        has_forecast = forecast and not self.has_unrelated_readings
        return Results(
            attempted(lambda: self.survey),
            attempted(lambda: self.out_profiled(part_of(progress, 0, 0.4))),
            attempted(lambda: self.household_recommender(progress=part_of(progress, 0.2, 0.6))),
            attempted(lambda: self.best_portfolio(part_of(progress, 0.6, 0.85))),
            attempted(lambda: self.forecast(progress=part_of(progress, 0.85, 1))) if has_forecast else no_forecast,
        )

    def _scorer(self, progress: Progress | None = None) -> Scorer:
        from engine.service.scorer import Scorer

        return Scorer(self._results(progress, forecast=False))


@lru_cache(maxsize=1)
def _scorer_of(study: bytes) -> Scorer:
    return Session.open(study)._scorer()


def _score_by_study(study: bytes, table: Table, plan: FilePlan) -> ScoredPart:
    """On a cluster's worker, which fits the study's models once for itself from the same data and seed."""
    return _scorer_of(study).score(table, plan)
