"""The command that recommends a use, for a building's log or for a survey's households."""

from datetime import datetime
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
    open_session,
    out_option,
    set_circumstances,
    survey_options,
)
from engine.problems import InputError

if TYPE_CHECKING:
    from engine import LogOptions, RecommenderSettings, Session
    from engine.intake.table import Table
    from engine.recommender.analysis import Recommender
    from engine.recommender.households import HouseholdRecommender, Recommendation

_DAY = click.DateTime(["%Y-%m-%d"])
_OF_A_LOG = ("unit", "dates", "sensor", "period")
_OF_A_SURVEY = ("household", "answer", "kwh", "needs_support", "under_65", "changeable", "support", "id", "income")
_LISTED = 10


@click.command()
@survey_options
@circumstance_options
@click.option(
    "--as", "read_as", type=click.Choice(["log", "survey"]), help="[default: a log if rows are steps in time]"
)
@click.option("--preset", type=click.Choice(["paper"]), help="The published terms, thresholds and split, for a log.")
@click.option(
    "--sensor", metavar="COLUMN=KIND", multiple=True, help="temperature, humidity, wind, visibility, pressure or none."
)
@click.option("--unit", help="A log's unit: Wh, kWh, MWh, W or kW.  [default: from the column's name]")
@click.option(
    "--period", nargs=2, type=_DAY, metavar="FIRST LAST", help="A log's days to learn from.  [default: the first 70%]"
)
@click.option("--add", metavar="COLUMNS", multiple=True, help="Use these inputs even if they do not help.")
@click.option(
    "--defuzzifier",
    default="centroid",
    show_default=True,
    help='Or "mean of maxima", "smallest maximum", "largest maximum".',
)
@click.option("--off", type=int, metavar="RULE", multiple=True, help="Switch this rule off.")
@click.option(
    "--changeable", metavar="COLUMNS", multiple=True, help="The questions that advice may touch.  [default: by name]"
)
@click.option("--household", metavar="ID", help="Recommend for this household of the survey.")
@click.option("--answer", metavar="COLUMN=ANSWER", multiple=True, help="Recommend for a household with these answers.")
@click.option("--kwh", type=float, help="With --answer: its use.")
@click.option("--needs-support", is_flag=True, help="With --answer: it reports hardship or a medical need.")
@click.option("--under-65", is_flag=True, help="With --answer: nobody in it is 65 or over.")
@click.option("--apply", type=PATH, metavar="OTHER", help="Learn from all of FILE, and answer each row of OTHER.")
@out_option("Write each row's typical use and target")
@click.option("--rules-out", type=PATH, help="Write the rules to this file: JSON if it ends in .json, or else text.")
def recommend(as_json: bool, out: Path | None, rules_out: Path | None, **options: Any) -> None:
    """Learn fuzzy rules from a building's log or from a survey, and give a typical use and a target."""
    from engine.export.documents import recommender_document, rules_json
    from engine.export.files import write_whole
    from engine.export.tables import write_table
    from engine.intake.log import is_log
    from engine.intake.table import read_source

    check_not_read(out, rules_out)
    table, other = read_source(options["file"], options["encoding"]), options["apply"]
    log_options, one = _log_options(table, options), None
    of_log = options["read_as"] == "log" if options["read_as"] else is_log(table, log_options)
    if stray := next((name for name in (_OF_A_SURVEY if of_log else _OF_A_LOG) if options[name]), None):
        kinds = ("a survey", "a log")[:: 1 if of_log else -1]
        message = f"--{stray.replace('_', '-')} is for {kinds[0]}, and the file is read as {kinds[1]}; see --as."
        raise InputError("unknown-setting", message)

    if of_log:
        session = _with_log(table, log_options, options)
        with output.progress("Learning the rules") as report:
            result: Any = _with_rules_off(
                session, session.building_recommender(_settings(table, options), report), options
            )
        findings, applied = [*session.log.findings, *result.findings], other and result.apply(other, log_options)
        details = (
            result.savings(result.groupings[0], options["price"])
            .dropna(axis=1)
            .sort_values("above_target_kwh", ascending=False, kind="stable")
        )
    else:
        session = open_session(table, **{name: value for name, value in options.items() if name != "file"})
        set_circumstances(session, options["price"], options["support"], options["low_income"])
        with output.progress("Learning the rules") as report:
            result = _with_rules_off(session, session.household_recommender(_settings(table, options), report), options)
        findings = [*session.survey.findings, *result.findings]
        applied, one = other and result.apply(other, options["decimal"], options["encoding"]), _one(result, options)
        details = None
    findings += applied.findings if applied else ()
    if out:
        write_table((applied or result).table, out)
    if rules_out:
        is_json = rules_out.suffix.casefold() == ".json"
        write_whole((rules_json(result.system) if is_json else result.system.text).encode(), rules_out)

    output.findings(findings)
    if as_json:
        output.document(recommender_document(result, applied, one, findings))
    elif one:
        output.sentences([one.sentence, *one.changes, one.simulation.note])
    else:
        judged = applied and applied.judgement
        verdict = (
            judged.verdict(f"in {other.name}", "rows", result.system.unit) if judged else result.verdict * (not applied)
        )
        output.sentences([result.headline, verdict, "", result.system.text])
        for shown in (result.selection, details):
            if shown is not None:
                output.table(shown, max_rows=_LISTED)


def _log_options(table: Table, options: dict[str, Any]) -> LogOptions:
    from engine import LogOptions

    names = [column.name for column in table.columns]
    time, use, ignore, keep = (
        column_names(options[name], names) for name in ("time", "consumption", "ignore", "feature")
    )
    first = (next(iter(given), None) for given in (time, use))
    return LogOptions(
        next(first),
        next(first),
        options["unit"],
        options["dates"],
        ignore,
        keep,
        options["decimal"],
        options["encoding"],
    )


def _with_log(table: Table, log_options: LogOptions, options: dict[str, Any]) -> Session:
    from engine import Session

    session = Session(options["seed"])
    session.load_log(table, options["file"].name, log_options)
    return session


def _settings(table: Table, options: dict[str, Any]) -> RecommenderSettings:
    from engine import RecommenderSettings

    names, period = [column.name for column in table.columns], options["period"]
    return RecommenderSettings(
        options["preset"],
        column_names(options["add"], names),
        period and (datetime.date(period[0]), datetime.date(period[1])),
        learn_from_all=bool(options["apply"]) and not options["preset"],
        sensors=tuple(by_name(options["sensor"], "--sensor", "T1=temperature", names).items()),
        defuzzifier=options["defuzzifier"],
        changeable=column_names(options["changeable"], names) or None,
    )


def _with_rules_off(session: Session, result: Recommender, options: dict[str, Any]) -> Recommender:
    from engine import RuleEdits

    return session.edit_rules(result, RuleEdits(frozenset(options["off"])))


def _one(result: HouseholdRecommender, options: dict[str, Any]) -> Recommendation | None:
    typed = options["answer"] or options["kwh"] is not None or options["needs_support"] or options["under_65"]
    if options["household"] and typed:
        raise InputError("unknown-setting", "Give either --household or typed answers, not both.")
    if typed:
        answers = by_name(options["answer"], "--answer", "rooms=4", result.survey.columns)
        return result.typed(answers, options["kwh"], options["needs_support"], options["under_65"])
    return result.household(options["household"]) if options["household"] else None
