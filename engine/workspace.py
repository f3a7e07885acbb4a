"""The tables that one user has brought, and their corrections to how those are read."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa

from engine.home import SAMPLE_BILLS, SAMPLE_DWELLINGS, SAMPLE_FAMILIES, SAMPLE_LOG, SAMPLE_SURVEY
from engine.intake.builder import SurveyBuilder
from engine.intake.codebook_file import read_codebook
from engine.intake.column import Role
from engine.intake.edits import Edits
from engine.intake.exclusions import add_exclusion_list, build_exclusion_table, split_exclusion_table
from engine.intake.files.containers import Stored
from engine.intake.id_list import read_id_list
from engine.intake.labels import in_words
from engine.intake.log import Log, LogOptions, read_log
from engine.intake.numbers import DecimalMark, number_label
from engine.intake.readings.files import read_readings
from engine.intake.readings.joining import annual_kwh, match
from engine.intake.readings.readings import Readings
from engine.intake.readings.records import ReadingOptions
from engine.intake.readings.temperature import Temperature, read_temperature
from engine.intake.replicates import replicate_file
from engine.intake.survey import Survey
from engine.intake.table import Source, Table, read_source, source_name, text_column
from engine.intake.table_overlap import is_same_table
from engine.intake.times import DateOrder
from engine.intake.weights import Replication
from engine.problems import InputError, listing

# "survey", "log" and "readings" mean that different data replaced what was loaded.
type Change = Literal["first survey", "survey", "edit", "log", "readings"]
_SAMPLE, _SAMPLE_BILLS = "The synthetic sample", "The synthetic billing file"
_SAMPLE_LOG = "The synthetic log"
EXCLUDED = "excluded"
_SAMPLE_ID_PREFIX = "synthetic-"
SAMPLE_LIST_NAMES = {"families": "synthetic families", "dwellings": "synthetic dwellings"}
_FROM_READINGS = "Annual kWh from readings"


@dataclass(frozen=True)
class Loaded:
    builder: SurveyBuilder
    edits: Edits
    survey: Survey


@dataclass(frozen=True, eq=False)
class NamedTable:
    name: str
    table: Table


@dataclass(frozen=True, kw_only=True)
class SurveyReplacement:
    """What became of the work on `previous_name` when a survey was loaded over it."""

    previous_name: str
    is_same_survey: bool
    # Phrases such as "the codebook". They were kept if `is_same_survey`, and otherwise reset.
    customizations: tuple[str, ...]


def build_no_log_error() -> InputError:
    return InputError("no-log", "Load a building's log first.")


def build_no_readings_error() -> InputError:
    return InputError("no-readings", "Load readings or bills first.")


class Workspace:
    """A call that raises `InputError` leaves it as it was.

    `tables` holds the lists that only one analysis reads, by their use. `weather` is the user's own EPW file.
    `view_state` holds a front end's unsaved values by scope. The scopes "survey", "log" and "readings" are dropped
    when that data is replaced.
    """

    def __init__(self) -> None:
        self.loaded: Loaded | None = None
        self._log: Log | None = None
        self.log_source: tuple[NamedTable, LogOptions] | None = None
        self._readings: Readings | None = None
        self.temperature: Temperature | None = None
        self.tables: dict[str, NamedTable] = {}
        self.weather: bytes | None = None
        self.survey_replacement: SurveyReplacement | None = None
        self.view_state: dict[str, dict[str, Any]] = {}

    @property
    def has_survey(self) -> bool:
        return self.loaded is not None

    @property
    def survey(self) -> Survey:
        return self._current.survey

    def load(
        self,
        source: Source,
        name: str | None = None,
        *,
        roles: Mapping[str, str] | None = None,
        kinds: Mapping[str, str] | None = None,
        decimal: DecimalMark | None = None,
        encoding: str | None = None,
        dates: DateOrder | None = None,
        codebook: Stored | None = None,
        require_usable: bool = True,
        keep_edits: bool | None = None,
    ) -> Survey:
        """Read a survey from a path or from bytes. Unless told otherwise, refuse one that can give no profiles.

        `keep_edits` carries over the corrections and settings made so far, for the columns that are still there. By
        default they are kept if `source` is the loaded survey again, or a light revision of it, and neither `roles` nor
        `kinds` is given. A survey with no consumption takes it from any readings that are loaded.
        """
        builder = SurveyBuilder(name or source_name(source, "survey"), read_source(source, encoding), decimal, dates)
        previous = self.loaded

        def build(base: Loaded | None) -> Loaded:
            edits = (base.edits.only(builder.names) if base else Edits()).updated(builder.names, roles, kinds)
            if codebook is not None:
                edits = replace(edits, codebook=read_codebook(codebook, builder.names))
            used_readings = base is not None and _FROM_READINGS in base.survey.target
            return self._build_survey(builder, edits, require_usable=require_usable, used_readings=used_readings)

        loaded = None
        if keep_edits:
            loaded = build(self._current)
        elif keep_edits is None and previous and not (roles or kinds):
            # A revision may no longer suit the edits. It then loads as a different survey.
            with suppress(InputError):
                if is_same_table(previous.builder.table, builder.table, ignored_names=[_FROM_READINGS]):
                    loaded = build(previous)
        is_same_survey = loaded is not None
        loaded = loaded or build(None)

        if previous and not keep_edits:
            self.survey_replacement = SurveyReplacement(
                previous_name=previous.survey.name,
                is_same_survey=is_same_survey,
                customizations=tuple(self._list_customizations()),
            )
        had_own_survey = self.has_own_survey
        self.loaded = loaded
        if had_own_survey or self.has_own_survey:
            self._drop_samples()
        if previous is None:
            self._on_change("first survey")
        else:
            self._on_change("edit" if is_same_survey else "survey")
        return loaded.survey

    def _build_survey(
        self, builder: SurveyBuilder, edits: Edits, *, require_usable: bool, used_readings: bool
    ) -> Loaded:
        """Build the survey, and join the readings if it lacks a target or if `used_readings` says that it had them."""
        loaded = Loaded(builder, edits, builder.build(edits))
        lacks_target = require_usable and not (loaded.survey.target or loaded.survey.choices)
        if (lacks_target and self.has_own_readings) or (used_readings and self.has_readings):
            with suppress(InputError):
                loaded = _with_readings(loaded, self.readings)
        if require_usable:
            loaded.survey.check_usable()
        return loaded

    def reset_survey(self) -> Survey:
        """Drop the survey's edits, codebook, replicate weights and settings, as if it had just replaced another."""
        builder = self._current.builder
        self.loaded = Loaded(builder, Edits(), builder.build(Edits()))
        self.survey_replacement = None
        self._on_change("survey")
        return self.survey

    def _list_customizations(self) -> list[str]:
        """Name what the user has changed that belongs to the loaded survey."""
        return self._current.edits.list_contents()

    def load_sample(self) -> Survey:
        return self.load(SAMPLE_SURVEY, _SAMPLE)

    def complete_sample(self) -> None:
        """Beside the sample survey, load its bills and its log, unless the user has brought their own."""
        if self.has_sample and not self.has_readings:
            self.load_sample_readings()
        if self.has_sample and not self.has_log:
            self.load_sample_log()

    def _drop_samples(self) -> None:
        """Synthetic readings must not end up in a real survey's report."""
        if self.has_readings and not self.has_own_readings:
            self._readings = None
            self._on_change("readings")
        if self.has_log and not self.has_own_log:
            self._log = self.log_source = None
            self._on_change("log")

    @property
    def has_sample(self) -> bool:
        return self.has_survey and self.survey.name == _SAMPLE

    @property
    def has_own_survey(self) -> bool:
        return self.has_survey and not self.has_sample

    @property
    def has_own_readings(self) -> bool:
        return self.has_readings and self.readings.name != _SAMPLE_BILLS

    @property
    def has_own_log(self) -> bool:
        return self.has_log and self.log.name != _SAMPLE_LOG

    @property
    def has_unrelated_log(self) -> bool:
        """Whether the synthetic log is loaded beside the user's own survey or readings."""
        return (self.has_own_survey or self.has_own_readings) and self.has_log and not self.has_own_log

    @property
    def has_unrelated_readings(self) -> bool:
        """Whether the synthetic bills are loaded beside the user's own survey."""
        return self.has_own_survey and self.has_readings and not self.has_own_readings

    def edit(
        self,
        *,
        roles: Mapping[str, str] | None = None,
        kinds: Mapping[str, str] | None = None,
        codes: Mapping[str, Iterable[float | str]] | None = None,
        orders: Mapping[str, Iterable[str]] | None = None,
    ) -> Survey:
        """Correct columns' roles, kinds, not-applicable codes, or the order of their answers from low to high."""
        return self._rebuild(self._current.edits.updated(self._current.builder.names, roles, kinds, codes, orders))

    @property
    def has_codebook(self) -> bool:
        return bool(self._current.edits.codebook)

    def load_codebook(self, source: Stored) -> Survey:
        """Take the columns' and the answers' labels from a codebook."""
        codebook = read_codebook(source, self._current.builder.names)
        return self._rebuild(self._current.edits.with_codebook(codebook, self.survey.columns))

    def drop_codebook(self) -> Survey:
        return self._rebuild(self._current.edits.with_codebook({}, self.survey.columns))

    @property
    def replication(self) -> Replication:
        return self._current.edits.replication

    def load_replicates(self, source: Source, method: str | None = None, fay: float | None = None) -> Survey:
        """Take replicate weights from a second file, joined by id. The rest is as for `set_replication`."""
        ids, weights = self.survey.having(Role.ID), self.survey.weights
        if not (ids and weights):
            raise InputError("no-weight", "To join replicate weights, the survey needs an id and a weight column.")
        file = replicate_file(read_source(source), ids[0].name, weights.name)
        return self._replicate(replace(self._current.edits, replicates=file, replication=Replication(method, fay)))

    def set_replication(self, method: str | None = None, fay: float | None = None) -> Survey:
        """Say that replicates are brr or jackknife, and give BRR's coefficient. None reads it from the weights."""
        return self._replicate(replace(self._current.edits, replication=Replication(method, fay)))

    def choose_target(self, consumption: Sequence[str] = (), profile: str | None = None) -> Survey:
        """Say what the questions are to explain, in place of any earlier choice."""
        roles = dict.fromkeys(consumption, Role.CONSUMPTION) | ({profile: Role.PROFILE} if profile else {})
        if not consumption and not self.survey.choices:
            # Otherwise detection would put back the column that the user has just taken away.
            roles = {column.name: Role.DERIVED for column in self.survey.having(Role.CONSUMPTION)} | roles
        return self._rebuild(self._current.edits.without_target().updated(self._current.builder.names, roles))

    @property
    def has_log(self) -> bool:
        return self._log is not None

    @property
    def log(self) -> Log:
        if self._log is None:
            raise build_no_log_error()
        return self._log

    def load_log(self, source: Source, name: str | None = None, options: LogOptions | None = None) -> Log:
        """Read one building's readings and sensors. The survey, if there is one, stays."""
        options = options or LogOptions()
        own = NamedTable(name or source_name(source, "log"), read_source(source, options.encoding))
        previous = self.log_source
        self._log = read_log(own.name, in_words(own.table), options)
        self.log_source = (own, options)
        if previous and not is_same_table(previous[0].table, own.table):
            self._on_change("log")
        return self._log

    def load_sample_log(self) -> Log:
        return self.load_log(SAMPLE_LOG, _SAMPLE_LOG)

    @property
    def has_readings(self) -> bool:
        return self._readings is not None

    @property
    def readings(self) -> Readings:
        if self._readings is None:
            raise build_no_readings_error()
        return self._readings

    @readings.setter
    def readings(self, readings: Readings) -> None:
        previous = self._readings
        self._readings = readings
        if previous is None:
            return
        # Other reading options change the values of the same file, but rarely its households or its dates.
        is_same_file = (
            previous.name == readings.name and previous.ids == readings.ids and previous.span == readings.span
        )
        if not is_same_file and previous.digest != readings.digest:
            self._on_change("readings")

    def load_readings(self, source: Source, name: str | None = None, options: ReadingOptions | None = None) -> Readings:
        """Read households' meter readings or bills."""
        self.readings = read_readings(source, name or source_name(source, "The file"), options or ReadingOptions())
        return self.readings

    def load_sample_readings(self) -> Readings:
        """Load the synthetic bills. Beside the user's own survey their ids get a prefix, so that none matches."""
        readings = read_readings(SAMPLE_BILLS, _SAMPLE_BILLS, ReadingOptions())
        if self.has_own_survey:
            readings = replace(readings, ids=tuple(_SAMPLE_ID_PREFIX + household_id for household_id in readings.ids))
        self.readings = readings
        return readings

    @property
    def has_temperature(self) -> bool:
        return self.temperature is not None

    def load_temperature(self, source: Source | None, dates: DateOrder | None = None) -> None:
        """Read outdoor temperatures for forecasts or, given None, drop them."""
        self.temperature = None if source is None else read_temperature(in_words(read_source(source)), dates)

    def use_readings(self) -> Survey:
        """Give the survey a column of each household's last year of readings, and make that its consumption."""
        loaded = _with_readings(self._current, self.readings)
        loaded.survey.check_usable()
        self.loaded = loaded
        self._on_change("edit")
        return self.survey

    def load_table(self, use: str, source: Source, name: str | None = None) -> None:
        self.tables[use] = NamedTable(name or source_name(source, use), read_source(source))

    def exclude_ids(self, source: Stored | None, name: str | None = None) -> None:
        """Keep the ids in `source` off every contact list, as well as those already excluded. None clears all."""
        if source is None:
            self._set_exclusion_lists({})
            return
        ids = read_id_list(source, self.survey)
        self._set_exclusion_lists(
            add_exclusion_list(self.exclusion_lists, name or source_name(source, "the list"), ids)
        )

    @property
    def exclusion_lists(self) -> dict[str, list[str]]:
        """The ids of each exclusion list in force, by the list's name."""
        stored = self.tables.get(EXCLUDED)
        return split_exclusion_table(stored.table, stored.name) if stored else {}

    def remove_exclusion_list(self, name: str) -> None:
        """Drop the list called `name`, if there is one. Its ids stay excluded where another list has them."""
        self._set_exclusion_lists({other: ids for other, ids in self.exclusion_lists.items() if other != name})

    def _set_exclusion_lists(self, lists: Mapping[str, list[str]]) -> None:
        if lists:
            self.tables[EXCLUDED] = NamedTable(listing(list(lists)), build_exclusion_table(lists))
        else:
            self.tables.pop(EXCLUDED, None)

    def load_sample_lists(self) -> None:
        self.load_table("families", SAMPLE_FAMILIES, SAMPLE_LIST_NAMES["families"])
        self.load_table("dwellings", SAMPLE_DWELLINGS, SAMPLE_LIST_NAMES["dwellings"])

    def _on_change(self, change: Change) -> None:
        """Drop what belonged to replaced data. A subclass extends this to its settings."""
        self.view_state.pop(change, None)

    @property
    def _current(self) -> Loaded:
        if self.loaded is None:
            raise InputError("no-survey", "Load a survey first.")
        return self.loaded

    def _rebuild(self, edits: Edits) -> Survey:
        self.loaded = replace(self._current, edits=edits, survey=self._current.builder.build(edits))
        self._on_change("edit")
        return self.survey

    def _replicate(self, edits: Edits) -> Survey:
        survey = self._current.builder.build(edits)
        if not survey.weights or survey.weights.replicates is None:
            reasons = (finding.message for finding in survey.findings if finding.code == "bad-replicates")
            raise InputError("bad-replicates", next(reasons, "This survey has no replicate weights."))
        self.loaded = replace(self._current, edits=edits, survey=survey)
        return survey


def _with_readings(loaded: Loaded, readings: Readings) -> Loaded:
    found, (totals, about) = match(readings, loaded.survey), annual_kwh(readings)
    kwh = np.append(totals, np.nan)[found.home_of_row].round(1)
    column = text_column(
        _FROM_READINGS, pa.chunked_array([["" if np.isnan(one) else number_label(one) for one in kwh]])
    )
    builder = loaded.builder.with_column(column, (about, *found.findings))
    edits = loaded.edits.without_target().updated(
        builder.names, {_FROM_READINGS: Role.CONSUMPTION}, codes={_FROM_READINGS: ()}
    )
    return Loaded(builder, edits, builder.build(edits))
