"""Find what a survey's questions are to explain: consumption, or a ready-made profile."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from engine.arrays import Floats
from engine.intake import vocabulary
from engine.intake.column import Column, Kind, Role
from engine.intake.vocabulary import words

MAX_PROFILES = 10


@dataclass(frozen=True)
class Target:
    """One consumption column, several monthly ones, or one profile column."""

    role: Role
    columns: tuple[str, ...]

    @property
    def label(self) -> str:
        first, last = self.columns[0], self.columns[-1]
        return first if first == last else f"{first} to {last} ({len(self.columns)} columns)"


def consumption_candidates(columns: Sequence[Column]) -> list[Target]:
    """By their names or, failing that, by their labels."""
    return _candidates(columns, attrgetter("name")) or _candidates(columns, attrgetter("title"))


def _candidates(columns: Sequence[Column], called: Callable[[Column], str]) -> list[Target]:
    series: dict[str | None, list[Column]] = defaultdict(list)
    for column in columns:
        if column.kind is Kind.NUMBER:
            series[vocabulary.month_series(called(column))].append(column)

    candidates = []
    for stem, members in series.items():
        if stem is not None and len(members) >= 3 and (stem in ("", "m", "month") or _names_consumption(stem)):
            if all(len(column.scale) > 12 or "kwh" in stem for column in members):
                candidates.append(Target(Role.CONSUMPTION, tuple(column.name for column in members)))
            continue
        for column in members:
            name = words(called(column))
            # A vague name such as "usage" on a handful of values is a rating, not an amount.
            is_rating = "kwh" not in name and 1 < len(column.scale) <= min(12, len(column.codes) / 2)
            if _names_consumption(name) and not is_rating:
                candidates.append(Target(Role.CONSUMPTION, (column.name,)))
    return candidates


def evident_consumption(candidates: list[Target]) -> list[Target]:
    """Narrow the candidates to the one that is plainly the whole kWh, beside its parts or its months."""
    names = {one: words(one.label) for one in candidates if len(one.columns) == 1}
    whole = [one for one, name in names.items() if vocabulary.WHOLE_KWH.search(name)]
    if len(whole) != 1:
        return candidates
    rivals = [name for name in names.values() if "kwh" in name and not name.startswith(names[whole[0]])]
    return candidates if rivals else whole


def profile_candidates(columns: Sequence[Column]) -> list[Target]:
    def is_profile(column: Column) -> bool:
        name = words(column.meaning)
        banded_use = column.kind is not Kind.NUMBER and (
            vocabulary.WHOLE_KWH.search(name) or vocabulary.CONSUMPTION.search(name)
        )
        return 2 <= column.level_count <= MAX_PROFILES and bool(vocabulary.PROFILE.search(name) or banded_use)

    return [Target(Role.PROFILE, (column.name,)) for column in columns if is_profile(column)]


def monthly_kwh(columns: Sequence[Column]) -> Floats:
    return filled_months(np.column_stack([column.values for column in columns]), columns)


def filled_months(kwh: Floats, columns: Sequence[Column]) -> Floats:
    """Return households by months. A missing month is the household's own level times that month's usual share.

    A household with fewer than half of the months has no estimate, and is all NaN.
    """
    known = ~np.isnan(kwh)
    season = np.abs([column.mean for column in columns])
    expected = known @ season
    level = np.divide(np.nansum(kwh, axis=1), expected, out=np.zeros(len(kwh)), where=expected > 0)
    filled: Floats = np.where(known, kwh, level[:, None] * season)
    filled[known.sum(axis=1) < len(columns) / 2] = np.nan
    return filled


def _names_consumption(name: str) -> bool:
    other_things = (vocabulary.MONEY, vocabulary.KWH_RATE, vocabulary.NOT_THE_USE, vocabulary.PROFILE)
    if any(pattern.search(name) for pattern in other_things):
        return False
    return bool(vocabulary.KWH.search(name) or vocabulary.CONSUMPTION.search(name))
