"""A network's diagram and its hidden units show its own weights, as numpy works them out."""

import numpy as np
import pytest

from regstudio.charts.chart import Heatmap, LabelSet, Line
from regstudio.charts.options import COLUMN, OFF, ON
from regstudio.feedback.digits import short

MODEL = "y ~ network(x, z, hidden=2, layers=2)"
FEW_STEPS = {"method": "gd", "max_steps": 5}


@pytest.fixture
def layers(trial, fitted):
    """The weights of each layer, as `[unit, bias and inputs]`."""
    theta = fitted(trial, MODEL, **FEW_STEPS).path[-1]
    return np.split(theta.reshape(-1, 3), [2, 4])


def activated(weights, *inputs):
    return np.tanh(weights @ np.array(np.broadcast_arrays(1.0, *inputs)))


def test_the_diagram_writes_each_weight_and_has_a_line_for_it(trial, chart, layers):
    diagram = chart(trial, MODEL, "network", FEW_STEPS, numbers=ON)
    weights = np.vstack(layers)[:, 1:].ravel()
    numbers = [one for one in diagram.layers if isinstance(one, LabelSet)][-1]
    assert [label.text for label in numbers.labels] == [short(weight, 2) for weight in weights]
    ends = [np.isfinite(one.x).sum() for one in diagram.layers if isinstance(one, Line)]
    assert sum(ends) == 2 * len(weights)


def test_the_curves_are_the_units_with_the_other_input_at_its_mean(trial, chart, layers):
    drawn = chart(trial, MODEL, "units", FEW_STEPS, x=COLUMN + "x", y=OFF, layer="2")
    _, *curves = drawn.layers
    expected = activated(layers[1], *activated(layers[0], curves[0].x, trial.z.mean()))
    np.testing.assert_allclose([curve.y for curve in curves], expected, atol=1e-12)


def test_a_map_has_the_sign_of_its_unit_in_each_corner(trial, chart, layers):
    drawn = chart(trial, MODEL, "units", FEW_STEPS, layer="1")
    maps = np.array([one.heights for one in drawn.layers if isinstance(one, Heatmap)])
    for up, z in ((0, trial.z.min()), (-1, trial.z.max())):
        for across, x in ((0, trial.x.min()), (-1, trial.x.max())):
            signs = np.sign(activated(layers[0], x, z))
            np.testing.assert_array_equal(np.sign(maps[:, up, across] - 0.5), signs)
