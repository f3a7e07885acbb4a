"""Delimited text, read as a stream."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from engine.intake.files import limits
from engine.intake.files.cells import TEXT, Cells, Piece
from engine.intake.files.containers import BLOCK_BYTES, File
from engine.intake.files.header import find_header
from engine.problems import Finding, InputError, quoted

_LEGACY_ENCODING = "Windows-1252"
# Detectors confuse one legacy code page with another on a few accented letters, so any other must be named.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
_SEPARATORS = [",", ";", "\t", "|"]
_HEAD_RECORDS, _SAMPLE_BYTES, _CELLS_AT_ONCE = 60, 256 * 1024, 200_000
_PIECE_CHARS = 8 * 1024**2


class Delimited:
    """A first pass, which keeps only a sample, holds the file to its limits and finds how it is written."""

    def __init__(self, file: File, encoding: str | None, most_bytes: int | None = limits.MOST_BYTES) -> None:
        self._file, self._lines_read = file, 0
        sample, self._lines = _skim(file, most_bytes)
        self._encoding = "utf-8" if file.is_sheet else encoding or _encoding_of(sample)
        self._is_guess = encoding is None and self._encoding == _LEGACY_ENCODING and not sample.isascii()
        with self._text() as text:
            start = text.read(100_000)
        if not start.strip("\ufeff \t\r\n"):
            raise InputError(
                "empty-file", "The file is empty: it needs a row of column names, with rows of data below."
            )
        self._separator = "," if file.is_sheet else _separator_of(start)

    def rows(self) -> Iterator[list[str]]:
        with self._text() as text:
            self._lines_read = 0
            yield from self._split(text)

    def cells(self) -> Cells:
        header = find_header(list(islice(self.rows(), _HEAD_RECORDS)))
        message = f"Read the text as {_LEGACY_ENCODING}; if letters look wrong, name the encoding or save it as UTF-8."
        findings = [*header.findings, *[Finding("legacy-encoding", message)] * self._is_guess]
        pieces = self._pieces(header.first_record, len(header.names))
        return Cells(
            header.names, pieces, self._lines, "" if self._file.is_sheet else self._separator, findings, header.codebook
        )

    @contextmanager
    def _text(self) -> Iterator[io.TextIOWrapper]:
        try:
            with self._file.stream() as stream:
                yield io.TextIOWrapper(stream, "utf-8-sig" if self._encoding == "utf-8" else self._encoding)
        except (UnicodeError, LookupError) as error:
            message = f"The file cannot be read as {self._encoding}: save it as UTF-8 CSV."
            raise InputError("bad-encoding", message) from error

    def _split(self, lines: Iterable[str], enough_lines: float = np.inf) -> Iterator[list[str]]:
        # Strict, because a lenient reader lets one unclosed quote swallow every household after it.
        trimmed, before = (line.rstrip(" \n") + "\n" for line in lines), self._lines_read
        reader = csv.reader(trimmed, delimiter=self._separator, skipinitialspace=True, strict=True)
        try:
            for row in reader:
                self._lines_read = before + reader.line_num
                yield row
                if reader.line_num >= enough_lines:
                    return
        except csv.Error as error:
            message = f"Line {self._lines_read + 1:,} cannot be split into cells: check its quotation marks."
            raise InputError("broken-quotes", message) from error

    def _pieces(self, records: int, width: int) -> Iterator[Piece]:
        with self._text() as text:
            self._lines_read = 0
            list(islice(self._split(text), records))
            while block := (text.read(_PIECE_CHARS) + text.readline()):
                block += "\n" * (not block.endswith("\n"))
                lines = block.count("\n")
                if (columns := _regular(block.encode(), lines, self._separator, width)) is not None:
                    yield Piece(columns, records + 1 + np.arange(lines))
                    records, self._lines_read = records + lines, self._lines_read + lines
                    continue
                # A quoted cell may run on past the end of the block.
                rows = self._split(chain(io.StringIO(block), text), lines)
                while some := list(islice(rows, max(1, _CELLS_AT_ONCE // width))):
                    yield _irregular(some, records + 1, width)
                    records += len(some)


def _skim(file: File, most_bytes: int | None) -> tuple[bytes, int]:
    """Return the file's start with some of its later lines that are not plain ASCII, and its number of lines."""
    sample, lines = b"", 0
    for block in file.blocks(most_bytes):
        ends = block.count(b"\n") or block.count(b"\r")
        if not ends and len(block) == BLOCK_BYTES:
            raise limits.too_large("has a line that does not end", f"{BLOCK_BYTES // 1024**2} MB a line")
        lines += ends
        if not sample:
            # The cut is at a line's end, since half a letter would rule out the right encoding.
            sample = (
                block if len(block) <= _SAMPLE_BYTES else block[: block.rfind(b"\n", 0, _SAMPLE_BYTES) + 1] or block
            )
        if sample.isascii() and not block.isascii():
            sample += b"".join(islice((one[0] for one in re.finditer(rb"[\x80-\xff][^\n]*\n?", block)), 500))
    return sample, lines


def _encoding_of(sample: bytes) -> str:
    found = chardet.detect(sample, max_bytes=max(len(sample), 1), include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        what = "a picture" if str(found["mime_type"]).startswith("image/") else "not text"
        raise InputError("not-a-table", f"The file is {what}, so it holds no table: save the table as CSV.")
    return found["encoding"]


def _separator_of(start: str) -> str:
    sample = "".join(islice(io.StringIO(start.replace("\0", "")), 40))
    if not any(one in sample for one in _SEPARATORS if one != ","):
        return ","
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _regular(block: bytes, lines: int, separator: str, width: int) -> list[pa.ChunkedArray] | None:
    """Arrow splits whole rows with tidy quotes many times as fast, but it would pass over a broken quote."""
    tidy = rf'\A(?:(?:"(?:[^"\n]|"")*"|[^"\n{separator}]*)[\n{separator}])*\z'
    if b'"' not in block or pc.match_substring_regex(pa.scalar(block), tidy).as_py():
        names = list(map(str, range(width)))
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.BufferReader(block),
                pyarrow.csv.ReadOptions(column_names=names, block_size=_PIECE_CHARS // 2),
                pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(names, TEXT)),
            )
            return list(table.columns) if len(table) == lines else None
    return None


def _irregular(rows: list[list[str]], first: int, width: int) -> Piece:
    flat, short_rows = list[str](), []
    for number, row in enumerate(rows, first):
        if extra := next((cell for cell in row[width:] if cell.strip()), None):
            raise InputError(
                "long-row",
                f"Row {number:,} has more cells than the {width} column names, from {quoted(extra)} on: "
                "put quotes around any answer that holds the separator.",
            )
        if len(row) < width and any(map(str.strip, row)):
            short_rows.append(number)
        flat += row[:width] + [""] * (width - len(row))
    cells = pa.array(flat, pa.string())
    columns = [pa.chunked_array([cells[at::width].dictionary_encode()]) for at in range(width)]
    return Piece(columns, first + np.arange(len(rows)), short_rows)
