import json

import pandas as pd
import pytest

from engine import Circumstances, FlagSettings, Rule
from tests.export.support import read_workbook
from tests.support import planted, refusal, session_with, wattlens


@pytest.fixture
def file(tmp_path):
    planted().assign(id=[f"={row:03d}" for row in range(600)]).to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


def test_the_file_has_the_documented_columns_and_the_sessions_numbers(file, tmp_path):
    options = ["--count", "7", "--price", "0.2", "--support", "pets=yes", "--rule", "High:rooms=up to 2", "--json"]
    document = json.loads(wattlens("outprofiled", file, "--out", tmp_path / "out.csv", *options).stdout)
    session = session_with(file.read_bytes())
    session.flag_settings = FlagSettings(count=7, rules=(Rule("High", "rooms", "up to 2"),))
    session.set_circumstances(Circumstances(0.2, (("pets", "yes"),)))
    written, expected = pd.read_csv(tmp_path / "out.csv"), session.out_profiled().table()
    assert list(written)[:8] == ["id", "actual", "expected", "low", "high", "score", "flagged", "reasons"]
    assert written["score"].tolist() == pytest.approx(expected["score"].tolist())
    assert written["reasons"].fillna("").tolist() == expected["reasons"].tolist()
    assert written["flagged"].sum() == len(document["flagged"]) == 7
    assert [rule["answers"] for rule in document["rules"]] == ["up to 2"]


def test_plain_output_lists_both_sides_and_an_xlsx_name_gives_excel(file, tmp_path):
    shown = wattlens("outprofiled", file, "--out", tmp_path / "out.xlsx").stdout
    assert all(words in shown for words in ("Far above, the first", "Far below, the first", "homes with such answers"))
    assert read_workbook((tmp_path / "out.xlsx").read_bytes())["Wattlens"]["id"][7] == "=007"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--share", "3"], "such as 0.03"),
        (["--rule", "rooms=1"], "takes a profile"),
        (["--support", "pets=dog"], "dog"),
    ],
)
def test_bad_options_get_one_sentence_and_leave_the_output_alone(file, tmp_path, options, words):
    (tmp_path / "out.csv").write_text("kept")
    assert words in refusal("outprofiled", file, "--out", tmp_path / "out.csv", *options)
    assert (tmp_path / "out.csv").read_text() == "kept"
