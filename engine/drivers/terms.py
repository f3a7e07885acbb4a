"""Questions as terms that a reader can name: one answer against a reference, or one step of a number."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Floats, Ints, crosstab
from engine.intake.column import Column, Kind
from engine.intake.numbers import number_label
from engine.intake.order import is_non_answer
from engine.learners.least_squares import Regression
from engine.problems import InputError, listing, quoted
from engine.selection.encoding import MOST_BINS, Bins, quantile_bins
from engine.selection.households import Households

_BANDS = 6
_MIDDLE = "the median value"
MOST_COEFFICIENTS = 1_500


@dataclass(frozen=True, eq=False)
class Term:
    """A step of a number has no reference. `size` turns a coefficient on `values` into one for the term as named.

    `mixed_with` names the questions that cannot be held equal while this answer changes.
    """

    question: str
    answer: str
    reference: str | None
    households: int
    values: Floats
    size: float = 1.0
    mixed_with: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Terms:
    """`repeats` are left out, because the other terms settle their values. `answers` could each be a reference."""

    kept: tuple[Term, ...]
    repeats: tuple[Term, ...]
    answers: Mapping[str, list[str]]

    @cached_property
    def design(self) -> Floats:
        return with_intercept([term.values for term in self.kept])


def with_intercept(inputs: Sequence[Floats]) -> Floats:
    return np.vstack([np.ones(len(inputs[0])), *inputs], dtype=float)


def is_amount(question: Column) -> bool:
    return question.kind is Kind.NUMBER and int(np.count_nonzero(question.counts[: len(question.scale)])) > 2


def make_terms(households: Households, banded: Collection[str], references: Mapping[str, str]) -> Terms:
    terms, answers, classes = list[Term](), {}, households.classes
    for question in households.questions:
        if is_amount(question) and question.name not in banded:
            terms += _step_terms(question)
        else:
            bins = _answer_bins(question)
            answers[question.name] = names = bins.names(question)
            of_household = bins(question)
            base = _reference(
                question, names, crosstab(of_household, households.labels), bins.steps, references.get(question.name)
            )
            terms += [
                _dummy(question, name, names[base], of_household == at) for at, name in enumerate(names) if at != base
            ]
    most = min(MOST_COEFFICIENTS, len(households.labels))
    if len(terms) * (classes - 1) > most:
        raise InputError(
            "too-many-terms",
            f"These questions need {len(terms) * (classes - 1):,} coefficients, and the limit here is "
            f"{most:,}: choose fewer questions.",
        )
    if not terms:
        raise InputError("no-questions", "These questions have the same answer for every household.")
    return Terms(*_untangled(terms), answers)


def _untangled(terms: list[Term]) -> tuple[tuple[Term, ...], tuple[Term, ...]]:
    """Split off the terms that others settle, as skip patterns make happen, and say what the rest then measure.

    Blanks go first, and then the terms of the coarser question: "Any air conditioning?" before "Which kind?".
    """
    sizes = Counter(term.question for term in terms)
    order = sorted(terms, key=lambda term: (_is_skip(term.answer) or term.reference == _MIDDLE, -sizes[term.question]))
    free = {order[at] for at in independent([term.values for term in order])}
    kept, repeats = [term for term in terms if term in free], [term for term in terms if term not in free]
    if not repeats:
        return tuple(kept), ()
    design, questions = with_intercept([term.values for term in kept]), {term.question for term in kept}
    relations = np.linalg.solve(design @ design.T, design @ np.array([term.values for term in repeats]).T)[1:]

    def relabelled(term: Term, relation: Floats) -> Term:
        tied = {
            one: part
            for one, part in zip(repeats, relation, strict=True)
            if abs(part) > 1e-3 and one.question in questions
        }
        own = [one for one in tied if one.question == term.question]
        if len(own) == 1 and term.reference and abs(tied[own[0]] + 1) < 1e-3:
            term = replace(term, reference=own[0].answer)
            del tied[own[0]]
        return replace(term, mixed_with=tuple(dict.fromkeys(one.question for one in tied)))

    return tuple(map(relabelled, kept, relations, strict=True)), tuple(repeats)


def independent(inputs: Sequence[Floats]) -> list[int]:
    """Return the places of the inputs that the earlier ones do not settle."""
    model = Regression([values[None] for values in inputs], inputs[0][None])
    for at in range(len(inputs)):
        if model.effect(at)[1]:
            model.move(at)
    return model.inside


def _step_terms(question: Column) -> list[Term]:
    """The step is 1 for a count, and otherwise a power of ten near the number's spread."""
    values = question.values
    known = ~np.isnan(values)
    # One mistyped value must not set the scale.
    typical = np.clip(values[known], *np.quantile(values[known], [0.02, 0.98]))
    spread = float(typical.std() or values[known].std())
    step = 10 ** np.floor(np.log10(spread))
    step = step if (values[known] % 1).any() else max(1, step)
    scaled = np.nan_to_num((values - np.median(typical)) / spread)
    terms = [Term(question.name, f"each {number_label(step)} more", None, int(known.sum()), scaled, step / spread)]
    bins = _own_bins(question, np.zeros(len(question.scale), int))
    of_household = bins(question)
    return terms + [
        _dummy(question, name, _MIDDLE, of_household == at) for at, name in enumerate(bins.names(question)) if at
    ]


def _answer_bins(question: Column) -> Bins:
    if is_amount(question) or len(question.scale) > MOST_BINS:
        return quantile_bins(question, _BANDS)
    return _own_bins(question, np.arange(len(question.scale)))


def _own_bins(question: Column, groups: Ints) -> Bins:
    """Every answer given has a bin, however rare it is, but for the ordered ones that `groups` puts together."""
    given = np.append(question.counts, question.missing) > 0
    groups = np.append(groups, len(groups) + np.arange(len(given) - len(groups)))
    of_level = np.zeros(len(given), int)
    used, of_level[given] = np.unique(groups[given], return_inverse=True)
    return Bins(of_level, int((used < len(question.scale)).sum()))


def _reference(question: Column, names: list[str], table: Ints, steps: int, asked: str | None) -> int:
    """By default "no" or the lowest answer, if it is common and found in every profile, or else the commonest
    real answer.
    """
    folded, shares = [name.casefold() for name in names], table.sum(axis=1) / table.sum()
    if asked is not None:
        if asked.strip().casefold() not in folded:
            message = f"{question.name} has no answer {quoted(asked)}; it has {listing(names, 12)}."
            raise InputError("unknown-answer", message)
        return folded.index(asked.strip().casefold())
    real = np.array([at < steps or not _is_skip(name) for at, name in enumerate(names)])
    sound = (shares >= 0.05) & table.all(axis=1) & real
    natural = (at for at, name in enumerate(folded) if (at < steps or name == "no") and sound[at])
    return next(natural, int((shares + sound + real).argmax()))


def _is_skip(answer: str) -> bool:
    """A blank, a "don't know", or a negative code for a question that did not apply."""
    return is_non_answer(answer) or answer.startswith("-")


def _dummy(question: Column, answer: str, reference: str, gave: Floats) -> Term:
    return Term(question.name, answer, reference, int(gave.sum()), gave)
