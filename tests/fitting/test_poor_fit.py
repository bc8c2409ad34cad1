"""The note on residuals that still hold a wave, a peak, a step or a curve."""

import numpy as np
import pytest
from scipy import signal

import regstudio
from regstudio.fitting.diagnosis.shapes import shapes_in

X = np.linspace(0, 10, 120)
DECAY = 1 + 5 * np.exp(-0.5 * X)
MODEL = "y = c + a*exp(-k*x)"
START = {"c": 1, "a": 5, "k": 0.5}
PEAK = np.exp(-(((X - 6.3) / 0.3) ** 2))


def noise(sd, seed=0):
    return np.random.default_rng(seed).normal(0, sd, len(X))


@pytest.mark.parametrize(
    ("missed", "words"),
    [
        (PEAK, "a peak near x = 6.3"),
        (-PEAK, "a dip near x = 6.3"),
        (0.6 * (X > 7), "a step near x = 6.97"),
        (0.3 * np.sin(2 * np.pi * X / 1.25), "a wave with a period of 1.2"),
    ],
)
def test_the_note_names_what_was_missed(notes, missed, words):
    result = regstudio.fit({"x": X, "y": DECAY + missed + noise(0.08)}, MODEL, start=START)
    assert words in notes(result)["poor-fit"]


def test_a_wrong_start_leaves_a_flat_fit_to_a_fast_wave(notes):
    """At four rows a cycle, neighboring residuals are not alike at all."""
    table = {"x": X, "y": np.sin(18.7 * X) + noise(0.1)}
    result = regstudio.fit(table, "y = a*sin(w*x + p)", start={"a": 1, "w": 3, "p": 0})
    assert "flat line" in notes(result)["poor-fit"]
    assert "period of 0.33" in notes(result)["poor-fit"]


@pytest.mark.parametrize("options", [{}, {"family": "poisson", "link": "identity"}])
def test_the_note_reaches_a_group_among_many(notes, options):
    means = 200 * np.concatenate([DECAY] * 7 + [DECAY + 0.7 * PEAK])
    random = np.random.default_rng(0)
    y = random.poisson(means) if options else random.normal(means, 15)
    table = {"x": np.tile(X, 8), "y": y, "g": np.repeat(list("abcdefgh"), len(X))}
    message = notes(regstudio.fit(table, MODEL, by="g", **options))["poor-fit"]
    assert "h" in message.split(":")[0].split()
    assert "a peak near" in message


def test_the_rounding_of_exact_data_is_no_shape(notes):
    table = {"x": 3 * X, "y": (1 + 5 * np.exp(-1.5 * X)).round(2)}
    assert "poor-fit" not in notes(regstudio.fit(table, MODEL, start=START))


@pytest.mark.parametrize(
    "draw",
    [
        lambda random: random.normal(size=len(X)),
        lambda random: random.standard_t(2, len(X)),
        lambda random: random.normal(size=len(X)) * np.exp(-0.4 * X),
        lambda random: signal.lfilter([1], [1, -0.6], random.normal(size=len(X))),
    ],
    ids=["even", "with outliers", "uneven", "correlated"],
)
def test_noise_about_a_right_model_seldom_holds_a_shape(draw):
    random = np.random.default_rng(0)
    jacobian = np.array([np.ones(len(X)), np.exp(-0.5 * X), X * np.exp(-0.5 * X)])
    alarms = 0
    for _ in range(60):
        errors = draw(random)
        residuals = errors - np.linalg.lstsq(jacobian.T, errors)[0] @ jacobian
        alarms += bool(shapes_in("x", X, residuals, jacobian, 0.85))
    assert alarms <= 1
