"""The detail behind the out-profiled list: rules, groups, profile methods and accuracy."""

from collections.abc import Callable
from dataclasses import replace

import streamlit as st

from engine import InputError, Rule, Session
from engine.arrays import Flags
from engine.charts.outprofiled import answers_by_profile, flag_rates
from engine.outprofiled.results import OutProfiled
from engine.selection.groups import groupings
from pages.shared import show
from pages.shared.circumstances import ANSWERS_HELP
from pages.shared.picking import household_list
from pages.shared.questions import question_picker
from pages.shared.view_state import bind_required_option, get_store

_MOST_BARS = 25


def _rules(session: Session, result: OutProfiled, among: Flags) -> None:
    book, profiles = result.rules, result.profiles
    st.markdown(
        show.plain(
            f"{book.headline} That is why the list is ranked, and the rules only explain it."
            if book.rules
            else book.headline
        )
    )
    show.findings(book.findings)
    if profiles is None:
        return
    st.caption(show.plain(profiles.headline))
    if session.flag_settings.rules is None:
        question_picker(session, "None chosen: those that matter most")
    questions = [question.name for question in result.survey.questions]
    left, right = st.columns(2, gap="large")
    with left:
        names = dict.fromkeys([*book.questions, *questions])
        binding = bind_required_option(get_store("survey"), "profile answers", names)
        name = st.selectbox("Answers by profile to", format_func=show.title, **binding)
        show.chart(answers_by_profile(result.answer_shares(name), list(profiles.names)), "Answers by profile")
    with right:
        _rule_editor(session, result, questions, list(profiles.names))


def _rule_editor(session: Session, result: OutProfiled, questions: list[str], profiles: list[str]) -> None:
    table, before = result.rules.table, session.flag_settings
    with st.form(f"rules {hash(tuple(one.rule for one in result.rules.rules))}", border=False):
        edited = st.data_editor(
            table.astype({"question": "str", "profile": "str", "answers": "str"}),
            num_rows="dynamic",
            hide_index=True,
            placeholder="",
            disabled=["suggests", "households", "share"],
            column_order=["question", "profile", "answers", "suggests", "households"],
            column_config={
                "question": st.column_config.SelectboxColumn(
                    "Question", options=questions, format_func=lambda one: show.title(str(one))
                ),
                "profile": st.column_config.SelectboxColumn("Profile", options=profiles),
                "answers": st.column_config.TextColumn("Atypical answers", help=ANSWERS_HELP, width=130),
                "suggests": "More usual in",
                "households": "Homes",
            },
        )
        with st.container(horizontal=True):
            apply = st.form_submit_button("Apply edited rules")
            derive = st.form_submit_button("Derive them again", disabled=before.rules is None)
    if apply or derive:
        cells = edited[["profile", "question", "answers"]].dropna(how="all").fillna("")
        session.flag_settings = replace(before, rules=tuple(Rule(*row) for row in cells.to_numpy()) if apply else None)
        try:
            session.out_profiled()
        except InputError as problem:
            session.flag_settings = before
            show.error(problem)
        else:
            st.rerun()
    show.download(table, "Profile rules")


def _groups(session: Session, result: OutProfiled, among: Flags) -> None:
    names = list(dict.fromkeys([*result.rules.questions, *groupings(result.survey)]))
    binding = bind_required_option(get_store("survey"), "flag group", names)
    rates = result.rates(st.selectbox("Group by", format_func=show.title, **binding), among)
    left, right = st.columns(2, gap="large")
    with left:
        largest = rates.nlargest(_MOST_BARS, "households").sort_index()
        show.chart(flag_rates(largest), "The share flagged in each group")
        cut = f" These are the {_MOST_BARS} largest groups." * (len(rates) > _MOST_BARS)
        st.caption(f"Shares are of the surveyed households, unweighted. Lines are 95% intervals.{cut}")
    with right:
        shares = {"rate": "Flagged", "low": "95% low", "high": "95% high"}
        show.table(rates, "Flag rates", {name: show.number(title, "percent") for name, title in shares.items()})


def _methods(session: Session, result: OutProfiled, among: Flags) -> None:
    with show.stopping_on_error(), show.progress("Making the profiles each way") as report:
        table = session.flag_survival(report)
    table = table[among[table.index]]
    holds = table.select_dtypes(bool)
    st.markdown(f"Of {len(table):,} flags, {holds.all(axis=1).sum():,} hold under every way of making profiles.")
    st.caption(
        "The list comes from kWh, so no profile method changes it. A tick says that the household is also in a higher "
        "or lower profile than its expected use would give it."
        if result.in_kwh
        else "A tick says that the household is flagged the same way when that column gives the profiles."
    )
    household_list(table, "Flags by profile method", {str(name): str(name) for name in holds})
    show.download(table, "Flags by profile method")


def _accuracy(session: Session, result: OutProfiled, among: Flags) -> None:
    baseline = "Same for everyone"
    columns = {"model": show.number("From answers", "%.5g"), "baseline": show.number(baseline, "%.5g")}
    show.table(result.scores.accuracy.round(3), "Accuracy", columns)
    st.caption("Measured on households that the models did not see, unweighted. Thirds are of expected use.")
    show.findings(result.findings)


TABS: dict[str, Callable[[Session, OutProfiled, Flags], None]] = {
    "Profile rules": _rules,
    "Flag rates by group": _groups,
    "Profile methods": _methods,
    "Accuracy and notes": _accuracy,
}
