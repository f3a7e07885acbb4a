import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine import InputError, RiskSettings, RuleEdits, Session
from engine.intake import vocabulary
from engine.recommender import induction
from tests.intake.saving import workbook, zipped
from tests.study.making import full_study
from tests.support import planted

VERSION_1 = Path(__file__).with_name("version-1.wattlens")


@pytest.fixture(scope="module")
def original():
    return full_study()


def tables_of(session):
    return [
        session.survey.overview(),
        session.profiles().table,
        session.compare().leaderboard().drop(columns="seconds"),
        session.drivers().odds,
        session.out_profiled().table(),
        session.household_recommender().table,
        session.building_recommender().table,
        session.forecast().table(),
        session.portfolio().table,
        session.risk().summary,
        session.contacts().both,
    ]


def test_a_reopened_study_gives_the_same_results_and_saves_the_same_bytes(original):
    reopened = Session.open(saved := original.saved())
    assert reopened.saved() == saved
    for ours, theirs in zip(tables_of(reopened), tables_of(original), strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
    assert reopened.survey.findings == original.survey.findings
    assert {Path(name).suffix for name in zipfile.ZipFile(io.BytesIO(saved)).namelist()} == {".json", ".parquet"}


def test_a_version_1_file_opens_whole(original):
    session = Session.open(VERSION_1)
    survey = session.survey
    assert (session.seed, survey.name, survey.rows, survey.file_rows[0]) == (7, "synthetic.csv", 300, 3)
    assert (survey.role("street_m"), survey.title("pets"), survey.columns["pets"].texts) == (
        "ignored",
        "Keeps a pet",
        ("Yes", "No"),
    )
    assert (survey.special_codes["age"], survey.columns["door"].texts) == ((80,), ("red", "green", "blue"))
    assert survey.weights.replicates.shape == (8, 300)
    assert (len(session.readings.ids), len(session.temperature.celsius), len(session.log.use)) == (12, 912, 480)
    assert {use: one.name for use, one in session.tables.items()} == {
        "families": "queue.csv",
        "excluded": "opted out.txt",
    }
    kept = [name for name in vars(original) if name.endswith("_settings") and name[0] != "_"]
    for name in [*kept, "driver_settings", "circumstances", "methods", "choices", "weather", "chosen_questions"]:
        assert getattr(session, name) == getattr(original, name), name
    assert session.household_recommender().system.edits == RuleEdits(frozenset({2}))
    assert session.building_recommender().system.edits.terms[0].points == (40, 50, 60)


def test_roles_and_edited_rules_hold_though_a_later_release_would_find_others(original, monkeypatch):
    saved, rules = original.saved(), original.household_recommender().system.text
    monkeypatch.setattr(vocabulary, "INCOME", vocabulary.KWH)
    monkeypatch.setattr(induction, "MOST_RULES", 2)
    reopened = Session.open(saved)
    assert reopened.survey.role("income") == "income"
    assert reopened.household_recommender().system.text == rules


def with_document(change):
    archive = zipfile.ZipFile(VERSION_1)
    members = {name: archive.read(name) for name in archive.namelist()}
    change(document := json.loads(members["study.json"]))
    return zipped(**members | {"study.json": json.dumps(document)})


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (lambda: with_document(lambda one: one.update(version=2, novelty=1)), "format 2, .* upgrade Wattlens"),
        (lambda: with_document(lambda one: one["settings"].update(seed="__import__('os')")), "damaged"),
        (lambda: with_document(lambda one: one["tables"].update(ghost=one["tables"]["log"])), "damaged"),
        (lambda: VERSION_1.read_bytes()[:-200], "cut short"),
        (lambda: workbook(Data=planted(40)), "not a Wattlens study"),
        (lambda: b"", "not a Wattlens study"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(data, words):
    with pytest.raises(InputError, match=words):
        Session.open(data())


def test_any_changed_byte_is_refused_or_changes_nothing():
    whole, rng, refused = VERSION_1.read_bytes(), np.random.default_rng(0), 0
    expected = Session.open(whole).saved()
    for place in rng.integers(0, len(whole), 150).tolist():
        try:
            assert Session.open(whole[:place] + bytes([whole[place] ^ 0x21]) + whole[place + 1 :]).saved() == expected
        except InputError:
            refused += 1
    assert refused > 130


def test_a_failed_save_leaves_the_old_study(original, tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "study.wattlens").write_bytes(b"old")
    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        original.save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (b"old", [path])


def test_a_setting_that_could_not_be_read_back_is_refused_when_saving():
    (session := Session()).risk_settings = RiskSettings(hardship="not a tuple")
    with pytest.raises(InputError, match="risk_settings"):
        session.saved()
