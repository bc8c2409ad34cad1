"""How much each row pulls on the fit. NaN for a row that the model is bound to pass through."""

import numpy as np

from regstudio.data.table import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.covariance import FULL_LEVERAGE


def standardized_residuals(fit: Fit) -> Floats:
    """Each residual over its own standard deviation."""
    if fit.sample.known_sigmas:
        variance = 1.0
    else:
        variance = np.nan if fit.tangent.is_perfect else fit.tangent.rss / fit.residual_df
    freedom = np.where(fit.leverages < FULL_LEVERAGE, 1 - fit.leverages, np.nan)
    return np.asarray(fit.residuals * np.sqrt(fit.sample.weights / (variance * freedom)))


def cooks_distances(fit: Fit) -> Floats:
    leverage = np.minimum(fit.leverages, FULL_LEVERAGE)
    pull = standardized_residuals(fit) ** 2 * leverage / (1 - leverage)
    return np.asarray(pull / fit.tangent.rank)
