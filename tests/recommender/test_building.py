import json
from datetime import date

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier

from engine import InputError, RecommenderSettings, RuleEdits, Session, TermEdit
from engine.export.documents import rules_json
from engine.home import SAMPLE_LOG
from engine.recommender.paper import CONSUMPTION_WH, tree_rules
from tests.support import as_bytes, finding, planted_log, session_with_log

COLD_EVENING = {"Time of day": "19:00", "temperature": 0}


@pytest.fixture(scope="module")
def appliances(real_data):
    session = Session()
    session.load_log(real_data("appliances/energydata_complete.csv.zip"))
    return session


def test_the_appliances_log_is_as_good_as_the_hourly_median_with_a_target_that_is_reached(appliances):
    result = appliances.building_recommender()
    later = result.table[int(0.7 * 19_735) :]
    assert result.judgement.baselines["The median for the hour"] == pytest.approx(37.45, abs=0.01)
    assert (later["typical"] - later["actual"]).abs().mean(skipna=False) <= 1.02 * 37.45
    assert 0.10 <= (later["actual"] <= later["target"]).mean() <= 0.35
    assert set(later["target"] % 10) == {0}
    rules = result.system.base.rules
    assert len(rules) <= 40
    assert max(len(rule.conditions) for rule in rules) <= 4
    assert not {"rv1", "rv2", "lights"} & result.system.columns.keys()
    assert finding(result, "no-sensor-helps")
    assert "T_out" in appliances.building_recommender(RecommenderSettings(add=("t_out",))).system.columns


def test_the_papers_preset_comes_near_its_table_2_and_no_better_than_the_majority(appliances):
    settings = RecommenderSettings("paper", sensors=(("T_out", "none"), ("RH_out", "none")))
    result = appliances.building_recommender(settings)
    whole, refined, majority = result.selection.to_dict("records")
    assert whole["features"] == 85 - 4
    assert whole["rules"] == pytest.approx(802, rel=0.15)
    assert 8 <= refined["features"] <= 18
    assert refined["rules"] == len(result.system.base.rules) < whole["rules"] / 2
    assert [one["accuracy"] for one in (whole, refined, majority)] == pytest.approx([0.888, 0.892, 0.891], abs=0.01)
    assert (result.table["typical"] > result.table["actual"]).mean() == pytest.approx(0.86, abs=0.05)


def test_a_trees_rules_lose_no_branch():
    rng = np.random.default_rng(0)
    hot, labels = rng.random((300, 6)) < 0.5, rng.choice([0, 1, 3], 300)
    tree = DecisionTreeClassifier().fit(hot, labels)
    rules = tree_rules(tree, [(str(at), "on") for at in range(6)], CONSUMPTION_WH)
    every = (np.arange(64)[:, None] >> np.arange(6) & 1).astype(bool)
    for row, label in zip(every, tree.predict(every), strict=True):
        met = [rule for rule in rules if all(row[int(one.variable)] != one.negated for one in rule.conditions)]
        assert [rule.then for rule in met] == [(CONSUMPTION_WH.terms[label].name,)]


def test_the_samples_planted_weather_is_found_and_its_noise_is_not():
    truth, session = json.loads(SAMPLE_LOG.with_name("synthetic_truth.json").read_bytes())["log"], Session()
    session.load_sample_log()
    result = session.building_recommender()
    assert result.system.columns.keys() - {"Time of day", "Kind of day"} == set(truth["drivers"])

    def typical(temperature, wind):
        weather = dict(zip(truth["drivers"], (temperature, wind), strict=True))
        return result.simulate({"Time of day": "13:00", "Kind of day": "weekday", **weather}).typical

    assert typical(16, 2) == typical(16, 9) == pytest.approx(140, rel=0.05)
    assert typical(0, 9) > 1.2 * typical(0, 2) > 2 * typical(16, 2)
    assert typical(27, 2) > 1.5 * typical(16, 2)


@pytest.mark.parametrize("seed", range(5))
def test_planted_levels_are_recovered_and_some_rule_fires_everywhere(seed):
    result = session_with_log(planted_log(seed=seed)).building_recommender()
    assert set(result.system.columns) == {"Time of day", "temperature"}
    answers = [
        result.simulate({"Time of day": hour, "temperature": degrees}) for hour in (3, 19) for degrees in (12, -2)
    ]
    assert [one.typical for one in answers] == pytest.approx([100, 300, 300, 500], abs=20)
    assert all(one.typical - 40 <= one.target <= one.typical for one in answers)
    assert result.surface({}, "Time of day", "temperature").notna().all(axis=None)


def test_later_readings_the_order_of_rows_and_of_columns_change_no_rule():
    frame = planted_log()
    changed = frame.assign(use_wh=frame["use_wh"].mask(frame.index > 0.7 * len(frame), 900)).sample(
        frac=1, random_state=0
    )
    one, other = (session_with_log(each).building_recommender() for each in (frame, changed.iloc[:, ::-1]))
    assert one.system.text == other.system.text
    assert other.table["time"].tolist() == changed["time"].tolist()


def test_a_period_is_learnt_from_and_only_what_follows_is_judged():
    session = session_with_log(planted_log())
    result = session.building_recommender(RecommenderSettings(period=(date(2024, 1, 11), date(2024, 2, 19))))
    assert (len(result.examples.learners), result.judgement.rows) == (24 * 40, 24 * 10)
    with pytest.raises(InputError, match="has 24 readings"):
        session.building_recommender(RecommenderSettings(period=(date(2024, 1, 1), date(2024, 1, 1))))


def test_a_missing_sensor_an_odd_value_and_a_gap_in_the_rules_are_each_said():
    session = session_with_log(planted_log())
    result = session.building_recommender()
    missing, odd = result.simulate({"Time of day": 19}), result.simulate(COLD_EVENING | {"temperature": -40})
    assert np.isnan(missing.typical)
    assert "temperature is missing" in missing.note
    assert odd.typical == pytest.approx(500, abs=20)
    assert "outside the range" in odd.note
    off = session.edit_rules(result, RuleEdits(frozenset(result.simulate(COLD_EVENING).fired["rule"])))
    assert np.isnan(off.simulate(COLD_EVENING).target)
    assert "No rule" in off.simulate(COLD_EVENING).note
    assert off.judgement.answered < off.judgement.rows
    assert session.building_recommender().system.edits == off.system.edits
    assert session.building_recommender(RecommenderSettings(add=("dice",))).system.edits == RuleEdits()


def test_an_edited_term_moves_the_answer_and_its_sentence_and_a_bad_one_changes_nothing():
    session = session_with_log(planted_log())
    result = session.building_recommender()
    night = {"Time of day": 3, "temperature": 12}
    (number,) = result.simulate(night).fired["rule"]
    term = result.system.base.rules[number - 1].then[0]
    moved = session.edit_rules(result, RuleEdits(terms=(TermEdit("typical", term, "triangle", (1990, 2000, 2040)),)))
    assert moved.simulate(night).typical == pytest.approx((1990 + 2000 + 2040) / 3, abs=0.1)
    assert "2,010 Wh" in moved.simulate(night).fired["says"][0]
    assert moved.judgement.error > 5 * result.judgement.error
    with pytest.raises(InputError, match="3 numbers from left to right"):
        session.edit_rules(result, RuleEdits(terms=(TermEdit("typical", term, "triangle", (3, 2, 1)),)))
    assert session.building_recommender().system.edits == moved.system.edits
    exported = json.loads(rules_json(moved.system))
    assert {"name": term, "shape": "triangle", "points": [1990, 2000, 2040], "answers": []} in exported["outputs"][0][
        "terms"
    ]


def test_savings_are_the_use_above_the_target_in_kwh_and_money():
    frame = planted_log()
    frame.loc[frame["time"].between("2024-02-20 10:00", "2024-02-20 12:00"), "use_wh"] += 5000
    result = session_with_log(frame).building_recommender()
    top = result.savings("day", 0.25).nlargest(1, "above_target_kwh").iloc[0]
    assert (top["day"], top["above_target_kwh"]) == ("2024-02-20", pytest.approx(15.5, abs=0.7))
    assert top["above_target_cost"] == top["above_target_kwh"] * 0.25
    assert result.savings("weekday").set_index("weekday")["above_target_kwh"].idxmax() == "Tuesday"


def test_another_file_gets_the_same_answers_in_the_logs_own_date_order():
    frame = planted_log().assign(time=lambda one: one["time"].dt.strftime("%m/%d/%Y %H:%M"))
    frame.loc[30, "temperature"] = -999
    result = session_with_log(frame).building_recommender()
    other = frame[24:48].drop(columns=["use_wh", "dice"]).rename(columns=str.upper)
    applied = result.apply(as_bytes(other.to_csv(index=False, sep=";", decimal=",")))
    own = result.table[24:48].reset_index(drop=True)
    pd.testing.assert_frame_equal(applied.table.drop(columns="actual"), own.drop(columns="actual"))
    assert applied.table["typical"].isna().tolist() == [at == 6 for at in range(24)]


@pytest.mark.parametrize("standby", [0, 20])
def test_a_holiday_sets_no_target(standby):
    frame = planted_log()
    frame.loc[24 * 32 : 24 * 42 - 1, "use_wh"] = standby
    result = session_with_log(frame).building_recommender()
    assert result.table["target"].min() >= 70
    assert result.simulate(COLD_EVENING).typical == pytest.approx(500, abs=20)
    assert "10 days" in finding(result, "idle-days").message


def daily(days):
    temperature = 10 + 9 * np.sin(2 * np.pi * np.arange(days) / 365) + np.random.default_rng(0).normal(0, 2, days)
    kwh = 8 + 2.5 * np.maximum(15 - temperature, 0) + np.random.default_rng(1).normal(0, 1, days)
    return pd.DataFrame(
        {"date": pd.date_range("2021-04-01", periods=days), "kwh": kwh.round(2), "temp": temperature.round(1)}
    )


def test_a_daily_log_learns_from_its_temperature_or_its_seasons_and_otherwise_warns():
    logs = (daily(730), daily(1460).drop(columns="temp"), daily(365).drop(columns="temp"))
    weather, seasons, neither = (session_with_log(one).building_recommender() for one in logs)
    assert (list(weather.system.columns), list(seasons.system.columns)) == (["temp"], ["Month of the year"])
    assert finding(neither, "target-not-reached").warning
    assert neither.groupings == ["weekday", "day"]


def test_a_week_is_enough_for_large_effects_and_is_called_short():
    result = session_with_log(planted_log(7)).building_recommender()
    assert "Time of day" in result.system.columns
    assert finding(result, "short-log").warning


def test_another_file_at_another_step_is_not_judged_and_its_codes_and_new_answers_are_missing():
    frame = planted_log().assign(mode=lambda one: np.where(one["temperature"] < 5, "heat", "off"))
    frame.loc[1400:, "mode"] = "cool"
    by_mode = session_with_log(frame.drop(columns="temperature")).building_recommender()
    assert by_mode.table["typical"][1400:].isna().all()
    result = session_with_log(planted_log()).building_recommender()
    applied = result.apply(as_bytes(planted_log()[::24].assign(temperature=-999)))
    assert (applied.judgement, applied.table["typical"].count()) == (None, 0)
    assert finding(applied, "other-step").warning
