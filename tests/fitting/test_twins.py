"""Twins of typed equations, and names that became parameters by accident."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from regstudio.data.frames import from_frame
from regstudio.fitting.analysis import analyze
from regstudio.fitting.request.spec import FitSpec

ORAL = "y = 4*ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))"
X = np.linspace(0, 10, 40)
DECAYS = 5 * np.exp(-2 * X) + 3 * np.exp(-0.2 * X)
FALL = 8 - 6 / (1 + np.exp(5 - X))


def table(y, x=X):
    return from_frame(pd.DataFrame({"x": x, "y": y + np.random.default_rng(0).normal(0, 0.03, 40)}))


def subjects(count):
    random = np.random.default_rng(1)
    x = np.tile([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24], count)
    ka, volume, ke = np.repeat([[1.5], [0.5], [0.09]] * random.lognormal(0, 0.3, (3, count)), 11, 1)
    y = 4 * ka / (volume * (ka - ke)) * (np.exp(-ke * x) - np.exp(-ka * x))
    y += random.normal(0, 0.2, len(x))
    return from_frame(pd.DataFrame({"x": x, "y": y, "g": np.repeat(np.arange(count), 11)}))


def estimates(result, name):
    return np.array([one.estimate for one in result.parameters if one.name.split("[")[0] == name])


def notes_of(result, code="other-minimum"):
    return [note for note in result.notes if note.code == code]


def remedied(data, result, code="other-minimum"):
    (note,) = notes_of(result, code)
    return analyze(data, replace(result.spec, **note.remedy.options))


@pytest.mark.parametrize(
    ("count", "options"),
    [
        (1, {}),
        (3, {"by": "g"}),
        (8, {"by": "g"}),
        (3, {"by": "g", "shared": ("sigma",), "method": "mle"}),
    ],
    ids=["one fit", "one at a time", "a stack", "a joint fit"],
)
def test_the_remedy_moves_every_group_to_its_twin(count, options):
    data = subjects(count)
    result = analyze(data, FitSpec(ORAL, **options))
    ka, volume, ke = (estimates(result, name) for name in ("ka", "V", "ke"))
    assert (ka > ke).all()
    assert f"V = {volume[0] * ke[0] / ka[0]:.4g}" in notes_of(result)[0].message
    twin = remedied(data, result)
    assert estimates(twin, "ka") == pytest.approx(ke)
    assert estimates(twin, "V") == pytest.approx(volume * ke / ka)
    assert twin.statistics["rss"] == pytest.approx(result.statistics["rss"])


@pytest.mark.parametrize(
    ("volume", "options"),
    [
        ("V", {}),
        ("exp(V + 2)", {}),
        ("V", {"start": {"V": 0.12}}),
        ("V", {"start": {"p": 0.4, "q": 0.41, "V": 0.1}}),
        ("V", {"shared": ("V",)}),
    ],
)
def test_groups_stay_on_one_branch(volume, options):
    model = ORAL.replace("ka", "p").replace("ke", "q").replace("V", volume)
    result = analyze(subjects(8), FitSpec(model, by="g", **options))
    assert len(set(estimates(result, "p") > estimates(result, "q"))) == 1


def test_peaks_are_matched_between_groups_by_their_centers():
    widths = np.repeat([[0.5, 0.9], [0.9, 0.5], [0.5, 0.8]], 40, axis=0)
    x = np.tile(X, 3)
    y = np.exp(-(((x[:, None] - [3, 7]) / widths) ** 2)).sum(axis=1) + 0.01 * np.sin(
        7.0 * np.arange(120)
    )
    data = from_frame(pd.DataFrame({"x": x, "y": y, "g": np.arange(120) // 40}))
    model = "y = a1/s1*exp(-((x - m1)/s1)^2) + a2/s2*exp(-((x - m2)/s2)^2)"
    start = {"a1": 1, "a2": 1, "s1": 0.7, "s2": 0.7, "m1": 3, "m2": 7}
    result = analyze(data, FitSpec(model, by="g", start=start))
    assert estimates(result, "m1") == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("y", "right"),
    [
        (DECAYS, "A*exp(-alpha*x) + B*exp(-x*beta)"),
        (DECAYS, "A*(f*exp(-x/s) + (1 - f)*exp(-x/t))"),
        (FALL, "a + b/(1 + exp(-k*(x - m)))"),
    ],
)
def test_a_twin_is_the_same_curve_at_other_values(y, right):
    data = table(y)
    result = analyze(data, FitSpec(f"y = {right}"))
    twin = remedied(data, result)
    assert twin.fit.fitted == pytest.approx(result.fit.fitted)
    assert twin.fit.best_theta != pytest.approx(result.fit.best_theta, rel=0.1)


@pytest.mark.parametrize(
    ("y", "right", "options"),
    [
        (DECAYS, "a1*exp(-k1*x) + a2*exp(-k2*x)", {}),
        (DECAYS, "a*exp(-p*x) + b*exp(-q*x)", {"start": {"p": 2, "q": 0.1}}),
        (DECAYS, "a*exp(-p*x) + b*exp(-q*x)", {"bounds": {"p": (1, None)}}),
        (FALL, "d + (a - d)/(1 + exp(k*(x - m)))", {}),
        (FALL, "a + b*tanh(k*(x - m))", {}),
        (np.exp(-((X - 4) ** 2)), "a*exp(-(x - m)^2/(2*s^2))", {}),
    ],
)
def test_a_twin_that_leaves_no_doubt_gets_no_note(y, right, options):
    result = analyze(table(y), FitSpec(f"y = {right}", **options))
    assert result.fit.converged
    assert notes_of(result) == []


@pytest.mark.parametrize(
    ("y", "right", "high", "low"),
    [
        (FALL, "Bottom + (Top - Bottom)/(1 + 10^((m - x)*h))", "Top", "Bottom"),
        (DECAYS, "a*exp(-k_fast*x) + b*exp(-k_slow*x)", "k_fast", "k_slow"),
    ],
)
def test_customary_names_choose_the_twin(y, right, high, low):
    result = analyze(table(y), FitSpec(f"y = {right}"))
    assert estimates(result, high) > estimates(result, low)
    assert notes_of(result) == []


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a*e^(-k*x)", "a*exp(-k*x)"),
        ("a*E**-(k*x) + c", "a*exp(-(k*x)) + c"),
        ("a*exp^(-k*x)", "a*exp(-k*x)"),
        ("a*sqrt*(x + 1) + c", "a*sqrt(x + 1) + c"),
        ("a*cos(PI*x/20)", "a*cos(pi*x/20)"),
    ],
)
def test_a_misnamed_constant_or_function_is_rewritten(typed, meant):
    data = table(5 * np.exp(-0.3 * X))
    result = remedied(data, analyze(data, FitSpec(f"y = {typed}")), "near-miss")
    assert result.spec.model == f"y = {meant}"
    assert notes_of(result, "near-miss") == []


@pytest.mark.parametrize(
    ("right", "options"),
    [("a*x + e", {}), ("a*e^x + e", {}), ("a*e^x", {"start": {"e": 0.7}})],
)
def test_a_parameter_may_be_called_e(right, options):
    result = analyze(table(5 * np.exp(-0.3 * X)), FitSpec(f"y = {right}", **options))
    assert notes_of(result, "near-miss") == []
