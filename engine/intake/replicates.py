"""Replicate weights that come in a file of their own, joined to a survey by household id."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.intake import vocabulary
from engine.intake.column import Column, Kind
from engine.intake.decimals import NumberReader
from engine.intake.ids import loosely
from engine.intake.kinds import Recipe, type_column
from engine.intake.table import Table
from engine.intake.vocabulary import words
from engine.intake.weights import FEWEST_REPLICATES, stacked
from engine.problems import InputError, counted, quoted


@dataclass(frozen=True, eq=False)
class ReplicateFile:
    """`weights` is replicates by `ids`."""

    ids: pd.Index
    weights: Floats

    def matched_to(self, survey_ids: Column) -> Floats:
        """Return replicates by the survey's households, every one of which must be in the file."""
        labels = [survey_ids.label(level) for level in range(survey_ids.level_count)]
        rows = np.append(self.ids.get_indexer(loosely(labels)), -1)[survey_ids.codes]
        if (rows < 0).any():
            first = int(survey_ids.codes[rows < 0][0])
            example = f"such as {quoted(labels[first])}" if first >= 0 else "such as one with no id"
            lacking = counted(int((rows < 0).sum()), "household")
            raise InputError("unmatched-ids", f"The replicate weights leave out {lacking} of the survey, {example}.")
        return self.weights[:, rows]


def replicate_file(table: Table, id_name: str, weight_name: str) -> ReplicateFile:
    """The id column has the survey's name for it, or is the only one named like an id."""
    named = [raw for raw in table.columns if raw.name.casefold() == id_name.casefold()]
    ids = named or [raw for raw in table.columns if vocabulary.ID.search(words(raw.name))]
    if len(ids) != 1:
        raise InputError("no-id", f"The replicate weights need the survey's id column, {id_name}.")
    keys = loosely(ids[0].cells())
    if keys.has_duplicates:
        repeated = quoted(ids[0].cell(int(keys.duplicated().argmax())))
        raise InputError("repeated-id", f"The replicate weights have the id {repeated} more than once.")

    others = [raw for raw in table.columns if raw is not ids[0] and raw.name.casefold() != weight_name.casefold()]
    # Without the usual names, such as BRRWT1, any numbered column is a replicate.
    wanted = [raw for raw in others if vocabulary.REPLICATE_WEIGHT.search(words(raw.name))]
    wanted = wanted or [raw for raw in others if raw.name[-1].isdigit()]
    numbers = NumberReader(table, None)
    weights = stacked([type_column(raw, numbers, table.file_rows, Recipe(Kind.NUMBER, ())).column for raw in wanted])
    if weights is None:
        raise InputError(
            "no-replicates", f"The file needs at least {FEWEST_REPLICATES} numbered columns of weights, such as BRRWT1."
        )
    return ReplicateFile(keys, weights)
