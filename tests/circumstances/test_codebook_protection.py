"""A codebook changes words. It never takes a household's protection away."""

import numpy as np
import pandas as pd
import pytest

from engine import Session
from engine.circumstances.elderly import elderly_answers
from engine.circumstances.thermostats import detect_thermostat
from engine.recommender.changes import changeable_questions
from tests.support import as_bytes, read

RECS_FILES = {
    2015: ("recs2015/recs2015_joined.csv.gz", "recs2015/codebook_publicv4.xlsx", "winter_temp_day_f"),
    2020: ("recs2020/recs2020_joined.csv.gz", "recs2020/codebook_v7.xlsx", "TEMPHOME"),
}


def load_labelled(name, values, label, answers=""):
    codebook = pd.DataFrame({"column": [name], "label": [label], "answers": [answers]})
    session = Session()
    session.load(as_bytes({name: values, "kwh": 1}), codebook=as_bytes(codebook), require_usable=False)
    return session


def mark_possibly_elderly(survey):
    levels_by_name = elderly_answers(survey.columns.values())
    return np.any([levels[survey.columns[name].codes] for name, levels in levels_by_name.items()], axis=0)


@pytest.mark.parametrize("year", RECS_FILES)
def test_recs_protects_the_same_households_with_and_without_its_codebook(real_data, year):
    survey_path, codebook_path, thermostat_name = RECS_FILES[year]
    coded = Session()
    coded.load(real_data(survey_path))
    labelled = Session()
    labelled.load(real_data(survey_path), codebook=real_data(codebook_path))

    for field in ("support", "disconnected", "cold", "low_income"):
        np.testing.assert_array_equal(getattr(labelled.needs(), field), getattr(coded.needs(), field), field)
    np.testing.assert_array_equal(mark_possibly_elderly(labelled.survey), mark_possibly_elderly(coded.survey))
    assert changeable_questions(labelled.survey.questions) == changeable_questions(coded.survey.questions)

    is_cold = pd.read_csv(real_data(survey_path))[thermostat_name].between(0, 63.9).to_numpy()
    advice = labelled.household_recommender().table
    assert advice["target"][is_cold].isna().all()
    assert is_cold[advice["outcome"] == "kept cold"].all()
    assert not advice["advice"].str.contains("degree days").any()


@pytest.mark.parametrize(
    ("label", "values", "is_heating"),
    [
        ("Winter thermostat setting", [17, 19, 21, 23], True),
        ("Thermostat setting when it is cold outside", [60, 65, 68, 72], True),
        ("Summer temperature in the home", [70, 74, 76, 78], False),
        ("Heating degree days, base temperature 65F", [0, 2100, 5119, 7800], None),
        ("Heating degree days in May, base temperature 65F", [41, 55, 70, 90], None),
        ("Heating design temperature", [5, 12, 20, 30], None),
        ("Mean outdoor temperature in winter", [8, 12, 16, 20], None),
        ("Water heater thermostat", [50, 55, 60, 65], None),
        ("Cost of the heating thermostat", [110, 150, 220, 340], None),
        ("Number of thermostats", [0, 1, 2, 3], None),
    ],
)
def test_a_thermostat_needs_both_the_words_and_the_values_of_one(label, values, is_heating):
    jittered = np.repeat(values, 10) + np.tile([0, 0.5], 20)
    thermostat = detect_thermostat(load_labelled("V1", jittered, label).survey.columns["V1"])
    assert (thermostat and thermostat.is_heating) == is_heating


@pytest.mark.parametrize(
    ("name", "label", "answers"),
    [
        ("ill1", "First screening question", "1=Yes; 0=No"),
        ("arrears", "Account status", "1=Ticked; 0=Blank"),
        ("XPAYEL", "Supply was disconnected last year", "1=Yes; 0=No"),
    ],
)
def test_a_label_can_reveal_a_need_but_cannot_hide_one(name, label, answers):
    values = [1] * 8 + [0] * 32
    assert load_labelled(name, values, label, answers).needs().support.tolist() == list(map(bool, values))


def test_the_share_of_efficient_bulbs_is_not_something_to_reduce():
    answers = "0=None; 1=Some; 2=About half; 3=Most; 4=All"
    session = load_labelled("LGTINLED", [0, 1, 2, 3, 4] * 8, "Portion of inside light bulbs that are LED", answers)
    assert changeable_questions(session.survey.questions) == []
    assert changeable_questions(read({"LGTIN4": np.arange(40) / 2, "kwh": 1}).questions) == ["LGTIN4"]
