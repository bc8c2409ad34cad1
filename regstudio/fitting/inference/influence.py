"""How much each row pulls on the fit. NaN for a row that the model is bound to pass through."""

import numpy as np

from regstudio.data.products import root_weighted
from regstudio.data.table import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.covariance import FULL_LEVERAGE


def standardized_residuals(fit: Fit) -> Floats:
    """Each residual over its own standard deviation."""
    return standardized(fit, root_weighted(fit.residuals, fit.sample.weights), fit.leverages)


def cooks_distances(fit: Fit) -> Floats:
    return cooks_given(fit, standardized_residuals(fit), fit.leverages)


def standardized(fit: Fit, errors: Floats, leverages: Floats) -> Floats:
    """For any rows, from their √w·residual."""
    if fit.sample.known_sigmas:
        variance = 1.0
    else:
        variance = np.nan if fit.tangent.is_perfect else fit.tangent.rss / fit.residual_df
    freedom = np.where(leverages < FULL_LEVERAGE, 1 - leverages, np.nan)
    return np.asarray(errors / np.sqrt(variance * freedom))


def cooks_given(fit: Fit, standardized: Floats, leverages: Floats) -> Floats:
    leverages = np.minimum(leverages, FULL_LEVERAGE)
    return np.asarray(standardized**2 * leverages / (1 - leverages) / fit.tangent.rank)
