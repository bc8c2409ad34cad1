"""The Fit in 3D plot, read by its ticks, against statsmodels and numpy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from regstudio.charts.chart import Line, Mesh, Points
from regstudio.charts.space import HEIGHT, Camera, surface_mesh


def points_of(layers):
    """The place in the view of each row that some layers show, indexed by the row."""
    parts = [
        pd.DataFrame({"x": one.x, "y": one.y}, index=one.rows)
        for one in layers
        if isinstance(one, Points)
    ]
    return pd.concat(parts).dropna().sort_index()


@pytest.mark.parametrize("model", ["y ~ x + z", "y ~ x*z", "y ~ x + z + w"])
def test_each_point_lies_its_residual_away_from_the_surface(
    trial, chart, layers, read_space, segments, model
):
    drawn = chart(trial, model, "plane", x="column:z", y="column:x", residuals="on")
    titles, _, in_view = read_space(drawn)
    oracle = smf.ols(model, trial).fit()
    on_surface = oracle.predict(trial.assign(w=trial.w.mean()))
    tops = in_view(trial.z, trial.x, on_surface + oracle.resid)
    assert titles == ["z", "x", "y"]
    assert_allclose(points_of(drawn.layers).T, tops)

    behind, in_front = (segments(one)[1] for one in layers(drawn, Line, color="path"))
    assert_allclose(
        np.fmax(behind, in_front).T, [tops[1], in_view(trial.z, trial.x, on_surface)[1]]
    )

    (mesh,) = layers(drawn, Mesh)
    z, x = np.meshgrid(*(np.linspace(one.min(), one.max(), 5) for one in (trial.z, trial.x)))
    grid = pd.DataFrame({"z": z.ravel(), "x": x.ravel(), "w": trial.w.mean()})
    corners = KDTree(np.column_stack([mesh.x.ravel(), mesh.y.ravel()]))
    assert corners.query(in_view(grid.z, grid.x, oracle.predict(grid)).T)[0].max() < 1e-9


def test_the_plane_moves_with_the_descent_and_veils_the_points_below_it(
    trial, chart, layers, read_space, segments
):
    start = {"Intercept": 18.0, "x": 0.0, "z": 0.0}
    drawn = chart(trial, "y ~ x + z", "plane", {"method": "gd", "start": start}, step=0)
    _, _, in_view = read_space(drawn)
    behind, in_front = (segments(one)[1] for one in layers(drawn, Line, color="path"))
    assert_allclose(np.fmax(behind, in_front)[:, 1], in_view(trial.x, trial.z, 18)[1])
    under_the_mesh = drawn.layers[: drawn.layers.index(*layers(drawn, Mesh))]
    assert list(points_of(under_the_mesh).index) == list(trial.index[trial.y < 18])
    assert not layers(chart(trial, "y ~ x + z", "plane", residuals="off"), Line, color="path")


def test_a_mesh_is_cut_off_at_the_floor_and_the_ceiling():
    x, y = np.meshgrid([-1.0, 1], [-1.0, 1])
    ramp = np.array([x, y, HEIGHT * (0.5 + x)])
    mesh = surface_mesh(ramp, Camera(0, 0), np.zeros((2, 2)), 1)
    assert_allclose([mesh.x.min(), mesh.x.max()], [-0.5, 0.5])
    assert_allclose(mesh.y, HEIGHT * mesh.x)
