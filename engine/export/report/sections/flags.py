"""The report's section on out-profiled households."""

from functools import partial

import numpy as np
import pandas as pd

from engine.charts.outprofiled import flag_rates
from engine.export.report.content import Chart, Gathered, Section
from engine.export.report.small_cells import (
    MIN_CELL_SIZE,
    WITHHELD,
    blank_rows,
    describe_levels,
    find_suppressed_rows,
    format_households,
    has_small_cell,
    redact_answers,
)
from engine.intake.answers import answer_levels, having_answers
from engine.intake.column import Kind
from engine.outprofiled.results import DIRECTIONS, OutProfiled
from engine.problems import counted
from engine.selection.groups import groups_of
from engine.service.results import required

_MAX_BARS = 12


def build_flags_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    result = required(analyses.results.flags)
    finding = result.headline
    verdict = _suppress_verdict(result.scores.verdict) if suppress else result.scores.verdict
    omissions = []
    side_summaries = []
    side_counts = [int((result.sides == side).sum()) for side in DIRECTIONS]
    if suppress and has_small_cell(side_counts):
        subject = "use" if result.in_kwh else "profile"
        finding = (
            f"Of {result.scores.scored.sum():,} households, the {subject} of {format_households(sum(side_counts))} "
            "is far from what their answers suggest."
        )
        omissions.append("How many are above and below, and how they are marked, would reveal a small group.")
    else:
        for side, direction in DIRECTIONS.items():
            flagged = result.flagged[result.flagged["direction"] == direction]
            if suppress and has_small_cell(flagged["mark"].value_counts(dropna=False)):
                omissions.append(f"How the households far {direction} are marked would reveal a small group.")
            else:
                side_summaries.append(f"Far {direction}: {result.summary(flagged, side)}")

    charts = dict[str, Chart]()
    for name in result.rules.questions[:1]:
        all_rates = result.rates(name)
        rates = _suppress_rates(all_rates, result, name) if suppress else all_rates
        caption = f"Share flagged, by {result.survey.title(name)}"
        if len(rates) < len(all_rates):
            omissions.append(f"{caption}: answers are left out where they would reveal a small group.")
        if len(rates) > _MAX_BARS:
            caption += f": the {_MAX_BARS} commonest of {len(rates):,} answers"
        if len(rates):
            charts[caption] = partial(flag_rates, rates.nlargest(_MAX_BARS, "households").sort_index())

    rules = _suppress_rules(result) if suppress else result.rules.table
    rules_headline = result.rules.headline
    if rules["households"].hasnans:
        rules_headline = f"The table has {counted(len(rules), 'profile rule')}."
        omissions.append("A profile rule has no count where that would reveal a small group.")
    accuracy_name = "Accuracy of expected use" if result.in_kwh else "Accuracy of expected profile"
    return Section(
        title=title,
        finding=finding,
        method=_describe_method(result),
        sentences=(verdict, *side_summaries, rules_headline),
        omissions=omissions,
        charts=charts,
        tables={accuracy_name: result.scores.accuracy, "Profile rules": rules},
        notes=(*result.findings, *result.rules.findings),
        rows=lambda: {
            "Flagged households": result.flagged.drop(columns="main_reason"),
            "Expected use" if result.in_kwh else "Expected profile": result.table(),
        },
    )


def _describe_method(result: OutProfiled) -> str:
    subject = "use in kWh" if result.in_kwh else "profile"
    method = f"Each household's {subject} is compared with what a model that never saw it expects from its answers."
    if result.survey.weights:
        method += f" The model and the counts are not weighted by {result.survey.weights.name}."
    return method


def _suppress_verdict(verdict: str) -> str:
    for count in range(1, MIN_CELL_SIZE):
        verdict = verdict.replace(f"aside {counted(count, 'extreme reading')}", "aside a few extreme readings")
    return verdict


def _suppress_rates(rates: pd.DataFrame, result: OutProfiled, name: str) -> pd.DataFrame:
    """A rate and its interval give the counts, so a bar with a small cell is dropped."""
    column = result.survey.columns[name]
    group_indices = groups_of(result.survey, name)[1]
    labels = [describe_levels(column, np.unique(column.codes[group_indices == index])) for index in rates.index]
    unflagged_counts = rates["households"] - rates["above"] - rates["below"]
    counts = np.column_stack([rates["above"], rates["below"], unflagged_counts])
    return rates.assign(answer=labels)[~find_suppressed_rows(counts)]


def _suppress_rules(result: OutProfiled) -> pd.DataFrame:
    table = result.rules.table
    profiles = result.profiles
    if table.empty or profiles is None:
        return table
    is_suppressed = []
    for index, applied in enumerate(result.rules.rules):
        column = result.survey.columns[applied.rule.question]
        levels = answer_levels(column, applied.rule.answers)
        has_answer = having_answers(column, levels) & (profiles.labels >= 0)
        counts = np.bincount(profiles.labels[has_answer], minlength=len(profiles.names))
        # Another table can count the same answers without the rare one, and the difference would be its count.
        has_rare_answer = column.kind is not Kind.NUMBER and has_small_cell(np.append(column.counts, column.missing))
        is_suppressed.append(has_rare_answer or has_small_cell([counts, profiles.sizes - counts, profiles.sizes]))
        table.loc[index, "answers"] = redact_answers(column, applied.rule.answers)
        if has_small_cell(profiles.sizes[profiles.names.index(applied.rule.profile)]):
            table.loc[index, "profile"] = WITHHELD
    return blank_rows(table, is_suppressed, ["households", "share"])
