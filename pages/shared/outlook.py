"""A forecast for one household, a group or everyone, with its settings and its backtest."""

from collections.abc import Callable, Sequence
from datetime import date

import streamlit as st

from engine import ForecastSettings, InputError, Session
from engine.analyses import FORECAST_PRICE
from engine.charts.forecast import errors_by_model, outlook
from engine.forecast.results import Forecast, Total
from engine.forecast.settings import HORIZONS, TITLES
from engine.intake.column import Kind
from engine.intake.survey import Survey
from engine.problems import counted
from engine.selection.groups import groupings
from pages.shared import show
from pages.shared.circumstances import ANSWERS_HELP
from pages.shared.picking import household_picker, open_household
from pages.shared.state import current_session, remembered
from pages.shared.view_state import bind_options, bind_required_option, bind_value, get_store

_WHO = ["Everyone", "A group", "One household"]
_FIGURES = {
    "title": "Model",
    "model": None,
    "wape": show.number("WAPE", "percent", "The sum of the errors over the sum of use"),
    "mape": show.number("MAPE", "percent", "It leaves out zeros, and small readings inflate it"),
    "rmse": show.number("RMSE (kWh)", "%.4g"),
    "r": show.number("R"),
}


def settings(session: Session) -> None:
    now, (first, last) = session.forecast_settings, (date.fromisoformat(str(one)) for one in session.readings.span)
    with (
        st.form(f"forecast {session.readings.digest} {now}", border=False),
        st.container(horizontal=True, vertical_alignment="bottom"),
    ):
        periods = list(HORIZONS)
        period = st.selectbox(
            "By", periods, periods.index(now.period) if now.period else None, placeholder="As the readings allow"
        )
        horizon = st.number_input("Periods ahead", 1, value=now.horizon, placeholder="28 days or 12 months")
        origin = (
            st.date_input("Start; after the readings if empty", None, first, last, format="YYYY-MM-DD")
            if now.origin is None
            else _kept_origin(now)
        )
        model = st.selectbox("Forecaster", list(TITLES), list(TITLES).index(now.model), TITLES.__getitem__)
        if st.form_submit_button("Forecast again"):
            show.attempt("forecast settings", lambda: _apply_settings(session, horizon, period, origin, model))
            st.rerun()
    show.refusal("forecast settings")


def _apply_settings(session: Session, horizon: int | None, period: str | None, origin: date | None, model: str) -> None:
    """Keep the settings only if they give a forecast, since the card and the report use them too."""
    requested = ForecastSettings(horizon, period, origin, model)
    with st.spinner("Backtesting"):
        session.forecast(requested)
    session.forecast_settings = requested


def _kept_origin(now: ForecastSettings) -> date | None:
    return now.origin if st.checkbox(f"Start at {now.origin}", value=True) else None


@st.fragment
def summary(result: Forecast) -> None:
    answer = st.container()
    choices, chart = st.columns([1, 3], gap="large")
    try:
        with choices:
            total = _chosen(result)
            in_money = total.price_per_kwh > 0 and st.toggle(
                "Show money", **bind_value(get_store("readings"), "in_money", False)
            )
            budget = _render_budget_input(total, in_money)
    except InputError as problem:
        with chart:
            show.error(problem)
        return
    with answer:
        show.answer(total.headline)
        if budget is not None:
            st.markdown(show.plain(total.budget_sentence(budget, in_money)))
    with chart:
        show.chart(outlook(total, in_money), "Past use and the forecast")
        with st.container(horizontal=True, vertical_alignment="center"):
            st.caption(show.plain(total.note))
            show.download(total.ahead, "Forecast", "This forecast as CSV")
            price = st.session_state.forecast_price or None
            show.download(lambda: result.table(price), "All forecasts", "Every household as CSV")


def _render_budget_input(total: Total, in_money: bool) -> float | None:
    span = f"the {counted(len(total.ahead), total.period)}"
    unit = "money" if in_money else "kWh"
    return st.number_input(
        f"A budget for {span} ({unit})",
        min_value=0.0,
        value=None,
        format="%g",
        placeholder="None",
        **bind_value(get_store("readings"), f"forecast budget in {unit}"),
    )


def _render_group_inputs(survey: Survey, question_names: Sequence[str]) -> dict[str, str]:
    """Return the chosen question and its answers. Each question keeps its own answers."""
    store = get_store("survey")
    name: str = st.selectbox(
        "Question", format_func=show.title, **bind_required_option(store, "forecast question", question_names)
    )
    column = survey.columns[name]
    key = f"forecast answers {name} {column.digest}"
    if column.kind is Kind.NUMBER:
        default = f"up to {column.label(len(column.scale) // 2)}"
        return {name: st.text_input("Answers", help=ANSWERS_HELP, **bind_value(store, key, default))}
    answers = st.multiselect("Answers", **bind_options(store, key, column.texts, column.texts[:1]))
    return {name: "; ".join(answers)}


def _chosen(result: Forecast) -> Total:
    ids, survey, household, where = result.readings.ids, result.survey, None, {}
    names = groupings(survey) if survey else []
    subjects = [subject for subject in _WHO if names or subject != "A group"]
    who = st.radio("For", **bind_required_option(get_store("readings"), "who", subjects)) if len(ids) > 1 else None
    if who == "One household":
        household = household_picker(None, ids[0])
        if not current_session().has_unrelated_readings and st.button("See everything about it"):
            open_household(household)
    elif who == "A group" and survey:
        where = _render_group_inputs(survey, names)
    price = st.number_input(
        "Price of a kWh",
        0.0,
        value=None,
        step=0.01,
        format="%g",
        placeholder="From the bills",
        **remembered(FORECAST_PRICE),
    )
    return result.total(household, where, price or None)


def _models(session: Session, result: Forecast) -> None:
    with show.progress("Backtesting every model") as report:
        table = result.comparison(report)
    if table.empty:
        st.markdown("The history is too short for a backtest.")
        return
    left, right = st.columns(2, gap="large")
    with left:
        show.chart(errors_by_model(table), "Each model's error")
    with right:
        show.table(table, "Backtest", _FIGURES, "content")
    st.caption(
        "On the later origins, which played no part in choosing the blend. Outliers are pulled in for training only."
    )


def _notes(session: Session, result: Forecast) -> None:
    show.findings(result.collect_findings(session.readings))
    st.caption(
        "The chart, the total and the cost use the average to expect, which is the column “mean” in the downloads. "
        "The column “forecast” is the median: a household uses more than that half of the time."
    )


TABS: dict[str, Callable[[Session, Forecast], None]] = {"Notes": _notes, "Compare models": _models}
