"""Inputs for the benchmarks: larger synthetic files, made by drawing again from real ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from engine import Session


def more_households(source: Path, households: int) -> pa.Table:
    """Rows of a RECS file drawn at random, with new ids and with their use moved by up to 5%."""
    table, rng = pyarrow.csv.read_csv(source), np.random.default_rng(0)
    drawn = table.take(rng.integers(0, len(table), households))
    kwh = (drawn["KWH"].to_numpy() * rng.uniform(0.95, 1.05, households)).round(2)
    for name, values in (("DOEID", 1_000_000 + np.arange(households)), ("KWH", kwh)):
        drawn = drawn.set_column(drawn.schema.get_field_index(name), name, pa.array(values))
    return drawn


def as_csv(table: pa.Table, path: Path) -> Path:
    pyarrow.csv.write_csv(table, path)
    return path


def longer_log(source: Path, times: int, path: Path) -> Path:
    log = pd.concat([pd.read_csv(source)] * times, ignore_index=True)
    log.assign(date=pd.date_range("2016-01-11", periods=len(log), freq="10min")).to_csv(path, index=False)
    return path


def more_meters(source: Path, times: int, path: Path) -> Path:
    bills = pd.read_csv(source)
    ids = str(bills.columns[0])
    pd.concat(bills.assign(**{ids: bills[ids] + f"-{copy}"}) for copy in range(times)).to_csv(path, index=False)
    return path


def half_hours(homes: int, path: Path) -> Path:
    """A year of readings for each home."""
    rng, times = np.random.default_rng(0), pa.array(pd.date_range("2023-01-01", periods=17_520, freq="30min", unit="s"))
    parts = (
        pa.table({"id": [f"M{home:05d}"] * len(times), "time": times, "kwh": rng.gamma(2, 0.1, len(times)).round(3)})
        for home in range(homes)
    )
    first = next(parts)
    with pyarrow.csv.CSVWriter(
        path, first.schema, write_options=pyarrow.csv.WriteOptions(quoting_style="none")
    ) as writer:
        writer.write_table(first)
        for part in parts:
            writer.write_table(part)
    return path


def loaded(path: Path) -> Session:
    session = Session()
    if choices := session.load(path).choices:
        session.choose_target(profile=choices[0].label)
    return session
