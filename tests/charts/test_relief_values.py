"""The Loss in 3D plot, read by its ticks, against losses computed in numpy."""

import numpy as np
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial import KDTree

from regstudio.charts.chart import Line, Mesh


def mse(y, columns):
    """The MSE of y at each pair of coefficients of two columns."""
    return lambda pairs: np.mean((np.asarray(y) - pairs @ np.array(columns)) ** 2, axis=1)


@pytest.fixture
def check_bowl(layers, read_space):
    """Assert that the mesh is the loss, from its least value up to the rim."""

    def check(drawn, loss, best):
        _, lows, in_view = read_space(drawn)
        (mesh,) = layers(drawn, Mesh)
        sides = np.linspace(lows[:2], 2 * np.asarray(best) - lows[:2], 49).T
        pairs = np.reshape(np.meshgrid(*sides), (2, -1)).T
        losses = loss(pairs)
        corners = KDTree(np.column_stack([mesh.x.ravel(), mesh.y.ravel()]))
        is_drawn = corners.query(in_view(*pairs.T, losses).T)[0] < 1e-6
        assert lows[2] == pytest.approx(losses.min())
        assert is_drawn.mean() > 0.15
        assert losses[is_drawn].max() <= losses[~is_drawn].min() * (1 + 1e-9)

    return check


def test_the_relief_is_the_mse_with_the_descent_on_it(
    trial, chart, layers, descent, descend, read_space, check_bowl
):
    drawn = chart(trial, "y ~ x", "relief", descent, units="own")
    check_bowl(drawn, mse(trial.y, [np.ones(80), trial.x]), np.polyfit(trial.x, trial.y, 1)[::-1])
    titles, _, in_view = read_space(drawn)
    (walk,) = layers(drawn, Line, color="path")
    path, losses = descend(trial, descent)
    assert titles == ["Intercept", "x coefficient", "MSE"]
    assert_allclose([walk.x, walk.y], in_view(*path.T, losses), atol=0.01)


@pytest.mark.parametrize("rest", ["refit", "held"])
def test_the_other_parameters_are_refitted_or_held(trial, chart, check_bowl, rest):
    drawn = chart(trial, "y ~ x + z", "relief", x="z", y="x", rest=rest)
    best = smf.ols("y ~ x + z", trial).fit().params
    rows = trial[["x", "z", "y"]].copy()
    if rest == "refit":
        rows -= rows.mean()
    else:
        rows["y"] -= best.Intercept
    check_bowl(drawn, mse(rows.y, [rows.z, rows.x]), [best.z, best.x])


def test_a_standardized_line_has_a_round_bowl_with_a_whole_rim(trial, chart, layers, check_bowl):
    drawn = chart(trial, "y ~ x", "relief", {"method": "gd"})
    scores = stats.zscore(trial.x)
    check_bowl(drawn, mse(trial.y, [np.ones(80), scores]), np.polyfit(scores, trial.y, 1)[::-1])
    rim = layers(drawn, Line, color="fit")[-1]
    (piece,) = np.ma.clump_unmasked(np.ma.masked_invalid(rim.x))
    x, y = rim.x[piece], rim.y[piece]
    radii = np.hypot(*(2 * (one - one.min()) / np.ptp(one) - 1 for one in (x, y)))
    assert (x[0], y[0]) == (x[-1], y[-1])
    assert_allclose(radii, 1, atol=0.01)


def test_a_diverging_path_leaves_the_box_at_the_height_of_its_loss(
    trial, chart, layers, descent, descend, read_space
):
    wild = descent | {"learning_rate": 0.05, "max_steps": 8}
    drawn = chart(trial, "y ~ x", "relief", wild)
    _, _, in_view = read_space(drawn)
    (walk,) = layers(drawn, Line, color="path")
    path, losses = descend(trial, wild)
    assert walk.y[-1] > drawn.y.limits[1]
    assert_allclose([walk.x[-1], walk.y[-1]], in_view(*path[-1], losses[-1]))
