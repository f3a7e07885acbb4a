"""A rule base at work: ask it about many rows or about one moment, read it, and edit it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats
from engine.intake.alignment import Aligned
from engine.intake.column import Column, answers_of
from engine.intake.edits import find_column
from engine.learners.fuzzy_terms import POINTS, Shape, Term, Values, Variable
from engine.learners.mamdani import RuleBase
from engine.problems import Finding, InputError, amount, counted, listing
from engine.recommender.examples import TIME_OF_DAY, Examples, values_of
from engine.recommender.settings import RuleEdits, TermEdit
from engine.recommender.wording import sentences

NO_RULE = "No rule that is switched on covers these conditions, so there is no recommendation."
_SURFACE_STEPS, _CURVE_STEPS = 48, 200


@dataclass(frozen=True, eq=False)
class Answers:
    """`table` has `typical`, `target` and a `note` for each row. The findings count the notes."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Simulation:
    """`typical` and `target` are NaN if there is no answer, and `note` then says why.

    `fired` lists the rules by strength. `shapes` has each output's clipped shape, as `output`, `use` and `degree`.
    """

    typical: float
    target: float
    note: str
    fired: pd.DataFrame
    shapes: pd.DataFrame


@dataclass(frozen=True, eq=False)
class RuleSystem:
    """`base` is the rules as edited, and `columns` their inputs as learnt from. A lone output is also the target."""

    learnt: RuleBase
    columns: Mapping[str, Column]
    unit: str
    resolution: float
    defuzzifier: str
    base: RuleBase
    edits: RuleEdits

    @classmethod
    def of(cls, base: RuleBase, examples: Examples, unit: str, resolution: float, defuzzifier: str) -> RuleSystem:
        columns = answers_of((examples.columns[one.name] for one in base.inputs), examples.learners)
        return cls(base, {one.name: one for one in columns}, unit, resolution, defuzzifier, base, RuleEdits())

    def edited(self, edits: RuleEdits) -> RuleSystem:
        """The rules as learnt, with these edits in place of any earlier ones."""
        learnt, off = self.learnt, edits.off
        if unknown := sorted(off - set(range(1, len(learnt.rules) + 1))):
            raise InputError("unknown-setting", f"There is no rule {unknown[0]}; there are {len(learnt.rules)}.")
        variables = [*learnt.inputs, *learnt.outputs]
        for edit in edits.terms:
            names = [one.name for one in variables]
            place = names.index(find_column(edit.variable, names, "variable"))
            variables[place] = _reshaped(variables[place], edit, is_output=place >= len(learnt.inputs))
        rules = tuple(replace(rule, on=place + 1 not in off) for place, rule in enumerate(learnt.rules))
        base = RuleBase(tuple(variables[: len(learnt.inputs)]), tuple(variables[len(learnt.inputs) :]), rules)
        return replace(self, base=base, edits=edits)

    def title(self, variable: str) -> str:
        return self.columns[variable].title if variable in self.columns else variable

    @cached_property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The lowest and the highest value that each numeric input had in learning."""
        given = {one.name: self.columns[one.name].values for one in self.learnt.inputs if one.has_numbers}
        return {name: (float(np.nanmin(values)), float(np.nanmax(values))) for name, values in given.items()}

    @cached_property
    def sentences(self) -> list[str]:
        return sentences(self.base, self.columns, self.unit, by_name=len(self.base.outputs) == 1)

    @property
    def rule_table(self) -> pd.DataFrame:
        on = [rule.on for rule in self.base.rules]
        return pd.DataFrame({"rule": range(1, len(on) + 1), "on": on, "says": self.sentences})

    @property
    def text(self) -> str:
        rows = self.rule_table.itertuples(index=False)
        return "".join(f"{number}. {says}{'' if on else ' (switched off)'}\n" for number, on, says in rows)

    @property
    def term_table(self) -> pd.DataFrame:
        """The terms that have a shape to edit."""
        rows = [
            (variable.name, term.name, str(term.shape), " ".join(f"{point:.7g}" for point in term.points))
            for variable in (*self.base.inputs, *self.base.outputs)
            for term in variable.terms
            if term.points
        ]
        return pd.DataFrame(rows, columns=["variable", "term", "shape", "points"])

    def curves(self, name: str) -> pd.DataFrame:
        """A variable's terms, one a column, along its values."""
        variable = next(one for one in (*self.base.inputs, *self.base.outputs) if one.name == name)
        terms = tuple(term for term in variable.terms if term.points)
        corners = np.clip([point for term in terms for point in term.points], variable.low, variable.high)
        along = np.union1d(np.linspace(variable.low, variable.high, _CURVE_STEPS), corners)
        return pd.DataFrame(variable.memberships(Values(along), terms).T, along, [term.name for term in terms])

    def answer(self, given: Mapping[str, Aligned], rows: int, blanks_are_answers: bool = False) -> Answers:
        """An input that is not given is missing."""
        values = self._values(given, rows, blanks_are_answers)
        crisp, undecided = self.base.infer(values, rows, self.defuzzifier)
        typical, target = self._amounts(crisp)
        said, notes = self._notes(values, undecided, typical), np.full(rows, "", object)
        for sentence, which in said.items():
            notes[which] += " " + sentence
        findings = (
            Finding("row-note", f"In {counted(int(which.sum()), 'row')}: {sentence}", warning=True)
            for sentence, which in said.items()
        )
        note = pd.Series(notes, dtype="str").str.lstrip()
        return Answers(pd.DataFrame({"typical": typical, "target": target, "note": note}), tuple(findings))

    def simulate(self, given: Mapping[str, Aligned], blanks_are_answers: bool = False) -> Simulation:
        values, base = self._values(given, 1, blanks_are_answers), self.base
        firing = base.fire(values, 1)
        typical, target = self._amounts(base.defuzzify(firing, self.defuzzifier))
        strengths = firing.strengths[0] * (not firing.undecided[0])
        order = np.argsort(-strengths, kind="stable")[: np.count_nonzero(strengths > 1e-9)]
        fired = pd.DataFrame(
            {"rule": order + 1, "strength": strengths[order], "says": [self.sentences[at] for at in order]}
        )
        shapes = pd.concat(
            pd.DataFrame(dict(zip(("use", "degree"), base.clipped(strengths, place), strict=True))).assign(
                output=one.name
            )
            for place, one in enumerate(base.outputs)
        )
        note = " ".join(self._notes(values, firing.undecided, typical))
        return Simulation(float(typical[0]), float(target[0]), note, fired, shapes)

    def surface(self, given: Mapping[str, Aligned], across: str, down: str | None) -> pd.DataFrame:
        """Typical use over one or two inputs, with the others as given."""
        (columns, along_x), (index, along_y) = self._sweep(across), self._sweep(down) if down else ([""], None)
        y, x = np.indices((len(index), len(columns))).reshape(2, -1)
        values = {name: one[np.zeros_like(x)] for name, one in self._values(given, 1, False).items()}
        values |= {across: along_x[x]} | ({down: along_y[y]} if down and along_y else {})
        typical = self.base.infer(values, len(x), self.defuzzifier)[0][0].reshape(len(index), -1)
        return pd.DataFrame(typical, pd.Index(index, name=down), pd.Index(columns, name=across))

    def _sweep(self, name: str) -> tuple[list[float] | list[str], Values]:
        if name in self.ranges:
            seen = self.columns[name].scale[self.columns[name].counts[: len(self.columns[name].scale)] > 0]
            along = seen if len(seen) <= _SURFACE_STEPS else np.linspace(*self.ranges[name], _SURFACE_STEPS)
            return along.tolist(), Values(along)
        answers = self.columns[name].texts
        return list(answers), Values(np.full(len(answers), np.nan), answers, np.arange(len(answers)))

    def _values(self, given: Mapping[str, Aligned], rows: int, blanks_are_answers: bool) -> dict[str, Values]:
        return {
            name: values_of(given[name], blanks_are_answers) if name in given else Values(np.full(rows, np.nan))
            for name in self.columns
        }

    def _amounts(self, crisp: Floats) -> tuple[Floats, Floats]:
        """A target is a reading that the meter can show, and never above what is typical."""
        digits = max(0, 2 - int(np.floor(np.log10(self.resolution)))) if len(crisp) > 1 else 9
        typical = crisp[0].round(digits)
        if len(crisp) == 1:
            return typical, typical
        steps = np.minimum(np.round(crisp[1] / self.resolution), np.floor(typical / self.resolution + 1e-9))
        return typical, (steps * self.resolution).round(digits)

    def _notes(self, values: Mapping[str, Values], undecided: Flags, typical: Floats) -> dict[str, Flags]:
        said = {NO_RULE: np.isnan(typical) & ~undecided}
        for variable in self.base.inputs:
            name, own = variable.name, values[variable.name]
            title, missing = self.title(name), ~variable.knows(own)
            said[f"{title} is missing or was never seen, and a rule needs it."] = missing & undecided
            said[f"{title} is missing, but no rule needs it here."] = missing & ~undecided & ~np.isnan(typical)
            low, high = self.ranges.get(name, (-np.inf, np.inf))
            # Hourly readings cover the whole day, though the last is at 23:00.
            if name in self.ranges and not (name == TIME_OF_DAY and high - low >= 23):
                outside = f"{title} is outside the range that was learnt, {amount(low, 4)} to {amount(high, 4)}."
                said[outside] = (own.numbers < low) | (own.numbers > high)
        return {sentence: rows for sentence, rows in said.items() if rows.any()}


def _reshaped(variable: Variable, edit: TermEdit, is_output: bool) -> Variable:
    name = find_column(edit.term, [term.name for term in variable.terms if term.points], f"term of {variable.name}")
    what, points = f"The term {name} of {variable.name}", tuple(map(float, edit.points))
    if edit.shape not in POINTS:
        raise InputError("bad-term", f"{what} can be a {listing(list(POINTS), last='or')}.")
    shape = Shape(edit.shape)
    if len(points) != POINTS[shape] or not np.all(np.abs(points) < 1e100) or sorted(points) != list(points):
        raise InputError("bad-term", f"{what} needs {POINTS[shape]} numbers from left to right to be a {shape}.")
    if points[0] == points[-1] and (is_output or len(points) == 2):
        raise InputError("bad-term", f"{what} has no width: its first and last points must differ.")
    terms = tuple(Term(name, shape, points) if term.name == name else term for term in variable.terms)
    # An output reaches as far as its terms, or a moved term would be cut off and give a false centroid.
    ends = (
        (min(variable.low, points[0]), max(variable.high, points[-1])) if is_output else (variable.low, variable.high)
    )
    return Variable(variable.name, terms, *ends)
