import numpy as np

import regstudio
from regstudio.charts.chart import Line
from regstudio.charts.prepared import PlotSeries, prepare
from regstudio.charts.registry import plots_for


def test_a_network_by_clicking(user, study):
    user.open(study[["x", "g", "y"]])
    user.bench.document.set_options("Set up", model="y ~ x", covariance="hc1")
    network = user.model.terms.network
    assert not network.isVisible()
    user.press("Neural network")
    user.pick(network.units, "2")
    user.pick(network.activation, "relu units")
    user.click_predictor("g")
    user.press("Seed 0 ↻")
    model = 'y ~ network(x, g, hidden=2, activation="relu")'
    assert user.model.model.text == model
    assert user.fit_result.to_dict() == regstudio.fit(study, model, seed=1).to_dict()
    assert "Trained" in user.sees(user.result)

    user.press("Neural network")
    assert user.model.model.text == "y ~ x + g"


def test_every_plot_is_drawn_and_the_units_are_those_of_the_weights(study):
    result = regstudio.fit(study, "y ~ network(x, hidden=2)", max_steps=20)._result
    series = PlotSeries.of(result)
    charts = {key: prepare(key, series, {}).animation for key in plots_for(result.fit)}
    assert "surface" not in charts
    for step in (0, 20):
        bias, weight = result.fit.path[step][:2]
        curve = charts["units"](step).layers[1]
        np.testing.assert_allclose(curve.y, np.tanh(bias + weight * curve.x))
        lines = [layer for layer in charts["network"](step).layers if isinstance(layer, Line)]
        positive = sum(len(line.x) // 3 for line in lines if line.color == "fit")
        assert positive == (result.fit.path[step][[1, 3, 5, 6]] > 0).sum()
