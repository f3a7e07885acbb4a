"""A household's recent level, as middle quantiles of its readings with the latest counting most."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.learners.kernels import kernel

LEVEL, LATEST, LONG_RUN, MEAN, SPREAD, LAST = range(6)
# A reading's weight is one over the square of its age plus these, for the level, the latest level and the long run.
_OFFSETS = {"D": (8.0, 2.0, 60.0), "M": (3.0, 1.0, 12.0)}
_REMEMBERED = 150


def summaries(use: Floats, homes: Ints, origins: Ints, unit: str) -> Floats:
    """One row for each household and origin, from its readings before that origin. Gaps are passed over."""
    return _summaries(np.ascontiguousarray(use), homes, origins, np.array(_OFFSETS[unit]))


@kernel()
def _summaries(use: Floats, homes: Ints, origins: Ints, offsets: Floats) -> Floats:
    table, recent = np.full((len(homes), 6), np.nan), np.empty(_REMEMBERED)
    for row in range(len(homes)):
        count = 0
        for at in range(origins[row] - 1, -1, -1):
            if count < _REMEMBERED and not np.isnan(use[homes[row], at]):
                recent[count], count = use[homes[row], at], count + 1
        if not count:
            continue
        order = np.argsort(recent[:count])
        for column, offset in enumerate(offsets):
            weights = 1 / (order + offset) ** 2
            weights /= weights.sum()
            below = level = 0.0
            # The mean of the values from the 30th to the 70th percentile.
            for at in range(count):
                level += recent[order[at]] * max(0.0, min(below + weights[at], 0.7) - max(below, 0.3)) / 0.4
                below += weights[at]
            table[row, column] = level
            if column == LEVEL:
                table[row, MEAN], table[row, SPREAD], table[row, LAST] = 0, 0, recent[0]
                for at in range(count):
                    table[row, MEAN] += weights[at] * recent[order[at]]
                    table[row, SPREAD] += weights[at] * abs(recent[order[at]] - level)
    return table
