"""Say what was kept and what was reset when one survey was loaded over another."""

import streamlit as st

from engine import Session
from engine.problems import listing
from engine.workspace import SurveyReplacement
from pages.shared import show

_MAX_LISTED = 20


def show_survey_replacement(session: Session) -> None:
    def dismiss() -> None:
        session.survey_replacement = None

    def reset() -> None:
        session.reset_survey()

    replacement = session.survey_replacement
    sentences = _describe_replacement(session, replacement) if replacement else []
    if not replacement or not sentences:
        return
    with st.container(border=True):
        st.markdown(show.plain(" ".join(sentences)))
        with st.container(horizontal=True):
            st.button("Dismiss", on_click=dismiss)
            if replacement.is_same_survey:
                st.button("Reset them", on_click=reset)


def _describe_replacement(session: Session, replacement: SurveyReplacement) -> list[str]:
    customizations = listing(replacement.customizations, _MAX_LISTED)
    if replacement.is_same_survey:
        return [f"This is the survey that was already loaded. Kept: {customizations}."] if customizations else []
    sentences = []
    if customizations:
        sentences.append(f"{replacement.previous_name} was replaced. Reset with it: {customizations}.")
    carried_over = []
    if session.has_own_readings:
        carried_over.append(f"the readings in {session.readings.name}")
    if session.has_own_log:
        carried_over.append(f"the log in {session.log.name}")
    if carried_over:
        sentences.append(f"Still loaded: {listing(carried_over)}.")
    if list_names := list(session.exclusion_lists):
        sentences.append(
            f"Contact lists still leave out the ids in {listing(list_names)}; the Contact list page can change that."
        )
    return sentences
