"""A file as a table of text: one row a household or a moment, without blank rows, totals or footnotes."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats, Ints
from engine.intake.codebook import Codebook
from engine.intake.files import limits
from engine.intake.files.cells import TEXT, Cells, Piece
from engine.intake.files.containers import Book, File, Sheet, Stored, open_file, path_of
from engine.intake.files.delimited import Delimited
from engine.intake.files.header import unique_names
from engine.intake.numbers import read_numbers
from engine.problems import Finding, InputError, counted, quoted

_FOOT_ROWS, _FIRST_ROWS = 10, 1_000
_UNTIDY = re.compile(rb"[^!-~]")
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|summe|gesamt|average)(:| \D.*)?|(sum|mean|median|min(imum)?|max(imum)?|count|sd"
    r"|std\.? ?dev\w*):?",
    re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A column as typed: `texts[codes[i]]` is household i's cell, with its white space tidied."""

    name: str
    texts: pa.Array
    codes: Ints

    def cell(self, household: int) -> str:
        return str(self.texts[self.codes[household]].as_py())

    def cells(self) -> list[str]:
        cells: list[str] = self.texts.take(self.codes).to_pylist()
        return cells


@dataclass(frozen=True, eq=False)
class Table:
    """The `separator` is empty where the format stores numbers as numbers. `codebook` is the file's own labels."""

    columns: tuple[TextColumn, ...]
    file_rows: Ints
    separator: str
    findings: tuple[Finding, ...]
    codebook: Codebook = field(default_factory=dict)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


type Source = Stored | Table


def read_source(source: Source, encoding: str | None = None) -> Table:
    return source if isinstance(source, Table) else read_table(open_file(source), encoding)


def source_name(source: Source, otherwise: str) -> str:
    source = source.source if isinstance(source, Sheet) else source
    return otherwise if isinstance(source, bytes | Book | Table) else path_of(source)[0].name


def is_parquet(file: File) -> bool:
    return file.start.startswith(b"PAR1\x15")


def read_table(file: File, encoding: str | None = None) -> Table:
    cells = _cells(file, encoding, limits.MOST_BYTES)
    limits.check_shape(cells.rows_at_most, len(cells.names))
    return _table(cells, _joined(list(cells.pieces), len(cells.names)))


def read_in_parts(
    source: Stored, encoding: str | None, most_cells: int, most_rows: int
) -> Iterator[tuple[Table, float]]:
    """Yield a file of any length as tables of about equal size, each with the share of the file read so far."""
    cells = _cells(open_file(source), encoding, None)
    width, waiting = len(cells.names), list[Piece]()
    limits.check_shape(0, width)
    size = max(_FOOT_ROWS, min(most_rows, most_cells // width))
    is_first = True
    for piece in cells.pieces:
        waiting.append(_drop_blank_rows(piece))
        # The last part is left enough rows to hold any totals and notes.
        while sum(len(one.file_rows) for one in waiting) >= size + 2 * _FOOT_ROWS:
            rows = _joined(waiting, width)
            part, waiting = _sliced(rows, slice(size)), [_sliced(rows, slice(size, None))]
            if len((table := _table(cells, part, is_last=False)).file_rows):
                yield table, min(1, part.file_rows[-1] / max(1, cells.rows_at_most))
            is_first = False
    last = _joined(waiting, width)
    read_above = None if is_first else partial(_read_column_above, source, encoding, int(last.file_rows[0]))
    yield _table(cells, last, read_above=read_above), 1.0


def _drop_blank_rows(piece: Piece) -> Piece:
    """Blank rows at the foot of a file would otherwise push its totals and notes out of the last part."""
    rows = np.arange(len(piece.file_rows))
    for column in piece.columns:
        if not len(rows):
            return piece
        texts = (column if len(rows) == len(column) else column.take(rows)).combine_chunks()
        texts = texts if texts.type == TEXT else texts.dictionary_encode()
        is_blank = pc.equal(pc.utf8_trim_whitespace(texts.dictionary), "").take(texts.indices)
        rows = rows[is_blank.fill_null(True).to_numpy(zero_copy_only=False)]
    kept = np.delete(np.arange(len(piece.file_rows)), rows)
    return Piece([column.take(kept) for column in piece.columns], piece.file_rows[kept], piece.short_rows)


def _read_column_above(source: Stored, encoding: str | None, file_row: int, column_index: int) -> TextColumn:
    """Read the file again for one column's cells above `file_row`. Only a foot that looks like a total needs this."""
    chunks = []
    for piece in _cells(open_file(source), encoding, None).pieces:
        chunks += piece.columns[column_index][: int(np.searchsorted(piece.file_rows, file_row))].chunks
    return text_column("", pa.chunked_array(chunks, TEXT))


def text_column(name: str, cells: pa.ChunkedArray) -> TextColumn:
    """Texts are numbered as they first appear, whatever the format."""
    typed = (cells if cells.type == TEXT else cells.dictionary_encode()).combine_chunks()
    texts = typed.dictionary
    if _UNTIDY.search(texts.buffers()[2] or b""):
        spaced = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFC"), r"[\pZ\p{Cc}\x{200b}\x{feff}]+", " ")
        texts = pc.utf8_trim_whitespace(spaced)
    tidy = texts.dictionary_encode()
    used = pc.unique(tidy.indices.take(_as_they_appear(typed.indices, len(texts))))
    # Most answers fit in a byte, which is a quarter of the memory of a large survey.
    codes = np.zeros(len(tidy.dictionary), np.int8 if len(used) < 100 else np.int32)
    codes[used.to_numpy()] = np.arange(len(used))
    return TextColumn(name, tidy.dictionary.take(used), codes[tidy.indices.to_numpy()].take(typed.indices.to_numpy()))


def _as_they_appear(places: pa.Array, count: int) -> pa.Array:
    """Return the distinct places in order. Most show in the first rows, so only the others need to be hashed."""
    early, is_late = pc.unique(places[:_FIRST_ROWS]), np.ones(count, bool)
    is_late[early.to_numpy()] = False
    late = places.to_numpy().compress(is_late.take(places.to_numpy())) if is_late.any() else early.to_numpy()[:0]
    return pa.concat_arrays([early, pc.unique(pa.array(late))])


def _cells(file: File, encoding: str | None, most_bytes: int | None) -> Cells:
    if is_parquet(file):
        from engine.intake.files.parquet import parquet_cells

        cells = parquet_cells(file, most_bytes)
    else:
        cells = Delimited(file, encoding, most_bytes).cells()
    return replace(cells, findings=(*file.findings, *cells.findings))


def _joined(pieces: Sequence[Piece], width: int) -> Piece:
    return Piece(
        [pa.chunked_array([part for one in pieces for part in one.columns[at].chunks], TEXT) for at in range(width)],
        np.concatenate([np.empty(0, int), *(one.file_rows for one in pieces)]),
        [row for one in pieces for row in one.short_rows],
    )


def _sliced(piece: Piece, rows: slice) -> Piece:
    file_rows = piece.file_rows[rows]
    short_rows = [row for row in piece.short_rows if file_rows[0] <= row <= file_rows[-1]]
    return Piece([column[rows] for column in piece.columns], file_rows, short_rows)


def _table(
    cells: Cells, piece: Piece, is_last: bool = True, read_above: Callable[[int], TextColumn] | None = None
) -> Table:
    """`read_above` returns, by a column's index, its cells in the earlier parts of the file."""
    columns, file_rows = list[TextColumn](), piece.file_rows
    while piece.columns and len(file_rows):
        # Taken one by one, so that a large file is never held twice.
        name = cells.names[len(columns)] or f"column {len(columns) + 1}"
        columns.append(text_column(name, piece.columns.pop(0)))
    columns, file_rows = _without(columns, file_rows, _blank_rows(columns, len(file_rows)))
    dropped = _not_households(columns, file_rows, _FOOT_ROWS * is_last, read_above and cache(read_above))
    columns, file_rows = _without(columns, file_rows, np.array(list(dropped), int))
    if not columns or (is_last and not len(file_rows)):
        raise InputError("no-rows", "The file has column names but no rows below them.")
    short_rows = _short_row_finding(sorted(set(piece.short_rows) - {one.row for one in dropped.values()}))
    columns = [column for column, name in zip(columns, cells.names, strict=True) if name or _filled(column).any()]
    names, renamed = unique_names([column.name for column in columns])
    return Table(
        tuple(replace(column, name=name) for name, column in zip(names, columns, strict=True)),
        file_rows,
        cells.separator,
        (*cells.findings, *dropped.values(), *short_rows, *renamed),
        cells.codebook,
    )


def _blank_rows(columns: Sequence[TextColumn], rows: int) -> Ints:
    blank = np.arange(rows)
    for column in columns:
        blank = blank[column.codes[blank] == pc.index(column.texts, "").as_py()] if len(blank) else blank
    return blank


def _without(columns: list[TextColumn], file_rows: Ints, rows: Ints) -> tuple[list[TextColumn], Ints]:
    def rest(column: TextColumn) -> TextColumn:
        codes = pa.array(np.delete(column.codes, rows), pa.int32())
        return text_column(column.name, pa.chunked_array([pa.DictionaryArray.from_arrays(codes, column.texts)]))

    return (list(map(rest, columns)), np.delete(file_rows, rows)) if len(rows) else (columns, file_rows)


def _filled(column: TextColumn) -> Ints:
    lengths: Ints = pc.binary_length(column.texts).to_numpy()[column.codes]
    return lengths


def _not_households(
    columns: list[TextColumn], file_rows: Ints, foot_rows: int, read_above: Callable[[int], TextColumn] | None
) -> dict[int, Finding]:
    """Find the header where it is repeated, and totals and notes at the foot, by position."""
    found = {}
    repeats = np.ones(len(file_rows), bool)
    for column in columns[-3:]:
        repeats &= column.codes == pc.index(column.texts, column.name).as_py()
    for at in np.flatnonzero(repeats).tolist():
        message = f"Skipped row {file_rows[at]:,}, which repeats the column names."
        found[at] = Finding("repeated-header", message, row=int(file_rows[at]))

    for at in reversed(range(max(1, len(file_rows) - foot_rows), len(file_rows))):
        cells = [(column, column.cell(at)) for column in columns if column.cell(at)]
        if cells:
            column, first = cells[0]
            is_note = len(cells) == 1 and len(columns) > 2 and (" " in first or not re.search(r"\w", first))
            is_labelled = bool(is_note or _SUMMARY.fullmatch(first)) and (column.codes == column.codes[at]).sum() == 1
            if is_labelled and read_above:
                is_labelled = pc.index(read_above(columns.index(column)).texts, first).as_py() < 0
            if not (is_labelled or (column is not columns[0] and _holds_sums(columns, at, read_above))):
                break
            message = f"Skipped row {file_rows[at]:,} ({quoted(first)}), which is a total or a note."
            found[at] = Finding("footer-row", message, row=int(file_rows[at]), value=first)
    return dict(sorted(found.items()))


def _holds_sums(columns: list[TextColumn], at: int, read_above: Callable[[int], TextColumn] | None) -> bool:
    """Whether every filled cell of row `at` is the sum of the many numbers above it."""
    for index, column in enumerate(columns):
        if not column.cell(at):
            continue
        values = _read_values(column)[: at + 1]
        if np.isnan(values[-1]):
            return False
        if read_above:
            values = np.concatenate([_read_values(read_above(index)), values])
        if (values[:-1] > 0).sum() < 5 or not np.isclose(np.nansum(values[:-1]), values[-1], rtol=1e-3):
            return False
    return True


def _read_values(column: TextColumn) -> Floats:
    readings = read_numbers(column.texts)
    values: Floats = readings.using(readings.mark or ".")[column.codes]
    return values


def _short_row_finding(rows: list[int]) -> list[Finding]:
    if not rows:
        return []
    message = (
        f"Found {counted(len(rows), 'row')} with fewer cells than column names, first row {rows[0]:,}; "
        "the cells at the end count as unanswered."
    )
    return [Finding("short-rows", message, row=rows[0], warning=True)]
