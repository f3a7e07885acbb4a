"""The recommender for one building: its rules, how they do on later time, and where there is most to save."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Floats, Moments
from engine.batch import Progress
from engine.circumstances.settings import check_price
from engine.intake.alignment import Aligned, align_table, align_typed
from engine.intake.labels import in_words
from engine.intake.log import Log, LogOptions, log_times, step_uses
from engine.intake.meters import resolution
from engine.intake.table import Source, read_source
from engine.intake.times import DAY_SECONDS, Times, step_words, usual_step
from engine.problems import Finding, InputError, amount, counted, listing
from engine.recommender.examples import KIND_OF_DAY, MONTH, TIME_OF_DAY, Examples, calendar, log_examples
from engine.recommender.fitted import fitted_rules
from engine.recommender.induction import learn_tree
from engine.recommender.judgement import Applied, Judgement, judge
from engine.recommender.paper import paper_rules, sensor_kinds
from engine.recommender.settings import RecommenderSettings
from engine.recommender.system import Answers, RuleSystem, Simulation

_HARDLY_REACHED = 0.05
SAVINGS_BY = {"hour": "%H:00", "weekday": "%A", "day": "%Y-%m-%d"}


@dataclass(frozen=True, eq=False)
class BuildingRecommender:
    """`selection` is what each input did in validation or, under the paper's preset, its Table 2."""

    log: Log
    settings: RecommenderSettings
    examples: Examples
    system: RuleSystem
    selection: pd.DataFrame

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every row of the log, in the file's order."""
        return _with_answers(self.log.times.local, self.log.use, self._answers)

    @cached_property
    def judgement(self) -> Judgement:
        return self._judge(self.table.iloc[self.examples.judged])

    @property
    def learnt_span(self) -> tuple[pd.Timestamp, pd.Timestamp] | None:
        """The first and last moment learnt from, unless those were drawn at random."""
        times = self.table["time"].iloc[self.examples.learners]
        return None if self.settings.preset and not self.settings.period else (times.min(), times.max())

    @property
    def verdict(self) -> str:
        where = "from later time" if self.learnt_span else "held back at random"
        return self.judgement.verdict(where, "readings", self.system.unit)

    @property
    def headline(self) -> str:
        rules, table = counted(len(self.system.base.rules), "rule"), self.table.iloc[self.log.in_order].dropna()
        if table.empty:
            return f"None of the {rules} fires for any reading."
        typical, target = (amount(table[name].mean()) for name in ("typical", "target"))
        per = (
            f"{self.system.unit} every {step_words(self.log.step_seconds)}"
            if "h" in self.system.unit
            else self.system.unit
        )
        on = f" on {listing(list(self.system.columns), 4)}" * bool(self.system.columns)
        if self.settings.preset:
            above = np.mean(table["typical"] > table["actual"])
            return (
                f"The paper's method gives {rules}. They recommend {typical} {per}, above {above:.0%} of the readings."
            )
        return f"By {rules}{on}, this building typically uses {typical} {per}, and has reached {target}."

    @property
    def findings(self) -> tuple[Finding, ...]:
        sensors, used = [one.name for one in self.log.sensors], self.system.columns
        if self.settings.preset:
            unknown = [
                name for name, kind in sensor_kinds(self.log.sensors, self.settings.sensors).items() if kind == "none"
            ]
            message = f"The paper has no terms for {listing(unknown)}; say which kind of sensor each is to use it."
            own = [Finding("unknown-sensors", message, tuple(unknown))] if unknown else []
        else:
            message = f"None of the {counted(len(sensors), 'sensor')} clearly helps on later time, so no rule uses one."
            own = [Finding("no-sensor-helps", message)] if sensors and not used.keys() & sensors else []
            if idle := [name for name in self.settings.add if name.casefold() not in map(str.casefold, used)]:
                own.append(Finding("input-unused", f"No rule could use {listing(idle)}, even when added."))
            own += self._doubts()
        return (*own, *self.examples.findings, *self._answers.findings)

    def simulate(self, conditions: Mapping[str, object]) -> Simulation:
        """Ask about one moment, such as `{"Time of day": "18:30", "Kind of day": "weekend", "T_out": 3.5}`."""
        return self.system.simulate(self._typed(conditions))

    def surface(self, conditions: Mapping[str, object], across: str, down: str | None = None) -> pd.DataFrame:
        return self.system.surface(self._typed(conditions), across, down)

    def moment(self, when: object) -> tuple[pd.Series, dict[str, float | str | None]]:
        """The row of the log nearest to a time, and the inputs then. One that was missing is None."""
        rows = self.log.in_order
        row = int(rows[np.abs(self.log.times.local[rows] - np.datetime64(pd.Timestamp(str(when)), "s")).argmin()])
        conditions: dict[str, float | str | None] = {}
        for name in self.system.columns:
            column = self.examples.columns[name]
            code = int(column.codes[row])
            if name in self.system.ranges:
                conditions[name] = float(column.scale[code]) if 0 <= code < len(column.scale) else None
            else:
                conditions[name] = column.label(code) if code >= 0 else None
        return self.table.iloc[row], conditions

    @property
    def groupings(self) -> list[str]:
        """What savings can be summed by, given the log's step."""
        return list(SAVINGS_BY)[sum(self.log.step_seconds >= days * DAY_SECONDS for days in (0.9, 2)) :]

    def savings(self, by: str, price_per_kwh: float | None = None) -> pd.DataFrame:
        """Use above the target, and above what is typical, summed by hour of the day, weekday or day."""
        check_price(price_per_kwh)
        if by not in self.groupings:
            raise InputError("unknown-setting", f"Savings are summed by {listing(self.groupings, last='or')}.")
        table = self.table.iloc[self.log.in_order].dropna()
        time = table["time"].dt
        over = {
            f"above_{name}_kwh": (table["actual"] - table[name]).clip(lower=0)
            * (table["typical"] > 0)
            * self.log.kwh_per_unit
            for name in ("target", "typical")
        }
        keys = {"hour": time.hour, "weekday": time.day_of_week, "day": time.normalize()}[by]
        sums = pd.DataFrame(over).groupby(keys).sum().reset_index(drop=True)
        sums.insert(0, by, table["time"].groupby(keys).first().dt.strftime(SAVINGS_BY[by]).array)
        return sums.assign(above_target_cost=sums["above_target_kwh"] * (price_per_kwh or np.nan))

    def apply(self, source: Source, options: LogOptions | None = None) -> Applied:
        """Answer each row of another log, and judge the answers if it has the use too."""
        options = options or LogOptions()
        log, other = self.log, in_words(read_source(source, options.encoding))
        rows = len(other.file_rows)
        given, findings = align_table(other, [*self.system.columns.values(), log.use_column], options.decimal)
        own_time = next(
            (one.name for one in other.columns if one.name.casefold() == log.times.columns[0].casefold()), None
        )
        times: Times | None = None
        try:
            times = log_times(other, own_time, options.dates or log.times.order)
        except InputError as error:
            if error.code != "no-time" or self.system.columns.keys() & {TIME_OF_DAY, KIND_OF_DAY, MONTH} - given.keys():
                raise
        local = times.local if times else np.full(rows, np.datetime64("NaT", "s"))
        if times:
            given |= {one.name: Aligned.of(one) for one in calendar(local) if self._is_calendar(one.name)}
        actual, about_use = self._use_in(given.pop(log.use_column.name, None), times, rows)
        table = _with_answers(local, actual, answers := self.system.answer(given, rows))
        findings = [*other.findings, *findings, *about_use, *answers.findings]
        return Applied(table, None if np.isnan(actual).all() else self._judge(table), tuple(findings))

    @cached_property
    def _answers(self) -> Answers:
        given = {name: Aligned.of(self.examples.columns[name]) for name in self.system.columns}
        return self.system.answer(given, len(self.log.use))

    def _doubts(self) -> list[Finding]:
        doubts, judgement, table = [], self.judgement, self.table.iloc[self.log.in_order]
        if judgement.answered and judgement.reached < _HARDLY_REACHED:
            message = (
                f"Only {judgement.reached:.0%} of later readings reach the target, so use has shifted, "
                "perhaps with the "
                "season. Do not rely on it: add the outdoor temperature, or learn from a like period."
            )
            doubts.append(Finding("target-not-reached", message, warning=True))
        if (none := np.mean(table["typical"] <= 0)) > 0.2:
            message = (
                f"At {none:.0%} of moments the building typically draws nothing, so no saving is counted for those. "
                "Daily totals would give more useful targets."
            )
            doubts.append(Finding("often-zero", message, warning=True))
        return doubts

    def _use_in(self, use: Aligned | None, times: Times | None, rows: int) -> tuple[Floats, list[Finding]]:
        """Another log's use, if its readings are like this one's."""
        log, unknown, name = self.log, np.full(rows, np.nan), self.log.use_column.name
        if times is not None:
            in_order = np.flatnonzero(times.known)[np.argsort(times.instants[times.known])]
            step, steady = usual_step(times.instants[in_order])
            if len(in_order) > 3 and steady > 0.8 and not 0.8 < step / log.step_seconds < 1.25:
                message = (
                    f"The other file has a row every {step_words(step)}, but each answer is for a reading taken every "
                    f"{step_words(log.step_seconds)}, so the two are not compared."
                )
                return unknown, [Finding("other-step", message, warning=True)]
        if use is None:
            return unknown, [Finding("no-use", f"The other file has no column {name}, so its answers are not judged.")]
        if times is None:
            return use.numbers, []
        return step_uses(
            use.numbers, times.instants, in_order[~np.isnan(use.numbers[in_order])], log.step_seconds, name
        )

    def _is_calendar(self, name: str) -> bool:
        return all(sensor.name != name for sensor in self.log.sensors)

    def _typed(self, conditions: Mapping[str, object]) -> dict[str, Aligned]:
        def plain(name: str, value: object) -> object:
            time = (
                re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(:00)?", str(value))
                if name.casefold() == TIME_OF_DAY.casefold()
                else None
            )
            return int(time[1]) + int(time[2]) / 60 if time else value

        return align_typed({name: plain(name, value) for name, value in conditions.items()}, self.examples.columns)

    def _judge(self, table: pd.DataFrame) -> Judgement:
        learnt = self.table.iloc[self.examples.learners]
        median = float(learnt["actual"].median())
        baselines: dict[str, Floats | float] = {"One median": median}
        if self.log.step_seconds < DAY_SECONDS:
            by_hour = learnt["actual"].groupby(learnt["time"].dt.hour).median()
            baselines["The median for the hour"] = table["time"].dt.hour.map(by_hour).fillna(median).to_numpy()
        return judge(table["actual"].to_numpy(), table, baselines)


def learn_building(log: Log, settings: RecommenderSettings, seed: int, progress: Progress) -> BuildingRecommender:
    examples = log_examples(log, settings, seed)
    if settings.preset:
        base, selection = paper_rules(
            examples, sensor_kinds(log.sensors, settings.sensors), 1000 * log.kwh_per_unit, seed
        )
    else:
        tree = learn_tree(examples, settings.add, progress)
        base, selection = fitted_rules(tree, examples), tree.trials
    system = RuleSystem.of(base, examples, log.unit, resolution(log.use[examples.learners]), settings.defuzzifier)
    return BuildingRecommender(log, settings, examples, system, selection)


def _with_answers(local: Moments, actual: Floats, answers: Answers) -> pd.DataFrame:
    return pd.DataFrame({"time": local, "actual": actual}).join(answers.table)
