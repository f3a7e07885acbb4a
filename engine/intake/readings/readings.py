"""Households' use over spans of days, and that use on a calendar of days or months."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints, Moments
from engine.intake.times import step_words
from engine.problems import Finding, InputError, amount, counted

MOST_CELLS = 60_000_000
# The share of a day, and of a month, that must be covered for it to count.
_ENOUGH = {"D": 0.9, "M": 0.5}


@dataclass(frozen=True, eq=False)
class Readings:
    """One row a span, by household and then time. Days count from 1970. `covered` of its `days` were metered."""

    name: str
    ids: tuple[str, ...]
    fuel: str
    step_seconds: int
    currency: str
    home: Ints
    first_day: Ints
    days: Ints
    covered: Floats
    kwh: Floats
    cost: Floats
    findings: tuple[Finding, ...]

    @cached_property
    def digest(self) -> str:
        arrays = (self.home, self.first_day, self.days, self.covered, self.kwh, self.cost)
        return hashlib.sha256(
            repr((self.ids, self.step_seconds)).encode() + b"".join(one.tobytes() for one in arrays)
        ).hexdigest()

    @property
    def span(self) -> tuple[np.datetime64, np.datetime64]:
        """The first day and the last."""
        return np.datetime64(int(self.first_day.min()), "D"), np.datetime64(
            int((self.first_day + self.days).max()) - 1, "D"
        )

    @property
    def headline(self) -> str:
        total = f"{amount(float(self.kwh.sum()), 7 if abs(self.kwh.sum()) < 1e6 else 4)} kWh of {self.fuel}"
        when = "read every {} from {} to {}".format(step_words(self.step_seconds), *self.span)
        return f"{self.name} has {total} for {counted(len(self.ids), 'household')}, {when}."

    def checked(self) -> Readings:
        """With findings on gaps, overlaps and export."""
        follows, apart = np.diff(self.home) == 0, self.first_day[1:] - (self.first_day + self.days)[:-1]
        gaps, findings = int(apart[follows & (apart > 0)].sum()), list(self.findings)
        if gaps:
            homes = counted(len(np.unique(self.home[1:][follows & (apart > 0)])), "household")
            findings.append(
                Finding("gaps", f"{homes} lack readings for {counted(gaps, 'day')} in all; a gap is unknown, not zero.")
            )
        if partial := int((self.covered < self.days * 0.999).sum()):
            findings.append(
                Finding(
                    "partial",
                    f"{counted(partial, 'reading period')} had gaps inside; each is scaled up or left out.",
                )
            )
        if overlaps := int((follows & (apart < 0)).sum()) * (self.step_seconds > 86_400):
            findings.append(
                Finding(
                    "overlaps",
                    f"{counted(overlaps, 'period')} overlap the one before; shared days take the mean.",
                    warning=True,
                )
            )
        if negative := int((self.kwh < 0).sum()):
            findings.append(
                Finding(
                    "negative", f"Kept {counted(negative, 'amount')} below zero, as from solar export or a correction."
                )
            )
        return replace(self, findings=tuple(sorted(findings, key=lambda one: not one.warning)))

    def only(self, spans: Flags) -> Readings:
        names = ("home", "first_day", "days", "covered", "kwh", "cost")
        return replace(self, **{name: getattr(self, name)[spans] for name in names})

    def before(self, day: np.datetime64) -> Readings:
        """What was known by the start of a day. A bill that runs on past it was not."""
        return self.only(self.first_day + self.days <= day.astype("datetime64[D]").astype(int))

    def daily_use(self, periods: Moments) -> Floats:
        """Households by consecutive days or months: kWh a day, or NaN where too little of the period was metered."""
        if len(self.ids) * len(periods) > MOST_CELLS:
            raise InputError("too-large", f"Households times periods may be up to {MOST_CELLS:,}: split the file.")
        next_period = (periods[-1:].astype(int) + 1).astype(periods.dtype)
        edges = np.append(periods, next_period).astype("datetime64[D]").astype(int)
        first = (np.searchsorted(edges, self.first_day, "right") - 1).clip(0)
        counts = (np.searchsorted(edges, self.first_day + self.days).clip(0, len(periods)) - first).clip(0)
        span = np.repeat(np.arange(len(counts)), counts)
        period = first[span] + np.arange(len(span)) - np.repeat(counts.cumsum() - counts, counts)
        start, days = self.first_day[span], self.days[span]
        share = (np.minimum(start + days, edges[period + 1]) - np.maximum(start, edges[period])) / days
        cell, shape = self.home[span].astype(np.int64) * len(periods) + period, (len(self.ids), len(periods))
        kwh, covered = (
            np.bincount(cell, share * one[span], shape[0] * shape[1]).reshape(shape) for one in (self.kwh, self.covered)
        )
        enough = covered >= _ENOUGH[np.datetime_data(periods.dtype)[0]] * np.diff(edges)
        return np.where(enough, kwh / np.maximum(covered, 1e-9), np.nan)

    def prices(self) -> Floats:
        """Each household's cost over its kWh in its last year, or NaN."""
        last = np.zeros(len(self.ids), int)
        np.maximum.at(last, self.home, self.first_day)
        recent = self.only(~np.isnan(self.cost) & (self.first_day > last[self.home] - 360))
        cost, kwh = (np.bincount(recent.home, one, len(self.ids)) for one in (recent.cost, recent.kwh))
        return np.where((kwh > 0) & (cost > 0), cost / np.maximum(kwh, 1e-9), np.nan)
