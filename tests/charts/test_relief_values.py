"""The Loss in 3D plot, against losses computed in numpy.

The projection is read from the outline of the floor, and the floor's range from the flat surface.
"""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats

from regstudio.charts.chart import Label, Line, Mesh


class Relief:
    """A drawn relief, with the way from a pair of parameters to its place on the floor."""

    def __init__(self, drawn, flat, layers):
        (self.mesh,) = layers(drawn, Mesh)
        (floor,) = layers(drawn, Line, color="guide")
        self.origin, right, _, back, _ = np.column_stack([floor.x, floor.y])
        self.edges = np.array([right - self.origin, back - self.origin])
        self.low, high = np.transpose([flat.x.limits, flat.y.limits])
        self.span = high - self.low

    def feet_of(self, pairs):
        return self.origin + (pairs - self.low) / self.span @ self.edges

    def check(self, loss):
        """Assert that the mesh rises as the loss, and return the height of any loss."""
        count = round(self.edges[0, 0] / (self.mesh.x[0, 1] - self.mesh.x[0, 0])) + 1
        shares = np.indices((count, count)).reshape(2, -1).T / (count - 1)
        pairs = self.low + shares * self.span
        feet = self.feet_of(pairs)
        losses = loss(pairs)

        # Height moves a vertex straight up the view, so its x alone tells which foot is its own.
        x, first = np.unique(self.mesh.x, return_index=True)
        own = np.abs(x[:, None] - feet[:, 0]).argmin(axis=1)
        lifts = self.mesh.y.ravel()[first] - feet[own, 1]
        scale = np.median(lifts) / np.median(losses[own] - losses.min())

        def height_of(values):
            return np.minimum(scale * (values - losses.min()), lifts.max())

        assert scale > 0
        assert_allclose(x, feet[own, 0], atol=1e-9)
        assert_allclose(lifts, height_of(losses[own]), atol=1e-9)
        return height_of


def mse(y, columns):
    """The MSE of y at each pair of coefficients of two columns."""
    return lambda pairs: np.mean((np.asarray(y) - pairs @ np.array(columns)) ** 2, axis=1)


def test_the_relief_is_the_mse_with_the_descent_on_it(trial, chart, layers, descent, descend):
    drawn = chart(trial, "y ~ x", "relief", descent)
    relief = Relief(drawn, chart(trial, "y ~ x", "surface", descent), layers)
    height_of = relief.check(mse(trial.y, [np.ones(80), trial.x]))
    (walk,) = layers(drawn, Line, color="path")
    path, losses = descend(trial, descent)
    x, y = relief.feet_of(path).T
    assert_allclose(walk.x, x)
    assert_allclose(walk.y, y + height_of(losses), atol=0.01)


@pytest.mark.parametrize("rest", ["refit", "held"])
def test_the_other_parameters_are_refitted_or_held(trial, chart, layers, rest):
    drawn = chart(trial, "y ~ x + z", "relief", x="z", y="x", rest=rest)
    flat = chart(trial, "y ~ x + z", "surface", x="z", y="x", rest=rest)
    rows = trial[["x", "z", "y"]].copy()
    if rest == "refit":
        rows -= rows.mean()
    else:
        rows["y"] -= smf.ols("y ~ x + z", trial).fit().params.Intercept
    Relief(drawn, flat, layers).check(mse(rows.y, [rows.z, rows.x]))


def test_standardized_axes_are_the_coefficients_of_z_scores(trial, chart, layers):
    drawn = chart(trial, "y ~ x", "relief", units="standardized")
    flat = chart(trial, "y ~ x", "surface", units="standardized")
    Relief(drawn, flat, layers).check(mse(trial.y, [np.ones(80), stats.zscore(trial.x)]))


def test_each_edge_has_its_name_between_its_values_a_tenth_from_the_ends(trial, chart, layers):
    drawn = chart(trial, "y ~ x", "relief")
    relief = Relief(drawn, chart(trial, "y ~ x", "surface"), layers)
    labels = layers(drawn, Label)
    for axis, name in enumerate(["Intercept", "x"]):
        start, title, end = labels[3 * axis : 3 * axis + 3]
        values = [float(one.text.replace("−", "-")) for one in (start, end)]
        assert title.text == name
        assert_allclose([end.x - start.x, end.y - start.y], 0.8 * relief.edges[axis])
        assert_allclose((values - relief.low[axis]) / relief.span[axis], [0.1, 0.9], atol=0.02)


def test_a_diverging_path_leaves_the_box_at_the_height_of_its_loss(
    trial, chart, layers, descent, descend
):
    wild = descent | {"learning_rate": 0.05, "max_steps": 8}
    drawn = chart(trial, "y ~ x", "relief", wild)
    relief = Relief(drawn, chart(trial, "y ~ x", "surface", wild), layers)
    loss = mse(trial.y, [np.ones(80), trial.x])
    height_of = relief.check(loss)
    (walk,) = layers(drawn, Line, color="path")
    path, losses = descend(trial, wild)
    x, y = relief.feet_of(path).T
    assert abs(path[-1, 1] - relief.low[1]) > 3 * relief.span[1]
    assert_allclose(walk.x, x)
    rise = (height_of(losses[0] + 1) - height_of(losses[0])) * (losses[-1] - losses[0])
    assert walk.y[-1] - y[-1] == pytest.approx(height_of(losses[0]) + rise)
