"""Columns whose answers map one to one, such as a code and its label, or square feet and square metres."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.arrays import Ints
from engine.intake.column import Column

_FEWEST_HOUSEHOLDS = 20
# Twins may differ by a few blanks: at most this share of the households.
_STRAY_BLANKS = 0.02


def twin_groups(columns: Sequence[Column]) -> list[list[Column]]:
    columns = [one for one in columns if one.level_count >= 2 and len(one.codes) >= _FEWEST_HOUSEHOLDS]
    # Twins have the same counts of answers, so only such columns need be compared row by row.
    tallies = (np.append(one.counts, one.missing) for one in columns)
    counts = [np.sort(tally[tally > 0]).tobytes() for tally in tallies]
    identical, sharing = defaultdict(list), Counter(counts)
    for column, own in zip(columns, counts, strict=True):
        identical[own, _pattern(column, column.codes) if sharing[own] > 1 else None].append(column)

    by_levels: dict[int, list[list[Column]]] = defaultdict(list)
    for group in sorted(identical.values(), key=lambda group: group[0].missing):
        others = by_levels[group[0].level_count]
        match = next((other for other in others if group[0].missing and _same_but_for_blanks(other[0], group[0])), None)
        if match is None:
            others.append(group)
        else:
            match += group
    return [group for groups in by_levels.values() for group in groups if len(group) > 1]


def _pattern(column: Column, codes: Ints) -> tuple[bool, bytes]:
    # Any two columns of all-different values map one to one, so such columns must also rank households alike.
    many_levels = column.level_count > len(column.codes) / 4
    return many_levels, (codes if many_levels else pd.factorize(codes)[0].astype(np.int32)).tobytes()


def _same_but_for_blanks(fuller: Column, gappy: Column) -> bool:
    allowed = max(1, _STRAY_BLANKS * len(gappy.codes))
    if (
        gappy.missing - fuller.missing > allowed
        or np.abs(np.sort(fuller.counts) - np.sort(gappy.counts)).sum() > allowed
    ):
        return False
    if ((fuller.codes < 0) != (gappy.codes < 0)).sum() > allowed:
        return False
    both = (fuller.codes >= 0) & (gappy.codes >= 0)
    return _pattern(fuller, fuller.codes[both]) == _pattern(gappy, gappy.codes[both])
