"""What the plots add where X has errors too: bars across, and each row's way to the curve."""

from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Layer, Line, segments
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats
from regstudio.models.predictors.orthogonal import NearestDerivatives

MAX_JOINED = 300
"""The greatest number of rows for which a line joins each to its nearest point."""


class NearestPoints:
    """The points of the curve that are nearest to the drawn rows, at any step of the run."""

    def __init__(self, plot_data: PlotData) -> None:
        frame = plot_data.fit.frame
        assert frame.x_errors
        scope = frame.scope_for(plot_data.table)
        self._plot_data = plot_data
        self._errors = frame.x_errors.over(scope)
        drawn = replace(
            frame,
            rows=plot_data.rows,
            predictors=tuple(predictor.over(scope) for predictor in frame.predictors),
            y=plot_data.observed,
            weights=plot_data.prediction.weights,
            x_errors=self._errors,
        )
        self._model = replace(plot_data.fit.model, frame=drawn)

    def bars(self, name: str) -> list[Line]:
        """Return the error bars along a predictor, if that one has errors."""
        columns = self._errors.curve.columns
        if name not in columns:
            return []
        x = self._errors.measured[columns.index(name)]
        sds = self._errors.sds[columns.index(name)]
        y = self._plot_data.observed
        return [Line(*segments(x - sds, y, x + sds, y), "data", 1, 0.7)]

    def joins(self, name: str, position: float) -> list[Layer]:
        """Return a line from each fitted row to its nearest point, if the curve is along that X."""
        count = len(self._plot_data.places)
        if self._errors.curve.columns != [name] or count > MAX_JOINED:
            return []
        nearest = self._at(self._plot_data.fit.point_at(position))
        ends = (*self._errors.measured, self._plot_data.observed, *nearest.true_x, nearest.true_y)
        return [Line(*segments(*(values[:count] for values in ends)), "path", 1.4)]

    @np.errstate(all="ignore")
    def distances(self, point: Floats) -> Floats:
        """Return each row's distance from the curve in SDs, positive for a row above it."""
        frame = self._model.frame
        distances = (frame.y - self._at(point).values) * np.sqrt(frame.weights)
        return np.where(np.isfinite(distances), distances, np.nan)

    def _at(self, point: Floats) -> NearestDerivatives:
        return self._model.nearest_points(self._plot_data.fit.objective.coordinates.theta_at(point))
