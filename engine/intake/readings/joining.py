"""Match readings to a survey's households, and give each a year's consumption."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.intake.column import Role
from engine.intake.ids import Ids
from engine.intake.readings.readings import Readings
from engine.intake.survey import Survey
from engine.intake.times import ONE_MONTH
from engine.problems import Finding, InputError, counted, listing, quoted

FEWEST_MONTHS = 3

_MAX_MONTHS = 120  # how far back a household's last year of readings is looked for


@dataclass(frozen=True, eq=False)
class Match:
    """`home_of_row` gives each row of the survey its place among the readings' ids, or -1."""

    home_of_row: Ints
    findings: tuple[Finding, ...]


def match(readings: Readings, survey: Survey) -> Match:
    """An id matches as typed or, where that leaves no doubt, in any letter case and without leading zeros."""
    if not survey.having(Role.ID):
        raise InputError("no-id", "To join readings, the survey needs a column with the role id.")
    ids = survey.ids.fillna("").tolist()
    homes = Ids(readings.ids).places(ids)
    # A loose match must leave no doubt in the survey either.
    back = survey.id_index.places(readings.ids)[homes]
    homes[(back < 0) | (np.array(ids, object)[back] != np.array(ids, object))] = -1
    if (homes < 0).all():
        examples = f"such as {quoted(readings.ids[0])}, is in the survey, whose ids are like {quoted(ids[0])}"
        raise InputError("no-match", f"No id of the readings, {examples}.")
    unmatched = {
        "in the survey and not in the readings": [
            one for one, home in zip(ids, homes.tolist(), strict=True) if home < 0
        ],
        "in the readings and not in the survey": [
            readings.ids[place] for place in np.setdiff1d(np.arange(len(readings.ids)), homes)
        ],
    }
    findings = (
        Finding("unmatched-ids", f"{counted(len(some), 'id')} {where}: {listing(some, 4)}.")
        for where, some in unmatched.items()
        if some
    )
    return Match(homes, tuple(findings))


def annual_kwh(readings: Readings) -> tuple[Floats, Finding]:
    """Each household's use in its own last twelve months. A missing month is its level times everyone's pattern."""
    first, last = (one.astype("datetime64[M]") for one in readings.span)
    months = np.arange(max(first, last - (_MAX_MONTHS - 1) * ONE_MONTH), last + ONE_MONTH)
    use = readings.daily_use(months)
    newest = len(months) - 1 - (~np.isnan(use))[:, ::-1].argmax(axis=1)
    year = np.full((len(use), 12), np.nan)
    for back in range(12):
        homes = np.flatnonzero(newest >= back)
        year[homes, months[newest[homes] - back].astype(int) % 12] = use[homes, newest[homes] - back]
    known, days = ~np.isnan(year), np.array([31, 28.25, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31])
    pattern = _pattern(year)
    level = np.nansum(year * days, axis=1) / np.maximum(known @ (pattern * days), 1e-9)
    totals = np.where(known.sum(axis=1) >= FEWEST_MONTHS, level * (pattern @ days), np.nan)
    scaled, lacking = int((~np.isnan(totals) & ~known.all(axis=1)).sum()), int(np.isnan(totals).sum())
    message = f"Consumption is each household's last twelve months of {readings.fuel} in {readings.name}."
    message += f" {counted(scaled, 'household')} had only part of a year, scaled up by the others' seasons." * bool(
        scaled
    )
    message += " Some months have no readings at all, so their season is guessed." * (not known.any(axis=0).all())
    message += f" {counted(lacking, 'household')} had under {FEWEST_MONTHS} months, too few." * bool(lacking)
    return totals, Finding("annual-from-readings", message, warning=not known.any(axis=0).all())


def _pattern(year: Floats) -> Floats:
    """Each month's usual use, by alternating between households' levels and months' shares."""
    known, use, pattern = ~np.isnan(year), np.nan_to_num(year).clip(0), np.ones(12)
    for _ in range(20):
        level = use.sum(axis=1) / np.maximum(known @ pattern, 1e-9)
        pattern = np.where(level @ known > 0, use.sum(axis=0) / np.maximum(level @ known, 1e-9), 1)
    return pattern
