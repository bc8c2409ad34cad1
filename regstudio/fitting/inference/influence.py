"""The influence of each row on the fit. It is NaN for a row that the fit must pass through."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.fit import Fit
from regstudio.fitting.uncertainty.sandwich import FULL_LEVERAGE


def standardized(fit: Fit, errors: Floats, leverages: Floats) -> Floats:
    """Return each √w·residual divided by its own standard deviation."""
    if fit.frame.known_sigmas or fit.frame.spread:
        variance = 1.0
    else:
        variance = np.nan if fit.linearization.is_perfect else fit.least_rss / fit.residual_df
    freedom = np.where(leverages < FULL_LEVERAGE, 1 - leverages, np.nan)
    return np.asarray(errors / np.sqrt(variance * freedom))


def cooks_given(fit: Fit, standardized: Floats, leverages: Floats) -> Floats:
    """Return Cook's distances, given the standardized residuals and the leverages."""
    leverages = np.minimum(leverages, FULL_LEVERAGE)
    return np.asarray(standardized**2 * leverages / (1 - leverages) / fit.linearization.rank)
