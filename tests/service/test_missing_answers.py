import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from engine import ScoreOptions
from tests.support import as_bytes, finding, logit_survey, planted, session_with, utility_survey

CUSTOMERS = utility_survey(3_000, seed=5).assign(id=[f"C{row}" for row in range(3_000)])
IN_HARDSHIP = CUSTOMERS["behind on bills"] == "Yes"


def mask_cells(frame, rate, kept=("id", "kwh")):
    is_masked = np.random.default_rng(0).random(frame.shape) < rate
    return frame.mask(is_masked & ~frame.columns.isin(kept))


@pytest.fixture
def score(session, tmp_path):
    def score_customers(customers, study=session, **options):
        source = customers if isinstance(customers, bytes) else as_bytes(customers)
        result = study.score(source, tmp_path / "out.parquet", ScoreOptions(**options))
        return pd.read_parquet(tmp_path / "out.parquet"), result

    return score_customers


def test_a_rows_scores_do_not_depend_on_the_order_the_part_size_or_the_other_rows(score):
    customers = mask_cells(CUSTOMERS[:300], np.linspace(0.9, 0, 300)[:, None])
    expected, expected_result = score(customers)
    table, result = score(customers[::-1], rows_a_part=70)
    pd.testing.assert_frame_equal(table[::-1].reset_index(drop=True), expected, check_exact=True)
    pd.testing.assert_frame_equal(result.accuracy, expected_result.accuracy)
    for row in (60, 170, 299):
        without_blank_columns = customers.loc[[row]].dropna(axis=1)
        pd.testing.assert_frame_equal(
            score(without_blank_columns)[0].set_axis([row]), expected.loc[[row]], check_exact=True
        )


def test_rows_with_blanks_get_the_same_numbers_scored_applied_and_typed(session, score):
    customers = mask_cells(CUSTOMERS[["id", "kwh", "rooms", "age", "heating", "income"]][:12], 0.3)
    table, _ = score(customers)
    advice = session.household_recommender().apply(as_bytes(customers)).table
    np.testing.assert_array_equal(advice["target"], table["target"])
    np.testing.assert_array_equal(
        session.portfolio().apply(as_bytes(customers))[0]["probability"], table["probability"]
    )
    lookup = session.lookup()
    names = ["expected", "low", "high", "typical", "target", "probability"]
    for row, answers in customers.drop(columns=["id", "kwh"]).iterrows():
        figures = lookup.typed(dict(answers.dropna()), customers["kwh"][row]).figures
        np.testing.assert_array_equal(
            [figures.get(name, np.nan) for name in names], table.loc[row, names].astype(float)
        )


@pytest.mark.parametrize("rate", [0.1, 0.3, 0.6])
def test_ranges_flags_and_probabilities_stay_calibrated_with_blanks(score, rate):
    table, _ = score(mask_cells(CUSTOMERS, rate))
    has_use = table["expected"].notna()
    assert has_use.mean() > 0.97
    assert CUSTOMERS["kwh"].between(table["low"], table["high"])[has_use].mean() == pytest.approx(0.9, abs=0.03)
    assert table["flagged"].mean() == pytest.approx(0.03, abs=0.015)
    assert table["typical"][has_use].notna().all()
    has_probability = table["probability"].notna()
    assert table["probability"].mean() == pytest.approx(IN_HARDSHIP[has_probability].mean(), abs=0.04)


def test_the_reported_accuracy_is_that_of_the_rows_in_each_band(score):
    short_rows = CUSTOMERS.index < 1_500
    customers = pd.concat([CUSTOMERS[short_rows][["id", "kwh", "rooms", "income"]], CUSTOMERS[~short_rows]])
    table, result = score(customers)
    accuracy = result.accuracy.set_index(["measure", "blanks"])
    for band, rows in (("over 50%", short_rows), ("none", ~short_rows)):
        assert accuracy["households"]["R²", band] == 1_500
        r2 = r2_score(CUSTOMERS["kwh"][rows], table["expected"][rows])
        assert accuracy["value"]["R²", band] == pytest.approx(r2, abs=0.06)
        error = (table["typical"] - CUSTOMERS["kwh"])[rows].abs().mean()
        assert accuracy["value"]["Mean error (kWh)", band] == pytest.approx(error, rel=0.15)
        area = roc_auc_score(IN_HARDSHIP[rows], table["probability"][rows])
        assert accuracy["value"]["AUC", band] == pytest.approx(area, abs=0.06)


def test_a_few_answers_do_as_well_as_a_study_of_only_those_questions(survey, score):
    columns = ["id", "kwh", "rooms", "heating"]
    marginal, _ = score(CUSTOMERS[columns])
    refitted, _ = score(CUSTOMERS[columns], session_with(survey[columns]))
    assert r2_score(CUSTOMERS["kwh"], marginal["expected"]) > r2_score(CUSTOMERS["kwh"], refitted["expected"]) - 0.02


def test_income_does_not_lower_a_target_that_the_rules_cannot_give(session):
    poor, rich = (session.household_recommender().typed({"rooms": 4, "income": income}) for income in (11_111, 77_777))
    assert poor.simulation.fired.empty
    assert poor.simulation.target == rich.simulation.target


def test_a_blank_of_a_branching_questionnaire_is_an_answer_only_in_a_complete_row(score):
    frame = planted(900).assign(id=[f"H{row}" for row in range(900)])
    has_pool = frame.index % 3 == 0
    frame = frame.assign(pool=np.where(has_pool, np.where(frame.index % 2, "small", "large"), None))
    frame["kwh"] += 6_000 * has_pool
    customers = frame.assign(id="new " + frame["id"])
    study = session_with(frame)
    assert (score(customers, study)[0]["expected"] - frame["kwh"])[~has_pool].mean() == pytest.approx(0, abs=200)
    assert score(customers[["id", "rooms"]], study)[0]["expected"].mean() == pytest.approx(
        frame["kwh"].mean(), rel=0.03
    )


def test_profiles_without_consumption_are_predicted_from_a_few_answers(score):
    frame = logit_survey(1_500).assign(id=[f"H{row}" for row in range(1_500)])
    customers = logit_survey(1_500, seed=1).assign(id=CUSTOMERS["id"][:1_500])[["id", "profile", "rooms"]]
    marginal, _ = score(customers, session_with(frame))
    refitted, _ = score(customers, session_with(frame[list(customers)]))
    assert marginal["score"].mean() < refitted["score"].mean() + 0.01


@pytest.mark.parametrize(("clash_count", "rows_a_part"), [(3, 1_000), (30, 40)])
def test_ids_that_clash_with_the_surveys_by_chance_count_as_new(survey, score, clash_count, rows_a_part):
    customers = CUSTOMERS[:300].copy()
    expected, _ = score(customers)
    customers.loc[np.arange(clash_count) * 10, "id"] = survey["id"][:clash_count].to_numpy()
    table, result = score(customers, rows_a_part=rows_a_part)
    pd.testing.assert_frame_equal(table.drop(columns="id"), expected.drop(columns="id"))
    assert finding(result, "other-numbering").warning


def test_a_part_whose_answers_all_changed_is_known_by_the_rest_of_the_file(survey, score):
    customers = survey[["id", "rooms"]][:200].assign(
        rooms=survey["rooms"].mask(survey.index < 20, survey["rooms"] % 6 + 1)
    )
    assert score(customers, rows_a_part=20)[1].counts["surveyed"] == 200


def test_a_surveyed_id_with_a_blank_reading_is_scored_as_without_that_column(survey, score):
    customers = survey[["id", "rooms"]][:30]
    pd.testing.assert_frame_equal(score(customers.assign(kwh=None))[0], score(customers)[0])


@pytest.mark.parametrize(
    ("first", "last", "expected_kwh"),
    [("4.250", "3.5", 4.25), ("4.250", "3,5", 4_250), ("4,250", "4,250", 4_250), ("4250 kWh", "85 m2", np.nan)],
)
def test_numbers_are_read_by_the_whole_file(score, first, last, expected_kwh):
    lines = ["id;rooms;kwh", *(f"C{row};3;{first}" for row in range(50)), f"C50;3;{last}"]
    table, _ = score("\n".join(lines).encode(), rows_a_part=20)
    np.testing.assert_array_equal(table["actual"][:50], expected_kwh)


def test_blank_rows_and_an_unlabelled_total_are_skipped_whatever_the_part_size(score):
    rows = [f"C{row},3,{4_000 + row}" for row in range(80)]
    total = f",,{sum(range(4_000, 4_080))}"
    lines = ["id,rooms,kwh", *rows[:40], *[",,"] * 50, *rows[40:], total, *[",,"] * 50]
    table, _ = score("\n".join(lines).encode(), rows_a_part=20)
    assert table["id"].tolist() == [f"C{row}" for row in range(80)]
