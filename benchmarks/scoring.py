"""Score a million customers, and forecast many meters, on this machine and on a cluster of two workers."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from sklearn.metrics import r2_score, roc_auc_score

from benchmarks.inputs import as_csv, more_households, more_meters
from benchmarks.measure import RECS_2020, Work, command, free_port, heading, measure, real, row
from engine import Session

_BILLING = ["DOEID", "KWH", "DOLLAREL", "state_name", "FUELH2O", "NHSLDMEM", "FUELHEAT", "MONEYPY"]
_SURVEY_ROW_COUNT = 13_000
_BLANK_SHARES = (0, 0.1, 0.3, 0.6, 0.9)


@contextmanager
def cluster(folder: Path) -> Iterator[str]:
    dask, port = Path(sys.executable).with_name("dask"), free_port()
    local, address = (
        ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"],
        f"tcp://127.0.0.1:{port}",
    )
    with ExitStack() as stack:
        for own in [["scheduler", "--port", str(port)], *[["worker", address, "--nthreads", "1", "--no-nanny"]] * 2]:
            process = stack.enter_context(subprocess.Popen([dask, *own, *local], cwd=folder, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        time.sleep(5)
        yield address


def by_hand(customers: Path, questions: list[str]) -> Work:
    """What an analyst would write for just two of the figures, with no validation, range or recommendation."""
    import xgboost

    def work() -> str:
        survey = pd.read_csv(real(RECS_2020))
        kinds = {
            name: pd.CategoricalDtype(survey[name].dropna().unique())
            for name in survey[questions].select_dtypes(exclude="number")
        }
        answers, hardship = survey[questions].astype(kinds), (survey.filter(regex="^SCALE") > 0).any(axis=1)
        use = xgboost.XGBRegressor(enable_categorical=True).fit(answers, survey["KWH"])
        risk = xgboost.XGBClassifier(enable_categorical=True).fit(answers, hardship)
        with customers.with_name("theirs.csv").open("w") as out:
            for part in pd.read_csv(customers, chunksize=50_000, dtype=kinds):
                scores = {
                    "expected": use.predict(part[questions]),
                    "probability": risk.predict_proba(part[questions])[:, 1],
                }
                part[["DOEID"]].assign(**scores).to_csv(out, header=False)
        return ""

    return work


def measure_accuracy_by_blanks(directory: Path) -> None:
    """Learn from part of RECS 2020, and score the other homes under new ids with cells blanked at random."""
    homes = pd.read_csv(real(RECS_2020)).sample(frac=1, random_state=0, ignore_index=True)
    survey = homes[:_SURVEY_ROW_COUNT]
    customers = homes[_SURVEY_ROW_COUNT:].reset_index(drop=True)
    customers["DOEID"] += 1_000_000
    in_hardship = (customers.filter(regex="^SCALE") > 0).any(axis=1)
    session = Session()
    session.load(survey.to_csv(index=False).encode())
    heading("Blank cells", "R²", "In range", "Flagged", "AUC", "Mean chance", "In hardship", "With a risk band")

    def print_row(title: str, study: Session, file: pd.DataFrame) -> None:
        study.score(file.to_csv(index=False).encode(), directory / "scores.parquet")
        scores = pd.read_parquet(directory / "scores.parquet")
        use = scores.dropna(subset="expected")
        probabilities = scores["probability"].dropna()
        row(
            title,
            f"{r2_score(use['actual'], use['expected']):.3f}",
            f"{use['actual'].between(use['low'], use['high']).mean():.1%}",
            f"{use['flagged'].mean():.1%}",
            f"{roc_auc_score(in_hardship[probabilities.index], probabilities):.3f}",
            f"{probabilities.mean():.1%}",
            f"{in_hardship[probabilities.index].mean():.1%}",
            f"{scores['risk'].notna().mean():.1%}",
        )

    draws = np.random.default_rng(0).random(customers.shape)
    is_maskable = ~customers.columns.isin(["DOEID", "KWH"])
    for share in _BLANK_SHARES:
        print_row(f"{share:.0%}", session, customers.mask((draws < share) & is_maskable))
    print_row("All but eight billing columns", session, customers[_BILLING])
    refitted = Session()
    refitted.load(survey[[*_BILLING, *survey.filter(regex="^SCALE")]].to_csv(index=False).encode())
    print_row("The same, by a study of only those columns", refitted, customers[_BILLING])


def run() -> None:
    with TemporaryDirectory() as name:
        measure_accuracy_by_blanks(Path(name))
    with TemporaryDirectory() as name:
        folder, session = Path(name), Session()
        questions = [one.name for one in session.load(real(RECS_2020)).questions]
        session.save(study := folder / "study.wattlens")
        table = more_households(real(RECS_2020), 1_000_000)
        wide, narrow = as_csv(table, folder / "wide.csv"), as_csv(table.select(_BILLING), folder / "narrow.csv")
        pq.write_table(table, folder / "wide.parquet")
        del table
        meters = more_meters(real("london/monthly_1000homes_long.csv.gz"), 100, folder / "meters.csv")
        out = ["--out", str(folder / "out.csv")]
        heading("Job, on synthetic rows", "This machine", "Two workers on this machine")
        with cluster(folder) as address:
            for title, arguments, also_on_workers in (
                ("Score 1,000,000 by 162, CSV", ["score", study, wide], True),
                ("The same, Parquet", ["score", study, folder / "wide.parquet"], False),
                ("Score 1,000,000 by 8, CSV", ["score", study, narrow], False),
                ("Forecast 100,000 meters by month", ["forecast", meters], True),
            ):
                there = command(*arguments, *out, "--scheduler", address) if also_on_workers else ""
                row(title, command(*arguments, *out), there)
        row(
            "pandas and XGBoost on the first file: expected use and hardship only",
            measure(partial(by_hand, wide, questions)),
            "",
        )
