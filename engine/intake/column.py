"""A typed survey column, its kinds and its roles."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.intake import vocabulary
from engine.intake.numbers import number_label

NO_ANSWER = "no answer"


class Kind(StrEnum):
    NUMBER = "number"
    ORDERED = "ordered"
    CATEGORY = "category"
    DATE = "date"
    TEXT = "text"


class Role(StrEnum):
    FEATURE = "feature"
    CONSUMPTION = "consumption"
    PROFILE = "profile"
    ID = "id"
    WEIGHT = "weight"
    REPLICATE = "replicate"
    INCOME = "income"
    SPEND = "spend"
    TIME = "time"
    DERIVED = "derived"
    SENSITIVE = "sensitive"
    IGNORED = "ignored"


QUESTION_ROLES = (Role.FEATURE, Role.INCOME)
SINGLE_ROLES = (Role.PROFILE, Role.ID, Role.WEIGHT, Role.INCOME, Role.SPEND, Role.TIME)


@dataclass(frozen=True, eq=False)
class Column:
    """One answer a household, as an index into the column's levels, or -1 for no answer.

    The first `len(scale)` levels are in ascending order and have those values. Any further levels, such as a
    category's answers or "not applicable", have no order and no value. `texts` names every level, except that a
    number column names only its further levels. With a codebook, `described` is the column's label, and `coded_as`
    pairs what the file holds with the text that stands for it.
    """

    name: str
    kind: Kind
    codes: Ints
    scale: Floats
    texts: tuple[str, ...]
    described: str = ""
    coded_as: tuple[tuple[str, str], ...] = ()

    @property
    def title(self) -> str:
        """What to call it in a sentence or a chart."""
        return without_remark(self.described) or self.name

    @cached_property
    def meaning(self) -> str:
        """The text to go by in telling what the column is about."""
        return vocabulary.meaning(self.name, self.described)

    @cached_property
    def topic(self) -> str | None:
        """The sensitive topic that its name or its label speaks of."""
        return vocabulary.sensitive_topic(self.name, ()) or vocabulary.sensitive_topic(self.described, ())

    @property
    def level_count(self) -> int:
        return len(self.texts) + (len(self.scale) if self.kind is Kind.NUMBER else 0)

    def label(self, level: int) -> str:
        if self.kind is not Kind.NUMBER:
            return self.texts[level]
        return number_label(self.scale[level]) if level < len(self.scale) else self.texts[level - len(self.scale)]

    def answer(self, row: int) -> str:
        return self.spoken(code) if (code := int(self.codes[row])) >= 0 else NO_ANSWER

    def spoken(self, level: int) -> str:
        """The label, with a code such as -2 put into words."""
        label = self.label(level)
        is_code = label.removeprefix("-").isdigit() and (len(self.scale) or label[0] == "-")
        return "not applicable" if level >= len(self.scale) and is_code else label

    @property
    def values(self) -> Floats:
        """Each household's place on the scale, or NaN."""
        on_scale = (self.codes >= 0) & (self.codes < len(self.scale))
        return np.where(on_scale, self.scale.take(self.codes, mode="clip") if len(self.scale) else np.nan, np.nan)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes + 1, minlength=self.level_count + 1)[1:]

    @property
    def missing(self) -> int:
        return len(self.codes) - int(self.counts.sum())

    @property
    def mean(self) -> float:
        return float(np.average(self.scale, weights=self.counts[: len(self.scale)]))

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.name, self.kind, self.texts, self.described)).encode())
        digest.update(self.codes.tobytes())
        digest.update(self.scale.tobytes())
        return digest.hexdigest()

    def distribution(self, most: int = 24, weights: Floats | None = None) -> pd.Series:
        """Households, or their weights, by answer: the scale in up to `most` equal bands, then the commonest rest."""
        steps = len(self.scale)
        totals = self.counts if weights is None else np.bincount(self.codes + 1, weights, self.level_count + 1)[1:]
        if steps > most and self.kind is Kind.NUMBER:
            counts, edges = equal_bands(self.scale, totals[:steps], most)
            bars = [
                (f"{low:,.6g} to {high:,.6g}", count)
                for (low, high), count in zip(pairwise(edges), counts, strict=True)
            ]
        else:
            bars = [(self.label(level), totals[level]) for level in range(steps)]
        others = steps + np.argsort(-totals[steps:], kind="stable")
        bars += [(self.label(level), totals[level]) for level in np.sort(others[:most]).tolist()]
        bars += [("all other answers", totals[others[most:]].sum())] * (len(others) > most)
        return pd.Series([count for _, count in bars], [label for label, _ in bars], totals.dtype, self.name)

    def head(self, households: int) -> pd.Series:
        """The first households' answers as they were understood."""
        if self.kind is Kind.NUMBER and not self.texts:
            return pd.Series(self.values[:households], name=self.name)
        answers = [self.label(code) if code >= 0 else None for code in self.codes[:households].tolist()]
        return pd.Series(answers, name=self.name, dtype="str")


def without_remark(label: str) -> str:
    """A short aside after a semicolon, such as "; not imputed", is left out of sentences and charts."""
    main, _, remark = label.partition(";")
    return main if len(remark) < len(main) and len(main.split()) > 2 else label


def answers_of(questions: Iterable[Column], rows: Ints) -> tuple[Column, ...]:
    """Return the questions as some of the households answered them."""
    return tuple(replace(question, codes=question.codes[rows]) for question in questions)


def equal_bands(values: Floats, counts: Ints | Floats, most: int) -> tuple[Floats, Floats]:
    """Return counts and round edges for ascending values. The end bands stretch to take in any extreme ones."""
    low, high = values[np.searchsorted(np.cumsum(counts), np.array([0.005, 0.995]) * counts.sum())]
    span = (high - low or values[-1] - values[0] or 1) / (most - 2)
    widths = 10 ** np.floor(np.log10(span)) * np.array([1, 2, 5, 10])
    width = max(widths[widths >= span * 0.999][0], 0 if (values % 1).any() else 1)
    edges = width * np.arange(np.floor(low / width), np.floor(high / width) + 2)
    band = np.clip(np.searchsorted(edges, values, side="right") - 1, 0, len(edges) - 2)
    edges[0], edges[-1] = min(edges[0], values[0]), max(edges[-1], values[-1])
    return np.bincount(band, counts, len(edges) - 1).astype(float), edges
