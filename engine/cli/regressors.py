"""The command that compares regressors, on the simulated cases or on a table."""

from pathlib import Path
from typing import Any

import click

from engine.cli import output
from engine.cli.options import (
    PATH,
    check_not_read,
    climate_option,
    column_names,
    json_option,
    out_option,
    seed_option,
    text_options,
)
from engine.problems import InputError


@click.command()
@click.argument("file", type=PATH, required=False)
@click.option("--target", metavar="COLUMN", help="With a file: the column to predict.")
@click.option("--group", metavar="COLUMN", help="With a file: also split so that each of its values is on one side.")
@click.option("--by", metavar="COLUMN", help="With a file: also train a model for each of its values.")
@click.option("--ignore", metavar="COLUMNS", multiple=True, help="With a file: leave these out.")
@click.option(
    "--models", metavar="A,B", multiple=True, help="Some of mlp, knn, cart, forest, m5p, svr, linear, xgboost."
)
@click.option("--sweeps", is_flag=True, help="Also sweep each model's settings, with ten-fold validation.")
@click.option("--rules-out", type=PATH, help="Write M5P's rules and equations to this text file.")
@out_option("Write the simulated cases")
@climate_option
@text_options
@seed_option
@json_option
def regressors(file: Path | None, as_json: bool, out: Path | None, rules_out: Path | None, **options: Any) -> None:
    """Compare regressors of the fuel-poverty index on 38,880 simulated cases, or of any column of a FILE."""
    from engine import Session
    from engine.export.documents import regressors_document
    from engine.export.files import write_whole
    from engine.export.tables import write_table
    from engine.intake.table import read_source
    from engine.poverty.regressors.examples import table_examples

    session, models = Session(options["seed"]), column_names(options["models"], ())
    if bool(file) != bool(options["target"]) or (
        out if file else options["group"] or options["by"] or options["ignore"]
    ):
        raise InputError(
            "unknown-setting", "A FILE needs --target, and goes with --group, --by and --ignore but not --out."
        )
    check_not_read(out, rules_out)
    if file:
        table = read_source(file, options["encoding"])
        ignore = column_names(options["ignore"], [column.name for column in table.columns])
        examples = table_examples(table, options["target"], options["group"], options["by"], ignore, options["decimal"])
    else:
        examples = session.homes.examples(options["climate"])
    with output.progress("Training") as report:
        result, sweeps = session.start_regressors(examples, models).result(report), None
    if options["sweeps"]:
        with output.progress("Sweeping settings") as report:
            sweeps = session.start_sweeps(examples, models).result(report)
    if out:
        write_table(session.homes.cases(options["climate"]), out)
    if rules_out:
        write_whole(session.homes.model_tree(examples).text.encode(), rules_out)

    climate_findings = () if file else session.homes.climate(options["climate"]).weather.findings
    findings = [*climate_findings, *result.findings]
    output.findings(findings)
    if as_json:
        output.document(regressors_document(result, sweeps, findings))
    else:
        output.sentences(
            [result.headline, "The cases are synthetic, from a reconstruction of the index." * examples.simulated]
        )
        output.table(result.table.drop(columns="title").dropna(axis=1, how="all"), digits=4)
        if sweeps is not None:
            output.table(sweeps, digits=4)
    if result.table["r2"].isna().all():
        raise SystemExit(1)
