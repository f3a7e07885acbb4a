"""The zip around a study: one JSON document and Parquet tables, checked as they are read."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import get_type_hints

import pyarrow as pa
import pyarrow.parquet as pq

from engine.intake.files import limits
from engine.problems import InputError
from engine.study.contents import FORMAT, VERSION, Contents
from engine.study.values import decoded, encoded

_CONTENTS = "study.json"


def packed(contents: Contents, tables: Mapping[str, pa.Table]) -> bytes:
    """The same study gives the same bytes, since no member carries a time."""
    for name, setting in vars(contents.settings).items():
        try:
            decoded(
                get_type_hints(type(contents.settings))[name], json.loads(json.dumps(encoded(setting), allow_nan=False))
            )
        except ValueError, TypeError:
            message = f"The study could not be opened again, since {name} holds a value of the wrong type."
            raise InputError("unknown-setting", message) from None
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        document = json.dumps(encoded(contents), indent=1, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(_CONTENTS), document)
        for name, table in tables.items():
            pq.write_table(table, member := io.BytesIO(), compression="zstd")
            archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), member.getvalue())
    return file.getvalue()


def is_study(source: Path | bytes) -> bool:
    """By its start or its name, so that a damaged study is still known for one."""
    if isinstance(source, bytes):
        return source[:2] == b"PK" and source[30:100].startswith(_CONTENTS.encode())
    try:
        with source.open("rb") as file:
            return source.suffix == ".wattlens" or (source.is_file() and is_study(file.read(100)))
    except OSError:
        return False


@contextmanager
def unpacked(source: str | PathLike[str] | bytes) -> Iterator[tuple[Contents, dict[str, pa.Table]]]:
    """Whatever does not fit, here or while the caller builds on it, is damage."""
    try:
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
    except OSError as error:
        raise InputError("unreadable-file", f"Could not open {source!s}: {error.strerror}.") from None
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_expansion(sum(one.file_size for one in archive.infolist()), len(data))
            if any(one.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for one in archive.infolist()):
                raise ValueError("compression")
            document = json.loads(archive.read(_CONTENTS))
            if document["format"] != FORMAT or document["version"] < 1:
                raise ValueError("format")
            if document["version"] > VERSION:
                newer = f"format {int(document['version'])}, and this Wattlens reads up to format {VERSION}"
                raise InputError("newer-study", f"The study is of {newer}: upgrade Wattlens to open it.")
            names = [name for name in archive.namelist() if name.endswith(".parquet")]
            tables = {name.removesuffix(".parquet"): _table(archive.read(name)) for name in names}
        yield decoded(Contents, document), tables
    except (
        zipfile.BadZipFile,
        zlib.error,
        pa.ArrowException,
        OSError,
        EOFError,
        LookupError,
        ValueError,
        TypeError,
        OverflowError,
        RuntimeError,
    ) as error:
        message = "The file is not a Wattlens study, or it is damaged or cut short: open another copy."
        raise InputError("damaged-study", message) from error


def _table(data: bytes) -> pa.Table:
    file = pq.ParquetFile(pa.BufferReader(data))
    limits.check_shape(file.metadata.num_rows, max(0, file.metadata.num_columns - 1))
    return file.read(use_threads=False)
