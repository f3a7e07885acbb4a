"""How the rules are learnt, and the user's changes to them afterwards."""

from dataclasses import dataclass
from datetime import date

from engine.intake.vocabulary import SENSORS
from engine.learners.fuzzy_terms import DEFUZZIFIERS
from engine.problems import InputError, listing, quoted

__all__ = ["DEFUZZIFIERS", "PAPER", "RecommenderSettings", "RuleEdits", "TermEdit"]
PAPER = "paper"


@dataclass(frozen=True)
class RecommenderSettings:
    """Rules learn from the first 70% of a log's time, or from 80% of a survey, and are judged on the rest.

    `period` names a log's first and last day to learn from, and `learn_from_all` holds none of it back. `add` lists
    inputs to use even if they do not help. `sensors` pairs columns with their kinds, for the paper's preset.
    `changeable` replaces the detected list of questions that advice may touch.
    """

    preset: str | None = None
    add: tuple[str, ...] = ()
    period: tuple[date, date] | None = None
    learn_from_all: bool = False
    sensors: tuple[tuple[str, str], ...] = ()
    defuzzifier: str = DEFUZZIFIERS[0]
    changeable: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        given = [("preset", self.preset or PAPER, [PAPER]), ("defuzzifier", self.defuzzifier, list(DEFUZZIFIERS))]
        for what, value, allowed in [
            *given,
            *(("kind of sensor", kind, [*SENSORS, "none"]) for _, kind in self.sensors),
        ]:
            if value not in allowed:
                raise InputError(
                    "unknown-setting", f"The {what} is {listing(allowed, last='or')}, not {quoted(value)}."
                )
        if self.period and self.period[0] > self.period[1]:
            raise InputError("unknown-setting", "The period to learn from ends before it starts.")
        if self.preset and self.add:
            raise InputError("unknown-setting", "The paper's preset chooses its own terms, so no input can be added.")


@dataclass(frozen=True)
class TermEdit:
    """A new shape for a term: triangle, trapezoid, z or s, with its points from left to right."""

    variable: str
    term: str
    shape: str
    points: tuple[float, ...]


@dataclass(frozen=True)
class RuleEdits:
    """`off` holds the numbers of the rules that are switched off, counting from 1."""

    off: frozenset[int] = frozenset()
    terms: tuple[TermEdit, ...] = ()
