import numpy as np
import pytest

from engine import FlagSettings, InputError, ProfileSettings, Rule
from tests.support import PAPER_ROLES, finding, planted, session_with

# Henriques and others 2024, section 6. The paper's second income level ends at this file's code 3.
PAPERS_RULES = {
    Rule(profile, question, answers)
    for question, both in {
        "HAC": ("0", "0"),
        "DHW": ("0", "up to 1"),
        "NPE": ("up to 2", "up to 3"),
        "BED": ("up to 2", "up to 2"),
        "INC": ("up to 3", "up to 3"),
    }.items()
    for profile, answers in zip(("Medium", "High"), both, strict=True)
}


def rules_of(session):
    return {one.rule for one in session.out_profiled().rules.rules}


@pytest.mark.parametrize("chosen", [(), ("HAC", "DHW", "NPE", "BED", "INC")])
def test_derived_rules_match_nine_of_the_papers_ten(brazil, chosen):
    session = session_with(brazil, roles=PAPER_ROLES)
    session.choose_questions(chosen)
    assert PAPERS_RULES - rules_of(session) == {Rule("High", "HAC", "0")}


def test_the_papers_own_rules_give_its_counts(brazil):
    session = session_with(brazil, roles=PAPER_ROLES)
    session.flag_settings = FlagSettings(rules=tuple(PAPERS_RULES))
    book = session.out_profiled().rules
    counts = book.table.groupby("question")["households"].sum().to_dict()
    assert counts == {"HAC": 28, "DHW": 45, "NPE": 36, "BED": 30, "INC": 37}
    assert (book.breaking_any(1), book.breaking_any(-1)) == (112, 0)


def test_the_stacked_bars_give_the_papers_shares_and_mark_the_atypical_part(brazil):
    shares = (
        session_with(brazil, roles=PAPER_ROLES | {"CLTR1": "derived", "CLTR3": "profile"})
        .out_profiled()
        .answer_shares("HAC")
    )
    none = shares[shares["answer"] == "0"].set_index("profile")
    assert none["share"][["Low", "Medium", "High"]].round(3).tolist() == [0.664, 0.194, 0.158]
    assert none["side"][["Low", "Medium", "High"]].tolist() == [0, 1, 1]
    assert shares.groupby("profile")["share"].sum().tolist() == pytest.approx([1, 1, 1])


def test_rules_follow_unordered_falling_and_u_shaped_answers_and_skip_noise():
    frame = planted(3000)
    frame["insulation_mm"] = 70 - 10 * frame.pop("rooms")
    session = session_with(frame)
    session.profile_settings = ProfileSettings("equal")
    session.choose_questions(["heating", "insulation_mm", "age", "door"])
    book = session.out_profiled().rules
    breaking = {(one.rule.profile, one.rule.question): frame[one.breaking] for one in book.rules}
    assert set(breaking["Low", "heating"]["heating"]) >= {"electric"}
    assert "electric" not in set(breaking["High", "heating"]["heating"])
    assert breaking["High", "insulation_mm"]["insulation_mm"].min() >= 30
    assert np.abs(breaking["Low", "age"]["age"] - 50).min() > 10
    assert np.abs(breaking["High", "age"]["age"] - 50).max() < 25
    assert finding(book, "no-rule").columns == ("door",)


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (Rule("Huge", "rooms", "1"), 'no profile "Huge"'),
        (Rule("High", "kwh", "1"), "kwh has the role consumption"),
        (Rule("High", "heating", "peat"), 'no answer "peat"'),
        (Rule("High", "rooms", " "), "has no answers"),
    ],
)
def test_a_bad_rule_is_refused_by_name(rule, words):
    session = session_with(planted(200))
    session.flag_settings = FlagSettings(rules=(rule,))
    with pytest.raises(InputError, match=words):
        session.out_profiled()
