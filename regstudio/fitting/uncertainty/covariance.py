"""The covariance of the estimates, and the distribution that tests and intervals refer to."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, all_finite, identity
from regstudio.compute.passes import lazy
from regstudio.compute.quiet import quietly
from regstudio.fitting.objective.loss import Loss
from regstudio.fitting.uncertainty.sandwich import sandwich_root


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """The covariance of the estimable parameters, kept as a root to lose half as many digits."""

    inner_root: Floats
    """L, where L·Lᵀ is the covariance of the displacement v in θ = θ̂ + M·v."""
    root: Floats
    """M·L, where (M·L)(M·L)ᵀ is the covariance of θ."""
    variance: float
    """The variance of the noise in a row of weight 1."""
    df: float
    """The degrees of freedom of the t distribution. They are infinite for z."""
    level: float

    @lazy
    def std_errors(self) -> Floats:
        """The standard error of each estimable parameter."""
        return np.asarray(np.hypot.reduce(self.root, axis=1, initial=0.0))

    @lazy
    @quietly
    def covariance(self) -> Floats:
        """The covariance matrix."""
        return self.root @ self.root.T

    @lazy
    @quietly
    def correlation(self) -> Floats:
        """The correlation matrix."""
        directions = self.root / self.std_errors[:, None]
        return np.minimum(np.maximum(directions @ directions.T, -1.0), 1.0)

    @lazy
    def critical(self) -> float:
        """How many standard errors an interval reaches to each side."""
        return float(critical_value(self.df, self.level))

    def joint_critical(self, count: int) -> float:
        """Return the radius, in standard errors, of the confidence region of `count` parameters."""
        if math.isinf(self.df):
            return math.sqrt(special.chdtri(count, 1 - self.level))
        return math.sqrt(count * special.fdtri(count, self.df, self.level))

    def p_value(self, wald: float, count: int = 1) -> float:
        """Return the p-value of a squared distance of `count` estimates from zero, by F or χ²."""
        if math.isinf(self.df):
            return float(special.chdtrc(count, wald))
        return float(special.fdtrc(count, self.df, wald / count))


class SparseUncertainty(Uncertainty):
    """The uncertainty of a sparse linearization, which has standard errors but no whole matrix."""

    @lazy
    def std_errors(self) -> Floats:
        return np.asarray(np.sqrt((self.root**2).sum(axis=1)))


def critical_value(df: Floats | float, level: float) -> Floats:
    """Return how many standard errors a t interval reaches to each side."""
    if isinstance(df, np.ndarray) and df.size > 1 and (df == df.item(0)).all():
        return np.full(df.shape, critical_value(df.item(0), level))  # each takes a search
    return np.asarray(-special.stdtrit(df, (1 - level) / 2))


def uncertainty_of(loss: Loss, minimum: Floats) -> Uncertainty | None:
    """Return the uncertainty at a minimum, or None if the residuals cannot size the noise."""
    model = loss.objective.model
    linearization = loss.objective.linearization(minimum)
    sigma = loss.sigma(minimum)
    residual_df = model.frame.observations - linearization.rank
    if residual_df <= 0 and (model.has_robust_errors or sigma is None):
        return None
    variance = loss.objective.data_value(minimum) / residual_df if sigma is None else sigma**2
    df = model.reference_df(model.frame.observations, linearization.rank).item()

    if linearization.is_sparse:
        from scipy import sparse

        diagonal: Any = sparse.eye_array(linearization.rank, format="csr") * math.sqrt(variance)
        root = linearization.root @ diagonal
        return SparseUncertainty(diagonal, root, variance, df, model.spec.level)
    if model.has_robust_errors:
        inner_root = sandwich_root(linearization, model.frame, model.covariance)
    else:
        inner_root = identity(linearization.rank) * math.sqrt(variance)
    if model.by_likelihood and not model.has_x_errors:
        # A likelihood uses the observed information, which for a curve is not JᵀJ.
        values, axes = np.linalg.eigh(np.nan_to_num(linearization.information))
        if (values <= 0).any():
            return None
        power = -1 if model.has_robust_errors else -0.5
        inner_root = (axes * values**power) @ axes.T @ inner_root
    if not all_finite(inner_root):
        return None
    return Uncertainty(inner_root, linearization.root @ inner_root, variance, df, model.spec.level)
