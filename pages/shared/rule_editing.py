"""Read a recommender's rules and terms, change them, and see what that does to the error."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from engine import InputError, RuleEdits, Session, TermEdit
from engine.charts.recommender import term_curves
from engine.export.documents import rules_json
from engine.intake.answers import typed_number
from engine.problems import amount
from engine.recommender.analysis import Recommender
from pages.shared import show
from pages.shared.view_state import bind_required_option, get_store


def rules(session: Session, result: Recommender) -> None:
    system = result.system
    _effect(session, result)
    with st.form(f"rules {hash(system.base)}", border=False):
        edited = st.data_editor(
            system.rule_table,
            hide_index=True,
            disabled=["rule", "says"],
            row_height=66,
            column_config={
                "rule": st.column_config.NumberColumn("Rule", width=50),
                "on": st.column_config.CheckboxColumn("On", width=50),
                "says": st.column_config.TextColumn("What it says", width=900),
            },
        )
        if st.form_submit_button("Apply"):
            _apply(session, result, replace(system.edits, off=frozenset(edited["rule"][~edited["on"]])))
    with st.container(horizontal=True):
        show.file(lambda: system.text, "Rules.txt", "The rules as text")
        show.file(lambda: rules_json(system), "Rules.json", "The rules and terms as JSON")


def terms(session: Session, result: Recommender) -> None:
    system, table = result.system, result.system.term_table
    _effect(session, result)
    left, right = st.columns(2, gap="large")
    with left:
        binding = bind_required_option(get_store("session"), "term variable", table["variable"].unique())
        name = st.selectbox("Variable", format_func=system.title, **binding)
        show.chart(term_curves(system.curves(name), system.title(name)), "A variable's terms")
    own = table[table["variable"] == name].drop(columns="variable")
    with right, st.form(f"terms {name} {hash(system.base)}", border=False):
        edited = st.data_editor(
            own,
            hide_index=True,
            disabled=["term"],
            column_config={
                "term": "Term",
                "shape": st.column_config.SelectboxColumn(
                    "Shape", options=["triangle", "trapezoid", "z", "s"], required=True
                ),
                "points": st.column_config.TextColumn(
                    "Points", help="From left to right, with spaces between", width=220
                ),
            },
        ).fillna("")
        if st.form_submit_button("Apply"):
            changed = edited[(edited != own).any(axis=1)]
            _apply(session, result, _with_terms(system.edits, name, changed))
    with right:
        show.download(table, "Terms")


def _with_terms(edits: RuleEdits, variable: str, rows: pd.DataFrame) -> RuleEdits:
    terms = (
        TermEdit(variable, term, shape, tuple(typed_number(one.strip(",;")) for one in points.split()))
        for term, shape, points in rows.to_numpy()
    )
    return replace(edits, terms=(*edits.terms, *terms))


def _apply(session: Session, result: Recommender, edits: RuleEdits) -> None:
    try:
        session.edit_rules(result, edits)
    except InputError as problem:
        show.error(problem)
    else:
        st.rerun()


def _effect(session: Session, result: Recommender) -> None:
    if result.system.edits == RuleEdits():
        return
    before, after = replace(result, system=result.system.edited(RuleEdits())).judgement, result.judgement
    silent = f" They leave {after.rows - after.answered:,} of those rows with no answer." * (
        after.answered < after.rows
    )
    errors = f"from {amount(before.error)} to {amount(after.error)} {result.system.unit}"
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"Your edits move the mean error on unseen rows {errors}.{silent}" if after.answered else result.verdict
        )
        st.button("Undo my edits", on_click=session.edit_rules, args=(result, RuleEdits()), icon=":material/undo:")
