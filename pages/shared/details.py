"""The tabs under a comparison. Only the open one is drawn."""

from typing import Any

import streamlit as st

from engine import Session
from engine.charts import selection as charts
from engine.home import HOME
from engine.selection.results import CONSENSUS, Comparison
from pages.shared import show
from pages.shared.methods import method_path
from pages.shared.view_state import bind_option, bind_options, bind_required_option, get_store

_MAPPED = 20
_LENGTH = "questionnaire length"
_WAITING = "This appears when the methods have finished."


def questionnaire(session: Session, comparison: Comparison) -> None:
    lists, shortest = comparison.lists, comparison.shortest
    if not comparison.complete:
        st.write(_WAITING)
        return
    st.markdown(show.plain(comparison.shortest_verdict))
    store = get_store("survey")
    source = st.selectbox("Start from", width=320, **bind_required_option(store, "questionnaire source", lists))
    names = lists[source]
    # Each source has its own edited list, so a look at another loses nothing.
    edited_key = f"questionnaire from {source}"

    def discard_edits() -> None:
        store.pop(edited_key, None)

    def change_length() -> None:
        store[_LENGTH] = st.session_state[_LENGTH]
        discard_edits()

    if shortest and shortest.selection and shortest.by_length and source == shortest.selector.title:
        lengths = sorted({*shortest.by_length, len(names), len(comparison.questions)})
        binding = bind_option(store, _LENGTH, lengths, default=len(names))
        binding["on_change"] = change_length
        length: Any = st.select_slider("Number of questions", **binding)
        if length != len(names) and length in shortest.by_length:
            accuracy = shortest.by_length[length].accuracy
            st.caption(
                f"The best {length}, chosen inside the folds, are right for {accuracy:.1%} of unseen households."
            )
        names = shortest.selection.order[:length]
    binding = bind_options(store, edited_key, comparison.questions, default=names)
    picked = st.multiselect("Your questions", format_func=show.title, wrap=True, **binding)
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Use these and see their drivers", type="primary", disabled=not picked):
            session.choose_questions(picked)
            st.switch_page(HOME / "pages/drivers.py")
        show.download(lambda: session.survey.questionnaire(picked), "Questionnaire", "Download the questionnaire")
        show.download(lambda: session.reduced_data(picked), "Reduced data", "Download the reduced data")
        if set(picked) != set(names):
            st.button("Undo my edits", on_click=discard_edits, icon=":material/undo:", type="tertiary")


def paths(session: Session, comparison: Comparison) -> None:
    by_title = {method.selector.title: method for method in comparison.everyone}
    title = st.pills("Method", required=True, **bind_required_option(get_store("survey"), "path", by_title))
    method_path(by_title[title])


def dropped(session: Session, comparison: Comparison) -> None:
    sources = sorted(comparison.lists, key=CONSENSUS.__ne__)
    source = st.selectbox("Dropped by", width=320, **bind_required_option(get_store("survey"), "dropped by", sources))
    with st.spinner("Working out why"):
        reasons = session.dropped_reasons(comparison.lists[source])
    columns = {
        "redundant_with": None,
        "why": st.column_config.TextColumn("Why", width="large"),
        "mic_with_profile": show.number("MIC with the outcome"),
        "mic_with_that": show.number("MIC with the kept one"),
    }
    show.table(reasons, "Dropped questions", columns)


def every_question(session: Session, comparison: Comparison) -> None:
    folds = comparison.frequency().add_suffix(" folds")
    table = comparison.matrix().join(folds).reset_index()
    show.table(table, "Questions by methods", {str(name): str(name) for name in table.columns[1:]})


def agreement(session: Session, comparison: Comparison) -> None:
    st.caption("Of the questions that either method chose, the share that both did.")
    show.chart(charts.agreement(comparison), "Agreement between methods")
    show.download(comparison.agreement().reset_index(), "Agreement between methods")


def mic_map(session: Session, comparison: Comparison) -> None:
    st.caption("MIC runs from 0 to 1, where one question's answer settles the other's. High pairs repeat each other.")
    first = comparison.matrix().index[:_MAPPED]
    binding = bind_options(get_store("survey"), "mapped questions", comparison.questions, default=first)
    if names := st.multiselect("Questions to map", format_func=show.title, max_selections=charts.MOST_ROWS, **binding):
        mics = session.question_mic(names)
        show.chart(charts.mic_map(mics, show.title), "MIC between questions")
        show.download(lambda: mics.reset_index(allow_duplicates=True), "MIC between questions")


def confusion(session: Session, comparison: Comparison) -> None:
    if not comparison.scores:
        st.write(_WAITING)
        return
    with st.container(width=640):
        sources = sorted(comparison.scores, key=CONSENSUS.__ne__)
        title = st.selectbox("Questions from", **bind_required_option(get_store("survey"), "confusion source", sources))
        show.chart(charts.confusion(comparison, title), "Actual against predicted profile")
        show.download(comparison.confusion(title).reset_index(allow_duplicates=True), "Confusion matrix")


def across_clusterings(session: Session, comparison: Comparison) -> None:
    if not session.profiles_in_use():
        st.write("This compares ways of making profiles, and another outcome is being explained.")
        return
    if not comparison.complete or comparison.stopped:
        st.write(_WAITING)
        return
    run = session.start_across_profiles(method.selector for method in comparison.methods.values())
    result = show.waiting_for(run.batch, run.result, "Selecting again with the other profiles", "across")
    st.markdown(show.plain(result.headline))
    show.findings(result.findings)
    with st.container(width=760):
        show.chart(charts.across_profiles(result), "Votes for each question by clustering")
    show.table(result.table(), "Selections across clusterings", {"profiles": "Profiles by", "selected": "Chosen"})


TABS = {
    "Shortest questionnaire": questionnaire,
    "Why dropped": dropped,
    "Each method's path": paths,
    "Agreement": agreement,
    "MIC map": mic_map,
    "Every question": every_question,
    "Confusion matrix": confusion,
    "Across clusterings": across_clusterings,
}
