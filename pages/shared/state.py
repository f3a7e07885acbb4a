"""The browser session's `Session`, and widgets whose values are kept in it, so that a saved study has them."""

import time
from typing import Any

import streamlit as st

from engine import Session
from pages.server.unsaved import mark_saved, read_revision
from pages.server.work import SESSION_KEY

# Its value is part of each uploader's key, so a new value empties the uploaders, even after a server restart.
GENERATION_KEY = "studies opened"


def current_session() -> Session:
    if SESSION_KEY not in st.session_state:
        st.session_state[SESSION_KEY] = Session()
    session: Session = st.session_state[SESSION_KEY]
    return session


def remembered(key: str, start: object = None) -> dict[str, Any]:
    """Return the arguments that make a widget show its kept value, and keep a new one."""
    state, choices = st.session_state, current_session().choices
    state[key] = choices.get(key, start)
    return {"key": key, "on_change": lambda: choices.update({key: state[key]})}


def replace_session(session: Session) -> None:
    """Swap in `session`, and reset every widget and every other session-state value. The caller reruns the page."""
    state = st.session_state
    if SESSION_KEY in state:
        state[SESSION_KEY].stop()
    mark_saved(session, read_revision(session))
    state.clear()
    state.update({SESSION_KEY: session, GENERATION_KEY: time.time_ns()})


def export_study(session: Session) -> bytes:
    """Return the study file's bytes, and record that the work is saved. Safe to call off the script thread."""
    # Read first, so that a change made during the export counts as unsaved.
    revision = read_revision(session)
    study = session.saved()
    mark_saved(session, revision)
    return study
