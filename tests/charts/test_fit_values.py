"""The Fit plot: its points, curves, bands and bars, against statsmodels and scipy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

from regstudio.charts.chart import Band, Line, Points


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_a_line_has_its_rows_its_curve_and_both_bands(trial, chart, layers, row_points, level):
    drawn = chart(trial, "y ~ x", "fit", {"level": level}, prediction="on")
    (curve,) = layers(drawn, Line, is_model=True)
    (band,) = layers(drawn, Band)
    low, high = layers(drawn, Line, dashed=True)
    prediction = smf.ols("y ~ x", trial).fit().get_prediction(pd.DataFrame({"x": curve.x}))
    assert (drawn.x.label, drawn.y.label) == ("x", "y")
    assert_allclose(row_points(drawn)[["x", "y"]], trial[["x", "y"]])
    assert_allclose(curve.x[[0, -1]], [trial.x.min(), trial.x.max()])
    assert_allclose([band.x, low.x, high.x], [curve.x] * 3)
    assert_allclose(curve.y, prediction.predicted_mean)
    assert_allclose([band.low, band.high], prediction.conf_int(alpha=1 - level).T)
    assert_allclose([low.y, high.y], prediction.conf_int(obs=True, alpha=1 - level).T)


def test_a_band_that_is_off_is_not_drawn(trial, chart, layers):
    drawn = chart(trial, "y ~ x", "fit", confidence="off")
    assert not layers(drawn, Band)
    assert not layers(drawn, Line, dashed=True)


@pytest.mark.parametrize(
    ("options", "covariance"), [({"weights": "w"}, "nonrobust"), ({"covariance": "hc3"}, "HC3")]
)
def test_the_band_follows_weights_and_robust_errors(trial, chart, layers, options, covariance):
    (band,) = layers(chart(trial, "y ~ x", "fit", options), Band)
    weights = trial.w if "weights" in options else 1.0
    oracle = smf.wls("y ~ x", trial, weights=weights).fit(cov_type=covariance, use_t=True)
    prediction = oracle.get_prediction(pd.DataFrame({"x": band.x}))
    assert_allclose([band.low, band.high], prediction.conf_int().T)


def test_known_sigmas_give_error_bars_and_an_unscaled_band(trial, chart, layers, segments):
    drawn = chart(trial, "y ~ x", "fit", {"sigma": "w"})
    (bars,) = layers(drawn, Line, color="data")
    (band,) = layers(drawn, Band)
    oracle = smf.wls("y ~ x", trial, weights=trial.w**-2).fit(cov_type="fixed scale")
    x, y = segments(bars)
    assert_allclose(x.T, [trial.x, trial.x])
    assert_allclose(y.T, [trial.y - trial.w, trial.y + trial.w])
    prediction = oracle.get_prediction(pd.DataFrame({"x": band.x}))
    assert_allclose([band.low, band.high], prediction.conf_int().T)


def test_an_equation_has_the_band_of_the_delta_method(trial, chart, layers):
    drawn = chart(trial, "decay = a*exp(-k*x)", "fit")
    (curve,) = layers(drawn, Line, is_model=True)
    (band,) = layers(drawn, Band)
    (a, k), covariance = optimize.curve_fit(
        lambda x, a, k: a * np.exp(-k * x), trial.x, trial.decay, [9, 0.4]
    )
    mean = a * np.exp(-k * curve.x)
    jacobian = np.column_stack([mean / a, -curve.x * mean])
    reach = stats.t.ppf(0.975, 78) * np.sqrt(np.diag(jacobian @ covariance @ jacobian.T))
    assert_allclose([curve.y, band.low, band.high], [mean, mean - reach, mean + reach], rtol=1e-4)


def test_a_sum_of_library_curves_draws_each_by_itself(trial, chart, layers):
    def peak(x, height, center, width):
        return height * np.exp(-(((x - center) / width) ** 2) / 2)

    trial["y"] = peak(trial.x, 12, 5, 1) + trial.w
    drawn = chart(trial, "y = gaussian(x) + constant(x)", "fit")
    (whole,) = layers(drawn, Line, is_model=True)
    bump, floor = layers(drawn, Line, dashed=True)
    (*shape, level), _ = optimize.curve_fit(
        lambda x, a, m, s, c: peak(x, a, m, s) + c, trial.x, trial.y, [12, 5, 1, 1]
    )
    assert_allclose(bump.y, peak(bump.x, *shape), atol=1e-4)
    assert_allclose(floor.y, level, atol=1e-4)
    assert_allclose(whole.y, peak(whole.x, *shape) + level, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "family", "peer", "label"),
    [
        ("hit ~ x", "binomial", sm.families.Binomial, "P(hit = 1)"),
        ("n ~ x", "poisson", sm.families.Poisson, "n"),
    ],
)
def test_a_band_passes_through_the_link(trial, chart, layers, model, family, peer, label):
    drawn = chart(trial, model, "fit", {"family": family})
    (curve,) = layers(drawn, Line, is_model=True)
    (band,) = layers(drawn, Band)
    prediction = (
        smf.glm(model, trial, family=peer()).fit().get_prediction(pd.DataFrame({"x": curve.x}))
    )
    assert (drawn.x.label, drawn.y.label) == ("x", label)
    assert_allclose(curve.y, prediction.predicted_mean, rtol=1e-5)
    assert_allclose([band.low, band.high], prediction.conf_int().T, rtol=1e-4)


def test_student_t_noise_draws_the_line_of_greatest_likelihood(trial, chart, layers):
    drawn = chart(trial, "wild ~ x", "fit", {"family": "student-t", "fix": {"df": 3}})
    (curve,) = layers(drawn, Line, is_model=True)
    x, y = trial[["x", "wild"]].to_numpy().T
    best = optimize.minimize(
        lambda p: -stats.t.logpdf(y, 3, p[0] + p[1] * x, np.exp(p[2])).sum(), [1, 2, 0]
    )
    assert_allclose(curve.y, best.x[0] + best.x[1] * curve.x, rtol=1e-4)


def test_each_level_has_a_curve_with_the_rest_at_their_means(trial, chart, layers, row_points):
    drawn = chart(trial, "y ~ x*g + z", "fit", x="column:x")
    oracle = smf.ols("y ~ x*g + z", trial).fit()
    assert list(row_points(drawn).color) == list(trial.g.map(dict(drawn.legend)))
    for level, color in drawn.legend:
        (curve,) = layers(drawn, Line, color=color)
        (band,) = layers(drawn, Band, color=color)
        rows = pd.DataFrame({"x": curve.x, "z": trial.z.mean(), "g": level})
        assert_allclose(curve.x[[0, -1]], trial.x[trial.g == level].agg(["min", "max"]))
        assert_allclose(curve.y, oracle.predict(rows))
        assert_allclose([band.low, band.high], oracle.get_prediction(rows).conf_int().T)


def test_along_a_category_each_level_has_a_bar_at_its_mean(trial, chart, layers, segments):
    drawn = chart(trial, "y ~ g", "fit")
    (bars,) = layers(drawn, Line, is_model=True)
    x, y = segments(bars)
    assert drawn.x.categories == ("a", "b", "c")
    assert_allclose(x.mean(axis=1), [0, 1, 2], atol=1e-12)
    assert_allclose(y.T, [trial.groupby("g").y.mean()] * 2)


def test_with_several_predictors_observed_stands_over_fitted(trial, chart, layers, row_points):
    drawn = chart(trial, "y ~ x + z", "fit")
    (diagonal,) = layers(drawn, Line)
    assert (drawn.x.label, drawn.y.label) == ("Fitted y", "Observed y")
    assert_allclose(row_points(drawn).x, smf.ols("y ~ x + z", trial).fit().fittedvalues)
    assert_allclose(row_points(drawn).y, trial.y)
    assert_allclose(diagonal.y, diagonal.x)


@pytest.mark.parametrize(
    ("link", "peer", "inverse"),
    [("logit", smf.logit, special.expit), ("probit", smf.probit, special.ndtr)],
)
def test_two_classes_lie_along_the_link(trial, chart, layers, row_points, link, peer, inverse):
    drawn = chart(trial, "hit ~ x + z", "fit", {"family": "binomial", "link": link})
    (sigmoid,) = layers(drawn, Line)
    scores = peer("hit ~ x + z", trial).fit(disp=False).fittedvalues
    assert link in drawn.x.label
    assert drawn.y.label == "P(hit = 1)"
    assert_allclose(row_points(drawn).x, scores, atol=1e-5)
    assert_allclose(row_points(drawn).y, trial.hit)
    assert_allclose(sigmoid.y, inverse(sigmoid.x))


@pytest.mark.parametrize("against", ["column:x", "fitted"])
@pytest.mark.parametrize(("log_x", "log_y"), [("on", "off"), ("off", "on")])
def test_a_log_axis_changes_no_value(trial, chart, row_points, against, log_x, log_y):
    drawn = chart(trial, "y ~ x", "fit", x=against, log_x=log_x, log_y=log_y)
    x = smf.ols("y ~ x", trial).fit().fittedvalues if against == "fitted" else trial.x
    assert (drawn.x.log, drawn.y.log) == (log_x == "on", log_y == "on")
    assert_allclose(row_points(drawn)[["x", "y"]].T, [x, trial.y])


def test_a_curve_on_a_log_axis_is_evenly_spaced_on_it(trial, chart, layers):
    (curve,) = layers(chart(trial, "y ~ x", "fit", log_x="on"), Line, is_model=True)
    assert_allclose(curve.x, np.geomspace(trial.x.min(), trial.x.max(), len(curve.x)))
    assert_allclose(curve.y, np.polyval(np.polyfit(trial.x, trial.y, 1), curve.x))


@pytest.mark.parametrize(("kind", "spread"), [("SD", "std"), ("SEM", "sem")])
def test_replicates_are_the_means_of_each_group(trial, chart, layers, segments, kind, spread):
    trial["x"] = np.ceil(trial.x / 3)
    drawn = chart(trial, "y ~ x + g", "fit", replicates=kind)
    assert len(drawn.legend) == 3
    for level, color in drawn.legend:
        cells = trial[trial.g == level].groupby("x").y.agg(["mean", spread])
        (means,) = [one for one in layers(drawn, Points, color=color) if one.rows is None]
        (bars,) = layers(drawn, Line, color=color, is_model=False)
        x, y = segments(bars)
        assert_allclose([means.x, *x.T], [cells.index] * 3)
        assert_allclose(means.y, cells["mean"])
        assert_allclose(y.T, [cells["mean"] - cells[spread], cells["mean"] + cells[spread]])


def test_a_replicate_counts_as_often_as_its_frequency(trial, chart, layers, segments):
    trial["x"] = np.ceil(trial.x / 3)
    request = {"family": "poisson", "weights": "repeats"}
    drawn = chart(trial, "n ~ x", "fit", request, replicates="SEM")
    cells = trial.loc[trial.index.repeat(trial.repeats)].groupby("x").n.agg(["mean", "sem"])
    (bars,) = layers(drawn, Line, is_model=False)
    _, y = segments(bars)
    assert_allclose(y.T, [cells["mean"] - cells["sem"], cells["mean"] + cells["sem"]])


def test_rows_that_are_left_out_are_hollow_and_move_nothing(trial, chart, layers, row_points):
    drawn = chart(trial, "y ~ x", "fit", {"where": "z < 3"})
    (curve,) = layers(drawn, Line, is_model=True)
    kept = trial[trial.z < 3]
    assert_allclose(row_points(drawn)[["x", "y"]], kept[["x", "y"]])
    assert_allclose(row_points(drawn, hollow=True)[["x", "y"]], trial.drop(kept.index)[["x", "y"]])
    assert_allclose(curve.y, np.polyval(np.polyfit(kept.x, kept.y, 1), curve.x))


def test_during_a_descent_the_curve_is_that_of_the_step(trial, chart, layers, descent, descend):
    drawn = chart(trial, "y ~ x", "fit", descent, step=3)
    (curve,) = layers(drawn, Line, is_model=True)
    path, _ = descend(trial, descent)
    assert_allclose(curve.y, path[3, 0] + path[3, 1] * curve.x)
    assert not layers(drawn, Band)
