"""The recommender for a building's log."""

from collections.abc import Callable
from dataclasses import replace

import pandas as pd
import streamlit as st

from engine import InputError, RecommenderSettings, Session
from engine.charts.recommender import over_time, savings_bars
from engine.intake.vocabulary import SENSORS
from engine.problems import amount
from engine.recommender.building import BuildingRecommender
from engine.recommender.paper import sensor_kinds
from engine.recommender.settings import DEFUZZIFIERS, PAPER
from pages.shared import rule_editing, show
from pages.shared.log_loading import log_loader
from pages.shared.simulator import simulator
from pages.shared.state import remembered
from pages.shared.view_state import bind_required_option, bind_value, get_store

_METHODS = {None: "Fitted to this building", PAPER: "As in the paper"}
_MOST_DAYS = 20
_STARTING_PRICE = 0.2


def view(session: Session) -> None:
    session.complete_sample()
    # The loader keeps its place on the page, or its uploader would be emptied once the log is read.
    title = show.plain(session.log.headline) if session.has_log else "This page needs a building's log, or the sample"
    with st.expander(title, expanded=not session.has_log, icon=":material/upload_file:"):
        log_loader(session)
    if not session.has_log:
        return
    show.findings(session.log.findings)
    try:
        with show.progress("Learning the rules") as report:
            result = session.building_recommender(progress=report)
    except InputError as problem:
        show.error(problem)
        _training(session)
        return
    show.answer(result.headline)
    st.caption(show.plain(result.verdict))
    show.findings(one for one in result.findings if one.code != "row-note")
    simulator(result)
    show.tabs("building", TABS, session, result)


def _over_time(session: Session, result: BuildingRecommender) -> None:
    first, last = (one.date() for one in result.log.span)
    days = (first, last)
    if first < last:
        binding = bind_value(get_store("log"), f"days shown {first} {last}", days)
        days = st.slider("Days shown", first, last, format="YYYY-MM-DD", **binding)
    table = result.table[
        result.table["time"].between(pd.Timestamp(days[0]), pd.Timestamp(days[1]) + pd.Timedelta(days=1))
    ]
    show.chart(over_time(table, result.system.unit, result.learnt_span), "Actual against recommended use")
    show.findings(one for one in result.findings if one.code == "row-note")
    show.download(result.table, "Recommended use", "Every reading as CSV")


def _savings(session: Session, result: BuildingRecommender) -> None:
    with st.container(horizontal=True):
        binding = bind_required_option(get_store("log"), "savings grouping", result.groupings)
        by = st.segmented_control("By", required=True, format_func=str.title, **binding)
        start = session.circumstances.price_per_kwh or _STARTING_PRICE
        price = st.number_input(
            "Price of a kWh", 0.001, 1e8, step=0.01, format="%g", width=160, **remembered("log_price", start)
        )
    savings = result.savings(by, price)
    if savings.empty:
        return
    ranked, total = savings.sort_values("above_target_kwh", ascending=False), savings.iloc[:, 1:].sum()
    st.markdown(
        f"The {by} with most to save is **{ranked[by].iloc[0]}**. Over the whole log, use above the target is "
        f"{amount(total['above_target_kwh'])} kWh, costing {amount(total['above_target_cost'])}. That is a ceiling, "
        "since nobody is at their best all the time."
    )
    left, right = st.columns([3, 2], gap="large")
    with left:
        show.chart(savings_bars(ranked.head(_MOST_DAYS) if by == "day" else savings), "Use above the target")
    with right:
        titles = {
            "above_target_kwh": "Above target (kWh)",
            "above_typical_kwh": "Above typical (kWh)",
            "above_target_cost": "Cost",
        }
        show.table(ranked, "Savings", {name: show.number(title, "%,.1f") for name, title in titles.items()})


def _learning(session: Session, result: BuildingRecommender) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _training(session)
    with right:
        if result.settings.add:
            _cost_of_adding(session, result)
        errors = {"mean_error": show.number(f"Mean error ({result.system.unit})", "%.4g")}
        show.table(result.judgement.table, "Errors", errors)
        if not result.settings.preset:
            st.caption("What each input gains in validation, on later stretches of the time that was learnt from")
            show.table(result.selection, "Inputs", {"gain": show.number("Gain", "percent")})
    if result.settings.preset:
        st.caption("The paper's Table 2, on this log and as published. Its features count the four output terms too.")
        shares = {
            name: show.number(name.replace("_", " ").capitalize(), "percent")
            for name in ("accuracy", "published_accuracy")
        }
        show.table(result.selection, "Table 2", shares)


def _cost_of_adding(session: Session, result: BuildingRecommender) -> None:
    without, unit = session.building_recommender(replace(result.settings, add=())).judgement, result.system.unit
    if without.answered and result.judgement.answered:
        errors = f"from {amount(without.error, 4)} to {amount(result.judgement.error, 4)} {unit}"
        st.markdown(f"The added inputs move the mean error on later time {errors}.")


def _training(session: Session) -> None:
    now, log = session.log_settings, session.log
    first, last = (one.date() for one in log.span)
    with st.form(f"training {log.digest} {now}", border=False):
        preset = st.radio(
            "Method", list(_METHODS), list(_METHODS).index(now.preset), _METHODS.__getitem__, horizontal=True
        )
        period = st.date_input(
            "Days to learn from; 70% of the log if empty", list(now.period or ()), first, last, format="YYYY-MM-DD"
        )
        add = st.multiselect(
            "Sensors to add, even if they do not help", [one.name for one in log.sensors], now.add, placeholder="None"
        )
        defuzzifier = st.selectbox("Defuzzifier", DEFUZZIFIERS, DEFUZZIFIERS.index(now.defuzzifier))
        kinds = sensor_kinds(log.sensors, now.sensors)
        edited = st.expander("Kinds of sensor, for the paper's method").data_editor(
            pd.DataFrame({"column": list(kinds), "kind": list(kinds.values())}, dtype="str"),
            hide_index=True,
            disabled=["column"],
            column_config={
                "column": "Column",
                "kind": st.column_config.SelectboxColumn("Kind", options=[*SENSORS, "none"], required=True),
            },
        )
        if not st.form_submit_button("Learn again"):
            return
        try:
            session.log_settings = RecommenderSettings(
                preset,
                tuple(add),
                (period[0], period[-1]) if period else None,
                sensors=tuple((name, kind) for name, kind in edited.to_numpy()) if preset else now.sensors,
                defuzzifier=defuzzifier,
            )
        except InputError as problem:
            show.error(problem)
        else:
            st.rerun()


TABS: dict[str, Callable[[Session, BuildingRecommender], None]] = {
    "Over time": _over_time,
    "Where to save": _savings,
    "Rules": rule_editing.rules,
    "Terms": rule_editing.terms,
    "Learning": _learning,
}
