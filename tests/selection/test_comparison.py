import json
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from benchmarks.surveys import planted_survey, recall_and_false_picks
from engine import InputError, ProfileSettings, SelectionSettings, Session
from engine.home import SAMPLE_SURVEY
from engine.selection import households
from engine.selection.chi_square import ChiSquare
from engine.selection.registry import SELECTORS
from engine.selection.results import ALL_QUESTIONS, CONSENSUS, MAJORITY, consensus_of
from engine.selection.rfe import RecursiveElimination
from engine.selection.shortest import ShortestQuestionnaire
from tests.support import DRIVERS, finding, logit_survey, planted, session_with

NOISE = {"pets", "door", "street_m"}


@dataclass(frozen=True)
class Broken(ChiSquare):
    name = "broken"
    title = "Broken"

    def select(self, households, seed):
        raise MemoryError


def test_the_consensus_is_more_than_half():
    assert consensus_of(["abc", "abc", "ab", "a"]) == ("a", "b")
    assert consensus_of(["ab", "ab", "ac"]) == ("a", "b")


def test_a_failed_method_keeps_its_row_and_has_no_vote():
    comparison = session_with(planted()).compare([Broken(), "chi2"])
    row = comparison.leaderboard().set_index("method").loc["Broken"]
    assert (row["note"], np.isnan(row["accuracy"])) == ("Failed: MemoryError.", True)
    assert set(comparison.consensus) == {"rooms", "age", "heating"}


def test_a_finished_method_shows_while_another_is_running():
    release = threading.Event()

    @dataclass(frozen=True)
    class Slow(ChiSquare):
        name = "slow"
        title = "Slow"

        def select(self, households, seed):
            release.wait(60)
            return super().select(households, seed)

    session = session_with(planted())
    run = session.start_comparison(["chi2", Slow()])
    run.batch.wait(until=lambda: bool(run.so_far().selections))
    early = run.so_far()
    release.set()
    assert (list(early.selections), early.headline) == (["Chi-square"], "1 of 2 methods finished choosing.")
    assert list(run.result().selections) == ["Chi-square", "Slow"]


def test_choosing_among_hundreds_of_noise_questions_scores_no_better_than_chance():
    # Chosen on all households and only then cross-validated, the same questions score about 0.85.
    noise = pd.DataFrame(np.random.default_rng(0).choice(["y", "n"], (120, 400))).add_prefix("q")
    comparison = session_with(noise.assign(profile=[0, 1] * 60)).compare(["chi2"])
    assert len(comparison.consensus) > 10
    assert comparison.methods["chi2"].score.accuracy < 0.6
    assert "not clearly better" in comparison.verdict


def test_the_confusion_matrix_has_actual_profiles_as_rows():
    comparison = session_with(planted().drop(columns="kwh").assign(profile=["low"] * 400 + ["high"] * 200)).compare(
        ["chi2"]
    )
    assert comparison.confusion(MAJORITY).to_dict("index") == {
        "low": {"low": 400, "high": 0},
        "high": {"low": 200, "high": 0},
    }


def test_a_profile_with_one_member_gets_a_sentence_that_says_how_many_are_needed():
    session = session_with(planted().drop(columns="kwh").assign(profile=[0, 1] * 299 + [1, 2]))
    with pytest.raises(InputError, match=r"5 in each profile.*High has 1 household\."):
        session.compare()


def test_a_survey_past_the_limit_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(households, "MOST_HOUSEHOLDS", 250)
    comparison = session_with(planted()).compare(["chi2"])
    assert comparison.households == 250
    assert "250 of the 600" in finding(comparison, "sampled").message


def test_selections_are_compared_across_the_three_clusterings():
    across = session_with(planted()).compare_across_profiles(["chi2", "rfe"])
    assert across.votes().loc["age"].to_dict() == {"k-means": 2, "hierarchical clustering": 2, "SOM": 2}


def test_the_consensus_on_the_sample_holds_every_planted_driver_and_no_noise():
    truth = json.loads(SAMPLE_SURVEY.with_name("synthetic_truth.json").read_bytes())
    session = Session()
    session.load_sample()
    assert {one.name for one in session.survey.questions} == {*truth["drivers"], *truth["redundant"], *truth["noise"]}
    consensus = set(session.compare().consensus)
    assert consensus >= set(truth["drivers"])
    assert not consensus & set(truth["noise"])


def test_recs_2015_gives_real_drivers_and_nearly_the_accuracy_of_all_questions(real_data):
    session = session_with(real_data("recs2015/recs2015_joined.csv.gz").read_bytes())
    session.profile_settings = ProfileSettings("equal")
    comparison = session.compare()
    assert {"heating_fuel", "NHSLDMEM", "housing_type"} <= set(comparison.consensus)
    assert comparison.baselines[ALL_QUESTIONS].accuracy == pytest.approx(0.65, abs=0.015)
    assert comparison.baselines[CONSENSUS].accuracy > 0.63
    assert comparison.shortest.by_length[10].accuracy > comparison.baselines[ALL_QUESTIONS].accuracy - 0.02


def test_the_consensus_finds_planted_drivers_and_leaves_planted_noise():
    session = session_with(planted_survey(2000, seed=101))
    session.profile_settings = ProfileSettings("equal")
    recall, false_picks = recall_and_false_picks(session.compare(SELECTORS).consensus)
    assert recall >= 0.9
    assert false_picks <= 0.1


def test_methods_that_choose_alike_cannot_be_told_apart_and_a_poor_one_can():
    session = session_with(planted())
    assert "The 2 methods cannot be told apart" in session.compare(["rfe", "lasso"]).ranking
    comparison = session.compare(["rfe", "lasso", ChiSquare(top=1)])
    assert comparison.ranking.startswith("Chi-square is clearly less accurate. The other 2 methods cannot")
    assert comparison.agreement().loc["RFE"].tolist() == pytest.approx([1, 1, 1 / 3])
    assert comparison.frequency()["RFE"].to_dict() == dict.fromkeys(DRIVERS, 5) | dict.fromkeys(NOISE, 0)


def test_the_shortest_questionnaire_is_the_planted_drivers_and_has_no_vote():
    comparison = session_with(planted(1500)).compare([ChiSquare(top=1), "shortest"])
    assert set(comparison.shortest.selection.selected) == DRIVERS
    assert len(comparison.consensus) == 1
    accuracy = [score.accuracy for score in comparison.shortest.by_length.values()]
    assert accuracy[0] < accuracy[1] < accuracy[2] == comparison.shortest.score.accuracy


def test_the_shortest_questionnaire_is_scored_on_households_that_did_not_choose_it():
    noise = pd.DataFrame(np.random.default_rng(0).choice(["y", "n"], (120, 150))).add_prefix("q")
    shortest = session_with(noise.assign(profile=[0, 1] * 60)).compare(["chi2", "shortest"]).shortest
    assert max(score.accuracy for score in shortest.by_length.values()) < 0.65


def test_a_locked_question_is_in_every_list_and_a_barred_one_in_none():
    session = session_with(planted())
    session.selection_settings = SelectionSettings(locked=("PETS",), barred=("rooms",))
    comparison = session.compare()
    lists = [*comparison.lists.values(), *(one for method in comparison.everyone for one in method.in_folds)]
    assert len(lists) == 13 + 12 * 5
    assert all("pets" in names and "rooms" not in names for names in lists)


@pytest.mark.parametrize("name", ["rfe", "genetic", "stepwise", "lasso"])
def test_a_wrapper_drops_what_a_locked_question_already_tells(name):
    frame = logit_survey()
    session = session_with(frame.assign(doors=frame["rooms"].mask(frame.index < 10, 3)))
    session.selection_settings = SelectionSettings(locked=("doors",))
    assert set(session.compare([name]).consensus) == {"doors", "area", "heating"}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (SelectionSettings(locked=("kwh",)), "role consumption"),
        (SelectionSettings(locked=("age",), barred=("AGE",)), "cannot be locked in"),
        (SelectionSettings(outcome="nothing"), "no column"),
    ],
)
def test_settings_that_cannot_hold_are_refused(settings, words):
    session = session_with(planted())
    session.selection_settings = settings
    with pytest.raises(InputError, match=words):
        session.compare()


def test_hardship_can_be_the_outcome_and_is_still_never_a_question():
    frame = planted(1200)
    chance = np.where(frame["pets"] == "yes", 0.5, 0.1)
    session = session_with(frame.assign(arrears=np.where(np.random.default_rng(1).random(1200) < chance, "yes", "no")))
    session.selection_settings = SelectionSettings("arrears")
    comparison = session.compare()
    assert (comparison.consensus, "arrears" in comparison.questions) == (("pets",), False)
    assert list(session.reduced_data(["pets"])) == ["pets", "arrears"]


def test_an_unordered_outcome_is_never_a_number_and_never_predicts_itself():
    frame = planted()
    session = session_with(frame.assign(zone=frame["heating"].map({"coal": 7, "electric": 2, "gas": 5})))
    session.selection_settings = SelectionSettings("zone")
    comparison = session.compare(["chi2", "pearson", "stepwise"])
    assert "heating" not in comparison.questions
    assert [bool(method.error) for method in comparison.methods.values()] == [False, True, True]


def test_a_number_as_the_outcome_is_cut_into_thirds():
    session = session_with(planted().assign(height=np.arange(600) / 2))
    session.selection_settings = SelectionSettings("height")
    confusion = session.compare(["chi2"]).confusion(MAJORITY)
    assert confusion.sum(axis=1).to_dict() == {"0 to 99.5": 200, "100 to 199.5": 200, "200 to 299.5": 200}


def test_a_stopped_run_keeps_what_it_has_and_resumes_without_repeating_it():
    release, calls = threading.Event(), []

    @dataclass(frozen=True)
    class Held(ChiSquare):
        name = "held"
        title = "Held"

        def select(self, households, seed):
            calls.append(release.wait(60))
            return super().select(households, seed)

    session = session_with(planted())
    run = session.start_comparison(["pearson", Held()])
    run.batch.wait(until=lambda: bool(run.so_far().selections))
    run.batch.stop()
    stopped = run.result()
    assert (list(stopped.selections), stopped.methods["held"].error, stopped.complete) == (
        ["Pearson"],
        "Stopped.",
        True,
    )
    release.set()
    assert session.compare(["pearson", Held()]).methods["held"].score
    assert len(calls) == 6


def test_no_method_is_recommended_where_accuracy_cannot_see_a_rare_outcome():
    frame = planted(1500).drop(columns="kwh")
    rare = np.random.default_rng(0).random(1500) < 0.02 * frame["rooms"]
    comparison = session_with(frame.assign(profile=1 * rare)).compare(["chi2", "fuzzy-rough"])
    assert comparison.ranking.startswith("No method is clearly more accurate than guessing")
    assert "Accuracy says little" in comparison.verdict


def test_two_outcomes_with_the_same_answers_keep_their_own_names():
    session = session_with(planted().assign(arrears=["yes", "no"] * 300, debts=["yes", "no"] * 300))
    for name in ("arrears", "debts"):
        session.selection_settings = SelectionSettings(name)
        assert f"predicts {name}" in session.compare(["chi2"]).verdict


def test_a_blank_kwh_beside_a_ready_made_profile_leaves_the_regression_on_kwh():
    frame = planted()
    frame["profile"], frame.loc[0, "kwh"] = pd.qcut(frame["kwh"], 3, labels=False), None
    comparison = session_with(frame, roles={"profile": "profile"}).compare(["stepwise"])
    assert "kWh" in finding(comparison.methods["stepwise"].selection, "stepwise-outcome").message
    assert "1 household" in finding(comparison, "no-kwh").message


def test_a_file_pasted_twice_counts_each_household_once_but_chance_repeats_stay():
    assert session_with(pd.concat([planted()] * 2)).compare(["chi2"]).households == 600
    coarse = planted(3000)[["rooms", "heating", "kwh"]].round({"kwh": -2})
    assert session_with(coarse).compare(["chi2"]).households == 3000


def test_the_shortest_questionnaire_is_not_empty_where_all_questions_overfit():
    session = Session()
    session.load_sample()
    session.selection_settings = SelectionSettings("Behind on energy bills")
    assert "Household income" in session.compare(["chi2", "shortest"]).shortest.selection.selected


def test_rfe_runs_once_for_its_own_row_the_shortest_questionnaire_and_the_drivers(monkeypatch):
    rng, seen, select = np.random.default_rng(0), [], RecursiveElimination.select
    session = session_with(planted().assign(**{f"noise {at}": rng.choice(["a", "b"], 600) for at in range(12)}))
    monkeypatch.setattr(
        RecursiveElimination, "select", lambda self, own, seed: seen.append(own) or select(self, own, seed)
    )
    comparison = session.compare(["rfe", "shortest"])
    assert set(session.drivers().titles) == set(comparison.methods["rfe"].selection.selected) >= DRIVERS
    seen.sort(key=lambda own: -len(own.labels))
    assert [len(own.labels) for own in seen] == [600] + [480] * 5
    alone = ShortestQuestionnaire().select(seen[0], 0)
    assert comparison.shortest.selection.selected == alone.selected
