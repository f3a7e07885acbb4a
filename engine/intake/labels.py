"""Apply a codebook's entry to the texts that a column holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from engine.arrays import Floats
from engine.intake.codebook import Entry
from engine.intake.numbers import number_label, read_numbers
from engine.intake.order import MISSING_MARK, is_non_answer
from engine.intake.table import Table, TextColumn, text_column

# With fewer of its values labelled than this, a column is a count or a rating whose ends have names.
_MOSTLY = 2 / 3


@dataclass(frozen=True)
class Labelling:
    """`of_text` is by place among a column's texts. `codes` are the numbers that stand for no value.

    `are_answers` holds where the labels, and not the numbers, are what households said. `unlabelled` lists the codes
    that then have no label.
    """

    of_text: dict[int, str]
    codes: tuple[float, ...]
    are_answers: bool
    unlabelled: list[int]


def labels_for(entry: Entry, texts: Sequence[str], values: Floats, filled: Sequence[int]) -> Labelling:
    answers, missing = {_key(code): label for code, label in entry.answers}, set(map(_key, entry.missing))
    labels, special = {}, set()
    for at in filled:
        key = texts[at].casefold() if np.isnan(values[at]) else number_label(values[at])
        label = " ".join(answers.get(key, "").split())
        outside = bool(label and entry.span and not entry.span[0] <= values[at] <= entry.span[1])
        if key in missing and not is_non_answer(label):
            label = f"{label or texts[at]} {MISSING_MARK}"
        if label:
            labels[at] = label
        if outside or is_non_answer(label):
            special.add(at)
    real = [at for at in filled if at not in special]
    unlabelled = [at for at in real if at not in labels]
    is_amount = bool(entry.span or np.nansum(values[real] % 1))
    are_answers = bool(labels) and not is_amount and len(real) - len(unlabelled) >= _MOSTLY * len(real)
    codes = tuple(sorted(float(values[at]) for at in special if not np.isnan(values[at])))
    return Labelling(labels, codes, are_answers, unlabelled * are_answers)


def _key(code: str) -> str:
    try:
        return number_label(float(code) + 0.0)
    except ValueError:
        return code.casefold()


def in_words(table: Table) -> Table:
    """For a table that is not a survey: its own missing codes made blank, and its coded answers put into words."""

    def spelt(column: TextColumn) -> TextColumn:
        entry = table.codebook.get(column.name.casefold(), Entry())
        if not (entry.answers or entry.missing):
            return column
        texts = column.texts.to_pylist()
        labels = labels_for(
            entry, texts, read_numbers(column.texts).using("."), [at for at, text in enumerate(texts) if text]
        )
        for at, label in labels.of_text.items():
            texts[at] = (
                label
                if labels.are_answers and not label.endswith(MISSING_MARK)
                else ""
                if is_non_answer(label)
                else texts[at]
            )
        return text_column(column.name, pa.chunked_array([pa.array(texts, pa.string()).take(column.codes)]))

    return replace(table, columns=tuple(map(spelt, table.columns)), codebook={}) if table.codebook else table
