"""The charts of races, many starts, simulations, comparisons and test splits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.polynomial import Polynomial
from numpy.testing import assert_allclose
from scipy import optimize, stats

from regstudio.charts.chart import Band, Label, Line, Points

TRUTH = {"Intercept": 3.0, "x": -0.5}
PLAN = {"truth": TRUTH, "noise_sd": 2.0, "draws": 400}


def true_covariance(data):
    """σ²(XᵀX)⁻¹ of `y ~ x` under the plan."""
    return PLAN["noise_sd"] ** 2 * smf.ols("y ~ x", data).fit().normalized_cov_params.to_numpy()


def peak(x, a, m):
    return a * np.exp(-((x - m) ** 2) / 2)


@pytest.mark.parametrize("step", [5, 25])
def test_each_runner_of_a_race_has_its_path_and_its_losses(
    trial, race_charts, layers, descent, descend, step
):
    rates = [0.002, 0.02]
    paths, losses = race_charts(trial, "y ~ x", descent, rates, ("Intercept", "x"), step)
    runs = {f"α = {rate}": descend(trial, {**descent, "learning_rate": rate}) for rate in rates}
    least = np.mean((trial.y - Polynomial.fit(trial.x, trial.y, 1)(trial.x)) ** 2)
    assert (paths.x.label, paths.y.label) == ("Intercept", "x coefficient")
    assert (losses.x.label, losses.y.label) == ("Step", "MSE above the least")
    assert losses.y.log
    for label, (path, mse) in runs.items():
        (track,) = layers(paths, Line, color=dict(paths.legend)[label])
        (head,) = layers(paths, Points, color=track.color)
        (fall,) = layers(losses, Line, color=dict(losses.legend)[label])
        assert_allclose([track.x, track.y], path[: step + 1].T)
        assert_allclose([*head.x, *head.y], path[step])
        assert_allclose([fall.x, fall.y], [np.arange(step + 1), mse[: step + 1] - least], atol=1e-6)


def test_runners_on_one_path_can_all_be_seen(trial, race_charts, layers, descent):
    paths, _ = race_charts(trial, "y ~ x", descent, [0.02] * 3, ("Intercept", "x"), 5)
    tracks = [layers(paths, Line, color=color)[0] for color in range(3)]
    heads = paths.layers[-3:]
    assert_allclose(tracks[0].y, tracks[2].y)
    assert (np.diff([track.width for track in tracks]) < -1).all()
    assert (np.diff([head.size for head in heads]) < 0).all()


def test_plain_descent_lies_on_top_and_fills_the_axes(trial, race_charts, layers, descent, descend):
    methods = ["gd", "nelder-mead", "cg"]
    paths, _ = race_charts(trial, "y ~ x", descent, methods, ("Intercept", "x"), 5)
    path, _ = descend(trial, descent)
    track = layers(paths, Line)[-1]
    dots, _ = layers(paths, Points, color="text", symbol="circle")
    assert track.color == paths.legend[0][1] == "text"
    assert_allclose([[track.x, track.y], [dots.x, dots.y]], [path[:6].T] * 2)
    whole_way = np.ptp([*path, Polynomial.fit(trial.x, trial.y, 1).convert().coef], axis=0)
    assert (whole_way > np.ptp(paths.box, axis=1) / 3).all()


def test_many_starts_lead_to_minima_that_are_numbered_from_the_best(many_starts_charts, layers):
    x = np.linspace(0, 10, 41)
    y = peak(x, 1, 3) + peak(x, 0.7, 7.5)
    basins, fits = many_starts_charts(
        {"x": x, "y": y}, "y = a*exp(-(x - m)^2/2)", {"bounds": {"m": (0, 10)}}, 8, ("m", "a")
    )
    labels = layers(basins, Label)
    assert (basins.x.label, basins.y.label) == ("m", "a")
    assert [label.text.strip() for label in labels] == ["1", "2"]
    for color, center in enumerate([3, 7.5]):
        (a, m), _ = optimize.curve_fit(peak, x, y, [1, center])
        (paths,) = layers(basins, Line, color=color)
        (starts,) = layers(basins, Points, color=color, hollow=True)
        heads, minimum = layers(basins, Points, color=color, hollow=False)
        (curve,) = layers(fits, Line, color=color)
        # The paths are one line, with a gap after each.
        walked = np.array([paths.x, paths.y]).reshape(2, len(starts.x), -1)
        assert_allclose(walked[..., 0], [starts.x, starts.y])
        assert_allclose(walked[..., -2], [heads.x, heads.y])
        assert np.isnan(walked[..., -1]).all()
        assert_allclose([*heads.x, *minimum.x, labels[color].x], m, rtol=1e-4)
        assert_allclose([*heads.y, *minimum.y, labels[color].y], a, rtol=1e-4)
        assert_allclose(curve.y, peak(curve.x, a, m), atol=1e-4)
    (rows,) = layers(fits, Points, color="data")
    assert_allclose([rows.x, rows.y], [x, y])


@pytest.mark.parametrize("level", [0.95, 0.5])
def test_simulated_estimates_scatter_as_their_ellipse_says(trial, simulation_charts, layers, level):
    drawn = simulation_charts(trial, "y ~ x", {"level": level}, **PLAN)["cloud"]
    (cloud,) = layers(drawn, Points, color="fit")
    (truth,) = layers(drawn, Points, symbol="cross")
    (outline,) = layers(drawn, Line)
    precision = np.linalg.inv(true_covariance(trial))
    cutoff = stats.chi2.ppf(level, 2)

    def distances(layer):
        offsets = np.column_stack([layer.x - TRUTH["Intercept"], layer.y - TRUTH["x"]])
        return np.sum(offsets @ precision * offsets, axis=1)

    assert (drawn.x.label, drawn.y.label) == ("Estimate of Intercept", "x")
    assert_allclose(distances(truth), 0)
    assert_allclose(distances(outline), cutoff)
    assert len(cloud.x) == PLAN["draws"]
    assert stats.kstest(distances(cloud), stats.chi2(2).cdf).pvalue > 1e-3
    assert drawn.caption == f"{np.mean(distances(cloud) <= cutoff):.1%} are inside"


def test_the_histogram_of_an_estimate_lies_under_its_theory(trial, simulation_charts, layers):
    charts = simulation_charts(trial, "y ~ x", **PLAN)
    drawn = charts["histogram"]
    (cloud,) = layers(charts["cloud"], Points, color="fit")
    bars, _ = layers(drawn, Band)
    (theory,) = layers(drawn, Line, color=dict(drawn.legend)["theory"])
    edges = np.unique(bars.x)
    counts, _ = np.histogram(cloud.y, edges)
    error = np.sqrt(true_covariance(trial)[1, 1])
    assert (drawn.x.label, drawn.y.label) == ("Estimate of x", "Samples")
    assert_allclose(bars.high[::2], counts)
    area = PLAN["draws"] * (edges[1] - edges[0])
    assert_allclose(theory.y, area * stats.norm.pdf(theory.x, TRUTH["x"], error))
    marks = {label.text: label.x for label in layers(drawn, Label)}
    assert marks == pytest.approx({"truth": TRUTH["x"], "mean": cloud.y.mean()})


def test_the_stack_of_intervals_tells_those_that_miss(trial, simulation_charts, layers, segments):
    plan = PLAN | {"draws": 30}
    charts = simulation_charts(trial, "y ~ x", {"level": 0.7}, **plan)
    drawn = charts["intervals"]
    (covering,), (missing,) = (layers(drawn, Line, color=color) for _, color in drawn.legend)
    (covers, rows), (misses, other_rows) = segments(covering), segments(missing)
    assert (np.prod(covers - TRUTH["x"], axis=1) < 0).all()
    assert (np.prod(misses - TRUTH["x"], axis=1) > 0).all()
    assert sorted([*rows[:, 0], *other_rows[:, 0]]) == list(range(1, 31))
    assert missing.width > 2 * covering.width
    assert f"{len(covers)} of 30 cover" in drawn.caption
    (points,) = layers(charts["sample"], Points)
    peer = smf.ols("y ~ x", pd.DataFrame({"x": points.x, "y": points.y})).fit()
    latest = np.vstack([covers, misses])[np.argmax([*rows[:, 0], *other_rows[:, 0]])]
    assert_allclose(latest, peer.conf_int(0.3).loc["x"])


def test_the_latest_fits_lie_around_the_true_line(trial, simulation_charts, layers):
    charts = simulation_charts(trial, "y ~ x", **PLAN)
    drawn = charts["sample"]
    (cloud,) = layers(charts["cloud"], Points, color="fit")
    (truth,) = layers(drawn, Line, color=dict(drawn.legend)["truth"])
    fits = layers(drawn, Line, color=dict(drawn.legend)["fit"])
    assert (drawn.x.label, drawn.y.label) == ("x", "y")
    assert_allclose(truth.x[[0, -1]], [trial.x.min(), trial.x.max()])
    assert_allclose(truth.y, TRUTH["Intercept"] + TRUTH["x"] * truth.x)
    assert_allclose([one.y for one in fits], cloud.x[-61:, None] + cloud.y[-61:, None] * truth.x)


def test_the_fits_of_a_distribution_lie_around_its_true_density(trial, simulation_charts, layers):
    charts = simulation_charts(trial, "time ~ gamma()", truth={"shape": 4, "rate": 0.5}, draws=3)
    drawn = charts["sample"]
    (cloud,) = layers(charts["cloud"], Points, color="fit")
    (truth,) = layers(drawn, Line, color="text")
    expected = stats.gamma.pdf(truth.x, cloud.x[:, None], scale=1 / cloud.y[:, None])
    assert (drawn.x.label, drawn.y.label) == ("time", "Density")
    assert_allclose(truth.y, stats.gamma.pdf(truth.x, 4, scale=2))
    assert_allclose([one.y for one in layers(drawn, Line, color="fit")], expected)


def test_the_variance_grows_with_noise_and_falls_with_rows(
    trial, simulation_charts, layers, segments
):
    drawn = simulation_charts(trial, "y ~ x", sweeps=True, **PLAN)["sweep"]
    factors = np.array([1.0, 2, 4, 8, 16])
    relative_error = np.sqrt(2 / (PLAN["draws"] - 1))
    assert (drawn.x.label, drawn.y.label) == ("Factor", "Variance of x")
    for label, power in (("σ² × factor", 1), ("N × factor", -1)):
        theory, bars = layers(drawn, Line, color=dict(drawn.legend)[label])
        (found,) = layers(drawn, Points, color=theory.color)
        expected = true_covariance(trial)[1, 1] * factors**power
        _, ends = segments(bars)
        assert_allclose([theory.x, found.x], [factors, factors])
        assert_allclose(theory.y, expected)
        assert_allclose(found.y, expected, rtol=4 * relative_error)
        # A bar reaches two standard errors to each side, and those are estimated too.
        assert_allclose(ends.mean(axis=1), found.y)
        assert_allclose((ends[:, 1] - found.y) / found.y, 2 * relative_error, rtol=0.3)


def test_a_comparison_draws_each_model_in_its_color(trial, comparison_chart, layers, row_points):
    models = ["decay ~ x", "decay ~ x + I(x*x)", "decay ~ I(1/x)"]
    drawn = comparison_chart(trial, models)
    assert (drawn.x.label, drawn.y.label) == ("x", "decay")
    assert_allclose(row_points(drawn)[["x", "y"]], trial[["x", "decay"]])
    for model in models:
        (curve,) = layers(drawn, Line, color=dict(drawn.legend)[model])
        assert_allclose(curve.y, smf.ols(model, trial).fit().predict(pd.DataFrame({"x": curve.x})))


def test_a_comparison_of_distributions_draws_each_density(trial, comparison_chart, layers):
    peers = {
        "time ~ normal()": stats.norm(*stats.norm.fit(trial.time)),
        "time ~ gamma()": stats.gamma(*stats.gamma.fit(trial.time, floc=0)),
    }
    drawn = comparison_chart(trial, list(peers))
    for model, peer in peers.items():
        (curve,) = layers(drawn, Line, color=dict(drawn.legend)[model])
        assert_allclose(curve.y, peer.pdf(curve.x), atol=1e-6)
