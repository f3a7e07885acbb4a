import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, r2_score

from tests.support import finding, logit_survey, planted, session_with


def table(frame, **options):
    return session_with(frame, **options).out_profiled().table()


def inside(rows):
    return rows["actual"].between(rows["low"], rows["high"])


@pytest.fixture(scope="module")
def recs(real_data):
    return pd.read_csv(real_data("recs2015/recs2015_joined.csv.gz"))


def test_recs_2015_is_predicted_and_covered_in_each_third(recs):
    result = session_with(recs).out_profiled()
    rows = result.table()
    assert not [one.name for one in result.explainer.questions if "DOL" in one.name or "BTU" in one.name]
    assert r2_score(rows["actual"], rows["expected"]) >= 0.61
    assert result.scores.accuracy["model"][0] == pytest.approx(r2_score(rows["actual"], rows["expected"]))
    assert 0.88 <= inside(rows).mean() <= 0.92
    assert inside(rows).groupby(pd.qcut(rows["expected"], 3)).mean().min() >= 0.85
    assert rows["expected"].mean() == pytest.approx(recs["KWH"].mean(), rel=0.01)


def test_tripled_and_thirded_recs_homes_are_found(recs):
    precisions, answers = [], recs.loc[:, ~recs.columns.str.contains("DOL|BTU")]
    for draw in range(10):
        rng = np.random.default_rng(draw)
        changed = rng.permutation(len(recs)) < 0.02 * len(recs)
        kwh = recs["KWH"] * np.where(changed, rng.choice([3, 1 / 3], len(recs)), 1)
        precisions.append(average_precision_score(changed, table(answers.assign(KWH=kwh))["score"]))
    assert np.mean(precisions) >= 0.40


def test_a_households_own_use_has_no_part_in_what_is_expected_of_it_even_if_it_appears_twice():
    frame = planted().assign(id=lambda one: [f"H{row}" for row in one.index])
    frame = pd.concat([frame, frame.iloc[[7]]], ignore_index=True)
    before = table(frame)
    frame.loc[[7, 600], "kwh"] *= 100
    after = table(frame)
    assert after["expected"][[7, 600]].tolist() == before["expected"][[7, 600]].tolist()
    assert set(after["score"].nlargest(2).index) == {7, 600}
    assert after["expected"].to_numpy() == pytest.approx(before["expected"].to_numpy(), rel=0.05)


@pytest.mark.parametrize("seed", range(3))
def test_ranges_follow_the_scatter_where_it_depends_on_an_answer(seed):
    frame, rng = planted(3000, seed), np.random.default_rng(seed + 50)
    frame["kwh"] += rng.normal(0, 1000, len(frame)) * (frame["pets"] == "yes")
    covered = inside(table(frame)).groupby(frame["pets"]).mean()
    assert covered.between(0.86, 0.94).all()


def test_small_surveys_of_noise_are_still_covered_and_said_to_explain_little():
    frames = [planted(60, seed).assign(kwh=np.random.default_rng(seed + 99).gamma(4, 1000, 60)) for seed in range(15)]
    results = [session_with(frame).out_profiled() for frame in frames]
    assert 0.86 <= np.mean([inside(result.table()).mean() for result in results]) <= 0.95
    assert sum("That is little" in result.scores.verdict for result in results) >= 13


def test_the_order_of_columns_and_the_unit_change_nothing():
    frame = planted()
    plain = table(frame)
    assert table(frame.iloc[:, ::-1]).equals(plain)
    assert table(frame.assign(kwh=frame["kwh"] / 1000))["score"].to_numpy() == pytest.approx(plain["score"], abs=0.02)


def test_zero_negative_and_missing_use_and_a_silent_household_each_get_a_result_or_a_reason():
    frame = planted().astype({"rooms": float, "age": float})
    frame.loc[[0, 1, 2], "kwh"] = [0, -850.5, np.nan]
    frame.loc[3, ["rooms", "age", "heating", "pets"]] = None
    result = session_with(frame).out_profiled()
    rows = result.table()
    assert rows["flagged"][:4].tolist() == [True, True, False, False]
    for row, words in enumerate(["No use is recorded", "exports", "consumption is missing", "only 2 of the 6"]):
        assert words in rows["reasons"][row]
        assert words in " ".join(result.household_at(row).reasons)
    assert rows["score"].isna().tolist() == [False, False, True, True] + [False] * 596
    assert rows["expected"].isna().sum() == 1
    assert "1 household with no consumption" in finding(result, "no-outcome").message


def test_with_profiles_alone_the_score_is_how_unlikely_the_profile_is():
    frame = logit_survey(4000)
    pull = 0.01 * (frame["area"] - 90) + 0.3 * (frame["rooms"] - 3.5) + 0.6 * (frame["heating"] == "electric")
    odds = np.exp(np.outer(pull, [0, 1, 2]))
    truth = odds[frame.index, frame["profile"]] / odds.sum(axis=1)
    rows = table(frame)
    assert np.abs(np.exp(-rows["score"]) - truth).mean() < 0.03
    flagged = rows[rows["flagged"]]
    assert len(flagged) == 120
    assert truth[flagged.index].max() < 0.2
    assert set(zip(flagged["actual"], flagged["direction"], strict=True)) <= {
        ("Low", "below"),
        ("High", "above"),
        ("Medium", "below"),
        ("Medium", "above"),
    }
