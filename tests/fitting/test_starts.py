"""Equations with no starts. The oracle is scipy, started from the truth."""

import numpy as np
import pytest
from numpy import exp, log, sin, sqrt, tanh
from scipy import optimize, special

import regstudio
from regstudio.data.frames import from_frame
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Name
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.estimation import fit_table
from regstudio.fitting.request.spec import FitSpec
from regstudio.models.curves.registry import CURVES

# The text, the function, a range of x, and the true parameters.
EQUATIONS = [
    ("a*x/(k + x)", lambda x, a, k: a * x / (k + x), (1e-10, 9e-8), (3e-12, 8e-9)),
    (
        "a/(1 + exp(-(x - m)/w))",
        lambda x, a, m, w: a / (1 + exp(-(x - m) / w)),
        (1.7e9, 1.7e9 + 9e4),
        (4e5, 1.7e9 + 3e4, 6e3),
    ),
    (
        "a*erf((x - m)/w) + c",
        lambda x, a, m, w, c: a * special.erf((x - m) / w) + c,
        (300, 800),
        (0.002, 610, 35, 7),
    ),
    ("a*sin(w*x + p)", lambda x, a, w, p: a * sin(w * x + p), (0, 0.01), (5, 7100, 0.8)),
    (
        "a*sqrt(x - b) + c",
        lambda x, a, b, c: a * sqrt(x - b) + c,
        (1990, 2020),
        (40, 1988, -3),
    ),
    ("a*tanh(b*x) + c*x", lambda x, a, b, c: a * tanh(b * x) + c * x, (-9, 9), (-8, 0.9, 0.3)),
    (
        "a*x^b*exp(-x/c)",
        lambda x, a, b, c: a * x**b * exp(-x / c),
        (1e3, 9e5),
        (1e-7, 1.8, 1.1e5),
    ),
    ("a - b*log(1 + x/c)", lambda x, a, b, c: a - b * log(1 + x / c), (0, 1e-4), (9, 2, 4e-6)),
    (
        "if(x < m, c, c + s*(x - m))",
        lambda x, m, c, s: c + s * np.maximum(x - m, 0),
        (0, 500),
        (317, 12, 0.4),
    ),
    (
        "a*exp(-((x - m)/w)^2) + b*exp(-((x - n)/v)^2)",
        lambda x, a, m, w, b, n, v: a * exp(-(((x - m) / w) ** 2)) + b * exp(-(((x - n) / v) ** 2)),
        (4e-7, 7e-7),
        (900, 5.1e-7, 2e-8, 500, 5.6e-7, 3e-8),
    ),
]


def noisy(truth, seed=0):
    return truth + np.random.default_rng(seed).normal(0, np.ptp(truth) / 100 or 0.01, len(truth))


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(("text", "function", "span", "truth"), EQUATIONS)
def test_an_equation_in_any_units_reaches_the_true_minimum(
    fitted, text, function, span, truth, seed
):
    x = np.linspace(*span, 80)
    y = noisy(function(x, *truth), seed)
    oracle = optimize.least_squares(
        lambda shares: (function(x, *shares * truth) - y) / np.ptp(y), np.ones(len(truth))
    )
    fit = fitted({"x": x, "y": y}, f"y = {text}", seed=seed)
    assert fit.converged
    assert fit.least_rss / np.ptp(y) ** 2 <= 2 * oracle.cost * (1 + 1e-6)
    assert (np.abs(fit.path[-1] - truth) < 5 * fit.uncertainty.std_errors).all()  # the natural one


@pytest.mark.parametrize("name", CURVES)
def test_every_library_curve_is_recovered(fitted, name):
    curve = CURVES[name]
    x = (np.geomspace if curve.log_x and curve.domain[0] > 0 else np.linspace)(*curve.domain, 90)
    columns = dict(zip(curve.variables, (x, np.resize(curve.second_values, 90)), strict=False))
    values = {**CONSTANTS, **curve.example, **columns}
    (truth,) = Program([parse(curve.equation)])({Name(n): v for n, v in values.items()})
    fit = fitted({**columns, "y": noisy(truth + 0 * x)}, f"y = {curve.call}")
    assert fit.converged
    expected = [curve.example[parameter] for parameter in fit.parameters.names]
    assert (np.abs(fit.path[-1] - expected) < 4 * fit.uncertainty.std_errors).all()


def test_curves_add_up_and_peaks_are_numbered_from_the_left(field):
    x = np.linspace(0, 100, 200)
    y = noisy(3 * exp(-((x - 30) ** 2) / 50) + 8 * exp(-((x - 47) ** 2) / 72) + 1 + x / 50)
    result = regstudio.fit({"x": x, "y": y}, "y = gaussian(x) + gaussian(x) + line(x)")
    assert dict(
        zip(field(result, "name"), field(result, "estimate"), strict=True)
    ) == pytest.approx(
        {"height1": 3, "center1": 30, "width1": 5, "height2": 8, "center2": 47, "width2": 6}
        | {"intercept": 1, "slope": 0.02},
        rel=0.05,
    )


def test_an_equation_of_two_columns(field):
    x, z = np.random.default_rng(0).uniform(1, 5, (2, 50))
    result = regstudio.fit({"x": x, "z": z, "y": 3 + 2 * x * z**1.5}, "y = θ0 + θ1*x*z^θ2")
    assert field(result, "estimate") == pytest.approx([3, 2, 1.5])


def test_minima_that_fit_about_equally_well_are_reported(notes):
    x = np.linspace(0, 10, 101)
    y = exp(-((x - 2) ** 2) * 4) + 0.995 * exp(-((x - 8) ** 2) * 4)
    result = regstudio.fit({"x": x, "y": y}, "y = gaussian(x)")
    assert "center = 8" in notes(result)["other-minimum"]


def test_the_search_can_be_cancelled(line):
    progress = Progress()
    progress.cancel()
    with pytest.raises(CancelledError):
        fit_table(from_frame(line), FitSpec("y = a*x^b"), progress=progress)
