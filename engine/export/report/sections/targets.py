"""The report's sections on targets, for households and for a building."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.charts.recommender import over_time
from engine.export.report.content import Gathered, Section
from engine.export.report.small_cells import (
    MIN_CELL_SIZE,
    RARE_ANSWER,
    find_suppressed_rows,
    has_small_cell,
    is_small,
    round_band_edges,
)
from engine.intake.column import Column, Kind
from engine.intake.survey import Survey
from engine.poverty.portfolio.households import Portfolio
from engine.recommender.advice import Outcome
from engine.recommender.households import HouseholdRecommender
from engine.recommender.settings import RuleEdits
from engine.recommender.system import RuleSystem
from engine.service.results import optional, required


def build_targets_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    result = required(analyses.results.advice)
    finding = result.headline
    omissions = []
    if suppress and _has_small_outcome_group(result, optional(analyses.results.portfolio)):
        finding = _suppress_headline(result)
        omissions.append("The numbers referred for support or using too little are withheld: one group is small.")
    system = _suppress_rules(result.system, result.survey) if suppress else result.system
    method = (
        "Fuzzy rules give typical use in kWh, and a target that a quarter of such homes reach. Income is in no rule, "
        "and a household that reports hardship or uses very little gets no target."
    )
    if result.survey.weights:
        method += f" The rules and the counts are not weighted by {result.survey.weights.name}."
    return Section(
        title=title,
        finding=finding,
        method=method + _describe_edits(system),
        sentences=(result.verdict,),
        omissions=omissions,
        tables={"Rules for households": system.rule_table},
        notes=result.findings,
        rows=lambda: {"Targets": result.table},
    )


def build_building_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    """A log describes one building over time and has no groups of households, so `suppress` changes nothing."""
    result = required(analyses.building)
    rules = "Fuzzy rules with the published terms and thresholds" if result.settings.preset else "Fuzzy rules"
    if result.learnt_span:
        first, last = result.learnt_span
        method = f"{rules} are learnt from the log between {first:%Y-%m-%d} and {last:%Y-%m-%d}."
    else:
        method = f"{rules} are learnt from readings drawn at random from the log."
    if len(result.examples.judged):
        method += " They are judged on readings that were held back."
    return Section(
        title=title,
        finding=result.headline,
        method=method + _describe_edits(result.system),
        sentences=(result.verdict,),
        charts={"Use over time": partial(over_time, result.table, result.system.unit, result.learnt_span)},
        tables={"Rules for the building": result.system.rule_table},
        notes=result.findings,
        rows=lambda: {"The log": result.table},
    )


def _describe_edits(system: RuleSystem) -> str:
    return "" if system.edits == RuleEdits() else " The rules were then edited by hand."


def _has_small_outcome_group(result: HouseholdRecommender, portfolio: Portfolio | None) -> bool:
    outcome_counts = result.figures["outcome"].value_counts()
    counts = outcome_counts.tolist()
    if portfolio and portfolio.hardship:
        # The report also counts those in hardship, so the difference is those with only a medical need.
        counts.append(int(outcome_counts.get(Outcome.SUPPORT, 0) - portfolio.hardship.labels.reported.sum()))
    return has_small_cell(counts)


def _suppress_headline(result: HouseholdRecommender) -> str:
    above_count = int((result.figures["outcome"] == Outcome.SAVE).sum())
    if find_suppressed_rows([above_count, result.survey.rows - above_count]).any():
        return f"Targets were worked out for {result.survey.rows:,} households; the counts would reveal a small group."
    return f"Of {result.survey.rows:,} households, {above_count:,} are above their target."


def _suppress_rules(system: RuleSystem, survey: Survey) -> RuleSystem:
    """Return a system for its sentences only: they name no rare answer and no extreme value."""
    variables = []
    for variable in system.base.inputs:
        column = survey.columns[variable.name]
        rare_labels = {column.label(level) for level in np.flatnonzero(is_small(column.counts)).tolist()}
        terms = []
        for term in variable.terms:
            answers = (RARE_ANSWER if answer in rare_labels else answer for answer in term.answers)
            terms.append(replace(term, answers=tuple(sorted(dict.fromkeys(answers), key=RARE_ANSWER.__eq__))))
        variables.append(replace(variable, terms=tuple(terms)))
    columns = {name: _coarsen_scale(survey.columns[name]) for name in system.columns}
    return replace(system, base=replace(system.base, inputs=tuple(variables)), columns=columns)


def _coarsen_scale(column: Column) -> Column:
    """Clip the extreme values and round the rare ones. The result's `codes` no longer match its `scale`."""
    values = np.sort(column.values[~np.isnan(column.values)])
    if column.kind is not Kind.NUMBER or not len(values):
        return column
    tail_count = min(MIN_CELL_SIZE, (len(values) + 1) // 2)
    is_inside = (column.scale >= values[tail_count - 1]) & (column.scale <= values[-tail_count])
    is_rare = is_small(column.counts[: len(column.scale)])
    scale = np.where(is_rare, round_band_edges(column, column.scale), column.scale)
    return replace(column, scale=np.unique(scale[is_inside]))
