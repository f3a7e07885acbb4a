"""Open a file, and find the one table in it: plain, gzipped, in a zip, or on a sheet of a workbook."""

import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import IO, cast

from engine.intake.files import limits
from engine.intake.files.isolation import converted
from engine.problems import Finding, InputError, listing, quoted

BLOCK_BYTES = 4 * 1024**2
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_GZIP = b"\x1f\x8b"
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
# Stata's older formats start with their release, a byte order, a 1 and a 0.
_STATISTICAL = {"SPSS": re.compile(rb"\$FL[23]"), "Stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00")}
_NOT_DATA = re.compile(r"__MACOSX|(^|/)\.[^/]|\.(pdf|docx?|md|html?|png|jpg)$|(^|/)(readme|licen[cs]e)", re.IGNORECASE)
# Notes and lookups beside a table are much smaller than it.
_CLEARLY_LARGEST = 5


@dataclass(frozen=True)
class Sheet:
    """One sheet of a workbook, or one file of a zip. In a path it may be written `book.xlsx#name`."""

    source: str | PathLike[str] | bytes | Book
    name: str


@dataclass(frozen=True, eq=False)
class File:
    """Unpacked content that can be read more than once. `packed_size` is that of the file that the user gave."""

    opener: Callable[[ExitStack], IO[bytes]]
    packed_size: int
    is_packed: bool = False
    is_sheet: bool = False
    findings: tuple[Finding, ...] = ()

    @contextmanager
    def stream(self) -> Iterator[IO[bytes]]:
        try:
            with ExitStack() as stack:
                yield stack.enter_context(self.opener(stack))
        except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
            raise _damaged() from error

    @cached_property
    def start(self) -> bytes:
        with self.stream() as stream:
            return stream.read(200)

    def blocks(self, most_bytes: int | None = limits.MOST_BYTES) -> Iterator[bytes]:
        size = 0
        with self.stream() as stream:
            while block := stream.read(BLOCK_BYTES):
                size += len(block)
                # A zip states its sizes beforehand. Gzip is judged by how much of it has been read.
                limits.check_expansion(size, self.packed_size)
                if isinstance(stream, gzip.GzipFile):
                    limits.check_expansion(size, cast(IO[bytes], stream.fileobj).tell())
                if most_bytes:
                    limits.check_bytes(max(size, self.packed_size), most_bytes)
                yield block

    def content(self, most_bytes: int = limits.MOST_BYTES) -> bytes:
        return b"".join(self.blocks(most_bytes))


@dataclass(frozen=True, eq=False)
class Book:
    """A file's sheets, or zipped files, with their sizes. `wanted` is the one that was asked for, if one was."""

    parts: Mapping[str, tuple[File, int]]
    wanted: str | None = None

    @classmethod
    def of(cls, source: Stored) -> Book:
        if isinstance(source, Sheet):
            return replace(cls.of(source.source), wanted=source.name)
        if isinstance(source, Book):
            return source
        path, wanted = (source, None) if isinstance(source, bytes) else path_of(source)
        file = _plain(path)
        parts = _parts(_gunzipped(file) if file.start.startswith(_GZIP) else file)
        only = next(iter(parts.values()))[0]
        return cls(_parts(only) if len(parts) == 1 and _is_zip_or_workbook(only) else parts, wanted)

    @property
    def names(self) -> list[str]:
        return list(self.parts)


type Stored = str | PathLike[str] | bytes | Sheet | Book


def path_of(source: str | PathLike[str]) -> tuple[Path, str | None]:
    """Return the file and any sheet that a path names."""
    file, _, sheet = str(source).rpartition("#")
    return (Path(file), sheet) if file and Path(file).is_file() and not Path(source).exists() else (Path(source), None)


def open_file(source: Stored) -> File:
    """The result holds delimited text, Parquet or XML, or else nothing that can be read."""
    book = Book.of(source)
    name = _chosen({name: size for name, (_, size) in book.parts.items()}, book.wanted)
    file = _unpacked(book.parts[name][0])
    if len(book.parts) > 1 and book.wanted is None:
        others = listing([quoted(other) for other in book.parts if other != name], 4)
        message = f"Read {quoted(name)}, by far the largest table in the file, and not {others}."
        return replace(file, findings=(Finding("sheet", message, value=name),))
    return file


def _gunzipped(file: File) -> File:
    def opener(stack: ExitStack) -> IO[bytes]:
        return cast(IO[bytes], gzip.GzipFile(fileobj=stack.enter_context(file.stream())))

    return File(opener, file.packed_size, is_packed=True)


def _plain(source: Path | bytes) -> File:
    if isinstance(source, bytes):
        return File(lambda _: io.BytesIO(source), len(source))
    try:
        with source.open("rb") as stream:
            if source.is_file():
                return File(lambda _: source.open("rb"), source.stat().st_size)
            # A pipe can be read only once.
            return _plain(File(lambda _: stream, 1024**3).content(1024**3))
    except OSError as error:
        raise InputError("unreadable-file", f"Could not open {source}: {error.strerror}.") from error


def _is_zip_or_workbook(file: File) -> bool:
    return file.start.startswith((b"PK\x03\x04", _OLD_WORKBOOK))


def _parts(file: File) -> dict[str, tuple[File, int]]:
    if not _is_zip_or_workbook(file):
        return {"": (file, 0)}
    if file.is_packed:
        file = replace(_plain(file.content()), packed_size=file.packed_size)
    sizes = {} if file.start.startswith(_OLD_WORKBOOK) else _members(file)
    limits.check_expansion(sum(sizes.values()), file.packed_size)
    if not sizes or sizes.keys() & _WORKBOOK_PARTS:
        file = replace(_plain(converted("workbook", file.content())), is_sheet=True)
        sizes = _members(file)
    names = [name for name in sizes if file.is_sheet or not _NOT_DATA.search(name)]
    if not names:
        raise InputError("empty-file", "The workbook or archive holds no table.")
    return {name: (_member(file, name), sizes[name]) for name in names}


def _members(file: File) -> dict[str, int]:
    with file.stream() as stream:
        return {one.filename: one.file_size for one in _archive(stream).infolist() if not one.is_dir()}


def _archive(stream: IO[bytes]) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(stream)
    except (OSError, ValueError, RuntimeError) as error:
        raise _damaged() from error


def _member(file: File, name: str) -> File:
    def opener(stack: ExitStack) -> IO[bytes]:
        archive = _archive(stack.enter_context(file.stream()))
        # Other methods unpack a whole block at once, which no limit could interrupt.
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("damaged-archive", "The zip file uses an unusual compression: unpack it first.")
        try:
            return archive.open(name)
        except (OSError, ValueError, RuntimeError) as error:
            raise _damaged() from error

    return File(opener, file.packed_size, True, file.is_sheet)


def _chosen(sizes: Mapping[str, int], wanted: str | None) -> str:
    names = tuple(sizes)
    if wanted is not None:
        if found := [name for name in names if name.casefold() == wanted.strip().casefold()]:
            return found[0]
        has = listing([quoted(name) for name in names if name], 8) or "no sheets"
        raise InputError("choose-sheet", f"The file has no sheet {quoted(wanted)}; it has {has}.", names)
    largest, *others = sorted(names, key=sizes.__getitem__, reverse=True)
    if others and sizes[largest] < _CLEARLY_LARGEST * sizes[others[0]]:
        choices = listing([quoted(name) for name in names], 8, "or")
        raise InputError("choose-sheet", f"The file holds several tables: say which sheet to read, {choices}.", names)
    return largest


def _unpacked(file: File) -> File:
    """A statistical package's file becomes Parquet, with its labels."""
    file = _gunzipped(file) if file.start.startswith(_GZIP) else file
    if _is_zip_or_workbook(file):
        raise InputError("not-a-table", "The table is in a workbook or archive among other files: unpack it first.")
    kind = next((kind for kind, start in _STATISTICAL.items() if start.match(file.start)), None)
    return _plain(converted(kind, file.content())) if kind else file


def _damaged() -> InputError:
    return InputError("damaged-archive", "The compressed file is damaged, cut short or locked.")
