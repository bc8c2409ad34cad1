import numpy as np
import pytest

from regstudio.charts.grid_plot import GroupCharts
from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec

X = np.arange(20.0)
Y = 3 + 2 * X + np.sin(5 * X)


@pytest.mark.parametrize("typed", [2600, -2600])
@pytest.mark.parametrize(
    ("plot", "options"), [("fit", {}), ("fit", {"x": "fitted"}), ("residuals", {})]
)
def test_an_excluded_typing_error_does_not_set_the_axis(chart, plot, options, typed):
    data = {"x": X, "y": np.where(X == 9, typed, Y)}
    drawn = chart(data, "y ~ x", plot, {"where": "x != 9"}, **options)
    without = chart({"x": X[X != 9], "y": Y[X != 9]}, "y ~ x", plot, **options)
    assert drawn.y.limits == pytest.approx(without.y.limits)
    assert "1 excluded row off the plot" in drawn.caption


@pytest.mark.parametrize("by", [None, "g"])
@pytest.mark.parametrize("plot", ["fit", "residuals"])
@pytest.mark.parametrize("options", [{}, {"x": "fitted"}])
def test_nor_does_one_in_x_and_the_caption_names_its_row(chart, plot, options, by):
    data = {"x": np.where(X == 9, 1000, X), "y": Y, "g": np.where(X % 2, "b", "a")}
    drawn = chart(data, "y ~ x", plot, {"where": "x < 100", "by": by}, **options)
    others = {name: values[X != 9] for name, values in data.items()}
    without = chart(others, "y ~ x", plot, {"by": by}, **options)
    assert np.array(drawn.box) == pytest.approx(np.array(without.box))
    assert "1 excluded row off the plot: row 10" in drawn.caption


def test_nor_does_one_flatten_the_small_plot_of_its_group():
    table = from_frame({"x": X, "y": np.where(X == 9, 2600, Y), "g": np.where(X % 2, "b", "a")})
    charts = GroupCharts(analyze(table, FitSpec("y ~ x", where="x != 9", by="g")))
    assert charts.chart(1).y.limits[1] < 2 * Y.max()


@pytest.mark.parametrize(
    ("y", "where", "options"),
    [
        (np.where(X == 9, 90, Y), "x != 9", {}),
        (Y**2, "x < 3", {}),  # the excluded rows carry on from the fitted ones
        (np.where(X == 9, 2600, Y), "x != 9", {"log_y": "on"}),
    ],
)
def test_other_excluded_rows_stay_in_view(chart, y, where, options):
    drawn = chart({"x": X, "y": y}, "y ~ x", "fit", {"where": where}, **options)
    assert drawn.y.limits[1] > y.max()
    assert "off the plot" not in drawn.caption


def test_a_plot_in_three_dimensions_names_the_row_that_it_leaves_out(chart):
    data = {"x": np.where(X == 9, 1000, X), "z": X % 3, "y": Y}
    drawn = chart(data, "y ~ x + z", "plane", {"where": "x < 100"})
    assert "1 excluded row off the plot: row 10" in drawn.caption
