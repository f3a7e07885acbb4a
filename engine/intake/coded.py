"""Tell small whole numbers that count things from those that only stand for answers."""

import numpy as np

from engine.arrays import Floats, Ints
from engine.intake import vocabulary

_MOST_CODES = 12


def is_coded(name: str, scale: Floats, counts: Ints, special: tuple[float, ...], in_a_coded_file: bool) -> bool:
    """`scale` is the column's distinct whole numbers, without the `special` ones. `name` is in words.

    Codes are taken to have no order unless their frequencies look like a count's. In a file whose publisher codes its
    answers, they must also start at 0, as counts do and lists of answers seldom do.
    """
    if vocabulary.COUNT.search(name):
        return False
    if vocabulary.NOMINAL.search(name) or (scale[-1] <= 20 and any(0 < code < 100 for code in special)):
        return True
    if len(scale) > _MOST_CODES:
        return False
    if np.abs(scale).max() > 20:
        # A run from 1, and then codes such as 21 for "other" that were added later.
        return in_a_coded_file and len(scale) > 2 and scale[0] >= 1 and scale[1] <= 3 and scale[-1] < 100
    if len(scale) <= 2 or (in_a_coded_file and scale[0] > 0):
        return True
    return not _one_peak(
        np.bincount((scale - scale[0]).astype(int), counts).astype(int), 1.5 if in_a_coded_file else 3.5
    )


def _one_peak(counts: Ints, errors: float) -> bool:
    """Counts of things rise to one peak and fall away, give or take sampling noise. Arbitrary codes seldom do."""
    ridge = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    return bool((ridge - counts <= errors * np.sqrt(ridge + counts) + 2).all())
