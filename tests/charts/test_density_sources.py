"""Large samples are drawn whole: as a density, and as points once few are in view."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regstudio.charts.chart import DensityImage, Points
from regstudio.charts.density_source import WHOLE, rasterize, with_raster
from regstudio.charts.prepared import PlotSeries, prepare
from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec

ROWS = 70_000  # more than one block


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.uniform(1, 9, ROWS), "z": random.normal(size=ROWS)})
    frame["g"], frame["w"] = random.choice([*"abc"], ROWS), random.uniform(1, 2, ROWS)
    frame["y"] = 20 + frame.x + (frame.g == "b") + random.normal(size=ROWS)
    frame.loc[69_000, "y"] = 60
    return frame


def animation_of(frame, model, plot, chosen=None, **options):
    summary = analyze(from_frame(frame), FitSpec(model, **options))
    return prepare(plot, PlotSeries.of(summary), chosen or {}).animation, summary.fit


@pytest.mark.parametrize(
    ("model", "plot", "chosen", "options"),
    [
        ("y ~ x + g", "fit", {"log_x": "on", "log_y": "on"}, {}),
        ("y ~ x + z", "fit", {}, {"method": "cg"}),
        ("y ~ g*C(z > 0)", "fit", {}, {}),
        ("y ~ x", "fit", {}, {"by": "g", "where": "z < 2"}),
        ("y ~ x", "residuals", {"x": "row"}, {"weights": "w", "method": "cg"}),
        ("y = a*x^b", "residuals", {"x": "fitted"}, {}),
        ("y ~ x", "leverage", {}, {}),
        ("y > 25 ~ x + z", "map", {}, {"family": "binomial"}),
        ("y > 25 ~ x + z", "confusion", {}, {"family": "binomial"}),
        ("y > 25 ~ x + z", "residuals", {}, {"family": "binomial"}),
        ("y ~ normal()", "rows", {}, {}),
    ],
)
def test_all_the_rows_lie_where_the_drawn_ones_do(frame, model, plot, chosen, options):
    animation, fit = animation_of(frame, model, plot, chosen, **options)
    for position in (0.5, fit.trace.last):
        chart, places = animation(position), np.full((2, ROWS), np.nan)
        for density_source in animation.density_sources:
            places[:, density_source.rows] = (
                density_source.x(position)(slice(None)),
                density_source.y(position)(slice(None)),
            )
        drawn = [one for one in chart.layers if isinstance(one, Points) and one.is_subsample]
        assert drawn
        for points in drawn:
            np.testing.assert_allclose(
                places[:, points.rows], [points.x, points.y], rtol=1e-6, atol=1e-9
            )


def test_the_density_counts_every_row_and_shows_a_lone_outlier(frame):
    animation, _ = animation_of(frame, "y ~ x + g", "fit")
    chart = animation(1)
    for level, counts in zip(
        "abc", animation.density_sources[0].counts(WHOLE, 1, chart, (40, 30)), strict=True
    ):
        own = frame[frame.g == level]
        expected = np.histogram2d(own.y, own.x, (30, 40), (chart.y.limits, chart.x.limits))[0]
        np.testing.assert_array_equal(counts, expected)
    whole = with_raster(chart, rasterize(animation.density_sources, chart, 1, WHOLE, (200, 100)))
    top = sum(one.opacities[80:] for one in whole.layers if isinstance(one, DensityImage))
    assert np.sum(top > 0.4) == 5 and "all 70,000 rows" in whole.remarks


def test_zooming_in_gives_every_row_in_view_as_a_point(frame):
    animation, _ = animation_of(frame, "y ~ x", "fit")
    chart = animation(1)
    (points,) = rasterize(
        animation.density_sources, chart, 1, ((0.5, 0.52), (0, 1)), (200, 100)
    ).layers
    low, high = np.interp([0.5, 0.52], [0, 1], chart.x.limits)
    np.testing.assert_array_equal(points.rows, np.flatnonzero(frame.x.between(low, high)))
    np.testing.assert_array_equal(points.y, frame.y[points.rows])


def test_drawn_quantiles_are_ranked_among_all_the_rows(frame):
    animation, fit = animation_of(frame, "y ~ 1", "quantiles")
    points = next(one for one in animation(1).layers if isinstance(one, Points))
    expected = stats.norm.ppf((stats.rankdata(fit.residuals) - 0.5) / ROWS)
    np.testing.assert_allclose(points.x, expected[points.rows])
