"""The Loss slice plot, against losses and minima computed in numpy and scipy."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, special

from regstudio.charts.chart import LabelSet, Line, Points


def mse(scores, hit):
    return np.mean((hit - special.expit(scores)) ** 2, axis=-1)


def minus_log_likelihood(scores, hit):
    return -special.log_expit(np.where(hit, scores, -scores)).mean(axis=-1)


def minimum(loss, design, hit):
    start = np.zeros(design.shape[1])
    return optimize.minimize(lambda theta: loss(design @ theta, hit), start, tol=1e-10).x


@pytest.mark.parametrize("loss", ["mse", "likelihood"])
def test_both_losses_of_a_sigmoid_are_cut_through_their_own_minima(trial, chart, layers, loss):
    options = {"family": "binomial", "loss": loss, "method": "gd"}
    options["start"] = {"Intercept": 1.0, "x": -0.3}
    drawn = chart(trial, "hit ~ x", "slice", options, step=0)
    design = np.column_stack([np.ones(80), trial.x])
    hit = trial.hit.to_numpy()
    losses = [mse, minus_log_likelihood][:: 1 if loss == "mse" else -1]
    curves = layers(drawn, Line, width=2.2)
    crosses = layers(drawn, Points, symbol="cross")
    (now,) = layers(drawn, Points, color="path")
    assert drawn.x.label == "Steepness: x coefficient"
    assert_allclose(now.x, -0.3)
    for value, curve, cross, height in zip(losses, curves, crosses, now.y, strict=True):
        best = minimum(value, design, hit)
        scores = design @ best / best[1]
        assert_allclose(curve.y, value(np.outer(curve.x, scores), hit), rtol=1e-4)
        assert_allclose([*cross.x, *cross.y], [best[1], value(design @ best, hit)], rtol=1e-4)
        assert height == pytest.approx(value(-0.3 * scores, hit), rel=1e-3)

    shoulders = curves[losses.index(mse)].y
    assert np.ptp(shoulders[:60]) + np.ptp(shoulders[-60:]) < 0.05 * np.ptp(shoulders)
    assert shoulders.max() < drawn.y.limits[1]
    (texts,) = layers(drawn, LabelSet)
    assert {"MSE", "−log-likelihood / N"} < {label.text for label in texts.labels}


def test_with_several_slopes_the_steepness_is_a_multiple_of_the_fit(trial, chart, layers):
    drawn = chart(trial, "hit ~ x + z", "slice", {"family": "binomial"})
    curve = layers(drawn, Line)[0]
    scores = smf.logit("hit ~ x + z", trial).fit(disp=False).fittedvalues
    assert_allclose(curve.y, minus_log_likelihood(np.outer(curve.x, scores), trial.hit.to_numpy()))


def test_a_line_has_a_parabola_along_a_parameter(trial, chart, layers, descent, descend):
    drawn = chart(trial, "y ~ x", "slice", descent, step=4, along="Intercept")
    curve = layers(drawn, Line)[0]
    (now,) = layers(drawn, Points, color="path")
    left = (trial.y - np.polyfit(trial.x, trial.y, 1)[0] * trial.x).to_numpy()
    assert (drawn.x.label, drawn.y.label) == ("Intercept", "MSE")
    assert_allclose(curve.y, np.mean((left - curve.x[:, None]) ** 2, axis=1))
    assert_allclose(now.x, descend(trial, descent)[0][4, 0])


def test_the_slice_of_a_wave_is_wide_enough_to_show_its_local_minima(chart, layers):
    time = np.linspace(0, 7, 45)
    data = {"time": time, "y": np.sin(2.2 * time) + np.random.default_rng(0).normal(0, 0.1, 45)}
    drawn = chart(data, "y = a*sin(w*time)", "slice", {"start": {"a": 1, "w": 2.2}}, along="w")
    rises = np.diff(layers(drawn, Line)[0].y) > 0
    assert np.sum(rises[1:] & ~rises[:-1]) >= 5


def test_separated_classes_have_no_minimum_to_mark(trial, chart, layers):
    drawn = chart(trial, "x > 4 ~ x", "slice", {"family": "binomial"})
    assert not layers(drawn, Points, symbol="cross")
