"""The Density, CDF, Q-Q and Each row plots, against scipy."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.mixture import GaussianMixture

from regstudio.charts.chart import Band, Inset, Line, Points

PEERS = {
    "time ~ normal()": lambda y: stats.norm(*stats.norm.fit(y)),
    "time ~ gamma()": lambda y: stats.gamma(*stats.gamma.fit(y, floc=0)),
    "time ~ lognormal()": lambda y: stats.lognorm(*stats.lognorm.fit(y, floc=0)),
    "time ~ gumbel()": lambda y: stats.gumbel_r(*stats.gumbel_r.fit(y)),
}


def repeated(data, column, weights):
    return np.repeat(data[column].to_numpy(), data.get(weights, 1))


def bars_of(band):
    """The edges and the heights of a histogram."""
    assert_allclose(band.low, 0)
    assert_allclose(band.high[::2], band.high[1::2])
    return np.append(band.x[::2], band.x[-1]), band.high[::2]


def height_of(stairs, x):
    """The height of a staircase between its steps."""
    return np.interp(x, stairs.x, stairs.y)


@pytest.mark.parametrize("weights", [None, "repeats"])
@pytest.mark.parametrize("model", PEERS)
def test_the_density_lies_over_a_histogram_of_unit_area(trial, chart, layers, model, weights):
    drawn = chart(trial, model, "density", {"weights": weights})
    (band,) = layers(drawn, Band)
    outline = layers(drawn, Line, color="data")[0]
    (curve,) = layers(drawn, Line, is_model=True)
    y = repeated(trial, "time", weights)
    edges, heights = bars_of(band)
    assert (drawn.x.label, drawn.y.label) == ("time", "Density")
    assert_allclose(edges[[0, -1]], [y.min(), y.max()])
    assert abs(edges[1] - edges[0] - 1) > 0.5, "The data must tell a density from a share."
    assert_allclose(heights, np.histogram(y, edges, density=True)[0])
    assert_allclose([outline.x[1:-1], outline.y[1:-1]], [band.x, band.high])
    assert_allclose(curve.y, PEERS[model](y).pdf(curve.x), atol=1e-6)


@pytest.mark.parametrize("weights", [None, "repeats"])
def test_a_normals_estimates_stand_beside_the_samples_mean_and_sd(trial, chart, layers, weights):
    options = {"weights": weights, "method": "newton", "start": {"mean": 9.0, "sd": 5.0}}
    y = repeated(trial, "time", weights)
    mean, sd = np.mean(y), np.std(y)
    for step, estimates in ((0, (9, 5)), (None, (mean, sd))):
        drawn = chart(trial, "time ~ normal()", "density", options, step=step, moments="on")
        (inset,) = layers(drawn, Inset)
        for (text, color), (center, reach) in zip(
            inset.lines, [(mean, sd), estimates], strict=True
        ):
            bar = layers(drawn, Line, color=color, width=2.2, is_model=False)[0]
            assert_allclose(bar.x[:2], [center - reach, center + reach])
            written = [float(number) for number in re.findall(r"[\d.]+", text)]
            assert_allclose(written, [center, reach], atol=0.001)
    assert not layers(chart(trial, "time ~ normal()", "density", moments="off"), Inset)


@pytest.mark.parametrize("mean", [4, 400], ids=["a bar for each count", "wider bars"])
def test_counts_have_probabilities_at_whole_numbers(chart, layers, mean):
    n = np.random.default_rng(0).poisson(mean, 90)
    drawn = chart({"n": n}, "n ~ poisson()", "density")
    (band,) = layers(drawn, Band)
    (curve,) = layers(drawn, Line, is_model=True)
    edges, heights = bars_of(band)
    assert drawn.y.label == "Probability"
    assert_allclose(edges % 1, 0.5)
    assert edges[0] < n.min() < n.max() < edges[-1]
    assert_allclose(heights, np.histogram(n, edges, density=True)[0])
    assert_allclose(curve.x % 1, 0)
    assert_allclose(curve.y, stats.poisson.pmf(curve.x, n.mean()), atol=1e-7)


def test_a_far_value_is_not_drawn_and_keeps_its_share(trial, chart, layers):
    trial.loc[0, "time"] = 1000
    drawn = chart(trial, "time ~ lognormal()", "density")
    edges, heights = bars_of(*layers(drawn, Band))
    assert heights @ np.diff(edges) == pytest.approx(79 / 80)
    assert "1 far value not drawn" in drawn.caption


def test_a_mixture_draws_each_weighted_component(chart, layers):
    random = np.random.default_rng(0)
    y = np.append(random.normal(0, 1, 60), random.normal(9, 2, 30))
    drawn = chart({"y": y}, "y ~ normal_mixture(2)", "density")
    (whole,) = layers(drawn, Line, is_model=True)
    oracle = GaussianMixture(
        2,
        tol=1e-12,
        reg_covar=0,
        init_params="random_from_data",
        means_init=[[0], [9]],
        random_state=0,
    ).fit(y[:, None])
    parts = oracle.weights_[:, None] * stats.norm.pdf(
        whole.x, oracle.means_, np.sqrt(oracle.covariances_[:, 0])
    )
    assert_allclose([one.y for one in layers(drawn, Line, dashed=True)], parts, atol=1e-5)
    assert_allclose(whole.y, parts.sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("weights", [None, "repeats"])
@pytest.mark.parametrize("model", PEERS)
def test_the_cdf_is_the_share_at_or_below(trial, chart, layers, model, weights):
    drawn = chart(trial, model, "cdf", {"weights": weights})
    (observed,) = layers(drawn, Line, color=dict(drawn.legend)["observed"])
    (curve,) = layers(drawn, Line, color=dict(drawn.legend)["fitted"])
    y = repeated(trial, "time", weights)
    around = np.append(y - 1e-9, y + 1e-9)
    assert (drawn.x.label, drawn.y.label) == ("time", "Share at or below")
    assert_allclose(height_of(observed, around), stats.ecdf(y).cdf.evaluate(around))
    assert_allclose(curve.y, PEERS[model](y).cdf(curve.x), atol=1e-6)


def test_the_cdf_of_counts_steps_at_each_whole_number(trial, chart, layers):
    drawn = chart(trial, "n ~ poisson()", "cdf")
    (observed,) = layers(drawn, Line, color="data")
    (curve,) = layers(drawn, Line, is_model=True)
    x = np.arange(trial.n.min(), trial.n.max(), 0.5) + 0.25
    assert_allclose(height_of(observed, x), stats.ecdf(trial.n).cdf.evaluate(x))
    assert_allclose(height_of(curve, x), stats.poisson.cdf(x, trial.n.mean()), atol=1e-6)


@pytest.mark.parametrize("model", PEERS)
def test_the_data_stand_over_the_fitted_quantiles(trial, chart, layers, row_points, model):
    drawn = chart(trial, model, "qq")
    (diagonal,) = layers(drawn, Line)
    shares = (stats.rankdata(trial.time) - 0.5) / len(trial)
    assert (drawn.x.label, drawn.y.label) == ("Fitted quantile", "time")
    assert_allclose(row_points(drawn).x, PEERS[model](trial.time).ppf(shares), atol=1e-4)
    assert_allclose(row_points(drawn).y, trial.time)
    assert_allclose(diagonal.y, diagonal.x)


def test_a_row_with_a_frequency_has_the_middle_rank_of_its_copies(trial, chart, row_points):
    drawn = chart(trial, "time ~ normal()", "qq", {"weights": "repeats"})
    y = repeated(trial, "time", "repeats")
    shares = (stats.rankdata(y)[trial.repeats.cumsum() - 1] - 0.5) / len(y)
    assert_allclose(row_points(drawn).x, stats.norm.ppf(shares, y.mean(), y.std()), atol=1e-4)


def test_the_quantiles_of_counts_are_counts(trial, chart, layers):
    (points,) = layers(chart(trial, "n ~ poisson()", "qq"), Points)
    assert_allclose(points.x, stats.poisson.ppf((np.arange(80) + 0.5) / 80, trial.n.mean()))
    assert_allclose(points.y, np.sort(trial.n))


def test_during_a_descent_the_distribution_is_that_of_the_step(trial, chart, layers):
    options = {"method": "gd", "start": {"mean": 8, "sd": 9}, "max_steps": 5}
    model = "time ~ normal()"
    start = stats.norm(8, 9)
    (density,) = layers(chart(trial, model, "density", options, step=0), Line, is_model=True)
    (cdf,) = layers(chart(trial, model, "cdf", options, step=0), Line, is_model=True)
    (points,) = layers(chart(trial, model, "qq", options, step=0), Points)
    assert_allclose(density.y, start.pdf(density.x))
    assert_allclose(cdf.y, start.cdf(cdf.x))
    assert_allclose(points.x, start.ppf((np.arange(80) + 0.5) / 80))


@pytest.mark.parametrize(("against", "label"), [("column:time", "time"), ("row", "Row")])
def test_each_row_has_its_log_density(trial, chart, row_points, against, label):
    drawn = chart(trial, "time ~ gamma()", "rows", x=against)
    oracle = PEERS["time ~ gamma()"](trial.time)
    assert (drawn.x.label, drawn.y.label) == (label, "Log-likelihood")
    assert_allclose(row_points(drawn).x, trial.index + 1 if against == "row" else trial.time)
    assert_allclose(row_points(drawn).y, oracle.logpdf(trial.time), atol=1e-5)


def test_each_row_of_a_typed_likelihood_has_its_own_term(trial, chart, row_points):
    drawn = chart(trial, "log_likelihood = log(r) - r*time", "rows")
    expected = stats.expon.logpdf(trial.time, scale=trial.time.mean())
    assert_allclose(row_points(drawn)[["x", "y"]].T, [trial.time, expected], atol=1e-5)
