"""Give each column a role, from its name, its values and the user's choices, and say why."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from engine.intake import targets, vocabulary
from engine.intake.column import QUESTION_ROLES, Column, Kind, Role
from engine.intake.leaks import Probe
from engine.intake.targets import Target
from engine.intake.twins import twin_groups
from engine.intake.vocabulary import words

# Closeness to the target at which a column is set aside, set aside if its name also hints at it, or queried.
_REPEATS, _REPEATS_IF_NAMED, _SUSPECT = 0.95, 0.6, 0.75


class Why(StrEnum):
    CHOSEN = "chosen by you"
    NAME = "from its name"
    QUESTION = "a survey question"
    UNIQUE = "different for every household"
    DERIVED = "computed from consumption"
    TRACKS = "follows the target too closely"
    SUSPECT = "a question, but close to the target"
    SENSITIVE = "sensitive"
    TWIN = "twin of another column"
    CONSTANT = "the same for every household"
    TEXT = "free text or a date"
    DESIGN = "an imputation flag"
    SPARE = "another column has its role"


_OPEN = (Why.QUESTION, Why.TEXT)


@dataclass(frozen=True)
class Assignment:
    """`detail` is the sensitive topic, or the twin that stands for this column."""

    role: Role
    why: Why
    detail: str = ""

    @property
    def reason(self) -> str:
        if self.why is Why.TWIN:
            return f"twin of {self.detail}"
        return f"about {self.detail}" if self.why is Why.SENSITIVE else str(self.why)


@dataclass(frozen=True)
class Roles:
    """`choices` lists the possible targets while the user has yet to pick one."""

    of: Mapping[str, Assignment]
    choices: tuple[Target, ...]
    ready_made: tuple[str, ...]


def assign_roles(columns: Sequence[Column], chosen: Mapping[str, Role]) -> Roles:
    """The result does not depend on the order of the columns: ties go to the first name in the alphabet."""
    by_name = {column.name: column for column in sorted(columns, key=lambda column: column.name.casefold())}
    names = {name.casefold() for name in by_name}
    roles = {name: _by_itself(column, names) for name, column in by_name.items()}

    profiles = targets.profile_candidates([by_name[name] for name in roles if roles[name].role is not Role.SENSITIVE])
    consumption = targets.consumption_candidates(columns)
    for target in (*consumption, *profiles):
        roles |= dict.fromkeys(target.columns, Assignment(Role.DERIVED, Why.DERIVED))
    possible = _possible_targets(consumption, profiles, chosen)
    for target in possible:
        roles |= dict.fromkeys(target.columns, Assignment(target.role, Why.NAME))
    choices = possible if len(possible) > 1 else []

    if not choices:
        _set_aside_by_values(roles, by_name, chosen)
    _merge_twins(roles, by_name, chosen)
    _keep_one_of_each(roles, by_name, chosen)
    roles |= {name: Assignment(role, Why.CHOSEN) for name, role in chosen.items()}
    return Roles(roles, tuple(choices), tuple(target.label for target in profiles))


def _by_itself(column: Column, names: set[str]) -> Assignment:
    """A label speaks only where the name gives no reason to think that the column is other than a question."""
    named = _going_by(column.name, column, names)
    return _going_by(column.described, column, names) if named.why in _OPEN and column.described else named


def _going_by(text: str, column: Column, names: set[str]) -> Assignment:
    name = words(text)
    is_number = column.kind is Kind.NUMBER
    answers = column.texts if column.kind in (Kind.CATEGORY, Kind.ORDERED) else ()
    if is_number and vocabulary.REPLICATE_WEIGHT.search(name):
        return Assignment(Role.REPLICATE, Why.NAME)
    if _flags_imputation(column, names) or vocabulary.IMPUTATION_FLAG.search(name):
        return Assignment(Role.IGNORED, Why.DESIGN)
    if topic := vocabulary.sensitive_topic(text, answers):
        return Assignment(Role.SENSITIVE, Why.SENSITIVE, topic)
    if column.kind is Kind.TEXT and column.level_count and vocabulary.ID.search(name):
        return Assignment(Role.ID, Why.NAME)
    if is_number and vocabulary.WEIGHT.search(name):
        return Assignment(Role.WEIGHT, Why.NAME)
    if column.level_count + bool(column.missing) < 2:
        return Assignment(Role.IGNORED, Why.CONSTANT)
    if _numbers_the_rows(column):
        return Assignment(Role.ID, Why.UNIQUE)
    if column.kind in (Kind.DATE, Kind.TEXT):
        return Assignment(Role.TIME if column.kind is Kind.DATE else Role.IGNORED, Why.TEXT)
    # An amount or a band of amounts. "Who pays the bill?" is a question.
    is_amount = (is_number and column.scale[-1] > 20) or (
        column.kind is Kind.ORDERED and any(char.isdigit() for char in answers[-1]) and len(answers[-1]) > 2
    )
    if is_amount and vocabulary.MONEY.search(name) and not vocabulary.OTHER_SPENDING.search(name):
        return Assignment(Role.SPEND, Why.DERIVED)
    if vocabulary.ENERGY_AMOUNT.search(name) and (is_number or is_amount) and not vocabulary.KWH_RATE.search(name):
        return Assignment(Role.DERIVED, Why.DERIVED)
    if vocabulary.INCOME.search(name):
        return Assignment(Role.INCOME, Why.NAME)
    return Assignment(Role.FEATURE, Why.QUESTION)


def _flags_imputation(column: Column, names: set[str]) -> bool:
    """A flag is named after its question, with a prefix or a suffix, and holds only a few codes."""
    name = column.name.casefold()
    stems = (
        name.removeprefix("z"),
        name.removeprefix("imp_"),
        name.removesuffix("_imputed"),
        name.removesuffix("_imp"),
    )
    if column.level_count > 4:
        return False
    # Where flags are the custom, one may also stand for a question that was not published.
    is_customary = name.startswith("z") and sum(one[:1] == "z" and one[1:] in names for one in names) >= 10
    return is_customary or any(stem != name and len(stem) > 2 and stem in names for stem in stems)


def _numbers_the_rows(column: Column) -> bool:
    if column.level_count < max(len(column.codes), 20):
        return False
    if column.kind is Kind.NUMBER:
        return bool((np.diff(column.scale) == 1).all())
    return column.kind is Kind.TEXT and not any(" " in text for text in column.texts[:1000])


def _possible_targets(consumption: list[Target], profiles: list[Target], chosen: Mapping[str, Role]) -> list[Target]:
    def unclaimed(candidates: list[Target]) -> list[Target]:
        left = [Target(one.role, tuple(name for name in one.columns if name not in chosen)) for one in candidates]
        return [one for one in left if one.columns]

    if Role.CONSUMPTION in chosen.values():
        return []
    found = targets.evident_consumption(unclaimed(consumption))
    if Role.PROFILE in chosen.values():
        return found if len(found) == 1 else []
    return found or unclaimed(profiles)


def _set_aside_by_values(
    roles: dict[str, Assignment], columns: Mapping[str, Column], chosen: Mapping[str, Role]
) -> None:
    def having(role: Role) -> list[Column]:
        return [column for name, column in columns.items() if chosen.get(name, roles[name].role) is role]

    probes = [Probe(np.where(column.codes < 0, np.nan, column.codes)) for column in having(Role.PROFILE)]
    if consumption := having(Role.CONSUMPTION):
        probes.append(Probe(targets.monthly_kwh(consumption).sum(axis=1)))
    for name in [name for name in columns if roles[name].role in QUESTION_ROLES and name not in chosen]:
        closeness = max((probe.closeness(columns[name]) for probe in probes), default=0)
        if closeness >= (
            _REPEATS_IF_NAMED
            if vocabulary.MAYBE_DERIVED.search(words(f"{name} {columns[name].described}"))
            else _REPEATS
        ):
            roles[name] = Assignment(Role.DERIVED, Why.TRACKS)
        elif closeness >= _SUSPECT:
            roles[name] = Assignment(roles[name].role, Why.SUSPECT)


def _merge_twins(roles: dict[str, Assignment], columns: Mapping[str, Column], chosen: Mapping[str, Role]) -> None:
    """Keep the most readable of each set of twins. A twin of a sensitive or derived column is as unsafe as it is."""

    def preference(column: Column) -> tuple[bool, ...]:
        in_words = any(char.isalpha() for text in column.texts for char in text)
        readable = any(char.islower() for text in column.texts for char in text)
        is_income = roles[column.name].role is Role.INCOME
        return (
            chosen.get(column.name) in QUESTION_ROLES,
            is_income,
            in_words,
            not column.missing,
            bool(len(column.scale)),
            readable,
        )

    for group in twin_groups(list(columns.values())):
        questions = [column for column in group if chosen.get(column.name, roles[column.name].role) in QUESTION_ROLES]
        # Ignoring a sensitive or derived column does not make its twin safe; making it a question does.
        others = {
            role: column
            for column in group
            if column not in questions
            for role in (roles[column.name].role, chosen.get(column.name))
        }
        if Role.SENSITIVE in others:
            verdict = Assignment(Role.SENSITIVE, Why.TWIN, others[Role.SENSITIVE].name)
        elif others.keys() & {Role.CONSUMPTION, Role.PROFILE, Role.DERIVED, Role.SPEND}:
            verdict = Assignment(Role.DERIVED, Why.TRACKS)
        elif questions:
            # A twin that the user ignored stays in the running, or ignoring a question would bring back its code.
            kept = max(
                (column for column in group if column in questions or roles[column.name].role in QUESTION_ROLES),
                key=preference,
            )
            verdict = Assignment(Role.IGNORED, Why.TWIN, kept.name)
            questions = [column for column in questions if column is not kept]
        else:
            continue
        roles |= {column.name: verdict for column in questions}


def _keep_one_of_each(roles: dict[str, Assignment], columns: Mapping[str, Column], chosen: Mapping[str, Role]) -> None:
    rules: list[tuple[Role, Assignment, Callable[[Column], tuple[float, ...]]]] = [
        (Role.ID, Assignment(Role.IGNORED, Why.SPARE), lambda one: (roles[one.name].why is Why.NAME, one.level_count)),
        (Role.WEIGHT, Assignment(Role.IGNORED, Why.SPARE), lambda one: ()),
        (Role.TIME, Assignment(Role.IGNORED, Why.TEXT), lambda one: ()),
        (Role.INCOME, Assignment(Role.FEATURE, Why.QUESTION), lambda one: (len(one.scale),)),
        # The whole bill is larger than any of its parts.
        (Role.SPEND, Assignment(Role.DERIVED, Why.DERIVED), lambda one: (one.mean,)),
    ]
    for role, spare, merit in rules:
        holders = [column for name, column in columns.items() if roles[name].role is role and name not in chosen]
        if holders and role not in chosen.values():
            holders.remove(max(holders, key=merit))
        roles |= {column.name: spare for column in holders}
