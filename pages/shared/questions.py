"""The widget for the questions that the user has settled on."""

import streamlit as st

from engine import Session
from pages.shared import show


def question_picker(session: Session, otherwise: str) -> None:
    state = st.session_state
    with show.stopping_on_error():
        names = [question.name for question in session.selection_settings.questions_in(session.survey)[0]]
    state.chosen_questions = [name for name in session.chosen_questions if name in names]
    st.multiselect(
        "Your questions",
        names,
        format_func=show.title,
        key="chosen_questions",
        on_change=lambda: session.choose_questions(state.chosen_questions),
        placeholder=otherwise,
        wrap=True,
    )
