import json

import pandas as pd
import pytest

from engine.home import SAMPLE_SURVEY
from tests.support import planted_log, refusal, wattlens


@pytest.fixture
def log(tmp_path):
    planted_log().to_csv(tmp_path / "log.csv", index=False)
    return tmp_path / "log.csv"


def test_rules_from_one_log_answer_each_row_of_another(log, tmp_path):
    (other := planted_log(10, seed=1)).to_csv(tmp_path / "other.csv", index=False)
    run = wattlens(
        "recommend",
        log,
        "--apply",
        tmp_path / "other.csv",
        "--out",
        tmp_path / "out.csv",
        "--rules-out",
        tmp_path / "rules.json",
    )
    table = pd.read_csv(tmp_path / "out.csv")
    assert (table["typical"] - other["use_wh"]).abs().median() <= 20
    assert (table["target"] <= table["typical"]).all()
    assert "On 240 rows in other.csv" in run.stdout
    assert json.loads((tmp_path / "rules.json").read_text())["unit"] == "Wh"


def test_the_papers_preset_reports_table_2_beside_the_majority(log):
    document = json.loads(wattlens("recommend", log, "--preset", "paper", "--sensor", "damp=humidity", "--json").stdout)
    assert [one["model"] for one in document["selection"]] == ["All terms", "Selected terms", "Always medium"]
    assert document["selection"][0]["features"] == 5 + 3


def test_one_household_of_a_survey():
    document = json.loads(
        wattlens("recommend", SAMPLE_SURVEY, "--household", "syn-0002", "--price", "2", "--json").stdout
    )
    household = document["household"]
    assert household["actual"] == pd.read_csv(SAMPLE_SURVEY)["Annual kWh"][1]
    assert household["gap_cost"] == 2 * (household["actual"] - household["target"])


@pytest.mark.parametrize(
    ("options", "words"),
    [(["--household", "7"], "is for a survey"), (["--off", "99"], "no rule 99"), (["--unit", "therms"], "The unit is")],
)
def test_a_bad_option_exits_with_one_sentence_and_keeps_the_old_output(log, tmp_path, options, words):
    (out := tmp_path / "out.csv").write_text("old")
    assert words in refusal("recommend", log, "--out", out, *options)
    assert out.read_text() == "old"
