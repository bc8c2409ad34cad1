"""The F test of an extra sum of squares, as of a curve against a constant."""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Indices


def p_value_of_gain(
    gain: Floats, extra: Indices | int, rss: Floats | float, df: Floats | Indices | float
) -> Floats:
    """Return the chance that noise alone would lower the RSS by `gain` with `extra` parameters.

    `rss` is what the larger model leaves, on `df` degrees of freedom. Each may be an array.
    """
    return np.asarray(special.fdtrc(extra, df, gain / extra / (rss / df)))
