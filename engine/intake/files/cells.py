"""What every format is read into: column names, and the cells below them in pieces."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from engine.arrays import Ints
from engine.intake.codebook import Codebook
from engine.problems import Finding

TEXT = pa.dictionary(pa.int32(), pa.string())


@dataclass(frozen=True, eq=False)
class Piece:
    """Some rows. Each column is of the type `TEXT`, with no nulls. `short_rows` had too few cells."""

    columns: list[pa.ChunkedArray]
    file_rows: Ints
    short_rows: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Cells:
    """`names` may be empty or repeated. The `separator` is empty where the format stores numbers as numbers."""

    names: Sequence[str]
    pieces: Iterator[Piece]
    rows_at_most: int
    separator: str
    findings: Sequence[Finding] = ()
    codebook: Codebook = field(default_factory=dict)
