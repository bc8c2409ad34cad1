"""Finds where a library curve's own value of x lies on an axis that shows another scale.

The EC50 of `log_dose_response(x)` lies at its logarithm, and the center of `gaussian(1000*x)` at a
thousandth of itself.
"""

import numpy as np

from regstudio.charts.chart import Axis
from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.data.table import Column, Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import Name, has_parameters, names
from regstudio.fitting.model.frame import ModelFrame

PLACES_TRIED = 10_000
"""The number of places along the axis between which a value's own is interpolated."""


@quietly
def places_along(
    axis: Axis, column: str, frame: ModelFrame, quantity: str, values: Floats
) -> Floats:
    """Return where a quantity's values lie on the axis of a column. One with no place is NaN."""
    for part in frame.statement.components:
        curve = part.curve
        own = {part.name_of(name): name for name in (*curve.example, *curve.derived)}
        if quantity not in own or list(names(part.argument)) != [column]:
            continue
        if curve.takes_a_logarithm and own[quantity] in curve.positive:
            values = np.log10(values)
        if part.argument == Name(column) or has_parameters(part.argument):
            return values
        spaced = np.geomspace if axis.log and min(axis.limits) > 0 else np.linspace
        x = spaced(*axis.limits, PLACES_TRIED)
        arguments = numbers(part.argument, frame.scope_for(Table((Column(column, x),))))
        order = np.flatnonzero(np.isfinite(arguments))
        order = order[np.argsort(arguments[order])]
        return np.asarray(np.interp(values, arguments[order], x[order], np.nan, np.nan))
    return values
