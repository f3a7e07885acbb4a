"""Widgets that correct a survey's columns. They always show the session's survey, never an edit that it refused."""

import re
from typing import Any

import streamlit as st

from engine import ProfileSettings, Session
from engine.intake.column import SINGLE_ROLES, Column, Kind, Role
from engine.intake.order import is_non_answer
from engine.problems import counted
from engine.profiles.classes import CLASS_COUNTS, CLUSTERINGS
from pages.shared import show
from pages.shared.view_state import bind_options, bind_value, get_store

_ROLE_HELP = (
    "Columns with the role feature or income are the questions. Derived, spend, sensitive and ignored columns "
    "enter no model."
)


def column_finder(session: Session) -> list[str]:
    """Return the columns that match a search, and offer to give them all one role."""
    state, total = st.session_state, len(session.survey.columns)

    def apply() -> None:
        show.attempt("columns", lambda: session.edit(roles=dict.fromkeys(names, state.role_for_all)))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        hint = "Words in a name, label, kind or role, or a pattern such as BTU*"
        binding = bind_value(get_store("survey"), "column search", "")
        text = st.text_input("Find columns", placeholder=hint, icon=":material/search:", width=480, **binding).strip()
        names = session.survey.search(text)
        if text and names:
            roles = [str(role) for role in Role if len(names) == 1 or role not in SINGLE_ROLES]
            role = st.selectbox("Role", roles, None, key="role_for_all", placeholder="Choose a role", width=190)
            st.button(f"Give it to {counted(len(names), 'column')}", on_click=apply, disabled=role is None)
    if text:
        st.caption(f"{len(names):,} of the {total:,} columns match.")
    return names


def column_editor(session: Session, names: list[str]) -> None:
    state, whole = st.session_state, session.survey.overview()
    overview = whole[whole["column"].isin(names)].reset_index(drop=True)
    # The grid's own edits go by row, so they must not outlive the list of rows.
    if state.get("editor_rows") != names:
        state.update(editor_rows=names, editor_version=state.get("editor_version", 0) + 1)
    version = state.editor_version

    def changes() -> dict[str, dict[str, str]]:
        edited: dict[int, dict[str, str | None]] = state.get(f"columns {version}", {}).get("edited_rows", {})
        return {
            field: {
                overview["column"].iloc[row]: cells[field] or ""
                for row, cells in edited.items()
                if field in cells and row < len(overview) and cells[field] != overview[field].iloc[row]
            }
            for field in ("role", "kind", "not_applicable")
        }

    def apply() -> None:
        changed = changes()
        codes = {name: re.findall(r"[^\s,;]+", text) for name, text in changed["not_applicable"].items()}
        show.attempt("columns", lambda: session.edit(roles=changed["role"], kinds=changed["kind"], codes=codes))

    # The grid keeps its own edits on top of the data. Where they no longer hold, a new key starts it afresh.
    if any(changes().values()):
        version = state.editor_version = version + 1
    show.refusal("columns")
    config = st.column_config
    st.data_editor(
        overview,
        key=f"columns {version}",
        on_change=apply,
        hide_index=True,
        height=min(36 * len(overview) + 38, 560),
        disabled=["column", "label", "why", "missing_share", "distribution"],
        column_config={
            "column": config.TextColumn("Column"),
            "label": config.TextColumn("Label", width=300),
            "kind": config.SelectboxColumn("Kind", options=[str(kind) for kind in Kind], required=True),
            "role": config.SelectboxColumn(
                "Role", options=[str(role) for role in Role], required=True, help=_ROLE_HELP
            ),
            "why": config.TextColumn("Why"),
            "missing_share": show.number("Missing", "percent"),
            "distribution": config.BarChartColumn("Distribution", y_min=0),
            "not_applicable": config.TextColumn(
                "Not-applicable codes", help="Numbers that are not values, such as -2."
            ),
        },
        alt="Columns with their kinds and roles",
    )
    show.download(whole.drop(columns="distribution"), "Columns")


def target_editor(session: Session) -> None:
    state, survey = st.session_state, session.survey

    def apply() -> None:
        show.attempt("target", lambda: session.choose_target(state.consumption_columns, state.profile_column))

    state.consumption_columns = [name for name in survey.columns if survey.role(name) is Role.CONSUMPTION]
    state.profile_column = next((column.name for column in survey.having(Role.PROFILE)), None)
    show.refusal("target")
    with st.container(horizontal=True):
        label = "Consumption in kWh: one column, or several months"
        st.multiselect(
            label, survey.able_to_be(Role.CONSUMPTION), key="consumption_columns", on_change=apply, placeholder="None"
        )
        label = "Ready-made profile, used in place of clustering"
        st.selectbox(
            label, survey.able_to_be(Role.PROFILE), None, key="profile_column", on_change=apply, placeholder="None"
        )


def clustering_picker(session: Session) -> None:
    state, now = st.session_state, session.profile_settings

    def apply() -> None:
        session.profile_settings = ProfileSettings(state.profile_method, state.classes)

    state.update(profile_method=now.method, classes=now.classes)
    with st.container(horizontal=True, gap="large"):
        titles = {name: one.title for name, one in CLUSTERINGS.items()}
        options: dict[str, Any] = {"required": True, "on_change": apply}
        st.segmented_control("Method", list(titles), format_func=titles.__getitem__, key="profile_method", **options)
        st.segmented_control("Number of profiles", CLASS_COUNTS, key="classes", **options)


def order_editor(session: Session, column: Column) -> None:
    """Let the user pick a column's answers from low to high. The order applies once all are picked."""
    answers = [column.label(level) for level in range(column.level_count) if not is_non_answer(column.label(level))]
    key = f"order {column.name}"
    store = get_store("survey")

    def apply() -> None:
        store[key] = st.session_state[key]
        if len(store[key]) == len(answers):
            session.edit(orders={column.name: store.pop(key)})

    label = "Change the order: pick every answer, from the lowest to the highest"
    binding = bind_options(store, key, sorted(answers))
    binding["on_change"] = apply
    st.multiselect(label, placeholder="Lowest first", width=560, **binding)
