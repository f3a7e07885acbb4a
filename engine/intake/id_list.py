"""Read household ids from a table's column, or from text with any number of ids on a line."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from engine.intake.files.containers import Stored, open_file
from engine.intake.files.delimited import Delimited
from engine.intake.ids import loosely
from engine.intake.survey import Survey
from engine.intake.table import is_parquet, read_table
from engine.intake.vocabulary import HOUSEHOLD_ID, words
from engine.problems import InputError, quoted

type Row = list[str]

_SEPARATOR = re.compile(r"[,;\t|\n]|:\s|\s(?:and|&)\s")
_THOUSANDS = re.compile(r"\d{1,3}([,.'\s]\d{3})+")
_SLASHED_DATE = re.compile(r"\d{1,2}/\d{1,2}(/\d{2,4})?|\d{1,2}/\d{4}|\d{4}/\d{1,2}(/\d{1,2})?")
_ID_PREFIX = re.compile(r"(?i)^(id|no|nr|ref|acct?)[.:#=_-]?(?=\d)")
_PUNCTUATION = "\"'()[]{}.:#*•"
# A number of up to four digits may be a year, a count or an age that equals an id by chance.
_SHORT_NUMBER = re.compile(r"\d{1,4}(\.0+)?")
# The header is searched for in this many leading rows.
_MAX_HEADER_ROWS = 20


def read_id_list(source: Stored, survey: Survey) -> list[str]:
    """Return the distinct ids in `source`, in file order, including those that `survey` lacks."""
    rows = _read_rows(source)
    parser = _CellParser(survey, (cell for row in rows for cell in row))
    ids = [household_id for cell in _select_id_cells(rows, parser) for household_id in parser.parse_ids(cell)]
    if not any(map(parser.is_known, ids)):
        raise InputError(
            "no-match", f"The list has no id of the survey, whose ids are like {quoted(str(survey.names[0]))}."
        )
    return list(dict.fromkeys(ids))


def _read_rows(source: Stored) -> list[Row]:
    file = open_file(source)
    rows: Iterable[Sequence[str]]
    if is_parquet(file):
        rows = zip(*([column.name, *column.cells()] for column in read_table(file).columns), strict=True)
    else:
        rows = Delimited(file, None).rows()
    stripped_rows = ([cell.strip() for cell in row] for row in rows)
    return [row for row in stripped_rows if any(row)]


def _get_shape(text: str) -> str:
    """Return `text` with each run of digits replaced by 0, so that H0012 and h7 have the same shape."""
    return re.sub(r"\d+", "0", text.casefold())


def _split_joined_ids(token: str) -> list[str]:
    """Split "103/207+311" or "ID103" into what may be ids. A date gives nothing."""
    if _SLASHED_DATE.fullmatch(token.strip(_PUNCTUATION)):
        return []
    return [_ID_PREFIX.sub("", part.strip(_PUNCTUATION)) for part in re.split(r"[/+&]", token)]


class _CellParser:
    """Splits a cell into ids. A span of words that is a survey id is never split."""

    def __init__(self, survey: Survey, cells: Iterable[str]) -> None:
        survey_ids = survey.names.astype(str).tolist()
        self._id_column_name = str(survey.ids.name).casefold()
        self._max_word_count = max(len(household_id.split()) for household_id in survey_ids)
        self._id_shapes = set(map(_get_shape, survey_ids))
        # One vectorised lookup for every substring that `parse_ids` can test.
        candidates = list({candidate for cell in set(cells) for candidate in self._list_candidates(cell)})
        is_known = loosely(candidates).isin(loosely(survey_ids))
        self._known = {candidate for candidate, matches in zip(candidates, is_known, strict=True) if matches}

    def is_known(self, text: str) -> bool:
        return text in self._known

    def is_id_like(self, text: str) -> bool:
        return self.is_known(text) or _get_shape(text) in self._id_shapes

    def is_id_heading(self, cell: str) -> bool:
        return cell.casefold() == self._id_column_name or bool(HOUSEHOLD_ID.search(words(cell)))

    def has_only_ids(self, cell: str) -> bool:
        spans = self._split_cell(cell)
        return bool(spans) and all(map(self.is_id_like, spans))

    def parse_ids(self, cell: str) -> list[str]:
        """Return the ids in `cell`. Short numbers in a remark after an id ("103 moved on 5 May") are not ids."""
        ids: list[str] = []
        is_in_remark = False
        for span in self._split_cell(cell):
            if not self.is_id_like(span):
                is_in_remark = is_in_remark or (bool(ids) and span.isalpha())
            elif not (is_in_remark and _SHORT_NUMBER.fullmatch(span)):
                ids.append(span)
        return ids

    def count_known(self, cells: Iterable[str]) -> int:
        """Count the distinct survey ids in those `cells` that hold nothing but ids."""
        id_cells = filter(self.has_only_ids, set(cells))
        return len({span for cell in id_cells for span in self._split_cell(cell)} & self._known)

    def _list_candidates(self, cell: str) -> Iterator[str]:
        yield cell
        if _THOUSANDS.fullmatch(cell):
            yield re.sub(r"\D", "", cell)
        for part in _SEPARATOR.split(cell):
            tokens = part.split()
            for start in range(len(tokens)):
                yield from (span for span, _ in self._list_spans(tokens, start))
                yield from _split_joined_ids(tokens[start])

    def _list_spans(self, tokens: list[str], start: int) -> Iterator[tuple[str, int]]:
        """Yield each span of `tokens` that begins at `start`, longest first, with its end index."""
        for end in range(min(len(tokens), start + self._max_word_count), start, -1):
            span = " ".join(tokens[start:end])
            yield span, end
            yield span.strip(_PUNCTUATION), end

    def _split_cell(self, cell: str) -> list[str]:
        if self.is_known(cell):
            return [cell]
        if _THOUSANDS.fullmatch(cell) and self.is_known(digits := re.sub(r"\D", "", cell)):
            # "1 230" is one id or two, so both readings are excluded. "1 017" is one: no id is typed as 017 beside 1.
            groups = re.split(r"[, ]", cell)
            is_ambiguous = all(self.is_known(group) and not group.startswith("0") for group in groups)
            return [digits, *groups] if is_ambiguous else [digits]
        spans = []
        for part in _SEPARATOR.split(cell):
            tokens = part.split()
            start = 0
            while start < len(tokens):
                options = list(self._list_spans(tokens, start))
                matches = [option for option in options if self.is_known(option[0])]
                matches += [option for option in options if self.is_id_like(option[0])]
                joined_ids = _split_joined_ids(tokens[start])
                span, start = matches[0] if matches else options[-1]
                spans += joined_ids if not matches and any(map(self.is_known, joined_ids)) else [span]
        return [span for span in spans if span]


def _select_id_cells(rows: list[Row], parser: _CellParser) -> list[str]:
    """Return the cells that may hold ids: one column of a table, or every cell of typed text."""
    rows = [[_strip_label(row[0], parser), *row[1:]] for row in rows]
    rows = _split_space_separated_table(rows, parser)
    leading_rows = enumerate(rows[:_MAX_HEADER_ROWS])
    data_start = next((index for index, row in leading_rows if any(map(parser.has_only_ids, row))), 0)
    preamble = rows[:data_start]
    body = rows[data_start:]
    columns = [list(column) for column in zip_longest(*body, fillvalue="")]
    header = _find_header(preamble, body, parser)
    preamble_cells = [cell for row in preamble if row is not header for cell in row if not _is_title(cell, parser)]
    if header is None:
        return preamble_cells + _select_headerless_cells(body, columns, parser)

    named_columns = [column for name, column in zip(header, columns, strict=False) if parser.is_id_heading(name)]
    id_column = max(named_columns or columns, key=parser.count_known)
    # A line of ids that was typed under a table is wider than the header, or has ids where the table has remarks.
    typed_rows = [row for row in body if _count_filled(row) > len(header) and _is_id_row(row, parser)]
    remark_columns = [column for column in columns if 2 * sum(map(parser.has_only_ids, column)) <= len(column)]
    stray_ids = [
        cell
        for column in remark_columns
        for id_cell, cell in zip(id_column, column, strict=True)
        if parser.has_only_ids(id_cell) and parser.is_known(cell) and not _SHORT_NUMBER.fullmatch(cell)
    ]
    return id_column + [cell for row in typed_rows for cell in row] + stray_ids


def _strip_label(cell: str, parser: _CellParser) -> str:
    """Remove a leading label, such as "Do not contact: "."""
    label, separator, remainder = cell.partition(": ")
    is_label = separator and not parser.is_known(cell) and not parser.has_only_ids(label)
    return remainder.strip() if is_label and parser.has_only_ids(remainder) and _is_title(label, parser) else cell


def _split_space_separated_table(rows: list[Row], parser: _CellParser) -> list[Row]:
    """Split "id age" above "103 45" into columns. Any other `rows` are returned unchanged."""
    if not rows or any(len(row) > 1 for row in rows) or parser.is_id_heading(rows[0][0]):
        return rows
    split_rows = [row[0].split() for row in rows]
    header = split_rows[0]
    is_header = any(word.casefold() == "id" or (word.isupper() and parser.is_id_heading(word)) for word in header)
    is_rectangular = all(len(row) == len(header) for row in split_rows)
    return split_rows if is_header and is_rectangular and not any(map(parser.is_id_like, header)) else rows


def _find_header(preamble: list[Row], body: list[Row], parser: _CellParser) -> Row | None:
    """Return the row of `preamble` that names two or more columns, if there is one."""
    candidates = [row for row in reversed(preamble) if _count_filled(row) > 1]
    for row in candidates:
        if any(map(parser.is_id_heading, row)):
            return row
    # A title may contain a comma. So without a known name, a row is a header only if it has the table's width, and
    # the table has something besides ids.
    columns = (list(column) for column in zip_longest(*body, fillvalue=""))
    if not any(_is_attribute_column(column, parser) for column in columns):
        return None
    return next((row for row in candidates if all(len(data_row) == len(row) for data_row in body)), None)


def _is_title(cell: str, parser: _CellParser) -> bool:
    """Whether `cell`, above the data, holds no id but by chance, as in "Opt-outs 2024"."""
    ids = parser.parse_ids(cell)
    if not ids:
        return True
    return not cell.startswith(ids[0]) and all(map(_SHORT_NUMBER.fullmatch, ids))


def _select_headerless_cells(body: list[Row], columns: list[list[str]], parser: _CellParser) -> list[str]:
    """Return every cell, unless a column of attributes shows that `body` is a table.

    A grid of nothing but distinct ids is ambiguous. It is read whole, since a missed opt-out is the worse error.
    """
    cells = [cell for row in body for cell in row]
    if len(body) < 2 or not any(_is_attribute_column(column, parser) for column in columns):
        return cells
    id_column = max(columns, key=parser.count_known)
    other_ids = [household_id for cell in cells for household_id in parser.parse_ids(cell)]
    return id_column + [text for text in other_ids if parser.is_known(text) and not _SHORT_NUMBER.fullmatch(text)]


def _is_attribute_column(column: list[str], parser: _CellParser) -> bool:
    """Whether most rows fill `column` with something other than an id, or with a repeated value."""
    cells = list(filter(None, column))
    if 2 * len(cells) <= len(column):
        return False
    return 2 * len(set(filter(parser.has_only_ids, cells))) <= len(cells)


def _is_id_row(row: Row, parser: _CellParser) -> bool:
    return all(parser.has_only_ids(cell) for cell in row if cell)


def _count_filled(row: Row) -> int:
    return sum(map(bool, row))
