"""The Residuals, Normal Q-Q and Leverage plots, against statsmodels and scipy."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, stats

from regstudio.charts.chart import Label, Line

WEIGHTINGS = [{}, {"weights": "w"}, {"sigma": "w"}]


def influence_of(data, options):
    """The leverages and standardized residuals of `y ~ x + z`, from its whitened rows."""
    roots = np.ones(len(data))
    if "weights" in options:
        roots = np.sqrt(data.w.to_numpy())
    if "sigma" in options:
        roots = 1 / data.w.to_numpy()
    design = sm.add_constant(data[["x", "z"]].to_numpy())
    oracle = sm.OLS(roots * data.y.to_numpy(), roots[:, None] * design).fit()
    influence = oracle.get_influence()
    if "sigma" in options:
        return influence.hat_matrix_diag, oracle.resid / np.sqrt(1 - influence.hat_matrix_diag)
    return influence.hat_matrix_diag, influence.resid_studentized_internal


@pytest.mark.parametrize("log_x", ["off", "on"])
@pytest.mark.parametrize(
    ("against", "label"), [("fitted", "Fitted y"), ("row", "Row"), ("column:w", "w")]
)
def test_residuals_are_observed_minus_fitted(trial, chart, row_points, against, label, log_x):
    drawn = chart(trial, "y ~ x + z", "residuals", x=against, log_x=log_x)
    oracle = smf.ols("y ~ x + z", trial).fit()
    along = {"fitted": oracle.fittedvalues, "row": trial.index + 1, "column:w": trial.w}
    assert (drawn.x.label, drawn.y.label) == (label, "Residual")
    assert (drawn.x.log, drawn.y.log) == (log_x == "on", False)
    assert_allclose(row_points(drawn)[["x", "y"]].T, [along[against], oracle.resid])


def test_each_stem_runs_from_the_zero_line_to_its_residual(trial, chart, layers, segments):
    drawn = chart(trial, "y ~ x", "residuals")
    (zero,) = layers(drawn, Line, color="guide")
    (stems,) = layers(drawn, Line, color="data")
    x, y = segments(stems)
    assert_allclose(zero.y, 0)
    assert_allclose(x.T, [trial.x, trial.x])
    assert_allclose(y.T, [np.zeros(80), smf.ols("y ~ x", trial).fit().resid])


@pytest.mark.parametrize(
    ("option", "power", "label"),
    [("weights", 1, "Weighted residual"), ("sigma", -2, "Residual / σ")],
)
def test_residuals_are_scaled_by_their_weights(trial, chart, row_points, option, power, label):
    drawn = chart(trial, "y ~ x", "residuals", {option: "w"})
    oracle = smf.wls("y ~ x", trial, weights=trial.w**power).fit()
    assert drawn.y.label == label
    assert_allclose(row_points(drawn).y, oracle.wresid)


@pytest.mark.parametrize("weights", [None, "repeats"])
@pytest.mark.parametrize(
    ("model", "family", "peer"),
    [("hit ~ x", "binomial", sm.families.Binomial), ("n ~ x", "poisson", sm.families.Poisson)],
)
def test_counts_have_pearson_residuals(trial, chart, row_points, model, family, peer, weights):
    drawn = chart(trial, model, "residuals", {"family": family, "weights": weights}, x="fitted")
    oracle = smf.glm(model, trial, family=peer(), var_weights=trial.get(weights)).fit()
    assert drawn.y.label == "Pearson residual"
    assert_allclose(row_points(drawn).x, oracle.fittedvalues, atol=1e-5)
    assert_allclose(row_points(drawn).y, oracle.resid_pearson, atol=1e-5)


def test_an_equation_has_the_residuals_of_its_curve(trial, chart, row_points):
    drawn = chart(trial, "decay = a*exp(-k*x)", "residuals")
    (a, k), _ = optimize.curve_fit(
        lambda x, a, k: a * np.exp(-k * x), trial.x, trial.decay, [9, 0.4]
    )
    assert_allclose(row_points(drawn).y, trial.decay - a * np.exp(-k * trial.x), atol=1e-5)


def test_during_a_descent_the_residuals_are_of_the_step(trial, chart, row_points, descent, descend):
    drawn = chart(trial, "y ~ x", "residuals", descent, step=2)
    path, _ = descend(trial, descent)
    assert_allclose(row_points(drawn).y, trial.y - path[2, 0] - path[2, 1] * trial.x)


@pytest.mark.parametrize("options", WEIGHTINGS)
@pytest.mark.parametrize(("count", "offset"), [(80, 1 / 2), (10, 3 / 8)])
def test_standardized_residuals_stand_over_normal_quantiles(
    trial, chart, layers, row_points, options, count, offset
):
    """The plotting positions are those of R's `ppoints`."""
    data = trial[:count]
    drawn = chart(data, "y ~ x + z", "quantiles", options)
    (diagonal,) = layers(drawn, Line)
    _, residuals = influence_of(data, options)
    points = row_points(drawn)
    assert (drawn.x.label, drawn.y.label) == ("Normal quantile", "Residual (SDs)")
    assert_allclose(points.y, residuals)
    assert_allclose(
        points.x.iloc[np.argsort(residuals)], sm.ProbPlot(residuals, a=offset).theoretical_quantiles
    )
    assert_allclose(diagonal.y, diagonal.x)


def test_the_drawn_rows_of_a_large_sample_are_ranked_among_all(chart, row_points):
    y = np.random.default_rng(0).normal(size=6000)
    points = row_points(chart({"y": y}, "y ~ 1", "quantiles"))
    assert len(points) < len(y)
    assert_allclose(points.x, stats.norm.ppf((stats.rankdata(y) - 0.5) / len(y))[points.index])
    assert_allclose(points.y, stats.zscore(y)[points.index])


@pytest.mark.parametrize("options", WEIGHTINGS)
def test_standardized_residuals_stand_over_leverages(trial, chart, row_points, options):
    drawn = chart(trial, "y ~ x + z", "leverage", options)
    assert (drawn.x.label, drawn.y.label) == ("Leverage", "Residual (SDs)")
    assert_allclose(row_points(drawn)[["x", "y"]].T, influence_of(trial, options))


@pytest.mark.parametrize("model", ["y ~ x", "y ~ x + z + g"])
def test_the_contours_are_at_cooks_distances_of_a_half_and_one(trial, chart, layers, model):
    drawn = chart(trial, model, "leverage")
    influence = smf.ols(model, trial).fit().get_influence()

    def effect(leverage, residual):
        return residual * np.abs(residual) * leverage / (1 - leverage)

    # Cook's distance is a multiple of the effect, and any row of the oracle gives the factor.
    first = effect(influence.hat_matrix_diag[0], influence.resid_studentized_internal[0])
    factor = influence.cooks_distance[0][0] / abs(first)
    signed = [factor * effect(one.x, one.y) for one in layers(drawn, Line, dashed=True)]
    assert_allclose(np.sort(signed, axis=0).T, [[-1, -0.5, 0.5, 1]] * len(signed[0]))
    assert "Cook's distance 0.5 and 1" in drawn.caption


def test_the_most_influential_rows_are_labeled_with_their_numbers(trial, chart, layers):
    labels = layers(chart(trial, "y ~ x + z", "leverage"), Label)
    distances, _ = smf.ols("y ~ x + z", trial).fit().get_influence().cooks_distance
    worst = np.argsort(-distances)[:3]
    rows = [int(label.text) - 1 for label in labels]
    assert rows[0] == worst[0]
    assert set(rows) <= set(worst)
    assert_allclose([(one.x, one.y) for one in labels], np.transpose(influence_of(trial, {}))[rows])
