"""White's sandwich, which estimates the covariance without trusting the model of the noise."""

from collections.abc import Callable
from functools import partial

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.products import triangle_of
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.objective.linearization import Linearization

FULL_LEVERAGE = 1 - 1e-10
"""A row with this leverage is one that the fit is bound to pass through."""


def leverages_of(orthonormal: Floats) -> Floats:
    """Return the leverages of a block of rows, from a linearization's `orthonormal_at`."""
    if not isinstance(orthonormal, np.ndarray):  # that of a sparse linearization
        return np.asarray((orthonormal**2).sum(axis=0))
    return np.asarray(np.einsum("ij,ij->j", orthonormal, orthonormal))


def correction(
    kind: str, leverages: Callable[[], Floats], count: Indices | float, rank: int
) -> Floats:
    """Return what MacKinnon and White multiply each row's score by, under HC0, HC1 or HC3."""
    if kind == "hc3":
        leverage = leverages()
        return 1 / np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan)
    if kind == "hc1":
        return np.asarray(np.sqrt(count / np.where(count > rank, count - rank, np.nan)))
    return np.array(1.0)


def sandwich_root(linearization: Linearization, frame: ModelFrame, kind: str) -> Floats:
    """Return the root of the sandwich's filling, Σ s·sᵀ over the observations' scores."""

    def scores(rows: slice) -> Floats:
        frequencies = frame.frequencies[rows]

        def leverages() -> Floats:
            return leverages_of(linearization.orthonormal_at(rows)) / frequencies

        factor = correction(kind, leverages, frame.observations, linearization.rank)
        return linearization.scores_at(rows) * (factor / np.sqrt(frequencies))

    return triangle_of(scores, len(frame), linearization.width).T


def sandwich_variances(solved: LeastSquares, residuals: Floats, kind: str) -> Floats:
    """Return a linear model's variances for a whole stack of weighted residuals at once."""
    z = solved.orthonormal
    factor = correction(kind, partial(leverages_of, z.T), len(z), solved.rank)
    return np.asarray((residuals * factor) ** 2 @ (z @ solved.root.T) ** 2)
