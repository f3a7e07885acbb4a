"""The commands that read a survey."""

from pathlib import Path
from typing import Any

import click

from engine.cli import output
from engine.cli.options import (
    by_name,
    check_not_read,
    column_names,
    open_session,
    open_with_outcome,
    outcome_options,
    survey_options,
)
from engine.problems import InputError

_MAX_SUBSET_ROWS = 10


@click.command()
@survey_options
def inspect(as_json: bool, **options: Any) -> None:
    """Show how a survey's columns were understood."""
    from engine.export.documents import survey_document

    survey = open_session(**options).survey
    output.findings(survey.findings)
    if as_json:
        output.document(survey_document(survey, survey.findings))
    else:
        output.sentences([survey.headline])
        output.table(survey.overview().drop(columns="distribution"))


@click.command()
@survey_options
@outcome_options
@click.option(
    "--methods",
    metavar="A,B",
    help="Some of chi2, rfe, forest, fuzzy-rough, genetic, mic, pearson, spearman, stepwise, lasso and hybrid; "
    "add shortest for the shortest questionnaire.  [default: all]",
)
@click.option(
    "--set", "settings", metavar="METHOD.NAME=N", multiple=True, help="A method's setting, such as mic.top=10."
)
@click.option("--lock", metavar="COLUMNS", multiple=True, help="Questions that every list must hold.")
@click.option("--bar", metavar="COLUMNS", multiple=True, help="Questions that no list may hold.")
@click.option(
    "--out", type=click.Path(path_type=Path), help="Write the shortest questionnaire's data to this CSV or .xlsx file."
)
def select(as_json: bool, methods: str | None, settings: tuple[str, ...], out: Path | None, **options: Any) -> None:
    """Compare feature-selection methods on a survey."""
    from engine.export.documents import comparison_document
    from engine.export.tables import label_leaderboard, write_table
    from engine.selection.registry import with_settings

    check_not_read(out)
    session = open_with_outcome(**options)
    names = None if methods is None else [*methods.split(","), *["shortest"] * bool(out)]
    run = session.start_comparison(with_settings(names, by_name(settings, "--set", "mic.top=10")))
    with output.progress("Comparing methods") as report:
        comparison = run.result(report)
    if out and comparison.shortest:
        if not comparison.shortest.selection:
            raise InputError("no-questionnaire", f"There is no shortest questionnaire. {comparison.shortest.error}")
        write_table(session.reduced_data(comparison.shortest.selection.selected), out)

    profiles, dropped = session.profiles_in_use(), session.dropped_reasons(comparison.consensus)
    findings = [*session.survey.findings, *(profiles.findings if profiles else ()), *comparison.all_findings]
    output.findings(findings)
    if as_json:
        output.document(comparison_document(comparison, profiles, dropped, findings))
    else:
        verdicts = comparison.verdict, comparison.ranking, comparison.shortest_verdict
        output.sentences([session.outcome_headline(), comparison.headline, *verdicts])
        output.table(label_leaderboard(comparison))
        output.table(
            session.survey.labelled(comparison.matrix().map(lambda chosen: "x" if chosen else "").reset_index())
        )
        output.table(dropped[["question", "reason", "why"]])
    if not comparison.selections:
        raise SystemExit(1)


@click.command()
@survey_options
@outcome_options
@click.option(
    "--questions", metavar="COLUMNS", multiple=True, help="[default: all of up to 15, or else those RFE keeps]"
)
@click.option(
    "--reference", metavar="COLUMN=ANSWER", multiple=True, help="The answer to compare a question's others with."
)
@click.option("--numbers", default="auto", show_default=True, help="linear, bands, or auto for bands where not linear.")
def drivers(
    as_json: bool, questions: tuple[str, ...], reference: tuple[str, ...], numbers: str, **options: Any
) -> None:
    """Show how each question goes with the profile or an --outcome: odds ratios, checks and best subsets."""
    from engine import DriverSettings
    from engine.drivers.results import CAUTION, SENTENCE_RULE
    from engine.export.documents import drivers_document

    session = open_with_outcome(**options)
    session.choose_questions(column_names(questions, session.survey.columns))
    settings = DriverSettings(
        tuple(by_name(reference, "--reference", "heating=Gas", session.survey.columns).items()), numbers
    )
    with output.progress("Fitting") as report:
        result = session.drivers(settings, report)
    profiles, subsets = session.profiles_in_use(), session.best_subsets()
    findings = [*session.survey.findings, *(profiles.findings if profiles else ()), *result.findings, *subsets.findings]
    output.findings(findings)
    if as_json:
        output.document(drivers_document(result, profiles, subsets.table, findings))
    else:
        output.sentences(
            [
                session.outcome_headline(),
                *(result.all_sentences or [result.headline]),
                SENTENCE_RULE,
                CAUTION,
                result.weighting,
            ]
        )
        output.table(session.survey.labelled(result.label_classes(result.odds)))
        output.sentences(f"{check.title}: {check.sentence}" for check in result.checks)
        output.table(result.label_classes(result.cells))
        output.sentences([subsets.headline])
        output.table(subsets.table, max_rows=_MAX_SUBSET_ROWS)
