"""Some of a column's answers, written as a user would: "Gas; Oil", "up to 2", "3 or more" or "50 to 80"."""

import re

import numpy as np
import pyarrow as pa

from engine.arrays import Flags
from engine.intake.column import Column, Kind
from engine.intake.numbers import read_numbers
from engine.problems import InputError, listing, quoted

_RANGES = re.compile(r"(?:up to|at most|<=|≤) ?(?P<high>.+)|(?:at least|>=|≥) ?(?P<low>.+)|(?P<start>.+) or more")


def having_answers(column: Column, levels: Flags) -> Flags:
    """Mark the households that gave one of these levels. No answer is never one of them."""
    return np.append(levels, False)[column.codes]


def answers_text(column: Column, levels: Flags) -> str:
    """Return the text that `answer_levels` reads back."""
    steps = len(column.scale)
    edges = np.flatnonzero(np.diff(levels[:steps], prepend=False, append=False)).reshape(-1, 2).tolist()
    parts = []
    for start, stop in edges:
        first, last = column.label(start), column.label(stop - 1)
        if stop - start == 1 or (stop - start <= 3 and column.kind is not Kind.NUMBER):
            parts += [column.label(level) for level in range(start, stop)]
        else:
            parts.append(
                f"up to {last}" if start == 0 else f"at least {first}" if stop == steps else f"{first} to {last}"
            )
    return "; ".join([*parts, *map(column.label, (steps + np.flatnonzero(levels[steps:])).tolist())])


def answer_levels(column: Column, text: str) -> Flags:
    """Mark the levels that a text names, in any letter case."""
    levels, parts = np.zeros(column.level_count, bool), text.split(";")
    # An answer may hold semicolons of its own, so the longest reading goes first.
    longest = 1 + max((one.count(";") for one in column.texts), default=0)
    while parts:
        readings = ((size, _span(column, _folded(";".join(parts[:size])))) for size in range(longest, 0, -1))
        size, span = next(((size, span) for size, span in readings if span), (1, None))
        if span:
            levels[span] = True
        elif parts[0].strip():
            raise unknown_answer(column, parts[0])
        parts = parts[size:]
    return levels


def unknown_answer(column: Column, text: str) -> InputError:
    known = listing([*["numbers"] * (column.kind is Kind.NUMBER), *column.texts], 8)
    return InputError("unknown-answer", f"{column.name} has no answer {quoted(text.strip())}; it has {known}.")


def named_level(column: Column, text: str) -> int | None:
    """Return the level that has this label, or this code in a codebook. A number column's values have none."""
    texts, folded = [_folded(one) for one in column.texts], _folded(text)
    if folded not in texts:
        folded = next((_folded(label) for code, label in column.coded_as if _folded(code) == folded), folded)
    return column.level_count - len(texts) + texts.index(folded) if folded in texts else None


def typed_number(text: str) -> float:
    """Return NaN unless the text is a number."""
    return float(read_numbers(pa.array([text.strip()])).using(".")[0])


def typed_amounts(text: str) -> tuple[float, ...]:
    """Read "5000,7500", "5,000 7,500" or "5000; 7500"."""
    parts = re.split(r"[;\s]+", text.strip())
    if len(parts) == 1 and not re.fullmatch(r"\D?\d{1,3},\d00", parts[0]):
        if re.search(r"(?<!\d)\d{1,3},\d{3}(?!\d)", parts[0]):
            raise InputError(
                "unknown-setting", f"The commas in {quoted(text)} may be thousands: put spaces between amounts."
            )
        parts = parts[0].split(",")
    amounts = {part: typed_number(part.strip(",")) for part in parts if part.strip(",")}
    if odd := next((part for part, value in amounts.items() if np.isnan(value)), None):
        raise InputError("unknown-setting", f"{quoted(odd)} is not an amount: write them as in 10000 20000 40000.")
    return tuple(amounts[part] for part in parts if part in amounts)


def _span(column: Column, text: str) -> slice | None:
    if (level := named_level(column, text)) is not None:
        return slice(level, level + 1)
    pairs: list[tuple[str | None, str | None]] = [(text, text)]
    if ends := _RANGES.fullmatch(text):
        pairs.append((ends["low"] or ends["start"], ends["high"]))
    pairs += [(text[: to.start()], text[to.end() :]) for to in re.finditer(" to ", text)]
    for start, stop in pairs:
        low, high = _place(column, start, -np.inf), _place(column, stop, np.inf)
        if low <= high and len(column.scale):
            return slice(np.searchsorted(column.scale, low), np.searchsorted(column.scale, high, "right"))
    return None


def _place(column: Column, text: str | None, open_end: float) -> float:
    if text is None:
        return open_end
    if column.kind is Kind.NUMBER:
        return typed_number(text)
    level = named_level(column, text)
    return np.nan if level is None or level >= len(column.scale) else float(column.scale[level])


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())
