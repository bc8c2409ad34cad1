"""The only way from the tests of plotted values into the product.

Each fixture takes a table and a request, and gives back plain `Chart` data.
"""

from itertools import groupby

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import special

from regstudio.charts import comparison_plots, run_plots, simulation_plots
from regstudio.charts.chart import LabelSet, Line, Points
from regstudio.charts.loss_contours import chosen_surface
from regstudio.charts.prepared import PlotSeries, prepare
from regstudio.charts.registry import PLOTS, plots_for
from regstudio.charts.sample_plot import SamplePlot
from regstudio.data.frames import from_frame
from regstudio.feedback.progress import Progress
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec
from regstudio.studies.minima import find_minima
from regstudio.studies.race import optimizer_entries, race, rate_entries
from regstudio.studies.simulation.plan import SimulationPlan
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import sweep, tallies


@pytest.fixture
def trial():
    """Eighty rows, with predictors, weights, and a response for each kind of fit."""
    random = np.random.default_rng(11)
    count = 80
    x = random.uniform(1, 9, count)
    z = random.normal(2, 1.5, count)
    g = random.choice(["a", "b", "c"], count)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "g": g,
            "w": random.uniform(0.5, 2, count),
            "repeats": random.integers(1, 5, count),
            "y": 9 + 2 * x - 0.8 * z + 3 * (g == "b") + random.normal(0, 1.5, count),
            "decay": 9 * np.exp(-0.4 * x) + random.normal(0, 0.3, count),
            "wild": 1 + 2 * x + random.standard_t(2.5, count),
            "hit": (random.random(count) < special.expit(-2 + 0.6 * x - 0.7 * z)).astype(int),
            "n": random.poisson(np.exp(0.5 + 0.2 * x)),
            "time": random.gamma(3, 4, count),
        }
    )


@pytest.fixture
def descent():
    """The options of 25 plain steps on `y ~ x`."""
    return {
        "method": "gd",
        "standardize": False,
        "learning_rate": 0.01,
        "start": {"Intercept": 1.0, "x": -1.0},
        "max_steps": 25,
    }


@pytest.fixture
def descend():
    """Gradient descent on the MSE of `y ~ x` in numpy: [step, (intercept, slope)] and each MSE."""

    def walk(data, options):
        design = np.column_stack([np.ones(len(data)), data.x])
        y = data.y.to_numpy()
        path = [np.array([options["start"]["Intercept"], options["start"]["x"]])]
        for _ in range(options["max_steps"]):
            gradient = 2 * design.T @ (design @ path[-1] - y) / len(y)
            path.append(path[-1] - options["learning_rate"] * gradient)
        return np.array(path), np.mean((path @ design.T - y) ** 2, axis=1)

    return walk


@pytest.fixture
def layers():
    """The layers of one class whose fields have the given values, in drawing order."""

    def matching(chart, kind, **fields):
        return [
            layer
            for layer in chart.layers
            if isinstance(layer, kind)
            and all(getattr(layer, name) == value for name, value in fields.items())
        ]

    return matching


@pytest.fixture
def row_points(layers):
    """The x, y and color of each point that stands for a row, indexed by that row."""

    def gather(chart, hollow=False):
        parts = [
            pd.DataFrame({"x": one.x, "y": one.y, "color": one.color}, index=one.rows)
            for one in layers(chart, Points, hollow=hollow)
            if one.rows is not None and len(one.rows)
        ]
        points = pd.concat(parts).sort_index()
        if not hollow:
            for values, axis in ((points.x, chart.x), (points.y, chart.y)):
                assert values.between(*axis.limits).all(), f"A row is off the axis {axis.label}."
        return points

    return gather


@pytest.fixture
def segments():
    """The x and y, each as [segment, end], of a line that is broken into separate segments."""
    return lambda line: (line.x.reshape(-1, 3)[:, :2], line.y.reshape(-1, 3)[:, :2])


@pytest.fixture
def read_space(layers):
    """Read a chart in three dimensions as a viewer does, by its ticks and its floor.

    This gives the titles, the values at the box's origin, and a function from values to the view.
    """

    def read(chart):
        (texts,) = layers(chart, LabelSet)
        floor = layers(chart, Line, color="guide")[-1]
        corners = np.column_stack([floor.x, floor.y])
        lows = []
        steps = []
        for _, group in groupby(texts.labels[3:], key=lambda label: label.offset):
            ticks = list(group)
            values = [float(tick.text.replace("−", "-")) for tick in ticks]
            step, at_zero = np.polyfit(values, [(tick.x, tick.y) for tick in ticks], 1)
            assert_allclose(
                at_zero + np.outer(values, step), [(t.x, t.y) for t in ticks], atol=1e-9
            )
            along = (corners - at_zero) @ step / (step @ step)
            misses = np.abs(at_zero + np.outer(along, step) - corners).max(axis=1)
            lows.append(along[misses < 1e-9].min())
            steps.append(step)

        def in_view(*values):
            offsets = np.stack(np.broadcast_arrays(*values), axis=-1) - lows
            return (corners[0] + offsets @ steps).T

        return [label.text for label in texts.labels[:3]], np.array(lows), in_view

    return read


@pytest.fixture
def chart():
    """A plot at the last step, or at `step`. Other keywords are the plot's own options."""

    def draw(data, model, plot, fit_options=None, *, step=None, group="", **plot_options):
        result = _analyzed(data, model, fit_options)
        assert plot in plots_for(result.fit)
        prepared = prepare(plot, PlotSeries.of(result, group), plot_options)
        assert prepared.animation, prepared.unavailable_reason
        # An option that a plot does not know would fall back to its default in silence.
        assert plot_options.items() <= prepared.chosen.items()
        return prepared.animation(result.fit_of(group).trace.last if step is None else step)

    return draw


@pytest.fixture
def offered():
    """For each plot that is offered for a fit, its last chart or else the text of its refusal."""

    def draw(data, model, fit_options):
        result = _analyzed(data, model, fit_options)
        series = PlotSeries.of(result)
        outcomes = {}
        for plot in plots_for(result.fit):
            one = prepare(plot, series, {})
            outcomes[plot] = (
                one.animation(result.fit.trace.last) if one.animation else one.unavailable_reason
            )
        return outcomes

    return draw


@pytest.fixture
def registered(trial):
    """The key of every plot, with the keys of the options that it has for a range of fits."""
    requests = [
        ("y ~ x", {}),
        ("y ~ x + z", {}),
        ("hit ~ x + z", {"family": "binomial"}),
        ("time ~ normal()", {}),
    ]
    options = {plot: set() for plot in PLOTS}
    for model, fit_options in requests:
        result = _analyzed(trial, model, fit_options)
        for key, plot in plots_for(result.fit).items():
            options[key] |= {option.key for option in plot.options(PlotSeries.of(result).plot_data)}
    return options


@pytest.fixture
def race_charts():
    """The paths and the losses, at a step, of several optimizers or learning rates."""

    def draw(data, model, fit_options, entrants, axes, step):
        fit = _analyzed(data, model, fit_options).fit
        are_methods = isinstance(entrants[0], str)
        entries = optimizer_entries(fit, entrants) if are_methods else rate_entries(entrants)
        *_, runners = race(fit, entries, Progress())
        paths = run_plots.race_paths(run_plots.Backdrop(_surface(fit, axes)), runners, Progress())
        return paths(step), run_plots.race_losses(runners)(step)

    return draw


@pytest.fixture
def many_starts_charts():
    """The basins, and the fit at each minimum."""

    def draw(data, model, fit_options, count, axes):
        fit = _analyzed(data, model, fit_options).fit
        *_, minima = find_minima(fit, "lm", count, Progress())
        paths = run_plots.basin_paths(run_plots.Backdrop(_surface(fit, axes)), minima, Progress())
        plot = prepare("fit", PlotSeries.of_one(fit), {}).animation
        curves = [plot.preview_layers(basin[0].end.path[-1]) for basin in minima.basins]
        fits = run_plots.basin_fits(plot(fit.trace.last), curves)
        return paths(max(map(len, minima.paths))), fits

    return draw


@pytest.fixture
def simulation_charts():
    """The last sample, the cloud of two estimates, and the second's histogram and sweep."""

    def draw(data, model, fit_options=None, sweeps=False, **plan):
        process = DataGeneratingProcess(
            _analyzed(data, model, fit_options).fit, SimulationPlan(**plan)
        )
        *_, tally = tallies(process, Progress())
        charts = {
            "sample": SamplePlot(process).chart(tally),
            "intervals": simulation_plots.intervals_chart(tally, 1),
            "cloud": simulation_plots.cloud_chart(tally, 0, 1),
            "histogram": simulation_plots.histogram_chart(tally, 1),
        }
        if sweeps:
            charts["sweep"] = simulation_plots.sweep_chart(
                process, list(sweep(process, Progress())), 1
            )
        return charts

    return draw


@pytest.fixture
def comparison_chart():
    """The curves of several models on the axes of the first. Each is titled by its own text."""

    def draw(data, models):
        results = {model: _analyzed(data, model, {}) for model in models}
        return comparison_plots.overlay_chart(models[0], results)

    return draw


def _analyzed(data, model, fit_options):
    return analyze(from_frame(data), FitSpec(model, **(fit_options or {})))


def _surface(fit, axes):
    return chosen_surface(fit, {"x": axes[0], "y": axes[1], "units": "own"})
