import json

import pandas as pd
import pytest
from click.testing import CliRunner

from engine.cli import wattlens
from tests.support import as_bytes, utility_survey

REPEATED_ID = "repeated-id"
UNREAD_SUPPORT = "unread-support"


def run_command(*arguments):
    return CliRunner().invoke(wattlens, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    """A survey with one warning of its own and one of the analyses, and the study saved from it."""
    directory = tmp_path_factory.mktemp("findings")
    survey = utility_survey(120)[["id", "rooms", "income", "kwh", "energy bill"]]
    survey["behind on bills"] = ["red", "amber", "green"] * 40
    (directory / "survey.csv").write_bytes(as_bytes(pd.concat([survey, survey[:1]])))
    run_command("save", directory / "survey.csv", "--out", directory / "study.wattlens")
    return directory


@pytest.mark.parametrize(
    "command_line",
    [
        "risk survey.csv",
        "contacts survey.csv --purpose assistance",
        "contacts study.wattlens --purpose efficiency",
        "lookup study.wattlens --household H0003",
        "score study.wattlens survey.csv --out scores.csv",
        "report study.wattlens --methods chi2 --out report.xlsx",
    ],
)
def test_a_command_gives_each_warning_of_the_survey_and_its_analyses_once(directory, monkeypatch, command_line):
    monkeypatch.chdir(directory)
    result = run_command(*command_line.split(), "--json")
    findings = json.loads(result.stdout)["findings"]
    assert {REPEATED_ID, UNREAD_SUPPORT} <= {finding["code"] for finding in findings if finding["warning"]}
    assert {result.stderr.count(finding["message"]) for finding in findings} == {1}


def test_a_table_that_is_cut_says_so(directory):
    result = run_command("contacts", directory / "study.wattlens", "--purpose", "assistance", "--size", "25")
    assert "the first 10 of 25 rows" in result.stdout
