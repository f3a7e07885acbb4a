"""The commands on simulated homes: their fuel-poverty index, and their allocation to families."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from engine.cli import output
from engine.cli.options import (
    PATH,
    by_name,
    check_not_read,
    climate_option,
    decorated,
    json_option,
    out_option,
    text_options,
)

_RECONSTRUCTION = "The index is a reconstruction: its authors publish no formula."
_LISTED = 30


def _home_options(command: Callable[..., None]) -> Callable[..., None]:
    decorators = [
        climate_option,
        click.option("--income", metavar="N", help="Monthly income.  [default: Chile's third decile, in pesos]"),
        click.option("--decile", metavar="N", help="A Chilean income decile, 1 to 5, in place of an income."),
        click.option(
            "--price", metavar="N", help="The price of a kWh, in the income's currency.  [default: 115 pesos]"
        ),
        click.option(
            "--set", "settings", metavar="FIELD=VALUE", multiple=True, help="Such as insulation=good or people=4."
        ),
        click.option(
            "--units",
            type=click.Choice(["metric", "us"]),
            default="metric",
            show_default=True,
            help="For fields named without one.",
        ),
        text_options,
        json_option,
    ]
    return decorated(command, decorators)


@click.command()
@click.argument("dwellings", type=PATH, required=False)
@_home_options
@out_option("Write each dwelling's figures")
def fppri(dwellings: Path | None, as_json: bool, out: Path | None, **options: Any) -> None:
    """Simulate a home, or a list of DWELLINGS, and give its fuel-poverty risk index (a reconstruction)."""
    import pandas as pd

    from engine import Session
    from engine.export.documents import home_document, rows_document
    from engine.export.tables import write_table
    from engine.intake.table import read_source
    from engine.poverty.home.reading import check_currency, home_with

    check_not_read(out)
    homes, fields = Session().homes, _fields(options)
    if dwellings:
        climate, us = homes.climate(options["climate"]), options["units"] == "us"
        with output.progress("Simulating") as report:
            table, findings = homes.assess_list(
                read_source(dwellings, options["encoding"]), fields, climate, us, options["decimal"], report
            )
        document, shown = (
            rows_document("dwellings", table, [*climate.weather.findings, *findings]),
            table[["id", "fppri", "at_risk", "monthly_cost", "heating_kwh", "cooling_kwh"]],
        )
        sentences = [f"{table['at_risk'].sum():,} of {len(table):,} dwellings put their household at risk."]
    else:
        home = home_with(fields)
        check_currency(fields)
        result = homes.assess(home, climate := homes.climate(options["climate"]))
        table, findings, shown = pd.DataFrame([result.figures]), (), result.what_ifs
        document, sentences = home_document(result), [result.headline(), result.crossing()]
    if out:
        write_table(table, out)
    output.findings([*climate.weather.findings, *findings])
    if as_json:
        output.document(document)
    else:
        output.sentences([*sentences, _RECONSTRUCTION])
        output.table(shown, max_rows=_LISTED)


@click.command()
@click.argument("families", type=PATH)
@click.argument("dwellings", type=PATH)
@_home_options
@out_option("Write each family's dwelling")
def allocate(families: Path, dwellings: Path, as_json: bool, out: Path | None, **options: Any) -> None:
    """Assign a queue of FAMILIES to vacant DWELLINGS so that the fewest are at risk of fuel poverty."""
    from engine import Session
    from engine.export.documents import rows_document
    from engine.export.tables import write_table
    from engine.intake.table import read_source

    check_not_read(out)
    queue, vacant = (read_source(path, options["encoding"]) for path in (families, dwellings))
    homes, us = Session().homes, options["units"] == "us"
    climate = homes.climate(options["climate"])
    with output.progress("Simulating") as report:
        result = homes.allocate(queue, vacant, _fields(options), climate, us, options["decimal"], report)
    if out:
        write_table(result.table, out)
    findings = [*climate.weather.findings, *result.findings]
    output.findings(findings)
    if as_json:
        output.document(result.counts | rows_document("assignment", result.table, findings))
    else:
        output.sentences([result.headline, result.worst_off, _RECONSTRUCTION])
        output.table(result.table, max_rows=_LISTED)


def _fields(options: dict[str, Any]) -> dict[str, Any]:
    from engine.poverty.home.reading import typed_fields

    named = {name: options[name] for name in ("decile", "income", "price") if options[name] is not None}
    return typed_fields(named | by_name(options["settings"], "--set", "insulation=good"), options["units"] == "us")
