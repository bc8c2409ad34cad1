"""The RSS of a linear model. Once X is factored, it costs the same whatever the number of rows."""

from collections.abc import Callable

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import blocks, filled, mapped
from regstudio.compute.products import combined
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.notes import Note
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.linear.scaling import own_units, standardized, whitened
from regstudio.fitting.linear.starts import start_of
from regstudio.fitting.misfit import Located, rate_for
from regstudio.fitting.spec import FitSpec


class LinearMisfit:
    notes: tuple[Note, ...] = ()

    def __init__(self, solved: LeastSquares, spec: FitSpec) -> None:
        self.solved, self.sample, self.names = solved, solved.sample, solved.sample.parameters
        start = start_of(solved, spec.start)
        scaling = standardized if spec.standardize else own_units
        self._scaling = (whitened if spec.optimizer.invariant else scaling)(solved, start)
        self.start, self._start_parameters = self._scaling.start, start.parameters
        self.unscale = self._scaling.unscale
        """∂θ/∂u, for the kept parameters."""
        self._gram = self._scaling.whiten.T @ self._scaling.whiten
        self._rate = rate_for(self._gram, len(self.sample))

    def parameters(self, points: Floats) -> Floats:
        values, kept = np.full((len(points), len(self.sample.parameters)), np.nan), self.solved.kept
        values[:, kept] = self._scaling.offset + points @ self._scaling.unscale.T
        values[np.ix_((points == self.start).all(axis=1), kept)] = self._start_parameters
        return values

    def point_of(self, theta: Floats) -> Floats:
        return np.asarray(
            np.linalg.solve(self._scaling.unscale, theta[self.solved.kept] - self._scaling.offset)
        )

    def displacement(self, point: Floats) -> Floats:
        """v. It takes rows of points too."""
        return (point - self._scaling.minimum) @ self._scaling.whiten.T

    def confined(self, point: Floats) -> Floats:
        return point

    def excess(self, point: Floats) -> float:
        displacement = self.displacement(point)
        return float(displacement @ displacement)

    def rss(self, point: Floats) -> float:
        return self.solved.rss + self.excess(point)

    def gradient(self, point: Floats) -> Floats:
        return 2 * self.displacement(point) @ self._scaling.whiten

    def batch_gradient(self, point: Floats, places: Indices) -> Floats:
        z, root_weights = self.solved.orthonormal[places], np.sqrt(self.sample.weights[places])
        errors = z @ self.displacement(point) - root_weights * self.solved.residuals[places]
        return np.asarray(2 * len(self.sample) / len(places) * errors @ z @ self._scaling.whiten)

    def hessian(self, point: Floats) -> Floats:
        return 2 * self._gram

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        return self._scaling.whiten, self.displacement(point)

    def modest_rate(self, point: Floats) -> float:
        return self._rate

    def solution(self) -> Floats:
        return self._scaling.minimum

    def tangent(self, point: Floats) -> LeastSquares:
        return self.solved

    def residuals(self, point: Floats) -> Floats:
        solved, displacement = self.solved, self.displacement(point)
        if not displacement.any():
            return solved.residuals

        def moved(rows: slice) -> Floats:
            z = solved.basis.orthonormal(self.sample.matrix, rows)
            return np.asarray(solved.residuals[rows] - combined(displacement, z))

        return filled(moved, len(self.sample), solved.width)

    def locate(self, scope: Scope, point: Floats) -> Located:
        solved, matrix = self.solved, self.sample.matrix.design.matrix(scope)
        fitted, basis = np.empty(scope.length), np.empty((scope.length, solved.rank))

        def fill(rows: slice) -> None:
            fitted[rows] = solved.basis.fitted(matrix, rows, solved.coefficients)
            basis[rows] = solved.basis.orthonormal(matrix, rows).T

        mapped(fill, blocks(scope.length, solved.width))
        return Located(lambda at: fitted + basis @ self.displacement(at), fitted, basis)

    def profile(self, point: Floats, index: int) -> Callable[[float], float]:
        place = int(np.searchsorted(self.solved.kept, index))
        best, reach = (
            self.solved.estimates[place],
            np.hypot.reduce(self.solved.root[place], initial=0.0),
        )
        return lambda value: self.solved.rss + float((value - best) / reach) ** 2

    def refitted(self, point: Floats, noise: Floats) -> Floats:
        values = self.parameters(point[None])[0]
        values[self.solved.kept] += self.solved.root @ (
            (noise * np.sqrt(self.sample.weights)) @ self.solved.orthonormal
        )
        return np.asarray(values)
