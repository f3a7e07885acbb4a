"""A workspace's tables as Arrow tables, and back."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.intake.builder import SurveyBuilder
from engine.intake.column import Kind
from engine.intake.edits import Edits
from engine.intake.files.cells import TEXT
from engine.intake.readings.readings import Readings
from engine.intake.readings.temperature import Temperature
from engine.intake.replicates import ReplicateFile
from engine.intake.survey import Survey
from engine.intake.table import Table, text_column
from engine.study.contents import AboutReadings, AboutSurvey, AboutTable, Contents, Understood
from engine.workspace import Loaded, NamedTable, Workspace

_SPANS = ("home", "first_day", "days", "covered", "kwh", "cost")
_LIST = "lists/"


def stored(workspace: Workspace, only_survey: bool) -> tuple[dict[str, Any], dict[str, pa.Table]]:
    """Return the fields of `Contents` that describe the tables, and the tables."""
    if only_survey:
        loaded, workspace = workspace.loaded, Workspace()
        workspace.loaded = loaded
    texts = {_LIST + use: one for use, one in workspace.tables.items()}
    about, tables = dict[str, Any].fromkeys(("survey", "log", "readings", "temperature")), {}
    if loaded := workspace.loaded:
        builder, edits = loaded.builder, loaded.edits
        texts["survey"] = NamedTable(builder.name, builder.table)
        corrections = edits.roles, edits.kinds, edits.codes, edits.orders, edits.codebook, edits.replication
        about["survey"] = AboutSurvey(builder.decimal, builder.dates, *corrections, _understood(loaded.survey))
        if file := edits.replicates:
            weights = {str(at + 1): one for at, one in enumerate(file.weights)}
            tables["replicates"] = pa.table({"id": file.ids.tolist(), **weights})
    if workspace.log_source:
        texts["log"], about["log"] = workspace.log_source
    if workspace.has_readings:
        own = workspace.readings
        about["readings"] = AboutReadings(own.name, own.fuel, own.step_seconds, own.currency, own.findings)
        tables["readings"] = pa.table({name: getattr(own, name) for name in _SPANS})
        tables["reading-ids"] = pa.table({"id": own.ids})
    if temperature := workspace.temperature:
        about["temperature"] = temperature.findings
        tables["temperature"] = pa.table({"day": temperature.celsius.index, "celsius": temperature.celsius.to_numpy()})
    if workspace.weather:
        tables["weather"] = pa.table({"line": workspace.weather.splitlines(keepends=True)})
    about["tables"] = {
        key: AboutTable(one.name, one.table.separator, one.table.findings, one.table.codebook)
        for key, one in texts.items()
    }
    return about, tables | {key: _arrow(one.table) for key, one in texts.items()}


def restore(workspace: Workspace, contents: Contents, tables: dict[str, pa.Table]) -> None:
    texts = {key: NamedTable(about.name, _text(tables[key], about)) for key, about in contents.tables.items()}
    workspace.tables = {key.removeprefix(_LIST): one for key, one in texts.items() if key.startswith(_LIST)}
    if contents.survey:
        workspace.loaded = _survey(texts["survey"], contents.survey, tables.get("replicates"))
    if contents.log:
        workspace.load_log(texts["log"].table, texts["log"].name, contents.log)
    if about := contents.readings:
        spans = {name: tables["readings"][name].to_numpy().copy() for name in _SPANS}
        ids = tuple(tables["reading-ids"]["id"].to_pylist())
        if not 0 <= spans["home"].min() <= spans["home"].max() < len(ids):
            raise ValueError("readings")
        workspace.readings = Readings(
            about.name, ids, about.fuel, about.step_seconds, about.currency, **spans, findings=about.findings
        )
    if contents.temperature is not None:
        days = tables["temperature"]["day"].to_numpy().astype("datetime64[s]")
        workspace.temperature = Temperature(
            pd.Series(tables["temperature"]["celsius"].to_numpy(), days), contents.temperature
        )
    if "weather" in tables:
        workspace.weather = b"".join(tables["weather"]["line"].to_pylist())


def _arrow(table: Table) -> pa.Table:
    """The first column is each row's number in the user's file. Its name is empty, which no other's can be."""
    columns = [pa.DictionaryArray.from_arrays(one.codes.astype(np.int32), one.texts) for one in table.columns]
    return pa.table([table.file_rows, *columns], ["", *table.names])


def _text(table: pa.Table, about: AboutTable) -> Table:
    columns = (text_column(name, table[name].cast(TEXT)) for name in table.column_names[1:])
    return Table(tuple(columns), table[0].to_numpy().copy(), about.separator, about.findings, about.codebook)


def _understood(survey: Survey) -> dict[str, Understood]:
    return {
        name: Understood(
            one.kind,
            survey.role(name),
            survey.special_codes[name],
            one.texts[: len(one.scale) * (one.kind is Kind.ORDERED)],
        )
        for name, one in survey.columns.items()
    }


def _survey(text: NamedTable, about: AboutSurvey, replicates: pa.Table | None) -> Loaded:
    """Where this release would detect otherwise, the column is held to how it was understood when it was saved."""
    file = replicates and ReplicateFile(
        pd.Index(replicates["id"].to_pylist(), dtype="str"),
        np.array([one.to_numpy() for one in replicates.columns[1:]]),
    )
    builder = SurveyBuilder(text.name, text.table, about.decimal, about.dates)
    edits = Edits(about.roles, about.kinds, about.codes, about.orders, about.codebook, file, about.replication)
    survey = builder.build(edits)
    # A column's role may follow from its kind, so roles come last.
    for own, plural in (("kind", "kinds"), ("codes", "codes"), ("order", "orders"), ("role", "roles")):
        now = _understood(survey)
        held = {
            name: getattr(one, own)
            for name, one in about.understood.items()
            if getattr(one, own) != getattr(now[name], own)
        }
        if held:
            edits = replace(edits, **{plural: {**getattr(edits, plural), **held}})  # type: ignore[arg-type]
            survey = builder.build(edits)
    return Loaded(builder, edits, survey)
