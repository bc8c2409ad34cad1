"""What to simulate."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError

MOST_ROWS = MOST_DRAWS = 1_000_000


class Shape(NamedTuple):
    title: str
    draw: Callable[[np.random.Generator, tuple[int, int]], Floats]
    """With mean 0 and variance 1."""


SHAPES = {
    "gaussian": Shape("Gaussian", lambda random, size: random.standard_normal(size)),
    "uniform": Shape("Uniform", lambda random, size: random.uniform(-1, 1, size) * math.sqrt(3)),
    "heavy": Shape("Heavy tails (t, 5 df)", lambda r, size: r.standard_t(5, size) * math.sqrt(0.6)),
    "skewed": Shape("Skewed (exponential)", lambda random, size: random.exponential(size=size) - 1),
}


@dataclass(frozen=True)
class Plan:
    """What is left out is taken from the fit."""

    truth: Mapping[str, float] = field(default_factory=dict)
    rows: int | None = None
    noise_sd: float | None = None
    noise: str = "gaussian"
    draws: int = 2000

    def __post_init__(self) -> None:
        rows, sd = self.rows, self.noise_sd
        requirements = {
            f"The rows must number from 2 to {MOST_ROWS:,}.": rows is None
            or 2 <= rows <= MOST_ROWS,
            f"The draws must number from 2 to {MOST_DRAWS:,}.": 2 <= self.draws <= MOST_DRAWS,
            "The noise's σ must be a positive number.": sd is None or 1e-100 < sd < 1e100,
            "A true value must be a finite number.": all(map(math.isfinite, self.truth.values())),
        }
        for message in (message for message, met in requirements.items() if not met):
            raise InputError(message)
