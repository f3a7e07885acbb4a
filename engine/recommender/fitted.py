"""Turn a rule tree into fuzzy rules, with terms that sit where the tree found its edges."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import combinations, groupby

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.intake.column import NO_ANSWER, Column, Kind, answers_of
from engine.learners.fuzzy_terms import Shape, Term, Variable
from engine.learners.mamdani import Condition, FuzzyRule, RuleBase
from engine.recommender.examples import TIME_OF_DAY, Examples
from engine.recommender.induction import Tree
from engine.selection.encoding import RARE, Bins

OUTPUTS = ("typical", "target")
TARGET_SHARE = 0.25
_SIZES = ("very low", "low", "medium", "high", "very high")
_PARTS_OF_A_DAY = ("night", "morning", "afternoon", "evening")


@dataclass(frozen=True, eq=False)
class _Branch:
    allowed: dict[int, Flags]
    then: tuple[float, float]


def fitted_rules(tree: Tree, examples: Examples) -> RuleBase:
    """Every leaf is in one rule, so some rule fires for any input that is not missing."""
    branches = _merged([_Branch(leaf.allowed, _amounts(examples, leaf.rows)) for leaf in tree.leaves])
    columns, inputs, bin_of = answers_of(examples.columns.values(), examples.learners), {}, {}
    for place in sorted({place for branch in branches for place in branch.allowed}):
        sides = np.array([branch.allowed[place] for branch in branches if place in branch.allowed])
        column = columns[place]
        inputs[place], bin_of[place] = _variable(column, tree.bins[column.name], sides, not examples.in_time)

    levels = [sorted({branch.then[place] for branch in branches}) for place in range(len(OUTPUTS))]
    rules = []
    for branch in sorted(branches, key=lambda one: [(at, one.allowed[at].argmax()) for at in sorted(one.allowed)]):
        conditions = [
            Condition(inputs[place].name, tuple(term for term, one in bin_of[place].items() if allowed[one]))
            for place, allowed in sorted(branch.allowed.items())
        ]
        # In a log, a leaf may have held only rows where a sensor was missing.
        if all(condition.terms for condition in conditions):
            then = (f"level {own.index(amount) + 1}" for own, amount in zip(levels, branch.then, strict=True))
            rules.append(FuzzyRule(tuple(conditions), tuple(then)))
    half = max(np.ptp([*levels[0], *levels[1]]) / 40, np.std(examples.amounts[examples.learners]) / 100) or 1
    outputs = (_output(name, own, float(f"{half:.1g}")) for name, own in zip(OUTPUTS, levels, strict=True))
    return RuleBase(tuple(inputs.values()), tuple(outputs), tuple(rules))


def _amounts(examples: Examples, rows: Ints) -> tuple[float, float]:
    """The median, and the real reading with nearest to `TARGET_SHARE` of the reachable ones at or below it."""
    amounts, weights, reachable = examples.amounts[rows], examples.weights[rows], examples.reachable[rows]
    typical = float(np.quantile(amounts, 0.5, weights=weights, method="inverted_cdf"))
    if reachable.sum() < RARE:
        return typical, typical
    readings, which = np.unique(amounts[reachable], return_inverse=True)
    up_to = np.bincount(which, weights[reachable]).cumsum()
    return typical, min(typical, float(readings[np.abs(up_to / up_to[-1] - TARGET_SHARE).argmin()]))


def _merged(branches: list[_Branch]) -> list[_Branch]:
    """Join branches that say the same and differ in one input alone."""
    for one, other in combinations(branches, 2):
        places = one.allowed.keys() | other.allowed.keys()
        differing = [at for at in places if np.any(one.allowed.get(at, True) != other.allowed.get(at, True))]
        if one.then == other.then and len(differing) == 1:
            allowed = {at: one.allowed[at] | other.allowed[at] for at in one.allowed.keys() & other.allowed.keys()}
            joined = _Branch({at: bins for at, bins in allowed.items() if not bins.all()}, one.then)
            return _merged([joined, *(branch for branch in branches if branch not in (one, other))])
    return branches


def _variable(column: Column, bins: Bins, sides: Flags, blanks: bool) -> tuple[Variable, dict[str, int]]:
    """Return the variable, and one bin of each term. Bins that no rule tells apart share a term."""
    kind_of = np.unique(sides.T, axis=0, return_inverse=True)[1]
    terms, own_bins, low, high = [], [], 0.0, 0.0
    if column.kind is Kind.NUMBER and bins.steps:
        known = ~np.isnan(column.values)
        values, of_row = column.values[known], bins(column)[known]
        low, high = float(values.min()), float(values.max())
        middles = [float(np.median(values[of_row == step])) for step in range(bins.steps)]
        runs = [list(run) for _, run in groupby(range(bins.steps), kind_of.__getitem__)]
        ramps = [
            (low, low),
            *((_round(middles[run[0] - 1]), _round(middles[run[0]])) for run in runs[1:]),
            (high, high),
        ]
        names = _distinct(_name(column.name, values, (middles[run[0]] + middles[run[-1]]) / 2) for run in runs)
        for place, (name, run) in enumerate(zip(names, runs, strict=True)):
            points = np.clip([*ramps[place], *ramps[place + 1]], low, high)
            terms.append(Term(name, Shape.TRAPEZOID, tuple(points.tolist())))
            own_bins.append(run[0])

    first, groups = column.level_count - len(column.texts), defaultdict(list)
    levels = list(range(first, column.level_count)) if blanks or column.kind is not Kind.NUMBER else []
    for level in [one for one in levels if column.counts[one]] + [-1] * (blanks and column.missing >= RARE):
        groups[kind_of[bins.of_level[level]]].append(level)
    for group in groups.values():
        answers = tuple(column.label(level) if level >= 0 else NO_ANSWER for level in group)
        terms.append(Term(_distinct([*(term.name for term in terms), answers[0]])[-1], Shape.ANSWERS, answers=answers))
        own_bins.append(int(bins.of_level[group[0]]))
    return Variable(column.name, tuple(terms), low, high), {
        term.name: one for term, one in zip(terms, own_bins, strict=True)
    }


def _output(name: str, levels: list[float], half: float) -> Variable:
    """Narrow triangles of one width: a lone rule gives its own amount, and neighbours blend by their strengths."""
    terms = (
        Term(f"level {place + 1}", Shape.TRIANGLE, (round(level - half, 9), level, round(level + half, 9)))
        for place, level in enumerate(levels)
    )
    return Variable(name, tuple(terms), levels[0] - half, levels[-1] + half)


def _name(variable: str, values: Floats, middle: float) -> str:
    if variable == TIME_OF_DAY:
        return _PARTS_OF_A_DAY[int(middle // 6)]
    return _SIZES[min(int(np.mean(np.sign(middle - values) + 1) / 2 * len(_SIZES)), len(_SIZES) - 1)]


def _distinct(names: Iterable[str]) -> list[str]:
    seen, distinct = Counter[str](), []
    for name in names:
        seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} {seen[name]}")
    return distinct


def _round(value: float) -> float:
    return float(f"{value:.7g}")
