"""The commands that make a study, or put one to work: a report, a contact list, one household, and scores."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import output
from engine.cli.options import (
    PATH,
    by_name,
    check_not_read,
    circumstance_options,
    column_names,
    decorated,
    json_option,
    open_with_outcome,
    out_option,
    profile_options,
    scheduler_option,
    set_circumstances,
    survey_options,
    text_options,
)
from engine.problems import Finding, InputError, select_warnings

if TYPE_CHECKING:
    from collections.abc import Callable

    from engine.intake.log import Log
    from engine.intake.readings.readings import Readings
    from engine.intake.survey import Survey
    from engine.session import Session

_LISTED = 10


def _study_options(command: Callable[..., None]) -> Callable[..., None]:
    """For a FILE that is a survey. A study brings its own."""
    decorators = [
        survey_options,
        profile_options,
        circumstance_options,
        click.option("--bills", type=PATH, help="Readings or bills to forecast from, joined by id."),
        click.option("--temperature", type=PATH, help="Outdoor temperatures by date."),
        click.option("--log", type=PATH, help="A building's log."),
        click.option("--hardship", metavar="COLUMNS", multiple=True, help="[default: read from the survey]"),
        click.option("--band-edges", metavar="A,B", help="The incomes between a coded income's bands."),
    ]
    return decorated(command, decorators)


def _open(options: dict[str, Any], own: tuple[str, ...] = ()) -> Session:
    from engine import RiskSettings, Session
    from engine.intake.answers import typed_amounts
    from engine.study.archive import is_study

    if is_study(options["file"]):
        source = click.get_current_context().get_parameter_source
        if given := [name for name in options if name not in ("file", *own) and source(name) is _GIVEN]:
            option = f"--{given[0].replace('_', '-')}"
            raise InputError("unknown-setting", f"A study has its own settings, so {option} is only for a survey file.")
        return Session.open(options["file"])
    session = open_with_outcome(**options)
    set_circumstances(session, options["price"], options["support"], options["low_income"])
    hardship = column_names(options["hardship"], session.survey.columns) or None
    session.risk_settings = RiskSettings(band_edges=typed_amounts(options["band_edges"] or ""), hardship=hardship)
    for name, load in (
        ("bills", session.load_readings),
        ("temperature", session.load_temperature),
        ("log", session.load_log),
    ):
        if options[name]:
            load(options[name])
    # A mistaken option is refused now, and not left to show as a missing analysis.
    if options["band_edges"] or hardship:
        session.portfolio()
    session.survey.check_target_chosen()
    return session


def _get_sources(session: Session) -> list[Survey | Readings | Log]:
    sources: list[Survey | Readings | Log] = []
    if session.has_survey:
        sources.append(session.survey)
    if session.has_readings:
        sources.append(session.readings)
    if session.has_log:
        sources.append(session.log)
    return sources


def _get_model_warnings(session: Session) -> list[Finding]:
    """Return the warnings of the survey and of the analyses that scoring uses. They are cached by then."""
    from engine.service.results import attempted, optional

    findings = list(session.survey.findings)
    if flags := optional(attempted(session.out_profiled)):
        findings += flags.findings
        if flags.profiles:
            findings += flags.profiles.findings
    if advice := optional(attempted(session.household_recommender)):
        findings += advice.findings
    if portfolio := optional(attempted(session.best_portfolio)):
        findings += portfolio.findings
    return select_warnings(findings)


_GIVEN = click.core.ParameterSource.COMMANDLINE


@click.command()
@_study_options
@click.option("--out", type=PATH, required=True, help="The study file to write, such as survey.wattlens.")
def save(out: Path, as_json: bool, **options: Any) -> None:
    """Save a survey, with any readings and settings, as a study."""
    from engine.export.documents import survey_document

    check_not_read(out)
    session = _open(options)
    session.save(out)
    sources = _get_sources(session)
    findings = [finding for source in sources for finding in source.findings]
    if session.temperature:
        findings += session.temperature.findings
    output.findings(findings)
    if as_json:
        output.document(survey_document(session.survey, findings))
    else:
        output.sentences(source.headline for source in sources)


@click.command()
@_study_options
@click.option("--out", type=PATH, required=True, help="The HTML file to write, or a workbook if it ends in .xlsx.")
@click.option("--excel", "excel_out", type=PATH, help="Also write every table to this workbook.")
@click.option("--households", is_flag=True, help="Include rows for single households.")
@click.option("--methods", metavar="A,B", help="Compare only these selectors.  [default: the study's, or all]")
def report(
    out: Path, excel_out: Path | None, households: bool, methods: str | None, as_json: bool, **options: Any
) -> None:
    """Write a report on a survey or a study."""
    from engine.export.documents import build_report_document
    from engine.export.files import write_whole
    from engine.export.report.formats import report_html, report_workbook
    from engine.selection.registry import resolve

    check_not_read(out, excel_out)
    session = _open(options)
    session.methods = resolve(methods.split(",")) if methods else session.methods
    with output.progress("Running every analysis") as progress:
        content = session.report(households, progress)
    write_whole((report_workbook if out.suffix.casefold() == ".xlsx" else report_html)(content), out)
    if excel_out:
        write_whole(report_workbook(content), excel_out)
    output.findings(content.notes)
    if as_json:
        output.document(build_report_document(content))
    else:
        output.sentences(
            [
                *(f"{section.title}: {section.finding}" for section in content.sections),
                *(f"Not covered: {title}. {reason}" for title, reason in content.left_out.items()),
                content.privacy,
            ]
        )


@click.command()
@_study_options
@click.option("--purpose", help="assistance, efficiency or meter-check.  [default: the study's]")
@click.option("--size", type=int, help="How many to contact.  [default: the study's, or 100]")
@click.option("--control", type=int, help="Hold back this many more at random, in an efficiency campaign.")
@click.option("--exclude", type=PATH, multiple=True, help="Leave out the ids in this file. Lists add up.")
@out_option("Write the list, with its reasons,")
def contacts(out: Path | None, exclude: tuple[Path, ...], as_json: bool, **options: Any) -> None:
    """List the households to contact for a purpose, from a survey or a study."""
    from dataclasses import replace

    from engine.export.documents import rows_document
    from engine.export.tables import write_table

    check_not_read(out)
    own = ("purpose", "size", "control")
    session, given = _open(options, own), {name: options[name] for name in own if options[name] is not None}
    kept = session.contact_settings
    settings = replace(kept if given.get("purpose") in (None, kept.purpose) else replace(kept, control=0), **given)
    for exclusion_path in exclude:
        session.exclude_ids(exclusion_path)
    with output.progress("Ranking households") as progress:
        result = session.contacts(settings, progress)
    if out:
        write_table(result.both, out)
    output.findings(result.findings)
    if as_json:
        output.document(rows_document("households", result.both, result.findings))
    else:
        output.sentences([result.headline])
        output.table(result.table[["rank", "id", "reasons"]], max_rows=_LISTED)


@click.command()
@_study_options
@click.option("--household", metavar="ID", help="A household of the survey or the readings.")
@click.option("--answer", metavar="COLUMN=ANSWER", multiple=True, help="Or a new household's answers.")
@click.option("--kwh", type=float, help="The new household's use.")
@click.option("--staff", is_flag=True, help="Show only what staff may see.")
def lookup(
    household: str | None, answer: tuple[str, ...], kwh: float | None, staff: bool, as_json: bool, **options: Any
) -> None:
    """Show everything about one household of a survey or a study."""
    from engine.export.documents import card_document

    if bool(household) == bool(answer or kwh is not None):
        raise InputError("unknown-setting", "Give either --household, or a new household's --answer and --kwh.")
    session = _open(options)
    with output.progress("Fitting the models") as progress:
        desk = session.lookup(staff, progress)
    card = (
        desk.find(household)
        if household
        else desk.typed(by_name(answer, "--answer", "rooms=4", session.survey.columns), kwh)
    )
    output.findings(card.findings)
    if as_json:
        output.document(card_document(card))
    else:
        output.sentences(
            [*(" ".join([f"{one.title}:", one.sentence, *one.details]) for one in card.parts.values()), card.note]
        )


@click.command()
@click.argument("study", type=PATH)
@click.argument("file", metavar="CUSTOMERS", type=PATH)
@click.option("--out", type=PATH, required=True, help="The CSV or .parquet file to write.")
@click.option("--id", metavar="COLUMN", help="The customers' id.  [default: named as the survey's, or as any id]")
@click.option("--part-size", type=click.IntRange(100), help="The most rows to score at once.  [default: 50,000]")
@scheduler_option
@text_options
@json_option
def score(study: Path, file: Path, out: Path, scheduler: str | None, as_json: bool, **options: Any) -> None:
    """Give every customer an expected use, a flag, a recommendation and a risk, by a STUDY's models."""
    from engine import ScoreOptions, Session
    from engine.export.documents import scores_document
    from engine.study.archive import is_study

    check_not_read(out)
    if is_study(study):
        session = Session.open(study)
    else:
        (session := Session()).load(study, require_usable=False)
        session.survey.check_target_chosen()
    written = ScoreOptions(options["id"], options["decimal"], options["encoding"], options["part_size"])
    with output.progress("Fitting, and then scoring", in_logs=True) as progress:
        result = session.score(file, out, written, scheduler, progress)
    findings = [*_get_model_warnings(session), *result.findings]
    output.findings(findings)
    if as_json:
        output.document(scores_document(result, findings))
    else:
        output.sentences(
            [result.headline, "On surveyed households that the models did not see, with this file's blanks:"]
        )
        output.table(result.accuracy.assign(fields=result.accuracy["fields"].map(len)))
