"""The covariance of the estimates of each member of a stack."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.passes import lazy
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack_minimum import StackMinimum
from regstudio.fitting.uncertainty.covariance import Uncertainty


@dataclass(frozen=True, eq=False)
class StackUncertainty:
    """The classical covariance of the free parameters, for members that are all at plain minima."""

    minimum: StackMinimum

    @lazy
    def residual_df(self) -> Floats:
        """The observations less the free parameters."""
        stack = self.minimum.stack
        return np.asarray(stack.observations - stack.directions.shape[1])

    @lazy
    def df(self) -> Floats:
        """The degrees of freedom of the t distribution. They are infinite for z."""
        if self._model.refers_to_t:
            return self.residual_df
        return np.full(len(self.residual_df), np.inf)

    @lazy
    def variances(self) -> Floats:
        """The variance of the noise in a row of weight 1."""
        values = self.minimum.values
        if self._model.frame.known_sigmas or not self._model.by_squares:
            return np.ones(len(values))
        if self._model.by_likelihood:
            return values / self.minimum.stack.counts
        return values / self.residual_df

    @lazy
    def jacobians(self) -> Floats:
        """√w·∂f/∂θ of a sum of squares, as `[member, free parameter, row]`."""
        stack = self.minimum.stack
        is_free = self._model.parameters.free[stack.term.places]
        jacobians = self.minimum.evaluation.function.jacobian[..., is_free, :]
        return np.asarray(jacobians * np.sqrt(stack.weights)[:, None])

    @lazy
    def directions(self) -> Floats:
        """M, where a move M·v of the free parameters raises the linearized objective by |v|²."""
        parameters = self._model.parameters
        if self._model.by_likelihood:
            by_point = np.where(parameters.positive, self.minimum.theta, 1.0)[:, parameters.free]
            return np.asarray(by_point[:, :, None] * self.minimum.roots)
        # A QR factorization loses half as many digits as the normal equations.
        triangles = np.asarray(np.linalg.qr(self.jacobians.swapaxes(1, 2), mode="r"))
        return np.asarray(np.linalg.inv(triangles))

    @lazy
    def roots(self) -> Floats:
        """A root of each member's covariance."""
        return np.asarray(self.directions * np.sqrt(self.variances)[:, None, None])

    @lazy
    def std_errors(self) -> Floats:
        """The standard errors as `[member, parameter]`, with NaN for one that is not free."""
        errors = np.full(self.minimum.theta.shape, np.nan)
        errors[:, self._model.parameters.free] = np.linalg.norm(self.roots, axis=2)
        return errors

    def of_each(self) -> list[Uncertainty]:
        """Return each member's uncertainty, as a fit of its own would have it."""
        spreads = np.eye(self.roots.shape[1]) * np.sqrt(self.variances)[:, None, None]
        columns = (spreads, self.roots, self.variances.tolist(), self.df.tolist())
        level = self._model.spec.level
        return [Uncertainty(*member, level) for member in zip(*columns, strict=True)]

    @property
    def _model(self) -> Model:
        return self.minimum.stack.model


def has_stack_uncertainty(model: Model) -> bool:
    """Say whether the errors are classical, and the user has left any Gaussian σ alone."""
    parameters = model.parameters
    is_limited = (parameters.lower > 0) | np.isfinite(parameters.upper)
    return not (model.has_robust_errors or (is_limited & ~parameters.in_objective).any())
