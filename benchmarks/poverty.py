"""The thermal model against BESTEST, M5P beside WEKA, hardship beside XGBoost, and each through its interfaces."""

import time
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict
from xgboost import XGBClassifier

from benchmarks.bestest import EDITIONS, annual_mwh
from benchmarks.inputs import loaded
from benchmarks.measure import RECS_2020, Work, beside, command, heading, measure, ratio, real, row
from benchmarks.outprofiled import FOLDS, TUNED
from benchmarks.pages import visit
from benchmarks.weka import CPU, JAR, weka_m5p
from engine import Home, Session
from engine.learners.m5p import M5P
from engine.poverty.regressors.comparison import RANDOM, splits
from sample_data.generate import generate, generate_housing

_EPW = {"Santiago": "CHL_Santiago.855740_TMYx", "London": "London", "Chicago": "Chicago_TMY3", "Denver": "725650TYCST"}


def physics() -> None:
    homes = Session().homes
    heading("BESTEST, MWh a year", "600 heating", "600 cooling", "900 heating", "900 cooling")
    for edition, (weather, _, _, ranges) in EDITIONS.items():
        found = [
            one for case in ranges for one in annual_mwh(case, edition, homes.climate(real(f"weather/{weather}.epw")))
        ]
        spans = [span for case in ranges.values() for span in case]
        row(
            f"{edition} edition",
            *(f"{one:.2f} ({low:.2f} to {high:.2f})" for one, (low, high) in zip(found, spans, strict=True)),
        )
    heading("Heating, generated year over its EPW", *_EPW)
    for title, home in {
        "The default home": Home(),
        "Well insulated": Home(insulation="excellent", glazing="triple", air_changes=0.5),
    }.items():
        pairs = (
            [homes.assess(home, one).kwh[0].sum() for one in (place, real(f"weather/{name}.epw"))]
            for place, name in _EPW.items()
        )
        row(title, *(f"{generated / own:.2f}" for generated, own in pairs))


def model_tree() -> None:
    if not JAR.exists():
        print("\nInstall Debian's weka to compare M5P with it.")
        return
    examples, cpu = Session().homes.examples(), np.loadtxt(CPU, delimiter=",", comments=("%", "@"))
    cases = np.column_stack([examples.inputs, examples.target])
    heading("M5P", "Wattlens", "WEKA", "Speed-up")
    for title, (train, test) in {
        "cpu.arff, alternate rows": (cpu[::2], cpu[1::2]),
        "The cases, 29,160 rows": [cases[rows] for rows in splits(examples, 0)[RANDOM]],
    }.items():
        M5P().fit(train[:50, :-1], train[:50, -1])
        start = time.perf_counter()
        model = M5P().fit(train[:, :-1], train[:, -1])
        seconds, error = time.perf_counter() - start, np.sqrt(np.mean((model.predict(test[:, :-1]) - test[:, -1]) ** 2))
        their_error, leaves, theirs = weka_m5p(train, test)
        ours = f"{seconds:.3g} s; RMSE {error:.4g}, {len(list(model.leaves()))} leaves"
        row(title, ours, f"{theirs:.3g} s; RMSE {their_error:.4g}, {leaves} leaves", ratio(theirs, seconds))


def one_home() -> Work:
    homes, areas = Session().homes, count(40)

    def work() -> str:
        result = homes.assess(Home(floor_area_m2=next(areas)))
        return f"{len(result.what_ifs)} what-ifs, {len(result.figures)} figures"

    return work


def cases() -> Work:
    return lambda: f"{len(Session().homes.cases()):,} cases"


def regressors() -> Work:
    def work() -> str:
        session = Session()
        r2 = session.start_regressors().result().table.pivot_table("r2", "title", "split")
        return "R² at random and by dwelling: " + ", ".join(
            f"{name} {one[RANDOM]:.4f} and {one['by dwelling']:.4f}" for name, one in r2.iterrows()
        )

    return work


def allocation(folder: Path) -> Work:
    return lambda: "{at_risk} at risk, against {queue_at_risk}".format(
        **Session().homes.allocate(folder / "families.csv", folder / "dwellings.csv").counts
    )


def hardship(path: Path) -> Work:
    session, seeds = loaded(path), count()

    def work() -> str:
        session.seed = next(seeds)
        result = session.portfolio().hardship
        assert result
        tenths = result.calibration()
        return (
            f"AUC {result.model().fitted.auc:.3f}; tenths within "
            f"{(tenths['predicted'] - tenths['reported']).abs().max():.1%}"
        )

    return work


def xgboost(path: Path, **settings: float) -> Work:
    result = loaded(path).portfolio().hardship
    assert result
    inputs, labels = pd.DataFrame({one.name: one.codes for one in result.labels.fields}), result.labels.reported
    model = XGBClassifier(**settings)
    return lambda: (
        "AUC "
        f"{roc_auc_score(labels, cross_val_predict(model, inputs, labels, cv=FOLDS, method='predict_proba')[:, 1]):.3f}"
    )


def pages(survey: Path) -> tuple[str, str, str]:
    """A change to one home, the whole comparison, and a survey's hardship."""
    with visit(120_000) as user:
        page = user.page
        user.upload(survey)
        page.get_by_role("link", name="Fuel poverty").click()
        user.until("By the M5P")
        for area in (60, 70):
            page.get_by_label("Floor area (m²)", exact=True).fill(str(area))
            change = user.timed(
                partial(page.keyboard.press, "Enter"),
                f"{Session().homes.assess(Home(floor_area_m2=area)).fppri:.1%} of income",
            )
        user.timed(page.get_by_role("radio", name="The paper's regressors").click, "Train and compare")
        comparison = user.timed(page.get_by_role("button", name="Train and compare").click, "is best")
        user.timed(page.get_by_role("radio", name="A survey's households").click, "of households spend")
        return change, comparison, user.timed(page.get_by_role("tab", name="Hardship").click, "report hardship\\.")


def run() -> None:
    physics()
    model_tree()
    recs = real(RECS_2020)
    heading("Hardship, five folds", "Wattlens, with reasons for all", "Peer, chances only", "Speed-up")
    for name, settings in (("tuned XGBoost", TUNED), ("default XGBoost", {})):
        beside("RECS 2020", partial(hardship, recs), name, partial(xgboost, recs, **settings))
    change, comparison, learning = pages(recs)
    with TemporaryDirectory() as name:
        folder = Path(name)
        for title, table in zip(
            ("families", "dwellings", "survey"),
            (*generate_housing(1_000, seed=2), generate(100_000, seed=2)[0]),
            strict=True,
        ):
            table.to_csv(folder / f"{title}.csv", index=False)
        heading("Fuel poverty", "`engine`", "Command", "Page")
        row("One home", measure(one_home), command("fppri"), change)
        row("The paper's cases", measure(cases), "", "")
        row("All eight regressors", measure(regressors), command("regressors"), comparison)
        row(
            "1,000 synthetic families",
            measure(partial(allocation, folder)),
            command("allocate", folder / "families.csv", folder / "dwellings.csv"),
            "",
        )
        for title, path, column, page in (
            ("RECS 2020", recs, "SCALEB,SCALEG,SCALEE", learning),
            ("100,000 synthetic homes", folder / "survey.csv", "Behind on energy bills", ""),
        ):
            row(
                f"Hardship, {title}",
                measure(partial(hardship, path)),
                command("risk", path, "--hardship", column, "--out", folder / "out.csv"),
                page,
            )
