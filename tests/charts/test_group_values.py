"""The plots of a fit by groups, against the oracle's fit of each group."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from sklearn import metrics

from regstudio.charts.chart import Band, Line, Points

BY_GROUP = {"by": "g"}


def groups_of(chart, data):
    """The rows and the color of each group, by the legend."""
    assert [label for label, _ in chart.legend] == ["a", "b", "c"]
    return [(data[data.g == label], color) for label, color in chart.legend]


def test_each_group_has_its_own_line_and_band(trial, chart, layers, row_points):
    drawn = chart(trial, "y ~ x", "fit", BY_GROUP)
    points = row_points(drawn)
    for rows, color in groups_of(drawn, trial):
        (curve,) = layers(drawn, Line, color=color)
        (band,) = layers(drawn, Band, color=color)
        prediction = smf.ols("y ~ x", rows).fit().get_prediction(pd.DataFrame({"x": curve.x}))
        assert_allclose(points[points.color == color][["x", "y"]], rows[["x", "y"]])
        assert_allclose(curve.y, prediction.predicted_mean)
        assert_allclose([band.low, band.high], prediction.conf_int().T)


def test_groups_that_share_a_slope_have_the_bands_of_one_fit(trial, chart, layers):
    drawn = chart(trial, "y ~ x", "fit", {**BY_GROUP, "shared": ("x",)})
    oracle = smf.ols("y ~ x + g", trial).fit()
    for rows, color in groups_of(drawn, trial):
        (curve,) = layers(drawn, Line, color=color)
        (band,) = layers(drawn, Band, color=color)
        prediction = oracle.get_prediction(pd.DataFrame({"x": curve.x, "g": rows.g.iloc[0]}))
        assert_allclose(curve.y, prediction.predicted_mean)
        assert_allclose([band.low, band.high], prediction.conf_int().T)


def test_each_group_has_its_own_residuals(trial, chart, row_points):
    drawn = chart(trial, "y ~ x", "residuals", BY_GROUP)
    points = row_points(drawn)
    for rows, color in groups_of(drawn, trial):
        own = points[points.color == color]
        assert_allclose([own.x, own.y], [rows.x, smf.ols("y ~ x", rows).fit().resid])


def test_each_group_is_standardized_and_ranked_by_itself(trial, chart, row_points):
    drawn = chart(trial, "y ~ x", "quantiles", BY_GROUP)
    points = row_points(drawn)
    for rows, color in groups_of(drawn, trial):
        own = points[points.color == color]
        residuals = smf.ols("y ~ x", rows).fit().get_influence().resid_studentized_internal
        scores = stats.norm.ppf((stats.rankdata(residuals) - 0.5) / len(rows))
        assert_allclose([own.x, own.y], [scores, residuals], atol=1e-9)


def test_each_group_has_its_own_roc_curve(trial, chart, layers):
    drawn = chart(trial, "hit ~ x", "roc", {**BY_GROUP, "family": "binomial"})
    for rows, color in groups_of(drawn, trial):
        (curve,) = layers(drawn, Line, color=color)
        chances = smf.logit("hit ~ x", rows).fit(disp=False).predict()
        false, true, _ = metrics.roc_curve(rows.hit, chances, drop_intermediate=False)
        assert_allclose([curve.x, curve.y], [false, true])


@pytest.mark.parametrize("shared", [(), ("sd",)])
def test_each_group_has_its_own_distribution(trial, chart, layers, shared):
    options = {**BY_GROUP, "shared": shared}
    densities = chart(trial, "time ~ normal()", "density", options)
    cdfs = chart(trial, "time ~ normal()", "cdf", options)
    quantiles = chart(trial, "time ~ normal()", "qq", options)
    pooled = np.std(trial.time - trial.groupby("g").time.transform("mean"))
    for rows, color in groups_of(densities, trial):
        oracle = stats.norm(rows.time.mean(), pooled if shared else np.std(rows.time))
        (density,) = layers(densities, Line, color=color, is_model=True)
        (bars,) = layers(densities, Band, color=color)
        (cdf,) = layers(cdfs, Line, color=color, is_model=True)
        (points,) = layers(quantiles, Points, color=color)
        shares = (np.arange(len(rows)) + 0.5) / len(rows)
        assert_allclose(density.y, oracle.pdf(density.x), atol=1e-6)
        assert_allclose(bars.high[::2], np.histogram(rows.time, np.unique(bars.x), density=True)[0])
        assert_allclose(cdf.y, oracle.cdf(cdf.x), atol=1e-6)
        assert_allclose([points.x, points.y], [oracle.ppf(shares), np.sort(rows.time)], atol=1e-4)


@pytest.mark.parametrize("group", ["a", "c"])
def test_other_plots_show_the_group_in_focus(trial, chart, layers, row_points, group):
    estimates = chart(trial, "y ~ x", "estimates", BY_GROUP, group=group)
    leverage = chart(trial, "y ~ x", "leverage", BY_GROUP, group=group)
    (slope,) = layers(estimates, Points)
    oracle = smf.ols("y ~ x", trial[trial.g == group]).fit()
    assert estimates.caption.startswith(f"g: {group}")
    assert_allclose(slope.x, oracle.params.x)
    assert list(row_points(leverage).index) == list(oracle.resid.index)
    assert_allclose(row_points(leverage).x, oracle.get_influence().hat_matrix_diag)


def test_a_group_with_no_residuals_to_judge_leaves_the_others_their_quantiles(
    trial, chart, row_points
):
    trial.loc[trial.g == "b", "y"] = 2 * trial.x
    drawn = chart(trial, "y ~ x", "quantiles", BY_GROUP)
    assert [label for label, _ in drawn.legend] == ["a", "c"]
    assert "No such plot for b" in drawn.caption
    assert list(row_points(drawn).index) == list(trial.index[trial.g != "b"])
