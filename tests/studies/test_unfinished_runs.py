"""No study or plot takes a run that has not converged for the model's fit."""

import numpy as np
import pandas as pd
import pytest

from regstudio.charts.chart import Points
from regstudio.charts.comparison_plots import overlay_chart
from regstudio.charts.prepared import PlotSeries, prepare
from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec


@pytest.fixture
def wave():
    x = np.linspace(0, 1, 15)
    noise = np.random.default_rng(2).normal(0, 0.2, 15)
    return pd.DataFrame({"x": x, "y": np.sin(2 * np.pi * x) + noise})


def test_an_overlay_names_the_fits_that_have_not_converged(wave):
    specs = {"solved": FitSpec("y ~ x"), "early": FitSpec("y ~ x", method="gd", max_steps=2)}
    results = {name: analyze(from_frame(wave), spec) for name, spec in specs.items()}
    assert "not converged: early" in overlay_chart("solved", results).caption


def test_a_surface_marks_no_minimum_where_none_is_known(wave, fitted):
    fit = fitted(wave, "y = a*sin(w*x)", start={"a": 0.2, "w": 4}, max_steps=1)
    chart = prepare("surface", PlotSeries.of_one(fit), {}).animation(1)
    assert not fit.converged
    assert "cross" not in [one.symbol for one in chart.layers if isinstance(one, Points)]
