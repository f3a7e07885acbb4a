"""Bring in replicate weights, for a survey that has a weight."""

import streamlit as st

from engine import Session
from pages.shared import show
from pages.shared.loading import get_survey_token
from pages.shared.uploads import load_once, uploader

_METHODS = {"brr": "BRR", "jackknife": "Jackknife"}


def replicate_loader(session: Session) -> None:
    state, weights = st.session_state, session.survey.weights
    if not weights:
        return

    def apply() -> None:
        show.attempt("replicates", lambda: session.set_replication(state.replicate_method, state.fay))

    state.replicate_method, state.fay = session.replication.method, session.replication.fay
    with st.expander("Replicate weights"):
        st.markdown(show.plain(weights.errors))
        # Another survey gets an empty uploader.
        name = f"replicates {get_survey_token()}"
        if upload := uploader(name, "A table with the household id and a column for each replicate"):
            load_once("replicates", upload.key, lambda: session.load_replicates(upload.source))
        with st.container(horizontal=True):
            found, title = "Read from the weights", _METHODS.__getitem__
            st.selectbox("Made by", list(_METHODS), None, title, "replicate_method", on_change=apply, placeholder=found)
            st.number_input("Fay's coefficient", 0.0, 0.99, None, 0.1, key="fay", on_change=apply, placeholder=found)
        show.refusal("replicates")
