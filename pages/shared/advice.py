"""The recommender for one household of a survey, found by its id or typed in."""

from collections.abc import Callable
from dataclasses import astuple, replace

import numpy as np
import streamlit as st

from engine import InputError, Session
from engine.charts.recommender import against_target
from engine.recommender.changes import is_personal
from engine.recommender.households import HouseholdRecommender
from pages.shared import rule_editing, show
from pages.shared.circumstances import circumstance_settings
from pages.shared.flag_settings import refused_settings
from pages.shared.loading import ready_session
from pages.shared.picking import household_list, household_picker, open_household
from pages.shared.simulator import fired_rules
from pages.shared.typed_household import Typed, TypedForm


def view(session: Session) -> None:
    ready_session()
    with refused_settings(session), show.progress("Learning the rules") as report:
        result = session.household_recommender(progress=report)
    show.answer(result.headline)
    st.caption(show.plain(result.verdict))
    show.findings(one for one in result.findings if one.warning)
    _one_household(result)
    show.tabs("advice", TABS, session, result)


@st.fragment
def _one_household(result: HouseholdRecommender) -> None:
    asking, answer = st.columns([1, 2], gap="large")
    try:
        with asking:
            wanted = household_picker(
                lambda: TypedForm(survey=result.survey, questions=result.asked, asks_age=True),
                str(result.survey.names[0]),
            )
        with answer, st.spinner("Working out its target"):
            recommendation = result.typed(*astuple(wanted)) if isinstance(wanted, Typed) else result.household(wanted)
    except InputError as problem:
        with answer:
            show.error(problem)
        return
    with answer:
        st.markdown(f"**{show.plain(recommendation.sentence)}**")
        if recommendation.changes:
            st.markdown("\n".join(f"- {show.plain(change)}" for change in recommendation.changes))
            st.caption("These are differences between homes, not promised savings.")
        if not np.isnan(recommendation.target):
            show.chart(against_target(recommendation), "This home against its target")
            if recommendation.target > recommendation.simulation.target:
                st.caption(
                    "Both figures are raised above the rules', since homes with all its answers rarely use so little."
                )
            elif recommendation.target < recommendation.simulation.target:
                st.caption("The target is below the rules', since homes with all its answers rarely use so much.")
            fired_rules(recommendation.simulation, numbered=recommendation.numbered)
            if not recommendation.numbered:
                st.caption(
                    "These rules were learnt without this household, so they may differ from those listed below."
                )
        if isinstance(wanted, str) and st.button("See everything about this household"):
            open_household(wanted)


def _everyone(session: Session, result: HouseholdRecommender) -> None:
    titles = {
        "actual": "Actual (kWh)",
        "typical": "Typical (kWh)",
        "target": "Target (kWh)",
        "gap_kwh": "Gap (kWh)",
        "gap_cost": "Gap's cost",
    }
    columns = {name: show.number(title, "%,.0f") for name, title in titles.items()}
    wide = {"note": None, "advice": st.column_config.TextColumn("Advice", width=600)}
    household_list(result.table, "Recommendations", columns | wide)
    show.download(result.table, "Recommendations")


def _settings(session: Session, result: HouseholdRecommender) -> None:
    def choose() -> None:
        before = session.advice_settings
        wanted = replace(before, changeable=tuple(st.session_state.changeable))
        session.household_recommender(wanted)
        session.advice_settings = wanted

    st.session_state.changeable = [change.question.name for change in result.changes]
    names = [one.name for one in result.questions if not is_personal(one)]
    st.multiselect(
        "Questions that advice may touch",
        names,
        format_func=show.title,
        key="changeable",
        on_change=show.attempt,
        args=("changeable", choose),
        wrap=True,
    )
    show.refusal("changeable")
    circumstance_settings(session, result.needs)
    show.findings(result.findings)


TABS: dict[str, Callable[[Session, HouseholdRecommender], None]] = {
    "Rules": rule_editing.rules,
    "Terms": rule_editing.terms,
    "Every household": _everyone,
    "Advice, price and support": _settings,
}
