"""One residual a row where y less the fit is none: for lifetimes, and for censored responses.

A quantile residual is the standard normal value that has the same tails as the response has under
the fit. A censored row has a range of them, and takes one as a draw from that range would. If the
model is right, the residuals of all the rows are then a normal sample, whatever was censored, so
the tests of least squares apply to them.
"""

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.compute.order import even_shares
from regstudio.models.families.family import Family, Scores

ORDINARY = 2.0
"""A draw lies no farther out than this unless its limits force it, so chance makes no outlier."""


def drawn_between(
    family: Family, low: Floats, high: Floats, scores: Scores, weights: Floats
) -> Floats:
    """Return a quantile residual between the limits of each row.

    The draws are spread evenly along the fit, and not random. So they add no pattern of their own,
    and they do not depend on the order of the rows.
    """
    least = family.normal_scores(low, scores, weights)
    greatest = family.normal_scores(high, scores, weights)
    shares = np.empty(len(low))
    shares[np.lexsort((high, low, scores["mean"]))] = even_shares(np.arange(len(low)))
    below = (1 - shares) * special.ndtr(least) + shares * special.ndtr(greatest)
    drawn = np.clip(special.ndtri(below), -ORDINARY, ORDINARY)
    return np.asarray(np.clip(drawn, least, greatest))
