"""What is said of one household: six parts, each a sentence with a small chart."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from engine.problems import Finding


@dataclass(frozen=True)
class Bar:
    """It runs from `start` to `end`. `own` marks the household's."""

    label: str
    end: float
    text: str
    own: bool = False
    start: float = 0


@dataclass(frozen=True)
class Period:
    """`high` is the top of a forecast's range, and None for the past."""

    label: str
    kwh: float
    high: float | None = None


@dataclass(frozen=True)
class Part:
    """Where it is not `known`, the sentence says what it needs. `verdict` is the answer in a word or two."""

    title: str
    sentence: str
    verdict: str = ""
    details: tuple[str, ...] = ()
    bars: tuple[Bar, ...] = ()
    periods: tuple[Period, ...] = ()
    figures: Mapping[str, object] = field(default_factory=dict)
    known: bool = True


@dataclass(frozen=True)
class Card:
    """`id` is empty for a household that was typed in. `findings` are the warnings of the analyses behind it.

    A card for staff has no findings, since they name columns and quote answers.
    """

    id: str
    parts: Mapping[str, Part]
    note: str
    findings: tuple[Finding, ...] = ()

    @property
    def figures(self) -> dict[str, object]:
        """Its numbers, under the names that a scored file gives them."""
        return {name: value for part in self.parts.values() for name, value in part.figures.items()}
