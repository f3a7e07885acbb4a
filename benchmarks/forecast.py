"""Daily forecasts of London homes beside statsforecast's AutoARIMA, and forecasts through each interface."""

import os
import subprocess
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks import forecast_ranges
from benchmarks.measure import Work, command, heading, measure, ratio, real, row
from benchmarks.pages import visit
from engine import Session
from engine.arrays import Floats
from engine.home import SAMPLE_BILLS
from sample_data.generate import generate, generate_bills

DAILY = "london/daily_2013_1000homes_wide.csv.gz"
# The methods were tuned on the first 300 homes alone.
HOMES, ORIGINS, HORIZON = slice(900, 960), (80, 150, 220, 280, 335), 28


def ours(past: pd.DataFrame, temperature: bool) -> tuple[Floats, float]:
    data, start, session = past.to_csv().encode(), time.perf_counter(), Session()
    session.load_readings(data)
    if temperature:
        session.load_temperature(real("london/temperature.csv"))
    outlook = session.forecast().outlook
    return np.array([outlook.median, outlook.low, outlook.high]), time.perf_counter() - start


def autoarima(past: pd.DataFrame) -> tuple[Floats, float]:
    with TemporaryDirectory() as folder:
        np.save(f"{folder}/in.npy", past.to_numpy().T)
        arguments = [
            os.environ["STATSFORECAST_PYTHON"],
            str(Path(__file__).with_name("autoarima.py")),
            f"{folder}/in.npy",
            str(HORIZON),
            f"{folder}/out.npy",
        ]
        seconds = float(
            subprocess.check_output(
                arguments, stderr=subprocess.DEVNULL, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
            )
        )
        return np.load(f"{folder}/out.npy").transpose(1, 0, 2), seconds


def scores(frame: pd.DataFrame, origin: int) -> Iterator[tuple[str, int, float, float, float]]:
    past, actual = frame[:origin], frame[origin : origin + HORIZON].to_numpy().T
    runs = {"Wattlens": ours(past, False), "Wattlens, with temperature": ours(past, True)}
    if "STATSFORECAST_PYTHON" in os.environ:
        runs["AutoARIMA"] = autoarima(past)
    known = ~np.isnan(actual)
    for name, ((middle, low, high), seconds) in runs.items():
        inside = ((low <= actual) & (actual <= high))[known].mean()
        yield name, origin, np.abs(middle - actual)[known].sum() / actual[known].sum(), inside, seconds / len(actual)


def whole(path: Path) -> Work:
    def work() -> str:
        session = Session()
        session.load_readings(path)
        accuracy = session.forecast().accuracy
        errors = f"WAPE {accuracy['wape']:.3f} against {accuracy['naive_wape']:.3f}"
        return errors if np.isnan(accuracy["coverage"]) else f"{errors}; {accuracy['coverage']:.0%} in range"

    return work


def page_times(path: Path) -> list[str]:
    with visit() as user:
        user.page.get_by_role("link", name="Forecast").click()
        user.page.get_by_text("Readings or bills: Green Button").wait_for()
        user.settle()
        times = [user.upload(path, "will use about")]
        for budget in ("1", "2"):
            user.page.get_by_label("A budget").fill(budget)
            answered = user.timed(partial(user.page.keyboard.press, "Enter"), f"passing {budget} kWh")
        return [*times, answered]


def run() -> None:
    frame = pd.read_csv(real(DAILY), index_col=0).iloc[:, HOMES]
    ours(frame[:60], True)
    table = pd.DataFrame(
        [one for origin in ORIGINS for one in scores(frame, origin)],
        columns=["name", "origin", "wape", "inside", "seconds"],
    )
    means = table.groupby("name", sort=False).mean()
    heading("WAPE from", *frame.index[list(ORIGINS)], "Mean", "In the 80% range", "A home")
    for name, own in table.groupby("name", sort=False):
        wape, inside, seconds = own[["wape", "inside", "seconds"]].mean()
        faster = f", {ratio(means['seconds']['AutoARIMA'], seconds)}" if "AutoARIMA" in means.index.drop([name]) else ""
        row(name, *(f"{one:.3f}" for one in own["wape"]), f"{wape:.4f}", f"{inside:.1%}", f"{seconds:.3f} s{faster}")

    forecast_ranges.run()

    with TemporaryDirectory() as name:
        generate_bills(generate(20_000, seed=2)[0]).to_csv(large := Path(name) / "bills.csv", index=False)
        files = {
            "Green Button, a year of hours": real("bills/electric_hourly_2011.xml"),
            "London, 1,000 homes by day": real(DAILY),
            "London, 1,000 homes by month": real("london/monthly_1000homes_long.csv.gz"),
            "Synthetic bills, 2,000 homes": SAMPLE_BILLS,
            "Synthetic bills, 20,000 homes": large,
        }
        heading(
            "From the file to a backtested forecast",
            "`engine`, with its own backtest",
            "`wattlens forecast`",
            "Page",
            "A new budget",
        )
        for title, path in files.items():
            row(
                title,
                measure(partial(whole, path)),
                command("forecast", path, "--out", Path(name) / "out.csv"),
                *page_times(path),
            )
