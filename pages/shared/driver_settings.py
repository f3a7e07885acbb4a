"""Widgets for the drivers' model: its questions, the form of its numbers, and each question's reference answer."""

from dataclasses import replace

import streamlit as st

from engine import Session
from engine.drivers.results import Drivers
from engine.drivers.settings import NUMBER_FORMS
from pages.shared import show
from pages.shared.questions import question_picker
from pages.shared.view_state import bind_required_option, get_store


def driver_settings(session: Session) -> None:
    state = st.session_state

    def apply() -> None:
        session.driver_settings = replace(session.driver_settings, numbers=state.number_form)

    def clear_references() -> None:
        session.driver_settings = replace(session.driver_settings, references=())

    question_picker(session, "None chosen: all of a short survey, or those that RFE keeps")
    state.number_form, title = session.driver_settings.numbers, NUMBER_FORMS.__getitem__
    st.segmented_control(
        "Numbers", list(NUMBER_FORMS), format_func=title, required=True, key="number_form", on_change=apply
    )
    if session.driver_settings.references:
        st.button("Go back to the default references", on_click=clear_references, icon=":material/undo:")
        if state.number_form == "linear":
            st.caption("A number whose reference band you chose stays in bands.")


def reference_picker(session: Session, drivers: Drivers) -> None:
    state, current = st.session_state, drivers.references
    if not current:
        return
    with st.container(horizontal=True):
        binding = bind_required_option(get_store("survey"), "reference question", current)
        question = st.selectbox("Change the reference answer of", format_func=show.title, **binding)
        state.reference = current[question]
        st.selectbox(
            "Reference answer",
            drivers.answers[question],
            key="reference",
            on_change=lambda: session.choose_reference(question, state.reference),
        )
