"""Where each parameter's slider stands, and how far it reaches."""

from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.fitting.fit import Fit
from regstudio.fitting.resolve.model import as_requested


@quietly
def slider_spans(fit: Fit) -> tuple[Floats, Floats, Floats]:
    """Return the value, the lower end and the upper end of each parameter's slider.

    The value is as given, or else as fitted. A parameter that does not move the curve has no span.
    """
    best = fit.best_theta
    limits = as_requested(fit.parameters.names, fit.spec)
    reach = 1.9 * np.nan_to_num(fit.visible_reach)
    values = np.where(np.isnan(limits.start), best, limits.start)
    free = as_requested(fit.parameters.names, replace(fit.spec, fix={}))
    if not fit.model.by_squares:
        reach = np.where(fit.parameters.lower >= 0, np.minimum(reach, 0.95 * best), reach)
    return (
        values,
        free.clip(np.minimum(best - reach, values)),
        free.clip(np.maximum(best + reach, values)),
    )
