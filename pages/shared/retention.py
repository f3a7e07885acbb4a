"""What every analyst's page shows about the browser's work: Start again, notices of loss, and the leave warning."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine import Session
from engine.problems import counted
from pages.server.application import Server
from pages.server.browser_middleware import BROWSER_ID_HEADER, PREVIOUS_TAB_HEADER
from pages.server.cookies import get_status_cookie_name, has_status_from_other_process
from pages.server.limits import Limits
from pages.server.streamlit_internals import get_current_tab
from pages.server.work import LossReason, Work, WorkKey
from pages.shared import show
from pages.shared.state import GENERATION_KEY, current_session, export_study, replace_session

# Long enough not to fire in practice, and within the 32-bit milliseconds of a browser's timer.
_AUTO_RERUN_INTERVAL = "7D"
_LEAVE_WARNING_SCRIPT = Path(__file__).with_name("leave_warning.js").read_text(encoding="utf-8")
_CONFIRMING_KEY = "confirming start again"


@st.fragment(run_every=_AUTO_RERUN_INTERVAL)
def enable_rerun_on_reconnection() -> None:
    """Streamlit's page requests a run after reconnecting only if it has a timed fragment.

    Without that run, the new connection would have no downloads, callbacks or fragments behind the page.
    """


@contextmanager
def hold_browser_work(
    server: Server, user_id: str | None, toolbar: DeltaGenerator, notices: DeltaGenerator
) -> Iterator[None]:
    """Attach the browser's work to this tab and draw its controls, or stop the page if another tab has it."""
    with notices:
        work = _claim_work(server, user_id)
    tab = get_current_tab()
    generation = st.session_state.get(GENERATION_KEY)
    if generation != work.generation:
        work.generation = generation
        tab.release_widgets()
        server.sweeper.request_collection()
    with toolbar:
        is_start_requested = st.button("Start again", key="start-again", type="tertiary", icon=":material/restart_alt:")
        _draw_leave_warning(work)
    with notices:
        _draw_notices(work, server.store.limits)
        _confirm_start_again(work, is_start_requested)
    try:
        yield
    finally:
        # The page may have loaded or fitted something, so the sweeper must measure the work again.
        work.last_active_at = time.monotonic()


def _claim_work(server: Server, user_id: str | None) -> Work:
    headers = st.context.headers
    tab = get_current_tab()
    if not (tab.is_connected and BROWSER_ID_HEADER in headers):
        st.stop()
    work = server.store.claim_work(
        WorkKey(browser_id=headers[BROWSER_ID_HEADER], user_id=user_id),
        tab,
        previous_tab_id=headers.get(PREVIOUS_TAB_HEADER) or None,
        take_over=bool(st.session_state.get("continue-here")),
        had_work_before_restart=has_status_from_other_process(st.context.cookies, headers.get("host", "")),
    )
    if work is None:
        show.need("Wattlens was opened in another tab of this browser, and your work moved there. Nothing is lost.")
        st.button("Continue in this tab", key="continue-here", type="primary")
        st.stop()
    if work.loss_reason and GENERATION_KEY not in st.session_state:
        # The page may still show files and values that belonged to the lost work.
        replace_session(Session())
    return work


def _draw_leave_warning(work: Work) -> None:
    cookie_name = get_status_cookie_name(st.context.headers.get("host", ""))
    # The script runs again whenever the markup changes, and then has the cookie refreshed.
    status = f"{work.has_data} {work.is_unsaved}"
    marker = f'<span id="leave-warning" data-cookie="{cookie_name}" data-status="{status}"></span>'
    st.html(f"{marker}<script>{_LEAVE_WARNING_SCRIPT}</script>", unsafe_allow_javascript=True, width="content")


def _draw_notices(work: Work, limits: Limits) -> None:
    if work.has_data:
        work.loss_reason = None
    if work.loss_reason:
        sentence = _describe_loss(work.loss_reason, limits)
        st.warning(f"{sentence} Upload your saved study or your files to carry on.", icon=":material/history:")
    if work.has_rejected_upload:
        work.has_rejected_upload = False
        st.error("The server does not have enough free memory for that file. Your work is unchanged.")


def _describe_loss(reason: LossReason, limits: Limits) -> str:
    match reason:
        case LossReason.EXPIRED:
            duration = counted(max(1, round(limits.retention_seconds / 60)), "minute")
            return f"Your earlier work has expired: it is kept for {duration} after you leave."
        case LossReason.OUT_OF_MEMORY:
            return "Your earlier work was dropped because the server ran short of memory."
        case LossReason.SERVER_RESTARTED:
            return "Your earlier work is gone because the server was restarted."


def _confirm_start_again(work: Work, is_requested: bool) -> None:
    """The question is inline because the reruns of a running comparison would close a dialog."""
    state = st.session_state
    if is_requested and not work.is_unsaved:
        _start_again(work)
    if is_requested:
        state[_CONFIRMING_KEY] = True
    if not state.get(_CONFIRMING_KEY):
        return
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        st.markdown("**Starting again discards any work that you have not saved.**")
        show.file(partial(export_study, current_session()), "my-study.wattlens", "Save it first")
        st.button("Keep working", on_click=state.pop, args=(_CONFIRMING_KEY, None))
        if st.button("Discard my work", type="primary"):
            _start_again(work)


def _start_again(work: Work) -> None:
    work.loss_reason = None
    replace_session(Session())
    st.rerun()
