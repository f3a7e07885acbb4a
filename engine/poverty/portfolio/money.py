"""Each household's yearly income, as a range, its spend on all fuels, and its size."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats
from engine.intake.alignment import Aligned
from engine.intake.column import Column, Kind, Role
from engine.intake.edits import find_column
from engine.intake.order import band_ends
from engine.intake.survey import Survey
from engine.intake.vocabulary import HOUSEHOLD_SIZE, times_a_year, words
from engine.poverty.portfolio.settings import PERIODS, RiskSettings
from engine.poverty.portfolio.spend import find_spend
from engine.problems import Finding, InputError, amount, listing

_PER_HEAD = re.compile(r"per ?(capita|person|head|member)")
_CHILDREN = re.compile(r"children|numchild|\bkids\b|^u 1[48]$|under 1[468]\b")
# No real population spends so much, or so little, of its income on energy: a period or a unit is wrong.
_BELIEVABLE = (0.01, 0.3)


@dataclass(frozen=True, eq=False)
class Money:
    """NaN is unknown. An open top band has an `income_high` of infinity."""

    income_low: Floats
    income_high: Floats
    spend: Floats
    people: Floats
    children: Floats


@dataclass(frozen=True, eq=False)
class Purse:
    """Where a survey keeps its money. `bands` is the two ends of each level of income, and last of all of a blank."""

    income: Column | None
    income_factor: float
    per_head: bool
    bands: Floats | None
    spend: Mapping[str, float]
    people: str | None
    children: str | None
    findings: tuple[Finding, ...] = ()

    @property
    def names(self) -> list[str]:
        return [
            name
            for name in (self.income and self.income.name, *self.spend, self.people, self.children)
            if isinstance(name, str)
        ]

    def money(self, given: Mapping[str, Aligned], rows: int) -> Money:
        unknown = np.full(rows, np.nan)

        def numbers(name: str | None) -> Floats:
            own = given.get(name or "")
            return unknown if own is None else own.numbers if own.column.kind is Kind.NUMBER else _counts(own.column)

        if self.income is None or self.income.name not in given:
            low = high = unknown
        elif self.bands is None:
            low = high = numbers(self.income.name).clip(0) * self.income_factor
        else:
            low, high = self.bands[given[self.income.name].column.codes].T * self.income_factor
        low, high = (one * numbers(self.people) if self.per_head else one for one in (low, high))
        parts = [factor * numbers(name) for name, factor in self.spend.items()]
        spend = np.sum(parts, axis=0).clip(0) if parts else unknown
        return Money(
            low, high, spend, np.where(numbers(self.people) >= 1, numbers(self.people), np.nan), numbers(self.children)
        )


def find_purse(survey: Survey, settings: RiskSettings) -> Purse:
    (spend, about_spend), (income, bands, about_income) = find_spend(survey, settings), _income(survey, settings)
    counts = [
        one.name
        for one in survey.having(*Role)
        if one.kind in (Kind.NUMBER, Kind.ORDERED, Kind.CATEGORY) and 0 < np.nanmax(_counts(one), initial=0) <= 40
    ]
    people = (
        find_column(settings.people, counts, "count of people")
        if settings.people
        else next(filter(lambda name: HOUSEHOLD_SIZE.search(words(survey.columns[name].meaning)), counts), None)
    )
    children = next((name for name in counts if _CHILDREN.search(words(survey.columns[name].meaning))), None)
    size = (
        f"Household size is {people}." if people else "No column gives household size, so nothing is adjusted for it."
    )
    per_head = bool(income and _PER_HEAD.search(words(income.meaning)))
    if income and per_head:
        how = f"times {people}" if people else "and no column gives household size, so it is not used"
        about_income = Finding(
            "income", f"{income.name} is income a person, {how}.", (income.name,), warning=not people
        )
        income = income if people else None
    factor = PERIODS.get(settings.income_per or "") or times_a_year(income.meaning if income else "")
    purse = Purse(
        income, factor, per_head, bands, spend, people, children, (about_spend, about_income, Finding("people", size))
    )

    money = purse.money({name: Aligned.of(survey.columns[name]) for name in purse.names}, survey.rows)
    both = ~np.isnan(money.spend + money.income_low)
    if income and both.any() and not (settings.income_per and settings.spend_per):
        tops = np.where(np.isinf(money.income_high), money.income_low, money.income_high)
        middle = float(np.median((money.income_low + tops)[both])) / 2
        spent = float(np.median(money.spend[both]))
        if not _BELIEVABLE[0] * middle <= spent <= _BELIEVABLE[1] * middle:
            message = (
                f"Read as yearly, the usual {income.name} is {amount(middle)} beside a spend of "
                f"{amount(spent)}, so it is "
                "not used. Say which period each is for or, if income is in codes or thousands, give its band edges."
            )
            return replace(
                purse, income=None, findings=(about_spend, Finding("odd-income", message, (income.name,), warning=True))
            )
    return purse


def _income(survey: Survey, settings: RiskSettings) -> tuple[Column | None, Floats | None, Finding]:
    income = next(iter(survey.having(Role.INCOME)), None)
    if income is None or not len(income.scale):
        if settings.band_edges:
            raise InputError("no-income", "Band edges need a column with the role income, whose answers are in order.")
        return (
            None,
            None,
            Finding("no-income", "No column is an income with an order: give one that role.", warning=True),
        )
    steps, labels = len(income.scale), [income.label(level) for level in range(len(income.scale))]
    bands, names = np.full((income.level_count + 1, 2), np.nan), (income.name,)
    # A code that nobody gave still has its band. A last code that stands apart, as 9 does after 5, is a refusal.
    is_coded = all(map(str.isdigit, labels)) and int(labels[-1]) < 100
    places = [int(one) - min(1, int(labels[0])) for one in labels] if is_coded else list(range(steps))
    places = places[:-1] if steps > 2 and places[-1] - places[-2] > 2 else places
    if edges := settings.band_edges:
        if len(edges) not in (places[-1], len(places) - 1):
            span = f"{income.name} has answers from {labels[0]} to {labels[len(places) - 1]}"
            raise InputError("bad-bands", f"{span}, and needs the {places[-1]} edges between them, not {len(edges)}.")
        ends = np.column_stack([[0, *edges], [*edges, np.inf]])
        bands[: len(places)] = ends[places] if len(edges) == places[-1] else ends
    elif income.kind is Kind.NUMBER and income.scale[-1] > 100:
        return income, None, Finding("income", f"Income is {income.name}, taken as exact.", names)
    elif (read := band_ends(labels)) and max(low for low, _ in read) > 100:
        bands[:steps] = read
    else:
        message = (
            f"{income.name} holds codes, such as {listing(labels[:3], last='or')}, not money: give the "
            f"{places[-1]} edges between its bands."
        )
        return None, None, Finding("coded-income", message, names, warning=True)
    return income, bands, Finding("income", f"Income is {income.name}, in bands, so each figure has two bounds.", names)


def _counts(column: Column) -> Floats:
    """A count that is kept as answers, such as 1, 2 and 3+."""
    if column.kind is Kind.NUMBER:
        return column.values
    numbers = [re.fullmatch(r"(\d+)(\+| or more)?", text) for text in column.texts]
    return np.array([*(float(one[1]) if one else np.nan for one in numbers), np.nan])[column.codes]
