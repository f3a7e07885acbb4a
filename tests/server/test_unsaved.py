"""Which work counts as unsaved."""

from dataclasses import replace

import pytest

from engine import Session
from pages.server.unsaved import has_unsaved_work
from pages.shared.state import export_study
from tests.support import as_bytes, planted, session_with


def test_the_sample_is_unsaved_only_once_it_is_changed():
    session = Session()
    session.load_sample()
    session.complete_sample()
    session.load_sample_lists()
    assert not has_unsaved_work(session)
    session.edit(roles={session.survey.questions[0].name: "ignored"})
    assert has_unsaved_work(session)


@pytest.mark.parametrize(
    "change_session",
    [
        pytest.param(lambda session: session.edit(roles={"age": "ignored"}), id="edit"),
        pytest.param(lambda session: session.load(as_bytes(planted(310)), session.survey.name), id="survey"),
        pytest.param(lambda session: session.load_table("families", b"id,size\n1,2\n2,3\n"), id="table"),
        pytest.param(lambda session: session.choose_questions(["age"]), id="questions"),
        pytest.param(lambda session: session.choices.update(price=0.2), id="choice"),
        pytest.param(lambda session: setattr(session, "seed", 1), id="seed"),
        pytest.param(
            lambda session: setattr(session, "contact_settings", replace(session.contact_settings, size=7)),
            id="setting",
        ),
    ],
)
def test_work_is_unsaved_before_an_export_and_after_a_change(change_session):
    session = session_with(planted(300))
    assert has_unsaved_work(session)
    export_study(session)
    session.profiles()
    assert not has_unsaved_work(session)
    change_session(session)
    assert has_unsaved_work(session)
