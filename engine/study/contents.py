"""What `study.json` holds. docs/study-format.md describes it; a change here needs a new version and a migration."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from engine.circumstances.settings import Circumstances
from engine.drivers.settings import DriverSettings
from engine.forecast.settings import ForecastSettings
from engine.intake.codebook import Entry
from engine.intake.column import Kind, Role
from engine.intake.log import LogOptions
from engine.intake.numbers import DecimalMark
from engine.intake.times import DateOrder
from engine.intake.weights import Replication
from engine.learners.mamdani import RuleBase
from engine.outprofiled.settings import FlagSettings
from engine.poverty.portfolio.settings import RiskSettings
from engine.problems import Finding
from engine.profiles.classes import ProfileSettings
from engine.recommender.settings import RecommenderSettings, RuleEdits
from engine.selection.settings import SelectionSettings
from engine.service.settings import ContactSettings

FORMAT, VERSION = "wattlens-study", 1


@dataclass(frozen=True)
class AboutTable:
    name: str
    separator: str
    findings: tuple[Finding, ...]
    codebook: Mapping[str, Entry]


@dataclass(frozen=True)
class Understood:
    """How a column was read when it was saved, whether by detection or by the user."""

    kind: Kind
    role: Role
    codes: tuple[float, ...]
    order: tuple[str, ...]


@dataclass(frozen=True)
class AboutSurvey:
    decimal: DecimalMark | None
    dates: DateOrder | None
    roles: Mapping[str, Role]
    kinds: Mapping[str, Kind]
    codes: Mapping[str, tuple[float, ...]]
    orders: Mapping[str, tuple[str, ...]]
    codebook: Mapping[str, Entry]
    replication: Replication
    understood: Mapping[str, Understood]


@dataclass(frozen=True)
class AboutReadings:
    name: str
    fuel: str
    step_seconds: int
    currency: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Edited:
    """`of` is "log" or "survey" if these are the rules that its settings now give, or else None."""

    of: str | None
    rules: RuleBase
    edits: RuleEdits


@dataclass(frozen=True)
class Settings:
    """Each is the `Session` attribute of the same name."""

    seed: int = 0
    profile_settings: ProfileSettings = field(default_factory=ProfileSettings)
    selection_settings: SelectionSettings = field(default_factory=SelectionSettings)
    driver_settings: DriverSettings = field(default_factory=DriverSettings)
    flag_settings: FlagSettings = field(default_factory=FlagSettings)
    circumstances: Circumstances = field(default_factory=Circumstances)
    log_settings: RecommenderSettings = field(default_factory=RecommenderSettings)
    advice_settings: RecommenderSettings = field(default_factory=RecommenderSettings)
    forecast_settings: ForecastSettings = field(default_factory=ForecastSettings)
    risk_settings: RiskSettings = field(default_factory=RiskSettings)
    contact_settings: ContactSettings = field(default_factory=ContactSettings)
    choices: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Contents:
    """`methods` holds each chosen selector's settings by its name, and None means all, as they come."""

    format: str
    version: int
    written_by: str
    settings: Settings
    questions: tuple[str, ...]
    methods: Mapping[str, Mapping[str, float]] | None
    edited_rules: tuple[Edited, ...]
    tables: Mapping[str, AboutTable]
    survey: AboutSurvey | None
    log: LogOptions | None
    readings: AboutReadings | None
    temperature: tuple[Finding, ...] | None
