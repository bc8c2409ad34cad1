"""No study or plot takes a run that has not converged for the model's fit."""

import numpy as np
import pandas as pd
import pytest
from numpy.polynomial import Polynomial

from regstudio.charts.chart import Points
from regstudio.charts.comparison_plots import overlay_chart
from regstudio.charts.registry import PlotSeries, prepare
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.gui.studies.split import _outputs
from regstudio.studies.validation import Split


@pytest.fixture
def wave():
    x = np.linspace(0, 1, 15)
    noise = np.random.default_rng(2).normal(0, 0.2, 15)
    return pd.DataFrame({"x": x, "y": np.sin(2 * np.pi * x) + noise})


@pytest.mark.parametrize(
    "options", [{}, {"method": "gd", "max_steps": 50}, {"method": "gd", "learning_rate": 5.0}]
)
def test_a_split_reports_the_minimum_and_names_the_run_apart(wave, fitted, options):
    fit = fitted(wave, "y ~ poly(x, 9)", **options)
    split = Split(fit, 0.25, 0)
    parts = wave.iloc[split.training], wave.iloc[split.test]
    curve = Polynomial.fit(parts[0].x, parts[0].y, 9)
    (output,) = _outputs(fit, 0.25, 0, Progress())
    _, (name, *errors), (run, *_), *_ = output.sheet.cells
    assert name == "This model"
    assert errors == pytest.approx([np.mean((one.y - curve(one.x)) ** 2) for one in parts])
    assert run.startswith(("Not converged at step", "Diverged at step"))


def test_a_split_with_no_optimum_gives_no_errors(wave, fitted):
    fit = fitted(wave, "x > 0.5 ~ x", family="binomial", method="newton")
    (output,) = _outputs(fit, 0.25, 0, Progress())
    assert np.isnan(output.sheet.cells[1][1:]).all()
    assert "no fit to the training rows" in output.message


def test_an_overlay_names_the_fits_that_have_not_converged(wave):
    specs = {"solved": FitSpec("y ~ x"), "early": FitSpec("y ~ x", method="gd", max_steps=2)}
    results = {name: analyze(from_frame(wave), spec) for name, spec in specs.items()}
    assert "not converged: early" in overlay_chart("solved", results).caption


def test_a_surface_marks_no_minimum_where_none_is_known(wave, fitted):
    fit = fitted(wave, "y = a*sin(w*x)", start={"a": 0.2, "w": 4}, max_steps=1)
    chart = prepare("surface", PlotSeries.of_one(fit), {}).animation(1)
    assert not fit.converged
    assert "cross" not in [one.symbol for one in chart.layers if isinstance(one, Points)]
