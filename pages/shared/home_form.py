"""Widgets that describe a home and its place. What the user sets is kept in metric units, for every view."""

import math
from dataclasses import dataclass
from typing import Any

import streamlit as st

from engine import Home, Session
from engine.intake.files.containers import Stored, open_file
from engine.poverty.home.climate import Climate, places
from engine.poverty.home.inputs import ABOUT, ELECTRIC, UNITS, decile_income, to_metric, to_us
from engine.poverty.home.reading import COMPASS
from pages.shared import show
from pages.shared.state import current_session, remembered
from pages.shared.uploads import load_once, uploader

RECONSTRUCTION = (
    "The index is a reconstruction of the FPPRI, whose formula is not published: the cost of heating, cooling, "
    "appliances and lights, over income."
)
_OWN_FILE = "My EPW file"
# Round figures to start from: a currency, a monthly income and the price of a kWh.
_PESOS = ("CLP ", Home.income, Home.price)
_STARTS = {
    "London": ("£", 2_000, 0.27),
    "Chicago": ("$", 3_000, 0.17),
    "Denver": ("$", 3_000, 0.15),
    _OWN_FILE: ("", 2_000, 0.2),
}
_MONEY = ("income", "price", "fuel_price", "subsidy", "decile")
_FOLDED = {
    "Shape and shading": (
        "storeys",
        "ceiling_m",
        "form_ratio",
        "shadow_distance_m",
        "shadow_height_m",
        "volume_m3",
        "ground_m2",
        "roof_m2",
        "shared_floor_m2",
        "shared_wall_m2",
    ),
    "Fabric and equipment": (
        "glazing",
        "window_share",
        "air_changes",
        "airing",
        "mass",
        "roof_u",
        "wall_u",
        "floor_u",
        "heating_efficiency",
        "cooling_efficiency",
        "appliances_kwh",
    ),
    "Comfort and the line": (
        "comfort",
        "beyond_range",
        "day_c",
        "night_c",
        "cooling_c",
        "hours_away",
        "warming_k",
        "subsidy",
        "threshold",
    ),
}


@dataclass(frozen=True)
class Setting:
    place: str
    climate: Climate
    us: bool
    currency: str


def setting(session: Session) -> Setting:
    def keep(source: Stored) -> None:
        session.homes.climate(weather := open_file(source).content())
        session.weather = weather

    with st.container(horizontal=True):
        place = st.selectbox("Place", [*places(), _OWN_FILE], width=200, **remembered("place", next(iter(places()))))
        us = st.selectbox("Units", ["Metric", "US"], width=130, **remembered("units", "Metric")) == "US"
        start = _STARTS.get(place, _PESOS)[0].strip()
        currency = st.text_input("Currency", max_chars=6, width=130, **remembered(f"currency {place}", start)).strip()
    if place == _OWN_FILE:
        if upload := uploader("weather", "An EnergyPlus weather file (EPW)"):
            load_once("weather", upload.key, lambda: keep(upload.source))
        if session.weather is None:
            st.stop()
    climate = session.homes.climate(session.weather if place == _OWN_FILE and session.weather else place)
    if place == _OWN_FILE:
        st.caption(show.plain(f"The weather is that of {climate.weather.name}."))
    show.findings(climate.weather.findings)
    return Setting(place, climate, us, currency + " " * currency[-1:].isalpha())


def home_fields(where: Setting) -> dict[str, Any]:
    fields: dict[str, Any] = {}

    def ask(*names: str) -> None:
        for start in range(0, len(names), 2):
            for name, column in zip(names[start : start + 2], st.columns(2), strict=False):
                with column:
                    fields[name] = field_input(name, where)

    ask("kind", "floor_area_m2")
    ask(*["position"] * fields["kind"].endswith("flat"), "orientation_deg", "insulation", "heating", "people")
    decile: int | None = None
    if where.place not in _STARTS:
        below = "Use the income below"
        decile = st.selectbox("Chilean income decile", [1, 2, 3, 4, 5], None, placeholder=below, **remembered("decile"))
    ask(*["income"] * (not decile), "price", *["fuel_price"] * (fields["heating"] not in ELECTRIC))
    fields |= {"income": decile_income(decile)} if decile else {}
    for title, names in _FOLDED.items():
        # A closed section draws no widgets, so that the answer comes sooner.
        with st.expander(title, key=f"home {title}", on_change="rerun") as section:
            if section.open:
                ask(*names)
            else:
                fields |= {name: _kept(name, where)[1] for name in names}
    return {name: value for name, value in fields.items() if value is not None}


def _kept(name: str, where: Setting) -> tuple[str, Any]:
    """Where a field's value is kept, and that value. Each place has its own money."""
    _, income, price = _STARTS.get(where.place, _PESOS)
    slot = f"home {name} {where.place}" if name in _MONEY else f"home {name}"
    start = {"income": income, "price": price, "fuel_price": round(0.4 * price, 2)}.get(name, getattr(Home, name))
    return slot, current_session().choices.get(slot, start)


def field_input(name: str, where: Setting) -> Any:
    (slot, value), about, kept = _kept(name, where), ABOUT[name], current_session().choices
    key, converts = f"{slot} {where.us}", where.us and about.measure

    def keep() -> None:
        typed = st.session_state[key]
        kept[slot] = to_metric(typed, about.measure) if converts and typed is not None else typed

    if name == "orientation_deg":
        facings = [None, *range(0, 360, 45)]
        st.selectbox(
            about.label,
            facings,
            facings.index(value),
            lambda one: "the midday sun" if one is None else COMPASS[one // 45],
            key,
            on_change=keep,
        )
    elif about.choices:
        st.selectbox(about.label, about.choices, about.choices.index(value), key=key, on_change=keep)
    else:
        unit = UNITS[about.measure][where.us] if about.measure else "a kWh" * (name == "price")
        shown = None if value is None else float(f"{to_us(value, about.measure):.4g}") if converts else float(value)
        step = 1.0 if about.whole else 10.0 ** (math.floor(math.log10(abs(shown or 1))) - 1)
        # Assigned on every run: after a run that stopped above this widget, its key survives but the browser's value
        # does not, and the browser would show and send 0.
        st.session_state[key] = shown
        # A widget can be emptied again only if it starts empty.
        st.number_input(
            f"{about.label} ({unit})" if unit else about.label,
            value=None if getattr(Home, name) is None else "min",
            step=step,
            format="%g",
            key=key,
            on_change=keep,
            placeholder="From the rest",
        )
    return value
