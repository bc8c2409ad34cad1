"""The Estimates and Profile plots, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, stats

from regstudio.charts.chart import Line, Points

PEERS = [
    ("y ~ x + z", {}, lambda model, data: smf.ols(model, data).fit()),
    ("y ~ x + z", {"level": 0.8}, lambda model, data: smf.ols(model, data).fit()),
    ("y ~ x + z", {"weights": "w"}, lambda model, data: smf.wls(model, data, weights=data.w).fit()),
    (
        "y ~ x + z",
        {"sigma": "w"},
        lambda model, data: smf.wls(model, data, weights=data.w**-2).fit(cov_type="fixed scale"),
    ),
    (
        "y ~ x + z",
        {"covariance": "hc3"},
        lambda model, data: smf.ols(model, data).fit(cov_type="HC3", use_t=True),
    ),
    ("hit ~ x + z", {"family": "binomial"}, lambda model, data: smf.logit(model, data).fit(disp=0)),
    ("n ~ x + z", {"family": "poisson"}, lambda model, data: smf.poisson(model, data).fit(disp=0)),
]


def decay(x, a, k):
    return a * np.exp(-k * x)


def decay_profile(data, rates):
    """The root of the F statistic against each rate of `decay`, with its height refitted."""
    best, _ = optimize.curve_fit(decay, data.x, data.decay, [9, 0.4], xtol=1e-12, ftol=1e-12)
    least = np.sum((data.decay - decay(data.x, *best)) ** 2)
    rss = [np.linalg.lstsq(np.exp(-k * data[["x"]]), data.decay)[1][0] for k in rates]
    return np.sqrt(np.abs(np.array(rss) - least) / (least / (len(data) - 2)))


@pytest.fixture
def profile_lines(layers):
    """The profile, Wald's approximation of it, and the cutoff."""

    def split(chart):
        (profile,) = layers(chart, Line, color="fit")
        (wald,) = layers(chart, Line, dashed=True)
        (cutoff,) = layers(chart, Line, color="guide", dashed=False)
        assert min(profile.y[0], profile.y[-1]) > cutoff.y[0], "It must cross on both sides."
        return profile, wald, cutoff

    return split


@pytest.mark.parametrize(("model", "options", "peer"), PEERS)
def test_each_estimate_has_its_interval(trial, chart, layers, segments, model, options, peer):
    drawn = chart(trial, model, "estimates", options, intercept="on")
    (points,) = layers(drawn, Points)
    (intervals,) = layers(drawn, Line, color="fit")
    oracle = peer(model, trial)
    level = options.get("level", 0.95)
    names = list(drawn.y.categories)
    x, y = segments(intervals)
    assert drawn.x.label == "Estimate"
    assert names == ["z", "x", "Intercept"]
    assert_allclose([points.y, *y.T], [[0, 1, 2]] * 3)
    assert_allclose(points.x, oracle.params[names], atol=1e-5)
    assert_allclose(x, oracle.conf_int(1 - level).loc[names], atol=1e-5)
    assert drawn.caption == f"{level:.0%} intervals"


def test_the_intercept_is_left_out_at_first(trial, chart, layers):
    drawn = chart(trial, "y ~ x + z", "estimates")
    (points,) = layers(drawn, Points)
    (zero,) = layers(drawn, Line, color="guide")
    assert drawn.y.categories == ("z", "x")
    assert_allclose(points.x, smf.ols("y ~ x + z", trial).fit().params[["z", "x"]])
    assert_allclose(zero.x, 0)


def test_a_profile_interval_ends_where_the_f_test_rejects(trial, chart, layers, segments):
    drawn = chart(trial, "decay = a*exp(-k*x)", "estimates", {"intervals": "profile"})
    x, _ = segments(*layers(drawn, Line, color="fit"))
    low, high = x[drawn.y.categories.index("k")]
    assert low < high
    assert_allclose(decay_profile(trial, [low, high]), stats.t.ppf(0.975, 78), rtol=1e-5)


def test_during_a_descent_the_estimates_are_of_the_step(trial, chart, layers, descent, descend):
    drawn = chart(trial, "y ~ x", "estimates", descent, step=4, intercept="on")
    (points,) = layers(drawn, Points)
    path, _ = descend(trial, descent)
    assert_allclose(points.x, path[4, ::-1])
    assert not layers(drawn, Line, color="fit")


@pytest.mark.parametrize(("name", "level"), [("x", 0.95), ("Intercept", 0.8)])
def test_a_linear_profile_is_the_t_statistic(trial, chart, profile_lines, name, level):
    drawn = chart(trial, "y ~ x + z", "profile", {"level": level}, x=name)
    profile, wald, cutoff = profile_lines(drawn)
    oracle = smf.ols("y ~ x + z", trial).fit()
    assert (drawn.x.label, drawn.y.label) == (name, "Distance from the best fit")
    for line in (profile, wald):
        assert_allclose(line.y, np.abs(line.x - oracle.params[name]) / oracle.bse[name], atol=1e-5)
    assert_allclose(cutoff.y, stats.t.ppf((1 + level) / 2, oracle.df_resid))
    assert f"{level:.0%} cutoff" in drawn.caption


def test_the_profile_of_an_equation_is_the_root_of_f(trial, chart, profile_lines):
    profile, wald, cutoff = profile_lines(chart(trial, "decay = a*exp(-k*x)", "profile", x="k"))
    (_, k), covariance = optimize.curve_fit(decay, trial.x, trial.decay, [9, 0.4])
    assert_allclose(profile.y, decay_profile(trial, profile.x), atol=1e-3)
    assert_allclose(wald.y, np.abs(wald.x - k) / np.sqrt(covariance[1, 1]), atol=1e-3)
    assert_allclose(cutoff.y, stats.t.ppf(0.975, 78))


def test_the_profile_of_a_likelihood_is_the_root_of_the_deviance(trial, chart, profile_lines):
    drawn = chart(trial, "hit ~ x", "profile", {"family": "binomial"}, x="x")
    profile, _, cutoff = profile_lines(drawn)
    family = sm.families.Binomial()
    least = smf.glm("hit ~ x", trial, family=family).fit().deviance
    deviances = [
        sm.GLM(trial.hit, np.ones(80), family, offset=slope * trial.x).fit().deviance
        for slope in profile.x[::3]
    ]
    assert_allclose(profile.y[::3] ** 2, np.array(deviances) - least, atol=1e-4)
    assert_allclose(cutoff.y**2, stats.chi2.ppf(0.95, 1))


def test_the_profile_of_sigma_is_the_root_of_the_likelihood_ratio(trial, chart, profile_lines):
    profile, _, _ = profile_lines(chart(trial, "y ~ x", "profile", {"method": "mle"}, x="sigma"))
    oracle = smf.ols("y ~ x", trial).fit()
    likelihoods = stats.norm.logpdf(oracle.resid, scale=profile.x[:, None]).sum(axis=1)
    assert_allclose(profile.y**2, 2 * (oracle.llf - likelihoods), atol=1e-5)


@pytest.mark.parametrize(
    ("options", "reason"),
    [({"fix": {"x": 9}}, "x is fixed"), ({"bounds": {"x": (9, None)}}, "x is at a bound")],
)
def test_a_parameter_that_is_held_says_why_it_has_no_profile(chart, trial, options, reason):
    with pytest.raises(AssertionError, match=reason):  # the fixture asserts that there is a plot
        chart(trial, "y ~ x + z", "profile", options, x="x")


@pytest.mark.parametrize(("plot", "option"), [("surface", "x"), ("slice", "along")])
def test_a_parameter_that_runs_off_has_no_axis(chart, plot, option):
    rows = pd.DataFrame({"y": [1.0, 2.0, 4.0], "x": [1.0, 2.0, 4.0]})  # the fit is exact
    options = {"family": "weibull", "start": {"Intercept": 0, "log(x)": 1, "shape": 1e307}}
    with pytest.raises(AssertionError, match="runs off"):
        chart(rows, "Surv(y, 1) ~ log(x)", plot, options, **{option: "shape"})
