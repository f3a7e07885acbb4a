import html
import re

import numpy as np
import pandas as pd
import pytest

from engine import SelectionSettings
from engine.selection.registry import resolve
from tests.export.support import read_html, read_sheets
from tests.support import logit_survey, planted, session_with, utility_survey


def get_section(report, title):
    (section,) = [section for section in report.sections if section.title == title]
    return section


@pytest.fixture(scope="module")
def outcome_report():
    session = session_with(utility_survey(300))
    session.methods = resolve(["chi2", "mic"])
    session.selection_settings = SelectionSettings("behind on bills")
    return session.report()


def test_another_outcome_is_named_in_the_titles_and_the_opening(outcome_report):
    titles = read_sheets(outcome_report)["Findings"]["analysis"].tolist()
    assert titles[1:3] == ["Questions that matter for behind on bills", "Drivers of behind on bills"]
    assert "to explain kwh" not in read_html(outcome_report)


@pytest.mark.parametrize("title", ["Questions that matter for behind on bills", "Drivers of behind on bills"])
def test_the_methods_name_the_outcome_and_not_the_profiles(outcome_report, title):
    text = read_sheets(outcome_report)["Report text"]
    (method,) = text.loc[(text["analysis"] == title) & (text["kind"] == "method"), "text"]
    assert "behind on bills" in method
    assert "profile" not in method


def test_the_methods_of_a_ready_made_profile_claim_no_clustering_and_no_kwh():
    session = session_with(logit_survey(200).assign(weight=np.linspace(1, 3, 200)), roles={"profile": "profile"})
    session.methods = resolve(["chi2"])
    report = session.report()
    assert "ready-made classes of profile" in get_section(report, "Profiles").method
    assert "not weighted by weight" in get_section(report, "Questions that matter").method
    assert "Accuracy of expected use" not in read_sheets(report)


def test_the_html_has_every_row_of_every_table_and_every_driver_sentence():
    rng = np.random.default_rng(0)
    answers = pd.DataFrame(rng.integers(0, 2, (1_200, 22))).add_prefix("has_item_")
    session = session_with(answers.assign(kwh=2_000 + 100 * answers.sum(axis=1) + rng.normal(0, 100, 1_200)))
    session.methods = resolve(["chi2"])
    session.choose_questions(answers.columns)
    report = session.report()
    page = html.unescape(read_html(report))
    row_counts = {
        name: body.count("<tr>") - 1 for name, body in re.findall(r"<caption>(.*?)</caption>(.*?)</table>", page, re.S)
    }
    assert row_counts["Odds ratios"] == 2 * 22
    assert row_counts["Questions by methods"] == 22
    sentences = session.drivers().all_sentences
    assert len(sentences) > 22
    assert [sentence for sentence in sentences if sentence not in page] == []


def test_the_checks_of_another_outcome_do_not_mention_profiles(outcome_report):
    assert not read_sheets(outcome_report)["Checks"]["result"].str.contains("profile").any()


def test_a_report_on_the_users_survey_leaves_out_the_synthetic_log_and_bills():
    session = session_with(planted())
    session.methods = resolve(["chi2"])
    session.load_sample_log()
    session.load_sample_readings()
    assert "synthetic" not in read_html(session.report()).casefold()
