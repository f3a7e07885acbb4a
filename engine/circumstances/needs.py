"""Which households report hardship or a medical need, and which have a low income."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Flags, Floats
from engine.circumstances.known_columns import get_known_column, get_level_codes, mark_levels_by_code
from engine.circumstances.settings import Circumstances
from engine.circumstances.thermostats import find_min_safe_settings, mark_cold_homes
from engine.intake.alignment import Aligned
from engine.intake.answers import answer_levels, answers_text, having_answers, typed_number
from engine.intake.column import Column, Kind, Role
from engine.intake.edits import find_column
from engine.intake.order import is_non_answer
from engine.intake.roles import Why
from engine.intake.survey import Survey
from engine.intake.vocabulary import sensitive_topic, words
from engine.problems import Finding, InputError, listing

LOW_INCOME_SHARE = 1 / 3
_NO = re.compile(r"(no|n|none|never|false|nao|nunca|nein|non|not|0)( .*)?")
_YES = re.compile(r"(yes|y|true|sim|si|ja|oui|always)( .*)?")
_POORLY = re.compile(
    r"(very |fairly |quite )?(poor|bad|difficult|hard)|with (some |great )?difficulty|not (very |so )?(good|well)"
)
_GOOD_NEWS = re.compile(
    r"\b(able|ability|can|could)( \w+){0,2} (afford|keep|pay|heat|cool)|^((is|are) .*)?afford(s|able)?\b"
    r"|\baffordable\b|^keeps?\b|\b(good health|healthy|health (is )?(ok|okay|good|fine)|up to date|free)\b"
    r"|^(has |have )?no (arrears|debts?|hardship|disabilit\w+|illness|medical|health)"
)
_BAD_NEWS = re.compile(r"\b(not|t|unable|cannot|unafford\w*|difficult\w*|trouble|struggl\w+|worr\w+|skip\w*|cut)\b")
_LOW_INCOME_FLAG = re.compile(r"\b(low|below)\b")
# Where a need is commoner than this, its being the rarer answer says too little.
_RARE_NEED = 1 / 3
_NEED_TOPICS = ("hardship", "health")
_DISCONNECTION = re.compile(r"disconnect|discontinued|\b(cut|shut) ?offs?\b")
_ONLY_THREATENED = re.compile(r"notice|warning|threat|risk|worr|fear|avoid|letter")
_NO_NEED = re.compile(r"insurance|\b(aware\w*|heard)\b")


@dataclass(frozen=True, eq=False, kw_only=True)
class Needs:
    """The one definition of who is protected from saving advice, for every analysis.

    The first four arrays have one element a household. `support` marks those that report hardship or a medical need,
    `disconnected` those of them that lost their supply, and `cold` those heated to less than a safe temperature.
    `support_levels` and `low_levels` mark the answers that were counted, and the two `_answers` fields spell them out.
    """

    support: Flags
    disconnected: Flags
    cold: Flags
    low_income: Flags
    support_levels: Mapping[str, Flags]
    disconnection_columns: tuple[str, ...]
    min_safe_settings: Mapping[str, float]
    low_levels: Flags
    support_answers: Mapping[str, str]
    low_income_answers: str
    findings: tuple[Finding, ...]

    def mark_support(self, answers: Mapping[str, Aligned], row_count: int) -> Flags:
        """Mark the households outside the survey that report a need. An answer that cannot be read counts as one."""
        support = np.zeros(row_count, bool)
        for name, levels in self.support_levels.items():
            if name in answers and levels.any():
                support |= having_answers(answers[name].column, levels) | answers[name].unseen
        return support

    def mark_cold(self, answers: Mapping[str, Aligned], row_count: int) -> Flags:
        """Mark the households outside the survey that are heated to less than a safe temperature."""
        settings = {name: answer.numbers for name, answer in answers.items()}
        return mark_cold_homes(settings, self.min_safe_settings, row_count)

    def list_reported_answers(self, survey: Survey, row_index: int, names: Iterable[str]) -> list[str]:
        """Return "question (answer)" for each of the columns `names` in which the row reports a need."""
        reported = []
        for name in names:
            column = survey.columns[name]
            level = int(column.codes[row_index])
            if level >= 0 and self.support_levels[name][level]:
                reported.append(f"{column.title} ({column.spoken(level)})")
        return reported


def find_needs(survey: Survey, settings: Circumstances) -> Needs:
    overrides = {find_column(name, list(survey.columns)): text for name, text in settings.support}
    levels = {column.name: reporting_levels(column) for column in survey.columns.values() if _asks(survey, column)}
    levels |= {name: answer_levels(survey.columns[name], text) for name, text in overrides.items()}
    levels = {name: levels[name] for name in sorted(levels, key=str.casefold)}
    support_answers = {name: answers_text(survey.columns[name], levels[name]) for name in levels}
    disconnection_columns = tuple(
        name for name in levels if levels[name].any() and _asks_about_disconnection(survey.columns[name])
    )

    min_safe_settings = find_min_safe_settings(survey.columns.values())
    heating_settings = {name: survey.columns[name].values for name in min_safe_settings}
    low_income = _find_low_income(survey, settings.low_income)
    return Needs(
        support=_mark_reporting(survey, levels),
        disconnected=_mark_reporting(survey, {name: levels[name] for name in disconnection_columns}),
        cold=survey.in_any_row(mark_cold_homes(heating_settings, min_safe_settings, survey.rows)),
        low_income=low_income.households,
        support_levels=levels,
        disconnection_columns=disconnection_columns,
        min_safe_settings=min_safe_settings,
        low_levels=low_income.levels,
        support_answers=support_answers,
        low_income_answers=low_income.answers,
        findings=(*_describe_support_columns(support_answers, overrides.keys()), low_income.finding),
    )


def add_hardship_columns(survey: Survey, settings: Circumstances, names: Iterable[str]) -> Circumstances:
    """Return `settings` with these columns counted as needs too, unless it already says which of their answers count.

    A column that is modelled as hardship must also protect those who report it. Unknown names are skipped.
    """
    names_by_key = {name.casefold(): name for name in survey.columns}
    overridden_keys = {name.casefold() for name, _ in settings.support}
    additions = []
    for key in sorted({name.casefold() for name in names} & names_by_key.keys() - overridden_keys):
        column = survey.columns[names_by_key[key]]
        if not _asks(survey, column) and (levels := reporting_levels(column)).any():
            additions.append((column.name, answers_text(column, levels)))
    return replace(settings, support=(*settings.support, *additions))


def reporting_levels(column: Column) -> Flags:
    """Mark the answers that report a need: any but "no", or the reverse where the question asks after good news."""
    known_levels = mark_levels_by_code(column, get_known_column(column).need_codes or ())
    if known_levels.any():
        return known_levels
    numbers = np.append(column.scale, [-1] * len(column.texts))
    if column.kind is not Kind.NUMBER:
        numbers = np.array([typed_number(text) for text in column.texts])
    no, yes = _worded(column.texts) if np.isnan(numbers).any() else _coded(column, numbers)
    if column.coded_as and column.kind is not Kind.NUMBER and not (no.any() or yes.any()):
        # A codebook's labels that cannot be read must not hide what the codes under them say.
        no, yes = _coded(column, np.array([typed_number(code) for code in get_level_codes(column)]))
    question = _get_need_question(column)
    return no if _GOOD_NEWS.search(question) and not _BAD_NEWS.search(question) else yes


def _mark_reporting(survey: Survey, levels: Mapping[str, Flags]) -> Flags:
    is_reporting = np.zeros(survey.rows, bool)
    for name, column_levels in levels.items():
        is_reporting |= having_answers(survey.columns[name], column_levels)
    return survey.in_any_row(is_reporting)


def _describe_support_columns(support_answers: Mapping[str, str], overridden: Collection[str]) -> Iterator[Finding]:
    if counted := tuple(name for name, text in support_answers.items() if text):
        yield Finding("support-columns", f"Hardship and medical needs are read from {listing(counted, 4)}.", counted)
    else:
        yield Finding("no-support-columns", "No column reports hardship or a medical need.")
    if unread := tuple(name for name, text in support_answers.items() if not text and name not in overridden):
        message = f"Cannot tell which answers to {listing(unread, 4)} report a need, so none counts until you say."
        yield Finding("unread-support", message, unread, warning=True)


@dataclass(frozen=True, eq=False, kw_only=True)
class _LowIncome:
    households: Flags
    levels: Flags
    answers: str
    finding: Finding


def _find_low_income(survey: Survey, requested_answers: str | None) -> _LowIncome:
    income = next(iter(survey.having(Role.INCOME)), None)
    if income is None and requested_answers:
        raise InputError("no-income", "To say what a low income is, give a column the role income.")
    levels = None if income is None else _low(income, survey, requested_answers)
    if income is None or levels is None:
        return _LowIncome(
            households=np.zeros(survey.rows, bool),
            levels=np.zeros(income.level_count if income else 0, bool),
            answers="",
            finding=Finding("no-income", "With no income in order, hidden hardship cannot be marked."),
        )
    answers = answers_text(income, levels)
    return _LowIncome(
        households=_mark_reporting(survey, {income.name: levels}),
        levels=levels,
        answers=answers,
        finding=Finding("low-income", f"A low income is, in {income.name}: {answers or 'none'}.", (income.name,)),
    )


def _coded(column: Column, numbers: Floats) -> tuple[Flags, Flags]:
    """Return the codes for no and for yes, or none where they could mean anything."""
    # Negative codes and runs of nines stand for "not asked" or "not known".
    answered = (numbers >= 0) & ~np.isin(
        numbers, (98, 99, 998, 999) + (8, 9) * (not ((numbers > 2) & (numbers < 8)).any())
    )
    codes, no, yes = set(numbers[answered]), numbers == 0, answered & (numbers > 0)
    if codes == {1, 2}:
        # Surveys code yes and no as 1 and 2 either way round. A need is the rarer answer, however it is asked.
        rarer = np.arange(len(numbers)) == np.where(answered, column.counts, np.inf).argmin()
        rarer &= column.counts[rarer].sum() <= _RARE_NEED * column.counts[answered].sum()
        return rarer, rarer
    # On a rating from 0 to 10 nearly everyone is above 0, and either end may be the bad one.
    is_few = column.counts[yes].sum() < len(column.codes) / 2
    is_count = is_few and (0 in codes or column.kind is Kind.NUMBER)
    return no & (codes <= {0, 1}), yes & (codes <= {0, 1} or is_count)


def _worded(texts: Sequence[str]) -> tuple[Flags, Flags]:
    answered = np.array([not (is_non_answer(text) or words(text) in ("n a", "na") or text[0] == "-") for text in texts])
    no, yes, poorly = (
        answered & [bool(pattern.fullmatch(words(text))) for text in texts] for pattern in (_NO, _YES, _POORLY)
    )
    if poorly.any() and not (no & ~poorly).any():
        return poorly, poorly
    # Among reasons, as for a power cut, only some are hardship.
    if (named := answered & ~no & [sensitive_topic(text, ()) == "hardship" for text in texts]).any() and not yes.any():
        return no, named
    return no, answered & ~no if no.any() or answered.sum() == 1 else yes


def _asks(survey: Survey, column: Column) -> bool:
    role = survey.roles.of[column.name]
    if (role.role is Role.IGNORED and role.why in (Why.CHOSEN, Why.DESIGN)) or role.role is Role.ID:
        return False
    need_codes = get_known_column(column).need_codes
    if not column.level_count or (need_codes is not None and not need_codes):
        return False
    question = _get_need_question(column)
    return sensitive_topic(question, ()) in _NEED_TOPICS and not _NO_NEED.search(question)


def _get_need_question(column: Column) -> str:
    """Return, in lower-case words, whichever of the column's name and label speaks of a need.

    A label can reveal a need that the name hides, but cannot hide one that the name reveals.
    """
    texts = (column.meaning, column.name, column.described)
    return words(next((text for text in texts if sensitive_topic(text, ()) in _NEED_TOPICS), column.meaning))


def _asks_about_disconnection(column: Column) -> bool:
    question = _get_need_question(column)
    is_named = _DISCONNECTION.search(question) and not _ONLY_THREATENED.search(question)
    return bool(is_named) or get_known_column(column).is_disconnection


def _low(income: Column, survey: Survey, given: str | None) -> Flags | None:
    """The lowest answer, and each whose middle household is within the lowest `LOW_INCOME_SHARE`."""
    if given:
        return answer_levels(income, given)
    if _LOW_INCOME_FLAG.search(words(income.meaning)) and income.level_count <= 4:
        return reporting_levels(income)
    if not len(income.scale):
        return None
    steps, each = len(income.scale), survey.weights.main if survey.weights else None
    sizes = np.bincount(income.codes + 1, each, steps + 1)[1 : steps + 1]
    low = np.zeros(income.level_count, bool)
    low[:steps] = np.cumsum(sizes) - sizes / 2 <= LOW_INCOME_SHARE * sizes.sum()
    low[0] = True
    return low
