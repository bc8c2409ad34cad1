"""What the plots add where X has errors too: bars across, and each row's way to the curve."""

from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Axis, Layer, Line, limits_of, segments
from regstudio.charts.grouping import Grouping
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.models.predictors.orthogonal import NearestDerivatives

MAX_JOINED = 300
"""The greatest number of rows for which a line joins each to its nearest point."""


class NearestOnCurve:
    """The points of the curve that are nearest to the drawn rows, at any step of the run."""

    def __init__(self, plot_data: PlotData) -> None:
        frame = plot_data.fit.frame
        drawn = replace(
            frame.at_rows_of(frame.scope_for(plot_data.table)),
            rows=plot_data.rows,
            y=plot_data.observed,
            weights=plot_data.prediction.weights,
        )
        assert drawn.x_errors
        self._plot_data = plot_data
        self._errors = drawn.x_errors
        self._model = replace(plot_data.fit.model, frame=drawn)

    def bars(self, name: str, grouping: Grouping) -> list[Line]:
        """Return the error bars along a predictor, if that one has errors."""
        columns = self._errors.curve.columns
        if name not in columns:
            return []
        x = self._errors.measured[columns.index(name)]
        sds = self._errors.sds[columns.index(name)]
        y = self._plot_data.observed
        bars = []
        for group, own in enumerate(grouping.members):
            lines = segments(x[own] - sds[own], y[own], x[own] + sds[own], y[own])
            bars.append(Line(*lines, grouping.color(group, "data"), 1, 0.7, is_error=True))
        return bars

    def widened(self, axis: Axis, name: str) -> Axis:
        """Return the axis of a predictor, with room for its bars and its nearest points."""
        columns = self._errors.curve.columns
        if name not in columns:
            return axis
        place = columns.index(name)
        x = self._errors.measured[place]
        sds = self._errors.sds[place]
        true_x = self._at(self._plot_data.fit.best).true_x[place]
        low, high = limits_of(x - sds, x + sds, true_x, log=axis.log, margin=0.03)
        return replace(axis, limits=(min(low, axis.limits[0]), max(high, axis.limits[1])))

    def joins(self, name: str, position: float) -> list[Layer]:
        """Return a line from each fitted row to its nearest point, if the curve is along that X."""
        count = len(self._plot_data.places)
        if self._errors.curve.columns != [name] or count > MAX_JOINED:
            return []
        nearest = self._at(self._plot_data.fit.point_at(position))
        ends = (*self._errors.measured, self._plot_data.observed, *nearest.true_x, nearest.true_y)
        return [Line(*segments(*(values[:count] for values in ends)), "path", 1.4)]

    @quietly
    def distances(self, point: Floats) -> Floats:
        """Return each row's distance from the curve in SDs, positive for a row above it."""
        frame = self._model.frame
        distances = (frame.y - self._at(point).values) * np.sqrt(frame.weights)
        return np.where(np.isfinite(distances), distances, np.nan)

    def _at(self, point: Floats) -> NearestDerivatives:
        return self._model.nearest_points(self._plot_data.fit.objective.coordinates.theta_at(point))
