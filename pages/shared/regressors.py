"""Compare regressors on the paper's simulated cases, or on the user's own table."""

import zlib
from collections.abc import Callable

import streamlit as st

from engine import Session
from engine.charts import poverty as charts
from engine.poverty.regressors.examples import Examples
from pages.shared import show
from pages.shared.home_form import RECONSTRUCTION
from pages.shared.state import remembered
from pages.shared.uploads import table_loader
from pages.shared.view_state import bind_required_option, get_store

_SOURCES = ["The simulated cases", "My own table"]
_FIGURES = {
    "r2": "R²",
    "mae": "MAE",
    "rmse": "RMSE",
    "pooled_r2": "Pooled model's R²",
    "published_r2": "Published R²",
    "published_mae": "Published MAE",
    "published_rmse": "Published RMSE",
}
_COLUMNS = {name: show.number(title, "%.4f") for name, title in _FIGURES.items()} | {
    "seconds": show.number("Seconds", "%.1f"),
    "published_seconds": show.number("Published seconds", "%,d"),
}


def view(session: Session) -> None:
    source = st.radio("Learn from", _SOURCES, horizontal=True, **remembered("cases from", _SOURCES[0]))
    with show.stopping_on_error(), st.spinner("Simulating the cases"):
        examples = session.homes.examples() if source == _SOURCES[0] else _own_table(session)
    if examples.simulated:
        st.caption(
            f"{len(examples.target):,} synthetic cases: 7,776 in Concepción for each of five income deciles. "
            f"{RECONSTRUCTION}"
        )
    if _asked_for("Train and compare eight models", examples):
        _comparison(session, examples)
    show.tabs("regressors", TABS, session, examples)


def _own_table(session: Session) -> Examples:
    table_loader(session, "cases", "A table with one row a case")
    if "cases" not in session.tables:
        st.stop()
    table = session.tables["cases"].table
    st.caption(show.plain(f"From {session.tables['cases'].name}."))
    names, file = table.names, zlib.crc32(repr(table.names).encode())
    with st.container(horizontal=True):
        target, group, by = (
            st.selectbox(label, names, None, **remembered(f"{label} {file}"))
            for label in ("Column to predict", "Also split by", "Also train a model for each")
        )
        ignore = st.multiselect("Leave out", names, **remembered(f"Leave out {file}", []))
    if target is None:
        st.stop()
    return session.homes.own_examples(table, target, group, by, tuple(ignore))


def _asked_for(label: str, examples: Examples) -> bool:
    """Long work waits for a click, and then stays wanted for that table."""
    wanted = get_store("session").setdefault("requested runs", {})
    if wanted.get(label) != examples.digest:
        st.button(
            label,
            type="primary",
            icon=":material/play_arrow:",
            on_click=lambda: wanted.update({label: examples.digest}),
        )
    return bool(wanted.get(label) == examples.digest)


def _comparison(session: Session, examples: Examples) -> None:
    from engine.poverty.regressors.comparison import ADEQUATE_R2

    run = session.start_regressors(examples)
    result = show.waiting_for(run.batch, run.result, "Training", "regressors")
    show.answer(result.headline)
    show.findings(result.findings)
    left, right = st.columns(2, gap="large")
    with left:
        show.chart(charts.r2_by_model(result.table, ADEQUATE_R2), "Each model's R²")
    with right:
        titles = dict(result.table[["model", "title"]].to_numpy())
        with st.container(horizontal=True):
            store = get_store("session")
            name = st.selectbox(
                "Model", format_func=titles.__getitem__, **bind_required_option(store, "regressor", titles)
            )
            split = st.selectbox("Split", **bind_required_option(store, "regressor split", result.splits))
        show.chart(
            charts.predicted_against_actual(result.predictions(name, split), str(examples.target.name)),
            "Predicted against actual",
        )
    show.table(
        result.table.drop(columns="model").dropna(axis=1, how="all"),
        "Regressors",
        _COLUMNS | {"title": "Model"},
        "content",
    )
    if examples.parts is not None:
        with st.expander(show.plain(f"By {examples.parts.name}")):
            show.table(result.by_part, "Regressors by part", _COLUMNS)


def _rules(session: Session, examples: Examples) -> None:
    with st.spinner("Growing the tree"):
        tree = session.homes.model_tree(examples)
    wide = {
        name: st.column_config.TextColumn(name.title(), width=width)
        for name, width in (("conditions", 430), ("equation", 620))
    }
    show.grid(tree.rules, "M5P's rules", wide, row_height=90)
    with st.container(horizontal=True):
        show.download(tree.rules, "M5P rules")
        show.file(lambda: tree.text, "M5P rules.txt", "The rules as text")
        if examples.simulated:
            show.download(session.homes.cases, "Synthetic cases", "The cases as CSV")


def _correlations(session: Session, examples: Examples) -> None:
    show.chart(charts.correlations(examples.correlations), "Correlations of the predictors")
    show.download(examples.correlations.reset_index(names="column"), "Correlations")


def _sweeps(session: Session, examples: Examples) -> None:
    st.caption("The paper's search over each model's settings, by ten-fold validation on up to 2,000 training rows.")
    if _asked_for("Sweep the settings", examples):
        run = session.start_sweeps(examples)
        show.table(show.waiting_for(run.batch, run.result, "Sweeping", "sweeps"), "Sweeps", _COLUMNS)


TABS: dict[str, Callable[[Session, Examples], None]] = {
    "Correlations": _correlations,
    "M5P's rules": _rules,
    "Sweeps": _sweeps,
}
