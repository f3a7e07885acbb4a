"""The command that gives a survey's fuel-poverty indicators, and its households' chance of hardship."""

from pathlib import Path
from typing import Any

import click

from engine.cli import output
from engine.cli.options import (
    PATH,
    by_name,
    check_not_read,
    column_names,
    open_session,
    out_option,
    set_circumstances,
    support_option,
    survey_options,
)
from engine.problems import InputError

_PERIOD = click.Choice(["year", "quarter", "month", "week"])


@click.command()
@survey_options
@support_option
@click.option("--hardship", metavar="COLUMNS", multiple=True, help="Model the chance of reporting any of these.")
@click.option(
    "--exclude",
    metavar="COLUMNS",
    multiple=True,
    help="Keep these out of that model too.",
)
@click.option("--keep", metavar="COLUMNS", multiple=True, help="Put back questions that were kept out of it.")
@click.option("--band-edges", metavar="A,B", default="", help="The incomes between a coded income's bands.")
@click.option("--income-per", type=_PERIOD, help="[default: from the column's name, or else year]")
@click.option("--spend-per", type=_PERIOD, help="[default: from the column's name, or else year]")
@click.option("--people", metavar="COLUMN", help="The household's size.  [default: by name]")
@click.option(
    "--limits", metavar="A,B", default="", help="The highest eligible yearly income for one person, two and so on."
)
@click.option("--price-shock", type=float, default=0, help="Such as 0.2 for prices 20% higher.")
@click.option("--by", metavar="COLUMN", help="Give the shares for each answer to this question.")
@click.option("--household", metavar="ID", help="Give this household of the survey.")
@click.option("--answer", metavar="COLUMN=ANSWER", multiple=True, help="Give a household with these answers.")
@click.option("--apply", type=PATH, metavar="OTHER", help="Give each row of this file, by the fields that it has.")
@out_option("Write every household")
def risk(as_json: bool, out: Path | None, spend: tuple[str, ...], **options: Any) -> None:
    """Measure fuel poverty from a survey's income and spend, and predict hardship."""
    from engine import RiskSettings
    from engine.export.documents import risk_document
    from engine.export.tables import write_table
    from engine.intake.answers import typed_amounts

    check_not_read(out)
    session = open_session(**options, spend=())
    columns = session.survey.columns
    set_circumstances(session, None, options["support"], None)
    settings = RiskSettings(
        options["price_shock"],
        typed_amounts(options["band_edges"]),
        options["income_per"],
        column_names(spend, columns),
        options["spend_per"],
        options["people"],
        typed_amounts(options["limits"]),
        column_names(options["hardship"], columns),
        column_names(options["exclude"], columns),
        column_names(options["keep"], columns),
    )
    with output.progress("Learning who is in hardship") as report:
        result = session.portfolio(settings, report)
    if not result.hardship and result.risk.summary.empty:
        raise InputError(
            "no-spend", "No column is an amount spent on energy: name one with --spend, or give --hardship."
        )
    table, applied = (
        result.apply(options["apply"], options["decimal"], options["encoding"]) if options["apply"] else (None, [])
    )
    one = result.household(options["household"]) if options["household"] else None
    if options["answer"]:
        one = result.typed(by_name(options["answer"], "--answer", "rooms=4", columns))
    shares = result.risk.shares(options["by"]) if options["by"] else result.risk.summary
    if out:
        write_table(result.table if table is None else table, out)

    findings = [*session.survey.findings, *result.findings, *applied]
    output.findings(findings)
    if as_json:
        output.document(risk_document(result, shares, one, findings))
    elif one:
        output.sentences(one.sentences)
    else:
        output.sentences([result.risk.headline, result.hardship.verdict if result.hardship else ""])
        output.table(shares.drop(columns="indicator"))
        output.table(result.risk.means)
