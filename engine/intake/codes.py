"""Numbers that stand for no value, such as -2 for "not applicable" or 999 for "don't know"."""

import numpy as np

from engine.arrays import Flags, Floats, Ints

_NINES = [10**digits - last for digits in range(2, 10) for last in (1, 2, 3, 4)]
_HIGH = [77, 88, 777, 888, 7777, 8888, *_NINES]
USUAL_CODES = np.array([*range(-9, 0), *_HIGH, *(-code for code in _HIGH)], float)


def special_codes(values: Floats, counts: Ints) -> tuple[float, ...]:
    """Return the codes among a column's distinct values, given how many households have each.

    A usual code counts as one where it is the only kind of negative value, where it lies far beyond the other
    values, or where far more households have it than have the values next to it.
    """
    distinct, level = np.unique(values, return_inverse=True)
    households = np.bincount(level, counts)
    usual = np.isin(distinct, USUAL_CODES) & ~_on_a_signed_scale(distinct)
    real, real_households = distinct[~usual], households[~usual]
    if not len(real):
        return ()

    def is_code(at: int) -> bool:
        value = distinct[at]
        if value < 0 and real[0] >= 0:
            return True
        if len(real) > 1 and value / (real[0] if value < 0 else max(real[-1], 1)) > 3:
            return True
        place = int(np.searchsorted(real, value))
        neighbours = real_households[max(0, place - 5) : place + 5]
        outside = not real[0] < value < real[-1]
        return bool(
            (outside or abs(value) > 900 or real[place] - real[place - 1] > 20)
            and households[at] >= 5 * neighbours.max()
        )

    codes = [at for at in np.flatnonzero(usual).tolist() if is_code(at)]
    return tuple(float(distinct[at]) for at in codes)


def _on_a_signed_scale(distinct: Floats) -> Flags:
    """Mark -1, -2 and so on where they carry on a scale: a rating from -2 to 2, or winter temperatures."""
    depth = 0
    while -(depth + 1) in distinct:
        depth += 1
    top = distinct[~np.isin(distinct, _HIGH)].max(initial=0)
    carries_on = depth == top or (depth >= 3 and top > 12)
    return (distinct < 0) & (distinct >= -depth) & carries_on
