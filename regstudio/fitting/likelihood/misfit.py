"""−2 log-likelihood, in the place of the RSS. The `Mean` gives the log-likelihood of each row."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import lazy
from regstudio.fitting.likelihood.tangent import FLAT, LikelihoodTangent
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.nonlinear.spot import Spot
from regstudio.fitting.nonlinear.sums import LikelihoodSums
from regstudio.fitting.problem import Problem, RowLikelihood
from regstudio.models.composed import Composed

LEAST_CURVATURE = 1e-14


class _LikelihoodSpot(Spot):
    sums: LikelihoodSums

    @lazy
    def hessian(self) -> Floats:
        return self._among_the_free(2 * self._bending)

    @lazy
    def linearized(self) -> tuple[Floats, Floats]:
        """From the Hessian. Where that is not positive, its curvatures are taken as positive, and
        the outer product of the scores is added (Berndt, Hall, Hall and Hausman, 1974)."""
        scale, values, axes = _eigen(self.hessian / 2)
        if np.sum(values > LEAST_CURVATURE) < np.sum(~self.held):
            root = axes * np.sqrt(np.abs(values)) * scale[:, None]
            scores = self.sums.scores(self._basis)
            outer = self._among_the_free(scores.T @ scores)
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
    spot_kind, sums_kind = _LikelihoodSpot, LikelihoodSums
    mean: Composed

    def problem(self) -> Problem:
        return RowLikelihood(self)

    def _tangent_at(self, spot: Spot) -> LikelihoodTangent:
        assert isinstance(spot.sums, LikelihoodSums)
        return LikelihoodTangent(spot.sums, self.constraints, spot.in_a_kink, self.resolution)
