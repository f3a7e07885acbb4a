"""The one contract that every selector keeps."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, fields
from typing import ClassVar

import pandas as pd

from engine.problems import Finding, InputError
from engine.selection.households import Households


@dataclass(frozen=True)
class Ranking:
    """One figure a question, best first. Probabilities are drawn on a log scale."""

    measure: str
    values: dict[str, float]
    cutoff: float | None = None
    is_probability: bool = False


@dataclass(frozen=True)
class Curve:
    """One figure for each number of questions along a search, or for each of its steps if `along` names them."""

    measure: str
    values: dict[int, float]
    along: str | None = None


@dataclass(frozen=True, eq=False)
class Selection:
    """The questions kept, best first, and the path to them as charts and as a table.

    `order` ranks every question, where a method can, so that shorter and longer lists can be tried. `enough` is
    then the fewest that do as well as all of them.
    """

    selected: tuple[str, ...]
    path: tuple[Ranking | Curve, ...]
    table: pd.DataFrame
    findings: tuple[Finding, ...] = ()
    order: tuple[str, ...] = ()
    enough: tuple[str, ...] = ()


@dataclass(frozen=True)
class Selector(ABC):
    """A method and its settings. The same households and seed give the same selection."""

    name: ClassVar[str]
    title: ClassVar[str]
    summary: ClassVar[str]
    votes: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for one in fields(self):
            least, most = one.metadata["least"], one.metadata["most"]
            if not least <= getattr(self, one.name) <= most:
                raise InputError("unknown-setting", f"{one.metadata['label']} must be from {least:,} to {most:,}.")

    @abstractmethod
    def select(self, households: Households, seed: int) -> Selection: ...


def setting[Number: (int, float)](default: Number, label: str, least: Number, most: Number) -> Number:
    """Declare a selector's setting, with what a page needs to offer it."""
    return field(default=default, metadata={"label": label, "least": least, "most": most})
