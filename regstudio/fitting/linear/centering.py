"""Moves the columns of X to a mean of zero and a size near one, with no rounding at all."""

from dataclasses import dataclass

import numpy as np

from regstudio.data.table import Floats, Indices
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.sample import LARGEST, Sample
from regstudio.models.twofloat import TwoFloat


@dataclass(frozen=True, eq=False)
class Centering:
    """C = (X − center) / unit. Without an intercept to absorb it, the center is zero."""

    center: Floats
    unit: Floats
    """Powers of two."""
    mean: Floats

    def exactly(self, block: TwoFloat) -> TwoFloat:
        moved = block - TwoFloat.of(self.center)
        return TwoFloat(moved.high / self.unit, moved.low / self.unit)

    def quickly(self, block: TwoFloat) -> Floats:
        centered: Floats = (block.high - self.center + block.low) / self.unit
        return centered

    def uncentering(self, kept: Indices) -> Floats:
        """The matrix that turns coefficients of C into coefficients of X."""
        matrix = np.eye(len(kept))
        matrix[0] -= self.center[kept]
        result: Floats = matrix / self.unit[kept]
        return result

    def recentering(self, kept: Indices) -> Floats:
        """The inverse of `uncentering`."""
        matrix = np.diag(self.unit[kept])
        matrix[0] += self.center[kept] * self.unit[kept[0]]
        return matrix


def centering_of(sample: Sample, progress: Progress) -> Centering:
    matrix, design = sample.matrix, sample.matrix.design
    total = np.zeros(len(design.columns))
    lowest, highest = np.full_like(total, np.inf), np.full_like(total, -np.inf)
    for rows in matrix.blocks():
        progress.report("Preparing", rows.start / len(sample))
        with np.errstate(all="ignore"):
            block = matrix.block(rows).high
            total += sample.weights[rows] @ block
        lowest, highest = np.minimum(lowest, block.min(0)), np.maximum(highest, block.max(0))
    for name, size in zip(design.names, np.maximum(highest, -lowest), strict=True):
        if not size <= LARGEST:
            raise InputError(f"{name} is larger than the limit of {LARGEST:g}. Use other units.")
    mean = np.clip(total / sample.weights.sum(), lowest, highest)
    center = mean * design.has_intercept
    center[0] = 0
    reach = np.maximum(highest - center, center - lowest)
    return Centering(center, np.ldexp(1.0, np.frexp(reach)[1] - 1), mean)
