"""Which households may include someone of 65 or over, for whom a cold or a hot home is dangerous."""

import re
from collections.abc import Iterable

import numpy as np

from engine.arrays import Flags
from engine.circumstances.known_columns import get_known_column, mark_levels_by_code
from engine.intake.column import Column, Kind
from engine.intake.vocabulary import names_age_of_person, words

ELDERLY_FROM = 65
_COUNTS_THEM = re.compile(
    r"\b(elderly|seniors?|pensioners?|idosos?|numadult 2|older (adults?|people))\b"
    r"|(?<!under )(?<!below )(?<!to )\b(6[05]|7[05])\b"
)
_RETIRED = re.compile(r"retire|pension|aposentad|jubilad")
_NOBODY = ("0", "no", "n", "none", "false")


def elderly_answers(columns: Iterable[Column]) -> dict[str, Flags]:
    """For each column that speaks of age, mark the levels, and last of all a blank, that leave it possible.

    A blank is not marked in a column about retirement, since that can show old age but not rule it out.
    """
    marked = {}
    for column in columns:
        if column.kind in (Kind.TEXT, Kind.DATE):
            continue
        name, levels = words(column.meaning), range(column.level_count)
        labels = [words(column.label(level)) for level in levels] if column.level_count <= 12 else []
        retired_codes = get_known_column(column).retired_codes
        if retired_codes and (retired_levels := mark_levels_by_code(column, retired_codes)).any():
            marked[column.name] = np.append(retired_levels, False)
        elif labels and (_COUNTS_THEM.search(name) or _RETIRED.search(name)):
            marked[column.name] = np.array([*(one not in _NOBODY for one in labels), bool(_COUNTS_THEM.search(name))])
        elif names_age_of_person(name) and not re.search(r"child|youngest", name):
            marked[column.name] = np.array([*(_may_be_old(column, level) for level in levels), True])
        elif any(map(_RETIRED.search, labels)):
            marked[column.name] = np.array([*(bool(_RETIRED.search(one)) for one in labels), False])
    return marked


def _may_be_old(column: Column, level: int) -> bool:
    """A band counts if it reaches 65 or is open above. A code, which could mean any age, counts too."""
    if column.kind is Kind.NUMBER:
        return bool(level >= len(column.scale) or not 16 <= column.scale[level] < ELDERLY_FROM)
    label = column.label(level).casefold()
    oldest = max(map(int, re.findall(r"\d{1,3}", label)), default=0)
    return not 16 <= oldest < ELDERLY_FROM + label.startswith(("under", "<")) or bool(
        re.search(r"\+|>|over|more|older|above", label)
    )
