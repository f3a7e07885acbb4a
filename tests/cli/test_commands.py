import json
import subprocess
import sys

import pandas as pd
import pytest

from engine import DriverSettings, ProfileSettings
from tests.support import PAPER_METHODS, PICTURE, planted, refusal, session_with, wattlens


@pytest.fixture
def file(tmp_path):
    planted().rename(columns={"pets": "[bold]pets, any"}).to_csv(tmp_path / "survey.csv", index=False)
    return tmp_path / "survey.csv"


def test_inspect_gives_the_documented_fields_even_for_a_tiny_file(tmp_path):
    (tmp_path / "tiny.csv").write_text("id;kwh;heating\n1;3,5;Gas\n2;1.204,5;\n3;4;Oil\n")
    result = wattlens("inspect", tmp_path / "tiny.csv", "--json")
    document = json.loads(result.stdout)
    _, kwh, heating = document["columns"]
    assert document["rows"] == 3
    assert kwh.items() >= {"name": "kwh", "kind": "number", "role": "consumption", "missing": 0, "mean": 404}.items()
    assert heating.items() >= {"kind": "category", "role": "feature", "missing": 1, "levels": ["Gas", "Oil"]}.items()
    assert all(finding["message"] in result.stderr for finding in document["findings"])


def test_select_gives_the_sessions_result(file):
    options = ["--profiles", "tertiles", "--seed", "4", "--ignore", "door,STREET_M", "--json"]
    document = json.loads(wattlens("select", file, *options).stdout)
    session = session_with(file.read_bytes(), 4, roles={"door": "ignored", "street_m": "ignored"})
    session.profile_settings = ProfileSettings("equal")
    comparison = session.compare()
    assert document["consensus"] == list(comparison.consensus)
    assert document["baseline_accuracy"] == pytest.approx(1 / 3)
    assert list(document["methods"]) == [
        *PAPER_METHODS,
        "genetic",
        "mic",
        "pearson",
        "spearman",
        "stepwise",
        "lasso",
        "hybrid",
    ]
    for name, method in comparison.methods.items():
        assert document["methods"][name]["selected"] == list(method.selection.selected)
        assert document["methods"][name]["accuracy"] == method.score.accuracy
        assert document["methods"][name]["seconds"] > 0


def test_select_writes_the_shortest_questionnaires_data_and_never_over_its_input(file):
    before, out = file.read_bytes(), file.with_name("short.csv")
    options = ["--methods", "mic", "--set", "mic.top=1", "--lock", "door", "--bar", "age", "--json"]
    document = json.loads(wattlens("select", file, *options, "--out", out).stdout)
    assert len(document["methods"]["mic"]["selected"]) == 2
    pd.testing.assert_frame_equal(pd.read_csv(out), planted()[["rooms", "heating", "door", "kwh"]])
    assert (wattlens("select", file, *options, "--out", file).returncode, file.read_bytes()) == (2, before)


def test_drivers_gives_the_sessions_result(file):
    options = ["--questions", "rooms,heating", "--reference", "HEATING=Coal", "--numbers", "linear"]
    document = json.loads(wattlens("drivers", file, *options, "--json").stdout)
    session = session_with(file.read_bytes())
    session.choose_questions(["rooms", "heating"])
    drivers = session.drivers(DriverSettings((("heating", "coal"),), "linear"))
    assert [row["odds_ratio"] for row in document["odds_ratios"]] == drivers.odds["odds_ratio"].tolist()
    assert list(document["checks"]) == ["vif", "hausman_mcfadden", "linearity", "sample_size"]
    assert len(document["subsets"]) == 4
    assert drivers.headline in wattlens("drivers", file, *options).stdout


def test_plain_output_shows_names_as_typed(file):
    assert "[bold]pets, any" in wattlens("select", file, "--methods", "chi2").stdout
    lines = wattlens("inspect", file, "--ignore", "[bold]pets, any", "--kind", "rooms=category").stdout.splitlines()
    assert "ignored" in next(line for line in lines if "[bold]pets, any" in line)
    assert "category" in next(line for line in lines if "rooms" in line)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--methods", "magic"], "no method"),
        (["--consumption", "nothing"], "no column"),
        (["--ignore", "kwh"], "No column looks like consumption"),
        (["--classes", "9"], "2 to 6"),
        (["--seed", "-1"], "seed"),
        (["--set", "mic.depth=3"], "no setting"),
        (["--set", "mic.top=1.5"], "whole number"),
        (["--lock", "kwh"], "role consumption"),
        (["--fay", "0.5"], "no replicate weights"),
    ],
)
def test_a_bad_option_exits_2_with_one_sentence(file, options, words):
    assert words in refusal("select", file, "--json", *options)


def test_a_picture_or_a_missing_file_exits_2_with_one_sentence(tmp_path):
    (tmp_path / "photo.csv").write_bytes(PICTURE)
    for name in ("photo.csv", "absent.csv"):
        result = wattlens("inspect", tmp_path / name)
        assert (result.returncode, len(result.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize(("module", "heavy"), [("engine.cli", "pandas"), ("engine.session", "numba")])
def test_heavy_libraries_wait_until_they_are_needed(module, heavy):
    script = f"import sys, {module}; print({heavy!r} in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
