"""Which questions explain the profiles, according to each method."""

import streamlit as st

from engine.charts import selection as charts
from engine.selection.scoring import FOLDS
from pages.shared import details, show
from pages.shared.loading import ready_session
from pages.shared.methods import comparison_settings, selection_settings

_STABILITY = "1 if every fold chooses the same, 0 for random picks. It says little if nearly all or none are chosen."

st.title("Method comparison", anchor=False)
session = ready_session()
top = st.container()
selection_settings(session)
comparison_settings(session)

with top, show.stopping_on_error(), st.spinner("Preparing"):
    run = session.start_comparison()
    comparison = run.so_far()
with top:
    show.answer(comparison.headline)
    st.markdown(show.plain(f"{comparison.verdict} {comparison.shortest_verdict}"))
    st.caption(show.plain(session.outcome_headline()))
    show.findings(comparison.findings)
    show.stop_or_resume(run.batch, not comparison.complete, "comparison")

if comparison.selections:
    st.subheader("Chosen questions", anchor=False)
    cut = f" These are the {charts.MOST_ROWS} most agreed; all are under Every question."
    st.caption(
        f"A filled mark is chosen on all households. Its number is how many of {FOLDS} folds chose it too, each "
        "without a fifth of the households. A chosen question goes with the outcome; it need not cause it."
        + cut
        * (len(comparison.questions) > charts.MOST_ROWS)
    )
    show.chart(charts.matrix(comparison), "Questions chosen by each method")

st.subheader("Accuracy", anchor=False)
st.markdown(show.plain(comparison.ranking))
st.caption(
    "Each method chooses again in each fold, and one logit model predicts the households that it did not see."
    + " Each household counts once here, whatever its weight." * bool(session.survey.weights)
)
if comparison.scores:
    left, right = st.columns(2, gap="large")
    with left:
        show.chart(charts.accuracy(comparison), "Accuracy of each method beside the baselines")
    with right:
        show.chart(charts.accuracy_by_size(comparison), "Accuracy against the number of questions")
show.table(
    comparison.leaderboard(),
    "Methods",
    {
        "questions": show.number("Questions", "%d"),
        "accuracy": show.number("Accuracy"),
        "spread": show.number("Spread", "± %.3f", "The standard deviation of the folds' accuracies."),
        "balanced_accuracy": show.number("Balanced accuracy", meaning="The mean of each profile's own accuracy."),
        "stability": show.number("Stability", "%.2f", _STABILITY),
        "seconds": show.number("Seconds", "%.1f", f"For all {FOLDS + 1} of its runs."),
        "note": st.column_config.TextColumn("Note", width=340),
    },
    height="content",
)

if comparison.selections:
    show.tabs("detail", details.TABS, session, comparison)

if not comparison.complete:
    waiting = "Comparing; you can leave and come back."
    with top, show.progress(waiting) as report:
        run.wait_for_news(comparison, report)
    st.rerun()
