"""Move a building's conditions, or pick a moment, and watch the rules fire."""

from datetime import time, timedelta
from typing import Any

import numpy as np
import streamlit as st

from engine.charts.recommender import control_surface, output_shapes
from engine.problems import amount
from engine.recommender.building import BuildingRecommender
from engine.recommender.examples import TIME_OF_DAY
from engine.recommender.system import Simulation
from pages.shared import show
from pages.shared.view_state import bind_option, bind_required_option, bind_value, get_store

_NOTHING_ELSE = "Nothing else"


@st.fragment
def simulator(result: BuildingRecommender) -> None:
    system, (first, last) = result.system, result.log.span
    store = get_store("log")
    inputs, answer = st.columns([1, 3], gap="large")
    with inputs:
        when = st.datetime_input(
            "Start from a moment in the log",
            value=None,
            min_value=first,
            max_value=last,
            format="YYYY-MM-DD",
            step=int(np.clip(result.log.step_seconds, 600, 3600)),
            **bind_value(store, f"moment {first} {last}", last),
        )
        reading, own = result.moment(when or last)
        key = f"{result.log.digest} {reading['time']}"
        conditions = {name: _input(result, name, value, f"{name} {key}") for name, value in own.items()}
    simulation = result.simulate(conditions)
    with answer:
        with st.container(horizontal=True):
            amounts = (
                {"Recommended": simulation.typical}
                if result.settings.preset
                else {"Typical use": simulation.typical, "Target": simulation.target}
            )
            for label, value in amounts.items():
                st.metric(label, "No answer" if np.isnan(value) else f"{amount(value, 4)} {system.unit}")
            if not any(f"{name} {key}" in store for name in own):
                st.metric(f"Read at {reading['time']:%H:%M} that day", f"{amount(reading['actual'], 4)} {system.unit}")
        shape, surface = st.columns(2, gap="medium")
        fired_rules(simulation)
    with shape:
        show.chart(output_shapes(simulation, system.unit), "The clipped output shape")
        st.caption(f"The output terms as the rules clip them, and their {system.defuzzifier}.")
    if names := sorted(system.columns, key=lambda name: name not in system.ranges):
        with surface:
            slot = st.container()
            with st.container(horizontal=True):
                across = st.selectbox("Across", **bind_required_option(store, "surface across", names))
                others = [*(name for name in names if name != across), _NOTHING_ELSE]
                down = st.selectbox("Up", **bind_required_option(store, "surface up", others))
            with slot:
                grid = result.surface(conditions, across, None if down == _NOTHING_ELSE else down)
                show.chart(control_surface(grid, system.unit), "The control surface")


def fired_rules(simulation: Simulation, most: int = 4, numbered: bool = True) -> None:
    if simulation.note:
        st.warning(show.plain(simulation.note), icon=":material/warning:")
    lines = [
        f":blue-badge[{strength:.0%}] {f'Rule {rule}. ' * numbered}{show.plain(says)}"
        for rule, strength, says in simulation.fired.to_numpy()
    ]
    st.markdown("\n\n".join(lines[:most]))
    if lines[most:]:
        st.expander(f"{len(lines) - most} weaker rules").markdown("\n\n".join(lines[most:]))


def _input(result: BuildingRecommender, name: str, value: Any, key: str) -> object:
    """A sensor that was missing at that moment stays missing until its slider is moved."""
    system, label = result.system, show.plain(name)
    store = get_store("log")
    if name not in system.ranges:
        binding = bind_option(store, key, list(system.columns[name].texts), default=value)
        return st.selectbox(label, index=None if value is None else 0, **binding)
    if name == TIME_OF_DAY:
        latest = time(23, 50)
        start = min(time(*divmod(round(value * 60), 60)), latest)
        return st.slider(label, time(0), latest, step=timedelta(minutes=10), **bind_value(store, key, start))
    low, high = result.examples.columns[name].scale[[0, -1]].tolist()
    step = 10.0 ** np.floor(np.log10(high - low) - 2)
    ends = (float(np.floor(low / step) * step), float(np.ceil(high / step) * step))
    digits = f"%.{max(0, -int(np.log10(step)))}f"
    is_missing = value is None and key not in store
    if is_missing:
        label += " (missing)"
    start_value = float(low if value is None else value)
    # The reading may lie outside the range that the rules were learnt from.
    lowest = min(ends[0], start_value)
    highest = max(ends[1], start_value)
    chosen = st.slider(label, lowest, highest, step=float(step), format=digits, **bind_value(store, key, start_value))
    return None if is_missing else chosen
