"""How each question goes with the profile, and how far the model behind that can be trusted."""

import streamlit as st

from engine.charts.drivers import MOST_TERMS, forest_plot
from engine.drivers.results import CAUTION, SENTENCE_RULE
from engine.drivers.subsets import CRITERIA
from engine.problems import deduplicate_findings, select_warnings
from pages.shared import show
from pages.shared.driver_settings import driver_settings, reference_picker
from pages.shared.loading import ready_session
from pages.shared.view_state import bind_option, get_store
from pages.shared.weights import replicate_loader

_MARKS = {True: ":green[:material/check_circle:] Met", False: ":orange[:material/warning:] Check", None: "Not needed"}
_WIDTHS = {"answer": 150, "reference": 130, "note": 95}

st.title("Drivers", anchor=False)
session = ready_session()
top, panel = st.container(), st.expander("Questions and settings")
with panel:
    driver_settings(session)
replicate_loader(session)

with top, show.stopping_on_error(), st.spinner("Fitting"), show.progress("Refitting for each replicate") as report:
    drivers = session.drivers(progress=report)
with panel:
    reference_picker(session, drivers)
with top:
    show.answer(drivers.headline)
    st.markdown(CAUTION)
    st.caption(show.plain(f"{session.outcome_headline()} {drivers.weighting}"))
    profiles = session.profiles_in_use()
    input_warnings = select_warnings([*session.survey.findings, *(profiles.findings if profiles else ())])
    show.findings(deduplicate_findings([*input_warnings, *drivers.findings]))

st.subheader("Odds ratios", anchor=False)
lowest, *others = drivers.profile_names
profile = st.segmented_control(
    f"Compare with {show.plain(lowest)}",
    required=True,
    format_func=show.plain,
    **bind_option(get_store("survey"), "drivers contrast", others, drivers.lead),
)
left, right = st.columns([3, 2], gap="large")
with left:
    show.chart(forest_plot(drivers, profile), "Odds ratios with their intervals")
    cut = f" These are the first {MOST_TERMS} terms; the table has all." * (len(drivers.contrast(profile)) > MOST_TERMS)
    st.caption(f"A hollow mark's interval includes 1, which is no association. \\* has a note in the table.{cut}")
with right:
    st.markdown("\n".join(f"- {show.plain(sentence)}" for sentence in drivers.sentences(profile)))
    st.caption(SENTENCE_RULE)
columns = {edge: show.number(f"95% {edge}", "%.3g") for edge in ("low", "high")}
columns |= {name: st.column_config.TextColumn(name.title(), width=width) for name, width in _WIDTHS.items()}
show.table(drivers.label_classes(drivers.odds), "Odds ratios", columns)

st.subheader("Checks", anchor=False)
for check in drivers.checks:
    st.markdown(f"{_MARKS[check.passed]} · **{check.title}.** {show.plain(check.sentence)}")

tables = {check.title.partition(" (")[0]: check.table for check in drivers.checks if len(check.table)}
subsets_tab, cells_tab, *check_tabs = st.tabs(
    ["Best subsets", "Chi-square cells", *tables], key="checks", on_change="rerun"
)
if subsets_tab.open:
    with subsets_tab, st.spinner("Trying every subset"):
        subsets = session.best_subsets()
        st.markdown(show.plain(subsets.headline))
        show.findings(subsets.findings)
        criterion = st.segmented_control(
            "Rank by",
            required=True,
            format_func=CRITERIA.__getitem__,
            **bind_option(get_store("survey"), "subset criterion", list(CRITERIA), "cv"),
        )
        ranked = subsets.ranked(criterion)
        columns = {name: show.number(title, "%.7g") for name, title in CRITERIA.items()}
        show.table(ranked, "Best subsets", {str(name): name for name in ranked.select_dtypes(bool)} | columns)
if cells_tab.open:
    with cells_tab:
        st.caption(
            "For each question with a significant chi-square: where there are more households than chance would give "
            "(a positive residual, in standard errors), or fewer."
        )
        show.table(
            drivers.label_classes(drivers.cells), "Chi-square cells", {"expected": show.number("Expected", "%.1f")}
        )
for tab, (title, table) in zip(check_tabs, tables.items(), strict=True):
    if tab.open:
        with tab:
            show.table(drivers.label_classes(table), title)
