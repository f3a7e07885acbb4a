"""The analyses that a report is made from, and the report as data."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from engine.problems import Finding, InputError
from engine.service.results import Results, optional

if TYPE_CHECKING:
    import plotly.graph_objects as go

    from engine.circumstances.needs import Needs
    from engine.drivers.results import Drivers
    from engine.intake.column import Column
    from engine.intake.log import Log
    from engine.intake.readings.readings import Readings
    from engine.profiles.classes import Profiles
    from engine.recommender.building import BuildingRecommender
    from engine.selection.households import Households
    from engine.selection.results import Comparison
    from engine.service.contacts import Contacts

# Drawn only when the HTML is written.
type Chart = Callable[[], "go.Figure"]


@dataclass(frozen=True, eq=False, kw_only=True)
class Gathered:
    """Each input and analysis, or the reason that there is none.

    `driver_households` is the data of the drivers' model. `settings` is encoded as in a study file.
    """

    results: Results
    readings: Readings | InputError
    log: Log | InputError
    needs: Needs | InputError
    profiles: Profiles | InputError
    comparison: Comparison | InputError
    drivers: Drivers | InputError
    driver_households: Households | InputError
    building: BuildingRecommender | InputError
    contacts: Contacts | InputError
    outcome: Column | InputError | None
    settings: Mapping[str, Any]

    @property
    def outcome_title(self) -> str | None:
        """The column that the comparison and the drivers explain, or None if they explain the profiles."""
        outcome = optional(self.outcome)
        return outcome.title if outcome else None


@dataclass(frozen=True, eq=False, kw_only=True)
class Section:
    """`finding` is its answer, and `omissions` says what was suppressed or cut.

    `rows` makes the tables of single households or readings, which go in only on request.
    """

    title: str
    finding: str
    method: str
    sentences: Sequence[str] = ()
    omissions: Sequence[str] = ()
    charts: Mapping[str, Chart] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    notes: Sequence[Finding] = ()
    rows: Callable[[], Mapping[str, pd.DataFrame]] = dict


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """`left_out` says why an analysis is missing. `privacy` says whether small cells were suppressed."""

    source: str
    about: Sequence[str]
    privacy: str
    is_suppressed: bool
    sections: Sequence[Section]
    notes: Sequence[Finding]
    left_out: Mapping[str, str]
    columns: pd.DataFrame | None
    households: Mapping[str, pd.DataFrame]
    settings: Mapping[str, object]
