"""What is kept and what is reset when a survey, a log or readings are loaded over others."""

import numpy as np
import pytest

from engine import ContactSettings, DriverSettings, FlagSettings, ForecastSettings, ProfileSettings, Session
from engine.selection.registry import resolve
from tests.support import as_bytes, finding, monthly_bills, planted, planted_log, session_with, utility_survey

SURVEY = utility_survey(300).assign(weight=np.arange(300) % 7 + 50, fuel=np.arange(300) % 3 + 1)
CODEBOOK = b"column,label,answers\nfuel,Cooking fuel,1=Gas; 2=Oil; 3=Wood\n"
SETTINGS = {
    "seed": 9,
    "methods": resolve(["chi2"]),
    "profile_settings": ProfileSettings("equal", 4),
    "flag_settings": FlagSettings(0.1),
    "contact_settings": ContactSettings("efficiency", 20, 5),
    "driver_settings": DriverSettings(numbers="bands"),
}


def get_settings(session):
    return {name: getattr(session, name) for name in SETTINGS}


def apply_settings(session):
    for name, value in SETTINGS.items():
        setattr(session, name, value)


@pytest.fixture
def customized():
    session = session_with(SURVEY, seed=3, codebook=CODEBOOK)
    rng = np.random.default_rng(0)
    replicates = {f"repwt{index}": SURVEY["weight"] * rng.choice([0.5, 1.5], 300) for index in range(1, 9)}
    session.load_replicates(as_bytes({"id": SURVEY["id"], **replicates}))
    session.edit(roles={"door": "ignored"})
    session.exclude_ids(b"H0001", "opted out.txt")
    session.choices["forecast_price"] = 0.5
    apply_settings(session)
    return session


@pytest.mark.parametrize(
    "frame",
    [SURVEY, SURVEY[::-1], SURVEY.drop(columns="pets"), SURVEY.assign(age=[33, *SURVEY["age"][1:]])],
    ids=["identical", "reversed", "column dropped", "cell corrected"],
)
def test_the_same_survey_keeps_its_codebook_replicates_edits_and_settings(customized, frame):
    survey = customized.load(as_bytes(frame), "copy.csv")
    assert survey.title("fuel") == "Cooking fuel"
    assert len(survey.weights.replicates) == 8
    assert survey.role("door") == "ignored"
    assert get_settings(customized) == SETTINGS


def test_a_different_survey_with_the_same_columns_resets_all_but_the_exclusions(customized):
    survey = customized.load(as_bytes(SURVEY.assign(**utility_survey(300, seed=1))))
    assert survey.title("fuel") == "fuel"
    assert survey.role("door") == "feature"
    assert get_settings(customized) == get_settings(Session(seed=3))
    assert customized.choices == {}
    assert customized.exclusion_lists == {"opted out.txt": ["H0001"]}
    assert {"the codebook", "the seed", "the forecast's price"} <= set(customized.survey_replacement.customizations)


def test_keep_edits_false_reads_the_same_survey_afresh(customized):
    assert customized.load(as_bytes(SURVEY), keep_edits=False).role("door") == "feature"


def test_settings_made_before_the_first_survey_hold_for_every_survey():
    session = Session()
    apply_settings(session)
    for seed in (0, 1):
        session.load(as_bytes(planted(100, seed)))
        assert get_settings(session) == SETTINGS


def test_consumption_taken_from_readings_survives_the_same_survey():
    session = session_with(SURVEY)
    session.load_readings(as_bytes(monthly_bills(SURVEY["id"].tolist(), months=13)))
    session.use_readings()
    assert session.load(as_bytes(SURVEY)).target == ["Annual kWh from readings"]


def test_a_typed_price_and_settings_stay_with_their_own_readings_and_log():
    def load(seed):
        session.load_readings(as_bytes(monthly_bills([f"home {seed}"])))
        session.load_log(as_bytes(planted_log(20, seed)))

    session = Session()
    load(seed=0)
    session.choices |= {"forecast_price": 0.5, "log_price": 0.4}
    session.forecast_settings = ForecastSettings(3)
    load(seed=0)
    assert session.choices == {"forecast_price": 0.5, "log_price": 0.4}
    assert session.forecast_settings.horizon == 3
    load(seed=1)
    assert session.choices == {}
    assert session.forecast_settings.horizon is None


def test_synthetic_bills_match_no_household_of_the_users_survey():
    sample_ids = Session().load_sample_readings().ids[:100]
    session = session_with(planted(100).assign(id=sample_ids))
    assert not session.survey.id_index.among(session.load_sample_readings().ids).any()


def test_a_reference_outlives_unrelated_changes_and_follows_its_code_into_a_codebook():
    session = session_with(SURVEY, kinds={"fuel": "category"})
    session.choose_questions(["heating", "fuel", "rooms"])
    session.choose_reference("heating", "electric")
    session.choose_reference("fuel", "3")
    session.edit(roles={"door": "ignored"})
    session.choose_questions(["heating", "fuel", "age"])
    session.load_codebook(CODEBOOK)
    session.seed = 4
    session.profile_settings = ProfileSettings("equal", 2)
    references = Session.open(session.saved()).drivers().references
    assert references["heating"] == "electric"
    assert references["fuel"] == "Wood"


def test_a_reference_that_cannot_apply_is_reported_and_returns_with_its_question():
    session = session_with(planted())
    session.choose_questions(["heating", "rooms"])
    session.choose_reference("heating", "electric")
    session.edit(roles={"heating": "ignored"})
    assert finding(session.drivers(), "unused-reference").columns == ("heating",)
    session.edit(roles={"heating": "feature"})
    assert session.drivers().references["heating"] == "electric"
    session.choose_reference("heating", "wind")
    assert finding(session.drivers(), "unused-reference").warning
