"""The plots of a penalty show the fit's own numbers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regstudio
from regstudio.charts.chart import Line, Points
from regstudio.charts.penalty_surface import SHAPE_COLOR

MODEL = "y ~ x + z"


def standardized(study, **options):
    found = regstudio.fit(study, MODEL, **options).parameters.estimate
    return (found * study[["x", "z"]].std(ddof=0))[["x", "z"]].to_numpy()


@pytest.mark.parametrize(
    ("penalty", "strength", "norm"), [("ridge", 1, 2), ("lasso", 0.8, 1), ("lasso", 3, 1)]
)
def test_a_contour_of_the_mse_touches_the_region(chart, layers, study, penalty, strength, norm):
    options = {"penalty": penalty, "strength": strength}
    drawn = chart(study, MODEL, "surface", options, x="x", y="z")
    beta = standardized(study, **options)
    radius = np.linalg.norm(beta, norm)
    (region,) = layers(drawn, Line, color=SHAPE_COLOR)
    assert_allclose(np.linalg.norm([region.x, region.y], norm, axis=0), radius)

    (contour,) = layers(drawn, Line, width=1.8)
    places = np.array([contour.x, contour.y])[:, np.isfinite(contour.x)]
    columns = study[["x", "z"]]
    z = ((columns - columns.mean()) / columns.std(ddof=0)).to_numpy()
    y = (study.y - study.y.mean()).to_numpy()
    errors = ((y[:, None] - z @ places) ** 2).mean(axis=0)
    assert_allclose(errors, np.mean((y - z @ beta) ** 2), rtol=0.03)
    assert np.linalg.norm(places, norm, axis=0).min() == pytest.approx(radius, rel=0.05)


def test_the_paths_pass_through_the_fit(chart, layers, study):
    options = {"penalty": "lasso", "strength": 0.8}
    drawn = chart(study, MODEL, "path", options)
    for number, beta in enumerate(standardized(study, **options)):
        (line,) = layers(drawn, Line, color=number)
        (dot,) = layers(drawn, Points, color=number)
        assert_allclose([np.interp(0.8, line.x[::-1], line.y[::-1]), dot.y[0]], beta)


def test_the_error_plot_marks_the_strengths_of_the_result(chart, layers, study):
    chosen = regstudio.fit(study, MODEL, penalty="ridge").to_dict()["penalty"]
    (marks,) = layers(chart(study, MODEL, "cv", {"penalty": "ridge", "strength": 2}), Points)
    assert list(marks.x) == [chosen["strength"], chosen["one_se_strength"]]
