"""−2 log-likelihood, in the place of the RSS. The `Mean` gives the log-likelihood of each row."""

from functools import cached_property

import numpy as np

from regstudio.data.table import Floats
from regstudio.fitting.likelihood.tangent import FLAT, LikelihoodTangent
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.nonlinear.spot import Spot
from regstudio.fitting.problem import Problem, RowLikelihood
from regstudio.fitting.sample import Sample
from regstudio.models.composed import Composed

LEAST_CURVATURE = 1e-14


class _LikelihoodSpot(Spot):
    @staticmethod
    def total(sample: Sample, values: Floats) -> Floats:
        total = -2 * values.sum(axis=-1)
        return np.where(total > -np.inf, total, np.nan)  # an overflow is no maximum

    @staticmethod
    def pulls(sample: Sample, values: Floats) -> Floats:
        return np.full(values.shape, -1.0)

    @cached_property
    def hessian(self) -> Floats:
        return self._among_the_free(2 * self._bending)

    @cached_property
    def gram(self) -> Floats:
        free = self.linearized[0][:, ~self.held]
        return free.T @ free

    @cached_property
    def linearized(self) -> tuple[Floats, Floats]:
        """From the Hessian. Where that is not positive, its curvatures are taken as positive, and
        the outer product of the scores is added (Berndt, Hall, Hall and Hausman, 1974)."""
        scale, values, axes = _eigen(self.hessian / 2)
        if np.sum(values > LEAST_CURVATURE) < np.sum(~self.held):
            root = axes * np.sqrt(np.abs(values)) * scale[:, None]
            outer = self._among_the_free(self.jacobian.T @ self.jacobian)
            scale, values, axes = _eigen(root @ root.T + outer)
        roots = np.sqrt(np.maximum(values, LEAST_CURVATURE))
        slopes = np.nan_to_num(self.slopes / 2 * ~self.held).clip(-1e150, 1e150)
        along = (slopes / np.where(scale > 0, scale, np.inf)) @ axes
        return (axes * roots).T * scale, along / roots


def _eigen(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Its scales, and the eigenvalues and vectors that it has when those are taken out."""
    matrix = np.nan_to_num(matrix).clip(-1e200, 1e200)
    scale = np.sqrt(np.abs(np.diag(matrix)))
    safe = np.where(scale > FLAT, scale, np.inf)
    values, axes = np.linalg.eigh(np.clip(matrix / safe / safe[:, None], -1e8, 1e8))
    return np.where(scale > FLAT, scale, 0), values, axes


class LikelihoodMisfit(CurveMisfit):
    spot_kind = _LikelihoodSpot
    mean: Composed

    def problem(self) -> Problem:
        return RowLikelihood(self)

    def _tangent_at(self, spot: Spot) -> LikelihoodTangent:
        residuals = self.residuals(spot.point)
        return LikelihoodTangent(
            self.sample, self.mean, spot, self.constraints, residuals, self.resolution
        )
