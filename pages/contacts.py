"""Whom to contact, for the purpose that the manager picks."""

from functools import partial

import streamlit as st

from engine import ContactSettings
from engine.export.tables import excel_bytes
from engine.problems import counted
from engine.service.settings import EFFICIENCY, PURPOSES
from pages.shared import show
from pages.shared.loading import ready_session
from pages.shared.picking import household_list
from pages.shared.uploads import empty_uploaders, load_once, uploader
from pages.shared.view_state import get_store

_LIST_FINDING_CODES = ("excluded-ids", "short-list", "control-group")
_MAX_UNFOLDED_FINDINGS = 2
_COLUMNS = {
    "rank": st.column_config.NumberColumn("Rank", width=50),
    "reported": st.column_config.CheckboxColumn("Reported"),
    "probability": show.number("Chance", "percent", "Of hardship, among households like it"),
    "score": show.number("Score", "%.1f", "Larger is more unusual"),
    "excess_kwh": show.number("Excess (kWh)", "%,.0f"),
    "excess_cost": show.number("Excess cost", "%,.0f"),
    "reasons": st.column_config.TextColumn("Reasons", width=640),
    **dict.fromkeys(("burden_low", "burden_high", "actual", "expected", "target")),
}

st.title("Contact list", anchor=False)
session, state = ready_session(needs_target=False), st.session_state
now = session.contact_settings


def apply() -> None:
    # Only an efficiency campaign has a control group. Its size is held in the view state during another purpose.
    store = get_store("survey")
    if now.purpose == EFFICIENCY:
        store["control size"] = state.control
    control = store.get("control size", 0) if state.purpose == EFFICIENCY else 0
    session.contact_settings = ContactSettings(state.purpose, state.list_size, control)


def stop_excluding(list_name: str) -> None:
    session.remove_exclusion_list(list_name)
    empty_uploaders("excluded")


state.update(purpose=now.purpose, list_size=now.size, control=now.control)
left, right = st.columns([3, 2], gap="large")
left.radio(
    "What is the contact for? Each purpose needs different households",
    list(PURPOSES),
    None,
    lambda name: name.replace("-", " ").capitalize(),
    key="purpose",
    on_change=apply,
    captions=list(PURPOSES.values()),
)
with right:
    with st.container(horizontal=True):
        st.number_input("How many to contact", 1, step=50, key="list_size", on_change=apply)
        if now.purpose == EFFICIENCY:
            meaning = "This many more are drawn at random and not contacted, to measure the campaign against."
            st.number_input("Control group", 0, step=50, key="control", on_change=apply, help=meaning)
    with st.expander("Leave out a list of ids"):
        if upload := uploader("excluded", "Such as those who opted out, or were contacted last year. Lists add up"):
            load_once("excluded", upload.key, partial(session.exclude_ids, upload.source, upload.name))
    for list_name, ids in session.exclusion_lists.items():
        with st.container(horizontal=True, vertical_alignment="center", gap="small"):
            st.caption(show.plain(f"Leaving out {counted(len(ids), 'id')} from {list_name}."))
            st.button(
                "Stop leaving out",
                key=f"stop excluding {list_name}",
                on_click=stop_excluding,
                args=(list_name,),
                type="tertiary",
                icon=":material/close:",
            )
if now.purpose is None:
    st.stop()

with show.stopping_on_error(), show.progress("Ranking the households") as report:
    result = session.contacts(progress=report)
show.answer(result.headline)
# Findings on the list itself come first. All but a few of the others are folded, to keep the list near the top.
list_findings = [finding for finding in result.findings if finding.code in _LIST_FINDING_CODES]
other_findings = [finding for finding in result.findings if finding.code not in _LIST_FINDING_CODES]
other_findings.sort(key=lambda finding: not finding.warning)
show.findings([*list_findings, *other_findings], most=len(list_findings) + _MAX_UNFOLDED_FINDINGS)
household_list(result.table, "Contact list", _COLUMNS, row_height=84, height=460)
with st.container(horizontal=True):
    sheets = {"Contact": result.table} | ({"Control group": result.control} if len(result.control) else {})
    show.download(result.table, "Contact list", "The list as CSV")
    show.file(lambda: excel_bytes(sheets), "Contact list.xlsx", "The list as Excel")
    if len(result.control):
        show.download(result.control, "Control group", "The control group as CSV")
