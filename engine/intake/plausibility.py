"""Refuse a typed number that no household could give, since the models would silently take the nearest known one."""

import math
from dataclasses import dataclass

from engine.intake import vocabulary
from engine.intake.column import Column, Role
from engine.intake.survey import Survey
from engine.problems import InputError, amount

MAX_AGE_YEARS = 120
MAX_HOUSEHOLD_SIZE = 30
# For any other number: how many times the survey's own range a value may lie below and above that range. Amounts
# are skewed upwards and often top-coded, so the upper margin is the wider one.
LOWER_MARGIN_RANGES = 1
UPPER_MARGIN_RANGES = 5
# A survey says little about the extremes of these, and an extreme value is what the user may be asking about.
_ROLES_WITHOUT_MAXIMUM = (Role.DERIVED, Role.INCOME, Role.SPEND)


@dataclass(frozen=True, kw_only=True)
class _PlausibleRange:
    minimum: float
    maximum: float
    is_integer: bool = False


def validate_typed_number(survey: Survey, column: Column, value: float) -> None:
    """Raise `InputError` if `value` is impossible for the number column. NaN, which is no number, passes."""
    role = survey.role(column.name)
    if math.isnan(value) or not len(column.scale) or role is Role.CONSUMPTION:
        return
    if role in _ROLES_WITHOUT_MAXIMUM:
        if value < 0 <= column.scale[0]:
            raise InputError("implausible-answer", f"{column.title} must be 0 or more, not {amount(value, 15)}.")
        return
    plausible = _get_plausible_range(column)
    if plausible.minimum <= value <= plausible.maximum and (float(value).is_integer() or not plausible.is_integer):
        return
    kind = "a whole number" if plausible.is_integer else "a number"
    limits = f"from {amount(plausible.minimum, 6)} to {amount(plausible.maximum, 6)}"
    raise InputError("implausible-answer", f"{column.title} must be {kind} {limits}, not {amount(value, 15)}.")


def _get_plausible_range(column: Column) -> _PlausibleRange:
    lowest = float(column.scale[0])
    highest = float(column.scale[-1])
    name = vocabulary.words(column.meaning)
    if vocabulary.names_age_of_person(name) and highest <= MAX_AGE_YEARS:
        return _PlausibleRange(minimum=min(lowest, 0), maximum=MAX_AGE_YEARS)
    if vocabulary.HOUSEHOLD_SIZE.search(name) and not (column.scale % 1).any():
        return _PlausibleRange(minimum=min(lowest, 1), maximum=max(highest, MAX_HOUSEHOLD_SIZE), is_integer=True)
    observed_range = max(highest - lowest, 1)
    minimum = lowest - LOWER_MARGIN_RANGES * observed_range
    return _PlausibleRange(
        minimum=max(minimum, 0) if lowest >= 0 else minimum, maximum=highest + UPPER_MARGIN_RANGES * observed_range
    )
