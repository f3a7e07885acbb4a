import json

import numpy as np
import pandas as pd
import pytest

from engine import InputError, RecommenderSettings, Session
from engine.circumstances.elderly import elderly_answers
from engine.home import SAMPLE_SURVEY
from tests.support import as_bytes, planted, read, session_with


def homes(count=1500):
    """Each dryer load adds 4%, and each degree 3%. People and income add too, and poor insulation takes off."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"H{at}" for at in range(count)],
            "people": rng.integers(1, 6, count),
            "age": rng.integers(20, 90, count),
            "income": rng.integers(10, 90, count) * 1000,
            "dryer loads": rng.binomial(8, 0.5, count),
            "winter thermostat": rng.integers(17, 24, count),
            "insulation": rng.choice(["Poorly insulated", "Adequately insulated", "Well insulated"], count),
            "tvs": rng.binomial(4, 0.5, count),
            "medical equipment": rng.choice(["No", "Yes"], count, p=[0.9, 0.1]),
        }
    )
    logs = (
        0.2 * frame["people"] + 0.04 * frame["dryer loads"] + 0.03 * frame["winter thermostat"] + frame["income"] / 2e5
    )
    logs -= 0.1 * (frame["insulation"] == "Poorly insulated")
    return frame.assign(kwh=(1000 * np.exp(logs + rng.normal(0, 0.1, count))).round())


@pytest.fixture(scope="module")
def advised():
    result = session_with(homes()).household_recommender()
    return result, homes().join(result.table.drop(columns="id"))


def test_advice_finds_the_planted_habits_at_their_size_and_nothing_else(advised):
    result, table = advised
    changes = {one.question.name: one for one in result.changes if one.share.any()}
    assert changes.keys() == {"dryer loads", "winter thermostat"}
    dryer, heating = changes["dryer loads"], changes["winter thermostat"]
    assert dryer.question.label(dryer.better[6]) == "3"
    assert dryer.share[6] == pytest.approx(1 - np.exp(-0.04 * 3), abs=0.015)
    assert {heating.question.label(level) for level in heating.better if level >= 0} == {"20"}
    assert not table["advice"].str.contains("people|income|age|insulation|tvs").any()
    assert "income" not in result.system.text


def test_need_replaces_the_target_and_the_elderly_keep_their_heating(advised):
    table = advised[1]
    in_need, heating = table["medical equipment"] == "Yes", table["advice"].str.contains("thermostat")
    assert (table["outcome"] == "support").tolist() == in_need.tolist()
    assert table["target"][in_need].isna().all()
    assert not heating[in_need | (table["age"] >= 65)].any()
    assert heating.sum() > 100
    assert set(table["outcome"][(table["winter thermostat"] == 17) & ~in_need]) <= {"kept cold", "uses too little"}
    assert table["advice"][table["age"] >= 65].str.contains("dryer").any()


def test_a_target_is_reached_by_some_and_is_never_above_typical(advised):
    table = advised[1].dropna(subset="target")
    assert 0.1 <= (table["kwh"] <= table["target"]).mean() <= 0.35
    assert (table["target"] <= table["typical"]).all()
    assert table["gap_kwh"].tolist() == (table["kwh"] - table["target"]).clip(lower=0).tolist()


def test_the_samples_cold_and_empty_homes_are_never_told_to_cut():
    truth, session = json.loads(SAMPLE_SURVEY.with_name("synthetic_truth.json").read_bytes())["unusual"], Session()
    session.load_sample()
    result = session.household_recommender()
    low = [result.household(one) for one in (*truth["cold home"], *truth["mostly empty"])]
    assert {one.outcome for one in low} == {"uses too little", "support"}
    assert not any(one.changes or one.target > 0 for one in low)
    workshop = next(one for one in map(result.household, truth["unreported workshop"]) if one.outcome == "save")
    assert workshop.gap_cost == pytest.approx(0.21 * workshop.gap_kwh, rel=0.15)
    assert result.judgement.error < 0.75 * result.judgement.baselines["One median"]


def test_typed_answers_get_heating_advice_only_when_known_to_be_safe(advised):
    result, answers = advised[0], {"PEOPLE": 2, "dryer loads": "7", "winter thermostat": 23}

    def heating(more=(), **flags):
        return any("thermostat" in one for one in result.typed(answers | dict(more), 9000, **flags).changes)

    assert [heating(), heating(under_65=True), heating({"age": 40}), heating({"age": 70}, under_65=True)] == [
        False,
        True,
        True,
        False,
    ]
    assert result.typed(answers | {"medical equipment": "yes"}, 9000).outcome == "support"
    assert result.typed(answers, 9000, support=True).outcome == "support"
    assert result.typed(answers, 300).outcome == "uses too little"
    # With one answer, the rules are learnt again from that question alone.
    few = result.typed({"dryer loads": 3})
    assert few.typical == pytest.approx(homes().query("`dryer loads` == 3")["kwh"].median(), rel=0.1)
    assert "people" not in " ".join(few.simulation.fired["says"])
    with pytest.raises(InputError, match="no answer"):
        result.typed({"people": "several"})


def test_another_file_is_held_to_the_same_safeguards(advised):
    other = homes()[:4].assign(
        **{"medical equipment": ["No", "Y", "No", "No"], "kwh": [30_000, 30_000, 0, -999], "winter thermostat": 20}
    )
    applied = advised[0].apply(as_bytes(other.rename(columns=str.upper)))
    assert applied.table["outcome"].tolist() == ["save", "support", "uses too little", "use unknown"]
    assert applied.table["id"].tolist() == ["H0", "H1", "H2", "H3"]


@pytest.mark.parametrize("name", ["people", "income", "age"])
def test_who_lives_there_and_their_income_cannot_be_made_changeable(name):
    with pytest.raises(InputError, match="no advice may touch it"):
        session_with(homes(300)).household_recommender(RecommenderSettings(changeable=(name,)))


def test_a_question_named_by_the_user_is_advised_on_and_a_survey_without_kwh_is_refused():
    result = session_with(planted().assign(age=lambda one: one["age"] // 2 + 10)).household_recommender(
        RecommenderSettings(changeable=("heating",))
    )
    assert result.table["advice"].str.contains("heating at (?:gas|coal), not electric").any()
    with pytest.raises(InputError, match="needs a consumption column"):
        session_with(planted().drop(columns="kwh").assign(cluster=np.arange(600) % 3)).household_recommender()


@pytest.mark.parametrize(
    ("name", "answers", "possible"),
    [
        ("HHAGE", [30, 64, 65, 90], [False, False, True, True]),
        ("Age group", ["18-34", "35-54", "55+"], [False, False, True]),
        ("Age group", ["Under 65", "65 or over"], [False, True]),
        ("age", [1, 2, 3], [True, True, True]),
        ("People over 65", [0, 1, 2], [False, True, True]),
        ("age_of_oldest_person_in_home", [30, 82], [False, True]),
        ("adults_65_to_74", [0, 1], [False, True]),
        ("Employment", ["Employed", "Retired"], [False, True]),
        ("appliance_age", [20, 30, 50], None),
        ("Age of boiler", [20, 30, 70], None),
    ],
)
def test_the_answers_that_leave_old_age_possible(name, answers, possible):
    marked = elderly_answers(read({name: answers * 10, "kwh": 1}).columns.values())
    assert (marked[name][:-1].tolist() if marked else None) == possible


def test_no_thermostat_is_advised_below_18_degrees():
    frame = homes().assign(**{"winter thermostat": lambda one: one["winter thermostat"] - 4})
    advice = session_with(frame).household_recommender().table["advice"]
    assert set(advice.str.extract(r"thermostat at (\d+)")[0].dropna()) == {"18"}
