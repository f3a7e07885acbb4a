import json
import re

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import proportion_confint

from engine import Circumstances, FlagSettings, InputError, ProfileSettings, Rule, SelectionSettings, Session
from engine.home import SAMPLE_SURVEY
from engine.outprofiled import analysis
from tests.support import PAPER_ROLES, finding, planted, session_with

SAMPLE = pd.read_csv(SAMPLE_SURVEY)
UNUSUAL = json.loads(SAMPLE_SURVEY.with_name("synthetic_truth.json").read_bytes())["unusual"]


@pytest.fixture(scope="module")
def sample():
    session = Session()
    session.load_sample()
    return session.out_profiled()


def test_the_samples_planted_households_are_flagged_on_the_right_side(sample):
    flagged = sample.flagged.set_index("id")
    assert len(flagged) == 60
    assert set(flagged["direction"][UNUSUAL["unreported workshop"]]) == {"above"}
    assert set(flagged["direction"][UNUSUAL["cold home"] + UNUSUAL["mostly empty"]]) == {"below"}
    assert flagged["score"].is_monotonic_decreasing


def test_need_is_marked_for_support_and_low_use_on_a_low_income_as_hidden_hardship(sample):
    rows, answers = sample.flagged, SAMPLE.loc[sample.flagged.index]
    reports = (
        answers[["Medical equipment at home", "Behind on energy bills", "Unable to keep home warm"]] == "Yes"
    ).any(axis=1)
    low = answers["Household income"].isin(["Under $20,000", "$20,000-$39,999"])
    above = rows["direction"] == "above"
    expected = np.select([reports, above, low], ["support", "saving", "possible hidden hardship"], "check")
    assert rows["mark"].tolist() == expected.tolist()
    assert len(set(expected)) == 4
    assert rows["reasons"].str.contains("room to save").tolist() == (above & ~reports).tolist()


def test_the_excess_is_priced_at_the_households_own_rate_and_a_shortfall_is_not_called_a_saving(sample):
    above, answers = sample.flagged["direction"] == "above", SAMPLE.loc[sample.flagged.index]
    cost = (
        (answers["Annual kWh"] - sample.flagged["expected"]) * answers["Electricity bill ($)"] / answers["Annual kWh"]
    )
    assert sample.flagged["excess_cost"][above].tolist() == pytest.approx(cost[above].tolist())
    assert sample.flagged["excess_cost"][~above].isna().all()


def test_reasons_name_the_broken_rule_and_the_planted_effects_at_their_size():
    frame = planted(3000)
    frame.loc[0, ["rooms", "age", "heating", "kwh"]] = [1, 50, "electric", 20_000]
    session = session_with(frame)
    session.flag_settings = FlagSettings(rules=(Rule("high", "ROOMS", "up to 2"),))
    session.set_circumstances(Circumstances(0.1))
    result = session.out_profiled()
    household = result.household(2)
    # Against the average home: 2.5 rooms fewer at 500, two thirds of 1,800, and the middle of the U.
    effects = household.answers.set_index("question")["effect"]
    assert effects[["rooms", "heating", "age"]].tolist() == pytest.approx([-1250, 1200, -775], abs=200)
    assert effects[["pets", "door", "street_m"]].abs().max() < 60
    assert household.reasons[2] == "Answers more usual in a lower profile than High: rooms (1)."
    assert "raised by heating (electric: 1," in household.reasons[3]
    assert result.flagged["excess_cost"][0] == pytest.approx(0.1 * (20_000 - 4300), rel=0.02)


def test_similar_homes_share_the_answers_that_matter_and_their_lowest_fifth_is_the_lowest():
    frame = planted(3000)
    frame.loc[0, ["rooms", "age", "heating"]] = [5, 50, "electric"]
    household = session_with(frame).out_profiled().household_at(0)
    similar = frame.loc[household.similar]
    assert len(similar) == 100
    assert 0 not in similar.index
    assert set(similar["heating"]) == {"electric"}
    assert similar["rooms"].between(4, 6).all()
    assert household.beside.tolist() == [
        frame["kwh"][0],
        similar["kwh"].median(),
        similar["kwh"].nsmallest(20).median(),
    ]


def test_a_household_with_too_few_like_it_gets_no_comparison():
    frame = planted(300)
    frame.loc[:11, "heating"], frame.loc[:11, "kwh"] = "kiln", frame["kwh"][:12] + 8000
    household = session_with(frame).out_profiled().household_at(0)
    assert (len(household.similar), len(household.beside)) == (0, 0)
    assert "too few to compare" in household.comparison


def test_an_id_is_found_in_any_letter_case_and_an_unknown_one_is_named(sample):
    assert sample.household(" syn-0009 ").row == 8
    with pytest.raises(InputError, match='No household has the Household ID "9"'):
        sample.household("9")


def test_filters_and_flag_rates_agree_with_pandas_and_statsmodels(sample):
    among = sample.matching({"Area": "Town", "Bedrooms": "up to 3"})
    assert among.tolist() == ((SAMPLE["Area"] == "Town") & (SAMPLE["Bedrooms"] <= 3)).tolist()
    rates = sample.rates("Sex of householder", among)
    counts = sample.table()["flagged"][among].groupby(SAMPLE["Sex of householder"]).agg(["sum", "size"])
    low, high = proportion_confint(counts["sum"], counts["size"], method="wilson")
    assert rates["answer"].tolist() == ["Female", "Male"]
    assert rates[["rate", "low", "high"]].to_numpy() == pytest.approx(
        np.c_[counts["sum"] / counts["size"], low, high], abs=1e-5
    )


def test_the_list_is_resized_without_refitting_and_never_takes_in_an_ordinary_household(monkeypatch):
    session = session_with(planted())
    first = session.out_profiled().flagged
    monkeypatch.setattr(analysis, "expect_use", None)
    session.profile_settings = ProfileSettings("equal", 4)
    session.flag_settings = FlagSettings(count=5)
    assert session.out_profiled().flagged.index.tolist() == first.index[:5].tolist()
    session.flag_settings = FlagSettings(share=0.5)
    result = session.out_profiled()
    assert not result.flagged["actual"].between(result.flagged["low"], result.flagged["high"]).any()
    assert f"Only {len(result.flagged)} households" in finding(result, "short-list").message


def test_a_barred_question_is_not_used_and_another_outcome_changes_nothing():
    session = session_with(planted())
    plain = session.out_profiled().table()
    session.selection_settings = SelectionSettings(outcome="heating")
    assert session.out_profiled().table().equals(plain)
    session.selection_settings = SelectionSettings(barred=("heating",))
    assert not session.out_profiled().flagged["reasons"].str.contains("heating").any()


def test_a_flag_on_kwh_holds_only_where_the_profile_differs_too():
    frame = planted()
    frame.loc[0, ["rooms", "age", "heating", "kwh"]] = [1, 50, "gas", 9000]
    frame.loc[1, ["rooms", "age", "heating", "kwh"]] = [6, 80, "electric", 14_000]
    holds = session_with(frame).flag_survival().select_dtypes(bool)
    assert (holds.loc[0].tolist(), holds.loc[1].tolist()) == ([True] * 4, [False] * 4)


def test_a_brazilian_flag_holds_where_the_other_clustering_flags_it_too(brazil):
    holds = session_with(brazil, roles=PAPER_ROLES).flag_survival()
    other = session_with(brazil, roles=PAPER_ROLES | {"CLTR1": "derived", "CLTR2": "profile"}).out_profiled()
    assert holds["CLTR1"].all()
    assert holds["CLTR2"].tolist() == holds.index.isin(other.flagged.index).tolist()
    assert 0 < holds["CLTR2"].sum() < len(holds)


def test_a_home_in_need_that_uses_very_little_is_asked_about_warmth_and_a_blank_id_names_its_row():
    frame = planted().assign(id=[f"H{at}" for at in range(600)], hardship="No")
    frame.loc[0, ["kwh", "hardship", "id"]] = 300, "Yes", None
    first = session_with(frame).out_profiled().flagged.iloc[0]
    assert (first["id"], first["mark"]) == ("in row 2", "support")
    assert "warm enough" in first["reasons"]


def test_a_search_opens_the_flagged_one_of_two_rows_and_a_wild_reading_leaves_the_verdict_alone():
    frame = planted().assign(id=[f"H{at}" for at in [0, *range(599)]])
    frame.loc[1, "kwh"] *= 100
    result = session_with(frame).out_profiled()
    assert result.household("H0").row == 1
    assert re.match(r"Answers explain [89]\d% .* leaving aside 1 extreme reading", result.scores.verdict)


def test_use_with_estimated_months_says_so():
    frame = planted()
    months = {f"kwh {month}": frame["kwh"] / 4 for month in ("jan", "feb", "mar", "apr")}
    frame = frame.drop(columns="kwh").assign(**months)
    frame.loc[0, list(months)] = 9000, 9000, None, None
    assert session_with(frame).out_profiled().flagged["reasons"][0].startswith("With 2 missing months estimated")
