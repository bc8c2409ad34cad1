"""The covariance of the estimates, and the distribution that tests and intervals refer to."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.compute.products import root_weighted, triangle_of
from regstudio.fitting.likelihood.tangent import LikelihoodTangent
from regstudio.fitting.misfit import Tangent
from regstudio.fitting.spec import FitSpec

FULL_LEVERAGE = 1 - 1e-10


@dataclass(frozen=True, eq=False)
class Uncertainty:
    """Covariances are kept as square roots, which lose half as many digits."""

    spread: Floats
    """L, where L Lᵀ is the covariance of the displacement v in θ = θ̂ + M v."""
    root: Floats
    """M L, where (M L)(M L)ᵀ is the covariance of θ."""
    variance: float
    """Of the noise in a row of weight 1."""
    df: float
    """Of the t distribution; infinite for z."""
    level: float

    @cached_property
    def std_errors(self) -> Floats:
        return np.asarray(np.hypot.reduce(self.root, axis=1, initial=0.0))

    @cached_property
    def covariance(self) -> Floats:
        with np.errstate(over="ignore"):
            return self.root @ self.root.T

    @cached_property
    def correlation(self) -> Floats:
        with np.errstate(invalid="ignore"):
            directions = self.root / self.std_errors[:, None]
        return np.asarray(np.clip(directions @ directions.T, -1, 1))

    @property
    def critical(self) -> float:
        """How many standard errors an interval reaches to each side."""
        return -float(special.stdtrit(self.df, (1 - self.level) / 2))

    def joint_critical(self, count: int) -> float:
        """The radius, in standard errors, of the confidence region of `count` parameters."""
        if math.isinf(self.df):
            return math.sqrt(special.chdtri(count, 1 - self.level))
        return math.sqrt(count * special.fdtri(count, self.df, self.level))

    def p_value(self, wald: float, count: int = 1) -> float:
        """Of the squared distance `wald` of `count` estimates from zero: by F, or by χ² for z."""
        if math.isinf(self.df):
            return float(special.chdtrc(count, wald))
        return float(special.fdtrc(count, self.df, wald / count))


def uncertainty_of(tangent: Tangent, spec: FitSpec, noise: float | None) -> Uncertainty | None:
    """`noise` is σ where it is known or fitted. None where the residuals cannot tell how large the
    noise is."""
    count, rank, robust = tangent.sample.observations, tangent.rank, spec.is_robust
    if count <= rank and (robust or noise is None):
        return None
    variance = tangent.rss / (count - rank) if noise is None else noise**2
    df = count - rank if noise is None and spec.is_gaussian else math.inf
    spread = _sandwich(tangent, spec.errors) if robust else np.eye(rank) * math.sqrt(variance)
    if spec.by_likelihood:  # the observed information, which for a curve is not JᵀJ
        values, axes = np.linalg.eigh(np.nan_to_num(tangent.information))
        if (values <= 0).any():
            return None
        spread = (axes * values ** (-1 if robust else -0.5)) @ axes.T @ spread
    if not np.isfinite(spread).all():
        return None
    return Uncertainty(spread, tangent.root @ spread, variance, df, spec.level)


def _sandwich(tangent: Tangent, kind: str) -> Floats:
    """The root of Σ s sᵀ over the rows' scores, with MacKinnon and White's corrections."""
    count, rank, frequencies = tangent.sample.observations, tangent.rank, tangent.sample.frequencies
    is_likelihood = isinstance(tangent, LikelihoodTangent)
    residuals = np.empty(0) if is_likelihood else tangent.residuals

    def scores(rows: slice) -> Floats:
        z = tangent.orthonormal_at(rows) if kind == "hc3" or not is_likelihood else np.empty(0)
        if isinstance(tangent, LikelihoodTangent):
            own = tangent.scores_at(rows)
        else:
            own = z * root_weighted(residuals[rows], tangent.sample.weights[rows])
        own = own / np.sqrt(frequencies[rows])
        if kind != "hc3":
            return own * math.sqrt(count / (count - rank) if kind == "hc1" else 1)
        leverage = leverages_of(z) / frequencies[rows]
        return np.asarray(own / np.where(leverage < FULL_LEVERAGE, 1 - leverage, np.nan))

    return triangle_of(scores, len(tangent.sample), tangent.width).T


def leverages_of(z: Floats) -> Floats:
    """From a block of a tangent's `orthonormal_at`."""
    return np.asarray(np.einsum("ij,ij->j", z, z))
