"""The Gaussians plot, against scipy's normal density and numpy's least squares."""

import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from regstudio.charts.chart import Band, Inset, Line
from regstudio.charts.scales import to_view


@pytest.fixture
def check_bells(layers, segments):
    """Assert that each bell is a normal density, and return the factor that they share."""

    def check(drawn, mean, sd):
        base, outline = layers(drawn, Line, color="path")
        feet = segments(base)[0][:, :1]
        heights = to_view(drawn.x, outline.x.reshape(len(feet), -1)) - to_view(drawn.x, feet)
        densities = stats.norm.pdf(outline.y.reshape(len(feet), -1), mean(feet), sd(feet))
        factor = np.nanmedian(heights / densities)
        assert len(layers(drawn, Band)) == 1
        assert_allclose(heights, factor * densities, rtol=1e-5)
        return factor

    return check


def numbers_in(text):
    return [float(one.replace("−", "-")) for one in re.findall(r"−?\d[\d.]*", text)]


def test_the_likelihoods_line_and_sigma_end_at_those_of_least_squares(
    trial, chart, layers, check_bells
):
    start = {"Intercept": 1.0, "x": -1.0, "sigma": 9.0}
    options = {"method": "gd", "loss": "likelihood", "start": start}
    line = np.polynomial.Polynomial.fit(trial.x, trial.y, 1).convert()
    sigma = np.std(trial.y - line(trial.x))
    first = chart(trial, "y ~ x", "gaussians", options, step=0)
    last = chart(trial, "y ~ x", "gaussians", options)

    area = check_bells(first, lambda x: 1 - x, lambda x: 9)
    assert check_bells(last, line, lambda x: sigma) == pytest.approx(area)
    for drawn, current in ((first, [1, -1, 9]), (last, [*line.coef, sigma])):
        (own,) = layers(drawn, Line, is_model=True)
        (dashed,) = layers(drawn, Line, dashed=True)
        ((likelihood, _), (squares, _)) = layers(drawn, Inset)[0].lines
        assert_allclose(own.y, current[0] + current[1] * own.x, atol=1e-6)
        assert_allclose(dashed.y, line(dashed.x))
        assert_allclose(numbers_in(likelihood), current, rtol=1e-3)
        assert_allclose(numbers_in(squares), [*line.coef, sigma], rtol=1e-3)


def test_a_run_on_the_mse_has_the_sigma_of_its_step(trial, chart, check_bells, descent, descend):
    drawn = chart(trial, "y ~ x", "gaussians", descent, step=3, log_x="on")
    path, losses = descend(trial, descent)
    assert drawn.x.log
    check_bells(drawn, lambda x: path[3, 0] + path[3, 1] * x, lambda x: np.sqrt(losses[3]))


def test_known_sigmas_are_those_of_the_nearest_rows(trial, chart, check_bells):
    data = trial.assign(s=np.where(trial.x < 5.5, 1.0, 1.4))
    drawn = chart(data, "y ~ x", "gaussians", {"sigma": "s"})
    line = np.poly1d(np.polyfit(data.x, data.y, 1, w=1 / data.s))
    check_bells(drawn, line, lambda x: np.where(x < 5.5, 1.0, 1.4))
