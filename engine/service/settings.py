"""The settings of a contact list and of scoring."""

from dataclasses import dataclass

from engine.intake.numbers import DecimalMark
from engine.problems import InputError, listing, quoted

ASSISTANCE, EFFICIENCY, METER_CHECK = "assistance", "efficiency", "meter-check"
PURPOSES = {
    ASSISTANCE: "Those who report hardship or a medical need, and then those most likely to be in hardship",
    EFFICIENCY: "Those furthest above their expected use, leaving out anyone who needs support",
    METER_CHECK: "Those whose use is most unusual for their answers, high or low",
}


@dataclass(frozen=True)
class ContactSettings:
    """`control` more households are drawn at random from the same list, and are not to be contacted."""

    purpose: str | None = None
    size: int = 100
    control: int = 0

    def __post_init__(self) -> None:
        if self.purpose not in (None, *PURPOSES):
            choices = listing(list(PURPOSES), last="or")
            raise InputError("unknown-setting", f"The purpose is {choices}, not {quoted(str(self.purpose))}.")
        if self.size < 1 or self.control < 0:
            raise InputError("unknown-setting", "A list has at least one household, and a control group none or more.")
        if self.control and self.purpose != EFFICIENCY:
            raise InputError("unknown-setting", "Only an efficiency campaign may hold back a control group.")


@dataclass(frozen=True)
class ScoreOptions:
    """How a customer file is written. What is not given is detected."""

    id: str | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    rows_a_part: int | None = None
