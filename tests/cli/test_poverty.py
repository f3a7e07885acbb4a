import json

import pandas as pd
import pytest

from engine import Home, Session
from engine.home import SAMPLE_DWELLINGS, SAMPLE_FAMILIES, SAMPLE_SURVEY
from tests.support import planted, refusal, wattlens


def test_one_home_gives_the_engines_figures():
    document = json.loads(
        wattlens(
            "fppri",
            "--climate",
            "chicago",
            "--income",
            "2,500",
            "--price",
            "0.17",
            "--units",
            "us",
            "--set",
            "floor area=1000",
            "--json",
        ).stdout
    )
    expected = Session().homes.assess(Home(floor_area_m2=92.90304, income=2500, price=0.17), "Chicago").figures
    assert {name: document[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["fppri", "--income", "0", "--price", "1"], "income must be a number above zero"),
        (["fppri", "--income", "2000"], "Give price too"),
        (["fppri", "--climate", "Atlantis"], "no built-in climate"),
        (["regressors", SAMPLE_SURVEY], "needs --target"),
        (["risk", SAMPLE_SURVEY, "--hardship", "Main heating"], "which answers to Main heating"),
    ],
)
def test_bad_input_exits_with_one_sentence(arguments, words):
    assert words in refusal(*arguments)


def test_the_sample_queue_is_housed_better_than_by_its_order():
    document = json.loads(wattlens("allocate", SAMPLE_FAMILIES, SAMPLE_DWELLINGS, "--json").stdout)
    table = pd.DataFrame(document["assignment"]).merge(
        pd.read_csv(SAMPLE_DWELLINGS), left_on="dwelling", right_on="Dwelling", validate="m:1"
    )
    assert table["dwelling"].is_unique
    assert (table["Bedrooms"] >= table["people"] / 2).all()
    assert document["at_risk"] == (table["fppri"] > 0.1).sum() < document["queue_at_risk"]


def test_regressors_on_a_table(tmp_path):
    planted().to_csv(tmp_path / "table.csv", index=False)
    run = wattlens(
        "regressors",
        tmp_path / "table.csv",
        "--target",
        "kwh",
        "--models",
        "m5p,linear",
        "--rules-out",
        tmp_path / "m5p.txt",
        "--json",
    )
    models = json.loads(run.stdout)["models"]
    assert models["m5p"]["r2"] > 0.8 > models["linear"]["r2"] > 0.4
    assert "kwh = " in (tmp_path / "m5p.txt").read_text()


def test_risk_writes_indicators_and_with_hardship_a_probability(tmp_path):
    options = ["risk", SAMPLE_SURVEY, "--out", tmp_path / "out.csv", "--json"]
    assert json.loads(wattlens(*options).stdout)["hardship"] is None
    assert "probability" not in pd.read_csv(tmp_path / "out.csv")
    document = json.loads(wattlens(*options, "--hardship", "behind on energy bills", "--household", "SYN-0001").stdout)
    table, survey = pd.read_csv(tmp_path / "out.csv"), pd.read_csv(SAMPLE_SURVEY)
    assert table["spend"].tolist() == survey["Total energy spend ($)"].tolist()
    assert table["probability"].mean() == pytest.approx((survey["Behind on energy bills"] == "Yes").mean(), abs=0.01)
    assert document["household"]["probability"] == pytest.approx(table["probability"][0])
