"""What a fit needs of a model: its RSS at any point, and its tangent at the best."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.notes import Note
from regstudio.fitting.sample import Sample


class Tangent(Protocol):
    """The model as a linear one near its minimum: θ = θ̂ + M v, and RSS = its minimum + |v|²."""

    @property
    def sample(self) -> Sample: ...

    @property
    def kept(self) -> Indices:
        """The parameters that the data determine."""

    @property
    def rank(self) -> int:
        """The length of v."""

    @property
    def estimates(self) -> Floats:
        """θ̂, for the kept parameters."""

    @property
    def root(self) -> Floats:
        """M, for the kept parameters."""

    @property
    def sizes(self) -> Floats:
        """For every parameter, the length of its column of √w·∂f/∂θ."""

    @property
    def information(self) -> Floats:
        """Half the exact Hessian of the RSS in v, which is I for a linear model."""

    @property
    def residuals(self) -> Floats: ...

    @property
    def rss(self) -> float: ...

    @property
    def total(self) -> float:
        """A rise of the RSS that is as plain to see as the data's own spread."""

    @property
    def is_perfect(self) -> bool: ...

    def direction_of(self, slopes: Floats) -> Floats | None:
        """How a quantity with these slopes in θ follows v. None if the data do not determine it."""

    @property
    def most_leverage(self) -> float:
        """A bound that takes no pass over the rows."""

    @property
    def width(self) -> int:
        """Of a pass over `orthonormal_at`."""

    def orthonormal_at(self, rows: slice) -> Floats:
        """√w·∂f/∂v for a block of rows, as [direction, row]."""


class Located(NamedTuple):
    """The model's right side at some rows, before any link."""

    at_point: Callable[[Floats], Floats]
    at_minimum: Floats
    basis: Floats
    """∂f/∂v."""


class Misfit(Protocol):
    """The RSS, over the coordinates that an optimizer walks in. For a likelihood that does not
    follow from squares, −2l stands in for the RSS, with a known σ of 1."""

    sample: Sample
    names: list[str]
    start: Floats
    notes: tuple[Note, ...]

    def parameters(self, points: Floats) -> Floats:
        """In the user's units, a row for each point, with NaN for the redundant ones."""

    def point_of(self, theta: Floats) -> Floats: ...

    def confined(self, point: Floats) -> Floats: ...

    def rss(self, point: Floats) -> float: ...

    def gradient(self, point: Floats) -> Floats: ...

    def batch_gradient(self, point: Floats, places: Indices) -> Floats: ...

    def hessian(self, point: Floats) -> Floats: ...

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        """A and b, such that a move δ changes the RSS by about |Aδ + b|² − |b|²."""

    def modest_rate(self, point: Floats) -> float:
        """For descent on the MSE."""

    def excess(self, point: Floats) -> float:
        """How much lower the RSS is at the minimum, as far as can be told from here."""

    def solution(self) -> Floats | None:
        """The minimum, where it has a closed form."""

    def tangent(self, point: Floats) -> Tangent: ...

    def residuals(self, point: Floats) -> Floats: ...

    def locate(self, scope: Scope, point: Floats) -> Located:
        """With `point` as the minimum."""

    def profile(self, point: Floats, index: int) -> Callable[[float], float]:
        """The least RSS as a function of one parameter's value."""

    def refitted(self, point: Floats, noise: Floats) -> Floats:
        """The parameters, had y been the fit at `point` plus this noise."""


def rate_for(gram: Floats, count: int) -> float:
    """The steepest direction closes a fifth of its distance a step, slowly enough to watch.
    In a narrow valley the rate is higher, up to 80% of the limit, so as to reach its end."""
    if not gram.any() or not np.isfinite(gram).all():
        return 1.0
    flattest, steepest = np.linalg.eigvalsh(gram * (2 / count))[[0, -1]]
    return 1 / float(min(max(flattest / 0.008, steepest / 1.6), steepest / 0.2))


def visible_reach(tangent: Tangent, theta: Floats) -> Floats:
    """For each parameter, a change that moves the fit by a fair part of the data's spread, but is
    no more than half of a value that matters, since many curves break at zero."""
    sizes, spread = tangent.sizes, np.sqrt(tangent.total / len(theta))
    reach = spread / np.where(sizes > 0, sizes, np.inf)
    matters = sizes * np.abs(theta) > 0.1 * spread
    return np.asarray(np.where(matters, np.minimum(reach, np.abs(theta) / 2), reach))
