"""Everything that can be said about a home and its household, with the defaults of the reconstruction.

The paper publishes none of its dwellings' figures. The default insulation is Chile's legal minimum of 2007 for zone 4,
and the rest are usual design assumptions.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from engine.poverty.home.comfort import ADAPTIVE, STATIC
from engine.problems import InputError, amount, listing, quoted

# U-values of the roof, the walls and the floor, in W/m²K.
INSULATION = {
    "none": (2.5, 2.8, 2.0),
    "basic": (0.38, 1.7, 0.6),
    "good": (0.25, 0.6, 0.32),
    "excellent": (0.13, 0.2, 0.18),
}
# The U-value and the solar transmittance.
GLAZING = {"single": (5.8, 0.85), "double": (2.8, 0.75), "triple": (1.0, 0.55)}
# Heat capacity in J/K, and the area that holds it, for a square metre of floor.
MASS = {"light": (110_000, 2.5), "medium": (165_000, 2.5), "heavy": (260_000, 3.0)}
EFFICIENCY = {"electric heaters": 1.0, "heat pump": 2.8, "gas boiler": 0.85, "oil or kerosene": 0.8, "wood stove": 0.6}
ELECTRIC = ("electric heaters", "heat pump")
SHARED_WALLS = {"detached": 0, "semi-detached": 1, "terraced": 2, "corner flat": 1, "flat": 2}
POSITIONS = ("ground", "middle", "top")
# Mean monthly household income of Chile's five poorest deciles, in pesos, from the CASEN surveys.
DECILE_INCOMES = {
    2006: (88_955, 216_673, 293_257, 364_414, 428_116),
    2011: (84_243, 229_739, 304_091, 385_760, 448_741),
    2013: (100_707, 261_125, 353_135, 428_817, 510_310),
}
PESOS_PER_KWH = 115.0
MOST_MONEY = 1e12
# The metric unit, the US one, and the factor and offset that turn the US one into the metric.
UNITS = {
    "area": ("m²", "ft²", 0.09290304, 0),
    "length": ("m", "ft", 0.3048, 0),
    "volume": ("m³", "ft³", 0.028316846592, 0),
    "temperature": ("°C", "°F", 5 / 9, -32),
    "difference": ("°C", "°F", 5 / 9, 0),
    "u": ("W/m²K", "Btu/h·ft²·°F", 5.678263, 0),
    "fuel price": ("a kWh", "a therm", 1 / 29.3071, 0),
}


@dataclass(frozen=True)
class About:
    """`measure` names what has other units in the US. `aliases` matches the field's name in a file, as words."""

    label: str
    low: float = 0
    high: float = 0
    choices: Sequence[str] = ()
    measure: str = ""
    aliases: str = ""
    whole: bool = False


def _about(default: object, *details: Any, **named: Any) -> Any:
    return field(default=default, metadata={"about": About(*details, **named)})


@dataclass(frozen=True)
class Home:
    """What is None follows from the rest. Income is monthly, and prices are for a kWh in the same currency."""

    kind: str = _about(
        "semi-detached", "Type", choices=[*SHARED_WALLS], aliases="(dwelling |house |home )?type|typology"
    )
    position: str = _about("middle", "Floor, for a flat", choices=POSITIONS, aliases="floor|storey|level")
    storeys: int = _about(1, "Storeys", 1, 4, aliases="floors|stories", whole=True)
    floor_area_m2: float = _about(50, "Floor area", 8, 1_500, measure="area", aliases="area|size")
    ceiling_m: float = _about(2.3, "Ceiling height", 1.8, 6, measure="length", aliases="ceiling height")
    volume_m3: float | None = _about(None, "Volume", 15, 9_000, measure="volume", aliases="v")
    form_ratio: float = _about(1, "Width of the front over depth", 0.2, 5, aliases="fr")
    orientation_deg: float | None = _about(None, "The front faces", 0, 360, aliases="or|facing|faces|azimuth")
    ground_m2: float | None = _about(
        None, "Area on the ground", 0, 1_500, measure="area", aliases="s ?g|ground( contact)? area"
    )
    roof_m2: float | None = _about(None, "Roof area", 0, 3_000, measure="area", aliases="s ?r|roof area")
    shared_floor_m2: float | None = _about(
        None, "Floor and ceiling shared", 0, 3_000, measure="area", aliases="s ?h|shared floor area"
    )
    shared_wall_m2: float | None = _about(
        None, "Wall shared", 0, 3_000, measure="area", aliases="s ?v|shared wall area"
    )
    shadow_distance_m: float = _about(15, "Distance to the building opposite", 1, 1_000, measure="length", aliases="d")
    shadow_height_m: float = _about(3, "Its height above the windows", 0, 500, measure="length", aliases="h")
    insulation: str = _about("basic", "Insulation", choices=[*INSULATION], aliases="insulation level")
    glazing: str = _about("single", "Glazing", choices=[*GLAZING], aliases="windows")
    roof_u: float | None = _about(None, "Roof U-value", 0.05, 6, measure="u", aliases="roof u value|u roof")
    wall_u: float | None = _about(None, "Wall U-value", 0.05, 6, measure="u", aliases="wall u value|u wall")
    floor_u: float | None = _about(None, "Floor U-value", 0.05, 6, measure="u", aliases="floor u value|u floor")
    window_share: float = _about(0.15, "Window area over floor area", 0, 0.6)
    air_changes: float = _about(1, "Air changes an hour", 0.1, 5, aliases="ach")
    airing: float = _about(4, "More with open windows", 0, 20)
    mass: str = _about("medium", "Thermal mass", choices=[*MASS], aliases="thermal mass")
    heating: str = _about(
        "electric heaters", "Heating", choices=[*EFFICIENCY], aliases="heating (type|system)|main heating"
    )
    heating_efficiency: float | None = _about(None, "Heating efficiency", 0.2, 6, aliases="efficiency|cop")
    cooling_efficiency: float = _about(3, "Cooling efficiency", 0.5, 8)
    people: int = _about(
        3, "People", 1, 20, aliases="occupants|persons|residents|members|(household|family) size", whole=True
    )
    hours_away: int = _about(8, "Hours empty on a weekday", 0, 14, whole=True)
    appliances_kwh: float | None = _about(None, "Appliances and lights, kWh a year", 0, 50_000)
    comfort: str = _about("EN 15251 III", "Comfort limits", choices=[*ADAPTIVE, STATIC])
    beyond_range: str = _about("hold", "Beyond the model's range", choices=["hold", STATIC])
    day_c: float = _about(20, "Static heating by day", 5, 26, measure="temperature")
    night_c: float = _about(17, "Static heating by night", 5, 26, measure="temperature")
    cooling_c: float = _about(27, "Static cooling", 20, 40, measure="temperature")
    warming_k: float = _about(0, "A climate warmer by", -10, 10, measure="difference")
    income: float = _about(
        DECILE_INCOMES[2013][2], "Monthly income", 0.01, MOST_MONEY, aliases="in|((household|family|net) )?income"
    )
    price: float = _about(
        PESOS_PER_KWH, "Price of electricity", 1e-6, MOST_MONEY, aliases="ep|(energy|electricity) price|tariff"
    )
    fuel_price: float | None = _about(
        None, "Price of the heating fuel", 0, MOST_MONEY, measure="fuel price", aliases="(gas|heating) price"
    )
    subsidy: float = _about(0, "Monthly subsidy", 0, MOST_MONEY)
    threshold: float = _about(0.1, "At risk above this share of income", 0.01, 1)

    def __post_init__(self) -> None:
        for name, about in ABOUT.items():
            value = getattr(self, name)
            if about.choices and value not in about.choices:
                raise InputError("bad-home", f"{name} is {listing(about.choices, 12, 'or')}, not {quoted(str(value))}.")
            if (
                not about.choices
                and value is not None
                and not (about.low <= value <= about.high and not (about.whole and value % 1))
            ):
                span = "above zero" if about.high == MOST_MONEY else f"from {amount(about.low)} to {amount(about.high)}"
                if about.measure and about.high != MOST_MONEY:
                    low, high = (amount(to_us(end, about.measure)) for end in (about.low, about.high))
                    span += f" {UNITS[about.measure][0]} ({low} to {high} {UNITS[about.measure][1]})"
                raise InputError(
                    "bad-home", f"{name} must be a {'whole ' * about.whole}number {span}, not {value:.4g}."
                )
        if max(self.day_c, self.night_c) >= self.cooling_c:
            raise InputError("bad-home", "cooling_c must be above day_c and night_c.")
        if self.fuel_price is None and self.heating not in ELECTRIC:
            raise InputError(
                "bad-home", f"Heating by {self.heating} needs fuel_price, the price of a kWh of that fuel."
            )


ABOUT: dict[str, About] = {one.name: one.metadata["about"] for one in fields(Home)}


def decile_income(decile: float) -> float:
    if decile not in range(1, 6):
        raise InputError("bad-home", f"decile must be a whole number from 1 to 5, not {decile:g}.")
    return DECILE_INCOMES[2013][int(decile) - 1]


def to_metric(value: float, measure: str) -> float:
    return float((value + UNITS[measure][3]) * UNITS[measure][2])


def to_us(value: float, measure: str) -> float:
    return float(value / UNITS[measure][2] - UNITS[measure][3])
