"""Wattlens without its pages. Start from `Session`."""

from importlib import import_module
from typing import TYPE_CHECKING

from engine.problems import Finding, InputError

if TYPE_CHECKING:
    from engine.circumstances.settings import Circumstances
    from engine.drivers.settings import DriverSettings
    from engine.estimators import M5P, QuestionSelector
    from engine.export.report.formats import report_html, report_workbook
    from engine.forecast.settings import ForecastSettings
    from engine.intake.files.containers import Sheet
    from engine.intake.log import LogOptions
    from engine.intake.readings.records import ReadingOptions
    from engine.outprofiled.settings import FlagSettings, Rule
    from engine.poverty.home.inputs import Home
    from engine.poverty.portfolio.settings import RiskSettings
    from engine.profiles.classes import ProfileSettings
    from engine.recommender.settings import RecommenderSettings, RuleEdits, TermEdit
    from engine.selection.settings import SelectionSettings
    from engine.service.settings import ContactSettings, ScoreOptions
    from engine.session import Session

__all__ = [
    "M5P",
    "Circumstances",
    "ContactSettings",
    "DriverSettings",
    "Finding",
    "FlagSettings",
    "ForecastSettings",
    "Home",
    "InputError",
    "LogOptions",
    "ProfileSettings",
    "QuestionSelector",
    "ReadingOptions",
    "RecommenderSettings",
    "RiskSettings",
    "Rule",
    "RuleEdits",
    "ScoreOptions",
    "SelectionSettings",
    "Session",
    "Sheet",
    "TermEdit",
    "report_html",
    "report_workbook",
]
_MODULES = {
    "session": ["Session"],
    "circumstances.settings": ["Circumstances"],
    "drivers.settings": ["DriverSettings"],
    "estimators": ["M5P", "QuestionSelector"],
    "export.report.formats": ["report_html", "report_workbook"],
    "forecast.settings": ["ForecastSettings"],
    "intake.files.containers": ["Sheet"],
    "intake.log": ["LogOptions"],
    "intake.readings.records": ["ReadingOptions"],
    "outprofiled.settings": ["FlagSettings", "Rule"],
    "poverty.home.inputs": ["Home"],
    "poverty.portfolio.settings": ["RiskSettings"],
    "profiles.classes": ["ProfileSettings"],
    "recommender.settings": ["RecommenderSettings", "RuleEdits", "TermEdit"],
    "selection.settings": ["SelectionSettings"],
    "service.settings": ["ContactSettings", "ScoreOptions"],
}


def __getattr__(name: str) -> object:
    # Imported on first use, so that `wattlens --help` does not wait for pandas.
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"engine.{module}"), name)
    raise AttributeError(f"module 'engine' has no attribute {name!r}")
