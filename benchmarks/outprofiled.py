"""Expected use and planted anomalies on RECS, beside XGBoost and outlier detectors, and lookups at 100,000 homes."""

from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import RidgeCV
from sklearn.metrics import average_precision_score, r2_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.neighbors import LocalOutlierFactor
from sklearn.preprocessing import scale
from xgboost import XGBRegressor

from benchmarks.inputs import loaded
from benchmarks.measure import RECS_2015, RECS_2020, Work, beside, command, heading, measure, real, row
from benchmarks.pages import Visit, visit
from engine import Session
from engine.arrays import Floats
from engine.home import SAMPLE_SURVEY
from engine.selection.encoding import tree_inputs
from sample_data.generate import generate

FOLDS = KFold(5, shuffle=True, random_state=0)
TUNED = {"n_estimators": 600, "learning_rate": 0.03, "max_depth": 5, "subsample": 0.7, "colsample_bytree": 0.4}


def table_of(session: Session) -> tuple[Floats, Floats]:
    survey = session.survey
    assert survey.kwh is not None
    inputs = [[one.values] if len(one.scale) > 10 else tree_inputs(one) for one in survey.questions]
    return np.nan_to_num(np.vstack(inputs).T, nan=-1), survey.kwh.sum(axis=1)


def ours(path: Path) -> Work:
    session, seeds = loaded(path), count()

    def work() -> str:
        session.seed = next(seeds)
        r2, _, _, covered, *thirds = session.out_profiled().scores.accuracy["model"]
        return f"R² {r2:.3f}; {covered:.1%} in range, at least {min(thirds):.1%} in a third"

    return work


def xgboost(path: Path, **settings: float) -> Work:
    inputs, kwh = table_of(loaded(path))
    return lambda: f"R² {r2_score(kwh, cross_val_predict(XGBRegressor(**settings), inputs, kwh, cv=FOLDS)):.3f}"


def precisions(draw: int) -> dict[str, float]:
    frame, rng, session = pd.read_csv(real(RECS_2015)), np.random.default_rng(100 + draw), Session()
    changed = rng.permutation(len(frame)) < 0.02 * len(frame)
    frame["KWH"] *= np.where(changed, rng.choice([3, 1 / 3], len(frame)), 1)
    session.load(frame.loc[:, ~frame.columns.str.contains("DOL|BTU")].to_csv(index=False).encode())
    inputs, kwh = table_of(session)
    logs, points = np.log(kwh), scale(np.c_[inputs, np.log(kwh)])
    scores = {
        "Wattlens": session.out_profiled().scores.score,
        "Ridge's log residual": np.abs(logs - cross_val_predict(RidgeCV(), scale(inputs), logs, cv=FOLDS)),
        "z-score": np.abs(scale(kwh)),
        "Local outlier factor": -LocalOutlierFactor().fit(points).negative_outlier_factor_,
        "Isolation forest": -IsolationForest(random_state=0).fit(points).score_samples(points),
    }
    return {name: average_precision_score(changed, score) for name, score in scores.items()}


def looking_up(path: Path) -> Work:
    session = loaded(path)
    ids = iter(session.out_profiled().flagged["id"])
    return lambda: f"{len(session.out_profiled().household(next(ids)).similar)} similar homes"


def page_times(user: Visit, path: Path) -> list[str]:
    session, page = loaded(path), user.page
    name = next(one.name for one in session.survey.questions if not len(one.scale))
    user.upload(path)
    times = [user.open("Out-profiled", "use far more")]
    for household in session.survey.ids[:2]:
        page.get_by_label("Find a household").fill(household)
        lookup = user.timed(partial(page.keyboard.press, "Enter"), "most similar homes")
        page.get_by_role("dialog").get_by_role("button", name="Close").click()

    def option(box: int, text: str) -> Callable[[], None]:
        user.settle()
        page.get_by_test_id("stMultiSelect").nth(box).get_by_role("combobox").fill(text)
        return page.get_by_role("option", name=text, exact=True).click

    option(0, name)()
    page.keyboard.press("Escape")
    return [*times, lookup, user.timed(option(1, session.survey.columns[name].label(0)), "households match")]


def run() -> None:
    surveys = {"RECS 2015": real(RECS_2015), "RECS 2020": real(RECS_2020)}
    heading(
        "Expected use, five folds", "Wattlens, with ranges, rules and reasons", "Peer, expected use only", "Speed-up"
    )
    for name, path in surveys.items():
        beside(name, partial(ours, path), "tuned XGBoost", partial(xgboost, path, **TUNED))
        beside(name, partial(ours, path), "default XGBoost", partial(xgboost, path))
    means = pd.DataFrame([precisions(draw) for draw in range(10)]).mean()
    heading("Mean of ten draws", *means.index)
    row("Average precision", *(f"{value:.3f}" for value in means))

    with TemporaryDirectory() as folder:
        generate(100_000, seed=2)[0].to_csv(large := Path(folder) / "large.csv", index=False)
        heading("Survey", "`engine`", "`engine` lookup", "`wattlens outprofiled`", "Page", "Page lookup", "Page filter")
        for name, path in {"Synthetic sample": SAMPLE_SURVEY, **surveys, "Synthetic, 100,000": large}.items():
            whole = command("outprofiled", path, "--out", Path(folder) / "out.csv")
            cells = [measure(partial(ours, path)), f"{measure(partial(looking_up, path)).seconds:.3f} s", whole]
            with visit() as user:
                row(name, *cells, *page_times(user, path))
