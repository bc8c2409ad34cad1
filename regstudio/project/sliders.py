"""Where each parameter's slider stands, and how far it reaches."""

from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.constraints import constraints_on
from regstudio.fitting.fit import Fit
from regstudio.fitting.misfit import visible_reach


def slider_spans(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """Return the value, the lower end and the upper end of each parameter's slider.

    The value is as given, or else as fitted. A parameter that does not move the curve has no span.
    """
    best = fit.best_theta
    limits = constraints_on(fit.problem.names, fit.spec)
    reach = np.zeros(len(best))
    count = len(fit.tangent.sizes)
    with np.errstate(all="ignore"):
        reach[:count] = 1.9 * np.nan_to_num(visible_reach(fit.tangent, best[:count]))
    values = np.where(np.isnan(limits.start), best, limits.start)
    free = constraints_on(fit.problem.names, replace(fit.spec, fix={}))
    if not fit.spec.by_squares:
        reach = np.where(fit.limits.lower >= 0, np.minimum(reach, 0.95 * best), reach)
    return (
        values,
        free.clip(np.minimum(best - reach, values)),
        free.clip(np.maximum(best + reach, values)),
    )
