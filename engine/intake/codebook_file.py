"""Read a codebook as publishers and analysts lay one out: a row for each column, or a row for each answer."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from engine.intake.codebook import Codebook, Entry
from engine.intake.files.containers import Book, File, Sheet, Stored, open_file
from engine.intake.files.delimited import Delimited
from engine.intake.files.header import tidy_name
from engine.intake.order import is_non_answer
from engine.intake.table import is_parquet, read_table
from engine.intake.vocabulary import words
from engine.problems import InputError, listing

_MOST_BYTES, _HEAD_ROWS, _MOST_COLUMNS, _MOST_CODES = 64 * 1024**2, 30, 40, 200
_NUMBER = r"-?\d[\d,]*(?:\.\d+)?"
_SPAN = re.compile(rf"({_NUMBER}) ?(?:-|–|to|thru) ?({_NUMBER})")
_CODE = re.compile(rf"{_SPAN.pattern}|{_NUMBER}|\S{{1,6}}")
_PAIRS = (
    re.compile(r"(?P<label>[^=]*[^\W\d][^=]*?) ?= ?(?P<code>-?\d+)"),
    re.compile(rf"(?P<code>{_SPAN.pattern}|[^\s=:]+) ?[=:] ?(?P<label>.+)"),
    re.compile(r"(?P<code>-?\d+(?:\.\d+)?)(?:[.),] | [-–] (?!\d)| )(?P<label>.+)"),
)
_NEXT_PAIR = re.compile(
    r"[;|] *(?=-?\d+[ ,.)]|[^;|=]+=|[^\s;|:]+:)|, *(?=[^\s=:;|,]+ ?=|-?\d+:|-?\d+ [A-Z]|[^,=]+= ?\d+(?:,|$))"
)
_LABEL = re.compile(r"label|descri|question|title|text|wording")
_ANSWERS = re.compile(r"\b(answers?|responses?|values?|codes?|categor\w+|options?|choices?|levels?|meaning)\b")
_TECHNICAL = re.compile(r"type|length|width|format|measure|decimal|position|count|number|section|align|role")


@dataclass
class _Draft:
    label: str = ""
    answers: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    span: tuple[float, float] | None = None

    def add(self, code: str, answer: str, is_missing: bool = False) -> None:
        if not (ends := _SPAN.fullmatch(code)):
            self.missing += [code] * is_missing
            self.answers |= {code: answer} if answer and code not in self.answers else {}
            return
        low, high = (float(end.replace(",", "")) for end in ends.groups())
        if is_missing or is_non_answer(answer):
            for one in range(int(low), int(high) + 1)[:_MOST_CODES]:
                self.add(str(one), answer, is_missing=True)
        else:
            self.span = min(low, (self.span or (low,))[0]), max(high, (self.span or (high,))[-1])


def read_codebook(source: Stored, columns: Collection[str], encoding: str | None = None) -> Codebook:
    """Take the sheet that describes most of these columns. An SPSS or Stata file gives its own labels."""
    whole, names = Book.of(source), {name.casefold() for name in columns}
    files = [open_file(Sheet(whole, name)) for name in ([whole.wanted] if whole.wanted else whole.names)]
    books = [read_table(file).codebook if is_parquet(file) else _entries(file, names, encoding) for file in files]
    best = max(({name: book[name] for name in book if name in names} for book in books), key=len)
    if not best:
        raise InputError(
            "bad-codebook",
            "A codebook needs a row of headings, such as column, label and answers, and below it the survey's column "
            f"names, such as {listing(list(columns)[:3])}.",
        )
    return best


def _entries(file: File, names: Collection[str], encoding: str | None) -> Codebook:
    rows = [row[:_MOST_COLUMNS] for row in Delimited(file, encoding, _MOST_BYTES).rows() if "".join(row).strip()]
    width = max(map(len, rows), default=0)
    # One more, always blank, stands for any part that the codebook lacks.
    rows = [row + [""] * (width + 1 - len(row)) for row in rows]
    named = [sum(tidy_name(row[at]).casefold() in names for row in rows) for at in range(width)]
    key = named.index(max(named)) if any(named) else width
    top = next((at for at, row in enumerate(rows[:_HEAD_ROWS]) if _is_heading(row, key)), None)
    if top is None:
        return {}
    places, drafts, name = _places(rows[top], rows[top + 1 :], key), defaultdict[str, _Draft](_Draft), ""
    for row in rows[top + 1 :]:
        own, label, codes, answers, missing = (row[at] for at in (key, *places))
        # With a row for each answer, only the first may name the column.
        draft = drafts[name := tidy_name(own).casefold() or name]
        draft.label = draft.label or tidy_name(label)
        for code, answer in _paired(codes, answers) if codes.strip() else _pairs_in(answers):
            draft.add(code, answer)
        for found in re.finditer(rf"{_SPAN.pattern}|-?\d+(\.\d+)?", missing.replace(",", "; ")):
            draft.add(found[0], "", is_missing=True)
    return {
        name: Entry(one.label, tuple(one.answers.items()), tuple(one.missing), one.span) for name, one in drafts.items()
    }


def _is_heading(row: Sequence[str], key: int) -> bool:
    others = (words(cell) for at, cell in enumerate(row) if at != key)
    return bool(row[key].strip()) and any(_LABEL.search(one) or _ANSWERS.search(one) for one in others)


def _places(top: Sequence[str], body: Sequence[Sequence[str]], key: int) -> tuple[int, int, int, int]:
    """Return where the label, the codes, the answers' labels and the missing codes are, by headings and by content."""
    headings, none = list(map(words, top)), len(top) - 1
    missing = next((at for at, heading in enumerate(headings) if "missing" in heading), none)
    cells = {
        at: [row[at] for row in body if row[at].strip()]
        for at, heading in enumerate(headings)
        if at not in (key, missing) and not _TECHNICAL.search(heading)
    }

    def share_of_codes(at: int) -> float:
        own = [all(map(_CODE.fullmatch, _lines(cell))) + bool(re.match(r"-?\d", cell)) for cell in cells[at]]
        return sum(own) / max(1, len(own))

    answers = [at for at in cells if _ANSWERS.search(headings[at])]
    labels = [at for at in cells if _LABEL.search(headings[at]) and at not in answers]
    unnamed = [at for at in cells if not headings[at] and at + 1 in answers]
    named = [at for at in answers if re.search(r"code|value", headings[at]) and not _LABEL.search(headings[at])]
    codes = max((at for at in (*named, *unnamed) if share_of_codes(at) >= 1), key=share_of_codes, default=none)
    if codes != none and (others := [at for at in answers if at != codes]):
        return next(iter(labels), none), codes, min(others, key=lambda at: abs(at - codes - 0.5)), missing
    # With a row for each answer and only one kind of label, that is the answer's.
    is_long = len({row[key] for row in body} - {""}) < len(body) and codes != none
    if is_long and labels:
        return (labels[0] if len(labels) > 1 else none), codes, labels[-1], missing
    pairs = {at: sum(bool(label) for cell in cells[at] for _, label in _pairs_in(cell)) for at in answers}
    return next(iter(labels), none), none, max(answers, key=pairs.__getitem__, default=none), missing


def _lines(cell: str) -> list[str]:
    return [line for line in map(tidy_name, re.sub(r"-\s*\n(?=\d)", "- ", cell).splitlines()) if line]


def _paired(codes: str, answers: str) -> Iterator[tuple[str, str]]:
    """Lists of unequal length cannot be paired safely, but a range of values among them still holds."""
    own, labels = _lines(codes), _lines(answers)
    return zip(own, labels if len(labels) == len(own) else [""] * len(own), strict=True)


def _pairs_in(cell: str) -> Iterator[tuple[str, str]]:
    parts = [part.strip() for line in _lines(cell) for part in _NEXT_PAIR.split(line)]
    pairs = [
        None if _SPAN.fullmatch(part) else next(filter(None, (one.fullmatch(part) for one in _PAIRS)), None)
        for part in parts
    ]
    labels = [pair["label"].removesuffix("s") for pair in pairs if pair]
    for part, pair in zip(parts, pairs, strict=True):
        # In "1 bedroom; 2 bedrooms" each number is part of its label.
        is_whole = pair is None or labels.count(pair["label"].removesuffix("s")) > 1
        yield (
            (part, "")
            if pair is None
            else (pair["code"], part if is_whole and "=" not in part else pair["label"].strip())
        )
