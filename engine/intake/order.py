"""Put text answers in their natural order: bands such as "1-2" or "$20,000 or more", and rating scales."""

import re
from collections.abc import Sequence

import pyarrow as pa

from engine.intake.numbers import CURRENCY, read_numbers

MISSING_MARK = "(missing)"
_NON_ANSWER = re.compile(
    r"((don'?t|do not|doesn'?t) know|not known|refus(ed?|al)|(item |schedule )?not applicable|does not apply)"
    r"(([,;:] | ?/| or | \().*)?|dk|n/a|not sure|unsure|unknown|prefer not to (say|answer)|not stated"
    r"|inapplicable|other"
    r"|no (answer|response|reply|opinion)|declined|missing|skipped|unanswered|not (asked|answered)"
    rf"|.* {re.escape(MISSING_MARK)}"
)
_BELOW = r"less than|fewer than|under|below|before|pre-?|up to|até|<=?|≤"
_ABOVE = r"more than|greater than|over|above|after|post-?|at least|acima de|>=?|≥"
_AMOUNT = rf"{CURRENCY.lower()}? ?(?P<{{0}}>\d(?:[\d.,]| \d)*)(?P<{{0}}_k>k\b)?%?"
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})|from|between)? ?{_AMOUNT.format('low')}"
    rf"(?: ?(?:-|–|to|and) ?{_AMOUNT.format('high')})?(?P<rest>[ +].*)?"
)
_OPEN_TOP = re.compile(r"\+|\b(or|and) (more|over|above|older|later|newer|up|greater)\b")
_OPEN_BOTTOM = re.compile(r"\b(or|and) (less|fewer|under|below|younger|earlier)\b")
_NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_SPELT = re.compile(rf"\b({'|'.join(_NUMBERS)})\b")
_NOTHING = {"none", "never", "zero"}
# A step may have several spellings, joined by "|".
_SCALES = [
    "very low, low|baix[oa]|baj[oa]|niedrig|faible, medium-low, "
    "medium|med|middle|mid|moderate|average|normal|m[ée]di[oa]|mittel|moyen, medium-high, "
    "high|alt[oa]|hoch|élevé, very high",
    "strongly disagree, disagree, tend to disagree|somewhat disagree|slightly disagree, "
    "neutral|neither|neither agree nor disagree, tend to agree|somewhat agree|slightly agree, agree, strongly agree",
    "very dissatisfied, dissatisfied, somewhat dissatisfied, neutral|neither satisfied nor dissatisfied, "
    "somewhat satisfied, satisfied, very satisfied",
    "never, almost never, rarely|seldom, occasionally, sometimes, often|frequently, very often, usually, "
    "almost always, always",
    "never, yearly|once a year|rarely, (only )?(1 or 2|one or two) months, monthly|once a month, some months, "
    "most months|almost every month, every month, weekly|once a week, some days|a few times a week, "
    "most days|almost every day, daily|every day",
    "never, rarely, some of the time, (about )?half (of )?the time, most of the time, all (of )?the time",
    "none, few|a few|a little, some, half|about half, most, nearly all, all",
    "very poor|very bad, poor|bad, fair|average|adequate, good, very good, excellent",
    "not|not at all, very poorly, poorly|badly, adequately|partly|partially, well, very well|fully",
    "not at all, a little|slightly, somewhat|moderately, quite a bit|a lot, very much|a great deal|extremely",
    "very small, small, medium, large, very large",
    "very cold, cold, cool, mild, warm, hot, very hot",
    "l, m, h",
]
_STEPS = [[re.compile(step) for step in scale.split(", ")] for scale in _SCALES]


def is_non_answer(label: str) -> bool:
    """Whether an answer, such as "Don't know", has no place on any scale."""
    return bool(_NON_ANSWER.fullmatch(label.casefold().replace("’", "'")))


def natural_order(labels: Sequence[str]) -> list[str] | None:
    """Return the labels that lie on a scale, lowest first, or None if the answers have no evident order."""
    on_scale = [label for label in labels if not is_non_answer(label)]
    folded = [label.casefold() for label in on_scale]
    # A remark in brackets, as in "Small (30 gallons or less)", takes no part in the order.
    bare = [_SPELT.sub(lambda word: str(_NUMBERS.index(word[0]) + 1), label.partition(" (")[0]) for label in folded]
    places = _word_places(folded) or _band_places(folded) or _word_places(bare) or _band_places(bare)
    # As in "1 - Disagree", or pandas' "(0, 50]". Whether a numbered list is a scale is for its words to say.
    places = places or _word_places([re.sub(r"^\d+ ?[-–.:=)] ?(?=\D)", "", label) for label in folded])
    places = places or _band_places([re.sub(r"^[(\[]([\d.]+), ([\d.]+)[)\]]$", r"\1 to \2", label) for label in folded])
    if places is None or len(set(places)) < max(2, len(places)):
        return None
    return [label for _, label in sorted(zip(places, on_scale, strict=True))]


def band_ends(labels: Sequence[str]) -> list[tuple[float, float]] | None:
    """Return the two ends of each band, given in order, or None if they are not bands. "0 to 19,999" ends at 20,000."""
    folded = [label.casefold() for label in labels]
    places = _band_places(folded)
    if places is None or not any(kind for _, kind in places):
        return None
    ends = []
    for label, (start, kind) in zip(folded, places, strict=True):
        band = _BAND.fullmatch(label)
        high = _amount(band["high"]) * (1000 if band["high_k"] else 1) if band and band["high"] else max(start, 0)
        ends.append((0 if kind < 0 else max(start, 0), float("inf") if kind == 1 else high + (high % 10 == 9)))
    return ends


def _word_places(labels: list[str]) -> list[tuple[float, float]] | None:
    # In "Low user" and "High user" only the first word differs.
    shared = set.intersection(*(set(label.split()) for label in labels)) if labels else set()
    for texts in (labels, [" ".join(word for word in label.split() if word not in shared) for label in labels]):
        for steps in _STEPS:
            places = [(at, 0.0) for text in texts for at, step in enumerate(steps) if step.fullmatch(text)]
            if len(places) == len(labels):
                return list(places)
    return None


def _band_places(labels: list[str]) -> list[tuple[float, float]] | None:
    places: list[tuple[float, float]] = []
    units = set()
    for label in labels:
        band = _BAND.fullmatch(label)
        if band is None:
            if label not in _NOTHING:
                return None
            places.append((float("-inf"), 0))
            continue
        low = _amount(band["low"])
        if low != low:
            return None
        # In "10-20k" the k belongs to both ends.
        if band["low_k"] or (band["high_k"] and low < _amount(band["high"])):
            low *= 1000
        rest = band["rest"] or ""
        below, above = band["below"] or _OPEN_BOTTOM.search(rest), band["above"] or _OPEN_TOP.search(rest)
        places.append((low, -1 if below else 1 if above else 0.5 if band["high"] else 0))
        units.add(" ".join(re.sub(r"\bold\b|s\b", "", _OPEN_BOTTOM.sub("", _OPEN_TOP.sub("", rest))).split()))
    # "6 months" and "2 years" cannot be ordered by their numbers.
    return places if len(units - {""}) <= 1 else None


def _amount(text: str) -> float:
    """Band edges are round, so three digits after a point or a comma are thousands."""
    readings = read_numbers(pa.array([text.rstrip(".,")]))
    return float(max(readings.using(".")[0], readings.using(",")[0]))
