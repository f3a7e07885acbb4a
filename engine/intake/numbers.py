"""Numbers as people write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.arrays import Floats

type DecimalMark = Literal[".", ","]

CURRENCY = r"(?:R\$|US\$|[$£€¥₹])"
_DRESSING = rf"{CURRENCY} ?| ?(?:{CURRENCY}|%|\+)$|^\+"
_GROUPING = {".": "[, '’]", ",": "[. '’]"}
_UNIT = r"(?i) ?(?P<unit>kwh|m2|sq\.? ?m|ft2|sq\.? ?ft|° ?[cf])$"


@dataclass(frozen=True, eq=False)
class TwoWays:
    """Each text's value with a decimal point and with a decimal comma; NaN where it cannot be read that way."""

    point: Floats
    comma: Floats

    def using(self, mark: DecimalMark) -> Floats:
        """Prefer `mark`. A text that can only be read the other way, such as a stray 3,5, is read that way."""
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return np.where(np.isnan(first), second, first)

    @property
    def mark(self) -> DecimalMark | None:
        """The decimal mark that these texts show, if any does."""
        points = (np.isnan(self.comma) & ~np.isnan(self.point)).sum()
        commas = (np.isnan(self.point) & ~np.isnan(self.comma)).sum()
        return None if points == commas else "." if points > commas else ","

    @property
    def two_ways(self) -> list[int]:
        """Positions of texts like 1.234, whose value depends on the decimal mark."""
        return [int(at) for at in np.flatnonzero(np.abs(self.point - self.comma) > 0)]


def read_numbers(texts: pa.Array) -> TwoWays:
    """Most texts are bare digits, which one cast reads.

    Three decimals could be thousands, so they are not among them.
    """
    is_bare = pc.match_substring_regex(texts, r"^-?[0-9]{1,15}(\.([0-9]{1,2}|[0-9]{4,}))?$")
    bare, (point, comma) = is_bare.to_numpy(zero_copy_only=False), np.full((2, len(texts)), np.nan)
    digits = texts.filter(is_bare)
    point[bare] = pc.cast(digits, pa.float64()).to_numpy() + 0.0
    comma[bare] = np.where(pc.match_substring(digits, ".").to_numpy(zero_copy_only=False), np.nan, point[bare])
    if not bare.all():
        dressed = _read_dressed(texts.filter(pc.invert(is_bare)))
        point[~bare], comma[~bare] = dressed.point, dressed.comma
    return TwoWays(point, comma)


def _read_dressed(texts: pa.Array) -> TwoWays:
    plain = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    # A unit can go only if it is the same throughout: square feet among square metres are not plain numbers.
    units = pc.unique(pc.utf8_lower(pc.struct_field(pc.extract_regex(plain, _UNIT), "unit").drop_null()))
    if len(units) == 1:
        plain = pc.replace_substring_regex(plain, _UNIT, "")
    bare = pc.replace_substring_regex(plain, _DRESSING, "")
    return TwoWays(point=_read(bare, "."), comma=_read(bare, ","))


def read_columns(columns: Sequence[pa.Array]) -> list[TwoWays]:
    """As `read_numbers` for each, but together, since a call costs as much as a thousand texts."""
    ends, texts = np.cumsum([0, *map(len, columns)]), pa.concat_arrays(columns)
    together = read_numbers(texts)
    has_unit = ~pc.match_substring_regex(texts, r"^[0-9.,-]*$").to_numpy(zero_copy_only=False)
    with_letters = pc.utf8_normalize(texts.filter(has_unit), "NFKC")
    has_unit[has_unit] = pc.match_substring_regex(with_letters, _UNIT).to_numpy(zero_copy_only=False)
    return [
        read_numbers(column)
        if has_unit[start:stop].any()
        else TwoWays(together.point[start:stop], together.comma[start:stop])
        for column, start, stop in zip(columns, ends, ends[1:], strict=False)
    ]


def _read(texts: pa.Array, mark: DecimalMark) -> Floats:
    whole = rf"[1-9]\d{{0,2}}(?:{_GROUPING[mark]}\d{{3}})+|\d+"
    valid = pc.match_substring_regex(texts, rf"^-?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d{{1,3}})?$")
    digits = pc.replace_substring(pc.replace_substring_regex(texts.filter(valid), _GROUPING[mark], ""), mark, ".")
    values = np.full(len(texts), np.nan)
    values[valid.to_numpy(zero_copy_only=False)] = pc.cast(digits, pa.float64()).to_numpy()
    # No survey holds a figure this large, and its square would overflow. Adding zero turns -0 into 0.
    return np.where(np.abs(values) < 1e100, values + 0.0, np.nan)


def number_label(value: float) -> str:
    return f"{value:.15g}"


def currency_of(text: str) -> str:
    symbol = re.search(CURRENCY, text.upper().replace("DOL", "$"))
    return symbol[0] if symbol else ""
