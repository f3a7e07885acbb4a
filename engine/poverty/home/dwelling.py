"""A home as a box with windows at the front and the back, and the people in it."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.intake.weather import HOURS
from engine.poverty.home.climate import Climate
from engine.poverty.home.inputs import GLAZING, INSULATION, MASS, SHARED_WALLS, Home
from engine.poverty.home.thermal import Element, Zone
from engine.problems import InputError, amount

_AT_THE_FRONT, _GLASS_IN_A_WINDOW = 2 / 3, 0.75
# The ground is milder than the air, so a floor loses half as much.
_TO_THE_GROUND = 0.5
_PERSON_W, _LEAVING_HOUR = 70, 8
_BASE_KWH, _KWH_A_PERSON, _KWH_A_M2 = 600, 250, 6
_HOUR, _IS_WEEKDAY = np.arange(HOURS) % 24, np.arange(HOURS) // 24 % 7 < 5


@dataclass(frozen=True)
class Shape:
    """A home's dimensions, with whatever it left open worked out."""

    orientation_deg: float
    volume_m3: float
    front_m2: float
    side_m2: float
    ground_m2: float
    roof_m2: float
    shared_floor_m2: float
    shared_wall_m2: float


def shape_of(home: Home, climate: Climate) -> Shape:
    footprint, is_flat = home.floor_area_m2 / home.storeys, home.kind.endswith("flat")
    volume = _given(home.volume_m3, home.floor_area_m2 * home.ceiling_m)
    if not 1.8 <= round(volume / home.floor_area_m2, 6) <= 6:
        height = amount(volume / home.floor_area_m2)
        raise InputError(
            "bad-home", f"volume_m3 over floor_area_m2 gives a ceiling of {height} m; it must be 1.8 to 6."
        )
    width = float(np.sqrt(footprint * home.form_ratio))
    front, side = width * volume / footprint, volume / width
    ground = _given(home.ground_m2, footprint * (not is_flat or home.position == "ground"))
    roof = _given(home.roof_m2, footprint * (not is_flat or home.position == "top"))
    # Where only the shared area is given, it takes the place of the ground and the roof alike.
    if home.shared_floor_m2 is not None and home.ground_m2 is None and home.roof_m2 is None:
        exposed = max(0, 2 * footprint - home.shared_floor_m2)
        ground = min(footprint, exposed) if home.position == "ground" else max(0, exposed - footprint)
        roof = exposed - ground
    shared_floor = _given(home.shared_floor_m2, max(0, 2 * footprint - ground - roof))
    shared_wall = _given(home.shared_wall_m2, SHARED_WALLS[home.kind] * side)
    most = {
        "ground_m2": (ground, footprint, "the area of one storey"),
        "shared_floor_m2": (
            shared_floor,
            2 * footprint - ground - min(roof, footprint),
            "what the ground and the roof leave",
        ),
        "roof_m2": (roof, 2 * footprint, "twice the area of one storey"),
        "shared_wall_m2": (shared_wall, 2 * side + front, "the area of the sides and the back"),
    }
    for name, (area, limit, what) in most.items():
        if area > limit * 1.02 + 1e-6:
            raise InputError("bad-home", f"{name} is {amount(area)}, more than {what}: {amount(limit)} m².")
    if _AT_THE_FRONT * home.window_share * home.floor_area_m2 > front:
        raise InputError("bad-home", "window_share gives more window than the front has wall, at this form_ratio.")
    return Shape(
        _given(home.orientation_deg, climate.sunny_side), volume, front, side, ground, roof, shared_floor, shared_wall
    )


def zone_of(home: Home, climate: Climate) -> Zone:
    """Shared walls are the sides, and then the back. They pass no heat."""
    shape, (window_u, g) = shape_of(home, climate), GLAZING[home.glazing]
    roof_u, wall_u, floor_u = u_values(home)
    side, back = (
        max(0, shape.side_m2 - shape.shared_wall_m2 / 2),
        max(0, shape.front_m2 - max(0, shape.shared_wall_m2 - 2 * shape.side_m2)),
    )
    glass = home.window_share * home.floor_area_m2
    walls = [
        (shape.front_m2, _AT_THE_FRONT * glass),
        (side, 0),
        (back, min(back, (1 - _AT_THE_FRONT) * glass)),
        (side, 0),
    ]
    elements = [
        Element(shape.roof_m2, roof_u, climate.weather.global_horizontal, sky_view=1),
        Element(shape.ground_m2, _TO_THE_GROUND * floor_u),
    ]
    for turn, (wall, window) in enumerate(walls):
        if wall:
            sun = climate.on_wall(
                shape.orientation_deg + 90 * turn, (turn == 0) * home.shadow_height_m / home.shadow_distance_m
            )
            elements.append(Element(wall - window, wall_u, sun, 0.5))
            elements += [Element(window, window_u, sun, 0.5, _GLASS_IN_A_WINDOW * g)] * bool(window)
    return Zone(home.floor_area_m2, shape.volume_m3, home.air_changes, tuple(elements), *MASS[home.mass], home.airing)


def u_values(home: Home) -> tuple[float, float, float]:
    roof, wall, floor = map(_given, (home.roof_u, home.wall_u, home.floor_u), INSULATION[home.insulation], strict=True)
    return roof, wall, floor


def occupied(home: Home) -> Flags:
    return ~(_IS_WEEKDAY & (_HOUR >= _LEAVING_HOUR) & (_LEAVING_HOUR + home.hours_away > _HOUR))


def appliances_w(home: Home) -> Floats:
    """A third of the power runs all the time, and the rest while people are at home and awake."""
    kwh = _given(home.appliances_kwh, _BASE_KWH + _KWH_A_PERSON * home.people + _KWH_A_M2 * home.floor_area_m2)
    pattern = 1 + 2 * (occupied(home) & (_HOUR >= 7) & (_HOUR < 23))
    watts: Floats = 1000 * kwh * pattern / pattern.sum()
    return watts


def people_w(home: Home) -> Floats:
    return float(_PERSON_W * home.people) * occupied(home)


def _given(value: float | None, otherwise: float) -> float:
    return float(otherwise if value is None else value)
