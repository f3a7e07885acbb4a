"""Parquet, with each value spelt as a CSV file would have it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from engine.intake.codebook import Codebook, Entry
from engine.intake.files import limits
from engine.intake.files.cells import Cells, Piece
from engine.intake.files.containers import File
from engine.intake.files.header import tidy_name
from engine.problems import Finding, InputError, listing

_INDEX = re.compile(r"^__index_level_\d+__$")
_CELLS_AT_ONCE, _CLOSE = 4_000_000, 128


def parquet_cells(file: File, most_bytes: int | None) -> Cells:
    # The index is at the end of the file, which a packed stream cannot jump to.
    content = file.content() if file.is_packed else None
    with _opened(file, content) as parquet:
        about, schema = parquet.metadata, parquet.schema_arrow
        if most_bytes:
            limits.check_shape(about.num_rows, len(schema))
            limits.check_bytes(sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)))
        unfit = [
            one.name
            for one in schema
            if pa.types.is_nested(one.type) and not isinstance(one.type, pa.BaseExtensionType)
        ]
        places = [at for at, one in enumerate(schema) if one.name not in unfit and not _is_a_row_number(one)]
        ranges = [
            one
            for one in (schema.pandas_metadata or {}).get("index_columns", ())
            if isinstance(one, dict) and one["name"]
        ]
        names = [
            *(tidy_name(str(one["name"])) for one in ranges),
            *(tidy_name(_INDEX.sub("", schema[at].name)) for at in places),
        ]
        steps, codebook = (
            [(int(one["start"]), int(one["step"])) for one in ranges],
            {**_orders(parquet), **_codebook(schema)},
        )
        words = [one.name for one in schema if pa.types.is_string(one.type) or pa.types.is_large_string(one.type)]
    if not places:
        raise InputError("empty-file", "The Parquet file has no column of plain values.")

    def pieces() -> Iterator[Piece]:
        first = 2
        # As a dictionary, one long text that every row repeats is held once.
        with _opened(file, content, words) as parquet:
            for batch in parquet.iter_batches(max(1_000, _CELLS_AT_ONCE // len(schema)), use_threads=False):
                rows = first + np.arange(len(batch))
                # pandas keeps an index of evenly spaced numbers as its start and its step alone.
                columns = [*(pa.array(start + step * (rows - 2)) for start, step in steps), *map(batch.column, places)]
                yield Piece(list(map(_as_text, columns)), rows)
                first += len(batch)

    findings = [Finding("nested-columns", f"Left out {listing(unfit)}: a cell may not hold a list.")] * bool(unfit)
    return Cells(names, pieces(), about.num_rows, "", findings, codebook)


@contextmanager
def _opened(file: File, content: bytes | None, words: list[str] | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with file.stream() as stream:
            yield pq.ParquetFile(
                pa.BufferReader(content) if content else stream,
                read_dictionary=words,
                pre_buffer=False,
                buffer_size=2**16,
            )
    except (pa.ArrowException, OSError, ValueError, KeyError, OverflowError, TypeError, AttributeError) as error:
        raise InputError("damaged-file", "The Parquet file is damaged, cut short or locked.") from error


def _is_a_row_number(column: pa.Field) -> bool:
    return bool(_INDEX.match(column.name) and pa.types.is_integer(column.type))


def _orders(parquet: pq.ParquetFile) -> Codebook:
    names = [one.name for one in parquet.schema_arrow if pa.types.is_dictionary(one.type) and one.type.ordered]
    first: Any = next(parquet.iter_batches(1, columns=names), None) if names else None
    return {
        tidy_name(name).casefold(): Entry(order=tuple(_spelt(first[name].dictionary).to_pylist()))
        for name in (names if first else ())
    }


def _codebook(schema: pa.Schema) -> Codebook:
    """The labels that `converter` found in a statistical package's file."""
    try:
        return {
            tidy_name(name).casefold(): Entry(
                str(entry["label"]),
                tuple((str(code), str(label)) for code, label in entry["answers"]),
                tuple(map(str, entry["missing"])),
            )
            for name, entry in json.loads((schema.metadata or {}).get(b"codebook", "{}")).items()
        }
    except ValueError, TypeError, KeyError, AttributeError:
        return {}


def _as_text(values: pa.Array) -> pa.ChunkedArray:
    values.validate(full=True)
    if pa.types.is_null(values.type) or isinstance(values.type, pa.BaseExtensionType):
        values = pa.array(pd.Series(values.to_pandas()).astype("str"), pa.string())
    elif pa.types.is_duration(values.type):
        values = pa.array(values.to_pandas().dt.total_seconds() / 3600)
    elif pa.types.is_float16(values.type):
        values = values.cast(pa.float32())
    coded = values if pa.types.is_dictionary(values.type) else _encoded(values)
    texts = pa.concat_arrays([_spelt(coded.dictionary).fill_null(""), pa.array([""])])
    indices = coded.indices.cast(pa.int32()).fill_null(len(texts) - 1)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(indices, texts)])


def _encoded(values: pa.Array) -> pa.DictionaryArray:
    """Whole numbers that lie close together are their own places, which saves hashing them."""
    low, high = pc.min_max(values).values() if pa.types.is_integer(values.type) else (pa.NA, pa.NA)
    if not (low.is_valid and high.as_py() - low.as_py() < _CLOSE):
        return values.dictionary_encode()
    every = pa.array(list(range(low.as_py(), high.as_py() + 1)), values.type)
    return pa.DictionaryArray.from_arrays(pc.subtract(values, low), every, safe=False)


def _spelt(values: pa.Array) -> pa.Array:
    kind, texts = values.type, values.cast(pa.string())
    if pa.types.is_boolean(kind):
        return pc.utf8_capitalize(texts)
    if pa.types.is_floating(kind):
        # Arrow writes a long account number that is stored as a float with an exponent.
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
        numbers = pc.if_else(whole, values, pa.scalar(0, kind)).cast(pa.int64()).cast(pa.string())
        return pc.if_else(whole, numbers, pc.if_else(pc.is_nan(values), "", texts))
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):
        texts = pc.replace_substring_regex(texts, r"\.0+(Z|[-+]\d+)?$", r"\1")
        if pc.all(pc.ends_with(texts, " 00:00:00")).as_py():
            return pc.utf8_slice_codeunits(texts, 0, 10)
    return texts
