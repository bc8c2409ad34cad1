"""Errors in X, against ODRPACK and against the problem with every true X as a parameter."""

import numpy as np
import odrpack
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regstudio
from regstudio.charts.chart import Line, Points
from regstudio.charts.prepared import final_chart
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.comparison import compare
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import tallies

ERRORS = {"sigma": "sy", "x_sigma": {"x": "sx"}}
DECAY = "y = a*exp(-k*x) + c"


def decay(x, b):
    return b[0] * np.exp(-b[1] * x) + b[2]


def measured(curve=decay, truth=(9, 0.5, 1), rows=24):
    random = np.random.default_rng(2)
    x = np.linspace(1, 8, rows)
    sx, sy = random.uniform(0.05, 0.15, (2, rows))
    y = random.normal(curve(x, truth), sy)
    return pd.DataFrame({"x": random.normal(x, sx), "y": y, "sx": sx, "sy": sy})


def oracle(curve, truth, x, y, sx, sy, **options):
    return odrpack.odr_fit(
        curve,
        np.array(x),
        np.array(y),
        np.array(truth, float),
        weight_x=np.array(sx) ** -2.0,
        weight_y=np.array(sy) ** -2.0,
        diff_scheme="central",
        sstol=1e-15,
        partol=1e-15,
        maxit=500,
        **options,
    )


def assert_agrees(result, expected):
    errors = np.sqrt(np.diag(expected.cov_beta))
    assert_allclose(result.parameters["estimate"] / errors, expected.beta / errors, atol=1e-5)
    assert_allclose(result.parameters["std_error"], errors, rtol=1e-5)
    assert result.statistics["chi_squared"] == pytest.approx(expected.sum_square, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "curve", "truth", "options"),
    [
        ("y ~ x", lambda x, b: b[0] + b[1] * x, (1, 2), {}),
        ("y ~ poly(x, 2)", lambda x, b: b[0] + b[1] * x + b[2] * x**2, (9, -4, 0.5), {}),
        ("y ~ log(x) + offset(x)", lambda x, b: b[0] + b[1] * np.log(x) + x, (1, 2), {}),
        ("y ~ x", lambda x, b: np.exp(b[0] + b[1] * x), (2, -0.3), {"link": "log"}),
        (DECAY, decay, (9, 0.5, 1), {"method": "mle"}),
    ],
)
def test_it_is_odrpacks_fit(model, curve, truth, options):
    data = measured(curve, truth)
    result = regstudio.fit(data, model, **ERRORS, **options)
    assert_agrees(result, oracle(curve, truth, data.x, data.y, data.sx, data.sy))
    assert result.to_dict()["notes"] == []


def test_two_predictors_with_errors_and_some_rows_without():
    def plane(x, b):
        return b[0] + b[1] * x[0] + b[2] * x[1] + b[3] * x[0] * x[1]

    data = measured()
    data["z"] = np.random.default_rng(0).uniform(1, 4, len(data))
    data["y"] += plane([data.x, data.z], (1, 2, 3, 0.5)) - decay(data.x, (9, 0.5, 1))
    sds = [data.sx, np.full(len(data), 0.1)]
    is_exact = np.array([data.index < 6, data.index < 0])
    expected = oracle(plane, (1, 2, 3, 0.5), [data.x, data.z], data.y, sds, data.sy, fix_x=is_exact)
    data.loc[:5, "sx"] = 0
    assert_agrees(
        regstudio.fit(data, "y ~ x*z", sigma="sy", x_sigma={"x": "sx", "z": 0.1}), expected
    )


def test_a_line_is_the_same_whichever_column_is_y():
    data = measured(lambda x, b: b * x, 0.02)
    up = regstudio.fit(data, "y ~ x", **ERRORS)
    across = regstudio.fit(data, "x ~ y", sigma="sx", x_sigma={"y": "sy"})
    slopes = [result.parameters["estimate"].iloc[1] for result in (up, across)]
    assert slopes[0] * slopes[1] == pytest.approx(1, rel=1e-8)


def test_equal_measured_x_are_no_replicates():
    data = measured(lambda x, b: b * x, 2).round({"x": 0})
    assert "lack_of_fit_f" not in regstudio.fit(data, "y ~ x", **ERRORS).statistics


def test_the_origin_of_x_makes_no_difference(fitted):
    data = measured()
    near = fitted(data, DECAY, **ERRORS)
    far = fitted(data.assign(x=data.x + 300), DECAY, **ERRORS)
    assert_allclose(far.best_theta[1:], near.best_theta[1:], rtol=1e-7)


def test_the_derivatives_are_those_of_the_reduced_objective(fitted):
    data = measured().assign(z=np.linspace(1, 2, 24))
    fit = fitted(data, "y = a*exp(-k*x*z) + c", sigma="sy", x_sigma={"x": "sx", "z": "0.05"})
    terms = fit.objective.terms
    theta = fit.best_theta * 1.03
    axes = np.eye(3)
    here = terms.evaluate(theta)
    ahead = [terms.evaluate(theta + 1e-6 * axis) for axis in axes]
    behind = [terms.evaluate(theta - 1e-6 * axis) for axis in axes]
    pairs = list(zip(ahead, behind, strict=True))
    assert_allclose(here.gradient(axes), [(a.value - b.value) / 2e-6 for a, b in pairs], rtol=1e-6)
    differences = [(a.gradient(axes) - b.gradient(axes)) / 2e-6 for a, b in pairs]
    assert_allclose(here.curvature(axes) + here.data.second_order(axes), differences, rtol=1e-5)


def test_a_row_goes_to_the_nearest_branch_of_a_steep_curve(fitted):
    x = np.linspace(-1.5, 1.5, 13)
    data = {"x": x, "y": np.where(np.abs(x) < 0.6, 0.5, x > 0)}
    fit = fitted(data, "y = a/(1 + exp(-40*x))", fix={"a": 1}, sigma="0.02", x_sigma={"x": "0.2"})
    grid = np.linspace(-2, 2, 200_001)[:, None]
    squares = ((1 / (1 + np.exp(-40 * grid)) - data["y"]) / 0.02) ** 2 + ((grid - x) / 0.2) ** 2
    assert fit.least_rss == pytest.approx(squares.min(axis=0).sum(), rel=1e-4)


@pytest.mark.parametrize(("groups", "model"), [(2, "y ~ x"), (10, "y = a + b*x")])
def test_groups_that_share_a_slope(groups, model):
    data = measured(lambda x, b: b * x, 2, rows=60).assign(g=np.arange(60) % groups)

    def lines(x, b):
        return b[data.g] + b[-1] * x

    result = regstudio.fit(data, model, by="g", shared=["x" if "~" in model else "b"], **ERRORS)
    assert_agrees(result, oracle(lines, [1] * groups + [2], data.x, data.y, data.sx, data.sy))
    assert result.groups["rss"].sum() == pytest.approx(result.statistics["chi_squared"])


def test_the_plots_show_both_bars_and_the_way_to_the_nearest_point():
    data = measured()
    result = analyze(from_frame(data), FitSpec(DECAY, **ERRORS))
    expected = oracle(decay, (9, 0.5, 1), data.x, data.y, data.sx, data.sy)
    layers = final_chart("fit", result, {}).layers
    up, across, joins = (one for one in layers if isinstance(one, Line) and not one.is_model)
    assert_allclose(joins.x[1::3], expected.xplusd, atol=1e-6)
    assert_allclose(up.y[1::3], data.y + data.sy)
    assert_allclose(across.x[1::3], data.x + data.sx)
    points = next(one for one in final_chart("residuals", result, {}).layers if type(one) is Points)
    assert_allclose(
        points.y**2, (expected.delta / data.sx) ** 2 + (expected.eps / data.sy) ** 2, atol=1e-5
    )


def test_a_simulation_draws_x_too(fitted):
    process = DataGeneratingProcess(fitted(measured(), DECAY, **ERRORS), SimulationPlan(draws=200))
    *_, tally = tallies(process, Progress())
    for finding in tally.findings():
        assert finding.variance == pytest.approx(finding.theory_variance, rel=0.3)
    refit = analyze(*process.document_of(*tally.data_set(7)))
    assert_allclose([one.estimate for one in refit.parameters], tally.estimates[7], rtol=1e-6)


def test_only_fits_with_the_same_errors_in_x_are_ranked_together():
    table = from_frame(measured(lambda x, b: b * x, 2))
    specs = {
        "line": FitSpec("y ~ x", **ERRORS),
        "origin": FitSpec("y ~ x - 1", **ERRORS),
        "exact": FitSpec("y ~ x", sigma="sy"),
    }
    results = {name: analyze(table, spec) for name, spec in specs.items()}
    line, _, exact = compare(results, Progress())
    gain = results["origin"].statistics["chi_squared"] - results["line"].statistics["chi_squared"]
    assert line.test.statistic == pytest.approx(gain)
    assert "other errors in X" in exact.remark


@pytest.mark.parametrize(
    ("model", "options", "reason"),
    [
        ("y ~ x", {"x_sigma": {"x": "sx"}}, "give the SD of Y too"),
        ("y ~ x", {"sigma": "sy", "x_sigma": {"sx": "1"}}, "not a predictor"),
        ("y ~ x", {"sigma": "sy", "x_sigma": {"x": "sx - 0.1"}}, "cannot be negative"),
        ("y/x ~ x", ERRORS, "in the response"),
        ("y ~ C(x > 3) + x", ERRORS, "is a category"),
        ("y ~ x", {**ERRORS, "family": "gamma"}, "Gaussian"),
        ("y ~ x", {**ERRORS, "penalty": "ridge"}, "penalty"),
        ("y ~ network(x)", ERRORS, "network"),
    ],
)
def test_what_has_no_meaning_is_refused(model, options, reason):
    with pytest.raises(regstudio.InputError, match=reason):
        regstudio.fit(measured(), model, **options)
