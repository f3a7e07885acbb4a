"""Primitives of statistical disclosure control: which counts to suppress, and labels that name no rare answer.

A small cell is a group of 1 to `MIN_CELL_SIZE - 1` households.
"""

from collections.abc import Iterable
from itertools import groupby

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.arrays import Flags, Floats, Ints
from engine.intake.answers import answer_levels
from engine.intake.column import NO_ANSWER, Column, Kind
from engine.intake.numbers import number_label
from engine.problems import InputError, counted, listing

MIN_CELL_SIZE = 5
FEW_HOUSEHOLDS = "fewer than five households"
RARE_ANSWER = "a rare answer"
WITHHELD = "withheld"
POLICY = (
    f"Small groups are suppressed: figures and answers that belong to {FEW_HOUSEHOLDS} are withheld or merged, "
    "as are the figures from which a table's total would give them away, and the lowest and highest values. "
    "A report with rows for single households has them all."
)


def is_small(counts: ArrayLike) -> Flags:
    values = np.asarray(counts)
    return (values > 0) & (values < MIN_CELL_SIZE)


def has_small_cell(counts: ArrayLike) -> bool:
    return bool(is_small(counts).any())


def find_suppressed_rows(counts: ArrayLike) -> Flags:
    """Mark the rows with a small cell, and the further rows that keep it from being recovered from a column's total.

    `counts` has shape (row_count,) or (row_count, column_count). In every column, the marked rows sum to zero or to at
    least `MIN_CELL_SIZE`, unless the whole column sums to less.
    """
    table = np.column_stack([np.asarray(counts)])
    is_suppressed: Flags = np.any(is_small(table), axis=1)
    for row_index in np.argsort(table.sum(axis=1), kind="stable"):
        is_recoverable = is_small(table[is_suppressed].sum(axis=0))
        if (table[row_index, is_recoverable] > 0).any():
            is_suppressed[row_index] = True
    return is_suppressed


def merge_adjacent_rows(counts: Ints) -> Ints:
    """Return a group index for each row, so that every column of every group sums to at least `MIN_CELL_SIZE`."""
    group_indices = np.zeros(len(counts), int)
    complete_count = 0
    for row_index in range(len(counts)):
        group_indices[row_index] = complete_count
        is_pending = group_indices[: row_index + 1] == complete_count
        if counts[: row_index + 1][is_pending].sum(axis=0).min() >= MIN_CELL_SIZE:
            complete_count += 1
    return group_indices.clip(max=max(complete_count - 1, 0))


def blank_rows(table: pd.DataFrame, is_suppressed: ArrayLike, columns: Iterable[str]) -> pd.DataFrame:
    """Return `table` with `columns` empty in the suppressed rows."""
    blanked = table.copy()
    for name in columns:
        values = table[name].astype("Int64") if table[name].dtype.kind == "i" else table[name]
        blanked[name] = values.mask(np.asarray(is_suppressed, bool))
    return blanked


def format_households(count: int) -> str:
    return FEW_HOUSEHOLDS if has_small_cell(count) else counted(count, "household")


def round_band_edges(column: Column, edges: Floats) -> Floats:
    """Round to two significant digits, or finer where the column's interquartile range needs it, as years do."""
    low, high = np.nanquantile(column.values, [0.25, 0.75])
    magnitudes = np.minimum(np.abs(edges), high - low or np.inf)
    steps = 10 ** (np.floor(np.log10(np.where(magnitudes > 0, magnitudes, 1))) - 1)
    rounded: Floats = (np.round(edges / steps) * steps).round(12)
    return rounded


def describe_levels(column: Column, levels: Iterable[int]) -> str:
    """Name a set of levels without any answer or extreme value that is a small cell. Level -1 is no answer."""
    selected = set(levels)
    counts = np.append(column.counts, column.missing)
    scale_levels = np.flatnonzero(counts[: len(column.scale)]).tolist()
    labels = [
        _describe_run(column, list(run), scale_levels)
        for is_selected, run in groupby(scale_levels, selected.__contains__)
        if is_selected
    ]
    for level in [*range(len(column.scale), column.level_count), -1]:
        if level in selected and counts[level]:
            label = NO_ANSWER if level < 0 else column.label(level)
            labels.append(RARE_ANSWER if counts[level] < MIN_CELL_SIZE else label)
    distinct_labels = sorted(dict.fromkeys(labels), key=RARE_ANSWER.__eq__)
    return listing(distinct_labels, len(distinct_labels), "or")


def redact_answers(column: Column, text: str) -> str:
    """Return `text`, which names answers as `answer_levels` reads them, or a description of it without small cells."""
    if text.casefold() == NO_ANSWER and column.missing >= MIN_CELL_SIZE:
        return text
    try:
        levels = np.flatnonzero(answer_levels(column, text))
    except InputError:
        return WITHHELD
    return describe_levels(column, levels.tolist()) if has_small_cell(column.counts[levels]) else text


def _describe_run(column: Column, run: list[int], scale_levels: list[int]) -> str:
    """`run` is consecutive among `scale_levels`, the ordered levels that some household gave."""
    if column.counts[run].sum() < MIN_CELL_SIZE:
        return RARE_ANSWER
    if column.kind is not Kind.NUMBER:
        common = [column.label(level) for level in run if column.counts[level] >= MIN_CELL_SIZE]
        if not common:
            return RARE_ANSWER
        span = " to ".join(dict.fromkeys([common[0], common[-1]]))
        return f"{span} or {RARE_ANSWER}" if has_small_cell(column.counts[[run[0], run[-1]]]) else span

    def format_edge(level: int, extreme_level: int) -> str | None:
        if column.counts[level] >= MIN_CELL_SIZE:
            return column.label(level)
        return None if level == extreme_level else number_label(round_band_edges(column, column.scale[[level]])[0])

    low = format_edge(run[0], scale_levels[0])
    high = format_edge(run[-1], scale_levels[-1])
    if low and high:
        return " to ".join(dict.fromkeys([low, high]))
    if low:
        return f"at least {low}"
    return f"up to {high}" if high else "any number"
