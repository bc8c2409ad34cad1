"""Tells whether a network swings far beyond the data between its rows.

With no penalty, two units can grow large and cancel at every row, which leaves a spike in a gap.
"""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.fitting.model.model import Model
from regstudio.models.design_matrix import Indicator
from regstudio.models.predictors.network import Backpropagation

PROBES = 500
MARGIN = 0.25
"""How far beyond the range of y a fit may go, as a share of that range."""


class Swings:
    """Some random places between pairs of rows, at which a network's fit is looked at."""

    def __init__(self, model: Model) -> None:
        frame = model.frame
        assert frame.network
        self._model = model
        self._architecture = frame.network.architecture
        self._applies = model.family.has_residuals and not (frame.classes or model.is_penalized)
        random = np.random.default_rng(0)
        rows = random.integers(len(frame), size=(2, PROBES))
        first, second = (frame.network.take(some).inputs for some in rows)
        # There is nothing between two levels of a category.
        columns = self._architecture.design.columns[1:]
        is_level = [[any(isinstance(part, Indicator) for part in one.parts)] for one in columns]
        self._inputs = np.where(is_level, first, first + random.random(PROBES) * (second - first))

    @quietly
    def at(self, theta: Floats) -> bool:
        """Say whether the fit of a measured response, with no penalty, swings at θ."""
        if not self._applies:
            return False
        model = self._model
        scores = Backpropagation(self._architecture, self._inputs, model.coefficients_in(theta))
        means = model.link.inverse(scores.values)
        extent = model.frame.y_extent
        margin = MARGIN * extent.span
        return bool(means.min() < extent.low - margin or means.max() > extent.high + margin)
