"""Widgets that serve any selector, built from what it declares: its settings and its path."""

from dataclasses import fields, replace

import streamlit as st

from engine import SelectionSettings, Session
from engine.analyses import MOST_SEED
from engine.charts import selection as charts
from engine.problems import counted, listing
from engine.selection.contract import Curve
from engine.selection.registry import EVERYTHING
from engine.selection.results import MethodResult
from engine.selection.settings import possible_outcomes
from pages.shared import show


def selection_settings(session: Session) -> None:
    state, survey, settings = st.session_state, session.survey, session.selection_settings

    def apply() -> None:
        locked = tuple(name for name in state.locked if name != state.outcome)
        barred = tuple(name for name in state.barred if name not in locked)
        session.selection_settings = SelectionSettings(state.outcome, locked, barred)

    questions = [question.name for question in survey.questions]
    state.update(outcome=settings.outcome, locked=list(settings.locked), barred=list(settings.barred))
    with st.expander("Lock in a question, bar one, or explain another outcome"), st.container(horizontal=True):
        free = [name for name in questions if name != state.outcome]
        st.multiselect("Lock in", free, format_func=show.title, key="locked", on_change=apply, placeholder="None")
        st.multiselect(
            "Bar",
            [name for name in questions if name not in state.locked],
            format_func=show.title,
            key="barred",
            on_change=apply,
            placeholder="None",
        )
        st.selectbox(
            "Outcome",
            possible_outcomes(survey),
            None,
            show.title,
            key="outcome",
            on_change=apply,
            placeholder="The profile",
        )


def comparison_settings(session: Session) -> None:
    state = st.session_state

    def apply() -> None:
        session.seed = state.seed
        session.methods = tuple(
            replace(selector, **{one.name: state[f"{name} {one.name}"] for one in fields(selector)})
            for name, selector in EVERYTHING.items()
            if state[f"use {name}"]
        )

    chosen = EVERYTHING if session.methods is None else {one.name: one for one in session.methods}
    # A closed section draws no widgets, so that the answer comes sooner.
    section = st.expander("Methods and their settings", key="method settings", on_change="rerun")
    if not section.open:
        return
    with section:
        sides = (side for _ in range(0, len(EVERYTHING), 4) for side in st.columns(4, border=True))
        for side, (name, selector) in zip(sides, (EVERYTHING | chosen).items(), strict=False):
            state[f"use {name}"] = name in chosen
            side.checkbox(selector.title, key=f"use {name}", help=selector.summary, on_change=apply)
            for one in fields(selector):
                state[f"{name} {one.name}"], about = getattr(selector, one.name), one.metadata
                side.number_input(
                    about["label"],
                    about["least"],
                    about["most"],
                    format="%g" if one.type is float else None,
                    disabled=name not in chosen,
                    key=f"{name} {one.name}",
                    on_change=apply,
                )
        state.seed = session.seed
        meaning = "Decides the folds, the forests and the clusterings. The same seed gives the same result."
        st.number_input("Seed", 0, MOST_SEED, key="seed", help=meaning, width=220, on_change=apply)


def method_path(method: MethodResult) -> None:
    selection, title = method.selection, method.selector.title
    if selection is None:
        st.markdown(show.plain(method.error or "Still running."))
        return
    names = f": {listing(list(map(show.title, selection.selected)), 30)}" if selection.selected else ""
    st.markdown(show.plain(f"{method.selector.summary} It kept {counted(len(selection.selected), 'question')}{names}."))
    curves = [part for part in selection.path if isinstance(part, Curve)]
    sides = iter(st.columns(len(curves)) if curves else ())
    for part in selection.path:
        with next(sides) if isinstance(part, Curve) else st.container():
            show.chart(charts.path(part, selection, title, show.title), part.measure)
    show.findings(selection.findings)
    show.table(selection.table, f"{title} path")
