"""Sort households into consumption profiles, and see how far the ways of doing so agree."""

import streamlit as st

from engine.charts import profiles as charts
from engine.intake.column import Role
from engine.profiles.quality import SILHOUETTE_HOUSEHOLDS
from pages.shared import show
from pages.shared.editing import clustering_picker, order_editor, target_editor
from pages.shared.loading import ready_session

st.title("Profiles", anchor=False)
session = ready_session()
top = st.container()

if not session.survey.having(Role.PROFILE):
    clustering_picker(session)
with st.expander("Make profiles from other columns"):
    target_editor(session)

with top, show.stopping_on_error(), st.spinner("Making profiles"):
    profiles = session.profiles()
with top:
    show.answer(profiles.headline)
show.chart(charts.households_by_profile(profiles), "Households by profile")
show.findings(profiles.findings)
if profiles.kwh is None:
    order_editor(session, session.survey.columns[profiles.source])
show.table(
    profiles.table,
    "Profiles",
    {
        "households": show.number("Households", "%,d"),
        "share": show.number("Share", "percent"),
        "share_error": show.number("Share's error", "percent", "One standard error."),
        **{
            f"{one}_kwh": show.number(f"{one.title()} (kWh)", "%,.0f")
            for one in ("lowest", "median", "highest", "mean")
        },
        "mean_kwh_error": show.number("Mean's error (kWh)", "%,.0f", "One standard error."),
    },
)
if profiles.weights:
    weighted = (
        f"Boundaries, shares, medians and means are weighted by {profiles.weights.name}. {profiles.weights.errors}"
    )
    st.caption(show.plain(f"{weighted} Counts of households, agreement and silhouettes are not weighted."))
show.download(session.household_profiles, "Household profiles", "Download each household's profile")

st.subheader("How far the methods agree", anchor=False)
with st.spinner("Making profiles in the other ways"):
    agreement = session.profile_agreement()
if agreement.empty:
    st.write("This survey gives only one set of profiles, so there is nothing to compare.")
else:
    show.table(
        agreement,
        "Agreement",
        {
            "first": "Profiles by",
            "second": "Against",
            "same_profile_share": show.number("Households in the same profile", "percent"),
            "adjusted_rand": show.number("Adjusted Rand index", "%.2f", "1 for the same grouping, 0 for chance."),
        },
    )

st.subheader("How many profiles", anchor=False)
if session.survey.kwh is None:
    st.write("Silhouettes need consumption, and this survey has only ready-made profiles.")
else:
    with show.progress("Trying 2 to 6 profiles with each method") as report:
        scores = session.silhouettes(report)
    st.caption(
        "The silhouette runs up to 1, where each household is far closer to its own profile than to the next. "
        f"It is measured on up to {SILHOUETTE_HOUSEHOLDS:,} households spread from low to high use."
    )
    show.chart(charts.silhouettes(scores), "Silhouette by number of profiles")
    show.download(scores, "Silhouettes")
