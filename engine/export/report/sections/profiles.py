"""The report's section on profiles."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from engine.charts.profiles import draw_grouped_histogram, households_by_profile
from engine.export.report.content import Chart, Gathered, Section
from engine.export.report.small_cells import (
    FEW_HOUSEHOLDS,
    blank_rows,
    find_suppressed_rows,
    has_small_cell,
    is_small,
)
from engine.intake.column import Role
from engine.intake.survey import Survey
from engine.problems import InputError, listing
from engine.profiles.classes import Profiles
from engine.service.results import required

_MERGED_PROFILE = "Smallest profiles together"


def build_profiles_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    profiles = required(analyses.profiles)
    method = _describe_method(profiles, required(analyses.results.survey))
    sentences = []
    if analyses.outcome_title:
        sentences.append(
            f"The questions that matter and the drivers explain {analyses.outcome_title}, not these profiles."
        )
    omissions = []
    if suppress and has_small_cell(profiles.sizes):
        profiles = _merge_small_profiles(profiles)
        omissions.append(f"A profile has {FEW_HOUSEHOLDS}, so the smallest profiles are counted together.")
    chart: Chart = partial(households_by_profile, profiles)
    if suppress and profiles.kwh is not None:
        chart = partial(draw_grouped_histogram, profiles, find_suppressed_rows)
        omissions.append(
            "The chart leaves out any bar that would give a small group away. The table rounds each median, and leaves "
            "out each profile's lowest and highest use."
        )
    return Section(
        title=title,
        finding=profiles.headline,
        method=method,
        sentences=sentences,
        omissions=omissions,
        charts={"Households by profile": chart},
        tables={"Profiles": _suppress_table(profiles) if suppress else profiles.table},
        notes=profiles.findings,
    )


def _describe_method(profiles: Profiles, survey: Survey) -> str:
    if survey.having(Role.PROFILE):
        method = f"The profiles are the ready-made classes of {survey.title(profiles.source)}; nothing was clustered."
    else:
        columns = listing([column.title for column in survey.having(Role.CONSUMPTION)])
        method = f"Households are grouped from low use to high by {profiles.source}, on {columns}."
    if profiles.weights:
        return f"{method} All figures but the counts of households are weighted by {profiles.weights.name}."
    return f"{method} No figure is weighted."


def _merge_small_profiles(profiles: Profiles) -> Profiles:
    is_merged = find_suppressed_rows(profiles.sizes)
    if is_merged.all():
        raise InputError("small-group", f"A profile has {FEW_HOUSEHOLDS}, and the others would give its size away.")
    names = [name for name, merged in zip(profiles.names, is_merged, strict=True) if not merged]
    new_labels = np.append(np.where(is_merged, len(names), np.cumsum(~is_merged) - 1), -1)
    return replace(profiles, labels=new_labels[profiles.labels], names=(*names, _MERGED_PROFILE))


def _suppress_table(profiles: Profiles) -> pd.DataFrame:
    if profiles.kwh is None:
        return profiles.table
    table = profiles.table.drop(columns=["lowest_kwh", "highest_kwh"])
    if "median_kwh" in table:
        # An unrounded median is one household's reading.
        table["median_kwh"] = table["median_kwh"].map(lambda kwh: float(f"{kwh:.3g}"))
    has_kwh = (profiles.labels >= 0) & ~np.isnan(profiles.kwh)
    kwh_counts = np.bincount(profiles.labels[has_kwh], minlength=len(profiles.names))
    return blank_rows(table, is_small(kwh_counts), [str(name) for name in table if "kwh" in str(name)])
