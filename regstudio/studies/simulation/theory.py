"""The covariance that theory expects of the estimates, from the Fisher information at the truth."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from scipy import linalg, special

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.fitting.objective.terms import as_squares
from regstudio.models.distributions.distribution import Distribution

if TYPE_CHECKING:
    from regstudio.studies.simulation.process import DataGeneratingProcess

_NODES = np.linspace(-5.5, 5.5, 4001)
"""Standard normal values, at whose quantiles a distribution's information is summed."""
INFORMATION_ROWS = 200_000
"""How many rows are drawn to find the information on a family's own parameters, to about 1%."""


@quietly
def covariance_root(process: "DataGeneratingProcess") -> Floats:
    """Return M, such that M·Mᵀ is the covariance of the tracked estimates."""
    model = process.model
    family = model.family
    # Censoring, a spread, and a score that is no mean tie the coefficients to the noise.
    if family.is_censored or model.frame.spread or family.center != "mean":
        return _inverse_root(_drawn_scores(process, process.tracked.tolist()))
    if distribution := family.distribution:
        return _inverse_root(_expected_scores(process, distribution))
    if family.has_class_scores:  # for terms, the information does not depend on the responses
        tracked = np.eye(len(process.theta))[:, process.tracked]
        hessian = model.log_likelihood.derivatives(process.theta).hessian(np.ones(1), tracked)
        return _inverse_root(as_squares(-2 * hessian, np.zeros(len(hessian)))[0])
    if process.solved and model.has_likelihood:
        return process.noise_sd * process.solved.root

    coefficients = model.coefficients_in(process.theta)
    jacobian = model.mean.derivatives(coefficients).jacobian[process.fit.coefficients].T
    if model.has_likelihood:
        information = process.true_weights * family.information(process.scores)
        # A mean at the end of its range has no variance, and says nothing of the parameters.
        roots = np.sqrt(np.where(np.isfinite(information), information, 0))
        root = _inverse_root(jacobian * roots[:, None])
        if noise := np.setdiff1d(process.tracked, process.fit.coefficients).tolist():
            # The information has no terms between a mean and a shape, a size or a scale.
            root = linalg.block_diag(root, _inverse_root(_drawn_scores(process, noise)))
        return root

    # The MSE ignores that the spread follows the mean, so its covariance is a sandwich.
    jacobian = jacobian * np.sqrt(model.frame.weights)[:, None]
    bread = _inverse_root(jacobian)
    spreads = np.sqrt(family.variance(process.scores))
    return np.asarray(bread @ np.linalg.qr(jacobian @ bread * spreads[:, None]).R.T)


def _expected_scores(process: "DataGeneratingProcess", distribution: Distribution) -> Floats:
    """Return rows whose cross-product is the Fisher information, found by quadrature."""
    nodes = process.unweighted(np.zeros(len(_NODES), np.intp))
    y = distribution.quantiles(special.ndtr(_NODES), process.theta)
    model = replace(process.model, frame=replace(nodes, y=y))
    scores = model.log_likelihood.derivatives(process.theta).jacobian[process.tracked]
    density = np.exp(-(_NODES**2) / 2)
    return np.asarray((scores * np.sqrt(process.rows * density / density.sum())).T)


def _drawn_scores(process: "DataGeneratingProcess", places: list[int]) -> Floats:
    """Return rows whose cross-product is the Fisher information on some parameters."""
    count = math.ceil(INFORMATION_ROWS / process.rows)
    y = process.draw(count, np.random.default_rng(0))
    model = process.model_with(y)
    blocks = [
        model.log_likelihood.take(rows).derivatives(process.theta).jacobian[places].T
        for rows in (slice(first, first + 20_000) for first in range(0, y.size, 20_000))
    ]
    return np.nan_to_num(np.vstack(blocks)) / math.sqrt(count)


def _inverse_root(matrix: Floats) -> Floats:
    """Return M, with M·Mᵀ = (AᵀA)⁻¹."""
    sizes = np.linalg.norm(matrix, axis=0)
    _, values, right = np.linalg.svd(matrix / np.where(sizes > 0, sizes, 1), full_matrices=False)
    if not values[-1] > 1e-13:
        raise InputError("At these true values, the rows do not determine every parameter.")
    return np.asarray(right.T / values / sizes[:, None])
