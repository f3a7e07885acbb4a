"""Which columns add up to a household's yearly spend on all fuels."""

import re
from collections import defaultdict
from collections.abc import Sequence

from engine.circumstances.prices import bill_columns
from engine.intake.column import Column, Kind, Role
from engine.intake.edits import find_column
from engine.intake.roles import Why
from engine.intake.survey import Survey
from engine.intake.vocabulary import month_series, times_a_year, words
from engine.poverty.portfolio.settings import PERIODS, RiskSettings
from engine.problems import Finding, listing

_FUELS = {
    "electricity": re.compile(r"elec|strom|power|\bluz\b|^dol(lar)?el$"),
    "gas": re.compile(r"(?<!bottled )\bgas\b|^dol(lar)?ng$"),
    "oil": re.compile(r"\boil\b|kerosene|^dol(lar)?fo$"),
    "propane": re.compile(r"lpg|propane|bottled gas|^dol(lar)?lp$"),
    "solid fuel": re.compile(r"wood|coal|pellet|solid fuel"),
    "district heat": re.compile(r"district"),
}
_ALL_FUELS = re.compile(r"energy|energia|utilit|\bfuels?\b")
_NOT_FOR_THE_HOME = re.compile(r"\b(car|vehicle|motor|petrol|travel)\b")
# A name that says no more than this may be any spending at all.
_ANY_BILL = re.compile(
    r"((total|annual|yearly|monthly|weekly|quarterly|month|year|household|average|mean|last|per|usd|gbp|eur|\d+|bills?"
    r"|costs?|spend\w*|expenditure|totaldol|dollars?) ?)+"
)


def find_spend(survey: Survey, settings: RiskSettings) -> tuple[dict[str, float], Finding]:
    """Return each column with the factor that makes it a part of a year's spend."""
    numeric = [name for name, column in survey.columns.items() if column.kind is Kind.NUMBER]
    chosen = [one.name for one in survey.having(Role.SPEND) if survey.roles.of[one.name].why is Why.CHOSEN]
    if given := settings.spend or chosen:
        bills = _yearly([survey.columns[find_column(name, numeric, "column of amounts")] for name in given])
    else:
        bills = _all_fuels(_yearly(bill_columns(survey)), survey)
    if not bills:
        return {}, Finding("no-spend", "No column is clearly an amount spent on energy: say which.", warning=True)
    per = PERIODS.get(settings.spend_per or "")
    factors = {
        name: per if per and len(bill) == 1 else times for bill in bills.values() for name, times in bill.items()
    }
    terms = listing([name + f" times {factor:.3g}" * (factor != 1) for name, factor in factors.items()], 6, "plus")
    one_fuel = len(bills) == 1 and len(_fuels_in(next(iter(bills)))) == 1
    message = (
        f"Yearly spend is {terms}." + " That is one fuel, so burdens are too low where homes buy others." * one_fuel
    )
    return factors, Finding("spend", message, tuple(factors), warning=one_fuel)


def _yearly(columns: Sequence[Column]) -> dict[str, dict[str, float]]:
    """Bills by their name in words. The columns of a run of months are one bill."""
    series, bills = defaultdict(list), {}
    for column in columns:
        series[month_series(column.meaning)].append(column)
    for stem, own in series.items():
        if stem is not None and len(own) >= 3:
            bills[stem] = {one.name: 12 / len(own) for one in own}
        else:
            bills |= {words(one.meaning): {one.name: times_a_year(one.meaning)} for one in own}
    return bills


def _all_fuels(bills: dict[str, dict[str, float]], survey: Survey) -> dict[str, dict[str, float]]:
    """A bill for all fuels if there is one, or else the largest for each fuel."""
    size = {name: sum(survey.columns[one].mean * times for one, times in bill.items()) for name, bill in bills.items()}
    names = sorted((name for name in bills if not _NOT_FOR_THE_HOME.search(name)), key=size.__getitem__)
    by_fuel = {fuels[0]: name for name in names if len(fuels := _fuels_in(name)) == 1}
    if by_fuel.keys() - {"electricity", "heating"}:
        by_fuel.pop("heating", None)
    parts = sum(size[name] for name in by_fuel.values())
    named = [name for name in names if len(_fuels_in(name)) > 1 or (_ALL_FUELS.search(name) and not _fuels_in(name))]
    vague = [name for name in names if _ANY_BILL.fullmatch(name) and (not parts or size[name] <= 2.5 * parts)]
    wholes = [name for name in named or vague if size[name] >= 0.8 * parts]
    return {name: bills[name] for name in wholes[-1:] or by_fuel.values()}


def _fuels_in(name: str) -> list[str]:
    return [fuel for fuel, named in _FUELS.items() if named.search(name)] or ["heating"] * bool(
        re.search(r"\bheating\b", name)
    )
