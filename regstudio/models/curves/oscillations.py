"""Oscillations. They swing about zero, and their guesses allow for an added baseline."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.periodogram import nyquist_cycles, periodogram
from regstudio.models.curves.curve import Curve, Order
from regstudio.models.curves.decays import decay_from_start
from regstudio.models.curves.guessing import (
    Values,
    best_on_every_point,
    coefficients,
    quiet,
    span,
)

FAMILY = "Oscillations"
_MOST_SAMPLES = 500
_CYCLE = {"period": "1/abs(frequency)", "angular_frequency": "2*pi*abs(frequency)"}


def _frequencies(x: Floats, y: Floats) -> Floats:
    """Candidate frequencies around the highest peaks of the periodogram.

    They go up to what the usual spacing of x resolves. The search for a start looks beyond that.
    """
    cycles = np.linspace(0.2, 1.4, 7)
    if 0 < x[-1] - x[0] < np.inf:
        spectrum = periodogram(x, y, nyquist_cycles(x))
        near = spectrum.cycles[spectrum.highest(4), None] + np.linspace(-0.5, 0.5, 7)
        cycles = np.append(near[(near > 0) & (near < spectrum.cycles[-1])], cycles)
    return cycles / span(x)


def _sample(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """Draw some points at random, since averaging would erase a fast wave and striding alias it."""
    kept = np.sort(np.random.default_rng(0).permutation(len(x))[:_MOST_SAMPLES])
    return x[kept], y[kept]


def _columns(x: Floats, frequency: Floats | float, rate: Floats | float) -> list[Floats | float]:
    angle = 2 * np.pi * frequency * (x - x[0])
    envelope = decay_from_start(x, rate)
    return [envelope * np.sin(angle), envelope * np.cos(angle), 1.0, (x - x[0]) / span(x)]


def _wave(x: Floats, y: Floats, decay_rates: Floats) -> dict[str, float]:
    """Guess a wave's frequency and decay rate, and the phase that makes its amplitude positive."""
    frequencies = _frequencies(x, y)
    x, y = _sample(x, y)
    found = best_on_every_point(x, y, _columns, frequency=frequencies, decay_rate=decay_rates)
    sine, cosine, *_ = coefficients(_columns(x, *found.values()), y)
    phase = np.arctan2(cosine, sine) - 2 * np.pi * found["frequency"] * x[0]
    return {**found, "phase": (phase + np.pi) % (2 * np.pi) - np.pi}


@quiet
def _sine(x: Floats, y: Floats) -> Values:
    wave = _wave(x, y, np.zeros(1))
    return {"frequency": wave["frequency"], "phase": wave["phase"]}


@quiet
def _damped_sine(x: Floats, y: Floats) -> Values:
    return _wave(x, y, np.array([-4, -1, 0.3, 1.5, 4, 10, 30]) / span(x))


_SIGNS = (
    Order("amplitude", mirror={"phase": "if(phase > 0, phase - pi, phase + pi)"}),
    Order("frequency", mirror={"phase": "if(phase > 0, pi, -pi) - phase"}),
)

CURVES = (
    Curve(
        name="sine",
        title="Sine wave",
        family=FAMILY,
        equation="amplitude*sin(2*pi*frequency*x + phase)",
        guess=_sine,
        example={"amplitude": 3, "frequency": 0.3, "phase": 0.8},
        domain=(0, 10),
        orders=_SIGNS,
        derived=_CYCLE,
        keywords="sinusoid cosine harmonic periodic seasonal circadian",
        positive=tuple(_CYCLE),
    ),
    Curve(
        name="damped_sine",
        title="Damped sine wave",
        family=FAMILY,
        equation="amplitude*exp(-decay_rate*x)*sin(2*pi*frequency*x + phase)",
        guess=_damped_sine,
        example={"amplitude": 3, "decay_rate": 0.3, "frequency": 0.5, "phase": 0.8},
        domain=(0, 10),
        orders=_SIGNS,
        derived={**_CYCLE, "half_life": "log(2)/decay_rate"},
        keywords="sinusoid cosine harmonic oscillator ringdown pendulum free induction",
        positive=(*_CYCLE, "half_life"),
    ),
)
