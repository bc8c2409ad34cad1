"""What an exported script needs in order to repeat a penalized fit."""

import math

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.export.python_code import number
from regstudio.fitting.fit import Fit
from regstudio.fitting.result import FitResult, names_in_result


def shrunken_entries(result: FitResult) -> dict[str, str]:
    """Write the λ, the N and the column's standard deviation of each penalized coefficient."""
    entries = {}
    for fit in result.fits:
        if net := fit.model.elastic_net:
            count = fit.frame.observations * net.mean_weight
            for name, scale in zip(names_in_result(fit), net.scales.tolist(), strict=True):
                if scale:
                    entries[name] = ", ".join(map(number, (net.strength, count, scale)))
    return entries


@quietly
def typical_changes(fit: Fit) -> Floats:
    """Return, in place of standard errors, those that each parameter would have by itself."""
    curvature = fit.objective.evaluation(fit.best).curvature(np.eye(len(fit.parameters)))
    variance = fit.objective.terms.data.noise_variance(fit.linearization.value)
    changes = np.sqrt(2 * variance / curvature.diagonal())
    return np.where(np.isfinite(changes), changes, math.nan)


def anchors(fit: Fit) -> list[int]:
    """Return the place of the first class's intercept, if only the intercepts' gaps matter."""
    return [0] if len(fit.model.penalties) > 1 else []
