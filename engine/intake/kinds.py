"""Decide what kind each column of text is, and turn it into a typed column."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Flags, Floats, Ints
from engine.intake import vocabulary
from engine.intake.codebook import Entry
from engine.intake.coded import is_coded
from engine.intake.codes import special_codes
from engine.intake.column import Column, Kind
from engine.intake.dates import date_readings, serial_dates
from engine.intake.decimals import NumberReader
from engine.intake.labels import labels_for
from engine.intake.numbers import number_label
from engine.intake.order import is_non_answer, natural_order
from engine.intake.table import TextColumn
from engine.intake.times import DATE_ORDERS, DateOrder
from engine.problems import Finding, InputError, counted, listing, quoted

MAX_CATEGORIES = 100
_MAX_STEPS = 24
_ERRORS = ["#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"]
# "None" is left out: it is an answer to "Which heating?".
_BLANKS = pa.array(["", "na", "n/a", "#n/a", "nan", "null", "<na>", ".", "-", "--", "–", "?", *_ERRORS])


@dataclass(frozen=True, eq=False)
class Typed:
    column: Column
    special_codes: tuple[float, ...]
    findings: tuple[Finding, ...]


@dataclass(frozen=True)
class Recipe:
    """What the user, the codebook and the rest of the file say of one column. None leaves a thing to be detected."""

    kind: Kind | None = None
    codes: tuple[float, ...] | None = None
    order: tuple[str, ...] | None = None
    entry: Entry = field(default_factory=Entry)
    dates: DateOrder | None = None
    in_a_coded_file: bool = False


def type_column(raw: TextColumn, numbers: NumberReader, file_rows: Ints, recipe: Recipe) -> Typed:
    values, guessed = numbers.values(raw)
    cells = _Cells(raw, values, file_rows, recipe)
    order = recipe.order or (() if recipe.kind else tuple(one for one in recipe.entry.order if one in cells.texts))
    column = cells.in_order(order) if order else cells.as_kind(recipe.kind or cells.detect_kind())
    if guessed and column.kind is Kind.NUMBER:
        cells.findings.append(guessed)
    column = replace(column, described=recipe.entry.label, coded_as=cells.coded_as(column))
    return Typed(column, cells.codes if len(column.scale) else (), tuple(cells.findings))


def is_blank(texts: pa.Array) -> Flags:
    blank: Flags = pc.is_in(pc.utf8_lower(texts), _BLANKS).to_numpy(zero_copy_only=False)
    return blank


class _Cells:
    """One column's distinct texts, with what they could mean."""

    def __init__(self, raw: TextColumn, values: Floats, file_rows: Ints, recipe: Recipe) -> None:
        self.raw, self.values, self.file_rows = raw, values, file_rows
        self.recipe, entry = recipe, recipe.entry
        self.name = vocabulary.words(vocabulary.meaning(raw.name, entry.label))
        self.counts = np.bincount(raw.codes, minlength=len(values))
        self.blank = is_blank(raw.texts)
        self.numeric = ~np.isnan(values)
        # A stratified sample may have only two or three weights, and 99 is as good a weight as any.
        self.is_weight = bool(vocabulary.WEIGHT.search(self.name) or vocabulary.REPLICATE_WEIGHT.search(self.name))
        if entry.answers:
            # "NA" is an answer where the codebook gives it a meaning.
            codes = pa.array(
                [code.casefold() for code, label in entry.answers if code and not is_non_answer(label)], pa.string()
            )
            self.blank = self.blank & ~pc.is_in(pc.utf8_lower(raw.texts), codes).to_numpy(zero_copy_only=False)
        filled = np.flatnonzero(~self.blank).tolist() if entry.answers or entry.missing else []
        self.labels = labels_for(entry, self.texts if filled else [], values, filled)
        self.codes = self._special_codes() if recipe.codes is None else recipe.codes
        self.on_scale = self.numeric & ~np.isin(values, self.codes)
        self.findings: list[Finding] = []

    def _special_codes(self) -> tuple[float, ...]:
        """A value that the codebook gives a quantity, or a place in the column's range, is never guessed to be one."""
        if self.is_weight or self.labels.are_answers:
            return self.labels.codes
        low, high = self.recipe.entry.span or (np.inf, np.inf)
        named = {self.values[at] for at, label in self.labels.of_text.items() if re.search(r"\d|or more", label)}
        guessed = special_codes(self.values[self.numeric], self.counts[self.numeric])
        return tuple(
            sorted({*self.labels.codes, *(one for one in guessed if not (low <= one <= high or one in named))})
        )

    def coded_as(self, column: Column) -> tuple[tuple[str, str], ...]:
        used = set(column.texts) if self.labels.of_text else set()
        pairs = ((self._spellings[at], self.answers[at]) for at in self.labels.of_text)
        return tuple(dict.fromkeys(pair for pair in pairs if pair[1] in used))

    @cached_property
    def texts(self) -> list[str]:
        texts: list[str] = self.raw.texts.to_pylist()
        return texts

    @cached_property
    def words(self) -> list[int]:
        """Positions of the texts that are neither numbers nor blank."""
        return [int(at) for at in np.flatnonzero(~self.numeric & ~self.blank)]

    @cached_property
    def _spellings(self) -> dict[int, str]:
        plain = ~self._matches(r"^0\d+$|[^\d.,\-]")
        return {
            at: number_label(self.values[at]) if self.numeric[at] and plain[at] else self.texts[at]
            for at in np.flatnonzero(~self.blank).tolist()
        }

    @cached_property
    def answers(self) -> dict[int, str]:
        """Each text's answer: "Gas" and "gas" are one, in the commoner spelling, and so are 2 and 2.0."""
        spellings = self._spellings | self.labels.of_text
        commonest: dict[str, str] = {}
        for at in sorted(spellings, key=lambda at: (-self.counts[at], spellings[at])):
            commonest.setdefault(_fold(spellings[at]), spellings[at])
        return {at: commonest[_fold(spelling)] for at, spelling in spellings.items()}

    @cached_property
    def dates(self) -> list[list[str]]:
        if not self.words:
            days = serial_dates(self.values[~self.blank])
            return [days] if days else []
        return date_readings([self.texts[at] for at in np.flatnonzero(~self.blank)])

    @cached_property
    def answer_counts(self) -> Counter[str]:
        counts = Counter[str]()
        for at, answer in self.answers.items():
            counts[answer] += int(self.counts[at])
        return counts

    @cached_property
    def order_in_words(self) -> list[str] | None:
        """The order of answers that are not all plain numbers. A stray answer or two does not undo it."""
        if self.labels.are_answers:
            return natural_order(sorted({self.answers[at] for at in self.labels.of_text}))
        if not self.words and not self._matches(r"\+$").any():
            return None
        counts = self.answer_counts
        labels = sorted(
            counts.keys() - {self.answers[at] for at in np.flatnonzero(self.numeric & ~self.on_scale).tolist()}
        )
        common = [label for label in labels if counts[label] > max(1, counts.total() / 100)]
        order = natural_order(labels) or natural_order(common) or []
        numbers = {self.answers[at] for at in np.flatnonzero(self.numeric).tolist() if self.texts[at][-1] != "+"}
        return None if numbers.issuperset(order) else order

    def detect_kind(self) -> Kind:
        answered, distinct = int(self.counts[~self.blank].sum()), int((~self.blank).sum())
        if not answered:
            return Kind.TEXT
        is_amount = self.is_weight or any(
            pattern.search(self.name) for pattern in (vocabulary.KWH, vocabulary.CONSUMPTION, vocabulary.MONEY)
        )
        # "region_id" is an answer and "household_id" is not, however often it repeats.
        enough = min(answered / 2, 12) if vocabulary.HOUSEHOLD_ID.search(self.name) else answered / 2
        if vocabulary.ID.search(self.name) and distinct > enough and not self._matches(r"^\d+[.,]\d*[1-9]").any():
            return Kind.TEXT
        if self.labels.are_answers and distinct <= MAX_CATEGORIES:
            return Kind.ORDERED if self.order_in_words else Kind.CATEGORY
        if (self.words or vocabulary.DATE.search(self.name)) and self.dates:
            return Kind.DATE
        if distinct <= _MAX_STEPS and self.order_in_words:
            return Kind.ORDERED
        unreadable = sum(self.counts[at] for at in self.words if not self._is_non_answer(at))
        zero_padded = self._matches(r"^0\d+$").any() and not is_amount
        if self.on_scale.any() and unreadable <= (0.5 if is_amount else 0.2) * answered and not zero_padded:
            return Kind.NUMBER if is_amount else self._kind_of_numbers()
        levels = len(set(self.answers.values())) if distinct <= 5 * MAX_CATEGORIES else distinct
        return Kind.CATEGORY if levels <= min(MAX_CATEGORIES, max(12, answered / 3)) else Kind.TEXT

    def as_kind(self, kind: Kind) -> Column:
        if kind is Kind.NUMBER:
            return self._as_numbers()
        if kind is Kind.TEXT:
            return self._as_text()
        if kind is Kind.DATE:
            return self._as_dates()
        self._note_spellings()
        self._note_unlabelled()
        if kind is Kind.CATEGORY:
            return self._as_levels(kind, self.answers, [])
        by_value = sorted(np.flatnonzero(self.on_scale).tolist(), key=lambda at: self.values[at])
        order = self.order_in_words or list(dict.fromkeys(self.answers[at] for at in by_value))
        if not order:
            raise InputError(
                "no-order", f"The answers in {self.raw.name} have no evident order: number them, or keep it a category."
            )
        return self._as_levels(kind, self.answers, order)

    def in_order(self, order: Sequence[str]) -> Column:
        known = {_fold(self._spellings[at]): self.answers[at] for at in self.labels.of_text}
        known |= {_fold(answer): answer for answer in self.answers.values()}
        if unknown := [label for label in order if _fold(label) not in known]:
            raise InputError("no-order", f"{self.raw.name} has no answer {quoted(unknown[0])}.")
        return self._as_levels(Kind.ORDERED, self.answers, list(dict.fromkeys(known[_fold(label)] for label in order)))

    def _is_non_answer(self, at: int) -> bool:
        return is_non_answer(self.labels.of_text.get(at) or self.texts[at])

    def _matches(self, pattern: str) -> Flags:
        matches: Flags = pc.match_substring_regex(self.raw.texts, pattern).to_numpy(zero_copy_only=False)
        return matches

    def _kind_of_numbers(self) -> Kind:
        """Tell counts and amounts from answers that are only coded as numbers."""
        scale, level = np.unique(self.values[self.on_scale], return_inverse=True)
        if (scale % 1).any() or len(scale) > MAX_CATEGORIES:
            return Kind.NUMBER
        if vocabulary.INCOME.search(self.name) and scale[-1] <= _MAX_STEPS and len(scale) > 1:
            return Kind.ORDERED
        if self.recipe.entry.span or {scale[0], scale[-1]} <= {self.values[at] for at in self.labels.of_text}:
            return Kind.NUMBER
        counts = np.bincount(level, self.counts[self.on_scale]).astype(int)
        name = f"{self.name} {vocabulary.words(self.recipe.entry.label)}".strip()
        return Kind.CATEGORY if is_coded(name, scale, counts, self.codes, self.recipe.in_a_coded_file) else Kind.NUMBER

    def _as_numbers(self) -> Column:
        if not self.on_scale.any():
            raise InputError("not-numbers", f"{self.raw.name} holds no numbers, so it cannot be read as one.")
        # Words that several households give are an answer of their own; anything else is a slip.
        extra = {
            at: self.answers[at]
            for at in self.words
            if self.answer_counts[self.answers[at]] >= 5 or self._is_non_answer(at)
        }
        self._note_slips([at for at in self.words if at not in extra])
        for at in np.flatnonzero(self.numeric & ~self.on_scale).tolist():
            extra[at] = self.answers[at] if at in self.labels.of_text else number_label(self.values[at])

        scale, level = np.unique(self.values[self.on_scale], return_inverse=True)
        texts = sorted(set(extra.values()))
        levels = np.full(len(self.values), -1, np.int32)
        levels[self.on_scale] = level
        levels[list(extra)] = [len(scale) + texts.index(text) for text in extra.values()]
        return Column(self.raw.name, Kind.NUMBER, levels[self.raw.codes], scale, tuple(texts))

    def _as_text(self) -> Column:
        """In the order of `_as_levels`, but at once, since a million ids are each a level."""
        texts = self.raw.texts
        keys = pa.table(
            {"value": np.nan_to_num(self.values, nan=np.inf), "folded": pc.utf8_lower(texts), "text": texts}
        )
        order = pc.sort_indices(keys, [(name, "ascending") for name in keys.column_names]).to_numpy()
        order, levels = order[~self.blank[order]], np.full(len(texts), -1, np.int32)
        levels[order] = np.arange(len(order))
        return Column(
            self.raw.name, Kind.TEXT, levels[self.raw.codes], np.empty(0), tuple(texts.take(order).to_pylist())
        )

    def _as_dates(self) -> Column:
        if not self.dates:
            raise InputError("not-dates", f"{self.raw.name} does not hold dates in one spelling, such as 2024-01-31.")
        filled = np.flatnonzero(~self.blank).tolist()
        if len(self.dates) == 1 or self.recipe.dates:
            days = self.dates[-1 if self.recipe.dates == DATE_ORDERS[1] else 0]
            return self._as_levels(Kind.DATE, dict(zip(filled, days, strict=True)), [])
        example = self.texts[filled[0]]
        message = (
            f"The dates in {self.raw.name}, such as {quoted(example)}, could be day-first or month-first, "
            "so they are kept as typed until you say which."
        )
        self.findings.append(Finding("ambiguous-dates", message, (self.raw.name,), value=example, warning=True))
        return self._as_levels(Kind.DATE, {at: self.texts[at] for at in filled}, [])

    def _as_levels(self, kind: Kind, labels: Mapping[int, str], order: list[str]) -> Column:
        value_of = {label: self.values[at] for at, label in labels.items() if self.numeric[at]}
        value_of |= {label: np.inf for label in self.labels.of_text.values() if is_non_answer(label)}
        rest = set(labels.values()) - set(order)
        texts = [*order, *sorted(rest, key=lambda label: (value_of.get(label, np.inf), label.casefold(), label))]
        level_of = {label: level for level, label in enumerate(texts)}
        levels = np.full(len(self.values), -1, np.int32)
        levels[list(labels)] = [level_of[label] for label in labels.values()]
        return Column(self.raw.name, kind, levels[self.raw.codes], np.arange(len(order), dtype=float), tuple(texts))

    def _note_slips(self, slips: list[int]) -> None:
        if slips:
            households = np.flatnonzero(np.isin(self.raw.codes, slips))
            row, value = int(self.file_rows[households[0]]), self.raw.cell(int(households[0]))
            message = (
                f"{self.raw.name} holds numbers except in {counted(len(households), 'cell')}, first {quoted(value)} "
                f"in row {row:,}; treated as unanswered."
            )
            self.findings.append(Finding("not-a-number", message, (self.raw.name,), row, value, warning=True))

    def _note_unlabelled(self) -> None:
        if codes := [self.texts[at] for at in self.labels.unlabelled]:
            message = f"The codebook has no label for {listing(codes, 4)} in {self.raw.name}; kept as typed."
            self.findings.append(Finding("unlabelled-code", message, (self.raw.name,), value=codes[0]))

    def _note_spellings(self) -> None:
        merged = [at for at in self.words if self.texts[at] != self.answers[at] and at not in self.labels.of_text]
        if merged:
            pair = listing([quoted(self.answers[merged[0]]), quoted(self.texts[merged[0]])])
            message = f"In {self.raw.name}, spellings such as {pair} count as one answer."
            self.findings.append(Finding("merged-spellings", message, (self.raw.name,), value=self.texts[merged[0]]))


def _fold(answer: str) -> str:
    return unicodedata.normalize("NFKC", answer).casefold().replace("’", "'").removesuffix(".")
