"""The findings that say what was done with a survey's columns and households."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from engine.arrays import Ints
from engine.intake.column import QUESTION_ROLES, Column, Role
from engine.intake.numbers import number_label
from engine.intake.roles import Roles, Why
from engine.intake.targets import monthly_kwh
from engine.problems import Finding, counted, listing, quoted

NO_TARGET = (
    "No column looks like consumption or a ready-made profile: say which it is, name it kWh, or load readings "
    "for these households on the Forecast page."
)
_SET_ASIDE = {
    Why.DERIVED: ("derived", "Set aside as computed from consumption, which every method would pick: {}."),
    Why.TRACKS: ("derived", "Set aside because the values follow the target too closely to be an answer: {}."),
    Why.SUSPECT: ("close-to-target", "Unusually close to the target, so set aside any that was computed from it: {}."),
    Why.SENSITIVE: ("sensitive", "Marked sensitive, so never used as a question: {}."),
    Why.CONSTANT: ("constant", "Set aside because every household has the same answer or none: {}."),
    Why.TEXT: ("not-a-question", "Set aside as free text or dates: {}."),
    Why.DESIGN: ("survey-design", "Set aside as imputation flags: {}."),
    Why.SPARE: ("spare", "Set aside as a second id or weight: {}."),
}


def describe(
    columns: Sequence[Column], roles: Roles, codes: Mapping[str, tuple[float, ...]], file_rows: Ints
) -> list[Finding]:
    def having(*wanted: Role) -> list[Column]:
        return [column for column in columns if roles.of[column.name].role in wanted]

    consumption = [] if roles.choices else having(Role.CONSUMPTION)
    profile = [] if roles.choices else having(Role.PROFILE)
    return [
        *_target(roles, consumption, profile, file_rows),
        *_set_aside(roles),
        *_special_codes([column.name for column in having(*QUESTION_ROLES, Role.CONSUMPTION)], codes),
        *_missing_answers(having(*QUESTION_ROLES)),
        *(finding for column in having(Role.ID) for finding in _repeated_ids(column, file_rows)),
    ]


def ask_for_target(roles: Roles) -> str:
    options = listing([target.label for target in roles.choices], last="or")
    return f"Several columns could be what the questions should explain: choose {options}."


def _target(roles: Roles, consumption: list[Column], profile: list[Column], file_rows: Ints) -> Iterator[Finding]:
    if roles.choices:
        names = tuple(name for target in roles.choices for name in target.columns)
        yield Finding("choose-target", ask_for_target(roles), names, warning=True)
        return
    if not (used := profile or consumption):
        yield Finding("no-target", NO_TARGET, warning=True)
        return
    names = tuple(column.name for column in used)
    what = "the ready-made profile" if profile else "consumption in kWh"
    yield Finding("target", f"Using {listing(names, 3)} as {what}.", names)

    values = profile[0].codes.astype(float) if profile else monthly_kwh(consumption).sum(axis=1)
    unknown = values < 0 if profile else np.isnan(values)
    if unknown.any():
        row = int(file_rows[unknown][0])
        message = (
            f"No {'profile' if profile else 'consumption'} for {counted(int(unknown.sum()), 'household')}, "
            f"first in row {row:,}; kept in the data but left out of profiles and models."
        )
        yield Finding("no-consumption", message, names, row, warning=True)
    if profile:
        return
    if gaps := int((np.isnan([column.values for column in consumption]).any(axis=0) & ~unknown).sum()):
        message = f"Estimated the missing months of {counted(gaps, 'household')} from their other months."
        yield Finding("filled-months", message, names)
    if (values <= 0).any():
        row = int(file_rows[values <= 0][0])
        count = counted(int((values <= 0).sum()), "household")
        message = (
            f"Kept {count} with zero or negative consumption (an empty home, or solar export), first in row {row:,}."
        )
        yield Finding("no-net-use", message, names, row)


def _set_aside(roles: Roles) -> Iterator[Finding]:
    for why, (code, sentence) in _SET_ASIDE.items():
        if names := tuple(name for name, assigned in roles.of.items() if assigned.why is why):
            yield Finding(code, sentence.format(listing(names)), names, warning=why is Why.SUSPECT)
    if twins := {name: assigned.detail for name, assigned in roles.of.items() if assigned.why is Why.TWIN}:
        pairs = listing([f"{name} (the same as {kept})" for name, kept in twins.items()], 4)
        yield Finding("twins", f"Columns that match one to one count as one question; set aside {pairs}.", tuple(twins))


def _special_codes(names: list[str], codes: Mapping[str, tuple[float, ...]]) -> Iterator[Finding]:
    if coded := tuple(name for name in names if codes[name]):
        values = listing([number_label(code) for code in sorted({code for name in coded for code in codes[name]})])
        message = f'Read {values} as "not applicable", an answer of its own and never a value, in {listing(coded)}.'
        yield Finding("special-codes", message, coded)


def _missing_answers(questions: list[Column]) -> Iterator[Finding]:
    if gappy := [column for column in questions if column.missing]:
        households = int(np.logical_or.reduce([column.codes < 0 for column in gappy]).sum())
        names = tuple(column.name for column in gappy)
        message = (
            f"Kept {counted(households, 'household')} with a blank in {listing(names, 3, 'or')}; "
            'the models treat "no answer" as an answer of its own.'
        )
        yield Finding("missing-answers", message, names)


def _repeated_ids(column: Column, file_rows: Ints) -> Iterator[Finding]:
    repeated = np.flatnonzero(column.counts > 1)
    if len(repeated):
        value, rows = column.label(int(repeated[0])), file_rows[column.codes == repeated[0]]
        message = (
            f"{column.name} has {counted(len(repeated), 'repeated id')}, such as {quoted(value)} in rows "
            f"{listing([f'{row:,}' for row in rows[:2]])}; every row is kept, and the methods use the first of each."
        )
        yield Finding("repeated-id", message, (column.name,), int(rows[1]), value, warning=True)
