"""The paper's 281 rules beside scikit-fuzzy, and the fitted rules on logs and surveys through each interface."""

import time
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.fuzzy_peer import controller, published_rules
from benchmarks.inputs import loaded
from benchmarks.measure import APPLIANCES, RECS_2015, RECS_2020, Work, command, heading, measure, ratio, real, row
from benchmarks.pages import visit
from engine import RecommenderSettings, Session
from engine.home import SAMPLE_LOG, SAMPLE_SURVEY
from engine.learners.fuzzy_terms import Values
from engine.problems import amount
from engine.recommender.judgement import Judgement
from sample_data.generate import generate, generate_log

_PEER_ROWS = 1_000


def seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def inference() -> None:
    base, log = published_rules(real("appliances/published_rules.txt")), pd.read_csv(real(APPLIANCES))
    columns, peer = {one.name: log[one.name].to_numpy() for one in base.inputs}, controller(base, 1201)

    def ours(rows: int) -> object:
        return base.infer({name: Values(one[:rows]) for name, one in columns.items()}, rows)[0][0]

    def theirs(rows: int) -> object:
        peer.inputs({name: one[0] if rows == 1 else one[:rows] for name, one in columns.items()})
        peer.compute()
        return peer.output["typical"]

    heading("The 281 published rules", "Wattlens", "scikit-fuzzy", "Speed-up", "Largest gap")
    for task, rows, runs in (("One query", 1, 5), (f"A row, among {_PEER_ROWS:,}", _PEER_ROWS, 1)):
        gap = np.abs(np.subtract(ours(rows), theirs(rows))).max()  # type: ignore[call-overload]
        mine, other = seconds(partial(ours, rows), 99) / rows, seconds(partial(theirs, rows), runs) / rows
        row(task, f"{1000 * mine:.3g} ms", f"{amount(1000 * other)} ms", ratio(other, mine), f"{gap:.2g} Wh")


def remark(rules: int, judgement: Judgement) -> str:
    errors = f"error {judgement.error:,.4g} against {min(judgement.baselines.values()):,.4g}"
    return f"{rules} rules, {errors}; {judgement.reached:.0%} reach the target"


def building(path: Path, preset: str | None = None) -> Work:
    def work() -> str:
        session = Session()
        session.load_log(path)
        result = session.building_recommender(RecommenderSettings(preset))
        return remark(len(result.system.base.rules), result.judgement)

    return work


def households(path: Path) -> Work:
    session, seeds = loaded(path), count()

    def work() -> str:
        session.seed = next(seeds)
        result = session.household_recommender()
        return remark(len(result.system.base.rules), result.judgement)

    return work


def log_page(path: Path) -> list[str]:
    with visit() as user:
        page = user.page
        page.get_by_role("link", name="Recommender").click()
        page.get_by_text("A log with a time").wait_for()
        times = [user.upload(path, "typically uses")]
        slider = page.locator("[data-testid=stSlider]", has_text="Time of day")
        for steps in (54, 114):
            # A key press is sent after a pause, in case more follow. A click is sent at once.
            box, before = slider.bounding_box(), page.get_by_test_id("stMetricValue").first.inner_text()
            assert box
            click = partial(page.mouse.click, box["x"] + box["width"] * steps / 143, box["y"] + box["height"] * 0.65)
            user.settle()
            click()
            moved = user.until(f"^(?!{before}$)", "[data-testid=stMetricValue]")
        return [*times, moved]


def survey_page(path: Path) -> list[str]:
    session = loaded(path)
    household = session.household_recommender().table.dropna().iloc[-1]
    with visit() as user:
        user.upload(path)
        times = [user.open("Recommender", "above their target")]
        user.page.get_by_label("Household id").fill(str(household["id"]))
        return [*times, user.timed(partial(user.page.keyboard.press, "Enter"), household["advice"][:38])]


def run() -> None:
    inference()
    with TemporaryDirectory() as name:
        folder = Path(name)
        generate_log(3_650 * 2, seed=2)[0].to_csv(folder / "log.csv", index=False)
        generate(100_000, seed=2)[0].to_csv(folder / "survey.csv", index=False)
        heading("From the file to judged rules", "`engine`", "`wattlens recommend`", "Page", "Slider or lookup")
        logs = {
            "Appliances log": real(APPLIANCES),
            "Synthetic log": SAMPLE_LOG,
            "Synthetic, 175,200 hours": folder / "log.csv",
        }
        for title, path in logs.items():
            row(
                title,
                measure(partial(building, path)),
                command("recommend", path, "--out", folder / "out.csv"),
                *log_page(path),
            )
        paper = command("recommend", real(APPLIANCES), "--preset", "paper")
        row("Appliances log, the paper's preset", measure(partial(building, real(APPLIANCES), "paper")), paper, "", "")
        surveys = {"Synthetic sample": SAMPLE_SURVEY, "RECS 2015": real(RECS_2015), "RECS 2020": real(RECS_2020)}
        for title, path in (surveys | {"Synthetic, 100,000 homes": folder / "survey.csv"}).items():
            row(
                title,
                measure(partial(households, path)),
                command("recommend", path, "--out", folder / "out.csv"),
                *survey_page(path),
            )
