import html
import json
import re

import pandas as pd
import pytest

from engine import ContactSettings, Session
from engine.selection.registry import resolve
from tests.export.support import read_html, read_sheets, read_workbook
from tests.support import as_bytes, monthly_bills, planted_log, session_with, utility_survey, wattlens


@pytest.fixture(scope="module")
def session():
    survey = utility_survey(400).rename(columns={"heating": "=1+1 </script><img src=x>"})
    session = session_with(pd.concat([survey, survey[:1]]))
    session.load_readings(
        as_bytes(pd.concat([bills := monthly_bills([*survey["id"][:30], "H9999"]), bills[:1].assign(kwh=1)]))
    )
    session.load_log(as_bytes(planted_log(20)))
    session.methods, session.contact_settings = resolve(["chi2", "mic"]), ContactSettings("assistance", 5)
    return session


def test_the_findings_come_first_and_are_those_of_the_pages(session):
    text = html.unescape(read_html(session.report()))
    titles = re.findall(r"<h2.*?>(.*?)</h2>", text)
    assert (titles[0], titles[-3:], len(titles)) == ("Findings", ["Data notes", "Methods", "Settings and versions"], 13)
    first = html.unescape(read_html(session.report(households=True))).partition('<h2 id="part-1"')[0]
    results = (
        session.profiles(),
        session.compare(),
        session.out_profiled(),
        session.forecast().total(),
        session.risk(),
    )
    assert [one.headline in first for one in results] == [True] * 5
    assert f"<td>{pd.__version__}</td>" in text


def test_single_households_are_in_it_only_when_asked_for(session):
    def ids(report):
        cells = " ".join(table.to_csv() for table in read_sheets(report).values())
        return [len(set(re.findall(r"H\d{4}", text))) for text in (read_html(report), cells)]

    assert ids(session.report()) == [0, 0]
    in_page, in_workbook = ids(session.report(households=True))
    assert (in_page >= 12, in_workbook) == (True, 401)


def test_the_workbook_has_every_table_with_text_as_text(session):
    sheets, odds = read_sheets(session.report()), session.drivers().odds
    assert sheets["Odds ratios"]["odds_ratio"].tolist() == pytest.approx(odds["odds_ratio"].tolist())
    assert "=1+1 </script><img src=x>" in sheets["Odds ratios"]["question"].tolist()
    assert {"Findings", "Methods", "Indicators", "Forecast", "Columns", "Settings", "Versions"} <= set(sheets)
    assert "<img" not in read_html(session.report())


def test_readings_alone_make_a_report_and_a_missing_analysis_is_named(brazil):
    (session := Session()).load_readings(as_bytes(monthly_bills(["A", "B"])))
    assert [one.title for one in session.report().sections] == ["Forecast"]
    session = session_with(brazil, roles={"CLTR1": "profile"})
    session.methods = resolve(["chi2"])
    assert "needs a consumption column" in session.report().left_out["Targets for households"]


def test_the_command_reports_on_a_survey_as_on_the_study_saved_from_it(tmp_path):
    (file := tmp_path / "survey.csv").write_bytes(as_bytes(utility_survey(300)))
    assert wattlens("save", file, "--ignore", "age", "--out", tmp_path / "s.wattlens").returncode == 0
    options = ["--methods", "chi2", "--out", tmp_path / "r.html", "--excel", tmp_path / "r.xlsx", "--json"]
    direct, saved = (
        wattlens("report", *source, *options) for source in ([file, "--ignore", "age"], [tmp_path / "s.wattlens"])
    )
    assert json.loads(direct.stdout) == json.loads(saved.stdout)
    assert "of 6 questions" in read_workbook((tmp_path / "r.xlsx").read_bytes())["Findings"]["finding"][1]
