"""ASHRAE 140's cases 600 and 900: a light and a heavy box with two south windows. The inputs are IBPSA's."""

import numpy as np

from engine.poverty.home.climate import Climate
from engine.poverty.home.thermal import Element, Zone, simulate

_MASS = {600: (42_167, 2.95), 900: (307_750, 2.43)}
_WALLS = {0: 21.6, 90: 16.2, 180: 9.6, 270: 16.2}
# The weather file, the window's U-value and transmittance, and the range of the standard's example programs in MWh.
EDITIONS = {
    2014: ("DRYCOLDTMY", 3.0, 0.789, {600: ((4.296, 5.709), (6.137, 7.964)), 900: ((1.170, 2.041), (2.132, 3.415))}),
    2020: ("725650TYCST", 3.1, 0.769, {600: ((3.993, 4.504), (5.432, 6.162)), 900: ((1.379, 1.814), (2.267, 2.714))}),
}


def annual_mwh(case: int, edition: int, climate: Climate) -> tuple[float, float]:
    """Heating and cooling."""
    _, window_u, g, _ = EDITIONS[edition]
    elements = (
        *(Element(area, 0.53, climate.on_wall(facing), 0.5) for facing, area in _WALLS.items()),
        Element(48, 0.33, climate.weather.global_horizontal, 1),
        Element(48, 0.038),
        Element(12, window_u, climate.on_wall(180), 0.5, g),
    )
    outdoor = climate.weather.temperature_c
    gains, low, high = (np.full(len(outdoor), one) for one in (200.0, 20.0, 27.0))
    year = simulate(Zone(48, 129.6, 0.414, elements, *_MASS[case]), outdoor, gains, low, high, by_air=True)
    return float(year.heating_w.sum() / 1e6), float(year.cooling_w.sum() / 1e6)
