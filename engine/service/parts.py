"""Put each analysis's answer for one household into a sentence and a chart.

For staff, nothing may say or give away a stored income, health or hardship answer.
"""

from collections.abc import Collection
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.household import Household
from engine.outprofiled.reasons import Explainer
from engine.poverty.portfolio.households import BANDS, Portfolio, Standing
from engine.problems import InputError, amount, as_read
from engine.profiles.classes import Profiles
from engine.recommender.advice import Outcome
from engine.recommender.households import Recommendation
from engine.service.card import Bar, Part, Period

if TYPE_CHECKING:
    from engine.forecast.results import Total

TITLES = {
    "profile": "Profile",
    "similar": "Against similar homes",
    "unusual": "Is it out-profiled?",
    "advice": "Recommendation",
    "forecast": "Forecast",
    "risk": "Fuel-poverty risk",
}
# The same words for every home without a target, so that they do not tell which ones reported a need.
_NO_TARGET = "It gets no saving target. Do not advise cutting back; ask whether it would like any help with its energy."
_FOR_STAFF = {
    1: "Ask what has changed at home before suggesting anything: some households need to use this much.",
    -1: "Ask whether the home is warm enough, stands empty or has solar panels.",
}
_NEXT_STEPS = ("", "Mention the help that is on offer.", "Offer the help that is available.")
_PAST_PERIODS = {"day": 28, "month": 12}


def needing(part: str, what: str) -> Part:
    return Part(TITLES[part], what, known=False)


def profile_part(profiles: Profiles, place: int, is_likely: bool) -> Part:
    name, shares = profiles.names[place], profiles.table["share"].tolist()
    opening = f"Its answers point to the {name} profile" if is_likely else f"It is in the {name} profile"
    bars = (Bar(one, share, f"{share:.0%}", one == name) for one, share in zip(profiles.names, shares, strict=True))
    sentence = f"{opening}, like {shares[place]:.0%} of households."
    return Part(TITLES["profile"], sentence, name, bars=tuple(bars), figures={} if is_likely else {"profile": name})


def similar_part(household: Household, in_kwh: bool) -> Part:
    beside = household.beside
    if beside.empty:
        raise InputError("too-few-rows", household.comparison)
    bars = (
        Bar(str(name), value, _kwh(str(name), value) if in_kwh else f"{value:.0%}", name == "This home")
        for name, value in beside.items()
    )
    verdict = ""
    if in_kwh and "This home" in beside and beside["Similar homes"] > 0:
        share = beside["This home"] / beside["Similar homes"] - 1
        verdict = "About the same" if abs(share) < 0.05 else f"{abs(share):.0%} {'more' if share > 0 else 'less'}"
    return Part(TITLES["similar"], household.comparison, verdict, bars=tuple(bars))


def unusual_part(own: Explainer, row: int, flagged: bool, staff: bool, unnamed: Collection[str]) -> Part:
    scores, rows = own.scores, np.array([row])
    side, figures = int(scores.side[row]), {name: values.tolist()[0] for name, values in own.figures(rows).items()}
    if staff:
        movers = own.movers(row, scores.pulls(own.questions, rows)[0], unnamed)
        sentence, *details = filter(None, [own.standing(row), _FOR_STAFF[side] if flagged else "", movers])
    else:
        sentence, *details = own.reasons(rows, flagged)[0]
    way = "above" if side > 0 else "below"
    verdict = f"Yes, far {way}" if flagged else f"No, though {way} the range" if side else "No"
    bars = []
    if isinstance(scores, ExpectedUse) and not np.isnan(low := scores.low[row]):
        actual, high = scores.actual[row], scores.high[row]
        bars += [Bar("This home", actual, f"{as_read(actual)} kWh", own=True)] if scores.scored[row] else []
        bars.append(Bar("Usual range", high, f"{amount(low)} to {amount(high)}", start=low))
    elif scores.scored[row]:
        chance = float(np.exp(-scores.score[row]))
        bars += [
            Bar("In its profile", chance, f"{chance:.0%}", True),
            Bar("In another", 1 - chance, f"{1 - chance:.0%}"),
        ]
    verdict *= bool(scores.scored[row])
    return Part(TITLES["unusual"], sentence, verdict, tuple(details), tuple(bars), (), figures | {"flagged": flagged})


def advice_part(advice: Recommendation, staff: bool) -> Part:
    figures: dict[str, object] = {"typical": advice.typical, "target": advice.target, "gap_kwh": advice.gap_kwh}
    amounts = {"This home": advice.actual, "Typical": advice.typical, "Target": advice.target}
    bars = tuple(Bar(name, kwh, _kwh(name, kwh), name == "This home") for name, kwh in amounts.items() if kwh == kwh)
    verdicts = {Outcome.SAVE: "Room to save", Outcome.ON_TARGET: "On target", Outcome.TARGET_ONLY: "Has a target"}
    if staff and advice.outcome not in verdicts:
        return Part(TITLES["advice"], _NO_TARGET, "No target", bars=bars, figures=figures)
    verdict = verdicts.get(advice.outcome, "Refer for support" if advice.outcome is Outcome.SUPPORT else "No target")
    return Part(
        TITLES["advice"], advice.sentence, verdict, advice.changes, bars, (), figures | {"outcome": str(advice.outcome)}
    )


def forecast_part(total: Total) -> Part:
    spelling = "%b %Y" if total.period == "month" else "%d %b"
    past = total.past.tail(_PAST_PERIODS[total.period])
    periods = [Period(f"{time:{spelling}}", kwh) for time, kwh in past[["time", "actual"]].to_numpy()]
    periods += [Period(f"{time:{spelling}}", *rest) for time, *rest in total.ahead[["time", "mean", "high"]].to_numpy()]
    figures = {"forecast_kwh": total.kwh}
    verdict = f"{amount(total.kwh)} kWh"
    if len(total.omitted_times):
        verdict += f" in {len(total.ahead)} of {len(total.ahead) + len(total.omitted_times)} {total.period}s"
    return Part(TITLES["forecast"], total.headline, verdict, (total.note,), (), tuple(periods), figures)


def risk_part(portfolio: Portfolio, standing: Standing, staff: bool) -> Part:
    row = standing.figures
    band, chance = portfolio.bands(row.to_frame().T).iloc[0], row.get("probability", np.nan)
    if pd.isna(band):
        needs = "This needs its income and its spend on energy, or answers that predict hardship."
        details = () if staff else tuple(filter(None, (standing.need, standing.eligibility, standing.reasons)))
        return Part(TITLES["risk"], needs, details=details, known=False)
    place, figures = BANDS.index(band), dict[str, object](risk=band)
    if staff:
        steps = (
            Bar(name.title(), at + 1, "This home" * (at == place), at == place, at) for at, name in enumerate(BANDS)
        )
        sentence = f"Its risk of fuel poverty is {band}. {_NEXT_STEPS[place]}".strip()
        caution = "This is an estimate. What the household tells you comes first."
        return Part(TITLES["risk"], sentence, band.title(), (caution,), tuple(steps), (), figures)
    figures |= {name: row[name] for name in ("probability", "burden_low", "burden_high") if name in row}
    if portfolio.hardship and pd.notna(chance):
        usual = portfolio.hardship.prevalence[0]
        bars = Bar("Homes like it", chance, f"{chance:.0%} in hardship", True), Bar("All homes", usual, f"{usual:.0%}")
    else:
        low, high = row["burden_low"], row["burden_high"]
        bars = (
            Bar("Its burden", high, f"{low:.0%} to {high:.0%}" if low < high else f"{low:.0%}", True),
            Bar("The line", 0.1, "10%"),
        )
    estimates = (standing.chance, standing.burden, standing.eligibility)
    if standing.reports_need:
        # The band is a prediction. What the household said outranks it, as it does in the recommendation.
        verdict = "Reports a need"
        topics = [standing.need, f"By its other answers alone, its risk is {band}.", *estimates]
    else:
        verdict = band.title()
        topics = [*estimates, standing.need]
    sentence, *other_sentences = filter(None, (*topics, standing.reasons))
    return Part(TITLES["risk"], sentence, verdict, tuple(other_sentences), bars, (), figures)


def _kwh(whose: str, kwh: float) -> str:
    return f"{as_read(kwh) if whose == 'This home' else amount(kwh)} kWh"
