import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fuzzy_peer import controller, published_rules
from engine.learners.fuzzy_terms import DEFUZZIFIERS, Shape, Term, Values, Variable
from engine.learners.mamdani import Condition, FuzzyRule, RuleBase

X = Variable("x", (Term("low", Shape.TRIANGLE, (0, 0, 5)), Term("high", Shape.TRIANGLE, (6, 10, 10))), 0, 10)
Y = Variable("y", (Term("up", Shape.TRIANGLE, (0, 10, 10)),), 0, 10)
OUT = Variable("out", (Term("a", Shape.TRIANGLE, (0, 0, 100)), Term("b", Shape.TRAPEZOID, (40, 60, 80, 100))), 0, 100)


def rule(then, **terms):
    return FuzzyRule(tuple(Condition(name, (term,)) for name, term in terms.items()), (then,))


def ask(base, method="centroid", **numbers):
    values = {name: Values(np.array(one, float, ndmin=1)) for name, one in numbers.items()}
    crisp, undecided = base.infer(values, len(next(iter(values.values())).numbers), method)
    return crisp[0], undecided


def test_the_published_rules_give_the_reference_outputs(real_data):
    base = published_rules(real_data("appliances/published_rules.txt"))
    log = pd.read_csv(real_data("appliances/energydata_complete.csv.zip"), nrows=5)
    assert len(base.rules) == 281
    crisp = ask(base, **{one.name: log[one.name] for one in base.inputs})[0]
    assert crisp == pytest.approx([209.90, 205.24, 220.38, 173.39, 124.56], abs=0.1)


@pytest.mark.parametrize("order", [1, -1])
def test_two_rules_to_one_term_clip_it_at_the_stronger(order):
    base = RuleBase((X, Y), (OUT,), (rule("a", x="low"), rule("a", y="up"))[::order])
    # Clipped at 0.8: a rectangle of area 16 about 10, and a triangle of area 32 about 20 + 80 / 3.
    assert ask(base, x=1, y=2)[0] == pytest.approx((16 * 10 + 32 * (20 + 80 / 3)) / 48, abs=0.01)
    maxima = [ask(base, method, x=1, y=2)[0][0] for method in DEFUZZIFIERS[1:]]
    assert maxima == pytest.approx([10, 0, 20], abs=0.35)


def test_an_input_between_the_rules_gets_no_answer_and_never_the_last_one():
    crisp, undecided = ask(RuleBase((X,), (OUT,), (rule("a", x="low"), rule("b", x="high"))), x=[0, 5.5, 10])
    assert crisp == pytest.approx([100 / 3, np.nan, 70], nan_ok=True)
    assert not undecided.any()


def test_a_missing_input_leaves_a_row_undecided_only_where_a_rule_needs_it():
    base = RuleBase((X, Y), (OUT,), (rule("a", x="low", y="up"), rule("b", x="high")))
    crisp, undecided = ask(base, x=[0, 10], y=[np.nan, np.nan])
    assert crisp == pytest.approx([np.nan, 70], nan_ok=True)
    assert undecided.tolist() == [True, False]


def random_variable(rng, name, high):
    def term(place):
        shape = Shape(rng.choice(["triangle", "trapezoid", "z", "s"]))
        count = {Shape.TRIANGLE: 3, Shape.TRAPEZOID: 4}.get(shape, 2)
        return Term(f"t{place}", shape, tuple(np.sort(rng.choice(11, count, replace=False)) * high / 10))

    return Variable(name, tuple(map(term, range(rng.integers(2, 5)))), 0, high)


@settings(max_examples=40)
@given(st.integers(0, 10_000), st.sampled_from(range(4)))
def test_random_rule_bases_agree_with_scikit_fuzzy(seed, method):
    rng = np.random.default_rng(seed)
    inputs, output = [random_variable(rng, name, 20) for name in "abc"], random_variable(rng, "out", 100)
    rules = [
        FuzzyRule(
            tuple(
                Condition(one.name, (rng.choice(one.terms).name,), bool(rng.random() < 0.4))
                for one in rng.choice(inputs, rng.integers(1, 4), replace=False)
            ),
            (rng.choice(output.terms).name,),
        )
        for _ in range(rng.integers(1, 7))
    ]
    named = {one.variable for each in rules for one in each.conditions}
    base = RuleBase(tuple(one for one in inputs if one.name in named), (output,), tuple(rules))
    numbers = {one.name: rng.integers(0, 41) / 2 for one in base.inputs}

    def theirs(method):
        peer = controller(base, 4001, method)
        peer.inputs(numbers)
        peer.compute()
        return peer.output.get("out", np.nan)

    # Where nothing fires, scikit-fuzzy has no centroid, but takes the whole axis for a maximum.
    expected = np.nan if np.isnan(theirs("centroid")) else theirs(["centroid", "mom", "som", "lom"][method])
    assert ask(base, DEFUZZIFIERS[method], **numbers)[0][0] == pytest.approx(
        expected, abs=0.4 if method else 0.05, nan_ok=True
    )
