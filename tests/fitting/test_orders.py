"""A library curve's parameters mean what their names say, whatever the request."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats

import regstudio
from regstudio.data.frames import from_frame
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Name
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.inference.bootstrap import resampled
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.curves.registry import CURVES
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import tallies

ORDERS = [(curve, order) for curve in CURVES.values() for order in curve.orders]
every_order = pytest.mark.parametrize(
    ("curve", "order"), ORDERS, ids=[f"{curve.name}-{order.high}" for curve, order in ORDERS]
)
RANGES = [
    (curve, name) for curve in CURVES.values() for name in curve.ranges if name not in curve.derived
]
DOSE = CURVES["log_dose_response"]
DOSE_MODEL = "y = log_dose_response(x)"


def value(text, values, x=0.0):
    leaves = {Name(name): np.asarray(one, float) for name, one in {**values, "x": x}.items()}
    return Program([parse(text)])({**leaves, Name("pi"): np.pi})[0]


def second_of(curve):
    return {curve.second: np.resize(curve.second_values, 30)} if curve.second else {}


def sample(curve, seed=0, noise=0.01, **changes):
    x = (np.geomspace if curve.log_x else np.linspace)(*curve.domain, 30)
    values = curve.example | second_of(curve)
    y = value(curve.equation, values | changes, x)
    size = noise * np.ptp(value(curve.equation, values, x))
    y = y + np.random.default_rng(seed).normal(0, size, 30)
    return pd.DataFrame({"x": x, "y": y, **second_of(curve)})


def plate(*changes, curve=DOSE, noise=0.02):
    parts = [sample(curve, seed, noise, **one) for seed, one in enumerate(changes)]
    return pd.concat([part.assign(g=f"c{n:02}") for n, part in enumerate(parts)], ignore_index=True)


def result_of(data, model, **options):
    return analyze(from_frame(data), FitSpec(model, **options))


def estimates(result):
    return {one.name: one.estimate for one in result.parameters}


def note(result, code):
    return next(one for one in result.notes if one.code == code)


def mirrored(order, values):
    pair = {order.high: order.low, order.low: order.high} if order.low else {}
    texts = {order.high: f"-{order.high}", **pair, **order.mirror}
    return {**values, **{name: float(value(text, values)) for name, text in texts.items()}}


def least_rss(curve, data, name, low, high):
    """scipy's minimum from the true values, which stays on their side."""
    names = list(curve.example)
    ends = np.array([curve.ranges.get(one, (-np.inf, np.inf)) for one in names])
    place = names.index(name)
    ends[place] = max(low, ends[place, 0]), min(high, ends[place, 1])
    program = Program([parse(curve.equation)])
    fixed = {Name(one): data[one].to_numpy() for one in curve.variables} | {Name("pi"): np.pi}

    def misses(theta):
        return program(fixed | dict(zip(map(Name, names), theta, strict=True)))[0] - data.y.values

    start = np.clip(list(curve.example.values()), *ends.T)
    return 2 * optimize.least_squares(misses, start, bounds=ends.T, ftol=1e-12, xtol=1e-12).cost


@every_order
def test_a_bound_cannot_be_evaded(curve, order):
    data = sample(curve, noise=1e-3)
    usual = curve.example[order.high]
    limit = 0.95 * usual if usual > 0 else usual - 0.02  # a logarithm
    # The search for a start is slow with many parameters, and the smaller curves try it.
    start = curve.example | {order.high: limit} if len(curve.example) > 4 else {}
    result = result_of(data, f"y = {curve.call}", bounds={order.high: (None, limit)}, start=start)
    found = estimates(result)
    assert result.fit.converged
    assert found[order.high] == limit > found.get(order.low, 0)
    oracle = least_rss(curve, data, order.high, -np.inf, limit)
    assert result.statistics["rss"] == pytest.approx(oracle, rel=1e-6)


@every_order
def test_a_start_on_the_wrong_side_ends_in_order(curve, order):
    data = sample(curve)
    model = f"y = {curve.call}"
    expected = estimates(result_of(data, model, start=curve.example))
    found = estimates(result_of(data, model, start=mirrored(order, curve.example)))
    assert found == pytest.approx(expected, rel=1e-7)


@every_order
def test_a_request_against_the_order_is_refused(curve, order):
    wrong = mirrored(order, curve.example)
    fix = {name: wrong[name] for name in order.pair}
    with pytest.raises(regstudio.InputError, match=f"{order.high} is fixed at"):
        result_of(sample(curve), f"y = {curve.call}", fix=fix)


@every_order
def test_a_declared_mirror_gives_the_same_curve(curve, order):
    x = sample(curve).x
    if order.mirror and "asymmetry" not in curve.example:  # the 5PL's only keeps its ends and ec50
        values = curve.example | second_of(curve)
        image = mirrored(order, values)
        assert_allclose(
            value(curve.equation, image, x), value(curve.equation, values, x), atol=1e-12
        )
    assert curve.example[order.high] > curve.example.get(order.low, 0)


@pytest.mark.parametrize(("curve", "name"), RANGES, ids=[f"{c.name}-{n}" for c, n in RANGES])
def test_a_fit_rests_at_the_end_of_a_range_and_says_so(curve, name):
    x = sample(curve).x
    outside = -0.2 * min(curve.example[name], x[x > 0].min())
    data = sample(curve, noise=1e-4, **{name: outside})
    fix = {"plateau": 1} if "plateau" in curve.example else {}
    if curve.name == "competitive_inhibition":  # where km is 0, ki has no effect
        fix = {"ki": 3}
    result = result_of(data, f"y = {curve.call}", bounds={name: (-5, None)}, fix=fix)
    assert result.fit.converged
    assert 0 <= estimates(result)[name] <= 1e-100
    assert f"{name} ended at 0" in note(result, "at-bound").message


@pytest.mark.parametrize("method", ["lm", "bfgs", "adam"])
def test_a_run_passes_through_a_flat_curve(method):
    data = sample(DOSE, hill_slope=-1.2)
    start = {"bottom": 40, "top": 60, "log_ec50": -6, "hill_slope": 1}
    result = result_of(data, DOSE_MODEL, start=start, method=method)
    assert estimates(result) == pytest.approx(estimates(result_of(data, DOSE_MODEL)), rel=1e-6)
    assert (result.fit.path[:, 1] >= result.fit.path[:, 0]).all()


def test_a_fit_against_an_order_is_its_minimum_and_the_remedy_frees_it():
    data = sample(DOSE, hill_slope=-1.2)
    fix = {"hill_slope": 1, "log_ec50": -6.5}
    result = result_of(data, DOSE_MODEL, fix=fix)
    found = estimates(result)
    assert found["top"] == found["bottom"] == pytest.approx(data.y.mean())
    resting = note(result, "at-bound")
    assert "top above bottom" in resting.message
    assert "hill_slope fixed at 1" in resting.message
    freed = analyze(from_frame(data), replace(result.spec, **resting.remedy.options))
    assert estimates(freed)["hill_slope"] == pytest.approx(-1.2, abs=0.1)


@pytest.mark.parametrize(
    ("curve", "fix", "words"),
    [
        ("dose_response", {"bottom": 100}, "top above bottom"),
        ("two_phase_decay", {"slow_rate": 4}, "fast_rate above slow_rate"),
        ("sine", {"phase": 0.8 - np.pi}, "amplitude above 0"),
    ],
)
def test_a_value_fixed_for_the_wrong_side_is_named(curve, fix, words):
    result = result_of(sample(CURVES[curve]), f"y = {curve}(x)", fix=fix)
    message = note(result, "at-bound").message
    assert words in message
    assert f"{next(iter(fix))} fixed" in message


def test_sharing_cannot_be_evaded():
    data = plate({"bottom": 0, "top": 80}, {"bottom": 80, "top": 100}, noise=0.005)
    result = result_of(data, DOSE_MODEL, by="g", shared=("top",))
    found = estimates(result)
    assert all(found["top"] > found[f"bottom[{level}]"] for level in data.g)
    apart = result_of(data, DOSE_MODEL, by="g").statistics
    ratio = (result.statistics["rss"] / apart["rss"] - 1) * apart["residual_df"]
    p_value = result.differences["top"].p_value
    assert p_value == pytest.approx(stats.f.sf(ratio, 1, apart["residual_df"]), rel=1e-4, abs=0)
    assert p_value < 1e-9


def test_many_groups_that_rise_and_fall_share_their_top():
    data = plate(*({"bottom": b, "hill_slope": h} for b in range(0, 50, 10) for h in (-1, 1)))
    found = estimates(result_of(data, DOSE_MODEL, by="g", shared=("top",)))
    bottoms = [found[f"bottom[{level}]"] for level in data.g.unique()]
    assert found["top"] == pytest.approx(100, abs=1)
    assert bottoms == pytest.approx(np.repeat(range(0, 50, 10), 2), abs=3)


def test_a_stack_keeps_the_order_under_a_bound():
    data = plate(*({"bottom": b, "hill_slope": h} for b in (-4, -2, 5) for h in (-1, 1)))
    found = estimates(result_of(data, DOSE_MODEL, by="g", bounds={"bottom": (0, None)}))
    for level, part in data.groupby("g"):
        alone = estimates(result_of(part, DOSE_MODEL, bounds={"bottom": (0, None)}))
        assert alone["top"] > 90
        assert {name: found[f"{name}[{level}]"] for name in alone} == pytest.approx(alone)


def test_refits_keep_the_order():
    curve = CURVES["bateman"]
    data = sample(curve, noise=0.04, absorption_rate=0.8, amplitude=16)
    result = result_of(data, "y = bateman(x)", intervals="profile")
    assert result.fit.converged
    *_, tally = tallies(DataGeneratingProcess(result.fit, SimulationPlan(draws=40)), Progress())
    assert (tally.estimates[:, 2] >= tally.estimates[:, 1]).all()
    _, slow, fast = result.parameters
    assert 0 < slow.ci_low < slow.estimate < slow.ci_high < fast.ci_high

    faint = result_of(sample(DOSE, noise=0.03), DOSE_MODEL, bounds={"bottom": (9, None)})
    draws = resampled(faint.fit, Progress())
    assert (draws[:, 1] > draws[:, 0]).all()
    assert draws[:, 0].min() == 9


def test_a_negative_half_life_gets_a_note_in_a_stack_too():
    data = plate(*[{}] * 4, {"rate": -0.1}, curve=CURVES["exponential_decay"])
    result = result_of(data, "y = exponential_decay(x)", by="g")
    assert note(result, "out-of-range").message.startswith("c04: half_life should be at least 0")


def test_flat_groups_that_hold_up_a_shared_fit_are_named():
    data = plate({}, {"top": 10}, {"log_ec50": -7})
    result = result_of(data, DOSE_MODEL, by="g", shared=("bottom",))
    inactive = note(result, "group-undetermined")
    assert "rows of c01 do not" in inactive.message
    excluded = np.isin(np.arange(len(data)), inactive.remedy.exclude)
    assert analyze(from_frame(data), result.spec, excluded).fit.converged


def test_a_shared_fit_that_flat_groups_hold_up_ends_early_with_the_others_fitted():
    x = np.tile(np.geomspace(0.003, 10, 8).repeat(2), 4)
    noise = np.random.default_rng(10).normal(0, 4, 64)
    y = 100 / (1 + x / np.repeat([np.inf, np.inf, 0.1, 1], 16)) + noise
    data = pd.DataFrame({"x": x, "y": y, "g": np.repeat([*"abcd"], 16)})
    result = result_of(data, "y = dose_response(x)", by="g", shared=("top", "hill_slope"))
    assert result.status == "max-steps" and result.fit.steps < 1000
    assert "rows of a and b do not" in note(result, "group-undetermined").message

    found = {one.name: one.estimate for one in result.parameters}

    def curve(x, bottom, ec50):
        return bottom + (found["top"] - bottom) / (1 + (ec50 / x) ** found["hill_slope"])

    expected, covariance = optimize.curve_fit(curve, x[32:48], y[32:48], [0, 0.1])
    gaps = np.array([found["bottom[c]"], found["ec50[c]"]]) - expected
    assert (np.abs(gaps) < 0.05 * np.sqrt(covariance.diagonal())).all()
