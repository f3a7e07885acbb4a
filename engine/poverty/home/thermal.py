"""ISO 13790's simple hourly method: one zone as five resistances and one capacitance (5R1C)."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.learners.kernels import kernel

AIR_J_PER_M3_K = 1200
_SURFACE_W_PER_M2_K, _MASS_W_PER_M2_K, _SURFACE_PER_FLOOR = 3.45, 9.1, 4.5
_OUTER_RESISTANCE, _ABSORPTANCE = 0.04, 0.6
# The sky is 11 K colder than the air, and a surface radiates 4.5 W/m²K to it.
_TO_THE_SKY_W_PER_M2 = 4.5 * 11
_OFF_NORMAL = 0.9
_WARM_UP_HOURS = 31 * 24


@dataclass(frozen=True, eq=False)
class Element:
    """A wall, roof, floor or window. `sun` is the hourly W/m² on it, and `g` a window's solar transmittance."""

    area_m2: float
    u: float
    sun: Floats | float = 0
    sky_view: float = 0
    g: float | None = None

    @property
    def gain_w(self) -> Floats | float:
        conducted = _OUTER_RESISTANCE * self.u * self.area_m2
        collecting = _ABSORPTANCE * conducted if self.g is None else _OFF_NORMAL * self.g * self.area_m2
        return collecting * self.sun - self.sky_view * conducted * _TO_THE_SKY_W_PER_M2


@dataclass(frozen=True, eq=False)
class Zone:
    """`airing` is the air changes an hour that open windows can add, to cool for free."""

    floor_area_m2: float
    volume_m3: float
    air_changes: float
    elements: tuple[Element, ...]
    capacity_j_per_m2_k: float
    mass_area_per_floor: float
    airing: float = 0


@dataclass(frozen=True, eq=False)
class Year:
    """Hourly need in watts, before any efficiency, and the temperature that the limits apply to."""

    heating_w: Floats
    cooling_w: Floats
    indoor_c: Floats


def simulate(
    zone: Zone,
    outdoor_c: Floats,
    internal_w: Floats,
    low_c: Floats,
    high_c: Floats,
    plant: bool = True,
    by_air: bool = False,
) -> Year:
    """Hold the operative temperature, or the air's, between the limits. With no `plant`, only open windows cool."""
    windows, opaque = (
        sum(one.u * one.area_m2 for one in zone.elements if (one.g is not None) is glazed) for glazed in (True, False)
    )
    solar = np.asarray(sum((one.gain_w for one in zone.elements), np.zeros(len(outdoor_c))))
    air, surfaces = AIR_J_PER_M3_K * zone.volume_m3 / 3600, _SURFACE_PER_FLOOR * zone.floor_area_m2
    mass_area = zone.mass_area_per_floor * zone.floor_area_m2
    to_mass = _MASS_W_PER_M2_K * mass_area
    conductances = np.array(
        [
            air * zone.air_changes,
            windows,
            opaque * to_mass / max(to_mass - opaque, 0.05 * to_mass),
            _SURFACE_W_PER_M2_K * surfaces,
            to_mass,
            zone.capacity_j_per_m2_k * zone.floor_area_m2 / 3600,
            air * zone.airing,
        ]
    )
    shares = np.array([mass_area / surfaces, 1 - mass_area / surfaces - windows / (_MASS_W_PER_M2_K * surfaces)])
    return Year(
        *_year(conductances, shares, outdoor_c, internal_w, solar, low_c, high_c, plant, 1.0 if by_air else 0.3)
    )


@kernel()
def _year(
    conductances: Floats,
    shares: Floats,
    outdoor: Floats,
    internal: Floats,
    solar: Floats,
    low: Floats,
    high: Floats,
    plant: bool,
    air_share: float,
) -> tuple[Floats, Floats, Floats]:
    """The names follow the standard's annex C. The network is linear, so an hour is its free run plus the plant's."""
    h_ve, h_w, h_em, h_is, h_ms, storage, h_airing = conductances
    h_1 = 1 / (1 / h_ve + 1 / h_is)
    h_2 = h_1 + h_w
    h_3 = 1 / (1 / h_2 + 1 / h_ms)
    kept, per_store = storage - (h_3 + h_em) / 2, 1 / (storage + (h_3 + h_em) / 2)
    per_surface, per_air, through, from_air = 1 / (h_ms + h_2), 1 / (h_is + h_ve), h_3 / h_2, h_1 / h_ve

    def respond(t_mass: float, t_out: float, to_air: float, radiant: float) -> tuple[float, float, float]:
        x = shares[1] * radiant + h_2 * t_out + from_air * to_air
        t_next = (t_mass * kept + shares[0] * radiant + h_em * t_out + through * x) * per_store
        t_surface = (h_ms * (t_next + t_mass) / 2 + x) * per_surface
        t_air = (h_is * t_surface + h_ve * t_out + to_air) * per_air
        return t_next, t_air, air_share * t_air + (1 - air_share) * t_surface

    mass_per_w, air_per_w, felt_per_w = respond(0.0, 0.0, 1.0, 0.0)
    hours, t_mass, w_per_felt = len(outdoor), 18.0, 1 / felt_per_w
    heating, cooling, indoor = np.zeros(hours), np.zeros(hours), np.zeros(hours)
    for step in range(hours + _WARM_UP_HOURS):
        at = step - _WARM_UP_HOURS if step >= _WARM_UP_HOURS else hours - _WARM_UP_HOURS + step
        t_mass, t_air, felt = respond(t_mass, outdoor[at], internal[at] / 2, internal[at] / 2 + solar[at])
        heat = cool = aired = 0.0
        if felt < low[at] and plant:
            heat = (low[at] - felt) * w_per_felt
        elif felt > high[at]:
            wanted = (felt - high[at]) * w_per_felt
            if plant:
                aired = min(wanted, max(0.0, h_airing * (t_air - wanted * air_per_w - outdoor[at])))
                cool = wanted - aired
            else:
                aired = min(wanted, max(0.0, h_airing * (t_air - outdoor[at]) / (1 + h_airing * air_per_w)))
        t_mass += (heat - cool - aired) * mass_per_w
        heating[at], cooling[at], indoor[at] = heat, cool, felt + (heat - cool - aired) * felt_per_w
    return heating, cooling, indoor
