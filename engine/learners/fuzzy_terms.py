"""Linguistic variables and their terms."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.arrays import Flags, Floats, Ints

DEFUZZIFIERS = ("centroid", "mean of maxima", "smallest maximum", "largest maximum")


class Shape(StrEnum):
    TRIANGLE = "triangle"
    TRAPEZOID = "trapezoid"
    Z = "z"
    S = "s"
    ANSWERS = "answers"


POINTS = {Shape.TRIANGLE: 3, Shape.TRAPEZOID: 4, Shape.Z: 2, Shape.S: 2}


@dataclass(frozen=True)
class Term:
    """A fuzzy set of numbers, given by its shape's `points`, or a crisp set of `answers`."""

    name: str
    shape: Shape
    points: tuple[float, ...] = ()
    answers: tuple[str, ...] = ()

    def membership(self, numbers: Floats) -> Floats:
        from skfuzzy import membership

        degrees: Floats
        if self.shape in (Shape.Z, Shape.S):
            degrees = (membership.zmf if self.shape is Shape.Z else membership.smf)(numbers, *self.points)
        else:
            degrees = (membership.trimf if self.shape is Shape.TRIANGLE else membership.trapmf)(numbers, self.points)
        return degrees


@dataclass(frozen=True, eq=False)
class Values:
    """One input in many rows. A row has a number, or else, where that is NaN, the answer `answers[codes[row]]`."""

    numbers: Floats
    answers: tuple[str, ...] = ()
    codes: Ints | None = None

    def __getitem__(self, rows: slice | Ints) -> Values:
        return Values(self.numbers[rows], self.answers, None if self.codes is None else self.codes[rows])


@dataclass(frozen=True)
class Variable:
    """A number beyond `low` or `high` counts as that end."""

    name: str
    terms: tuple[Term, ...]
    low: float = 0
    high: float = 0

    def memberships(self, values: Values, terms: tuple[Term, ...] | None = None) -> Floats:
        """Return terms by rows. A row that is missing, or has an answer that no term knows, is NaN throughout."""
        terms, known = terms or self.terms, ~np.isnan(values.numbers)
        numbers, degrees = values.numbers.clip(self.low, self.high), np.zeros((len(terms), len(known)))
        for place, term in enumerate(terms):
            if term.points:
                degrees[place] = np.where(known, term.membership(numbers), 0)
            elif values.codes is not None:
                degrees[place] = np.isin(values.answers, term.answers)[values.codes] & ~known
        degrees[:, ~self.knows(values)] = np.nan
        return degrees

    def knows(self, values: Values) -> Flags:
        known: Flags = ~np.isnan(values.numbers)
        return known if values.codes is None else known | np.isin(values.answers, self.answers)[values.codes]

    def dominant(self, values: Values) -> Ints:
        """Each row's strongest term, the first of equals, or -1 where none holds."""
        degrees = np.nan_to_num(self.memberships(values))
        return np.where(degrees.any(axis=0), degrees.argmax(axis=0), -1)

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple(answer for term in self.terms for answer in term.answers)

    @property
    def has_numbers(self) -> bool:
        return any(term.points for term in self.terms)
