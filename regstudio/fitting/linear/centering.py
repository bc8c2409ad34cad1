"""Moves the columns of X to a mean of zero and a size near one, with no rounding at all."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.order import Extent, extent_of
from regstudio.compute.passes import EVERY_ROW
from regstudio.compute.products import are_ones
from regstudio.compute.quiet import quietly
from regstudio.compute.twofloat import TwoFloat
from regstudio.feedback.errors import InputError
from regstudio.fitting.model.frame import LARGEST, ModelFrame
from regstudio.models.factors import Quantity


@dataclass(frozen=True, eq=False)
class Centering:
    """The map C = (X − center) / unit. Without an intercept to absorb it, the center is zero."""

    center: Floats
    unit: Floats
    """The scale of each column: a power of two, such that no value of C reaches 2."""
    mean: Floats

    def exactly(self, block: TwoFloat) -> TwoFloat:
        """Return the rows of C for a block of X, in two-float arithmetic."""
        moved = block - TwoFloat.of(self.center)
        return TwoFloat(moved.high / self.unit, moved.low / self.unit)

    def uncentering(self, estimable: Indices) -> Floats:
        """Return the matrix that turns coefficients of C into coefficients of X."""
        matrix = np.eye(len(estimable))
        matrix[0] -= self.center[estimable]
        result: Floats = matrix / self.unit[estimable]
        return result

    def recentering(self, estimable: Indices) -> Floats:
        """Return the matrix that turns coefficients of X into coefficients of C."""
        matrix = np.diag(self.unit[estimable])
        matrix[0] += self.center[estimable] * self.unit[estimable[0]]
        return matrix


@quietly
def centering_of(frame: ModelFrame) -> Centering:
    """Choose the center and the unit of each column of X. Refuse a column that is too large."""
    design = frame.matrix.design
    extents = [_extent(frame, index) for index in range(len(design.names))]
    lowest, highest, total = np.array(extents).T
    for name, size in zip(design.names, np.maximum(highest, -lowest), strict=True):
        if not size <= LARGEST:
            raise InputError(f"{name} is larger than the limit of {LARGEST:g}. Use other units.")
    mean = np.clip(total / frame.total_weight, lowest, highest)
    center = mean * design.has_intercept
    center[0] = 0
    reach = np.maximum(highest - center, center - lowest)
    unit = np.ldexp(1.0, np.frexp(reach)[1] - 1)  # dividing by a power of two does not round
    return Centering(center, unit, mean)


def _extent(frame: ModelFrame, index: int) -> Extent:
    """Return the range and the weighted total of a column of X."""

    def values(rows: slice) -> Floats:
        return frame.matrix.column(index, rows).high

    match frame.matrix.design.columns[index].parts:
        case ():
            return Extent(1, 1, frame.total_weight)
        case (Quantity(),):
            extent = frame.table.extent_of(values(EVERY_ROW))
        case _:
            extent = extent_of(values, len(frame))
    return extent if are_ones(frame.weights) else extent._replace(total=frame.sum_of(values))
