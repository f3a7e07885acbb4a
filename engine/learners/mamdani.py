"""Mamdani inference over many rows at once: minimum for AND, 1 - x for NOT, and maximum to join the rules."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.learners.fuzzy_terms import DEFUZZIFIERS, Term, Values, Variable
from engine.learners.kernels import kernel

_SAMPLES_BETWEEN_CORNERS = 128
_ROWS_AT_ONCE = 4_000


@dataclass(frozen=True)
class Condition:
    """It holds as far as its terms together do. Their memberships add up, so that neighbours join without a dip."""

    variable: str
    terms: tuple[str, ...]
    negated: bool = False


@dataclass(frozen=True)
class FuzzyRule:
    """`then` names a term of each output."""

    conditions: tuple[Condition, ...]
    then: tuple[str, ...]
    on: bool = True


@dataclass(frozen=True, eq=False)
class Firing:
    """`strengths` is rows by rules. A row is `undecided` if a rule might fire, but for an input that is missing."""

    strengths: Floats
    undecided: Flags


@dataclass(frozen=True)
class RuleBase:
    inputs: tuple[Variable, ...]
    outputs: tuple[Variable, ...]
    rules: tuple[FuzzyRule, ...]

    def fire(self, values: Mapping[str, Values], rows: int) -> Firing:
        used, of_condition, negated, members, ends = self._wiring
        degrees = [variable.memberships(values[variable.name], terms) for variable, terms in used]
        holds = _holding(np.vstack([np.empty((0, rows)), *degrees]), of_condition, negated)
        return Firing(*_fire(holds, members, ends))

    def infer(self, values: Mapping[str, Values], rows: int, method: str = "centroid") -> tuple[Floats, Flags]:
        """Fire and defuzzify, some rows at a time. Also return which rows are undecided."""
        crisp, undecided = np.empty((len(self.outputs), rows)), np.empty(rows, bool)
        for start in range(0, rows, _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            firing = self.fire({name: one[part] for name, one in values.items()}, len(undecided[part]))
            crisp[:, part], undecided[part] = self.defuzzify(firing, method), firing.undecided
        return crisp, undecided

    def defuzzify(self, firing: Firing, method: str = "centroid") -> Floats:
        """Return outputs by rows: NaN where no rule fires, or where a missing input leaves that open."""
        crisp = np.array([_defuzzify(firing.strengths, *one, DEFUZZIFIERS.index(method)) for one in self._sampled])
        crisp[:, firing.undecided] = np.nan
        return crisp

    def clipped(self, strengths: Floats, output: int) -> tuple[Floats, Floats]:
        """Return points along an output, and the height there of the shape that one row's rules leave."""
        term_of_rule, points, heights, _ = self._sampled[output]
        return points, np.minimum(heights[term_of_rule], strengths[:, None]).max(axis=0)

    @cached_property
    def _wiring(self) -> tuple[list[tuple[Variable, tuple[Term, ...]]], Flags, Flags, Ints, Ints]:
        """The terms in use, each distinct condition's terms and sign, and the rules as runs of conditions."""
        conditions = list(dict.fromkeys(one for rule in self.rules for one in rule.conditions))
        named = {(one.variable, term) for one in conditions for term in one.terms}
        used = [(one, tuple(term for term in one.terms if (one.name, term.name) in named)) for one in self.inputs]
        order = [(variable.name, term.name) for variable, terms in used for term in terms]
        of_condition = [[one.variable == name and term in one.terms for name, term in order] for one in conditions]
        place = {one: at for at, one in enumerate(conditions)}
        # A rule that is switched off keeps its place, with the one condition -1, which never holds.
        runs = [[place[one] for one in rule.conditions] if rule.on else [-1] for rule in self.rules]
        return (
            [one for one in used if one[1]],
            np.array(of_condition, bool).reshape(len(conditions), len(order)),
            np.array([one.negated for one in conditions], bool),
            np.array([at for run in runs for at in run], np.int64),
            np.cumsum([len(run) for run in runs]),
        )

    @cached_property
    def _sampled(self) -> list[tuple[Ints, Floats, Floats, Ints]]:
        """For each output: the rules' terms, points along it, the terms' heights there, and where each is not zero."""
        sampled = []
        for place, output in enumerate(self.outputs):
            corners = [output.low, output.high, *(point for term in output.terms for point in term.points)]
            edges = np.unique(np.clip(corners, output.low, output.high))
            points = np.unique([np.linspace(*ends, _SAMPLES_BETWEEN_CORNERS + 1) for ends in pairwise(edges)])
            heights, names = output.memberships(Values(points)), [term.name for term in output.terms]
            first, last = (heights > 0).argmax(axis=1), len(points) - (heights[:, ::-1] > 0).argmax(axis=1)
            reach = np.column_stack([first - 1, last + 1]).clip(0, len(points))
            sampled.append((np.array([names.index(rule.then[place]) for rule in self.rules]), points, heights, reach))
        return sampled


@kernel()
def _holding(degrees: Floats, of_condition: Flags, negated: Flags) -> Floats:
    """Return conditions by rows, with one more condition that never holds."""
    holds = np.zeros((len(negated) + 1, degrees.shape[1]))
    for condition in range(len(negated)):
        totals = holds[condition]
        for term in range(len(degrees)):
            for row in range(len(totals) * of_condition[condition, term]):
                totals[row] += degrees[term, row]
        for row in range(len(totals)):
            total = 1.0 if totals[row] > 1 else totals[row]
            totals[row] = 1 - total if negated[condition] else total
    return holds


@kernel()
def _fire(holds: Floats, members: Ints, ends: Ints) -> tuple[Floats, Flags]:
    rows = holds.shape[1]
    strengths, undecided = np.zeros((rows, len(ends))), np.zeros(rows, np.bool_)
    for row in range(rows):
        for rule in range(len(ends)):
            strength, unknown = 1.0, False
            for at in range(ends[rule - 1] if rule else 0, ends[rule]):
                degree = holds[members[at], row]
                if np.isnan(degree):
                    unknown = True
                elif degree < strength:
                    strength = degree
                    if strength == 0:
                        break
            if unknown:
                undecided[row] |= strength > 0
            else:
                strengths[row, rule] = strength
    return strengths, undecided


@kernel()
def _defuzzify(
    strengths: Floats, term_of_rule: Ints, points: Floats, heights: Floats, reach: Ints, method: int
) -> Floats:
    crisp, cuts, shape = np.full(len(strengths), np.nan), np.zeros(len(heights)), np.zeros(len(points))
    for row in range(len(strengths)):
        cuts[:] = 0
        for rule in range(len(term_of_rule)):
            cuts[term_of_rule[rule]] = max(cuts[term_of_rule[rule]], strengths[row, rule])
        start, stop = len(points), 0
        for term in range(len(cuts)):
            if cuts[term] > 0:
                start, stop = min(start, reach[term, 0]), max(stop, reach[term, 1])
                own = slice(reach[term, 0], reach[term, 1])
                _raise_to(shape[own], heights[term, own], cuts[term])
        if start < stop:
            along, part = points[start:stop], shape[start:stop]
            crisp[row] = _centroid(along, part) if method == 0 else _maximum(along, part, method)
            part[:] = 0
    return crisp


@kernel(fastmath=True)
def _raise_to(shape: Floats, heights: Floats, cut: float) -> None:
    for at in range(len(shape)):
        shape[at] = max(shape[at], min(cut, heights[at]))


@kernel(fastmath={"reassoc"})
def _centroid(points: Floats, shape: Floats) -> float:
    area = moment = 0.0
    for at in range(len(points) - 1):
        left, right, width = shape[at], shape[at + 1], points[at + 1] - points[at]
        area += width * (left + right)
        moment += width * (left * (2 * points[at] + points[at + 1]) + right * (points[at] + 2 * points[at + 1]))
    return moment / (3 * area) if area > 0 else np.nan


@kernel()
def _maximum(points: Floats, shape: Floats, method: int) -> float:
    top = shape.max()
    total = length = 0.0
    first, last, peaks, peak_sum = np.nan, np.nan, 0, 0.0
    for at in range(len(points)):
        if top > 0 and shape[at] >= top * (1 - 1e-9):
            if at and last == points[at - 1]:
                length += points[at] - last
                total += (points[at] - last) * (points[at] + last) / 2
            first, last = first if peaks else points[at], points[at]
            peaks, peak_sum = peaks + 1, peak_sum + points[at]
    if method > 1 or not peaks:
        return float(first if method == 2 else last)
    return total / length if length else peak_sum / peaks
