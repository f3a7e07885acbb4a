"""The analyses that speak of single households, each as its result or as the reason that there is none."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from engine.intake.survey import Survey
from engine.problems import InputError

if TYPE_CHECKING:
    from engine.forecast.results import Forecast
    from engine.outprofiled.results import OutProfiled
    from engine.poverty.portfolio.households import Portfolio
    from engine.recommender.households import HouseholdRecommender


@dataclass(frozen=True, eq=False)
class Results:
    survey: Survey | InputError
    flags: OutProfiled | InputError
    advice: HouseholdRecommender | InputError
    portfolio: Portfolio | InputError
    forecast: Forecast | InputError


def attempted[Result](analysis: Callable[[], Result]) -> Result | InputError:
    try:
        return analysis()
    except InputError as error:
        return InputError(error.code, str(error))


def required[Result](result: Result | InputError) -> Result:
    if isinstance(result, InputError):
        raise InputError(result.code, str(result))
    return result


def optional[Result](result: Result | InputError) -> Result | None:
    return None if isinstance(result, InputError) else result
