"""The command that lists the households that do not fit."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from engine.cli import output
from engine.cli.options import (
    by_name,
    check_not_read,
    circumstance_options,
    column_names,
    open_with_outcome,
    out_option,
    profile_options,
    set_circumstances,
    survey_options,
)
from engine.problems import InputError

if TYPE_CHECKING:
    from engine import Rule, Session

_LISTED = 20
_EXAMPLE = '"High:people=up to 3"'


@click.command()
@survey_options
@profile_options
@circumstance_options
@click.option("--share", type=float, default=0.03, show_default=True, help="The share of households to flag.")
@click.option("--count", type=int, help="The number to flag, in place of a share.")
@click.option("--questions", metavar="COLUMNS", multiple=True, help="Derive rules for these.  [default: the main six]")
@click.option(
    "--rule", metavar="PROFILE:COLUMN=ANSWERS", multiple=True, help=f"In place of the derived rules: {_EXAMPLE}."
)
@out_option("Write every household")
def outprofiled(as_json: bool, out: Path | None, **options: Any) -> None:
    """List the households that use far more or far less than their answers suggest."""
    from engine import FlagSettings
    from engine.export.documents import outprofiled_document
    from engine.export.tables import write_table

    check_not_read(out)
    session = open_with_outcome(**options)
    session.choose_questions(column_names(options["questions"], session.survey.columns))
    set_circumstances(session, options["price"], options["support"], options["low_income"])
    rules = tuple(_rule(text, session) for text in options["rule"])
    session.flag_settings = FlagSettings(options["share"], options["count"], rules or None)
    with output.progress("Judging each household") as report:
        result = session.out_profiled(report)
    if out:
        write_table(result.table(), out)

    profiles = result.profiles.findings if result.profiles else ()
    findings = [*session.survey.findings, *profiles, *result.findings, *result.rules.findings]
    output.findings(findings)
    if as_json:
        output.document(outprofiled_document(result, findings))
        return
    output.sentences([result.headline, result.scores.verdict])
    for direction, listed in result.flagged.groupby("direction"):
        output.sentences([f"\nFar {direction}, the first {min(_LISTED, len(listed))} of {len(listed):,}:"])
        output.table(listed[["id", "score", "mark", "reasons"]].head(_LISTED))
    output.sentences([result.rules.headline])
    output.table(session.survey.labelled(result.rules.table))


def _rule(text: str, session: Session) -> Rule:
    from engine import Rule

    profile, colon, rest = text.partition(":")
    if not colon or "=" not in rest:
        raise InputError("unknown-setting", f"--rule takes a profile, a question and answers, as in --rule {_EXAMPLE}.")
    return Rule(profile, *by_name([rest], "--rule", _EXAMPLE, session.survey.columns).popitem())
