"""The terms of an objective, added up: the data's, and any penalties."""

from typing import NamedTuple, Self

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.large_matrices import congruent
from regstudio.compute.passes import blocks
from regstudio.compute.quiet import quietly
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.data_term import data_term_of
from regstudio.fitting.objective.edges import Edges
from regstudio.fitting.objective.sums import DataSums

LEAST_CURVATURE = 1e-14
"""An eigenvalue of a matrix with a unit diagonal is taken to be at least this."""
FLAT = 1e-100
"""The root of a curvature that is taken for none."""


class Terms:
    """The objective as a function of θ, with no bounds and no coordinates."""

    def __init__(self, model: Model) -> None:
        self.data = data_term_of(model)
        self.blocks = blocks(len(model.frame), self.data.function.width)
        self.edges = None if self.data.is_sum_of_squares else Edges.of(model)
        self.penalties = model.penalties
        self.penalty_weight = 2 * model.frame.observations
        """A penalty is on the scale of MSE/2 or −l/N, and the data term is 2N times that."""
        net = model.elastic_net
        self.l1_weights = self.penalty_weight * net.l1_weights if net and net.l1_ratio else None
        """What multiplies each |θ|, if anything does. The derivatives leave that part out."""

    @quietly
    def values(self, theta: Floats) -> Floats:
        """Return the objective at one θ or at each of a stack. It is infinite where undefined."""
        values = self.data.values(theta) + self.penalty(theta)
        return np.where(np.isfinite(values), values, np.inf)

    def penalty(self, theta: Floats) -> Floats | float:
        """Return what the penalties add to the objective."""
        return self.penalty_weight * sum(one.value(theta) for one in self.penalties)

    def evaluate(self, theta: Floats) -> "Evaluation":
        """Return the objective at one θ or at a stack, ready to give its derivatives."""
        return Evaluation(self, theta)


class Evaluation:
    """The sum of the terms at θ. Each derivative is along the columns of a basis in θ."""

    def __init__(self, terms: Terms, theta: Floats) -> None:
        self.terms = terms
        self.theta = theta
        self.data = DataSums(terms.data, theta, terms.blocks)

    @property
    def value(self) -> float:
        """The objective at a single θ."""
        value = float(self.data.value)
        return value + float(self.terms.penalty(self.theta)) if self.terms.penalties else value

    def gradient(self, basis: Floats) -> Floats:
        """Return the first derivatives."""
        gradient = self.data.gradient(basis)
        return gradient + self._penalty_gradient(basis) if self.terms.penalties else gradient

    def curvature(self, basis: Floats) -> Floats:
        """Return the Hessian, less the part that Gauss-Newton leaves out of a sum of squares."""
        return self.data.curvature(basis) + self.penalty_hessian(basis)

    def gauss_newton(self, basis: Floats) -> tuple[Floats, Floats]:
        """Return A and b, such that a move δ changes penalized squares by |Aδ + b|² − |b|²."""
        matrix, vector = self.data.gauss_newton(basis)
        if not self.terms.penalties:
            return matrix, vector
        hessian = np.asarray(self.penalty_hessian(basis))
        rows, ends = as_squares(hessian, np.asarray(self._penalty_gradient(basis)))
        return np.vstack([matrix, rows]), np.append(vector, ends)

    def penalty_hessian(self, basis: Floats) -> Floats | float:
        """Return what the penalties add to the Hessian."""
        if not self.terms.penalties:
            return 0.0
        hessian = np.sum([one.hessian(self.theta) for one in self.terms.penalties], axis=0)
        return self.terms.penalty_weight * congruent(hessian, basis)

    def _penalty_gradient(self, basis: Floats) -> Floats | float:
        parts = (one.gradient(self.theta) @ basis for one in self.terms.penalties)
        return self.terms.penalty_weight * sum(parts)


class ScaledEigen(NamedTuple):
    """A symmetric matrix as the roots of its diagonal, and the eigensystem that remains."""

    scale: Floats
    values: Floats
    axes: Floats

    @classmethod
    def of(cls, matrix: Floats) -> Self:
        """Decompose a matrix. What is undefined or has no curvature gets a scale of 0."""
        matrix = within_range(matrix, 1e200)
        scale = np.sqrt(np.abs(matrix.diagonal()))
        divisor = np.where(scale > FLAT, scale, np.inf)
        values, axes = np.linalg.eigh(within_range(matrix / divisor / divisor[:, None], 1e8))
        return cls(np.where(scale > FLAT, scale, 0), values, axes)

    @property
    def absolute(self) -> Floats:
        """The matrix with each negative curvature made positive."""
        root = self.axes * np.sqrt(np.abs(self.values)) * self.scale[:, None]
        return np.asarray(root @ root.T)

    def as_squares(self, right: Floats) -> tuple[Floats, Floats]:
        """Return A and b, such that AᵀA is the matrix and Aᵀb is `right`."""
        roots = np.sqrt(np.maximum(self.values, LEAST_CURVATURE))
        right = within_range(right, 1e150)
        along = (right / np.where(self.scale > 0, self.scale, np.inf)) @ self.axes
        return (self.axes * roots).T * self.scale, along / roots


def within_range(values: Floats, limit: float) -> Floats:
    """Return the values with 0 for NaN, and clipped to ±limit."""
    if np.count_nonzero(np.abs(values) <= limit) == values.size:
        return values
    return np.asarray(np.nan_to_num(values).clip(-limit, limit))


def as_squares(hessian: Floats, gradient: Floats) -> tuple[Floats, Floats]:
    """Return A and b, such that |Aδ + b|² has this Hessian and this gradient at δ = 0."""
    return ScaledEigen.of(hessian / 2).as_squares(gradient / 2)
