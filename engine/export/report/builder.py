"""Assemble a report's sections, notes and settings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.export.report.content import Gathered, Report, Section
from engine.export.report.notes import NoteRedactor, redact_error, redact_settings
from engine.export.report.sections.comparison import build_comparison_section
from engine.export.report.sections.contacts import build_contacts_section
from engine.export.report.sections.drivers import build_drivers_section
from engine.export.report.sections.flags import build_flags_section
from engine.export.report.sections.forecast import build_forecast_section
from engine.export.report.sections.poverty import build_poverty_section
from engine.export.report.sections.profiles import build_profiles_section
from engine.export.report.sections.targets import build_building_section, build_targets_section
from engine.export.report.small_cells import FEW_HOUSEHOLDS, POLICY, blank_rows, has_small_cell, is_small
from engine.intake.survey import Survey
from engine.problems import Finding, InputError, counted, deduplicate_findings
from engine.service.results import optional

# Takes the section's title, the analyses, and whether to suppress small cells.
type SectionBuilder = Callable[[str, Gathered, bool], Section]

_MISSING_INPUT_CODES = ("no-survey", "no-log", "no-readings", "no-purpose")
_HOUSEHOLD_ROWS_NOTICE = "The report lists single households and small groups, so keep it as safe as the survey itself."


def build_report(analyses: Gathered, households: bool) -> Report:
    """Without `households`, the report has no household rows and its small cells are suppressed."""
    suppress = not households
    survey = optional(analyses.results.survey)
    sections = list[Section]()
    left_out = dict[str, str]()
    for title, build_section in _get_section_builders(analyses.outcome_title).items():
        try:
            sections.append(build_section(title, analyses, suppress))
        except InputError as error:
            if error.code not in _MISSING_INPUT_CODES:
                left_out[title] = redact_error(error) if suppress else str(error)
    if not sections:
        raise InputError("no-survey", next(iter(left_out.values()), "A report needs a survey, readings or a log."))
    if survey:
        sections = [_label_tables(section, survey) for section in sections]

    sources = [source for source in (survey, optional(analyses.readings), optional(analyses.log)) if source]
    notes = [finding for source in sources for finding in source.findings]
    notes += [finding for section in sections for finding in section.notes]
    return Report(
        source=sources[0].name,
        about=_describe_sources(analyses, suppress),
        privacy=f"The report lists no single household. {POLICY}" if suppress else _HOUSEHOLD_ROWS_NOTICE,
        is_suppressed=suppress,
        sections=sections,
        notes=_prepare_notes(notes, analyses, suppress),
        left_out=left_out,
        columns=_build_column_table(survey, suppress) if survey else None,
        households={} if suppress else {name: table for section in sections for name, table in section.rows().items()},
        settings=redact_settings(analyses.settings, survey) if survey and suppress else analyses.settings,
    )


def _get_section_builders(outcome_title: str | None) -> dict[str, SectionBuilder]:
    comparison_title = f"Questions that matter for {outcome_title}" if outcome_title else "Questions that matter"
    drivers_title = f"Drivers of {outcome_title}" if outcome_title else "Drivers"
    return {
        "Profiles": build_profiles_section,
        comparison_title: build_comparison_section,
        drivers_title: build_drivers_section,
        "Out-profiled households": build_flags_section,
        "Targets for households": build_targets_section,
        "Targets for the building": build_building_section,
        "Forecast": build_forecast_section,
        "Fuel poverty": build_poverty_section,
        "Contact list": build_contacts_section,
    }


def _label_tables(section: Section, survey: Survey) -> Section:
    return replace(section, tables={name: survey.labelled(table) for name, table in section.tables.items()})


def _prepare_notes(notes: list[Finding], analyses: Gathered, suppress: bool) -> list[Finding]:
    """Return each note once, warnings first."""
    if suppress:
        readings = optional(analyses.readings)
        if readings and has_small_cell(len(readings.ids)):
            # These describe the few households' own readings, such as their total.
            notes = [note for note in notes if note.warning or note not in readings.findings]
        notes = list(map(NoteRedactor.from_analyses(analyses).redact_finding, notes))
    return sorted(deduplicate_findings(notes), key=lambda note: not note.warning)


def _describe_sources(analyses: Gathered, suppress: bool) -> list[str]:
    sentences = []
    if survey := optional(analyses.results.survey):
        if suppress and has_small_cell(survey.rows):
            sentences.append(f"{survey.name} has {FEW_HOUSEHOLDS}.")
        elif analyses.outcome_title:
            sentences.append(
                f"{survey.name} has {counted(survey.rows, 'household')}. The questions that matter and the drivers "
                f"explain {analyses.outcome_title}."
            )
        else:
            sentences.append(survey.headline)
    if readings := optional(analyses.readings):
        is_withheld = suppress and has_small_cell(len(readings.ids))
        sentences.append(f"{readings.name} has readings for {FEW_HOUSEHOLDS}." if is_withheld else readings.headline)
    if log := optional(analyses.log):
        sentences.append(log.headline)
    return sentences


def _build_column_table(survey: Survey, suppress: bool) -> pd.DataFrame:
    table = survey.overview().drop(columns="distribution")
    if not suppress:
        return table
    missing_counts = np.array([column.missing for column in survey.columns.values()])
    return blank_rows(table, is_small(missing_counts) | is_small(survey.rows - missing_counts), ["missing_share"])
