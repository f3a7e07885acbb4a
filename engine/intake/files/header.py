"""Find a survey's header among title lines, group names and units, and name its columns."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

from engine.intake.codebook import Codebook, Entry
from engine.intake.order import is_non_answer
from engine.intake.vocabulary import meaning
from engine.problems import Finding, InputError, counted, listing, quoted

_NUMBER = re.compile(r"[-+−]?[$£€]?[\d., ]*\d(e[-+]?\d+)?%?", re.IGNORECASE)


@dataclass(frozen=True)
class Header:
    """`names` may hold empty strings. `first_record` is the index of the record where households start."""

    names: list[str]
    first_record: int
    findings: list[Finding]
    codebook: Codebook


def find_header(records: list[list[str]]) -> Header:
    """Pick the header from a file's first records."""
    filled = [(index, [tidy_name(cell) for cell in row]) for index, row in enumerate(records) if "".join(row).strip()]
    if not filled:
        raise InputError("empty-file", "The file has separators but no values.")
    at = _first_full_row([row for _, row in filled])
    rows = [row for _, row in filled]
    last = at
    while last + 1 < len(rows) and _is_second_header(rows[last + 1], rows[last + 2 :]):
        last += 1
    # Group names above the real ones repeat or leave gaps.
    if last > at and _distinct(rows[at + 1]) > _distinct(rows[at]):
        at += 1
    first_record = filled[last][0] + 1

    findings = [
        Finding("units-row", f"Skipped row {index + 1}, which describes the columns.", row=index + 1)
        for index, _ in filled[at + 1 : last + 1]
    ]
    index, names = filled[at]
    if at:
        message = f"Skipped {counted(at, 'line')} above the column names, which are in row {index + 1}."
        findings.append(Finding("title-rows", message, row=index + 1))
    if all(_NUMBER.fullmatch(name) for name in names if name):
        raise InputError("no-header", f"Row {index + 1} holds numbers, not column names: add a row of names above it.")
    # Survey tools export question numbers, with the questions themselves in the next row.
    below = zip(names, rows[at + 1] if last > at else (), strict=False)
    labels = {name.casefold(): Entry(label) for name, label in below if meaning(name, label) != name}
    return Header(names, first_record, findings, labels if len(labels) > 1 else {})


def unique_names(names: list[str]) -> tuple[list[str], list[Finding]]:
    """Number the names that are repeated, in any letter case."""
    taken = {name.casefold() for name in names}
    seen: set[str] = set()
    unique, findings = [], []
    for name in names:
        new_name = name
        if name.casefold() in seen:
            copies = (f"{name} ({copy})" for copy in range(2, len(names) + 2))
            new_name = next(copy for copy in copies if copy.casefold() not in taken)
            taken.add(new_name.casefold())
            message = f"The column name {quoted(name)} is used again; kept both, as {listing([name, new_name])}."
            findings.append(Finding("repeated-name", message, (name, new_name), warning=True))
        seen.add(name.casefold())
        unique.append(new_name)
    return unique, findings


def tidy_name(cell: str) -> str:
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\u200b\ufeff]", " ", unicodedata.normalize("NFC", cell)).split())


def _distinct(row: list[str]) -> int:
    return len({cell for cell in row if re.search(r"\w", cell)})


def _first_full_row(rows: list[list[str]]) -> int:
    """Return the first row that is about as wide as the table. Titles and account lines are narrower."""
    # An exported row index has values but no name, so a blank first cell does not count against a row.
    widths = [sum(map(bool, row[1:])) + 1 if len(row) > 1 else 1 for row in rows]
    usual_length = Counter(map(len, rows)).most_common(1)[0][0]
    widest = min(max(widths), usual_length)
    at = next(at for at, width in enumerate(widths) if width >= 0.75 * widest)
    # A household, then, under a header that leaves many columns unnamed.
    above = rows[at - 1] if at else []
    if len(above) == len(rows[at]) and above[-1] and _has_number(rows[at]) and not _has_number(above):
        return at - 1
    return at


def _has_number(row: list[str]) -> bool:
    return any(_NUMBER.fullmatch(cell) for cell in row)


def _is_second_header(row: list[str], body: list[list[str]]) -> bool:
    """Whether a row has words above every column of numbers, and no answer that a household gives."""
    if len(body) < 3 or _has_number(row):
        return False
    words_above_numbers = False
    for position, cell in enumerate(row):
        below = [other[position] for other in body if position < len(other) and other[position]]
        if cell and cell in below:
            return False
        if cell and below and sum(bool(_NUMBER.fullmatch(value)) for value in below) >= 0.8 * len(below):
            words_above_numbers = words_above_numbers or not (
                re.fullmatch(r"(?i)n/?a|nan|null|\W+", cell) or is_non_answer(cell)
            )
    return words_above_numbers
