"""The command that forecasts each household's use and bill."""

from datetime import datetime
from pathlib import Path
from typing import Any

import click

from engine.cli import output
from engine.cli.options import (
    PATH,
    by_name,
    check_not_read,
    column_names,
    dates_option,
    json_option,
    out_option,
    scheduler_option,
    seed_option,
    text_options,
)
from engine.problems import InputError

TABLE_DIGITS = 4  # one more than the headline, so that the rounded rows still sum to it


@click.command()
@click.argument("file", type=PATH)
@click.option("--horizon", type=int, help="How many periods ahead.  [default: 28 days or 12 months]")
@click.option("--period", type=click.Choice(["day", "month"]), help="[default: day, if the readings allow]")
@click.option(
    "--origin", type=click.DateTime(["%Y-%m-%d", "%Y-%m"]), metavar="DATE", help="Start here, and use no later reading."
)
@click.option("--survey", type=PATH, help="Households' answers, joined by id.")
@click.option("--temperature", type=PATH, help="Outdoor temperatures by date.")
@click.option("--id", metavar="COLUMN", help="The readings' household id.")
@click.option("--time", metavar="COLUMN", help="Their date, or a bill's first day.")
@click.option("--consumption", metavar="COLUMN", help="Their use.")
@click.option(
    "--ignore", metavar="COLUMNS", multiple=True, help="Leave these columns of the readings or the survey out."
)
@click.option("--unit", help="Wh, kWh, MWh, W, kW, therms, ccf, mcf, ft3 or m3.  [default: from the file]")
@click.option(
    "--fuel", type=click.Choice(["electricity", "gas"]), help="For a file that has both.  [default: electricity]"
)
@click.option("--register/--no-register", default=None, help="Whether the numbers count up.  [default: from the file]")
@click.option(
    "--model",
    default="blend",
    show_default=True,
    help="Or hybrid, arima, svr, tree, forest, arima-forest, level, pooled, naive.",
)
@click.option("--compare", is_flag=True, help="Also backtest every model.")
@click.option("--household", metavar="ID", help="Sum up this household, in place of everyone.")
@click.option("--where", metavar="COLUMN=ANSWERS", multiple=True, help="Sum up the households with these answers.")
@click.option("--price", type=float, help="The price of a kWh.  [default: from a cost column]")
@click.option("--budget", type=float, help="Give the chance that their cost passes this.")
@click.option("--budget-kwh", type=float, help="Give the chance that their use passes this.")
@out_option("Write every household's forecast")
@scheduler_option
@dates_option
@text_options
@seed_option
@json_option
def forecast(file: Path, as_json: bool, out: Path | None, origin: datetime | None, **options: Any) -> None:
    """Forecast use and cost from a FILE of readings or bills, with 80% ranges."""
    from engine import ForecastSettings, ReadingOptions, Session
    from engine.export.documents import forecast_document
    from engine.export.tables import write_table

    check_not_read(out)
    if options["budget"] is not None and options["budget_kwh"] is not None:
        raise InputError("unknown-setting", "Give either --budget or --budget-kwh, not both.")
    settings = ForecastSettings(options["horizon"], options["period"], origin and origin.date(), options["model"])
    session, ignored = Session(options["seed"]), column_names(options["ignore"], ())
    if options["survey"]:
        names = {name.casefold() for name in session.load(options["survey"], require_usable=False).columns}
        session.edit(roles={name: "ignored" for name in ignored if name.casefold() in names})
        ignored = tuple(name for name in ignored if name.casefold() not in names)
    named = ("id", "time", "consumption", "unit", "fuel", "register", "dates", "decimal", "encoding")
    reading = ReadingOptions(**{name: options[name] for name in named}, ignore=ignored)
    readings = session.load_readings(file, options=reading)
    if options["temperature"]:
        session.load_temperature(options["temperature"], options["dates"])
    with output.progress("Backtesting") as report:
        result = session.forecast(settings, report, options["scheduler"])
    total = result.total(options["household"], by_name(options["where"], "--where", "heating=Gas"), options["price"])
    in_money = options["budget"] is not None
    budget = options["budget"] if in_money else options["budget_kwh"]
    chance = None if budget is None else total.chance_over(budget, in_money)
    with output.progress("Comparing models") as report:
        comparison = result.comparison(report) if options["compare"] else None
    if out:
        write_table(result.table(options["price"]), out)

    findings = result.collect_findings(readings)
    output.findings(findings)
    if as_json:
        document = forecast_document(result, total, chance, comparison, findings)
        output.document(document | {"not_forecast": total.omitted_times.strftime("%Y-%m-%d").tolist()})
        return
    output.sentences(
        [
            readings.headline,
            total.headline,
            total.note,
            "" if budget is None else total.budget_sentence(budget, in_money),
            result.verdict,
        ]
    )
    periods = total.ahead[["time", "mean", "forecast", "low", "high", "cost"]]
    output.table(periods.assign(time=periods["time"].dt.date).dropna(axis=1), digits=TABLE_DIGITS)
    if comparison is not None:
        output.table(comparison.drop(columns="model"))
