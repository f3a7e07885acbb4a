"""The report's section on odds ratios."""

from functools import partial

import pandas as pd

from engine.charts.drivers import MOST_TERMS, forest_plot
from engine.drivers.results import CAUTION, SENTENCE_RULE, Drivers
from engine.export.report.content import Chart, Gathered, Section
from engine.export.report.driver_suppression import suppress_drivers
from engine.problems import listing, quoted
from engine.service.results import optional, required


def build_drivers_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    drivers = required(analyses.drivers)
    omissions = list[str]()
    if suppress:
        drivers, omissions = suppress_drivers(
            drivers,
            required(analyses.driver_households),
            optional(analyses.outcome),
            required(analyses.results.survey).weights,
        )
    charts = dict[str, Chart]()
    for name in drivers.profile_names[:0:-1]:
        if term_count := len(drivers.contrast(name)):
            caption = f"Odds ratios for {drivers.describe_contrast(name)}"
            if term_count > MOST_TERMS:
                caption += f": the clearest {MOST_TERMS} of {term_count:,} terms; the table has all"
            charts[caption] = partial(forest_plot, drivers, name)
    checks = pd.DataFrame(
        [(check.title, check.passed, check.sentence) for check in drivers.checks], columns=["check", "met", "result"]
    )
    return Section(
        title=title,
        finding=drivers.headline,
        method=_describe_method(drivers, analyses.outcome_title),
        sentences=(*drivers.all_sentences[1:], SENTENCE_RULE, CAUTION),
        omissions=omissions,
        charts=charts,
        tables={
            "Checks": checks,
            "Odds ratios": drivers.label_classes(drivers.odds),
            "Chi-square cells": drivers.label_classes(drivers.cells),
        },
        notes=drivers.findings,
    )


def _describe_method(drivers: Drivers, outcome_title: str | None) -> str:
    model = "binary" if len(drivers.profile_names) == 2 else "multinomial"
    question_titles = list(drivers.titles.values())
    return (
        f"A {model} logit of {outcome_title or 'the profile'} on {listing(question_titles, len(question_titles))}, "
        f"with {quoted(drivers.profile_names[0])} as its reference class. {drivers.weighting}"
    )
